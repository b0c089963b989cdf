//! Finds Postgres's programs: the system's if it has them, else a copy that is downloaded once.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::{ClusterError, download};

const OLDEST_MAJOR: u32 = 14;
/// Folders that hold one folder for each installed version: Debian's, Red Hat's and Homebrew's.
const VERSION_ROOTS: [&str; 4] = ["/usr/lib/postgresql", "/usr", "/opt/homebrew/opt", "/usr/local/opt"];

/// A cluster that exists needs the `major` version that made it.
pub(super) async fn find_or_download(
    home: &Path,
    major: Option<u32>,
    download_url: Option<&str>,
) -> Result<PathBuf, ClusterError> {
    let downloaded = home.join("programs");
    let fits = |found: u32| major.map_or(found >= OLDEST_MAJOR, |major| found == major);
    if let Some(found) = candidates(&downloaded).find(|folder| major_of(folder).is_ok_and(fits)) {
        return Ok(found);
    }
    let wanted =
        major.map_or(format!("Postgres {OLDEST_MAJOR} or later"), |major| format!("Postgres {major}"));
    let result = match download_url {
        _ if downloaded.exists() && fits(download::MAJOR) => Ok(()),
        None => Err("downloads are switched off".to_owned()),
        Some(_) if !fits(download::MAJOR) => Err("the data directory was made by that version".to_owned()),
        Some(url) => download::install(url, &downloaded).await,
    };
    result.map_err(|cause| ClusterError::NotInstalled { wanted, cause })?;
    let folder = downloaded.join("bin");
    major_of(&folder).map(|_| folder).map_err(ClusterError::DoesNotRun)
}

/// What to install, given what the system's loader said.
pub(super) fn advice(complaint: &str) -> String {
    let libraries = [
        ("libxml2", "`libxml2` (on Arch `libxml2-legacy`; Ubuntu has none that fits from 25.10)"),
        ("libssl", "OpenSSL 3 (`libssl3`, or `brew install openssl@3`)"),
        ("libcrypto", "OpenSSL 3 (`libssl3`, or `brew install openssl@3`)"),
    ];
    let library = libraries.iter().find(|(name, _)| complaint.contains(name));
    format!(
        "Install {}, or install Postgres itself with `sudo apt-get install postgresql` or `brew install postgresql@17`, \
         or set DATABASE_URL",
        library.map_or("what it lacks", |(_, package)| package)
    )
}

fn candidates(downloaded: &Path) -> impl Iterator<Item = PathBuf> {
    let on_path: Vec<PathBuf> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let configured = std::iter::once_with(|| stdout_of(Command::new("pg_config").arg("--bindir"))).flatten();
    let installed = VERSION_ROOTS.iter().flat_map(|root| {
        let versions =
            fs::read_dir(root).into_iter().flatten().flatten().map(|entry| entry.path().join("bin"));
        let mut versions: Vec<PathBuf> = versions.collect();
        versions.sort_by(|a, b| b.cmp(a));
        versions
    });
    [downloaded.join("bin")].into_iter().chain(on_path).chain(configured.map(PathBuf::from)).chain(installed)
}

/// It asks the server's own program, which needs more libraries than the others do.
fn major_of(folder: &Path) -> Result<u32, String> {
    if let Some(program) =
        ["initdb", "pg_ctl", "postgres"].iter().find(|program| !folder.join(program).is_file())
    {
        return Err(format!("it has no {program}"));
    }
    let version = stdout_of(Command::new(folder.join("postgres")).arg("--version"))?;
    version.split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse().ok()).ok_or(version)
}

/// Or else what it complained of.
fn stdout_of(command: &mut Command) -> Result<String, String> {
    let output = command.output().map_err(|error| error.to_string())?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned()),
        false => Err(inquiro_text::one_line(&String::from_utf8_lossy(&output.stderr))),
    }
}
