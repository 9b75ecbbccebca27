//! Chooses how a reduction is carried out.

use llvm::{BlockExt, Dominators, FunctionExt, Op, Value};

use crate::analysis::Pointers;
use crate::diagnostics::{Reason, require};
use crate::gpu::grid::Contribution;
use crate::marks::{Mark, Role};
use crate::openmp::kernel::Kernel;
use crate::openmp::lifetime::{manages_storage, start_of_lives};
use crate::openmp::lone_loop::LoneLoop;
use crate::openmp::reduction::{Level, Reduction};
use crate::openmp::sections::is_section;
use crate::openmp::{Model, Runtime};
use crate::record::{Record, relocation};

#[derive(Clone, Copy, PartialEq)]
pub enum Path {
    /// The values move between threads as bytes.
    Bytes,
    /// They stay where they were constructed, for this reason.
    Objects(Reason),
}

impl Path {
    pub fn of(reduction: &Reduction) -> Self {
        // Sections of run-time length have places and a fold of their own.
        let others: Vec<_> = reduction.copies.iter().filter(|copy| !is_section(copy.address)).cloned().collect();
        let check_combiner =
            |()| if others.is_empty() { Ok(()) } else { relocation::check_combiner(reduction.reducer) };
        let relocatable = relocation::check_destructors(&others).and_then(check_combiner);
        relocatable.map_or_else(Self::Objects, |()| Self::Bytes)
    }
}

/// Who takes part.
#[derive(Clone, Copy)]
pub enum Reach<'c> {
    Team {
        whole_block: bool,
        /// Whether this is the last reduction in a parallel region's own function, as the region's own is.
        ends_region: bool,
    },
    Grid(Kernel<'c>),
}

pub struct Plan<'a, 'c> {
    pub reduction: &'a Reduction<'c>,
    pub path: Path,
    pub reach: Reach<'c>,
    /// Whether a reduction across teams has a private copy that all the team's threads share.
    pub team_shared: bool,
    /// The positions of the variables that need no reducing, because they become shared histograms.
    pub dropped: Vec<usize>,
    /// If several teams stand in for the region's one: their kernel, and the call that gives how many have iterations.
    pub spread: Option<(Kernel<'c>, Value<'c>)>,
}

impl<'a, 'c> Plan<'a, 'c> {
    pub fn new(model: &Model<'_, 'c>, reduction: &'a Reduction<'c>) -> Result<Self, Reason> {
        let function = reduction.function();
        let reach = match reduction.level {
            Level::Teams => {
                Reach::Grid(model.kernel_of(function).ok_or("the kernel of this teams region was not found")?)
            }
            Level::Parallel => {
                let is_last = Runtime::ParallelReduce.calls_in(function).last() == Some(&reduction.call);
                let ends_region = is_last && function.name().contains("omp_outlined");
                Reach::Team { whole_block: Mark::WholeBlock.is_on(function), ends_region }
            }
        };
        let path = Path::of(reduction);
        let working = function.instructions().into_iter().find(|&call| Role::SpreadTeams.is_called_by(call));
        let spread = working.and_then(|working| Some((LoneLoop::around(model, function)?.kernel, working)));
        let plan = Self { reduction, path, reach, team_shared: false, dropped: Vec::new(), spread };
        plan.check(path)?;
        Ok(plan)
    }

    /// Checks that the variables can take this path.
    fn check(&self, path: Path) -> Result<(), Reason> {
        let record = self.record();
        let is_object = path != Path::Bytes;
        if is_object {
            check_placeable(self.reduction)?;
        }

        if self.kernel().is_some() && self.reduction.buffer.is_none() {
            Contribution { size: record.size, align: record.align, is_object }.check_fits_pool()?;
        }
        Ok(())
    }

    /// Has the variables take the object path, where a team's copy is in global memory, if they can.
    pub fn try_object_path(&mut self, reason: Reason) -> bool {
        if !self.has_objects() && self.check(Path::Objects(reason)).is_ok() {
            self.path = Path::Objects(reason);
        }
        self.has_objects()
    }

    pub fn has_objects(&self) -> bool {
        self.path != Path::Bytes
    }

    /// The kernel of a reduction across teams.
    pub fn kernel(&self) -> Option<Kernel<'c>> {
        match self.reach {
            Reach::Grid(kernel) => Some(kernel),
            Reach::Team { .. } => None,
        }
    }

    /// Whether only the runtime's barriers around a region order thread 0's work on the team's copy. The object path has
    /// barriers of its own.
    pub fn needs_region_barriers(&self) -> bool {
        self.team_shared && !self.has_objects()
    }

    /// The variables that keep a private copy.
    pub fn record(&self) -> Record<'a, 'c> {
        Record::new(&self.reduction.copies, |position| !self.dropped.contains(&position))
    }

    pub fn contribution(&self) -> Contribution {
        let record = self.record();
        Contribution { size: record.size, align: record.align, is_object: self.has_objects() }
    }
}

/// Checks that the private copies can be given other storage, and be destroyed by other code than clang's.
fn check_placeable<'c>(reduction: &Reduction<'c>) -> Result<(), Reason> {
    const UNEXPECTED: Reason = "a private copy is not made and destroyed as clang does it";
    require(reduction.copies.iter().all(|copy| copy.address.block().is_some()), UNEXPECTED)?;
    require(reduction.after.instructions().iter().all(|first| !first.is(Op::Phi)), UNEXPECTED)?;

    let dominators = Dominators::new(reduction.function());
    let start = start_of_lives(reduction.copies.iter().map(|copy| copy.address), reduction.call);
    for copy in reduction.copies.iter().filter(|copy| !is_section(copy.address)) {
        copy.check_destructor()?;
        let is_expected = |pointer: Value<'c>, user: Value<'c>| {
            if reduction.folds_in(user) {
                // The fold must find the result, which is not always where this team's copy was.
                return pointer == copy.address || reduction.folds_in(pointer);
            }
            let is_later_call = user.as_call().is_some() && dominators.dominates(reduction.call, user);
            !is_later_call || manages_storage(user) || Some(user) == copy.destructor
        };
        let pointers = Pointers::derived_from(copy.address);
        let expected = pointers.all().all(|pointer| pointer.users().into_iter().all(|user| is_expected(pointer, user)));
        require(expected && dominators.dominates(copy.address, start), UNEXPECTED)?;
    }
    Ok(())
}
