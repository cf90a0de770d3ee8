//! The claims that the declarations make about one translation unit.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use cuda_api_syntax::Version;

use super::claim::{Claim, Evidence, Subject, Unit};
use super::compiler::Compiler;
use super::header::{CType, Header, Member};
use super::mirror;
use super::model::{self, Constant, Function, Id, Kind, Label, Model, Signature, Type};

pub(super) struct Proof<'a> {
    pub(super) model: &'a Model,
    pub(super) header: &'a Header,
    pub(super) release: Option<Version>,
    /// Whether a range that is too narrow is a fault.
    pub(super) exact: bool,
    pub(super) claims: Vec<Claim>,
    pub(super) examined: BTreeSet<Subject>,
    /// The records whose size, and whose fields, are already claimed.
    pub(super) sized: HashSet<(Layout, Use)>,
    pub(super) laid_out: HashSet<Layout>,
    /// The records whose fields are being followed.
    pub(super) open: Vec<Id>,
    /// Enums that C defines inside a struct, where C++ hides their values.
    nested_enums: HashMap<Id, CType>,
    used: BTreeSet<Id>,
    /// The types from other crates, and who uses them.
    foreign: BTreeSet<(Id, String)>,
    /// Symbols whose rename macro would lead to another function.
    renamed: Vec<String>,
    /// The prototypes of overloaded symbols, to be repeated where their names are unambiguous.
    isolated: String,
}

/// A record, the C type that it is compared with, and who else answers for that.
type Layout = (Id, String, Option<Id>);

/// How much a type's size matters where it stands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Use {
    /// As a field, or in no call: the offsets around it show whether it fits.
    Stored,
    /// As a member of a union, which may have room for it to grow.
    Overlaid,
    /// The library may read or write all of it, or an array of it.
    Passed,
}

/// How a type was reached.
#[derive(Clone, Copy)]
pub(super) struct Route {
    /// The item that the route starts from.
    pub(super) origin: Id,
    pub(super) usage: Use,
    /// Whether the origin is at fault for a mismatch, having led outside a type's own releases.
    pub(super) indirect: bool,
}

impl<'a> Proof<'a> {
    pub(super) fn new(
        model: &'a Model,
        header: &'a Header,
        release: Option<Version>,
        exact: bool,
    ) -> Self {
        let (claims, examined, sized, laid_out, open, nested_enums, used, foreign, renamed) =
            Default::default();
        Self {
            model,
            header,
            release,
            exact,
            claims,
            examined,
            sized,
            laid_out,
            open,
            nested_enums,
            used,
            foreign,
            renamed,
            isolated: String::new(),
        }
    }

    pub(super) fn finish(self, compiler: Compiler) -> Unit {
        let undo: String = self.renamed.iter().map(|symbol| format!("#undef {symbol}\n")).collect();
        let isolated = format!("namespace cuda_api_isolated {{{}}}\n", self.isolated);
        let preamble = undo + &isolated + &mirror::definitions(self.model, self.header);
        Unit {
            compiler,
            preamble,
            claims: self.claims,
            examined: self.examined,
            used: self.used,
            foreign: self.foreign,
        }
    }

