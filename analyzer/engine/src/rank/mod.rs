//! Turns failures and facts into a [`Ranked`].
//!
//! `situation` decides what happened and in which order, `candidates` scores each failure's causes with `eval` and
//! `weights`, `checks` picks what would settle them, and `report` shapes the result. Among many hosts, `scene` chooses
//! whose facts count, `strangers` sets other machines aside, and `host_problems` looks at each kind of host by itself.
//! `mismatches` brings in the packages that do not fit each other, and `repair` plans how to move them.
//! `accelerator` and `old_xids` keep out what belongs to another kind of card, or to another day.
//! `hang` adds what the ranks of a silent job show.

mod accelerator;
mod candidates;
mod checks;
mod contradictions;
mod eval;
mod hang;
mod host_problems;
mod mismatches;
mod old_xids;
mod repair;
mod report;
mod scene;
mod situation;
mod strangers;
mod survival;
mod weights;

use std::collections::BTreeSet;

use candidates::Candidate;
use report::Names;
use scene::Scene;
use situation::Situation;

use gputriage_model::{
    Confidence, Contradiction, Fact, Failure, Finding, Harmless, HostGroup, NextCheck, RankGroup, RuledOut, Source,
    Suspect,
};
use gputriage_read::Sightings;

use crate::{
    HostFacts, Knowledge,
    facts::Facts,
    hosts::{self, Host, Places},
    scan::Scan,
};

const MOST_FAILURES: usize = 20;
const MOST_HARMLESS: usize = 30;

pub struct Evidence<'a> {
    pub scan: &'a Scan,
    pub inputs: &'a [String],
    pub hosts: &'a [HostFacts],
    /// The nodes that the logs name, by the index of the input.
    pub nodes: &'a [(usize, Sightings)],
    pub answers: &'a Facts,
    /// Whether any input was a log, and not only facts.
    pub has_log: bool,
}

/// The parts of a diagnosis that follow from the evidence. Its fixes have actions, and no commands yet.
#[derive(Default)]
pub struct Ranked {
    pub failures: Vec<Failure>,
    pub findings: Vec<Finding>,
    pub suspects: Vec<Suspect>,
    pub rank_groups: Vec<RankGroup>,
    pub ruled_out: Vec<RuledOut>,
    pub harmless: Vec<Harmless>,
    pub next_checks: Vec<NextCheck>,
    pub host_warnings: Vec<Finding>,
    pub contradictions: Vec<Contradiction>,
    pub facts: Vec<Fact>,
    pub hosts: Vec<String>,
    pub host_groups: Vec<HostGroup>,
    pub weighed_host: Option<String>,
    pub notes: Vec<String>,
}

pub fn rank(knowledge: &Knowledge, given: &Evidence) -> Ranked {
    hang::around(knowledge, given, rank_failures)
}

