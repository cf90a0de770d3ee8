//! Declared kernels, and each option of a launch.

use std::fmt::Write;

use cuda_api::cuda_api;
use cuda_api::driver::*;
use cuda_api::nvrtc::Compiler;

use crate::context;

#[derive(Clone, Copy)]
#[repr(C)]
struct Padded {
    flag: bool,
    value: f64,
}

const SOURCE: &str = r#"
#include <cooperative_groups.h>
struct Padded { bool flag; double value; };
struct alignas(64) Map { unsigned long long opaque[16]; };
__constant__ int table[4];
__device__ int total;

__global__ void add(const float *x, float *y, size_t n) {
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    if (i < n) y[i] += x[i];
}
__global__ void kinds(double *out, bool flag, Padded padded, float half, const float *bias, const __grid_constant__ Map map, const float *raw) {
    out[0] = flag, out[1] = padded.flag ? padded.value : 0, out[2] = half, out[3] = bias ? *bias : -1;
    out[4] = map.opaque[15], out[5] = *raw;
}
__global__ void reverse(int *x, unsigned n) {
    extern __shared__ int copy[];
    for (unsigned i = threadIdx.x; i < n; i += blockDim.x) copy[i] = x[i];
    __syncthreads();
    for (unsigned i = threadIdx.x; i < n; i += blockDim.x) x[i] = copy[n - 1 - i];
}
__global__ void rotate(int *x) {
    int next = x[(blockIdx.x + 1) % gridDim.x];
    cooperative_groups::this_grid().sync();
    x[blockIdx.x] = next;
}
__global__ void neighbour(unsigned *out) {
    __shared__ unsigned mine;
    auto cluster = cooperative_groups::this_cluster();
    mine = blockIdx.x;
    cluster.sync();
    out[blockIdx.x] = *cluster.map_shared_rank(&mine, (cluster.block_rank() + 1) % cluster.num_blocks());
    cluster.sync();
}
// The first sees the second's flag only if the two overlap.
__global__ void first(volatile int *flags) {
    asm volatile("griddepcontrol.launch_dependents;");
    for (long long end = clock64() + 200000000; !flags[0] && clock64() < end;) {}
    flags[1] = flags[0];
}
__global__ void second(volatile int *flags) {
    flags[0] = 1;
    asm volatile("griddepcontrol.wait;");
}
__global__ void sum_table() { total = table[0] + table[1] + table[2] + table[3]; }
"#;

