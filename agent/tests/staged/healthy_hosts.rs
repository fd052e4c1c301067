//! Hosts that work, however odd they look. None may raise an alarm.

use crate::stage::{DRIVER, Host, Outcome, libraries::stand_in, system};

const MODERN: &str = "sm_70 sm_75 sm_80 sm_86 sm_90";

#[track_caller]
fn is_healthy(host: &Host) -> Outcome {
    let outcome = host.has(&[]);
    assert_eq!(outcome.fact("libcuda.init"), 0);
    assert_eq!(outcome.diagnosis()["notes"], serde_json::json!([]));
    outcome
}

#[test]
fn bare_machine() {
    let host =
        Host::bare(2).torch("2.5.1", Some("12.4"), MODERN).venv(&["nvidia_dali_cuda120-1.44.0", "torchvision-0.20.1"]);
    let outcome = is_healthy(&host);
    assert_eq!(outcome.fact("gpu.test"), "passed");
    assert_eq!(outcome.fact("gpu.count"), 2);
    assert_eq!(outcome.fact("driver.version"), DRIVER);
    assert_eq!(outcome.fact("video.codecs"), "h264, hevc");
    let text = host.shell("gputriage-agent").succeeded().stdout;
    for line in ["picked by PyTorch/DALI/numba", "passed on GPU 0 with /usr/lib/", "No problem was found."] {
        assert!(text.contains(line), "{text}");
    }
}

#[test]
fn cdi_container_whose_variables_say_that_it_has_no_gpu() {
    let outcome = is_healthy(&Host::cdi_container());
    assert_eq!(outcome.fact("container.runtime"), "podman");
    assert_eq!(outcome.fact("container.video_capability"), true);
}

#[test]
fn docker_without_video_and_with_an_idle_compat_library() {
    let host = Host::docker(1).library("/usr/local/cuda/compat/", "libcuda", "520.61.05", stand_in("libcuda", "CRASH"));
    let outcome = is_healthy(&host.with(&["--size", "67108864", "--tmpfs", "/dev/shm"]));
    assert_eq!(outcome.facts()["libcuda"]["found"][1]["outcome"], "crashed");
    assert_eq!(outcome.fact("host.shm_size"), 64 << 20);
}

#[test]
fn forward_compatibility_that_works() {
    let host = Host::docker(1).library("/usr/local/cuda/compat/", "libcuda", "580.65.06", stand_in("libcuda", "SOUND"));
    let host = host.export("LD_LIBRARY_PATH", "/usr/local/cuda/compat").figure("cuda", 13000);
    assert_eq!(is_healthy(&host.torch("2.9.0", Some("13.0"), MODERN)).fact("libcuda.kind"), "compat");
}

#[test]
fn wsl_2_with_no_pci_device_module_or_node() {
    let outcome = is_healthy(&Host::wsl());
    assert_eq!((outcome.fact("platform.wsl_version"), outcome.fact("libcuda.kind")), (2.into(), "wsl".into()));
    assert_eq!(outcome.fact("container.present"), false);
}

#[test]
fn container_on_wsl() {
    let host = Host::wsl().without("/usr/lib/wsl").without("/etc/ld.so.cache").file("/.dockerenv", "");
    assert_eq!(
        is_healthy(&host.mount(&system("libcuda.so.1"), stand_in("libcuda", "SOUND"))).fact("libcuda.kind"),
        "wsl"
    );
}

#[test]
fn jetson_with_no_pci_device_or_nvml() {
    assert_eq!(is_healthy(&Host::jetson().torch("2.3.0", Some("12.2"), "sm_87")).fact("platform.jetson"), true);
}

#[test]
fn slurm_job_that_may_open_only_its_own_gpu() {
    let host =
        Host::bare(2).mode("/dev/nvidia1", 0o000).export("SLURM_JOB_ID", "77").export("CUDA_VISIBLE_DEVICES", "0");
    assert_eq!(is_healthy(&host).fact("platform.scheduler"), "slurm");
}

#[test]
fn kubernetes_and_apptainer() {
    let pod = Host::bare(1).started_with("KUBERNETES_SERVICE_HOST", "10.96.0.1");
    assert_eq!(is_healthy(&pod).fact("container.runtime"), "kubernetes");
    let image = Host::bare(1).without(&system("libcuda")).stand_ins("/.singularity.d/libs/", DRIVER);
    assert_eq!(
        is_healthy(&image.export("LD_LIBRARY_PATH", "/.singularity.d/libs")).fact("container.runtime"),
        "apptainer"
    );
}

#[test]
fn busy_gpu_and_a_program_that_once_faulted() {
    let host = Host::bare(1).figure("holder.0", 4242).figure("used_mib.0", 16000);
    is_healthy(&host.kernel_logs("NVRM: Xid (PCI:0000:01:00): 31, pid=99, name=python, MMU Fault"));
}

#[test]
fn newer_toolkit_that_nothing_runs_on() {
    is_healthy(&Host::bare(1).toolkit("13.0.1").torch("2.5.1", Some("12.4"), MODERN).venv(&["numba-0.60.0"]));
}

#[test]
fn forward_compatibility_mounted_beside_the_hosts_library() {
    let host = Host::docker(1).library(&system(""), "libcuda", "570.124.06", stand_in("libcuda", "SOUND"));
    assert_eq!(is_healthy(&host).fact("libcuda.kind"), "compat");
}

#[test]
fn driver_that_takes_seconds_to_start_in_each_process() {
    for milliseconds in [4500, 6300] {
        is_healthy(&Host::bare(1).figure("cuInit_ms", milliseconds));
    }
}

#[test]
fn nvlink_event_that_is_not_fatal() {
    for rest in ["RLW_RSPCOL Nonfatal XC0 i0 Link 03", "pid=99, name=python, RLW_RSPCOL Nonfatal XC0 i0 Link 03"] {
        is_healthy(&Host::bare(2).kernel_logs(&format!("NVRM: Xid (PCI:0000:01:00): 145, {rest}")));
    }
}

#[test]
fn stubs_folder_that_no_installed_framework_would_pick() {
    is_healthy(&Host::bare(1).stub("libcuda.so").torch("2.5.1", Some("12.4"), MODERN));
}

#[test]
fn gpu_that_shares_the_hosts_memory() {
    assert_eq!(is_healthy(&Host::bare(1).figure("shares_host_memory", 1)).fact("gpu.test"), "passed");
}
