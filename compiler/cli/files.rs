//! Reading files as text, and writing them whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

use crate::Error;

const MAX_FILE_BYTES: u64 = 1 << 30;

/// The temporary file that is being written, so that a sudden exit can remove it.
static UNFINISHED: Mutex<Option<PathBuf>> = Mutex::new(None);

/// Reads UTF-8, or UTF-16 with a byte order mark.
pub fn read(path: &Path) -> Result<String, Error> {
    read_text(path).map_err(|error| unreadable(path, error))
}

pub fn unreadable(path: &Path, error: io::Error) -> Error {
    Error::new(format!("cannot read {}: {error}", path.display()))
}

/// Like [`read`], for a caller that words the error itself.
pub fn read_text(path: &Path) -> io::Result<String> {
    decode(File::open(path)?)
}

pub fn decode(input: impl Read) -> io::Result<String> {
    let bytes = read_all(input)?;
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed {
        let line = text.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count() + 1;
        return Err(io::Error::other(format!("line {line} is not valid {}; save the file as UTF-8", encoding.name())));
    }
    Ok(text.into_owned())
}

/// For a format that declares its own encoding.
pub fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    read_all(File::open(path)?)
}

fn read_all(input: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)));
    }
    Ok(bytes)
}

/// Whether the name of a file ends in `.extension`, in either letter case.
pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|actual| actual.eq_ignore_ascii_case(extension))
}

/// The `.rpoo` files in and below a folder, ascending; any other path stands for itself.
/// Hidden entries, symbolic links and the folders of build tools are passed over.
pub fn models_at(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let (mut folders, mut models) = (vec![path.to_owned()], Vec::new());
    while let Some(folder) = folders.pop() {
        let entries = fs::read_dir(&folder);
        for entry in entries.map_err(|error| io::Error::other(format!("{}: {error}", folder.display())))? {
            let entry = entry?;
            let (name, kind) = (entry.file_name(), entry.file_type()?);
            if name.as_encoded_bytes().starts_with(b".") || name == "target" || name == "node_modules" {
                continue;
            }
            if kind.is_dir() {
                folders.push(entry.path());
            } else if kind.is_file() && has_extension(name.as_ref(), "rpoo") {
                models.push(entry.path());
            }
        }
    }
    models.sort();
    Ok(models)
}

/// A file that will be written. Make it before a long search, so that a bad path is found at once.
pub struct OutputFile {
    path: PathBuf,
    is_durable: bool,
}

impl OutputFile {
    /// Fails if `path` cannot be written or is one of the `inputs`. It leaves nothing behind.
    pub fn new<'a>(path: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<OutputFile, Error> {
        let file = OutputFile { path: path.to_owned(), is_durable: false };
        file.probe(inputs).map_err(|error| file.error(error))?;
        Ok(file)
    }

    /// The new content reaches the disk before it replaces the old, so that a power cut leaves one of them.
    pub fn durable(self) -> OutputFile {
        OutputFile { is_durable: true, ..self }
    }

    /// Replaces the file once `content` has written all of it.
    pub fn write(&self, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
        let written = if self.is_device() {
            File::create(&self.path).and_then(|device| write_buffered(&device, content))
        } else {
            self.replace(content)
        };
        written.map_err(|error| self.error(error))
    }

    pub fn write_text(&self, text: &str) -> Result<(), Error> {
        self.write(|output| output.write_all(text.as_bytes()))
    }

    fn probe<'a>(&self, inputs: impl IntoIterator<Item = &'a Path>) -> io::Result<()> {
        if self.is_device() {
            return Ok(());
        }
        let target = self.target();
        if inputs.into_iter().any(|input| input.canonicalize().is_ok_and(|input| input == target)) {
            return Err(io::Error::other("it is an input of this run"));
        }
        if target.exists() {
            File::options().append(true).open(&target)?;
        }
        temporary_beside(&target).map(drop)
    }

    fn replace(&self, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        let target = self.target();
        let temporary = {
            let mut unfinished = unfinished();
            let temporary = temporary_beside(&target)?;
            *unfinished = Some(temporary.path().to_owned());
            temporary
        };
        write_buffered(temporary.as_file(), content)?;
        if let Ok(existing) = fs::metadata(&target) {
            temporary.as_file().set_permissions(existing.permissions())?;
        }
        if self.is_durable {
            temporary.as_file().sync_data()?;
        }
        temporary.persist(&target)?;
        Ok(())
    }

    /// A symbolic link stays, and the file that it names is replaced.
    fn target(&self) -> PathBuf {
        self.path.canonicalize().unwrap_or_else(|_| self.path.clone())
    }

    /// Such as `/dev/stdout` or a named pipe, which cannot be replaced.
    fn is_device(&self) -> bool {
        fs::metadata(&self.path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
    }

    fn error(&self, error: io::Error) -> Error {
        Error::new(format!("cannot write {}: {error}", self.path.display()))
    }
}

/// Ends the process without leaving a half-written file.
pub fn exit_at_once(code: u8) -> ! {
    let unfinished = unfinished();
    if let Some(path) = &*unfinished {
        // It is already gone if the writing had finished.
        let _ = fs::remove_file(path);
    }
    std::process::exit(code.into())
}

fn unfinished() -> MutexGuard<'static, Option<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// It has the permissions of any new file, where a plain temporary file is private.
fn temporary_beside(target: &Path) -> io::Result<NamedTempFile> {
    let folder = target.parent().unwrap_or(target);
    tempfile::Builder::new().prefix(".rpoo-").make_in(folder, |path| File::create_new(path))
}

fn write_buffered(file: &File, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut output = BufWriter::with_capacity(1 << 16, file);
    content(&mut output)?;
    output.flush()
}
