//! Methods of several calls, and who has the handle when one fails.

use cuda_api::handle::Parent;
use cuda_api::{Error, ErrorKind, Result, cuda_api};

use crate::toy::*;

#[cuda_api]
impl Toy {
    #[unsafe(call(
        toyNote("before"),
        toyCreate(out, id),
        toyStep(self, status),
        toyOptional(&*self.id()?.to_string(), self),
    ))]
    fn prepared(id: i32, status: Status) -> Result<Self>;

    #[unsafe(call(toyCreateTwo(out, out, out, number)))]
    fn two(number: i64) -> Result<(u32, Self, Self)>;

    #[unsafe(call(toyCreateListing(out, out[2], out.count(), reported)))]
    fn listing(reported: i32) -> Result<(Self, Vec<i32>)>;

    #[unsafe(call(toyId_v2(self, out, 0) || toyId(self, out), toyFinish_v2(self) || toyNote("old")))]
    fn id_by_fallback(&self) -> Result<u64>;

    #[unsafe(call(toyStep(self, status) || toyNote("never")))]
    fn first_available(&self, status: Status) -> Result<()>;

    #[unsafe(call(toyFinish_v2(self) || toyId_v2(self, &mut 0, 0)))]
    fn none_available(&self) -> Result<()>;

    #[unsafe(call(toyStep(self, status), toyFinish(self.into_raw(), reason)))]
    fn finish(self, status: Status, reason: &str) -> Result<()>;

    #[unsafe(call(toyFinish_v2(self.into_raw())))]
    fn finish_unavailably(self) -> Result<()>;
}

#[test]
fn steps_run_in_order_and_see_the_new_value() {
    run(|| {
        let _toy = Toy::prepared(1, Status::OK).unwrap();
        assert_eq!(log(), ["before", "step 0 of 1", "1 1"]);
    });
}

#[test]
fn a_constructor_that_fails_destroys_nothing() {
    run(|| {
        assert_eq!(Toy::prepared(-1, Status::OK).unwrap_err().function(), Some("toyCreate"));
        assert_eq!(log(), ["before"]);
    });
}

#[test]
fn a_constructor_that_fails_half_way_leaks_nothing() {
    #[cuda_api(handle = Raw, unsafe(destroy = toyDestroy))]
    struct Furnished {
        _field: u8,
    }

    #[cuda_api]
    impl Furnished {
        #[unsafe(call(toyCreate(out, 1), Self { _field: field? }))]
        fn new(field: Result<u8>) -> Result<Self>;
    }

    run(|| {
        Toy::prepared(1, Status::FAILED).unwrap_err();
        assert_eq!(log(), ["before", "step 1 of 1", "destroy 1"]);
        Toy::two(-1).unwrap_err();
        assert_eq!(log(), ["destroy 2", "destroy 1"]);
        Toy::listing(3).unwrap_err();
        assert_eq!(log(), ["destroy 1"]);
        Furnished::new(Err(Error::invalid_argument("no field"))).unwrap_err();
        assert_eq!(log(), ["destroy 1"]);
    });
}

#[test]
fn the_first_available_abi_serves() {
    run(|| {
        let toy = Toy::new(5).unwrap();
        assert_eq!(toy.id_by_fallback().unwrap(), 5);
        assert_eq!(toy.first_available(Status::FAILED).unwrap_err().code(), Some(1));
        assert_eq!(log(), ["old", "step 1 of 5"]);
        let error = toy.none_available().unwrap_err();
        assert_eq!((error.kind(), error.function()), (ErrorKind::SymbolNotFound, Some("toyId_v2")));
    });
}

#[test]
fn a_function_that_was_called_has_taken_the_handle() {
    run(|| {
        Toy::new(1).unwrap().finish(Status::OK, "done").unwrap();
        assert_eq!(log(), ["step 0 of 1", "done", "destroy 1"]);
        Toy::new(13).unwrap().finish(Status::OK, "done").unwrap_err();
        assert_eq!(log(), ["step 0 of 13", "done", "destroy 13"]);
    });
}

#[test]
fn a_handle_that_did_not_reach_the_function_is_destroyed() {
    run(|| {
        let toy = || Toy::new(1).unwrap();
        toy().finish(Status::FAILED, "done").unwrap_err();
        assert_eq!(log(), ["step 1 of 1", "destroy 1"]);
        toy().finish(Status::OK, "\0").unwrap_err();
        assert_eq!(log(), ["step 0 of 1", "destroy 1"]);
        toy().finish_unavailably().unwrap_err();
        assert_eq!(log(), ["destroy 1"]);
    });
}

#[test]
fn a_handle_is_given_away_whatever_its_parent_makes_of_the_outcome() {
    #[derive(Clone)]
    struct Session;

    impl Parent for Session {
        fn enter<T>(&self, call: impl FnOnce() -> Result<T>) -> Result<T> {
            call().map_err(|_| Error::invalid_argument("the session failed"))
        }
    }

    #[cuda_api(handle = Raw, parent = Session, unsafe(destroy = toyDestroy))]
    struct Member;

    #[cuda_api]
    impl Member {
        #[unsafe(call(toyCreate(out, id)))]
        fn new(#[parent] session: &Session, id: i32) -> Result<Self>;

        #[unsafe(call(toyFinish(self.into_raw(), "done")))]
        fn finish(self) -> Result<()>;
    }

    run(|| {
        let error = Member::new(&Session, 13).unwrap().finish().unwrap_err();
        assert_eq!(error.to_string(), "the session failed");
        assert_eq!(log(), ["done", "destroy 13"]);
    });
}

#[test]
fn a_borrowed_handle_cannot_be_given_away() {
    run(|| {
        let owner = Toy::new(1).unwrap();
        // SAFETY: the owner outlives it.
        let borrowed = unsafe { Toy::borrow_raw(owner.as_raw()) };
        assert_eq!(
            borrowed.finish(Status::OK, "done").unwrap_err().to_string(),
            "toyFinish: `self` is borrowed, and its owner will destroy it"
        );
        assert_eq!(owner.id().unwrap(), 1);
    });
}
