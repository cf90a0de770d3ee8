//! Doubles stand in for a derived type's functions, with no library at all.

use std::cell::Cell;
use std::ptr::without_provenance_mut as made_up;
use std::rc::Rc;

use cuda_api::{Result, cuda_api};
use cuda_api_tests::Case;

use crate::toy::*;

#[cuda_api]
impl Toy {
    #[unsafe(call(toyId_v2(self, out, 0) || toyId(self, out)))]
    fn newest_id(&self) -> Result<i64>;
}

#[test]
fn constructors_methods_and_destructors_reach_their_doubles() {
    Case::new().run(|_| {
        let destroyed = Rc::new(Cell::new(0));
        let seen = Rc::clone(&destroyed);
        // SAFETY: each writes its outputs, and the made-up handle reaches no library.
        let _doubles = unsafe {
            [
                toyCreate::replace(|toy, id| {
                    *toy = made_up(id as usize);
                    Status::OK
                }),
                toyId_v2::replace(|toy, id, _| {
                    *id = toy.addr() as i64;
                    Status::OK
                }),
                toyDestroy::replace(move |toy| {
                    seen.set(seen.get() + toy.addr());
                    Status::OK
                }),
            ]
        };
        assert_eq!(Toy::new(7).unwrap().newest_id().unwrap(), 7);
        assert_eq!(destroyed.get(), 7);
    });
}
