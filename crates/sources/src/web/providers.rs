//! What sets each search provider apart: its address, its limits, and the shape of its reply.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::Duration;

use inquiro_text::{one_line, shorten};
use inquiro_workflow::plan::question;
use regex::Regex;
use serde_json::Value;

use super::{Hit, WebError, WebErrorKind};

const MAX_SNIPPET_CHARS: usize = 3000;

static TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"</?[a-zA-Z][^<>]*>").expect("a fixed pattern"));

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString, strum::EnumIter,
)]
#[strum(serialize_all = "lowercase")]
pub enum Provider {
    Searxng,
    Brave,
    Tavily,
    Exa,
    Wikipedia,
    Arxiv,
    OpenAlex,
}

impl Provider {
    /// None for a provider that people host themselves.
    pub fn default_url(self) -> Option<&'static str> {
        Some(match self {
            Self::Searxng => return None,
            Self::Brave => "https://api.search.brave.com",
            Self::Tavily => "https://api.tavily.com",
            Self::Exa => "https://api.exa.ai",
            Self::Wikipedia => "https://en.wikipedia.org",
            Self::Arxiv => "https://export.arxiv.org",
            Self::OpenAlex => "https://api.openalex.org",
        })
    }

    pub fn key_variable(self) -> String {
        format!("{}_API_KEY", self.to_string().to_uppercase())
    }

    /// These bill for each search.
    pub fn needs_key(self) -> bool {
        matches!(self, Self::Brave | Self::Tavily | Self::Exa)
    }

    /// Searches the whole web, and so is used by a job that names no source.
    pub fn is_general(self) -> bool {
        self == Self::Searxng || self.needs_key()
    }

    /// The calls at once, and the time between them, that the provider asks for.
    pub fn courtesy(self) -> (usize, Duration) {
        match self {
            Self::Arxiv => (1, Duration::from_secs(3)),
            Self::Wikipedia => (3, Duration::ZERO),
            _ => (1024, Duration::ZERO),
        }
    }

    /// What helps when it refuses calls for their rate.
    pub fn rate_advice(self) -> &'static str {
        match self {
            Self::Wikipedia => "it allows 10 requests a minute with no INQUIRO_CONTACT, and 200 with one",
            Self::OpenAlex => "OPENALEX_API_KEY raises its limit",
            Self::Searxng => "turn off the limiter in its settings.yml",
            _ => "lower INQUIRO_MAX_RUNNING_JOBS, or raise the account's limit",
        }
    }

    /// `text` as this provider can take it: within its limits, and with nothing that it would read as syntax.
    pub(super) fn word_query(self, text: &str) -> String {
        let (text, max_words, max_chars) = match self {
            // These want every word to match, so a sentence would find nothing.
            Self::Wikipedia | Self::Arxiv | Self::OpenAlex => (
                question::subject(text).replace("'s ", " ").replace(|c: char| !c.is_alphanumeric(), " "),
                10,
                300,
            ),
            _ => (one_line(text), 45, 340),
        };
        let words = text.split_whitespace().map(|word| match self {
            // A leading ! or : picks an engine or a language, and !! redirects to another site.
            Self::Searxng => word.trim_start_matches(['!', ':', '<']),
            _ => word,
        });
        let query: String =
            words.take(max_words).collect::<Vec<_>>().join(" ").chars().take(max_chars).collect();
        match self {
            Self::Arxiv => {
                query.split_whitespace().map(|word| format!("all:{word}")).collect::<Vec<_>>().join(" AND ")
            }
            _ => query,
        }
    }

    /// For Wikipedia the hits have no URL yet.
    pub(super) fn read_hits(self, body: &str) -> Result<Vec<Hit>, WebError> {
        if self == Self::Arxiv {
            return read_feed(body);
        }
        let reply = read_json(body)?;
        let (list, snippet, date) = match self {
            Self::Searxng => (&reply["results"], "content", "publishedDate"),
            Self::Brave => (&reply["web"]["results"], "description", "page_age"),
            Self::Tavily => (&reply["results"], "content", "published_date"),
            Self::Exa => (&reply["results"], "text", "publishedDate"),
            Self::Wikipedia => (&reply["query"]["search"], "snippet", ""),
            Self::OpenAlex | Self::Arxiv => (&reply["results"], "", "publication_date"),
        };
        let items = list.as_array().map_or(&[][..], Vec::as_slice);
        // Blocked engines still give a 200, which must not pass for a search that found nothing.
        if items.is_empty() && reply["unresponsive_engines"][0].is_array() {
            return Err(WebError::permanent(format!(
                "its engines did not answer: {}",
                reply["unresponsive_engines"]
            )));
        }
        let hit = |item: &Value| {
            let text = |field: &str| item[field].as_str().unwrap_or_default();
            match self {
                Self::OpenAlex => hit(work_url(item), text("title"), &work_abstract(item), text(date)),
                _ => hit(text("url"), text("title"), text(snippet), text(date)),
            }
        };
        Ok(items.iter().map(hit).collect())
    }
}

