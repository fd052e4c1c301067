//! One broken host a test, with no log: the host's problem is the finding.

use crate::stage::{
    DRIVER, Host, SITE,
    libraries::{real_version, stand_in},
    system,
};

#[test]
fn no_gpu_is_not_answered_with_a_driver() {
    for host in [Host::empty(), Host::empty().real_driver_libraries(), Host::empty().file("/.dockerenv", "")] {
        host.has(&["device.none-present"]);
        let text = host.shell("gputriage-agent").succeeded().stdout;
        assert!(text.contains("There is no NVIDIA GPU") && !text.to_lowercase().contains("install"), "{text}");
    }
}

#[test]
fn real_libraries_without_the_kernel_module() {
    let secure_boot = "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c";
    let host = Host::empty().card(0, None).real_driver_libraries().file(secure_boot, [6, 0, 0, 0, 1]);
    let outcome = host.has(&["driver.not-installed"]).says("Secure Boot is on");
    let libcuda = &outcome.facts()["libcuda"]["found"][0];
    assert_eq!((&libcuda["calls"]["cuInit"], &libcuda["cuda_version"]), (&100.into(), &12020.into()));
    assert_eq!(outcome.fact("nvml.init"), 9);
}

#[test]
fn nouveau_has_the_gpu() {
    Host::empty().card(0, Some("nouveau")).has(&["driver.not-installed"]).says("held by nouveau");
}

#[test]
fn driver_refuses_the_gpu() {
    let host = Host::empty().card(0, None).kernel_driver(&real_version()).real_driver_libraries();
    let host = host.kernel_logs("NVRM: The NVIDIA probe routine failed for 1 device(s).");
    host.has(&["driver.not-installed"]).says("probe routine failed");
}

#[test]
fn real_libraries_newer_than_the_running_module() {
    let host =
        Host::bare(1).kernel_driver("525.147.05").real("libcuda").real("libnvidia-ml").without(&system("libnvcuvid"));
    host.has(&["driver.kernel-library-mismatch"]).says("525.147.05").says(&real_version());
}

#[test]
fn real_libraries_and_nodes_that_the_user_may_not_open() {
    let host = Host::bare(1).kernel_driver(&real_version()).real_driver_libraries().mode("/dev/nvidiactl", 0o000);
    assert_eq!(host.has(&["device.permission-denied"]).fact("nvml.init"), 4);
}

#[test]
fn real_stub_before_the_driver() {
    let outcome = Host::bare(1).stub("libcuda.so.1").has(&["driver.stub-library"]);
    assert_eq!(outcome.fact("libcuda.init"), 34);
}

#[test]
fn real_stub_that_only_numba_picks() {
    let outcome =
        Host::bare(1).stub("libcuda.so").toolkit("12.2.0").venv(&["numba-0.60.0"]).has(&["driver.stub-library"]);
    assert_eq!(outcome.fact("libcuda.numba_path"), "/usr/local/cuda/lib64/stubs/libcuda.so");
    assert_eq!(outcome.fact("libcuda.pytorch_path"), system(&format!("libcuda.so.{DRIVER}")));
}

