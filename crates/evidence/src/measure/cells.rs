//! A figure from a table must keep its column and its sign.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use inquiro_text::figures::{Amount, Stated, amounts};
use inquiro_text::{TermSet, pattern, term_set};
use regex::Regex;

use super::row::{holds, is_date, is_share};
use super::{clauses, periods};
use crate::{Code, Notice, Row, Span};

static FISCAL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\bfiscal\b|\bFY"));
static QUARTER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\bquarter|\bhalf\b|\bmonths\b|\b[QH][1-4]"));
static EARLY_MONTH: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:Jan|Feb)"));
static MIDDLE_MONTH: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(?:Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov)"));
static GAIN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:profit|income|earn|gain|grew|grow|rose|increas|provided|generated|inflow|surplus|positive)",
    )
});
static LOSS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(?:los[st]|negative|minus|used|outflow|deficit)"));
static FALL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:decreas|declin|f[ae]ll|drop|down|lower|reduc|cut|subtract|shr[aiu]nk|took\b|drag(?:\b|g)|headwind)",
    )
});
static IS_A_LOSS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)[^(/]\bloss (?:of|was|were) \p{Sc}?$"));
/// Such a line is often printed as a deduction, and spoken of as a plain amount.
static DEDUCTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:expen|cost|pa[iy]|(?:re)?purchas|spen[dt]|tax|capex|charge|depreciat|amorti|dividend|acqui|less\b|inventor|receivable)",
    )
});

static REVERSED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(?:expense|cost|adjustment|change)"));

/// The text around a row's figures.
pub(crate) fn labels(span: &Span) -> String {
    let Some(Row { caption, cells }) = &span.row else { return String::new() };
    let is_label =
        |value: &&String| is_date(value) || value.chars().filter(|c| c.is_alphabetic()).count() > 9;
    let words = cells.iter().flat_map(|(name, value)| [Some(name), Some(value).filter(is_label)]).flatten();
    words.fold(format!("{}; {caption}", span.context()), |text, words| format!("{text}; {words}")) + "\n"
}

struct Cell<'a> {
    row: &'a Row,
    column: &'a str,
    value: &'a str,
    period: Option<String>,
    is_negative: bool,
}

fn cells_with<'a>(amount: &Amount, spans: &'a [Span]) -> Vec<Cell<'a>> {
    let mut found = Vec::new();
    for row in spans.iter().flat_map(|span| &span.row) {
        for cell @ (column, value) in row.cells.iter().filter(|(_, value)| !is_date(value)) {
            let measure = row.measure(cell);
            let declared = [1e3, 1e6, 1e9].into_iter().filter(|_| measure.scale.is_none());
            let is_it = |own: &Amount| {
                holds(own, &measure, amount)
                    || declared.clone().any(|factor| amount.stands_for(own.full() * factor))
            };
            if let Some(own) = amounts(value).into_iter().find(is_it) {
                let is_negative =
                    own.is_negative || value[..own.bytes.start].trim_matches(['$', '€', '£', ' ']) == "(";
                found.push(Cell { row, column, value, period: measure.period, is_negative });
            }
        }
    }
    found
}