    pub(super) fn function(
        &mut self,
        subject: Subject,
        symbol: &str,
        function: &Function,
        parts: &[Member],
    ) {
        self.examined.insert(subject);
        if self.header.defines(symbol) {
            self.renamed.push(symbol.into());
        }
        let c = match self.header.overloaded(symbol) {
            Some(prototype) => {
                self.isolated += &format!("{prototype};\n");
                format!("decltype(&cuda_api_isolated::{symbol})")
            }
            None => format!("decltype(&{symbol})"),
        };
        let route = Route { origin: subject.item, usage: Use::Passed, indirect: false };
        // With another number of parameters, the positions mean nothing.
        let aligned = parts.len() == function.signature.parameters.len().max(1) + 1;
        let sites = parts.iter().enumerate().filter(|_| aligned);
        let sites: Vec<_> = sites
            .map(|(index, part)| self.site(&format!("cuda_api::part<{index}, {c}>"), part))
            .collect();
        let rust = format!(
            "cuda_api::pointer<{}, false>",
            self.describe_signature(&function.signature, &sites, route)
        );
        self.claims.push(same_type(
            subject,
            format!("the signature of `{symbol}` differs"),
            &c,
            &rust,
        ));

        // Types cannot tell two parameters of one type apart, but their names can.
        let position = |name: &String| parts[1..].iter().position(|part| part.name == *name);
        let names = &function.parameter_names;
        let moved = |index: usize| position(names.get(index)?).filter(|&to| to != index);
        let swapped = (0..names.len()).find(|&index| moved(index).and_then(moved).is_some());
        let fault = format!("the parameters of `{symbol}` are in another order");
        self.claims.push(
            Claim::new(subject, fault, swapped.is_none().to_string()).or(Some("true".into())),
        );
    }

    /// Claims what a type or constant says, and returns whether the header has it at all.
    pub(super) fn item(&mut self, id: Id) -> bool {
        let item = &self.model[&id];
        if let Kind::Constant(constant) = &item.kind {
            return self.constant(id, &item.label, constant);
        }
        let Some(c) = self.c_type(&item.label) else {
            return self.examined.contains(&Subject::whole(id));
        };
        let route = Route { origin: id, usage: Use::Stored, indirect: false };
        let site = CType { spelling: format!("cuda_api::core<{}>", c.spelling), ..c.clone() };
        let (subject, name) = (Subject::whole(id), item.label.name());
        let rust = match &item.kind {
            Kind::Alias(ty) | Kind::Newtype(ty) => self.describe(ty, Some(&site), route),
            _ => self.describe_item(id, None, route),
        };
        self.examined.insert(subject);
        let fault = format!("`{name}` is another type");
        self.claims.push(if rust.starts_with("cuda_api::opaque") {
            Claim::new(
                subject,
                fault,
                format!("cuda_api::same<cuda_api::opaque<{}>, {rust}>", c.spelling),
            )
        } else {
            same_type(subject, fault, &c.spelling, &rust)
        });
        true
    }

    fn constant(&mut self, id: Id, label: &Label, constant: &Constant) -> bool {
        let scope = constant.owner.and_then(|owner| self.nested_enums.get(&owner));
        let c = label.names.iter().find_map(|name| match scope {
            _ if self.header.has_constant(name) => Some(name.clone()),
            Some(CType { spelling, body: Some(values) }) if values.contains_key(name) => {
                Some(format!("{spelling}::{name}"))
            }
            _ => None,
        });
        let Some(c) = c else { return false };
        let (subject, rust) = (Subject::whole(id), constant.value.clone());
        let test = match model::underlying(self.model, &constant.ty) {
            Type::Pointer { .. } | Type::Foreign(_) if !rust.starts_with('"') => {
                format!(
                    "__builtin_constant_p((long long)({c}) == cuda_api::number<({rust})> ? 1 : cuda_api::unknown)"
                )
            }
            // A released enum stays unsigned when C's gains a negative value.
            _ if constant.owner.is_some() => format!(
                "cuda_api::equal({c}, {rust}) \
                 || (sizeof({c}) == 4 && cuda_api::equal((unsigned)({c}), {rust}))"
            ),
            _ => format!("cuda_api::equal({c}, {rust})"),
        };
        self.examined.insert(subject);
        self.examined.extend(constant.owner.map(Subject::whole));
        let claim = Claim::new(subject, format!("the value of `{}` differs", label.name()), test);
        self.claims.push(claim.showing(Evidence::Numbers { rust, c }));
        true
    }

    pub(super) fn c_type(&self, label: &Label) -> Option<CType> {
        label.names.iter().find_map(|name| self.header.ty(name))
    }