#[test]
fn libcuda_off_the_search_path() {
    let host = Host::bare(1).without(&system("libcuda")).stand_ins("/usr/local/nvidia/lib64/", DRIVER);
    host.has(&["driver.library-not-found"]).says(r#"dirname \"/usr/local/nvidia/lib64/libcuda.so.535"#);
}

#[test]
fn compat_library_on_a_gpu_that_does_not_allow_it() {
    let host = Host::docker(1).library("/usr/local/cuda/compat/", "libcuda", "570.86.15", stand_in("libcuda", "SOUND"));
    host.ldconfig(&["/usr/local/cuda/compat"]).figure("cuInit", 804).has(&["driver.compat-library-conflict"]);
}

#[test]
fn uvm_is_gone() {
    let host = Host::bare(1).without("/sys/module/nvidia_uvm").without("/dev/nvidia-uvm").figure("cuInit", 999);
    host.has(&["driver.uvm-broken"]).says("nvidia_uvm is not loaded");
}

#[test]
fn nvswitches_without_fabric_manager() {
    let host =
        Host::bare(2).card(5, Some("nvidia-nvswitch")).file("/sys/bus/pci/devices/0000:06:00.0/class", "0x068000");
    host.figure("cuInit", 802).has(&["driver.fabric-manager"]).says("no Fabric Manager process");
}

#[test]
fn variable_hides_the_gpus() {
    for value in ["", "-1", "3", "all", "GPU-0f3a77b1-1111-2222-3333-444455556666"] {
        Host::bare(2).export("CUDA_VISIBLE_DEVICES", value).has(&["device.hidden-by-env"]);
    }
}

#[test]
fn compute_is_prohibited() {
    Host::bare(1).figure("mode.0", 2).has(&["device.busy"]);
}

#[test]
fn mig_without_an_instance() {
    Host::bare(1).figure("mig", 1).figure("cuInit", 100).has(&["device.mig-misconfigured"]);
    Host::bare(1).figure("mig", 1).figure("mig_instances", 2).has(&[]);
}

#[test]
fn gpu_fell_off_the_bus() {
    let host = Host::bare(2)
        .figure("handle.1", 15)
        .kernel_logs("NVRM: Xid (PCI:0000:02:00): 79, pid=8, GPU has fallen off the bus.");
    host.has(&["device.hardware-fault"]).says("Xid 79").says("lost");
}

#[test]
fn uncorrected_memory_errors() {
    Host::bare(1).figure("ecc.0", 3).has(&["device.hardware-fault"]).says("3 uncorrected");
}

#[test]
fn container_started_without_gpus() {
    let host = Host::empty().card(0, Some("nvidia")).kernel_driver(DRIVER).file("/.dockerenv", "");
    host.has(&["container.gpu-not-passed"]).says("--gpus");
}

#[test]
fn container_with_nodes_but_no_libraries() {
    Host::docker(1).without(&system("libcuda")).without(&system("libnvidia")).has(&["container.toolkit-missing"]);
}

#[test]
fn container_whose_capabilities_lack_compute() {
    let host = Host::docker(1).started_with("NVIDIA_DRIVER_CAPABILITIES", "utility,video").without(&system("libcuda"));
    host.has(&["driver.library-not-found"]).says("without the compute capability");
}

fn behind_a_device_cgroup(host: Host) -> Host {
    let host = host.mount("/cgroup.so", stand_in("device_cgroup", "SOUND")).export("LD_PRELOAD", "/cgroup.so");
    host.figure("cuInit", 100)
}

#[test]
fn container_lost_its_devices() {
    behind_a_device_cgroup(Host::docker(1)).figure("nvmlInit", 999).has(&["container.gpu-access-lost"]);
}

#[test]
fn slurm_job_that_asked_for_no_gpu() {
    behind_a_device_cgroup(Host::bare(2))
        .figure("gpus", 0)
        .export("SLURM_JOB_ID", "9")
        .has(&["device.none-present"])
        .says("Slurm");
}

#[test]
fn wsl_1() {
    Host::empty()
        .file("/proc/sys/kernel/osrelease", "4.4.0-19041-Microsoft\n")
        .has(&["wsl.no-gpu-support"])
        .says("WSL 1");
}

#[test]
fn wsl_2_without_the_gpu_device() {
    Host::wsl().without("/dev/dxg").figure("cuInit", 100).has(&["wsl.no-gpu-support"]).says("/dev/dxg");
}

#[test]
fn wsl_with_a_real_linux_driver_on_top() {
    Host::wsl().real("libcuda").ldconfig(&["/usr/lib/wsl/lib"]).has(&["wsl.wrong-libcuda"]);
}

#[test]
fn pytorch_for_a_newer_driver() {
    Host::bare(1).torch("2.9.0", Some("13.0"), "sm_80 sm_86").has(&["driver.too-old"]).says("CUDA 13.0");
}

#[test]
fn pytorch_without_code_for_the_gpu() {
    Host::bare(1)
        .figure("capability", 120)
        .torch("2.5.1", Some("12.1"), "sm_80 sm_86 sm_90")
        .has(&["install.arch-unsupported"]);
}

#[test]
fn pytorch_for_the_cpu() {
    Host::bare(1).torch("2.5.1+cpu", None, "").has(&["install.cpu-only-build"]);
}

#[test]
fn two_dali_packages() {
    let host = Host::bare(1).venv(&["nvidia_dali_cuda110-1.30.0", "nvidia_dali_cuda120-1.44.0"]);
    host.has(&["install.package-version-conflict"]).says("nvidia-dali-cuda120 1.44.0 and nvidia-dali-cuda110 1.30.0");
}

#[test]
fn numba_without_nvvm() {
    Host::bare(1).venv(&["numba-0.60.0"]).has(&["install.cuda-library-missing"]).says("libNVVM");
    Host::bare(1).venv(&["numba-0.60.0"]).toolkit("12.2.2").has(&[]);
}

#[test]
fn numba_with_a_toolkit_ahead_of_the_driver() {
    Host::bare(1).venv(&["numba-0.60.0"]).toolkit("12.6.1").has(&["install.ptx-too-new"]);
}

#[test]
fn older_toolkit_library_before_the_wheel() {
    let with_system_copy = |version: &str| {
        Host::bare(1)
            .venv(&["nvidia_nvjitlink_cu12-12.4.127"])
            .file(&format!("{SITE}/nvidia/nvjitlink/lib/libnvJitLink.so.12"), "the wheel's")
            .file(&format!("/opt/cuda/lib64/libnvJitLink.so.{version}"), "the system's copy")
            .link("/opt/cuda/lib64/libnvJitLink.so.12", &format!("libnvJitLink.so.{version}"))
            .export("LD_LIBRARY_PATH", "/opt/cuda/lib64")
    };
    with_system_copy("12.1.105").has(&["install.cuda-library-conflict"]).says("libnvJitLink.so.12.1.105");
    with_system_copy("12.6.85").has(&[]);
}

#[test]
fn a_failure_with_no_known_cause_is_not_called_healthy() {
    let host =
        Host::bare(1).figure("cuInit", 3).kernel_logs("NVRM: GPU 0000:01:00.0: RmInitAdapter failed! (0x25:0x65:1470)");
    host.has(&[]).says("cuInit returns 3").says("RmInitAdapter failed");
    let text = host.shell("gputriage-agent").succeeded().stdout;
    assert!(text.contains("gputriage does not know why"), "{text}");
}

#[test]
fn compat_library_mounted_beside_the_hosts_on_a_gpu_that_refuses_it() {
    let host = Host::docker(1).library(&system(""), "libcuda", "570.124.06", stand_in("libcuda", "SOUND"));
    host.figure("cuInit", 804).has(&["driver.compat-library-conflict"]).says(&format!("ln -sf libcuda.so.{DRIVER}"));
}

#[test]
fn nova_core_holds_the_gpu() {
    Host::empty().card(0, Some("NovaCore")).has(&["driver.not-installed"]).says("blacklist nova_core");
}
