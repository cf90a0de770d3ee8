//! The claims about a struct or union.

use std::collections::BTreeSet;

use super::claim::{Claim, Evidence, Part, Subject};
use super::header::{Body, CType, Member};
use super::mirror;
use super::model::{self, Field, Id, Kind, Record, Type};
use super::proof::{Proof, Route, Use};

/// A C record whose members are being paired with Rust fields.
struct Pairing<'b> {
    c: &'b str,
    body: &'b Body,
    route: Route,
    paired: BTreeSet<&'b str>,
    /// The start and size of each Rust field that may stand for members that Rust does not name.
    covered: Vec<(String, String)>,
}

impl<'a> Proof<'a> {
    pub(super) fn record(&mut self, id: Id, record: &Record, c: &CType, mut route: Route) {
        let label = &self.model[&id].label;
        let (subject, name) = (Subject::whole(id), label.name());
        route.indirect |= !label.range.contains(self.release);
        let layout = (id, c.spelling.clone(), route.indirect.then_some(route.origin));
        if self.open.contains(&id) || !self.sized.insert((layout.clone(), route.usage)) {
            return;
        }
        let Some(body) = &c.body else {
            let fault = format!("`{name}` has fields, but the header defines none");
            return self.claim(Claim::refuted(subject, fault), route);
        };
        let (rust, c) = (mirror::item(id), &c.spelling);
        let compare = |operator: &str, what: &str| {
            let fault = format!("the {what} of `{name}` differs");
            let claim = Claim::same_number(
                subject,
                fault,
                format!("{operator}({rust})"),
                format!("{operator}({c})"),
            );
            (claim, format!("{operator}({rust}) > {operator}({c})"))
        };

        let (size, larger) = compare("sizeof", "size");
        // A released member keeps its form while C's grows. The union shows whether there is room.
        // So does a struct that tells the library its size.
        let may_be_outgrown = (route.usage == Use::Overlaid || record.carries_version())
            && !label.range.contains(self.release);
        let tolerated = match route.usage {
            _ if may_be_outgrown => Some("true".into()),
            Use::Stored | Use::Overlaid if record.is_union => Some("true".into()),
            Use::Passed if !record.carries_version() => None,
            _ => Some(larger),
        };
        self.claim(size.or(tolerated), route);
        if !self.laid_out.insert(layout) {
            return;
        }
        let (alignment, stricter) = compare("alignof", "alignment");
        self.claim(alignment.or(Some(stricter)), route);

        let mut pairing = Pairing { c, body, route, paired: BTreeSet::new(), covered: Vec::new() };
        self.fields(id, record, "0", &mut pairing);
        let unpaired = body.values().filter(|member| !pairing.paired.contains(&*member.name));
        for member in unpaired.filter(|member| {
            !record.is_union && !member.is_bit_field && !model::is_reserved(&member.name)
        }) {
            self.type_of_unpaired(name, c, member, route);
            let start = format!("__builtin_offsetof({c}, {})", member.name);
            let end = format!("{start} + sizeof((({c}*)0)->{})", member.name);
            let within = pairing
                .covered
                .iter()
                .map(|(at, size)| format!(" || ({at} <= {start} && {end} <= {at} + {size})"));
            let beyond = may_be_outgrown.then(|| format!(" || sizeof({rust}) <= {start}"));
            let within = within.chain(beyond);
            let fault = format!("`{name}` lacks the field `{}`", member.name);
            self.claim(
                Claim::new(subject, fault, format!("false{}", within.collect::<String>())),
                route,
            );
        }
    }

    /// A member that came to share a field's space has no Rust field, but may have a Rust type.
    fn type_of_unpaired(&mut self, parent: &str, c: &str, member: &Member, route: Route) {
        let name = format!("{parent}_{}", member.name);
        let site = self.site(&format!("decltype((({c}*)0)->{})", member.name), member);
        for (&id, item) in self.model {
            if let Kind::Record(record) = &item.kind
                && item.label.name() == name
                && item.label.range.contains(self.release)
            {
                self.record(id, record, &site, route);
            }
        }
    }

