//! Documents that are posted as files. All are read before the transaction begins, and wait in a temporary file.

use std::collections::HashMap;

use axum::extract::multipart::MultipartError;
use axum::extract::{FromRequest, Multipart, Request};
use axum::http::StatusCode;
use inquiro_documents::{File, Origin, Spool};
use inquiro_evidence::{Notice, digest};
use inquiro_store::upload::NewFile;
use inquiro_text::{one_line, shorten};
use inquiro_workflow::limits::check_label;

use super::{FailedFile, Target, Upload, no_documents};
use crate::problem::Problem;

const UNREADABLE: &str = "unreadable_file";

/// The ids that are taken, each with the last number that a namesake got.
#[derive(Default)]
struct Ids(HashMap<String, usize>);

impl Ids {
    /// Two files or attachments of one name are two documents: `scan.pdf` and `2/scan.pdf`.
    fn unique(&mut self, id: &str) -> String {
        let (folder, name) = id.split_at(id.rfind('/').map_or(0, |slash| slash + 1));
        let (mut own, mut number) = (id.to_owned(), self.0.get(id).copied().unwrap_or(1));
        while self.0.contains_key(&own) {
            number += 1;
            own = format!("{folder}{number}/{name}");
        }
        self.0.extend([(own.clone(), 1), (id.to_owned(), number)]);
        own
    }
}

pub(super) async fn add(target: &Target<'_>, request: Request) -> Result<Upload, Problem> {
    let mut reply = Upload::default();
    let files = read(target, request, &mut reply.failed).await?;
    let entries = || files.iter().flat_map(|file| &file.entries);
    let failures = entries()
        .filter_map(|entry| Some(FailedFile::new(&entry.id, UNREADABLE, entry.parsed.as_ref().err()?)));
    reply.failed.extend(failures);
    reply.ids.extend(entries().filter(|entry| entry.parsed.is_ok()).map(|entry| entry.id.clone()));
    target.admit(reply.ids.len())?;
    if reply.ids.is_empty() {
        let reasons: Vec<&str> = reply.failed.iter().map(|file| file.reason.message.as_str()).collect();
        return Err(if reasons.is_empty() {
            no_documents()
        } else {
            Notice::new(UNREADABLE, reasons.join("; ")).into()
        });
    }
    let mut upload = target.begin().await?;
    let warnings = upload.put_files(&files).await?;
    reply.warnings.extend(warnings.iter().map(|(id, warning)| FailedFile::new(id, &warning.code, warning)));
    Ok(Upload { changed: upload.commit().await?, ..reply })
}

async fn read(
    target: &Target<'_>,
    request: Request,
    failed: &mut Vec<FailedFile>,
) -> Result<Vec<NewFile>, Problem> {
    let broken = |detail: String| Problem::new(StatusCode::BAD_REQUEST, "invalid_form", detail);
    let unreadable = |error: MultipartError| match error.status() {
        StatusCode::PAYLOAD_TOO_LARGE => Problem::too_large("the upload", target.api.limits.upload_bytes),
        _ => broken(error.body_text()),
    };
    let mut form = Multipart::from_request(request, &()).await.map_err(|error| broken(error.body_text()))?;
    let (spool, mut files, mut names) = (Spool::default(), Vec::new(), Vec::new());
    let mut file_ids = Ids::default();
    while let Some(field) = form.next_field().await.map_err(unreadable)? {
        target.admit(files.len() + failed.len() + 1)?;
        let Some(id) = field.file_name().map(|name| name.replace('\0', "")) else {
            // Its header is all that names it.
            let header =
                field.headers().get("content-disposition").map(|own| String::from_utf8_lossy(own.as_bytes()));
            let part = one_line(header.as_deref().unwrap_or_default().trim_start_matches("form-data;"));
            failed.push(FailedFile::new(
                &part,
                UNREADABLE,
                "the part has no file name, or one that is not UTF-8",
            ));
            continue;
        };
        if let Err(refusal) = check_label("its name", &id) {
            failed.push(FailedFile::new(&shorten(&id, 500), UNREADABLE, refusal));
            continue;
        }
        let id = file_ids.unique(&id);
        let bytes = field.bytes().await.map_err(unreadable)?;
        names.push((id.clone(), digest(&bytes)));
        files.push(File::new(id.clone(), Origin::of_file(&id), bytes, &spool).await);
    }
    drop(form);
    let mut read = target.api.engine.clients.extractor.read_all(files, &spool).await;
    let mut entry_ids = Ids::default();
    read.iter_mut().flatten().for_each(|entry| entry.id = entry_ids.unique(&entry.id));
    Ok(names
        .into_iter()
        .zip(read)
        .map(|((id, fingerprint), entries)| NewFile { id, url: None, fingerprint, entries })
        .collect())
}
