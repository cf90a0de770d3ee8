//! Lists of names with `*` wildcards, which remember what they matched.

use std::cell::Cell;

use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(transparent)]
pub(super) struct Names(Vec<Pattern>);

#[derive(Deserialize)]
#[serde(transparent)]
struct Pattern {
    text: String,
    #[serde(skip)]
    used: Cell<bool>,
}

impl Names {
    /// Whether `name` is listed. The patterns that list it stop being stale.
    pub(super) fn claim(&self, name: &str) -> bool {
        let matching = self.0.iter().filter(|pattern| matches(&pattern.text, name));
        matching.fold(false, |_, pattern| {
            pattern.used.set(true);
            true
        })
    }

    pub(super) fn contains(&self, name: &str) -> bool {
        self.0.iter().any(|pattern| matches(&pattern.text, name))
    }

    /// The patterns that never claimed a name.
    pub(super) fn stale(&self) -> impl Iterator<Item = &str> {
        let unused = self.0.iter().filter(|pattern| !pattern.used.get());
        unused.map(|pattern| pattern.text.as_str())
    }
}

fn matches(pattern: &str, name: &str) -> bool {
    let Some((prefix, rest)) = pattern.split_once('*') else {
        return pattern == name;
    };
    name.strip_prefix(prefix).is_some_and(|tail| {
        (0..=tail.len()).any(|at| tail.get(at..).is_some_and(|tail| matches(rest, tail)))
    })
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn a_star_stands_for_any_run_of_characters() {
        assert!(matches("cu*Query*", "cuStreamQuery"));
        assert!(matches("cu*Query*", "cuStreamQuery_ptsz"));
        assert!(!matches("cu*Query", "cuStreamQuery_ptsz"));
        assert!(!matches("cuInit", "cuInit_v2"));
    }
}
