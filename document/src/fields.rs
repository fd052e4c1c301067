//! The fields of schema 1.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Distribution, Overlap, Stall};

/// The result of looking for something. Only the first two are evidence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Seen<T> {
    Found(T),
    /// The agent looked, and it is not there.
    Absent,
    /// The agent could not look, for this reason.
    Unknown(String),
}

impl<T> Default for Seen<T> {
    fn default() -> Self {
        Seen::Unknown("not probed".to_owned())
    }
}

impl<T> Seen<T> {
    pub fn found(&self) -> Option<&T> {
        match self {
            Seen::Found(value) => Some(value),
            Seen::Absent | Seen::Unknown(_) => None,
        }
    }

    pub fn and_then<U>(self, next: impl FnOnce(T) -> Seen<U>) -> Seen<U> {
        match self {
            Seen::Found(value) => next(value),
            Seen::Absent => Seen::Absent,
            Seen::Unknown(why) => Seen::Unknown(why),
        }
    }

    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Seen<U> {
        self.and_then(|value| Seen::Found(change(value)))
    }
}

impl<T> Seen<Vec<T>> {
    /// The items, if the agent could look.
    pub fn items(&self) -> Option<&[T]> {
        match self {
            Seen::Found(items) => Some(items),
            Seen::Absent => Some(&[]),
            Seen::Unknown(_) => None,
        }
    }
}

impl<T> From<std::io::Result<T>> for Seen<T> {
    fn from(result: std::io::Result<T>) -> Self {
        match result {
            Ok(value) => Seen::Found(value),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Seen::Absent,
            Err(error) => Seen::Unknown(error.to_string()),
        }
    }
}

/// Variables by name; `None` is unset. A name that is not in the map was not looked at.
pub type Variables = BTreeMap<String, Option<String>>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Document {
    /// Stays first: it is how a pasted block is recognised.
    pub kind: String,
    pub schema: u64,
    /// The agent's version.
    pub agent: String,
    /// Seconds since 1970.
    pub time: u64,
    pub node: Node,
    /// Whose environment this is: `shell`, or `process` (`--pid`) or `command` (`run`) when the agent watched the job.
    /// The Python module's is `caller`, and is never written.
    pub subject: String,
    pub platform: Platform,
    pub pci: Seen<Vec<PciDevice>>,
    pub kernel: Kernel,
    pub device_nodes: Seen<Vec<DeviceNode>>,
    pub limits: Limits,
    pub env: Variables,
    /// The variables that process 1 started with.
    pub start_env: Seen<Variables>,
    pub libcuda: Seen<Vec<Library>>,
    pub nvml: Seen<Vec<Library>>,
    pub nvcuvid: Seen<Vec<Library>>,
    pub toolkit: Toolkit,
    pub python: Seen<Python>,
    /// The job's processes, if `run` met a silence or `--pid` was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stall: Option<Stall>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Node {
    pub salt: String,
    /// The first 16 hex digits of SHA-256 over the salt and the node's short name in lower case.
    pub hash: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Platform {
    pub os: String,
    pub arch: String,
    pub kernel_release: Seen<String>,
    pub glibc: Seen<String>,
    /// Whether each of the paths that mark a container, WSL or a Jetson exists.
    pub paths: BTreeMap<String, bool>,
    /// Whether each of some programs is on `PATH`.
    pub programs: BTreeMap<String, bool>,
}

/// A device of NVIDIA's, of any class.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PciDevice {
    pub address: String,
    pub device: String,
    pub class: String,
    /// The kernel driver that owns it.
    pub driver: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Kernel {
    /// The version in `/proc/driver/nvidia/version`.
    pub driver_version: Seen<String>,
    /// The loaded modules that concern NVIDIA GPUs.
    pub modules: Seen<Vec<String>>,
    pub secure_boot: Seen<bool>,
    /// NVIDIA's daemons among the visible processes.
    pub daemons: Seen<Vec<String>>,
    /// The latest messages of the driver and of the out-of-memory killer.
    pub log: Seen<Vec<KernelMessage>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct KernelMessage {
    pub age_seconds: u64,
    pub text: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct DeviceNode {
    pub path: String,
    /// In octal.
    pub mode: String,
    /// The name of the error from opening it for reading and writing, such as `EACCES`, or `untried`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// Sizes are in bytes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Limits {
    pub memory: Seen<u64>,
    pub cgroup_memory: Seen<u64>,
    pub shm_size: Seen<u64>,
    pub shm_free: Seen<u64>,
    pub open_files: Seen<u64>,
}

/// One file of a driver library, and what happened when a child process loaded it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Library {
    /// With links resolved.
    pub path: String,
    /// The names under which the loader picks this file, such as `libcuda.so.1`, and the variables that name it.
    pub picked_as: Vec<String>,
    /// The watched process has it loaded.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub in_use: bool,
    /// The driver version in its file name, else in its contents.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// `loaded`, `unloadable`, `incomplete` (it lacks a symbol), `crashed`, `hung` or `skipped`.
    pub outcome: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// The start of what it wrote to standard output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub printed: Option<String>,
    /// The status that each call returned.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub calls: BTreeMap<String, i64>,
    /// What `cuDriverGetVersion` gave, such as 12020.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cuda_version: Option<u32>,
    /// The kernel driver's version, as NVML reports it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub driver_version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub devices: Option<Vec<Device>>,
}

/// A GPU as one library sees it. Each library fills the fields that it knows.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Device {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pci_address: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compute_capability: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_total: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_used: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub holders: Option<Vec<Holder>>,
    /// `default`, `exclusive` or `prohibited`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compute_mode: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mig_enabled: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mig_instances: Option<u32>,
    /// Uncorrected ECC errors since the driver was loaded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ecc_errors: Option<u64>,
    /// The status with which the library refused to open the device.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<LiveTest>,
    /// Whether the hardware decodes each codec at 8-bit 4:2:0.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub decodes: BTreeMap<String, bool>,
}

/// A process that holds GPU memory.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Holder {
    pub pid: u32,
    pub memory: Option<u64>,
}

