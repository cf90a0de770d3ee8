//! The tests are in `tests/`, and their cases in the folders beside it.
