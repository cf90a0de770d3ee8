//! The libraries choose their own clusters and cooperative grids, which must also fit a green context.

use cuda_api::cublas::{Blas, Matrix, MatrixMut};
use cuda_api::cudnn::{Dnn, Geometry};
use cuda_api::cufft::RealFft;
use cuda_api::driver::{DeviceBuffer, Pod, RecordedGraph, Stream};
use cuda_api::libraries::{CUBLAS, CUDNN, CUFFT};
use cuda_api::{Library, Result};
use half::f16;

use super::stream_for;

fn smallest_share(library: &'static Library) -> Result<Stream> {
    stream_for(library).context().split(1)?.0.stream()
}

fn filled<T: Pod>(stream: &Stream, len: usize, value: T) -> Result<DeviceBuffer<T>> {
    stream.alloc_from(&vec![value; len])
}

/// The first of the `len` elements that `work` writes, eagerly and in a graph.
fn firsts<T: Pod>(
    stream: &Stream,
    len: usize,
    work: impl Fn(&Stream, &mut DeviceBuffer<T>) -> Result<()>,
) -> Result<[T; 2]> {
    let work = |stream: &Stream| {
        let mut result = stream.alloc_zeroed(len)?;
        work(stream, &mut result).and_then(|()| stream.alloc_from(result.slice(..1)))
    };
    let eager = work(stream)?.to_vec()?;
    let (mut graph, replayed) = RecordedGraph::record(stream, work)?;
    graph.replay(stream)?;
    Ok([eager[0], replayed.to_vec()?[0]])
}

#[test]
#[ignore = "needs a GPU"]
fn large_and_deep_products_fit() -> Result<()> {
    let stream = smallest_share(&CUBLAS)?;
    let blas = Blas::new(stream.context())?;
    for (side, depth) in [(4096, 4096), (64, 1 << 20), (128, 1 << 14), (8, 1 << 16)] {
        let ones = filled(&stream, side * depth, f16::ONE)?;
        let a = Matrix::row_major(&ones, side, depth);
        let sums = firsts::<f32>(&stream, side * side, |stream, c| {
            blas.gemm(stream, 1.0, a, a.transposed(), 0.0, MatrixMut::row_major(c, side, side))
        })?;
        assert_eq!(sums, [depth as f32; 2], "{side} by {depth}");
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_large_convolution_fits() -> Result<()> {
    let stream = smallest_share(&CUDNN)?;
    let geometry = Geometry::new(16, 256, [34, 34], 256, [3, 3]).channels_last();
    let layer = Dnn::new(stream.context())?.convolution::<f16, 2>(geometry)?;
    let [input, weights, output] = [16 * 256 * 34 * 34, 256 * 256 * 9, layer.output_len()]
        .map(|len| filled(&stream, len, f16::ONE).unwrap());
    let forward = firsts(&stream, output.len(), |on, to| layer.forward(on, &input, &weights, to))?;
    assert_eq!(forward, [f16::from_f32(256.0 * 9.0); 2]);
    let backward =
        firsts(&stream, weights.len(), |on, to| layer.backward_weights(on, &output, &input, to))?;
    assert_eq!(backward, [f16::from_f32(16.0 * 32.0 * 32.0); 2]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn long_transforms_fit() -> Result<()> {
    let stream = smallest_share(&CUFFT)?;
    for len in [1 << 16, 1 << 18, 1 << 24] {
        let (fft, ones) =
            (RealFft::<f32>::new(stream.context(), &[len], 1)?, filled(&stream, len, 1.0)?);
        let sums = firsts(&stream, fft.spectrum_len(), |on, to| fft.forward(on, &ones, to))?;
        assert_eq!(sums.map(|it| it.x), [len as f32; 2]);
    }
    Ok(())
}
