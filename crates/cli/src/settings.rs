//! Settings, from `inquiro.toml` and then the environment. Flags are applied by the commands that have them.

use std::path::{Path, PathBuf};

use config::{Config, File, FileFormat};
use inquiro_core::request::Limits;
use serde::Deserialize;
use url::Url;

/// Variables that go by their vendors' usual names, without the prefix.
const UNPREFIXED: [&str; 2] = ["DATABASE_URL", "OPENAI_API_KEY"];

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub database_url: Option<String>,
    pub data_dir: Option<PathBuf>,
    pub postgres_download_url: String,
    pub url: Option<Url>,
    pub api_key: Option<String>,
    pub listen: String,
    pub jaeger_url: Option<Url>,

    pub model: String,
    pub model_base_url: Option<Url>,
    pub model_context: u64,
    pub model_timeout_seconds: u32,
    pub openai_api_key: Option<String>,

    pub wikipedia_url: Option<Url>,

    pub max_running_jobs: usize,
    pub subtask_seconds: u32,
    pub max_query_chars: usize,
    pub max_request_bytes: usize,
    pub max_upload_bytes: usize,
    pub max_plan_subtasks: usize,
    pub max_iterations: u32,
}

impl Default for Settings {
    fn default() -> Self {
        let limits = Limits::default();
        Self {
            database_url: None,
            data_dir: None,
            postgres_download_url: inquiro_store::cluster::DEFAULT_DOWNLOAD_URL.into(),
            url: None,
            api_key: None,
            listen: "127.0.0.1:8080".into(),
            jaeger_url: None,
            model: "builtin".into(),
            model_base_url: None,
            model_context: 8192,
            model_timeout_seconds: 600,
            openai_api_key: None,
            wikipedia_url: None,
            max_running_jobs: 64,
            subtask_seconds: 3600,
            max_query_chars: limits.query_chars,
            max_request_bytes: 1 << 20,
            max_upload_bytes: 100 << 20,
            max_plan_subtasks: limits.subtasks,
            max_iterations: limits.iterations,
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
            let Some(key) =
                name.strip_prefix("INQUIRO_").or(UNPREFIXED.into_iter().find(|known| *known == name))
            else {
                continue;
            };
            builder = builder
                .set_override(key.to_lowercase(), value)
                .map_err(|_| format!("unknown setting {name}"))?;
            variables.push((key.to_lowercase(), name));
        }
        builder.build().and_then(Config::try_deserialize).map_err(|error| {
            let error = error.to_string();
            let cause =
                error.split(", expected one of").next().unwrap_or_default().replace("field", "setting");
            match variables.iter().find(|(key, _)| cause.contains(&format!("`{key}`"))) {
                Some((_, variable)) => format!("{variable}: {cause}"),
                None => {
                    format!("{}: {cause}", file.or(default_file).unwrap_or(Path::new("settings")).display())
                }
            }
        })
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
        }
    }
}

/// A text file that a person named, or why it cannot be read.
pub fn read_text(file: &Path) -> Result<String, String> {
    let bytes = std::fs::read(file).map_err(|error| format!("cannot read {}: {error}", file.display()))?;
    inquiro_sources::document::decode(&bytes)
        .map_err(|error| format!("cannot read {}: {error}", file.display()))
}
