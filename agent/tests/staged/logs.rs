//! A log that leaves its cause open, and the host that settles it.

use crate::stage::{DRIVER, Host, libraries::real_version, system};

const DALI_NO_CUDA: &str = r#"Traceback (most recent call last):
  File "/srv/app/train.py", line 21, in <module>
    pipe.build()
  File "/srv/venv/lib/python3.11/site-packages/nvidia/dali/pipeline.py", line 990, in build
    self._init_pipeline_backend()
RuntimeError: Assert on "cuInitChecked()" failed: You are trying to create a GPU DALI pipeline while CUDA is not available.
"#;
const DALI_VIDEO: &str = r#"Traceback (most recent call last):
  File "/srv/venv/lib/python3.11/site-packages/nvidia/dali/pipeline.py", line 1115, in outputs
    return self._outputs()
RuntimeError: Critical error in pipeline:
Error when executing GPU operator readers__Video encountered:
CUDA driver API error CUDA_ERROR_NO_DEVICE (100):
no CUDA-capable device is detected
"#;
const NO_GPUS: &str = "RuntimeError: No CUDA GPUs are available\n";

#[test]
fn one_dali_log_has_three_causes() {
    let dali = |host: Host, package| host.venv(&[package]).explain(DALI_NO_CUDA);
    dali(Host::bare(1).stub("libcuda.so.1"), "nvidia_dali_cuda120-1.44.0").finds(&["driver.stub-library"]);
    dali(Host::empty(), "nvidia_dali_cuda120-1.44.0").finds(&["device.none-present"]);
    dali(Host::bare(1), "nvidia_dali_cuda130-2.0.0").finds(&["driver.too-old"]).rules_out("device.none-present");
}

#[test]
fn second_gpu_asked_for_in_wsl_with_one() {
    let log = "pipe = images(batch_size=4, num_threads=2, device_id=1)\npipe.build()\n\
               RuntimeError: CUDA runtime API error cudaErrorInvalidDevice (101):\ninvalid device ordinal\n";
    let outcome = Host::wsl().explain(log).finds(&["device.ordinal-out-of-range"]);
    assert!(outcome.causes("host_warnings").is_empty());
}

#[test]
fn video_reader_in_an_image_with_its_own_real_libnvcuvid() {
    let host = Host::docker(2).real("libnvcuvid").export("NVIDIA_DRIVER_CAPABILITIES", "compute,utility,video");
    let outcome = host.explain(DALI_VIDEO).finds(&["driver.video-library-mismatch"]).says(&real_version()).says(DRIVER);
    assert_eq!(outcome.fact("container.capabilities_exported"), true);
}

#[test]
fn video_reader_in_a_container_where_the_capability_was_only_exported() {
    let host = Host::docker(2).export("NVIDIA_DRIVER_CAPABILITIES", "compute,utility,video");
    host.explain(DALI_VIDEO).finds(&["container.video-capability-missing"]).says("does nothing");
}

#[test]
fn video_library_absent_outside_a_container() {
    let log = "RuntimeError: Failed to load libnvcuvid.so, needed by the VideoReader operator.\n";
    Host::bare(1).without(&system("libnvcuvid")).explain(log).finds(&["driver.video-library-missing"]);
}

#[test]
fn numba_in_wsl_with_either_of_two_causes() {
    let log = "numba.cuda.cudadrv.error.CudaSupportError: Error at driver init:\n[999] Call to cuInit results in CUDA_ERROR_UNKNOWN:\n";
    let linux_driver = Host::wsl().real("libcuda").ldconfig(&["/usr/lib/wsl/lib"]).venv(&["numba-0.56.4"]);
    linux_driver.explain(log).finds(&["wsl.wrong-libcuda"]).rules_out("driver.uvm-broken");
    Host::wsl().figure("cuInit", 999).explain(log).finds(&["wsl.no-gpu-support"]);
}

