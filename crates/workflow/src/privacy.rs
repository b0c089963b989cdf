//! What may be sent to the web by a job that also reads private text.

use inquiro_evidence::{Code, Notice};
use inquiro_text::shorten;

/// Shows the searches that would have been sent.
pub fn withheld(queries: &[String]) -> Notice {
    const SHOWN: usize = 3;
    let shown: Vec<String> =
        queries.iter().take(SHOWN).map(|query| format!("“{}”", shorten(query, 150))).collect();
    let more =
        if queries.len() > SHOWN { format!(" and {} more", queries.len() - SHOWN) } else { String::new() };
    let message = format!(
        "the web was not searched for {}{more}, which was made from your documents; to allow that, set `share_with_web`",
        shown.join(", ")
    );
    Notice::of(Code::PrivateQuery, message)
}
