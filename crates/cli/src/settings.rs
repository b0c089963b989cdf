//! Settings, from `inquiro.toml` and then the environment. Flags are applied by the commands that have them.

use std::collections::BTreeMap;
use std::num::{NonZeroU16, NonZeroU32};
use std::path::{Path, PathBuf};

use config::{Config, File, FileFormat};
use inquiro_engine::StandingLimits;
use inquiro_llm::Effort;
use inquiro_research::ProfileName;
use inquiro_sources::connectors::ConnectorSettings;
use inquiro_sources::secrets::SecretSettings;
use inquiro_workflow::budget::{Price, Role};
use inquiro_workflow::job::{self, PlanView};
use inquiro_workflow::limits::Limits;
use serde::Deserialize;
use strum::IntoEnumIterator;
use url::Url;

/// Each provider's name, and the variable that its vendor usually keeps the key in.
fn providers() -> impl Iterator<Item = (String, String)> {
    let models =
        inquiro_llm::Provider::iter().map(|provider| (provider.to_string(), provider.key_variable()));
    models.chain(
        inquiro_sources::web::Provider::iter()
            .map(|provider| (provider.to_string(), provider.key_variable())),
    )
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    Text,
    Json,
}

#[derive(Deserialize)]
#[serde(default)]
pub struct Settings {
    pub database_url: Option<String>,
    pub database_connections: u32,
    pub data_dir: Option<PathBuf>,
    pub postgres_download_url: String,
    pub url: Option<Url>,
    pub api_key: Option<String>,
    pub listen: Option<String>,
    pub jaeger_url: Option<Url>,
    pub log_format: LogFormat,

    pub public_url: Option<Url>,
    pub oidc_issuer: Option<String>,
    pub oidc_client_id: Option<String>,
    pub oidc_client_secret: Option<String>,
    pub oidc_scopes: String,
    pub oidc_role_claim: String,
    pub oidc_admins: String,
    pub oidc_members: String,
    pub oidc_readers: String,
    pub oidc_tenant: Option<String>,
    pub oidc_tenant_claim: Option<String>,
    pub session_hours: NonZeroU16,

    pub model: String,
    pub model_base_url: Option<Url>,
    pub model_fallback: Option<String>,
    pub model_context: Option<u64>,
    pub model_profile: Option<ProfileName>,
    pub model_effort: Option<Effort>,
    pub model_reasoning_tokens: Option<u64>,
    pub model_temperature: Option<f64>,
    pub model_concurrency: Option<usize>,
    pub model_timeout_seconds: u32,
    pub model_probe_seconds: NonZeroU16,
    pub prices: BTreeMap<String, Price>,

    pub encoders: String,
    pub encoders_url: String,

    pub offline: bool,
    pub contact: Option<String>,
    pub fetch_allow: String,
    pub fetch_proxy: Option<String>,
    pub fetch_seconds: u32,
    pub fetches_per_host: NonZeroU16,
    pub page_cache_seconds: u32,
    pub max_page_bytes: usize,
    pub max_redirects: usize,
    pub secrets: BTreeMap<String, SecretSettings>,
    pub connectors: BTreeMap<String, ConnectorSettings>,
    pub max_crawl_pages: usize,
    pub tenant_max_schedules: usize,
    pub min_period_seconds: u64,

    pub max_running_jobs: usize,
    pub subtask_seconds: u32,
    pub outage_seconds: Option<u32>,
    pub retention_days: Option<f64>,
    pub sweep_seconds: NonZeroU16,
    pub tenant_max_running_jobs: Option<NonZeroU16>,
    pub tenant_max_unfinished_jobs: u32,
    pub tenant_requests_per_second: u32,
    pub max_bytes_in_flight: usize,
    pub body_seconds: NonZeroU16,
    pub max_query_chars: usize,
    pub max_request_bytes: usize,
    pub max_upload_bytes: usize,
    pub max_upload_documents: usize,
    pub max_unpacked_bytes: u64,
    pub max_archive_members: usize,
    pub max_archive_depth: usize,
    pub max_document_pages: usize,
    pub parse_seconds: u64,
    pub ocr_seconds: u64,
    pub ocr_languages: String,
    pub max_plan_subtasks: usize,
    pub max_iterations: u32,
    pub max_nesting: usize,
    pub max_for_each_items: usize,
    pub max_replans: u32,
    pub plan_view: PlanView,
    pub script_seconds: NonZeroU16,
    pub script_bytes: NonZeroU32,
    pub script_tool_calls: usize,

    /// The settings that each provider or role has one of: `brave_url`, `brave_api_key`, `model_writer`.
    #[serde(flatten)]
    named: BTreeMap<String, serde_json::Value>,
}

