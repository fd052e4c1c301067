//! The platform, the container, the kernel driver, the device nodes and the limits.

use gputriage_document::{Document, Seen, Variables};
use gputriage_model::{Value, Version};

use super::Host;

pub fn read(host: &mut Host) {
    platform(host);
    container(host);
    let document = host.document;
    if !is_wsl(document) && !is_jetson(document) && document.platform.os == "linux" {
        kernel_driver(host);
    }

    let limits = &document.limits;
    let memory = [limits.memory.found(), limits.cgroup_memory.found()].into_iter().flatten().min();
    host.add("host.memory", memory.copied().map(Value::Size));
    host.add("host.shm_size", limits.shm_size.found().copied().map(Value::Size));
    host.add("host.shm_free", limits.shm_free.found().copied().map(Value::Size));
    host.add("host.open_file_limit", limits.open_files.found().and_then(|limit| i64::try_from(*limit).ok()));
    for (name, value) in &document.env {
        host.add(&format!("env.{name}"), Some(value.as_deref().map_or(Value::Absent, Value::from)));
    }
}

pub fn exists(document: &Document, path: &str) -> Option<bool> {
    document.platform.paths.get(path).copied()
}

fn variable<'a>(variables: &'a Variables, name: &str) -> Option<&'a str> {
    variables.get(name)?.as_deref()
}

pub fn is_wsl(document: &Document) -> bool {
    let release = document.platform.kernel_release.found();
    release.is_some_and(|it| it.to_ascii_lowercase().contains("microsoft"))
        || exists(document, "/dev/dxg") == Some(true)
}

pub fn is_jetson(document: &Document) -> bool {
    let tegra = document.platform.kernel_release.found().is_some_and(|release| release.contains("tegra"));
    tegra || exists(document, "/etc/nv_tegra_release") == Some(true)
}

/// A machine from which jobs are sent to a cluster: it has no GPU, and runs no jobs itself.
pub fn is_login_node(document: &Document) -> bool {
    document.platform.programs.get("sbatch") == Some(&true)
        && exists(document, "slurm.conf") != Some(false)
        && !document.kernel.daemons.items().is_some_and(|daemons| daemons.iter().any(|it| it == "slurmd"))
        && variable(&document.env, "SLURM_JOB_ID").is_none()
        && super::gpus::present(document) == Some(false)
}

fn platform(host: &mut Host) {
    let document = host.document;
    let platform = &document.platform;
    host.add("platform.os", Some(platform.os.as_str()).filter(|os| ["linux", "windows", "macos"].contains(os)));
    let has = |program: &str| platform.programs.get(program).copied();
    let family = match (has("apt-get"), has("dnf")) {
        (Some(true), _) => Some("debian"),
        (_, Some(true)) => Some("fedora"),
        (apt, dnf) => apt.and(dnf).map(|_| "other"),
    };
    host.add("platform.family", family);
    // Of the shells of Windows, only cmd hands on its prompt, and only Git's bash names its system.
    let shell = match (document.env.get("MSYSTEM"), document.env.get("PROMPT")) {
        (Some(Some(_)), _) => Some("posix"),
        (_, prompt) => prompt.map(|it| if it.is_some() { "cmd" } else { "powershell" }),
    };
    host.add("platform.shell", shell);
    host.add("platform.arch", Some(platform.arch.as_str()).filter(|arch| !arch.is_empty()));
    host.add("platform.glibc", platform.glibc.found().and_then(|it| Version::parse(it)));
    host.add("platform.scheduler", variable(&document.env, "SLURM_JOB_ID").map(|_| "slurm"));
    host.add("platform.login_node", is_login_node(document).then_some(true));
    let Some(release) = platform.kernel_release.found() else { return };
    host.add("platform.jetson", Some(is_jetson(document)));
    host.add("platform.wsl", Some(is_wsl(document)));
    if is_wsl(document) {
        // WSL 1 has no Linux kernel, and reports a made-up 4.4.0-BUILD-Microsoft.
        host.add("platform.wsl_version", Some(if release.ends_with("-Microsoft") { 1_i64 } else { 2 }));
        host.add("wsl.gpu_device", exists(document, "/dev/dxg"));
    }
}

