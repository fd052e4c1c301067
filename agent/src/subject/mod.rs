//! Whose environment the facts describe: the agent's own shell, or another process.

#[cfg(unix)]
mod process;
mod rights;
#[cfg(unix)]
mod stat;

use std::{
    collections::BTreeMap,
    ffi::{OsStr, OsString},
    fs,
    path::{Path, PathBuf},
};

#[cfg(unix)]
pub use process::{mapped_files, parse_environment, processes};
#[cfg(unix)]
pub use rights::Account;
pub use rights::Rights;
#[cfg(unix)]
pub use stat::{Stat, family};

pub type Environment = BTreeMap<OsString, OsString>;

#[derive(Clone)]
pub struct Subject {
    /// The document's `subject`.
    pub kind: &'static str,
    pub environment: Environment,
    pub folder: PathBuf,
    /// The program, as it was named when it was started.
    pub program: Option<PathBuf>,
    /// The files that it has mapped.
    pub mapped: Vec<PathBuf>,
    /// Its `limits` and `cgroup` files in `/proc`.
    pub limits: Option<String>,
    pub cgroup: Option<String>,
    pub user: u32,
    pub rights: Rights,
}

impl Subject {
    pub fn shell() -> Subject {
        // Windows ignores the case of names, and spells one of them `Path`.
        let spelled = |name: OsString| if cfg!(windows) { name.to_ascii_uppercase() } else { name };
        Subject {
            kind: "shell",
            environment: std::env::vars_os().map(|(name, value)| (spelled(name), value)).collect(),
            folder: std::env::current_dir().unwrap_or_default(),
            program: None,
            mapped: Vec::new(),
            limits: fs::read_to_string("/proc/self/limits").ok(),
            cgroup: fs::read_to_string("/proc/self/cgroup").ok(),
            user: own_user(),
            rights: Rights::Own,
        }
    }

    #[cfg(windows)]
    pub fn named(pid: u32) -> Result<Subject, crate::error::Error> {
        Subject::process(pid)
    }

    #[cfg(windows)]
    pub fn process(_: u32) -> Result<Subject, crate::error::Error> {
        Err(crate::error::Error::Input("--pid works only on Linux; run the agent in the job's environment".to_owned()))
    }

    pub fn variable(&self, name: &str) -> Option<String> {
        self.environment.get(OsStr::new(name)).map(|value| value.to_string_lossy().into_owned())
    }

    /// The file or folder that a variable names.
    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.environment.get(OsStr::new(name)).filter(|value| !value.is_empty()).map(|value| self.folder.join(value))
    }

    /// The folders in a variable such as `PATH`, where an empty entry is the working folder.
    pub fn folders(&self, name: &str) -> Vec<PathBuf> {
        let list = self.environment.get(OsStr::new(name)).filter(|list| !list.is_empty());
        list.into_iter().flat_map(std::env::split_paths).map(|entry| self.folder.join(entry)).collect()
    }

    /// The file that a shell would run for this name.
    pub fn find_program(&self, name: impl AsRef<Path>) -> Option<PathBuf> {
        let name = name.as_ref();
        let folders = if name.components().count() > 1 { vec![self.folder.clone()] } else { self.folders("PATH") };
        let file = |folder: PathBuf| match cfg!(windows) && name.extension().is_none() {
            true => folder.join(name).with_extension("exe"),
            false => folder.join(name),
        };
        folders.into_iter().map(file).find(|path| path.is_file())
    }
}

pub fn own_user() -> u32 {
    #[cfg(unix)]
    return rustix::process::getuid().as_raw();
    // No account has this number.
    #[cfg(windows)]
    return u32::MAX;
}
