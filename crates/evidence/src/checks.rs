//! What code can check of a claim: that its evidence states its figures and names.

use std::cell::LazyCell;
use std::sync::LazyLock;

use inquiro_text::figures::{Stated, misplaced};
use inquiro_text::{addresses, names, pattern};
use regex::Regex;

use crate::calc::Calculation;
use crate::{Code, Notice, Row, Span, measure};

/// Operands that arithmetic needs and no source has to state: halves, percentages, scales, units of time.
const PLAIN_CONSTANTS: [f64; 15] =
    [0.5, 1.0, 2.0, 4.0, 7.0, 10.0, 12.0, 24.0, 52.0, 60.0, 100.0, 360.0, 365.0, 1e3, 1e6];

/// The terms with which a short answer scales a figure. The check of that figure covers them.
const UNITS: [&str; 4] = ["thousand", "million", "billion", "percent"];

static AMOUNT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\p{Sc} ?\d[\d.,]*(?: ?(?:[mb]illion|[kmb]n?)\b)?|\d[\d.,]* ?(?:%|percent|[mb]illion)")
});
/// As in "F-35", whose digits are no figure.
static DESIGNATION: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b\w*\p{Lu}-[0-9]+\w*"));
static WEIGHS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:than|above|below|over|under|exceed\w*|not|no|none|within|short of|at (?:least|most)|threshold|target|if|assum\w+|would)\b",
    )
});

/// What a claim may take words from, beside its quotes.
#[derive(Clone, Copy, Default)]
pub struct Given<'a> {
    /// Figures and names.
    pub question: &'a str,
    /// Claims that have passed these checks. Their figures must still keep to their columns.
    pub findings: &'a str,
    /// More of the cited documents, for names alone.
    pub documents: &'a str,
}

/// Checks that `claim` states something, cites something, and brings no number, date or name of its own.
pub fn check_claim(
    claim: &str,
    spans: &[Span],
    calculations: &[Calculation],
    given: Given,
) -> Result<(), Notice> {
    // Small models hand the question back, and small verifiers approve it. A capable one may pose a test.
    if claim.trim_end().ends_with(['?', '？']) && (!claim.contains(": ") || given.question.is_empty()) {
        return Err(Notice::new("not_a_claim", "it is a question, not a statement"));
    }
    if spans.is_empty() {
        return Err(Notice::new("no_evidence", "it cites no passage that exists"));
    }
    check_addresses(claim, spans, given.question)?;
    // An amount that was asked about may be weighed against, but is no evidence of itself.
    let may_use_amounts = !calculations.is_empty() || WEIGHS.is_match(claim);
    let question =
        if may_use_amounts { given.question.into() } else { AMOUNT.replace_all(given.question, " ") };
    let (evidence, said) = (evidence_text(spans), format!("{question}\n{}", given.findings));
    let with_results = |stated: Stated| calculations.iter().fold(stated, with_result);
    let known = format!("{evidence}\n{said}\n{}", given.documents);
    let lacks = [
        (
            Code::UnsupportedFigure,
            with_results(stated_by(spans, &said)).missing_from(&without_designations(claim, &known)),
        ),
        (Code::UnsupportedFigure, measure::foreign_currencies(claim, &evidence, &said)),
        (Code::UnsupportedName, names::missing_from(&measure::without_currencies(claim), &known)),
    ];
    refuse_any("its evidence does not state", &lacks)?;
    let (rows, prose): (Vec<Span>, Vec<Span>) = spans.iter().cloned().partition(|span| span.row.is_some());
    let quotes: String = prose.iter().map(|span| inquiro_text::one_line(&span.quote) + "\n").collect();
    check_places(claim, &(quotes + given.findings), || {
        let unquoted = Vec::from_iter(spans.iter().map(|span| Span { quote: String::new(), ..span.clone() }));
        with_results(stated_by(&unquoted, &question))
    })?;
    if rows.is_empty() {
        return Ok(());
    }
    let labels: String = rows.iter().map(measure::labels).collect();
    let mut elsewhere = stated_by(&prose, &format!("{question}\n{labels}"));
    elsewhere.take_scales(&stated_by(&rows, ""));
    measure::check_cells(claim, &rows, &with_results(elsewhere))
}

/// A figure from prose must keep to its words, unless a title, a table, a sum or the question has it `elsewhere`.
fn check_places(claim: &str, prose: &str, elsewhere: impl Fn() -> Stated) -> Result<(), Notice> {
    let unexplained = LazyCell::new(|| elsewhere().missing_from(claim));
    let misplaced = misplaced(claim, prose).into_iter().filter(|own| unexplained.contains(&own.written));
    match Vec::from_iter(misplaced.map(|own| own.to_string())).join(", and ") {
        faults if faults.is_empty() => Ok(()),
        faults => Err(Notice::of(
            Code::UnsupportedFigure,
            format!("its evidence {faults}; check that, or keep nearer to its words"),
        )),
    }
}

