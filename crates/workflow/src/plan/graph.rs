//! Validates a plan, and works out what waits for what.

use std::collections::{HashMap, HashSet};

use inquiro_evidence::Notice;
use petgraph::Direction::{Incoming, Outgoing};
use petgraph::algo::{astar, kosaraju_scc, toposort};
use petgraph::graph::{DiGraph, NodeIndex};

use super::{SubtaskKind, SubtaskSpec};
use crate::limits::check_name;

/// An acyclic graph over subtasks, which it knows by their position in the plan.
#[derive(Debug, Clone, Default)]
pub struct Graph {
    edges: DiGraph<(), ()>,
    order: Vec<usize>,
    waves: Vec<u32>,
    chains: Vec<u32>,
    producers: HashMap<String, Vec<usize>>,
}

impl Graph {
    pub fn of_specs(specs: &[SubtaskSpec]) -> Result<Self, Notice> {
        if specs.is_empty() {
            return Err(invalid("the plan has no subtasks"));
        }
        Self::new(&specs.iter().map(|spec| (spec, 1)).collect::<Vec<_>>(), &[])
    }

    /// Takes each subtask with its iteration: none waits for a producer that was added after it ran.
    /// A parent waits for its children, which `parents` gives as positions with their parent's id.
    pub fn new(subtasks: &[(&SubtaskSpec, u32)], parents: &[(usize, &str)]) -> Result<Self, Notice> {
        let specs: Vec<&SubtaskSpec> = subtasks.iter().map(|(spec, _)| *spec).collect();
        let positions = index_ids(&specs)?;
        let producers = index_products(&specs)?;
        let mut edges = DiGraph::new();
        let nodes: Vec<NodeIndex> = specs.iter().map(|_| edges.add_node(())).collect();
        for (position, (spec, iteration)) in subtasks.iter().enumerate() {
            let mut earlier = Vec::new();
            for id in &spec.dependencies {
                let unknown = || invalid(format!("subtask `{}` depends on unknown id `{id}`", spec.id));
                earlier.push(*positions.get(id.as_str()).ok_or_else(unknown)?);
            }
            for name in &spec.consumes {
                let unknown =
                    || invalid(format!("subtask `{}` consumes `{name}`, which nothing produces", spec.id));
                let all = producers.get(name).ok_or_else(unknown)?;
                earlier.extend(all.iter().filter(|producer| subtasks[**producer].1 <= *iteration));
            }
            earlier.sort_unstable();
            earlier.dedup();
            edges.extend_with_edges(earlier.iter().map(|from| (nodes[*from], nodes[position])));
        }
        for (child, parent) in parents {
            let parent = positions.get(parent).filter(|parent| subtasks[*child].1 <= subtasks[**parent].1);
            edges.extend_with_edges(parent.map(|parent| (nodes[*child], nodes[*parent])));
        }
        let order = toposort(&edges, None).map_err(|_| cycle_error(&edges, &specs))?;
        let waves = longest_paths(&edges, order.iter(), Incoming);
        let chains = longest_paths(&edges, order.iter().rev(), Outgoing);
        Ok(Self { edges, order: order.iter().map(|node| node.index()).collect(), waves, chains, producers })
    }

    pub fn has_edges(&self) -> bool {
        self.edges.edge_count() > 0
    }

    /// Every subtask, each after all that it waits for.
    pub fn order(&self) -> &[usize] {
        &self.order
    }

    pub fn waits_for(&self, position: usize) -> impl Iterator<Item = usize> {
        self.edges.neighbors_directed(NodeIndex::new(position), Incoming).map(|node| node.index())
    }

    /// The longest distance from a root.
    pub fn wave(&self, position: usize) -> u32 {
        self.waves[position]
    }

    /// The length of the longest chain that waits for this subtask.
    pub fn remaining_chain(&self, position: usize) -> u32 {
        self.chains[position]
    }

    /// The subtasks that produce `name`, in plan order.
    pub fn producers(&self, name: &str) -> &[usize] {
        self.producers.get(name).map_or(&[], Vec::as_slice)
    }
}

fn invalid(message: impl AsRef<str>) -> Notice {
    Notice::new("invalid_plan", message)
}

fn index_ids<'a>(specs: &[&'a SubtaskSpec]) -> Result<HashMap<&'a str, usize>, Notice> {
    let mut positions = HashMap::new();
    for (position, spec) in specs.iter().enumerate() {
        check_name("a subtask's `id`", &spec.id).map_err(|error| invalid(error.message))?;
        if spec.description.trim().is_empty() {
            return Err(invalid(format!("subtask `{}` has an empty description", spec.id)));
        }
        if positions.insert(spec.id.as_str(), position).is_some() {
            return Err(invalid(format!("duplicate subtask id `{}`", spec.id)));
        }
    }
    Ok(positions)
}

