//! Every route of a service, aimed at one job, one collection and one link.

use inquiro_testkit::{Reply, Service};
use serde_json::{Value, json};

use crate::{request, text};

/// Those of other people's protocols, which the OpenAPI document leaves out.
const UNDOCUMENTED: [(&str, &str); 7] = [
    ("POST", "/v1/chat/completions"),
    ("GET", "/v1/models"),
    ("GET", "/v1/models/inquiro/{name}"),
    ("POST", "/v1/responses"),
    ("GET", "/v1/responses/{id}"),
    ("POST", "/v1/responses/{id}/cancel"),
    ("DELETE", "/v1/responses/{id}"),
];

pub struct Route {
    pub method: String,
    pub template: String,
    path: String,
}

pub struct Routes {
    pub job: Value,
    pub link: Value,
    /// What erases comes last, and a part before its whole, so that each finds something there.
    pub all: Vec<Route>,
}

impl Routes {
    /// The service must have the collection `facts`.
    pub async fn of(service: &Service) -> Self {
        let job = service.research(request("What is the lamp?", json!({"batch": "facts"}))).await;
        let id = text(&job["id"]);
        let link = service.post(&format!("/v1/jobs/{id}/shares"), &json!({})).await.ok();
        Reply::of(service.request("PUT", "/v1/schedules/facts").json(&schedule())).await.ok();
        let route = |(method, template): (String, String)| {
            let path = template
                .replace("documents/{id}", "documents/0")
                .replace("{name}/view", "{name}/view?document=0")
                .replace("{name}/pages/{page}", "{name}/pages/1?document=0")
                .replace("responses/{id}", &format!("responses/resp_{id}"));
            let segments = path.split('/').map(|segment| match segment {
                "{id}" | "{other}" => id,
                "{name}" => "facts",
                "{source_id}" => text(&job["report"]["sources"][0]["id"]),
                "{share_id}" => text(&link["id"]),
                other if other.starts_with('{') => "1",
                fixed => fixed,
            });
            Route { method, template, path: segments.collect::<Vec<_>>().join("/") }
        };
        let undocumented = UNDOCUMENTED.map(|(method, template)| (method.into(), template.into()));
        let mut all: Vec<Route> =
            documented(service).await.into_iter().chain(undocumented).map(route).collect();
        all.sort_by_key(|own| (own.method == "DELETE", own.method != "GET", usize::MAX - own.template.len()));
        assert!(all.len() > 40);
        Self { job, link, all }
    }
}

fn schedule() -> Value {
    json!({"cron": "0 0 29 2 *", "request": request("What is the lamp?", json!({}))})
}

async fn documented(service: &Service) -> Vec<(String, String)> {
    let spec = service.send("GET", "/openapi.yaml").await.text;
    let (mut path, mut found) = ("", Vec::new());
    for line in spec.lines().map(|line| line.trim_end_matches(':')) {
        match line.strip_prefix("    ") {
            Some(method @ ("get" | "put" | "post" | "patch" | "delete")) => {
                found.push((method.to_uppercase(), path.to_owned()))
            }
            _ if line.starts_with("  /") => path = line.trim(),
            _ => {}
        }
    }
    found
}

impl Route {
    pub fn is_probe(&self) -> bool {
        ["/healthz", "/readyz"].contains(&self.path.as_str())
    }

    pub async fn call(&self, service: &mut Service, key: &Option<String>) -> Reply {
        service.key = key.clone();
        let body = match self.path.rsplit('/').next().unwrap() {
            "steer" => json!({"guidance": "x"}),
            "rename" => json!({"name": "facts"}),
            "plan" => json!({"version": 1, "subtasks": []}),
            "remove" => json!({"ids": ["1"]}),
            "search" => json!({"query": "lamp", "collections": ["facts"]}),
            _ if self.to_string() == "PUT /v1/schedules/{name}" => schedule(),
            _ => json!({}),
        };
        Reply::of(service.request(&self.method, &self.path).json(&body)).await
    }
}

impl std::fmt::Display for Route {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} {}", self.method, self.template)
    }
}
