//! Edits the XML of a zipped office file, so that the parser keeps raised text, hidden sheets and the ends of slides.
//! Reads what it never opens: page headers, and the title and author.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{Cursor, Write};
use std::sync::LazyLock;

use anydoc::Format;
use inquiro_text::{one_line, pattern};
use regex::Regex;
use roxmltree::{Document as Xml, Node, ParsingOptions};
use zip::write::SimpleFileOptions;

use super::raised::{self, END, LOWERED, RAISED};
use crate::archive::{self, Archive};
use crate::error::{Result, damaged};

/// The parser refuses larger parts, so they are not worth unpacking.
const MAX_PART_BYTES: u64 = 128 << 20;

static HIDDEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(<(?:\w+:)?(?:sheet|row|col) [^<>]*?)\b(?:state="(?:hidden|veryHidden)"|hidden="(?:1|true)")"#)
});
static MAY_BE_SHIFTED: LazyLock<Regex> =
    LazyLock::new(|| pattern("vertAlign|:position |baseline=|rStyle|text:span"));
static SLIDE_RELATIONS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ppt/slides/_rels/([\w.-]+)\.rels$"));
static CSS_SHIFT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\.([\w-]+)\s*\{[^{}]*(vertical-align:\s*su[bp]|[;\s]top:\s*-)"));
static PAGE_MARGIN: LazyLock<Regex> = LazyLock::new(|| pattern(r"^word/(?:header|footer)\w*\.xml$"));

#[derive(Default)]
pub(super) struct Properties {
    pub title: Option<String>,
    pub author: Option<String>,
    /// The distinct lines of its page headers and footers.
    pub margins: Vec<String>,
}

/// By a style's name, the mark of the position that it gives text.
type Styles = HashMap<String, char>;

pub(super) fn prepare(mut package: Archive, format: Format) -> Result<(Vec<u8>, Properties)> {
    let mut styles = Styles::new();
    for name in ["word/styles.xml", "styles.xml"] {
        let xml = package.index_for_name(name).and_then(|at| text_of(&mut package, at));
        styles.extend(xml.as_deref().and_then(parse).iter().flat_map(shifting_styles));
    }
    let sheets: Vec<usize> = (0..package.len())
        .filter(|at| package.name_for_index(*at).is_some_and(|name| name.ends_with(".css")))
        .collect();
    for css in sheets.into_iter().filter_map(|at| text_of(&mut package, at)) {
        styles.extend(
            CSS_SHIFT
                .captures_iter(&css)
                .map(|rule| (rule[1].to_owned(), if rule[2].ends_with("sub") { LOWERED } else { RAISED })),
        );
    }
    let (mut edited, mut properties) = (zip::ZipWriter::new(Cursor::new(Vec::new())), Properties::default());
    for at in 0..package.len() {
        let name = package.name_for_index(at).unwrap_or_default().to_owned();
        let is_xml = [".xml", ".rels", "html", ".htm"].iter().any(|ending| name.ends_with(ending));
        let original = is_xml.then(|| text_of(&mut package, at)).flatten().unwrap_or_default();
        let xml = edit(&name, &original, format, &styles);
        properties.read(&name, &xml);
        match xml {
            Cow::Borrowed(_) => {
                edited.raw_copy_file(package.by_index_raw(at).map_err(damaged)?).map_err(damaged)?
            }
            Cow::Owned(xml) => {
                let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
                edited.start_file(name, stored).map_err(damaged)?;
                edited.write_all(xml.as_bytes()).map_err(damaged)?
            }
        }
    }
    Ok((edited.finish().map_err(damaged)?.into_inner(), properties))
}

/// None for a part that is left for the parser to judge.
fn text_of(package: &mut Archive, at: usize) -> Option<String> {
    let is_small = package.by_index_raw(at).ok()?.size() <= MAX_PART_BYTES;
    String::from_utf8(archive::member(package, Some(at).filter(|_| is_small)?).ok()?).ok()
}

fn parse(xml: &str) -> Option<Xml<'_>> {
    let entity_resolver: &roxmltree::EntityResolver = &|_, _| Ok(None);
    Xml::parse_with_options(
        xml,
        ParsingOptions { allow_dtd: true, nodes_limit: 4_000_000, entity_resolver: Some(entity_resolver) },
    )
    .ok()
}

fn edit<'a>(name: &str, xml: &'a str, format: Format, styles: &Styles) -> Cow<'a, str> {
    if let Some(slide) = SLIDE_RELATIONS.captures(name) {
        // The parser marks the start of a slide only if something links to it.
        let kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/slide";
        let link =
            format!(r#"<Relationship Id="itself" Type="{kind}" Target="{}"/></Relationships>"#, &slide[1]);
        return xml.replace("</Relationships>", &link).into();
    }
    if format == Format::Epub {
        // Chapters use entities that only HTML knows, so they may not parse as XML.
        static SHIFTED: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r#"(?s)<(su[pb])\b[^<>]*>(.{0,300}?)</su[pb]>|<span class="([^"<>]*)">([^<>]{1,12})</span>"#,
            )
        });
        let marked = |found: &regex::Captures| {
            let (_, [kind, text]) = found.extract();
            let of_class = || kind.split(' ').find_map(|class| styles.get(class).copied());
            match [("sup", RAISED), ("sub", LOWERED)]
                .iter()
                .find(|(tag, _)| *tag == kind)
                .map(|(_, mark)| *mark)
                .or_else(of_class)
            {
                Some(mark @ (RAISED | LOWERED)) => format!("{mark}{text}{END}"),
                _ => found[0].to_owned(),
            }
        };
        return SHIFTED.replace_all(xml, marked);
    }
    let shown = if format == Format::Excel { HIDDEN.replace_all(xml, "$1") } else { xml.into() };
    let marked = MAY_BE_SHIFTED.is_match(&shown).then(|| with_marks(&shown, styles)).flatten();
    marked.map_or(shown, Cow::Owned)
}

