//! The kernel driver, its modules and daemons, and Secure Boot.

use std::path::Path;

use gputriage_document::{Kernel, Seen};

use super::{read, within};

const MODULES: [&str; 6] = ["nouveau", "nvidia", "nvidia_drm", "nvidia_peermem", "nvidia_uvm", "vfio_pci"];
/// The kernel cuts a process's name at 15 characters.
const DAEMONS: [&str; 4] = ["nv-fabricmanage", "nvidia-cuda-mps", "nvidia-persiste", "slurmd"];
const SECURE_BOOT: &str = "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c";

pub fn probe() -> Kernel {
    let loaded = MODULES.into_iter().filter(|name| Path::new("/sys/module").join(name).exists());
    let loaded: Vec<_> = loaded.map(str::to_owned).collect();
    Kernel {
        driver_version: driver_version(),
        modules: within("/sys/module", if loaded.is_empty() { Seen::Absent } else { Seen::Found(loaded) }),
        secure_boot: Seen::from(std::fs::read(SECURE_BOOT)).map(|bytes| bytes.last() == Some(&1)),
        daemons: daemons(),
        log: super::kernel_log::probe(),
    }
}

/// Only the number is kept: the open module's banner also names the user and the host that built it.
fn driver_version() -> Seen<String> {
    let banner = match read("/proc/driver/nvidia/version") {
        Seen::Absent => within("/proc/self", read("/sys/module/nvidia/version")),
        banner => banner,
    };
    banner.and_then(|banner| {
        let is_version = |word: &&str| word.contains('.') && word.split('.').all(|part| part.parse::<u32>().is_ok());
        let version = banner.lines().next().and_then(|line| line.split_whitespace().find(is_version));
        version
            .map_or_else(|| Seen::Unknown("the driver's banner has no version".to_owned()), |it| Seen::Found(it.into()))
    })
}

fn daemons() -> Seen<Vec<String>> {
    // With `hidepid`, a user sees neither process 1 nor root's daemons.
    if read("/proc/1/comm").found().is_none() {
        return Seen::Unknown("other users' processes are hidden".to_owned());
    }
    Seen::from(crate::subject::processes()).map(|pids| {
        let running: Vec<_> = pids.filter_map(|pid| read(format!("/proc/{pid}/comm")).found().cloned()).collect();
        DAEMONS.into_iter().map(str::to_owned).filter(|daemon| running.contains(daemon)).collect()
    })
}
