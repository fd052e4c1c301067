//! The layers between the GPU and the program: what is known of each, and which is to blame.

use gputriage_analyzer::{Confidence, Diagnosis};

shown! {
    pub struct Layer {
        pub name: String,
        /// Empty if nothing is.
        pub known: String,
        pub blame: Option<Blame>,
    }

    #[derive(Copy)]
    pub enum Blame {
        /// The leading cause, which is at least likely, lies here.
        Broken,
        /// A possible cause does.
        Suspect,
    }
}

const PROGRAM: &str = "Program and data";
const FRAMEWORK: &str = "Framework";
const TOOLKIT: &str = "CUDA toolkit";
const PLATFORM: &str = "Container, WSL, OS";
const LIBRARIES: &str = "libcuda";
const DRIVER: &str = "Kernel driver";
const GPU: &str = "GPU";

/// A cause lies in the layer of the first entry that its id starts with.
const HOMES: [(&[&str], &str); 7] = [
    (
        &[
            "code.",
            "data.",
            "device.ordinal",
            "distributed.duplicate",
            "distributed.rank",
            "distributed.collective",
            "distributed.port",
        ],
        PROGRAM,
    ),
    (&["install.cuda-library", "install.toolkit", "install.ptx", "install.build"], TOOLKIT),
    (
        &["driver.library", "driver.stub", "driver.compat", "driver.video", "driver.kernel-library", "wsl.wrong"],
        LIBRARIES,
    ),
    (
        &[
            "container.",
            "wsl.",
            "system.",
            "memory.host",
            "device.hidden",
            "device.permission",
            "distributed.network",
            "install.system",
        ],
        PLATFORM,
    ),
    (&["install."], FRAMEWORK),
    (&["driver."], DRIVER),
    (&["device.", "memory.", "distributed.p2p"], GPU),
];

fn home(cause: &str) -> Option<&'static str> {
    HOMES.iter().find(|(prefixes, _)| prefixes.iter().any(|it| cause.starts_with(it))).map(|(_, layer)| *layer)
}

/// From the top down.
pub fn layers(diagnosis: &Diagnosis) -> Vec<Layer> {
    let text =
        |name: &str| diagnosis.facts.iter().find(|it| it.name == name && !it.value.is_null()).map(|it| &*it.text);
    let show = |name: &str, shape: &str| text(name).map(|value| shape.replace("{}", value));
    let when = |name: &str, value: &str, words: &str| (text(name) == Some(value)).then(|| words.to_owned());
    let lead = diagnosis.rivals().next();
    let failure = lead.map_or(diagnosis.failures.first(), |(failure, _)| failure);
    let framework = |id: &str, title: &str, version: &str| {
        let failed_in = failure.is_some_and(|it| it.framework == id);
        text(version).map(|version| format!("{title} {version}")).or(failed_in.then(|| title.to_owned()))
    };
    let frame = failure.and_then(|it| it.user_frame.as_ref());

    let known: [(&str, &[Option<String>]); 7] = [
        (PROGRAM, &[frame.and_then(|it| it.file.rsplit(['/', '\\']).next()).map(str::to_owned)]),
        (
            FRAMEWORK,
            &[
                framework("dali", "DALI", "dali.version"),
                framework("numba", "numba", "package.numba"),
                framework("pytorch", "PyTorch", "torch.version"),
            ],
        ),
        (TOOLKIT, &[show("runtime.cuda", "CUDA {}").or(show("toolkit.version", "CUDA {}"))]),
        (
            PLATFORM,
            &[
                when("container.present", "false", "no container")
                    .or(show("container.runtime", "{}").filter(|runtime| runtime != "other"))
                    .or(when("container.present", "true", "a container")),
                show("platform.wsl_version", "WSL {}")
                    .or(when("platform.wsl", "true", "WSL"))
                    .or(show("platform.os", "{}")),
            ],
        ),
        (
            LIBRARIES,
            &[
                when("libcuda.found", "false", "not found")
                    .or(show("driver.library_version", "{}"))
                    .or(show("libcuda.path", "{}")),
                show("video.library_version", "libnvcuvid {}"),
            ],
        ),
        (
            DRIVER,
            &[
                when("driver.loaded", "false", "not loaded").or(show("driver.version", "{}")).or(when(
                    "driver.loaded",
                    "true",
                    "loaded",
                )),
                show("driver.cuda", "up to CUDA {}"),
            ],
        ),
        (
            GPU,
            &[when("gpu.present", "false", "none")
                .or(text("gpu.name").map(|name| show("gpu.count", "{} × ").unwrap_or_default() + name))
                .or(show("gpu.count", "{} listed"))
                .or(when("gpu.present", "true", "present"))],
        ),
    ];
    let rivals = lead.map_or(&[][..], |(_, rivals)| rivals);
    let layer = |(name, parts): &(&str, &[Option<String>])| Layer {
        name: (*name).to_owned(),
        known: parts.iter().flatten().cloned().collect::<Vec<_>>().join(", "),
        blame: rivals.iter().find(|it| home(&it.cause) == Some(name)).map(|it| match it.confidence {
            Confidence::Possible => Blame::Suspect,
            _ => Blame::Broken,
        }),
    };
    known.iter().map(layer).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_cause_has_a_layer() {
        for (cause, _) in gputriage_analyzer::Knowledge::builtin().causes() {
            assert!(super::home(cause).is_some(), "add {cause} to HOMES");
        }
    }
}
