//! The private Postgres cluster, for people who have no database.
//!
//! Processes share it through two file locks. Each user holds `users.lock` shared, and starting or stopping
//! holds `control.lock`. The system drops a killed process's locks, so what it left behind is adopted.

mod binaries;
mod download;
mod runner;

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use download::DEFAULT_DOWNLOAD_URL;
use runner::Runner;
pub use runner::socket_folder;

use crate::Address;

const SUPERUSER: &str = "inquiro";
const SOCKET: &str = ".s.PGSQL.5432";
const START_ATTEMPTS: u32 = 10;

#[derive(Debug, thiserror::Error)]
pub enum ClusterError {
    #[error("could not use the data directory {}", .0.display())]
    DataDir(PathBuf, #[source] io::Error),
    #[error(
        "{wanted} is not installed, and could not be downloaded ({cause}). Install it with \
         `sudo apt-get install postgresql` or `brew install postgresql@17`, or set DATABASE_URL"
    )]
    NotInstalled { wanted: String, cause: String },
    #[error("the Postgres that was downloaded does not run here ({0}). {advice}", advice = binaries::advice(.0))]
    DoesNotRun(String),
    #[error("Postgres does not run as root, and there is no user `postgres` or `nobody`; set DATABASE_URL")]
    NoUser,
    #[error("{program} failed: {output}")]
    Program { program: String, output: String },
}

/// One process's use of the cluster. The last one to be dropped stops it.
pub struct Cluster {
    data_dir: PathBuf,
    runner: Runner,
    socket_dir: PathBuf,
    users_lock: File,
}

impl Cluster {
    /// Starts or joins the cluster in `data_dir`. Without a `download_url`, Postgres must be installed.
    pub async fn open(data_dir: &Path, download_url: Option<&str>) -> Result<Self, ClusterError> {
        let in_data_dir = |error| ClusterError::DataDir(data_dir.to_owned(), error);
        DirBuilder::new().recursive(true).mode(0o700).create(data_dir).map_err(in_data_dir)?;
        let data_dir = data_dir.canonicalize().map_err(in_data_dir)?;
        let control = lock(&data_dir.join("control.lock")).map_err(in_data_dir)?;
        let home = data_dir.join("postgres");
        let major =
            fs::read_to_string(home.join("data/PG_VERSION")).ok().and_then(|major| major.trim().parse().ok());
        let runner = Runner::new(binaries::find_or_download(&home, major, download_url).await?, home)?;
        if major.is_none() {
            initialise(&runner)?;
        }
        let socket_dir = start(&runner, &data_dir.join("socket"))?;
        let users_lock = File::create(data_dir.join("users.lock")).map_err(in_data_dir)?;
        users_lock.lock_shared().map_err(in_data_dir)?;
        control.unlock().map_err(in_data_dir)?;
        Ok(Self { data_dir, runner, socket_dir, users_lock })
    }

    pub fn address(&self) -> Address {
        // Spelled out, so that PG* variables meant for another server do not apply.
        let address = Address::new_without_pgpass().socket(&self.socket_dir).port(5432);
        address.username(SUPERUSER).database("postgres").ssl_mode(sqlx::postgres::PgSslMode::Disable)
    }

    /// The same address, for `DATABASE_URL` or psql.
    pub fn url(&self, database: &str) -> String {
        format!("postgres://{SUPERUSER}@localhost:5432/{database}?host={}", self.socket_dir.display())
    }

    pub fn is_running(&self) -> bool {
        UnixStream::connect(self.socket_dir.join(SOCKET)).is_ok()
    }

    /// Starts the server again if it has stopped, as it does when its disk is full.
    pub fn revive(&self) -> Result<(), ClusterError> {
        let _control = lock(&self.data_dir.join("control.lock"))
            .map_err(|error| ClusterError::DataDir(self.data_dir.clone(), error))?;
        if self.is_running() {
            Ok(())
        } else {
            start_at(&self.runner, &self.socket_dir).map_err(|error| with_log(&self.runner, error))
        }
    }

