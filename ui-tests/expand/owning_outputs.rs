#[cuda_api]
impl Plan {
    #[unsafe(call(size(self, out)))]
    fn one(&self) -> Result<usize>;

    #[unsafe(call(out = info(self, out = Info::V2)))]
    fn two(&self) -> Result<(bool, Info)>;
}
