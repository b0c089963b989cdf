//! JSON schemas of replies and of tools' arguments, in the styles that every vendor takes.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::Value;

fn inline<T: JsonSchema>(mut each: impl FnMut(&mut Schema) + Clone + Send + 'static) -> Value {
    let plain = RecursiveTransform(move |schema: &mut Schema| {
        for keyword in ["$schema", "title", "default", "format", "minimum"] {
            schema.remove(keyword);
        }
        each(schema);
    });
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    settings.with_transform(plain).into_generator().into_root_schema_for::<T>().to_value()
}

/// Closed, and all required. Its only bounds are on lists, and the client drops those where the server may refuse them.
pub(super) fn of_reply<T: JsonSchema>(max_items: Vec<(&'static str, usize)>) -> Value {
    inline::<T>(move |schema| {
        schema.remove("description");
        for (name, most) in &max_items {
            if let Some(list) = schema.get_mut("properties").and_then(|fields| fields.get_mut(name)) {
                list["maxItems"] = (*most).into();
            }
        }
        if let Some(fields) = schema.get("properties").and_then(|fields| fields.as_object()) {
            let required: Vec<String> = fields.keys().cloned().collect();
            schema.insert("required".into(), required.into());
            schema.insert("additionalProperties".into(), false.into());
        }
    })
}

/// The model reads the doc comments of `T`, and may leave out what has a default.
pub(super) fn of_arguments<T: JsonSchema>() -> Value {
    inline::<T>(|_| {})
}