impl Cell<'_> {
    fn is_of(&self, named: &BTreeSet<String>, claim: &str) -> bool {
        let Some(own) = self.period.as_deref().filter(|_| !named.is_empty()) else { return true };
        // As for "Notes due 2025".
        if !named.is_disjoint(&periods(self.label())) && periods(self.column).contains(own) {
            return true;
        }
        let year = |period: &str| period[period.len() - 4..].parse::<i32>().unwrap_or_default();
        let is_part = |period: &str| period.len() > 4;
        named.iter().any(|other| match year(other) - year(own) {
            0 if is_part(own) => own == other || !is_part(other) && QUARTER.is_match(claim),
            0 => true,
            // A fiscal year is named for either of the years that it spans.
            -1 => EARLY_MONTH.is_match(self.column),
            1 => FISCAL.is_match(claim) && QUARTER.is_match(claim) && MIDDLE_MONTH.is_match(self.column),
            _ => false,
        })
    }

    fn label(&self) -> &str {
        self.row.cells.first().map_or("", |(_, label)| label)
    }

    /// Whether `clause` names another column of its row, and nothing that tells its own from that.
    fn is_given_another_column(&self, clause: &str) -> bool {
        let named = &words(clause) - &words(self.label());
        self.row.cells.iter().any(|(column, value)| {
            let is_alike = !value.contains(char::is_alphabetic)
                && is_share(column, value) == is_share(self.column, self.value);
            is_alike && is_named_instead(&words(column), &words(self.column), &named, &words(clause))
        })
    }

    /// The same for another of the cited rows, where its label stands `before` the figure.
    fn is_given_another_row(&self, rows: &[Span], before: &str, clause: &str) -> bool {
        let terms = |label: &str| TermSet::from_iter(Row::label_terms(label));
        let mut labels = rows.iter().filter_map(|span| span.row.as_ref()?.cells.first());
        labels.any(|(_, other)| {
            terms(other).is_subset(&words(before))
                && is_named_instead(&words(other), &words(self.label()), &words(before), &words(clause))
        })
    }

    fn has_other_sign(&self, amount: &Amount, claim: &str) -> bool {
        let (group, label) = self.label().rsplit_once(Row::GROUP_MARK).unwrap_or(("", self.label()));
        // Among costs, or the adjustments of a cash flow, it is the gain that is negative.
        let is_reversed = REVERSED.is_match(group) || label.to_lowercase().starts_with("(gain");
        let is_bracketed = claim[..amount.bytes.start].trim_end_matches(['$', '€', '£']).ends_with('(')
            && claim[amount.bytes.end..].starts_with([')', '%']);
        let before = &claim[..amount.bytes.start];
        // "Fell by 310" may be what (310) means. "Fell to 310" is not.
        let is_a_fall = FALL.is_match(claim) && !before.trim_end_matches(['$', '€', '£']).ends_with(" to ");
        match self.is_negative {
            _ if is_reversed || DEDUCTION.is_match(label.split(" before ").next().unwrap_or(label)) => false,
            true => {
                !(amount.is_negative || is_bracketed || is_a_fall || LOSS.is_match(claim))
                    && GAIN.is_match(&claim[..claim.floor_char_boundary(amount.bytes.end + 20)])
            }
            false if GAIN.is_match(label) => amount.is_negative || IS_A_LOSS.is_match(before),
            false => {
                amount.is_negative
                    && [label, self.column].iter().all(|own| !LOSS.is_match(own) && !FALL.is_match(own))
            }
        }
    }
}

fn words(text: &str) -> TermSet {
    term_set(text).into_iter().filter(|term| !term.starts_with(|c: char| c.is_ascii_digit())).collect()
}

/// All that tells `other` from `own` is `named`, and nothing that tells `own` from it is `mentioned`.
fn is_named_instead(other: &TermSet, own: &TermSet, named: &TermSet, mentioned: &TermSet) -> bool {
    let (only_other, only_own) = (other - own, own - other);
    !only_other.is_empty()
        && only_other.is_subset(named)
        && !only_own.is_empty()
        && only_own.is_disjoint(mentioned)
}