    /// Claims the fields of a record that starts `base` bytes into the C record.
    fn fields(&mut self, id: Id, record: &Record, base: &str, pairing: &mut Pairing<'_>) {
        let (c, route) = (pairing.c, pairing.route);
        self.examine(Subject::whole(id), route);
        self.open.push(id);
        for (index, field) in record.fields.iter().enumerate() {
            let in_range = field.label.range.contains(self.release);
            let subject = Subject { item: id, part: Part::Field(index) };
            let name = format!("{}::{}", self.model[&id].label.name(), field.label.name());
            let offset =
                format!("{base} + __builtin_offsetof({}, field_{index})", mirror::item(id));
            let extent = (offset.clone(), format!("sizeof({})", mirror::of(&field.ty)));
            let member = field.label.names.iter().find_map(|name| pairing.body.get(name));

            if let Some(member) =
                member.filter(|member| !(member.is_bit_field && field.is_filler()))
            {
                pairing.paired.insert(&member.name);
                if self.exact && !in_range {
                    let fault =
                        format!("`{name}` is declared, but its range leaves out the release");
                    self.claim(Claim::refuted(subject, fault), route);
                }
                let c_offset = format!("__builtin_offsetof({c}, {})", member.name);
                let c_type = format!("decltype((({c}*)0)->{})", member.name);
                let site = self.site(&c_type, member);
                let is_overlaid = record.is_union && matches!(field.ty, Type::Item(_));
                let usage = if is_overlaid { Use::Overlaid } else { Use::Stored };
                let rust = self.describe(&field.ty, Some(&site), Route { usage, ..route });
                let anything = field.is_filler().then(|| "true".to_owned());

                let claim = Claim::same_number(
                    subject,
                    format!("the offset of `{name}` differs"),
                    offset,
                    c_offset,
                );
                self.claim(claim.or(anything.clone()), route);
                let claim = Claim::new(
                    subject,
                    format!("the type of `{name}` differs"),
                    format!("cuda_api::exact<{c_type}, {rust}>"),
                );
                let fallback =
                    anything.unwrap_or(format!("cuda_api::holds_field<{c_type}, {rust}>"));
                self.claim(claim.or(Some(fallback)).showing(Evidence::Type(c_type)), route);
            } else if let Some((inner, unnamed)) = self.unnamed_member(field, record, pairing) {
                self.fields(inner, unnamed, &offset, pairing);
            } else if !field.is_filler() {
                if field.label.range.promised && in_range && self.release.is_some() {
                    let fault =
                        format!("`{name}` is not declared, though its range includes the release");
                    self.claim(Claim::refuted(subject, fault), route);
                }
                continue;
            }
            self.examine(subject, route);
            pairing.covered.push(extent);
        }
        self.open.pop();
    }

    /// The record that `field` holds, if C lists its fields among those of `parent`.
    fn unnamed_member(
        &self,
        field: &Field,
        parent: &Record,
        pairing: &Pairing<'_>,
    ) -> Option<(Id, &'a Record)> {
        let Type::Item(id) = field.ty else { return None };
        let Kind::Record(record) = &self.model[&id].kind else { return None };
        let is_taken = |name: &String| {
            pairing.paired.contains(&**name)
                || parent.fields.iter().any(|field| field.label.names.contains(name))
        };
        let is_listed = |field: &Field| {
            let mut names = field.label.names.iter();
            !field.is_filler()
                && names.any(|name| pairing.body.contains_key(name) && !is_taken(name))
        };
        let is_anonymous =
            self.c_type(&self.model[&id].label).is_none() && !self.open.contains(&id);
        (is_anonymous && record.fields.iter().any(is_listed)).then_some((id, record))
    }

    fn examine(&mut self, subject: Subject, route: Route) {
        if !route.indirect {
            self.examined.insert(subject);
        }
    }

    fn claim(&mut self, mut claim: Claim, route: Route) {
        if route.indirect {
            let origin = self.model[&route.origin].label.name();
            claim.fault = format!("`{origin}` uses a type that does not fit: {}", claim.fault);
            claim.subject = Subject::whole(route.origin);
            claim.indirect = true;
            if let Some(fallback) = claim.fallback.take() {
                claim.test = format!("{} || {fallback}", claim.test);
            }
        }
        self.claims.push(claim);
    }
}
