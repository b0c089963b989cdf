//! The kind of thing that answers a question, such as a price or a time, and how a text shows that it has one.

use std::sync::LazyLock;

use inquiro_text::pattern;
use inquiro_text::question::Period;
use inquiro_workflow::plan::wanted::Wanted;
use regex::Regex;

pub(crate) static DATE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b[0-9]{3,4}s?\b|[0-9]{1,2}(st|nd|rd|th)\b|[0-9] (BC|AD|CE)|\b[0-9]{1,2}(:[0-9]{2}| ?[ap]\.?m\b)",
    )
});
static CALENDAR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b((Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)days?|January|February|March|April|May|June|July|August|(Septem|Octo|Novem|Decem)ber|noon|midnight|spring|summer|autumn|winter)\b",
    )
});
/// What happens again and again has a time or a condition, and no date.
static OCCASION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(when(ever)?|once|after|before|until|if|as soon as|within|every|each|daily|weekly|monthly|at [0-9]+|(from|between) [0-9]+)\b",
    )
});
static ASKS_AN_OCCASION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(when|what time) (?:do|does|is|are|should|can|will|must)\b|^when .*s\W*$"));
/// How a measure is asked for, and what an answer to that has. A table's row has its unit in the header.
static MEASURES: LazyLock<[(Regex, Regex); 3]> = LazyLock::new(|| {
    [
        (r"how (deep|tall|wide|far)\b", r"(?i)(\b|[0-9])((kilo|centi|milli)?met(re|er)s?|[kcm]?m|miles?|f(ee|oo)?t|yards?|inch(es)?|stor(ey|ie)s|floors|minutes|hours)\b"),
        (r"how heavy\b", r"(?i)(\b|[0-9])((kilo|milli)?gram(me)?s?|[km]?g|kilos?|ton(ne)?s?|t|pounds?|lbs?|ounces?|oz)\b"),
        (r"^(at )?what time\b", r"(?i)\b[0-9]{1,2}([:.][0-9]{2}| ?[ap]\.?m\b)|\b(noon|midday|midnight|o['’]clock|dawn|dusk|sunrise|sunset|at [0-9]{1,2})\b"),
    ]
    .map(|(asks, unit)| (pattern(asks), pattern(unit)))
});
static ASKS_A_PLACE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(in|from|to|at) (which|what) (city|town|village|county|state|country)\b"));
static ASKS_A_DEADLINE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^what (is|was) the (\w+ )?(date|deadline)\b"));
static ASKS_A_PRICE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^how much\b.*\b(costs?|pay|paid|charged?)\b|^what (is|was|are|were) the (\w+ )?(price|fee|fare)s?\b",
    )
});
static PRICE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\p{Sc}|\b[A-Z]{3} ?[0-9]|[0-9] ?[A-Z]{3}\b|(?i)\b(free|no charge|dollars?|euros?|pounds?|cents?|pence|francs?|crowns?|yen|yuan|rupees?|pesos?)\b|\b(costs?|price|fee|fare)\b\D{0,40}\d",
    )
});
static ASKS_A_FIGURE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^what (is|was|are|were)\b.*\b(amount|number of|rate|ratio|percentage|average|total|length|size|height|weight|limit)\b",
    )
});
pub(crate) static QUANTITY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)[0-9]|\b(one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|\w{3,5}ty|dozen|hundred|thousand|million|once|twice|daily|weekly|monthly|yearly|every)s?\b|\b(zwei|drei|vier|fünf|sechs|sieben|acht|neun|zehn|elf|zwölf|\w+(zehn|zig|hundert|tausend)|dos|tres|cuatro|cinco|seis|siete|ocho|nueve|diez|doce|quince|\w+[ie]nta|veinte|cien\w*|mil|од(ин|н\w+)|дв[аеу]\w*|тр[иеё]\w*|четыр\w+|пят\w+|шест\w+|сем\w+|вос[еь]м\w+|де[вс]ят\w+|сорок|сто|пол\w+|một|hai|ba|bốn|năm|sáu|bảy|tám|chín|mười|하루|이틀|한|두|세|네|다섯)\b|[一二两三四五六七八九十百千万半]",
    )
});

#[derive(Clone, Copy)]
pub(crate) enum AnswerKind {
    /// With the pattern of its units.
    Measure(&'static Regex),
    Place,
    Deadline,
    Price,
    /// A number that is not a year.
    Figure,
    Quantity,
    Date,
    Occasion,
    Name,
    Any,
}

impl AnswerKind {
    /// `question` is in lower case.
    pub fn asked_by(question: &str, wanted: Wanted) -> Self {
        match wanted {
            _ if let Some((_, unit)) = MEASURES.iter().find(|(asks, _)| asks.is_match(question)) => {
                Self::Measure(unit)
            }
            _ if ASKS_A_PLACE.is_match(question) => Self::Place,
            _ if ASKS_A_DEADLINE.is_match(question) => Self::Deadline,
            _ if ASKS_A_PRICE.is_match(question) => Self::Price,
            _ if ASKS_A_FIGURE.is_match(question) => Self::Figure,
            Wanted::Quantity => Self::Quantity,
            Wanted::Date if ASKS_AN_OCCASION.is_match(question) => Self::Occasion,
            Wanted::Date => Self::Date,
            Wanted::Name => Self::Name,
            Wanted::Fact | Wanted::Reason | Wanted::History | Wanted::Account => Self::Any,
        }
    }

    /// `new` is `text` without the question's words.
    pub fn is_in(
        self,
        text: &str,
        new: &str,
        has_new_name: impl Fn() -> bool,
        is_english: impl Fn() -> bool,
    ) -> bool {
        let has_date = || !is_english() || DATE.is_match(new) || CALENDAR.is_match(new);
        match self {
            Self::Measure(unit) => unit.is_match(text),
            Self::Place => has_new_name(),
            Self::Deadline => QUANTITY.is_match(new) || CALENDAR.is_match(new),
            Self::Price => PRICE.is_match(text),
            Self::Figure => QUANTITY.is_match(&Period::left_out_of(new)),
            Self::Quantity => QUANTITY.is_match(new),
            Self::Date => has_date(),
            Self::Occasion => has_date() || OCCASION.is_match(text),
            Self::Name => has_new_name() || !text.contains(char::is_uppercase),
            Self::Any => true,
        }
    }
}
