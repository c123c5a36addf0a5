//! Petri nets in PNML files, as the source of a model.

use std::path::{Path, PathBuf};

use crate::{Error, files};

/// PIPE saves its nets as `.xml`.
pub fn is_net(path: &Path) -> bool {
    files::has_extension(path, "pnml") || files::has_extension(path, "xml")
}

/// Positions in the model are in the text that `rpoo import` prints, and must not pass for positions in the XML.
pub fn source_name(path: &Path) -> PathBuf {
    format!("{} (imported)", path.display()).into()
}

/// `net` picks one by its id, if the file holds several.
pub fn translate(path: &Path, net: Option<&str>) -> Result<String, Error> {
    let file = files::read_bytes(path).map_err(|error| files::unreadable(path, error))?;
    rpoo_pnml::translate(&file, net).map_err(|error| Error::new(format!("{}:{error}", path.display())))
}
