//! What a site's robots.txt allows (RFC 9309).

use std::time::Duration;

use texting_robots::Robot;
use url::Url;

use super::WebError;

const PRODUCT_TOKEN: &str = "inquiro";
pub(super) const MAX_BYTES: usize = 512 << 10;

pub(super) enum Rules {
    None,
    Listed(Box<Robot>),
    /// The file may exist but could not be had, so nothing is allowed.
    Unknown(WebError),
}

impl Rules {
    pub fn of_file(bytes: &[u8]) -> Self {
        Robot::new(PRODUCT_TOKEN, bytes).map_or(Self::None, |robot| Self::Listed(Box::new(robot)))
    }

    pub fn lifetime(&self) -> Duration {
        Duration::from_secs(if matches!(self, Self::Unknown(_)) { 60 } else { 24 * 3600 })
    }

    /// `Crawl-delay` is outside the RFC, but sites rely on it.
    pub fn delay(&self) -> Duration {
        let Self::Listed(robot) = self else { return Duration::ZERO };
        let seconds = robot.delay.unwrap_or_default().min(self.lifetime().as_secs_f32());
        Duration::try_from_secs_f32(seconds).unwrap_or_default()
    }

    pub fn sitemaps(&self) -> Vec<String> {
        if let Self::Listed(robot) = self { robot.sitemaps.clone() } else { vec![] }
    }

    pub fn allow(&self, url: &Url) -> Result<bool, WebError> {
        match self {
            Self::None => Ok(true),
            Self::Listed(robot) => Ok(robot.allowed(url.as_str())),
            Self::Unknown(cause) => {
                Err(WebError::permanent(format!("its site's robots.txt could not be read: {cause}")))
            }
        }
    }
}

pub(crate) fn forbidden() -> WebError {
    WebError::permanent("its site's robots.txt forbids it")
}
