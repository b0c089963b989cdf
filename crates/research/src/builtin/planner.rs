//! Plans by rule: one subtask for each thing that a question asks.

use std::sync::LazyLock;

use inquiro_report::ReportSpec;
use inquiro_sources::passage::Passage;
use inquiro_text::names::names;
use inquiro_text::question::{Period, Question, Summary};
use inquiro_text::{capitalise, slug, term_set, unique_name};
use inquiro_workflow::plan::question::subject;
use inquiro_workflow::plan::wanted::Wanted;
use inquiro_workflow::plan::{
    self, Boundaries, Grid, MAX_GENERATED_SUBTASKS, PlanStep, Strategy, SubtaskSpec, parts, template,
};
use inquiro_workflow::request::JobRequest;
use inquiro_workflow::step::{Planning, Proposal};
use regex::Regex;

use super::facets;
use crate::JobContext;
use crate::focus::Focus;

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?i){text}")).expect("a fixed pattern")
}

static NEXT_QUESTION: LazyLock<Regex> = LazyLock::new(|| {
    let asks = "who|what|when|where|which|why|how";
    pattern(&format!(
        r"(?:\w[?？]\s+|[;；]\s*|,? and (?:also )?|\. (?:also,? )?)(?<next>(?:{asks})\b)|\w\? (?<other>(?-i:\p{{Lu}}))|？(?<unspaced>\w)|, (?<listed>(?:why|how)\b)"
    ))
});
static COMPARISONS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let aspects =
        r"(?:,? (?:in terms of|with respect to|with regard to|regarding|on|by|in|for) (?<aspects>.+))?";
    [
        r"^compare (?:the )?(?<aspects>.+?) of (?<things>.+ (?:and|with|to|vs\.?|versus) .+)$".to_owned(),
        format!(r"^(?:compare and contrast|compare|contrast|[^,.?]*\bcomparison of) (?<things>.+? (?:and|with|to|against|vs\.?|versus) .+?){aspects}$"),
        format!(r"\b(?:differences?|comparison|similarities|trade-?offs) between (?<things>.+? and .+?){aspects}$"),
        format!(r"^how (?:do|does|did) (?<things>.+? and .+?) (?:compare|differ){aspects}$"),
        format!(r"^how (?:do|does|did|is|are) (?<things>.+?) (?:compare|differ|different) (?:to|with|from) (?<other>.+?){aspects}$"),
        r"^(?<ask>(?:which|who|what)\b[^,:]+)[,:] (?<things>.+ or .+)$".to_owned(),
        r"^(?:are|were|do|did) (?:both )?(?<things>.+? and .+?) (?:both|(?:of|from|in) the same|have the same) (?<aspects>.+)$".to_owned(),
        format!(r"^(?<things>[^,:]{{1,60}}? (?:vs\.?|versus) [^:]+?){aspects}$"),
    ]
    .iter()
    .map(|text| pattern(text))
    .collect()
});
static LIST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:what (?:are|were|is|was)|list|give|describe|summari[sz]e) the (?<aspects>[^?]+? and [^?]+?) of (?<thing>.+)$",
    )
});
static THING_SEPARATOR: LazyLock<Regex> = LazyLock::new(|| pattern(r",? (?:and|or|vs\.?|versus) |, "));
static WEAK_SEPARATOR: LazyLock<Regex> = LazyLock::new(|| pattern(r" (?:with|to|against) "));
static NEXT_WISH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?<stop>[.;!] +)|(?<link>,? (?:and|but) |, )(?:add|include|look|leave|drop|skip|omit|exclude)\b",
    )
});
static LEAVE_OUT: LazyLock<Regex> = LazyLock::new(|| {
    let verbs =
        "leave out|drop|skip|omit|exclude|remove|ignore|forget(?: about)?|without|nothing (?:about|on)";
    let refused = "(?:do not|don['’]t|no need to) (?:include|cover|research|compare|mention|look at)";
    let filler = "(?:the (?:parts?|questions?|subtasks?) (?:about|on) )?";
    let ending = "(?: from the (?:plan|report|comparison))?(?:,? (?:please|too|entirely|altogether))?[.!]?";
    pattern(&format!(
        "^(?:please,? )?(?:also )?(?:(?:{verbs}|{refused}) {filler}(.+?)|leave (.+?) out){ending}$"
    ))
});

