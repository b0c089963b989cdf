//! Which pages a job may use, and one list of results from several.

use chrono::NaiveDate;
use inquiro_evidence::Notice;
use inquiro_workflow::request::Sources;
use url::Url;

use super::Hit;

/// Damps the lead of a first place, so that a page that several providers found beats it.
const FUSION_OFFSET: f64 = 60.0;

#[derive(Clone, Copy, Default)]
pub struct Filter<'a>(pub Option<&'a Sources>);

impl Filter<'_> {
    pub fn validate(&self) -> Result<(), Notice> {
        let Some(sources) = self.0 else { return Ok(()) };
        let invalid = |message| Err(Notice::new("invalid_request", message));
        if let Some(url) = sources.urls().iter().find(|url| web_url(url).is_none()) {
            return invalid(format!("`{url}` in `sources.urls` is not an http or https URL"));
        }
        match sources
            .include_domains
            .iter()
            .chain(&sources.exclude_domains)
            .find(|name| domain(name).is_none())
        {
            Some(name) => {
                invalid(format!("`{name}` is not a domain; give one such as example.org, with no path"))
            }
            None => Ok(()),
        }
    }

    pub fn included_domains(&self) -> Vec<String> {
        self.0.iter().flat_map(|sources| &sources.include_domains).filter_map(|name| domain(name)).collect()
    }

    pub fn excluded_domains(&self) -> Vec<String> {
        self.0.iter().flat_map(|sources| &sources.exclude_domains).filter_map(|name| domain(name)).collect()
    }

    pub fn published_after(&self) -> Option<NaiveDate> {
        self.0?.published_after
    }

    pub fn admits(&self, url: &str, published: Option<NaiveDate>) -> bool {
        let Some(url) = web_url(url) else { return false };
        let host = url.host_str().unwrap_or_default().trim_end_matches('.');
        let is_in = |domain: &String| {
            host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        };
        let included = self.included_domains();
        (included.is_empty() || included.iter().any(is_in))
            && !self.excluded_domains().iter().any(is_in)
            && self.admits_date(published)
    }

    /// A source with no known date passes.
    pub fn admits_date(&self, published: Option<NaiveDate>) -> bool {
        published.zip(self.published_after()).is_none_or(|(published, after)| published >= after)
    }
}

pub(crate) fn web_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// People write "Example.org", "*.example.org" or "https://www.example.org/".
fn domain(name: &str) -> Option<String> {
    let name = name.trim().split("://").last()?.trim_start_matches(['*', '.']);
    let url = web_url(&format!("http://{name}")).filter(|url| url.path() == "/")?;
    Some(url.host_str()?.trim_start_matches("www.").trim_end_matches('.').to_owned())
}

/// Reciprocal rank fusion. Addresses of one page are merged, and keep the most that any provider said of it.
pub fn fuse(lists: Vec<Vec<Hit>>) -> Vec<Hit> {
    let mut fused: Vec<(String, Hit, f64)> = Vec::new();
    for (rank, hit) in lists.into_iter().flat_map(|list| list.into_iter().enumerate()) {
        let (page, score) = (page_of(&hit.url), 1.0 / (FUSION_OFFSET + rank as f64));
        match fused.iter_mut().find(|(known, ..)| *known == page) {
            Some((_, known, total)) => {
                *total += score;
                known.published = known.published.or(hit.published);
                if hit.is_wiki_page {
                    *known = hit;
                } else if hit.snippet.len() > known.snippet.len() {
                    known.snippet = hit.snippet;
                }
            }
            None => fused.push((page, hit, score)),
        }
    }
    fused.sort_by(|a, b| b.2.total_cmp(&a.2));
    fused.into_iter().map(|(_, hit, _)| hit).collect()
}

/// A URL less what does not change the page: scheme, "www.", a last slash, the fragment, and tracking.
fn page_of(url: &str) -> String {
    let Some(url) = web_url(url) else { return url.to_owned() };
    let is_tracking = |name: &str| name.starts_with("utm_") || ["gclid", "fbclid"].contains(&name);
    let query: Vec<_> = url.query_pairs().filter(|(name, _)| !is_tracking(name)).collect();
    let host = url.host_str().unwrap_or_default().trim_start_matches("www.");
    format!("{host}:{:?}{}{query:?}", url.port(), url.path().trim_end_matches('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_that_two_providers_found_comes_first_and_once() {
        let list =
            |urls: &[&str]| urls.iter().map(|url| Hit { url: (*url).into(), ..Hit::default() }).collect();
        let first = list(&["https://a.example/", "https://b.example/x?id=1", "https://b.example/x?id=2"]);
        let fused =
            fuse(vec![first, list(&["https://c.example/", "http://www.b.example/x/?id=1&utm_source=y#top"])]);
        let urls: Vec<&str> = fused.iter().map(|hit| hit.url.as_str()).collect();
        assert_eq!(
            urls,
            [
                "https://b.example/x?id=1",
                "https://a.example/",
                "https://c.example/",
                "https://b.example/x?id=2"
            ]
        );
    }

    #[test]
    fn filters_match_whole_labels_and_known_dates() {
        let sources = Sources {
            include_domains: vec!["https://WWW.Bücher.example/".into()],
            exclude_domains: vec!["*.ads.bücher.example".into()],
            published_after: "2020-01-01".parse().ok(),
            ..Sources::default()
        };
        let admits = |url, date: &str| Filter(Some(&sources)).admits(url, date.parse().ok());
        assert!(
            admits("http://shop.bücher.example/a", "") && admits("http://bücher.example./", "2020-01-01")
        );
        for url in [
            "http://nobücher.example/",
            "http://x.ads.bücher.example/",
            "http://bücher.example@b.example/",
            "file:///a",
        ] {
            assert!(!admits(url, ""), "{url}");
        }
        assert!(!admits("http://bücher.example/", "2019-12-31"));
    }
}
