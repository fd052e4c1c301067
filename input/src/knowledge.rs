//! `--knowledge DIR`.

use std::{
    fs,
    path::{Path, PathBuf},
};

use gputriage_analyzer::{Knowledge, KnowledgeFile, KnowledgeProblem};

use crate::Unreadable;

/// The flag, to flatten into a command's arguments.
#[derive(Clone, Default, clap::Args)]
pub struct KnowledgeFolders {
    /// A folder of your own signatures and causes, used with the built-in ones
    #[arg(long = "knowledge", value_name = "DIR")]
    pub folders: Vec<PathBuf>,
}

impl KnowledgeFolders {
    /// The built-in knowledge, with that of the folders.
    pub fn load(&self) -> Result<Knowledge, BadKnowledge> {
        if self.folders.is_empty() {
            return Ok(Knowledge::builtin());
        }
        Ok(Knowledge::builtin().with_files(&read_knowledge(&self.folders)?)?)
    }
}

/// All that is wrong with the folders.
#[derive(Debug)]
pub struct BadKnowledge {
    /// A sentence for each mistake.
    pub problems: Vec<String>,
}

impl From<Vec<KnowledgeProblem>> for BadKnowledge {
    fn from(problems: Vec<KnowledgeProblem>) -> BadKnowledge {
        BadKnowledge { problems: problems.iter().map(ToString::to_string).collect() }
    }
}

impl From<Unreadable> for BadKnowledge {
    fn from(error: Unreadable) -> BadKnowledge {
        BadKnowledge { problems: vec![error.to_string()] }
    }
}

/// The TOML files at any depth of the folders, in order. A folder without one is taken for a slip.
pub fn read_knowledge(folders: &[PathBuf]) -> Result<Vec<KnowledgeFile>, BadKnowledge> {
    let mut files = Vec::new();
    for folder in folders {
        let before = files.len();
        for entry in walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name() {
            let path = entry.map_err(|error| Unreadable::new(folder, error.into()))?.into_path();
            if path.extension().is_some_and(|extension| extension == "toml") {
                files.push(read_file(folder, &path)?);
            }
        }
        if files.len() == before {
            let problem = format!("{} has no .toml files", folder.display());
            return Err(BadKnowledge { problems: vec![problem] });
        }
    }
    Ok(files)
}

fn read_file(folder: &Path, path: &Path) -> Result<KnowledgeFile, Unreadable> {
    let text = fs::read_to_string(path).map_err(|error| Unreadable::new(path, error))?;
    let relative = path.strip_prefix(folder).unwrap_or(path);
    Ok(KnowledgeFile::new(&folder.to_string_lossy(), &relative.to_string_lossy(), text))
}
