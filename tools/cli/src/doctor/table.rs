//! The report for people. The stream drops the colours unless it is a terminal.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::report::{Entry, Report, Status};

const PLAIN: Style = Style::new();
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const GREEN: Style = AnsiColor::Green.on_default();
const RED: Style = AnsiColor::Red.on_default().bold();
const YELLOW: Style = AnsiColor::Yellow.on_default().bold();

type Cell = (Style, String);

pub(super) fn libraries(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let titles = ["LIBRARY", "STATUS", "VERSION", "CUDA", "FUNCTIONS", "ORIGIN", "PATH"];
    let mut rows = vec![titles.map(|title| (BOLD, title.to_owned()))];
    rows.extend(report.libraries.iter().map(row));
    aligned(out, "", &rows)
}

fn row(entry: &Entry) -> [Cell; 7] {
    let (style, status) = match entry.status {
        Status::Found => (GREEN, "found"),
        Status::Missing => (DIM, "missing"),
        Status::Unusable => (RED, "unusable"),
        Status::Failed => (RED, "failed"),
    };
    let cell = |text: Option<String>| text.map_or((DIM, "-".to_owned()), |text| (PLAIN, text));
    let functions = entry.functions.as_ref();
    [
        (PLAIN, entry.name.clone()),
        (style, status.to_owned()),
        cell(entry.version.clone()),
        cell(entry.cuda.as_ref().map(|_| entry.releases().to_string())),
        cell(functions.map(|functions| format!("{}/{}", functions.available, functions.declared))),
        cell(entry.origin.as_ref().map(|origin| origin.message.clone())),
        cell(entry.path.clone()),
    ]
}

pub(super) fn headers(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let headers = report.libraries.iter().filter_map(|entry| entry.headers.as_ref());
    let lines = headers.flat_map(|headers| headers.directories.iter().chain(&headers.error));
    section(out, "Headers for NVRTC", &Vec::from_iter(lines.map(|line| [(PLAIN, line.clone())])))
}

pub(super) fn attempts(out: &mut impl Write, report: &Report, is_verbose: bool) -> io::Result<()> {
    let (mut rows, mut seen) = (Vec::new(), Vec::new());
    for entry in &report.libraries {
        for attempt in &entry.attempts {
            // A relative or closed directory would otherwise be listed for every library.
            if is_verbose || (attempt.is_notable() && !seen.contains(&&attempt.path)) {
                seen.push(&attempt.path);
                let text = format!(
                    "{} ({}): {}",
                    attempt.path, attempt.origin.message, attempt.reason.message
                );
                let style = if attempt.is_notable() { PLAIN } else { DIM };
                rows.push([(PLAIN, entry.name.clone()), (style, text)]);
            }
        }
    }
    section(out, "Passed over", &rows)
}

pub(super) fn unavailable(out: &mut impl Write, report: &Report) -> io::Result<()> {
    for entry in &report.libraries {
        let functions = entry.functions.iter().flat_map(|functions| &functions.unavailable);
        let rows: Vec<_> = functions
            .map(|function| {
                // Both the name and the path are already in view.
                let message = &function.reason.message;
                let reason = message.strip_prefix(&function.name).unwrap_or(message).trim_start();
                let reason = entry
                    .path
                    .as_ref()
                    .map_or(reason.to_owned(), |path| reason.replace(path, "this library"));
                [(PLAIN, function.name.clone()), (PLAIN, reason)]
            })
            .collect();
        section(out, &format!("Not served by {}", entry.name), &rows)?;
    }
    Ok(())
}

pub(super) fn findings(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let mut errors: Vec<_> =
        report.libraries.iter().filter_map(|entry| entry.error.clone()).collect();
    // A malformed variable is the same error for every library.
    errors.dedup();
    section(
        out,
        "Not available",
        &errors.into_iter().map(|error| [(PLAIN, error)]).collect::<Vec<_>>(),
    )?;
    for warning in &report.warnings {
        writeln!(out, "\n{YELLOW}warning:{YELLOW:#} {}", warning.message)?;
    }
    Ok(())
}

fn section<const N: usize>(
    out: &mut impl Write,
    title: &str,
    rows: &[[Cell; N]],
) -> io::Result<()> {
    if !rows.is_empty() {
        writeln!(out, "\n{BOLD}{title}:{BOLD:#}")?;
    }
    aligned(out, "  ", rows)
}

fn aligned<const N: usize>(
    out: &mut impl Write,
    indent: &str,
    rows: &[[Cell; N]],
) -> io::Result<()> {
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].1.chars().count()).max().unwrap_or(0)
    });
    for row in rows {
        write!(out, "{indent}")?;
        for (column, (style, text)) in row.iter().enumerate() {
            let width = if column + 1 < N { widths[column] + 2 } else { 0 };
            write!(out, "{style}{text:width$}{style:#}")?;
        }
        writeln!(out)?;
    }
    Ok(())
}
