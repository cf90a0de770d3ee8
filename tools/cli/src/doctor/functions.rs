//! Which of the declared functions a loaded library serves.

use std::collections::BTreeMap;

use cuda_api::{ErrorKind, Library, Loaded, Symbol};

use super::report::{Described, Functions, Unavailable};

const MODULES: [&[fn() -> &'static Symbol]; 20] = [
    cuda_api::driver::FUNCTIONS,
    cuda_api::cudart::FUNCTIONS,
    cuda_api::nvrtc::FUNCTIONS,
    cuda_api::nvml::FUNCTIONS,
    cuda_api::cufile::FUNCTIONS,
    cuda_api::nvjitlink::FUNCTIONS,
    cuda_api::nvvm::FUNCTIONS,
    cuda_api::nvfatbin::FUNCTIONS,
    cuda_api::cublas::FUNCTIONS,
    cuda_api::cublaslt::FUNCTIONS,
    cuda_api::curand::FUNCTIONS,
    cuda_api::cufft::FUNCTIONS,
    cuda_api::cusparse::FUNCTIONS,
    cuda_api::cusolver::FUNCTIONS,
    cuda_api::cusolvermg::FUNCTIONS,
    cuda_api::cudnn::FUNCTIONS,
    cuda_api::nccl::FUNCTIONS,
    cuda_api::cupti::FUNCTIONS,
    cuda_api::nvtx::FUNCTIONS,
    cuda_api::cutensor::FUNCTIONS,
];

/// Counts exported names, so a function that is declared once for each of its ABIs counts once.
pub(super) fn count(library: &Library, loaded: &Loaded) -> Option<Functions> {
    let mut names: BTreeMap<&str, Vec<&Symbol>> = BTreeMap::new();
    for symbol in MODULES.concat().iter().map(|symbol| symbol()) {
        if symbol.library() == library {
            names.entry(symbol.name()).or_default().push(symbol);
        }
    }
    let declared = names.len();
    let unavailable: Vec<_> =
        names.into_values().filter_map(|forms| refusal(forms, loaded)).collect();
    (declared > 0).then(|| Functions {
        declared,
        available: declared - unavailable.len(),
        unavailable,
    })
}

/// If every form of a function is refused, why the one nearest to the installed version is.
fn refusal(mut forms: Vec<&'static Symbol>, loaded: &Loaded) -> Option<Unavailable> {
    if forms.iter().any(|form| form.address().is_ok()) {
        return None;
    }
    forms.sort_by_key(|form| form.versions().first());
    let installed = loaded.version().gated().first();
    let has_ended =
        |form: &Symbol| form.versions().last().is_some_and(|last| Some(last) < installed);
    let form = forms.iter().find(|form| !has_ended(form)).or(forms.last())?;
    let error = form.address().err()?;
    let kind = match error.kind() {
        ErrorKind::SymbolNotFound => "symbol_not_found",
        _ => "unsupported_version",
    };
    Some(Unavailable { name: form.name().to_owned(), reason: Described::new(kind, error) })
}
