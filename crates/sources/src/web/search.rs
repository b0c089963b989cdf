//! The client of one search provider.

use reqwest::RequestBuilder;
use serde_json::json;
use url::Url;

use super::providers::{complaint, read_json};
use super::{Filter, Hit, Provider, WebError};

const HITS: usize = 10;

pub struct Searcher {
    pub http: reqwest::Client,
    pub provider: Provider,
    pub base_url: Url,
    pub key: Option<String>,
    /// Once decompressed.
    pub max_reply_bytes: usize,
}

impl Searcher {
    /// One attempt. A provider gets the filters that it understands, and all are applied to what it returns.
    pub async fn search(&self, query: &str, filter: &Filter<'_>) -> Result<Vec<Hit>, WebError> {
        let query = self.provider.word_query(query);
        if query.is_empty() {
            return Ok(vec![]);
        }
        let mut hits = self.provider.read_hits(&self.send(self.request(query, filter)).await?)?;
        if self.provider == Provider::Wikipedia {
            for hit in &mut hits {
                let mut url = self.base_url.clone();
                url.set_path(&format!("/wiki/{}", hit.title.replace(' ', "_").replace('%', "%25")));
                (hit.url, hit.is_wiki_page) = (url.into(), true);
            }
        }
        hits.retain(|hit| filter.admits(&hit.url, hit.published));
        Ok(hits)
    }

    /// The HTML of a Wikipedia page's body. Its plain `extracts` would lack every table and infobox.
    pub async fn wiki_page(&self, title: &str) -> Result<String, WebError> {
        let request = self.wiki_api("parse").query(&[("prop", "text"), ("redirects", "1"), ("page", title)]);
        let reply = read_json(&self.send(request).await?)?;
        let markup = reply["parse"]["text"]["*"].as_str();
        markup.map(str::to_owned).ok_or_else(|| WebError::permanent("its reply holds no page"))
    }

    fn request(&self, query: String, filter: &Filter) -> RequestBuilder {
        let (key, count) = (self.key.as_deref().unwrap_or_default(), HITS.to_string());
        let (include, exclude) = (filter.included_domains(), filter.excluded_domains());
        let on_site = match include.as_slice() {
            [only] if only.len() < 50 => format!("{query} site:{only}"),
            _ => query.clone(),
        };
        let (get, post) = (|path| self.http.get(self.url(path)), |path| self.http.post(self.url(path)));
        match self.provider {
            Provider::Searxng => get("/search").query(&[("q", on_site.as_str()), ("format", "json")]),
            Provider::Brave => get("/res/v1/web/search")
                .header("x-subscription-token", key)
                .header("accept", "application/json")
                .query(&[("q", on_site.as_str()), ("count", &count), ("text_decorations", "false")]),
            Provider::Tavily => {
                let mut body = json!({"query": query, "max_results": HITS, "include_domains": include, "exclude_domains": exclude});
                if let Some(day) = filter.published_after() {
                    body["start_date"] = json!(day);
                }
                post("/search").bearer_auth(key).json(&body)
            }
            Provider::Exa => {
                let mut body = json!({"query": query, "numResults": HITS, "contents": {"text": {"maxCharacters": 2000}}});
                // It takes only one of the two lists.
                let lists = [("includeDomains", include), ("excludeDomains", exclude)];
                if let Some((name, domains)) = lists.into_iter().find(|(_, domains)| !domains.is_empty()) {
                    body[name] = json!(domains);
                }
                if let Some(day) = filter.published_after() {
                    body["startPublishedDate"] = json!(format!("{day}T00:00:00.000Z"));
                }
                post("/search").header("x-api-key", key).json(&body)
            }
            Provider::Wikipedia => {
                self.wiki_api("query").query(&[("list", "search"), ("srsearch", &query), ("srlimit", &count)])
            }
            Provider::Arxiv => get("/api/query").query(&[("search_query", query), ("max_results", count)]),
            Provider::OpenAlex => {
                let since = filter.published_after().map(|day| format!("from_publication_date:{day}"));
                get("/works").query(&[
                    ("search", Some(query)),
                    ("per_page", Some(count)),
                    ("filter", since),
                    ("api_key", self.key.clone()),
                ])
            }
        }
    }

    fn wiki_api(&self, action: &str) -> RequestBuilder {
        let url = if self.base_url.path().ends_with("api.php") {
            self.base_url.clone()
        } else {
            self.url("/w/api.php")
        };
        self.http.get(url).query(&[("action", action), ("format", "json")])
    }

    /// People give either the server's address or the whole endpoint's.
    fn url(&self, path: &str) -> Url {
        let mut url = self.base_url.clone();
        let base = self.base_url.path().trim_end_matches('/');
        url.set_path(&format!("{}{path}", base.strip_suffix(path).unwrap_or(base)));
        url
    }

    async fn send(&self, request: RequestBuilder) -> Result<String, WebError> {
        let mut response = request.send().await?;
        let (status, mut error) = (response.status().as_u16(), WebError::of_status(&response));
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            if bytes.len() + chunk.len() > self.max_reply_bytes {
                return Err(WebError::too_large(self.max_reply_bytes));
            }
            bytes.extend(chunk);
        }
        let body = inquiro_documents::decode(&bytes);
        if status < 300 {
            return Ok(body);
        }
        let meaning = match (self.provider, status) {
            (Provider::Searxng, 403) => ": add `json` to `search.formats` in its settings.yml".to_owned(),
            (Provider::Brave, 422) | (_, 401) => {
                format!(": the key was refused; check {}", self.provider.key_variable())
            }
            (_, 402 | 432 | 433) => ": the account has no credit left".to_owned(),
            _ => String::new(),
        };
        let said = complaint(&serde_json::from_str(&body).unwrap_or_default())
            .map(|said| format!(" ({said})"))
            .unwrap_or_default();
        error.message += &(meaning + &self.key.iter().fold(said, |said, key| said.replace(key, "[key]")));
        Err(error)
    }
}