/// Checks a sentence that cites nothing, such as a writer's advice. It may count things, but give no figure.
pub fn check_uncited(claim: &str, given: Given) -> Result<(), Notice> {
    check_addresses(claim, &[], given.question)?;
    let lacks = [
        (
            Code::UnsupportedFigure,
            Stated::for_remark(given.question).missing_from(&without_designations(claim, given.documents)),
        ),
        (
            Code::UnsupportedName,
            names::missing_from(claim, &format!("{}\n{}", given.question, given.documents)),
        ),
    ];
    refuse_any("it cites nothing for", &lacks)
}

/// An address must be a cited source's own, or stand in the words that are quoted from one.
pub fn check_addresses(claim: &str, spans: &[Span], question: &str) -> Result<(), Notice> {
    let of_source =
        |span: &Span| format!("{} {}\n", span.source.url.as_deref().unwrap_or_default(), span.as_read());
    let known = spans.iter().map(of_source).collect::<String>() + question;
    match addresses::missing_from(claim, &known).is_empty() {
        true => Ok(()),
        false => Err(Notice::new("unsupported_link", "it gives an address that is no source's")),
    }
}

fn without_designations(claim: &str, known: &str) -> String {
    let kept =
        |found: &regex::Captures| match DESIGNATION.find_iter(known).any(|own| own.as_str() == &found[0]) {
            true => " ".to_owned(),
            false => found[0].to_owned(),
        };
    DESIGNATION.replace_all(claim, kept).into_owned()
}

/// It names all that is lacking, since there is only one try at mending.
fn refuse_any(lead: &str, lacks: &[(Code, Vec<String>)]) -> Result<(), Notice> {
    let all = Vec::from_iter(lacks.iter().flat_map(|(_, missing)| missing).map(String::as_str));
    let first = lacks.iter().find(|(_, missing)| !missing.is_empty());
    first.map_or(Ok(()), |(code, _)| Err(Notice::of(*code, format!("{lead} {}", all.join(", ")))))
}

fn with_result(mut stated: Stated, calculation: &Calculation) -> Stated {
    stated.add_calculated(calculation.value, calculation.is_ratio());
    // Millions are divided by a thousand to give billions.
    if calculation.expression.replace(' ', "").ends_with("/1000") {
        stated.add_calculated(calculation.value * 1000.0, false);
    }
    stated
}

/// Of the calculations that were `made`, in order, those that give a figure of `claim` which neither its `spans` nor
/// its `own` do, and those that they go on from. Where two give one figure, the later is taken.
pub fn calculations_for<'a, T>(
    claim: &str,
    spans: &[Span],
    own: &[Calculation],
    made: &'a [(Calculation, T)],
) -> Vec<&'a (Calculation, T)> {
    let mut unexplained = own.iter().fold(stated_by(spans, ""), with_result).missing_from(claim);
    let mut used: Vec<&(Calculation, T)> = Vec::new();
    for candidate in made.iter().rev() {
        let (result, before) = (with_result(Stated::at_any_scale(), &candidate.0), unexplained.len());
        let others = result.missing_from(claim);
        unexplained.retain(|figure| others.contains(figure));
        let is_operand = |operand: &f64| !PLAIN_CONSTANTS.contains(operand) && result.has(*operand);
        let leads_on = used.iter().flat_map(|(later, _)| &later.operands).any(is_operand);
        used.extend((leads_on || unexplained.len() < before).then_some(candidate));
    }
    used.into_iter().rev().collect()
}

fn stated_by(spans: &[Span], given: &str) -> Stated {
    let mut stated = Stated::of(&format!("{given}\n{}", evidence_text(spans)));
    stated.items = spans.len();
    for (value, factor) in measure::scaled_figures(spans) {
        stated.add_scaled(value, factor);
    }
    if spans.iter().any(|span| span.row.is_some()) {
        stated.forget_units();
    }
    stated
}