impl Default for Settings {
    fn default() -> Self {
        let (limits, job) = (Limits::default(), job::Settings::default());
        let (files, standing) = (inquiro_documents::Limits::default(), StandingLimits::default());
        Self {
            database_url: None,
            database_connections: inquiro_store::DEFAULT_CONNECTIONS,
            data_dir: None,
            postgres_download_url: inquiro_store::cluster::DEFAULT_DOWNLOAD_URL.into(),
            url: None,
            api_key: None,
            listen: None,
            jaeger_url: None,
            log_format: LogFormat::Text,
            public_url: None,
            oidc_issuer: None,
            oidc_client_id: None,
            oidc_client_secret: None,
            oidc_scopes: "profile email".into(),
            oidc_role_claim: "groups".into(),
            oidc_admins: String::new(),
            oidc_members: String::new(),
            oidc_readers: String::new(),
            oidc_tenant: None,
            oidc_tenant_claim: None,
            session_hours: const { NonZeroU16::new(12).unwrap() },
            model: "builtin".into(),
            model_base_url: None,
            model_fallback: None,
            model_context: None,
            model_profile: None,
            model_effort: None,
            model_reasoning_tokens: None,
            model_temperature: None,
            model_concurrency: None,
            model_timeout_seconds: 600,
            model_probe_seconds: const { NonZeroU16::new(30).unwrap() },
            prices: BTreeMap::new(),
            encoders: "auto".into(),
            encoders_url: "https://huggingface.co".into(),
            offline: false,
            contact: None,
            fetch_allow: String::new(),
            fetch_proxy: None,
            fetch_seconds: 30,
            fetches_per_host: const { NonZeroU16::new(4).unwrap() },
            page_cache_seconds: 24 * 3600,
            max_page_bytes: 30 << 20,
            max_redirects: 5,
            secrets: BTreeMap::new(),
            connectors: BTreeMap::new(),
            max_crawl_pages: standing.crawl_pages,
            tenant_max_schedules: standing.schedules,
            min_period_seconds: standing.shortest_period.as_secs(),
            named: BTreeMap::new(),
            max_running_jobs: 64,
            subtask_seconds: 3600,
            outage_seconds: None,
            retention_days: None,
            sweep_seconds: const { NonZeroU16::new(60).unwrap() },
            tenant_max_running_jobs: None,
            tenant_max_unfinished_jobs: 10_000,
            tenant_requests_per_second: 1000,
            max_bytes_in_flight: 256 << 20,
            body_seconds: const { NonZeroU16::new(30).unwrap() },
            max_query_chars: limits.query_chars,
            max_request_bytes: 1 << 20,
            max_upload_bytes: files.member_bytes as usize,
            max_upload_documents: 100_000,
            max_unpacked_bytes: files.unpacked_bytes,
            max_archive_members: files.members,
            max_archive_depth: files.archive_depth,
            max_document_pages: files.pages,
            parse_seconds: files.parse_seconds,
            ocr_seconds: files.ocr_seconds,
            ocr_languages: files.ocr_languages,
            max_plan_subtasks: limits.subtasks,
            max_iterations: limits.iterations,
            max_nesting: limits.nesting,
            max_for_each_items: job.max_items,
            max_replans: job.max_replans,
            plan_view: job.plan_view,
            script_seconds: const { NonZeroU16::new(5).unwrap() },
            script_bytes: const { NonZeroU32::new(64 << 20).unwrap() },
            script_tool_calls: 100,
        }
    }
}

impl Settings {
    pub fn load(file: Option<&Path>) -> Result<Self, String> {
        let default_file = Some(Path::new("inquiro.toml")).filter(|file| file.exists());
        let mut builder = Config::builder();
        if let Some(file) = file.or(default_file) {
            builder = builder.add_source(File::from_str(&read_text(file)?, FileFormat::Toml));
        }
        let mut variables = Vec::new();
        for (name, value) in std::env::vars_os().filter(|(_, value)| !value.is_empty()) {
            let (name, value) = (name.to_string_lossy().into_owned(), value.to_string_lossy().into_owned());
            let is_unprefixed = name == "DATABASE_URL" || providers().any(|(_, key)| key == name);
            let Some(key) = name.strip_prefix("INQUIRO_").or(is_unprefixed.then_some(&name)) else {
                continue;
            };
            builder = builder
                .set_override(key.to_lowercase(), value)
                .map_err(|_| format!("unknown setting {name}"))?;
            variables.push((key.to_lowercase(), name));
        }
        let settings = builder.build().and_then(Config::try_deserialize).map_err(without_quoted_lines);
        settings.and_then(Self::checked).map_err(|cause| {
            match variables.iter().find(|(key, _)| cause.contains(&format!("`{key}`"))) {
                Some((_, variable)) => format!("{variable}: {cause}"),
                None => {
                    format!("{}: {cause}", file.or(default_file).unwrap_or(Path::new("settings")).display())
                }
            }
        })
    }

