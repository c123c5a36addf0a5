//! What [`super::Observed`] needs of a transition system, whatever its labels are.

use rpoo_ir::{Label, State};
use rpoo_lts::{Edge, LabelId, StateId, TransitionSystem};

use crate::{Step, Stop};

/// The states and firings of a model.
pub trait ModelSpace: TransitionSystem<Label = Label, Error = Stop> {
    fn state(&self, state: StateId) -> State;
}

pub(super) trait Source {
    fn edges(&mut self, state: StateId) -> Result<&[Edge], Stop>;

    /// None for an internal firing.
    fn steps(&self, label: LabelId) -> Result<Vec<Step>, Stop>;

    /// Before hiding and renaming.
    fn label_text(&self, label: LabelId) -> String;

    /// Whether a state on an internal loop is quiescent even if an output can follow.
    fn loops_are_quiescent(&self) -> bool;

    fn firing(&self, _label: LabelId) -> Option<&Label> {
        None
    }

    fn state(&self, _state: StateId) -> Option<State> {
        None
    }
}
