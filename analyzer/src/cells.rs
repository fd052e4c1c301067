//! Cites what stands in a notebook by its cell, since nobody reads a notebook by the lines of its JSON.

use gputriage_read::CellMap;

use crate::Diagnosis;

/// `notebooks` has the name and the cells of each input that is one.
pub fn cite(diagnosis: &mut Diagnosis, notebooks: &[(String, CellMap)]) {
    let find = |input: &str, line: u64, quote: &str| notebooks.iter().find(|it| it.0 == input)?.1.find(line, quote);
    diagnosis.failures.iter_mut().for_each(|it| it.cell = find(&it.input, it.line, &it.message));
    diagnosis.harmless.iter_mut().for_each(|it| it.cell = find(&it.input, it.line, &it.text));
    let findings = diagnosis.findings.iter_mut().chain(&mut diagnosis.host_warnings);
    let evidence = findings
        .flat_map(|it| it.evidence.iter_mut().chain(&mut it.against))
        .chain(diagnosis.ruled_out.iter_mut().flat_map(|it| &mut it.evidence))
        .chain(diagnosis.contradictions.iter_mut().flat_map(|it| &mut it.evidence));
    for it in evidence {
        it.cell = it.input.as_deref().zip(it.line).and_then(|(input, line)| find(input, line, &it.text));
    }
}
