//! All releases merged: each item once per ABI that it has had, and the module where that lives.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};

use super::abi::Abi;
use super::config::Config;
use super::model::{
    Constant, Def, Enum, Enumerator, Item, Place, Record, Reference, Role, Snapshot, Type, Value,
};

pub(super) struct Api<'a> {
    pub config: &'a Config,
    pub snapshots: &'a [Snapshot],
    pub abi: Abi<'a>,
    /// Oldest form first.
    pub items: BTreeMap<&'a str, Vec<Form>>,
    /// Types that another module defines, by that module.
    pub uses: BTreeMap<&'a str, BTreeSet<&'a str>>,
    pub left_out: BTreeMap<&'a str, LeftOut<'a>>,
}

/// An item over a run of releases in which its ABI stays the same.
pub(super) struct Form {
    pub def: Def,
    pub span: Span,
    pub module: Module,
    pub place: Place,
    /// The snapshot that `place` is from.
    pub home: usize,
    pub aliases: BTreeSet<String>,
    /// For an enum: the snapshots in which each value is declared with that number.
    pub value_spans: Vec<Span>,
}

impl Form {
    /// The path from the library's root of `name`, as a neighbour of this form.
    pub(super) fn path(&self, name: &str) -> String {
        self.module.iter().map(|module| format!("{module}::")).collect::<String>() + name
    }
}

/// The first and the last snapshot.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Span(pub usize, pub usize);

/// The path from the library's root.
pub(super) type Module = Vec<String>;

pub(super) struct LeftOut<'a> {
    pub function: bool,
    pub reason: &'a str,
}

impl<'a> Api<'a> {
    pub(super) fn merge(
        config: &'a Config,
        snapshots: &'a [Snapshot],
        baseline: usize,
    ) -> Result<Self> {
        let mut api = Self {
            config,
            snapshots,
            abi: Abi {
                snapshots,
                vouched: &config.compatible,
                growable: &config.growable,
                baseline,
            },
            items: BTreeMap::new(),
            uses: BTreeMap::new(),
            left_out: BTreeMap::new(),
        };
        let listed = (snapshots.iter().flat_map(|snapshot| &snapshot.items))
            .filter(|(_, item)| item.place.section.is_some())
            .filter(|(name, _)| config.only.as_ref().is_none_or(|only| only.claim(name)));
        for name in listed.map(|(name, _)| name).collect::<BTreeSet<_>>() {
            api.add(name)?;
        }
        Ok(api)
    }

    /// The form that `reference` means.
    pub(super) fn form(&self, reference: &Reference) -> Option<&Form> {
        let forms = self.items.get(reference.name.as_str())?;
        forms.iter().rfind(|form| form.span.0 <= reference.at)
    }

    /// The imported enum that `name` is, or is an alias of.
    pub(super) fn enumeration(&self, name: &str) -> Option<&Enum> {
        match &self.items.get(name)?.first()?.def {
            Def::Enum(values) => Some(values),
            Def::Alias(Type::Named(target)) => self.enumeration(&target.name),
            _ => None,
        }
    }

    /// Each snapshot that has `name`, by number.
    pub(super) fn history(&self, name: &str) -> Vec<(usize, &'a Item)> {
        (self.snapshots.iter().enumerate())
            .filter_map(|(at, snapshot)| Some((at, snapshot.items.get(name)?)))
            .collect()
    }

    pub(super) fn left_out_by_reason(
        &self,
        keep: impl Fn(&LeftOut) -> bool,
    ) -> BTreeMap<&'a str, Vec<&'a str>> {
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (name, left_out) in self.left_out.iter().filter(|(_, left_out)| keep(left_out)) {
            groups.entry(left_out.reason).or_default().push(*name);
        }
        groups
    }

    /// Adds `name` and the types that it needs.
    fn add(&mut self, name: &'a str) -> Result<()> {
        if self.items.contains_key(name) {
            return Ok(());
        }
        if let Some(home) = self.config.home_of(name) {
            self.uses.entry(home).or_default().insert(name);
            return Ok(());
        }
        let mut history = self.history(name);
        let function = history.iter().any(|(_, item)| item.def.is_function());
        let mut reason = self.config.skipped(name);
        if reason.is_some() {
            history.clear();
        }
        history.retain(|(_, item)| {
            let obstacle = self.obstacle(name, &item.def);
            reason = reason.or(obstacle);
            obstacle.is_none()
        });
        if history.is_empty() {
            let reason = reason.unwrap_or_default();
            self.left_out.insert(name, LeftOut { function, reason });
            return Ok(());
        }

        let forms = self.forms(name, &history);
        let mut needed = Vec::new();
        for form in &forms {
            form.def.walk(&mut |ty| {
                if let Type::Named(reference) = ty {
                    needed.push(reference);
                }
            });
            if let Def::Record(record) = &form.def {
                needed.extend(&record.stamp);
            }
        }
        let key = |r: &Reference| self.snapshots[r.at].items.get_key_value(&r.name);
        let needed: Vec<_> = needed.into_iter().filter_map(key).collect();
        self.items.insert(name, forms);
        for (other, _) in needed {
            self.add(other)?;
            if let Some(LeftOut { reason, .. }) = self.left_out.get(other.as_str()) {
                bail!("{name} needs {other}, which is left out ({reason})");
            }
        }
        Ok(())
    }

