//! Numbers the beliefs, and finds the one that a kernel closes to.
//!
//! Several kernels close to each belief, and mostly their first point reaches all the rest. So the belief is filed
//! under that **root**, and the other kernels need no walk: it is theirs if it holds all their points.

use rpoo_lts::{Buckets, Limit};
use rustc_hash::{FxHashMap, FxHashSet};

use super::closure::Closer;
use super::{Belief, View};
use crate::PointId;
use crate::parallel::share;
use crate::sets::Sets;

#[derive(Default)]
pub struct Beliefs {
    points: Sets<PointId>,
    weights: Vec<u32>,
    of_root: FxHashMap<PointId, Belief>,
    /// The kernels that their root did not settle, and the belief of each.
    kernels: Sets<PointId>,
    of_kernel: Vec<Option<Belief>>,
    closers: Vec<Closer>,
}

/// Kernels, and the beliefs that have been found for them.
#[derive(Default)]
pub struct Batch {
    pub kernels: Buckets<PointId>,
    pub found: Vec<Option<Belief>>,
}

impl Batch {
    pub fn open(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.found).filter(|(_, found)| found.is_none()).map(|(kernel, _)| kernel)
    }
}

impl Beliefs {
    pub fn len(&self) -> usize {
        self.points.len()
    }

    pub fn points(&self, belief: Belief) -> &[PointId] {
        self.points.get(belief.0)
    }

    pub fn weight(&self, belief: Belief) -> u32 {
        self.weights[belief.0 as usize]
    }

    /// Settles the open kernels whose root is known.
    pub fn recall(&self, batch: &mut Batch, threads: usize) {
        let recalled = |kernel: &[PointId]| {
            let belief = *self.of_root.get(&kernel[0])?;
            kernel[1..].iter().all(|point| self.points(belief).binary_search(point).is_ok()).then_some(belief)
        };
        let open = Vec::from_iter(batch.open());
        let mut answers = vec![Vec::new(); threads];
        share(&open, &mut answers, |answers, share| {
            answers.extend(share.iter().map(|&kernel| recalled(batch.kernels.get(kernel))));
        });
        open.iter().zip(answers.iter().flatten()).for_each(|(&kernel, &found)| batch.found[kernel as usize] = found);
    }

    /// Settles the open kernels, all of whose points are explored. In a batch of several it may leave some, and it
    /// always leaves one that reaches more than `most` points. Returns the number of points that it has met.
    pub fn close(&mut self, view: View, batch: &mut Batch, most: usize, threads: usize) -> Result<usize, Limit> {
        self.closers.resize_with(threads, Closer::default);
        let mut roots = FxHashSet::default();
        let mut is_first = |root| roots.insert(root) && !self.of_root.contains_key(&root);
        let firsts = Vec::from_iter(batch.open().filter(|&kernel| is_first(batch.kernels.get(kernel)[0])));
        let mut work = self.walk(view, batch, &firsts, most)?;
        self.recall(batch, threads);

        // A small kernel without a root may reach much, so each is walked only once.
        let mut numbered = Vec::new();
        let mut unknown = Vec::new();
        let mut queued = FxHashSet::default();
        let mut sorted = Vec::new();
        for kernel in batch.open() {
            batch.kernels.get(kernel).clone_into(&mut sorted);
            sorted.sort_unstable();
            sorted.dedup();
            let number = self.kernels.intern(&sorted)? as usize;
            self.of_kernel.resize(self.kernels.len(), None);
            numbered.push((kernel, number));
            unknown.extend((self.of_kernel[number].is_none() && queued.insert(number)).then_some(kernel));
            work += sorted.len();
        }
        work += self.walk(view, batch, &unknown, most)?;
        for (kernel, number) in numbered {
            let found = &mut batch.found[kernel as usize];
            *found = found.or(self.of_kernel[number]);
            self.of_kernel[number] = *found;
        }
        Ok(work)
    }

    fn walk(&mut self, view: View, batch: &mut Batch, chosen: &[u32], most: usize) -> Result<usize, Limit> {
        let closers = share(chosen, &mut self.closers, |closer, share| closer.close(view, &batch.kernels, share, most));
        let mut work = 0;
        for closer in closers {
            work += closer.points.items().len();
            for (position, closure) in (0..).zip(&closer.closures) {
                let belief = Belief(self.points.intern_hashed(closer.points.get(position), closure.hash)?);
                self.weights.resize(self.points.len(), closure.weight);
                if closure.has_root {
                    self.of_root.insert(batch.kernels.get(closure.kernel)[0], belief);
                }
                batch.found[closure.kernel as usize] = Some(belief);
            }
        }
        Ok(work)
    }
}
