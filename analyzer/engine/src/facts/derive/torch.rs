//! PyTorch's builds: which GPUs each has code for, and which one to install.

use gputriage_knowledge::{Model, Releases};
use gputriage_model::{Value, Version};

use super::newest_cuda;
use crate::{
    facts::{View, view::Inputs},
    install::{Machine, Variant, Wheel, runs_on},
};

pub fn derive(view: &mut View, model: &Model) {
    view.derive("torch.cuda_build", |it| (Variant::of(it.version("torch.version")?)? == Variant::Cpu).then_some(false));
    view.derive("torch.cuda_build", |it| it.version("torch.cuda").map(|_| true));
    view.derive("torch.supports_gpu", |it| {
        let capability = it.pair("gpu.compute_capability")?;
        // Jetson builds follow rules of their own.
        (it.peek("platform.jetson") != Some(&Value::Bool(true))).then_some(())?;
        runs_on(it.text("torch.architectures")?, capability)
    });
    let Some(table) = model.releases.get("torch") else { return };
    // Without the list, it is taken to be an official wheel.
    view.derive("torch.supports_gpu", |it| {
        let (cuda, capability) = (it.pair("torch.cuda")?, it.pair("gpu.compute_capability")?);
        it.assume();
        // Code for the first GPU of a major version runs on the later ones.
        let family = model.tables.capability.iter().filter(|row| row.version.pair().0 == capability.0);
        let first = family.min_by_key(|row| row.version.pair());
        if first.is_some_and(|row| {
            let first = row.first_cuda.pair();
            first.0 > cuda.0 || (row.needs_first_cuda && first > cuda)
        }) {
            return Some(false);
        }
        let torch = it.version("torch.version")?;
        let build = table.build.iter().find(|build| build.cuda.pair() == cuda && build.has(torch))?;
        runs_on(&build.architectures, capability)
    });

    let variant = |wheel: Wheel| Value::Text(Variant::Cuda(wheel.cuda).to_string());
    let mut newest = None;
    view.derive("advice.torch_variant", |it| {
        let wheel = best(it, table, None)?;
        newest = Some(wheel.version.clone());
        Some(variant(wheel))
    });
    view.derive("advice.torch_version", |it| it.value("advice.torch_variant").and(newest));
    view.derive("advice.same_torch_variant", |it| {
        let installed = it.version("torch.version")?;
        best(it, table, Some(installed)).filter(|wheel| wheel.version.pair() == installed.pair()).map(variant)
    });
}

/// The best wheel for the driver and the GPU, if either is known.
fn best(it: &mut Inputs, table: &Releases, installed: Option<&Version>) -> Option<Wheel> {
    let (driver, gpu) = (newest_cuda(it), it.pair("gpu.compute_capability"));
    driver.or(gpu)?;
    Machine::of(it.view()).each_wheel(table, installed, false).next()
}
