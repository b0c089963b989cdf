//! The fields of `output_schema`: the subtasks that they call for, and what those found.
//!
//! A list of objects has a subtask that finds its items, and a `for_each` over them for each further property.

use inquiro_evidence::measure::qualify;
use inquiro_evidence::{Code, Finding, Notice, evidence_text};
use inquiro_report::output::{self, Field, FieldStatus};
use inquiro_report::{Disagreement, FilledField, TableData};
use inquiro_text::figures::only_amount;
use inquiro_text::{slug, term_set};
use serde_json::Value;

use super::{Job, Subtask, SubtaskStatus};
use crate::plan::{self, Boundaries, Priority, SubtaskSpec, nesting, question, template};
use crate::step::as_text;

/// Stands for the item while a question is escaped.
const ITEM_MARK: &str = "\u{fffc}";

impl Job {
    pub(super) fn fields(&self) -> Vec<Field> {
        self.request
            .output_schema
            .iter()
            .flat_map(|schema| output::fields(schema).unwrap_or_default())
            .collect()
    }

    /// None in a job over one document, which is then the subject.
    fn subject_of_fields(&self) -> Option<String> {
        let (query, sources) = (&self.request.query, self.request.sources());
        let is_one_document = sources.documents.as_ref().is_some_and(|ids| ids.len() == 1)
            && !sources.uses_web()
            && sources.connectors().is_empty();
        (!is_one_document)
            .then(|| inquiro_text::names::subject_name(query).unwrap_or(question::subject(query)))
    }

    /// Whether it asks for a field of a named subject in the words that `add_fields` gives it, and not in a person's own.
    pub(super) fn asks_for_field(&self, spec: &SubtaskSpec) -> bool {
        let Some(subject) = self.subject_of_fields() else { return false };
        self.fields()
            .iter()
            .any(|field| template::escape(&field.question(Some(&subject))) == spec.description)
    }

    pub(super) fn is_field(&self, name: &str) -> bool {
        self.plan.fields.iter().chain(self.plan.columns.values().flatten()).any(|own| own == name)
    }

    /// Whether it finds a field's value, or one in a list of objects.
    pub(super) fn fills_field(&self, subtask: &Subtask) -> bool {
        let is_column = |name: &String| self.plan.columns.values().flatten().any(|column| column == name);
        let is_plain =
            |name: &String| self.plan.fields.contains(name) && !self.plan.columns.contains_key(name);
        subtask.spec.produces.iter().any(is_plain)
            || self.parent_of(subtask).is_some_and(|parent| parent.spec.produces.iter().any(is_column))
    }

    /// What it is to list, if it finds the items of a list of objects.
    pub(super) fn items_wanted(&self, subtask: &Subtask) -> Option<String> {
        let name = subtask.spec.produces.iter().find(|name| self.plan.columns.contains_key(*name))?;
        self.fields().get(self.plan.fields.iter().position(|own| own == name)?)?.items_wanted()
    }

    pub(super) fn add_fields(&mut self) {
        let subject = self.subject_of_fields();
        for field in self.fields() {
            let question = match field.columns.is_empty() {
                true => field.question(subject.as_deref()),
                false => field.question_for_items(&self.request.query).to_owned(),
            };
            let name = self.product_for(field.path.join("_"), &field, plan::direct_subtask(&question));
            self.plan.fields.push(name.clone());
            if !field.columns.is_empty() {
                self.plan.columns.insert(name.clone(), vec![]);
            }
            for column in field.columns.iter().skip(1) {
                let description = template::escape(&column.question(Some(ITEM_MARK)));
                let contract = SubtaskSpec {
                    description: description.replace(ITEM_MARK, &format!("{{{}}}", nesting::ITEM)),
                    boundaries: Boundaries { in_scope: vec![column.label()], out_of_scope: vec![] },
                    for_each: Some(name.clone()),
                    ..SubtaskSpec::default()
                };
                let product = self.product_for(format!("{name}_{}", column.path.join("_")), column, contract);
                self.plan.columns.entry(name.clone()).or_default().push(product);
            }
        }
    }

    /// Gives a field a subtask, unless the plan already has a product of its name.
    fn product_for(&mut self, mut name: String, field: &Field, contract: SubtaskSpec) -> String {
        let is_planned =
            |name: &String| self.subtasks.iter().any(|subtask| subtask.spec.produces.contains(name));
        if !is_planned(&name)
            && is_planned(&slug(&name))
            && (self.request.plan.is_some() || self.plan.version > 0)
        {
            name = slug(&name);
        }
        if self.is_field(&name) || !is_planned(&name) {
            name = self
                .unused_name(Some(slug(&name)).filter(|name| !name.is_empty()).as_deref().unwrap_or("field"));
            let priority = Some(if field.is_required { Priority::Critical } else { Priority::Optional });
            self.push_subtask(
                SubtaskSpec { id: name.clone(), produces: vec![name.clone()], priority, ..contract }
                    .completed(),
            );
        }
        self.plan.must_answer.extend(field.is_required.then(|| name.clone()));
        name
    }

