//! One question to a model: fit the prompt, read the reply, and try again where that can help.

use std::collections::HashMap;

use inquiro_evidence::Notice;
use inquiro_llm::{ChatRequest, Expected, Message, reply};
use inquiro_text::{estimate_tokens, fit_tokens};
use inquiro_workflow::budget::Role;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::schema;
use crate::{CallError, JobContext, Port, Profile, ProfileName};

pub(super) const MAX_SHRINKS: u32 = 3;
const LOOP_BYTES: usize = 40;
const ROOM_TO_THINK: u64 = 4096;
/// The chat template's own tokens, and the note that a second try adds.
pub(super) const OVERHEAD_TOKENS: u64 = 64;
pub(super) const SECOND_TRY: &str =
    "Your last reply could not be used. Reply with one short, complete JSON object.";

/// What a role has to work with.
#[derive(Clone, Copy)]
pub(super) struct RoleContext<'a> {
    pub job: &'a JobContext,
    pub port: &'a dyn Port,
    pub profiles: &'a HashMap<Role, Profile>,
}

/// The reply to one kind of prompt.
pub(super) trait ReplySchema: DeserializeOwned + JsonSchema {
    const NAME: &'static str;
    const ROLE: Role;
    const INSTRUCTIONS: &'static str;
    const OUTPUT_TOKENS: u64;
    /// For the lists of these names. A small model that nothing stops can repeat itself up to the cap.
    const MAX_ITEMS: &'static [(&'static str, usize)] = &[];
}

