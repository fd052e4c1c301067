//! Facts worked out from other facts: what needs arithmetic, or one of the knowledge's tables.

mod accelerator;
mod devices;
mod driver;
mod gpu;
mod memory;
mod torch;

use gputriage_knowledge::{Framework, Model};

use super::View;
pub(super) use driver::newest_cuda;

/// A major and a minor version.
type Pair = (u32, u32);

fn version((major, minor): Pair) -> gputriage_model::Version {
    gputriage_model::Version::new(major, minor)
}

/// In an order in which each rule finds its inputs.
pub fn all(view: &mut View, model: &Model, framework: Option<&Framework>) {
    platform(view);
    accelerator::derive(view, &model.tables);
    devices::derive(view);
    gpu::derive(view, &model.tables);
    driver::derive(view, model, framework);
    torch::derive(view, model);
    memory::derive(view);
    declared(view, model);
}

/// The facts whose declarations say how to work them out.
fn declared(view: &mut View, model: &Model) {
    for (name, other) in model.facts.iter().filter_map(|(name, kind)| Some((name, kind.same_as.as_ref()?))) {
        view.derive(name, |it| it.value(other).cloned().or_else(|| it.of_package(model, other)));
    }
    for (name, (first, second)) in model.facts.iter().filter_map(|(name, kind)| Some((name, kind.agree.as_ref()?))) {
        view.derive(name, |it| {
            let (first, second) = (it.value(first)?, it.value(second)?);
            first.kind().and(second.kind()).map(|_| first.agrees_with(second))
        });
    }
}

fn platform(view: &mut View) {
    view.derive("platform.wsl", |it| it.number("platform.wsl_version").map(|_| true));
    view.derive("platform.os", |it| it.flag("platform.wsl")?.then_some("linux"));
    view.derive("container.present", |it| it.text("container.runtime").map(|runtime| runtime != "none"));
    view.derive("container.present", |it| it.flag("container.building")?.then_some(true));
    view.derive("container.runtime", |it| (!it.flag("container.present")?).then_some("none"));
}
