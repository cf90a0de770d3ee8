//! Tensors from a producer written here, which counts the calls of its deleter.

use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{ptr, thread};

use cuda_api::driver::Context;
use cuda_api::{ErrorKind, Result};
use cuda_api_dlpack::{DataType, Location, Tensor};
use dlpark::DlpackFlags;
use dlpark::ManagedTensorBase;
use dlpark::ffi::{DLDataType, DLDevice, DLDeviceType, DLManagedTensorVersioned, DLTensor};

static VALUES: [f32; 12] = [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11.];

struct Producer {
    dimensions: [Vec<i64>; 2],
    deletions: Arc<AtomicUsize>,
}

unsafe extern "C" fn delete(managed: *mut DLManagedTensorVersioned) {
    // SAFETY: `import` leaked both boxes.
    let producer = unsafe { Box::from_raw(Box::from_raw(managed).manager_ctx.cast::<Producer>()) };
    producer.deletions.fetch_add(1, Ordering::SeqCst);
}

/// Imports a tensor over [`VALUES`], once `edit` has had its way with it.
fn import(
    shape: &[i64],
    strides: &[i64],
    edit: impl FnOnce(&mut DLManagedTensorVersioned),
) -> (Result<Tensor>, impl Fn() -> usize + 'static) {
    let deletions = Arc::new(AtomicUsize::new(0));
    let dimensions = [shape.to_vec(), strides.to_vec()];
    let mut producer = Producer { dimensions, deletions: deletions.clone() };
    let tensor = DLTensor {
        data: VALUES.as_ptr().cast_mut().cast(),
        device: DLDevice::CPU,
        ndim: shape.len() as i32,
        dtype: DLDataType::F32,
        shape: producer.dimensions[0].as_mut_ptr(),
        strides: producer.dimensions[1].as_mut_ptr(),
        byte_offset: 0,
    };
    let context = Box::into_raw(Box::new(producer)).cast();
    let mut managed = DLManagedTensorVersioned::from_parts(tensor, context, Some(delete));
    edit(&mut managed);
    // SAFETY: it is ours to give away, and tests read only tensors that lie within `VALUES`.
    let imported = unsafe { Tensor::from_raw(Box::into_raw(Box::new(managed)).cast()) };
    (imported, move || deletions.load(Ordering::SeqCst))
}

fn at(shape: &[i64], strides: &[i64], byte_offset: u64) -> Tensor {
    import(shape, strides, |managed| managed.dl_tensor.byte_offset = byte_offset).0.unwrap()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, expected: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    assert!(error.to_string().contains(expected), "{error}");
}

#[test]
fn offsets_and_strides_are_followed() {
    let read = |shape, strides, offset| {
        let tensor = at(shape, strides, offset);
        (tensor.to_vec::<f32>().unwrap(), tensor.is_contiguous())
    };
    assert_eq!(read(&[2, 2], &[2, 1], 8), (vec![2., 3., 4., 5.], true));
    assert_eq!(read(&[3, 2], &[1, 3], 0), (vec![0., 3., 1., 4., 2., 5.], false));
    assert_eq!(read(&[2, 2], &[-6, 2], 28), (vec![7., 9., 1., 3.], false));
    assert_eq!(read(&[2, 2], &[0, 1], 0), (vec![0., 1., 0., 1.], false));
    assert_eq!(read(&[1, 2, 1], &[i64::MAX, 1, -7], 0), (vec![0., 1.], true));
    // As CuPy spells -2.
    assert_eq!(read(&[3], &[(1 << 62) - 2], 20), (vec![5., 3., 1.], false));
    assert_eq!(read(&[], &[], 44), (vec![11.], true));
    assert_eq!(read(&[3, 0], &[5, 5], 0), (vec![], true));
}

#[test]
fn pointers_may_be_null_where_there_is_nothing() {
    let empty = import(&[0], &[1], |managed| managed.dl_tensor.data = ptr::null_mut()).0.unwrap();
    assert!(empty.is_empty() && empty.as_ptr::<f32>().unwrap().is_null());

    let (scalar, _) = import(&[], &[], |managed| {
        (managed.dl_tensor.shape, managed.dl_tensor.strides) = (ptr::null_mut(), ptr::null_mut());
    });
    assert_eq!(scalar.unwrap().to_vec::<f32>().unwrap(), [0.]);

    let (old, _) = import(&[2, 3], &[], |managed| {
        (managed.version.minor, managed.dl_tensor.strides) = (1, ptr::null_mut());
    });
    assert_eq!(old.unwrap().strides(), [3, 1]);
}

