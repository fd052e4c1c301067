//! Finds which rank each process is, by what its launcher told it.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    ops::Range,
};

use gputriage_document::Stall;

use super::stacks::Spy;
use crate::subject::{parse_environment, processes};

/// A launcher's names for a rank, the number of ranks, and the same two on one machine.
struct Scheme {
    rank: &'static str,
    size: &'static str,
    local: Option<(&'static str, &'static str)>,
}

/// `torch.multiprocessing` sets no variable, so its ranks go by their function's arguments.
const BY_ARGUMENT: Scheme = Scheme { rank: "rank", size: "world_size", local: None };
/// Lightning's first rank starts the others, and has no variable itself.
const BY_LOCAL_RANK: Scheme = Scheme { rank: "LOCAL_RANK", size: "WORLD_SIZE", local: None };
/// An inner launcher comes before the one that may have started it.
const SCHEMES: [Scheme; 7] = [
    Scheme { rank: "RANK", size: "WORLD_SIZE", local: Some(("LOCAL_RANK", "LOCAL_WORLD_SIZE")) },
    Scheme {
        rank: "OMPI_COMM_WORLD_RANK",
        size: "OMPI_COMM_WORLD_SIZE",
        local: Some(("OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE")),
    },
    Scheme { rank: "PMI_RANK", size: "PMI_SIZE", local: None },
    BY_ARGUMENT,
    Scheme { rank: "SLURM_PROCID", size: "SLURM_NTASKS", local: None },
    Scheme { rank: "PMIX_RANK", size: "WORLD_SIZE", local: None },
    BY_LOCAL_RANK,
];
const MOST_ABSENT: usize = 64;

/// What one process was told.
#[derive(Default)]
pub struct Claims(BTreeMap<String, String>);

impl Claims {
    pub fn of(pid: u32, spy: Option<&mut Spy>) -> Claims {
        let environment = parse_environment(&fs::read(format!("/proc/{pid}/environ")).unwrap_or_default());
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            name.into_string().ok().zip(value.into_string().ok())
        };
        let mut claims = Claims(environment.into_iter().filter_map(text).collect());
        if let Some(spy) = spy.filter(|_| claims.number("LOCAL_RANK").is_none()) {
            let arguments = spy.numeric_arguments();
            let named = |wanted: &str| arguments.iter().find(|(_, name, _)| name == wanted);
            let index = || arguments.iter().find(|(function, name, _)| function == "_wrap" && name == "i");
            let rank = named("global_rank").or_else(|| named("rank")).or_else(index);
            for (name, found) in [(BY_ARGUMENT.rank, rank), (BY_ARGUMENT.size, named(BY_ARGUMENT.size))] {
                claims.0.extend(found.map(|(_, _, number)| (name.to_owned(), number.to_string())));
            }
        }
        claims
    }

    fn number(&self, name: &str) -> Option<u32> {
        self.0.get(name)?.parse().ok()
    }
}

/// `claims` are those of the stall's processes.
pub fn settle(stall: &mut Stall, claims: &[Claims]) {
    let Some(scheme) = choose(claims) else { return };
    stall.processes.iter_mut().zip(claims).for_each(|(process, own)| process.rank = own.number(scheme.rank));
    let has_rank =
        |stall: &Stall, rank: u32| stall.processes.iter().find(|it| it.rank == Some(rank)).map(|it| it.parent);
    if let (true, None, Some(first)) = (scheme.rank == BY_LOCAL_RANK.rank, has_rank(stall, 0), has_rank(stall, 1)) {
        stall.processes.iter_mut().filter(|it| it.pid == first).for_each(|it| it.rank = Some(0));
    }
    let Some(member) = claims.iter().find(|it| it.number(scheme.rank).is_some()) else { return };
    stall.world_size = member.number(scheme.size);

    // Only a launcher has all of a machine's ranks below it.
    if stall.processes.first().is_none_or(|root| root.rank.is_some()) {
        return;
    }
    let present: BTreeSet<u32> = stall.processes.iter().filter_map(|it| it.rank).collect();
    let expected = expected_here(scheme, member, &present).unwrap_or_default();
    stall.absent_ranks = expected.filter(|rank| !present.contains(rank)).take(MOST_ABSENT).collect();
    if !stall.absent_ranks.is_empty() {
        // A rank may have been started beside the launcher, or have detached itself.
        let is_peer =
            |it: &Claims| ["MASTER_PORT", scheme.size].iter().all(|name| it.0.get(*name) == member.0.get(*name));
        let peers = processes().into_iter().flatten().map(|pid| Claims::of(pid, None)).filter(is_peer);
        let running: BTreeSet<u32> = peers.filter_map(|it| it.number(scheme.rank)).collect();
        stall.absent_ranks.retain(|rank| !running.contains(rank));
    }
}

/// The scheme that tells the processes apart, or else the one by which they are all one rank.
fn choose(claims: &[Claims]) -> Option<&'static Scheme> {
    let values = |scheme: &Scheme| claims.iter().map(|it| it.number(scheme.rank)).collect::<BTreeSet<_>>();
    // An argument of that name may be anything, unless several processes have their own.
    let tells_apart = |scheme: &&Scheme| match scheme.rank == BY_ARGUMENT.rank {
        true => values(scheme).iter().flatten().count() > 1,
        false => values(scheme).len() > 1,
    };
    let is_shared = |scheme: &&Scheme| {
        let has_peers = |it: &Claims| it.number(scheme.size).is_none_or(|size| size > 1);
        scheme.rank != BY_ARGUMENT.rank && claims.iter().any(|it| it.number(scheme.rank).is_some() && has_peers(it))
    };
    SCHEMES.iter().find(tells_apart).or_else(|| SCHEMES.iter().find(is_shared))
}

/// The ranks that belong on this machine.
fn expected_here(scheme: &Scheme, member: &Claims, present: &BTreeSet<u32>) -> Option<Range<u32>> {
    if let Some((local, count)) = scheme.local.and_then(|(rank, size)| member.number(rank).zip(member.number(size))) {
        let first = member.number(scheme.rank)?.checked_sub(local)?;
        let block = first..first.checked_add(count)?;
        // A launcher may deal the ranks out to the machines in turn.
        return Some(block.clone()).filter(|_| present.iter().all(|rank| block.contains(rank)));
    }
    let size = member.number(scheme.size).or(present.last()?.checked_add(1))?;
    let meets_here = member.0.get("MASTER_ADDR").is_none_or(|it| it == "localhost" || it.starts_with("127."));
    let has_most = present.len() * 2 > size as usize || size == 2;
    (meets_here && has_most && member.number("SLURM_NNODES").is_none_or(|nodes| nodes == 1)).then_some(0..size)
}
