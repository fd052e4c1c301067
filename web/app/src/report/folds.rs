//! Folds what nobody needs to read at first: library frames, repeats, and long stretches far from any mark.

use super::{Line, Row};

/// Rows that stay open next to a marked line, and at either end.
const CONTEXT: usize = 5;
const SHORTEST_FOLD: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Noise {
    LibraryFrame,
    Repeat,
}

/// `lines` follow each other. A marked line is never folded.
pub fn fold(lines: &[Line]) -> Vec<Row> {
    let mut rows = Vec::new();
    for run in classify(lines).chunk_by(|a, b| a.1 == b.1) {
        let lines = run.iter().map(|(line, _)| (*line).clone());
        let label = match run[0].1.filter(|_| run.len() >= SHORTEST_FOLD) {
            Some(Noise::LibraryFrame) => format!("{} lines of library frames", run.len()),
            Some(Noise::Repeat) => format!("{} more like it", run.len()),
            None => {
                rows.extend(lines.map(Row::Line));
                continue;
            }
        };
        rows.push(Row::Fold { label, lines: lines.collect() });
    }
    fold_distant(rows)
}

fn classify(lines: &[Line]) -> Vec<(&Line, Option<Noise>)> {
    let mut frame_column = None;
    let noise = |(index, line): (usize, &Line)| {
        let text = line.text.as_str();
        let column = text.find("File \"");
        let is_library = match (column, frame_column) {
            (Some(_), _) => ["-packages", "/lib/python", "\\lib\\", "<frozen"].iter().any(|part| text.contains(part)),
            // A frame's source is indented further, or, where indentation was lost, stands alone before the next frame.
            (None, Some(column)) => {
                text.get(column..column + 2) == Some("  ")
                    || (lines[index - 1].text.contains("File \"")
                        && lines.get(index + 1).is_some_and(|next| next.text.contains("File \"")))
            }
            (None, None) => false,
        };
        frame_column = column.or(frame_column).filter(|_| is_library);
        if line.mark.is_some() {
            None
        } else if is_library || text.contains("frame #") || text.contains("[frame ") {
            Some(Noise::LibraryFrame)
        } else {
            (index > 0 && shape(text).eq(shape(&lines[index - 1].text))).then_some(Noise::Repeat)
        }
    };
    lines.iter().zip(lines.iter().enumerate().map(noise)).collect()
}

fn shape(text: &str) -> impl Iterator<Item = u8> {
    text.bytes().filter(u8::is_ascii_alphabetic)
}

fn fold_distant(rows: Vec<Row>) -> Vec<Row> {
    let is_marked = |row: &Row| matches!(row, Row::Line(Line { mark: Some(_), .. }));
    let mut folded = Vec::new();
    for run in rows.chunk_by(|a, b| !is_marked(a) && !is_marked(b)) {
        if run.len() < 2 * CONTEXT + 2 * SHORTEST_FOLD {
            folded.extend_from_slice(run);
            continue;
        }
        let lines = run[CONTEXT..run.len() - CONTEXT].iter().flat_map(|row| match row {
            Row::Line(line) => std::slice::from_ref(line),
            Row::Fold { lines, .. } => lines,
            Row::Gap(_) | Row::Cell(_) => &[],
        });
        let lines: Vec<Line> = lines.cloned().collect();
        folded.extend_from_slice(&run[..CONTEXT]);
        folded.push(Row::Fold { label: format!("{} more lines", lines.len()), lines });
        folded.extend_from_slice(&run[run.len() - CONTEXT..]);
    }
    folded
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::listing::{Mark, MarkKind};

    /// A line that starts with `!` is marked.
    fn outline(log: &str) -> Vec<String> {
        let line = |(text, number): (&str, u64)| Line {
            number,
            cell: None,
            text: text.to_owned(),
            mark: text.starts_with('!').then_some(Mark { kind: MarkKind::Evidence, range: None }),
        };
        let label = |row| match row {
            Row::Line(line) => line.text,
            Row::Fold { label, .. } => format!("({label})"),
            Row::Gap(_) | Row::Cell(_) => unreachable!(),
        };
        fold(&log.lines().zip(1..).map(line).collect::<Vec<_>>()).into_iter().map(label).collect()
    }

    #[test]
    fn folds_library_frames_behind_a_prefix_and_keeps_the_users() {
        let library = "[rank0]:   File \"/env/site-packages/torch/a.py\", line 1\n[rank0]:     call()\n";
        let log =
            format!("[rank0]:   File \"train.py\", line 9\n[rank0]:     run()\n{library}{library}[rank0]: KeyError");
        let expected = [
            "[rank0]:   File \"train.py\", line 9",
            "[rank0]:     run()",
            "(4 lines of library frames)",
            "[rank0]: KeyError",
        ];
        assert_eq!(outline(&log), expected);
    }

    #[test]
    fn folds_repeats_but_never_a_marked_line() {
        let log = "step 1\nstep 2\nstep 3\nstep 4\n!step 5\nstep 6";
        assert_eq!(outline(log), ["step 1", "(3 more like it)", "!step 5", "step 6"]);
    }

    #[test]
    fn folds_what_is_far_from_a_mark() {
        let outline = outline(&("tick\ntock\n".repeat(50) + "!error"));
        assert_eq!((outline.len(), outline[CONTEXT].as_str()), (2 * CONTEXT + 2, "(90 more lines)"));
    }
}
