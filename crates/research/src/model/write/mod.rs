//! Puts a report together. A short one is one call. A long one is analysed, outlined, and written by section.

use futures::future::{join, join_all};
use inquiro_report::outline::{Chapter, arrange};
use inquiro_report::{Draft, Section, Topic};
use inquiro_text::{count_words, estimate_tokens, shorten};
use inquiro_workflow::budget::Role;
use inquiro_workflow::depth::Depth;
use schemars::JsonSchema;
use serde::Deserialize;

use super::ask::{ReplySchema, RoleContext};
use super::writer::Part;
use super::{analysis, checker, reviewer};

const MAX_OUTLINED_ITEMS: usize = 60;
const MAX_HEADINGS: usize = 12;
const WORDS_PER_CELL: usize = 5;

#[derive(Deserialize, JsonSchema)]
struct OutlineReply {
    outline: Vec<HeadingReply>,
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
    const INSTRUCTIONS: &'static str = include_str!("../../prompts/outliner.txt");
    const OUTPUT_TOKENS: u64 = 600;
    const MAX_ITEMS: &'static [(&'static str, usize)] =
        &[("outline", MAX_HEADINGS), ("items", MAX_OUTLINED_ITEMS)];
}

fn whole(topics: &[Topic]) -> Part {
    Part { topics: topics.to_vec(), ..Part::default() }
}

/// The draft that the evaluator judges. That of a long report holds its conclusions and its bare findings.
pub(super) async fn draft(role: &RoleContext<'_>, topics: &[Topic]) -> Draft {
    let (whole, request) = (whole(topics), &role.job.request);
    let is_long = role.job.report_spec.has_form()
        || topics.iter().any(|topic| topic.heading.is_some())
        || whole.findings().count() > role.profile(Role::Writer).short_report_findings
            && request.depth != Depth::Quick
            && request.output_schema.is_none()
        || whole.clone().split(role).len() > 1;
    if !is_long {
        return whole.write(role).await;
    }
    Draft {
        sections: Draft::of_topics(topics).sections,
        is_provisional: true,
        ..analysis::analyse(role, topics).await
    }
}

/// The report as it is delivered, with every claim checked.
pub(super) async fn finish(
    role: &RoleContext<'_>,
    draft: Draft,
    topics: &[Topic],
    open_questions: &[String],
) -> Draft {
    // A capable writer leaves findings out by choice, and a second draft would only put them back.
    let revisions =
        if role.profile(Role::Writer).needs_guidance { role.job.request.depth.pick([0, 2, 2]) } else { 0 };
    if !draft.is_provisional {
        return reviewer::check_and_revise(role, draft, &whole(topics), open_questions, revisions).await;
    }
    let frame = checker::check(role, Draft { sections: vec![], is_provisional: false, ..draft });
    let (mut report, chapters) = join(frame, outline(role, topics)).await;
    let total: usize = chapters.iter().map(|chapter| chapter.findings().count()).sum();
    let cells = topics.iter().filter(|topic| topic.heading.is_some()).count();
    let taken = count_words(&report.synthesis()) + cells * WORDS_PER_CELL;
    let words = role.job.report_spec.words.map(|words| words.saturating_sub(taken).max(words / 3));
    let parts = chapters.into_iter().flat_map(|chapter| {
        let words = words.map(|words| words * chapter.findings().count() / total.max(1));
        Part {
            heading: Some(chapter.heading).filter(|heading| !heading.is_empty()),
            topics: chapter.topics,
            words,
        }
        .split(role)
    });
    let parts: Vec<Part> = parts.collect();
    let write = async |part: &Part| {
        reviewer::check_and_revise(role, part.write(role).await, part, open_questions, revisions.min(1)).await
    };
    for (part, written) in parts.iter().zip(join_all(parts.iter().map(write)).await) {
        report.removed.extend(written.removed);
        for Section { heading, claims } in written.sections {
            let heading = part.heading.clone().unwrap_or(heading);
            match report.sections.last_mut() {
                Some(last) if last.heading == heading => last.claims.extend(claims),
                _ => report.sections.push(Section { heading, claims }),
            }
        }
    }
    report
}

/// The person's headings, or else those of a comparison, or else the model's.
async fn outline(role: &RoleContext<'_>, topics: &[Topic]) -> Vec<Chapter> {
    let given = &role.job.report_spec.outline;
    let planned = topics.iter().filter(|topic| topic.heading.is_some()).count();
    if given.is_empty() && planned * 2 > topics.len() {
        return arrange(&[], topics, |_, _| None);
    }
    // An item is a finding, or a whole topic where there are too many findings to list.
    let by_finding = whole(topics).findings().count() <= MAX_OUTLINED_ITEMS;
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
    let fits =
        items.len() <= MAX_OUTLINED_ITEMS && estimate_tokens(&listed) <= role.room::<OutlineReply>() * 2 / 3;
    let fixed = if given.is_empty() {
        String::new()
    } else {
        format!("Use exactly these headings: {}\n", given.join("; "))
    };
    let prompt = |room| format!("Items:\n{listed}\n{fixed}{}", role.report_spec(room / 4));
    let mut proposed = match fits && items.len() > 1 {
        true => {
            role.or_warn(role.ask::<OutlineReply>(prompt).await).map(|form| form.outline).unwrap_or_default()
        }
        false => vec![],
    };
    proposed.retain(|own| !own.heading.trim().is_empty());
    if given.is_empty() && proposed.is_empty() {
        // Each question heads its own section, unless that would make very many.
        let is_sectioned = planned > 0 || (2..=MAX_HEADINGS).contains(&topics.len());
        let whole = || vec![Chapter { heading: String::new(), topics: topics.to_vec() }];
        return if is_sectioned { arrange(&[], topics, |_, _| None) } else { whole() };
    }
    let mut headings = given.clone();
    if given.is_empty() {
        proposed.truncate(MAX_HEADINGS);
        proposed.iter_mut().for_each(|own| own.heading = checker::plain_heading(role, &own.heading, &listed));
        headings.extend(proposed.iter().map(|own| own.heading.clone()));
    }
    arrange(&headings, topics, |topic, finding| {
        let number =
            items.iter().position(|(place, _)| *place == (topic, if by_finding { finding } else { 0 }))? + 1;
        let own = proposed.iter().find(|own| own.items.contains(&number))?;
        headings.iter().position(|heading| heading.eq_ignore_ascii_case(own.heading.trim()))
    })
}
