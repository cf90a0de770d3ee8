//! Types that a macro declares, among hostile names and through a renamed crate.

use crate::toy::{log, run};

pub(crate) mod facade {
    pub(crate) use cuda_api::*;
}

#[allow(dead_code, non_camel_case_types, non_snake_case, non_upper_case_globals)]
mod hostile {
    mod core {}
    mod std {}
    mod cuda_api {}
    struct Option;
    struct String;
    struct Vec;
    struct Call;
    struct Handle;
    struct Parent;
    struct Clone;
    struct Sized;
    struct Default;
    struct V;
    struct bool;
    struct usize;
    fn Ok() {}
    fn Err() {}
    fn Some() {}
    fn drop() {}
    const f: () = ();

    use super::facade::{Attribute, Result as Fallible};
    use crate::toy::*;

    macro_rules! declare {
        ($vis:vis $name:ident: $raw:ty, $parent:ty, $destroy:expr, $field:ident: $ty:ty, $($promise:ident)*) => {
            #[$crate::hygiene::facade::cuda_api(
                handle = $raw,
                parent = $parent,
                shared,
                crate = $crate::hygiene::facade,
                unsafe(destroy = $destroy, $($promise),*)
            )]
            $vis struct $name<'a> {
                #[default]
                $vis $field: $ty,
            }
        };
    }

    macro_rules! methods {
        ($ty:ty, $make:path, $pair:ty, $unit:ty, $number:literal, $attribute:ty, $get:path, $step:expr, $parameter:ident) => {
            #[$crate::hygiene::facade::cuda_api(crate = $crate::hygiene::facade)]
            impl<'a> $ty {
                #[unsafe(call($make(out, $number, first, second)))]
                pub(super) fn new(
                    #[parent] first: &'a Toy,
                    #[parent] second: &'a Toy,
                ) -> Fallible<Self>;

                #[unsafe(call(toyDivide(__call, __out2, out, out)))]
                pub(super) fn divide(&self, __call: i32, __out2: i32) -> Fallible<$pair>;

                #[unsafe(call($step))]
                pub(super) fn step(&self, $parameter: &str) -> Fallible<$unit>;

                #[unsafe(attribute(get = $get))]
                pub(super) const SETTING: $attribute = $number - 3;
            }
        };
    }

    declare!(pub(super) Made: Raw, (&'a Toy, &'a Toy), toyDestroyIn(parent.1, self, 9), count: u8, never_waits);
    methods!(Made<'a>, toyCreateIn, (u32, u64), (), 3, Attribute<Self, i32>, toyGet, toyOptional(r#type, self), r#type);
}

#[test]
fn shadowed_names_and_macro_fragments_change_nothing() {
    use cuda_api::Attribute;
    use cuda_api::handle::ReadOnly;
    use hostile::Made;

    run(|| {
        let [first, second] = [1, 2].map(|id| crate::toy::Toy::new(id).unwrap());
        let made = Made::new(&first, &second).unwrap();
        let setting: Attribute<_, _, ReadOnly> = Made::SETTING;
        assert_eq!(made.divide(17, 5).unwrap(), (3, 2));
        assert_eq!((made.get(setting).unwrap(), made.clone().count), (0, 0));
        made.step("raw").unwrap();
        drop(made);
        assert_eq!(log(), ["raw 3", "in 2 with 9", "destroy 3"]);
    });
}
