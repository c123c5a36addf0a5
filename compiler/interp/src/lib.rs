//! The reference interpreter of the rpoo language.
