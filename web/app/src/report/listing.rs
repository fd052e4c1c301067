//! A log as the page lists it: the lines that a diagnosis cites are marked, and the noise between them is folded.

use std::collections::{BTreeMap, BTreeSet};

use gputriage_analyzer::{
    Cell, Diagnosis, Evidence,
    share::{CellLine, Cells, Excerpt, is_quoted},
};
use gputriage_model::slice;

use super::folds;

/// Of a longer line, this much is shown around its mark.
const LONGEST_SHOWN: usize = 1200;

shown! {
    pub struct Listing {
        pub name: String,
        pub rows: Vec<Row>,
    }

    pub enum Row {
        Line(Line),
        Fold { label: String, lines: Vec<Line> },
        /// Lines of a big log that were not kept: how many, if that is known.
        Gap(Option<u64>),
        /// A notebook's cell starts.
        Cell(Cell),
    }

    pub struct Line {
        pub number: u64,
        /// In a notebook: its cell, and whether it is code and not output.
        pub cell: Option<(Cell, bool)>,
        pub text: String,
        pub mark: Option<Mark>,
    }

    pub struct Mark {
        pub kind: MarkKind,
        /// The bytes of the line that matter.
        pub range: Option<[usize; 2]>,
    }

    #[derive(Copy)]
    pub enum MarkKind {
        /// The message of a failure.
        Failure,
        Evidence,
        Harmless,
    }
}

/// What a diagnosis says about the lines of one input.
pub struct Marks<'a>(BTreeMap<Spot, Cited<'a>>);

/// A line, and the number of its cell, since all of a notebook may be on one line.
type Spot = (u64, Option<u32>);

fn spot(line: u64, cell: Option<Cell>) -> Spot {
    (line, cell.map(|cell| cell.number))
}

struct Cited<'a> {
    kind: MarkKind,
    text: &'a str,
    words: &'a str,
}

impl<'a> Marks<'a> {
    pub fn new(diagnosis: &'a Diagnosis, input: &str) -> Marks<'a> {
        let mut marks = BTreeMap::new();
        let findings = diagnosis.findings.iter().chain(&diagnosis.host_warnings);
        let evidence = findings
            .flat_map(|it| it.evidence.iter().chain(&it.against))
            .chain(diagnosis.ruled_out.iter().flat_map(|it| &it.evidence))
            .chain(diagnosis.contradictions.iter().flat_map(|it| &it.evidence));
        for Evidence { line, cell, text, mark, .. } in evidence.filter(|it| it.input.as_deref() == Some(input)) {
            let words = mark.map_or("", |[start, end]| slice(text, start..end));
            line.map(|line| marks.entry(spot(line, *cell)).or_insert(Cited { kind: MarkKind::Evidence, text, words }));
        }
        for it in diagnosis.harmless.iter().filter(|it| it.input == input) {
            marks.entry(spot(it.line, it.cell)).or_insert(Cited {
                kind: MarkKind::Harmless,
                text: &it.text,
                words: "",
            });
        }
        let failures = diagnosis.rivals().filter_map(|(failure, _)| failure).chain(diagnosis.unexplained());
        for it in failures.filter(|it| it.input == input) {
            let kind = MarkKind::Failure;
            marks.entry(spot(it.line, it.cell)).or_insert(Cited { kind, text: &it.message, words: "" }).kind = kind;
        }
        Marks(marks)
    }

    pub fn lines(&self) -> BTreeSet<u64> {
        self.0.keys().map(|(line, _)| *line).collect()
    }
}

impl Line {
    fn new(number: u64, text: &str, cited: Option<&Cited>) -> Line {
        let range = cited.and_then(|it| find(text, it.words));
        let start = range.filter(|_| text.len() > LONGEST_SHOWN).map_or(0, |[start, _]| start.saturating_sub(200));
        let mut shown = slice(text, start..start + LONGEST_SHOWN).to_owned();
        shown.insert_str(0, if start > 0 { "… " } else { "" });
        shown.extend((start + LONGEST_SHOWN < text.len()).then_some(" …"));
        Line {
            number,
            cell: None,
            mark: cited.map(|it| Mark { kind: it.kind, range: find(&shown, it.words) }),
            text: shown,
        }
    }
}

/// Where `words`, which come from the cleaned line, stand in the line as it was given.
fn find(text: &str, words: &str) -> Option<[usize; 2]> {
    let (first, last) = (words.split_whitespace().next()?, words.split_whitespace().next_back()?);
    if let Some(start) = text.find(words) {
        return Some([start, start + words.len()]);
    }
    let start = text.find(first)?;
    Some([start, text[start..].rfind(last).map_or(text.len(), |at| start + at + last.len())])
}

impl Listing {
    pub fn new(name: &str, excerpt: &Excerpt, marks: &Marks) -> Listing {
        if let Some(cells) = &excerpt.cells {
            return Listing { name: name.to_owned(), rows: of_notebook(cells, marks) };
        }
        let line = |(number, text): &(u64, String)| Line::new(*number, text, marks.0.get(&(*number, None)));
        let mut lines: Vec<Line> = excerpt.lines.iter().map(line).collect();
        // A link must land even on a line that the excerpt lacks.
        for ((number, _), cited) in &marks.0 {
            if let Err(place) = lines.binary_search_by_key(number, |line| line.number) {
                lines.insert(place, Line::new(*number, cited.text, Some(cited)));
            }
        }
        let (mut rows, mut previous) = (Vec::new(), 0);
        for run in lines.chunk_by(|a, b| a.number + 1 == b.number) {
            rows.extend((run[0].number > previous + 1).then(|| Row::Gap(Some(run[0].number - previous - 1))));
            rows.extend(folds::fold(run));
            previous = run[run.len() - 1].number;
        }
        rows.extend((excerpt.goes_on || excerpt.last > previous).then_some(Row::Gap(None)));
        Listing { name: name.to_owned(), rows }
    }
}

fn of_notebook(cells: &Cells, marks: &Marks) -> Vec<Row> {
    let mut rows = Vec::new();
    for (cell, lines) in cells.by_cell() {
        // A line of the file can hold many of the cell's.
        let mut cited_at = BTreeMap::new();
        for ((number, _), cited) in marks.0.iter().filter(|((_, of), _)| *of == Some(cell.number)) {
            let last = |test: &dyn Fn(&CellLine) -> bool| lines.iter().rposition(|it| it.number == *number && test(it));
            let place = last(&|line| is_quoted(line.text, cited.text)).or_else(|| last(&|_| true));
            cited_at.extend(place.map(|place| (place, cited)));
        }
        let shown = lines.iter().enumerate().filter(|(place, line)| !line.is_summary || cited_at.contains_key(place));
        let line = |(place, line): (usize, &CellLine)| Line {
            cell: Some((cell, line.is_code)),
            ..Line::new(line.number, line.text, cited_at.get(&place).copied())
        };
        rows.push(Row::Cell(cell));
        rows.extend(shown.map(line).collect::<Vec<_>>().chunk_by(|a, b| a.cell == b.cell).flat_map(folds::fold));
    }
    rows.extend(cells.is_partial.then_some(Row::Gap(None)));
    rows
}
