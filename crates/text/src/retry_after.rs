//! A wait, in the ways that HTTP headers write it.

use std::time::{Duration, SystemTime};

/// The wait that a `retry-after-ms` or `Retry-After` header asks for.
pub fn retry_after(millis: Option<&str>, header: Option<&str>, now: SystemTime) -> Option<Duration> {
    let seconds =
        |text: &str, unit: f64| Duration::try_from_secs_f64(text.trim().parse::<f64>().ok()? * unit).ok();
    let until =
        |date: &str| Some(httpdate::parse_http_date(date).ok()?.duration_since(now).unwrap_or_default());
    millis
        .and_then(|millis| seconds(millis, 0.001))
        .or_else(|| seconds(header?, 1.0).or_else(|| until(header?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    const MILLI: Duration = Duration::from_millis(1);

    #[test]
    fn reads_every_form_of_wait() {
        let wait = |millis, header| retry_after(millis, header, SystemTime::UNIX_EPOCH);
        assert_eq!(wait(Some("250"), Some("9")), Some(250 * MILLI));
        assert_eq!(wait(None, Some("1.5")), Some(1500 * MILLI));
        assert_eq!(wait(None, Some("Thu, 01 Jan 1970 00:00:07 GMT")), Some(7000 * MILLI));
        assert_eq!([wait(None, Some("-1")), wait(None, Some("soon")), wait(None, None)], [None; 3]);
    }
}
