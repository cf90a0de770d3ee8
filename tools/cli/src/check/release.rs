//! Checking everything against the headers of one release.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use cuda_api_syntax::Version;

use super::claim::{Claim, Part, Subject, Unit};
use super::compiler::Compiler;
use super::header::Header;
use super::model::{Id, Item, Kind, Model};
use super::proof::Proof;

pub(super) struct Release {
    /// `None` for headers that were given without one.
    pub(super) version: Option<Version>,
    pub(super) units: Vec<Unit>,
    /// Items promised for the release that no unit declares, with what the header has instead.
    pub(super) absent: Vec<(Id, Option<String>)>,
}

/// `variants` are the macros that make the headers declare further functions.
pub(super) fn check(
    model: &Model,
    version: Option<Version>,
    compiler: &Compiler,
    variants: &[String],
    exact: bool,
) -> Result<Release> {
    let in_range = |(_, item): &(&Id, &Item)| item.subject && item.label.range.contains(version);
    let (functions, others): (Vec<_>, Vec<_>) =
        model.iter().filter(in_range).partition(|(_, item)| matches!(item.kind, Kind::Function(_)));
    let mut symbols: Vec<_> = functions
        .iter()
        .flat_map(|&(&id, item)| (0..item.label.names.len()).map(move |index| (id, index)))
        .collect();

    let header = compiler.preprocess()?;
    let mut proof = Proof::new(model, &header, version, exact);
    claim_functions(&mut proof, &mut symbols);
    // Constants come last: a nested enum is found through the struct around it.
    let (constants, types): (Vec<_>, Vec<_>) =
        others.into_iter().partition(|(_, item)| matches!(item.kind, Kind::Constant(_)));
    let missing: Vec<_> = types
        .into_iter()
        .chain(constants)
        .filter(|&(&id, item)| match item.kind {
            Kind::NotC(_) | Kind::Unreadable(_) => false,
            _ => !proof.item(id),
        })
        .collect();
    proof.claims.extend(passed_over(model, &header, version, exact));
    let mut units = vec![proof.finish(compiler.clone())];

    for variant in variants {
        if symbols.is_empty() {
            break;
        }
        let mut compiler = compiler.clone();
        compiler.options.extend(variant.split(',').map(|name| format!("-D{name}")));
        let header = compiler.preprocess()?;
        let mut proof = Proof::new(model, &header, version, exact);
        claim_functions(&mut proof, &mut symbols);
        if !proof.claims.is_empty() {
            units.push(proof.finish(compiler));
        }
    }
    units.iter_mut().try_for_each(Unit::decide)?;

    let found: BTreeSet<_> =
        units.iter().flat_map(|unit| &unit.examined).map(|subject| subject.item).collect();
    let absent = functions.into_iter().chain(missing.into_iter().filter(|_| version.is_some()));
    let absent = absent.filter(|(id, item)| item.label.range.promised && !found.contains(id));
    let absent = absent.map(|(&id, item)| (id, header.impostor(item.label.name()))).collect();
    Ok(Release { version, units, absent })
}

/// Claims the signature of each of `symbols` that the header declares, and leaves the others.
fn claim_functions(proof: &mut Proof<'_>, symbols: &mut Vec<(Id, usize)>) {
    let (model, header) = (proof.model, proof.header);
    symbols.retain(|&(id, index)| {
        let (item, part) =
            (&model[&id], if index == 0 { Part::Whole } else { Part::Alternative(index) });
        let symbol = &item.label.names[index];
        let (Kind::Function(function), Some(parts)) = (&item.kind, header.function(symbol)) else {
            return true;
        };
        // A wrapper is no export. It does state the signature of the alternatives that it hides.
        let is_inline = header.is_inline(symbol);
        if !is_inline || item.label.names.len() > 1 {
            proof.function(Subject { item: id, part }, symbol, function, parts);
        }
        is_inline
    });
}

/// Names that the header has but that nothing was claimed about.
fn passed_over(
    model: &Model,
    header: &Header,
    version: Option<Version>,
    exact: bool,
) -> Vec<Claim> {
    let subjects = || model.iter().filter(|(_, item)| item.subject);
    let in_range = subjects().filter(|(_, item)| item.label.range.contains(version));
    let covered: HashSet<_> = in_range.flat_map(|(_, item)| &item.label.names).collect();
    let claims = subjects().filter_map(|(&id, item)| {
        let name = &item.label.names[0];
        let declared = || match &item.kind {
            Kind::Function(_) => header.function(name).is_some() && !header.is_inline(name),
            // Before an enum has a value, a macro of its name may stand in for it.
            Kind::Constant(constant) if constant.owner.is_some() && header.defines(name) => false,
            _ => header.ty(name).is_some() || header.has_constant(name),
        };
        let fault = match &item.kind {
            Kind::NotC(reason) if declared() => format!("`{name}` cannot stand for C's: {reason}"),
            _ if exact && !covered.contains(name) && declared() => {
                format!("`{name}` is declared, but its range leaves out the release")
            }
            _ => return None,
        };
        Some(Claim::refuted(Subject::whole(id), fault))
    });
    claims.collect()
}
