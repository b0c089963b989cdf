//! Finds the documents in a connector's reply.

use serde_json::Value;

use super::settings::Fields;

const MAX_ID_BYTES: usize = 2000;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Record {
    pub id: String,
    pub title: Option<String>,
    pub url: Option<String>,
    pub text: String,
}

/// An MCP server wraps a value that is no object in one with this single field.
fn unwrapped(value: &Value) -> &Value {
    value
        .as_object()
        .filter(|fields| fields.len() == 1)
        .and_then(|fields| fields.get("result"))
        .unwrap_or(value)
}

fn field(record: &Value, pointer: Option<&str>, usual: &[&str]) -> Option<String> {
    let found = match pointer {
        Some(pointer) => record.pointer(pointer),
        None => usual.iter().find_map(|name| record.get(name).filter(|own| !own.is_null())),
    };
    let text = match found? {
        Value::String(text) => text.clone(),
        Value::Number(number) => number.to_string(),
        Value::Array(parts) => Vec::from_iter(parts.iter().filter_map(Value::as_str)).join("\n\n"),
        _ => return None,
    };
    Some(text.replace('\0', "")).filter(|text| !text.trim().is_empty())
}

fn record(value: &Value, fields: &Fields) -> Record {
    if let Some(text) = value.as_str() {
        return Record { text: text.replace('\0', ""), ..Record::default() };
    }
    let url = field(value, fields.url.as_deref(), &["url"]);
    let id = field(value, fields.id.as_deref(), &["id", "uri", "url"]);
    Record {
        id: id.filter(|id| id.len() <= MAX_ID_BYTES).unwrap_or_default(),
        title: field(value, fields.title.as_deref(), &["title", "name"]),
        url: url.filter(|url| url.len() <= MAX_ID_BYTES && crate::web::web_url(url).is_some()),
        text: field(value, fields.text.as_deref(), &["text", "content", "snippet"]).unwrap_or_default(),
    }
}

/// With `can_read` a result needs an id. Otherwise it needs a text.
pub(super) fn results(
    reply: &Value,
    pointer: Option<&str>,
    fields: &Fields,
    can_read: bool,
) -> Result<Vec<Record>, String> {
    let list = match (pointer, unwrapped(reply)) {
        (Some(pointer), _) => reply.pointer(pointer).and_then(Value::as_array).map(Vec::as_slice),
        (None, Value::Array(items)) => Some(items.as_slice()),
        (None, other) => match other.get("results") {
            Some(results) => results.as_array().map(Vec::as_slice),
            None => Some(std::slice::from_ref(other)),
        },
    };
    let list = list.ok_or_else(|| format!("its reply has no list at `{}`", pointer.unwrap_or("/results")))?;
    let is_usable = |own: &Record| if can_read { !own.id.is_empty() } else { !own.text.is_empty() };
    let records = Vec::from_iter(list.iter().map(|item| record(item, fields)).filter(is_usable));
    match records.is_empty() && !list.is_empty() {
        true => Err(format!("its reply holds no result with {}", if can_read { "an id" } else { "a text" })),
        false => Ok(records),
    }
}

pub(super) fn document(
    reply: &Value,
    pointer: Option<&str>,
    fields: &Fields,
    found: &Record,
) -> Result<Record, String> {
    let own = match pointer.map_or(Some(unwrapped(reply)), |pointer| reply.pointer(pointer)) {
        Some(Value::Array(parts)) => {
            let texts = parts.iter().map(|part| record(part, fields).text);
            Record { text: Vec::from_iter(texts).join("\n\n"), ..Record::default() }
        }
        other => other.map(|value| record(value, fields)).unwrap_or_default(),
    };
    match own.text.trim().is_empty() {
        true => Err("its reply holds no text".into()),
        false => Ok(Record {
            id: found.id.clone(),
            title: own.title.or(found.title.clone()),
            url: own.url.or(found.url.clone()),
            text: own.text,
        }),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn results_are_found_in_the_usual_shapes_and_nonsense_is_named() {
        let one = json!({"id": 7, "title": "Quay", "url": "javascript:alert(1)"});
        let wanted = Record { id: "7".into(), title: Some("Quay".into()), ..Record::default() };
        for reply in [json!([one]), json!({"result": [one]}), json!({"results": [one]}), one.clone()] {
            assert_eq!(
                results(&reply, None, &Fields::default(), true).unwrap(),
                std::slice::from_ref(&wanted)
            );
        }
        for reply in [json!("hello"), json!({"results": 3}), json!([1, null]), Value::Null] {
            assert!(results(&reply, None, &Fields::default(), true).is_err(), "{reply}");
        }
        assert_eq!(results(&json!({"results": []}), None, &Fields::default(), true), Ok(vec![]));
    }
}
