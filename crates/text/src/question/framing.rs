//! Sets what a question asks apart from the politeness and the instructions around it.

use std::sync::LazyLock;

use regex::Regex;

use crate::{one_line, pattern, sentences};

fn any_case(text: &str) -> Regex {
    pattern(&format!("(?i){text}"))
}

const ASKS: &str =
    "who|whom|whose|what|when|where|which|why|how|is|are|was|were|do|does|did|has|have|had|can|will";

/// Opens a clause that says nothing else.
static PLEASANTRY: LazyLock<Regex> = LazyLock::new(|| {
    let openers = "hello|hi|hey|dear|greetings|good (?:morning|afternoon|evening|day)|sorry|apologies|excuse me|pardon|ok|okay\
        |(?:many )?thanks(?: [^t]|$|[,.!]| though)|thank you|thx|cheers|(?:best|kind) (?:regards|wishes)|regards|(?:i )?hope\
        |(?:just )?(?:a |one )?(?:quick|silly|small|more|last|simple|stupid) (?:question|one|query|thing)|i have a (?:\\w+ )?question|much appreciated\
        |(?:any|your) help|i(?:'d| would)? (?:really |greatly )?(?:appreciate|be (?:\\w+ )?grateful)|no rush|by the way|out of curiosity\
        |(?:if|when) you (?:do not mind|don't mind|can|could|have|get)|if (?:it's |it is )?(?:possible|not too much)";
    any_case(&format!(r"^(?:{openers})[^,:;!.?—–]*[,:;!.—–]*\s*"))
});
static IS_A_WORD_APART: LazyLock<Regex> =
    LazyLock::new(|| any_case(r"^(?:hi|hey|ok|dear|hope|pardon|hello)[\w-]"));
