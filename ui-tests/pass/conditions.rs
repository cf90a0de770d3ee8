#![deny(warnings)]

use cuda_api::{Function, cuda_api, driver::CUresult};

#[cuda_api(lib = "driver", status = CUresult)]
unsafe extern "C" {
    #[cfg(true)]
    #[link_name = "chosen"]
    fn twin() -> CUresult;
    #[cfg(false)]
    fn twin(unknown: NoSuchType) -> CUresult;

    #[cfg(false)]
    #[cuda_api(min_version = "a mistake that is switched off")]
    fn absent() -> CUresult;

    #[cfg_attr(true, cuda_api(min_version = "12.2"), link_name = "renamed")]
    #[cfg_attr(false, cuda_api(max_version = "12"))]
    #[cfg_attr(true, cfg_attr(true, doc = "nested"))]
    fn conditional(#[cfg(false)] gone: NoSuchType, #[cfg_attr(true, out)] n: *mut u32) -> CUresult;

    #[cfg_attr(true, cfg(false))]
    fn conditional() -> CUresult;
}

#[cfg_attr(true, cuda_api(lib = "nvrtc", status = none))]
#[cfg_attr(true, cuda_api(max_version = "12"))]
unsafe extern "C" fn inside_cfg_attr();

fn main() {
    assert_eq!(twin::symbol().name(), "chosen");
    assert_eq!(format!("{:?}", conditional::symbol()), "renamed (driver, 12.2 or later)");
    assert_eq!(format!("{:?}", inside_cfg_attr::symbol()), "inside_cfg_attr (nvrtc, 12.x or earlier)");
    let _: unsafe fn() -> cuda_api::Result<u32> = conditional;
    let _: [unsafe fn() -> cuda_api::Result<()>; 2] = [twin, inside_cfg_attr];
}
