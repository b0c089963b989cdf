//! A request on its way to one server, and what each API must make of it.

use serde_json::Value;

use crate::chat::{ChatReply, ChatRequest, Expected, Message, Turn};
use crate::dialect::{Dialect, Format};
use crate::provider::{ModelInfo, Provider};

pub trait Wire: Sync {
    /// After the base URL, or with a leading slash after the server's root.
    fn path(&self, outgoing: &Outgoing) -> String;

    fn body(&self, outgoing: &Outgoing) -> Value;

    /// The reply as it would have come unstreamed. None if the last event is missing.
    fn assemble(&self, events: Vec<Value>) -> Option<Value>;

    /// With the turn as it must go back.
    fn read(&self, reply: &Value) -> (ChatReply, Option<Value>);
}

pub struct Outgoing<'a> {
    pub model: &'a ModelInfo,
    pub request: &'a ChatRequest,
    pub dialect: Dialect,
}

impl Outgoing<'_> {
    pub fn cap(&self) -> u64 {
        self.request.max_output_tokens.min(self.dialect.highest_cap)
    }

    pub fn author(&self) -> String {
        format!("{} {}", self.dialect.api, self.model.label())
    }

    /// None for a turn of code or of another model, whose signatures this one would refuse.
    pub fn original<'t>(&self, turn: &'t Turn) -> Option<&'t Value> {
        turn.original.as_ref().filter(|(author, _)| *author == self.author()).map(|(_, json)| json)
    }

    pub fn system(&self) -> Option<&str> {
        self.dialect.takes_system_role.then_some(&self.request.system)
    }

    /// Where there is no system role, the first of them opens with the instructions.
    pub fn messages(&self) -> Vec<Message> {
        let mut messages = self.request.messages.clone();
        if let (None, Some(Message::User { text, .. })) = (self.system(), messages.first_mut()) {
            *text = format!("{}\n\n{text}", self.request.system);
        }
        messages
    }

    pub fn is_worth_caching(&self) -> bool {
        self.dialect.marks_cache && self.request.is_transcript()
    }

    pub fn format(&self) -> Format {
        if self.request.tools().is_empty() { self.dialect.format } else { Format::Text }
    }

    /// Vendors refuse bounds in a schema. A server of one's own turns them into a grammar, and small models need that.
    pub fn schema(&self) -> Option<(&str, Value)> {
        let (Expected::Json { name, schema }, Format::Schema) = (&self.request.expected, self.format())
        else {
            return None;
        };
        let mut schema = schema.clone();
        if self.model.is_hosted() || ![Provider::OpenAi, Provider::Ollama].contains(&self.model.provider) {
            drop_bounds(&mut schema);
        }
        Some((name, schema))
    }

    /// None if there are none, since servers refuse an empty list.
    pub fn tools(&self, each: impl Fn(&crate::chat::Tool) -> Value) -> Option<Vec<Value>> {
        Some(Vec::from_iter(self.request.tools().iter().map(each))).filter(|tools| !tools.is_empty())
    }
}

fn drop_bounds(schema: &mut Value) {
    if let Some(keywords) = schema.as_object_mut() {
        keywords.shift_remove("maxItems");
        keywords.values_mut().for_each(drop_bounds);
    }
}