    fn checked(self) -> Result<Self, String> {
        let of_providers = providers().flat_map(|(name, key)| [format!("{name}_url"), key.to_lowercase()]);
        let known: Vec<String> =
            of_providers.chain(Role::iter().map(|role| format!("model_{role}"))).collect();
        for (name, value) in &self.named {
            if !known.contains(name) {
                return Err(format!("unknown setting `{name}`"));
            }
            if !value.is_string() {
                return Err(format!("`{name}` must be text"));
            }
        }
        if self.retention_days.is_some_and(|days| !(days > 0.0 && days <= 36_500.0)) {
            return Err(
                "`retention_days` must be above 0 and at most 36500; leave it unset to keep jobs".into()
            );
        }
        let is_plain = |url: &Url| {
            let has_more =
                url.query().or(url.fragment()).or(url.password()).is_some() || !url.username().is_empty();
            ["http", "https"].contains(&url.scheme()) && !has_more
        };
        if !self.public_url.as_ref().is_none_or(is_plain) {
            return Err("`public_url` must be an http or https URL with no user, query or fragment".into());
        }
        if self.database_connections < inquiro_store::MIN_CONNECTIONS {
            return Err(format!(
                "`database_connections` must be at least {}",
                inquiro_store::MIN_CONNECTIONS
            ));
        }
        let is_sound = |price: &Price| {
            [price.input, price.output, price.search]
                .iter()
                .chain(&price.cached_input)
                .chain(&price.cache_write)
                .all(|usd| (0.0..1e9).contains(usd))
        };
        match self.prices.iter().find(|(_, price)| !is_sound(price)) {
            Some((name, _)) => Err(format!("the price of `{name}` must be 0 or more")),
            None => Ok(self),
        }
    }

    pub fn named(&self, name: &str) -> Option<&str> {
        self.named.get(name)?.as_str().map(str::trim).filter(|value| !value.is_empty())
    }

    pub fn key(&self, variable: &str) -> Option<String> {
        self.named(&variable.to_lowercase()).map(str::to_owned)
    }

    pub fn provider_url(
        &self,
        provider: impl std::fmt::Display,
        default: Option<&str>,
    ) -> anyhow::Result<Option<Url>> {
        let Some(text) = self.named(&format!("{provider}_url")).or(default) else { return Ok(None) };
        let url = text.parse::<Url>().ok().filter(|url| url.scheme().starts_with("http"));
        let variable = format!("INQUIRO_{provider}_URL").to_uppercase();
        url.map(Some).ok_or_else(|| crate::bad_usage(format!("{variable} must be an http or https URL")))
    }

    pub fn data_dir(&self) -> anyhow::Result<PathBuf> {
        let default = || dirs::data_local_dir().map(|folder| folder.join("inquiro"));
        self.data_dir
            .clone()
            .or_else(default)
            .ok_or_else(|| crate::bad_usage("there is no home folder; set INQUIRO_DATA_DIR"))
    }

    pub fn limits(&self) -> Limits {
        Limits {
            query_chars: self.max_query_chars,
            subtasks: self.max_plan_subtasks,
            iterations: self.max_iterations,
            nesting: self.max_nesting,
        }
    }

    pub fn standing_limits(&self) -> StandingLimits {
        StandingLimits {
            crawl_pages: self.max_crawl_pages,
            bucket_objects: self.max_upload_documents,
            schedules: self.tenant_max_schedules,
            shortest_period: std::time::Duration::from_secs(self.min_period_seconds.max(1)),
        }
    }

    pub fn for_documents(&self) -> inquiro_documents::Limits {
        inquiro_documents::Limits {
            member_bytes: self.max_upload_bytes as u64,
            unpacked_bytes: self.max_unpacked_bytes,
            members: self.max_archive_members,
            archive_depth: self.max_archive_depth,
            pages: self.max_document_pages,
            parse_seconds: self.parse_seconds,
            ocr_seconds: self.ocr_seconds,
            ocr_languages: self.ocr_languages.clone(),
        }
    }

    pub fn for_jobs(&self, has_encoders: bool) -> job::Settings {
        job::Settings {
            plan_view: self.plan_view,
            max_items: self.max_for_each_items,
            max_replans: self.max_replans,
            has_encoders,
        }
    }
}

/// The parser shows the line that it stopped at, which may hold a secret.
fn without_quoted_lines(error: config::ConfigError) -> String {
    let is_quoted =
        |line: &&str| line.trim_start_matches(|c: char| c == ' ' || c.is_ascii_digit()).starts_with('|');
    Vec::from_iter(error.to_string().lines().filter(|line| !is_quoted(line))).join(": ")
}

/// A text file that a person named, or why it cannot be read.
pub fn read_text(file: &Path) -> Result<String, String> {
    let bytes = std::fs::read(file).map_err(|error| format!("cannot read {}: {error}", file.display()))?;
    Ok(inquiro_documents::decode(&bytes))
}
