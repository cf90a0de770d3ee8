//! The line that each wrapper's documentation ends with.

use cuda_api_syntax::{Declaration, Library, Version};

pub(crate) fn availability(declaration: &Declaration) -> String {
    let (title, counts) = match &declaration.library {
        Library::BuiltIn(library) => (library.title.to_owned(), library.counts),
        Library::Custom(path) => {
            let name = path.segments.last().map(|segment| segment.ident.to_string());
            (format!("the library `{}`", name.unwrap_or_default()), "version")
        }
    };
    let last = |version: Version| match version.minor {
        Some(_) => version.to_string(),
        None => format!("{version}.x"),
    };
    let range = match (declaration.min_version, declaration.max_version) {
        (None, None) => "every supported version".to_owned(),
        (Some(min), None) => format!("{counts} {min} or later"),
        (None, Some(max)) => format!("up to {counts} {}", last(max)),
        (Some(min), Some(max)) if min == max => format!("{counts} {} only", last(max)),
        (Some(min), Some(max)) => format!("{counts} {min} to {}", last(max)),
    };
    format!(" From {title}: {range}.")
}
