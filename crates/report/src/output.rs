//! `output_schema`: its fields are requirements, and only evidence fills them.

use std::sync::LazyLock;

use inquiro_evidence::Notice;
use inquiro_text::figures::{amounts, first_value};
use inquiro_text::{pattern, term_set};
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

const MAX_FIELDS: usize = 100;
const MAX_DEPTH: usize = 5;

/// As accounts write a loss.
static IN_BRACKETS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:[A-Z]{0,3} ?\p{Sc}? ?)\(\p{Sc}? ?[0-9][0-9.,]*(?: [a-z]+)?\)"));

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FieldStatus {
    Found,
    NotFound,
    /// Sources disagree, so the field is null and cites both.
    Conflict,
    /// The budget was spent, or the job was asked to finish, before it was found.
    Skipped,
    /// Its research failed, or what was found does not fit its schema.
    Error,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FieldResult {
    pub status: FieldStatus,
    /// Ids in the report's `citations`.
    pub citations: Vec<usize>,
}

/// A leaf of the schema, or a list.
#[derive(Debug, Clone)]
pub struct Field {
    /// The names from the root down.
    pub path: Vec<String>,
    pub is_required: bool,
    /// Of a list of objects. The first names each item.
    pub columns: Vec<Field>,
    schema: Value,
    items: Option<Value>,
}

pub fn fields(schema: &Value) -> Result<Vec<Field>, Notice> {
    let root = resolved(schema, schema);
    if root.get("type").is_some_and(|kind| kind != "object") {
        return Err(invalid("must describe an object".into()));
    }
    let mut fields = Vec::new();
    push_fields(schema, root, &[], (true, false), &mut fields).map_err(invalid)?;
    Ok(fields)
}

/// As `fields`, for a schema that has not been accepted yet.
pub fn checked_fields(schema: &Value) -> Result<Vec<Field>, Notice> {
    jsonschema::validator_for(schema)
        .map_err(|error| invalid(format!("is not a usable JSON Schema: {error}")))?;
    fields(schema)
}

fn invalid(why: String) -> Notice {
    Notice::new("invalid_schema", format!("`output_schema` {why}"))
}

fn push_fields(
    root: &Value,
    object: &Value,
    path: &[String],
    (is_required, is_in_list): (bool, bool),
    fields: &mut Vec<Field>,
) -> Result<(), String> {
    for (name, declared) in object["properties"].as_object().into_iter().flatten() {
        let (path, inner) = ([path, std::slice::from_ref(name)].concat(), resolved(root, declared));
        let is_required =
            is_required && object["required"].as_array().is_some_and(|all| all.contains(&json!(name)));
        let items = has_type(inner, "array").then(|| resolved(root, &inner["items"]).clone());
        if path.len() > MAX_DEPTH
            || fields.iter().map(|own| own.columns.len().max(1)).sum::<usize>() >= MAX_FIELDS
        {
            return Err(format!("has more than the limit of {MAX_FIELDS} fields or {MAX_DEPTH} levels"));
        } else if items
            .as_ref()
            .is_some_and(|items| has_type(items, "array") || is_in_list && is_object(items))
        {
            return Err(format!("has a list of lists, or of objects inside another, at `{name}`"));
        } else if is_object(inner) {
            push_fields(root, inner, &path, (is_required, is_in_list), fields)?;
        } else {
            let mut schema = if inner.is_object() { inner.clone() } else { json!({"allOf": [inner]}) };
            let inherited =
                [(root, "$defs"), (root, "definitions"), (root, "$schema"), (declared, "description")];
            for (from, key) in inherited.into_iter().filter(|(from, key)| from.get(key).is_some()) {
                schema[key] = from[key].clone();
            }
            let mut columns = Vec::new();
            if let Some(item) = items.as_ref().filter(|items| is_object(items)) {
                push_fields(root, item, &[], (is_required, true), &mut columns)?;
                if columns.first().is_none_or(Field::is_list) {
                    return Err(format!("needs a plain first property at `{name}`, to name each item"));
                }
            }
            fields.push(Field { path, is_required, columns, schema, items });
        }
    }
    Ok(())
}

/// Follows local references, and looks through the "this or null" that schema generators write.
fn resolved<'a>(root: &'a Value, mut schema: &'a Value) -> &'a Value {
    for _ in 0..MAX_DEPTH {
        let referred = schema["$ref"].as_str().and_then(|target| root.pointer(target.strip_prefix('#')?));
        let mut choices = ["anyOf", "oneOf"]
            .iter()
            .filter_map(|key| schema[key].as_array())
            .flatten()
            .filter(|choice| choice["type"] != "null");
        schema = referred.or(choices.next().filter(|_| choices.next().is_none())).unwrap_or(schema);
    }
    schema
}

fn is_object(schema: &Value) -> bool {
    has_type(schema, "object") || schema["properties"].is_object()
}

fn has_type(schema: &Value, name: &str) -> bool {
    schema["type"] == name || schema["type"].as_array().is_some_and(|all| all.contains(&json!(name)))
}

impl Field {
    pub fn pointer(&self) -> String {
        self.path.iter().map(|name| format!("/{}", name.replace('~', "~0").replace('/', "~1"))).collect()
    }

    pub fn is_list(&self) -> bool {
        self.items.is_some()
    }

    pub fn is_number(&self) -> bool {
        has_type(&self.schema, "integer") || has_type(&self.schema, "number")
    }

    /// Its name in words.
    pub fn label(&self) -> String {
        let mut label = String::new();
        for c in self.path.join(" ").replace(['_', '-'], " ").chars() {
            label.extend((c.is_uppercase() && label.ends_with(char::is_lowercase)).then_some(' '));
            label.push(c);
        }
        label.to_lowercase()
    }

    fn description(&self) -> Option<&str> {
        self.schema["description"].as_str().map(str::trim).filter(|words| !words.is_empty())
    }

    /// What to ask in order to find the items of a list of objects, for a job that was asked `query`.
    pub fn question_for_items<'a>(&'a self, query: &'a str) -> &'a str {
        self.description().filter(|words| words.ends_with('?')).unwrap_or(query)
    }

    /// What the items of a list of objects are, and what names each.
    pub fn items_wanted(&self) -> Option<String> {
        let key = self.columns.first()?;
        let key = key.description().map_or(key.label(), Into::into);
        let key = key.trim_end_matches('.').trim_start_matches("The ");
        Some(format!("{}: for each, its {key}", self.label()))
    }

    /// What to ask about `subject` in order to fill it. With none, the sources are about only one thing.
    pub fn question(&self, subject: Option<&str>) -> String {
        let (label, description) = (self.label(), self.description());
        let of = subject.map(|subject| format!(" of {subject}")).unwrap_or_default();
        let what = description
            .map_or(label.as_str(), |words| words.trim_end_matches('.').trim_start_matches("The "));
        let options = self.schema["enum"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .collect::<Vec<_>>();
        match description.filter(|words| words.ends_with('?')) {
            Some(question) => subject.map_or(question.into(), |subject| format!("{question} ({subject})")),
            None if has_type(&self.schema, "boolean") => format!("Is this true{of}: {what}?"),
            None if self.is_list() => format!("What are the {what}{of}?"),
            None if !options.is_empty() => {
                format!("What is the {what}{of}: {}?", options.join(" or "))
            }
            None => format!("What is the {what}{of}?"),
        }
    }

    /// The value that these answers give. None if it does not fit the field's schema.
    pub fn value(&self, answers: &[&str]) -> Option<Value> {
        let value = match &self.items {
            None => scalar(&self.schema, answers.first()?, self.scale())?,
            Some(items) => {
                let mut values = Vec::new();
                for item in
                    answers.iter().flat_map(|answer| answer.split(", ")).flat_map(|part| part.split(" and "))
                {
                    let value = scalar(items, item.trim_start_matches("and "), self.scale())?;
                    values.extend((!values.contains(&value)).then_some(value));
                }
                Value::Array(values)
            }
        };
        let validator = jsonschema::options().should_validate_formats(true).build(&self.schema).ok()?;
        validator.is_valid(&value).then_some(value)
    }

    /// An `answer` with no scale of its own is in the field's only if its `evidence` speaks of that scale.
    pub fn with_scale(&self, answer: String, evidence: &str) -> String {
        match (self.scale_word(), amounts(&answer).first()) {
            (Some((word, _)), Some(amount))
                if amount.scale == 1.0 && evidence.to_lowercase().contains(word) =>
            {
                format!("{} {word}{}", &answer[..amount.bytes.end], &answer[amount.bytes.end..])
            }
            _ => answer,
        }
    }

    fn scale(&self) -> f64 {
        self.scale_word().map_or(1.0, |(_, scale)| scale)
    }

    /// What its numbers are counted in, where its name or description says "in millions" or the like.
    fn scale_word(&self) -> Option<(&'static str, f64)> {
        let words = format!("{} {}", self.label(), self.description().unwrap_or_default()).to_lowercase();
        let scales = [("thousand", 1e3), ("million", 1e6), ("billion", 1e9)];
        scales.into_iter().find(|(word, _)| words.contains(&format!("{word}s")))
    }

    /// Puts `value` in its place in `output`, with the objects above it.
    pub fn place(&self, output: &mut Value, value: Value) {
        *self.path.iter().fold(output, |object, name| &mut object[name]) = value;
    }
}

fn scalar(schema: &Value, answer: &str, scale: f64) -> Option<Value> {
    let words = term_set(answer);
    if let Some(options) = schema["enum"].as_array().filter(|options| options.iter().any(Value::is_string)) {
        let is_named = |option: &&Value| {
            option.as_str().map(term_set).is_some_and(|own| !own.is_empty() && own.is_subset(&words))
        };
        let mut named = options.iter().filter(is_named);
        return named.next().filter(|_| named.next().is_none()).cloned();
    }
    if has_type(schema, "boolean") {
        return ["no", "yes"]
            .iter()
            .position(|word| answer.trim_end_matches('.').eq_ignore_ascii_case(word))
            .map(|at| json!(at == 1));
    }
    if has_type(schema, "integer") || has_type(schema, "number") {
        let is_bracketed = IN_BRACKETS.is_match(answer);
        let answer = &answer.replacen(['(', ')'], "", if is_bracketed { 2 } else { 0 });
        return first_value(answer).map(|number| {
            let number = number / scale;
            let number = if is_bracketed { -number.abs() } else { number };
            if number.fract() == 0.0 && number.abs() < 9e15 { json!(number as i64) } else { json!(number) }
        });
    }
    Some(answer.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn answers_become_values_only_where_they_fit() {
        let schema = json!({"$defs": {"Site": {"type": "object", "properties": {"kind": {"enum": ["rock", "shore"]}}}}, "properties": {
            "staffCount": {"anyOf": [{"type": "integer", "minimum": 1}, {"type": "null"}]},
            "a/b": {"type": "array", "items": {"type": "string"}},
            "site": {"$ref": "#/$defs/Site"},
        }});
        let [staff, list, kind] = <[Field; 3]>::try_from(fields(&schema).unwrap()).unwrap();
        assert_eq!([list.pointer(), kind.pointer()], ["/a~1b", "/site/kind"]);
        assert_eq!(staff.question(Some("Skarn")), "What is the staff count of Skarn?");
        assert_eq!(
            [staff.value(&["about 1,200 people"]), staff.value(&["1.5 million"])],
            [Some(json!(1200)), Some(json!(1_500_000))]
        );
        assert_eq!(
            [staff.value(&["2.5"]), staff.value(&["-3"]), staff.value(&["many"]), kind.value(&["reef"])],
            [None, None, None, None]
        );
        assert_eq!(list.value(&["Ada, Bo, and Cy", "Bo"]), Some(json!(["Ada", "Bo", "Cy"])));
        assert_eq!(kind.value(&["a Rock station"]), Some(json!("rock")));
    }

    #[test]
    fn a_figure_takes_the_fields_scale_and_keeps_its_sign() {
        let schema = json!({"properties": {"net": {"type": "number"}, "sales": {"type": "number", "description": "In millions"}}});
        let [net, sales] = <[Field; 2]>::try_from(fields(&schema).unwrap()).unwrap();
        assert_eq!(
            ["$(1,577) million", "-$1,577 million"].map(|own| net.value(&[own])),
            [0; 2].map(|_| Some(json!(-1_577_000_000)))
        );
        for (answer, evidence, value) in [
            ("$1.5 billion", "Sales were $1.5 billion, up by a million.", json!(1500)),
            ("(1,500)", "(In millions) Sales: (1,500)", json!(-1500)),
            ("$4,200,000", "Sales were $4,200,000.", json!(4.2)),
        ] {
            assert_eq!(sales.value(&[&sales.with_scale(answer.into(), evidence)]), Some(value));
        }
    }

    #[test]
    fn a_schema_that_cannot_be_filled_is_refused() {
        for schema in [
            json!({"type": "nonsense"}),
            json!({"type": "string"}),
            json!({"properties": {"a": {"$ref": "file:///schema.json"}}}),
            json!({"properties": {"a": {"$ref": "#"}}}),
            json!({"properties": {"a": {"type": "array", "items": {"type": "object"}}}}),
            json!({"properties": {"a": {"type": "array", "items": {"$ref": "#"}}}}),
        ] {
            assert_eq!(checked_fields(&schema).unwrap_err().code, "invalid_schema", "{schema}");
        }
    }
}
