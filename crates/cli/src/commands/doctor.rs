//! Tries everything that the settings name, and says how to mend what does not work.

use inquiro_documents::OcrError;
use inquiro_engine::clients::{Clients, Model};
use inquiro_llm::ChatErrorKind;
use inquiro_server::sign_in::SignIn;
use inquiro_sources::web::{Filter, Hit, Provider};
use inquiro_text::{error_chain, shorten};

use crate::database::open_store;
use crate::settings::Settings;
use crate::terminal::print;
use crate::wiring;

const PAGES_TRIED: usize = 3;

/// What works, or what is wrong and what to do about it.
type Finding = Result<String, String>;

pub async fn run(settings: &Settings) -> anyhow::Result<()> {
    let mut faults = 0;
    let mut show = |subject: &str, finding: Finding| {
        faults += usize::from(finding.is_err());
        print(finding.map_or_else(
            |fault| format!("FAIL  {subject}: {fault}"),
            |fine| format!("ok    {subject}: {fine}"),
        ))
    };
    show("database", check_database(settings).await)?;
    match wiring::clients(settings) {
        Err(error) => show("settings", Err(error.to_string()))?,
        Ok(clients) => {
            if clients.models.all().is_empty() {
                show("model", Ok("none, so the builtin analyst runs".into()))?;
            }
            for model in clients.models.all() {
                show("model", check_model(settings, model).await)?;
            }
            show(
                "encoders",
                match &clients.encoders {
                    None => Ok("off".into()),
                    Some(encoders) if encoders.pending_download().is_some() => {
                        Ok("they are downloaded on first use".into())
                    }
                    Some(encoders) => encoders.get().await.map(|_| "they load".into()).map_err(|error| {
                        format!("{error}. Delete their folder, or set INQUIRO_ENCODERS=off")
                    }),
                },
            )?;
            for provider in providers_in_use(settings, &clients) {
                let (finding, hits) = check_search(settings, &clients, provider).await;
                show(&format!("search with {provider}"), finding)?;
                if !hits.is_empty() {
                    show(&format!("page from {provider}"), check_fetch(&clients, &hits).await)?;
                }
            }
        }
    }
    match wiring::sign_in(settings) {
        Ok(None) => {}
        Ok(Some(sign_in)) => show("sign-in", check_sign_in(&sign_in).await)?,
        Err(error) => show("sign-in", Err(error.to_string()))?,
    }
    show("OCR", check_ocr(&settings.ocr_languages))?;
    show("collector", check_collector().await)?;
    anyhow::ensure!(faults == 0, "checks that failed: {faults}");
    Ok(())
}

async fn check_database(settings: &Settings) -> Finding {
    match open_store(settings).await {
        Ok((_, Some(_))) => {
            Ok(format!("a private cluster in {}", settings.data_dir().unwrap_or_default().display()))
        }
        Ok((_, None)) => Ok("DATABASE_URL answers, and is migrated".into()),
        Err(error) => {
            Err(format!("{}. Check DATABASE_URL, or unset it for a private cluster", error_chain(&*error)))
        }
    }
}

async fn check_sign_in(sign_in: &SignIn) -> Finding {
    match sign_in.check().await {
        Ok(callback) => {
            Ok(format!("the provider gives its settings and keys. It must allow the redirect to {callback}"))
        }
        Err(error) => {
            Err(format!("{error}. INQUIRO_OIDC_ISSUER must be exactly what the provider calls its issuer"))
        }
    }
}

/// Doing without it is no fault.
fn check_ocr(wanted: &str) -> Finding {
    let installed = match inquiro_documents::ocr_languages() {
        Ok(installed) => installed,
        Err(missing @ OcrError::Missing) => return Ok(format!("none, so scans are not read. {missing}")),
        Err(error) => return Err(error.to_string()),
    };
    match wanted.split('+').find(|language| !installed.iter().any(|own| own == language)) {
        Some(language) => Err(format!(
            "Tesseract has no data for `{language}`. Install it (`apt install tesseract-ocr-{language}`), or change INQUIRO_OCR_LANGUAGES"
        )),
        None => Ok(format!("Tesseract reads scans in {wanted}")),
    }
}

