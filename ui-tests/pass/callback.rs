#![deny(warnings, clippy::pedantic)]

use std::ffi::{c_int, c_void};
use std::io;
use std::ptr::null_mut;

mod renamed {
    pub(crate) use cuda_api as inner;
}

/// Nothing that the expansion needs is in scope under its usual name.
#[allow(dead_code, non_snake_case)]
mod shadowed {
    struct Result;
    fn Ok() {}
    mod core {}
    mod std {}

    #[cuda_api::cuda_callback(crate = crate::renamed::inner, returns = u8, failure = 0, on_error = drop)]
    pub(crate) unsafe fn sum(
        mut returned: u8,
        r#type: u8,
        _: u8,
        #[out] r#ref: *mut u8,
    ) -> cuda_api::Result<(u8, u8)> {
        returned += r#type;
        return cuda_api::Result::Ok((returned, 1));
    }
}

struct Counter(cuda_api::ErrorSlot<io::Error>);

impl Counter {
    #[cuda_api::cuda_callback(on_error = |error| this.0.put(error))]
    unsafe extern "system" fn tick<T>(#[user_data] this: &Self) -> io::Result<()>
    where
        T: Default + ToString,
    {
        #![allow(unused_variables)]
        let unused = 0;
        Err(io::Error::other(T::default().to_string()))
    }
}

macro_rules! constant {
    ($name:ident, $ty:ty, $pointer:ty, $value:expr) => {
        #[cfg_attr(all(), cuda_api::cuda_callback(returns = $ty, success = $value, failure = -1, on_error = drop))]
        unsafe fn $name(#[out] out: $pointer) -> cuda_api::Result<$ty> {
            Ok($value)
        }
    };
}

constant!(three, c_int, *mut c_int, 3);

fn main() {
    let (counter, mut byte, mut int) = (Counter(cuda_api::ErrorSlot::new()), 0, 0);
    let tick: unsafe extern "system" fn(*mut c_void) = Counter::tick::<u8>;
    unsafe {
        assert_eq!((shadowed::sum(2, 3, 9, &mut byte), byte), (5, 1));
        assert_eq!((three(&mut int), int, three(null_mut())), (3, 3, -1));
        tick((&raw const counter).cast_mut().cast());
    }
    assert_eq!(counter.0.take().unwrap_err().to_string(), "0");
}
