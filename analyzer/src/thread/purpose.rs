//! Tells the issues that ask for no diagnosis, by the tags, labels and headings that trackers' forms give them.

use gputriage_knowledge::pattern;

use super::{Silence, Thread};

pub fn objection(thread: &Thread) -> Option<Silence> {
    if is_the_projects_test(thread) {
        Some(Silence::OwnTests)
    } else {
        is_a_request(thread).then_some(Silence::Request)
    }
}

fn is_a_request(thread: &Thread) -> bool {
    let tag = pattern!(
        r"(?i)\A\W*(?:\[[^\]]*\]\W*)*?(?:(?:new )?feat(?:ure)?s?(?:[ _-]request)?|fea|fr|enhancement|improvement|rf[ce]|proposal|request",
        r"|suggestion|idea|roadmap|track(?:ing|er)(?: issue)?|docs?|documentation|new model|model request|refactor|announcement",
        r"|discussion|tutorial|guide|tip|psa|faq) ?(?:[\]:)]| - )|\bfeature request\b|\b(?:usage|user|install\w*) guide\b|\A\W*(?:trouble ?shooting|faq|known issues)\W*\z",
    );
    // What is to be done, and not what happened.
    let order = pattern!(
        r"(?i)\A\W*(?:please |(?:can|could) (?:you|we) (?:please )?)?(?:add|support|allow|implement|document|provide|improve|expose",
        r"|publish|request(?:ing)?|switch to|migrate|bump|make (?:it|the)|consider|better|clearer) ",
    );
    let label = pattern!(
        r"(?i)(?:\A|[:/] ?)(?:(?:new[ -])?feature(?:[ _-]request)?|enhancement|rfc|proposal|roadmap|documentation|docs(?:-\w+)?",
        r"|new[ -]model)\z",
    );
    let heading = pattern!(
        r"(?im)^(?:#+|\*\*)[^\w\n]*(?:(?:the )?feature(?: request| description|, motivation)|is your feature request related",
        r"|describe the (?:solution|feature)|proposed (?:change|solution)s?\W*$|the doc issue)",
    );
    // Maintainers also put such labels on a failure, as a note to themselves.
    let is_a_bug = |text: &String| pattern!(r"(?i)\bbug\b").is_match(text.as_bytes());
    let title = thread.title.as_bytes();
    tag.is_match(title)
        || (!thread.labels.iter().chain([&thread.title]).any(is_a_bug)
            && (order.is_match(title)
                || heading.is_match(thread.posts[0].body.as_bytes())
                || thread.labels.iter().any(|it| label.is_match(it.as_bytes()))))
}

fn is_the_projects_test(thread: &Thread) -> bool {
    let title = pattern!(
        r"(?i:\[(?:ci|tests?)\b[^\]]*\]|\b(?:failing|flaky|broken) (?:unit )?tests?\b|\b(?:red|fail\w*|broken) on (?:main|master|trunk)\b",
        r"|\b(?:ci|nightly|unit ?tests?|test suite|tests) (?:\w+ ){0,3}(?:fail|broke|red\b|flak)|\btests?/\S+\.py|\.py::)",
        r"|\A(?:DISABLED|UNSTABLE) |\bCIs?\b",
    );
    let label = pattern!(
        r"(?i)(?:\A|[:/] ?)(?:ci|ci[ /-]\w+|flaky(?:[ -]tests?)?|(?:failing|broken)[ -]tests?|test[ -]failure)\z"
    );
    let heading = pattern!(r"(?im)^#+[^\w\n]*(?:name of|describe the) failing test");
    title.is_match(thread.title.as_bytes())
        || heading.is_match(thread.posts[0].body.as_bytes())
        || thread.labels.iter().any(|it| label.is_match(it.as_bytes()))
}
