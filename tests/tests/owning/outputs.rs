//! What a method returns.

use cuda_api::handle::{Call, Output};
use cuda_api::{ErrorKind, Result, cuda_api};

use crate::toy::*;

#[derive(Debug, PartialEq)]
struct Division {
    quotient: i32,
    rest: i32,
}

impl<P> Output<(i32, i32), P> for Division {
    unsafe fn convert((quotient, rest): (i32, i32), _: P, _: Call<'_>) -> Result<Self> {
        Ok(Self { quotient, rest })
    }
}

struct Get;

#[cuda_api]
impl Get {
    #[unsafe(call(toyBump(out, by)))]
    fn narrowed(by: i64) -> Result<u32>;

    #[unsafe(call(toyBump(out, by)))]
    fn flag(by: i64) -> Result<bool>;

    #[unsafe(call(toyBump(out = start, 1)))]
    fn started(start: i64) -> Result<i64>;

    #[unsafe(call(toyDivide(value, 5, out, out)))]
    fn pair(value: i32) -> Result<(usize, bool)>;

    #[unsafe(call(toyDivide(value, 5, out, out)))]
    fn division(value: i32) -> Result<Division>;

    #[unsafe(call(out = toyHalve(value, out)))]
    fn halved(value: i64) -> Result<(u32, i32)>;

    #[unsafe(call(out = toyPoll(toy, status)))]
    fn is_done(toy: &Toy, status: Status) -> Result<bool>;

    #[unsafe(call(toyTitle(has_one, out)))]
    fn title(has_one: bool) -> Result<String>;

    #[unsafe(call(toyTitle(has_one, out)))]
    fn any_title(has_one: bool) -> Result<Option<String>>;

    #[unsafe(call(toyCreateMaybe(out, id)))]
    fn any_toy(id: i32) -> Result<Option<Toy>>;

    #[unsafe(call(toyFill(out[length], out.len())))]
    fn array(length: i64) -> Result<Vec<i32>>;

    #[unsafe(call(toyName(out[toyLength(toy, out)], out.len())))]
    fn name(toy: &Toy) -> Result<String>;

    #[unsafe(call(toyFillSome(out[4], out.count(), reported)))]
    fn counted(reported: i32) -> Result<Vec<i32>>;

    #[unsafe(call(toyList(out.count(), out[..], length, growth), retry = Status::SHORT))]
    fn list(length: i32, growth: i32) -> Result<Vec<i32>>;

    #[unsafe(call(toyList(out.count(), out[..], length, 0)))]
    fn list_without_retry(length: i32) -> Result<Vec<i32>>;
}

#[test]
fn integers_are_converted_if_they_fit() {
    run(|| {
        assert_eq!((Get::narrowed(7).unwrap(), Get::started(41).unwrap()), (7, 42));
        assert_eq!([0, 1 << 40].map(|value| Get::flag(value).unwrap()), [false, true]);
        assert_eq!(
            Get::narrowed(-1).unwrap_err().to_string(),
            "toyBump failed: it reported -1, which u32 cannot hold"
        );
    });
}

#[test]
fn several_outputs_make_a_tuple_or_a_type_of_ones_own() {
    run(|| {
        assert_eq!(Get::pair(17).unwrap(), (3, true));
        assert_eq!(Get::division(17).unwrap(), Division { quotient: 3, rest: 2 });
    });
}

#[test]
fn the_functions_value_can_be_an_output() {
    run(|| {
        assert_eq!(Get::halved(9).unwrap(), (4, 1));
        let toy = Toy::new(1).unwrap();
        let done =
            [Status::OK, Status::PENDING, Status::FAILED].map(|it| Get::is_done(&toy, it).ok());
        assert_eq!(done, [Some(true), Some(false), None]);
    });
}

#[test]
fn null_needs_an_option() {
    run(|| {
        assert_eq!(Get::title(true).unwrap(), "title");
        assert_eq!(Get::title(false).unwrap_err().kind(), ErrorKind::Io);
        assert_eq!(
            [true, false].map(|it| Get::any_title(it).unwrap()),
            [Some("title".into()), None]
        );
        assert_eq!([0, 1].map(|id| Get::any_toy(id).unwrap().is_some()), [false, true]);
        assert_eq!(log(), ["destroy 1"]);
    });
}

#[test]
fn an_array_has_the_length_that_is_given_or_asked_for() {
    run(|| {
        assert_eq!([0, 3].map(|length| Get::array(length).unwrap()), [vec![], vec![1, 2, 3]]);
        assert_eq!(Get::array(-1).unwrap_err().kind(), ErrorKind::Io);
        let name = |id| Get::name(&Toy::new(id).unwrap());
        assert_eq!([7, 40].map(|id| name(id).unwrap()), ["a long", "a long name"]);
        assert_eq!(name(13).unwrap_err().function(), Some("toyLength"));
    });
}

#[test]
fn a_count_shortens_an_array_and_never_lengthens_it() {
    run(|| {
        assert_eq!(Get::counted(2).unwrap(), [1, 2]);
        assert_eq!(
            Get::counted(5).unwrap_err().to_string(),
            "toyFillSome failed: it reported 5 elements in an array of 4"
        );
    });
}

#[test]
fn a_list_is_fetched_until_it_fits() {
    run(|| {
        assert_eq!(Get::list(2, 0).unwrap(), [1, 2]);
        assert_eq!(Get::list(2, 98).unwrap(), Vec::from_iter(1..=100));
        assert!(Get::list_without_retry(0).unwrap().is_empty());
        assert_eq!(Get::list_without_retry(2).unwrap_err().status(), Some(Status::SHORT));
    });
}
