//! The marks on the links of the observed system. Links come from either engine; the interpreter runs their
//! firings again to see what they do.

use indexmap::IndexSet;
use rpoo_ir::{Label, Model};
use rpoo_lts::LabelId;
use rpoo_testing::{Link, Observed, PointId};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::facts::{Operation, Rules};
use crate::{Criterion, Happening};

const DISAGREEMENT: &str = "the interpreter confirms the firings that the engine found";
const UNMARKED: usize = usize::MAX;

/// An index into the distinct lists of operations. The empty list is 0.
type ListId = u32;

pub struct Marking<'m> {
    model: &'m Model,
    criterion: Box<dyn Criterion + 'm>,
    lists: IndexSet<Vec<Operation>, FxBuildHasher>,
    of_labels: FxHashMap<LabelId, ListId>,
    /// By point: where its links start in `of_links`, the internal ones first.
    starts: Vec<usize>,
    of_links: Vec<ListId>,
}

impl<'m> Marking<'m> {
    pub fn new(model: &'m Model, criterion: Box<dyn Criterion + 'm>) -> Self {
        let lists = IndexSet::from_iter([Vec::new()]);
        Marking { model, criterion, lists, of_labels: FxHashMap::default(), starts: Vec::new(), of_links: Vec::new() }
    }

    /// What making the declared objects does. The engine must have an initial state.
    pub fn initial(&self, rules: &mut Rules) -> Vec<Operation> {
        let next = rpoo_interp::initial_state(self.model).expect(DISAGREEMENT);
        let events = rpoo_interp::initial_events(self.model).expect(DISAGREEMENT);
        self.operations(&Happening { parts: &[], events: &events, next: &next }, rules)
    }

    pub fn is_marked(&self, point: PointId) -> bool {
        self.starts.get(point as usize).is_some_and(|&start| start != UNMARKED)
    }

    /// The links of a marked point, the internal ones first, each with its operations.
    pub fn links<'a>(
        &'a self,
        observed: &'a Observed,
        point: PointId,
    ) -> impl Iterator<Item = (Link, &'a [Operation])> {
        let lists = self.of_links[self.starts[point as usize]..].iter().map(|&list| &self.lists[list as usize][..]);
        all_links(observed, point).copied().zip(lists)
    }

    /// The point must be unfolded.
    pub fn mark(&mut self, observed: &Observed, point: PointId, rules: &mut Rules) {
        self.starts.resize(observed.known_points(), UNMARKED);
        self.starts[point as usize] = self.of_links.len();
        // The marks of a firing are on its first link.
        let lists = if observed.is_within_firing(point) {
            vec![0]
        } else {
            let known = all_links(observed, point).map(|link| self.of_labels.get(&link.label).copied());
            known.collect::<Option<_>>().unwrap_or_else(|| self.interpret(observed, point, rules))
        };
        self.of_links.extend(lists);
    }

    /// The firings come in the order of the links, except that the internal and the visible ones are mixed.
    fn interpret(&mut self, observed: &Observed, point: PointId, rules: &mut Rules) -> Vec<ListId> {
        let state = observed.state(point).expect("a model has states");
        let (internal_links, visible_links) = (observed.internal_links(point), observed.visible_links(point));
        let (mut internal, mut visible) = (Vec::new(), Vec::new());
        let has_label = |link: &&Link, label: &Label| observed.firing(link.label) == Some(label);
        let visited = rpoo_interp::visit_with_events(self.model, &state, &mut |firing, events| {
            let (link, lists) = match internal_links.get(internal.len()).filter(|link| has_label(link, &firing.label)) {
                Some(link) => (link, &mut internal),
                None => (visible_links.get(visible.len()).expect(DISAGREEMENT), &mut visible),
            };
            let operations = self.operations(&Happening { parts: &firing.parts, events, next: &firing.next }, rules);
            let list = self.lists.insert_full(operations).0 as ListId;
            if self.criterion.is_decided_by(&firing.label) {
                self.of_labels.insert(link.label, list);
            }
            lists.push(list);
        });
        visited.expect(DISAGREEMENT);
        [internal, visible].concat()
    }

    fn operations(&self, happening: &Happening, rules: &mut Rules) -> Vec<Operation> {
        let mut marks = Vec::new();
        self.criterion.mark(happening, &mut marks);
        marks.into_iter().filter_map(|mark| rules.translate(mark)).collect()
    }
}

fn all_links<'a>(observed: &'a Observed, point: PointId) -> impl Iterator<Item = &'a Link> {
    observed.internal_links(point).iter().chain(observed.visible_links(point))
}
