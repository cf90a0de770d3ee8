use std::array;

use cuda_api::cudnn::{Dnn, Geometry};
use cuda_api::driver::{RecordedGraph, Stream};
use cuda_api::libraries::CUDNN;
use cuda_api::math::Real;
use half::{bf16, f16};

use super::{Sample, Value, Z, stream_for};

#[derive(Clone, Copy, Debug)]
struct Case<const N: usize> {
    /// The batch, the channels, the filters and the groups.
    counts: [usize; 4],
    /// The size, the kernel, the padding, the stride and the dilation.
    axes: [[usize; N]; 5],
    is_channels_last: bool,
}

fn points<const N: usize>(size: [usize; N]) -> impl Iterator<Item = [usize; N]> {
    let count = move |from: usize| size[from..].iter().product::<usize>();
    (0..count(0)).map(move |index| array::from_fn(|axis| index / count(axis + 1) % size[axis]))
}

impl<const N: usize> Case<N> {
    fn at(
        self,
        outer: usize,
        [channel, channels]: [usize; 2],
        point: [usize; N],
        size: [usize; N],
    ) -> usize {
        let (place, all) = (
            (0..N).fold(0, |it, axis| it * size[axis] + point[axis]),
            size.iter().product::<usize>(),
        );
        outer * all * channels
            + if self.is_channels_last { place * channels + channel } else { channel * all + place }
    }

    /// The input, the weight and the output of each term. All three passes are sums over these.
    fn terms(self, output: [usize; N]) -> Vec<[usize; 3]> {
        let ([batch, channels, filters, groups], [size, kernel, padding, stride, dilation]) =
            (self.counts, self.axes);
        let (each, mut terms) = (channels / groups, Vec::new());
        for [image, filter, channel] in points([batch, filters, each]) {
            for (to, tap) in points(output).flat_map(|to| points(kernel).map(move |tap| (to, tap)))
            {
                let from: [usize; N] = array::from_fn(|it| {
                    (to[it] * stride[it] + tap[it] * dilation[it]).wrapping_sub(padding[it])
                });
                if (0..N).all(|axis| from[axis] < size[axis]) {
                    terms.push([
                        self.at(
                            image,
                            [filter / (filters / groups) * each + channel, channels],
                            from,
                            size,
                        ),
                        self.at(filter, [channel, each], tap, kernel),
                        self.at(image, [filter, filters], to, output),
                    ]);
                }
            }
        }
        terms
    }

    fn check<T: Real + Value>(self, dnn: &Dnn, stream: &Stream) {
        let ([batch, channels, filters, groups], [size, kernel, padding, stride, dilation]) =
            (self.counts, self.axes);
        let geometry = Geometry::new(batch, channels, size, filters, kernel)
            .with_padding(padding)
            .with_stride(stride)
            .with_dilation(dilation)
            .with_groups(groups);
        let geometry = if self.is_channels_last { geometry.channels_last() } else { geometry };
        let (layer, what) = (dnn.convolution::<T, N>(geometry).unwrap(), &format!("{self:?}"));
        let lens = [
            batch * channels * points(size).count(),
            filters * channels / groups * points(kernel).count(),
            layer.output_len(),
        ];
        let sample = |index: usize| Sample::<T>::new(stream, lens[index], index, batch % 2);
        let (arrays, terms) = ([0, 1, 2].map(sample), self.terms(geometry.output_size().unwrap()));
        let sum = |to: usize| {
            let mut sums = vec![Z::default(); lens[to]];
            for term in &terms {
                let [a, b] = [(to + 1) % 3, (to + 2) % 3].map(|it| arrays[it].values[term[it]]);
                sums[term[to]] = sums[term[to]] + a * b;
            }
            sums
        };
        let [input, weights, output] = arrays.each_ref().map(Sample::view);
        sample(2).becomes(stream, what, &sum(2), |on, to| layer.forward(on, input, weights, to));
        sample(0)
            .becomes(stream, what, &sum(0), |on, to| layer.backward_data(on, output, weights, to));
        sample(1)
            .becomes(stream, what, &sum(1), |on, to| layer.backward_weights(on, output, input, to));
    }
}

fn every_shape<T: Real + Value>(dnn: &Dnn, stream: &Stream) {
    let axes = [[7, 9], [3, 2], [1, 0], [2, 1], [1, 2]];
    // cuDNN lacks algorithms for `f64` with the channels last.
    for is_channels_last in [false, size_of::<T>() < 8] {
        Case { counts: [3, 4, 6, 2], axes, is_channels_last }.check::<T>(dnn, stream);
        Case { counts: [2, 3, 5, 1], axes: [[11], [3], [2], [2], [1]], is_channels_last }
            .check::<T>(dnn, stream);
        let axes = [[4, 5, 3], [2, 3, 1], [0, 1, 0], [1; 3], [1; 3]];
        Case { counts: [2, 2, 3, 1], axes, is_channels_last }.check::<T>(dnn, stream);
    }
    Case { counts: [0, 4, 6, 2], axes, is_channels_last: false }.check::<T>(dnn, stream);
    Case { counts: [1; 4], axes: [[1], [1], [0], [1], [1]], is_channels_last: false }
        .check::<T>(dnn, stream);
}

macro_rules! types {
    ($($test:ident: $ty:ty),*) => {$(
        #[test]
        #[ignore = "needs a GPU"]
        fn $test() {
            let stream = stream_for(&CUDNN);
            every_shape::<$ty>(&Dnn::new(stream.context()).unwrap(), &stream);
        }
    )*};
}

types!(of_f16: f16, of_bf16: bf16, of_f32: f32, of_f64: f64);

/// For a convolution with groups, cuDNN forks streams of its own.
#[test]
#[ignore = "needs a GPU"]
fn a_handle_serves_before_inside_and_after_a_body() {
    let stream = stream_for(&CUDNN);
    let geometry = Geometry::new(2, 8, [16, 16], 8, [3, 3]).with_padding([1, 1]).with_groups(2);
    let layer = Dnn::new(stream.context()).unwrap().convolution::<f32, 2>(geometry).unwrap();
    let (x, flag) = (stream.alloc_from(&[1.0; 4096]).unwrap(), stream.alloc_from(&[1]).unwrap());
    let mut results = Vec::new();
    let mut work = |stream: &Stream| {
        let (mut weights, mut y) = (stream.alloc(8 * 36)?, stream.alloc(4096)?);
        layer.backward_weights(stream, &x, &x, &mut weights)?;
        layer.forward(stream, &x, &weights, &mut y)?;
        layer.backward_data(stream, &x, &weights, &mut y).map(|()| results.push(y))
    };
    work(&stream).unwrap();
    let thrice = |it: &Stream| work(it).and(it.run_if(&flag, &mut work)).and(work(it));
    RecordedGraph::record(&stream, thrice).unwrap().0.replay(&stream).unwrap();
    let results = Vec::from_iter(results.iter().map(|y| y.to_vec().unwrap()));
    let is_close =
        |y: &Vec<f32>| y.iter().zip(&results[0]).all(|(a, b)| (a / b - 1.0).abs() < 0.01);
    assert!(results.len() == 4 && results.iter().all(is_close));
}
