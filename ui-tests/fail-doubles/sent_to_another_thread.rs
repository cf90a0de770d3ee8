use cuda_api::driver::{CUresult, cuInit};

fn main() {
    let double = unsafe { cuInit::fail_nth(1, CUresult(2)) };
    std::thread::spawn(move || drop(double));
}
