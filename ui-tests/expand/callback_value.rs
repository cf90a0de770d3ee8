#[cuda_callback(returns = usize, failure = 0, on_error = report)]
fn shared_memory<T>(block_size: c_int) -> Result<usize> {
    bytes_for::<T>(block_size)
}