/// A figure that is also stated `elsewhere` need not be a cell's.
pub(crate) fn check_cells(claim: &str, rows: &[Span], elsewhere: &Stated) -> Result<(), Notice> {
    let unexplained = elsewhere.missing_from(claim);
    let amounts =
        amounts(claim).into_iter().filter(|own| !own.is_year() && unexplained.contains(&own.written));
    let figures: Vec<(Vec<Cell>, Amount)> =
        amounts.map(|amount| (cells_with(&amount, rows), amount)).collect();
    let (in_claim, places) = (periods(claim), Vec::from_iter(figures.iter().map(|(_, own)| own.bytes.start)));
    let is_anchored = clauses::compares(claim)
        || figures.iter().flat_map(|(cells, _)| cells).any(|cell| cell.is_of(&in_claim, claim));
    for ((cells, amount), (bytes, named)) in figures.iter().zip(clauses::of_figures(claim, &places)) {
        let (before, clause) = (&claim[bytes.start..amount.bytes.start], &claim[bytes]);
        let named = if is_anchored { named } else { in_claim.clone() };
        let fault = |cell: &Cell| {
            let code = match () {
                () if !cell.is_of(&named, claim) => Code::WrongPeriod,
                () if cell.is_given_another_column(clause) => Code::WrongColumn,
                () if cell.is_given_another_row(rows, before, clause) => {
                    return Some(Notice::of(
                        Code::WrongColumn,
                        format!("the table gives {} for {}", amount.written, cell.label()),
                    ));
                }
                () if cell.has_other_sign(amount, claim) => {
                    return Some(Notice::of(
                        Code::WrongSign,
                        format!("the table gives it as {}, with the other sign", cell.value),
                    ));
                }
                () => return None,
            };
            let place = cell
                .period
                .as_deref()
                .filter(|period| code == Code::WrongPeriod && !cell.column.contains(period));
            let (written, place) = (&amount.written, place.unwrap_or(cell.column));
            let given = match code {
                Code::WrongPeriod => Vec::from_iter(named.iter().cloned()).join(" or "),
                _ => "another column".to_owned(),
            };
            Some(Notice::of(
                code,
                format!(
                    "the table has {written} under “{place}”, and the claim reads as giving it for {given}"
                ),
            ))
        };
        if let Some(first) =
            cells.iter().map(fault).collect::<Option<Vec<_>>>().and_then(|all| all.into_iter().next())
        {
            return Err(first);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Given, check_claim};

    fn assert_codes(cells: &[(&str, &str)], claims: &[(&str, &str)]) {
        let cells = cells.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        let spans = [Span { row: Some(Row { caption: "(in millions)".into(), cells }), ..Span::default() }];
        let given = Given { question: "What of Q2 FY2024, or 2021?", ..Given::default() };
        for (claim, code) in claims {
            assert_eq!(
                check_claim(claim, &spans, &[], given).err().map(|why| why.code).unwrap_or_default(),
                *code,
                "{claim}"
            );
        }
    }

    #[test]
    fn a_figure_keeps_to_its_year() {
        assert_codes(
            &[("", "Revenue"), ("2023", "1,250"), ("2022", "980")],
            &[
                ("Revenue rose from $980 million in 2022 to $1.25 billion in 2023.", ""),
                ("It rose from 980 (restated) in 2022 to 1,250 (in all) in 2023.", ""),
                ("In 2023, it was 1,250 (2022: 980).", ""),
                ("In 2022, it was 980 (2023: 980).", "wrong_period"),
                ("In 2023, it was 1,250 (980 in 2022).", ""),
                ("It was 1,250 ($980 million in 2022).", ""),
                ("It was 980 (1,250 in 2022).", "wrong_period"),
                ("It was 980 (in 2023).", "wrong_period"),
                ("The latest 1,250 contrasts with FY2022's 980.", ""),
                ("The latest 980 contrasts with FY2022's 1,250.", "wrong_period"),
                ("It was 1,250 in 2023 on a base of 980.", ""),
                ("It was 980 in 2023 on a base of 1,250.", "wrong_period"),
                ("In 2023 it had 1,250 on sales of 980.", "wrong_period"),
                ("It rose between 2022 (1,250) and 2023 (980).", "wrong_period"),
                ("In 2023, it was well above last year (980).", ""),
                ("The ratio for 2023 is 1,250 divided by revenue of 980 in 2022.", ""),
                ("In 2023, revenue was 1,250, up from 980.", ""),
                ("It rose from 980 to 1,250 between 2022 and 2023.", ""),
                ("It was 980 and 1,250 in 2022 and 2023, respectively.", ""),
                ("Compared with 2022, revenue rose to 1,250.", ""),
                ("In 2023, revenue rose from 980 to 1,250.", ""),
                ("It was 1,250 and 980 in 2022 and 2023, respectively.", "wrong_period"),
                ("In 2023, revenue fell to 980 from 1,250.", "wrong_period"),
                ("In 2023, revenue from other customers was 980.", "wrong_period"),
                ("Revenue was 980 in FY23.", "wrong_period"),
                ("Revenue was 980 in the year preceding 2023.", ""),
                ("In 2022, it was 1,250, and in 2023, it was 980.", "wrong_period"),
                ("Revenue rose from 1,250 in 2022 to 980 in 2023.", "wrong_period"),
                ("In 2022, revenue was $1.3 billion.", "wrong_period"),
                ("Revenue was 980 in 2021.", "wrong_period"),
            ],
        );
        assert_codes(&[("", "Notes due 2025"), ("2022", "500")], &[("Notes of 500 fall due in 2025.", "")]);
        let quarter = [("Quarter", "Q3 2023"), ("Revenue", "980")];
        assert_codes(
            &quarter,
            &[("It was 980 in the third quarter of 2023.", ""), ("It was 980 in 2023.", "wrong_period")],
        );
    }

    #[test]
    fn a_scale_holds_for_all_but_what_its_caption_excepts() {
        let passes = |label: &str| {
            let cells =
                vec![(String::new(), label.into()), ("Financial history 2018".into(), "3,468".into())];
            let row =
                Row { caption: "(In millions, except per share data and financial ratios)".into(), cells };
            check_claim(
                "It was $3.5 billion.",
                &[Span { row: Some(row), ..Span::default() }],
                &[],
                Given::default(),
            )
            .is_ok()
        };
        assert_eq!(["Debt", "Price per share", "Current ratio"].map(passes), [true, false, false]);
    }

    #[test]
    fn a_figure_keeps_to_its_row() {
        let row = |label: &str, value: &str| {
            let cells = vec![(String::new(), label.into()), ("2023".into(), value.into())];
            Span { row: Some(Row { cells, ..Row::default() }), ..Span::default() }
        };
        let spans = [row("Goodwill", "70"), row("Net sales", "900")];
        let passes = |claim| check_claim(claim, &spans, &[], Given::default()).is_ok();
        assert!(passes("Goodwill was 70, against revenue of 900.") && !passes("Goodwill was 900."));
    }

    #[test]
    fn a_fiscal_year_may_be_named_for_either_of_its_years() {
        let year = [("", "Sales"), ("January 28, 2023", "70"), ("January 29, 2022", "60")];
        assert_codes(
            &year,
            &[("Sales were 70 in fiscal 2022.", ""), ("Sales were 60 in fiscal 2023.", "wrong_period")],
        );
        let quarter = [("", "Sales"), ("July 29, 2023", "70"), ("July 30, 2022", "60")];
        assert_codes(
            &quarter,
            &[("Sales were 70 in Q2 FY2024.", ""), ("Sales were 60 in Q2 FY2024.", "wrong_period")],
        );
    }

    #[test]
    fn a_figure_keeps_to_its_column_and_its_sign() {
        assert_codes(
            &[("", "Net income (loss)"), ("North", "(1,577)"), ("South", "310")],
            &[
                ("North lost $1.6 billion, and South earned $310 million.", ""),
                ("Net income in the North was -1,577 million.", ""),
                ("Net income in the North was $310 million.", "wrong_column"),
                ("Growth came in the South, but the North took $1,577 million off it.", ""),
                ("North had a one-off profit of $1,577 million.", "wrong_sign"),
                ("Income was highest in the North (310).", "wrong_column"),
                ("North had a profit of $1,577 million.", "wrong_sign"),
                ("South had -310 million.", "wrong_sign"),
                ("South's net loss was $310 million.", "wrong_sign"),
                ("North's net income fell to $1,577 million.", "wrong_sign"),
                ("North had 310, and South lost 1,577.", "wrong_column"),
            ],
        );
        let among_costs = [("", "Operating expenses › Gain on sales"), ("2023", "(24)")];
        assert_codes(&among_costs, &[("It had a gain of $24 million.", "")]);
        let spent = [("", "Purchases of equipment"), ("2023", "(1,577)")];
        assert_codes(&spent, &[("Spending on equipment rose to $1.6 billion.", "")]);
    }
}
