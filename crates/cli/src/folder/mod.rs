//! Files on disk that a collection is kept in step with.

mod digests;
mod places;
mod sync;
mod watch;

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use inquiro_documents::{DocumentError, Format};
use walkdir::{DirEntry, WalkDir};

use crate::bad_usage;
use crate::terminal::note;
use places::{as_id, origin_of};
pub use watch::watch;

/// A folder, or one file, and the documents in it.
pub struct Folder {
    shown: String,
    /// Names this place among a collection's documents, without giving its path away.
    origin: String,
    name: String,
    root: PathBuf,
    /// Its own, and those of its subfolders, which may have been loaded by themselves.
    origins: HashSet<String>,
    /// By id: the path from the folder.
    files: Vec<(String, PathBuf)>,
    /// False when a subfolder could not be listed, so that a missing file may not be a deleted one.
    is_complete: bool,
    /// A line for each file that is left out.
    skipped: Vec<String>,
}

impl Folder {
    /// Names each file that it leaves out.
    pub fn scan(path: &Path) -> anyhow::Result<Self> {
        let folder = Self::list(path)?;
        folder.skipped.iter().for_each(note);
        let (shown, types) = (&folder.shown, Format::NAMES);
        match folder.files.is_empty() {
            true => {
                Err(bad_usage(format!("{shown} holds no documents; the types that can be read are {types}")))
            }
            false => Ok(folder),
        }
    }

    fn list(path: &Path) -> anyhow::Result<Self> {
        let shown = path.display().to_string();
        let root = path.canonicalize().map_err(|error| bad_usage(format!("cannot read {shown}: {error}")))?;
        let name = root.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let id_of = |entry: &DirEntry| {
            let inside = entry.path().strip_prefix(&root).unwrap_or(entry.path()).to_string_lossy();
            as_id(if entry.depth() == 0 { &name } else { &inside })
        };
        let skipped = RefCell::new(Vec::new());
        let skip = |entry: &DirEntry, why: &str| {
            skipped.borrow_mut().push(format!("skipped: {}: {why}", id_of(entry)))
        };
        let is_wanted = |entry: &DirEntry| left_out(entry, &root).map(|why| skip(entry, why)).is_none();
        let (mut files, mut ids, mut is_complete) = (Vec::new(), HashSet::new(), true);
        let mut origins = HashSet::from([origin_of(&root)]);
        for entry in
            WalkDir::new(&root).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_wanted)
        {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => drop(origins.insert(origin_of(entry.path()))),
                Ok(entry) if !entry.file_type().is_file() => skip(&entry, "it is not a file"),
                Ok(entry) if Format::of_file(&id_of(&entry)).is_none() => {
                    skip(&entry, &DocumentError::UnknownType.to_string())
                }
                Ok(entry) if !ids.insert(id_of(&entry)) => skip(
                    &entry,
                    "its name differs from another's only in characters that an id cannot hold; rename it",
                ),
                Ok(entry) => files.push((id_of(&entry), entry.into_path())),
                Err(error) => {
                    is_complete &=
                        error.io_error().is_none_or(|cause| cause.kind() == std::io::ErrorKind::NotFound);
                    skipped.borrow_mut().push(format!("warning: {error}"));
                }
            }
        }
        Ok(Self {
            shown,
            origin: origin_of(&root),
            name,
            root,
            origins,
            files,
            is_complete,
            skipped: skipped.take(),
        })
    }

    /// The collection in which `ask --docs` keeps this folder.
    pub fn own_collection(&self) -> String {
        format!("{}-{}", inquiro_text::shorten(&self.name, 60), self.origin)
    }
}

fn left_out(entry: &DirEntry, root: &Path) -> Option<&'static str> {
    let leads_out = || entry.path().canonicalize().is_ok_and(|target| !target.starts_with(root));
    match entry.file_name().to_string_lossy() {
        _ if entry.depth() == 0 => None,
        _ if entry.path_is_symlink() && leads_out() => {
            Some("it is a link out of the folder; to load it, name it too")
        }
        name if name.starts_with('.') => Some("it is hidden"),
        name if name.starts_with("~$") => Some("it is an office program's lock on an open file"),
        name if name == "node_modules" => Some("it holds installed packages"),
        _ => None,
    }
}