fn rank_failures(knowledge: &Knowledge, given: &Evidence) -> Ranked {
    let places = Places::new(given.nodes);
    let hosts = hosts::roster(given.hosts, &places);
    let kinds = hosts::kinds(knowledge.model(), &hosts);
    let mut scene = Scene::new(&hosts, &kinds, &places);
    let strangers = strangers::find(knowledge, given, &hosts, &kinds);
    scene.strangers = strangers.iter().flat_map(|it| it.hosts.iter().copied()).collect();
    let are_all_strangers = scene.strangers.len() == hosts.len();
    let firsts = || kinds.iter().map(|it| &hosts[it.members[0]]);
    let of_machines: Vec<_> = firsts().map(|host| host_problems::of(knowledge, given, host)).collect();
    let of_packages: Vec<_> = firsts().map(|host| mismatches::alone(knowledge.model(), host)).collect();
    let one_for_each_cause = |(machine, packages): (&Vec<Finding>, &Vec<Finding>)| {
        let mut seen = BTreeSet::new();
        machine.iter().chain(packages).filter(|it| seen.insert(&it.cause)).cloned().collect::<Vec<_>>()
    };
    let problems: Vec<_> = of_machines.iter().zip(&of_packages).map(one_for_each_cause).collect();

    let (mut diagnosis, weighed) = if are_all_strangers {
        (with_host(knowledge, given, &scene, None), None)
    } else if given.scan.failures.is_empty() {
        // Without a failure, the facts that are shown are those of a host that has something wrong.
        let trouble = |at: &usize| (!problems[*at].is_empty(), kinds[*at].view.get("host.failed_probe").is_some());
        let host = (0..kinds.len()).max_by_key(trouble).map(|at| kinds[at].members[0]);
        (with_host(knowledge, given, &scene, host.map(|at| &hosts[at])), host)
    } else {
        with_best_suspect(knowledge, given, &scene)
    };

    let (weighed_kind, mut warnings) = (weighed.and_then(|host| scene.kind_of(host)), Vec::new());
    for (at, kind) in kinds.iter().enumerate() {
        // A cause that merely fits the node that failed is still worth a warning on a node that surely has it.
        let tells = |it: &&Finding| Some(at) == weighed_kind || is_proven_on_a_host(it);
        let is_told = |cause: &str| diagnosis.findings.iter().filter(tells).any(|it| it.cause == cause);
        // Two mismatches can have one cause, and only one of them be behind the log.
        let is_shown = |problem: &Finding| {
            let mut shown = diagnosis.findings.iter().filter(tells).flat_map(|it| &it.evidence);
            shown.any(|it| problem.evidence.iter().any(|own| own.says == it.says))
        };
        let of_machine = of_machines[at].iter().filter(|problem| !is_told(&problem.cause));
        for problem in of_machine.chain(of_packages[at].iter().filter(|problem| !is_shown(problem))) {
            host_problems::merge(&mut warnings, problem, kind.members.iter().map(|host| &hosts[*host]));
        }
    }
    if !are_all_strangers {
        *(if given.has_log { &mut diagnosis.host_warnings } else { &mut diagnosis.findings }) = warnings;
    }
    strangers::tell(strangers, &hosts, &mut diagnosis);
    diagnosis.hosts = hosts.iter().map(|host| host.name.clone()).collect();
    diagnosis.host_groups = hosts::groups(&hosts, &kinds, &problems);
    diagnosis.weighed_host = weighed.map(|at| hosts[at].name.clone());
    diagnosis
}

fn is_proven_on_a_host(finding: &Finding) -> bool {
    finding.confidence == Confidence::Confirmed && finding.evidence.iter().any(|it| it.source == Source::Host)
}

/// Of the hosts on which the leading failure can have happened, takes the one that explains it best.
fn with_best_suspect(knowledge: &Knowledge, given: &Evidence, scene: &Scene) -> (Ranked, Option<usize>) {
    let alone = || with_host(knowledge, given, scene, None);
    let unplaced =
        (!scene.places.spellings.is_empty()).then(|| Situation::new(knowledge, given.scan, None, given.answers));
    let suspects = scene.suspects(unplaced.as_ref().and_then(|situation| situation.failures.first()));
    let confidence = |diagnosis: &Ranked| diagnosis.findings.first().map(|first| first.confidence);
    let with_each = suspects.hosts.iter().map(|at| (with_host(knowledge, given, scene, Some(&scene.hosts[*at])), *at));
    match with_each.rev().max_by_key(|(it, _)| (confidence(it), it.contradictions.is_empty())) {
        // A sound bystander would rule out the very thing that is wrong with the node that is missing.
        Some((best, host)) if !suspects.lacks_first || confidence(&best) == Some(Confidence::Confirmed) => {
            (best, Some(host))
        }
        _ => {
            let mut diagnosis = alone();
            let nodes = diagnosis.failures.first().map(|failure| gputriage_model::names(&failure.hosts));
            let place = nodes.filter(|it| !it.is_empty()).unwrap_or_else(|| "the node that it names first".to_owned());
            diagnosis.notes.push(format!(
                "The log points to {place}, but the facts are from elsewhere, so none were weighed. Run the agent there."
            ));
            (diagnosis, None)
        }
    }
}

/// The signatures that count somewhere in the input, for testing their examples.
pub fn signatures_that_count(knowledge: &Knowledge, scan: &Scan) -> Vec<usize> {
    Situation::new(knowledge, scan, None, &Facts::default()).seen.into_keys().collect()
}