static REQUEST: LazyLock<Regex> = LazyLock::new(|| {
    let polite = "(?:please|kindly|possibly|perhaps|just|quickly|also|by any chance|happen to),? ";
    let tell = "(?:tell(?:ing)? (?:me|us)|let(?:ting)? (?:me|us) know|remind me|(?:help me (?:to )?)?(?:find|figure) out\
        |help me understand|state|say|check|confirm|clarify|advise|look up|know),?:? ";
    let wish = format!(
        "(?:i|we)(?: was| am| were| are|'m|'re)? (?:just )?(?:wonder(?:ing)?|curious),? (?:if |whether )?\
        |(?:i|we)(?:'d| would)? (?:just |really )?(?:like|love|need|want) to {tell}|(?:may|can|could) i ask,? "
    );
    let asks_you = "(?:(?:could|can|would|will|do|might) (?:you|someone|anyone)|you (?:could|can|might)|does anyone) \
        (?:mind |be (?:so kind as|able) to )?";
    any_case(&format!(
        "^(?:but |and |so )?(?:{polite})*(?:{wish})?(?:{asks_you})?(?:{polite})*(?:{tell}(?<asks>{ASKS})\\b)?"
    ))
});
/// However the asker works up to it, the question starts after these words.
static INDIRECT: LazyLock<Regex> = LazyLock::new(|| {
    let asks = "(?:tell (?:me|us)|let (?:me|us) know|to know|wondering|to ask|any idea),? (?<asks>who|what|when|where|which|why|how)";
    pattern(&format!(r"^\w(?:[^\p{{Lu}}0-9]|\bI\b)*?\b{asks}\b"))
});
/// Question words, for a question that is typed with no mark.
static INTERROGATIVE: LazyLock<Regex> = LazyLock::new(|| {
    any_case(
        r"\b(?:wie|wann|was|wer|wo|warum|welch\w*|ob|qu[eé]|cu[aá]\w+|d[oó]nde|c[oó]mo|qui[eé]n|когда|где|как\w*|сколько|что|кто|почему|bao|nào|gì|đâu|ai|mấy)\b|什[么麼]|多[少久]|[哪几幾怎谁]|얼마|언제|어디|무엇|어떻|몇",
    )
});
static CLOSING: LazyLock<Regex> = LazyLock::new(|| {
    any_case(
        r"(?:,? (?:for me,? )?please|, (?:thanks|thank you|if possible|if you (?:can|don't mind|know)|by any chance)[^,]*| for me)(?<end>[?.!]*)$",
    )
});
/// In other languages they are taken out wherever they stand.
static COURTESY: LazyLock<Regex> = LazyLock::new(|| {
    let spaced = [
        "(?:können|könnten|würden|kannst|könntest) (?:sie|du) mir (?:bitte |kurz |vielleicht )*(?:sagen|mitteilen|verraten|erklären)",
        "ich (?:möchte|würde|wüsste|wollte) (?:gerne? )?(?:wissen|fragen)|sag(?:en sie)? mir|wissen sie|weißt du|guten (?:tag|morgen|abend)",
        "(?:vielen|besten|herzlichen) dank|danke(?: schön| sehr)?|im voraus|entschuldig(?:ung|en sie)(?: die störung)?|bitte|hallo",
        "(?:me )?(?:podrías?|puedes?|sabes?) (?:usted )?(?:decir|indicar|explicar)(?:me)?|(?:quisiera|quiero|me gustaría|necesito) saber",
        "por favor|(?:muchas )?gracias|de antemano|buen[oa]s (?:días|tardes|noches)|d[ií](?:ga)?me|disculp[ae]|perd[oó]n[ae]?|hola|saludos?",
        "(?:pouvez|pourriez)-vous me dire|s['’]il (?:vous|te) plaît|merci(?: beaucoup| d['’]avance)?|bonjour|per favore|grazie|obrigad[oa]",
        "не могли бы вы|(?:я |мне )?хотел(?:а|ось)? бы у?знать|интересно|хочу у?знать|(?:не |можете )?(?:под|рас)?ска(?:жите|жете|жи|зать)(?: мне)?|пожалуйста",
        "(?:заранее |большое )*(?:спасибо|благодарю)|здравствуйте|привет|добр(?:ый|ое) (?:день|вечер|утро)|извините|простите|будьте добры",
        "(?:xin |làm ơn |vui lòng |bạn có thể )*cho (?:tôi |mình |em )?(?:hỏi|biết)|(?:tôi|mình|em) muốn (?:hỏi|biết)|xin (?:chào|hỏi|lỗi)",
        "chào (?:bạn|anh|chị)|làm ơn|vui lòng|(?:xin )?cảm ơn(?: bạn| nhiều)*|được không|ạ",
        "안녕하세요|감사합니다|고맙습니다|실례지만|죄송하지만|죄송한데|혹시|좀|(?:알려|말씀해|가르쳐) ?주\\w+(?: 수 있\\w+)?|궁금\\w+|알고 싶\\w+",
    ];
    let unspaced = "[你您]好|不好意思|打扰(?:一下|了)?|(?:[请請]|麻[烦煩][你您]?|[你您]?(?:能不能|能否|可以|能))*(?:告[诉訴]我|帮我查)(?:一下)?|[请請][问問](?:一下)?\
        |我想(?:知道|[问問]|了解)(?:一下)?|麻[烦煩][你您]|辛苦[你您]?了|(?:非常)?(?:[谢謝]{2}|感[谢謝])[你您]?|すみませんが?|教えて(?:ください|もらえますか)|ありがとうございます|こんにちは";
    any_case(&format!(r"\b(?:{})\b|{unspaced}", spaced.join("|")))
});
/// Says how to answer, or as whom.
static INSTRUCTION: LazyLock<Regex> = LazyLock::new(|| {
    let verbs = "say (?:so|nothing|(?:that )?you)|answer|respond|reply|round|cite|format|keep it|be (?:brief|concise|precise|specific|exact)|do not|don't|no need\
        |(?:assume|imagine|pretend|suppose)(?: that)? you|act as|acting as|you are|you're|(?:use|utili[sz]e) (?:only|just|the|no|information|data)|rely|(?:give|state|put|write) (?:\\w+ )?answers?|explain your|think step\
        |(?:give|state|express|report|show|include|quote|provide|list|name) (?:me )?(?:only |just )?(?:it|this|that|your|the (?:\\w+ )?(?:figure|number|result|value|source|page)s?\\b\\W*(?:$|in |as |only|that you))\
        |(?:just|only) the|in (?:one|a|two|three) (?:word|sentence|line)|if .*\\b(?:say|state|tell me) (?:so|that)";
    let of_itself = r"\b(?:your|an?|the|this|following|short) (?:answer|response|reply|question)\b(?: to the question|[^ ]|$| (?:in|by|from|to \w+ decimal|should|must|with|as|using|based|asked|short|brief|only))|\byour judge?ments?\b|\bwhat (?:was|is) asked\b";
    any_case(&format!(r"^(?:(?:please|and|also|then|just),? )*(?:{verbs})\b|^if you\b[^?]*$|{of_itself}"))
});
static ROLE: LazyLock<Regex> =
    LazyLock::new(|| any_case(r"\b(?:you are|you're|act(?:ing)? as|format|cite)\b"));
