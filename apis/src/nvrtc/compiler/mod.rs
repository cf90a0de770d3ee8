//! Compiling for a GPU.

mod target;
pub(super) mod unit;

use std::fmt::Display;
use std::path::PathBuf;

pub use self::target::FeatureSet;
use self::target::Target;
use self::unit::Unit;
#[cfg(feature = "cache")]
use super::cache::{Cache, Location};
use super::options;
use crate::__private::Headers;
#[cfg(feature = "driver")]
use crate::driver::{self, Device};
use crate::{CodeKind, DeviceCode, Error, Result, Version};

/// Compiles CUDA C++ for one GPU, with CUDA's headers.
///
/// It gives machine code if NVRTC knows the GPU, and otherwise PTX for the newest architecture that
/// NVRTC knows and the GPU runs. With the feature `cache`, results are kept on disk.
///
/// ```no_run
/// use cuda_api::nvrtc::Compiler;
///
/// let source = "template <class T> __global__ void scale(T *x) { *x *= FACTOR; }";
/// let compiler = Compiler::for_architecture(9, 0).define("FACTOR", 3);
/// let (code, names) = compiler.compile_with_names(source, &["scale<float>"])?;
/// assert_eq!(names, ["_Z5scaleIfEvPT_"]);
/// # Ok::<(), cuda_api::Error>(())
/// ```
///
/// Making one loads nothing, and a bad setting is an error of the compilation.
#[derive(Clone, Debug)]
#[must_use]
pub struct Compiler {
    gpu: Gpu,
    features: FeatureSet,
    forces_ptx: bool,
    options: Vec<String>,
    include_directories: Vec<PathBuf>,
    headers: Vec<(String, String)>,
    file_name: String,
    #[cfg(feature = "cache")]
    cache: Cache,
}

#[derive(Clone, Copy, Debug)]
enum Gpu {
    Architecture(Version),
    #[cfg(feature = "driver")]
    Device(Device),
}

impl Compiler {
    /// For GPUs of this compute capability: 9 and 0 stand for `sm_90`. It needs no GPU or driver.
    #[inline]
    pub fn for_architecture(major: u32, minor: u32) -> Self {
        Self::new(Gpu::Architecture(Version::new(major, minor)))
    }

    /// For this GPU. Code that the installed driver would not load is refused, with the remedy.
    #[cfg(feature = "driver")]
    #[inline]
    pub fn for_device(device: Device) -> Self {
        Self::new(Gpu::Device(device))
    }

    #[inline]
    fn new(gpu: Gpu) -> Self {
        Self {
            gpu,
            features: FeatureSet::Baseline,
            forces_ptx: false,
            options: Vec::new(),
            include_directories: Vec::new(),
            headers: Vec::new(),
            file_name: "source.cu".to_owned(),
            #[cfg(feature = "cache")]
            cache: Cache::default(),
        }
    }

    /// Lets the code use instructions that later GPUs may lack, as `sm_90a` does.
    #[inline]
    pub fn feature_set(mut self, features: FeatureSet) -> Self {
        self.features = features;
        self
    }

    /// Gives PTX even where NVRTC could make machine code.
    #[inline]
    pub fn force_ptx(mut self) -> Self {
        self.forces_ptx = true;
        self
    }

    /// Adds one of NVRTC's options, such as `--use_fast_math`. It must not name an architecture.
    /// With `-dlto`, the result is LTO-IR.
    pub fn option(mut self, option: impl Into<String>) -> Self {
        self.options.push(option.into());
        self
    }

    /// Adds several [options](Self::option).
    pub fn options(self, options: impl IntoIterator<Item: AsRef<str>>) -> Self {
        options.into_iter().fold(self, |compiler, option| compiler.option(option.as_ref()))
    }

    /// Defines a macro.
    pub fn define(self, name: &str, value: impl Display) -> Self {
        self.option(format!("--define-macro={name}={value}"))
    }

    /// Defines a macro, unless an option has done so.
    #[cfg(feature = "driver")]
    pub(crate) fn define_if_new(self, name: &str, value: impl Display) -> Self {
        let defines = |option: &String| {
            let definition = ["--define-macro", "-D"].iter().find_map(|it| option.strip_prefix(it));
            definition.and_then(|it| it.trim_start_matches(['=', ' ']).split(['=', '(']).next())
                == Some(name)
        };
        if self.options.iter().any(defines) { self } else { self.define(name, value) }
    }

