//! Which of NVRTC's options a key can cover.
//!
//! Those that are known to touch no file are listed, so that one from a later release is not cached.

use std::path::Path;

use crate::nvrtc::options::{self, include_directory};

/// Their text is all that matters. Each is given without its dashes.
const PLAIN: &str = "
    arch gpu-architecture dc device-c dw device-w rdc relocatable-device-code ewp
    extensible-whole-program dopt Ofc Ofast-compile maxrregcount ftz prec-sqrt prec-div fmad
    fno-signed-zeros ffinite-math-only use_fast_math extra-device-vectorization modify-stack-limit
    dlto dlink-time-opt gen-opt-lto jtd jump-table-density device-stack-protector frandom-seed
    no-source-include std builtin-move-forward builtin-initializer-list w disable-warnings Wreorder
    Wconversion Werror warning-as-error fmax-errors restrict default-device
    device-as-default-execution-space device-int128 device-float128 err-no display-error-number
    no-err-no no-display-error-number diag-error diag-suppress diag-warn brief-diag
    brief-diagnostics split-compile minimal utf-8";

/// The same for what `-Xptxas` passes on.
const PLAIN_FOR_PTXAS: &str = "
    O0 O1 O2 O3 opt-level v verbose dlcm def-load-cache dscm def-store-cache maxrregcount
    warn-spills warn-on-spills warn-lmem-usage warn-on-local-memory-usage Werror warning-as-error
    allow-expensive-optimizations register-usage-level";

/// What a list of options makes NVRTC depend on.
#[derive(Default)]
pub(super) struct Effects<'a> {
    pub(super) directories: Vec<&'a Path>,
    pub(super) definitions: Vec<&'a str>,
    /// Debug information holds absolute paths.
    pub(super) records_working_directory: bool,
}

impl<'a> Effects<'a> {
    /// Gives nothing if an option may read or write a file that the key does not cover.
    pub(super) fn of(mut options: &[&'a str]) -> Option<Self> {
        let mut effects = Self::default();
        while let [option, rest @ ..] = options {
            let value = |short, long| options::value(options, short, long);
            options = if let Some((directory, rest)) = include_directory(options) {
                effects.directories.push(Path::new(directory));
                rest
            } else if let Some((definition, rest)) = value("-D", "--define-macro") {
                effects.definitions.push(definition);
                rest
            } else if let Some((_, rest)) = value("-U", "--undefine-macro") {
                rest
            } else if let Some((passed_on, rest)) = value("-Xptxas", "--ptxas-options") {
                let mut words = passed_on.split([' ', ',']);
                words.all(|word| is_among(word, PLAIN_FOR_PTXAS)).then_some(rest)?
            } else if is_among(option, "G device-debug lineinfo generate-line-info") {
                effects.records_working_directory = true;
                rest
            } else {
                is_among(option, PLAIN).then_some(rest)?
            };
        }
        Some(effects)
    }
}

fn is_among(option: &str, names: &str) -> bool {
    let name = options::name(option);
    names.split_whitespace().any(|listed| listed == name)
}
