//! What is stored of a file.

use chrono::NaiveDate;
use inquiro_evidence::{Notice, Source};
use inquiro_text::shorten;
use serde::{Deserialize, Serialize};

use crate::builder::Builder;
use crate::content::Content;
use crate::error::{DocumentError, Result};
use crate::{front, text};

const MAX_TITLE_CHARS: usize = 300;
/// Every passage of a document carries them.
const MAX_WARNINGS: usize = 8;

pub type Metadata = serde_json::Map<String, serde_json::Value>;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Document {
    pub title: String,
    pub content: Content,
    /// The running headers, footers and number of each page.
    pub margins: Vec<String>,
    pub metadata: Metadata,
    pub warnings: Vec<Notice>,
    pub published: Option<NaiveDate>,
    pub publisher: Option<String>,
    pub links: Vec<Link>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub text: String,
    pub url: String,
}

impl Document {
    /// From Markdown or plain text. `name` is its title if neither `title` nor the text gives one.
    pub fn of_text(text: &str, title: Option<&str>, name: &str) -> Result<Self> {
        let content = Content::of_markdown(text::tidy(text).into_owned());
        Self { title: title.unwrap_or_default().into(), ..Self::of_prose(content) }.completed(name)
    }

    pub(crate) fn of(content: Content) -> Self {
        Self { content, ..Self::default() }
    }

    /// With the fields that stand at the head of its text.
    pub(crate) fn of_prose(content: Content) -> Self {
        let metadata = front::fields(&content.text);
        Self { published: front::date(&metadata), metadata, ..Self::of(content) }
    }

    /// A property of the file. What its text says stands.
    pub(crate) fn add_property(&mut self, name: &str, value: Option<&str>) {
        if let Some(value) = value.map(|value| shorten(value, 1000)).filter(|value| !value.is_empty()) {
            self.metadata.entry(name).or_insert(value.into());
        }
    }

    /// Refuses an empty one, and settles its title.
    pub(crate) fn completed(mut self, name: &str) -> Result<Self> {
        if self.content.text.trim().is_empty() {
            return Err(DocumentError::Empty);
        }
        let own = Some(std::mem::take(&mut self.title)).filter(|title| !title.trim().is_empty());
        let title = own.or_else(|| front::title(&self.content, &self.metadata));
        self.title = shorten(title.as_deref().unwrap_or(name), MAX_TITLE_CHARS);
        self.warnings.truncate(MAX_WARNINGS);
        Ok(self)
    }

    /// Several as one, each under its title.
    pub(crate) fn joined(documents: Vec<Self>, mut warnings: Vec<Notice>) -> Self {
        let mut builder = Builder::default();
        for document in documents {
            builder.heading(1, &document.title);
            builder.append(document.content);
            let named = |own: Notice| Notice::new(&own.code, format!("{}: {own}", document.title));
            warnings.extend(document.warnings.into_iter().map(named));
        }
        Self { warnings, ..Self::of(builder.into_content()) }
    }

    pub fn source(&self) -> Source {
        Source {
            hash: inquiro_evidence::digest(&self.content.text),
            title: self.title.clone(),
            published: self.published,
            publisher: self.publisher.clone(),
            status: front::lapsed_status(&self.metadata),
            warnings: self.warnings.clone(),
            ..Source::default()
        }
    }
}
