use cuda_api::driver::{DeviceViewMut, Stream};

fn run(stream: &Stream, mut view: DeviceViewMut<'_, u8>) -> cuda_api::Result<()> {
    let (first, second) = (view.slice_mut(..2), view.slice_mut(1..));
    stream.fill(first, 1).and(stream.fill(second, 2))
}

fn main() {
    let _ = run;
}
