//! Versions and statuses that would take a GPU, or gigabytes of wheels, to meet for real.

use std::ptr::null_mut;

use cuda_api::libraries::{CUDNN, CUSOLVERMG};
use cuda_api::{ErrorKind, Function, Outcome, Status};
use cuda_api::{cublas, cublaslt, cudnn, cusolvermg, cutensor, nccl};
use cuda_api_tests::Case;

#[test]
fn cublas_is_gated_by_the_toolkit_that_it_came_with() {
    // cuBLAS 12.4.5 is CUDA 12.4's. Grouped GemmEx came with 12.5.
    let source = "int cublasGetProperty(int i, int *to) { *to = (int[]){12, 4, 5}[i]; return 0; }
                  void cublasSgemm_v2_64(void) {} void cublasGemmGroupedBatchedEx(void) {}";
    Case::new().fake("libcublas.so.12", source).run(|_| {
        assert!(cublas::cublasSgemm_v2_64::is_available());
        let error = cublas::cublasGemmGroupedBatchedEx::resolve().err().unwrap();
        assert!(error.to_string().contains("needs CUDA 12.5 or later"), "{error}");
    });
}

#[test]
fn cublaslt_explains_a_status_without_cublas() {
    let source = r#"int cublasLtCreate(void *handle) { return 15; }
                    const char *cublasLtGetStatusString(int status) { return "not here"; }"#;
    Case::new().fake("libcublasLt.so.13", source).run(|_| {
        // SAFETY: the fake ignores its argument.
        let error = unsafe { cublaslt::cublasLtCreate(null_mut()) }.unwrap_err();
        assert_eq!(
            error.to_string(),
            "cublasLtCreate failed: CUBLAS_STATUS_NOT_SUPPORTED (15): not here"
        );
        assert!(error.is_unavailable());
    });
}

#[test]
fn cusolvermg_is_a_file_of_its_own() {
    Case::new().fake("libcusolverMg.so.12", "void cusolverMgCreate(void) {}").run(|_| {
        assert!(cusolvermg::cusolverMgCreate::is_available());
        assert_eq!(CUSOLVERMG.load().unwrap().version().cuda_release().major(), Some(13));
        assert!(!cuda_api::cusolver::cusolverDnCreate::is_available());
    });
}

#[test]
fn nccl_counts_its_own_releases_and_may_be_in_progress() {
    let source = "int ncclGetVersion(int *to) { *to = 21705; return 0; }
                  int ncclGroupEnd(void) { return 7; } void ncclCommSplit(void) {}";
    Case::new().fake("libnccl.so.2", source).run(|_| {
        // SAFETY: it takes nothing.
        let outcome = unsafe { nccl::ncclGroupEnd() }.unwrap();
        assert_eq!(outcome, Outcome::Accepted(nccl::ncclResult_t::ncclInProgress));
        let error = nccl::ncclCommSplit::resolve().err().unwrap();
        assert!(error.to_string().contains("needs NCCL 2.18 or later"), "{error}");
    });
}

#[test]
fn cudnn_gets_its_own_parts_and_not_those_on_the_loaders_path() {
    let main = r#"#include <dlfcn.h>
        unsigned long cudnnGetVersion(void) { return 90700; }
        int cudnnCreate(void *handle) {
            return *(int *)dlsym(dlopen("libcudnn_ops.so.9", RTLD_NOW), "status");
        }"#;
    let case = Case::new().fake("libcudnn_ops.so.9", "int status = 1002;").prepare(|root| {
        root.fake("own/libcudnn.so.9", main);
        root.fake("own/libcudnn_graph.so.9", "int graph;");
        root.fake("own/libcudnn_ops.so.9", "int status = 0;");
    });
    case.path("CUDA_API_PATH", "own").run(|_| {
        // SAFETY: the fake ignores its argument.
        unsafe { cudnn::cudnnCreate(null_mut()) }.unwrap();
        assert_eq!(CUDNN.load().unwrap().version().gated().to_string(), "9.7");
    });
}

/// The real one does abort there.
#[test]
fn cudnn_without_its_graph_library_is_not_asked_for_its_version() {
    let source = "void cudnnGetVersion(void) { __builtin_abort(); }";
    Case::new().fake("libcudnn.so.9", source).run(|_| {
        let error = CUDNN.load().unwrap_err().to_string();
        assert!(error.contains("libcudnn_graph.so.9 is not beside it"), "{error}");
    });
}

#[test]
fn each_of_cudnns_unsupported_statuses_means_unavailable() {
    let is_unavailable =
        |code| cudnn::cudnnStatus_t(code).into_result().unwrap_err().is_unavailable();
    assert_eq!(
        [2000, 3000, 3007, 3999, 4000].map(is_unavailable),
        [false, true, true, true, false]
    );
}

#[test]
fn a_compute_descriptor_is_the_variables_value() {
    let source = "unsigned long cutensorGetVersion(void) { return 20002; }
                  void *const CUTENSOR_COMPUTE_DESC_32F = (void *)32;";
    Case::new().fake("libcutensor.so.2", source).run(|_| {
        assert_eq!(cutensor::CUTENSOR_COMPUTE_DESC_32F().unwrap().addr(), 32);
        let error = cutensor::CUTENSOR_COMPUTE_DESC_8XINT8().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::SymbolNotFound);
    });
}
