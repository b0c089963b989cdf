use encoding_rs::{GBK, SHIFT_JIS, WINDOWS_1252};
use inquiro_testkit::zip;
use serde_json::json;

use super::{lines, read, refusal, try_read};
use crate::{DocumentError, Limits};

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let text = "# Café notes\n\nDate: 2021-03-04\n\nThe tower’s façade is tall.\n";
    let clean = read("a/notes.md", text);
    assert_eq!((clean.title.as_str(), clean.published), ("Café notes", "2021-03-04".parse().ok()));
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in
        [windows.as_bytes(), &utf16, text.replace('\n', "\r").as_bytes(), &WINDOWS_1252.encode(text).0]
    {
        assert_eq!(read("NOTES.MD", bytes), clean);
    }
    for (encoding, text) in
        [(GBK, "白岩灯塔的高度为四十一米，每天晚上点亮。"), (SHIFT_JIS, "黒崎の灯台は毎晩七時に点灯します。")]
    {
        assert_eq!(read("a.txt", encoding.encode(text).0).content.text, text);
    }
}

#[test]
fn what_cannot_be_read_says_why() {
    let refusal = |name, bytes: &[u8]| refusal(name, bytes, &Limits::default());
    assert_eq!(refusal("a.txt", b"\x7fELF\x02\x01\x01"), DocumentError::NotText.to_string());
    assert_eq!(refusal("a.txt", b" \n"), DocumentError::Empty.to_string());
    assert_eq!(refusal("a.exe", b"x"), DocumentError::UnknownType.to_string());
    for name in ["a.pdf", "a.docx", "a.xls", "a.json", "a.zip", "a.eml", "a.mbox", "a.png"] {
        assert!(refusal(name, b"not that").starts_with("it is damaged"), "{name}");
    }
}

#[test]
fn the_fields_at_the_head_of_a_text_give_its_title_and_metadata() {
    let expected = json!({"title": "Lamp oil", "status": "Withdrawn", "created": "2021-03-12"});
    for (name, head) in [
        ("a.md", "---\ntitle: Lamp oil\nStatus: Withdrawn\ncreated: 2021-03-12\n---\n"),
        ("a.md", "+++\ntitle = 'Lamp oil'\nstatus = 'Withdrawn'\ncreated = 2021-03-12\n+++\n"),
        ("a.md", "- **Title:** Lamp oil\n- **Status**: Withdrawn\n- Created: 2021-03-12\n"),
        ("a.rst", "Title: Lamp\n    oil\nStatus: Withdrawn\nCreated: 2021-03-12\n"),
        ("a.rst", ":Title: Lamp oil\n:Status: Withdrawn\n:Created: 2021-03-12\n"),
    ] {
        let document = read(name, format!("{head}\nAbstract\n========\n\nNote: it smokes.\n"));
        assert_eq!(
            (document.title.as_str(), json!(document.metadata)),
            ("Lamp oil", expected.clone()),
            "{head}"
        );
        assert_eq!(document.published, "2021-03-12".parse().ok());
    }
    assert_eq!(read("dues.csv", "# Exported: today\nBoat,Due\nAlder,4").title, "dues");
    let source = read("src/wait.py", "# Waits grow.\nMAX_WAIT = 2 ** 5\n");
    assert_eq!((source.title.as_str(), source.content.outline()), ("wait.py", vec![]));
}

#[test]
fn restructured_text_gives_headings_and_tables_and_reads_no_other_file() {
    let text = "Boats\n=====\n\nDues\n----\n\n.. include:: Cargo.toml\n\n=====  ===\nBoat   Due\n=====  ===\nAlder  40\n=====  ===\n";
    let document = read("a.rst", text);
    assert_eq!(document.title, "Boats");
    assert!(lines(&document).ends_with(&["| Boat | Due |", "| Alder | 40 |"]), "{:?}", lines(&document));
    assert!(!document.content.text.contains("workspace"));
}

#[test]
fn a_header_is_stored_once_however_long_the_table() {
    let header =
        (0..100).map(|n| format!("How much do you agree with statement number {n}?")).collect::<Vec<_>>();
    let csv = format!("{}\n{}", header.join(","), format!("{}\n", ["3"; 100].join(",")).repeat(500));
    let text = read("survey.csv", csv.as_str()).content.text;
    assert_eq!(text.matches("statement number 7?").count(), 1);
    assert!(text.len() < csv.len() * 11 / 10);
}

