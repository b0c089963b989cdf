//! What kind of answer a question wants, by its wording.

use std::ops::Range;
use std::sync::LazyLock;

use inquiro_evidence::Notice;
use inquiro_text::{is_english, pattern};
use regex::Regex;

static ASKS: LazyLock<[(Wanted, Regex); 7]> = LazyLock::new(|| {
    [
        (Wanted::Quantity, r"\bhow (many|much|long|old|tall|high|far|big|large|deep|wide|often|heavy)\b|\b(wie ?(viele?|lange?|hoch|groß|oft|alt|weit|schwer)|cu[aá]nt[oa]s?( tiempo)?|combien|сколько( времени)?|как (долго|часто)|bao (nhiêu|lâu))\b|多(少[钱錢]?|久|长时间|[长高大远重])|얼마\w*"),
        (Wanted::Date, r"^(since )?when\b|\b(what|which) (year|date|day|month|decade|century|time)\b|^(wann|cu[aá]ndo|quand|когда)\b|\b(khi nào|bao giờ|m[aấ]y gi[oờ]|a qu[eé] hora)\b|什[么麼](时候|時候)|[几幾][点點]|언제\w*|몇 시\w*"),
        (
            Wanted::History,
            r"\b(evol(ve|ved|ution)|history|timeline|over time)\b|\btrace how\b|^how\b.*\b(chang|extend|develop)(e|ed)?\b",
        ),
        (Wanted::Reason, r"^why\b|\b(reasons?|motivation|rationale|purpose)\b"),
        (Wanted::Name, r"^(who|whom|whose|where)\b"),
        (Wanted::Account, r"^(how|explain|describe|summari[sz]e|tell|compare|what (are|were|happens))\b"),
        (
            Wanted::Fact,
            r"\b(what|which|who|where|when)\b|^(is|are|was|were|do|does|did|has|have|can)\b|[?？؟]$|か。?$",
        ),
    ]
    .map(|(wanted, text)| (wanted, pattern(&format!("(?i){text}"))))
});
static ASKS_FOR_SEVERAL: LazyLock<Regex> = LazyLock::new(|| {
    let commands =
        "explain|describe|summari[sz]e|analy[sz]e|assess|evaluate|discuss|survey|review|trace|outline";
    pattern(&format!(
        r"(?i)^(?:{commands}|why|what (?:are|were)|how (?:do|does|did|has|have|can|should))\b|^what (?:is|was) the (?:history|evolution)\b"
    ))
});

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Wanted {
    Quantity,
    Date,
    Name,
    Fact,
    Reason,
    History,
    /// A description or an explanation.
    Account,
}

impl Wanted {
    /// With the bytes of the trimmed question that say so.
    pub fn by(question: &str) -> (Self, Range<usize>) {
        let found =
            ASKS.iter().find_map(|(wanted, asks)| Some((*wanted, asks.find(question.trim())?.range())));
        found.unwrap_or((Self::Account, 0..0))
    }

    /// Whether a good answer draws on several passages.
    pub fn is_broad(self) -> bool {
        matches!(self, Self::Reason | Self::History | Self::Account)
    }
}

/// Refuses a finding that plainly lacks the kind of answer that `question` asks for.
pub fn check_answer(question: &str, claim: &str, answer: &str) -> Result<(), Notice> {
    static ASKS_DATE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)^when (?:was|were|did)\b|^(?:in )?(?:what|which) year\b"));
    static GIVES_TIME: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)\d|\b(?:after|before|during|when|while|century|age|era|ago|in|on)\b"));
    let is_bare_number = answer.contains(char::is_numeric) && !answer.contains(char::is_alphabetic);
    let lack = match Wanted::by(question).0 {
        _ if ASKS_DATE.is_match(question.trim()) && is_english(claim) && !GIVES_TIME.is_match(claim) => {
            "date"
        }
        Wanted::Name if is_bare_number => "name",
        _ => return Ok(()),
    };
    Err(Notice::new("not_an_answer", format!("it gives no {lack}")))
}

/// Whether one finding is plainly too little for `question`. When unsure it says no, so as to name no false gap.
pub fn needs_several_findings(question: &str) -> bool {
    ASKS_FOR_SEVERAL.is_match(question.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_must_be_of_the_kind_asked_for() {
        let claim = "The yard opened in 1921.";
        assert_eq!(check_answer("When did the yard open?", claim, "1921"), Ok(()));
        assert_eq!(
            check_answer("Who owns the yard?", claim, "1921").unwrap_err().message,
            "it gives no name"
        );
        assert!(check_answer("When did the yard open?", "The yard is a small one.", "").is_err());
    }
}
