//! Wikipedia, or any MediaWiki with the TextExtracts extension.

use inquiro_core::plan::question;
use serde_json::Value;
use url::Url;

use super::{Hit, WebError};
use crate::document::Document;

pub struct Wikipedia {
    pub http: reqwest::Client,
    pub base_url: Url,
}

impl Wikipedia {
    pub async fn search(&self, query: &str, limit: usize) -> Result<Vec<Hit>, WebError> {
        // Every word must match there, and punctuation is search syntax.
        let words = question::subject(query).replace(|c: char| !c.is_alphanumeric() && c != '\'', " ");
        let reply =
            self.api(&[("list", "search"), ("srsearch", &words), ("srlimit", &limit.to_string())]).await?;
        let titles =
            reply["query"]["search"].as_array().into_iter().flatten().filter_map(|hit| hit["title"].as_str());
        Ok(titles
            .map(|title| Hit { url: self.page_url(title), title: title.into(), ..Hit::default() })
            .collect())
    }

    pub async fn read(&self, title: &str) -> Result<Document, WebError> {
        let reply = self
            .api(&[("prop", "extracts"), ("explaintext", "1"), ("redirects", "1"), ("titles", title)])
            .await?;
        let page = reply["query"]["pages"].as_object().and_then(|pages| pages.values().next());
        let extract = page.and_then(|page| page["extract"].as_str()).unwrap_or_default();
        let paragraphs =
            extract.lines().filter(|line| !line.is_empty()).map(|line| match line.strip_prefix("==") {
                Some(heading) => format!("## {}", heading.trim_matches(['=', ' '])),
                None => line.to_owned(),
            });
        Document::new(&paragraphs.collect::<Vec<_>>().join("\n\n"), Some(title), title)
            .map_err(|error| WebError { message: error.to_string(), is_transient: false })
    }

    async fn api(&self, parameters: &[(&str, &str)]) -> Result<Value, WebError> {
        let mut url = self.base_url.clone();
        url.set_path("/w/api.php");
        let request = self.http.get(url).query(&[("action", "query"), ("format", "json")]).query(parameters);
        let reply: Value = request.send().await?.error_for_status()?.json().await?;
        match reply["error"]["info"].as_str() {
            Some(info) => Err(WebError { message: info.into(), is_transient: false }),
            None => Ok(reply),
        }
    }

    fn page_url(&self, title: &str) -> String {
        let mut url = self.base_url.clone();
        url.set_path(&format!("/wiki/{}", title.replace(' ', "_")));
        url.into()
    }
}
