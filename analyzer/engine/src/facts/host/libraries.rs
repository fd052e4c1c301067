//! Which libcuda the failing framework gets, what it is and what it does; the same for NVML and libnvcuvid.

use gputriage_document::{Document, Library};
use gputriage_knowledge::Framework;
use gputriage_model::Version;

use super::{Host, machine};

const STUB_STATUS: i64 = 34;

pub fn read(host: &mut Host, framework: Option<&Framework>) {
    libcuda(host, framework);
    let document = host.document;

    if let Some(nvml) =
        document.nvml.items().and_then(|all| pick(all, &["libnvidia-ml.so.1", "libnvidia-ml.so", "nvml.dll"]))
    {
        host.add("nvml.init", nvml.calls.get("nvmlInit").copied());
        host.add("nvml.path", Some(nvml.path.as_str()));
        host.add("nvml.stub", Some(is_nvml_stub(nvml)));
        host.add("nvml.broken", broken(nvml));
        host.add("nvml.hung", Some(nvml.outcome == "hung"));
        if host.get("driver.version").is_none() {
            host.add("driver.version", nvml.driver_version.as_deref().and_then(Version::parse));
        }
    }
    if let Some(all) = document.nvcuvid.items() {
        let picked = pick(all, &["libnvcuvid.so.1", "libnvcuvid.so", "nvcuvid.dll"]);
        host.add("video.library_found", Some(picked.is_some()));
        if let Some(library) = picked {
            host.add("video.library_path", Some(library.path.as_str()));
            host.add("video.library_version", library.version.as_deref().and_then(Version::parse));
            host.add("video.library_broken", broken(library));
            host.add("video.decoder_status", library.calls.get("cuvidGetDecoderCaps").copied());
            let codecs = library.devices.iter().flatten().map(|device| &device.decodes).find(|it| !it.is_empty());
            host.add("gpu.has_decoder", codecs.map(|codecs| codecs.values().any(|decodes| *decodes)));
            let names = codecs.map(|it| {
                it.iter().filter(|(_, yes)| **yes).map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ")
            });
            host.add("video.codecs", names.as_deref());
        }
    }

    // A stub's banner is part of being a stub.
    let all = [&document.libcuda, &document.nvml, &document.nvcuvid].into_iter().filter_map(|it| it.items()).flatten();
    let mut real = all.filter(|it| !it.picked_as.is_empty() && kind(document, it) != "stub" && !is_nvml_stub(it));
    if let Some(library) = real.find(|library| library.printed.is_some()) {
        host.add("driver.printing_library", Some(library.path.as_str()));
        host.add("driver.printed", library.printed.as_deref());
    }
}

fn is_nvml_stub(library: &Library) -> bool {
    library.path.contains("/stubs/") || library.printed.as_ref().is_some_and(|text| text.contains("stub library"))
}

fn libcuda(host: &mut Host, framework: Option<&Framework>) {
    let document = host.document;
    let Some(all) = document.libcuda.items() else { return };
    let kind = |library: &Library| kind(document, library);
    for framework in host.model.frameworks() {
        let path = search(all, &search_order(document, Some(framework))).map(|library| library.path.as_str());
        let fact = format!("libcuda.{}_path", framework.id);
        host.add(&fact, path.filter(|_| host.model.fact(&fact).is_some()));
    }
    // With both loaded, as in a process that uses PyTorch and numba, the framework's own counts.
    let by_name = search(all, &search_order(document, framework));
    let picked = by_name.filter(|it| it.in_use).or(all.iter().find(|it| it.in_use)).or(by_name);
    host.add("libcuda.found", Some(picked.is_some()));
    let works = |library: &&Library| library.calls.get("cuInit") == Some(&0) && broken(library).is_none();
    host.add("libcuda.working_path", picked.filter(works).or(all.iter().find(works)).map(|it| it.path.as_str()));
    let installed = |wanted: &str| all.iter().find(|it| kind(it) == wanted && broken(it).is_none());
    host.add("libcuda.installed_path", installed("wsl").or(installed("driver")).map(|it| it.path.as_str()));
    host.add("libcuda.installed", Some(all.iter().any(|it| matches!(kind(it), "wsl" | "driver"))));
    if machine::is_wsl(document) {
        host.add("wsl.driver_library", Some(all.iter().any(|it| kind(it) == "wsl")));
        host.add("wsl.library_init", installed("wsl").and_then(|it| it.calls.get("cuInit").copied()));
    }

    let Some(library) = picked else { return };
    host.add("libcuda.path", Some(library.path.as_str()));
    host.add("libcuda.kind", Some(kind(library)));
    host.add("libcuda.init", library.calls.get("cuInit").copied());
    host.add("libcuda.broken", broken(library));
    host.add("libcuda.hung", Some(library.outcome == "hung"));
    if kind(library) == "driver" {
        host.add("driver.library_version", library.version.as_deref().and_then(Version::parse));
    }
    // A library that does not work says nothing about what the driver supports.
    let supported = library.cuda_version.filter(|number| *number > 0 && works(&library));
    host.add("driver.cuda", supported.map(Version::from_cuda_integer));
}

