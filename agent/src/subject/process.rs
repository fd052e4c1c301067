//! Reads another process from Linux's `/proc`.

use std::{
    ffi::OsStr,
    fs, io,
    os::unix::{ffi::OsStrExt, fs::MetadataExt},
    path::{Path, PathBuf},
};

use super::{Environment, Subject, rights};
use crate::error::{Error, tell};

impl Subject {
    /// The process that `--pid` names. Of one that is not the agent's to read, `/proc` still shows whether it runs.
    pub fn named(pid: u32) -> Result<Subject, Error> {
        let is_refused = |error: io::Error| error.kind() == io::ErrorKind::PermissionDenied;
        let subject = Subject::process(pid);
        if !fs::read(format!("/proc/{pid}/environ")).is_err_and(is_refused) {
            return subject;
        }
        subject.or_else(|error| {
            tell(format_args!("{error}. These are this shell's facts, and what anyone can see of that process"));
            Ok(Subject::shell())
        })
    }

    pub fn process(pid: u32) -> Result<Subject, Error> {
        let unreadable = |error: io::Error| {
            Error::Input(match error.kind() {
                io::ErrorKind::PermissionDenied => {
                    format!("process {pid} is not yours to read; run the agent as its user, or as root")
                }
                _ => format!("there is no running program with the process id {pid}"),
            })
        };
        let folder = PathBuf::from(format!("/proc/{pid}"));
        let before = rights::Status::read(&folder).map_err(unreadable)?;
        let environment = parse_environment(&fs::read(folder.join("environ")).map_err(unreadable)?);
        let identity = |path: &Path| fs::metadata(path).map(|it| (it.dev(), it.ino())).map_err(unreadable);
        if identity(&folder.join("root"))? != identity(Path::new("/"))? {
            return Err(Error::Input(format!(
                "process {pid} is in a container, with other files than the agent's; run the agent inside that container"
            )));
        }
        let command = fs::read(folder.join("cmdline")).map_err(unreadable)?;
        let maps = fs::read(folder.join("maps")).map_err(unreadable)?;
        let subject = Subject {
            kind: "process",
            environment,
            folder: fs::read_link(folder.join("cwd")).unwrap_or_default(),
            program: command.split(|byte| *byte == 0).next().map(|name| OsStr::from_bytes(name).into()),
            mapped: mapped_files(&String::from_utf8_lossy(&maps)),
            limits: fs::read_to_string(folder.join("limits")).ok(),
            cgroup: fs::read_to_string(folder.join("cgroup")).ok(),
            user: before.user(),
            rights: before.rights(),
        };
        // A process could show its own variables, and then the rights of a set-uid program that it starts.
        if rights::Status::read(&folder).map_err(unreadable)? != before {
            return Err(Error::Input(format!("process {pid} changed its rights while it was read; try again")));
        }
        Ok(subject)
    }
}

/// Reads the format of `/proc/PID/environ`.
pub fn parse_environment(bytes: &[u8]) -> Environment {
    let pair = |entry: &[u8]| {
        let at = entry.iter().position(|byte| *byte == b'=').filter(|at| *at > 0)?;
        Some((OsStr::from_bytes(&entry[..at]).to_owned(), OsStr::from_bytes(&entry[at + 1..]).to_owned()))
    };
    bytes.split(|byte| *byte == 0).filter_map(pair).collect()
}

/// The files in the text of `/proc/PID/maps`, including those that an upgrade has removed since.
pub fn mapped_files(maps: &str) -> Vec<PathBuf> {
    let paths = maps.lines().filter_map(|line| line.get(line.find('/')?..));
    let mut files: Vec<PathBuf> = paths.map(|path| path.trim_end_matches(" (deleted)").into()).collect();
    files.dedup();
    files
}

/// The ids of the processes that the agent can see.
pub fn processes() -> io::Result<impl Iterator<Item = u32>> {
    Ok(fs::read_dir("/proc")?.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok()))
}
