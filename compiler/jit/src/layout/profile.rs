//! What is known of the room that a model's states need.

use rpoo_ir::{Model, Object, ObjectId, State};

use super::Layout;
use super::extent::Extent;
use super::schema::Schema;

/// The extents of each class, and how many objects are made of it.
#[derive(Clone, Debug)]
pub struct Profile<'m> {
    pub(super) model: &'m Model,
    pub(super) classes: Vec<ClassProfile>,
}

#[derive(Clone, Debug)]
pub(super) struct ClassProfile {
    pub schema: Schema,
    pub extent: Extent,
    pub made: u32,
}

/// Where generated code ran out of room.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shortage {
    pub(crate) class: rpoo_ir::ClassId,
    /// `None` for the number of objects.
    pub(crate) slot: Option<usize>,
}

impl<'m> Profile<'m> {
    pub fn new(model: &'m Model) -> Profile<'m> {
        let classes = Schema::of_model(model).into_iter().map(|schema| ClassProfile {
            extent: schema.empty_extent(model),
            made: u32::from(schema.is_made),
            schema,
        });
        Profile { model, classes: classes.collect() }
    }

    /// Makes room for `state`, and says whether there was too little. Objects that it shares with `known`,
    /// a state that was admitted before, are skipped.
    pub fn admit(&mut self, state: &State, known: &State) -> bool {
        let is_known = |id, object| known.objects.get(id).is_some_and(|other| std::sync::Arc::ptr_eq(object, other));
        let changed = state.objects.iter().filter(|(id, object)| !is_known(*id, *object));
        changed.fold(false, |grew, (id, object)| self.admit_object(*id, object) | grew)
    }

    fn admit_object(&mut self, id: ObjectId, object: &Object) -> bool {
        let class = &mut self.classes[self.model.class_of(id).0 as usize];
        let slots = class.schema.to_slots(object);
        let mut grew = class.extent.admit(&slots);
        let mut count = |object| {
            if let ObjectId::Made { class, number } = object {
                let made = &mut self.classes[class.0 as usize].made;
                grew |= number > *made;
                *made = number.max(*made);
            }
        };
        count(id);
        slots.visit_references(&mut count);
        grew
    }

    /// Makes room for every state that fits `layout`.
    pub fn cover(&mut self, layout: &Layout) {
        for (class, placed) in self.classes.iter_mut().zip(&layout.classes) {
            let id = class.schema.class;
            class.extent.cover(&placed.shape);
            class.made = class.made.max((layout.census.instances(id).len() - layout.census.declared(id)) as u32);
        }
    }

    /// Doubles whatever has grown since `before`.
    pub fn outpace(&mut self, before: &Profile) {
        for (class, old) in self.classes.iter_mut().zip(&before.classes) {
            class.extent.outpace(&old.extent);
            if class.made > old.made {
                class.made = class.made.max(2 * old.made);
            }
        }
    }

    /// Doubles a slot in every dimension. This is for a value that is too large only in the middle of a firing,
    /// and so shows in no state.
    pub fn relieve(&mut self, shortage: Shortage) {
        let class = &mut self.classes[shortage.class.0 as usize];
        match (shortage.slot, &mut class.extent) {
            (Some(slot), Extent::Product(slots)) => slots[slot].loosen(true),
            _ => class.made *= 2,
        }
    }

    /// The greatest length of a collection, or number of made objects of a class.
    pub fn longest(&self) -> usize {
        self.classes.iter().map(|class| class.extent.longest().max(class.made as usize)).max().unwrap_or(0)
    }

    /// The layout with the most headroom that does not cost a word where words count.
    pub fn roomy_layout(&self) -> Result<Layout<'m>, crate::TooLarge> {
        let mut best = self.layout()?;
        let mut loosened = self.clone();
        for round in 0..3 {
            loosened.classes.iter_mut().for_each(|class| class.extent.loosen(false));
            // Wider states are compressed word by word, which removes what headroom adds.
            let allowed = if best.is_direct() || round > 0 { best.words() } else { usize::MAX };
            match loosened.layout() {
                Ok(layout) if layout.words() <= allowed => best = layout,
                _ => break,
            }
        }
        Ok(best)
    }

    /// The tightest layout.
    pub fn layout(&self) -> Result<Layout<'m>, crate::TooLarge> {
        Layout::new(self)
    }
}
