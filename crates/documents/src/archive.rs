//! ZIP archives, which office files are too.

use std::io::{Cursor, Read};

use zip::ZipArchive;
use zip::result::ZipError;

use crate::error::{DocumentError, Result, damaged, past_limit};
use crate::format::Format;
use crate::limits::Limits;
use crate::progress::Progress;

pub(crate) type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

/// Refuses it by the sizes that it declares. No member is read past its own.
pub(crate) fn open<'a>(bytes: &'a [u8], limits: &Limits) -> Result<Archive<'a>> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    limits.admit(archive.len(), 0)?;
    let sizes = (0..archive.len()).filter_map(|at| Some(archive.by_index_raw(at).ok()?.size()));
    limits.admit(0, sizes.fold(0, u64::saturating_add))?;
    Ok(archive)
}

pub(crate) fn member(archive: &mut Archive, index: usize) -> Result<Vec<u8>> {
    let file = archive.by_index(index).map_err(|error| match error {
        ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => DocumentError::Encrypted,
        other => damaged(other),
    })?;
    let (size, mut bytes) = (file.size(), Vec::new());
    file.take(size + 1).read_to_end(&mut bytes).map_err(damaged)?;
    if bytes.len() as u64 == size {
        Ok(bytes)
    } else {
        Err(damaged("it is not of the size that it declares"))
    }
}

pub(crate) fn read(bytes: &[u8], limits: &Limits, progress: &mut dyn Progress) -> Result<()> {
    let (mut archive, mut files) = (open(bytes, limits)?, 0);
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).map_err(damaged)?;
        // Many programs write names in UTF-8 or their system's code page, and do not say which.
        let (name, size, is_file) = (crate::decode(entry.name_raw()), entry.size(), entry.is_file());
        drop(entry);
        let is_hidden = |step: &str| {
            step.starts_with('.') && !step.ends_with('.') || step.starts_with("~$") || step == "__MACOSX"
        };
        if !is_file || name.split(['/', '\\']).any(is_hidden) {
            continue;
        }
        let member = match Format::of_file(&name) {
            None => Err(DocumentError::UnknownType),
            Some(_) if size > limits.member_bytes => Err(past_limit(
                &format!("it is over {} bytes", limits.member_bytes),
                "INQUIRO_MAX_UPLOAD_BYTES",
            )),
            Some(_) => member(&mut archive, index),
        };
        progress.member(&name, None, member.as_deref().map_err(Clone::clone))?;
        files += 1;
    }
    if files > 0 { Ok(()) } else { Err(DocumentError::Empty) }
}
