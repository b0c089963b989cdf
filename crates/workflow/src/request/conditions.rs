//! Conditions on a document's metadata.

use std::cmp::Ordering;

use inquiro_evidence::{Notice, require};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

const MAX_KEYS: usize = 50;
const MAX_VALUES: usize = 1000;

/// Maps a metadata key to a value, a list of values, or `{gte, lte}`. A document must meet each.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(value_type = Object)]
pub struct Conditions(pub Map<String, Value>);

impl Conditions {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn validate(&self) -> Result<(), Notice> {
        require(self.0.len() <= MAX_KEYS, || format!("`where` has more than the limit of {MAX_KEYS} keys"))?;
        let is_plain = |value: &Value| matches!(value, Value::String(_) | Value::Number(_) | Value::Bool(_));
        self.0.iter().try_for_each(|(key, condition)| {
            let is_sound = match condition {
                Value::Array(values) => (1..=MAX_VALUES).contains(&values.len()) && values.iter().all(is_plain),
                Value::Object(bounds) => {
                    !bounds.is_empty() && bounds.iter().all(|(name, bound)| ["gte", "lte"].contains(&&**name) && is_plain(bound))
                }
                value => is_plain(value),
            };
            require(is_sound, || {
                format!("`where.{key}` must be a value, a list of 1 to {MAX_VALUES} values, or an object with `gte` or `lte`")
            })
        })
    }

    /// Of a list in the metadata, one item is enough.
    pub fn admits(&self, metadata: &Map<String, Value>) -> bool {
        self.0.iter().all(|(key, condition)| {
            let own = metadata
                .iter()
                .filter(|(name, _)| name.eq_ignore_ascii_case(key))
                .flat_map(|(_, value)| items(value));
            own.into_iter().any(|own| match condition {
                Value::Object(bounds) => bounds.iter().all(|(name, bound)| {
                    compare(own, bound, true).is_some_and(if name == "gte" {
                        Ordering::is_ge
                    } else {
                        Ordering::is_le
                    })
                }),
                wanted => {
                    items(wanted).iter().any(|wanted| compare(own, wanted, false) == Some(Ordering::Equal))
                }
            })
        })
    }
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// A file's fields are text, so "2023" equals 2023. As a bound, "2023" or "2023-06" takes in all of that year or month.
fn compare(own: &Value, wanted: &Value, is_bound: bool) -> Option<Ordering> {
    let [own_text, text] = [own, wanted]
        .map(|value| value.as_str().map_or(value.to_string(), |text| text.trim().to_lowercase()));
    let is_date =
        own_text.get(4..5) == Some("-") && own_text.get(..4).is_some_and(|year| year.parse::<u16>().is_ok());
    match (own_text.parse::<f64>(), text.parse::<f64>()) {
        // Version "2.10" is not version "2.1".
        (Ok(own_number), Ok(number)) if is_bound || own.is_number() || wanted.is_number() => {
            own_number.partial_cmp(&number)
        }
        _ if is_bound && is_date && own_text.starts_with(&text) => Some(Ordering::Equal),
        (Err(_), Ok(_)) if is_bound && !is_date => None,
        _ => Some(own_text.cmp(&text)),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_are_compared_as_what_they_stand_for() {
        let metadata = json!({"year": "2023", "date": "2023-06-30", "tags": ["Tolls", "gates"], "version": "2.10", "pages": "many"});
        let admits = |conditions| {
            serde_json::from_value::<Conditions>(conditions).unwrap().admits(metadata.as_object().unwrap())
        };
        for met in [
            json!({"year": 2023, "tags": "tolls"}),
            json!({"year": [1999, "2023"]}),
            json!({"date": {"gte": "2023-06-01", "lte": 2023}}),
        ] {
            assert!(admits(met.clone()), "{met}");
        }
        for unmet in [
            json!({"year": {"lte": 900}}),
            json!({"version": "2.1"}),
            json!({"owner": "x"}),
            json!({"pages": {"gte": 5}}),
        ] {
            assert!(!admits(unmet.clone()), "{unmet}");
        }
    }
}
