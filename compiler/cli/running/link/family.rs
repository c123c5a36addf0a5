//! Ends a program together with every process that it started.
//!
//! The program leads a process group of its own. On Linux, this process also adopts those that leave the group.

use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};

use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::wait::waitpid;
use nix::unistd::Pid;
use signal_hook::consts::{SIGHUP, SIGQUIT};

/// The group of the program that is running, or 0. There is one at a time.
static GROUP: AtomicI32 = AtomicI32::new(0);
/// The children that this process had before any program, as after `server & exec rpoo`.
static STRANGERS: OnceLock<Vec<Pid>> = OnceLock::new();

/// Call it before the first program starts.
pub fn prepare() {
    STRANGERS.get_or_init(children);
    #[cfg(target_os = "linux")]
    let _ = nix::sys::prctl::set_child_subreaper(true);
}

/// A terminal signals only its foreground group, so its other fatal signals must interrupt the tests as Ctrl-C does.
pub fn interrupt_on_hangup(watch: &Arc<rpoo_lts::Watch>) {
    let (signalled, watch) = (Arc::new(AtomicBool::new(false)), Arc::clone(watch));
    for signal in [SIGHUP, SIGQUIT] {
        let _ = signal_hook::flag::register(signal, Arc::clone(&signalled));
    }
    std::thread::spawn(move || {
        super::lines::within(std::time::Duration::MAX, || signalled.load(SeqCst));
        watch.interrupted.store(true, SeqCst);
    });
}

pub fn register(leader: u32) {
    GROUP.store(leader as i32, SeqCst);
}

pub fn ask_to_end() {
    signal_group(GROUP.load(SeqCst), Signal::SIGTERM);
}

/// Does nothing unless a program is running.
pub fn kill_program() {
    if !signal_group(GROUP.swap(0, SeqCst), Signal::SIGKILL) {
        return;
    }
    // The children of each one that dies are adopted in turn. One that may not be killed is left alone.
    let is_ours = |child: &Pid| STRANGERS.get().is_some_and(|strangers| !strangers.contains(child));
    let end = |child: &Pid| kill(*child, Signal::SIGKILL).and_then(|()| waitpid(*child, None)).is_ok();
    while children().into_iter().filter(is_ours).filter(end).count() > 0 {}
}

/// Whether there was a program. Its group may be empty by now.
fn signal_group(group: i32, signal: Signal) -> bool {
    if group != 0 {
        let _ = killpg(Pid::from_raw(group), signal);
    }
    group != 0
}

/// None where there is no `/proc`.
fn children() -> Vec<Pid> {
    let threads = std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
    let lists: String = threads.flat_map(|thread| std::fs::read_to_string(thread.path().join("children"))).collect();
    lists.split_whitespace().flat_map(str::parse).map(Pid::from_raw).collect()
}
