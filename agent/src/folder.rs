//! `--output FOLDER/`: each node of a job writes its own file into one folder.

use std::{
    collections::BTreeSet,
    fs, io,
    path::{Path, PathBuf, is_separator},
};

use gputriage_document::Document;
use gputriage_input::is_standard_stream;

/// Whether `--output` names a folder: one that exists, or anything that ends in a slash.
pub fn is_folder(path: &Path) -> bool {
    !is_standard_stream(path) && (path.is_dir() || path.to_string_lossy().ends_with(is_separator))
}

/// The same for every spelling of the folder, once it exists.
pub fn identity(folder: &Path) -> Option<String> {
    // If this fails, so does writing, which says why.
    let real = fs::create_dir_all(folder).and_then(|()| folder.canonicalize()).ok()?;
    Some(real.to_string_lossy().into_owned())
}

/// Replaces the node's earlier file in one step, so that neither a reader nor another task on the node meets half of one.
pub fn write(folder: &Path, document: &Document, json: &str) -> io::Result<PathBuf> {
    fs::create_dir_all(folder)?;
    // With an agent for each rank, each has stacks of its own.
    let ranks: BTreeSet<u32> = document.stall.iter().flat_map(|it| &it.processes).filter_map(|it| it.rank).collect();
    let task = ranks.first().filter(|_| ranks.len() == 1).map(|rank| format!("-rank-{rank}")).unwrap_or_default();
    let path = folder.join(format!("node-{}{task}.json", document.node.hash));
    // Unlike a temporary file's, these permissions follow the umask, so that a colleague can read the folder.
    let create = |path: &Path| fs::File::create_new(path);
    let mut file = tempfile::Builder::new().prefix(".gputriage-").suffix(".part").make_in(folder, create)?;
    io::Write::write_all(&mut file, json.as_bytes())?;
    file.persist(&path)?;
    Ok(path)
}
