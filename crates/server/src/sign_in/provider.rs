//! The exchange with an OpenID provider: the authorization code flow, with PKCE.

use std::time::{Duration, Instant};

use axum::body::{Body, to_bytes};
use inquiro_text::{error_chain, shorten};
use openidconnect::core::{
    CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreGenderClaim,
    CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm, CoreProviderMetadata,
};
use openidconnect::{
    AdditionalClaims, AsyncHttpClient, AuthType, AuthorizationCode, ClientId, ClientSecret, CsrfToken,
    EndpointMaybeSet, EndpointNotSet, EndpointSet, HttpRequest, HttpResponse, IdToken, IssuerUrl, Nonce,
    OAuth2TokenResponse, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, RequestTokenError, Scope,
    TokenResponse, UserInfoClaims,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tokio::sync::Mutex;
use url::Url;

/// Long enough that visitors cannot make us flood the provider, and short enough to follow a change of its keys.
const METADATA_AGE: Duration = Duration::from_secs(60);
const MAX_REPLY_BYTES: usize = 1 << 20;

type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;
type TokenWithAllClaims =
    IdToken<OtherClaims, CoreGenderClaim, CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm>;

/// Those that the standard does not name, such as groups.
#[derive(Debug, Serialize, Deserialize)]
struct OtherClaims {
    #[serde(flatten)]
    all: Map<String, Value>,
}

impl AdditionalClaims for OtherClaims {}

/// What the provider knows this service as.
pub struct Registration {
    /// As the provider writes it: a slash at its end counts.
    pub issuer: String,
    pub client_id: String,
    pub client_secret: Option<String>,
    /// Beside `openid`.
    pub scopes: Vec<String>,
}

/// What ties the provider's answer to the browser that asked.
#[derive(Serialize, Deserialize)]
pub struct Challenge {
    pub state: String,
    nonce: Nonce,
    verifier: PkceCodeVerifier,
}

/// Its text holds no token or secret, so it may be logged and shown.
#[derive(Debug, thiserror::Error)]
pub enum ProviderError {
    #[error("the provider's settings could not be read: {0}")]
    Discovery(String),
    #[error("the provider gave no token: {0}")]
    Exchange(String),
    #[error("the provider's ID token is not valid: {0}")]
    Token(String),
}

pub struct Provider {
    http: Http,
    registration: Registration,
    callback: RedirectUrl,
    metadata: Mutex<Option<(Instant, CoreProviderMetadata)>>,
}

impl Provider {
    pub fn new(http: reqwest::Client, registration: Registration, callback: Url) -> Self {
        Self {
            http: Http(http),
            registration,
            callback: RedirectUrl::from_url(callback),
            metadata: Mutex::default(),
        }
    }

    pub async fn metadata(&self) -> Result<CoreProviderMetadata, ProviderError> {
        let known = self.metadata.lock().await.clone();
        if let Some((_, metadata)) = known.filter(|(read_at, _)| read_at.elapsed() < METADATA_AGE) {
            return Ok(metadata);
        }
        let failed =
            |error: &dyn std::error::Error| ProviderError::Discovery(shorten(&error_chain(error), 500));
        let issuer = IssuerUrl::new(self.registration.issuer.clone()).map_err(|error| failed(&error))?;
        let metadata =
            CoreProviderMetadata::discover_async(issuer, &self.http).await.map_err(|error| failed(&error))?;
        *self.metadata.lock().await = Some((Instant::now(), metadata.clone()));
        Ok(metadata)
    }

    async fn client(&self) -> Result<Client, ProviderError> {
        let (metadata, Registration { client_id, client_secret, .. }) =
            (self.metadata().await?, &self.registration);
        let takes_basic = metadata
            .token_endpoint_auth_methods_supported()
            .is_none_or(|methods| methods.contains(&CoreClientAuthMethod::ClientSecretBasic));
        let (id, secret) = (ClientId::new(client_id.clone()), client_secret.clone().map(ClientSecret::new));
        Ok(CoreClient::from_provider_metadata(metadata, id, secret)
            .set_redirect_uri(self.callback.clone())
            .set_auth_type(if takes_basic { AuthType::BasicAuth } else { AuthType::RequestBody }))
    }

    /// Where to send the browser, and what it must bring back.
    pub async fn begin(&self) -> Result<(Url, Challenge), ProviderError> {
        let (client, (proof, verifier)) = (self.client().await?, PkceCodeChallenge::new_random_sha256());
        let (url, state, nonce) = client
            .authorize_url(
                CoreAuthenticationFlow::AuthorizationCode,
                CsrfToken::new_random,
                Nonce::new_random,
            )
            .add_scopes(self.registration.scopes.iter().cloned().map(Scope::new))
            .set_pkce_challenge(proof)
            .url();
        Ok((url, Challenge { state: state.into_secret(), nonce, verifier }))
    }

    /// The person's claims. If `needs_more` says so of those in the ID token, the UserInfo endpoint is asked too.
    pub async fn finish(
        &self,
        code: String,
        challenge: Challenge,
        needs_more: impl FnOnce(&Value) -> bool,
    ) -> Result<Value, ProviderError> {
        let client = self.client().await?;
        let exchange = client
            .exchange_code(AuthorizationCode::new(code))
            .map_err(|error| ProviderError::Discovery(error.to_string()))?;
        let tokens = exchange.set_pkce_verifier(challenge.verifier).request_async(&self.http).await;
        // A description, or the cause of a failure to parse, may repeat what was sent or issued.
        let tokens = tokens.map_err(|error| {
            ProviderError::Exchange(match error {
                RequestTokenError::ServerResponse(reply) => {
                    format!("it answered `{}`", shorten(reply.error().as_ref(), 40))
                }
                RequestTokenError::Request(cause) => error_chain(&cause),
                other => other.to_string(),
            })
        })?;
        let invalid = |error: &dyn std::error::Error| ProviderError::Token(shorten(&error_chain(error), 500));
        let token = tokens.id_token().ok_or_else(|| ProviderError::Token("there is none".into()))?;
        let token: TokenWithAllClaims = token.to_string().parse().map_err(|error| invalid(&error))?;
        let verified =
            token.claims(&client.id_token_verifier(), &challenge.nonce).map_err(|error| invalid(&error))?;
        let mut claims = json!(verified);
        if needs_more(&claims)
            && let Ok(request) =
                client.user_info(tokens.access_token().clone(), Some(verified.subject().clone()))
        {
            let more: Result<UserInfoClaims<OtherClaims, CoreGenderClaim>, _> =
                request.request_async(&self.http).await;
            match (more.map(|more| json!(more)), &mut claims) {
                (Ok(Value::Object(more)), Value::Object(claims)) => claims.extend(more),
                // Fewer claims never give more rights, so the sign-in goes on.
                (Err(error), _) => tracing::warn!(%error, "the provider's UserInfo could not be read"),
                _ => {}
            }
        }
        Ok(claims)
    }
}

/// Our own client, in the shape that the library calls.
struct Http(reqwest::Client);

impl<'c> AsyncHttpClient<'c> for Http {
    type Error = axum::Error;
    type Future = futures::future::BoxFuture<'c, Result<HttpResponse, axum::Error>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        Box::pin(async move {
            let request = request.try_into().map_err(axum::Error::new)?;
            let reply = self.0.execute(request).await.map_err(axum::Error::new)?;
            let (head, body) = axum::http::Response::from(reply).into_parts();
            Ok(HttpResponse::from_parts(head, to_bytes(Body::new(body), MAX_REPLY_BYTES).await?.into()))
        })
    }
}