    /// Adds a directory to search for headers, after those added so far and before
    /// [CUDA's](super::include_directories).
    pub fn include_directory(mut self, directory: impl Into<PathBuf>) -> Self {
        self.include_directories.push(directory.into());
        self
    }

    /// Adds a header that is in memory. It replaces an earlier one of that name.
    pub fn header(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        let name = name.into();
        self.headers.retain(|(earlier, _)| *earlier != name);
        self.headers.push((name, text.into()));
        self
    }

    /// Sets what diagnostics call the source, which is otherwise `source.cu`.
    pub fn file_name(mut self, name: impl Into<String>) -> Self {
        self.file_name = name.into();
        self
    }

    /// Keeps results in this directory, and not in the user's own cache. It is created if need be.
    /// If other users can write to it, compiling is an error.
    #[cfg(feature = "cache")]
    pub fn cache_directory(mut self, directory: impl Into<PathBuf>) -> Self {
        self.cache.location = Location::Named(directory.into());
        self
    }

    /// Sets how many bytes the cache's entries may take, which is otherwise 256 MiB. Those that
    /// were unused for longest make room.
    #[cfg(feature = "cache")]
    #[inline]
    pub fn cache_limit(mut self, bytes: u64) -> Self {
        self.cache.limit = bytes;
        self
    }

    /// Neither reads nor writes a cache. It does not need the feature `cache`, since another crate
    /// in the program may turn that on.
    #[inline]
    pub fn without_cache(self) -> Self {
        Self {
            #[cfg(feature = "cache")]
            cache: Cache { location: Location::Off, ..self.cache },
            ..self
        }
    }

    /// Compiles `source`.
    ///
    /// # Errors
    /// A failed compilation carries the compiler's log. If NVRTC, the GPU and the driver do not fit
    /// together, the error [is unavailable](Error::is_unavailable) and says what to do.
    #[inline]
    pub fn compile(&self, source: &str) -> Result<DeviceCode> {
        self.compile_with_names(source, &[]).map(|(code, _)| code)
    }

    /// Like [`compile`](Self::compile), and also gives the name that the code has for each of
    /// `expressions`, in their order. An expression names a kernel or a variable, as `scale<float>`
    /// and `&counter` do, and a template in it is instantiated.
    #[inline]
    pub fn compile_with_names(
        &self,
        source: &str,
        expressions: &[&str],
    ) -> Result<(DeviceCode, Vec<String>)> {
        let given = Vec::from_iter(self.options.iter().map(String::as_str));
        options::check_for_compiler(&given)?;
        let nvrtc = super::version()?;
        let target = self.target(nvrtc)?;
        let is_for_linking = options::generate_lto_ir(&given) && !self.forces_ptx;

        let mut own = vec![target.option()];
        // This is the default from CUDA 12 on. CUDA 11's cannot compile its own libcu++.
        if nvrtc.major < 12 && !options::set_dialect(&given) {
            own.push("--std=c++17".to_owned());
        }
        for directory in &self.include_directories {
            own.push(options::include(directory).ok_or_else(|| {
                Error::invalid_argument(format_args!(
                    "the include directory {} is not UTF-8",
                    directory.display()
                ))
            })?);
        }

        let unit = Unit {
            source,
            file_name: &self.file_name,
            headers: &Vec::from_iter(self.headers.iter().map(|(name, text)| (&**name, &**text))),
            cuda_headers: Headers::find(),
            options: &Vec::from_iter(own.iter().map(String::as_str).chain(given)),
            expressions,
            kind: if is_for_linking { CodeKind::LtoIr } else { target.kind },
        };
        #[cfg(feature = "cache")]
        return self.cache.get_or_compile(&unit);
        #[cfg(not(feature = "cache"))]
        unit.compile()
    }

    #[inline]
    fn target(&self, nvrtc: Version) -> Result<Target> {
        let (gpu, driver) = match self.gpu {
            Gpu::Architecture(gpu) => (gpu, None),
            #[cfg(feature = "driver")]
            Gpu::Device(device) => (device.compute_capability()?, Some(driver::version()?)),
        };
        let mut target = Target::choose(gpu, self.features, nvrtc)?;
        if self.forces_ptx {
            target.kind = CodeKind::Ptx;
        }
        if let Some(driver) = driver {
            target.check_driver(nvrtc, driver)?;
        }
        Ok(target)
    }
}
