#[cuda_api]
impl Plan {
    #[unsafe(call(run(self, name, -1, flags.0)))]
    fn plain(&self, name: &str, flags: Flags) -> Result<()>;

    #[unsafe(call(fill(self, values, values.len())))]
    fn measured(&mut self, values: &mut [u8]) -> Result<()>;

    #[unsafe(call(finish(self.into_raw())))]
    fn consuming(self) -> Result<()>;
}