/// A JSON reply, unless it is an error inside a 200.
pub(super) fn read_json(body: &str) -> Result<Value, WebError> {
    let reply: Value = serde_json::from_str(body).unwrap_or_default();
    match complaint(&reply) {
        _ if !reply.is_object() => Err(WebError::transient("its reply is not a JSON object")),
        Some(complaint) => {
            // MediaWiki's codes.
            let kind = match reply["error"]["code"].as_str() {
                Some("ratelimited") => WebErrorKind::RateLimited(None),
                Some("cirrussearch-too-busy-error" | "maxlag") => WebErrorKind::Transient,
                _ => WebErrorKind::Permanent,
            };
            Err(WebError { kind, message: complaint.into() })
        }
        None => Ok(reply),
    }
}

pub(super) fn complaint(reply: &Value) -> Option<&str> {
    let error = &reply["error"];
    let places = [&error["info"], &error["detail"], &error["message"], &reply["detail"]["error"], error];
    places.into_iter().find_map(Value::as_str)
}

fn hit(url: &str, title: &str, snippet: &str, date: &str) -> Hit {
    let plain = |html: &str, max_chars| {
        shorten(&html_escape::decode_html_entities(&TAG.replace_all(html, "")), max_chars)
    };
    Hit {
        url: one_line(url),
        title: plain(title, 300),
        snippet: plain(snippet, MAX_SNIPPET_CHARS),
        published: date.get(..10).and_then(|day| day.parse().ok()),
        is_wiki_page: false,
    }
}

fn work_url(work: &Value) -> &str {
    let location = &work["primary_location"];
    let urls = [
        &work["open_access"]["oa_url"],
        &location["pdf_url"],
        &location["landing_page_url"],
        &work["doi"],
        &work["id"],
    ];
    urls.into_iter().find_map(Value::as_str).unwrap_or_default()
}

/// OpenAlex gives each word with its positions.
fn work_abstract(work: &Value) -> String {
    let mut words = BTreeMap::new();
    for (word, positions) in work["abstract_inverted_index"].as_object().into_iter().flatten() {
        words.extend(
            positions
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_u64)
                .map(|at| (at, word.as_str())),
        );
    }
    words.into_values().collect::<Vec<_>>().join(" ")
}

fn read_feed(body: &str) -> Result<Vec<Hit>, WebError> {
    let feed = roxmltree::Document::parse(body).ok().filter(|feed| feed.root_element().has_tag_name("feed"));
    let feed = feed.ok_or_else(|| WebError::transient("its reply is not an Atom feed"))?;
    let read = |entry: roxmltree::Node| {
        let text = |name: &str| {
            entry
                .children()
                .find(|child| child.has_tag_name(name))
                .and_then(|child| child.text())
                .unwrap_or_default()
        };
        if text("id").contains("/api/errors") {
            return Err(WebError::permanent(one_line(text("summary"))));
        }
        let paper = entry
            .children()
            .find(|link| link.attribute("title") == Some("pdf"))
            .and_then(|link| link.attribute("href"));
        Ok(hit(paper.unwrap_or(text("id")), text("title"), text("summary"), text("published")))
    };
    feed.root_element().children().filter(|child| child.has_tag_name("entry")).map(read).collect()
}