fn with_host(knowledge: &Knowledge, given: &Evidence, scene: &Scene, host: Option<&Host>) -> Ranked {
    let names_with = |host: Option<&Host<'_>>| Names {
        inputs: given.inputs,
        host: host.map(|host| host.name.clone()).unwrap_or_default(),
    };
    let (situation, names) =
        (Situation::new(knowledge, given.scan, host.map(|it| it.facts), given.answers), names_with(host));
    let mut diagnosis = Ranked::default();

    for (index, failure) in situation.failures.iter().enumerate().take(MOST_FAILURES) {
        // A failure on another node is weighed with that node's facts.
        let elsewhere = scene.elsewhere(failure, host).and_then(|other| {
            let there = Situation::new(knowledge, given.scan, other.map(|it| it.facts), given.answers);
            let at = there.failures.iter().position(|it| (it.input, &it.lines) == (failure.input, &failure.lines))?;
            Some((there, names_with(other), at))
        });
        let (situation, names, at) = elsewhere.as_ref().map_or((&situation, &names, index), |it| (&it.0, &it.1, it.2));
        let failure = &situation.failures[at];
        let view = situation.view(failure);
        let context = situation.context(&view, &failure.symptoms);
        let mut ranking = candidates::rank(situation, at, &view);
        let blame = mismatches::blame(situation, failure, &view, &mut ranking);
        let shown = names.failure(situation, failure, &view, !ranking.shown.is_empty());
        let excerpt = if index == 0 { failure.text.clone() } else { String::new() };
        diagnosis.failures.push(Failure { hosts: scene.names(failure, index == 0), excerpt, ..shown });
        if diagnosis.findings.is_empty() {
            diagnosis.next_checks = checks::next(&context, &ranking.shown, situation.host.is_some());
            if index == 0 || !ranking.shown.is_empty() {
                diagnosis.facts = names.facts(&view);
                diagnosis.ruled_out = ranking.ruled_out.iter().filter_map(|it| ruled_out(names, it)).collect();
            }
        }
        // A later failure that an earlier finding can explain is taken to be the same trouble again.
        let reported = |candidate: &Candidate| diagnosis.findings.iter().any(|old| old.cause == candidate.id);
        let sure = ranking.shown.first().is_some_and(|first| first.confidence > Confidence::Possible);
        if !ranking.shown.iter().take(if sure { 1 } else { usize::MAX }).any(reported) {
            let fresh: Vec<_> = ranking.shown.iter().filter(|it| !reported(it)).collect();
            let mut findings: Vec<_> =
                fresh.into_iter().map(|it| names.finding(situation, &context, it, Some(index))).collect();
            blame.iter().zip(&mut findings).for_each(|(blame, first)| blame.sharpen(knowledge.model(), first));
            diagnosis.findings.append(&mut findings);
        }
    }
    if let Some(more) = situation.failures.len().checked_sub(MOST_FAILURES).filter(|it| *it > 0) {
        diagnosis.notes.push(format!("Beyond these {MOST_FAILURES} failures, the logs have {more} that matter less."));
    }
    if situation.failures.is_empty() {
        diagnosis.facts = names.facts(&situation.general_view());
    }
    let findings = &diagnosis.findings;
    diagnosis.ruled_out.retain(|out| findings.iter().all(|finding| finding.cause != out.cause));

    let general = std::cell::LazyCell::new(|| situation.general_view());
    for symptom in situation.harmless.iter().take(MOST_HARMLESS) {
        let because = situation
            .context(&situation.view_for(&general, symptom), &[])
            .sentence(&situation.signature(symptom).means);
        let quote = &symptom.quote;
        diagnosis.harmless.push(Harmless {
            cell: None,
            input: names.input(quote.input),
            line: quote.line,
            text: quote.text.clone(),
            because,
        });
    }
    diagnosis.contradictions = contradictions::all(&situation, &names);
    diagnosis.notes.extend(old_xids::note(given.scan, &names));
    diagnosis
}

fn ruled_out(names: &Names, candidate: &Candidate) -> Option<RuledOut> {
    let reason = candidate.ruled_out.as_ref()?;
    Some(RuledOut {
        cause: candidate.id.to_owned(),
        title: candidate.cause.title.clone(),
        because: reason.says.clone(),
        evidence: names.evidence(std::slice::from_ref(reason), None),
    })
}
