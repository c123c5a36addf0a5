//! Errors in the input or the call.

use std::fmt::{self, Debug, Display};

/// The input is wrong. It prints as the command line shows it, with source positions.
pub struct Error {
    text: String,
}

impl Error {
    pub(crate) const EXIT_CODE: u8 = 2;

    pub(crate) fn new(message: impl Display) -> Error {
        Error { text: format!("error: {message}") }
    }

    /// For diagnostics that carry their own heading.
    pub(crate) fn rendered(text: &str) -> Error {
        Error { text: text.trim_end().to_owned() }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// The same as `Display`, so that `unwrap` in a test shows readable diagnostics.
impl Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
