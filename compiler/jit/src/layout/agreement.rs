//! Profiles as plain numbers, so that several processes can agree on one layout.

use std::slice::Iter;

use rpoo_ir::Value;

use super::extent::Extent;
use super::{Layout, Profile};

/// A [`Profile`] without its model. Equal extents give equal layouts.
pub type Extents = Vec<i64>;

impl Profile<'_> {
    pub fn extents(&self) -> Extents {
        let mut numbers = Vec::new();
        for class in &self.classes {
            numbers.push(class.made.into());
            class.extent.write(&mut numbers);
        }
        numbers
    }

    /// Makes room for all that another profile of the model has room for. The order of joins does not matter.
    /// `None` if the numbers are not those of such a profile.
    pub fn join(&mut self, extents: &[i64]) -> Option<()> {
        let mut numbers = extents.iter();
        for class in &mut self.classes {
            class.made = class.made.max(u32::try_from(*numbers.next()?).ok()?);
            class.extent.join(&mut numbers)?;
        }
        numbers.next().is_none().then_some(())
    }
}

impl Extent {
    fn write(&self, numbers: &mut Vec<i64>) {
        match self {
            Extent::Int { seen, .. } => numbers.extend(seen.map_or([1, 0], <[i64; 2]>::from)),
            Extent::Bool | Extent::Symbol(_) => {}
            Extent::Product(parts) | Extent::Sum(parts) => parts.iter().for_each(|part| part.write(numbers)),
            Extent::Collection { element, length, equal, .. } => {
                numbers.extend([*length as i64, *equal]);
                element.write(numbers);
            }
        }
    }

    fn join(&mut self, numbers: &mut Iter<i64>) -> Option<()> {
        match self {
            Extent::Int { .. } => {
                let (low, high) = (*numbers.next()?, *numbers.next()?);
                if low <= high {
                    self.admit(&Value::Int(low));
                    self.admit(&Value::Int(high));
                }
            }
            Extent::Bool | Extent::Symbol(_) => {}
            Extent::Product(parts) | Extent::Sum(parts) => parts.iter_mut().try_for_each(|part| part.join(numbers))?,
            Extent::Collection { element, length, equal, .. } => {
                *length = usize::try_from(*numbers.next()?).ok()?.max(*length);
                *equal = *numbers.next()?.max(equal);
                element.join(numbers)?;
            }
        }
        Some(())
    }
}

impl Layout<'_> {
    /// Two layouts with the same description give the same meaning to a packed state.
    pub fn description(&self) -> String {
        let classes: Vec<_> = self.classes.iter().map(|class| (&class.shape, &class.positions)).collect();
        format!("{classes:?} {:?}", self.segments)
    }
}
