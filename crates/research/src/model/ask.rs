//! One question to a model: fit the prompt, read the reply, and try again where that can help.

use inquiro_evidence::Notice;
use inquiro_llm::{ChatRequest, reply};
use inquiro_text::{estimate_tokens, fit_tokens};
use inquiro_workflow::budget::Role;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde::de::DeserializeOwned;

use crate::{CallError, JobContext, Port};

const MAX_SHRINKS: u32 = 3;
const LOOP_BYTES: usize = 40;
const ROOM_TO_THINK: u64 = 4096;
/// The chat template's own tokens, and the note that a second try adds.
const OVERHEAD_TOKENS: u64 = 64;
const SECOND_TRY: &str = "\n\nYour last reply could not be used. Reply with one short, complete JSON object.";

/// What a role has to work with.
pub(super) struct RoleContext<'a> {
    pub job: &'a JobContext,
    pub port: &'a dyn Port,
    pub analyst: &'a super::ModelAnalyst,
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
        self.analyst.windows.get(&F::ROLE).copied().unwrap_or_default()
    }

    fn output_cap<F: ReplySchema>(&self) -> u64 {
        (F::OUTPUT_TOKENS + self.analyst.reasoning_tokens).min(self.window::<F>() / 3)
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
        let schema = schema::<F>(max_items.to_vec());
        let (mut room, mut shrinks, mut note, mut cap) = (self.room::<F>(), 0, "", self.output_cap::<F>());
        loop {
            let user = fit_tokens(&prompt(room), room).to_owned() + note;
            let used = estimate_tokens(&user);
            let request = ChatRequest {
                system: F::INSTRUCTIONS.into(),
                user,
                schema_name: F::NAME,
                schema: schema.clone(),
                max_output_tokens: cap,
            };
            let reply = match self.port.chat(F::ROLE, request).await {
                Err(CallError::Overflow) if shrinks < MAX_SHRINKS => {
                    (room, shrinks) = (used / 2, shrinks + 1);
                    cap = (cap * 2 / 3).max(F::OUTPUT_TOKENS / 4);
                    continue;
                }
                result => result?,
            };
            if reply.is_refusal {
                return Err(unusable("model_refused", F::ROLE, "refused to answer"));
            }
            // Half a sentence can say the opposite of the whole, so a cut reply is never repaired.
            let object = reply::read_object(&reply.text, &schema).filter(|_| !reply.is_cut);
            match object.and_then(|object| serde_json::from_value(object).ok()) {
                Some(form) => return Ok(form),
                None if !note.is_empty() && reply.is_cut => {
                    return Err(unusable("model_reply_cut", F::ROLE, "was cut off at the token cap twice"));
                }
                None if !note.is_empty() => {
                    return Err(unusable(
                        "model_reply_unreadable",
                        F::ROLE,
                        "twice sent a reply that could not be read",
                    ));
                }
                None => note = SECOND_TRY,
            }
            // A reasoning model can spend the whole cap before it writes anything. One that is caught in a
            // loop would only loop for longer.
            if reply.is_cut && !is_looping(&reply.text) {
                let larger = (cap * 4).max(ROOM_TO_THINK).min(self.window::<F>() / 2);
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

fn is_looping(text: &str) -> bool {
    let tail = &text[text.floor_char_boundary(text.len().saturating_sub(LOOP_BYTES))..];
    tail.len() >= LOOP_BYTES && text.matches(tail).count() > 2
}

fn unusable(code: &str, role: Role, what: &str) -> CallError {
    CallError::Unusable(Notice::new(code, format!("the {role} model {what}")))
}

/// The one style of schema that every vendor takes: inline, closed, all required. Its only bounds are on lists,
/// and the client drops those where the server may refuse them.
fn schema<F: ReplySchema>(max_items: Vec<(&'static str, usize)>) -> serde_json::Value {
    let plain = RecursiveTransform(move |schema: &mut schemars::Schema| {
        for (name, most) in &max_items {
            if let Some(list) = schema.get_mut("properties").and_then(|fields| fields.get_mut(name)) {
                list["maxItems"] = (*most).into();
            }
        }
        for keyword in ["$schema", "title", "description", "default", "format", "minimum"] {
            schema.remove(keyword);
        }
        if let Some(fields) = schema.get("properties").and_then(|fields| fields.as_object()) {
            let required: Vec<String> = fields.keys().cloned().collect();
            schema.insert("required".into(), required.into());
            schema.insert("additionalProperties".into(), false.into());
        }
    });
    let settings =
        SchemaSettings::default().with(|settings| settings.inline_subschemas = true).with_transform(plain);
    settings.into_generator().into_root_schema_for::<F>().to_value()
}
