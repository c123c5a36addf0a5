//! Gathers the JSON Lines of one run. It ends where the next starts.

use std::collections::VecDeque;
use std::sync::Arc;

use rpoo_runner::Line;
use rustc_hash::FxHashMap;

use super::Said;
use crate::Chain;

/// The rest of a longer run is not kept, so that a log without a `start` cannot fill the memory.
const MAX_RUN_BYTES: usize = 64 << 20;
/// Logs repeat their lines, so what they mean is remembered for this much text.
const MAX_REMEMBERED_BYTES: usize = 1 << 18;
const NO_ARRAY: &str = "opens a JSON array (write one object a line, as `jq -c '.[]'` does)";

#[derive(Default)]
pub(crate) struct Dialogue {
    /// Whether it has passed over a message that the boundary hides.
    pub has_unseen: bool,
    open: Option<Spoken>,
    remembered: FxHashMap<Arc<str>, Arc<Heard>>,
    remembered_bytes: usize,
}

/// The numbered lines of a run that bear on its events.
#[derive(Default)]
pub(crate) struct Spoken {
    lines: Vec<(u64, Arc<Heard>)>,
    bytes: usize,
}

struct Heard {
    text: Arc<str>,
    meaning: Meaning,
}

enum Meaning {
    Start,
    Input(Vec<Said>),
    Accepted,
    /// An output, or a line that is not of the protocol.
    Event(Box<Said>),
    /// A message of the protocol of coordinated atomic actions.
    Unseen,
    Nothing,
}

/// Of objects. A title in square brackets is none.
pub(crate) fn opens_json_array(line: &str) -> bool {
    line.strip_prefix('[').is_some_and(|rest| rest.is_empty() || rest.trim_start().starts_with('{'))
}

impl Dialogue {
    /// Gives the run that this line ends.
    pub fn hear(&mut self, chain: &Chain, number: u64, line: &str) -> Option<Spoken> {
        let heard = self.understand(chain, line);
        match heard.meaning {
            Meaning::Start => return self.open.replace(Spoken::default()),
            Meaning::Unseen => self.has_unseen = true,
            Meaning::Nothing => {}
            _ => self.open.get_or_insert_default().push(number, heard),
        }
        None
    }

    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    pub fn close(&mut self) -> Option<Spoken> {
        self.open.take()
    }

    pub fn open_lines(&self) -> Option<Vec<(u64, String)>> {
        Some(self.open.as_ref()?.lines.iter().map(|(number, heard)| (*number, heard.text.to_string())).collect())
    }

    /// The reverse of [`Self::open_lines`].
    pub fn reopen(&mut self, chain: &Chain, lines: &[(u64, String)]) {
        self.open = Some(Spoken::default());
        lines.iter().for_each(|(number, line)| drop(self.hear(chain, *number, line)));
    }

    fn understand(&mut self, chain: &Chain, line: &str) -> Arc<Heard> {
        if let Some(heard) = self.remembered.get(line) {
            return Arc::clone(heard);
        }
        let said = |action| Said::of_action(chain, action);
        let meaning = match Line::parse(line) {
            _ if opens_json_array(line) => Meaning::of_bad_line(line, NO_ARRAY.to_owned()),
            Ok(Some(Line::Start { .. })) => Meaning::Start,
            Ok(Some(Line::Input(actions))) => Meaning::Input(actions.into_iter().map(said).collect()),
            Ok(Some(Line::Accepted)) => Meaning::Accepted,
            Ok(Some(Line::Output(action))) if chain.actions.as_ref().is_some_and(|it| it.is_protocol(&action)) => {
                Meaning::Unseen
            }
            Ok(Some(Line::Output(action))) => Meaning::Event(said(action).into()),
            Ok(_) => Meaning::Nothing,
            Err(why) => Meaning::of_bad_line(line, format!("is not a line of the protocol: {why}")),
        };
        self.remembered_bytes += line.len();
        if self.remembered_bytes > MAX_REMEMBERED_BYTES {
            self.remembered.clear();
            self.remembered_bytes = line.len();
        }
        let heard = Arc::new(Heard { text: line.into(), meaning });
        self.remembered.insert(Arc::clone(&heard.text), Arc::clone(&heard));
        heard
    }
}

impl Meaning {
    fn of_bad_line(line: &str, cause: String) -> Meaning {
        Meaning::Event(Said::of_bad_line(line, cause).into())
    }
}

impl Spoken {
    /// An input happens where it is accepted or, in a run without any `accepted`, where it stands.
    pub fn visit<E>(&self, mut visit: impl FnMut(u64, &Said) -> Result<(), E>) -> Result<(), E> {
        let waits = self.lines.iter().any(|(_, heard)| matches!(heard.meaning, Meaning::Accepted));
        let mut waiting = VecDeque::new();
        for (number, heard) in &self.lines {
            let happening = match &heard.meaning {
                Meaning::Input(actions) if waits => {
                    waiting.push_back((*number, &actions[..]));
                    None
                }
                Meaning::Input(actions) => Some((*number, &actions[..])),
                Meaning::Accepted => waiting.pop_front(),
                Meaning::Event(said) => Some((*number, std::slice::from_ref(&**said))),
                Meaning::Start | Meaning::Unseen | Meaning::Nothing => None,
            };
            if let Some((number, actions)) = happening {
                actions.iter().try_for_each(|said| visit(number, said))?;
            }
        }
        Ok(())
    }

    fn push(&mut self, number: u64, mut heard: Arc<Heard>) {
        if self.bytes > MAX_RUN_BYTES {
            return;
        }
        self.bytes += heard.text.len();
        if self.bytes > MAX_RUN_BYTES {
            let cause = format!("is beyond the limit of {} MiB for one run", MAX_RUN_BYTES >> 20);
            let meaning = Meaning::of_bad_line(&heard.text, cause);
            heard = Arc::new(Heard { text: Arc::clone(&heard.text), meaning });
        }
        self.lines.push((number, heard));
    }
}
