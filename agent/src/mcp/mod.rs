//! `gputriage-agent mcp`: the tools that an assistant may call. They only read, and all that they return is masked.

mod results;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use gputriage_analyzer::{Analyzer, Content, HostFacts, Knowledge};
use gputriage_document::Document;
use gputriage_input::{Logs, Unreadable};
use gputriage_mcp::{Tool, Tools};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::{
    arguments::{Mcp, Options},
    error::Error,
    mask, probe,
    subject::Subject,
};

const INSTRUCTIONS: &str = "gputriage finds out why a GPU program (PyTorch, CUDA, NCCL, numba, DALI and the like) failed, \
    from its log and from this machine's driver, GPUs and Python packages. Call `diagnose` before you guess at such an \
    error. The tools only read: a fix's `command` is for the person to approve and run.";

pub fn serve(arguments: &Mcp) -> Result<(), Error> {
    let python = arguments.python.as_deref().map(probe::python::named).transpose()?;
    let server =
        Server { knowledge: arguments.knowledge.load()?, options: Options::passive(&arguments.knowledge), python };
    gputriage_mcp::serve(Arc::new(server)).map_err(|error| Error::Failed(format!("the client was lost: {error}")))
}

struct Server {
    knowledge: Knowledge,
    options: Options,
    /// The interpreter that the person named. A client cannot name one, since its libraries are loaded.
    python: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(tag = "name", content = "arguments", rename_all = "snake_case", deny_unknown_fields)]
enum Call {
    Diagnose { log: Option<String>, path: Option<PathBuf>, this_host: Option<bool> },
    CheckHost {},
    Explain { cause: String },
}

impl Tools for Server {
    fn instructions(&self) -> &'static str {
        INSTRUCTIONS
    }

    fn list(&self) -> Vec<Tool> {
        let of = |kind: &str, description: &str| json!({ "type": kind, "description": description });
        vec![
            Tool {
                name: "diagnose",
                description: "Finds the cause of a failed GPU program and its fix, from its output and this machine's \
                    facts. Give `log` or `path`.",
                arguments: json!({
                    "log": of("string", "The program's output, with the whole traceback."),
                    "path": of("string", "A log, a notebook or an archive of logs on this machine, of any size, in place of `log`."),
                    "this_host": of("boolean", "False if the program ran on another machine. The default is true."),
                }),
                required: &[],
            },
            Tool {
                name: "check_host",
                description: "Lists this machine's GPUs, driver and Python packages, and what is wrong with them.",
                arguments: json!({}),
                required: &[],
            },
            Tool {
                name: "explain",
                description: "Describes a cause with all its fixes and checks, or a CUDA error code.",
                arguments: json!({ "cause": of("string", "Such as driver.too-old, 700 or CUDA_ERROR_UNKNOWN.") }),
                required: &["cause"],
            },
        ]
    }

    fn call(&self, name: &str, arguments: Map<String, Value>) -> Result<Value, String> {
        let call = serde_json::from_value(json!({ "name": name, "arguments": arguments }));
        let result = match call.map_err(|error| format!("bad arguments for {name}: {error}")) {
            Ok(Call::Diagnose { log, path, this_host }) => self.diagnose(log, path, this_host.unwrap_or(true)),
            Ok(Call::CheckHost {}) => Ok(self.check_host()),
            Ok(Call::Explain { cause }) => self.explain(&cause),
            Err(why) => Err(why),
        };
        result.map_err(|why| mask::redactor(&Subject::shell(), &self.knowledge).redact(&why))
    }
}

impl Server {
    fn analyzer(&self) -> Analyzer {
        Analyzer::new(&self.knowledge).with_redactor(Some(mask::redactor(&Subject::shell(), &self.knowledge)))
    }

    fn gather(&self) -> Document {
        let subject = Subject::shell();
        let document = probe::gather(&subject, self.python.clone(), &self.options, &self.knowledge);
        mask::private(document, &subject, &self.knowledge)
    }

    fn diagnose(&self, log: Option<String>, path: Option<PathBuf>, this_host: bool) -> Result<Value, String> {
        let mut analyzer = self.analyzer();
        let contents = match (log.filter(|log| !log.is_empty()), path.filter(|path| path != Path::new(""))) {
            (Some(log), None) => vec![analyzer.add_log("log", log.as_bytes())],
            (None, Some(path)) => read_file(&mut analyzer, &path)?,
            _ => return Err("give the program's output as `log`, or its file as `path`, and not both".to_owned()),
        };
        if !contents.contains(&Content::Text) {
            return Err("the log is empty or is not text; give the output of the failing program".to_owned());
        }
        if this_host {
            analyzer.add_host(HostFacts(Box::new(self.gather())));
        }
        Ok(results::of_log(&analyzer.diagnose()))
    }

    fn check_host(&self) -> Value {
        let document = self.gather();
        results::of_host(&document, &self.analyzer().diagnose_with(&[HostFacts(Box::new(document.clone()))]))
    }

    fn explain(&self, cause: &str) -> Result<Value, String> {
        let unknown = || {
            let all: Vec<&str> = self.knowledge.causes().map(|(id, _)| id).collect();
            format!("there is no such cause or code. The causes are: {}", all.join(", "))
        };
        Ok(json!({ "cause": cause, "explanation": self.knowledge.explain(cause).ok_or_else(unknown)? }))
    }
}

/// A pipe or a device could be the client's own connection, or never end.
fn read_file(analyzer: &mut Analyzer, path: &Path) -> Result<Vec<Content>, String> {
    let unreadable = |error| Unreadable::new(path, error).to_string();
    if !path.metadata().map_err(unreadable)?.is_file() {
        return Err(format!("{} is not a plain file", path.display()));
    }
    Logs::find(&[Path::new(".").join(path)]).read(analyzer, &|_| ()).map_err(|error| error.to_string())
}
