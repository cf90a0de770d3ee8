use cuda_api::{cuda_api, driver::CUresult};

#[cuda_api(lib = "driver", status = CUresult)]
unsafe extern "C" {
    safe fn f0(n: u32) -> CUresult;
    safe fn f1(n: u32) -> CUresult;
    safe fn f2(n: u32) -> CUresult;
    safe fn f3(n: u32) -> CUresult;
    #[cuda_api(min_version = "twelve")]
    safe fn f4(n: u32) -> CUresult;
    safe fn f5(n: u32) -> CUresult;
    safe fn f6(n: u32) -> CUresult;
    safe fn f7(n: u32) -> CUresult;
    safe fn f8(n: u32) -> CUresult;
    safe fn f9(n: u32) -> CUresult;
}

fn main() -> cuda_api::Result<()> {
    use cuda_api::Function;

    f0(0)?;
    f1(1)?;
    f2(2)?;
    f3(3)?;
    f4(4)?;
    f5(5)?;
    f6(6)?;
    f7(7)?;
    f8(8)?;
    f9(9)?;
    assert!(f4::is_available() && f5::is_available());
    Ok(())
}