    /// Each item of the list `name` that was researched, with the product for each further column, if it has one.
    fn item_products(&self, name: &str) -> Vec<(Value, Vec<&str>)> {
        let product = |column: &String, item: &Value| {
            let parent = self.attempts(column).next()?;
            let place = parent.spec.produces.iter().position(|own| own == column)?;
            self.children(parent)
                .find(|child| child.run.item.as_ref() == Some(item))?
                .spec
                .produces
                .get(place)
        };
        let columns = self.plan.columns.get(name).map(Vec::as_slice).unwrap_or_default();
        let row = |item: Value| {
            let products =
                columns.iter().map(|column| product(column, &item).map_or("", String::as_str)).collect();
            (item, products)
        };
        self.items(name).into_iter().map(row).collect()
    }

    pub(super) fn table_of_items(&self) -> Option<TableData<'_>> {
        let (field, name) =
            self.fields().into_iter().zip(&self.plan.fields).find(|(field, _)| field.columns.len() > 1)?;
        let row = |(item, products): (Value, Vec<&str>)| {
            (as_text(&item), products.into_iter().map(|product| self.findings_for(product)).collect())
        };
        let rows = Vec::from_iter(self.item_products(name).into_iter().map(row));
        let columns = field.columns[1..].iter().map(Field::label).collect();
        (!rows.is_empty()).then_some(TableData { columns, rows, is_comparison: true })
    }

    pub(super) fn filled_fields(&self, disagreements: &[Disagreement]) -> Option<Vec<FilledField<'_>>> {
        let fields = output::fields(self.request.output_schema.as_ref()?).ok()?;
        let fill = |(index, field): (usize, Field)| {
            let name = self.plan.fields.get(index).map_or("", String::as_str);
            if field.columns.is_empty() {
                return self.filled(field, name, disagreements);
            }
            let findings = self.findings_for(name);
            let row = |(item, products): (Value, Vec<&str>)| {
                let (key, item) = (field.columns[0].clone(), as_text(&item));
                let names_it =
                    |own: &&Finding| own.answer.as_ref().is_some_and(|answer| answer.contains(&item));
                let findings =
                    Vec::from_iter(findings.iter().copied().find(names_it).or(findings.first().copied()));
                let value = key.value(&[&item]);
                let status = if value.is_some() { FieldStatus::Found } else { FieldStatus::Error };
                let cells = field.columns[1..].iter().zip(products);
                let cells =
                    cells.map(|(column, product)| self.filled(column.clone(), product, disagreements));
                [FilledField { field: key, status, value, findings, rows: vec![] }]
                    .into_iter()
                    .chain(cells)
                    .collect()
            };
            let rows: Vec<Vec<FilledField>> = self.item_products(name).into_iter().map(row).collect();
            let status = if rows.is_empty() { self.why_empty(name) } else { FieldStatus::Found };
            FilledField { field, status, value: None, findings, rows }
        };
        Some(fields.into_iter().enumerate().map(fill).collect())
    }

    fn filled(&self, field: Field, name: &str, disagreements: &[Disagreement]) -> FilledField<'_> {
        let mut findings = self.findings_for(name);
        findings.retain(|finding| !finding.is_partial);
        let is_disputed = disagreements.iter().any(|disagreement| disagreement.requirement == name);
        if !field.is_list() && !is_disputed {
            let best = findings.iter().find(|finding| finding.answer.is_some()).or(findings.first());
            findings = Vec::from_iter(best.copied());
        }
        let answer =
            |finding: &&Finding| {
                let is_sure = |answer: &&str| {
                    !finding.is_answer_guessed || field.is_list() || self.is_only_name(answer, &finding.claim)
                };
                let marked = finding.answer.as_deref().filter(is_sure);
                match marked {
                    // A table gives its scale once, above its figures.
                    _ if field.is_number() => {
                        let answer = qualify(marked.or_else(|| only_amount(&finding.claim))?, &finding.spans);
                        Some(field.with_scale(
                            answer,
                            &format!("{}\n{}", finding.claim, evidence_text(&finding.spans)),
                        ))
                    }
                    _ => marked.or((!field.is_list()).then_some(&finding.claim)).map(str::to_owned),
                }
            };
        let answers: Option<Vec<String>> = findings.iter().map(answer).collect();
        let value =
            answers.and_then(|answers| field.value(&Vec::from_iter(answers.iter().map(String::as_str))));
        let status = match () {
            () if is_disputed => FieldStatus::Conflict,
            () if findings.is_empty() => self.why_empty(name),
            () if value.is_none() => FieldStatus::Error,
            () => FieldStatus::Found,
        };
        FilledField {
            field,
            status,
            value: value.filter(|_| status == FieldStatus::Found),
            findings,
            rows: vec![],
        }
    }

    /// Whether `claim` names nothing else that the query does not.
    fn is_only_name(&self, name: &str, claim: &str) -> bool {
        let (asked, mut names) = (term_set(&self.request.query), inquiro_text::names::names(claim));
        names.retain(|own| !term_set(own).is_subset(&asked));
        names == [name]
    }

    fn why_empty(&self, name: &str) -> FieldStatus {
        let was_stopped = |own: &Subtask| {
            matches!(
                own.run.reason.as_ref().and_then(Notice::known_code),
                Some(Code::BudgetExhausted | Code::FinishedEarly)
            )
        };
        match () {
            () if self.attempts(name).any(|own| own.status == SubtaskStatus::Failed) => FieldStatus::Error,
            () if self.attempts(name).all(was_stopped) => FieldStatus::Skipped,
            () => FieldStatus::NotFound,
        }
    }
}
