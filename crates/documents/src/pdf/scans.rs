//! Reads by OCR what a page shows and its text lacks, and names each page that was not read whole.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use inquiro_evidence::{Notice, warning};
use pdfboss_core::{Document, Page};
use pdfboss_render::Pixmap;
use pdfboss_text::{FontCache, Rect};

use super::draw::render_options;
use super::run::{Joiner, Run, is_right_to_left, upright_box};
use crate::limits::Limits;
use crate::ocr::{self, OcrError, Word};
use crate::progress::Progress;

const PIXELS_PER_POINT: f32 = 300.0 / 72.0;
const MAX_PIXELS_A_SIDE: f32 = 5000.0;
/// Images that cover this share of a page may be scans.
const SCAN_SHARE: f32 = 0.25;
/// Tesseract's confidence, of 100: in a line that is text at all, and in a page that is read well.
const LEGIBLE: f32 = 50.0;
const WELL_READ: f32 = 80.0;

/// What became of a page whose text was not all there to take.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    NotInstalled,
    Failed(String),
    OutOfTime,
    Damaged,
    Unmapped,
    Illegible,
    Recognised,
}

pub(super) struct Scans<'a> {
    limits: &'a Limits,
    progress: &'a mut dyn Progress,
    spent: Duration,
    is_missing: bool,
    pages: BTreeMap<Outcome, Vec<usize>>,
}

/// A font that has no map to Unicode gives these.
fn is_garbled(c: char) -> bool {
    c == '\u{fffd}' || c.is_control() && !c.is_whitespace() || matches!(c, '\u{e000}'..='\u{f8ff}')
}

/// Replaces each such character, and returns how many stood inside a word. One that starts a run alone is a bullet.
fn mark_garbled(run: &mut Run) -> usize {
    let mut chars = run.text.chars();
    if chars.next().is_some_and(is_garbled) && chars.next().is_none_or(|next| next == ' ') {
        run.text = run.text.replacen(is_garbled, "•", 1);
    }
    run.text = run.text.replace(is_garbled, "\u{fffd}");
    run.text
        .split(' ')
        .filter(|word| word.contains(char::is_alphanumeric))
        .map(|word| word.matches(is_garbled).count())
        .sum()
}

impl<'a> Scans<'a> {
    pub fn new(limits: &'a Limits, progress: &'a mut dyn Progress) -> Self {
        Self { limits, progress, spent: Duration::ZERO, is_missing: false, pages: BTreeMap::new() }
    }

    pub fn note_damaged(&mut self, index: usize) {
        self.pages.entry(Outcome::Damaged).or_default().push(index + 1);
    }

    pub fn complete(&mut self, pdf: &Document, page: &Page, fonts: &FontCache, runs: &mut Vec<Run>) {
        let garbled = |run: &Run| run.text.matches(is_garbled).count();
        let chars: usize = runs.iter().map(|run| run.text.chars().count()).sum();
        let lost_runs =
            runs.iter().filter(|run| garbled(run) > 3 && garbled(run) * 2 > run.text.chars().count());
        // A few lost signs are not worth trading a line's own text for OCR's.
        let damaged = lost_runs.map(garbled).sum::<usize>() >= (chars / 10).clamp(4, 12);
        if damaged {
            runs.retain(|run| garbled(run) * 2 <= run.text.chars().count());
        }
        if runs.iter_mut().filter(|run| garbled(run) > 0).map(mark_garbled).sum::<usize>() > 0 {
            self.pages.entry(Outcome::Unmapped).or_default().push(page.index + 1);
        }
        let bytes: usize = runs.iter().map(|run| run.text.len()).sum();
        if !damaged && !shows_unread_text(pdf, page, fonts, runs, bytes) {
            return;
        }
        let (width, height) = page.size();
        let scale = PIXELS_PER_POINT.min(MAX_PIXELS_A_SIDE / width.max(height));
        let render = || {
            let image = pdfboss_render::render_page_with_options(pdf, page, scale, &render_options());
            image.map(in_grey).map_err(|error| OcrError::Failed(error.to_string()))
        };
        let (turn, words) = (page.rotate.rem_euclid(360), self.recognise(render));
        let words = words.map(|mut pages| pages.pop().unwrap_or_default());
        let area = upright_box(page.crop_box, turn);
        let is_known = |word: &Word| {
            let (x, y) = (
                area.x0 + (word.left + word.width / 2.0) / scale,
                area.y1 - (word.top + word.height / 2.0) / scale,
            );
            runs.iter().any(|run| {
                run.turn == turn
                    && (run.x0..run.x1).contains(&x)
                    && (run.y - 0.3 * run.size..run.y + run.size).contains(&y)
            })
        };
        let new = words.map(|words| words.into_iter().filter(|word| !is_known(word)).collect::<Vec<Word>>());
        let (outcome, new) = (new.as_deref().map_or_else(Clone::clone, judge), new.unwrap_or_default());
        // Beside a page's own text, an image that reads badly is a chart or a photograph, and would add only noise.
        let is_picture = outcome == Outcome::Illegible
            && !damaged
            && bytes > 200
            && ocr::confidence(new.iter()) < WELL_READ;
        if !is_picture || new.iter().filter(|word| word.confidence > WELL_READ).count() > 10 {
            self.pages.entry(outcome).or_default().push(page.index + 1);
        }
        if !is_picture {
            runs.extend(of_words(&new, &area, scale).into_iter().map(|run| Run { turn, ..run }));
        }
    }

