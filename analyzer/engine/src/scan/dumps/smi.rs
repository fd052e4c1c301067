//! The GPUs in nvidia-smi's table, in `nvidia-smi -L` and in collect_env.

use std::ops::Range;

use gputriage_knowledge::{
    pattern,
    pattern::{Captures, group},
};
use gputriage_model::Value;

use super::Dump;

/// Which forms an input has shown its GPUs in. A second table or list is the same machine later, or another machine.
#[derive(Default)]
pub struct Listed {
    in_table: bool,
    in_list: bool,
}

pub fn read(dump: &mut Dump, listed: &mut Listed) {
    listed.in_table = listed.in_table || (dump.mentions(&[":00.0"]) && table(dump));
    listed.in_list = listed.in_list || (dump.mentions(&["GPU 0: "]) && list(dump));
}

/// Returns whether this block has all that it takes of one.
fn table(dump: &mut Dump) -> bool {
    let row = pattern!(
        r"\b(?<index>\d{1,2}) (?<name>[A-Z][^|\n]{1,40}?) (?:On|Off|WDDM|TCC|N/A) ?\| [0-9A-Fa-f]{4,8}:[0-9A-Fa-f]{2}:00\.0",
        r"(?:(?<status>[^=+]{0,120}?)(?<used>\d+)MiB / (?<total>\d+)MiB ?\| \S+ (?<mode>[A-Z][\w. ]+?) \|(?<mig>[| ]+Enabled)?)?",
    );
    let mut rows: Vec<Captures> = Vec::new();
    for captures in row.captures_iter(dump.text()) {
        if rows.iter().any(|earlier| group(earlier, "index") == group(&captures, "index")) {
            break;
        }
        rows.push(captures);
    }
    let (Some(first), Some(last)) = (rows.first(), rows.last()) else { return false };
    let span = |row: &Captures, name| row.name(name).map_or(row.get_match().range(), |it| it.range());
    let number = |row: &Captures, name| group(row, name).and_then(|digits| digits.parse::<u64>().ok());

    // People trim long tables, so the count is sure only if the table runs from GPU 0 to the list of processes.
    let after = &dump.text()[last.get_match().end()..];
    let ends = pattern!(r"\A[^a-z]*(?:(?:Disabled|Enabled)[^a-z]*)?(?:Processes|MIG devices)")
        .is_match(&after[..after.len().min(1000)]);
    let count = number(last, "index").map_or(rows.len(), |index| rows.len().max(index as usize + 1));
    add_gpus(dump, group(first, "name").unwrap_or_default(), span(first, "name"), count, ends, span(last, "name"));

    if let Some(total) = number(first, "total") {
        dump.add("gpu.memory_total", Value::Size(total.saturating_mul(1 << 20)), true, span(first, "total"));
    }
    let percent = |row| number(row, "used")?.checked_mul(100)?.checked_div(number(row, "total")?);
    if let Some((percent, row)) = rows.iter().filter_map(|row| Some((percent(row)?, row))).max_by_key(|(it, _)| *it) {
        dump.add("gpu.memory_used_percent", percent as usize, true, span(row, "used"));
    }
    let mode = |row| match group(row, "mode")? {
        "Default" => Some((0, "default")),
        "Prohibited" => Some((2, "prohibited")),
        other => other.starts_with('E').then_some((1, "exclusive")),
    };
    if let Some(((_, mode), row)) = rows.iter().filter_map(|row| Some((mode(row)?, row))).max_by_key(|(it, _)| *it) {
        dump.add("gpu.compute_mode", mode, true, span(row, "mode"));
    }
    if let Some(row) = rows.iter().find(|row| row.name("mig").is_some()) {
        dump.add("gpu.mig_enabled", true, true, span(row, "name"));
    }
    // One ERR! is often just a sensor that a laptop lacks.
    if let Some(row) = rows.iter().find(|row| group(row, "status").is_some_and(|it| it.matches("ERR!").count() > 1)) {
        dump.add("gpu.faulty", true, false, span(row, "status"));
    }
    dump.block.owns(dump.block.line_at(last.get_match().end() - 1))
}

fn list(dump: &mut Dump) -> bool {
    let entry = pattern!(
        r"\bGPU (?<index>\d{1,2}): (?<name>(?:NVIDIA|GeForce|Tesla|Quadro|TITAN|GRID|A\d+)[\w-]*(?: (?:[A-Z0-9][\w-]*))*?)(?: \(UUID|$| GPU \d+:| Nvidia driver)"
    );
    let mut found = Vec::new();
    let mut at = 0;
    while let Some(captures) = entry.captures_at(dump.text(), at) {
        let Some(name) = captures.name("name").filter(|_| group(&captures, "index") == Some(&found.len().to_string()))
        else {
            break;
        };
        at = name.end();
        found.push((group(&captures, "name").unwrap_or_default(), name.range()));
    }
    if let (Some(first), Some(last)) = (found.first(), found.last()) {
        add_gpus(dump, first.0, first.1.clone(), found.len(), true, last.1.clone());
    }
    found.last().is_some_and(|(_, name)| dump.block.owns(dump.block.line_at(name.start)))
}

fn add_gpus(dump: &mut Dump, name: &str, name_span: Range<usize>, count: usize, whole: bool, last: Range<usize>) {
    dump.add("gpu.present", true, true, name_span.clone());
    dump.add("gpu.name", name, true, name_span);
    dump.add("gpu.count", count, whole, last);
}
