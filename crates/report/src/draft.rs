//! What a writer hands over: a tree of sections, blocks and claims.

use std::collections::HashSet;

use inquiro_evidence::conflict::repeats;
use inquiro_evidence::{Finding, Notice, Span};
use inquiro_text::{count_words, term_set};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{DraftClaim, Topic};

const CLAIMS_PER_PARAGRAPH: usize = 5;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Draft {
    /// Empty where the question serves.
    pub title: String,
    /// A few words that answer the question.
    pub answer: Option<DraftClaim>,
    /// The summary, which gives the answer before the sections argue it.
    pub opening: Section,
    pub sections: Vec<Section>,
    /// Every claim is a source's own words.
    pub is_quotations: bool,
    /// The sections only list the findings. A long report is put into prose once, when research has stopped.
    pub is_provisional: bool,
    /// It was written again at a person's wish, so it may leave findings out.
    pub is_new_version: bool,
    pub removed: Vec<RemovedClaim>,
    /// The parts of the question, where a reviewer has read the report against them.
    pub parts: Vec<AskedPart>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Section {
    pub heading: String,
    pub blocks: Vec<Block>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub shape: Shape,
    /// A paragraph has one. A list has one for each item, and a table one for each cell, row by row.
    pub items: Vec<Vec<DraftClaim>>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    #[default]
    Paragraph,
    Bullets,
    /// What stands inside a step follows it as a block of its own, and the next steps then count on.
    Steps {
        counts_on: bool,
    },
    /// `corner` heads the labels of the rows.
    Table {
        corner: String,
        columns: Vec<String>,
        rows: Vec<String>,
    },
    Code {
        language: String,
    },
}

/// A claim that failed its checks twice.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RemovedClaim {
    pub text: String,
    #[serde(flatten)]
    pub reason: Notice,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AskedPart {
    pub question: String,
    pub is_answered: bool,
}

impl Block {
    pub fn claims(&self) -> impl Iterator<Item = &DraftClaim> {
        self.items.iter().flatten()
    }

    pub fn is_table(&self) -> bool {
        matches!(self.shape, Shape::Table { .. })
    }
}

impl Section {
    /// In paragraphs of even length, so that the last is not one stray sentence.
    pub fn of(heading: impl Into<String>, claims: Vec<DraftClaim>) -> Self {
        let size = claims.len().div_ceil(claims.len().div_ceil(CLAIMS_PER_PARAGRAPH).max(1)).max(1);
        let paragraph =
            |claims: &[DraftClaim]| Block { shape: Shape::Paragraph, items: vec![claims.to_vec()] };
        Self { heading: heading.into(), blocks: claims.chunks(size).map(paragraph).collect() }
    }

    /// Its sentences and cells.
    pub fn claims(&self) -> impl Iterator<Item = &DraftClaim> {
        self.blocks.iter().flat_map(Block::claims)
    }

    pub fn claims_mut(&mut self) -> impl Iterator<Item = &mut DraftClaim> {
        self.blocks.iter_mut().flat_map(|block| &mut block.items).flatten()
    }

    /// On one line.
    pub fn text(&self) -> String {
        Vec::from_iter(self.claims().map(DraftClaim::statement)).join(" ")
    }
}

impl Draft {
    pub const OTHER_FINDINGS: &str = "Other findings";

    /// The findings as they stand, under their questions. It is what is left when no writer can work.
    pub fn of_topics(topics: &[Topic]) -> Self {
        let section = |topic: &Topic| {
            let heading = if topics.len() > 1 { topic.question.as_str() } else { "" };
            Section::of(heading, topic.findings.iter().map(DraftClaim::of).collect())
        };
        Self { sections: topics.iter().map(section).collect(), ..Self::default() }
    }

    /// In the order in which they are read.
    pub fn all_sections(&self) -> impl Iterator<Item = &Section> {
        [&self.opening].into_iter().chain(&self.sections)
    }

    pub fn all_sections_mut(&mut self) -> impl Iterator<Item = &mut Section> {
        [&mut self.opening].into_iter().chain(&mut self.sections)
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.all_sections().flat_map(|section| &section.blocks)
    }

    /// Its sentences and cells.
    pub fn claims(&self) -> impl Iterator<Item = &DraftClaim> {
        self.blocks().flat_map(Block::claims)
    }

    pub fn is_empty(&self) -> bool {
        self.claims().next().is_none()
    }

    pub fn cites_anything(&self) -> bool {
        self.claims().any(|claim| !claim.spans.is_empty())
    }

    /// The passages that it cites and that none of the findings does, each once.
    pub fn spans_beside<'a>(&self, findings: impl IntoIterator<Item = &'a Finding>) -> Vec<Span> {
        let mut seen: HashSet<_> =
            findings.into_iter().flat_map(|finding| &finding.spans).map(Span::key).collect();
        self.claims().flat_map(|claim| &claim.spans).filter(|span| seen.insert(span.key())).cloned().collect()
    }

    /// Its claims keep their spans, and drop their copies of the findings.
    pub fn without_findings(&self) -> Self {
        let mut bare = Self { removed: vec![], ..self.clone() };
        bare.answer.iter_mut().for_each(|answer| answer.findings.clear());
        bare.all_sections_mut()
            .flat_map(Section::claims_mut)
            .for_each(|claim| (claim.findings, claim.verdict) = (vec![], None));
        bare
    }

    /// The text that the evaluator judges.
    pub fn synthesis(&self) -> String {
        Vec::from_iter(self.answer.iter().chain(self.claims()).map(DraftClaim::statement)).join("\n")
    }

    /// Without its title.
    pub fn words(&self) -> usize {
        let labels = self.blocks().flat_map(|block| match &block.shape {
            Shape::Table { corner, columns, rows } => {
                Vec::from_iter(columns.iter().chain(rows).chain([corner]))
            }
            _ => vec![],
        });
        let headings = self.sections.iter().map(|section| &section.heading);
        self.claims()
            .map(|claim| &claim.text)
            .chain(headings)
            .chain(labels)
            .map(|text| count_words(text))
            .sum()
    }

    /// Adds each topic that no claim cites, so that a requirement counted as met is in the report.
    pub fn restore_uncited(&mut self, topics: &[Topic]) {
        let cited: Vec<&Finding> = self.claims().flat_map(|claim| &claim.findings).collect();
        // A digest quotes a passage once, however many topics found it.
        let is_quoted =
            |own: &Span| cited.iter().flat_map(|other| &other.spans).any(|other| other.overlaps(own));
        let is_cited = |finding: &Finding| {
            cited.iter().any(|other| other.claim == finding.claim)
                || self.is_quotations && finding.spans.iter().any(is_quoted)
        };
        let uncited = topics.iter().filter(|topic| !topic.findings.iter().any(is_cited));
        let claims: Vec<DraftClaim> = uncited.flat_map(|topic| &topic.findings).map(DraftClaim::of).collect();
        self.drop_empty();
        if claims.is_empty() {
            return;
        }
        let earlier = self.sections.pop_if(|last| last.heading == Self::OTHER_FINDINGS);
        let heading = if self.sections.is_empty() { "" } else { Self::OTHER_FINDINGS };
        let mut restored = Section::of(heading, claims);
        restored.blocks.splice(..0, earlier.into_iter().flat_map(|section| section.blocks));
        self.sections.push(restored);
    }

    /// Sections that are written apart can say the same.
    pub fn drop_repeats(&mut self) {
        let mut said = Vec::new();
        for claims in self
            .all_sections_mut()
            .flat_map(|section| &mut section.blocks)
            .filter(|block| !block.is_table())
            .flat_map(|block| &mut block.items)
        {
            claims.retain(|claim| {
                let own = (claim.text.clone(), term_set(&claim.text));
                let is_new = !said.iter().any(|earlier: &(String, _)| {
                    earlier.0 == own.0 || repeats((&earlier.0, &earlier.1), (&own.0, &own.1))
                });
                said.extend(is_new.then_some(own));
                is_new
            });
        }
        self.drop_empty();
    }

    pub(crate) fn drop_empty(&mut self) {
        for section in self.all_sections_mut() {
            section.blocks.retain(|block| block.claims().next().is_some());
            for block in section.blocks.iter_mut().filter(|block| !block.is_table()) {
                block.items.retain(|item| !item.is_empty());
            }
        }
        self.sections.retain(|section| !section.blocks.is_empty());
    }
}
