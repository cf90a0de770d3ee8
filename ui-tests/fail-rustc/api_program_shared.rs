use cuda_api::nvrtc::Program;

fn misuse(program: &Program) {
    std::thread::scope(|scope| drop(scope.spawn(|| program.log())));
}

fn main() {}
