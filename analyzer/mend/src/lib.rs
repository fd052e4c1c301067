//! Turns a fix's actions into the command that the person types. It is the one place that spells an installer or a
//! shell, and it runs nothing.
//!
//! A [`Setting`] is made of a diagnosis's facts. [`fit_fixes`] and [`fit_checks`] write the commands for it, and take
//! out the advice that has no place there. An [`Installer`] gives the same arguments to a program that applies a fix.

mod choices;
mod installer;
mod packages;
mod script;
mod setting;
mod shell;
mod system;

#[cfg(test)]
mod tests;

pub use choices::{Aspect, Choice, aspects, is_typed};
use gputriage_model::{Action, Confidence, Finding, Fix, NextCheck};
pub use installer::{Installer, name_in};
use script::{Script, Steps};
pub use setting::Setting;

/// Why actions have no command in a setting.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Unfit {
    /// They are for another system or installer.
    Foreign,
    /// They would change nothing.
    Idle,
    /// The advice holds, but only as words.
    ByHand,
    /// The same, and not in the container.
    OnTheHost,
}

/// All of the actions as one command; `None` if there is nothing to type.
pub fn command(actions: &[Action], setting: &Setting) -> Option<String> {
    script::write(actions, Steps::Dependent, setting).ok().map(|script| script.command)
}

/// Gives each fix of a finding its command. A fix that removes system packages or restarts the machine waits until the
/// cause is more than possible.
pub fn fit_fixes(finding: &mut Finding, setting: &Setting) {
    let is_drastic = |fix: &Fix| fix.actions.iter().any(|it| matches!(it, Action::Restart | Action::SystemRemove(_)));
    let (withheld, offered): (Vec<Fix>, Vec<Fix>) =
        finding.fixes.drain(..).partition(|fix| finding.confidence == Confidence::Possible && is_drastic(fix));
    let mut last_resort = offered.last().map(|fix| fix.text.clone());
    for mut fix in offered {
        let is_apt = fit_fix(&mut fix, setting);
        if is_apt && (fix.command.is_none() || finding.fixes.iter().all(|old| old.command != fix.command)) {
            finding.fixes.push(fix);
        }
    }
    if !withheld.is_empty() {
        last_resort = Some(format!(
            "Confirm this cause first, since its fix restarts the machine or removes packages: `gputriage explain {}` \
             has the checks and the fix.",
            finding.cause
        ));
    }
    if finding.fixes.is_empty() {
        finding.fixes.extend(last_resort.map(|text| Fix { text, command: None, actions: Vec::new() }));
    }
}

/// Gives one fix its command, and says whether it has a place in the setting.
pub fn fit_fix(fix: &mut Fix, setting: &Setting) -> bool {
    fit(&mut fix.text, &mut fix.command, &fix.actions, Steps::Dependent, setting)
}

/// Gives each check its command. One that asks for a fact can be answered without it.
pub fn fit_checks(checks: &mut Vec<NextCheck>, setting: &Setting) {
    checks.retain_mut(|it| {
        fit(&mut it.text, &mut it.command, &it.actions, Steps::Independent, setting) || it.fact.is_some()
    });
}

/// Returns whether the advice has a place in the setting.
fn fit(text: &mut String, command: &mut Option<String>, actions: &[Action], steps: Steps, setting: &Setting) -> bool {
    match script::write(actions, steps, setting) {
        Ok(Script { command: written, remark }) => {
            text.extend(remark.iter().flat_map(|remark| [" ", remark]));
            *command = Some(written);
        }
        Err(Unfit::OnTheHost) => *text += " Do that on the host, not in the container.",
        Err(Unfit::ByHand) => {}
        Err(Unfit::Foreign | Unfit::Idle) => return false,
    }
    true
}
