//! Where a job looks.

use chrono::NaiveDate;
use inquiro_evidence::{Label, Notice, require};
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;

use super::conditions::Conditions;
use crate::limits::{MAX_LIST_ITEMS, check_list};

const MAX_DOCUMENTS: usize = 10_000;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Sources {
    #[serde(deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub collections: Option<Vec<String>>,
    /// Of the collections, only the documents with these ids.
    #[serde(deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub documents: Option<Vec<String>>,
    /// Of the collections, only the documents whose metadata meets this.
    #[serde(rename = "where", skip_serializing_if = "Conditions::is_empty")]
    pub conditions: Conditions,
    /// MCP servers and search services in the operator's settings, by name.
    #[serde(deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub connectors: Option<Vec<String>>,
    /// Those of them that the operator has marked as public. The service sets it, whatever was sent.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(ignore)]
    pub public_connectors: Vec<String>,
    /// Search providers, by name.
    #[serde(deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub web: Option<Vec<String>>,
    /// Pages to read, whatever the searches find.
    #[serde(deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub urls: Option<Vec<String>>,
    /// Use only web pages of these domains and their subdomains.
    pub include_domains: Vec<String>,
    pub exclude_domains: Vec<String>,
    /// Leave out sources known to be older. Sources with no date are kept.
    pub published_after: Option<NaiveDate>,
    /// Let searches that are made from the text of the collections go to search providers.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub share_with_web: bool,
}

/// A null is refused, since taking it for a list that was left out would send the question to the web.
fn given<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<String>>, D::Error> {
    Vec::deserialize(deserializer).map(Some)
}

impl Sources {
    pub fn collections(&self) -> &[String] {
        self.collections.as_deref().unwrap_or_default()
    }

    pub fn connectors(&self) -> &[String] {
        self.connectors.as_deref().unwrap_or_default()
    }

    pub fn label_of_connector(&self, name: &str) -> Label {
        Label::public_if(self.public_connectors.iter().any(|public| public == name))
    }

    pub fn has_private(&self) -> bool {
        let is_private = |name: &String| self.label_of_connector(name).is_private();
        !self.collections().is_empty() || self.connectors().iter().any(is_private)
    }

    /// Whether its searches go to anyone who must not see private text.
    pub fn searches_in_public(&self) -> bool {
        self.searches_web() || !self.public_connectors.is_empty()
    }

    pub fn web(&self) -> &[String] {
        self.web.as_deref().unwrap_or_default()
    }

    pub fn urls(&self) -> &[String] {
        self.urls.as_deref().unwrap_or_default()
    }

    /// False when only filters are given, which then apply to the default providers.
    pub fn names_any(&self) -> bool {
        [self.collections(), self.connectors(), self.web(), self.urls()].iter().any(|list| !list.is_empty())
    }

    /// The lists of `parent`, with its filters where these set none. Leave to search the web is given each time.
    pub(super) fn within(self, parent: &Self) -> Self {
        let parent = parent.clone();
        let either = |own: Vec<String>, other| if own.is_empty() { other } else { own };
        Self {
            documents: self.documents.or(parent.documents),
            conditions: if self.conditions.is_empty() { parent.conditions } else { self.conditions },
            include_domains: either(self.include_domains, parent.include_domains),
            exclude_domains: either(self.exclude_domains, parent.exclude_domains),
            published_after: self.published_after.or(parent.published_after),
            share_with_web: self.share_with_web,
            ..parent
        }
    }

    pub fn searches_web(&self) -> bool {
        !self.web().is_empty() || !self.names_any()
    }

    pub fn uses_web(&self) -> bool {
        self.searches_web() || !self.urls().is_empty()
    }

    /// For a request as its asker wrote it. Whoever gives a list that turns out empty did not ask for the web.
    pub fn refuse_empty_lists(&self) -> Result<(), Notice> {
        let has_list =
            [&self.collections, &self.connectors, &self.web, &self.urls].iter().any(|list| list.is_some());
        require(!has_list || self.names_any(), || {
            "the lists in `sources` are empty, which leaves no source; to search the web, leave them out"
                .into()
        })
    }

    /// Without this check, a question that was meant for some documents would go to the web.
    pub fn refuse_scope_without_collections(&self) -> Result<(), Notice> {
        require(
            self.documents.is_none() && self.conditions.is_empty() || !self.collections().is_empty(),
            || "`documents` and `where` choose among the documents of `collections`, which is missing".into(),
        )
    }

    pub fn validate(&self) -> Result<(), Notice> {
        require(self.documents.as_ref().is_none_or(|ids| (1..=MAX_DOCUMENTS).contains(&ids.len())), || {
            format!("`documents` must have 1 to {MAX_DOCUMENTS} ids; to search all, leave it out")
        })?;
        self.conditions.validate()?;
        check_list("`documents`", self.documents.as_deref().unwrap_or_default(), MAX_DOCUMENTS)?;
        let lists = [
            ("collections", self.collections()),
            ("connectors", self.connectors()),
            ("web", self.web()),
            ("urls", self.urls()),
            ("include_domains", &self.include_domains),
            ("exclude_domains", &self.exclude_domains),
        ];
        lists
            .iter()
            .try_for_each(|(name, list)| check_list(&format!("`sources.{name}`"), list, MAX_LIST_ITEMS))
    }
}
