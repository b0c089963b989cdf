//! Builds the analyst, the models, the sources and the sign-in that the settings describe.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use inquiro_documents::Extractor;
use inquiro_encoders::{READER, RERANKER};
use inquiro_engine::clients::{
    Clients, Connectors, Indexes, Limiter, LocalEncoders, Model, Models, Pages, Search, Web,
};
use inquiro_llm::{Effort, HttpModel, ModelInfo, Provider as ModelProvider};
use inquiro_research::compute::{Sandbox, ScriptLimits};
use inquiro_research::{Analyst, Builtin, ModelAnalyst, Profile, ProfileName};
use inquiro_server::AccessRole;
use inquiro_server::sign_in::{Admission, Registration, SignIn, TenantRule};
use inquiro_sources::connectors::{Connector, ConnectorSettings};
use inquiro_sources::secrets::Secrets;
use inquiro_sources::web::{AddressGuard, FetchLimits, Fetcher, Provider, Searcher};
use inquiro_workflow::budget::Role;
use inquiro_workflow::limits::check_name;
use strum::IntoEnumIterator;
use url::{Host, Url};

use crate::bad_usage;
use crate::settings::Settings;

const BUILTIN: &str = "builtin";
const MIN_WINDOW: u64 = 1024;
/// Today's hosted models have at least this window. One on a person's own server may have much less.
const HOSTED_WINDOW: u64 = 128_000;
const OWN_SERVER_WINDOW: u64 = 8192;
/// A model that is served with this window is taken to be a capable one.
const CAPABLE_WINDOW: u64 = 64_000;
/// A reply that never falls silent is given up after this long, unless one silence may be longer.
const LONGEST_REPLY: Duration = Duration::from_secs(3600);
const SIGN_IN_CALL_TIME: Duration = Duration::from_secs(15);

fn http(settings: &Settings) -> reqwest::ClientBuilder {
    let contact = settings.contact.as_deref().unwrap_or("self-hosted research service");
    let user_agent = format!("inquiro/{} ({contact})", env!("CARGO_PKG_VERSION"));
    reqwest::Client::builder().user_agent(user_agent).connect_timeout(Duration::from_secs(10))
}

/// A client for a provider's API. It follows no redirect, which could carry a key to another host.
fn api_client(settings: &Settings, time: Duration) -> reqwest::ClientBuilder {
    let builder = http(settings).timeout(time).redirect(reqwest::redirect::Policy::none());
    if settings.offline { builder.no_proxy() } else { builder }
}

pub fn analyst(settings: &Settings, models: &Models) -> Box<dyn Analyst> {
    model_analyst(settings, models).map_or(Box::new(Builtin), |analyst| Box::new(analyst))
}

pub fn model_analyst(settings: &Settings, models: &Models) -> Option<ModelAnalyst> {
    let of_role = |(role, model): (&Role, &Arc<Model>)| {
        let info = model.client.info();
        let usual = Profile::named(profile_name(settings, info));
        let thinking_tokens = settings.model_reasoning_tokens.unwrap_or(usual.thinking_tokens);
        (*role, Profile { window: info.window, thinking_tokens, ..usual })
    };
    (!models.by_role.is_empty())
        .then(|| ModelAnalyst { profiles: models.by_role.iter().map(of_role).collect() })
}

pub fn profile_name(settings: &Settings, model: &ModelInfo) -> ProfileName {
    let is_capable = model.is_hosted() || model.window >= CAPABLE_WINDOW;
    settings.model_profile.unwrap_or(if is_capable { ProfileName::Capable } else { ProfileName::Small })
}

