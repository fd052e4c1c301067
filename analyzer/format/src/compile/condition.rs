//! Reads a `when` table into a typed [`Condition`].

use toml::{Table, Value as Toml};

use gputriage_model::{Type, Value};

use super::{entries::Scope, literals};
use crate::{Condition, FactKind, Relation, Test, template};

pub fn parse(scope: &Scope, table: &Table) -> Result<Condition, String> {
    let mut parts = Vec::new();
    for (key, value) in table {
        match key.as_str() {
            "all" => parts.push(Condition::All(list(scope, key, value)?)),
            "any" => parts.push(Condition::Any(list(scope, key, value)?)),
            "not" => {
                parts.push(Condition::Not(Box::new(parse(scope, value.as_table().ok_or("`not` takes a table")?)?)))
            }
            "symptom" => parts.push(any_of(value, |id| scope.signature_id(id).map(Condition::Symptom))?),
            "seen" => parts.push(any_of(value, |id| scope.signature_id(id).map(Condition::Seen))?),
            "through" => parts.push(any_of(value, |name| scope.package_name(name).map(Condition::Through))?),
            fact => {
                let mut value = value.clone();
                parts.extend(relations(scope, fact, &mut value)?);
                let tests = tests(scope.fact(fact)?, &value).map_err(|why| format!("{fact}: {why}"))?;
                parts.extend(tests.into_iter().map(|test| Condition::Fact(fact.to_owned(), test)));
            }
        }
    }
    match parts.len() {
        0 => Err("a condition cannot be empty".to_owned()),
        1 => Ok(parts.remove(0)),
        _ => Ok(Condition::All(parts)),
    }
}

fn list(scope: &Scope, key: &str, value: &Toml) -> Result<Vec<Condition>, String> {
    let wrong = || format!("`{key}` takes a list of tables");
    value.as_array().ok_or_else(wrong)?.iter().map(|item| parse(scope, item.as_table().ok_or_else(wrong)?)).collect()
}

fn any_of(value: &Toml, leaf: impl Fn(&str) -> Result<Condition, String>) -> Result<Condition, String> {
    let names = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let leaves = names.iter().map(|name| leaf(name.as_str().ok_or("expected a name, or a list of names")?));
    leaves.collect::<Result<_, _>>().map(Condition::Any)
}

/// Takes the comparisons with other facts, such as `{ lt = "{driver.cuda}" }`, out of a fact's tests.
fn relations(scope: &Scope, fact: &str, tests: &mut Toml) -> Result<Vec<Condition>, String> {
    let other = |value: &Toml| {
        Some(value.as_str()?.strip_prefix('{')?.strip_suffix('}')?.to_owned())
            .filter(|name| template::is_fact_name(name))
    };
    if other(tests).is_some() {
        *tests = Toml::Table(Table::from_iter([("eq".to_owned(), tests.clone())]));
    }
    let Some(table) = tests.as_table_mut() else { return Ok(Vec::new()) };
    let mut found = Vec::new();
    for (operator, relation) in [
        ("eq", Relation::Equal),
        ("ne", Relation::Unequal),
        ("lt", Relation::Less),
        ("le", Relation::AtMost),
        ("gt", Relation::Greater),
        ("ge", Relation::AtLeast),
    ] {
        let Some(name) = table.get(operator).and_then(other) else { continue };
        if scope.fact(fact)?.zip(scope.fact(&name)?).is_some_and(|(a, b)| a.kind != b.kind) {
            return Err(format!("{fact} and {name} have different types"));
        }
        table.remove(operator);
        found.push(Condition::Relation(fact.to_owned(), relation, name));
    }
    Ok(found)
}

/// `kind` is `None` for a capture, which takes the type of what it is compared with.
fn tests(kind: Option<&FactKind>, value: &Toml) -> Result<Vec<Test>, String> {
    let Some(table) = value.as_table() else { return Ok(vec![Test::In(vec![literal(kind, value)?])]) };
    let flag = |value: &Toml| value.as_bool().ok_or("expected true or false");
    let test = |(operator, value): (&String, &Toml)| -> Result<Test, String> {
        Ok(match operator.as_str() {
            "lt" => Test::Less(bound(kind, value)?),
            "le" => Test::AtMost(bound(kind, value)?),
            "gt" => Test::Greater(bound(kind, value)?),
            "ge" => Test::AtLeast(bound(kind, value)?),
            "in" => {
                let items = value.as_array().ok_or("`in` takes a list")?;
                Test::In(items.iter().map(|item| literal(kind, item)).collect::<Result<_, _>>()?)
            }
            "matches" => {
                let pattern = value.as_str().ok_or("`matches` takes a pattern")?;
                literals::parse(pattern)?;
                Test::Matches(pattern.to_owned())
            }
            "satisfies" => Test::Satisfies(scalar(value)?.try_into()?),
            "eq" | "ne" => return Err(format!("`{operator}` takes another fact, such as \"{{driver.cuda}}\"")),
            "absent" => Test::Absent(flag(value)?),
            "known" => Test::Known(flag(value)?),
            other => {
                return Err(format!(
                    "`{other}` is not one of lt, le, gt, ge, eq, ne, in, satisfies, matches, absent, known"
                ));
            }
        })
    };
    table.iter().map(test).collect()
}

/// A scalar as the text that a fact's parser takes.
pub fn scalar(value: &Toml) -> Result<String, String> {
    match value {
        Toml::String(text) => Ok(text.clone()),
        Toml::Integer(number) => Ok(number.to_string()),
        Toml::Boolean(flag) => Ok(flag.to_string()),
        Toml::Float(_) => Err("put a version in quotes, since 12.10 is not 12.1".to_owned()),
        _ => Err("expected a string, a whole number, true or false".to_owned()),
    }
}

fn literal(kind: Option<&FactKind>, value: &Toml) -> Result<Value, String> {
    let text = scalar(value)?;
    match (kind, value) {
        (Some(kind), _) => kind.parse(&text).map_err(|expected| format!("expected {expected}")),
        (None, Toml::Integer(number)) => Ok(Value::Number(*number)),
        (None, _) => Ok(Value::Text(text)),
    }
}

fn bound(kind: Option<&FactKind>, value: &Toml) -> Result<Value, String> {
    let bound = match literal(kind, value)? {
        Value::Text(text) if kind.is_none() && text.ends_with(char::is_alphabetic) => Type::Size.parse(&text),
        Value::Text(text) => Type::Version.parse(&text),
        Value::Bool(_) => None,
        other => Some(other),
    };
    bound.ok_or_else(|| "only numbers, versions and sizes have an order".to_owned())
}
