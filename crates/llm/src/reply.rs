//! Gets the JSON out of what a model really sends, and bends it to the schema where its meaning is plain.

use serde_json::{Map, Value, json};

/// The object in `text`, shaped like `schema`. None when `text` holds no object with any of its fields.
pub fn read_object(text: &str, schema: &Value) -> Option<Value> {
    let text = without_reasoning(text);
    let has_a_field = |value: &Value| {
        value
            .as_object()
            .is_some_and(|object| object.keys().any(|key| schema["properties"].get(key).is_some()))
    };
    // Reading one value from each brace finds the object in prose or fences, whatever its strings hold.
    let starts = || text.match_indices('{').take(64).map(|(at, _)| &text[at..]);
    let whole = starts().find_map(|rest| {
        serde_json::Deserializer::from_str(rest).into_iter::<Value>().next()?.ok().filter(has_a_field)
    });
    let value = whole.or_else(|| repair(starts().next()?).filter(has_a_field))?;
    Some(conform(value, schema))
}

/// A tool call's arguments, shaped like `schema`. None when they are text that holds no such object.
pub fn read_arguments(arguments: &Value, schema: &Value) -> Option<Value> {
    match arguments {
        Value::String(text) => read_object(text, schema),
        other => Some(conform(other.clone(), schema)).filter(Value::is_object),
    }
}

fn without_reasoning(text: &str) -> &str {
    let text = text.trim_start();
    match text.split_once("</think>") {
        // Some templates open the block themselves. With no answer after it, the tag is only quoted.
        Some((_, after))
            if text.starts_with("<think>") || !text.starts_with(['{', '`']) && after.contains("\":") =>
        {
            after
        }
        // The cap came before the thinking ended: what JSON it holds is a sketch, not an answer.
        None if text.starts_with("<think>") => "",
        _ => text,
    }
}

fn repair(text: &str) -> Option<Value> {
    // The repairer recurses once for each level of nesting.
    if text.matches(['{', '[']).count() > 500 {
        return None;
    }
    std::panic::catch_unwind(|| llm_json::loads(text, &llm_json::RepairOptions::default()).ok()).ok()?
}

/// A value that cannot be made to fit is left out, and the reader of the reply decides if it can do without.
fn conform(value: Value, schema: &Value) -> Value {
    match (schema["type"].as_str().unwrap_or_default(), value) {
        ("object", Value::Object(object)) => {
            let fields = object.into_iter().filter_map(|(key, value)| {
                let value = conform(value, schema["properties"].get(&key)?);
                (!value.is_null()).then_some((key, value))
            });
            Value::Object(fields.collect::<Map<_, _>>())
        }
        // A bare string stands for an object's first text field.
        ("object", Value::String(text)) => {
            let mut fields = schema["properties"].as_object().into_iter().flatten();
            let first_text = fields.find(|(_, field)| field["type"] == "string" && field["enum"].is_null());
            first_text.map_or(Value::Null, |(key, _)| conform(json!({key: text}), schema))
        }
        ("array", Value::Array(items)) => items
            .into_iter()
            .map(|item| conform(item, &schema["items"]))
            .filter(|item| !item.is_null())
            .collect(),
        ("array", Value::Null) => Value::Null,
        ("array", Value::String(text)) => conform(list_in(&text, &schema["items"]), schema),
        ("array", single) => conform(json!([single]), schema),
        ("string", Value::String(text)) => match schema["enum"].as_array() {
            Some(allowed) => {
                let is_meant =
                    |option: &&Value| option.as_str().is_some_and(|o| o.eq_ignore_ascii_case(text.trim()));
                allowed.iter().find(is_meant).cloned().unwrap_or_default()
            }
            None => text.replace('\0', "").into(),
        },
        ("string", scalar @ (Value::Number(_) | Value::Bool(_))) => {
            conform(scalar.to_string().into(), schema)
        }
        ("integer", Value::Number(number)) => {
            number.as_f64().filter(|n| n.fract() == 0.0).map(|n| n as i64).into()
        }
        ("integer" | "number", Value::String(text)) => {
            let number = text.trim_matches(|c: char| !c.is_ascii_digit() && c != '-').parse::<f64>().ok();
            conform(number.into(), schema)
        }
        ("boolean", Value::String(text)) => match text.trim().to_lowercase().as_str() {
            "true" | "yes" => true.into(),
            "false" | "no" => false.into(),
            _ => Value::Null,
        },
        ("number", fitting @ Value::Number(_)) | ("boolean", fitting @ Value::Bool(_)) => fitting,
        _ => Value::Null,
    }
}

/// The list that a string stands for: JSON, numbers with commas between them, or one item.
fn list_in(text: &str, item_schema: &Value) -> Value {
    match serde_json::from_str(text) {
        Ok(list @ Value::Array(_)) => list,
        _ if item_schema["type"] == "integer" => text.split([',', ' ']).collect(),
        _ if ["", "none", "n/a"].contains(&text.trim().to_lowercase().as_str()) => json!([]),
        _ => json!([text]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Option<Value> {
        let schema = json!({"type": "object", "properties": {
            "claim": {"type": "string"},
            "ids": {"type": "array", "items": {"type": "integer"}},
            "queries": {"type": "array", "items": {"type": "string"}},
            "ok": {"type": "boolean"},
        }});
        read_object(text, &schema)
    }

    #[test]
    fn finds_the_object_wherever_it_is() {
        let object = r#"{"claim": "use ```x``` or </think> {y}"}"#;
        for text in [
            object.to_owned(),
            format!("Sure {{as asked}}: {object} Hope that helps}}"),
            format!("```json\n{object}\n```"),
            format!(r#"<think>maybe {{"claim": "draft"}}</think>{object}"#),
            format!(r#"maybe {{"claim": "draft"}}</think> {object}"#),
        ] {
            assert_eq!(read(&text), serde_json::from_str(object).ok(), "{text}");
        }
    }

    #[test]
    fn repairs_loose_syntax_and_types() {
        assert_eq!(read("{'claim': 'a', 'ok': true,}"), Some(json!({"claim": "a", "ok": true})));
        assert_eq!(
            read(r#"{"ids": "1, [2]", "queries": "tower, harbour", "ok": "No", "claim": 7, "extra": 1}"#),
            Some(json!({"ids": [1, 2], "queries": ["tower, harbour"], "ok": false, "claim": "7"})),
        );
        assert_eq!(
            read(r#"{"ids": 3, "claim": "a\u0000b", "ok": null}"#),
            Some(json!({"ids": [3], "claim": "ab"}))
        );
    }

    #[test]
    fn gives_nothing_where_there_is_no_answer() {
        for text in
            ["", "I cannot.", r#"{"other": 1}"#, r#"<think>so {"claim": "draft"} and"#, &"{[".repeat(9999)]
        {
            assert_eq!(read(text), None);
        }
    }
}
