//! The other settings that a person can ask a command to be written for.

use gputriage_model::{Action, Fact, Source};

use crate::{
    Setting,
    setting::{Family, Front, Manager, System},
    shell::Shell,
};

/// One value of one aspect of a setting.
pub struct Choice {
    /// As people call it.
    pub label: &'static str,
    /// The answers that choose it. A fact without a value is one whose answer must be taken back.
    pub answers: &'static [(&'static str, Option<&'static str>)],
    holds: fn(&Setting) -> bool,
}

/// The system, the shell or the installer.
pub struct Aspect {
    /// Which of them it is.
    pub name: &'static str,
    /// With whether it is the one in force.
    pub choices: Vec<(&'static Choice, bool)>,
}

const OS: &str = "platform.os";
const FAMILY: &str = "platform.family";
const SHELL: &str = "platform.shell";
const INSTALLER: &str = "python.installer";
const NOTEBOOK: &str = "python.notebook";

const LINUX: &[Choice] = &[Choice { label: "Linux", answers: &[(OS, Some("linux"))], holds: Setting::is_linux }];

const FAMILIES: &[Choice] = &[
    Choice {
        label: "Debian/Ubuntu",
        answers: &[(OS, Some("linux")), (FAMILY, Some("debian"))],
        holds: |it| it.is_linux() && it.family == Family::Debian,
    },
    Choice {
        label: "Fedora/RHEL",
        answers: &[(OS, Some("linux")), (FAMILY, Some("fedora"))],
        holds: |it| it.is_linux() && it.family == Family::Fedora,
    },
];

const OTHER_SYSTEMS: &[Choice] = &[
    Choice { label: "Windows", answers: &[(OS, Some("windows"))], holds: |it| it.system == Some(System::Windows) },
    Choice { label: "macOS", answers: &[(OS, Some("macos"))], holds: |it| it.system == Some(System::Mac) },
];

const SHELLS: &[Choice] = &[
    Choice {
        label: "PowerShell",
        answers: &[(SHELL, Some("powershell")), (NOTEBOOK, None)],
        holds: |it| it.is_typed_in(Shell::PowerShell),
    },
    Choice { label: "cmd", answers: &[(SHELL, Some("cmd")), (NOTEBOOK, None)], holds: |it| it.is_typed_in(Shell::Cmd) },
    Choice {
        label: "bash",
        answers: &[(SHELL, Some("posix")), (NOTEBOOK, None)],
        holds: |it| it.is_typed_in(Shell::Posix),
    },
    Choice { label: "notebook", answers: &[(SHELL, None), (NOTEBOOK, Some("true"))], holds: Setting::is_in_cell },
    Choice {
        label: "Dockerfile",
        answers: &[(SHELL, None), (NOTEBOOK, None)],
        holds: |it| it.front == Front::Dockerfile,
    },
];

const INSTALLERS: &[Choice] = &[
    Choice {
        label: "pip",
        answers: &[(INSTALLER, Some("pip"))],
        holds: |it| matches!(it.manager, None | Some(Manager::Pip)),
    },
    Choice { label: "uv", answers: &[(INSTALLER, Some("uv"))], holds: |it| it.manager == Some(Manager::Uv) },
    Choice {
        label: "conda",
        answers: &[(INSTALLER, Some("conda"))],
        holds: |it| matches!(it.manager, Some(Manager::Conda(_))),
    },
    Choice {
        label: "Poetry",
        answers: &[(INSTALLER, Some("poetry"))],
        holds: |it| it.manager == Some(Manager::Poetry),
    },
    Choice { label: "pixi", answers: &[(INSTALLER, Some("pixi"))], holds: |it| it.manager == Some(Manager::Pixi) },
];

/// Whether it is typed into a shell, and so depends on the setting.
pub fn is_typed(action: &Action) -> bool {
    !matches!(action, Action::Options { .. } | Action::Code { .. } | Action::Restart)
}

/// What can be chosen for commands with these actions. A choice that the other facts would overrule, such as Windows
/// inside WSL, is left out. An aspect that has been answered stays, so that the answer can be changed.
pub fn aspects(facts: &[Fact], actions: &[&Action]) -> Vec<Aspect> {
    let is_answered = |name: &str| facts.iter().any(|it| it.name == name && it.source == Source::Answer);
    let is_of_system = |it: &&Action| matches!(it, Action::SystemInstall(_) | Action::SystemRemove(_));
    let is_of_python = |it: &&Action| matches!(it, Action::Install(_) | Action::Uninstall { .. });
    if !actions.iter().any(|it| is_typed(it)) && ![OS, SHELL, INSTALLER, NOTEBOOK].into_iter().any(is_answered) {
        return Vec::new();
    }
    let linux = if actions.iter().any(is_of_system) { FAMILIES } else { LINUX };
    let installers = if actions.iter().any(is_of_python) || is_answered(INSTALLER) { INSTALLERS } else { &[] };
    let now = Setting::of(facts);
    let aspect = |(name, lists): (&'static str, [&'static [Choice]; 2])| {
        let offered = lists.into_iter().flatten().filter(|choice| (choice.holds)(&choice.applied_to(facts)));
        Aspect { name, choices: offered.map(|choice| (choice, (choice.holds)(&now))).collect() }
    };
    let all = [("System", [linux, OTHER_SYSTEMS]), ("Shell", [SHELLS, &[]]), ("Installer", [installers, &[]])];
    all.into_iter().map(aspect).filter(|aspect| !aspect.choices.is_empty()).collect()
}

impl Choice {
    fn applied_to(&self, facts: &[Fact]) -> Setting {
        let answer = |(name, value): &(&str, Option<&str>)| {
            let (name, text) = ((*name).to_owned(), (*value)?.to_owned());
            let value = text.as_str().into();
            Some(Fact { name, value, text, source: Source::Answer, input: None, line: None, hint: false })
        };
        let is_replaced = |it: &Fact| it.source == Source::Answer && self.answers.iter().any(|own| own.0 == it.name);
        let kept = facts.iter().filter(|fact| !is_replaced(fact)).cloned();
        Setting::of(&self.answers.iter().filter_map(answer).chain(kept).collect::<Vec<_>>())
    }
}

impl Setting {
    fn is_linux(&self) -> bool {
        matches!(self.system, None | Some(System::Linux))
    }

    fn is_typed_in(&self, shell: Shell) -> bool {
        self.front == Front::Terminal && self.shell == shell
    }
}
