//! What a reader, a member and an admin may do.

use inquiro_testkit::{Answer, Reply, Service, Site};
use serde_json::{Value, json};

use super::key;
use super::routes::{Route, Routes};
use crate::{BINARY, each, lab, request, text};

const ROLES: [&str; 3] = ["reader", "member", "admin"];

async fn key_as(site: &Site, role: &str) -> Option<String> {
    key(site, &["--tenant", "default", "--role", role]).await
}

/// As a place in `ROLES`.
fn least_role(route: &Route) -> usize {
    match route.to_string().as_str() {
        "POST /v1/search" => 0,
        "DELETE /v1/jobs/{id}/shares/{share_id}" | "DELETE /v1/schedules/{name}" => 1,
        "GET /v1/webhook-secret"
        | "POST /v1/webhook-secret/rotate"
        | "POST /v1/collections/{name}/remove" => 2,
        _ if route.method == "GET" => 0,
        _ if route.method == "DELETE" => 2,
        _ => 1,
    }
}

async fn rows(site: &Site, tables: &[&str]) -> Vec<Value> {
    let selects: Vec<String> = tables.iter().map(|table| format!("select t::text from {table} t")).collect();
    site.database().rows(&format!("{} order by 1", selects.join(" union all "))).await
}

#[tokio::test]
async fn every_route_is_open_to_its_role_and_those_above_it() {
    let mut lab = lab(|_| Answer::Careful).await;
    let (service, site) = (&mut lab.service, &lab.site);
    let routes = Routes::of(service).await;
    for (rank, role) in ROLES.into_iter().enumerate() {
        let key = key_as(site, role).await;
        let watched: &[&str] = match role {
            "reader" => {
                &["jobs", "commands", "collections", "documents", "shares", "schedules", "webhook_secrets"]
            }
            _ => &["documents", "webhook_secrets"],
        };
        let before = rows(site, watched).await;
        for route in routes.all.iter().filter(|route| route.template != "/metrics") {
            let reply = route.call(service, &key).await;
            if rank < least_role(route) {
                let why = format!("needs the role {}, and yours is {role}", ROLES[least_role(route)]);
                assert!(reply.status == 403 && reply.text.contains(&why), "{role}: {route}: {}", reply.text);
            } else {
                assert!(
                    reply.status < 500 && ![401, 403].contains(&reply.status),
                    "{role}: {route}: {}",
                    reply.text
                );
            }
        }
        assert_eq!(rows(site, watched).await == before, role != "admin", "{role}");
        let job = service.send("GET", &format!("/v1/jobs/{}", text(&routes.job["id"]))).await;
        assert_eq!(job.status, if role == "admin" { 404 } else { 200 });
        service.send("GET", "/metrics").await.assert_problem(403, "--operator");
        assert_eq!(
            service.send("GET", "/v1/me").await.ok(),
            json!({"tenant": "default", "role": role, "name": null})
        );
    }
}

async fn mcp(service: &Service, method: &str, params: Value) -> Value {
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
    let post = service.request("POST", "/mcp").header("accept", "application/json, text/event-stream");
    Reply::of(post.json(&call)).await.ok()["result"].take()
}

#[tokio::test]
async fn a_reader_has_only_the_mcp_tools_that_read_and_another_tenant_sees_nothing_through_them() {
    let mut lab = lab(|_| Answer::Careful).await;
    let job = lab.service.research(request("What is the lamp?", json!({}))).await;
    let known =
        json!({"job_id": job["id"], "citation": 1, "query": "What is the lamp?", "collections": ["facts"]});
    let tools = mcp(&lab.service, "tools/list", json!({})).await["tools"].take();
    assert!(each(&tools, "name").as_array().unwrap().len() >= 7);
    for (tenant, role) in
        [("default", "reader"), ("default", "member"), ("default", "admin"), ("other", "admin")]
    {
        lab.service.key = key(&lab.site, &["--tenant", tenant, "--role", role]).await;
        for tool in tools.as_array().unwrap() {
            let mut arguments = known.as_object().unwrap().clone();
            arguments.retain(|name, _| tool["inputSchema"]["properties"].get(name).is_some());
            let result =
                mcp(&lab.service, "tools/call", json!({"name": tool["name"], "arguments": arguments})).await;
            let (reads, said) = (tool["annotations"]["readOnlyHint"] == true, result.to_string());
            let case = format!("{role} of {tenant}: {}: {said}", tool["name"]);
            assert_eq!(said.contains("needs the role"), role == "reader" && !reads, "{case}");
            if tenant == "other" {
                assert!(
                    result.is_object() && !said.contains("electric") && !said.contains(text(&job["id"])),
                    "{case}"
                );
            } else if reads {
                assert_eq!(result["isError"], false, "{case}");
            }
        }
    }
}

#[tokio::test]
async fn a_key_is_an_admins_unless_it_is_made_otherwise() {
    let site = Site::new(BINARY).await;
    let mut service = site.serve().await;
    assert_eq!(
        service.send("GET", "/v1/me").await.ok(),
        json!({"tenant": "default", "role": "admin", "name": null})
    );
    service.key = key(&site, &["--tenant", "plain"]).await;
    assert_eq!(service.send("GET", "/v1/me").await.ok()["role"], "admin");
    service.key = key_as(&site, "reader").await;
    service.post("/v1/nowhere", &json!({})).await.assert_problem(404, "");
    let listed = site.succeed(&["keys", "list"]).await.stdout;
    assert!(listed.contains("admin   plain") && listed.contains("reader  default"), "{listed}");
    for (wrong, cause) in [
        (["--tenant=a", "--role=owner"], "reader, member, admin"),
        (["--operator", "--role=reader"], "--role"),
    ] {
        let refused = site.run(&["keys", "create", wrong[0], wrong[1]]).await;
        assert!(refused.code == Some(2) && refused.stderr.contains(cause), "{}", refused.stderr);
    }
}

#[tokio::test]
async fn a_member_loads_a_folder_and_leaves_what_is_gone_from_it_to_an_admin() {
    let mut site = Site::new(BINARY).await;
    let mut service = site.serve().await;
    site.write("notes/lamp.md", "The lamp is electric.");
    site.write("notes/moat.md", "The moat is dry.");
    let [reader, member, admin] =
        [key_as(&site, "reader").await, key_as(&site, "member").await, key_as(&site, "admin").await];
    site.set("INQUIRO_URL", &service.url);
    service.key = reader.clone();
    let add = ["docs", "add", "notes", "notes"];
    let refused = site.set("INQUIRO_API_KEY", reader.unwrap()).run(&add).await;
    assert!(
        refused.code == Some(2) && refused.stderr.contains("needs the role member"),
        "{}",
        refused.stderr
    );

    site.set("INQUIRO_API_KEY", member.unwrap()).succeed(&add).await;
    std::fs::remove_file(site.path().join("notes/moat.md")).unwrap();
    site.write("notes/lamp.md", "The lamp burns oil.");
    let said = site.succeed(&add).await.stderr;
    assert!(
        said.contains("moat.md: its file is gone") && said.contains("1 loaded, 0 unchanged, 0 dropped"),
        "{said}"
    );
    assert_eq!(service.send("GET", "/v1/collections/notes").await.ok()["documents"], 2);

    site.set("INQUIRO_API_KEY", admin.unwrap()).succeed(&add).await;
    assert_eq!(service.send("GET", "/v1/collections/notes").await.ok()["documents"], 1);
}
