//! Takes out of a random run the firings that its finding does not need.

use rpoo_interp::Firing;
use rpoo_ir::{Model, PropertyKind, State};

use crate::FindingKind;

/// How many firings the interpreter may work out for one run.
const EFFORT: usize = 200_000;

struct Shrinker<'a> {
    model: &'a Model,
    finding: &'a FindingKind,
    effort: usize,
}

/// The states of a run, no longer than `path`, that ends in the same finding.
pub fn shrink(model: &Model, finding: &FindingKind, path: Vec<State>) -> Vec<State> {
    let mut shrinker = Shrinker { model, finding, effort: 0 };
    let step = |pair: &[State]| shrinker.firings(&pair[0]).ok()?.into_iter().find(|firing| firing.next == pair[1]);
    let Some(mut run) = path.windows(2).map(step).collect::<Option<Vec<Firing>>>() else { return path };
    let mut size = run.len().div_ceil(2);
    while size > 0 && shrinker.effort < EFFORT {
        let (before, mut start) = (run.len(), 0);
        while start + size <= run.len() && shrinker.effort < EFFORT {
            let from = start.checked_sub(1).map_or(&path[0], |last| &run[last].next);
            match shrinker.imitate(from, &run[start + size..]) {
                Some(rest) => drop(run.splice(start.., rest)),
                None => start += size,
            }
        }
        size = if size == 1 && run.len() < before { 1 } else { size / 2 };
    }
    path.into_iter().take(1).chain(run.into_iter().map(|firing| firing.next)).collect()
}

impl Shrinker<'_> {
    /// Fires those of `wanted` that can, and gives them if that leads to the finding.
    fn imitate(&mut self, from: &State, wanted: &[Firing]) -> Option<Vec<Firing>> {
        let (mut run, mut wanted) = (Vec::<Firing>::new(), wanted.iter());
        loop {
            match self.firings(run.last().map_or(from, |last| &last.next)) {
                Ok(enabled) => run.push(wanted.find_map(|firing| most_like(firing, &enabled))?.clone()),
                Err(found) => return found.is_some_and(|found| *found == *self.finding).then_some(run),
            }
        }
    }

    /// Where a run cannot go on, it gives the finding, if there is one.
    fn firings(&mut self, state: &State) -> Result<Vec<Firing>, Option<Box<FindingKind>>> {
        let model = self.model;
        let fault = |fault, firing| Some(Box::new(FindingKind::Fault { fault, firing }));
        let first_notable = |kind: PropertyKind| {
            for (index, property) in model.properties.iter().enumerate().filter(|(_, it)| it.kind == kind) {
                if rpoo_interp::holds(model, state, property).map_err(|it| fault(it, None))? != kind.is_expected() {
                    return Ok(Some(index));
                }
            }
            Ok::<_, Option<Box<FindingKind>>>(None)
        };
        self.effort += 1;
        if self.effort > EFFORT || first_notable(PropertyKind::Constraint)?.is_some() {
            return Err(None);
        } else if let Some(invariant) = first_notable(PropertyKind::Invariant)? {
            return Err(Some(FindingKind::Invariant(invariant).into()));
        }
        let firings =
            rpoo_interp::firings(model, state).map_err(|faulted| fault(faulted.fault, Some(faulted.label)))?;
        self.effort += firings.len();
        if firings.is_empty() {
            return Err(first_notable(PropertyKind::Final)?.is_none().then(|| FindingKind::Deadlock.into()));
        }
        Ok(firings)
    }
}

/// One of the same transition that takes the same messages, and if possible binds the same values.
fn most_like<'a>(wanted: &Firing, enabled: &'a [Firing]) -> Option<&'a Firing> {
    let wanted = &wanted.parts[0];
    let mut alike = enabled.iter().filter(|firing| {
        let part = &firing.parts[0];
        (part.object, part.transition, &part.consumed) == (wanted.object, wanted.transition, &wanted.consumed)
    });
    alike.clone().find(|firing| firing.parts[0].bindings == wanted.bindings).or_else(|| alike.next())
}
