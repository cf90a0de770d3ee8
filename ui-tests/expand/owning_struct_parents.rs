#[cuda_api(
    handle = Raw,
    parent = (Session, &'a Stream),
    without(as_raw, into_raw, from_raw, Debug, Argument),
    unsafe(destroy = destroy(parent.0, self, 0), never_synchronizes)
)]
pub struct Plan<'a>;
