//! The `inquiro` binary: configuration, wiring, and commands that are clients of the REST API.

mod client;
mod commands;
mod database;
mod folder;
mod node;
mod progress;
mod settings;
mod telemetry;
mod terminal;
mod wiring;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use inquiro_research::compute;

use commands::{ask, batch, docs, doctor, eval, jobs, keys, mcp, migrate, schedules, search, serve};
use settings::Settings;

/// Researches a question, and writes a report in which every claim cites a stored passage.
#[derive(Parser)]
#[command(name = "inquiro", version)]
struct Cli {
    /// The settings file [default: inquiro.toml, if there is one]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Research a question and print the report
    Ask(ask::Arguments),
    /// Find passages in your documents
    Search(search::Arguments),
    /// Run the service
    Serve(serve::Arguments),
    /// Submit, follow and read jobs
    #[command(subcommand)]
    Jobs(jobs::Command),
    /// Run a job for each row of a file, or for each document
    #[command(subcommand)]
    Batch(batch::Command),
    /// Ask a question again on a timetable
    #[command(subcommand)]
    Schedules(schedules::Command),
    /// Manage API keys
    #[command(subcommand)]
    Keys(keys::Command),
    /// Manage collections of documents
    #[command(subcommand)]
    Docs(docs::Command),
    /// Check the database, models, search providers and collector
    Doctor,
    /// Set up or upgrade the database, as its owner
    Migrate(migrate::Arguments),
    /// Score a question set
    Eval(eval::Arguments),
    /// Serve the Model Context Protocol on stdio
    Mcp,
    /// Print a script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
}

/// Marks an error as the caller's, so that it gets an exit code of its own.
#[derive(Debug)]
struct BadUsage(String);

impl std::fmt::Display for BadUsage {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for BadUsage {}

fn bad_usage(message: impl std::fmt::Display) -> anyhow::Error {
    BadUsage(message.to_string()).into()
}

fn main() -> ExitCode {
    let helper = match std::env::args_os().nth(1).as_ref().and_then(|command| command.to_str()) {
        Some(inquiro_documents::HELPER_COMMAND) => Some(inquiro_documents::run_helper()),
        Some(compute::HELPER_COMMAND) => Some(compute::run_helper()),
        _ => None,
    };
    if let Some(result) = helper {
        return result.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    let Err(error) = run(Cli::parse()) else { return ExitCode::SUCCESS };
    terminal::note(format!("error: {}", inquiro_text::error_chain(&*error)));
    ExitCode::from(match () {
        () if error.is::<BadUsage>() => 2,
        () if error.is::<node::Interrupted>() => 130,
        () => 1,
    })
}

fn run(cli: Cli) -> anyhow::Result<()> {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but aws-lc is slow to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let settings = Settings::load(cli.config.as_deref()).map_err(bad_usage)?;
    let _telemetry = telemetry::start(matches!(cli.command, Command::Serve(_)), settings.log_format);
    let runtime = tokio::runtime::Runtime::new()?;
    let result = runtime.block_on(async {
        match cli.command {
            Command::Ask(arguments) => ask::run(arguments, &settings).await,
            Command::Search(arguments) => search::run(arguments, &settings).await,
            Command::Serve(arguments) => serve::run(arguments, &settings).await,
            Command::Jobs(command) => jobs::run(command, &settings).await,
            Command::Batch(command) => batch::run(command, &settings).await,
            Command::Schedules(command) => schedules::run(command, &settings).await,
            Command::Keys(command) => keys::run(command, &settings).await,
            Command::Completions { shell } => print_completions(shell),
            Command::Mcp => mcp::run(&settings).await,
            Command::Doctor => doctor::run(&settings).await,
            Command::Migrate(arguments) => migrate::run(arguments, &settings).await,
            Command::Eval(arguments) => eval::run(arguments, &settings).await,
            Command::Docs(command) => docs::run(command, &settings).await,
        }
    });
    // Blocking work that is still going on, such as indexing, is safe to abandon.
    runtime.shutdown_timeout(std::time::Duration::from_millis(200));
    result
}

fn print_completions(shell: clap_complete::Shell) -> anyhow::Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "inquiro", &mut script);
    Ok(terminal::print(String::from_utf8(script)?)?)
}