    /// Stops the server as a crash would, and starts it again at the same address. It is for fault tests.
    pub fn interrupt(&self, downtime: Duration) -> Result<(), ClusterError> {
        self.runner.run("pg_ctl", &["stop", "--mode=immediate", "--pgdata={home}/data"])?;
        std::thread::sleep(downtime);
        start_at(&self.runner, &self.socket_dir)
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let Ok(control) = lock(&self.data_dir.join("control.lock")) else { return };
        if self.users_lock.unlock().is_ok() && self.users_lock.try_lock().is_ok() {
            match self.runner.run("pg_ctl", &["stop", "--mode=fast", "--pgdata={home}/data"]) {
                Ok(()) => {
                    drop((fs::remove_file(self.data_dir.join("socket")), fs::remove_dir(&self.socket_dir)))
                }
                Err(error) => tracing::warn!(%error, "could not stop the private Postgres cluster"),
            }
        }
        let _ = (self.users_lock.unlock(), control.unlock());
    }
}

fn lock(path: &Path) -> io::Result<File> {
    let file = File::create(path)?;
    file.lock()?;
    Ok(file)
}

/// Builds beside the final place and then renames, so that an interrupted first run leaves no half cluster.
fn initialise(runner: &Runner) -> Result<(), ClusterError> {
    let new = runner.home.join("new");
    let _ = fs::remove_dir_all(&new);
    let user = format!("--username={SUPERUSER}");
    runner.run("initdb", &["--pgdata={home}/new", "--encoding=UTF8", "--locale=C", "--auth=trust", &user])?;
    fs::rename(&new, runner.home.join("data")).map_err(|error| ClusterError::DataDir(new, error))
}

/// Returns the folder of the socket. `link` leads to it, so that those who used a server that stopped find the next one.
fn start(runner: &Runner, link: &Path) -> Result<PathBuf, ClusterError> {
    let mut attempts = 0;
    loop {
        if let Some(socket_dir) = running_at(&runner.home) {
            return Ok(socket_dir);
        }
        let socket_dir = match fs::read_link(link).ok().filter(|earlier| runner.owns(earlier)) {
            Some(earlier) => earlier,
            None => {
                let (new, _) = (runner.socket_dir()?.keep(), fs::remove_file(link));
                symlink(&new, link).map_err(|error| ClusterError::DataDir(link.into(), error))?;
                new
            }
        };
        let Err(error) = start_at(runner, &socket_dir) else { return Ok(socket_dir) };
        // A server that a killed process left half started or half stopped needs a moment.
        attempts += 1;
        if attempts == START_ATTEMPTS {
            return Err(with_log(runner, error));
        }
        std::thread::sleep(Duration::from_millis(500));
    }
}

fn with_log(runner: &Runner, error: ClusterError) -> ClusterError {
    let log = fs::read_to_string(runner.home.join("log")).unwrap_or_default();
    let last: Vec<&str> = log.lines().rev().take(3).collect();
    ClusterError::Program { program: "postgres".into(), output: format!("{error} {}", last.join(" ")) }
}

fn start_at(runner: &Runner, socket_dir: &Path) -> Result<(), ClusterError> {
    let options = format!("--options=-h '' -p 5432 -k {} -c fsync=on", socket_dir.display());
    runner.run("pg_ctl", &["start", "--timeout=300", "--pgdata={home}/data", "--log={home}/log", &options])
}

/// The fifth line of the server's pid file names the socket's folder, and the eighth its state.
fn running_at(home: &Path) -> Option<PathBuf> {
    let pid_file = fs::read_to_string(home.join("data/postmaster.pid")).ok()?;
    let lines: Vec<&str> = pid_file.lines().map(str::trim).collect();
    let socket_dir = PathBuf::from(lines.get(4)?);
    (lines.get(7) == Some(&"ready") && UnixStream::connect(socket_dir.join(SOCKET)).is_ok())
        .then_some(socket_dir)
}
