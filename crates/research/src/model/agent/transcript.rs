//! A researcher's messages. They only grow, so that caches hit; near the window they start again from the notes.

use inquiro_llm::{ChatRequest, Expected, Message, ToolCall, ToolResult, Turn};
use inquiro_text::fit_tokens;
use inquiro_workflow::budget::Role;

use super::output::Output;
use super::render::render;
use super::shown::Shown;
use super::tools::{self, Use};
use super::{form, task};
use crate::model::ask::{
    MAX_SHRINKS, OVERHEAD_TOKENS, RoleContext, SECOND_TRY, cap_after_cut, failed_twice, refused,
};
use crate::{CallError, Inquiry, Profile};

const INSTRUCTIONS: &str = include_str!("../../../prompts/researcher.txt");
const OUTPUT_TOKENS: u64 = 700;
/// A smaller window would be half full with the tools' descriptions.
const WINDOW_FOR_TOOLS: u64 = 8000;
/// One read takes no more than this share of a budget of tokens.
const READS_PER_BUDGET: u64 = 25;
const SMALLEST_READ: u64 = 1000;
const FINISH_NOW: &str = "Finish now, with what you have found. There is no room for more research.";
const NOTE_NOW: &str =
    "Note what you have found: the text above will soon be dropped, and only your notes kept.";
const CALL_A_TOOL: &str = "Your last reply could not be used. Reply with tool calls, and end with finish.";

/// A tool's output, with the call that it answers. Code's own search, and structured output, have none.
pub(super) type Answer = (Option<ToolCall>, Output);
/// What the model asks for, or why that cannot be understood.
pub(super) type Asked = (Option<ToolCall>, Result<Use, String>);

pub(super) struct Transcript<'a> {
    role: &'a RoleContext<'a>,
    inquiry: &'a Inquiry<'a>,
    profile: Profile,
    messages: Vec<Message>,
    cap: u64,
    /// Tokens for all the messages, and how many the server says that they have come to.
    room: u64,
    reported: u64,
    is_budget_low: bool,
}

impl<'a> Transcript<'a> {
    pub fn new(role: &'a RoleContext<'a>, inquiry: &'a Inquiry<'a>) -> Self {
        let mut profile = role.profile(Role::Researcher);
        profile.calls_tools &= profile.window >= WINDOW_FOR_TOOLS;
        let affordable = role.job.request.budget.with_default().tokens.unwrap_or_default() / READS_PER_BUDGET;
        profile.read_tokens = profile.read_tokens.min(affordable.max(SMALLEST_READ));
        let cap = profile.output_cap(OUTPUT_TOKENS);
        let mut transcript = Self {
            role,
            inquiry,
            profile,
            messages: vec![],
            cap,
            room: 0,
            reported: 0,
            is_budget_low: false,
        };
        transcript.room = profile.window.saturating_sub(cap + transcript.fixed_tokens());
        transcript
    }

    /// The most that one tool's output may take.
    pub fn read_tokens(&self) -> u64 {
        self.profile.read_tokens.min(self.room / 2)
    }

    fn request(&self) -> ChatRequest {
        let assignment = self.inquiry.assignment;
        let findings = match () {
            () if assignment.is_list => 30,
            () if assignment.is_cell || self.inquiry.is_broad() => 6,
            () => 2,
        };
        // A small model that nothing stops can repeat itself up to the cap.
        let bounds = self.profile.needs_guidance.then_some((findings, 4));
        let (system, expected) = match self.profile.calls_tools {
            true => (INSTRUCTIONS, Expected::Calls(tools::offered(&assignment.spec))),
            false => (form::INSTRUCTIONS, Expected::Json { name: form::NAME, schema: form::schema(bounds) }),
        };
        ChatRequest {
            system: system.into(),
            messages: self.messages.clone(),
            expected,
            max_output_tokens: self.cap,
            min_output_tokens: self.cap.min(OUTPUT_TOKENS * self.profile.output_factor.min(2)),
        }
    }

    fn used(&self) -> u64 {
        self.messages.iter().map(Message::estimated_tokens).sum::<u64>().max(self.reported)
    }

    /// After an overflow. Either the prompt or the cap on output may have been too much.
    fn shrink(&mut self) {
        let (used, fixed) = (self.used(), self.fixed_tokens());
        let window = (fixed + used + self.cap) / 2;
        self.cap = self.cap.min(window / 3).max(OUTPUT_TOKENS / 4);
        self.room = window.saturating_sub(fixed + self.cap).max(used / 2);
    }

    /// Of the instructions and the tools.
    fn fixed_tokens(&self) -> u64 {
        ChatRequest { messages: vec![], ..self.request() }.estimated_tokens() + OVERHEAD_TOKENS
    }

    fn start_again(&mut self) {
        (self.messages, self.reported) = (vec![], 0);
    }

