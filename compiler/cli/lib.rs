//! The rpoo library.
