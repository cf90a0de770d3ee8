//! What an import covered, for people and for programs.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::api::Api;
use super::model::Def;

/// An item with several ABIs counts once.
#[derive(Default, Serialize)]
pub(super) struct Report<'a> {
    functions: usize,
    /// Functions of the variants, which `functions` leaves out.
    variants: BTreeMap<&'a str, usize>,
    records: usize,
    enums: usize,
    aliases: usize,
    constants: usize,
    /// How many of `functions` each release's headers declare.
    releases: BTreeMap<String, usize>,
    /// The modules of each function that has more than one ABI.
    versioned: BTreeMap<&'a str, Vec<String>>,
    /// Functions, by reason.
    left_out: BTreeMap<&'a str, Vec<&'a str>>,
}

impl<'a> Report<'a> {
    pub(super) fn of(api: &'a Api) -> Self {
        let left_out = api.left_out_by_reason(|left_out| left_out.function);
        let mut report = Self { left_out, ..Self::default() };
        for (name, forms) in &api.items {
            let form = &forms[0];
            let variant = form.module.first().filter(|m| api.config.variants.contains_key(*m));
            match (&form.def, variant) {
                (Def::Function(_), Some(variant)) => {
                    *report.variants.entry(variant).or_default() += 1
                }
                (Def::Function(_), None) => {
                    report.functions += 1;
                    for (at, _) in api.history(name) {
                        let release = api.snapshots[at].release.to_string();
                        *report.releases.entry(release).or_default() += 1;
                    }
                    if forms.len() > 1 {
                        let modules = forms.iter().map(|form| form.module.join("::"));
                        report.versioned.insert(name, modules.collect());
                    }
                }
                (Def::Record(_) | Def::Opaque, _) => report.records += 1,
                (Def::Enum(_), _) => report.enums += 1,
                (Def::Alias(_), _) => report.aliases += 1,
                (Def::Constant(_), _) => report.constants += 1,
                (Def::Unsupported { .. }, _) => {}
            }
        }
        report
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let functions = self.functions + self.variants.values().sum::<usize>();
        let types = self.records + self.enums + self.aliases;
        write!(f, "functions: {functions}, types: {types}, constants: {}", self.constants)?;
        match self.left_out.values().map(Vec::len).sum() {
            0_usize => Ok(()),
            count => write!(f, ", functions left out: {count} (mod.rs says why)"),
        }
    }
}
