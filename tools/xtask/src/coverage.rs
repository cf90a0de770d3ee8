//! docs/coverage.md, from the importer's reports.

use std::collections::BTreeMap;
use std::iter;

use serde::Deserialize;

/// What `cargo cuda-api import --json` prints.
#[derive(Deserialize)]
pub(crate) struct Report {
    functions: usize,
    variants: BTreeMap<String, usize>,
    records: usize,
    enums: usize,
    aliases: usize,
    constants: usize,
    releases: BTreeMap<String, usize>,
    versioned: BTreeMap<String, Vec<String>>,
    left_out: BTreeMap<String, Vec<String>>,
}

type Libraries<'a> = [(&'a str, &'a Report)];

pub(crate) fn page(reports: &[(String, Report)]) -> String {
    let libraries: Vec<_> = (reports.iter())
        .filter(|(_, report)| report.functions > 0)
        .map(|(module, report)| (module.as_str(), report))
        .collect();
    format!(
        "# Coverage\n\n\
         What each module declares, from the headers of every pinned release. \
         `cargo xtask regenerate` writes this page.\n\
         An item with several ABIs counts once.\n\n{}\n\
         ## Functions by release\n\n\
         How many of those functions each release's headers declare. A blank means that the release \
         has no such library, or that\nits header is not published.\n\n{}\n\
         ## Functions with more than one ABI\n\n\
         Each ABI is in the module named after the release that brought it, and is gated to its \
         range.\n\n{}\n\
         ## Functions left out\n\n\
         The top of each `generated/mod.rs` lists them all, with the constants that are left out.\n\n{}",
        totals(&libraries),
        by_release(&libraries),
        versioned(&libraries),
        left_out(&libraries),
    )
}

fn totals(libraries: &Libraries) -> String {
    let counts = |r: &Report| [r.functions, r.records, r.enums, r.aliases, r.constants];
    let mut rows = Vec::new();
    let mut sums = [0; 5];
    for (module, report) in libraries {
        iter::zip(&mut sums, counts(report)).for_each(|(sum, count)| *sum += count);
        let variants = report.variants.iter().map(|(name, count)| format!("{count} in `{name}`"));
        let variants = variants.collect::<Vec<_>>().join(", ");
        let counts = counts(report).map(|count| count.to_string());
        rows.push([&[format!("`{module}`")], &counts[..], &[variants]].concat());
    }
    let sums = sums.map(|sum| sum.to_string());
    rows.push([&["all".to_owned()], &sums[..], &[String::new()]].concat());
    let heads = ["functions", "structs and unions", "enums", "aliases", "constants"];
    table(&[&["module"], &heads[..], &["further functions"]].concat(), &rows)
}

fn by_release(libraries: &Libraries) -> String {
    let row = |release: &str| {
        let counts = libraries.iter().map(|(_, report)| report.releases.get(release));
        let counts = counts.map(|count| count.map(usize::to_string).unwrap_or_default());
        iter::once(release.to_owned()).chain(counts).collect()
    };
    let rows: Vec<_> = cuda_api_pins::releases().into_iter().map(row).collect();
    let heads: Vec<_> = iter::once("CUDA").chain(libraries.iter().map(|(name, _)| *name)).collect();
    table(&heads, &rows)
}

fn versioned(libraries: &Libraries) -> String {
    let mut rows = Vec::new();
    for (library, report) in libraries {
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (function, modules) in &report.versioned {
            groups.entry(modules).or_default().push(function);
        }
        for (modules, functions) in groups {
            let path = |module: &String| match module.as_str() {
                "" => (*library).to_owned(),
                module => format!("{library}::{module}"),
            };
            rows.push(vec![code_list(modules.iter().map(path)), code_list(functions)]);
        }
    }
    table(&["modules", "functions"], &rows)
}

fn left_out(libraries: &Libraries) -> String {
    /// A long list is of one family, which its first names show.
    const SHOWN: usize = 12;

    let mut rows = Vec::new();
    for (library, report) in libraries {
        for (reason, functions) in &report.left_out {
            let names = match functions.len() {
                0..=SHOWN => code_list(functions),
                count => format!("{} and {} more", code_list(&functions[..3]), count - 3),
            };
            rows.push(vec![format!("`{library}`"), names, reason.clone()]);
        }
    }
    table(&["module", "functions", "left out because"], &rows)
}

fn code_list(names: impl IntoIterator<Item: AsRef<str>>) -> String {
    let names: Vec<_> = names.into_iter().map(|name| format!("`{}`", name.as_ref())).collect();
    names.join(", ")
}

fn table(heads: &[&str], rows: &[Vec<String>]) -> String {
    let rows: String = rows.iter().map(|row| format!("| {} |\n", row.join(" | "))).collect();
    format!("| {} |\n{}|\n{rows}", heads.join(" | "), "|---".repeat(heads.len()))
}
