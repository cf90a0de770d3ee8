//! The work itself, which knows nothing of Python.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{LazyLock, Mutex, PoisonError};

use cuda_api::driver::{Context, Device, DeviceBuffer, Kernel, LaunchConfig, Module, Stream};
use cuda_api::nvrtc::Program;
use cuda_api::{Error, Result};
use cuda_api_dlpack::Tensor;

const MAX_AXES: usize = 4;

const SOURCE: &str = r#"
struct Axes { long long extent[4], stride[4]; };

extern "C" __global__ void scale(float *x, Axes axes, size_t count, float factor, float *former) {
    size_t index = blockIdx.x * (size_t)blockDim.x + threadIdx.x, rest = index;
    if (index >= count) return;
    for (int axis = 3; axis >= 0; --axis) {
        x += (long long)(rest % axes.extent[axis]) * axes.stride[axis];
        rest /= axes.extent[axis];
    }
    former[index] = *x;
    *x *= factor;
}
"#;

/// The kernel, compiled once for each GPU.
fn kernel(context: &Context) -> Result<Kernel> {
    static KERNELS: LazyLock<Mutex<HashMap<Device, Kernel>>> = LazyLock::new(Mutex::default);
    match KERNELS.lock().unwrap_or_else(PoisonError::into_inner).entry(context.device()?) {
        Entry::Occupied(entry) => Ok(entry.get().clone()),
        Entry::Vacant(entry) => {
            let capability = entry.key().compute_capability()?.to_string().replace('.', "");
            let mut program = Program::new(SOURCE, "scale.cu")?;
            program.compile(&[&format!("--gpu-architecture=sm_{capability}")])?;
            Ok(entry.insert(Module::load(context, &program.cubin()?)?.kernel("scale")?).clone())
        }
    }
}

/// Queues the work on `stream`, on which `tensor` is ready and the result will be.
pub(crate) fn on_gpu(tensor: &Tensor, factor: f32, stream: &Stream) -> Result<Tensor> {
    let context = stream.context();
    let mut view = tensor.view_mut::<f32>(context)?;
    if view.shape().len() > MAX_AXES {
        return Err(Error::invalid_argument(format_args!("{tensor:?} has over {MAX_AXES} axes")));
    }
    let mut axes = [[1_i64; MAX_AXES], [0; MAX_AXES]];
    for (axis, (extent, stride)) in view.shape().iter().zip(view.strides()).enumerate() {
        (axes[0][axis], axes[1][axis]) = (*extent as i64, *stride as i64);
    }
    let count = view.len();
    let mut former = DeviceBuffer::<f32>::zeroed(context, count)?;
    let arguments = (&mut view, axes, count, factor, &mut former);
    // SAFETY: those are the kernel's parameters, and it keeps to the view's shape and strides.
    unsafe { stream.launch(&kernel(context)?, LaunchConfig::for_elements(count), arguments) }?;
    Tensor::new(former, tensor.shape())
}

/// # Safety
/// Nothing else may use the tensor's memory meanwhile.
pub(crate) unsafe fn on_host(tensor: &Tensor, factor: f32) -> Result<Tensor> {
    let (first, former) = (tensor.as_mut_ptr::<f32>()?, tensor.to_vec::<f32>()?);
    for offset in tensor.offsets() {
        // SAFETY: that is an element, aligned and writable, and `to_vec` found it on the host.
        unsafe { *first.offset(offset) *= factor };
    }
    Tensor::new(former, tensor.shape())
}
