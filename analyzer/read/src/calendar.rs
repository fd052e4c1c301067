//! Keeps the dates that tell whether an Xid in the kernel's log belongs to a program's failure.

use gputriage_knowledge::{pattern, pattern::group};

use crate::Kind;

const MONTHS: &str = "JanFebMarAprMayJunJulAugSepOctNovDec";
const DAYS_BEFORE: [u16; 12] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334];
/// That of "01-31 12:00:00".
const SHORTEST_STAMP: usize = 14;

/// A day of the year. Most logs leave the year out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Day(u16);

/// What a line reports, where its day is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dated {
    Xid(Day),
    Exception(Day),
}

impl Day {
    /// The fewest days that can lie between the two.
    pub fn apart(self, other: Day) -> u16 {
        let days = self.0.abs_diff(other.0);
        days.min(365 - days)
    }

    fn in_prefix(prefix: &str) -> Option<Day> {
        let date = pattern!(
            r"(?:(?<name>[A-Z][a-z]{2}) +|(?:\d{4}[-/]|\b|[IWEF])(?<month>[01]\d)[-/]?)(?<day>[0-3]?\d)[T ]\d\d:\d\d:\d\d"
        );
        let captures = date.captures(prefix.as_bytes())?;
        let month = match group(&captures, "name") {
            Some(name) => MONTHS.find(name)? / 3,
            None => group(&captures, "month")?.parse::<usize>().ok()?.checked_sub(1)?,
        };
        let day = group(&captures, "day")?.parse().ok().filter(|day: &u16| (1..=31).contains(day))?;
        Some(Day(DAYS_BEFORE.get(month)? + day))
    }
}

#[derive(Default)]
pub struct Calendar {
    /// The last prefix that can hold a time. Python's tracebacks have none, so they take that of a line above.
    stamp: String,
}

impl Calendar {
    pub fn see(&mut self, prefix: &str, text: &str, kind: Kind) -> Option<Dated> {
        if prefix.len() >= SHORTEST_STAMP {
            if text.starts_with("NVRM: Xid") {
                self.stamp.clear();
                return Day::in_prefix(prefix).map(Dated::Xid);
            }
            prefix.clone_into(&mut self.stamp);
        }
        // The other lines of dmesg and the journal do not date a program's output that is pasted under them.
        let is_the_kernels = || pattern!(r"\A\[\w{3} \w{3} | kernel:").is_match(self.stamp.as_bytes());
        (kind == Kind::Exception && !is_the_kernels()).then(|| Day::in_prefix(&self.stamp))?.map(Dated::Exception)
    }
}

#[cfg(test)]
mod tests {
    use super::Day;

    #[test]
    fn reads_the_day_in_each_style() {
        for prefix in [
            "[Mon Feb  3 10:00:00 2025]",
            "Feb 03 10:00:00 node kernel:",
            "2025-02-03T10:00:00,123+00:00",
            "(Worker pid=1234) ERROR 02-03 10:00:00 [core.py:5]",
            "E0203 10:00:00.123 77 main.cc:5]",
        ] {
            assert_eq!(Day::in_prefix(prefix), Some(Day(34)), "{prefix}");
        }
        assert_eq!(Day::in_prefix("[rank0]: 10:00:00"), None);
        assert_eq!(Day(365).apart(Day(1)), 1);
    }
}
