//! The real binary, run as a person would run it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use reqwest::header::HeaderMap;
use reqwest::{Method, RequestBuilder};
pub use rustix::process::Signal;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use crate::{Database, Mock, ModelServer, PATIENCE, Wikipedia, eventually};

/// One installation: a working folder, a database and settings. Every provider URL is on loopback.
pub struct Site {
    binary: PathBuf,
    variables: BTreeMap<String, String>,
    /// Dropped before the folder, which may hold its cluster.
    database: Option<Database>,
    folder: TempDir,
    _wikipedia: Mock,
}

pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    async fn of(mut command: Command) -> Self {
        let output = tokio::time::timeout(PATIENCE, command.output()).await.unwrap().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    fn succeeded(self) -> Self {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self
    }
}

impl Site {
    pub async fn new(binary: &str) -> Self {
        Self::without_database(binary).await.on(Database::create().await)
    }

    /// For a test that stops Postgres. The cluster goes into `folder`, or else into the site's.
    pub async fn with_own_cluster(binary: &str, folder: Option<&Path>) -> Self {
        let site = Self::without_database(binary).await;
        let database = Database::in_cluster(&folder.unwrap_or(site.path()).join("cluster")).await;
        site.on(database)
    }

    fn on(mut self, database: Database) -> Self {
        self.set("DATABASE_URL", database.url());
        self.database = Some(database);
        self
    }

    /// Its commands start a private cluster of their own.
    pub async fn without_database(binary: &str) -> Self {
        #[allow(deprecated, reason = "the binary uses ring too")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let (folder, wikipedia) = (tempfile::tempdir().unwrap(), Wikipedia::serve(&[]).await);
        let variables = [
            ("PATH", std::env::var("PATH").unwrap_or_default()),
            ("INQUIRO_DATA_DIR", folder.path().join("data dir").display().to_string()),
            ("INQUIRO_ENCODERS", "off".into()),
            ("INQUIRO_OUTAGE_SECONDS", "0".into()),
            ("INQUIRO_ENCODERS_URL", wikipedia.url.clone()),
            ("INQUIRO_WIKIPEDIA_URL", wikipedia.url.clone()),
        ];
        let variables = variables.map(|(name, value)| (name.to_owned(), value)).into();
        Self { binary: binary.into(), folder, variables, database: None, _wikipedia: wikipedia }
    }

    pub fn set(&mut self, name: &str, value: impl ToString) -> &mut Self {
        self.variables.insert(name.into(), value.to_string());
        self
    }

    pub fn use_model(&mut self, model: &ModelServer) -> &mut Self {
        self.set("INQUIRO_MODEL", "openai:scripted")
            .set("INQUIRO_MODEL_BASE_URL", format!("{}/v1", model.mock.url))
    }

    pub fn get(&self, name: &str) -> &str {
        &self.variables[name]
    }

    pub fn database(&self) -> &Database {
        self.database.as_ref().unwrap()
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    fn command(&self, program: &Path, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).env_clear().envs(&self.variables).current_dir(self.path());
        command.stdin(Stdio::null()).kill_on_drop(true);
        command
    }

    pub async fn run(&self, arguments: &[&str]) -> Output {
        Output::of(self.command(&self.binary, arguments)).await
    }

    /// Runs a script in the site's folder, with its settings.
    pub async fn succeed_with(&self, script: &str) -> Output {
        Output::of(self.command(&self.path().join(script), &[])).await.succeeded()
    }

    /// Runs a command that must succeed.
    pub async fn succeed(&self, arguments: &[&str]) -> Output {
        self.run(arguments).await.succeeded()
    }

    /// Starts a command, and does not wait for it.
    pub fn spawn(&self, arguments: &[&str]) -> Service {
        let mut child = self
            .command(&self.binary, arguments)
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let log = Arc::new(Mutex::new(String::new()));
        let (mut lines, written) = (BufReader::new(child.stderr.take().unwrap()).lines(), log.clone());
        tokio::spawn(async move {
            while let Ok(Some(line)) = lines.next_line().await {
                eprintln!("{line}");
                *written.lock().unwrap() += &(line + "\n");
            }
        });
        let http =
            reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(PATIENCE).build().unwrap();
        Service { child, log, url: String::new(), key: None, http }
    }

    pub async fn serve(&self) -> Service {
        self.serve_as("all").await
    }

    pub async fn serve_as(&self, role: &str) -> Service {
        let mut service = self.spawn(&["serve", "--listen", "127.0.0.1:0", "--role", role]);
        service.url = service.logged_after("listening on ").await;
        service
    }
}

