//! English verbs whose forms no stemmer joins. A question has "did sell" where its answer has "sold".

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::terms::terms;

/// Forms that are nouns too are left out.
static IRREGULAR: LazyLock<HashMap<String, String>> = LazyLock::new(|| {
    let verbs = "become became, begin began begun, break broke broken, bring brought, build built, buy bought, catch caught, \
        choose chose chosen, come came, draw drew drawn, drive drove driven, eat ate eaten, fall fell fallen, fight fought, fly flew flown, \
        give gave given, grow grew grown, hold held, keep kept, lend lent, lose lost, make made, meet met, pay paid, rise risen, \
        run ran, say said, sell sold, send sent, sing sang sung, sink sank sunk, speak spoke spoken, spend spent, stand stood, \
        steal stole stolen, take took taken, teach taught, tell told, win won, withdraw withdrew withdrawn, write wrote written";
    let forms = verbs.split(", ").filter_map(|forms| forms.split_once(' '));
    forms
        .flat_map(|(plain, others)| {
            others.split(' ').map(move |form| (terms(form).concat(), terms(plain).concat()))
        })
        .collect()
});

/// The term of a verb's plain form, for that of an irregular one.
pub fn plain_verb(term: String) -> String {
    IRREGULAR.get(&term).cloned().unwrap_or(term)
}
