//! The cookies of signing in. No script can read them, and over TLS no other host can set them.

use std::time::Duration;

use axum::http::header::{COOKIE, SET_COOKIE};
use axum::http::{HeaderMap, HeaderName};
use cookie::{Cookie, SameSite};
use url::Url;

pub struct OwnCookie {
    name: String,
    is_secure: bool,
}

impl OwnCookie {
    pub fn new(name: &str, public_url: &Url) -> Self {
        let is_secure = public_url.scheme() == "https";
        Self { name: if is_secure { format!("__Host-{name}") } else { name.into() }, is_secure }
    }

    pub fn read(&self, headers: &HeaderMap) -> Option<String> {
        // Another program's cookie on the same line may be any bytes.
        let lines = headers.get_all(COOKIE).iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
        let mut cookies = lines.flat_map(Cookie::split_parse).flatten();
        cookies.find(|cookie| cookie.name() == self.name).map(|cookie| cookie.value().to_owned())
    }

    pub fn set(&self, value: &str, lifetime: Duration) -> (HeaderName, String) {
        let cookie = Cookie::build((self.name.as_str(), value))
            .path("/")
            .http_only(true)
            .secure(self.is_secure)
            // With `Strict`, it would not come back with the provider's redirect.
            .same_site(SameSite::Lax)
            .max_age(lifetime.try_into().unwrap_or_default());
        (SET_COOKIE, cookie.to_string())
    }

    pub fn clear(&self) -> (HeaderName, String) {
        self.set("", Duration::ZERO)
    }
}
