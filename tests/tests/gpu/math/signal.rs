use std::f64::consts::TAU;
use std::ptr::null_mut;

use cuda_api::cufft::*;
use cuda_api::curand::*;
use cuda_api::driver::DeviceBuffer;
use cuda_api::libraries::{CUFFT, CURAND};

use super::{assert_close, on_gpu, pointer, sample};

#[test]
#[ignore = "needs a GPU"]
fn cufft_transforms_there_and_back() {
    const N: usize = 360;
    let parts = sample(2 * N, 3);
    let signal = Vec::from_iter(parts.chunks(2).map(|pair| cuComplex { x: pair[0], y: pair[1] }));
    let [spectrum, restored] = on_gpu(&CUFFT, |context, stream| {
        let (data, mut plan) = (DeviceBuffer::from_slice(context, &signal)?, 0);
        // SAFETY: the buffer holds the plan's `N` complex numbers.
        unsafe {
            cufftPlan1d(&mut plan, N as i32, cufftType::CUFFT_C2C, 1)?;
            cufftSetStream(plan, stream.as_raw())?;
            let results = [CUFFT_FORWARD, CUFFT_INVERSE].map(|direction| {
                cufftExecC2C(plan, pointer(&data), pointer(&data), direction).unwrap();
                Vec::from_iter(data.to_vec().unwrap().iter().flat_map(|z| [z.x, z.y]))
            });
            cufftDestroy(plan).map(|()| results)
        }
    });

    let coefficient = |k: usize| {
        signal.iter().enumerate().fold([0.0; 2], |[re, im], (n, z)| {
            let (sin, cos) = (-TAU * (k * n) as f64 / N as f64).sin_cos();
            let (sin, cos) = (sin as f32, cos as f32);
            [re + z.x * cos - z.y * sin, im + z.x * sin + z.y * cos]
        })
    };
    assert_close("FFT", &spectrum, &Vec::from_iter((0..N).flat_map(coefficient)), 1e-3);
    let restored = Vec::from_iter(restored.iter().map(|part| part / N as f32));
    assert_close("FFT round trip", &restored, &parts, 1e-5);
}

#[test]
#[ignore = "needs a GPU"]
fn curand_gives_the_host_generators_numbers() {
    const N: usize = 100_000;
    let mut expected = vec![0.0_f32; N];
    let found = on_gpu(&CURAND, |context, stream| {
        let numbers = DeviceBuffer::<f32>::zeroed(context, N)?;
        let (mut device, mut host) = (null_mut(), null_mut());
        // SAFETY: each generator fills `N` numbers in its own kind of memory.
        unsafe {
            curandCreateGenerator(&mut device, curandRngType_t::CURAND_RNG_PSEUDO_XORWOW)?;
            curandCreateGeneratorHost(&mut host, curandRngType_t::CURAND_RNG_PSEUDO_XORWOW)?;
            curandSetStream(device, stream.as_raw())?;
            for (generator, output) in [(device, pointer(&numbers)), (host, expected.as_mut_ptr())]
            {
                curandSetPseudoRandomGeneratorSeed(generator, 1234)?;
                curandGenerateUniform(generator, output, N)?;
                stream.synchronize()?;
                curandDestroyGenerator(generator)?;
            }
        }
        numbers.to_vec()
    });
    assert_close("XORWOW", &found, &expected, 1e-6);
    assert_close("its first", &found[..4], &[0.145468, 0.820181, 0.550399, 0.294830], 1e-6);
}