/// A context, an allocation and a small kernel with its result checked.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LiveTest {
    /// `passed`, `failed`, `wrong-result`, `crashed`, `hung` or `skipped`.
    pub outcome: String,
    /// The call that failed, or the reason for skipping.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<i64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Toolkit {
    /// The toolkit that `CUDA_HOME`, `CUDA_PATH` or `/usr/local/cuda` names.
    pub home: Seen<ToolkitHome>,
    /// Libraries on `LD_LIBRARY_PATH` that have the name of one in a wheel.
    pub shadows: Seen<Vec<Shadow>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ToolkitHome {
    pub path: String,
    pub version: Option<String>,
    pub nvcc: bool,
    pub nvvm: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Shadow {
    pub name: String,
    /// The real path of the library that the loader takes first.
    pub path: String,
    pub wheel_path: String,
    pub same_size: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Python {
    pub executable: String,
    pub version: Option<String>,
    /// `venv`, `uv`, `conda` or `system`.
    pub environment: String,
    /// `pip`, `uv`, `conda`, `mamba`, `micromamba`, `poetry` or `pixi`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub installer: Option<String>,
    /// It belongs to a project of that installer's, which has a lock file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub has_pip: Option<bool>,
    /// A bare `python` starts this interpreter.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub is_active: Option<bool>,
    /// The versions of the GPU-related packages, by normalised name.
    pub packages: Seen<BTreeMap<String, String>>,
    /// From `torch/version.py`.
    pub torch: Seen<TorchBuild>,
    /// What the installed files say of some of `packages`, by the same names.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub distributions: BTreeMap<String, Distribution>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub overlaps: Vec<Overlap>,
    /// With `--deep`, a small real job in each installed framework.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub jobs: Vec<Job>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TorchBuild {
    pub version: String,
    pub cuda: Option<String>,
    pub hip: Option<String>,
    pub architectures: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Job {
    pub framework: String,
    /// `passed`, `failed`, `crashed`, `hung` or `skipped`.
    pub outcome: String,
    /// Why it was skipped, or what ended it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// The end of what it printed, if it ran and did not pass.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub output: String,
}
