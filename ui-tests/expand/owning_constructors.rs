#[cuda_api]
impl Plan {
    #[unsafe(call(create(out), prepare(self)))]
    fn new(#[parent] context: &Context) -> Result<Self>;

    #[unsafe(call(copy(self, out), parent = self.parent(), Self { name }))]
    fn copy(&self, name: String) -> Result<Self>;
}