/// The names that a framework tries.
fn search_order<'f>(document: &Document, framework: Option<&'f Framework>) -> Vec<&'f str> {
    let Some(framework) = framework else { return vec!["libcuda.so.1", "libcuda.so", "nvcuda.dll"] };
    let is_skipped = |name: &&String| {
        let mut packages = framework.skips.get(*name).into_iter().flatten();
        packages.any(|(package, versions)| {
            super::software::package(document, package).is_some_and(|it| versions.contains(&it))
        })
    };
    framework.libcuda.iter().filter(|name| !is_skipped(name)).map(String::as_str).collect()
}

/// The one that the watched process has loaded, else the one that it would load.
fn pick<'a>(all: &'a [Library], names: &[&str]) -> Option<&'a Library> {
    all.iter().find(|library| library.in_use).or_else(|| search(all, names))
}

fn search<'a>(all: &'a [Library], names: &[&str]) -> Option<&'a Library> {
    names.iter().find_map(|name| all.iter().find(|library| library.picked_as.iter().any(|it| it == name)))
}

fn kind(document: &Document, library: &Library) -> &'static str {
    let path = &library.path;
    // A container gets WSL's library in a system folder. A Linux driver's file has a number, and cannot start there.
    let of_windows = path.ends_with(".so.1") && library.version.is_none() || library.calls.get("cuInit") == Some(&0);
    if library.calls.get("cuInit") == Some(&STUB_STATUS) || path.contains("/stubs/") {
        "stub"
    } else if path.contains("/compat/") || path.contains("/cuda-compat/") || is_mounted_compat(document, library) {
        "compat"
    } else if path.starts_with("/usr/lib/wsl/") || (machine::is_wsl(document) && of_windows) {
        "wsl"
    } else {
        "driver"
    }
}

/// A container's runtime can mount the image's compat library beside the host's. It is newer than the kernel module, as an
/// updated driver's is before a reboot; but it works, or the rest of the module's own libraries are still there.
fn is_mounted_compat(document: &Document, library: &Library) -> bool {
    let version = |library: &Library| Version::parse(library.version.as_deref()?);
    let Some(module) = document.kernel.driver_version.found().and_then(|it| Version::parse(it)) else { return false };
    let is_the_modules =
        |it: &Library| version(it).is_some_and(|it| it == module) || it.calls.get("nvmlInit") == Some(&0);
    let mut others = [&document.libcuda, &document.nvml].into_iter().filter_map(|it| it.items()).flatten();
    version(library).is_some_and(|it| it.compare(&module).is_gt())
        && (library.calls.get("cuInit") == Some(&0) || others.any(is_the_modules))
}

/// How a library failed, as the end of a sentence.
fn broken(library: &Library) -> Option<gputriage_model::Value> {
    let what = match library.outcome.as_str() {
        "unloadable" => "cannot be loaded",
        "incomplete" => "lacks a function",
        "crashed" => "crashed",
        "hung" => "did not answer in time",
        _ => return None,
    };
    let text = library.detail.as_ref().map_or_else(|| what.to_owned(), |detail| format!("{what} ({detail})"));
    Some(gputriage_model::Value::Text(text))
}
