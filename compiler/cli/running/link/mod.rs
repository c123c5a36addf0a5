//! The ways to reach a program: a child process, a TCP connection, or a thread.

#[cfg(unix)]
mod family;
mod lines;
mod process;
mod tcp;
mod thread;
#[cfg(unix)]
mod warden;

#[cfg(unix)]
pub use self::family::kill_program;
pub use self::lines::Incoming;
pub use self::process::Launcher;
pub use self::tcp::connect;
pub use self::thread::start_thread;

/// The program hears of the end through its standard input.
#[cfg(not(unix))]
pub fn kill_program() {}
