//! A vector for each passage, in a file for each document. A search uses those that have been made so far.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::RwLock;

use super::layout::FORMAT;
use crate::passage::Passage;

/// Each number is kept in a byte, as a multiple of this. Those of a unit vector stay well within 127 times it.
const STEP: f32 = 1.0 / 400.0;

pub struct Vectors {
    folder: PathBuf,
    /// By document, each passage's after the one before.
    made: RwLock<HashMap<u64, Arc<[i8]>>>,
}

fn quantised(vector: &[f32]) -> impl Iterator<Item = i8> {
    vector.iter().map(|value| (value / STEP).round() as i8)
}

impl Vectors {
    /// They lie among the index's files, and so go with them when its format changes.
    pub fn new(index: &Path, model: &str) -> Self {
        Self {
            folder: index.join(format!("v{FORMAT}")).join(format!("vectors-{model}")),
            made: RwLock::default(),
        }
    }

    /// What a passage's vector is made from. Figures say little of its subject, and take many tokens.
    pub fn text_of(passage: &Passage) -> String {
        let whole =
            format!("{}. {} {}", passage.section, passage.caption(), inquiro_text::readable(&passage.text));
        whole
            .split([' ', '\n', '|'])
            .filter(|word| word.contains(char::is_alphabetic))
            .collect::<Vec<_>>()
            .join(" ")
    }

    pub fn has(&self, key: u64) -> bool {
        self.made.read().contains_key(&key)
    }

    /// Takes what this or another process has stored for a document, if that is `numbers` long.
    pub fn load(&self, key: u64, numbers: usize) -> bool {
        let stored = fs::read(self.folder.join(key.to_string())).ok().filter(|bytes| bytes.len() == numbers);
        let vectors = stored.map(|bytes| bytes.into_iter().map(u8::cast_signed).collect());
        vectors.map(|vectors| self.made.write().insert(key, vectors)).is_some()
    }

    pub fn add(&self, key: u64, vectors: &[Vec<f32>]) -> io::Result<()> {
        let numbers: Arc<[i8]> = vectors.iter().flat_map(|vector| quantised(vector)).collect();
        self.made.write().insert(key, numbers.clone());
        fs::create_dir_all(&self.folder)?;
        // One that is cut short has the wrong length, and is made again.
        let mut file = fs::File::create(self.folder.join(key.to_string()))?;
        file.write_all(&numbers.iter().map(|number| number.cast_unsigned()).collect::<Vec<u8>>())
    }

    /// Erases those of every other document.
    pub fn keep_only(&self, keys: &BTreeSet<u64>) -> io::Result<()> {
        self.made.write().retain(|key, _| keys.contains(key));
        let files = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let is_kept = |file: &fs::DirEntry| {
            file.file_name()
                .to_str()
                .and_then(|name| name.parse().ok())
                .is_some_and(|key| keys.contains(&key))
        };
        files.filter(|file| !is_kept(file)).try_for_each(|file| fs::remove_file(file.path()))
    }

    /// The `limit` passages whose cosine with `asked`, times their document's weight, is highest.
    /// Each is a cosine, a document and a passage's number.
    pub(super) fn nearest(
        &self,
        asked: &[f32],
        weight: &dyn Fn(u64) -> f64,
        limit: usize,
    ) -> Vec<(f64, u64, usize)> {
        let (asked, mut found) = (Vec::from_iter(quantised(asked)), Vec::<(f64, f64, u64, usize)>::new());
        let keep_best = |found: &mut Vec<(f64, f64, u64, usize)>| {
            found.sort_by(|a, b| b.0.total_cmp(&a.0).then((a.2, a.3).cmp(&(b.2, b.3))));
            found.truncate(limit);
        };
        for (key, vectors) in self.made.read().iter() {
            let weight = weight(*key);
            let floor = if found.len() < limit { 0.0 } else { found[limit - 1].0 };
            for (number, own) in vectors.chunks_exact(asked.len().max(1)).enumerate().filter(|_| weight > 0.0)
            {
                let product: i32 = own.iter().zip(&asked).map(|(a, b)| i32::from(*a) * i32::from(*b)).sum();
                let cosine = f64::from(product) * f64::from(STEP * STEP);
                found.extend((cosine * weight >= floor).then_some((cosine * weight, cosine, *key, number)));
            }
            keep_best(&mut found);
        }
        found.into_iter().map(|(_, cosine, key, number)| (cosine, key, number)).collect()
    }
}
