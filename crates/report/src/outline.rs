//! Puts findings under headings.

use inquiro_evidence::Finding;
use inquiro_text::{TermSet, term_set};

use crate::Topic;

/// A section that is yet to be written.
#[derive(Debug, Clone)]
pub struct Chapter {
    pub heading: String,
    pub topics: Vec<Topic>,
}

impl Chapter {
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.topics.iter().flat_map(|topic| &topic.findings)
    }
}

/// `chosen` gives the heading for a topic and one of its findings, both by position. Without one, a finding goes
/// where its topic or its words point, and otherwise to a last chapter of its topic's own.
pub fn arrange(
    headings: &[String],
    topics: &[Topic],
    chosen: impl Fn(usize, usize) -> Option<usize>,
) -> Vec<Chapter> {
    let words: Vec<TermSet> = headings.iter().map(|heading| term_set(heading)).collect();
    let closest = |text: &str| {
        let own = term_set(text);
        let share = |at: usize| words[at].intersection(&own).count() * 100 / words[at].len().max(1);
        (0..words.len()).rev().filter(|at| share(*at) > 0).max_by_key(|at| share(*at))
    };
    let chapter = |heading: &String| Chapter { heading: heading.clone(), topics: vec![] };
    let mut chapters: Vec<Chapter> = headings.iter().map(chapter).collect();
    for (topic_at, topic) in topics.iter().enumerate() {
        let own_heading = topic.heading.as_ref().unwrap_or(&topic.question);
        let by_name = headings.iter().position(|heading| heading == own_heading);
        let by_topic = by_name.or_else(|| closest(&topic.question));
        for (finding_at, finding) in topic.findings.iter().enumerate() {
            let at = chosen(topic_at, finding_at).or(by_topic).or_else(|| closest(&finding.claim));
            let at = at
                .or_else(|| chapters.iter().position(|known| known.heading == *own_heading))
                .unwrap_or_else(|| {
                    chapters.push(chapter(own_heading));
                    chapters.len() - 1
                });
            topic.add_to(&mut chapters[at].topics, finding);
        }
    }
    chapters.retain(|chapter| !chapter.topics.is_empty());
    chapters
}
