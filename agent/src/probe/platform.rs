//! The system, and the files and programs that mark a container, WSL, a Jetson or a cluster.

use std::path::Path;

use gputriage_document::{Platform, Seen};

use crate::subject::Subject;

const PATHS: [&str; 9] = [
    "/.dockerenv",
    "/.singularity.d",
    "/dev/dxg",
    "/etc/nv_tegra_release",
    "/run/.containerenv",
    "/run/host/container-manager",
    "/run/systemd/container",
    "/usr/lib/wsl/lib",
    "/var/run/secrets/kubernetes.io",
];
const PROGRAMS: [&str; 9] =
    ["apt-get", "cc", "dnf", "docker", "gcc", "nvcc", "nvidia-container-cli", "nvidia-ctk", "sbatch"];

pub fn probe(subject: &Subject) -> Platform {
    let exists = |path: &str| Some((path.to_owned(), Path::new(path).try_exists().ok()?));
    let on_path = |name: &str| (name.to_owned(), subject.find_program(name).is_some());
    if cfg!(windows) {
        // The lack of the others would be taken for that of a compiler or of the container toolkit.
        return Platform { programs: [on_path("nvcc")].into(), ..basics() };
    }
    Platform {
        paths: PATHS.into_iter().filter_map(exists).chain(slurm_configuration(subject)).collect(),
        programs: PROGRAMS.into_iter().map(on_path).collect(),
        ..basics()
    }
}

/// Whether `sbatch` has a cluster to talk to. Where it is a site's own build, it may look anywhere.
fn slurm_configuration(subject: &Subject) -> Option<(String, bool)> {
    let is_packaged = ["/usr/bin", "/bin"].map(Path::new).contains(&subject.find_program("sbatch")?.parent()?);
    let is_named = ["SLURM_CONF", "SLURM_CONF_SERVER"].into_iter().any(|name| subject.variable(name).is_some());
    let folders = ["/etc/slurm", "/etc/slurm-llnl", "/run/slurm/conf"].map(Path::new);
    let is_found = is_named || folders.iter().any(|folder| folder.join("slurm.conf").exists());
    (is_found || is_packaged).then(|| ("slurm.conf".to_owned(), is_found))
}

/// The part that needs no search.
pub fn basics() -> Platform {
    Platform {
        os: std::env::consts::OS.to_owned(),
        arch: std::env::consts::ARCH.to_owned(),
        kernel_release: match cfg!(windows) {
            true => super::linux_only(),
            false => super::within("/proc/sys", super::read("/proc/sys/kernel/osrelease")),
        },
        glibc: glibc(),
        ..Platform::default()
    }
}

#[cfg(windows)]
fn glibc() -> Seen<String> {
    super::linux_only()
}

#[cfg(unix)]
fn glibc() -> Seen<String> {
    // SAFETY: glibc returns a static string.
    let version = unsafe { std::ffi::CStr::from_ptr(libc::gnu_get_libc_version()) };
    Seen::Found(version.to_string_lossy().into_owned())
}
