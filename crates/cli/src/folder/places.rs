//! The id under which a file is stored. Only the same file from the same place replaces a document.

use std::collections::HashSet;
use std::path::Path;

use inquiro_evidence::digest;

use super::Folder;

/// Where a file goes in a collection.
pub(super) struct Place<'a> {
    pub id: String,
    pub origin: String,
    pub path: &'a Path,
}

/// Names a folder or file among a collection's documents, without giving its path away.
pub(super) fn origin_of(path: &Path) -> String {
    digest(path.as_os_str().as_encoded_bytes())[..12].into()
}

/// Replaces what would not survive as a file name in a form.
pub(super) fn as_id(name: &str) -> String {
    name.replace(|c: char| c.is_control() || "\"\\".contains(c), "_")
}

/// The ids that the file at `path` may get when `root` is loaded, the plainest first.
fn ids_under(root: &Path, origin: &str, path: &Path) -> [String; 3] {
    let name = |path: &Path| as_id(&path.file_name().unwrap_or_default().to_string_lossy());
    let (folder, inside) = match path.strip_prefix(root) {
        Ok(inside) if root != path => (name(root), as_id(&inside.to_string_lossy())),
        _ => (root.parent().map(name).unwrap_or_default(), name(path)),
    };
    [inside.clone(), format!("{folder}/{inside}"), format!("{folder}-{origin}/{inside}")]
}

impl Folder {
    /// `stored` gives the origin of the document that has an id, if there is one.
    pub(super) fn places<'a>(&self, stored: impl Fn(&str) -> Option<&'a str>) -> Vec<Place<'_>> {
        let plain_ids: HashSet<&String> = self.files.iter().map(|(id, _)| id).collect();
        let mut places = Vec::new();
        for (_, path) in &self.files {
            // It may have been loaded alone, or with a folder further up or down.
            let earlier = path.ancestors().find_map(|root| {
                let origin = origin_of(root);
                // A longer id can also be the plain one of a file further down.
                let is_anothers = |id: &String| root.join(id) != *path && root.join(id).is_file();
                let is_own = |id: &String| stored(id) == Some(&origin) && !is_anothers(id);
                Some((ids_under(root, &origin, path).into_iter().find(is_own)?, origin))
            });
            let (id, origin) = earlier.unwrap_or_else(|| {
                let [plain, longer, longest] = ids_under(&self.root, &self.origin, path);
                let id = match stored(&plain) {
                    None => plain,
                    Some(_) if stored(&longer).is_none() && !plain_ids.contains(&longer) => longer,
                    Some(_) => longest,
                };
                (id, self.origin.clone())
            });
            places.push(Place { id, origin, path });
        }
        places
    }
}
