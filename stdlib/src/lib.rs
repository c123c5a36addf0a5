//! The standard library of the rpoo language, embedded.
