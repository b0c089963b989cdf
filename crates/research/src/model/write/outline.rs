//! The title and the sections of a report that takes more than one call.

use inquiro_report::Topic;
use inquiro_report::outline::{Chapter, arrange};
use inquiro_text::{estimate_tokens, shorten};
use inquiro_workflow::budget::Role;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::model::ask::{ReplySchema, RoleContext};

const MAX_OUTLINED_ITEMS: usize = 60;
const MAX_HEADINGS: usize = 12;

#[derive(Default, Deserialize, JsonSchema)]
struct OutlineReply {
    outline: Vec<HeadingReply>,
    #[serde(default)]
    title: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct HeadingReply {
    heading: String,
    items: Vec<usize>,
}

impl ReplySchema for OutlineReply {
    const NAME: &'static str = "outline";
    const ROLE: Role = Role::Writer;
    const INSTRUCTIONS: &'static str = include_str!("../../../prompts/outliner.txt");
    const OUTPUT_TOKENS: u64 = 600;
}

/// The person's headings, or else those of a comparison, or else the model's.
pub(super) async fn outline(role: &RoleContext<'_>, topics: &[Topic]) -> (String, Vec<Chapter>) {
    let given = &role.job.report_spec.outline;
    let planned = topics.iter().filter(|topic| topic.heading.is_some()).count();
    if given.is_empty() && planned * 2 > topics.len() {
        return (String::new(), arrange(&[], topics, |_, _| None));
    }
    // An item is a finding, or a whole topic where there are too many findings to list.
    let max_items = MAX_OUTLINED_ITEMS * role.profile(Role::Writer).output_factor as usize;
    let room = role.room::<OutlineReply>() * 2 / 3;
    let claims = || {
        topics
            .iter()
            .flat_map(|topic| &topic.findings)
            .map(|own| estimate_tokens(&shorten(&own.claim, 160)) + 5)
    };
    let by_finding = claims().count() <= max_items && claims().sum::<u64>() <= room;
    let mut items: Vec<((usize, usize), String)> = Vec::new();
    for (at, topic) in
        topics.iter().enumerate().filter(|(_, topic)| topic.heading.is_none() || !given.is_empty())
    {
        match by_finding {
            true => items.extend(
                topic.findings.iter().enumerate().map(|(n, finding)| ((at, n), shorten(&finding.claim, 160))),
            ),
            false => items.push(((at, 0), shorten(&topic.question, 160))),
        }
    }
    let listed: String = (1..).zip(&items).map(|(n, (_, text))| format!("[{n}] {text}\n")).collect();
    let fits = items.len() <= max_items && estimate_tokens(&listed) <= room;
    let fixed = if given.is_empty() {
        String::new()
    } else {
        format!("Use exactly these headings: {}\n", given.join("; "))
    };
    let prompt = |room| format!("Items:\n{listed}\n{fixed}{}", role.report_spec(room / 4));
    let limits = [("outline", MAX_HEADINGS), ("items", max_items)];
    let reply = if fits && items.len() > 1 {
        role.or_warn(role.ask_for_at_most(&limits, prompt).await)
    } else {
        None
    };
    let OutlineReply { outline: mut proposed, title } = reply.unwrap_or_default();
    proposed.retain(|own| !own.heading.trim().is_empty());
    if given.is_empty() && proposed.is_empty() {
        // Each question heads its own section, unless that would make very many.
        let is_sectioned = planned > 0 || (2..=MAX_HEADINGS).contains(&topics.len());
        let whole = || vec![Chapter { heading: String::new(), topics: topics.to_vec() }];
        return (title, if is_sectioned { arrange(&[], topics, |_, _| None) } else { whole() });
    }
    let mut headings = given.clone();
    if given.is_empty() {
        proposed.truncate(MAX_HEADINGS);
        headings.extend(proposed.iter().map(|own| own.heading.trim().to_owned()));
    }
    let chapters = arrange(&headings, topics, |topic, finding| {
        let number =
            items.iter().position(|(place, _)| *place == (topic, if by_finding { finding } else { 0 }))? + 1;
        let own = proposed.iter().find(|own| own.items.contains(&number))?;
        headings.iter().position(|heading| heading.eq_ignore_ascii_case(own.heading.trim()))
    });
    (title, chapters)
}
