//! Parents that are cloned, borrowed, paired or written by hand.

use std::panic::catch_unwind;
use std::ptr::null_mut;
use std::rc::Rc;

use cuda_api::handle::{Handle, Parent};
use cuda_api::{Borrowed, Error, Result, cuda_api};

use crate::toy::*;

#[cuda_api(handle = Raw, shared, unsafe(destroy = toyDestroy))]
struct Shared;

#[cuda_api(handle = Raw, parent = Shared, unsafe(destroy = toyDestroyIn(parent, self, 7)))]
struct Keeping;

#[cuda_api(handle = Raw, parent = Shared)]
struct Part;

#[cuda_api]
impl Shared {
    #[unsafe(call(toyCreate(out, id)))]
    fn new(id: i32) -> Result<Self>;

    #[unsafe(call(toyCreateIn(out, id, self, null_mut())))]
    fn child(#[parent] &self, id: i32) -> Result<Keeping>;

    #[unsafe(call(toyPart(self, out)))]
    fn part(#[parent] &self) -> Result<Part>;
}

#[cuda_api]
impl Keeping {
    #[unsafe(call(toyCreateIn(out, id, self.parent(), null_mut()), parent = self.parent()))]
    fn sibling(&self, id: i32) -> Result<Self>;
}

#[test]
fn a_child_keeps_its_parent_alive_and_its_destructor_can_use_it() {
    run(|| {
        let child = Shared::new(1).unwrap().child(2).unwrap();
        let sibling = child.sibling(3).unwrap();
        child.parent().clone().into_raw().unwrap_err();
        drop(child);
        assert_eq!(log(), ["in 1 with 7", "destroy 2"]);
        drop(sibling);
        assert_eq!(log(), ["in 1 with 7", "destroy 3", "destroy 1"]);
    });
}

#[test]
fn a_handle_without_a_destructor_only_keeps_its_parent() {
    run(|| {
        let part = Shared::new(1).unwrap().part().unwrap();
        assert!(log().is_empty());
        drop(part);
        assert_eq!(log(), ["destroy 1"]);
    });
}

#[test]
fn a_spare_lifetime_borrows_the_parent() {
    #[cuda_api(handle = Raw, parent = Toy, unsafe(destroy = toyDestroy))]
    struct Borrowing<'a>;

    #[cuda_api]
    impl<'a> Borrowing<'a> {
        #[unsafe(call(toyCreateIn(out, 2, toy, null_mut())))]
        fn new(#[parent] toy: &'a mut Toy) -> Result<Self>;
    }

    run(|| {
        let mut toy = Toy::new(1).unwrap();
        assert_eq!(Borrowing::new(&mut toy).unwrap().parent().id().unwrap(), 1);
        assert_eq!(log(), ["destroy 2"]);
    });
}

#[test]
fn a_pair_may_mix_a_clone_and_a_borrow() {
    #[cuda_api(
        handle = Raw,
        parent = (Shared, &'a Toy),
        unsafe(destroy = toyDestroyIn(parent.0, self, parent.1.id().unwrap() as i16))
    )]
    struct Paired<'a>;

    #[cuda_api]
    impl<'a> Paired<'a> {
        #[unsafe(call(toyCreateIn(out, 3, shared, toy)))]
        fn new(#[parent] shared: Shared, #[parent] toy: &'a Toy) -> Result<Self>;

        #[unsafe(call(toyCreateIn(out, 4, &both.0, &both.1), parent = (&both.0, &both.1)))]
        fn within(both: &'a (Shared, Toy)) -> Result<Self>;
    }

    run(|| {
        let both = (Shared::new(1).unwrap(), Toy::new(2).unwrap());
        drop(Paired::within(&both).unwrap());
        assert_eq!(log(), ["in 1 with 2", "destroy 4"]);
        drop(Paired::new(both.0, &both.1).unwrap());
        assert_eq!(log(), ["in 1 with 2", "destroy 3", "destroy 1"]);
    });
}

#[cuda_api]
impl Toy {
    #[unsafe(call(toyPart(self, out)))]
    fn part(&self) -> Result<Borrowed<'_, Toy>>;

    #[unsafe(call(toyPart(self, out)))]
    fn any_part(&self) -> Result<Option<Borrowed<'_, Toy>>>;
}

#[test]
fn what_is_borrowed_destroys_nothing() {
    run(|| {
        let toy = Toy::new(1).unwrap();
        assert_eq!(toy.part().unwrap().id().unwrap(), 10);
        assert_eq!(toy.any_part().unwrap().unwrap().id().unwrap(), 10);
        drop(toy);
        assert_eq!(log(), ["destroy 1"]);
    });
}

#[test]
fn a_default_that_panics_destroys_only_what_is_owned() {
    #[cuda_api(handle = Raw, unsafe(destroy = toyDestroy))]
    struct Fragile {
        #[default(Toy::new(-1).map(drop).expect("no default"))]
        _field: (),
    }

    #[cuda_api]
    impl Fragile {
        #[unsafe(call(toyPart(toy, out)))]
        fn part_of(toy: &Toy) -> Result<Borrowed<'_, Self>>;

        #[unsafe(call(toyCreate(out, 2)))]
        fn new() -> Result<Self>;
    }

    run(|| {
        catch_unwind(|| Fragile::part_of(&Toy::new(1)?).map(drop)).unwrap_err();
        catch_unwind(Fragile::new).unwrap_err();
        assert_eq!(log(), ["destroy 1", "destroy 2"]);
    });
}

#[test]
fn a_hand_written_parent_surrounds_each_call_and_outlives_its_child() {
    #[derive(Clone)]
    struct Session(Rc<Noisy>);

    impl Parent for Session {
        fn enter<T>(&self, call: impl FnOnce() -> Result<T>) -> Result<T> {
            if self.0.0 == "closed" { Err(Error::invalid_argument("closed")) } else { call() }
        }
    }

    #[cuda_api(handle = Raw, parent = Session, unsafe(destroy = toyDestroy))]
    struct Member;

    #[cuda_api]
    impl Session {
        #[unsafe(call(toyCreate(out, 1)))]
        fn member(#[parent] &self) -> Result<Member>;
    }

    run(|| {
        let member = |state| Session(Rc::new(Noisy(state))).member();
        drop(member("open").unwrap());
        assert_eq!(log(), ["destroy 1", "open"]);
        assert_eq!(member("closed").unwrap_err().to_string(), "closed");
    });
}
