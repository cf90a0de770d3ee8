#[cuda_api]
impl Plan {
    #[unsafe(call(name(self, out[64], out.len())))]
    fn given(&self) -> Result<String>;

    #[unsafe(call(log(self, out[log_size(self, out)])))]
    fn asked(&self) -> Result<String>;

    #[unsafe(call(best(self, out[8], out.count())))]
    fn counted(&self) -> Result<Vec<u32>>;

    #[unsafe(call(all(self, out.count(), out[..]), retry = SHORT))]
    fn list(&self) -> Result<Vec<u32>>;
}
