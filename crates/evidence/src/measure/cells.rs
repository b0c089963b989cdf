//! A figure from a table must keep its column and its sign.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use inquiro_text::figures::{Amount, Stated, amounts};
use inquiro_text::{TermSet, pattern, term_set};
use regex::Regex;

use super::periods;
use super::row::{holds, is_date};
use crate::{Code, Notice, Row, Span};

static CLAUSE_END: LazyLock<Regex> = LazyLock::new(|| {
    let words =
        "and|but|while|whereas|to|from|than|above|below|versus|vs\\.?|compared|against|after|before|since";
    pattern(&format!(r"[,;:] |\) | (?:{words}) "))
});
/// No clause ends within a date, or between two years.
static JOINED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)[a-z]\.? \d{1,2}, \d{4}|(?:19|20)\d\d(?:(?:,|,? and| to) (?:FY ?|fiscal )?(?:19|20)\d\d)+")
});
/// The year that such a claim names may be the one that it compares with.
static COMPARES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:prior|previous|earlier|later|before|after|than|above|below|compared|since|from|versus)\b",
    )
});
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
static LOSS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:los[st]|negative|minus|decreas|declin|f[ae]ll|drop|down|lower|reduc|shr[aiu]nk|used|outflow|deficit)",
    )
});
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

    /// Whether `clause` names another column of its row, and `claim` nothing that tells its own from that.
    fn is_mistaken_for_another(&self, clause: &str, claim: &str) -> bool {
        let words = |text: &str| -> TermSet {
            term_set(text)
                .into_iter()
                .filter(|term| !term.starts_with(|c: char| c.is_ascii_digit()))
                .collect()
        };
        let label = self.row.cells.first().map(|(_, label)| words(label)).unwrap_or_default();
        let (own, named, mentioned) = (words(self.column), &words(clause) - &label, words(claim));
        self.row.cells.iter().any(|(column, value)| {
            let other = words(column);
            let is_share = |column: &str, value: &str| column.contains('%') || value.contains('%');
            let is_alike = !value.contains(char::is_alphabetic)
                && is_share(column, value) == is_share(self.column, self.value);
            let (only_other, only_own) = (&other - &own, &own - &other);
            is_alike
                && !only_other.is_empty()
                && only_other.is_subset(&named)
                && !only_own.is_empty()
                && only_own.is_disjoint(&mentioned)
        })
    }

    fn has_other_sign(&self, amount: &Amount, claim: &str) -> bool {
        let label = self.row.cells.first().map_or("", |(_, label)| label);
        let (group, label) = label.rsplit_once(Row::GROUP_MARK).unwrap_or(("", label));
        // Among costs, or the adjustments of a cash flow, it is the gain that is negative.
        let is_reversed = REVERSED.is_match(group) || label.to_lowercase().starts_with("(gain");
        let is_bracketed = claim[..amount.bytes.start].trim_end_matches(['$', '€', '£']).ends_with('(')
            && claim[amount.bytes.end..].starts_with([')', '%']);
        match self.is_negative {
            _ if is_reversed || DEDUCTION.is_match(label) => false,
            true => !amount.is_negative && !is_bracketed && GAIN.is_match(claim) && !LOSS.is_match(claim),
            false => {
                amount.is_negative
                    && (GAIN.is_match(label) || !LOSS.is_match(&format!("{label} {}", self.column)))
            }
        }
    }
}

/// The part of `claim` that speaks of the figure at this byte.
fn clause_at(claim: &str, at: usize) -> &str {
    let joined: Vec<_> = JOINED.find_iter(claim).map(|found| found.range()).collect();
    let ends =
        CLAUSE_END.find_iter(claim).filter(|end| !joined.iter().any(|range| range.contains(&end.start())));
    let (before, after): (Vec<_>, Vec<_>) = ends.partition(|end| end.start() < at);
    match claim.contains("respectively") {
        true => claim,
        false => {
            &claim[before.last().map_or(0, |end| end.end())
                ..after.first().map_or(claim.len(), |end| end.start())]
        }
    }
}

/// A figure that is also stated `elsewhere` need not be a cell's.
pub(crate) fn check_cells(claim: &str, rows: &[Span], elsewhere: &Stated) -> Result<(), Notice> {
    let unexplained = elsewhere.missing_from(claim);
    let amounts =
        amounts(claim).into_iter().filter(|own| !own.is_year() && unexplained.contains(&own.written));
    let figures: Vec<(Vec<Cell>, Amount)> =
        amounts.map(|amount| (cells_with(&amount, rows), amount)).collect();
    let in_claim = periods(claim);
    let is_anchored = COMPARES.is_match(claim)
        || figures.iter().flat_map(|(cells, _)| cells).any(|cell| cell.is_of(&in_claim, claim));
    for (cells, amount) in &figures {
        let clause = clause_at(claim, amount.bytes.start);
        let named = if is_anchored { periods(clause) } else { in_claim.clone() };
        let fault = |cell: &Cell| {
            let code = match () {
                () if !cell.is_of(&named, claim) => Code::WrongPeriod,
                () if cell.is_mistaken_for_another(clause, claim) => Code::WrongColumn,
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
            Some(Notice::of(
                code,
                format!("the table gives {} for {}", amount.written, place.unwrap_or(cell.column)),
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
                ("In 2023, revenue was 1,250, up from 980.", ""),
                ("It rose from 980 to 1,250 between 2022 and 2023.", ""),
                ("It was 980 and 1,250 in 2022 and 2023, respectively.", ""),
                ("Revenue rose from 1,250 in 2022 to 980 in 2023.", "wrong_period"),
                ("In 2022, revenue was $1.3 billion.", "wrong_period"),
                ("Revenue was 980 in 2021.", "wrong_period"),
            ],
        );
        let quarter = [("Quarter", "Q3 2023"), ("Revenue", "980")];
        assert_codes(
            &quarter,
            &[("It was 980 in the third quarter of 2023.", ""), ("It was 980 in 2023.", "wrong_period")],
        );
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
                ("North had a profit of $1,577 million.", "wrong_sign"),
                ("South had -310 million.", "wrong_sign"),
            ],
        );
        let among_costs = [("", "Operating expenses › Gain on sales"), ("2023", "(24)")];
        assert_codes(&among_costs, &[("It had a gain of $24 million.", "")]);
        let spent = [("", "Purchases of equipment"), ("2023", "(1,577)")];
        assert_codes(&spent, &[("Spending on equipment rose to $1.6 billion.", "")]);
    }
}
