//! Messages and mailboxes. Each message is a document, and so is each of its attachments.

use mail_parser::mailbox::mbox::MessageIterator;
use mail_parser::{Address, MessageParser, MimeHeaders, PartType};

use crate::builder::Builder;
use crate::content::Content;
use crate::document::Document;
use crate::error::{Result, damaged};
use crate::format::Format;
use crate::limits::Limits;
use crate::progress::Progress;
use crate::{html, text};

pub(crate) fn read_mailbox(bytes: &[u8], limits: &Limits, progress: &mut dyn Progress) -> Result<()> {
    let messages = || MessageIterator::new(without_mark(bytes));
    match messages().count() {
        0 => return Err(damaged("no line in it starts a message with `From `")),
        count => limits.admit(count, 0)?,
    }
    for (number, message) in (1..).zip(messages()) {
        progress.member(&format!("{number}.eml"), None, Ok(message.map_err(damaged)?.contents()))?;
    }
    Ok(())
}

pub(crate) fn read(bytes: &[u8], progress: &mut dyn Progress) -> Result<Document> {
    let message = MessageParser::default().parse(without_mark(bytes));
    let is_mail = |message: &mail_parser::Message| message.from().is_some() || message.subject().is_some();
    let message = message.filter(is_mail).ok_or_else(|| damaged("it has no sender and no subject"))?;
    let date = message.date().filter(|date| date.is_valid()).map(|date| date.to_rfc3339());
    let fields = [
        ("Subject", message.subject().map(str::to_owned)),
        ("From", message.from().map(people)),
        ("To", message.to().map(people)),
        ("Cc", message.cc().map(people)),
        ("Date", date.clone()),
    ];
    let mut builder = Builder::default();
    let lines = fields.iter().filter_map(|(name, value)| Some(format!("{name}: {}\n", value.as_ref()?)));
    builder.paragraph(&lines.collect::<String>());
    // Where there are both, the plain text has lost its tables.
    let has_table =
        message.html_bodies().any(|part| part.text_contents().is_some_and(|own| own.contains("<table")));
    let bodies = if has_table { &message.html_body } else { &message.text_body };
    for part in bodies.iter().filter_map(|id| message.part(*id)) {
        match &part.body {
            PartType::Text(plain) => {
                builder.append(Content::of_markdown(text::tidy(plain).trim().to_owned()))
            }
            PartType::Html(markup) => builder.append(html::whole(markup)),
            _ => {}
        }
    }
    for (number, part) in (1..).zip(message.attachments()) {
        let declared = part.content_type().and_then(|kind| Format::of_subtype(kind.subtype()?));
        // Pictures that the body shows are mostly logos and signatures.
        let is_attached = part.content_disposition().is_some_and(|own| own.is_attachment());
        if declared == Some(Format::Image) && !is_attached && part.content_id().is_some() {
            continue;
        }
        let name = part.attachment_name().map_or_else(|| format!("attachment {number}"), str::to_owned);
        progress.member(&name, declared, Ok(part.contents()))?;
    }
    let mut document = Document {
        title: message.subject().unwrap_or_default().to_owned(),
        published: date.and_then(|date| date.get(..10)?.parse().ok()),
        ..Document::of(builder.into_content())
    };
    fields.iter().for_each(|(name, value)| document.add_property(&name.to_lowercase(), value.as_deref()));
    Ok(document)
}

fn without_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start()
}

fn people(address: &Address) -> String {
    let person = |person: &mail_parser::Addr| match (person.name(), person.address()) {
        (Some(name), Some(address)) => format!("{name} ({address})"),
        (name, address) => name.or(address).unwrap_or_default().to_owned(),
    };
    address.iter().map(person).collect::<Vec<_>>().join(", ")
}
