//! Small documents in the formats that cannot be written as plain text.

use std::io::{Cursor, Write};

use lopdf::{Document, EncryptionState, EncryptionVersion, Object, Permissions, Stream, dictionary};

/// One line of text on each page. An empty line gives a blank page.
pub fn pdf(pages: &[&str], password: Option<&str>) -> Vec<u8> {
    pdf_of(pages.iter().map(|line| text_at(50, 700, line)), |pdf| {
        password.into_iter().for_each(|own| encrypt(pdf, own))
    })
}

/// One page, with each cell placed on its own as a typesetter would.
pub fn pdf_table(caption: &str, rows: &[&[&str]]) -> Vec<u8> {
    let mut content = text_at(50, 700, caption);
    for (row, cells) in rows.iter().enumerate() {
        content.extend(
            cells.iter().enumerate().map(|(column, cell)| text_at(50 + 130 * column, 670 - 16 * row, cell)),
        );
    }
    pdf_of([content], |_| {})
}

/// In Helvetica of 12 points, on a page of 600 by 800.
pub fn text_at(x: usize, y: usize, text: &str) -> String {
    format!("BT /F 12 Tf {x} {y} Td ({text}) Tj ET\n")
}

/// From each page's content stream. It has the fonts `F` and, in bold, `B`. `edit` may add to it.
pub fn pdf_of(pages: impl IntoIterator<Item = String>, edit: impl FnOnce(&mut Document)) -> Vec<u8> {
    let mut pdf = Document::with_version("1.4");
    pdf.reference_table.cross_reference_type = lopdf::xref::XrefType::CrossReferenceTable;
    let tree = pdf.new_object_id();
    let [plain, bold] = ["Helvetica", "Helvetica-Bold"].map(|name| {
        pdf.add_object(dictionary! {"Type" => "Font", "Subtype" => "Type1", "BaseFont" => name, "Encoding" => "WinAnsiEncoding"})
    });
    let mut kids: Vec<Object> = Vec::new();
    for page in pages {
        let content = pdf.add_object(Stream::new(dictionary! {}, page.into()));
        let page = dictionary! {
            "Type" => "Page", "Parent" => tree, "Contents" => content,
            "MediaBox" => [0, 0, 600, 800].map(Object::from).to_vec(),
            "Resources" => dictionary! {"Font" => dictionary! {"F" => plain, "B" => bold}},
        };
        kids.push(pdf.add_object(page).into());
    }
    pdf.set_object(tree, dictionary! {"Type" => "Pages", "Count" => kids.len() as i64, "Kids" => kids});
    let catalog = pdf.add_object(dictionary! {"Type" => "Catalog", "Pages" => tree});
    pdf.trailer.set("Root", catalog);
    pdf.trailer.set("ID", vec![Object::string_literal("one"), Object::string_literal("two")]);
    edit(&mut pdf);
    let mut bytes = Vec::new();
    pdf.save_to(&mut bytes).unwrap();
    bytes
}

fn encrypt(pdf: &mut Document, user_password: &str) {
    let permissions = Permissions::all();
    let version = EncryptionVersion::V2 {
        document: pdf,
        owner_password: "owner",
        user_password,
        key_length: 128,
        permissions,
    };
    let state = EncryptionState::try_from(version).unwrap();
    pdf.encrypt(&state).unwrap();
}

/// A page that is one grey image, as a scanner makes it.
pub fn scanned_page(width: usize, grey: &[u8]) -> String {
    let digits: String = grey.iter().map(|pixel| format!("{pixel:02x}")).collect();
    format!(
        "q 600 0 0 800 0 0 cm BI /W {width} /H {} /BPC 8 /CS /G /F /AHx ID {digits}> EI Q\n",
        grey.len() / width
    )
}

pub fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// `body` is WordprocessingML, with the prefix `w`.
pub fn docx(body: &str) -> Vec<u8> {
    let namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";
    let xml = format!(r#"<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>"#);
    zip(&[("word/document.xml", xml.as_bytes())])
}

/// A gzip stream of about 2 MB that holds 2 GiB of spaces.
pub fn gzip_bomb() -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    let mut flushed = || {
        encoder.write_all(&[b' '; 1 << 20]).and_then(|()| encoder.flush()).unwrap();
        std::mem::take(encoder.get_mut())
    };
    // A flushed block that only refers to the spaces before it can be repeated as it is.
    [flushed(), flushed().repeat(2047)].concat()
}
