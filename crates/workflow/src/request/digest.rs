//! A request's digest. Stored jobs are found by it, so a request's must be the same in every release.

use serde_json::{Value, json};

use super::JobRequest;

/// The fields that count also when they are not given. Never add to them: any other counts only when it is set.
const ALWAYS_COUNTED: &str = "query context sources strategy depth strict_waves max_parallel max_iterations \
    coverage_target budget report objective approval language output_schema webhook_url batch metadata plan \
    collections web urls include_domains exclude_domains published_after tokens usd seconds words outline instructions \
    must_answer min_sources subtasks id description produces consumes dependencies boundaries in_scope out_of_scope \
    suggested_tools persona kind script for_each target_gap priority";
/// Their keys are the asker's.
const OPAQUE: [&str; 3] = ["metadata", "output_schema", "where"];

impl JobRequest {
    /// The same for two requests that differ only in the order of their keys, or in fields at their defaults.
    pub fn digest(&self) -> String {
        let mut fields = json!(self);
        if let Some(sources) = fields["sources"].as_object_mut() {
            for list in ["collections", "web", "urls"] {
                sources.entry(list).or_insert(json!([]));
            }
        }
        drop_unset(&mut fields);
        fields.sort_all_objects();
        inquiro_evidence::digest(fields.to_string())
    }
}

fn drop_unset(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_unset),
        Value::Object(fields) => fields.retain(|name, field| {
            if !OPAQUE.contains(&name.as_str()) {
                drop_unset(field);
            }
            let is_unset = [Value::Null, json!(false), json!([]), json!({})].contains(field);
            !is_unset || ALWAYS_COUNTED.split_whitespace().any(|counted| counted == name)
        }),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn digest(request: Value) -> String {
        serde_json::from_value::<JobRequest>(request).unwrap().digest()
    }

    #[test]
    fn a_request_keeps_the_digest_that_release_1_gave_it() {
        let request = json!({
            "query": "Why?", "sources": {"collections": ["c"]}, "metadata": {"empty": [], "off": false},
            "plan": {"subtasks": [{"id": "a", "description": "Why?"}]},
        });
        assert_eq!(digest(request), "a4993356da0264e58d9fee5d24b5116970e585b17cfcff6bd563a3e95f9db4fe");
    }

    #[test]
    fn a_later_field_counts_only_when_it_is_set() {
        let mut later =
            json!({"query": "Why?", "parent": null, "sources": {"web": [], "documents": [], "where": {}}});
        drop_unset(&mut later);
        assert_eq!(later, json!({"query": "Why?", "sources": {"web": []}}));
        let shared = |is_shared| digest(json!({"query": "Why?", "sources": {"share_with_web": is_shared}}));
        assert_eq!(shared(false), digest(json!({"query": "Why?", "sources": {}})));
        assert_ne!(shared(false), shared(true));
    }
}
