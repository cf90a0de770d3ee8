//! What the cache saves: `cargo bench -p cuda-api-tests --bench compile_cache`.
//!
//! Compiling and finding the result take turns in one process, and each figure is a median.

#[cfg(not(target_os = "linux"))]
fn main() {
    eprintln!("this benchmark uses the wheels for Linux");
}

#[cfg(target_os = "linux")]
fn main() -> cuda_api::Result<()> {
    use std::time::Instant;

    use cuda_api::Search;
    use cuda_api::libraries::NVRTC;
    use cuda_api::nvrtc::Compiler;
    use cuda_api_tests::wheels;

    const ROUNDS: usize = 11;
    const SOURCE: &str = "#include <cub/block/block_reduce.cuh>
        template <class T> __global__ void sum(const T *x, T *total) {
            using Reduce = cub::BlockReduce<T, 256>;
            __shared__ typename Reduce::TempStorage storage;
            T part = Reduce(storage).Sum(x[blockIdx.x * 256 + threadIdx.x]);
            if (threadIdx.x == 0) atomicAdd(total, part);
        }";

    let root = tempfile::tempdir()?;
    wheels::install(wheels::WITH_HEADERS, "13.0", root.path());
    // SAFETY: the files there are NVIDIA's.
    unsafe { Search::of(&NVRTC).directory(root.path().join("nvidia/cu13/lib")).exclusive() }
        .apply()?;

    let headers = root.path().join("headers");
    std::fs::create_dir(&headers)?;
    for number in 0..100 {
        let text = "__device__ inline int f(int x);\n".repeat(320);
        std::fs::write(headers.join(format!("{number}.cuh")), text)?;
    }

    let plain = Compiler::for_architecture(9, 0).cache_directory(root.path().join("cache"));
    let with_headers = plain.clone().include_directory(headers);
    println!("| include directories | compiling | a hit | ratio |\n|---|---|---|---|");
    for (title, cached) in [("none", plain), ("100 files, 1 MB in all", with_headers)] {
        let compilers = [cached.clone().without_cache(), cached];
        let mut times = [Vec::new(), Vec::new()];
        // The first round loads NVRTC and fills the cache.
        for round in 0..=ROUNDS {
            for (compiler, times) in compilers.iter().zip(&mut times) {
                let start = Instant::now();
                compiler.compile_with_names(SOURCE, &["sum<float>"])?;
                times.extend((round > 0).then(|| start.elapsed()));
            }
        }
        let [compiling, hit] = times.map(|mut times| {
            times.sort();
            times[ROUNDS / 2].as_secs_f64() * 1e3
        });
        println!("| {title} | {compiling:.0} ms | {hit:.2} ms | {:.0} |", compiling / hit);
    }
    Ok(())
}
