#[cuda_api(handle = Raw, parent = Module, crate = renamed, without(Debug, Argument), unsafe(Send))]
pub struct Symbol<'a>;
