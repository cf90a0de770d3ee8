//! One statement about a declaration, and what the compiler makes of it.

use std::collections::BTreeSet;

use anyhow::Result;

use super::compiler::Compiler;
use super::model::Id;

/// Something in the Rust source that needs proof.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Subject {
    pub(super) item: Id,
    pub(super) part: Part,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    Whole,
    Field(usize),
    /// One of a function's alternative symbols.
    Alternative(usize),
}

impl Subject {
    pub(super) fn whole(item: Id) -> Self {
        Self { item, part: Part::Whole }
    }
}

pub(super) struct Claim {
    pub(super) subject: Subject,
    /// What to say if it is false.
    pub(super) fault: String,
    /// A C++ condition.
    pub(super) test: String,
    /// A weaker condition, which is enough if `test` holds in some other release.
    pub(super) fallback: Option<String>,
    pub(super) evidence: Evidence,
    /// Whether `subject` answers for a type that it reaches; one fault of that type is enough.
    pub(super) indirect: bool,
    pub(super) verdict: Verdict,
}

/// The C++ types or numbers that would explain a fault.
pub(super) enum Evidence {
    None,
    Type(String),
    Numbers { rust: String, c: String },
}

pub(super) enum Verdict {
    Exact,
    Compatible,
    /// With the compiler's message, unless that only says that the assertion failed.
    False(Option<String>),
}

impl Claim {
    pub(super) fn new(subject: Subject, fault: String, test: String) -> Self {
        Self {
            subject,
            fault,
            test,
            fallback: None,
            evidence: Evidence::None,
            indirect: false,
            verdict: Verdict::Exact,
        }
    }

    /// A fault that needs no compiler to find.
    pub(super) fn refuted(subject: Subject, fault: String) -> Self {
        Self { verdict: Verdict::False(None), ..Self::new(subject, fault, String::new()) }
    }

    pub(super) fn same_number(subject: Subject, fault: String, rust: String, c: String) -> Self {
        let claim = Self::new(subject, fault, format!("{rust} == {c}"));
        claim.showing(Evidence::Numbers { rust, c })
    }

    pub(super) fn or(self, fallback: Option<String>) -> Self {
        Self { fallback, ..self }
    }

    pub(super) fn showing(self, evidence: Evidence) -> Self {
        Self { evidence, ..self }
    }

    fn assertion(&self) -> String {
        match (&self.verdict, &self.fallback) {
            (Verdict::Exact, _) => format!("static_assert({});", self.test),
            (Verdict::Compatible, Some(fallback)) => format!("static_assert({fallback});"),
            _ => String::new(),
        }
    }
}

/// The claims about one translation unit.
pub(super) struct Unit {
    pub(super) compiler: Compiler,
    pub(super) preamble: String,
    pub(super) claims: Vec<Claim>,
    /// What the claims put to the test.
    pub(super) examined: BTreeSet<Subject>,
    /// The types that the claims go through.
    pub(super) used: BTreeSet<Id>,
    /// The types from other crates that were matched by name alone, and who uses them.
    pub(super) foreign: BTreeSet<(Id, String)>,
}

impl Unit {
    /// Weakens or withdraws the claims that fail until the rest compile without an error.
    pub(super) fn decide(&mut self) -> Result<()> {
        loop {
            let lines: Vec<_> = self.claims.iter().map(Claim::assertion).collect();
            let errors = self.compiler.errors(&self.preamble, &lines)?;
            if errors.is_empty() {
                return Ok(());
            }
            for (index, error) in errors {
                let claim = &mut self.claims[index];
                claim.verdict = match (&claim.verdict, &claim.fallback) {
                    (Verdict::Exact, Some(_)) => Verdict::Compatible,
                    (Verdict::False(_), _) => {
                        anyhow::bail!("the compiler fails on an empty line: {error}")
                    }
                    _ => {
                        let is_plain = error.starts_with("static assertion failed")
                            || error.starts_with("static_assert failed");
                        Verdict::False((!is_plain).then_some(error))
                    }
                };
            }
        }
    }

    /// Says for each of `claims` what the header has instead, where that can be shown.
    pub(super) fn explain(&self, claims: &[&Claim]) -> Result<Vec<Option<String>>> {
        if claims.is_empty() {
            return Ok(Vec::new());
        }
        let show = |kind: &str, argument: &str| {
            format!("static_assert(sizeof(cuda_api::shown_{kind}<({argument})>));")
        };
        let lines = claims.iter().flat_map(|claim| match &claim.evidence {
            Evidence::None => Default::default(),
            Evidence::Type(ty) => {
                [String::new(), format!("static_assert(sizeof(cuda_api::shown_type<{ty}>));")]
            }
            Evidence::Numbers { rust, c } => [show("number", rust), show("number", c)],
        });
        let errors = self.compiler.errors(&self.preamble, &Vec::from_iter(lines))?;
        let shown = |line: usize| {
            let (_, rest) = errors.get(&line)?.split_once("'cuda_api::shown_")?;
            let (argument, _) = rest.split_once('<')?.1.split_once(">'")?;
            Some(argument.trim())
        };
        let explain = |(index, claim): (usize, &&Claim)| match (
            shown(2 * index),
            shown(2 * index + 1),
            &claim.verdict,
        ) {
            (Some(rust), Some(c), _) => Some(format!("Rust has {rust}, the header has {c}")),
            (None, Some(c), _) => Some(format!("the header has `{c}`")),
            (.., Verdict::False(error)) => {
                error.as_ref().map(|error| format!("the compiler says: {error}"))
            }
            _ => None,
        };
        Ok(claims.iter().enumerate().map(explain).collect())
    }
}