pub(super) const PAGE: &str = "<title>Tides</title><article><h2>Depth</h2><p>It held 10<sup>−4</sup> g of CO<sub>2</sub> in 56<sup><a href=#n>3</a></sup> jars, \
    <math><mfrac><mn>5</mn><mn>8</mn></mfrac></math> of all.</p><ol start=7><li>Drain the lock.</li><li value=12>Rake the sill.</li></ol>\
    <table><caption>In €m</caption><tr><th rowspan=2></th><th colspan=2>Sales</th></tr>\
    <tr><th>2022</th><th>2023</th></tr><tr><td rowspan=2>North</td><td>980</td><td>1,250</td></tr><tr><td></td><td>7</td></tr></table></article>";

#[test]
fn a_page_keeps_what_its_markup_says() {
    assert_eq!(
        lines(&read("a.html", PAGE)),
        [
            "## Depth",
            "It held 10⁻⁴ g of CO₂ in 56³ jars, $\\frac{5}{8}$ of all.",
            "7. Drain the lock.",
            "12. Rake the sill.",
            "In €m",
            "|  | Sales 2022 | Sales 2023 |",
            "| North | 980 | 1,250 |",
            "| North |  | 7 |",
        ]
    );
}

pub(super) const MAIL: &str = "From: Yard <yard@example.org>\nSubject: =?iso-8859-1?q?Caf=E9?=\nDate: Mon, 4 Mar 2024 09:30:00 +0000\n\
    Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/html\n\n<p>It holds 10<sup>3</sup> cups.</p>\n\
    --b\nContent-Type: text/plain\nContent-Disposition: attachment; filename=menu.txt\nContent-Transfer-Encoding: base64\n\nVGVhLg==\n--b--\n";

#[test]
fn a_message_is_decoded_and_a_mailbox_and_an_archive_give_their_files() {
    let members = |name, bytes: &[u8]| try_read(name, bytes, &Limits::default()).unwrap().1.0;
    let message = read("a.eml", MAIL);
    assert_eq!((message.title.as_str(), message.published), ("Café", "2024-03-04".parse().ok()));
    assert_eq!(lines(&message).last(), Some(&"It holds 10³ cups."));
    assert_eq!(members("a.eml", MAIL.as_bytes()), [("menu.txt".into(), Ok(b"Tea.".into()))]);
    let mailbox =
        members("a.mbox", format!("From yard Mon Mar  4 09:30:00 2024\n{MAIL}\n").repeat(2).as_bytes());
    assert_eq!(mailbox.iter().map(|(name, _)| name).collect::<Vec<_>>(), ["1.eml", "2.eml"]);
    let archive = zip(&[("é/a.md", b"A."), ("__MACOSX/._a.md", b"x"), ("a.exe", b"x")]);
    assert_eq!(
        members("a.zip", &archive),
        [("é/a.md".into(), Ok(b"A.".into())), ("a.exe".into(), Err(DocumentError::UnknownType))]
    );
    for name in ["a.zip", "a.docx"] {
        assert!(
            refusal(name, archive.clone(), &Limits { members: 2, ..Limits::default() })
                .contains("ARCHIVE_MEMBERS")
        );
        assert!(
            refusal(name, archive.clone(), &Limits { unpacked_bytes: 3, ..Limits::default() })
                .contains("UNPACKED_BYTES")
        );
    }
}

#[test]
fn a_pages_lines_are_those_that_a_browser_shows() {
    let page = "<html><body><article><h2>Winding</h2><ul><li><a href=#w>Weights</a></li></ul><p>The lamp of the tower turns by a weight,\r\n   which the <em>keeper</em>\n winds at dusk.</p>\
        <div class=note><h3>Note</h3><p>The crank is kept under the stairs, beside the oil for the lamp.</p></div>\
        <h3 id=w>Weights</h3><pre>wind twice\nlock the crank</pre><p>It then runs for eight hours, which is the length of a summer night.</p></article></body></html>";
    let document = read("a.html", page);
    assert_eq!(
        lines(&document)[1],
        "The lamp of the tower turns by a weight, which the keeper winds at dusk."
    );
    assert!(lines(&document).contains(&"lock the crank"), "{:?}", lines(&document));
    assert_eq!(
        Vec::from_iter(document.content.outline().into_iter().map(|own| own.text)),
        ["Winding", "Weights"]
    );
}

#[test]
fn a_page_may_state_its_date_only_in_its_text() {
    let page = "<html><body><h2>Tide tables</h2><p>Release date: 2021-03-04</p><p>This edition mends the times of the spring tides.</p></body></html>";
    assert_eq!(read("a.html", page).published, "2021-03-04".parse().ok());
}
