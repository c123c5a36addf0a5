//! Names, types and diagnostics of the rpoo language.