/// A running process, killed when it is dropped.
pub struct Service {
    child: Child,
    log: Arc<Mutex<String>>,
    pub url: String,
    pub key: Option<String>,
    http: reqwest::Client,
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    pub json: Value,
}

impl Reply {
    pub async fn of(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let text = response.text().await.unwrap();
        Self { status, headers, json: serde_json::from_str(&text).unwrap_or_default(), text }
    }

    #[track_caller]
    pub fn ok(self) -> Value {
        assert!(self.status < 300, "{}: {}", self.status, self.text);
        self.json
    }

    #[track_caller]
    pub fn assert_problem(&self, status: u16, cause: &str) {
        assert_eq!(
            (self.status, self.json["status"].as_u64()),
            (status, Some(status.into())),
            "{}",
            self.text
        );
        assert_eq!(self.headers["content-type"], "application/problem+json");
        assert!(self.json["detail"].as_str().unwrap().contains(cause), "{}", self.text);
    }
}

impl Service {
    pub fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    /// The word that follows `marker` in the log, once it is there.
    pub async fn logged_after(&mut self, marker: &str) -> String {
        eventually(marker, async || {
            let word = self
                .log()
                .split_once(marker)
                .and_then(|(_, rest)| rest.split_whitespace().next().map(str::to_owned));
            assert!(word.is_some() || !self.has_ended(), "it ended first");
            word
        })
        .await
    }

    pub fn signal(&self, signal: Signal) {
        let pid = rustix::process::Pid::from_raw(self.child.id().unwrap() as i32).unwrap();
        rustix::process::kill_process(pid, signal).unwrap();
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    pub async fn exit_code(&mut self) -> Option<i32> {
        tokio::time::timeout(PATIENCE, self.child.wait()).await.unwrap().unwrap().code()
    }

    pub async fn stop(&mut self, signal: Signal) -> Option<i32> {
        self.signal(signal);
        self.exit_code().await
    }

    pub fn request(&self, method: &str, path: &str) -> RequestBuilder {
        let request =
            self.http.request(Method::from_bytes(method.as_bytes()).unwrap(), format!("{}{path}", self.url));
        self.key.iter().fold(request, RequestBuilder::bearer_auth)
    }

    pub async fn send(&self, method: &str, path: &str) -> Reply {
        Reply::of(self.request(method, path)).await
    }

    pub async fn post(&self, path: &str, body: &Value) -> Reply {
        Reply::of(self.request("POST", path).json(body)).await
    }

    /// A part of a job, such as `/plan`.
    pub async fn read(&self, job: &str, part: &str) -> Value {
        self.send("GET", &format!("/v1/jobs/{job}{part}")).await.ok()
    }

    /// Makes a collection with one document for each text, numbered from 0.
    pub async fn collect(&self, name: &str, texts: &[&str]) {
        self.send("PUT", &format!("/v1/collections/{name}")).await.ok();
        let documents =
            texts.iter().enumerate().map(|(id, text)| json!({"id": id, "title": "Notes", "text": text}));
        self.post(&format!("/v1/collections/{name}/documents"), &documents.collect()).await.ok();
    }

    pub async fn submit(&self, request: Value) -> String {
        self.post("/v1/jobs", &request).await.ok()["id"].as_str().unwrap().to_owned()
    }

    pub async fn wait(&self, job: &str) -> Value {
        self.read(job, "?wait=80").await
    }

    /// Runs a job that must complete, and returns it with its `plan`, `iterations` and checked `report`.
    pub async fn research(&self, request: Value) -> Value {
        self.completed(&self.submit(request).await).await
    }

    pub async fn completed(&self, id: &str) -> Value {
        let mut job = self.wait(id).await;
        assert_eq!(job["status"], "completed", "{job}");
        job["plan"] = self.read(id, "/plan").await;
        job["iterations"] = self.read(id, "/coverage").await["iterations"].take();
        job["report"] = self.read(id, "/report").await;
        let citations = job["report"]["citations"].as_array().unwrap();
        for citation in citations {
            let source =
                self.read(id, &format!("/sources/{}", citation["source_id"].as_str().unwrap())).await;
            let [start, end] = ["start", "end"].map(|bound| citation[bound].as_u64().unwrap() as usize);
            let slice: String = source["text"].as_str().unwrap().chars().take(end).skip(start).collect();
            assert_eq!(citation["quote"], slice);
        }
        for claim in job["report"]["claims"].as_array().unwrap() {
            let cited = claim["citations"].as_array().unwrap();
            assert!(cited.iter().all(|id| citations.iter().any(|c| c["id"] == *id)), "{claim}");
            assert!(cited.len() <= 3 && (!cited.is_empty() || claim["kind"] == "judgement"), "{claim}");
        }
        job
    }
}
