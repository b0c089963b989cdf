//! A tool's output as text. A sentence is one line, so that no source can write a line of its own.

use inquiro_evidence::Row;
use inquiro_sources::passage::{Kind, Passage};
use inquiro_text::{estimate_tokens, fit_tokens, one_line, readable, shorten};

use super::output::{Order, Output};
use super::shown::{Place, Shown};

/// For the line that says where to go on.
const CLOSING_TOKENS: u64 = 30;

/// As many whole lines as fit in `room` tokens. With `rows_stand_alone`, each row repeats its caption and headers.
pub(super) fn render(output: &Output, shown: &mut Shown, room: u64, rows_stand_alone: bool) -> String {
    let mut page = Page {
        text: String::new(),
        room: room.saturating_sub(CLOSING_TOKENS),
        rows_stand_alone,
        table: None,
    };
    page.add(fit_tokens(&output.text, page.room.saturating_sub(1)));
    for source in &output.documents {
        page.add(&format!("{}: {}", shown.id_of(Place::Stored(source.clone())), source.describe()));
    }
    let mut last = None;
    let cut = output
        .passages
        .iter()
        .find(|passage| !page.add_passage(passage, last.replace(*passage), &output.order, shown));
    for link in output.links.iter().filter(|_| cut.is_none()) {
        page.add(&format!("Link {}: {}", shown.id_of(Place::Link(link.clone())), shorten(&link.title, 100)));
    }
    if let Order::AsWritten { has_more } | Order::Matches { has_more, .. } = output.order {
        let after = output.passages.last().filter(|_| has_more).map(|last| last.start + 1);
        // A passage that is too long for the room would otherwise be asked for again and again.
        let cut = cut.map(|cut| cut.start + usize::from(cut.start == output.passages[0].start));
        page.text.extend(
            cut.or(after).map(|cursor| format!("There is more. To go on, call again with cursor {cursor}\n")),
        );
    }
    page.text
}

struct Page {
    text: String,
    room: u64,
    rows_stand_alone: bool,
    /// The caption and the columns that the last row was shown under.
    table: Option<(String, Vec<String>)>,
}

impl Page {
    fn add(&mut self, line: &str) -> bool {
        let tokens = estimate_tokens(line) + 1;
        let fits = tokens <= self.room;
        if fits && !line.is_empty() {
            self.room -= tokens;
            self.text.extend([line, "\n"]);
        }
        fits
    }

    /// False if it does not fit whole.
    fn add_passage(
        &mut self,
        passage: &Passage,
        last: Option<&Passage>,
        order: &Order,
        shown: &mut Shown,
    ) -> bool {
        let (was_in_view, first) = (shown.is_in_view(passage), shown.number(passage));
        let id = shown.id_of(Place::Stored(passage.source.clone()));
        let page = passage.page.map(|page| format!(", page {page}")).unwrap_or_default();
        let section =
            Some(one_line(&passage.section)).filter(|own| !own.is_empty() && *own != passage.source.title);
        let section = section.map(|section| format!(", under “{section}”")).unwrap_or_default();
        let mut head = match last.filter(|last| last.source.hash == passage.source.hash) {
            Some(last)
                if (&last.section, last.page) == (&passage.section, passage.page)
                    && matches!(order, Order::AsWritten { .. }) =>
            {
                String::new()
            }
            Some(_) if !self.rows_stand_alone => format!("{id}{page}{section}\n"),
            _ => format!("Source {id}: {}{page}{section}\n", passage.source.describe()),
        };
        if last.is_none_or(|last| (&last.source.hash, last.page) != (&passage.source.hash, passage.page)) {
            self.table = None;
        }
        if was_in_view && !matches!(order, Order::Matches { .. } | Order::Mentions(_)) {
            let (from, to) =
                (first + wanted(passage, order).first().unwrap_or(&0), first + passage.sentences.len() - 1);
            return self.add(&format!("{head}(shown above, as {from} to {to})"));
        }
        for index in wanted(passage, order) {
            let line = format!("{}{}", std::mem::take(&mut head), self.line(passage, index, first + index));
            if !self.add(&line) {
                return false;
            }
            shown.put_in_view(first + index);
        }
        true
    }

    fn line(&mut self, passage: &Passage, index: usize, number: usize) -> String {
        let (sentence, text) = (&passage.sentences[index], passage.sentence(index));
        match &sentence.row {
            Some(row) if self.rows_stand_alone => format!("[{number}] {}", one_line(&row.text())),
            Some(row) => self.row(row, number),
            None if sentence.kind == Kind::Code => {
                format!("[{number}] {}", Vec::from_iter(text.lines()).join("\n    "))
            }
            None => format!("[{number}] {}", one_line(&readable(text))),
        }
    }

    /// Only its values, if they fill the columns that were last named.
    fn row(&mut self, row: &Row, number: usize) -> String {
        let (names, values): (Vec<String>, Vec<String>) = row.cells.iter().cloned().unzip();
        let joined = |cells: &[String]| one_line(&cells.join(" | "));
        let head = match &self.table {
            Some((caption, columns)) if *caption == row.caption && *columns == names => String::new(),
            Some((caption, columns))
                if *caption == row.caption && names.iter().all(|name| columns.contains(name)) =>
            {
                return format!(
                    "[{number}] {}",
                    one_line(&Row { caption: String::new(), ..row.clone() }.text())
                );
            }
            Some((caption, _)) if *caption == row.caption => format!("Columns: {}\n", joined(&names)),
            _ => format!("Table: {}\nColumns: {}\n", one_line(&row.caption), joined(&names)),
        };
        self.table = Some((row.caption.clone(), names));
        format!("{head}[{number}] {}", joined(&values))
    }
}

fn wanted(passage: &Passage, order: &Order) -> Vec<usize> {
    let all: Vec<usize> =
        (0..passage.sentences.len()).filter(|at| passage.sentences[*at].kind != Kind::TableHead).collect();
    let (Order::Matches { phrases, .. } | Order::Mentions(phrases)) = order else { return all };
    let matches: Vec<usize> =
        all.iter().copied().filter(|at| phrases.are_in(passage.sentence(*at))).collect();
    let is_near = |at: &usize| {
        let is_prose = passage.sentences[*at].row.is_none();
        matches.iter().any(|found| {
            found.abs_diff(*at) <= usize::from(is_prose && passage.sentences[*found].row.is_none())
        })
    };
    // Then it is the heading that matches.
    if matches.is_empty() {
        all.into_iter().take(2).collect()
    } else {
        all.into_iter().filter(is_near).collect()
    }
}
