//! Strips what launchers, schedulers, CI and loggers put before each line, and learns from it who printed the line.

use gputriage_knowledge::{pattern, pattern::group};

/// The process that printed a line, where many share one log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Rank(u32),
    Process(u32),
}

/// The line without its prefixes. One space after each goes with it, so that indentation survives.
pub fn strip(line: &str) -> (&str, Option<Stream>) {
    let mut rest = line;
    let mut stream = None;
    let mut after_time = false;
    for _ in 0..8 {
        let Some((length, found, is_time)) = next_prefix(rest, after_time) else { break };
        // The innermost rank is the program's own; an outer one may be Slurm's task or the node's.
        stream = if matches!(found, Some(Stream::Rank(_))) { found } else { stream.or(found) };
        after_time = is_time;
        rest = rest.get(length..).unwrap_or_default();
        rest = rest.strip_prefix(' ').unwrap_or(rest);
    }
    (rest, stream)
}

/// Whether what [`strip`] took off has the level of an error.
pub fn says_error(prefixes: &str) -> bool {
    prefixes.contains(['E', 'F', 'C', '#'])
        && pattern!(r"\b(?:ERROR|CRITICAL|[EF]\d{4} \d)|##\[error").is_match(prefixes.as_bytes())
}

fn next_prefix(line: &str, after_time: bool) -> Option<(usize, Option<Stream>, bool)> {
    let bytes = line.as_bytes();
    let process = pattern!(
        r"\A *(?:\[(?:rank|default) ?(?<rank>\d+)\]:?|\[\d+,(?<mpi>\d+)\]<std(?:out|err)>:|(?<task>\d{1,5}):(?: |\z)",
        r"|\([\w .:-]{0,60}pid=(?<pid>\d+)(?:, ip=[\w.:]+)?\)|[\w.-]+:\d+:\d+ \[\d+\])",
    );
    if let Some(captures) = process.captures(bytes) {
        let number = |name| group(&captures, name).and_then(|digits| digits.parse().ok());
        let rank = number("rank").or(number("mpi")).or(number("task")).map(Stream::Rank);
        let whole = captures.get_match().as_bytes();
        return Some((whole.trim_ascii_end().len(), rank.or(number("pid").map(Stream::Process)), false));
    }

    let time = pattern!(
        r"\A(?:\[?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[+-]\d\d:?\d\d| UTC)?\]?:?(?: std(?:out|err) [FP])?",
        r"|\[?\d\d:\d\d:\d\d(?:[.,]\d+)?\]?|\[ *\+?\d+\.\d{6}\]",
        r"|(?:\[\w{3} )?\w{3} +\d\d? \d\d:\d\d:\d\d(?: \d{4}\]| [\w.-]+ [\w.@-]+(?:\[\d+\])?:))",
    );
    if let Some(found) = time.find(bytes) {
        return Some((found.end(), None, true));
    }
    if after_time {
        let level =
            pattern!(r"\A(?:[-|] )?(?:[\w.]+ - )?\[?(?:DEBUG|INFO|WARNING|ERROR|CRITICAL) *\]?(?: +[-|])?(?: |\z)",);
        if let Some(found) = level.find(bytes).filter(|found| !bytes.get(found.end()).is_some_and(u8::is_ascii_digit)) {
            return Some((found.as_bytes().trim_ascii_end().len(), None, false));
        }
    }

    let other = pattern!(
        // vLLM, glog, Kubernetes, BuildKit, GitHub Actions, Compose.
        r"\A(?:(?:DEBUG|INFO|WARNING|ERROR) \d\d-\d\d \d\d:\d\d:\d\d(?: \[?[\w./]+:\d+\])?",
        r"|[IWEF]\d{4} \d\d:\d\d:\d\d\.\d+ +\d+ [\w./-]+:\d+\]|\[pod/[\w./-]+\]|#\d+ \d+\.\d+|\d{1,2}\.\d{3} |##\[(?:error|warning)\]",
        r"|[A-Za-z][\w.-]*[-_]\d+ +\||[A-Za-z][\w.-]*  +\|",
        // A markdown quote, but not Python's prompt.
        r"| {0,3}>>?(?: |\z))",
    );
    // pytest's mark, and the bar of an ExceptionGroup; a table's row ends with a bar too.
    let margin = pattern!(r"\A *(?:E(?:   |\z)|\|(?: |\z))").find(bytes).filter(|_| !line.trim_end().ends_with(" |"));
    if let Some(found) = other.find(bytes).or(margin) {
        return Some((found.end() - usize::from(found.as_bytes().ends_with(b" ")), None, false));
    }
    // srun's own messages keep their name.
    let own = pattern!(r"\Asrun: (?:error|fatal|[Jj]ob|Force|Terminating|launch)");
    (line.starts_with("srun:") && !own.is_match(bytes)).then_some((5, None, false))
}
