use cuda_api::driver::cuInit;

fn main() {
    let _double = unsafe { cuInit::fail_nth(1, 2) };
}
