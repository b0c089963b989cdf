//! A comparison as a plan: one subtask for each aspect of each entity.

use inquiro_text::{shorten, slug, term_set, unique_name};
use serde::{Deserialize, Serialize};

use super::{Boundaries, SubtaskSpec, template};
use crate::depth::Depth;

const MAX_ASPECTS: usize = 12;
const MAX_RIVALS_OUT_OF_SCOPE: usize = 8;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    pub entities: Vec<String>,
    pub aspects: Vec<String>,
    /// The product of each cell, entity by entity.
    pub products: Vec<Vec<String>>,
    /// Entities and aspects that did not fit.
    pub omitted: Vec<String>,
}

impl Grid {
    /// None unless there are two things to compare and something to compare them by.
    pub fn plan<S: AsRef<str>>(
        entities: &[S],
        aspects: &[S],
        depth: Depth,
    ) -> Option<(Self, Vec<SubtaskSpec>)> {
        let (mut entities, mut aspects) = (distinct(entities), distinct(aspects));
        if entities.len() < 2 || aspects.is_empty() {
            return None;
        }
        let mut omitted = aspects.split_off(aspects.len().min(MAX_ASPECTS));
        let max_cells = depth.pick([60, 150, 400]);
        omitted.extend(entities.split_off(entities.len().min(max_cells / aspects.len())));
        let (mut specs, mut products) = (Vec::<SubtaskSpec>::new(), Vec::new());
        for entity in &entities {
            for aspect in &aspects {
                let scope = |entity: &String| format!("{entity} {aspect}");
                let base = Some(slug(&scope(entity))).filter(|name| !name.is_empty());
                let rivals = entities.iter().filter(|other| *other != entity).take(MAX_RIVALS_OUT_OF_SCOPE);
                let spec = SubtaskSpec {
                    id: unique_name(base.as_deref().unwrap_or("cell"), |name| {
                        specs.iter().any(|s| s.id == name)
                    }),
                    description: template::escape(&aspect_question(entity, aspect)),
                    boundaries: Boundaries {
                        in_scope: vec![scope(entity)],
                        out_of_scope: rivals.map(scope).collect(),
                    },
                    ..SubtaskSpec::default()
                };
                specs.push(spec.completed());
            }
            products.push(specs[specs.len() - aspects.len()..].iter().map(|spec| spec.id.clone()).collect());
        }
        Some((Self { entities, aspects, products, omitted }, specs))
    }

    /// The grid that the questions of its cells now make, after a person has edited them. None if they make none.
    pub fn following(self, specs: &[SubtaskSpec]) -> Option<Self> {
        let mut cells: Vec<(String, String, &String)> = Vec::new();
        for (entity, row) in self.entities.iter().zip(&self.products) {
            for (aspect, product) in self.aspects.iter().zip(row) {
                let Some(spec) = specs.iter().find(|spec| spec.produces.contains(product)) else { continue };
                let (entity, aspect) =
                    labels_in(&template::fill(&spec.description, |_| None), entity, aspect)?;
                cells.push((entity, aspect, product));
            }
        }
        let entities = distinct(&Vec::from_iter(cells.iter().map(|(entity, ..)| entity)));
        let aspects = distinct(&Vec::from_iter(cells.iter().map(|(_, aspect, _)| aspect)));
        let product = |entity: &String, aspect: &String| {
            cells.iter().find(|cell| (&cell.0, &cell.1) == (entity, aspect)).map(|cell| cell.2.clone())
        };
        let row = |entity: &String| aspects.iter().map(|aspect| product(entity, aspect)).collect();
        let products = entities.iter().map(row).collect::<Option<_>>()?;
        (entities.len() > 1 && cells.len() == entities.len() * aspects.len()).then_some(Self {
            entities,
            aspects,
            products,
            omitted: self.omitted,
        })
    }

    /// The aspect that `product` is a cell of.
    pub fn aspect_of(&self, product: &str) -> Option<&str> {
        let column = self.products.iter().find_map(|row| row.iter().position(|cell| cell == product))?;
        self.aspects.get(column).map(String::as_str)
    }
}

fn distinct<S: AsRef<str>>(names: &[S]) -> Vec<String> {
    let mut kept: Vec<String> = Vec::new();
    for name in names.iter().map(|name| shorten(name.as_ref().trim_start_matches("their "), 100)) {
        if !term_set(&name).is_empty() && !kept.iter().any(|known| known.eq_ignore_ascii_case(&name)) {
            kept.push(name);
        }
    }
    kept
}

/// The entity and the aspect that `question` asks for, where it has kept at least one of the two.
fn labels_in(question: &str, entity: &str, aspect: &str) -> Option<(String, String)> {
    const BLANK: &str = "\0";
    let filled_in = |form: String| {
        let (before, after) = form.split_once(BLANK)?;
        question.strip_prefix(before)?.strip_suffix(after).map(str::to_owned)
    };
    let other_aspect = || {
        let plural = aspect_question(entity, &format!("{BLANK}s")).replace(&format!("{BLANK}s"), BLANK);
        filled_in(aspect_question(entity, BLANK)).or_else(|| filled_in(plural))
    };
    match filled_in(aspect_question(BLANK, aspect)) {
        Some(entity) => Some((entity, aspect.into())),
        None => Some((entity.into(), other_aspect()?)),
    }
}

pub fn aspect_question(entity: &str, aspect: &str) -> String {
    match aspect {
        "date" | "age" => format!("What date is given for {entity}?"),
        "size" => format!("How large is {entity}?"),
        plural if plural.ends_with('s') && !plural.ends_with("ss") => {
            format!("What are the {plural} of {entity}?")
        }
        single => format!("What is the {single} of {entity}?"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_does_not_fit_is_named() {
        let entities: Vec<String> = (0..32).map(|n| format!("Yard {n}")).collect();
        let aspects = ["revenue", "Revenue", "staff"].map(String::from);
        let (grid, specs) = Grid::plan(&entities, &aspects, Depth::Quick).unwrap();
        assert_eq!((specs.len(), &grid.omitted), (60, &vec!["Yard 30".to_owned(), "Yard 31".into()]));
        assert_eq!(grid.aspect_of("yard_3_staff"), Some("staff"));
        assert!(Grid::plan(&["Alder"], &["price"], Depth::Quick).is_none());
    }
}
