//! What a misspelt name may have meant.

/// The one of `known` that the fewest edits make of `name`, unless they replace much of it.
pub(super) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let (edits, nearest) = known.into_iter().map(|known| (distance(name, known), known)).min()?;
    (edits <= name.len().div_ceil(3)).then_some(nearest)
}

/// Levenshtein's distance, without regard to case.
fn distance(from: &str, to: &str) -> usize {
    let mut row = Vec::from_iter(0..=to.len());
    for a in from.bytes() {
        let mut diagonal = row[0];
        row[0] += 1;
        for (at, b) in to.bytes().enumerate() {
            let replaced = diagonal + usize::from(!a.eq_ignore_ascii_case(&b));
            diagonal = row[at + 1];
            row[at + 1] = replaced.min(row[at] + 1).min(diagonal + 1);
        }
    }
    row[to.len()]
}