#[cuda_api(kernels = Ops, source = SOURCE)]
unsafe extern "C" {
    safe fn add(#[slice(len = n)] x: *const f32, #[slice(len = n)] y: *mut f32, n: usize);
    fn kinds(
        out: *mut f64,
        flag: bool,
        padded: Padded,
        half: f32,
        #[slice(optional)] bias: *const f32,
        map: CUtensorMap,
        #[raw] raw: *const f32,
    );
    #[launch(grid = 1, shared = n * 4)]
    safe fn reverse(#[slice(len = n)] x: *mut i32, n: u32);
    #[launch(cooperative, block = 1)]
    safe fn rotate(#[slice(len = grid.x)] x: *mut i32);
    #[launch(block = 1)]
    safe fn neighbour(#[slice(len = grid.x)] out: *mut u32);
    safe fn first(#[slice(len = 2)] flags: *mut i32);
    safe fn second(#[slice(len = 2)] flags: *mut i32);
    safe fn sum_table();
}

const ONE: LaunchConfig = LaunchConfig::new([1; 3], [1; 3]);

fn blocks(count: u32) -> LaunchConfig {
    LaunchConfig::new([count, 1, 1], [1; 3])
}

fn loaded() -> (Ops, Stream) {
    let context = context();
    (Ops::compile(&context).unwrap(), context.stream().unwrap())
}

#[test]
#[ignore = "needs a GPU of compute capability 9.0"]
fn the_everyday_program() -> cuda_api::Result<()> {
    let (ops, stream) = loaded();
    let x = stream.alloc_from(&[1.0, 2.0, 3.0, 4.0])?;
    let mut y = stream.alloc_zeroed::<f32>(4)?;
    ops.add(&stream, LaunchConfig::for_elements(2), x.slice(2..), y.slice_mut(..2))?;
    ops.add(&stream, LaunchConfig::for_elements(4), &x, &mut y)?;
    assert_eq!(y.to_vec()?, [4.0, 6.0, 3.0, 4.0]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU of compute capability 9.0"]
fn every_kind_of_argument_arrives() -> cuda_api::Result<()> {
    let (ops, stream) = loaded();
    let (mut out, bias) = (stream.alloc::<f64>(6)?, stream.alloc_from(&[7.0_f32])?);
    let (padded, mut map) = (Padded { flag: true, value: 2.5 }, CUtensorMap::default());
    map.opaque[15] = 99;
    let raw = bias.raw_on(&stream)? as *const f32;
    // SAFETY: these are its parameters, and it stays within them.
    unsafe {
        ops.kinds(&stream, ONE, &mut out, true, padded, 0.5, Some(&bias), map, raw)?;
        assert_eq!(out.to_vec()?, [1.0, 2.5, 0.5, 7.0, 99.0, 7.0]);
        let absent = OrNull(None::<&DeviceBuffer<f32>>);
        let arguments = (
            &mut out,
            ByValue(false),
            ByValue(padded),
            1.5_f32,
            absent,
            ByValue(map),
            ByValue(raw),
        );
        stream.launch(ops.kernel_named("kinds").unwrap(), ONE, arguments)?;
    }
    assert_eq!(out.to_vec()?, [0.0, 2.5, 1.5, -1.0, 99.0, 7.0]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU of compute capability 9.0"]
fn each_option_has_its_effect() -> cuda_api::Result<()> {
    let (ops, stream) = loaded();
    let values = Vec::from_iter(0..25_600);
    let mut x = stream.alloc_from(&values)?;
    ops.reverse(&stream, LaunchConfig::for_elements(1).with_shared_memory(100 << 10), &mut x)?;
    assert!(x.to_vec()?.iter().rev().eq(&values));

    let mut ring = stream.alloc_from(&[1, 2, 3])?;
    assert!(
        ops.rotate(&stream, blocks(3), &mut ring)
            .unwrap_err()
            .to_string()
            .ends_with("a cooperative launch")
    );
    ops.rotate(&stream, blocks(3).cooperative(), &mut ring)?;
    assert_eq!(ring.to_vec()?, [2, 3, 1]);

    let mut ranks = stream.alloc(4)?;
    ops.neighbour(&stream, blocks(4).with_cluster([2, 1, 1]), &mut ranks)?;
    assert_eq!(ranks.to_vec()?, [1, 0, 3, 2]);

    for (config, overlaps) in [(ONE, 0), (ONE.programmatic(), 1)] {
        let mut flags = stream.alloc_zeroed(2)?;
        ops.first(&stream, ONE, &mut flags)?;
        ops.second(&stream, config, &mut flags)?;
        assert_eq!(flags.to_vec()?, [1, overlaps]);
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU of compute capability 9.0"]
fn a_launchs_priority_reaches_the_driver() -> cuda_api::Result<()> {
    let (ops, stream) = loaded();
    let (raw, mut value) = (stream.as_raw(), CUlaunchAttributeValue::default());
    let (mut graph, mut node, mut count) = (std::ptr::null_mut(), std::ptr::null_mut(), 1);
    // SAFETY: the handles and the outputs are live, and the attribute is a priority.
    let priority = stream.context().run(|| unsafe {
        cuStreamBeginCapture_v2(raw, CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL)?;
        ops.sum_table(&stream, ONE.with_priority(-2))?;
        cuStreamEndCapture(raw, &raw mut graph)?;
        cuGraphGetNodes(graph, &raw mut node, &raw mut count)?;
        cuGraphKernelNodeGetAttribute(
            node,
            CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_PRIORITY,
            &raw mut value,
        )?;
        cuGraphDestroy(graph).map(|()| value.priority)
    })?;
    assert_eq!(priority, -2);
    Ok(())
}

#[test]
#[ignore = "needs a GPU of compute capability 9.0"]
fn a_refused_launch_says_why() -> cuda_api::Result<()> {
    let (ops, stream) = loaded();
    for (config, cause) in [
        (
            LaunchConfig::new([1; 3], [2048, 1, 1]),
            "with 2048 threads in a block: its limit is 1024",
        ),
        (
            LaunchConfig::new([1; 3], [1, 1, 65]),
            "with a block of [1, 1, 65]: z must be from 1 to 64",
        ),
        (blocks(0), "with a grid of [0, 1, 1]: x must be from 1 to 2147483647"),
        (
            ONE.with_shared_memory(1 << 20),
            "with 1048576 bytes of dynamic shared memory: its limit is ",
        ),
        (
            blocks(3).with_cluster([2, 1, 1]),
            "in clusters of [2, 1, 1], which do not divide the grid of [3, 1, 1]",
        ),
        (
            blocks(16).with_cluster([16, 1, 1]),
            "with 16 blocks in a cluster: without `ALLOWS_LARGE_CLUSTERS`",
        ),
        (ONE.with_cluster([1, 0, 1]), "in clusters of [1, 0, 1], which do not divide"),
        (blocks(1 << 20).cooperative(), "cooperatively with 1048576 blocks: "),
    ] {
        let error = ops.sum_table(&stream, config).unwrap_err();
        let expected = format!("the kernel `sum_table` cannot be launched {cause}");
        assert!(error.log().is_some_and(|log| log.starts_with(&expected)), "{error}");
    }
    ops.kernel_named("sum_table").unwrap().set(Kernel::ALLOWS_LARGE_CLUSTERS, 1)?;
    ops.sum_table(&stream, blocks(16).with_cluster([16, 1, 1]))?;
    stream.synchronize()
}

#[test]
#[ignore = "needs a GPU of compute capability 9.0"]
fn kernels_have_attributes_and_modules_have_variables() -> cuda_api::Result<()> {
    let (ops, stream) = loaded();
    let (add, neighbour) =
        (ops.kernel_named("add").unwrap(), ops.kernel_named("neighbour").unwrap());
    assert!(add.get(Kernel::REGISTERS)? > 0 && neighbour.get(Kernel::STATIC_SHARED_MEMORY)? >= 4);
    add.set(Kernel::PREFERRED_SHARED_MEMORY_CARVEOUT, 100)?;
    assert_eq!(add.get(Kernel::PREFERRED_SHARED_MEMORY_CARVEOUT)?, 100);
    assert_eq!(
        (add.blocks_per_multiprocessor(1024, 0)?, add.blocks_per_multiprocessor(32, 100 << 10)?),
        (2, 2)
    );
    let config = add.config_for_elements(5000)?;
    assert!(
        config.block[0] == add.suggested_block_size(0)? && config.grid[0] * config.block[0] >= 5000
    );

    // SAFETY: they hold plain numbers.
    let (mut table, total) =
        unsafe { (ops.module().global::<i32>("table")?, ops.module().global::<i32>("total")?) };
    // SAFETY: it is refused.
    let too_wide = unsafe { ops.module().global::<i64>("total") };
    assert!(too_wide.unwrap_err().to_string().contains("no whole number"));
    table.write(0, &[1, 2, 3, 4])?;
    ops.sum_table(&stream, ONE)?;
    drop((ops, table));
    stream.synchronize()?;
    assert_eq!(total.to_vec()?, [10]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_module_from_elsewhere_has_its_sizes_compared_and_takes_many_arguments() -> cuda_api::Result<()>
{
    #[cuda_api(kernels = Narrow)]
    unsafe extern "C" {
        fn one(n: i32);
    }
    let (context, mut parameters, mut sum) = (context(), String::new(), String::new());
    for index in 0..70 {
        write!(parameters, ", int a{index}").and(write!(sum, " + a{index}")).unwrap();
    }
    let source = format!(
        r#"extern "C" {{ __global__ void one(size_t) {{}} __global__ void many(int *out{parameters}) {{ *out = 0{sum}; }} }}"#
    );
    let module =
        Module::load(&context, &Compiler::for_device(context.device()?).compile(&source)?)?;
    // SAFETY: it is never called.
    let error = unsafe { Narrow::from_module(&module) }.unwrap_err();
    assert_eq!(
        error.to_string(),
        "the kernel `one` takes 8 bytes where `n: i32` is declared, which has 4"
    );

    let (stream, numbers) = (context.stream()?, Vec::from_iter(1..=70));
    let (out, mut list) = (stream.alloc::<i32>(1)?, ArgumentList::new());
    numbers.iter().fold(list.push(&out), |list, number: &i32| list.push(number));
    // SAFETY: these are its parameters.
    unsafe { stream.launch(&module.kernel("many")?, ONE, &list) }?;
    assert_eq!(out.to_vec()?, [2485]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_compilers_define_takes_the_place_of_the_declarations() -> cuda_api::Result<()> {
    #[cuda_api(
        kernels = Constants,
        source = "__global__ void store(int *out) { out[0] = FIRST, out[1] = SECOND; }",
        defines(FIRST = 1, SECOND = 2)
    )]
    unsafe extern "C" {
        safe fn store(#[slice(len = 2)] out: *mut i32);
    }
    let context = context();
    let compiler = Compiler::for_device(context.device()?).define("SECOND", 3);
    // SAFETY: the define changes only a value that is stored.
    let constants = unsafe { Constants::compile_with(&context, &compiler) }?;
    let (stream, mut out) = (context.stream()?, DeviceBuffer::<i32>::zeroed(&context, 2)?);
    constants.store(&stream, ONE, &mut out)?;
    stream.synchronize()?;
    assert_eq!(out.to_vec()?, [1, 3]);
    Ok(())
}

#[cfg(feature = "math")]
#[test]
#[ignore = "needs a GPU"]
fn half_types_pass() -> cuda_api::Result<()> {
    use half::{bf16, f16};

    #[cuda_api(kernels = Halves, source = "#include <cuda_fp16.h>\n#include <cuda_bf16.h>
        __global__ void mix(__half *out, __half a, const __nv_bfloat16 *b) { *out = float(a) + float(*b); }")]
    unsafe extern "C" {
        safe fn mix(#[slice(len = 1)] out: *mut f16, a: f16, #[slice(len = 1)] b: *const bf16);
    }
    let context = context();
    let (stream, mut out) = (Stream::new(&context)?, DeviceBuffer::<f16>::zeroed(&context, 1)?);
    let b = stream.alloc_from(&[bf16::from_f32(2.0)])?;
    Halves::compile(&context)?.mix(&stream, ONE, &mut out, f16::from_f32(0.5), &b)?;
    assert_eq!(out.to_vec()?, [f16::from_f32(2.5)]);
    Ok(())
}
