//! Seeded properties of version parsing and status decoding.

use std::error::Error as _;

use cuda_api::cufile::{CUfileError, CUfileOpError, IoSize};
use cuda_api::driver::CUresult;
use cuda_api::{Status, Version, VersionRange};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn version() -> impl Strategy<Value = Version> {
    (10..15_u32, 0..12_u32).prop_map(|(major, minor)| Version::new(major, minor))
}

fn range() -> impl Strategy<Value = VersionRange> {
    (version(), version()).prop_map(|(a, b)| VersionRange::between(a.min(b), a.max(b)))
}

fn code() -> impl Strategy<Value = i32> {
    prop_oneof![Just(0), Just(5011), -2..1000, 4990..5060, any::<i32>()]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(122), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_printed_version_parses_back(major: u32, minor: u32) {
        let version = Version::new(major, minor);
        prop_assert_eq!(version.to_string().parse(), Ok(version));
    }

    #[test]
    fn only_two_plain_numbers_parse(text in "[-+ x]?[0-9]{0,3}[.,]?[-+]?[0-9]{0,3}(\\.[0-9])?") {
        let numbers: Vec<_> = text.split('.').collect();
        let is_valid = numbers.len() == 2 && numbers.iter().all(|n| !n.is_empty() && n.bytes().all(|b| b.is_ascii_digit()));
        prop_assert_eq!(text.parse::<Version>().is_ok(), is_valid);
    }

    #[test]
    fn the_attribute_and_the_runtime_read_versions_alike(text in "[-+]?[0-9]{0,6}\\.[-+x]?[0-9]{0,3}") {
        let canonical = text.parse::<Version>().ok().filter(|version| version.to_string() == text && version.major <= 0xffff);
        let attribute = cuda_api_syntax::Version::parse(&text).map(|version| version.first());
        prop_assert_eq!(attribute.map(|(major, minor)| Version::new(major.into(), minor.into())), canonical);
    }

    #[test]
    fn versions_are_ordered_as_cuda_encodes_them(a in version(), b in version()) {
        let encode = |version: Version| version.major * 1000 + version.minor * 10;
        prop_assert_eq!(a.cmp(&b), encode(a).cmp(&encode(b)));
        prop_assert_eq!(Version::from_cuda(encode(a)), a);
    }

    #[test]
    fn an_intersection_holds_what_both_ranges_hold(a in range(), b in range(), version in version()) {
        prop_assert_eq!(a.intersect(b).is_some_and(|both| both.contains(version)), a.contains(version) && b.contains(version));
    }

    #[test]
    fn only_zero_succeeds_and_the_number_is_kept(code in code()) {
        let result = CUresult(code.cast_unsigned()).into_result();
        prop_assert_eq!(result.err().map(|error| error.code()), (code != 0).then_some(Some(code.into())));
    }

    #[test]
    fn a_pair_has_a_source_only_behind_a_driver_error(own in code(), cuda in code()) {
        let pair = CUfileError { err: CUfileOpError(own.cast_unsigned()), cu_err: CUresult(cuda.cast_unsigned()) };
        let found = pair.into_result().err().map(|error| (error.code(), error.source().is_some()));
        prop_assert_eq!(found, (own != 0).then_some((Some(own.into()), own == 5011 && cuda != 0)));
    }

    #[test]
    fn a_byte_count_is_a_count_or_one_kind_of_code(code in code().prop_filter("errno decides", |code| ![1, i32::MIN].contains(code))) {
        match IoSize(-code as isize).into_result() {
            Ok(count) => prop_assert_eq!(count as i64, -i64::from(code)),
            Err(error) if code > 5000 => prop_assert_eq!(error.code(), Some(code.into())),
            Err(error) => prop_assert_eq!(error.io().and_then(std::io::Error::raw_os_error), Some(code).filter(|code| *code > 0)),
        }
    }
}
