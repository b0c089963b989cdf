//! The helper process that runs one script. It has no files, network, environment or clock: only its two pipes.

use std::io::{self, BufRead, Write};

use rquickjs::{CatchResultExt, CaughtError, Context, Ctx, Function, Runtime, Value as JsValue};
use rustix::process::{Resource, Rlimit, setrlimit};

use super::sandbox::{Message, Start};

const STACK_BYTES: usize = 512 << 10;
/// For the engine itself, beside what the script may allocate.
const ENGINE_BYTES: u64 = 256 << 20;

/// `call` stays inside this closure, so a script has only what is defined here.
const PRELUDE: &str = r#"(call, given) => {
    const tool = name => (...args) => {
        const reply = JSON.parse(call(JSON.stringify({ tool: { name, args } })));
        if ("Err" in reply) throw new Error(reply.Err);
        return reply.Ok;
    };
    for (const name of ["search", "read", "remember"]) globalThis[name] = tool(name);
    globalThis.inputs = JSON.parse(given);
    globalThis.console = { log() {} };
    for (const name of ["Date", "performance", "Atomics", "SharedArrayBuffer", "WeakRef", "FinalizationRegistry"]) {
        delete globalThis[name];
    }
    delete Math.random;
}"#;

pub fn run() -> io::Result<()> {
    let start: Start = serde_json::from_str(&read_line()?)?;
    // The system ends a script that spins, wherever in the engine it does so.
    let seconds = start.limits.seconds;
    let data = start.limits.bytes as u64 + ENGINE_BYTES;
    for (resource, current, maximum) in
        [(Resource::Cpu, seconds, seconds + 1), (Resource::Data, data, data), (Resource::Core, 0, 0)]
    {
        let _ = setrlimit(resource, Rlimit { current: Some(current), maximum: Some(maximum) });
    }
    let runtime = Runtime::new().map_err(io::Error::other)?;
    runtime.set_memory_limit(start.limits.bytes);
    runtime.set_max_stack_size(STACK_BYTES);
    let result = Context::full(&runtime).map_err(io::Error::other)?.with(|context| {
        evaluate(&context, &start).catch(&context).map_err(|error| match error {
            CaughtError::Exception(thrown) => thrown.message().unwrap_or_default(),
            // With no memory left, the engine cannot even make an error to throw.
            CaughtError::Value(thrown) if thrown.is_null() => "out of memory".into(),
            other => other.to_string(),
        })
    });
    let end = match result {
        Ok(json) => {
            serde_json::from_str(&json).map_or_else(|error| Message::Failed(error.to_string()), Message::Done)
        }
        Err(error) => Message::Failed(error),
    };
    write_line(&serde_json::to_string(&end)?)
}

/// The value of the script's last expression, as JSON.
fn evaluate(context: &Ctx, start: &Start) -> rquickjs::Result<String> {
    let call = |request: String| {
        write_line(&request).and_then(|()| read_line()).unwrap_or_else(|_| std::process::exit(1))
    };
    let prelude: Function = context.eval(PRELUDE)?;
    prelude.call::<_, ()>((Function::new(context.clone(), call)?, start.inputs.to_string()))?;
    let mut options = rquickjs::context::EvalOptions::default();
    options.strict = false;
    let value: JsValue = context.eval_with_options(start.script.as_str(), options)?;
    match context.json_stringify(value.clone())?.filter(|_| !value.is_promise()) {
        Some(json) => json.to_string(),
        None => Ok("null".into()),
    }
}

fn read_line() -> io::Result<String> {
    io::stdin().lock().lines().next().unwrap_or(Err(io::ErrorKind::UnexpectedEof.into()))
}

fn write_line(line: &str) -> io::Result<()> {
    writeln!(io::stdout(), "{line}")
}
