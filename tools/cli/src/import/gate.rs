//! The releases in which a function may be called.

use std::collections::BTreeSet;

use super::api::{Api, Form};
use super::model::{Def, Function, Type, resolve};
use super::release::Release;

#[derive(Default)]
pub(super) struct Range {
    pub min: Option<String>,
    pub max: Option<String>,
    /// The symbol has more than one ABI, so its presence proves nothing.
    pub strict: bool,
}

impl Range {
    pub(super) fn of(api: &Api, name: &str, form: &Form, function: &Function) -> Self {
        let forms = &api.items[name];
        let release = |at: usize| api.snapshots.get(at).map(|snapshot| snapshot.release);
        let [first, last] = [form.span.0, form.span.1].map(|at| api.snapshots[at].release);
        let has_earlier = forms[0].span != form.span || was_renamed(api, name, form);
        let has_later = forms[forms.len() - 1].span != form.span;

        // Releases that we have not examined are let in, unless they could have another ABI.
        let min = form.span.0.checked_sub(1).and_then(release).map(|before| {
            let minor = match (has_earlier, before.major == first.major) {
                (true, _) => first.minor,
                (false, true) => before.minor + 1,
                (false, false) => 0,
            };
            Release { minor, ..first }.to_string()
        });
        let max = match release(form.span.1 + 1) {
            _ if api.config.keeps_exports && !has_later => None,
            Some(after) if after.major != last.major => Some(last.major.to_string()),
            Some(_) if has_later => Some(last.to_string()),
            Some(after) => Some(format!("{}.{}", last.major, after.minor - 1)),
            None => fills_growing_struct(api, function).then(|| last.to_string()),
        };
        let strict = has_earlier || has_later;
        Self { min, max, strict }
    }
}

/// An earlier header sent this name to another symbol, to get past a legacy entry point.
fn was_renamed(api: &Api, name: &str, form: &Form) -> bool {
    (api.snapshots[..form.span.0].iter())
        .flat_map(|snapshot| snapshot.items.values())
        .any(|item| item.def.is_function() && item.aliases.iter().any(|alias| alias == name))
}

/// A struct that has grown within a major may do so again, and the library would overrun ours.
fn fills_growing_struct(api: &Api, function: &Function) -> bool {
    let mut seen = BTreeSet::new();
    function.signature.parameters.iter().any(|(_, ty)| is_filled(api, ty, false, &mut seen))
}

/// Whether such a struct can be written through `ty`, which is itself `writable` or not.
fn is_filled<'a>(
    api: &'a Api,
    ty: &'a Type,
    writable: bool,
    seen: &mut BTreeSet<(&'a str, bool)>,
) -> bool {
    let record = match resolve(ty, api.snapshots) {
        Type::Pointer { to, constant } => return is_filled(api, to, !constant, seen),
        Type::Array(element, _) => return is_filled(api, element, writable, seen),
        Type::Named(reference) if writable && has_grown(api, &reference.name) => return true,
        Type::Named(reference) if seen.insert((&reference.name, writable)) => {
            match reference.def(api.snapshots) {
                Some(Def::Record(record)) => record,
                _ => return false,
            }
        }
        Type::Anonymous(record) => record,
        _ => return false,
    };
    // A member that grows shows in its record's own size, or has room. Only pointers lead further.
    record.fields.iter().any(|field| is_filled(api, &field.ty, false, seen))
}

fn has_grown(api: &Api, name: &str) -> bool {
    let major = |at: usize| api.snapshots[at].release.major;
    let forms = api.items.get(name).filter(|_| !api.config.growable.contains(name));
    let forms = forms.map_or(&[][..], Vec::as_slice);
    forms.windows(2).any(|pair| {
        major(pair[0].span.1) == major(pair[1].span.0)
            && matches!((&pair[0].def, &pair[1].def),
                (Def::Record(old), Def::Record(new)) if old.size < new.size && new.stamp.is_none())
    })
}
