//! Restating each release in the terms of the one before, where only the spelling has changed.

use std::collections::BTreeMap;
use std::mem;

use super::model::{Def, Field, Item, Record, Reference, Role, Snapshot, Type, View};

/// The last declaration so far of each name.
type Latest<'a> = BTreeMap<&'a String, &'a Item>;

pub(super) fn trace(snapshots: &mut [Snapshot]) {
    for at in 1..snapshots.len() {
        let (earlier, later) = snapshots.split_at_mut(at);
        let new = &mut later[0];
        // An item may be missing from one release and return in the next.
        let old: Latest = earlier.iter().flat_map(|snapshot| &snapshot.items).collect();
        for (name, item) in &old {
            keep_definition_name(name, item, &old, new, at);
            keep_versioned_target(name, item, new);
        }
        for (name, item) in &mut new.items {
            if let Def::Record(record) = &mut item.def
                && let Some(Def::Record(before)) = old.get(name).map(|item| &item.def)
            {
                keep_fields(before, record);
            }
        }
    }
}

/// Where `X` has become an alias of a new `X_v1`, `X` stays the type and `X_v1` is the alias.
fn keep_definition_name(
    name: &str,
    before: &Item,
    old: &Latest,
    new: &mut Snapshot,
    at: usize,
) -> Option<()> {
    let Def::Alias(Type::Named(target)) = &new.items.get(name)?.def else {
        return None;
    };
    let target = target.name.clone();
    if old.get(&target).is_some_and(|item| !matches!(item.def, Def::Alias(_))) {
        return None;
    }
    let def = &mut new.items.get_mut(&target)?.def;
    match (&before.def, &*def) {
        (Def::Record(before), Def::Record(now)) if before.size == now.size => {}
        (Def::Enum(_), Def::Enum(_)) | (Def::Opaque, Def::Opaque) => {}
        _ => return None,
    }
    let alias = Reference { name: name.to_owned(), at };
    let def = mem::replace(def, Def::Alias(Type::Named(alias)));
    new.items.get_mut(name)?.def = def;
    Some(())
}

/// A library still serves the old version of a struct that carries its own version.
fn keep_versioned_target(name: &str, before: &Item, new: &mut Snapshot) -> Option<()> {
    let Def::Alias(Type::Named(first)) = &before.def else {
        return None;
    };
    let Def::Record(Record { stamp: Some(_), .. }) = new.items.get(&first.name)?.def else {
        return None;
    };
    if let Def::Alias(Type::Named(target)) = &mut new.items.get_mut(name)?.def {
        target.name.clone_from(&first.name);
    }
    Some(())
}

fn keep_fields(old: &Record, new: &mut Record) {
    for field in &mut new.fields {
        unwrap_union(old, field);
    }
    if old.size == new.size && !old.union {
        keep_names(old, new);
    }
    for field in &mut new.fields {
        let Some(before) = old.live().find(|before| before.name == field.name) else {
            continue;
        };
        field.since = before.since;
        for alias in &before.aliases {
            if !field.aliases.contains(alias) {
                field.aliases.push(alias.clone());
            }
        }
        let views = field.views.iter_mut().filter_map(|view| {
            let before = before.views.iter().find(|before| before.name == view.name)?;
            Some((&before.ty, &mut view.ty))
        });
        for (old, new) in views.chain([(&before.ty, &mut field.ty)]) {
            keep_inner_fields(old, new);
        }
    }
}

fn keep_inner_fields(old: &Type, new: &mut Type) {
    match (old, new) {
        (Type::Anonymous(old), Type::Anonymous(new)) => keep_fields(old, new),
        (Type::Array(old, _), Type::Array(new, _))
        | (Type::Pointer { to: old, .. }, Type::Pointer { to: new, .. }) => {
            keep_inner_fields(old, new);
        }
        _ => {}
    }
}

/// C code does not notice when a field moves into an unnamed union, so Rust code must not either.
fn unwrap_union(old: &Record, field: &mut Field) -> Option<()> {
    let Type::Anonymous(union) = &field.ty else {
        return None;
    };
    if field.role != Role::Unnamed || !union.union {
        return None;
    }
    let before = (old.live())
        .find(|before| before.role == Role::Public && before.offset == field.offset)
        .filter(|before| before.size == field.size)?;
    let kept = union.field(&before.name)?;
    let others = union.live().filter(|member| member.name != kept.name);
    let view =
        |member: &Field| View { name: member.name.clone(), ty: member.ty.clone(), bits: None };
    *field = Field { offset: field.offset, views: others.map(view).collect(), ..kept.clone() };
    Some(())
}

/// Gives renamed fields their first names back, unless fields have also moved or gone.
fn keep_names(old: &Record, new: &mut Record) -> Option<()> {
    let mut renamed = Vec::new();
    for before in old.live() {
        let number = (new.fields.iter()).position(|field| {
            (field.offset, field.role) == (before.offset, before.role)
                && (field.name == before.name || field.size == before.size)
        })?;
        let name = &new.fields[number].name;
        if *name != before.name {
            if old.field(name).is_some() || new.field(&before.name).is_some() {
                return None;
            }
            renamed.push((number, before.name.clone()));
        }
    }
    for (number, name) in renamed {
        let field = &mut new.fields[number];
        field.aliases.push(mem::replace(&mut field.name, name));
    }
    Some(())
}
