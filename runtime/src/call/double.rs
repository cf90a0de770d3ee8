//! Test doubles: replace any declared function, or make it fail, with no CUDA installed.
//!
//! With the feature `doubles`, the type that has a function's name gains two functions. Each
//! returns a [`Double`], which keeps the replacement in place.
//!
//! | function | effect |
//! |---|---|
//! | `unsafe fn replace(closure)` | Every call goes to `closure`, which has the C signature. |
//! | `unsafe fn fail_nth(n, status)` | Call number `n`, counting from 1, returns `status`. Other calls go on as before, so 0 only counts them. |
//!
//! A double applies to every declaration of the same library, symbol and Rust types, so it also
//! reaches the Rust API. It applies only on the thread that installed it. Where there are several,
//! the newest is asked first, and one that calls its own function reaches the next. Each `fail_nth`
//! numbers every call since its installation, including one that another `fail_nth` fails.
//!
//! # Safety
//! The wrapper's callers trust the double as they would the library. After success, its outputs
//! must be as valid as the library's: a made-up handle must reach no real function, and a made-up
//! address no code that follows it. The same holds if `status` is a success.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::fmt;
use std::rc::Rc;

use super::{Function, Library, Symbol};

thread_local! {
    // `Rc` keeps a guard on the thread whose list holds its entry.
    static INSTALLED: RefCell<Vec<Rc<Entry>>> = const { RefCell::new(Vec::new()) };
    // The first use of a thread-local with a destructor takes the system loader's lock, which a
    // thread without doubles must not have to wait for.
    static HAS_INSTALLED: Cell<bool> = const { Cell::new(false) };
}

/// Asks this thread's doubles of `symbol`, newest first, until one answers.
fn ask<T>(symbol: &Symbol, question: impl Fn(&Entry) -> Option<T>) -> Option<T> {
    if !HAS_INSTALLED.get() {
        return None;
    }
    let ask_each = |list: &RefCell<Vec<Rc<Entry>>>| {
        list.borrow()
            .iter()
            .rev()
            .filter(|entry| entry.is_for(symbol))
            .find_map(|entry| question(entry))
    };
    INSTALLED.try_with(ask_each).ok()?
}

struct Entry {
    symbol: &'static Symbol,
    /// A `RefCell<Box<dyn FnMut(..)>>`.
    closure: Rc<dyn Any>,
    /// The one call that it takes, if it does not take all.
    nth: Option<usize>,
    /// The calls that reached it.
    calls: Cell<usize>,
    /// Those, and the ones that a newer `fail_nth` took.
    made: Cell<usize>,
}

impl Entry {
    fn is_for(&self, symbol: &Symbol) -> bool {
        self.symbol.library() == symbol.library() && self.symbol.name() == symbol.name()
    }
}

/// Keeps a double installed until it is dropped.
#[must_use = "the double is removed when this is dropped: bind it to a name, and not to `_`"]
pub struct Double(Rc<Entry>);

impl Double {
    /// How many calls have reached it, whether it took them or passed them on.
    pub fn calls(&self) -> usize {
        self.0.calls.get()
    }
}

impl Drop for Double {
    fn drop(&mut self) {
        INSTALLED
            .try_with(|list| list.borrow_mut().retain(|entry| !Rc::ptr_eq(entry, &self.0)))
            .ok();
    }
}

impl fmt::Debug for Double {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Double")
            .field("function", &self.0.symbol)
            .field("calls", &self.calls())
            .finish()
    }
}

/// # Safety
/// As the module says.
#[doc(hidden)]
pub unsafe fn install<F: Function, D: ?Sized + 'static>(
    nth: Option<usize>,
    closure: Box<D>,
) -> Double {
    let entry = Rc::new(Entry {
        symbol: F::symbol(),
        closure: Rc::new(RefCell::new(closure)),
        nth,
        calls: Cell::new(0),
        made: Cell::new(0),
    });
    HAS_INSTALLED.set(true);
    INSTALLED.try_with(|list| list.borrow_mut().push(Rc::clone(&entry))).ok();
    Double(entry)
}

/// Whether this thread replaces outright one of `library`'s functions whose name is `wanted`.
#[doc(hidden)]
pub fn has_replacement(library: &Library, wanted: impl Fn(&str) -> bool) -> bool {
    has_any(|entry| {
        entry.symbol.library() == library && entry.nth.is_none() && wanted(entry.symbol.name())
    })
}

/// The same for a double of either kind.
#[doc(hidden)]
pub fn has_double(library: &Library, wanted: fn(&str) -> bool) -> bool {
    has_any(|entry| entry.symbol.library() == library && wanted(entry.symbol.name()))
}

fn has_any(is_wanted: impl Fn(&Entry) -> bool) -> bool {
    let search =
        |list: &RefCell<Vec<Rc<Entry>>>| list.borrow().iter().any(|entry| is_wanted(entry));
    HAS_INSTALLED.get() && INSTALLED.try_with(search).unwrap_or(false)
}

/// Makes `calls` as if this thread had no doubles.
#[doc(hidden)]
pub fn bypass<T>(calls: impl FnOnce() -> T) -> T {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            HAS_INSTALLED.set(HAS_INSTALLED.get() || self.0);
        }
    }
    let _restore = Restore(HAS_INSTALLED.replace(false));
    calls()
}

pub(crate) fn is_replaced(symbol: &Symbol) -> bool {
    ask(symbol, |entry| entry.nth.is_none().then_some(())).is_some()
}

/// Offers a call to each double of `symbol`, and gives the one that takes it.
pub(crate) fn take_call<D: ?Sized + 'static>(symbol: &Symbol) -> Option<Rc<RefCell<Box<D>>>> {
    let taker: Cell<Option<Rc<RefCell<Box<D>>>>> = Cell::new(None);
    ask(symbol, |entry| {
        let closure = Rc::clone(&entry.closure).downcast::<RefCell<Box<D>>>().ok()?;
        // It is borrowed while it runs.
        closure.try_borrow_mut().ok()?;
        entry.made.set(entry.made.get() + 1);
        taker.set(taker.take().or_else(|| {
            entry.calls.set(entry.calls.get() + 1);
            entry.nth.is_none_or(|nth| nth == entry.made.get()).then_some(closure)
        }));
        entry.nth.is_none().then_some(())
    });
    taker.into_inner()
}
