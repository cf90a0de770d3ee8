#[cuda_api(handle = Raw, parent = Context, unsafe(destroy = destroy, Send, Sync))]
pub struct Plan;