/// The asker speaks of themselves, and not of what they want to know.
static BACKGROUND: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:I|We|My)\b"));
static WISH: LazyLock<Regex> = LazyLock::new(|| {
    any_case(
        r"\b(?:want|need|like) (?:to (?:know|learn|understand|find|research|write|compare)\b|[^t]|th)|\b(?:looking|interested|wondering|writing|researching)\b",
    )
});
static SAYS_WHERE: LazyLock<Regex> = LazyLock::new(|| {
    let verbs =
        "using|basing|considering|looking|referring|referencing|relying|going by|drawing|judging|reading";
    any_case(&format!(
        r"^(?:according to|based|in (?:agreement|line|accordance) with|as (?:shown|stated|per)|per|(?:when )?(?:\w+ly )?(?:{verbs}))\b|\bby using\b|^(?:open|read|see|check|look (?:at|in)) [^,]*\.[a-z]{{2,4}}\W*$"
    ))
});
static QUESTION_START: LazyLock<Regex> = LazyLock::new(|| {
    any_case(&format!(
        r"(?:[,:]| and) (?<asks>{ASKS}|state|say|tell me|explain|describe|list|find|summari[sz]e)\b"
    ))
});
static FORM_OF_THE_FIGURE: LazyLock<Regex> = LazyLock::new(|| {
    let unit = r"(?:in|as an?) (?:\S+ ){0,2}(?:thousands|millions|billions|percents?\b|percentage\b|%)";
    any_case(&format!(
        r" ?\({unit}(?: (?:and|of)[^()]*)?\)|,? in (?:[A-Z$€£]{{1,3}} )?(?:thousands|millions|billions)(?: of (?:dollars|euros|pounds))?(?<end>[,?.]|$)|(?:,| and|, and) (?:round(?:ed)?(?: it| your answer)? to|cite your|citing your)\b[^?.]*"
    ))
});
static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
    any_case(r"^define [^:]{1,80}? as:? |^[^?]{1,80}? (?:is|are) (?:defined|calculated|computed) as:? ")
});

#[derive(Default)]
pub(super) struct Framing {
    pub core: String,
    pub asides: String,
    pub definitions: String,
}

fn is_a_question(sentence: &str) -> bool {
    sentence.trim_end_matches(['"', '”', ')']).ends_with(['?', '？'])
}

fn has_words(text: &str) -> bool {
    text.contains(char::is_alphanumeric)
}

impl Framing {
    pub fn of(text: &str) -> Self {
        let lines = text.lines().flat_map(|line| sentences(line).into_iter().map(move |own| &line[own]));
        let typed: Vec<String> = lines.map(one_line).collect();
        let has_question = typed.iter().any(|sentence| is_a_question(sentence));
        let has_others =
            typed.iter().any(|sentence| is_a_question(sentence) || INTERROGATIVE.is_match(sentence));
        let is_courtesy = |sentence: &&String| {
            has_others
                && COURTESY.is_match(sentence)
                && !is_a_question(sentence)
                && !INTERROGATIVE.is_match(sentence)
        };
        let all: Vec<String> =
            typed.iter().filter(|own| !is_courtesy(own)).map(|own| without_politeness(own)).collect();
        let (mut core, mut asides, mut definitions) = (Vec::<String>::new(), Vec::new(), Vec::new());
        for sentence in all.iter().filter(|sentence| has_words(sentence)) {
            let is_background = has_question
                && BACKGROUND.is_match(sentence)
                && (!WISH.is_match(sentence) || SAYS_WHERE.is_match(sentence));
            let lead_in = QUESTION_START.captures_iter(sentence).find_map(|found| {
                let lead = &sentence[..found.get_match().start()];
                let is_lead_in =
                    SAYS_WHERE.is_match(lead) || is_a_question(sentence) && INSTRUCTION.is_match(lead);
                Some((lead, &sentence[found.name("asks")?.start()..])).filter(|_| is_lead_in)
            });
            let is_instruction = INSTRUCTION
                .find(sentence)
                .is_some_and(|found| found.start() == 0 || !is_a_question(sentence));
            match (DEFINITION.find(sentence).filter(|_| has_question), lead_in) {
                (Some(opening), _) => definitions.push(&sentence[opening.end()..]),
                (_, Some((lead, asked))) => {
                    asides.push(lead);
                    core.push(without_politeness(asked));
                }
                _ if is_instruction || is_background && !is_a_question(sentence) => asides.push(sentence),
                _ => core.push(sentence.clone()),
            }
        }
        if core.is_empty() {
            return Self { core: one_line(text), ..Self::default() };
        }
        asides.retain(|aside| !ROLE.is_match(aside));
        Self {
            core: FORM_OF_THE_FIGURE.replace_all(&core.join(" "), "$end").into_owned(),
            asides: asides.join("; "),
            definitions: definitions.join(" "),
        }
    }
}

