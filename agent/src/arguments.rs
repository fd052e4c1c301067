//! The command line.

use std::{ffi::OsString, path::PathBuf};

use gputriage_input::KnowledgeFolders;
use reqwest::Url;

const PROBE_SECONDS: u64 = 13;
/// Half of the time after which PyTorch gives up on an NCCL collective, and takes the evidence with it.
const STALL_SECONDS: u32 = 300;
const EXAMPLES: &str = "\
Examples:
  gputriage-agent                             say what is wrong with this host
  gputriage-agent --log train.log             explain a log with this host's facts
  gputriage-agent run -- python train.py      run a program, and explain it if it fails
  gputriage-agent fix -- python train.py      mend the Python packages that make it fail
  gputriage-agent --pid 4242                  look at a running job, and find where it hangs
  gputriage-agent --output facts.json         keep the facts for `gputriage analyze --facts`
  gputriage-agent --upload URL                send the facts to the page that gave you the URL
  srun gputriage-agent --output facts/        gather the facts of every node of a job
  source <(gputriage-agent completions bash)  complete these options in this shell";

/// Gathers live GPU facts on this host, and says what is wrong.
#[derive(clap::Parser)]
#[command(bin_name = "gputriage-agent", version, after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub mode: Option<Mode>,
    #[command(flatten)]
    pub probe: Probe,
}

#[derive(clap::Subcommand)]
pub enum Mode {
    /// Probe this host (the default)
    Probe(Probe),
    /// Run a command, and diagnose it if it fails or hangs
    Run(Run),
    /// Mend the Python packages of an environment, and prove the result
    Fix(Fix),
    /// Serve the diagnosis to an assistant, over the Model Context Protocol on standard input and output
    Mcp(Mcp),
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(clap::Args)]
pub struct Probe {
    #[command(flatten)]
    pub options: Options,
    /// Take the variables, libraries and Python from this running process, and see whether its job hangs
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub pid: Option<u32>,
}

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    pub options: Options,
    /// See whether the command hangs once it has printed nothing for this long; 0 never does
    #[arg(long, value_name = "SECONDS", default_value_t = STALL_SECONDS)]
    pub stall: u32,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    pub command: Vec<OsString>,
}

#[derive(clap::Args)]
pub struct Fix {
    /// Go ahead without asking
    #[arg(long, short, conflicts_with = "dry_run")]
    pub yes: bool,
    /// Show what would be changed, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Bring back what the last repair replaced
    #[arg(long, conflicts_with_all = ["log", "command", "compile"])]
    pub undo: bool,
    /// Allow packages to be built from source
    #[arg(long)]
    pub compile: bool,
    /// A log of the failure; `-` reads standard input
    #[arg(long, value_name = "FILE")]
    pub log: Vec<PathBuf>,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Leave secrets and names in what `markdown` and `brief` quote from a log
    #[arg(long)]
    pub no_redact: bool,
    /// The interpreter, or the folder of the environment, to mend instead of the active one
    #[arg(long, value_name = "PATH")]
    pub python: Option<PathBuf>,
    /// How long the probes of the host may take together
    #[arg(long, value_name = "SECONDS", default_value_t = PROBE_SECONDS, value_parser = seconds())]
    pub timeout: u64,
    #[command(flatten)]
    pub knowledge: KnowledgeFolders,
    /// The program that fails, and its arguments. It is run to see the fault, and again after each change
    #[arg(last = true, value_name = "COMMAND")]
    pub command: Vec<OsString>,
}

impl Fix {
    /// How it diagnoses.
    pub fn options(&self) -> Options {
        Options {
            log: self.log.clone(),
            format: self.format,
            no_redact: self.no_redact,
            python: self.python.clone(),
            timeout: self.timeout,
            knowledge: self.knowledge.clone(),
            ..Options::default()
        }
    }
}

#[derive(Clone, Default, clap::Args)]
pub struct Options {
    /// A log to diagnose with the facts; `-` reads standard input. It is never uploaded
    #[arg(long, value_name = "FILE")]
    pub log: Vec<PathBuf>,
    /// Write the facts document; `-` writes it, and nothing else, to standard output; FOLDER/ gets a file for each node
    #[arg(long, value_name = "FILE|FOLDER/")]
    pub output: Option<PathBuf>,
    /// Send the facts to the URL that the page shows, after showing them and asking
    #[arg(long, value_name = "URL", value_parser = web_address)]
    pub upload: Option<Url>,
    /// Upload without asking
    #[arg(long, short, requires = "upload")]
    pub yes: bool,
    /// Put the node's name into the facts in clear, beside its hash
    #[arg(long)]
    pub include_name: bool,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Leave secrets and names in what `markdown` and `brief` quote from a log; the facts are always masked
    #[arg(long)]
    pub no_redact: bool,
    /// The interpreter, or the folder of the environment, to look at instead of the active one
    #[arg(long, value_name = "PATH")]
    pub python: Option<PathBuf>,
    /// Also run a tiny job in each installed framework
    #[arg(long, conflicts_with = "passive")]
    pub deep: bool,
    /// Create no CUDA context, even on a free GPU
    #[arg(long)]
    pub passive: bool,
    /// How long the probes may take together
    #[arg(long, value_name = "SECONDS", default_value_t = PROBE_SECONDS, value_parser = seconds())]
    pub timeout: u64,
    #[command(flatten)]
    pub knowledge: KnowledgeFolders,
}

impl Options {
    /// For a caller that only looks, and shows the result itself.
    pub fn passive(knowledge: &KnowledgeFolders) -> Options {
        Options { passive: true, timeout: PROBE_SECONDS, knowledge: knowledge.clone(), ..Options::default() }
    }
}

#[derive(clap::Args)]
pub struct Mcp {
    /// The interpreter, or the folder of the environment, to look at instead of the active one
    #[arg(long, value_name = "PATH")]
    pub python: Option<PathBuf>,
    #[command(flatten)]
    pub knowledge: KnowledgeFolders,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    /// The diagnosis, for a terminal
    #[default]
    Text,
    /// The diagnosis, for an issue
    Markdown,
    /// The diagnosis with the root failure and the setup, for an assistant
    Brief,
    /// The diagnosis, for a program
    Json,
    /// The facts, as a fenced block to paste into the page or an issue
    Block,
}

fn seconds() -> clap::builder::RangedU64ValueParser {
    clap::value_parser!(u64).range(1..=3600)
}

fn web_address(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or("copy the whole URL from the page; it starts with http:// or https://")
}