#[test]
fn script_hides_the_gpus_itself_and_the_shell_is_clean() {
    let log = format!("os.environ[\"CUDA_VISIBLE_DEVICES\"] = \"4\"\n{NO_GPUS}");
    Host::bare(2).explain(&log).finds(&["device.hidden-by-env"]);
}

#[test]
fn clean_shell_does_not_rule_out_a_variable() {
    let outcome = Host::bare(2).explain(NO_GPUS).rules_out("device.none-present");
    assert_eq!(outcome.causes("findings")[0], "device.hidden-by-env");
    assert_ne!(outcome.diagnosis()["findings"][0]["confidence"], "confirmed");
}

#[test]
fn shape_error_stays_one_on_a_host_without_a_gpu() {
    let outcome =
        Host::empty().explain("RuntimeError: mat1 and mat2 shapes cannot be multiplied (32x512 and 256x10)\n");
    assert_eq!(outcome.causes("findings"), ["code.shape-or-dtype"]);
    assert_eq!(outcome.causes("host_warnings"), ["device.none-present"]);
}

#[test]
fn killed_worker_and_the_kernel_that_killed_it() {
    let host = Host::bare(1)
        .file("/sys/fs/cgroup/memory.max", "1073741824\n")
        .file("/sys/fs/cgroup/memory/memory.limit_in_bytes", "1073741824\n");
    let host = host.kernel_logs("Memory cgroup out of memory: Killed process 311 (private_name) total-vm:9000kB");
    let outcome = host.explain("RuntimeError: DataLoader worker (pid 311) is killed by signal: Killed.\n");
    assert!(!outcome.stdout.contains("private_name"));
    assert_eq!(outcome.finds(&["memory.host-exhausted"]).fact("host.memory"), 1 << 30);
}

#[test]
fn bus_error_with_dockers_default_shared_memory() {
    let host = Host::docker(1).with(&["--size", "67108864", "--tmpfs", "/dev/shm"]);
    let log = "RuntimeError: DataLoader worker (pid 52) is killed by signal: Bus error.\n";
    host.explain(log).finds(&["container.shm-too-small"]);
}

#[test]
fn no_room_for_a_context_beside_another_job() {
    let log = "numba.cuda.cudadrv.driver.CudaAPIError: [2] Call to cuDevicePrimaryCtxRetain results in CUDA_ERROR_OUT_OF_MEMORY\n";
    let host = Host::bare(1).figure("holder.0", 4242).figure("used_mib.0", 16300);
    host.explain(log).finds(&["memory.gpu-held-by-others"]).says("-p 4242");
}

#[test]
fn framework_absent_from_this_python() {
    let log = "ModuleNotFoundError: No module named 'torch'\n";
    Host::bare(1)
        .venv(&[])
        .explain(log)
        .finds(&["install.package-missing"])
        .says("not installed for /srv/venv/bin/python");
}

#[test]
fn extension_built_without_nvcc() {
    let log = "OSError: CUDA_HOME environment variable is not set. Please set it to your CUDA install root.\n";
    Host::bare(1)
        .torch("2.5.1", Some("12.1"), "sm_80 sm_86")
        .explain(log)
        .finds(&["install.build-toolchain"])
        .says("no nvcc");
}

#[test]
fn only_a_machine_that_has_a_cluster_to_send_jobs_to_is_a_login_node() {
    let with_client = || Host::empty().mount("/bin/sbatch", "/bin/true".into());
    with_client().explain(NO_GPUS).finds(&["device.none-present"]);
    let outcome = with_client().file("/etc/slurm/slurm.conf", "").explain(NO_GPUS);
    assert_eq!(outcome.fact("platform.login_node"), true);
    assert_ne!(outcome.diagnosis()["findings"][0]["confidence"], "confirmed");
}

#[test]
fn a_job_that_fails_for_another_reason_hears_of_the_absent_gpu_in_one_line() {
    let said = Host::empty().shell(r#"gputriage-agent run -- sh -c 'echo "KeyError: 7" >&2; exit 1'"#).stderr;
    assert_eq!(said.lines().filter(|line| line.contains("GPU")).count(), 1, "{said}");
}
