//! C sources that several tests build on.

use cuda_api::Library;

/// A runtime with the functions that have several ABIs. It needs one release's headers.
pub const CUDART_FORMS: &str = include_str!("cudart_forms.c");

/// cuFile for the simulated driver, which objects if a registration ends at the wrong time.
pub const CUFILE: &str = include_str!("cufile.c");

/// To be preloaded: it lets cuFile open on a kernel that has no `/proc/modules`.
pub const PROC_MODULES: &str = include_str!("proc_modules.c");

/// The `int` that a loaded fake exports as `name`, through which a test steers or watches it.
pub fn knob(library: &'static Library, name: &str) -> &'static std::sync::atomic::AtomicI32 {
    let address = library.load().unwrap().exports().address(name).unwrap();
    // SAFETY: the fake defines an `int` of this name, and is never unloaded.
    unsafe { address.cast().as_ref() }
}
