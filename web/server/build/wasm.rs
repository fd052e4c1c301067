//! Compiles `web/app` to WebAssembly with a nested cargo, and generates its JavaScript bindings.

use std::{env, fs, path::Path, process::Command};

use crate::{File, Result};

const TARGET: &str = "wasm32-unknown-unknown";

/// The names and contents of the module and its bindings.
pub fn build(root: &Path, out: &Path) -> Result<Vec<File>> {
    let libraries = Command::new(env::var("RUSTC")?).args(["--print", "target-libdir", "--target", TARGET]).output()?;
    if !Path::new(String::from_utf8_lossy(&libraries.stdout).trim()).is_dir() {
        return Err(format!("Rust's WebAssembly target is missing; run `rustup target add {TARGET}`").into());
    }

    // The outer cargo holds the lock on its own folder. This one is beside the profiles' folders, so that they share it.
    let profile_folder = out.ancestors().find(|it| it.ends_with("build")).and_then(Path::parent);
    let folder = profile_folder.and_then(Path::parent).unwrap_or(out).join("page");
    let is_release = cfg!(feature = "release-page") || env::var("PROFILE")? == "release";
    let profile = if is_release { "wasm" } else { "wasm-dev" };
    let status = Command::new(env::var("CARGO")?)
        .current_dir(root)
        .args(["build", "--package", "gputriage-app", "--target", TARGET, "--profile", profile, "--target-dir"])
        .arg(&folder)
        .env("CARGO_BUILD_BUILD_DIR", &folder)
        // These replace the flags and wrappers that are meant for the native build.
        .env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-feature=+simd128")
        .env_remove("RUSTFLAGS")
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env_remove("CLIPPY_ARGS")
        .status()?;
    if !status.success() {
        return Err("web/app does not compile".into());
    }

    wasm_bindgen_cli_support::Bindgen::new()
        .input_path(folder.join(TARGET).join(profile).join("gputriage-app.wasm"))
        .out_name("app")
        .web(true)?
        .omit_default_module_path(false)
        .remove_name_section(true)
        .remove_producers_section(true)
        .generate(out)?;
    ["app.js", "app_bg.wasm"].into_iter().map(|name| Ok((name.to_owned(), fs::read(out.join(name))?))).collect()
}