/// The calculations whose operands all come from `spans`, from `given`, or from an earlier one.
pub fn grounded_calculations(all: &[Calculation], spans: &[Span], given: &str) -> Vec<Calculation> {
    let mut stated = stated_by(spans, given);
    let mut grounded = Vec::new();
    for calculation in all {
        // A rate of 5% is written as 0.05, 1.05 or 0.95.
        let is_known = |value: &f64| {
            let as_percent = |rate: f64| rate < 1.0 && stated.has((rate * 1e8).round() / 1e6);
            let is_count = *value == (calculation.operands.len() - 1) as f64
                && calculation.expression.replace(' ', "").ends_with(&format!(")/{value}"));
            // "$1.5 billion" is 1500 among figures in millions.
            [1.0, 1e3, 1e6].iter().any(|scale| stated.has(value * scale))
                || is_count
                || PLAIN_CONSTANTS.contains(value)
                || as_percent(*value)
                || as_percent((value - 1.0).abs())
        };
        // A sum of constants, or one that only repeats a figure, would make any number pass.
        let works_on_something = calculation.operands.iter().any(|value| stated.has(*value))
            && !calculation.operands.iter().any(|value| {
                *value == calculation.value && *value != 1.0 && calculation.operands.contains(&1.0)
            });
        if calculation.operands.iter().all(is_known) && works_on_something {
            stated.add_calculated(calculation.value, calculation.is_ratio());
            grounded.push(calculation.clone());
        }
    }
    grounded
}

/// A short answer goes into later questions, so it may say only what its evidence does. Words at its end
/// that the evidence lacks, as in a company's full legal name, are cut off if two or more remain.
pub fn grounded_answer(answer: &str, spans: &[Span], calculations: &[Calculation]) -> Option<String> {
    let answer = inquiro_text::shorten(answer, 1000);
    let beginnings = answer.match_indices(' ').skip(1).map(|(end, _)| answer[..end].trim_end_matches(','));
    let mut candidates: Vec<&str> = beginnings
        .filter(|words| words.len() * 2 >= answer.len() && inquiro_text::terms(words).len() > 1)
        .collect();
    candidates.push(&answer);
    candidates.into_iter().rfind(|words| is_grounded_answer(words, spans, calculations)).map(str::to_owned)
}

fn is_grounded_answer(answer: &str, spans: &[Span], calculations: &[Calculation]) -> bool {
    let known = inquiro_text::term_set(&evidence_text(spans));
    let is_known = |term: &String| {
        known.contains(term)
            || term.starts_with(|c: char| c.is_ascii_digit())
            || UNITS.contains(&term.as_str())
    };
    let words = inquiro_text::terms(&measure::without_currencies(answer));
    is_yes_or_no(answer)
        || !words.is_empty()
            && words.iter().all(is_known)
            && check_claim(answer, spans, calculations, Given::default()).is_ok()
}

pub fn is_yes_or_no(answer: &str) -> bool {
    ["yes", "no"].contains(&answer.trim_end_matches('.').to_lowercase().as_str())
}

