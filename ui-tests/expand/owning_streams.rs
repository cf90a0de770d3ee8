#[cuda_api]
impl Plan {
    #[unsafe(call(set_stream(self, stream), run(self, data, workspace[needs(self, out)], workspace.len())))]
    fn run(&mut self, stream: &Stream, data: &mut DeviceBuffer<f32>) -> Result<()>;

    #[unsafe(call(wait(self), synchronizes))]
    fn wait(&self) -> Result<()>;
}
