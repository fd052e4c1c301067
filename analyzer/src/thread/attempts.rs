//! Finds where a reporter says, in English, that they tried something and it did not help.
//!
//! It errs towards finding nothing: suggesting a fix twice is a nuisance, but withholding the right one is a wrong answer.

use gputriage_knowledge::pattern;

use super::words::without_html_comments;

/// How many paragraphs and code blocks can lie between "I tried" and "it still fails".
const REACH: usize = 4;
/// More attempts than this in one post are not read.
const MOST: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refers {
    /// It says what was tried.
    ToItself,
    /// "That did not work."
    ToTheLastPost,
}

/// A paragraph, a block quote or a code block.
struct Passage {
    line: u64,
    /// Of a paragraph, the sentences that report something.
    text: String,
    prose: bool,
}

/// Each failed attempt in a post: its line, its words, and whether they point back at a suggestion.
pub fn find(post: &str) -> Vec<(u64, String, Refers)> {
    if !says_it_failed(post) {
        return Vec::new();
    }
    let passages = passages(post);
    let tries = |passage: &Passage| passage.prose && says_it_was_tried(&passage.text);
    let mut found = Vec::new();
    for (at, verdict) in passages.iter().enumerate().filter(|(_, it)| it.prose && says_it_failed(&it.text)).take(MOST) {
        let before = at.checked_sub(1).map(|before| &passages[before]);
        let under_a_quote = before.is_some_and(|it| it.text.starts_with('>'));
        let opening = (at.saturating_sub(REACH)..=at).rev().find(|index| tries(&passages[*index]));
        let points_back = points_back(&verdict.text) || opening.is_some_and(|it| points_back(&passages[it].text));
        // "It does not work" alone is the complaint, and the code around it is the program.
        let Some(start) = under_a_quote.then(|| at - 1).or(opening).or(points_back.then_some(at)) else { continue };
        let lists = tries(verdict) && verdict.text.trim_end().ends_with(':') && !introduces_a_log(&verdict.text);
        let end = passages.len().min(at + 1 + usize::from(lists));
        let text: Vec<&str> = passages[start..end].iter().map(|it| it.text.as_str()).collect();
        let refers = if points_back && !under_a_quote { Refers::ToTheLastPost } else { Refers::ToItself };
        found.push((verdict.line, text.join("\n"), refers));
    }
    found
}

/// Whether the post says that the old error has given way to a new one.
pub fn announces_another_error(post: &str) -> bool {
    let another = pattern!(
        r"(?i)\bnow\b[^.\n]{0,40}\b(?:different|new|another) (?:error|problem|exception)",
        r"|\b(?:different|new|another) (?:error|problem|exception) now\b",
        r"|\b(?:(?:that|this|it) (?:fixed|solved|worked)|(?:error|problem|one) is (?:gone|fixed|solved))\b[^\n]{0,80}\bnow\b",
    );
    another.is_match(post.as_bytes())
        && passages(post).iter().any(|it| it.prose && another.is_match(it.text.as_bytes()))
}

/// What the post reports in its own words, outside code and quotes.
pub fn sentences(post: &str) -> Vec<String> {
    let prose = passages(post).into_iter().filter(|it| it.prose);
    prose
        .flat_map(|it| it.text.lines().flat_map(|line| line.split(". ")).map(str::to_owned).collect::<Vec<_>>())
        .collect()
}

fn passages(post: &str) -> Vec<Passage> {
    let mut passages: Vec<Passage> = Vec::new();
    let (mut fenced, mut open) = (false, false);
    for (line, text) in (1..).zip(without_html_comments(post).lines()) {
        let text = text.trim();
        if text.starts_with("```") || text.starts_with("~~~") {
            if text.matches("```").count() < 2 {
                (fenced, open) = (!fenced, false);
                continue;
            }
        } else if text.is_empty() {
            open &= fenced;
            continue;
        }
        let prose = !fenced && !text.starts_with('>');
        let kept = if prose { reports(text) } else { text.to_owned() };
        match passages.last_mut().filter(|last| open && last.prose == prose) {
            Some(last) => last.text.extend(["\n", &kept]),
            None => passages.push(Passage { line, text: kept, prose }),
        }
        open = true;
    }
    passages
}

/// The sentences of a line that are neither a question, a plan, nor something that was not or could not be done.
fn reports(line: &str) -> String {
    let not_done = pattern!(
        r"(?i)(?:\bnot|n't|\bnever|\byet to) (?:yet |been able to )?(?:tr(?:y|ied)|test|set|use|add|run|chang|reboot|restart)",
        r"|\b(?:will|'ll|going to|want to|about to|should I|cannot|can't|unable to|not allowed to) ",
        r"(?:try|test|set|use|add|run|chang|reboot|restart|upgrad|updat|install)|\bwithout (?:\x60|--|setting|using)|\?\z",
    );
    let line = line.replace('’', "'");
    let sentences = line.split(". ").flat_map(|part| part.split_inclusive("? "));
    sentences.filter(|it| !not_done.is_match(it.trim_end().as_bytes())).collect::<Vec<_>>().join(". ")
}

pub fn says_it_failed(text: &str) -> bool {
    pattern!(
        r"(?i)\bstill (?:\w+ )?(?:fail|crash|get|got|see|happen|occur|hang|the|there|encounter|ha[sv]|run|throw|rais|die|no|do)",
        r"|(?:\bnot|n't|n’t|\bdidnt|\bdoesnt) (?:seem to )?(?:work|help|fix|solve|change anything|make (?:a|any) difference)",
        r"|\bsame (?:error|problem|issue|result|crash|thing|failure)|\bno (?:luck|effect|difference|change|avail|success)\b",
        r"|\b(?:error|problem|issue|it) (?:persists|remains)|\bnothing (?:changed|helped|helps|works|worked)|\balready tried",
        r"|\b(?:none of \w+|neither)(?: \w+)? (?:help|work)|\bwithout success|\bfails even",
    )
    .is_match(text.as_bytes())
}

fn says_it_was_tried(text: &str) -> bool {
    pattern!(
        r"(?i)\b(?:tried|trying|already|even (?:with|after|when|if)|(?:re)?set(?:ting)?|(?:add|pass|lower|reboot|restart|reinstall",
        r"|switch|export|reload)(?:ed|ing)|(?:reduc|increas|decreas|halv|chang|upgrad|updat|rais|remov|recreat)(?:ed|ing)|(?:re-?)?ran",
        r"|did (?:that|this|it))\b|\b(?:with|using) (?:\x60|--|\w+=)|\x60 (?:did|does|ma[dk]e|ha[sd])",
    )
    .is_match(text.as_bytes())
}

fn points_back(text: &str) -> bool {
    pattern!(
        r"(?i)\b(?:tried|did) (?:that|this|it|both)\b(?:[^:]|\z)|\b(?:your|the) (?:suggest\w+|advice|fix)|\bas (?:you )?suggested",
        r"|\b(?:that|this) (?:did|does)(?: not|n'?t) (?:seem to )?(?:work|help|fix)",
    )
    .is_match(text.as_bytes())
}

fn introduces_a_log(text: &str) -> bool {
    pattern!(r"(?i)\b(?:error|log|output|traceback|code|script|get|fails|with):\s*\z").is_match(text.as_bytes())
}
