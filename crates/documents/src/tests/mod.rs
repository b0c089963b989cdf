//! Files of each format, read in this process.

mod office;
mod pdf;
mod text;
mod view;

use crate::error::Result;
use crate::progress::Progress;
use crate::{Document, Format, Limits, Origin};

#[derive(Default)]
struct Members(Vec<(String, Result<Vec<u8>>)>);

impl Progress for Members {
    fn member(&mut self, name: &str, _: Option<Format>, bytes: Result<&[u8]>) -> Result<()> {
        self.0.push((name.into(), bytes.map(Vec::from)));
        Ok(())
    }

    fn page_read(&mut self) {}
}

fn try_read(name: &str, bytes: impl Into<Vec<u8>>, limits: &Limits) -> Result<(Option<Document>, Members)> {
    let mut members = Members::default();
    Ok((crate::read::read(&Origin::of_file(name)?, bytes.into(), limits, &mut members)?, members))
}

fn read(name: &str, bytes: impl Into<Vec<u8>>) -> Document {
    try_read(name, bytes, &Limits::default()).unwrap().0.unwrap()
}

fn refusal(name: &str, bytes: impl Into<Vec<u8>>, limits: &Limits) -> String {
    try_read(name, bytes, limits).err().unwrap().to_string()
}

/// The lines that hold text, without the rule under each table's header.
fn lines(document: &Document) -> Vec<&str> {
    let lines = document.content.text.lines().map(str::trim);
    lines.filter(|line| !line.is_empty() && !line.starts_with("| ---")).collect()
}

#[test]
fn no_damage_to_a_file_makes_our_code_panic() {
    let samples = [
        ("a.pdf", pdf::statement()),
        ("a.rtf", office::RTF.into()),
        ("a.html", text::PAGE.into()),
        ("a.csv", "Lights,,\n,,\n,2022,\nTower,a,b\nSkarn,1,2\n\nBoat,Crew\n\"B\",9\n".into()),
        ("a.md", "---\ntitle: é\n---\n> | a |\n> |-|\n> | é\\| |\n\nStatus: é".into()),
        ("a.eml", text::MAIL.into()),
    ];
    for seed in 0..900 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (name, mut bytes) = samples[seed as usize % samples.len()].clone();
        for _ in 0..rng.usize(1..8) {
            let (at, from) = (rng.usize(..bytes.len()), rng.usize(..bytes.len()));
            bytes[at] = bytes[from];
        }
        let limits = Limits { ocr_seconds: 0, ..Limits::default() };
        if let Ok((Some(Document { content, .. }), _)) = try_read(name, bytes, &limits) {
            let ends = content.layout.blocks.iter().flat_map(|block| [block.bytes.start, block.bytes.end]);
            assert!(
                ends.clone().is_sorted() && ends.clone().all(|end| content.text.is_char_boundary(end)),
                "seed {seed}"
            );
        }
    }
}
