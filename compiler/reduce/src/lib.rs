//! What can be proved about a model so that a search may leave states out, and still give the same verdict.
//!
//! [`Symmetry`] finds the objects that can trade names. [`Independence`] finds the firings that can go before all
//! others. Both read only the IR, and give up on whatever they cannot prove.

mod facts;
mod footprint;
mod order;
mod symmetry;

pub use order::{Independence, Transitions};
pub use symmetry::{Cell, Description, Ranking, Symmetry, rename, rename_state};

use facts::Facts;
use rpoo_ir::{Model, State};

/// The reductions that are sound for a model.
pub struct Reductions<'m> {
    pub symmetry: Symmetry,
    pub independence: Option<Independence<'m>>,
}

impl<'m> Reductions<'m> {
    /// `None` if there are none.
    pub fn of(model: &'m Model, initial: &State) -> Option<Reductions<'m>> {
        let facts = Facts::of(model);
        let symmetry = Symmetry::of(&facts);
        let independence = Independence::of(&facts, &symmetry, initial);
        (independence.is_some() || !symmetry.cells().is_empty()).then_some(Reductions { symmetry, independence })
    }
}