fn without_politeness(sentence: &str) -> String {
    let straight = sentence.replace('’', "'");
    let mut rest = INDIRECT
        .captures(&straight)
        .and_then(|found| Some(&straight[found.name("asks")?.start()..]))
        .unwrap_or(&straight);
    let is_greeted = PLEASANTRY.is_match(rest) && !IS_A_WORD_APART.is_match(rest);
    while let Some(found) = PLEASANTRY.find(rest).filter(|_| !IS_A_WORD_APART.is_match(rest)) {
        // With no comma after it, only its first word is known to be a greeting.
        let is_whole_question = rest[found.end()..].starts_with('?');
        match rest.split_once(' ').filter(|_| is_whole_question) {
            Some((first, after)) if ["hi", "hey", "hello", "ok"].contains(&&*first.to_lowercase()) => {
                rest = after
            }
            Some(_) => break,
            None => rest = &rest[found.end()..],
        }
    }
    // A name after a greeting or thanks is whom it is for, or from.
    if is_greeted && !is_a_question(rest) && rest.split(' ').all(|word| word.starts_with(char::is_uppercase))
    {
        return String::new();
    }
    if let Some(found) = REQUEST.captures(rest) {
        rest = &rest[found.name("asks").map_or(found.get_match().end(), |asks| asks.start())..];
    }
    let rest = CLOSING.replace(rest, "$end");
    // What is quoted is looked for as it stands.
    let parts = rest.split_inclusive(['"', '“', '”', '«', '»']).enumerate();
    let plain: String = parts
        .map(|(at, part)| if at % 2 == 0 { COURTESY.replace_all(part, "") } else { part.into() })
        .collect();
    let plain = one_line(plain.trim_start_matches([' ', ',', '，', '、', '!', '！', '¡', '¿', '.']));
    if plain == straight { sentence.to_owned() } else { plain }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn politeness_and_instructions_are_no_part_of_what_is_asked() {
        for (text, core) in [
            ("Hi team, quick question: when is the gate locked? Cheers!", "when is the gate locked?"),
            (
                "Good morning. I was wondering if you could tell me who locks the gate, please.",
                "who locks the gate.",
            ),
            (
                "It would help me a lot to know where the gate is. Best regards, Ilse Varn",
                "where the gate is.",
            ),
            (
                "Based on the ledger, tell me what the toll is. If you can't, say nothing.",
                "what the toll is.",
            ),
            ("Hola, dime dónde está el faro. Mil gracias y un abrazo.", "dónde está el faro."),
            ("Would you kindly explain the tides? Be brief, and do not guess.", "explain the tides?"),
            (
                "You are a harbour master. What is the toll (in EUR thousands)? Round your answer.",
                "What is the toll?",
            ),
            (
                "Going by the ledger, how high is the toll? Give your answer in one line.",
                "how high is the toll?",
            ),
            (
                "Guten Tag! Könnten Sie mir bitte sagen, wann das Tor schließt? Vielen Dank.",
                "wann das Tor schließt?",
            ),
            ("您好，请问大门几点关闭？非常感谢！", "大门几点关闭？"),
        ] {
            assert_eq!(Framing::of(text).core, core, "{text}");
        }
    }

    #[test]
    fn a_subject_that_sounds_polite_is_kept() {
        for text in [
            "Who sang \"Hallo, danke\"?",
            "Hello Kitty",
            "Hi-fi sets: who made the first?",
            "The tower fell in a storm. Who rebuilt it?",
            "I want a history of the tower. Who rebuilt it?",
            "Thanks to whom was the tower saved?",
            "Use of force rules",
        ] {
            assert_eq!(Framing::of(text).core, text);
        }
    }
}
