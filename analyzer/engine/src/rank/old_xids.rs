//! Sets aside the Xids that people paste beside a failure which they cannot have caused. A kernel's log goes back to the
//! last boot, which can be months ago.

use gputriage_knowledge::pattern;
use gputriage_read::Day;

use super::report::Names;
use crate::scan::{Failure, Scan, Symptom};

/// Two logs can be in different time zones.
const SAME_TIME_DAYS: u16 = 1;

pub fn is_xid(symptom: &Symptom) -> bool {
    symptom.captures.iter().any(|(name, _)| name == "xid")
}

/// Why the logs' Xids do not count, if they do not.
pub fn objection(scan: &Scan) -> Option<String> {
    scan.failures.iter().flat_map(|failure| &failure.symptoms).find(|it| is_xid(it))?;
    let gaps = scan.xid_days.iter().flat_map(|xid| scan.failure_days.iter().map(|day| Day::apart(*xid, *day)));
    match gaps.min() {
        Some(days) => (days > SAME_TIME_DAYS).then(|| format!("is dated {days} days from the failure")),
        None => {
            let mut raised = scan.failures.iter().filter(|it| it.exception.is_some()).peekable();
            (raised.peek().is_some() && raised.all(is_about_the_program))
                .then(|| "cannot have raised an exception of this kind".to_owned())
        }
    }
}

pub fn note(scan: &Scan, names: &Names) -> Option<String> {
    let quote = &scan.failures.iter().flat_map(|failure| &failure.symptoms).find(|it| is_xid(it))?.quote;
    let (line, input, why) = (quote.line, names.input(quote.input), objection(scan)?);
    Some(format!("The Xid at line {line} of {input} {why}, so it was not weighed. That GPU may still need a look."))
}

/// A wrong name, type or file. A GPU that faults gives none of these.
fn is_about_the_program(failure: &Failure) -> bool {
    let kinds =
        pattern!(r"\A(?:Attribute|Name|UnboundLocal|Syntax|Key|Index|Type|FileNotFound|Import|ModuleNotFound)Error\z");
    let about_the_gpu = pattern!(r"(?i)cuda|gpu|nccl|nvml|device|NoneType");
    failure.exception_name().is_some_and(|name| kinds.is_match(name.as_bytes()))
        && failure.exception.as_ref().is_some_and(|it| !about_the_gpu.is_match(it.text.as_bytes()))
}
