#[cuda_api(handle = Raw, shared, without(borrow_raw, Debug, Argument), unsafe(destroy = destroy, never_waits))]
pub struct Plan {
    name: String,
    #[default(1)]
    batch: u32,
}
