//! A small verifier approves most answers that it is shown. So it is asked the question instead, with the evidence
//! and without the answer, and code compares the two.

use inquiro_evidence::{Code, Notice, is_yes_or_no};
use inquiro_text::{TermSet, fit_tokens, term_set};
use inquiro_workflow::budget::Role;
use schemars::JsonSchema;
use serde::Deserialize;

use super::ask::{ReplySchema, RoleContext};
use super::verifier::Verdict;

/// As the prompt words it.
const NO_ANSWER: &str = "not stated";

#[derive(Deserialize, JsonSchema)]
struct AnswerReply {
    answer: String,
}

impl ReplySchema for AnswerReply {
    const NAME: &'static str = "second_answer";
    const ROLE: Role = Role::Verifier;
    const INSTRUCTIONS: &'static str = include_str!("../../prompts/second_answer.txt");
    const OUTPUT_TOKENS: u64 = 200;
}

/// An answer that was worked out from the evidence cannot be found by reading it.
pub(super) fn can_be_read(answer: &str, evidence: &str) -> bool {
    let terms = term_set(answer);
    !is_yes_or_no(answer) && !terms.is_empty() && terms.is_subset(&term_set(evidence))
}

pub(super) async fn check(role: &RoleContext<'_>, question: &str, evidence: &str, answer: &str) -> Verdict {
    let prompt = |room: u64| {
        let (evidence, question) = (fit_tokens(evidence, room * 2 / 3), fit_tokens(question, room / 6));
        format!("Evidence:\n{evidence}\nQuestion: {question}")
    };
    let second = role.ask::<AnswerReply>(prompt).await?.answer;
    // A gap tells evidence that has no answer from evidence that was read in two ways.
    let code =
        if second.to_lowercase().contains(NO_ANSWER) { "not_an_answer" } else { Code::Unsupported.into() };
    let disagreement = || Notice::new(code, "its evidence does not give that as the answer");
    Ok(agree(question, answer, &second).then_some(()).ok_or_else(disagreement))
}

/// A choice between things that the question names takes only a few of its words.
pub(super) fn is_handed_back(answer: &TermSet, asked: &TermSet) -> bool {
    answer.is_subset(asked) && answer.len() * 2 > asked.len()
}

/// One may say more than the other, but in words that the question does not supply, unless it offers a choice.
fn agree(question: &str, first: &str, second: &str) -> bool {
    let overlap = |one: &TermSet, other: &TermSet| {
        !one.is_empty() && !other.is_empty() && (one.is_subset(other) || other.is_subset(one))
    };
    let (asked, own, other) = (term_set(question), term_set(first), term_set(second));
    match () {
        // The question wants no words of the evidence, so there are none to compare.
        () if is_yes_or_no(second) => true,
        () if own.is_subset(&asked) && other.is_subset(&asked) => {
            overlap(&own, &other) && !is_handed_back(&other, &asked)
        }
        () => overlap(&(&own - &asked), &(&other - &asked)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_answers_agree_in_what_they_add_to_the_question() {
        let (who, which) =
            ("Who built the Alder ferry?", "Which is older, the Alder ferry or the Birch ferry?");
        for (question, first, second, agrees) in [
            (who, "Ilse Varn", "Varn", true),
            (who, "Ilse Varn", "The Alder ferry was built by Ilse Varn.", true),
            (who, "Ilse Varn", "Olaf Varn", false),
            (who, "Ilse Varn", "not stated", false),
            (who, "Ilse Varn", "", false),
            (who, "Alder Yard", "Alder", false),
            (who, "Alder ferry", "The Alder ferry was built.", false),
            (who, "Alder ferry", "The Alder ferry was built by Ilse Varn.", false),
            (which, "The Alder ferry", "Alder", true),
            (which, "The Alder ferry", "The Birch ferry", false),
            ("What did it cost?", "$5 million", "$7 million", false),
            ("Does it sail on Sundays?", "Daily", "Yes.", true),
        ] {
            assert_eq!(agree(question, first, second), agrees, "{first}, {second}");
        }
    }

    #[test]
    fn a_sum_or_a_verdict_cannot_be_read() {
        let evidence = "Yes, it carried 40 cars and 2 buses.";
        assert_eq!(
            ["40 cars", "42", "Yes"].map(|answer| can_be_read(answer, evidence)),
            [true, false, false]
        );
    }
}
