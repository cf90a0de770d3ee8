#[cuda_callback(on_error = |error| state.errors.put(error))]
unsafe fn notify(#[user_data] state: &State) -> Result<()> {
    state.notify()
}
