//! cuFFT, Fourier transforms, and cuFFTXt, which adds precisions and several GPUs.

mod generated;
mod status;

pub use self::generated::*;
