//! A background thread that shows the progress of a search and passes Ctrl-C on to it.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use rpoo_lts::Watch;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::console::{self, counted};
use crate::{Verdict, files};

const TICK: Duration = Duration::from_millis(50);
/// Signals this close together are one: `timeout` signals both the process and its group.
const SAME_SIGNAL: Duration = Duration::from_millis(250);
/// How long a search may take to react to Ctrl-C.
const PATIENCE: Duration = Duration::from_secs(5);
const FIRST_PROGRESS: Duration = Duration::from_secs(2);
const PROGRESS_ON_A_TERMINAL: Duration = Duration::from_millis(250);
/// In a log, the time between lines doubles up to this.
const PROGRESS_IN_A_LOG: Duration = Duration::from_secs(60);
const CLEAR_LINE: &str = "\r\x1b[K";

static SIGNALLED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static SEARCH: Mutex<Option<Search>> = Mutex::new(None);

struct Search {
    watch: Arc<Watch>,
    started: Instant,
    next_progress: Duration,
    /// Whether the terminal's current line shows progress.
    line_in_use: bool,
}

/// A search is watched until this is dropped. Drop it before printing.
#[must_use]
pub struct Watching(());

/// Starts the thread. Nothing waits for it, so it does not delay the exit.
pub fn start() {
    // If any of this fails, a signal ends the process in the usual way.
    if thread::Builder::new().name("watcher".into()).spawn(|| keep_watch(&SIGNALLED)).is_ok() {
        [SIGINT, SIGTERM].into_iter().for_each(interrupt_on);
    }
}

/// From now on, `signal` acts like Ctrl-C.
pub fn interrupt_on(signal: i32) {
    let _ = signal_hook::flag::register(signal, Arc::clone(&SIGNALLED));
}

/// While no search is watched, Ctrl-C ends the process at once.
pub fn watch(watch: &Arc<Watch>) -> Watching {
    let watch = Arc::clone(watch);
    *search() = Some(Search { watch, started: Instant::now(), next_progress: FIRST_PROGRESS, line_in_use: false });
    Watching(())
}

/// Like [`watch`], for a command that shows its own progress.
pub fn watch_silently(watch: &Arc<Watch>) -> Watching {
    let watching = self::watch(watch);
    search().iter_mut().for_each(|search| search.next_progress = Duration::MAX);
    watching
}

impl Drop for Watching {
    fn drop(&mut self) {
        if let Some(mut search) = search().take() {
            search.clear_line();
        }
    }
}

fn search() -> MutexGuard<'static, Option<Search>> {
    SEARCH.lock().unwrap_or_else(PoisonError::into_inner)
}

fn keep_watch(signalled: &AtomicBool) {
    let mut last_signal: Option<Instant> = None;
    loop {
        thread::sleep(TICK);
        let since_signal = last_signal.map_or(Duration::MAX, |signal| signal.elapsed());
        let is_signalled = signalled.swap(false, Relaxed) && since_signal > SAME_SIGNAL;
        if is_signalled {
            last_signal = Some(Instant::now());
        }
        let is_out_of_patience = is_signalled || since_signal > PATIENCE;
        match &mut *search() {
            None if is_signalled => give_up("interrupted"),
            None => {}
            Some(search) if is_out_of_patience && search.watch.interrupted.load(Relaxed) => {
                search.clear_line();
                give_up(&format!("interrupted after {}", search.progress()));
            }
            Some(search) if is_signalled => search.watch.interrupted.store(true, Relaxed),
            Some(search) => search.show_progress(),
        }
    }
}

fn give_up(message: &str) -> ! {
    console::note(format!("incomplete: {message}"));
    crate::running::kill_program();
    files::exit_at_once(Verdict::Incomplete.exit_code())
}

impl Search {
    fn show_progress(&mut self) {
        let elapsed = self.started.elapsed();
        if elapsed < self.next_progress {
            return;
        }
        if io::stderr().is_terminal() {
            console::write_note(&format!("{CLEAR_LINE}searching: {}", self.progress()));
            self.line_in_use = true;
            self.next_progress = elapsed + PROGRESS_ON_A_TERMINAL;
        } else {
            console::note(format!("searching: {}", self.progress()));
            self.next_progress = elapsed + elapsed.min(PROGRESS_IN_A_LOG);
        }
    }

    fn progress(&self) -> String {
        let states = counted(self.watch.states.load(Relaxed), "state");
        let transitions = counted(self.watch.transitions.load(Relaxed), "transition");
        format!(
            "{states}, {transitions}, depth {}, {} s",
            self.watch.depth.load(Relaxed),
            self.started.elapsed().as_secs()
        )
    }

    fn clear_line(&mut self) {
        if std::mem::take(&mut self.line_in_use) {
            console::write_note(CLEAR_LINE);
        }
    }
}