pub fn clients(settings: &Settings) -> anyhow::Result<Clients> {
    let guard = AddressGuard::allowing(&settings.fetch_allow)
        .map_err(|error| bad_usage(format!("INQUIRO_FETCH_ALLOW: {error}")))?;
    let limits = FetchLimits {
        bytes: settings.max_page_bytes,
        time: Duration::from_secs(settings.fetch_seconds.into()),
        redirects: settings.max_redirects,
        per_host: settings.fetches_per_host.get().into(),
    };
    let secrets = Secrets::new(&settings.secrets).map_err(bad_usage)?;
    let connector = |(name, own): (&String, &ConnectorSettings)| {
        let refused = |why: String| bad_usage(format!("the connector `{name}`: {why}"));
        // A proxy is for the way out, and what `allow` names is inside.
        let (guard, proxy) = match &own.allow {
            Some(allowed) => (AddressGuard::allowing(allowed).map_err(refused)?, None),
            None => (guard.clone(), fetch_proxy(settings)?),
        };
        let fetcher = Fetcher::new(http(settings), guard, proxy, limits)?;
        let connector = Connector::new(own.clone(), &secrets, fetcher).map_err(refused)?;
        match settings.offline && !connector.origin.as_ref().is_none_or(is_on_this_machine) {
            true => Err(refused("INQUIRO_OFFLINE refuses it, since it is not on this machine".into())),
            false => Ok((name.clone(), connector)),
        }
    };
    Ok(Clients {
        connectors: Connectors(settings.connectors.iter().map(connector).collect::<anyhow::Result<_>>()?),
        models: models(settings)?,
        texts: Default::default(),
        indexes: Indexes::new(settings.data_dir()?.join("index")),
        web: web(settings)?,
        encoders: encoders(settings)?.map(std::sync::Arc::new),
        pages: Pages::new(
            Fetcher::new(http(settings), guard, fetch_proxy(settings)?, limits)?,
            Duration::from_secs(settings.page_cache_seconds.into()),
        ),
        extractor: Extractor::new(own_program()?, settings.for_documents()),
        secrets,
    })
}

/// Its address may hold a password, so an error does not repeat it.
fn fetch_proxy(settings: &Settings) -> anyhow::Result<Option<reqwest::Proxy>> {
    let proxy = |url: &str| {
        let url = url.parse::<Url>().ok().filter(|url| ["http", "https"].contains(&url.scheme()))?;
        reqwest::Proxy::all(url).ok()
    };
    let refused = || bad_usage("INQUIRO_FETCH_PROXY must be an http or https URL");
    settings.fetch_proxy.as_deref().map(|url| proxy(url).ok_or_else(refused)).transpose()
}

pub fn sandbox(settings: &Settings) -> anyhow::Result<Sandbox> {
    let (seconds, bytes) = (settings.script_seconds.get().into(), settings.script_bytes.get() as usize);
    Ok(Sandbox::new(own_program()?, ScriptLimits { seconds, bytes, tool_calls: settings.script_tool_calls }))
}

fn own_program() -> std::io::Result<PathBuf> {
    // On Linux this name still leads to the running program after an upgrade has replaced its file.
    Some(PathBuf::from("/proc/self/exe")).filter(|own| own.exists()).map_or_else(std::env::current_exe, Ok)
}

fn encoders(settings: &Settings) -> anyhow::Result<Option<LocalEncoders>> {
    let is_downloaded = |folder: &std::path::Path| RERANKER.is_in(folder) && READER.is_in(folder);
    let own_copy = settings.data_dir()?.join("encoders");
    Ok(match settings.encoders.as_str() {
        "off" => None,
        "auto" if settings.offline => is_downloaded(&own_copy).then(|| LocalEncoders::new(own_copy, None)),
        "auto" => {
            let http = http(settings).read_timeout(Duration::from_secs(120)).build()?;
            Some(LocalEncoders::new(
                own_copy,
                Some((
                    http,
                    settings
                        .encoders_url
                        .parse()
                        .map_err(|_| bad_usage("INQUIRO_ENCODERS_URL is not a URL"))?,
                )),
            ))
        }
        folder if is_downloaded(folder.as_ref()) => Some(LocalEncoders::new(folder.into(), None)),
        other => {
            return Err(bad_usage(format!(
                "INQUIRO_ENCODERS is `{other}`, but must be `auto`, `off`, or a folder with both models"
            )));
        }
    })
}

