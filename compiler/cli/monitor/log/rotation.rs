//! Finds the files that a log has been rotated to, in its own folder.

use std::cmp::Reverse;
use std::fs::{self, File, Metadata};
use std::path::{Path, PathBuf};

use super::Place;
use super::place::{identity, modified};

pub type Found = (PathBuf, File);

/// The file in which the place was taken, under its new name.
pub fn renamed(log: &Path, place: &Place) -> Option<Found> {
    let same = neighbours(log).into_iter().filter(|(_, file)| Some(identity(file)) == place.file);
    // The number of a deleted file is given out again, so a file of which nothing was read must be named like the log.
    same.filter(|(path, _)| place.offset > 0 || is_named_after(path, log)).find_map(|(path, _)| open_at(path, place))
}

/// The newest copy that has the place.
pub fn copied(log: &Path, place: &Place) -> Option<Found> {
    let mut copies = neighbours(log);
    copies.retain(|(path, file)| place.offset > 0 && modified(file) >= place.not_before && is_named_after(path, log));
    copies.sort_by_key(|(_, file)| Reverse(modified(file)));
    copies.into_iter().find_map(|(path, _)| open_at(path, place))
}

/// The file that was rotated next after `finished`: the oldest newer one whose name differs only in its numbers.
pub fn successor(log: &Path, finished: &Metadata) -> Option<Found> {
    let neighbours = neighbours(log);
    let finished = neighbours.iter().find(|(_, file)| identity(file) == identity(finished))?;
    // Of two that are as old, `.1` is the newer and `.2` the older.
    let age = |(path, file): &(PathBuf, Metadata)| (modified(file), Reverse(path.clone()));
    let shape = |path: &Path| name(path).replace(|character: char| character.is_ascii_digit(), "");
    let alike = neighbours.iter().filter(|(path, _)| is_named_after(path, log) && shape(path) == shape(&finished.0));
    let (path, _) = alike.filter(|other| age(other) > age(finished)).min_by_key(|other| age(other))?;
    Some((path.clone(), File::open(path).ok()?))
}

fn open_at(path: PathBuf, place: &Place) -> Option<Found> {
    File::open(&path).ok().filter(|file| place.is_in(file)).map(|file| (path, file))
}

/// `runs1.csv.1` is named after `runs1.csv`, and `runs10.csv.1` is not.
fn is_named_after(path: &Path, log: &Path) -> bool {
    let stem = log.file_stem().unwrap_or_default().to_string_lossy();
    name(path).strip_prefix(&*stem).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The other plain files of the folder.
fn neighbours(log: &Path) -> Vec<(PathBuf, Metadata)> {
    let entries = fs::read_dir(log.with_file_name(".")).into_iter().flatten().flatten();
    let files = entries.filter_map(|entry| Some((log.with_file_name(entry.file_name()), entry.metadata().ok()?)));
    files.filter(|(path, file)| file.is_file() && path != log).collect()
}
