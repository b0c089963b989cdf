//! JSON as text. Each record becomes a paragraph in which every value stands beside its name,
//! so that a quoted figure keeps its meaning.

use inquiro_text::{one_line, shorten};
use serde_json::Value;

use crate::builder::Builder;
use crate::content::Content;
use crate::error::{Result, damaged};

/// A path stands before every value under it, so a long one would multiply the text.
const MAX_PATH_CHARS: usize = 100;

/// One JSON value, or several in a row as in JSON Lines.
pub(crate) fn read(text: &str) -> Result<Content> {
    let mut builder = Builder::default();
    if text.trim_start().starts_with('[')
        && let Ok(items) = serde_json::from_str::<Vec<&serde_json::value::RawValue>>(text)
        && items.iter().any(|item| item.get().starts_with('{'))
    {
        // Item by item, since a tree of the whole list takes many times its size.
        for item in items {
            write_record("", &serde_json::from_str(item.get()).map_err(damaged)?, &mut builder);
        }
    } else {
        for value in serde_json::Deserializer::from_str(text).into_iter::<Value>() {
            write_record("", &value.map_err(damaged)?, &mut builder);
        }
    }
    Ok(builder.finish())
}

fn write_record(path: &str, value: &Value, builder: &mut Builder) {
    let (mut fields, mut lists) = (Vec::new(), Vec::new());
    flatten(path, value, &mut fields, &mut lists);
    builder.paragraph(&fields.join("; "));
    for (path, items) in lists {
        items.iter().for_each(|item| write_record(&path, item, builder));
    }
}

/// Nested objects join their record under dotted names. The objects of a list are records of their own.
fn flatten<'a>(
    path: &str,
    value: &'a Value,
    fields: &mut Vec<String>,
    lists: &mut Vec<(String, &'a [Value])>,
) {
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), one_line);
    let text = match value {
        Value::Null => return,
        Value::Object(object) => {
            let path = shorten(path, MAX_PATH_CHARS);
            for (name, inner) in object {
                flatten(format!("{path}.{}", one_line(name)).trim_start_matches('.'), inner, fields, lists);
            }
            return;
        }
        Value::Array(items) if items.iter().any(|item| item.is_object() || item.is_array()) => {
            return lists.push((shorten(path, MAX_PATH_CHARS), items));
        }
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        scalar => plain(scalar),
    };
    if !text.is_empty() {
        fields.push(if path.is_empty() { text } else { format!("{path}: {text}") });
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn json_values_keep_their_names() {
        let text = r#"{"coast": "West", "towers": [{"name": "Skarn", "lamp": {"watts": 500}, "tags": ["a", 1], "x": null}]} {"n": 2}"#;
        let expected = "coast: West\n\ntowers.name: Skarn; towers.lamp.watts: 500; towers.tags: a, 1\n\nn: 2";
        assert_eq!(super::read(text).unwrap().text, expected);
        assert_eq!(super::read(r#"[{"n": 1}, {"n": 2}]"#).unwrap().text, "n: 1\n\nn: 2");
    }
}
