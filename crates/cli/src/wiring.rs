//! Builds the analyst, the models and the sources that the settings describe.

use std::sync::Arc;
use std::time::Duration;

use inquiro_core::budget::Role;
use inquiro_engine::outside::{Library, Models, Outside, Web};
use inquiro_models::{ModelInfo, OpenAiModel};
use inquiro_research::{Analyst, Builtin, ModelAnalyst};
use inquiro_sources::web::Wikipedia;
use strum::IntoEnumIterator;

use crate::bad_usage;
use crate::settings::Settings;

const USER_AGENT: &str = concat!("inquiro/", env!("CARGO_PKG_VERSION"), " (self-hosted research service)");

fn http(timeout: Duration) -> reqwest::Result<reqwest::Client> {
    reqwest::Client::builder()
        .user_agent(USER_AGENT)
        .connect_timeout(Duration::from_secs(10))
        .timeout(timeout)
        .build()
}

pub fn analyst_and_outside(settings: &Settings) -> anyhow::Result<(Box<dyn Analyst>, Outside)> {
    let mut models = Models::default();
    let mut analyst: Box<dyn Analyst> = Box::new(Builtin);
    if settings.model != "builtin" {
        let Some(name) = settings.model.strip_prefix("openai:") else {
            return Err(bad_usage(format!(
                "INQUIRO_MODEL is `{}`, but must be `builtin` or `openai:NAME`",
                settings.model
            )));
        };
        let base_url =
            settings.model_base_url.clone().map_or_else(|| "https://api.openai.com/v1".parse(), Ok)?;
        let info = ModelInfo {
            provider: "openai".into(),
            name: name.into(),
            base_url,
            window: settings.model_context,
        };
        let http = http(Duration::from_secs(settings.model_timeout_seconds.into()))?;
        models.model = Some(Arc::new(OpenAiModel { http, info, key: settings.openai_api_key.clone() }));
        analyst = Box::new(ModelAnalyst {
            windows: Role::iter().map(|role| (role, settings.model_context)).collect(),
        });
    }
    let base_url = settings.wikipedia_url.clone().map_or_else(|| "https://en.wikipedia.org".parse(), Ok)?;
    let web = Web { wikipedia: Wikipedia { http: http(Duration::from_secs(30))?, base_url } };
    Ok((analyst, Outside { models, library: Library::new(settings.data_dir()?.join("index")), web }))
}
