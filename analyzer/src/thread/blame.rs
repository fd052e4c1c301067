//! Finds where a reporter lays the failure at the project's door, with reasons of their own. A canned cause is no
//! answer to those.

use gputriage_knowledge::pattern;

use super::{Thread, attempts::sentences};
use crate::{Confidence, Finding};

pub fn is_laid_on_the_project(thread: &Thread, finding: &Finding) -> bool {
    let is_proven_outside = finding.confidence == Confidence::Confirmed && finding.owner != "code";
    (finding.cause.starts_with("install.") && is_about_its_image(&thread.title))
        || (!is_proven_outside && (names_a_defect(&thread.title) || names_a_change(thread)))
}

/// What is installed in the project's image is the project's choice.
fn is_about_its_image(title: &str) -> bool {
    pattern!(r"(?i)\b(?:docker|container|official|nightly) (?:image|container)\b|\bimage\b.{0,30}dockerfile")
        .is_match(title.as_bytes())
}

fn names_a_defect(title: &str) -> bool {
    pattern!(
        r"(?i)\b(?:regression|leak(?:s|ing|age)?|incorrect(?:ly)?|wrong(?:ly)?|ignore[sd]|(?:no|take|takes) effect|due to|caused by)\b",
        // One function of the project's, which the report sets out to break.
        r"|\bin `?\w+(?:\.\w+){2,}`?\z",
    )
    .is_match(title.as_bytes())
}

fn names_a_change(thread: &Thread) -> bool {
    let traced = pattern!(
        r"(?i)\bbisect|\b(?:is a regression|only started (?:with|in))\b|\b(?:introduced|caused|broken|added) (?:in|by|since) (?:the |this )?(?:\[|PR\b|commit|#\d|https://github)",
        r"|\b(?:PR|pull request|commit)\b[^.\n]{0,120}\b(?:broke|breaks|introduced)|\b(?:after|since) (?:the |this )?(?:above |following )?(?:commit|PR)\b",
        r"|/(?:pull|commit)/\w+\)? (?:has |that )?(?:broke|breaks|introduced)",
        r"|\b(?:I|we)(?: can| will| could|'ll|'d like to| am happy to) (?:\w+ ){1,2}(?:an? |the )?(?:PR|pull request|patch)\b",
    );
    sentences(&thread.posts[0].body).iter().chain([&thread.title]).any(|it| traced.is_match(it.as_bytes()))
}