/// None when the question asks for one thing. `previewed` is what a first search found, if there was one.
pub(super) fn plan(
    request: &JobRequest,
    report_spec: &ReportSpec,
    previewed: &[Passage],
) -> Option<Proposal> {
    let query = Question::read(&report_spec.matter).core;
    if Summary::asked_by(&query).is_some_and(|summary| summary.is_of_a_text)
        && request.strategy == Strategy::Auto
    {
        return None;
    }
    let items = parts::marked(&report_spec.matter).filter(|items| !items.is_empty());
    let parts: Vec<String> =
        items.unwrap_or(vec![query.clone()]).iter().flat_map(|item| split_questions(item)).collect();
    let bare = |part: &'_ str| part.trim_end_matches(['?', '.', '？']).to_owned();
    let is_long = facets::is_long(report_spec);
    let is_one_sentence = parts.len() == 1 && !bare(&query).contains(". ");
    if let Some((things, aspects)) = compared(&bare(&query)).filter(|_| is_one_sentence)
        && let Some((grid, subtasks)) = Grid::plan(&things, &aspects, request.depth)
    {
        return Some(Proposal {
            complexity: complexity(subtasks.len()),
            subtasks,
            grid: Some(grid),
            ..Proposal::default()
        });
    }
    if is_long {
        return of_facets(request, report_spec, previewed);
    }
    let mut steps: Vec<PlanStep> = Vec::new();
    for part in &parts {
        let bare = bare(part);
        steps.extend(
            comparison(&bare).or_else(|| list(&bare)).unwrap_or_else(|| vec![single(part, &parts[0])]),
        );
    }
    let left_out = steps.drain(steps.len().min(parts::MAX_PARTS)..).map(|step| step.question).collect();
    if steps.len() == 1 && request.strategy == Strategy::Auto {
        return None;
    }
    let subtasks = plan::derive_subtasks(&steps, &query, request.strategy).ok()?;
    Some(Proposal { complexity: complexity(steps.len()), subtasks, left_out, ..Proposal::default() })
}

/// A follow-up is planned like any question. Of feedback, rules understand only what to leave out: the rest becomes
/// one more thing to look up.
pub(super) fn plan_again(job: &JobContext, planning: &Planning) -> Proposal {
    let request = &job.request;
    let mut proposal = plan(request, &job.report_spec, &[]).unwrap_or_else(|| Proposal {
        subtasks: vec![plan::direct_subtask(&request.query)],
        ..Proposal::default()
    });
    // The cells of a comparison never count as unfinished, but the reason quotes the feedback.
    let is_sent_back = !planning.unfinished.is_empty()
        || planning.reason.iter().zip(job.guidance.last()).any(|(reason, last)| reason.ends_with(last));
    for feedback in job.guidance.iter().filter(|_| is_sent_back) {
        take_feedback(&mut proposal, feedback);
    }
    proposal
}

fn take_feedback(proposal: &mut Proposal, feedback: &str) {
    let (unwanted, wanted) = read_feedback(feedback);
    for thing in unwanted {
        leave_out(proposal, thing);
    }
    if !wanted.is_empty() {
        let is_taken = |id: &String| proposal.subtasks.iter().any(|other| other.id == *id);
        let id =
            (1..).map(|number| format!("feedback_{number}")).find(|id| !is_taken(id)).unwrap_or_default();
        proposal.subtasks.push(SubtaskSpec {
            produces: vec![id.clone()],
            id,
            ..plan::direct_subtask(&wanted)
        });
    }
}

/// The things that feedback asks to leave out, and the rest of its words.
pub(super) fn read_feedback(feedback: &str) -> (Vec<&str>, String) {
    let mut starts = vec![(0, 0)];
    starts.extend(NEXT_WISH.captures_iter(feedback).filter_map(|found| {
        let gap = found.name("stop").or(found.name("link"))?;
        Some((gap.start(), gap.end()))
    }));
    starts.push((feedback.len(), feedback.len()));
    let (mut unwanted, mut wanted) = (Vec::new(), Vec::new());
    for wish in starts.windows(2).map(|bounds| &feedback[bounds[0].1..bounds[1].0]) {
        match LEAVE_OUT.captures(wish).and_then(|found| found.iter().skip(1).flatten().next()) {
            Some(things) => unwanted.extend(THING_SEPARATOR.split(things.as_str())),
            None => wanted.push(wish),
        }
    }
    let wanted = if unwanted.is_empty() { feedback.to_owned() } else { wanted.join(". ") };
    unwanted.retain(|thing| !term_set(thing).is_empty());
    (unwanted, wanted)
}

