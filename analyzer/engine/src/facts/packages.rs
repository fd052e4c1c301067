//! Facts about any package that the knowledge has an entry for. They are worked out when they are asked for.

use std::borrow::Cow;

use gputriage_knowledge::{Model, Package, Release};
use gputriage_model::{Value, Version};

use super::{Observation, View, view::Inputs};

impl View {
    /// A fact that was observed or derived, or one of the families `package`, `built_for`, `fits`, `fitting`, `build` and
    /// `missing`.
    pub fn look_up(&self, model: &Model, name: &str) -> Option<Cow<'_, Observation>> {
        if let Some(rest) = name.strip_prefix("missing.") {
            return self.work_out(|it| it.of_missing_name(model, rest)).map(Cow::Owned);
        }
        let of_package = || self.work_out(|it| it.of_package(model, name)).map(Cow::Owned);
        match self.get(name) {
            // A package can be absent under its own name, and installed under another.
            Some(known) if known.value == Value::Absent => of_package().or(Some(Cow::Borrowed(known))),
            Some(known) => Some(Cow::Borrowed(known)),
            None => of_package(),
        }
    }

    /// The distributions of a package that are known to be installed.
    pub fn builds_of<'a>(&'a self, package: &'a Package) -> Vec<&'a str> {
        let listed = self.iter().filter(|(_, it)| matches!(it.value, Value::Version(_)));
        let names = listed.filter_map(|(fact, _)| fact.strip_prefix("package."));
        // An add-on's name may start like a build's.
        let is_build = |name: &str| {
            name.contains("-cuda") || package.distributions.iter().any(|it| it.trim_end_matches('*') == name)
        };
        let names: Vec<&str> = names.filter(|name| package.is_installed_as(name) && is_build(name)).collect();
        let by_runtime = || match &self.get(&package.framework.as_ref()?.runtime)?.value {
            Value::Version(cuda) => package.builds.get(&cuda.pair().0.to_string()).map(String::as_str),
            _ => None,
        };
        if names.is_empty() { by_runtime().into_iter().collect() } else { names }
    }
}

impl Inputs<'_> {
    pub(super) fn of_package(&mut self, model: &Model, fact: &str) -> Option<Value> {
        let (family, rest) = fact.split_once('.')?;
        match family {
            "package" => self.installed(model, rest).map(Value::Version),
            "built_for" => {
                let (package, other) = rest.split_once('.')?;
                let release = model.releases.get(package)?.of(&self.installed(model, package)?)?;
                // One that takes any later version has nothing to say about those.
                let is_later = release.and_later && self.fits(model, release) != Some(false);
                release.built_for.get(other).filter(|_| !is_later).cloned().map(Value::Version)
            }
            "fits" => {
                let release = model.releases.get(rest)?.of(&self.installed(model, rest)?)?;
                self.fits(model, release).map(Value::Bool)
            }
            "fitting" => {
                let releases = model.releases.get(rest)?.release.iter();
                let fitting: Vec<_> = releases.filter(|it| self.fits(model, it) == Some(true)).collect();
                // Of those, one that is published for the same CUDA comes first.
                let release = fitting.into_iter().max_by_key(|release| {
                    let mut cudas = release.built_for.keys().filter_map(|other| self.pair(&format!("{other}.cuda")));
                    cudas.any(|cuda| release.builds.iter().flatten().any(|it| it.pair() == cuda))
                })?;
                Some(Value::Version(release.newest().clone()))
            }
            "build" => self.build(model.packages.get(rest)?).map(Value::from),
            _ => None,
        }
    }

    fn fits(&mut self, model: &Model, release: &Release) -> Option<bool> {
        let known = release.built_for.keys().filter_map(|other| release.fits(other, &self.installed(model, other)?));
        known.reduce(|a, b| a && b)
    }

    /// The build that is installed, unless the machine cannot run it; then the newest that it can.
    fn build<'p>(&mut self, package: &'p Package) -> Option<&'p str> {
        let newest = [super::newest_cuda(self), self.pair("gpu.last_cuda")].into_iter().flatten().min();
        let first = self.pair("gpu.first_cuda").unwrap_or_default();
        let runs = |major: u32| major >= first.0 && newest.is_none_or(|it| major <= it.0);
        let builds = package.builds.iter().filter_map(|(major, name)| Some((major.parse().ok()?, name.as_str())));
        let usable: Vec<(u32, &str)> = builds.filter(|(major, _)| runs(*major)).collect();
        let present = self.view().builds_of(package);
        let installed: Vec<_> = usable.iter().filter(|(_, name)| present.contains(name)).collect();
        let (_, name) = match installed[..] {
            [only] => only,
            _ => usable.iter().max().filter(|_| newest.is_some())?,
        };
        Some(name)
    }

    pub(super) fn installed(&mut self, model: &Model, name: &str) -> Option<Version> {
        let (own, package) = (format!("package.{name}"), model.packages.get(name));
        let is_its = |fact: &&str| {
            let is_distribution = |it: &str| package.is_some_and(|package| package.is_installed_as(it));
            *fact == own
                || package.is_some_and(|it| it.version.as_deref() == Some(fact))
                || fact.strip_prefix("package.").is_some_and(is_distribution)
        };
        let versions =
            self.view().iter().filter(|(fact, it)| matches!(it.value, Value::Version(_)) && is_its(&fact.as_str()));
        let (best, _) = versions.max_by_key(|(fact, it)| (it.strength, **fact == own))?;
        self.version(best).cloned()
    }
}