    /// Why a definition cannot be imported, if it cannot.
    fn obstacle(&self, name: &str, def: &'a Def) -> Option<&'a str> {
        let is_exported =
            || self.config.function.iter().any(|c| c.exported && c.names.contains(name));
        match def {
            Def::Unsupported { reason, .. } => Some(reason),
            Def::Function(function) if function.inline && !is_exported() => {
                Some("the header defines it inline, so no library exports it")
            }
            _ => None,
        }
    }

    fn forms(&mut self, name: &'a str, history: &[(usize, &'a Item)]) -> Vec<Form> {
        let baseline = self.abi.baseline;
        let runs: Vec<_> =
            (history.chunk_by(|old, new| self.abi.continues(name, old.0, new.0))).collect();
        // No ABI has a better claim to the plain path than another, unless it was released there.
        let first_is_plain = runs.get(1).is_none_or(|second| second[0].0 > baseline);
        let mut forms = Vec::new();
        for (number, run) in runs.into_iter().enumerate() {
            let span = Span(run[0].0, run[run.len() - 1].0);
            let mut module: Module = history[0].1.variant.iter().cloned().collect();
            if number > 0 || !first_is_plain {
                module.push(self.snapshots[span.0].release.module());
            }
            let (home, item) = *run.iter().rfind(|(at, _)| *at <= baseline).unwrap_or(&run[0]);
            let aliases = run.iter().flat_map(|(_, item)| &item.aliases);
            let mut form = Form {
                def: item.def.clone(),
                span,
                module,
                place: item.place.clone(),
                home,
                aliases: aliases.filter(|alias| *alias != name).cloned().collect(),
                value_spans: Vec::new(),
            };
            match &item.def {
                Def::Enum(own) => self.merge_values(name, own, run, &mut form),
                Def::Record(_) | Def::Opaque => merge_records(run, &mut form),
                _ => {}
            }
            forms.push(form);
        }
        forms
    }

    /// The enum gets every value of every release. A value's other numbers become constants.
    fn merge_values(
        &mut self,
        name: &str,
        own: &'a Enum,
        run: &[(usize, &'a Item)],
        form: &mut Form,
    ) {
        let mut histories: BTreeMap<&str, Vec<(usize, i128)>> = BTreeMap::new();
        let mut order: Vec<_> = own.values.iter().map(|v| v.name.as_str()).collect();
        for (at, item) in run {
            let Def::Enum(declared) = &item.def else {
                continue;
            };
            for Enumerator { name, value } in &declared.values {
                let history = histories.entry(name).or_default();
                if history.is_empty() && !order.contains(&name.as_str()) {
                    order.push(name);
                }
                history.push((*at, own.repr.wrap(*value)));
            }
        }

        let mut values = Vec::new();
        for (value_name, history) in order.iter().filter_map(|n| histories.remove_entry(n)) {
            if let Some(reason) = self.config.skipped(value_name) {
                let function = false;
                (self.left_out).insert(value_name, LeftOut { function, reason });
                continue;
            }
            let runs: Vec<_> = history.chunk_by(|old, new| old.1 == new.1).collect();
            let kept = runs.iter().rposition(|run| run[0].0 <= self.abi.baseline);
            for (number, run) in runs.into_iter().enumerate() {
                let (span, value) = (Span(run[0].0, run[run.len() - 1].0), run[0].1);
                if number == kept.unwrap_or(0) {
                    let name = value_name.to_owned();
                    values.push(Enumerator { name, value });
                    form.value_spans.push(span);
                    continue;
                }
                let module = self.snapshots[span.0].release.module();
                if self.config.skipped(&format!("{module}::{value_name}")).is_some() {
                    continue;
                }
                let (name, at) = (name.to_owned(), form.home);
                self.items.entry(value_name).or_default().push(Form {
                    def: Def::Constant(Constant {
                        ty: Type::Named(Reference { name, at }),
                        value: Value::Integer(value),
                        hex: false,
                        measures: None,
                    }),
                    span,
                    module: vec![module],
                    place: form.place.clone(),
                    home: form.home,
                    aliases: BTreeSet::new(),
                    value_spans: Vec::new(),
                });
            }
        }
        let repr = own.repr;
        form.def = Def::Enum(Enum { repr, values });
    }
}

fn merge_records(run: &[(usize, &Item)], form: &mut Form) {
    for (at, item) in run {
        let Def::Record(other) = &item.def else {
            continue;
        };
        let mut merged = match &form.def {
            Def::Record(own) if *at > form.home => extended(own, other),
            Def::Record(own) if own.size >= other.size => own.clone(),
            _ => other.clone(),
        };
        if merged.size % other.align == 0 {
            merged.align = merged.align.max(other.align);
        }
        form.def = Def::Record(merged);
    }
}

/// A released record with the fields that `new` adds, as far as its layout can stay as it is.
fn extended(old: &Record, new: &Record) -> Record {
    let mut merged = new.clone();
    merged.align = old.align;
    merged.stamp = old.stamp.clone().or(merged.stamp);
    let is_exhaustive = !old.union && old.live().count() == old.fields.len();
    if old.size != new.size || (is_exhaustive && old.fields.len() != new.fields.len()) {
        return old.clone();
    }
    for before in old.live() {
        let field = merged.fields.iter_mut().find(|field| field.name == before.name);
        let Some(field) = field.filter(|field| {
            field.role != Role::Private
                && field.offset == before.offset
                && (old.union || field.size == before.size)
        }) else {
            return old.clone();
        };
        field.ty = match (&before.ty, &field.ty) {
            (Type::Anonymous(old), Type::Anonymous(new)) => {
                Type::Anonymous(Box::new(extended(old, new)))
            }
            _ => before.ty.clone(),
        };
    }
    merged
}