fn index_products(specs: &[&SubtaskSpec]) -> Result<HashMap<String, Vec<usize>>, Notice> {
    let mut producers: HashMap<String, Vec<usize>> = HashMap::new();
    for (position, spec) in specs.iter().enumerate() {
        for name in &spec.produces {
            check_name("a product's name", name).map_err(|error| invalid(error.message))?;
            let earlier = producers.entry(name.clone()).or_default();
            // A sub-goal is checked against all that is still open.
            let tries_again =
                spec.target_gap.as_ref().is_some_and(|gap| gap == name || spec.kind == SubtaskKind::Group);
            if let Some(first) = earlier.first().filter(|_| !tries_again) {
                let first = &specs[*first].id;
                return Err(invalid(format!("`{name}` has two producers, `{first}` and `{}`", spec.id)));
            }
            earlier.push(position);
        }
    }
    Ok(producers)
}

fn longest_paths<'a>(
    edges: &DiGraph<(), ()>,
    order: impl Iterator<Item = &'a NodeIndex>,
    from: petgraph::Direction,
) -> Vec<u32> {
    let mut lengths = vec![0; edges.node_count()];
    for node in order {
        let longest = edges.neighbors_directed(*node, from).map(|other| lengths[other.index()] + 1).max();
        lengths[node.index()] = longest.unwrap_or(0);
    }
    lengths
}

fn cycle_error(edges: &DiGraph<(), ()>, specs: &[&SubtaskSpec]) -> Notice {
    let cycle = kosaraju_scc(edges).into_iter().find_map(|component| {
        let start = *component.iter().min()?;
        let members: HashSet<NodeIndex> = component.into_iter().collect();
        let closes = |node: NodeIndex| members.contains(&node) && edges.contains_edge(node, start);
        let (_, mut path) = astar(edges, start, closes, |_| 1, |_| 0)?;
        path.push(start);
        Some(path)
    });
    let ids: Vec<&str> = cycle.iter().flatten().map(|node| specs[node.index()].id.as_str()).collect();
    invalid(format!("the plan has a cycle: {}", ids.join(" -> ")))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::plan::PlanInput;

    fn graph(subtasks: Value) -> Result<Graph, String> {
        let plan: PlanInput =
            serde_json::from_value(json!({"subtasks": subtasks})).map_err(|e| e.to_string())?;
        Graph::of_specs(&plan.specs()).map_err(|error| error.message)
    }

    #[test]
    fn a_wave_is_the_longest_distance_from_a_root() {
        let graph = graph(json!([
            {"id": "d", "description": "{a} and {c}"},
            {"id": "a", "description": "root"},
            {"id": "b", "description": "x", "dependencies": ["a"], "produces": ["bee"]},
            {"id": "c", "description": "x", "consumes": ["bee"]},
        ]))
        .unwrap();
        assert_eq!(graph.waves, [3, 0, 1, 2]);
        assert_eq!(graph.chains, [0, 3, 2, 1]);
    }

    #[test]
    fn each_fault_is_named() {
        let task = |id: &str, description: &str| json!({"id": id, "description": description});
        for (subtasks, expected) in [
            (
                json!([task("z", "{c}"), task("a", "{c}"), task("b", "{a}"), task("c", "{b}")]),
                "a -> b -> c -> a",
            ),
            (json!([task("a", "{a}")]), "cycle: a -> a"),
            (json!([task("a", "x"), task("a", "y")]), "duplicate subtask id `a`"),
            (json!([task("a", "{ghost}")]), "consumes `ghost`, which nothing produces"),
            (json!([{"id": "a", "description": "x", "dependencies": ["b"]}]), "unknown id `b`"),
            (json!([task("a", "x"), {"id": "b", "description": "y", "produces": ["a"]}]), "two producers"),
            (json!([{"id": "a", "description": "x", "suggested_tools": ["shell"]}]), "`shell`"),
            (json!([{"id": "a", "description": "x", "consume": ["b"]}]), "unknown field `consume`"),
            (json!([task("a", " ")]), "empty description"),
            (json!([]), "no subtasks"),
        ] {
            let error = graph(subtasks).unwrap_err();
            assert!(error.contains(expected), "{error}");
        }
    }
}
