//! Typed attributes.

use cuda_api::{Attribute, cuda_api};

use crate::toy::*;

#[cuda_api]
impl Toy {
    #[unsafe(attribute(get = toyGet, set = toySet))]
    const WIDE: Attribute<Self, u64> = 1;

    #[unsafe(attribute(get = toyGetInt, set = toySetInt))]
    const NARROW: Attribute<Self, i32> = 0;

    #[unsafe(attribute(get = toyGetSized(key, value, size, out, self)))]
    const READ_ONLY: Attribute<Self, Status> = 0;

    #[unsafe(attribute(set = toySet))]
    const WRITE_ONLY: Attribute<Self, Status> = 0;

    #[unsafe(attribute(get = toyGetSized(key, value, size, out, self)))]
    const TOO_WIDE: Attribute<Self, u64> = 0;

    #[unsafe(attribute(get = toyGetInt, set = toySetInt))]
    const UNKNOWN: Attribute<Self, i32> = 2;
}

#[test]
fn a_value_travels_in_any_of_cs_ways() {
    run(|| {
        let toy = Toy::new(1).unwrap();
        toy.set(Toy::WIDE, u64::MAX).and(toy.set(Toy::NARROW, 2)).unwrap();
        assert_eq!(toy.get(Toy::WIDE).unwrap(), u64::MAX);
        assert_eq!(toy.get(Toy::READ_ONLY).unwrap(), Status::SHORT);
        toy.set(Toy::WRITE_ONLY, Status::PENDING).unwrap();
        assert_eq!(toy.get(Toy::NARROW).unwrap(), 3);
    });
}

#[test]
fn a_failure_or_a_wrong_size_is_an_error() {
    run(|| {
        let toy = Toy::new(1).unwrap();
        assert_eq!(toy.get(Toy::UNKNOWN).unwrap_err().function(), Some("toyGetInt"));
        assert_eq!(toy.set(Toy::UNKNOWN, 0).unwrap_err().function(), Some("toySetInt"));
        assert_eq!(
            toy.get(Toy::TOO_WIDE).unwrap_err().to_string(),
            "toyGetSized failed: it wrote 4 bytes of an attribute that has 8"
        );
    });
}

#[test]
fn a_generic_type_has_attributes_too() {
    #[cuda_api(handle = Raw, unsafe(destroy = toyDestroy))]
    struct Tagged<V> {
        _tag: V,
    }

    #[cuda_api]
    impl<V> Tagged<V> {
        #[unsafe(attribute(get = toyGet, set = toySet))]
        const WIDE: Attribute<Self, f64> = 1;
    }

    run(|| {
        // SAFETY: nothing else has it.
        let toy = unsafe { Tagged::from_raw(Toy::new(1).unwrap().into_raw(), "tag") };
        toy.set(Tagged::WIDE, 0.5).unwrap();
        assert_eq!(toy.get(Tagged::WIDE).unwrap(), 0.5);
    });
}
