#[cuda_api]
impl Plan {
    #[unsafe(call(size_v2(self, out, 0) || size(self, out)))]
    fn size(&self) -> Result<usize>;
}