fn container(host: &mut Host) {
    let document = host.document;
    let marked = |path| exists(document, path) == Some(true);
    let start = document.start_env.found();
    let set = |name| variable(&document.env, name).or(start.and_then(|start| variable(start, name))).is_some();
    let runtime = if set("KUBERNETES_SERVICE_HOST") || marked("/var/run/secrets/kubernetes.io") {
        "kubernetes"
    } else if set("APPTAINER_CONTAINER") || set("SINGULARITY_CONTAINER") || marked("/.singularity.d") {
        "apptainer"
    } else if marked("/run/.containerenv") {
        "podman"
    } else if marked("/.dockerenv") {
        "docker"
    } else if set("container")
        || (!is_wsl(document) && (marked("/run/host/container-manager") || marked("/run/systemd/container")))
    {
        "other"
    } else if exists(document, "/.dockerenv").is_some() {
        "none"
    } else {
        return;
    };
    host.add("container.runtime", Some(runtime));
    host.add("container.present", Some(runtime != "none"));
    let has_program = |name: &str| document.platform.programs.get(name) == Some(&true);
    // Docker Desktop brings the toolkit, out of WSL's sight.
    if runtime == "none" && has_program("docker") && !is_wsl(document) {
        host.add("container.toolkit_installed", Some(has_program("nvidia-ctk") || has_program("nvidia-container-cli")));
    }

    let Some(start) = start.filter(|_| runtime != "none" && runtime != "apptainer") else { return };
    const CAPABILITIES: &str = "NVIDIA_DRIVER_CAPABILITIES";
    let (at_start, now) = (variable(start, CAPABILITIES), variable(&document.env, CAPABILITIES));
    // CDI mounts every library, whatever the variable says.
    let cdi = set("NVIDIA_CTK_LIBCUDA_DIR") || variable(start, "NVIDIA_VISIBLE_DEVICES") == Some("void");
    let list = at_start.filter(|list| !list.is_empty()).unwrap_or("compute,utility");
    let has = |wanted| cdi || list.split(',').any(|word| word.trim() == wanted || word.trim() == "all");
    host.add("container.video_capability", Some(has("video")));
    host.add("container.compute_allowed", Some(has("compute")));
    host.add("container.capabilities_exported", Some(now.is_some() && now != at_start));
}

fn kernel_driver(host: &mut Host) {
    let document = host.document;
    let kernel = &document.kernel;
    let module = |name: &str| kernel.modules.items().map(|modules| modules.iter().any(|it| it == name));
    let nodes = document.device_nodes.items();
    let node = |path: &str| nodes.map(|nodes| nodes.iter().any(|it| it.path == path));
    let owned = document.pci.items().is_some_and(|all| all.iter().any(|it| it.driver.as_deref() == Some("nvidia")));
    let loaded = match kernel.driver_version {
        Seen::Found(_) => Some(true),
        // A sandbox may hide /proc/driver and still pass the GPU through.
        _ if module("nvidia") == Some(true)
            || owned
            || super::gpus::listed(document).is_some_and(|it| !it.is_empty()) =>
        {
            Some(true)
        }
        Seen::Absent => Some(false),
        Seen::Unknown(_) => None,
    };
    host.add("driver.loaded", loaded);
    host.add("driver.version", kernel.driver_version.found().and_then(|it| Version::parse(it)));
    host.add("driver.uvm_loaded", module("nvidia_uvm").filter(|_| module("nvidia") == Some(true)));
    host.add("host.secure_boot", kernel.secure_boot.found().copied());

    host.add("device.nodes_present", node("/dev/nvidiactl"));
    host.add("device.uvm_node_present", node("/dev/nvidia-uvm"));
    let nodes = nodes.unwrap_or_default();
    let error = |path: &str| nodes.iter().find(|it| it.path == path).and_then(|it| it.error.as_deref());
    let gpus: Vec<&str> = nodes
        .iter()
        .map(|it| it.path.as_str())
        .filter(|it| it.strip_prefix("/dev/nvidia").is_some_and(|n| n.parse::<u8>().is_ok()))
        .collect();
    // A scheduler denies a job the GPUs of other jobs, so one GPU that opens is enough.
    let all_gpus = |code| !gpus.is_empty() && gpus.iter().all(|path| error(path) == Some(code));
    let refused =
        |code| error("/dev/nvidiactl") == Some(code) || error("/dev/nvidia-uvm") == Some(code) || all_gpus(code);
    let tried = nodes.iter().all(|node| node.error.as_deref() != Some("untried"));
    if node("/dev/nvidiactl") == Some(true) && (tried || refused("EACCES") || refused("EPERM")) {
        host.add("device.nodes_accessible", Some(!refused("EACCES")));
        host.add("device.nodes_blocked", Some(refused("EPERM")));
    }

    let switches = document.pci.items().map(|all| all.iter().any(|it| it.class.starts_with("0x0680")));
    host.add("gpu.nvswitch", switches);
    // A container cannot see the host's processes.
    let bare = host.is("container.present", false);
    let running = kernel.daemons.items().map(|daemons| daemons.iter().any(|it| it.starts_with("nv-fabricmanage")));
    host.add("fabric_manager.running", running.filter(|running| *running || bare));
}