/// Drops the subtasks that ask about `thing`. Where that would leave all or none, it is put out of their scope.
fn leave_out(proposal: &mut Proposal, thing: &str) {
    let (terms, specs) = (term_set(thing), &mut proposal.subtasks);
    let is_about = |text: &str| terms.is_subset(&term_set(text));
    let is_needed = |spec: &SubtaskSpec| {
        specs.iter().any(|other| other.consumes.iter().any(|name| spec.produces.contains(name)))
    };
    let dropped: Vec<String> = (specs.iter())
        .filter(|spec| (is_about(&spec.description) || spec.id == thing) && !is_needed(spec))
        .map(|spec| spec.id.clone())
        .collect();
    proposal.left_out.retain(|part| !is_about(part));
    if dropped.is_empty() || dropped.len() == specs.len() {
        specs.iter_mut().for_each(|spec| spec.boundaries.out_of_scope.push(thing.into()));
        return;
    }
    specs.retain(|spec| !dropped.contains(&spec.id));
    specs.iter_mut().for_each(|spec| spec.dependencies.retain(|id| !dropped.contains(id)));
    proposal.grid = proposal.grid.take().and_then(|grid| grid.following(specs));
    proposal.complexity = complexity(specs.len());
}

fn complexity(subtasks: usize) -> f64 {
    (0.15 * subtasks as f64).min(1.0)
}

/// Facets overlap by nature, so none is out of another's scope. The digest says each thing once.
fn of_facets(request: &JobRequest, report_spec: &ReportSpec, previewed: &[Passage]) -> Option<Proposal> {
    let limit = request.depth.pick([5, 8, MAX_GENERATED_SUBTASKS]);
    let listed = parts::listed(&report_spec.matter);
    let facets = match report_spec.outline.as_slice() {
        [] if listed.len() >= limit => listed.into_iter().take(parts::MAX_PARTS).collect(),
        [] => [facets::facets(&report_spec.matter, limit - 1), vec![facets::WHOLE.into()]].concat(),
        headings => headings.to_vec(),
    };
    // The words that both the request and the titles of the sources use name its subject best.
    let titles = term_set(
        &previewed.iter().map(|passage| passage.source.title.as_str()).collect::<Vec<_>>().join("; "),
    );
    let mut subject = facets::subject(&report_spec.matter);
    for word in facets::content(&report_spec.matter) {
        if term_set(word).is_subset(&titles) && term_set(word).is_disjoint(&term_set(&subject)) {
            subject = format!("{subject} {word}");
        }
    }
    let mut subtasks: Vec<SubtaskSpec> = Vec::new();
    for facet in &facets {
        let base = Some(slug(facet)).filter(|name| !name.is_empty());
        let spec = SubtaskSpec {
            id: unique_name(base.as_deref().unwrap_or("facet"), |name| {
                subtasks.iter().any(|other| other.id == name)
            }),
            description: template::escape(facet),
            boundaries: Boundaries { in_scope: vec![facet.clone(), subject.clone()], out_of_scope: vec![] },
            ..SubtaskSpec::default()
        };
        subtasks.push(spec.completed());
    }
    (subtasks.len() > 2 || !report_spec.outline.is_empty()).then(|| Proposal {
        complexity: complexity(subtasks.len()),
        subtasks,
        ..Proposal::default()
    })
}

fn split_questions(query: &str) -> Vec<String> {
    let mut starts = vec![0];
    starts.extend(
        NEXT_QUESTION
            .captures_iter(query)
            .filter_map(|found| Some(found.iter().skip(1).flatten().next()?.start())),
    );
    starts.push(query.len());
    let tidy = |bounds: &[usize]| {
        let part = query[bounds[0]..bounds[1]].trim_end();
        let part = part.trim_end_matches(" also").trim_end_matches(" and").trim_end_matches([',', ';']);
        let part = capitalise(part);
        if part.ends_with(['?', '.', '？']) || starts.len() == 2 { part } else { part + "?" }
    };
    let parts: Vec<String> = starts.windows(2).map(tidy).collect();
    // "When and where was it built?" is one question, and a statement before a question is its background.
    let stands_alone =
        |part: &String| !part.ends_with('.') || Focus::of(part).wanted.is_broad() && parts.len() > 2;
    // "In 2017, how many…" starts with no question of its own.
    let is_lead_in = query[..starts[1]].ends_with(", ") && Wanted::by(&query[..starts[1]]).1.is_empty();
    if !term_set(&parts[0]).is_empty() && !is_lead_in && stands_alone(&parts[0]) {
        parts
    } else {
        vec![query.to_owned()]
    }
}

/// A follow-up that names no subject of its own gets that of the first question.
fn single(part: &str, first: &str) -> PlanStep {
    let own = subject(&Focus::of(part).words);
    let topic = match names(first).as_slice() {
        [.., name] if name.contains(' ') && !name.contains(['\'', '’']) => name.clone(),
        _ => subject(&Focus::of(first).words),
    };
    let leans_on_first = part != first
        && (parts::POINTS_BACK.is_match(part) || names(part).is_empty() && !part.contains('`'))
        && term_set(part).is_disjoint(&term_set(&topic));
    let question = match () {
        () if leans_on_first => format!("{part} ({topic})"),
        () if part.contains('`') => part.to_owned(),
        () => parts::with_subject(part, first),
    };
    PlanStep { question, product: own.clone(), scope: own }
}