async fn check_model(settings: &Settings, model: &Model) -> Finding {
    let info = model.client.info();
    let (label, window) = (info.label(), info.window);
    // A reply that was cut while it thought is still a reply.
    if let Some(error) =
        model.client.chat(&model.probe()).await.err().filter(|error| error.kind != ChatErrorKind::Cut)
    {
        let server = info.base_url.origin().ascii_serialization();
        return Err(format!(
            "{}. It was asked at {server}; check INQUIRO_MODEL and INQUIRO_MODEL_BASE_URL",
            model.explain(&error).notice()
        ));
    }
    let profile = wiring::profile_name(settings, info);
    match model.client.served_window().await {
        Some(served) if served < window => Err(format!(
            "{label} has a window of {served} tokens, not {window}. Set INQUIRO_MODEL_CONTEXT={served}"
        )),
        Some(served) => Ok(format!(
            "{label} answers, in the {profile} profile; prompts are fitted to {window} of its {served} tokens"
        )),
        None => Ok(format!(
            "{label} answers, in the {profile} profile; it does not say its window, and prompts are fitted to {window} tokens"
        )),
    }
}

/// The defaults, and any other that the settings mention.
fn providers_in_use(settings: &Settings, clients: &Clients) -> Vec<Provider> {
    let is_used = |provider: &Provider| {
        clients.web.defaults().contains(provider)
            || settings.named(&format!("{provider}_url")).is_some()
            || settings.key(&provider.key_variable()).is_some()
    };
    clients.web.providers.keys().copied().filter(is_used).collect()
}

/// Returns its hits too.
async fn check_search(settings: &Settings, clients: &Clients, provider: Provider) -> (Finding, Vec<Hit>) {
    let hits = match clients.web.providers[&provider].client.search("lighthouse", &Filter::default()).await {
        Ok(hits) => hits,
        Err(error) => {
            let variable = format!("INQUIRO_{provider}_URL").to_uppercase();
            return (Err(format!("{error}. Its address is set by {variable}")), vec![]);
        }
    };
    let mut finding = format!("results for a test query: {}", hits.len());
    if provider == Provider::Wikipedia && settings.contact.is_none() {
        finding +=
            &format!(". Set INQUIRO_CONTACT to your email address or site: {}", provider.rate_advice());
    }
    (Ok(finding), hits)
}

/// Any one site may refuse, so one page is enough.
async fn check_fetch(clients: &Clients, hits: &[Hit]) -> Finding {
    let mut failures = Vec::new();
    for hit in hits.iter().take(PAGES_TRIED) {
        match clients.fetch(hit, Filter::default()).await {
            Ok((url, _)) => return Ok(format!("{} was read", shorten(&url, 100))),
            Err(error) => failures.push(format!("{}: {error}", shorten(&hit.url, 100))),
        }
    }
    Err(format!("{}. If the web is reached through a proxy, set INQUIRO_FETCH_PROXY", failures.join("; ")))
}

async fn check_collector() -> Finding {
    match tokio::task::spawn_blocking(crate::telemetry::try_collector)
        .await
        .map_err(|error| error.to_string())?
    {
        None => Ok("none; set OTEL_EXPORTER_OTLP_ENDPOINT to see traces".into()),
        Some(Ok(())) => Ok("it takes spans".into()),
        Some(Err(error)) => Err(format!(
            "{}. OTEL_EXPORTER_OTLP_ENDPOINT must name an OTLP over HTTP port, such as 4318, and a key goes in OTEL_EXPORTER_OTLP_HEADERS",
            error_chain(&*error)
        )),
    }
}
