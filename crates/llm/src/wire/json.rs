//! Reading and building JSON whose shape a server may have got wrong.

use serde_json::Value;

use crate::chat::ToolCall;

/// Servers differ on null, so a field with no value is left out.
pub fn without_nulls(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    object
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub fn count(number: &Value) -> u64 {
    number.as_u64().unwrap_or_default()
}

/// A string, or the text blocks of a list.
pub fn text_of(content: &Value) -> String {
    let blocks = items(content).filter(|block| block["type"] == "text" || block["type"] == "output_text");
    content.as_str().into_iter().chain(blocks.filter_map(|block| block["text"].as_str())).collect()
}

/// Does nothing to a value that is no object.
pub fn set(object: &mut Value, key: &str, value: Value) {
    if let Some(fields) = object.as_object_mut() {
        fields.insert(key.into(), value);
    }
}

/// Adds a stream's `delta` to `whole`: text and lists grow, and anything else is replaced.
pub fn merge(whole: &mut Value, delta: Value) {
    match (whole, delta) {
        (_, Value::Null) => {}
        (Value::String(text), Value::String(more)) => text.push_str(&more),
        (Value::Array(list), Value::Array(more)) => more.into_iter().for_each(|item| merge_item(list, item)),
        (whole @ Value::Null, Value::Array(more)) => {
            *whole = Value::Array(vec![]);
            merge(whole, Value::Array(more));
        }
        (Value::Object(fields), Value::Object(more)) => {
            for (key, value) in more {
                // Some servers repeat these in every delta.
                let is_label = ["role", "id", "type", "name", "format"].contains(&key.as_str());
                let own = fields.entry(key).or_insert(Value::Null);
                if !is_label || own.as_str().is_none_or(str::is_empty) {
                    merge(own, value);
                }
            }
        }
        (whole, delta) => *whole = delta,
    }
}

/// An item goes on with the last of its `index`, unless it has another id or type.
fn merge_item(list: &mut Vec<Value>, item: Value) {
    let agrees =
        |known: &Value, key: &str| item[key].as_str().is_none_or(|own| own.is_empty() || known[key] == own);
    let is_same =
        |known: &Value| known["index"] == item["index"] && agrees(known, "id") && agrees(known, "type");
    match list.iter().rposition(is_same).filter(|_| item["index"].is_number()) {
        Some(at) => merge(&mut list[at], item),
        None => list.push(item),
    }
}

/// For an API that pairs a result with its call by id, where the model that made the call gave none.
pub fn id_of(call: &ToolCall, message: usize, place: usize) -> String {
    if call.id.is_empty() { format!("call_{message}_{place}") } else { call.id.clone() }
}