fn web(settings: &Settings) -> anyhow::Result<Web> {
    let (mut providers, http) =
        (BTreeMap::new(), api_client(settings, Duration::from_secs(settings.fetch_seconds.into())).build()?);
    for provider in Provider::iter().filter(|_| !settings.offline) {
        let key = settings.key(&provider.key_variable());
        let base_url = settings.provider_url(provider, provider.default_url())?;
        if let Some(base_url) = base_url.filter(|_| key.is_some() || !provider.needs_key()) {
            let (at_once, min_interval) = provider.courtesy();
            let client = Searcher {
                http: http.clone(),
                provider,
                base_url,
                key,
                max_reply_bytes: settings.max_page_bytes,
            };
            let price = settings.prices.get(&provider.to_string()).copied();
            providers
                .insert(provider, Search { client, limiter: Limiter::new(at_once, min_interval), price });
        }
    }
    Ok(Web { providers, is_offline: settings.offline })
}

pub fn models(settings: &Settings) -> anyhow::Result<Models> {
    let for_role = |role: Role| settings.named(&format!("model_{role}"));
    if settings.model == BUILTIN {
        if Role::iter().any(|role| for_role(role).is_some()) || settings.model_fallback.is_some() {
            return Err(bad_usage(
                "a model is set for a role or as the fallback, so INQUIRO_MODEL must name one too",
            ));
        }
        return Ok(Models::default());
    }
    let silence = Duration::from_secs(settings.model_timeout_seconds.into());
    let http = api_client(settings, silence.max(LONGEST_REPLY)).read_timeout(silence).build()?;
    let mut built: HashMap<String, Arc<Model>> = HashMap::new();
    let mut servers: HashMap<String, Limiter> = HashMap::new();
    let mut build = |label: &str| -> anyhow::Result<Arc<Model>> {
        if let Some(model) = built.get(label) {
            return Ok(model.clone());
        }
        let info = describe(settings, label)?;
        let at_once = settings.model_concurrency.unwrap_or(if info.provider == ModelProvider::Ollama {
            1
        } else {
            usize::MAX
        });
        let server = servers.entry(info.base_url.origin().ascii_serialization());
        let limiter = server.or_insert_with(|| Limiter::new(at_once, Duration::ZERO)).beside();
        // A server of one's own may take any effort for an order to think.
        let thinks = info.is_hosted() && profile_name(settings, &info) == ProfileName::Capable;
        let effort = settings.model_effort.or(thinks.then_some(Effort::Medium));
        let key = settings.key(&info.provider.key_variable());
        let client = Box::new(HttpModel::new(http.clone(), info, key, settings.model_temperature, effort));
        let model = Arc::new(Model { client, limiter, price: settings.prices.get(label).copied() });
        built.insert(label.to_owned(), model.clone());
        Ok(model)
    };
    let mut models = Models {
        fallback: settings.model_fallback.as_deref().map(&mut build).transpose()?,
        ..Models::default()
    };
    for role in Role::iter() {
        models.by_role.insert(role, build(for_role(role).unwrap_or(&settings.model))?);
    }
    Ok(models)
}

fn describe(settings: &Settings, label: &str) -> anyhow::Result<ModelInfo> {
    let split = |label: &'_ str| {
        let (provider, name) = label.split_once(':').filter(|(_, name)| !name.is_empty())?;
        Some((provider.parse::<ModelProvider>().ok()?, name.to_owned()))
    };
    let (provider, name) = split(label).ok_or_else(|| {
        let known: Vec<String> = ModelProvider::iter().map(|known| known.to_string()).collect();
        bad_usage(format!(
            "the model `{label}` must be `builtin` or PROVIDER:NAME, with one of {}",
            known.join(", ")
        ))
    })?;
    let is_main_provider = split(&settings.model).is_some_and(|(main, _)| main == provider);
    let base_url = settings
        .model_base_url
        .clone()
        .filter(|_| is_main_provider)
        .or(settings.provider_url(provider, provider.default_url())?);
    let base_url = base_url.filter(|url| url.scheme().starts_with("http"));
    let base_url = base_url.ok_or_else(|| {
        bad_usage(format!("`{label}` needs an http or https address in INQUIRO_MODEL_BASE_URL"))
    })?;
    if settings.offline && !is_on_this_machine(&base_url) {
        return Err(bad_usage(format!("INQUIRO_OFFLINE refuses `{label}`, which is not on this machine")));
    }
    let model = ModelInfo { provider, name, base_url, window: 0 };
    let is_hosted = model.is_hosted();
    if is_hosted && settings.key(&provider.key_variable()).is_none() {
        return Err(bad_usage(format!("`{label}` needs a key in {}", provider.key_variable())));
    }
    let window = settings.model_context.unwrap_or(if is_hosted { HOSTED_WINDOW } else { OWN_SERVER_WINDOW });
    if window < MIN_WINDOW {
        return Err(bad_usage(format!("INQUIRO_MODEL_CONTEXT must be at least {MIN_WINDOW} tokens")));
    }
    Ok(ModelInfo { window, ..model })
}

