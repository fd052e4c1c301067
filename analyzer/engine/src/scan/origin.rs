//! Whose code a failure comes from.

use gputriage_knowledge::Model;
use gputriage_read::Frame;

use super::block::Block;
use crate::Knowledge;

/// Enough to get out of a framework's layers of dispatch.
const MOST_FRAMES: usize = 40;

/// The framework whose signs the text has.
pub fn framework(knowledge: &Knowledge, text: &str) -> Option<String> {
    let mut frameworks = knowledge.model().frameworks();
    frameworks.find(|it| knowledge.is_match(&it.signs, text)).map(|it| it.id.clone())
}

/// The package of the deepest frame outside Python itself; none if that is the person's own code.
pub fn package(model: &Model, frames: &[Frame]) -> Option<String> {
    let deepest = frames.iter().rfind(|frame| !frame.is_library() || frame.path.contains("-packages"))?;
    let inside = deepest
        .path
        .rsplit_once("-packages")?
        .1
        .split(['/', '\\'])
        .filter(|part| !part.is_empty() && !part.ends_with(".egg"));
    let module: Vec<&str> = inside.map(|part| part.trim_end_matches(".py")).collect();
    let is_imported_as = |import: &String| module.starts_with(&import.split('.').collect::<Vec<_>>());
    match model.packages.iter().find(|(_, package)| package.imports.iter().any(is_imported_as)) {
        Some((name, _)) => Some(name.clone()),
        None => Some(module.first()?.to_ascii_lowercase().replace('_', "-")),
    }
}

/// The known packages that have one of the frames, be they installed or run from their source.
pub fn packages(model: &Model, frames: &[Frame]) -> Vec<String> {
    let paths: String = frames.iter().map(|it| format!("/{}\n", it.path.replace('\\', "/"))).collect();
    let is_there = |import: &String| {
        let path = import.replace('.', "/");
        paths.contains(&format!("/{path}/")) || paths.contains(&format!("-packages/{path}.py\n"))
    };
    let there = model.packages.iter().filter(|(_, package)| !frames.is_empty() && package.imports.iter().any(is_there));
    there.map(|(name, _)| name.clone()).collect()
}

/// Of the frames at these lines, the last ones above the exception.
pub fn stack(block: &Block, frames: &[usize], exception: Option<usize>) -> Vec<Frame> {
    let above = &frames[..frames.partition_point(|at| exception.is_none_or(|exception| *at < exception))];
    above[above.len().saturating_sub(MOST_FRAMES)..]
        .iter()
        .filter_map(|at| Frame::parse(&block.lines[*at].text))
        .collect()
}
