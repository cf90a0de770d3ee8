//! Launches on the simulator: what a declared kernel checks, and what a refusal says.

#![cfg(target_os = "linux")]

use cuda_api::driver::*;
use cuda_api::{Result, cuda_api};
use cuda_api_tests::simulator::{self, calls, context};
use cuda_api_tests::{Case, CountingAllocator};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

const WIDTH: usize = 3;

#[cuda_api(kernels = Ops)]
unsafe extern "C" {
    safe fn accumulate(#[slice(len = n)] to: *mut u32, #[slice(len = n)] from: *const u32, n: u32);
    safe fn scale(#[slice(len = n, optional)] values: *mut f32, by: f32, n: u8);

    /// The value doubles as a number of rows.
    #[link_name = "fill"]
    #[launch(block = [32, 2], grid = rows.div_ceil(2), shared = block.x * size_of::<f32>())]
    fn fill_rows(
        #[slice(len = rows * (WIDTH - 1) * config)] stream: *mut u32,
        rows: i32,
        config: u32,
    );

    #[link_name = "accumulate"]
    #[launch(cluster = 2, cooperative)]
    safe fn in_pairs(#[slice(len = n)] to: *mut u32, #[slice(len = n)] from: *const u32, n: u32);
}

fn loaded(body: impl FnOnce(Ops, Stream)) {
    Case::new().simulated().run(|_| {
        simulator::reset(0);
        simulator::hold();
        simulator::punish_races();
        let module = Module::load(&context(0), &simulator::kernels()).unwrap();
        // SAFETY: these are the simulator's kernels.
        body(unsafe { Ops::from_module(&module) }.unwrap(), module.context().stream().unwrap());
        drop(module);
        simulator::finish(&[]);
    });
}

fn refusal(result: Result<()>) -> String {
    result.unwrap_err().to_string()
}

fn four() -> LaunchConfig {
    LaunchConfig::for_elements(4)
}

#[test]
fn views_pass_their_addresses_and_lengths_in_order() {
    loaded(|ops, stream| {
        let other = stream.context().stream().unwrap();
        let (x, mut y) =
            (other.alloc_from(&[1, 2, 3, 4]).unwrap(), stream.alloc_zeroed(4).unwrap());
        ops.accumulate(&stream, four(), y.slice_mut(..2), x.slice(2..)).unwrap();
        ops.accumulate(&other, four(), &mut y, &x).unwrap();
        assert_eq!(y.to_vec().unwrap(), [4, 6, 3, 4]);
    });
}

#[test]
fn what_a_kernel_only_reads_makes_no_stream_wait() {
    loaded(|ops, stream| {
        let (weights, other) =
            (stream.alloc_zeroed(4).unwrap(), stream.context().stream().unwrap());
        let mut sums = [&stream, &other].map(|it| it.alloc_zeroed(4).unwrap());
        for _ in 0..5 {
            ops.accumulate(&stream, four(), &mut sums[0], &weights).unwrap();
            ops.accumulate(&other, four(), &mut sums[1], &weights).unwrap();
        }
        assert_eq!(calls("cuStreamWaitEvent"), 1);
    });
}

#[test]
fn an_optional_buffer_may_be_absent() {
    loaded(|ops, stream| {
        let mut values = stream.alloc_from(&[1.0, 1.0]).unwrap();
        ops.scale(&stream, four(), None, 9.0).unwrap();
        ops.scale(&stream, four(), Some(&mut values), 0.5).unwrap();
        ops.scale(&stream, four(), values.slice_mut(1..), 4.0).unwrap();
        ops.scale(&stream, four(), &mut values.get_mut(3..), 9.0).unwrap();
        assert_eq!(values.to_vec().unwrap(), [0.5, 2.0]);
    });
}

#[test]
fn a_declaration_can_require_a_launchs_options() {
    loaded(|ops, stream| {
        let (x, mut y) = (stream.alloc_from(&[7]).unwrap(), stream.alloc_zeroed(1).unwrap());
        let mut launch = |config| ops.in_pairs(&stream, config, &mut y, &x);
        let pairs = LaunchConfig::new([2, 1, 1], [1; 3]).with_cluster([2, 1, 1]);
        assert!(refusal(launch(four())).ends_with("needs a cluster of [2, 1, 1], not [1, 1, 1]"));
        assert!(refusal(launch(pairs)).ends_with("needs a cooperative launch"));
        launch(pairs.cooperative()).unwrap();
        assert_eq!(y.to_vec().unwrap(), [7]);
    });
}

#[test]
fn wrong_lengths_shapes_and_contexts_launch_nothing() {
    loaded(|ops, stream| {
        let (x, mut y) = (stream.alloc::<u32>(300).unwrap(), stream.alloc::<u32>(300).unwrap());
        assert_eq!(
            refusal(ops.accumulate(&stream, four(), &mut y, x.slice(1..))),
            "the kernel `accumulate` needs `to` and `from` equally long, not 300 and 299"
        );
        assert_eq!(
            refusal(ops.scale(&stream, four(), y.cast_mut().unwrap(), 1.0)),
            "the kernel `scale` takes `n` as u8, which cannot hold 300"
        );
        let elsewhere = context(1).stream().unwrap();
        assert!(
            refusal(ops.accumulate(&elsewhere, four(), &mut y, &x))
                .ends_with("are in different contexts")
        );
        let far = elsewhere.alloc(300).unwrap();
        assert!(
            refusal(ops.accumulate(&stream, four(), &mut y, &far))
                .ends_with("`from`, which is in another context")
        );

        let right = LaunchConfig::new([2, 1, 1], [32, 2, 1]).with_shared_memory(128);
        // SAFETY: it writes `columns` elements at most, which the checks leave room for.
        let mut fill = |config, rows, columns| unsafe {
            ops.fill_rows(&stream, config, y.slice_mut(..30), rows, columns)
        };
        for (result, problem) in [
            (
                fill(right, 3, 4),
                "`rows * (WIDTH - 1) * config` = 24 elements in `stream`, which has 30",
            ),
            (
                fill(right, -3, 5),
                "`rows * (WIDTH - 1) * config`, which is negative, overflows or divides by zero",
            ),
            (fill(four(), 3, 5), "a block of [32, 2, 1], not [256, 1, 1]"),
            (fill(right, 5, 3), "a grid of [3, 1, 1], not [2, 1, 1]"),
            (
                fill(right.with_shared_memory(127), 3, 5),
                "128 bytes of dynamic shared memory, not 127",
            ),
        ] {
            assert_eq!(refusal(result), format!("the kernel `fill_rows` needs {problem}"));
        }
        assert_eq!(calls("cuLaunchKernel"), 0);
        fill(right, 3, 5).unwrap();
    });
}

#[test]
fn a_length_that_overflows_is_refused() {
    #[cuda_api(kernels = Huge)]
    unsafe extern "C" {
        fn accumulate(#[slice(len = from * from)] to: *mut u32, from: u64, n: u32);
    }
    loaded(|ops, stream| {
        // SAFETY: the sizes are right, and the call is refused.
        let result = unsafe {
            Huge::from_module(ops.module()).unwrap().accumulate(
                &stream,
                four(),
                &mut stream.alloc(0).unwrap(),
                1 << 32,
                0,
            )
        };
        assert!(refusal(result).contains("overflows"));
    });
}

#[test]
fn a_module_with_other_sizes_is_refused() {
    #[cuda_api(kernels = Wide)]
    unsafe extern "C" {
        fn spin(nanoseconds: usize);
    }
    #[cuda_api(kernels = Few)]
    unsafe extern "C" {
        fn fill(values: *mut u32);
    }
    loaded(|ops, _| {
        // SAFETY: neither is ever called.
        let (wide, few) =
            unsafe { (Wide::from_module(ops.module()), Few::from_module(ops.module())) };
        assert_eq!(
            refusal(wide.map(drop)),
            "the kernel `spin` takes 4 bytes where `nanoseconds: usize` is declared, which has 8"
        );
        assert_eq!(
            refusal(few.map(drop)),
            "the kernel `fill` takes 3 parameters, and is declared with 1"
        );
        let log = ops.module().kernel("absent").unwrap_err().log().unwrap().to_owned();
        assert!(log.ends_with("unless it is declared `extern \"C\"`"), "{log}");
    });
}

#[test]
fn a_refused_launch_names_the_kernel_the_value_and_the_limit() {
    loaded(|ops, stream| {
        let mut values = stream.alloc::<f32>(4).unwrap();
        let mut launch = |config| ops.scale(&stream, config, &mut values, 1.0);
        for (config, cause) in [
            (LaunchConfig::new([1; 3], [2048, 1, 1]), "2048 threads in a block: its limit is 1024"),
            (
                LaunchConfig::new([0, 1, 1], [1; 3]),
                "a grid of [0, 1, 1]: x must be from 1 to 2147483647",
            ),
            (
                four().with_shared_memory(300_000),
                "300000 bytes of dynamic shared memory: its limit is 204800",
            ),
        ] {
            let error = launch(config).unwrap_err();
            assert_eq!(error.status(), Some(CUresult::CUDA_ERROR_INVALID_VALUE));
            assert_eq!(
                error.log().unwrap(),
                format!("the kernel `scale` cannot be launched with {cause}")
            );
        }
        launch(four().with_shared_memory(100 << 10)).unwrap();
    });
}

#[cfg(debug_assertions)]
#[test]
fn a_debug_build_compares_the_sizes_of_an_untyped_launch() {
    loaded(|ops, stream| {
        let (scale, values) = (ops.kernel_named("scale").unwrap(), stream.alloc::<f32>(4).unwrap());
        // SAFETY: both launches are refused.
        let (wide, few) = unsafe {
            (
                stream.launch(scale, four(), (&values, 0.5, 4_u8)),
                stream.launch(scale, four(), (&values,)),
            )
        };
        assert_eq!(
            refusal(wide),
            "the kernel `scale` takes 4 bytes for argument 2, and was given 8"
        );
        assert_eq!(refusal(few), "the kernel `scale` takes 3 arguments, and was given 1");
    });
}

#[test]
fn no_launch_allocates() {
    loaded(|ops, stream| {
        let (x, mut y) = (stream.alloc_from(&[1; 4]).unwrap(), stream.alloc_zeroed(4).unwrap());
        let kernel = ops.kernel_named("accumulate").unwrap();
        // The first call of a function looks it up.
        ops.scale(&stream, four().with_priority(-1), None, 1.0)
            .and(ops.scale(&stream, four(), None, 1.0))
            .unwrap();
        let allocations = CountingAllocator::count(|| {
            ops.accumulate(&stream, four().with_priority(-1), &mut y, &x).unwrap();
            let (mut list, from) = (ArgumentList::new(), OrNull(Some(x.slice(2..))));
            // SAFETY: these are its parameters, and both have two elements.
            unsafe {
                stream.launch(kernel, four(), list.push(&y).push(&from).push(&ByValue(2_u32)))
            }
            .unwrap();
        });
        assert_eq!((allocations, y.to_vec().unwrap()), (0, vec![2, 2, 1, 1]));
    });
}
