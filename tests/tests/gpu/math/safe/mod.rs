//! The math libraries' Rust API, against the CPU. Each case runs eagerly, and again in a graph.

mod collectives;
mod compression;
mod convolutions;
mod images;
mod products;
mod random;
mod shares;
mod transforms;
mod vectors;

use std::ops::{Add, Mul};

use cuda_api::cublas::{cuComplex, cuDoubleComplex};
use cuda_api::driver::{DeviceBuffer, DeviceView, Pod, RecordedGraph, Stream};
use cuda_api::{Library, Result};
use half::{bf16, f16};

fn stream_for(library: &'static Library) -> Stream {
    super::require(library);
    crate::context().stream().unwrap()
}

/// The reference's number.
#[derive(Clone, Copy, Debug, Default)]
struct Z(f64, f64);

impl Z {
    fn conjugate(self) -> Self {
        Self(self.0, -self.1)
    }
}

impl Add for Z {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1)
    }
}

impl Mul for Z {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self(self.0 * other.0 - self.1 * other.1, self.0 * other.1 + self.1 * other.0)
    }
}

trait Value: Pod {
    /// The error that a result may have, over the largest value in it.
    const TOLERANCE: f64;
    fn of(value: Z) -> Self;
    fn get(self) -> Z;
}

macro_rules! values {
    ($($ty:ty, $tolerance:expr, $of:expr, $get:expr;)*) => {$(
        impl Value for $ty {
            const TOLERANCE: f64 = $tolerance;

            fn of(value: Z) -> Self {
                ($of)(value)
            }

            fn get(self) -> Z {
                ($get)(self)
            }
        }
    )*};
}

values! {
    f16, 3e-3, |z: Z| f16::from_f64(z.0), |x: f16| Z(x.into(), 0.0);
    bf16, 2e-2, |z: Z| bf16::from_f64(z.0), |x: bf16| Z(x.into(), 0.0);
    f32, 1e-5, |z: Z| z.0 as f32, |x: f32| Z(x.into(), 0.0);
    f64, 1e-13, |z: Z| z.0, |x: f64| Z(x, 0.0);
    cuComplex, 1e-5, |z: Z| cuComplex { x: z.0 as f32, y: z.1 as f32 }, |z: cuComplex| Z(z.x.into(), z.y.into());
    cuDoubleComplex, 1e-13, |z: Z| cuDoubleComplex { x: z.0, y: z.1 }, |z: cuDoubleComplex| Z(z.x, z.y);
    [f16; 2], 3e-3, |z: Z| [z.0, z.1].map(f16::from_f64), |z: [f16; 2]| Z(z[0].into(), z[1].into());
    [bf16; 2], 2e-2, |z: Z| [z.0, z.1].map(bf16::from_f64), |z: [bf16; 2]| Z(z[0].into(), z[1].into());
}

/// Values that every type holds exactly, in an allocation that ends with them, which compute-sanitizer
/// can watch. They start at `offset`, so that they need not be aligned.
struct Sample<T> {
    values: Vec<Z>,
    buffer: DeviceBuffer<T>,
    offset: usize,
}

impl<T: Value> Sample<T> {
    fn new(stream: &Stream, len: usize, seed: usize, offset: usize) -> Self {
        let parts = super::sample(offset + len, seed)
            .into_iter()
            .zip(super::sample(offset + len, seed + 50));
        let all = Vec::from_iter(parts.map(|(a, b)| T::of(Z(a.into(), b.into()))));
        let values = all[offset..].iter().map(|value| value.get()).collect();
        Self { values, buffer: DeviceBuffer::from_slice(stream.context(), &all).unwrap(), offset }
    }

    fn view(&self) -> DeviceView<'_, T> {
        self.buffer.slice(self.offset..)
    }

    /// Checks that `work` turns these values into `expected`, both eagerly and in a graph.
    #[track_caller]
    fn becomes(
        mut self,
        stream: &Stream,
        what: &str,
        expected: &[Z],
        mut work: impl FnMut(&Stream, cuda_api::driver::DeviceViewMut<'_, T>) -> Result<()>,
    ) {
        let what = format!("{what} of {}", std::any::type_name::<T>());
        let start = self.buffer.to_vec().unwrap();
        let mut work = |stream: &Stream| {
            stream.copy_into(&start, &mut self.buffer)?;
            work(stream, self.buffer.slice_mut(self.offset..))?;
            stream.alloc_from(self.buffer.slice(self.offset..))
        };
        // The recording comes first, so that it meets whatever a library does only once.
        let (mut graph, replayed) = RecordedGraph::record(stream, &mut work).expect(&what);
        graph.replay(stream).expect(&what);
        let largest = expected.iter().map(|z| z.0.hypot(z.1)).fold(1.0, f64::max);
        for found in [replayed, work(stream).expect(&what)] {
            let found = found.to_vec().expect(&what);
            assert_eq!(found.len(), expected.len(), "{what}");
            for (index, (found, expected)) in
                found.iter().map(|it| it.get()).zip(expected).enumerate()
            {
                let error = (found.0 - expected.0).hypot(found.1 - expected.1);
                assert!(
                    error <= T::TOLERANCE * largest,
                    "{what}: element {index} is {found:?}, not {expected:?}"
                );
            }
        }
    }
}
