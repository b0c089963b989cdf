//! Takes failed claims out of a draft, and leaves no sentence that leans on one.

use std::sync::LazyLock;

use inquiro_evidence::Notice;
use inquiro_text::{capitalise, pattern};
use regex::Regex;

use crate::{Draft, DraftClaim, RemovedClaim};

static CONNECTIVE: LazyLock<Regex> = LazyLock::new(|| {
    let words = "However|Therefore|Thus|Hence|Moreover|Furthermore|Also|Instead|Still|Likewise|Similarly|Nevertheless\
        |Consequently|Meanwhile|In addition|In contrast|By contrast|As a result|For example|For instance|Even so";
    pattern(&format!("^(?:(?:{words}),|But|And|Yet,?|So) "))
});
static REFERS_BACK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:It|Its|They|Their|He|She|His|Her|This|That|These|Those|Both|Such|Neither|Otherwise|The (?:former|latter|same)|\w+ (?:it|them|this|that|these|those))\b",
    )
});

impl Draft {
    pub fn remove_failed(&mut self) {
        let mut removed = Vec::new();
        for claims in
            self.all_sections_mut().flat_map(|section| &mut section.blocks).flat_map(|block| &mut block.items)
        {
            // Whether the sentence before was cited, if it was removed.
            let mut removed_before = None;
            claims.retain_mut(|claim| {
                let fault = claim.fault().cloned().or_else(|| detach(claim, removed_before?).err());
                removed_before = fault.is_some().then_some(!claim.spans.is_empty());
                removed.extend(fault.map(|reason| RemovedClaim { text: claim.statement(), reason }));
                removed_before.is_none()
            });
        }
        // Advice with no cited sentence left rests on nothing.
        if !self.cites_anything() {
            (self.title, self.opening, self.sections) = Default::default();
        }
        let answer = self.answer.take_if(|answer| answer.fault().is_some());
        removed.extend(
            answer.and_then(|own| Some(RemovedClaim { reason: own.fault()?.clone(), text: own.text })),
        );
        self.removed.extend(removed);
        self.drop_empty();
    }
}

/// Makes a sentence stand without the one before it, if it can. A writer's own remark after a cited
/// sentence is taken to be drawn from it. The words that it knows are English.
fn detach(claim: &mut DraftClaim, follows_cited: bool) -> Result<(), Notice> {
    if let Some(connective) = CONNECTIVE.find(&claim.text).filter(|_| claim.lead.is_empty()) {
        claim.text = capitalise(&claim.text[connective.end()..]);
    }
    match follows_cited && claim.spans.is_empty() || REFERS_BACK.is_match(&claim.text) {
        true => Err(Notice::new("follows_removed", "it rests on a sentence that was removed")),
        false => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Section;
    use crate::tests::finding;

    #[test]
    fn a_paragraph_still_reads_without_its_failed_sentences() {
        let sentence = |text: &str| DraftClaim {
            verdict: Some(if text.contains("gold") { Err(Notice::new("unsupported", "no")) } else { Ok(()) }),
            spans: if text.contains("wise") { vec![] } else { finding(text).spans },
            text: text.into(),
            ..DraftClaim::default()
        };
        let first = [
            "The Alder is old.",
            "The Birch is gold.",
            "It is fast.",
            "However, the Cedar is slow.",
            "It is red.",
        ];
        let sections =
            [&first[..], &["The quay is gold.", "Mooring there is wise.", "Leaving early is wise."]];
        let sections =
            sections.map(|texts| Section::of("Boats", texts.iter().copied().map(sentence).collect()));
        let mut draft = Draft { sections: sections.into(), ..Draft::default() };
        draft.remove_failed();
        assert_eq!(
            Vec::from_iter(draft.sections.iter().map(Section::text)),
            ["The Alder is old. The Cedar is slow. It is red.", "Leaving early is wise."]
        );
        let codes = Vec::from_iter(draft.removed.iter().map(|own| own.reason.code.as_str()));
        assert_eq!(codes, ["unsupported", "follows_removed", "unsupported", "follows_removed"]);
    }
}
