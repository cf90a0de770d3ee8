//! The struct: its keys, its promises, its own fields and its end.

use std::fmt::Debug;
use std::marker::PhantomData;
use std::thread;

use cuda_api::handle::{Argument, Call};
use cuda_api::{Result, cuda_api};

use crate::toy::*;

#[test]
fn a_handle_is_destroyed_once_even_if_that_fails() {
    run(|| {
        let toys = [1, 13].map(|id| Toy::new(id).unwrap());
        assert_eq!(format!("{:?}", toys[0]), format!("Toy({:?})", toys[0].as_raw()));
        assert!(log().is_empty());
        drop(toys);
        assert_eq!(log(), ["destroy 1", "destroy 13"]);
    });
}

#[test]
fn a_handle_can_be_given_up_borrowed_and_adopted() {
    run(|| {
        let raw = Toy::new(1).unwrap().into_raw();
        // SAFETY: it is live.
        assert_eq!(unsafe { Toy::borrow_raw(raw) }.id().unwrap(), 1);
        assert!(log().is_empty());
        // SAFETY: nothing else has it.
        drop(unsafe { Toy::from_raw(raw) });
        assert_eq!(log(), ["destroy 1"]);
    });
}

#[test]
fn a_shared_handle_goes_with_its_last_clone_on_any_thread() {
    #[cuda_api(handle = Raw, shared, unsafe(destroy = toyDestroyAt, Send, Sync))]
    struct Shared {
        name: String,
    }

    #[cuda_api]
    impl Shared {
        #[unsafe(call(toyCreate(out, id), Self { name: id.to_string() }))]
        fn new(id: i32) -> Result<Self>;
    }

    run(|| {
        let first = Shared::new(1).unwrap();
        let second = first.clone();
        drop(first.into_raw().unwrap_err());
        assert_eq!((&*second.name, log().len()), ("1", 0));
        thread::spawn(|| drop(second)).join().unwrap();
        assert_eq!(log(), ["destroy 1"]);

        Shared::new(2).unwrap().into_raw().unwrap();
        assert!(log().is_empty());
    });
}

#[test]
fn own_fields_are_given_or_default_and_go_after_the_handle() {
    #[cuda_api(handle = Raw, unsafe(destroy = toyDestroy))]
    struct Furnished {
        raw: Noisy,
        #[default]
        zero: u8,
        parent: u8,
        #[default(3 + 4)]
        seven: u8,
    }

    run(|| {
        // SAFETY: nothing else has it.
        let toy =
            unsafe { Furnished::from_raw(Toy::new(1).unwrap().into_raw(), Noisy("field"), 5) };
        assert_eq!((toy.raw.0, toy.zero, toy.parent, toy.seven), ("field", 0, 5, 7));
        drop(toy);
        assert_eq!(log(), ["destroy 1", "field"]);
    });
}

#[test]
fn a_struct_may_be_generic() {
    #[cuda_api(handle = Raw, unsafe(destroy = toyDestroy))]
    struct Typed<'a, T: Debug, const N: usize = 2>
    where
        T: Copy,
    {
        #[default]
        elements: PhantomData<&'a T>,
    }

    #[cuda_api]
    impl<T: Debug + Copy, const N: usize> Typed<'_, T, N> {
        #[unsafe(call(toyCreate(out, size_of::<T>() * N)))]
        fn new() -> Result<Self>;

        #[unsafe(call(toyOptional(text.as_ref(), self)))]
        fn say<S: AsRef<str>>(&self, text: S) -> Result<()>;
    }

    run(|| {
        Typed::<&u8>::new().unwrap().say(String::from("size")).unwrap();
        assert_eq!(log(), ["size 16", "destroy 16"]);
    });
}

#[test]
fn what_is_left_out_can_be_written_by_hand() {
    #[cuda_api(
        handle = Raw,
        without(as_raw, into_raw, from_raw, borrow_raw, Debug, Argument),
        unsafe(destroy = toyDestroy)
    )]
    #[derive(Debug)]
    struct Bare;

    #[cuda_api]
    #[expect(non_upper_case_globals, reason = "they take the methods' names")]
    impl Bare {
        const as_raw: u8 = 1;
        const into_raw: u8 = 2;
        const from_raw: u8 = 3;
        const borrow_raw: u8 = 4;

        #[unsafe(call(toyCreate(out, 1)))]
        fn new() -> Result<Self>;

        #[unsafe(call(toyId(self, out)))]
        fn id(&self) -> Result<i32>;
    }

    // SAFETY: it passes nothing.
    unsafe impl Argument<Raw> for &Bare {
        fn pass(self, call: Call<'_>) -> Result<(Raw, impl Sized)> {
            Err::<(_, ()), _>(call.refuse("is shy"))
        }
    }

    run(|| {
        let bare = Bare::new().unwrap();
        assert_eq!([Bare::as_raw, Bare::into_raw, Bare::from_raw, Bare::borrow_raw], [1, 2, 3, 4]);
        assert!(format!("{bare:?}").starts_with("Bare { handle: 0x"));
        assert_eq!(bare.id().unwrap_err().to_string(), "toyId: `self` is shy");
    });
}