    /// The runs of each of an image's pages.
    pub fn read_image(&mut self, image: &[u8]) -> Vec<(Rect, Vec<Run>)> {
        let pages = self.recognise(|| Ok(image.to_vec())).unwrap_or_else(|outcome| {
            self.pages.insert(outcome, vec![1]);
            vec![]
        });
        let page = |(number, words): (usize, Vec<Word>)| {
            self.pages.entry(judge(&words)).or_default().push(number);
            let far = |edge: fn(&Word) -> f32| words.iter().map(edge).fold(0.0, f32::max) / PIXELS_PER_POINT;
            let area = Rect {
                x0: 0.0,
                y0: 0.0,
                x1: far(|word| word.left + word.width),
                y1: 1.2 * far(|word| word.top + word.height),
            };
            (area, of_words(&words, &area, PIXELS_PER_POINT))
        };
        (1..).zip(pages).map(page).collect()
    }

    fn recognise(
        &mut self,
        image: impl FnOnce() -> Result<Vec<u8>, OcrError>,
    ) -> Result<Vec<Vec<Word>>, Outcome> {
        self.is_missing =
            self.is_missing || self.spent.is_zero() && ocr::ocr_languages() == Err(OcrError::Missing);
        if self.is_missing {
            return Err(Outcome::NotInstalled);
        }
        if self.spent.as_secs() >= self.limits.ocr_seconds {
            return Err(Outcome::OutOfTime);
        }
        let start = Instant::now();
        let words = image().and_then(|image| ocr::recognise(&image, &self.limits.ocr_languages));
        self.spent += start.elapsed();
        self.progress.page_read();
        words.map_err(|error| Outcome::Failed(error.to_string()))
    }

    /// Why a file that gave no text gave none, if it shows some.
    pub fn why_unread(&self) -> Option<String> {
        self.pages.keys().find(|outcome| **outcome != Outcome::Damaged).map(Outcome::cause)
    }

    pub fn has_damage(&self) -> bool {
        self.pages.contains_key(&Outcome::Damaged)
    }

    pub fn warnings(&self) -> Vec<Notice> {
        let warning = |(outcome, pages): (&Outcome, &Vec<usize>)| {
            let named = format!("{} {}", if pages.len() == 1 { "page" } else { "pages" }, ranges(pages));
            match outcome {
                Outcome::Recognised => Notice::new(
                    warning::READ_BY_OCR,
                    format!("{named}: read by OCR, which can mistake a character"),
                ),
                Outcome::NotInstalled => Notice::new(
                    warning::OCR_MISSING,
                    format!("{named}: not read whole, as OCR is needed and {}", outcome.cause()),
                ),
                _ => Notice::new(
                    warning::PARTLY_READ,
                    format!("{named}: not read whole, as {}", outcome.cause()),
                ),
            }
        };
        self.pages.iter().map(warning).collect()
    }
}

impl Outcome {
    fn cause(&self) -> String {
        match self {
            Self::NotInstalled => OcrError::Missing.to_string(),
            Self::Failed(cause) => cause.clone(),
            Self::OutOfTime => "OCR reached the limit of INQUIRO_OCR_SECONDS".into(),
            Self::Unmapped => "a font does not say what some of its characters are".into(),
            Self::Damaged => "the file is damaged there".into(),
            Self::Illegible | Self::Recognised => {
                "OCR could not make out all of an image; INQUIRO_OCR_LANGUAGES sets its languages".into()
            }
        }
    }
}

