use std::ffi::{c_int, c_void};

use cuda_api::{ErrorSlot, Result, cuda_callback};

#[cuda_callback(returns = c_int, success = 0, on_error = |error| errors.put(error))]
unsafe fn make<T: Default>(#[user_data] errors: &ErrorSlot, #[out] made: *mut *mut T) -> Result<Box<T>> {
    errors.take()?;
    Ok(Box::default())
}

fn main() {
    let _: Option<unsafe extern "C" fn(*mut c_void, *mut *mut u8) -> c_int> = Some(make::<u8>);
    let _: c_int = unsafe { make::<u8>(std::ptr::null_mut(), std::ptr::null_mut()) };
}
