//! One look at a silent job: what is said of it, and when its facts are sent.

use std::{
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use gputriage_analyzer::{Analyzer, Diagnosis, HostFacts};
use gputriage_document::{Document, Stall};

use super::{explain::Explainer, silence::Told};
use crate::{error::tell, stall::Watch};

impl Explainer<'_> {
    /// The first look of a silence says one line, and sends the facts. A later one sends them only if the ranks have
    /// come to stand elsewhere. The first to find a hang has the diagnosis printed.
    pub fn look(&self, is_called_off: &Arc<AtomicBool>) {
        let options = self.unattended();
        let watch = Watch {
            window: self.silence.window(),
            timeout: Duration::from_secs(options.timeout),
            knowledge: self.knowledge.clone(),
            is_called_off: Arc::clone(is_called_off),
        };
        let Some(stall) = watch.run(self.pid) else { return };
        let seconds = self.silence.length().as_secs();
        let stall = Stall { silent_seconds: Some(seconds), ..stall };
        let diagnosis = self.judge(&stall);
        let (is_hung, places) = (!diagnosis.findings.is_empty(), places(&stall, &diagnosis));
        let Some(told) = self.silence.keep(stall, !places.is_empty(), is_called_off) else { return };

        if !is_hung && !told.has_looked {
            let news = diagnosis.notes.join(" ");
            tell(format!("no output for {seconds} s, and the command runs on. {news}").trim_end());
        }
        let alarms = is_hung && !told.has_alarmed;
        let has_errand = options.output.is_some() || options.upload.is_some();
        let delivers = has_errand && (!told.has_looked || told.places != places);
        if alarms || delivers {
            let facts = self.gather(&options);
            if alarms {
                self.silence.raise_alarm(facts.clone());
            }
            if delivers {
                self.deliver_unattended(&facts);
            }
        }
        let told = Told { has_looked: true, has_alarmed: is_hung || told.has_alarmed, places };
        self.silence.end_watch(told, is_called_off);
    }

    /// Of the stacks alone, so that a job which is only slow has no probe beside it.
    fn judge(&self, stall: &Stall) -> Diagnosis {
        let facts = HostFacts(Box::new(Document { stall: Some(stall.clone()), ..Document::default() }));
        Analyzer::new(self.knowledge).with_redactor(None).diagnose_with(&[facts])
    }
}

/// What tells one standstill from another. Empty if the job is plainly on the move.
fn places(stall: &Stall, diagnosis: &Diagnosis) -> Vec<String> {
    let pattern = diagnosis.facts.iter().find(|fact| fact.name == "hang.pattern").map(|fact| fact.text.clone());
    // A rank that looks busy on one line may be waiting for a rank on another node.
    let mut mains = stall.processes.iter().filter_map(|process| process.threads.found()?.first());
    let stands = mains.all(|samples| samples.iter().all(|stack| Some(stack) == samples.first()));
    let pattern = pattern.filter(|pattern| stands || pattern != "working");
    let groups = diagnosis.rank_groups.iter().map(|group| group.summary.clone());
    pattern.map(|pattern| groups.chain([pattern]).collect()).unwrap_or_default()
}