/// As a PGM file. Tesseract reads only brightness, but would keep several copies of all four channels.
fn in_grey(image: Pixmap) -> Vec<u8> {
    let brightness = |&[red, green, blue, _]: &[u8; 4]| {
        ((77 * u32::from(red) + 150 * u32::from(green) + 29 * u32::from(blue)) >> 8) as u8
    };
    let mut file = format!("P5\n{} {}\n255\n", image.width, image.height).into_bytes();
    file.extend(image.data.as_chunks().0.iter().map(brightness));
    file
}

fn judge(words: &[Word]) -> Outcome {
    let is_lost = |line: &[Word]| line.len() > 2 && ocr::confidence(line.iter()) < LEGIBLE;
    if ocr::confidence(words.iter()) >= WELL_READ && !words.chunk_by(|a, b| a.line == b.line).any(is_lost) {
        Outcome::Recognised
    } else {
        Outcome::Illegible
    }
}

/// Whether large images have next to no text on them, or a page with no text draws a great deal, as outlined letters do.
fn shows_unread_text(pdf: &Document, page: &Page, fonts: &FontCache, runs: &[Run], bytes: usize) -> bool {
    // Finding the images means running the page again, which a page full of text is not worth.
    if bytes > 2500 {
        return false;
    }
    let size = |area: &Rect| (area.x1 - area.x0) * (area.y1 - area.y0);
    let images = pdfboss_text::placed_images_reporting_cached(pdf, page, fonts)
        .map(|(images, _)| images)
        .unwrap_or_default();
    let text_on = |area: &Rect| {
        runs.iter()
            .filter(|run| run.is_in(&upright_box(*area, run.turn)))
            .map(|run| run.text.len())
            .sum::<usize>()
    };
    let is_bare = |area: &Rect| (text_on(area) as f32) < 200.0 * size(area) / size(&page.crop_box);
    let covered: f32 = images.iter().map(|image| &image.bbox).filter(|area| is_bare(area)).map(size).sum();
    let is_drawn = || !images.is_empty() || page.content(pdf).is_ok_and(|content| content.len() > 4000);
    covered > SCAN_SHARE * size(&page.crop_box) || bytes < 10 && is_drawn()
}

/// `area` is what the image shows, at `scale` pixels to a point.
fn of_words(words: &[Word], area: &Rect, scale: f32) -> Vec<Run> {
    let median = |mut values: Vec<f32>| {
        values.sort_by(f32::total_cmp);
        values.get((values.len().max(1) - 1) / 2).copied().unwrap_or(1.0)
    };
    let lines: Vec<&[Word]> = words
        .chunk_by(|a, b| a.line == b.line)
        .filter(|line| ocr::confidence(line.iter()) >= LEGIBLE)
        .collect();
    let height = |line: &[Word]| line.iter().map(|word| word.height).fold(1.0, f32::max);
    let usual = median(lines.iter().map(|line| height(line)).collect());
    // The words of a turned page come in reading order, but with the boxes that they have in the image.
    let is_turned = lines
        .iter()
        .filter(|line| {
            line.len() > 2
                && (line[0].top - line[line.len() - 1].top).abs()
                    > (line[0].left - line[line.len() - 1].left).abs()
                || line.len() > 2 && line[0].left > line[1].left && !is_right_to_left(&line[0].text)
        })
        .count()
        * 3
        > lines.len();
    let mut joiner = Joiner::default();
    for (number, line) in lines.iter().enumerate() {
        if is_turned {
            let text = line.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ");
            let (x1, y) = (area.x0 + 5.0 * text.len() as f32, area.y1 - 12.0 * (number + 8) as f32);
            joiner.runs.push(Run {
                text,
                x0: area.x0,
                x1,
                y,
                size: 10.0,
                is_logical: true,
                is_unplaced: true,
                ..Run::default()
            });
            continue;
        }
        // A box fits its letters, so only a marked difference in height is one of size.
        let size = if height(line) > 1.35 * usual { height(line) } else { usual } * 1.1 / scale;
        let y = area.y1 - median(line.iter().map(|word| word.top + word.height).collect()) / scale;
        for word in *line {
            let (x0, x1) = (area.x0 + word.left / scale, area.x0 + (word.left + word.width) / scale);
            joiner.space = joiner.runs.last().map(|last| (last.x1 + x0) / 2.0);
            joiner.push(Run { text: word.text.clone(), x0, x1, y, size, is_logical: true, ..Run::default() });
        }
    }
    joiner.runs
}

/// Such as "2, 5-7".
fn ranges(pages: &[usize]) -> String {
    let range = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    pages.chunk_by(|a, b| a + 1 == *b).map(range).collect::<Vec<_>>().join(", ")
}
