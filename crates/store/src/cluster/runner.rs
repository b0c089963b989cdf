//! Runs Postgres's programs. They refuse root, so root runs them as an unprivileged user.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::ClusterError;

pub(super) struct Runner {
    binaries: PathBuf,
    /// Holds the data and the log, and belongs to the user that Postgres runs as.
    pub home: PathBuf,
    /// That user and group, when they are not our own.
    owner: Option<(u32, u32)>,
}

impl Runner {
    pub fn new(binaries: PathBuf, home: PathBuf) -> Result<Self, ClusterError> {
        let at_home = |error| ClusterError::DataDir(home.clone(), error);
        DirBuilder::new().recursive(true).mode(0o700).create(&home).map_err(at_home)?;
        let existing = fs::metadata(&home).map_err(at_home)?;
        let owner = match rustix::process::geteuid().is_root() {
            false => None,
            true if existing.uid() != 0 => Some((existing.uid(), existing.gid())),
            true => {
                let user = ["postgres", "nobody"]
                    .iter()
                    .find_map(uzers::get_user_by_name)
                    .ok_or(ClusterError::NoUser)?;
                chown(&home, Some(user.uid()), Some(user.primary_group_id())).map_err(at_home)?;
                Some((user.uid(), user.primary_group_id()))
            }
        };
        Ok(Self { binaries, home, owner })
    }

    pub fn socket_dir(&self) -> Result<TempDir, ClusterError> {
        let create = || {
            let folder = socket_folder()?;
            chown(folder.path(), self.owner.map(|(user, _)| user), self.owner.map(|(_, group)| group))?;
            Ok(folder)
        };
        create().map_err(|error| ClusterError::DataDir("/tmp".into(), error))
    }

    /// Whether it is a folder that only Postgres's user can enter. Anyone may have made one under /tmp.
    pub fn owns(&self, folder: &Path) -> bool {
        let user = self.owner.map_or(rustix::process::geteuid().as_raw(), |(user, _)| user);
        fs::symlink_metadata(folder)
            .is_ok_and(|own| own.is_dir() && own.uid() == user && own.mode() & 0o077 == 0)
    }

    /// `{home}` in an argument stands for the home folder.
    pub fn run(&self, program: &str, arguments: &[&str]) -> Result<(), ClusterError> {
        let failed = |output: String| ClusterError::Program { program: program.into(), output };
        let output = self.output(program, arguments).map_err(|error| failed(error.to_string()))?;
        match output.status.success() {
            true => Ok(()),
            false => Err(failed(inquiro_text::one_line(&String::from_utf8_lossy(&output.stderr)))),
        }
    }

    fn output(&self, program: &str, arguments: &[&str]) -> io::Result<std::process::Output> {
        // The other user may not be able to walk to a folder under /root. On Linux it can reach the folder
        // through a descriptor that it inherits, and nobody's permissions have to be loosened.
        let by_descriptor =
            self.owner.is_some() && !is_reachable(&self.home) && Path::new("/proc/self/fd").exists();
        let descriptor =
            by_descriptor.then(|| io::Result::Ok(rustix::io::dup(File::open(&self.home)?)?)).transpose()?;
        let home = descriptor
            .as_ref()
            .map_or(self.home.clone(), |fd| format!("/proc/self/fd/{}", fd.as_raw_fd()).into());
        let binaries =
            self.binaries.strip_prefix(&self.home).map_or(self.binaries.clone(), |inside| home.join(inside));
        let mut command = Command::new(binaries.join(program));
        command.args(arguments.iter().map(|argument| argument.replace("{home}", &home.to_string_lossy())));
        // A clean environment keeps API keys away from the server, and its own group keeps Ctrl-C away.
        command.env_clear().env("LC_ALL", "C").env("PATH", "/usr/bin:/bin").current_dir("/");
        command.stdin(Stdio::null()).process_group(0);
        if let Some((user, group)) = self.owner {
            command.uid(user).gid(group);
        }
        command.output()
    }
}

/// A new private folder. It is under /tmp because a socket's path must be shorter than many data directories'.
pub fn socket_folder() -> io::Result<TempDir> {
    tempfile::Builder::new().prefix("inquiro-").permissions(Permissions::from_mode(0o700)).tempdir_in("/tmp")
}

fn is_reachable(folder: &Path) -> bool {
    folder.ancestors().skip(1).all(|above| fs::metadata(above).is_ok_and(|above| above.mode() & 0o001 != 0))
}