#[test]
fn a_refused_tensor_is_deleted_once() {
    type Edit = fn(&mut DLManagedTensorVersioned);
    let cases: [(&[i64], &[i64], Edit, &str); 12] = [
        (&[1], &[1], |m| m.version.major = 2, "major version: expected 1, got 2"),
        (&[1], &[1], |m| m.dl_tensor.device.device_type = DLDeviceType::ROCM, "device (10, 0)"),
        (&[1], &[1], |m| m.dl_tensor.device = DLDevice::cuda(-1), "device (2, -1)"),
        (&[1], &[1], |m| m.dl_tensor.data = ptr::null_mut(), "its address is null"),
        (&[1], &[1], |m| m.dl_tensor.byte_offset = u64::MAX, "overflows the address space"),
        (&[1], &[1], |m| m.dl_tensor.strides = ptr::null_mut(), "strides"),
        (&[1], &[1], |m| m.dl_tensor.ndim = -1, "-1"),
        (&[1], &[1], |m| m.dl_tensor.dtype.lanes = 0, "lane count"),
        (&[-3], &[1], |_| {}, "-3"),
        (&[1 << 40, 1 << 40], &[0, 0], |_| {}, "overflow"),
        (&[3], &[i64::MAX / 4], |_| {}, "overflows a size"),
        (&[2], &[-(1 << 60)], |_| {}, "overflows the address space"),
    ];
    for (shape, strides, edit, expected) in cases {
        let (imported, deletions) = import(shape, strides, edit);
        assert_refused(imported, expected);
        assert_eq!(deletions(), 1, "{expected}");
    }
    // SAFETY: null is allowed.
    assert_refused(unsafe { Tensor::from_raw(ptr::null_mut()) }, "null");
}

#[test]
fn the_deleter_runs_after_the_last_export_on_its_thread() {
    let (tensor, deletions) = import(&[4], &[1], |_| {});
    let tensor = tensor.unwrap();
    let exported = tensor.clone().into_raw().unwrap().expose_provenance();
    drop(tensor);
    assert_eq!(deletions(), 0);
    let consumer = thread::spawn(move || {
        let raw = ptr::with_exposed_provenance_mut::<DLManagedTensorVersioned>(exported);
        // SAFETY: the export is ours, and is deleted once.
        unsafe { (*raw).deleter.unwrap()(raw) };
    });
    consumer.join().unwrap();
    assert_eq!(deletions(), 1);
}

#[test]
fn a_view_checks_type_alignment_access_and_place() {
    // SAFETY: each view is refused before the context is used.
    let context = unsafe { Context::borrow_raw(ptr::null_mut()) };
    let tensor = at(&[4], &[1], 0);
    assert_refused(tensor.view::<i32>(&context), "the tensor holds float32, not int32");
    assert_refused(tensor.view::<f32>(&context), "the tensor is in host memory, not on a GPU");
    assert_refused(at(&[4], &[1], 2).view::<f32>(&context), "not aligned to 4 bytes");
    assert_refused(at(&[4], &[0], 0).view_mut::<f32>(&context), "broadcast");
    let (read_only, _) = import(&[4], &[1], |managed| managed.flags = DlpackFlags::READ_ONLY);
    assert_refused(read_only.unwrap().view_mut::<f32>(&context), "the tensor is read-only");

    let (on_gpu, _) = import(&[4], &[1], |managed| managed.dl_tensor.device = DLDevice::cuda(3));
    assert_refused(on_gpu.unwrap().to_vec::<f32>(), "the memory of GPU 3, not on the host");
}

#[test]
fn an_export_describes_the_same_memory() {
    let values = Vec::from_iter(0..12_i16);
    let first: *const c_void = values[7..].as_ptr().cast();
    let tensor = Tensor::strided(values, &[2, 2], &[-6, 2], 7).unwrap().into_read_only();
    let raw = tensor.into_raw().unwrap();
    // SAFETY: that is what `into_raw` makes.
    let DLManagedTensorVersioned { version, flags, dl_tensor, .. } = unsafe { *raw.cast() };
    assert_eq!((version.major, version.minor, flags), (1, 3, DlpackFlags::READ_ONLY));
    assert_eq!((dl_tensor.data.cast_const(), dl_tensor.byte_offset), (first, 0));

    // SAFETY: the export is ours.
    let back = unsafe { Tensor::from_raw(raw) }.unwrap();
    assert_eq!((back.data_type(), back.location()), (DataType::I16, Location::Host));
    assert_eq!(back.to_vec::<i16>().unwrap(), [7, 9, 1, 3]);
    assert_eq!(
        format!("{back:?}"),
        format!("Tensor(int16[2, 2] by [-6, 2] at {first:p} in host memory, read-only)")
    );
}

#[test]
fn a_shape_must_fit_its_storage() {
    let six = || vec![0_u8; 6];
    assert_refused(Tensor::new(six(), &[2, 2]), "has 4 elements, but the buffer has 6");
    assert_refused(Tensor::new(six(), &[usize::MAX, 2]), "overflows a size");
    assert_refused(Tensor::strided(six(), &[2, 3], &[3, 1], 1), "spans elements 1..7");
    assert_refused(Tensor::strided(six(), &[2], &[-2], 1), "spans elements -1..2");
    assert_refused(Tensor::strided(six(), &[1], &[1], usize::MAX), "but the buffer has 6");
    assert_refused(Tensor::strided(six(), &[2, 3], &[1], 0), "differ in length");
    assert_eq!(Tensor::new(vec![5_u8], &[]).unwrap().to_vec::<u8>().unwrap(), [5]);
}
