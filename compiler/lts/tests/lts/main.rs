//! Tests of the file formats and of minimisation.

mod files;
mod minimize;