pub fn evidence_text(spans: &[Span]) -> String {
    let lines = spans.iter().map(|span| {
        let date = span.source.published.map(|date| date.to_string()).unwrap_or_default();
        let said = span.row.as_ref().map_or_else(|| inquiro_text::one_line(&span.quote), Row::text);
        format!("{}; {date}; {said}\n", span.context())
    });
    lines.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::calc::calculate;

    fn quoting(quote: &str) -> [Span; 1] {
        [Span { quote: quote.into(), ..Span::default() }]
    }

    #[test]
    fn a_figure_must_be_cited_or_calculated_from_cited_ones() {
        let spans = quoting("Sales rose from 120 to 150.");
        let honest = calculate("(150 - 120) / 120 * 100").unwrap();
        let laundered = calculate("77 * 1").unwrap();
        let [repeated, constant] = ["120 * 1", "12 * 60"].map(|sum| calculate(sum).unwrap());
        let grounded = grounded_calculations(&[honest.clone(), laundered, repeated, constant], &spans, "");
        let ratio = [calculate("150 / 120 - 1").unwrap()];
        let passes = |claim| check_claim(claim, &spans, &ratio, Given::default()).is_ok();
        assert!(passes("Sales grew 25%.") && !passes("Sales grew 0.25%."));
        assert_eq!(grounded, [honest]);
        assert!(check_claim("Sales grew 25%.", &spans, &grounded, Given::default()).is_ok());
        assert_eq!(
            check_claim("Sales grew 77%.", &spans, &grounded, Given::default()).unwrap_err().code,
            "unsupported_figure"
        );
        assert_eq!(check_claim("Sales grew.", &[], &[], Given::default()).unwrap_err().code, "no_evidence");
    }

    #[test]
    fn a_claim_takes_only_the_calculations_that_it_needs() {
        let made =
            ["2 / 5", "150 - 120", "30 / 120", "150 / 120 - 1"].map(|sum| (calculate(sum).unwrap(), ()));
        let used = |claim, made| {
            let used = calculations_for(claim, &quoting("Of sales, 40% are abroad."), &[], made);
            Vec::from_iter(used.into_iter().map(|(own, ())| own.expression.as_str()))
        };
        assert_eq!(used("Sales grew 25%, and 40% are abroad.", &made), ["150 / 120 - 1"]);
        assert_eq!(used("Sales grew 25%.", &made[..3]), ["150 - 120", "30 / 120"]);
        let billions = [calculate("(1875 + 158) / 1000").unwrap()];
        assert!(
            check_claim(
                "It cost $2.0 billion.",
                &quoting("$1,875 million and $158 million"),
                &billions,
                Given::default()
            )
            .is_ok()
        );
    }

    #[test]
    fn a_figure_keeps_to_its_words_unless_something_else_gives_it() {
        let [span] =
            quoting("The yard opened in 1921 beside the river. Its old iron foundry closed in 1987.");
        let check = |span: &Span, question| {
            let given = Given { question, ..Given::default() };
            check_claim("The foundry closed in 1921.", std::slice::from_ref(span), &[], given)
        };
        let refusal = check(&span, "").unwrap_err();
        assert_eq!(
            refusal.to_string(),
            "its evidence seems to give 1921 for something else; check that, or keep nearer to its words"
        );
        assert_eq!(check(&span, "What closed in 1921?"), Ok(()));
        assert_eq!(check(&Span { section: "1921".into(), ..span }, ""), Ok(()));
    }

    #[test]
    fn a_heading_or_a_cited_note_gives_the_scale() {
        let check = |claim, spans: &[Span]| check_claim(claim, spans, &[], Given::default()).is_ok();
        let [bare] = quoting("Cash from operations was $2,408.");
        let headed = Span { section: "Liquidity ($ in millions)".into(), ..bare.clone() };
        let [note] = quoting("All amounts are in millions.");
        for spans in [vec![headed], vec![note, bare.clone()]] {
            assert!(check("It was $2,408 million, or $2.4 billion.", &spans));
            assert!(!check("It was $2,408 billion.", &spans));
        }
        assert!(!check("It was $2,408 million.", &[bare]));
    }

    #[test]
    fn the_question_lends_figures_and_names_but_a_document_only_names() {
        let (spans, claim) = (quoting("Sales rose."), "Sales of Varnco rose in 2021.");
        let code = |given| check_claim(claim, &spans, &[], given).map_err(|reason| reason.code);
        assert_eq!(code(Given { question: "How did Varnco do in 2021?", ..Given::default() }), Ok(()));
        assert_eq!(
            code(Given { documents: "Varnco, 2021", ..Given::default() }),
            Err("unsupported_figure".into())
        );
        assert_eq!(
            code(Given { question: "And in 2021?", ..Given::default() }),
            Err("unsupported_name".into())
        );
    }

    #[test]
    fn a_document_lends_a_designation_and_an_operand_may_change_its_scale() {
        let passes =
            |claim| check_uncited(claim, Given { documents: "The K-12 ferry", ..Given::default() }).is_ok();
        assert!(passes("Watch the K-12.") && !passes("Watch the K-13."));
        let sum = [calculate("3512 - 1500").unwrap()];
        assert_eq!(
            grounded_calculations(&sum, &quoting("Of $3,512 million, $1.5 billion was tax."), ""),
            sum
        );
    }

    #[test]
    fn an_amount_in_the_question_is_only_something_to_compare_with() {
        let given = Given { question: "Were sales $9 million?", ..Given::default() };
        let passes = |claim| check_claim(claim, &quoting("Sales were $2 million."), &[], given).is_ok();
        assert!(passes("Sales were $2 million, not $9 million.") && !passes("Sales were $9 million."));
    }

    #[test]
    fn a_claim_may_count_what_it_cites() {
        let passes = |claim, quotes: [&str; 2]| {
            check_claim(claim, &quotes.map(quoting).concat(), &[], Given::default()).is_ok()
        };
        let bought = ["It bought a yard.", "It bought a quay."];
        assert!(passes("It made two purchases.", bought) && !passes("It made three purchases.", bought));
        assert!(!passes("It bought two yards.", ["It bought four yards.", "They are large."]));
    }

    #[test]
    fn a_short_answer_may_not_bring_in_a_name() {
        let spans = quoting("The tower was designed by Ilse Varn in 1871.");
        let grounded = |answer| grounded_answer(answer, &spans, &[]);
        assert_eq!([grounded("Ilse Varn").unwrap(), grounded("Ilse Varn, Jr.").unwrap()], ["Ilse Varn"; 2]);
        assert_eq!([grounded("Ilse Brandt"), grounded("1872"), grounded("")], [None, None, None]);
    }
}
