//! The facts `missing.*`: whose name it is that Python did not find, and in which releases it exists.

use gputriage_knowledge::{Model, Names};
use gputriage_model::{Value, Version};

use super::view::Inputs;

/// An argument with a name this long belongs to one callable only, even if the message does not say which.
const TELLING_ARGUMENT: usize = 12;

/// What a message's groups `owner` and `member` name. A callable's name ends in `()`.
struct Missing<'a> {
    /// As the tables spell it, if they have it.
    name: String,
    package: &'a str,
    tables: Vec<&'a Names>,
}

impl Inputs<'_> {
    pub(super) fn of_missing_name(&mut self, model: &Model, fact: &str) -> Option<Value> {
        let Missing { name, package, tables } = self.missing(model)?;
        let installed = self.installed(model, package);
        let removed = tables.iter().find_map(|it| it.removed_in(&name));
        let added = tables.iter().find_map(|it| it.added_in(&name));
        // Without a version, a name that has gone is taken to be missed in a new release, since installers take the newest.
        let removed = removed.filter(|release| installed.as_ref().is_none_or(|it| it.compare(release).is_ge()));
        let is_early = |release: &Version| installed.as_ref().is_none_or(|it| it.compare(release).is_lt());
        let added = added.filter(|release| removed.is_none() && is_early(release));
        let caller = self.peek("failure.package").map(ToString::to_string);
        let user = || {
            let users: Vec<_> = tables.iter().filter_map(|it| it.users.get(&name)).flatten().collect();
            // With no frames to tell, the first is the one to suspect.
            let is_it = |(user, _): &&(&String, &Version)| caller.as_ref().is_none_or(|it| it == *user);
            users.iter().find(is_it).copied().filter(|_| removed.is_some())
        };
        match fact {
            "name" => Some(name.as_str().into()),
            "package" => Some(package.into()),
            "distribution" => self.distribution(model, package, name.split('.').next()),
            "installed" => installed.clone().map(Value::Version),
            "removed" => removed.map(Value::Version),
            "added" => added.map(Value::Version),
            "instead" => tables.iter().find_map(|it| it.instead.get(&name)).map(|it| it.as_str().into()),
            "user" => self.distribution(model, user()?.0, None),
            "user_since" => Some(user()?.1.clone().into()),
            "caller" => self.distribution(model, caller.as_deref().filter(|it| *it != package)?, None),
            _ => None,
        }
    }

    fn missing<'a>(&mut self, model: &'a Model) -> Option<Missing<'a>> {
        let listed = |is_it: &dyn Fn(&str) -> bool| {
            model.names.iter().find_map(|(package, names)| Some((package, names.all().find(|it| is_it(it))?.clone())))
        };
        let (owner, member) = (self.text("failure.owner")?, self.text("failure.member")?);
        let (package, name) = if let Some(callable) = owner.strip_suffix("()") {
            let text = self.peek("failure.text").map(ToString::to_string).unwrap_or_default();
            listed(&|name| is_argument(name, callable, member, &text))?
        } else {
            let name = format!("{owner}.{member}");
            let is_inside =
                |module: &String| owner.strip_prefix(module).is_some_and(|it| it.is_empty() || it.starts_with('.'));
            let owning = model.packages.iter().find(|(_, package)| package.imports.iter().any(is_inside));
            listed(&|it| it == name).or_else(|| Some((owning?.0, name)))?
        };
        let tables = model.names.iter().filter(|(own, _)| own == package).map(|(_, names)| &**names).collect();
        Some(Missing { name, package, tables })
    }

    /// The name under which to install a package: the one that it has here, or that of the module, or its first.
    fn distribution(&mut self, model: &Model, name: &str, module: Option<&str>) -> Option<Value> {
        let package = model.packages.get(name)?;
        if !package.builds.is_empty() {
            return self.of_package(model, &format!("build.{name}"));
        }
        let module = module.map(|it| it.replace('_', "-"));
        let plain = || package.distributions.iter().map(String::as_str).filter(|it| !it.ends_with('*'));
        let of_module = plain().find(|it| Some(*it) == module.as_deref());
        let installed = self.view().builds_of(package);
        let present = installed.iter().copied().find(|it| Some(*it) == of_module).or(installed.first().copied());
        present.or(of_module).or(plain().next()).map(Value::from)
    }
}

/// Whether a table's `callable(argument)` is what a message means. Before Python 3.10, that names no class.
fn is_argument(listed: &str, callable: &str, argument: &str, failure: &str) -> bool {
    let Some((own, _)) = listed.strip_suffix(')').and_then(|it| it.split_once('(')).filter(|it| it.1 == argument)
    else {
        return false;
    };
    let last = |name: &'_ str| name.trim_end_matches(".__init__").rsplit('.').next().unwrap_or_default().to_owned();
    let own = last(own);
    match callable {
        "__init__" => {
            own.starts_with(char::is_uppercase) && (failure.contains(&own) || argument.len() >= TELLING_ARGUMENT)
        }
        // A subclass has its parent's arguments, and mostly ends in its name.
        _ => last(callable) == own || (own.starts_with(char::is_uppercase) && last(callable).ends_with(&own)),
    }
}