    /// Shows `answers`, and returns what the model asks for next.
    pub async fn turn(
        &mut self,
        answers: &[Answer],
        notes: &[String],
        shown: &mut Shown,
        is_last: bool,
    ) -> Result<Vec<Asked>, CallError> {
        let (mut shrinks, mut is_second_try) = (0, false);
        self.add(answers, notes, shown, is_last);
        loop {
            let reply = match self.role.port.chat(Role::Researcher, self.request()).await {
                Ok((reply, is_budget_low)) => {
                    self.is_budget_low = is_budget_low;
                    reply
                }
                Err(error) => {
                    match error {
                        CallError::NoTools if self.profile.calls_tools => self.profile.calls_tools = false,
                        CallError::Overflow if shrinks < MAX_SHRINKS => {
                            shrinks += 1;
                            self.shrink();
                        }
                        error => return Err(error),
                    }
                    self.start_again();
                    self.add(answers, notes, shown, is_last);
                    continue;
                }
            };
            if reply.is_refusal {
                return Err(refused(Role::Researcher));
            }
            self.reported = reply
                .tokens
                .input
                .unwrap_or(0)
                .saturating_add(reply.tokens.output.unwrap_or(0))
                .saturating_sub(self.fixed_tokens());
            // Half a sentence can say the opposite of the whole, so a cut reply is never repaired.
            if let Some(asked) = self.read(&reply.turn).filter(|_| !reply.is_cut) {
                self.messages.push(Message::Assistant(reply.turn));
                return Ok(asked);
            }
            match std::mem::replace(&mut is_second_try, true) {
                true => return Err(failed_twice(Role::Researcher, reply.is_cut)),
                false if reply.is_cut => {
                    let free = self.cap + self.room.saturating_sub(self.used());
                    let larger = cap_after_cut(self.cap, &reply.turn.text, self.profile.window)
                        .min(free)
                        .max(self.cap);
                    (self.room, self.cap) = (self.room.saturating_sub(larger - self.cap), larger);
                }
                false => {}
            }
            let is_whole = self.profile.calls_tools && !reply.is_cut && !reply.turn.text.trim().is_empty();
            self.messages.push(Message::Assistant(if is_whole { reply.turn } else { Turn::of_text("…") }));
            self.messages.push(Message::user(if self.profile.calls_tools {
                CALL_A_TOOL
            } else {
                SECOND_TRY
            }));
        }
    }

    /// A model that is offered tools may still answer in the form of structured output.
    fn read(&self, turn: &Turn) -> Option<Vec<Asked>> {
        match turn.calls.as_slice() {
            [] => Some(
                form::read(&turn.text, &self.inquiry.question)?
                    .into_iter()
                    .map(|own| (None, Ok(own)))
                    .collect(),
            ),
            calls => Some(calls.iter().map(|call| (Some(call.clone()), Use::of(call))).collect()),
        }
    }

    fn add(&mut self, answers: &[Answer], notes: &[String], shown: &mut Shown, is_last: bool) {
        let sizes: Vec<u64> =
            answers.iter().map(|(_, output)| output.tokens().min(self.read_tokens())).collect();
        let shares = share_out(&sizes, self.room / 2);
        if self.used() + shares.iter().sum::<u64>() + self.room / 8 > self.room {
            self.start_again();
        }
        let (is_first, mut results, mut parts) = (self.messages.is_empty(), vec![], vec![]);
        if is_first {
            shown.clear_view();
            parts.push(task::opening(self.role, self.inquiry, self.room / 6));
            parts.push(latest(notes, self.room / 5));
        }
        for ((call, output), share) in answers.iter().zip(shares) {
            let text = render(output, shown, share, self.profile.needs_guidance);
            match call.clone().filter(|_| !is_first) {
                Some(call) => results.push(ToolResult { call, text, is_error: output.is_error }),
                None => parts.push(text),
            }
        }
        let added: u64 = results.iter().map(|result| inquiro_text::estimate_tokens(&result.text)).sum();
        if is_last || self.is_budget_low {
            parts.push(FINISH_NOW.into());
        } else if self.profile.calls_tools && self.used() + added > self.room / 2 {
            parts.push(NOTE_NOW.into());
        }
        if results.is_empty() {
            parts.push(task::question(self.role, self.inquiry, self.room / 8));
        }
        let parts: Vec<&str> =
            parts.iter().map(|part| part.trim_end()).filter(|part| !part.is_empty()).collect();
        self.messages.push(Message::User { results, text: parts.join("\n\n") });
    }
}

/// The small ones get all that they want, and the others equal parts of the rest.
fn share_out(wanted: &[u64], mut room: u64) -> Vec<u64> {
    let (mut order, mut shares) = (Vec::from_iter(0..wanted.len()), vec![0; wanted.len()]);
    order.sort_by_key(|at| wanted[*at]);
    for (done, at) in order.into_iter().enumerate() {
        shares[at] = wanted[at].min(room / (wanted.len() - done) as u64);
        room -= shares[at];
    }
    shares
}

/// As many of the last notes as fit.
fn latest(notes: &[String], room: u64) -> String {
    let newest_first = Vec::from_iter(notes.iter().rev().map(String::as_str)).join("\n");
    Vec::from_iter(fit_tokens(&newest_first, room).lines().rev()).join("\n")
}
