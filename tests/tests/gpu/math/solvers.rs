use std::ptr::{self, null_mut};

use cuda_api::cusolver::*;
use cuda_api::cusparse::*;
use cuda_api::driver::DeviceBuffer;
use cuda_api::libraries::{CUSOLVER, CUSPARSE};

use super::{assert_close, on_gpu, pointer, sample};

#[test]
#[ignore = "needs a GPU"]
fn cusparse_multiplies_a_matrix_and_a_vector() {
    const N: usize = 500;
    let offsets = Vec::from_iter((0..=N as i32).map(|row| 3 * row));
    let columns = Vec::from_iter((0..3 * N).map(|at| (at / 3 % 100 + at % 3 * 150) as i32));
    let (values, x) = (sample(3 * N, 4), sample(N, 5));
    let row =
        |row| (3 * row..3 * row + 3).map(|at: usize| values[at] * x[columns[at] as usize]).sum();
    let expected = Vec::from_iter((0..N).map(row));

    let found = on_gpu(&CUSPARSE, |context, stream| {
        let indices = [&offsets, &columns].map(|i| DeviceBuffer::from_slice(context, i).unwrap());
        let numbers = [&values, &x, &x].map(|x| DeviceBuffer::from_slice(context, x).unwrap());
        let ([offsets, columns], n) = (indices.each_ref().map(pointer), N as i64);
        let (mut handle, mut a, mut x, mut y) = (null_mut(), null_mut(), null_mut(), null_mut());
        let (ty, index) = (cudaDataType::CUDA_R_32F, cusparseIndexType_t::CUSPARSE_INDEX_32I);
        let (base, values) = (cusparseIndexBase_t::CUSPARSE_INDEX_BASE_ZERO, pointer(&numbers[0]));
        let plain = cusparseOperation_t::CUSPARSE_OPERATION_NON_TRANSPOSE;
        let (how, mut size) = (cusparseSpMVAlg_t::CUSPARSE_SPMV_ALG_DEFAULT, 0);
        let [one, zero] = [&1.0_f32, &0.0].map(|scale| ptr::from_ref(scale).cast());
        // SAFETY: each buffer has the size and the type that its descriptor describes.
        unsafe {
            cusparseCreate(&mut handle)?;
            cusparseSetStream(handle, stream.as_raw())?;
            cusparseCreateCsr(
                &mut a,
                n,
                n,
                3 * n,
                offsets,
                columns,
                values,
                index,
                index,
                base,
                ty,
            )?;
            cusparseCreateDnVec(&mut x, n, pointer(&numbers[1]), ty)?;
            cusparseCreateDnVec(&mut y, n, pointer(&numbers[2]), ty)?;
            cusparseSpMV_bufferSize(handle, plain, one, a, x, zero, y, ty, how, &mut size)?;
            let workspace = DeviceBuffer::<u8>::zeroed(context, size)?;
            cusparseSpMV(handle, plain, one, a, x, zero, y, ty, how, pointer(&workspace))?;
            stream.synchronize()?;
            cusparseDestroySpMat(a)?;
            cusparseDestroyDnVec(x)?;
            cusparseDestroyDnVec(y)?;
            cusparseDestroy(handle)?;
        }
        numbers[2].to_vec()
    });
    assert_close("SpMV", &found, &expected, 1e-6);
}

#[test]
#[ignore = "needs a GPU"]
fn cusolver_solves_by_lu() {
    const N: usize = 64;
    let [mut a, x] =
        [N * N, N].map(|len| Vec::from_iter(sample(len, 6).into_iter().map(f64::from)));
    // The largest elements lie off the diagonal, so that rows must be exchanged.
    (0..N).for_each(|column| a[column * N + (column + 1) % N] += 100.0);
    let b = Vec::from_iter((0..N).map(|row| (0..N).map(|k| a[k * N + row] * x[k]).sum::<f64>()));

    let found = on_gpu(&CUSOLVER, |context, stream| {
        let buffers = [&a, &b].map(|values| DeviceBuffer::from_slice(context, values).unwrap());
        let pivots = DeviceBuffer::<i32>::zeroed(context, N)?;
        let info = DeviceBuffer::from_slice(context, &[-1_i32])?;
        let ([a, b], n) = (buffers.each_ref().map(pointer), N as i32);
        let (mut handle, mut size, plain) = (null_mut(), 0, cublasOperation_t::CUBLAS_OP_N);
        // SAFETY: each buffer has the size and the type that its arguments describe.
        unsafe {
            cusolverDnCreate(&mut handle)?;
            cusolverDnSetStream(handle, stream.as_raw())?;
            cusolverDnDgetrf_bufferSize(handle, n, n, a, n, &mut size)?;
            let work = DeviceBuffer::<f64>::zeroed(context, size as usize)?;
            cusolverDnDgetrf(handle, n, n, a, n, pointer(&work), pointer(&pivots), pointer(&info))?;
            assert_eq!(info.to_vec()?, [0]);
            cusolverDnDgetrs(handle, plain, n, 1, a, n, pointer(&pivots), b, n, pointer(&info))?;
            stream.synchronize()?;
            cusolverDnDestroy(handle)?;
        }
        buffers[1].to_vec()
    });
    assert_close("LU solve", &found, &x, 1e-12);
}