    /// The type at the heart of a field or parameter, whether or not C has a name for it.
    pub(super) fn site(&self, c_type: &str, member: &Member) -> CType {
        CType { spelling: format!("cuda_api::core<{c_type}>"), body: self.header.body(member) }
    }

    /// Describes `ty` in the prelude's terms, and claims the layout of each record that it reaches.
    pub(super) fn describe(&mut self, ty: &Type, site: Option<&CType>, route: Route) -> String {
        let in_call = matches!(self.model[&route.origin].kind, Kind::Function(_));
        let behind = if in_call { Route { usage: Use::Passed, ..route } } else { route };
        match ty {
            Type::Void => "void".into(),
            Type::Scalar(name) => (*name).into(),
            Type::Pointer { to, is_const } => {
                format!("cuda_api::pointer<{}, {is_const}>", self.describe(to, site, behind))
            }
            Type::Array(element, length) => {
                format!("cuda_api::array<{}, {length}>", self.describe(element, site, behind))
            }
            Type::Function(signature) => self.describe_signature(signature, &[], behind),
            Type::Item(id) => self.describe_item(*id, site, route),
            Type::Foreign(name) => {
                self.foreign.insert((route.origin, name.clone()));
                self.header.ty(name).map_or(UNDECLARED.into(), |c| c.spelling)
            }
        }
    }

    fn describe_signature(
        &mut self,
        signature: &Signature,
        sites: &[CType],
        route: Route,
    ) -> String {
        let parts = [&signature.output].into_iter().chain(&signature.parameters).enumerate();
        let parts: Vec<_> =
            parts.map(|(index, ty)| self.describe(ty, sites.get(index), route)).collect();
        format!("cuda_api::function<{}, {}>", signature.variadic, parts.join(", "))
    }

    fn describe_item(&mut self, id: Id, site: Option<&CType>, route: Route) -> String {
        let item = &self.model[&id];
        self.used.insert(id);
        let named = self.c_type(&item.label);
        let site = site.filter(|site| site.body.is_some());
        match (&item.kind, named) {
            (Kind::Alias(ty), _) => self.describe(ty, site, route),
            (Kind::Newtype(ty), Some(c)) => {
                format!("cuda_api::newtype<{}, {}>", c.spelling, self.describe(ty, site, route))
            }
            (Kind::Newtype(ty), None) => {
                self.nested_enums.extend(site.map(|site| (id, site.clone())));
                self.describe(ty, site, route)
            }
            (Kind::Opaque, Some(c)) => format!("cuda_api::opaque<{}>", c.spelling),
            (Kind::Record(record), Some(c)) => {
                let is_own = |site: &&CType| {
                    site.body.as_ref().map(Rc::as_ptr) == c.body.as_ref().map(Rc::as_ptr)
                };
                let other = site.filter(|site| !is_own(site));
                match other {
                    Some(other) if !record.carries_version() => {
                        self.record(id, record, other, Route { indirect: true, ..route })
                    }
                    _ => self.record(id, record, &c, route),
                }
                format!("cuda_api::record<{}, {}>", c.spelling, other.is_some())
            }
            (Kind::Record(record), None) => site.map_or(UNDECLARED.into(), |site| {
                self.record(id, record, site, route);
                format!("cuda_api::record<{}, false>", site.spelling)
            }),
            (Kind::NotC(reason) | Kind::Unreadable(reason), _) => {
                let fault = format!("`{}` cannot stand for a C type: {reason}", item.label.name());
                self.claims.push(Claim::refuted(Subject::whole(route.origin), fault));
                UNDECLARED.into()
            }
            _ => UNDECLARED.into(),
        }
    }
}

const UNDECLARED: &str = "cuda_api::undeclared";

fn same_type(subject: Subject, fault: String, c: &str, rust: &str) -> Claim {
    Claim::new(subject, fault, format!("cuda_api::exact<{c}, {rust}>"))
        .or(Some(format!("cuda_api::compatible<{c}, {rust}>")))
        .showing(Evidence::Type(c.into()))
}
