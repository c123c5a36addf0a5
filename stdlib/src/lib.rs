//! The standard library: `.rpoo` modules that a model brings in with `use std::NAME;`.

/// The name and the source of each module, ascending by name.
pub const MODULES: &[(&str, &str)] = &[("collections", include_str!("../modules/collections.rpoo"))];