impl RoleContext<'_> {
    /// How many tokens the variable part of a prompt may have.
    pub fn room<F: ReplySchema>(&self) -> u64 {
        let fixed = estimate_tokens(F::INSTRUCTIONS) + self.output_cap::<F>() + OVERHEAD_TOKENS;
        self.window::<F>().saturating_sub(fixed)
    }

    fn window<F: ReplySchema>(&self) -> u64 {
        self.profile(F::ROLE).window
    }

    pub fn profile(&self, role: Role) -> Profile {
        self.profiles.get(&role).copied().unwrap_or(Profile::named(ProfileName::Small))
    }

    fn output_cap<F: ReplySchema>(&self) -> u64 {
        self.profile(F::ROLE).output_cap(F::OUTPUT_TOKENS)
    }

    /// `prompt` is given the tokens that it may use, and is called again with fewer if they prove too many.
    pub async fn ask<F: ReplySchema>(
        &self,
        prompt: impl FnMut(u64) -> String + Send,
    ) -> Result<F, CallError> {
        self.ask_for_at_most(F::MAX_ITEMS, prompt).await
    }

    pub async fn ask_for_at_most<F: ReplySchema>(
        &self,
        max_items: &[(&'static str, usize)],
        mut prompt: impl FnMut(u64) -> String + Send,
    ) -> Result<F, CallError> {
        let schema = schema::of_reply::<F>(max_items.to_vec());
        let (mut room, mut shrinks, mut note, mut cap) =
            (self.room::<F>(), 0, String::new(), self.output_cap::<F>());
        loop {
            let user = fit_tokens(&prompt(room), room).to_owned() + &note;
            let used = estimate_tokens(&user);
            let request = ChatRequest {
                system: F::INSTRUCTIONS.into(),
                messages: vec![Message::user(user)],
                expected: Expected::Json { name: F::NAME, schema: schema.clone() },
                max_output_tokens: cap,
                min_output_tokens: cap.min(F::OUTPUT_TOKENS),
            };
            let reply = match self.port.chat(F::ROLE, request).await {
                Err(CallError::Overflow) if shrinks < MAX_SHRINKS => {
                    (room, shrinks) = (used / 2, shrinks + 1);
                    cap = (cap * 2 / 3).max(F::OUTPUT_TOKENS / 4);
                    continue;
                }
                result => result?.0,
            };
            if reply.is_refusal {
                return Err(refused(F::ROLE));
            }
            // Half a sentence can say the opposite of the whole, so a cut reply is never repaired.
            let object = reply::read_object(&reply.turn.text, &schema).filter(|_| !reply.is_cut);
            match object.and_then(|object| serde_json::from_value(object).ok()) {
                Some(form) => return Ok(form),
                None if !note.is_empty() => return Err(failed_twice(F::ROLE, reply.is_cut)),
                None => note = format!("\n\n{SECOND_TRY}"),
            }
            if reply.is_cut {
                let larger = cap_after_cut(cap, &reply.turn.text, self.window::<F>());
                (room, cap) = (room.saturating_sub(larger.saturating_sub(cap)), larger);
            }
        }
    }

    /// For a role that the job can do without: a failure becomes a warning.
    pub fn or_warn<T>(&self, result: Result<T, CallError>) -> Option<T> {
        match &result {
            Ok(_) | Err(CallError::Halted(_)) => {}
            Err(error) => self.port.warn(error.notice()),
        }
        result.ok()
    }

    /// The same, with how the person wants it written.
    pub fn report_spec(&self, room: u64) -> String {
        let language = self.job.request.language.as_deref().unwrap_or("that of the question");
        let instructions = Some(&self.job.report_spec.instructions).filter(|words| !words.is_empty());
        let instructions =
            instructions.map(|words| format!("Instructions: {}\n", fit_tokens(words, room / 4)));
        format!("Language: {language}\n{}{}", instructions.unwrap_or_default(), self.question(room * 2 / 3))
    }

    /// The person's question and its context, in at most `room` tokens.
    pub fn question(&self, room: u64) -> String {
        let request = &self.job.request;
        let each = room / 3 / self.job.context().count().max(1) as u64;
        let context = self.job.context().map(|context| format!("Context: {}\n", fit_tokens(context, each)));
        let guidance = self.guidance(room / 4);
        let query = fit_tokens(&request.query, (room * 2 / 3).saturating_sub(estimate_tokens(&guidance)));
        format!("{}{guidance}Question: {query}", context.collect::<String>())
    }

    /// What the person has added since, the latest first.
    pub fn guidance(&self, room: u64) -> String {
        let lines: Vec<String> =
            self.job.guidance.iter().rev().map(|words| format!("The person adds: {words}")).collect();
        if lines.is_empty() { String::new() } else { format!("{}\n", fit_tokens(&lines.join("\n"), room)) }
    }
}

/// `items` in runs of at most `count`, whose sizes come to at most `room`. One that is larger has a run of its own.
pub(super) fn in_batches<T>(mut items: &[T], count: usize, room: u64, size: impl Fn(&T) -> u64) -> Vec<&[T]> {
    let mut batches = Vec::new();
    while !items.is_empty() {
        let mut used = 0;
        let fitting = items.iter().take(count).take_while(|item| {
            used += size(item);
            used <= room
        });
        let (batch, rest) = items.split_at(fitting.count().max(1));
        batches.push(batch);
        items = rest;
    }
    batches
}

/// A reasoning model can spend the whole cap before it writes anything. One that is caught in a loop would only
/// loop for longer.
pub(super) fn cap_after_cut(cap: u64, text: &str, window: u64) -> u64 {
    if is_looping(text) { cap } else { (cap * 4).max(ROOM_TO_THINK).min(window / 2) }
}

fn is_looping(text: &str) -> bool {
    let tail = &text[text.floor_char_boundary(text.len().saturating_sub(LOOP_BYTES))..];
    tail.len() >= LOOP_BYTES && text.matches(tail).count() > 2
}

pub(super) fn refused(role: Role) -> CallError {
    unusable("model_refused", role, "refused to answer")
}

pub(super) fn failed_twice(role: Role, is_cut: bool) -> CallError {
    if is_cut {
        unusable("model_reply_cut", role, "was cut off at the token cap twice")
    } else {
        unusable("model_reply_unreadable", role, "twice sent a reply that could not be read")
    }
}

pub(super) fn unusable(code: &str, role: Role, what: &str) -> CallError {
    CallError::Unusable(Notice::new(code, format!("the {role} model {what}")))
}
