//! Chooses one GPU that nobody is using, and runs the test kernel and the decoder's query on it.

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use gputriage_document::{Device, Document, Library, LiveTest, Seen};

use super::Context;
use crate::{
    child::{self, Request},
    subject::Subject,
};

/// A desktop takes less. More than this is a job, even if its process is in another container and is not listed.
const MOST_IDLE_BYTES: u64 = 1 << 30;

/// Where a context may be created.
pub enum Gpu {
    /// CUDA does not start, so trying harms nothing.
    None,
    Free(usize),
    /// Why not.
    Taken(&'static str),
}

pub fn probe(document: &mut Document, context: &Context, passive: bool) -> Gpu {
    let managed = preferred(&mut document.nvml, "libnvidia-ml.so.1").and_then(|nvml| nvml.devices.clone());
    let Some(libcuda) = preferred(&mut document.libcuda, "libcuda.so.1") else { return Gpu::None };
    let (path, has_plain_name) = (PathBuf::from(&libcuda.path), libcuda.picked_as.iter().any(|it| it == "libcuda.so"));
    let devices = libcuda.devices.as_deref_mut().unwrap_or_default();

    let obstacle = |device: &Device| match managed.as_deref() {
        _ if passive => Some("--passive was given"),
        managed => obstacle(device, managed.unwrap_or_default()),
    };
    let Some(index) = devices.iter().position(|device| obstacle(device).is_none()) else {
        devices.iter_mut().for_each(|device| device.test = obstacle(device).map(skipped));
        return devices.first().and_then(obstacle).map_or(Gpu::None, Gpu::Taken);
    };
    // Of the probes so far, the start of the driver takes longest.
    if !has_time(context, context.timeout / 2, (context.deadline - context.timeout).elapsed()) {
        devices[index].test = Some(skipped("the other probes left too little time; raise --timeout"));
        return Gpu::Free(index);
    }
    let mut subject = context.subject.clone();
    let _link = (!has_plain_name).then(|| lead_cudarc_to(&path, &mut subject));
    let (ordinal, started) = (index as i32, Instant::now());
    let test = child::ask(&Request::KernelTest { libcuda: path.clone(), ordinal }, &subject, context.deadline).test;
    let passed = test.outcome == "passed";
    devices[index].test = Some(test);

    let Seen::Found(decoders) = &mut document.nvcuvid else { return Gpu::Free(index) };
    let has_time = has_time(context, context.timeout / 4, started.elapsed());
    if let Some(decoder) =
        decoders.iter_mut().find(|it| passed && has_time && !it.picked_as.is_empty() && it.outcome == "loaded")
    {
        let request = Request::DecoderTest { libcuda: path, nvcuvid: decoder.path.clone().into(), ordinal };
        let Library { outcome, detail, calls, devices, .. } = child::ask(&request, &subject, context.deadline).library;
        *decoder = Library { outcome, detail, calls, devices, ..decoder.clone() };
    }
    Gpu::Free(index)
}

/// With too little time left, a healthy GPU would look as if it hung. Without persistence mode each child starts the GPUs
/// afresh, so the last one shows what the next will cost.
fn has_time(context: &Context, least: Duration, last_child: Duration) -> bool {
    let needed = least.max(last_child.mul_f32(1.5) + context.timeout / 10);
    context.deadline.saturating_duration_since(Instant::now()) >= needed
}

/// Of the libraries that list devices, the one that the subject has loaded, else the one that it would load.
fn preferred<'a>(libraries: &'a mut Seen<Vec<Library>>, name: &str) -> Option<&'a mut Library> {
    let Seen::Found(libraries) = libraries else { return None };
    let answering = libraries.iter_mut().filter(|library| library.devices.is_some());
    answering.min_by_key(|library| (!library.in_use, !library.picked_as.iter().any(|it| it == name)))
}

fn skipped(why: &str) -> LiveTest {
    LiveTest { outcome: "skipped".to_owned(), detail: Some(why.to_owned()), status: None }
}

/// Why a context on this GPU could disturb somebody. A doubt counts as a reason.
fn obstacle(device: &Device, managed: &[Device]) -> Option<&'static str> {
    const UNKNOWN: &str = "NVML does not say whether the GPU is free";
    let Some(gpu) = managed.iter().find(|it| it.pci_address.is_some() && it.pci_address == device.pci_address) else {
        return Some(UNKNOWN);
    };
    let before_maxwell =
        device.compute_capability.as_deref().is_some_and(|it| it.starts_with("3.") || it.starts_with("2."));
    match (gpu.memory_used.zip(gpu.memory_total), gpu.compute_mode.as_deref().or(device.compute_mode.as_deref())) {
        _ if gpu.mig_enabled == Some(true) => Some("the GPU is in MIG mode"),
        (_, Some("exclusive" | "prohibited")) => Some("the GPU is not in the shared compute mode"),
        _ if gpu.holders.as_ref().is_some_and(|holders| !holders.is_empty()) => Some("the GPU is in use"),
        (Some((used, total)), _) if used > MOST_IDLE_BYTES.min(total / 10) => Some("the GPU is in use"),
        _ if before_maxwell => Some("the GPU is older than the test kernel supports"),
        (Some(_), Some(_)) => None,
        // A GPU that shares the host's memory, such as a GB10, has no figures for it.
        (None, Some(_)) if gpu.holders.is_some() && gpu.error.is_none() => None,
        _ => Some(UNKNOWN),
    }
}

/// cudarc opens `libcuda.so` by name, which may be a stub. A link in a folder of its own comes first. Without a
/// writable folder there is no link, and the child checks which library it got.
#[cfg(unix)]
fn lead_cudarc_to(libcuda: &Path, subject: &mut Subject) -> Option<tempfile::TempDir> {
    let mut builder = tempfile::Builder::new();
    builder.prefix("gputriage-").permissions(std::os::unix::fs::PermissionsExt::from_mode(0o755));
    let folder = builder.tempdir().or_else(|_| builder.tempdir_in("/dev/shm")).ok()?;
    std::os::unix::fs::symlink(libcuda, folder.path().join("libcuda.so")).ok()?;
    let search_path =
        std::env::join_paths([vec![folder.path().to_owned()], subject.folders("LD_LIBRARY_PATH")].concat());
    subject.environment.insert("LD_LIBRARY_PATH".into(), search_path.ok()?);
    Some(folder)
}

/// Asked for a name, Windows gives the library of that name which the child has loaded already.
#[cfg(windows)]
fn lead_cudarc_to(_: &Path, _: &mut Subject) {}
