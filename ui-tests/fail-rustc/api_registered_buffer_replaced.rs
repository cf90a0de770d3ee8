use cuda_api::cufile::Registered;

fn misuse(registered: &mut Registered<Vec<u8>>) {
    registered.push(0);
}

fn main() {}
