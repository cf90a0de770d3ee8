use std::ptr::{null, null_mut};

use cuda_api::cublas::cublasOperation_t as Operation;
use cuda_api::cublas::*;
use cuda_api::cublaslt::*;
use cuda_api::driver::DeviceBuffer;
use cuda_api::libraries::{CUBLAS, CUBLASLT};
use half::f16;

use super::{assert_close, on_gpu, pointer, sample};

const M: usize = 48;
const N: usize = 40;
const K: usize = 24;

/// Column-major A, B and A * B.
fn product() -> [Vec<f32>; 3] {
    let (a, b) = (sample(M * K, 1), sample(K * N, 2));
    let element = |at: usize| (0..K).map(|k| a[k * M + at % M] * b[at / M * K + k]).sum();
    let c = (0..M * N).map(element).collect();
    [a, b, c]
}

#[test]
#[ignore = "needs a GPU"]
fn cublas_multiplies_in_single_and_half_precision() {
    let [a, b, expected] = product();
    let (single, half) = on_gpu(&CUBLAS, |context, stream| {
        let narrow = |value: f32| __half::from(f16::from_f32(value));
        let upload = |values: &[f32]| {
            let halves = Vec::from_iter(values.iter().copied().map(narrow));
            let single = DeviceBuffer::from_slice(context, values).unwrap();
            (single, DeviceBuffer::from_slice(context, &halves).unwrap())
        };
        let [a, b, c] = [&a[..], &b, &[0.0; M * N]].map(upload);
        let ([m, n, k], plain) = ([M, N, K].map(|size| size as i32), Operation::CUBLAS_OP_N);
        let mut handle = null_mut();
        // SAFETY: each buffer has the size and the type that its arguments describe.
        unsafe {
            cublasCreate_v2(&mut handle)?;
            cublasSetStream_v2(handle, stream.as_raw())?;
            let [x, y, z] = [&a.0, &b.0, &c.0].map(pointer);
            cublasSgemm_v2(handle, plain, plain, m, n, k, &1.0, x, m, y, k, &0.0, z, m)?;
            let error =
                cublasSgemm_v2(handle, plain, plain, -1, n, k, &1.0, x, m, y, k, &0.0, z, m);
            let error = error.unwrap_err();
            println!("{error}");
            assert_eq!(error.status(), Some(cublasStatus_t::CUBLAS_STATUS_INVALID_VALUE));

            let ([x, y, z], [one, zero]) =
                ([&a.1, &b.1, &c.1].map(pointer), [1.0, 0.0].map(narrow));
            cublasHgemm(handle, plain, plain, m, n, k, &one, x, m, y, k, &zero, z, m)?;
            stream.synchronize()?;
            cublasDestroy_v2(handle)?;
        }
        Ok((c.0.to_vec()?, c.1.to_vec()?))
    });
    assert_close("SGEMM", &single, &expected, 1e-5);
    let half = Vec::from_iter(half.into_iter().map(|value| f16::from(value).to_f32()));
    assert_close("HGEMM", &half, &expected, 1e-2);
}

#[test]
#[ignore = "needs a GPU"]
fn cublaslt_multiplies() {
    let [a, b, expected] = product();
    let found = on_gpu(&CUBLASLT, |context, stream| {
        let upload = |values| DeviceBuffer::from_slice(context, values).unwrap();
        let buffers = [&a[..], &b, &[0.0; M * N]].map(upload);
        let [a, b, c] = buffers.each_ref().map(pointer);
        let (mut handle, mut operation, mut layouts) = (null_mut(), null_mut(), [null_mut(); 3]);
        let (ty, scales) = (cudaDataType::CUDA_R_32F, [1.0_f32, 0.0]);
        let [one, zero] = scales.each_ref().map(|scale| std::ptr::from_ref(scale).cast());
        // SAFETY: each buffer has the size and the type that its layout describes.
        unsafe {
            cublasLtCreate(&mut handle)?;
            cublasLtMatmulDescCreate(&mut operation, cublasComputeType_t::CUBLAS_COMPUTE_32F, ty)?;
            for (layout, (rows, columns)) in layouts.iter_mut().zip([(M, K), (K, N), (M, N)]) {
                cublasLtMatrixLayoutCreate(layout, ty, rows as u64, columns as u64, rows as i64)?;
            }
            let ([of_a, of_b, of_c], raw) = (layouts, stream.as_raw());
            #[rustfmt::skip]
            cublasLtMatmul(
                handle, operation, one, a, of_a, b, of_b, zero, c, of_c, c, of_c, null(), null_mut(), 0, raw,
            )?;
            stream.synchronize()?;
            layouts.into_iter().try_for_each(|layout| cublasLtMatrixLayoutDestroy(layout))?;
            cublasLtMatmulDescDestroy(operation)?;
            cublasLtDestroy(handle)?;
        }
        buffers[2].to_vec()
    });
    assert_close("cuBLASLt GEMM", &found, &expected, 1e-5);
}
