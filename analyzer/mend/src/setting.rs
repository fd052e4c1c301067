//! Where a command will be typed, as far as a diagnosis's facts tell.

use std::collections::BTreeMap;

use gputriage_model::{Fact, Source, Value};

use crate::shell::Shell;

/// The system, shell, installer and interpreter that a command is written for. What the facts leave open is taken to be
/// a POSIX shell on Debian's family, with pip.
#[derive(Clone, Debug, Default)]
pub struct Setting {
    pub(crate) system: Option<System>,
    pub(crate) family: Family,
    pub(crate) shell: Shell,
    pub(crate) front: Front,
    pub(crate) in_wsl: bool,
    pub(crate) in_container: bool,
    pub(crate) manager: Option<Manager>,
    /// The manager keeps a lock file, which would undo a change that was made behind its back.
    pub(crate) in_project: bool,
    pub(crate) lacks_pip: bool,
    /// The interpreter, where a bare `python` would be another or none.
    pub(crate) python: Option<String>,
    /// Those that are known to be set, or not to be.
    pub(crate) variables: BTreeMap<String, Option<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum System {
    Linux,
    Windows,
    Mac,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Family {
    #[default]
    Debian,
    Fedora,
    Other,
}

/// What the person types into.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Front {
    #[default]
    Terminal,
    Notebook,
    /// Colab or Kaggle, which have no terminal to speak of.
    HostedNotebook,
    Dockerfile,
}

/// What manages the Python environment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Manager {
    Pip,
    Uv,
    /// By the name of its program.
    Conda(&'static str),
    Poetry,
    Pixi,
}

impl Setting {
    /// The setting that these facts describe.
    pub fn of(facts: &[Fact]) -> Setting {
        let fact = |name: &str| facts.iter().find(|fact| fact.name == name);
        let text = |name: &str| fact(name).map(|fact| fact.text.as_str());
        let is = |name: &str| text(name) == Some("true");

        let portable = text("python.kind").filter(|kind| kind.starts_with("python_embed"));
        let in_container = is("container.present") || is("container.building");
        // Somebody who says "on Windows" may mean WSL, or Docker Desktop.
        let is_guest = is("platform.wsl") || (in_container && fact("platform.os").is_none_or(|it| it.hint));
        let system = match text("platform.os") {
            _ if portable.is_some() => Some(System::Windows),
            _ if is_guest => Some(System::Linux),
            Some("linux") => Some(System::Linux),
            Some("windows") => Some(System::Windows),
            Some("macos") => Some(System::Mac),
            _ => None,
        };
        let is_windows = system == Some(System::Windows);
        let python = match (portable, text("python.executable")) {
            (_, Some(path)) if text("python.is_active") == Some("false") && !is_masked(path) => Some(path.to_owned()),
            (Some(folder), _) => Some(format!(r".\{folder}\python.exe")),
            _ => (text("python.kind") == Some("system") && !is_windows).then(|| "python3".to_owned()),
        };
        let manager = match text("python.installer") {
            _ if portable.is_some() => Some(Manager::Pip),
            Some("pip") => Some(Manager::Pip),
            Some("uv") => Some(Manager::Uv),
            Some("poetry") => Some(Manager::Poetry),
            Some("pixi") => Some(Manager::Pixi),
            name => ["conda", "mamba", "micromamba"].into_iter().find(|it| Some(*it) == name).map(Manager::Conda),
        };
        let variable = |fact: &Fact| {
            let name = fact.name.strip_prefix("env.").filter(|_| !fact.hint && fact.source != Source::Answer)?;
            let value = fact.value.as_str().map(str::to_owned);
            (value.is_some() || fact.text == Value::Absent.to_string()).then(|| (name.to_owned(), value))
        };
        Setting {
            system,
            family: match text("platform.family") {
                Some("fedora") => Family::Fedora,
                Some("other") => Family::Other,
                _ => Family::Debian,
            },
            shell: match text("platform.shell") {
                _ if !is_windows => Shell::Posix,
                Some("posix") => Shell::Posix,
                Some("cmd") => Shell::Cmd,
                // A portable Python is started by a batch file.
                None if portable.is_some() => Shell::Cmd,
                _ => Shell::PowerShell,
            },
            front: match (is("python.notebook"), fact("platform.hosted")) {
                // Whoever names their shell types into it, wherever the program ran.
                _ if fact("platform.shell").is_some_and(|it| it.source == Source::Answer) => Front::Terminal,
                _ if is("container.building") => Front::Dockerfile,
                (true, Some(_)) => Front::HostedNotebook,
                (true, None) => Front::Notebook,
                (false, Some(hosted)) if !hosted.hint => Front::HostedNotebook,
                (false, _) => Front::Terminal,
            },
            in_wsl: is("platform.wsl"),
            in_container,
            manager,
            in_project: is("python.project"),
            lacks_pip: text("python.has_pip") == Some("false"),
            python,
            variables: facts.iter().filter_map(variable).collect(),
        }
    }

    pub(crate) fn is_in_cell(&self) -> bool {
        matches!(self.front, Front::Notebook | Front::HostedNotebook)
    }

    /// Nobody is there to answer a question.
    pub(crate) fn is_unattended(&self) -> bool {
        self.front != Front::Terminal
    }

    pub(crate) fn is_root(&self) -> bool {
        self.in_container || self.front == Front::HostedNotebook
    }
}

/// A path with a stand-in for a name leads nowhere.
fn is_masked(path: &str) -> bool {
    ["USER", "HOST", "PROJECT", "SECRET"].iter().any(|stand_in| path.contains(stand_in))
}