fn items(list: &str) -> Vec<&str> {
    let separator = if THING_SEPARATOR.is_match(list) { &THING_SEPARATOR } else { &WEAK_SEPARATOR };
    separator.split(list).map(str::trim).filter(|item| !term_set(item).is_empty()).collect()
}

fn aspect_step(thing: &str, aspect: &str) -> PlanStep {
    let question = plan::aspect_question(thing, aspect.trim_start_matches("their "));
    PlanStep { question, product: format!("{thing} {aspect}"), scope: format!("{thing} {aspect}") }
}

/// The things that a question compares, and the aspects that it names.
fn compared(question: &str) -> Option<(Vec<&str>, Vec<&str>)> {
    let found = COMPARISONS.iter().find_map(|comparison| comparison.captures(question))?;
    let mut things = items(found.name("things")?.as_str());
    things.extend(found.name("other").map(|other| other.as_str()));
    // One thing in two periods, or two parts of one owner's, are on the same pages.
    let is_a_period = |thing: &&str| term_set(&Period::left_out_of(thing)).is_empty();
    let has_owner = Question::read(things.first()?).names.iter().any(|name| name.is_owner);
    if things.iter().any(is_a_period)
        || has_owner && things[1..].iter().all(|thing| names(&format!("of {thing}")).is_empty())
    {
        return None;
    }
    let aspects = match (found.name("aspects"), found.name("ask")) {
        (Some(aspects), _) => THING_SEPARATOR.split(aspects.as_str()).collect(),
        (None, Some(ask)) => measure_in(ask.as_str()).into_iter().collect(),
        (None, None) => vec![],
    };
    Some((things, aspects))
}

fn comparison(question: &str) -> Option<Vec<PlanStep>> {
    let (things, aspects) = compared(question)?;
    let steps_for = |thing: &&str| match aspects.as_slice() {
        [] => vec![PlanStep {
            question: format!("Describe {thing}"),
            product: format!("{thing} profile"),
            scope: (*thing).into(),
        }],
        aspects => aspects.iter().map(|aspect| aspect_step(thing, aspect)).collect(),
    };
    (things.len() > 1).then(|| things.iter().flat_map(steps_for).collect())
}

/// What "which is ..., A or B?" measures its two by, where one word says so.
fn measure_in(ask: &str) -> Option<&'static str> {
    let measures = [
        ("date", "first older younger earlier later newer oldest recent recently"),
        ("size", "larger bigger smaller taller higher longer shorter"),
        ("price", "cheaper expensive"),
    ];
    let has_any = |words: &str| ask.split(' ').any(|word| words.split(' ').any(|known| known == word));
    measures.into_iter().find(|(_, words)| has_any(words)).map(|(measure, _)| measure)
}

fn list(question: &str) -> Option<Vec<PlanStep>> {
    let found = LIST.captures(question)?;
    let aspects = items(&found["aspects"]);
    (aspects.len() > 1).then(|| aspects.iter().map(|aspect| aspect_step(&found["thing"], aspect)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn planned(query: &str) -> Option<Proposal> {
        let request = JobRequest { query: query.into(), ..JobRequest::default() };
        plan(&request, &request.report_spec(), &[])
    }

    fn products(query: &str) -> Vec<String> {
        planned(query)
            .into_iter()
            .flat_map(|proposal| proposal.subtasks)
            .flat_map(|spec| spec.produces)
            .collect()
    }

    #[test]
    fn there_is_one_subtask_for_each_thing_asked() {
        for (query, expected) in [
            ("Who built the tower, and why was it moved?", &["built_tower", "moved"][..]),
            (
                "Compare Alder and Birch on price and range",
                &["alder_price", "alder_range", "birch_price", "birch_range"],
            ),
            ("What is the difference between tea and coffee?", &["tea_profile", "coffee_profile"]),
            ("How does tea differ from coffee?", &["tea_profile", "coffee_profile"]),
            ("Which is older, Alder or Birch?", &["alder_date", "birch_date"]),
            ("What are the height and age of the tower?", &["tower_height", "tower_age"]),
            ("When and where was the tower built?", &[]),
            ("In 1871, how tall was the tower?", &[]),
            ("How did the ? operator and the Try trait evolve?", &[]),
            ("The tower fell in a storm. Who rebuilt it?", &[]),
        ] {
            assert_eq!(products(query), expected, "{query}");
        }
    }

    #[test]
    fn a_follow_up_carries_its_subject() {
        let subtasks = planned("Who built the Skarn Tower, and when was it moved?").unwrap().subtasks;
        assert_eq!(subtasks[1].description, "When was it moved? (Skarn Tower)");
    }
}