fn with_marks(xml: &str, styles: &Styles) -> Option<String> {
    let tree = parse(xml)?;
    let own: Styles = shifting_styles(&tree).collect();
    let of_style = |name: &str| own.get(name).or(styles.get(name)).copied();
    let of_run = |run: Node| match run.tag_name().name() {
        "r" => {
            let properties = run.children().find(|child| child.tag_name().name() == "rPr")?;
            let style = named(properties, "rStyle").find_map(|style| attribute(style, "val"));
            position(properties).or_else(|| of_style(style?))
        }
        "span" => of_style(attribute(run, "style-name")?),
        _ => None,
    };
    let (mut marked, mut copied) = (String::new(), 0);
    for text in tree.descendants().filter(|node| node.is_text()) {
        let Some(parent) = text.parent().filter(|parent| ["t", "span"].contains(&parent.tag_name().name()))
        else {
            continue;
        };
        if let Some(mark @ (RAISED | LOWERED)) = parent.ancestors().take(3).find_map(of_run)
            && let (Some(before), Some(own)) = (xml.get(copied..text.range().start), xml.get(text.range()))
        {
            marked += &format!("{before}{mark}{own}{END}");
            copied = text.range().end;
        }
    }
    (copied > 0).then(|| marked + &xml[copied..])
}

fn shifting_styles<'a>(tree: &'a Xml) -> impl Iterator<Item = (String, char)> + 'a {
    let shift = |style: Node| {
        Some((attribute(style, "styleId").or(attribute(style, "name"))?.to_owned(), position(style)?))
    };
    named(tree.root(), "style").filter_map(shift)
}

/// What the properties of a run or a style say, in Word's, PowerPoint's or OpenDocument's way.
fn position(properties: Node) -> Option<char> {
    let value = |node: Node| match node.tag_name().name() {
        "vertAlign" => attribute(node, "val").map(mark_for),
        // In half points. Less only lines a symbol up with its text.
        "position" => attribute(node, "val")
            .filter(|own| own.parse().is_ok_and(|by: i32| by.unsigned_abs() > 4))
            .map(mark_for),
        _ => attribute(node, "baseline").or(attribute(node, "text-position")).map(mark_for),
    };
    properties.descendants().filter_map(value).min()
}

fn mark_for(value: &str) -> char {
    match value {
        _ if value.starts_with("sub") || value.starts_with('-') => LOWERED,
        _ if value.starts_with("super") || value.starts_with(|c| matches!(c, '1'..='9')) => RAISED,
        _ => END,
    }
}

impl Properties {
    fn read(&mut self, name: &str, xml: &str) {
        let is_about = ["docProps/core.xml", "meta.xml"].contains(&name);
        let Some(tree) =
            (is_about || name == "styles.xml" || PAGE_MARGIN.is_match(name)).then(|| parse(xml)).flatten()
        else {
            return;
        };
        if is_about {
            let field = |name| named(tree.root(), name).find_map(|node| node.text()).map(one_line);
            (self.title, self.author) =
                (field("title"), field("creator").or_else(|| field("initial-creator")));
            return;
        }
        let is_in = |node: &Node, names: &[&str]| {
            node.ancestors().any(|above| names.contains(&above.tag_name().name()))
        };
        let margins = ["hdr", "ftr", "header", "footer", "header-first", "footer-first"];
        for paragraph in
            named(tree.root(), "p").filter(|node| is_in(node, &margins) && !is_in(node, &["Fallback"]))
        {
            let piece = |node: Node<'_, '_>| match node.tag_name().name() {
                "tab" | "ptab" | "br" | "s" => Some(" ".to_owned()),
                _ if !node.is_text() || is_in(&node, &["instrText", "delText", "sheet-name"]) => None,
                _ if node.ancestors().find(|above| above.tag_name().name() == "p") != Some(paragraph) => None,
                _ if is_in(&node, &["t"]) || name == "styles.xml" => node.text().map(str::to_owned),
                _ => None,
            };
            let line =
                one_line(&raised::resolve(&paragraph.descendants().filter_map(piece).collect::<String>()));
            if !crate::page_number::is_page_number(&line)
                && line.contains(char::is_alphabetic)
                && !self.margins.contains(&line)
            {
                self.margins.push(line);
            }
        }
    }
}

fn attribute<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    node.attributes().find(|attribute| attribute.name() == name).map(|attribute| attribute.value())
}

fn named<'a, 'input>(node: Node<'a, 'input>, name: &'static str) -> impl Iterator<Item = Node<'a, 'input>> {
    node.descendants().filter(move |inner| inner.tag_name().name() == name)
}
