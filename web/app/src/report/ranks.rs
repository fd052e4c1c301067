//! The ranks of a hung job, by where they stand.

use gputriage_analyzer::{Diagnosis, RankGroup};

shown! {
    pub struct RanksAt {
        pub ranks: Vec<u32>,
        pub summary: String,
        pub is_odd: bool,
        /// The function and the place of each call, the innermost first.
        pub stack: Vec<[String; 2]>,
    }
}

/// The suspects first.
pub fn groups(diagnosis: &Diagnosis) -> Vec<RanksAt> {
    let group = |group: &RankGroup| {
        let stack = group.stack.iter().map(|frame| {
            let line = frame.line.map(|line| format!(":{line}")).unwrap_or_default();
            [frame.function.clone(), format!("{}{line}", frame.file)]
        });
        RanksAt {
            ranks: group.ranks.clone(),
            summary: group.summary.clone(),
            is_odd: group.odd,
            stack: stack.collect(),
        }
    };
    let with = |odd: bool| diagnosis.rank_groups.iter().filter(move |group| group.odd == odd);
    with(true).chain(with(false)).map(group).collect()
}
