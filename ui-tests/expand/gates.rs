#[cuda_api(lib = "nvjitlink", status = nvJitLinkResult, crate = gpu::cuda)]
unsafe extern "C" {
    #[cuda_api(min_version = "12", max_version = "12", gate = strict)]
    #[cuda_api(alternatives("__nvJitLinkComplete_12_0"))]
    #[link_name = "nvJitLinkComplete"]
    pub fn complete(handle: nvJitLinkHandle) -> nvJitLinkResult;

    #[cuda_api(lib = crate::ACME, min_version = "2.1", max_version = "3.4", gate = advisory)]
    pub fn acmeRun() -> nvJitLinkResult;
}
