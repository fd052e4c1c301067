//! Answers and facts belong to the log that they were given for. When it is replaced they are set aside, and nothing is
//! lost: one click brings them back.

use super::{
    TEXT_NAME, Workspace,
    inputs::{File, LONG_PASTE},
    replacement::is_another_log,
};
use crate::{engine::is_from, github::Issue, report::shows_a_failure};

impl Workspace {
    /// The input and the message of each failure.
    fn failures(&self) -> impl Iterator<Item = &[String; 2]> {
        self.outcome.report.iter().flat_map(|report| &report.failures)
    }

    fn holds_facts(&self, file: &File) -> bool {
        self.outcome.facts_files.contains(&file.name)
    }

    /// Before the text becomes `new`.
    pub(super) fn notice_replacement(&mut self, new: &str) {
        let messages = || self.failures().filter(|[input, _]| input == TEXT_NAME).map(|[_, message]| message.as_str());
        // Beside a file with the failure, the text is only a remark.
        let is_in_a_file = |[input, _]: &[String; 2]| self.inputs.files_in_use().any(|file| is_from(input, &file.name));
        let is_a_remark = self.failures().next().is_some_and(is_in_a_file) && messages().next().is_none();
        let is_another_issue = self.thread.as_ref().is_some_and(|it| Issue::named_by(new).as_ref() != Some(&it.issue));
        // The same goes for what follows an issue's URL.
        let is_a_remark = is_a_remark || (self.thread.is_some() && messages().next().is_none());
        if is_another_issue
            || (is_another_log(&self.inputs.text, new, messages()) && (!is_a_remark || shows_a_failure(new)))
        {
            self.set_aside();
        }
    }

    /// A long paste stands for the text of the box, so another log that is pasted over that replaces it. The agent's
    /// block, or the output of a check, adds to it.
    pub(super) fn replace_long_pastes(&mut self, pasted: &str) {
        let is_a_log = |file: &&File| file.name.ends_with(LONG_PASTE) && !self.holds_facts(file);
        let earlier: Vec<f64> = self.inputs.files_in_use().filter(is_a_log).map(|file| file.key).collect();
        let is_long_log = || pasted.len() > super::LONGEST_TEXT && !pasted.contains("gputriage-facts");
        if !earlier.is_empty() && (is_long_log() || shows_a_failure(pasted)) {
            self.inputs.aside.files.extend(earlier);
            self.set_aside();
        }
    }

    pub(super) fn remove_file(&mut self, key: f64) {
        let logs = || self.inputs.files_in_use().filter(|file| !self.holds_facts(file));
        let is_the_log = logs().find(|file| file.key == key).is_some_and(|file| match self.failures().next() {
            Some([input, _]) => is_from(input, &file.name),
            None => logs().count() == 1 && self.inputs.text.trim().is_empty(),
        });
        if is_the_log {
            self.set_aside();
        }
        self.inputs.remove_files(|file| file.key == key);
    }

    fn set_aside(&mut self) {
        let files: Vec<f64> =
            self.inputs.files_in_use().filter(|file| self.holds_facts(file)).map(|it| it.key).collect();
        let aside = &mut self.inputs.aside;
        aside.files.extend(files);
        aside.answers.append(&mut self.inputs.answers);
        aside.uploads = self.case.uploads.iter().map(|upload| upload.id).collect();
        aside.has_shared_hosts = true;
    }

    pub(super) fn use_again(&mut self) {
        let mut answers = std::mem::take(&mut self.inputs.aside).answers;
        answers.append(&mut self.inputs.answers);
        self.inputs.answers = answers;
    }

    /// What is set aside, in words; empty if nothing is.
    pub(super) fn what_is_aside(&self) -> Vec<String> {
        let aside = &self.inputs.aside;
        let uploads = self.case.uploads.iter().filter(|upload| aside.uploads.contains(&upload.id)).count();
        let hosts = uploads + if aside.has_shared_hosts { self.shared_hosts.len() } else { 0 };
        let counted = |count: usize, one: &str, many: &str| match count {
            0 => None,
            1 => Some(one.to_owned()),
            _ => Some(many.replace("{}", &count.to_string())),
        };
        let answers = counted(aside.answers.len(), "your answer", "your {} answers");
        let hosts = counted(hosts, "the agent's facts", "the facts of {} hosts");
        let files = self.inputs.files.iter().filter(|file| aside.files.contains(&file.key));
        answers.into_iter().chain(hosts).chain(files.map(|file| file.name.clone())).collect()
    }
}