/// None if no provider is named. Half a set-up is an error, since it would leave the service open.
pub fn sign_in(settings: &Settings) -> anyhow::Result<Option<SignIn>> {
    let admission = admission(settings)?;
    let Some(issuer) = settings.oidc_issuer.clone() else {
        let is_begun = settings.oidc_client_id.is_some() || !admission.grants.is_empty();
        return if is_begun { Err(bad_usage("sign-in needs INQUIRO_OIDC_ISSUER")) } else { Ok(None) };
    };
    let needs = |what: &str| bad_usage(format!("INQUIRO_OIDC_ISSUER is set, so sign-in needs {what}"));
    let client_id = settings.oidc_client_id.clone().ok_or_else(|| needs("INQUIRO_OIDC_CLIENT_ID"))?;
    let public_url = settings.public_url.clone().ok_or_else(|| needs("INQUIRO_PUBLIC_URL"))?;
    if admission.grants.is_empty() {
        return Err(needs(
            "INQUIRO_OIDC_ADMINS, INQUIRO_OIDC_MEMBERS or INQUIRO_OIDC_READERS, to say who gets in",
        ));
    }
    let is_safe = |url: &Url| url.scheme() == "https" || (url.scheme() == "http" && is_on_this_machine(url));
    let unsafe_url =
        |name| bad_usage(format!("for sign-in, {name} must be an https URL, or an http one on loopback"));
    let issuer_url = issuer.parse().ok().filter(is_safe).ok_or_else(|| unsafe_url("INQUIRO_OIDC_ISSUER"))?;
    if !is_safe(&public_url) {
        return Err(unsafe_url("INQUIRO_PUBLIC_URL"));
    }
    if settings.offline && !is_on_this_machine(&issuer_url) {
        return Err(bad_usage("INQUIRO_OFFLINE refuses INQUIRO_OIDC_ISSUER, which is not on this machine"));
    }
    let scopes = settings.oidc_scopes.split([' ', ',']).filter(|scope| !["", "openid"].contains(scope));
    let registration = Registration {
        issuer,
        client_id,
        client_secret: settings.oidc_client_secret.clone(),
        scopes: scopes.map(str::to_owned).collect(),
    };
    let http = api_client(settings, SIGN_IN_CALL_TIME).build()?;
    let session_time = Duration::from_secs(u64::from(settings.session_hours.get()) * 3600);
    Ok(Some(SignIn::new(http, registration, admission, public_url, session_time)))
}

fn admission(settings: &Settings) -> anyhow::Result<Admission> {
    let tenant = match (settings.oidc_tenant.as_deref(), &settings.oidc_tenant_claim) {
        (Some(_), Some(_)) => {
            return Err(bad_usage("set INQUIRO_OIDC_TENANT or INQUIRO_OIDC_TENANT_CLAIM, not both"));
        }
        (None, Some(claim)) => TenantRule::FromClaim(claim.clone()),
        (tenant, None) => {
            let tenant = tenant.unwrap_or("default");
            check_name("INQUIRO_OIDC_TENANT", tenant).map_err(bad_usage)?;
            TenantRule::Fixed(tenant.into())
        }
    };
    let lists = [
        (&settings.oidc_admins, AccessRole::Admin),
        (&settings.oidc_members, AccessRole::Member),
        (&settings.oidc_readers, AccessRole::Reader),
    ];
    let grants = lists.into_iter().flat_map(|(list, role)| {
        list.split(',')
            .map(str::trim)
            .filter(|value| !value.is_empty())
            .map(move |value| (value.to_owned(), role))
    });
    Ok(Admission { role_claim: settings.oidc_role_claim.clone(), grants: grants.collect(), tenant })
}

fn is_on_this_machine(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        name => name == Some(Host::Domain("localhost")),
    }
}
