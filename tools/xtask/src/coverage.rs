//! docs/coverage.md, from the importer's reports.

use std::collections::BTreeMap;
use std::iter;

use cuda_api_pins::large;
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

const INTRODUCTION: &str = "# Coverage\n\n\
    What each module declares, from the headers of every pinned release. \
    `cargo xtask regenerate --large` writes this page.\n\n\
    - An item with several ABIs counts once. Each ABI is in the module named after the release \
    that brought it.\n\
    - A blank among the releases means that there is no such library, or that its header is not \
    published.\n\
    - The top of each `generated/mod.rs` lists all that is left out, constants included.\n";

const LARGE: &str = "\n## The large libraries\n";

/// Without reports of the `large` libraries, their part of the `old` page stays.
pub(crate) fn page(
    core: &[(String, Report)],
    large: Option<&[(String, Report)]>,
    old: &str,
) -> String {
    let kept = || old.split_once(LARGE).unwrap_or_default().1.to_owned();
    let (core, large) = (part(core), large.map_or_else(kept, part));
    format!("{INTRODUCTION}\n## The core libraries\n{core}{LARGE}{large}")
}

fn part(reports: &[(String, Report)]) -> String {
    let libraries: Vec<_> = (reports.iter())
        .filter(|(_, report)| report.functions > 0)
        .map(|(module, report)| (module.as_str(), report))
        .collect();
    let (toolkit, independent): (Vec<_>, Vec<_>) =
        libraries.iter().partition(|(module, _)| large::counts_cuda(module));
    let mut releases = by_release(&toolkit);
    for library in independent {
        releases += &format!("\n{}", across_releases(library));
    }
    format!(
        "\n{}\n### Functions that each release's headers declare\n\n{releases}\n\
         ### Functions with more than one ABI\n\n{}\n### Functions left out\n\n{}",
        totals(&libraries),
        versioned(&libraries),
        left_out(&libraries),
    )
}

/// For a library that has release numbers of its own.
fn across_releases((module, report): (&str, &Report)) -> String {
    let releases = large::releases(module);
    let count = |release: &&str| report.releases.get(*release).unwrap_or(&0).to_string();
    let row = iter::once(format!("`{module}`")).chain(releases.iter().map(count)).collect();
    table(&[&["release"], &releases[..]].concat(), &[row])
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
