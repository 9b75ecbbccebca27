//! The part of clang's lowering that one thread runs between the two loops. It marks a scan and holds its combiners.
//!
//! ```text
//! for (round = 0, gap = 1; round != ceil(log2(length)); round++, gap *= 2)
//!   for (i = last; i >= gap; i--)
//!     combine(buffer[i], buffer[i - gap])      // for each variable
//! ```

use llvm::{Block, BlockExt, Module, Op, Value};

use crate::analysis::{branch_condition, only};
use crate::openmp::fragment::Fragment;

pub struct SerialScan<'c> {
    pub log2: Value<'c>,
    /// The last iteration's number, in 64 bits.
    pub last: Value<'c>,
    /// The phi of the inner loop.
    index: Value<'c>,
    pub exit: Block<'c>,
}

/// The code that combines every variable. Each pair of operands is `omp_out`, then `omp_in`.
pub struct Combiners<'c> {
    pub code: Fragment<'c>,
    pub operands: Vec<(Value<'c>, Value<'c>)>,
}

impl<'c> SerialScan<'c> {
    pub fn all(module: &Module<'c>) -> Vec<Self> {
        module.calls_of("llvm.log2.f64").into_iter().filter_map(Self::starting_at).collect()
    }

    fn starting_at(log2: Value<'c>) -> Option<Self> {
        let ceil = only(log2.users()).filter(|call| call.calls("llvm.ceil.f64"))?;
        let rounds = only(ceil.users())?.when(Op::FPToUI)?;
        let more = only(rounds.users())?.when(Op::ICmp)?;
        let outer = only(log2.block()?.successors())?;
        let &[again, exit] = &more.block()?.successors()[..] else { return None };
        let &[round, gap, enters, _] = &outer.instructions()[..] else { return None };
        let index = outer.successors().first()?.instructions().first()?.when(Op::Phi)?;
        let last = enters.when(Op::ICmp)?.operand(0)?;
        let fits = again == outer
            && branch_condition(more.block()?) == Some(more)
            && more.operand(0)?.when(Op::Add)?.operand(0) == round.when(Op::Phi)
            && enters.operand(1) == gap.when(Op::Phi)
            && index.incoming().first() == Some(&(last, outer))
            && last.bits() == Some(64);
        fits.then_some(Self { log2, last, index, exit })
    }

    /// The number of iterations. Unless it is a constant, it is known before the first loop.
    pub fn length(&self, module: &Module<'c>) -> Option<Value<'c>> {
        match self.last.as_int() {
            Some(last) => Some(module.i64(last.wrapping_add(1) as u64)),
            None => self.last.when(Op::Sub).filter(|sub| sub.operand(1).and_then(Value::as_int) == Some(1))?.operand(0),
        }
    }

    pub fn combiners(&self) -> Option<Combiners<'c>> {
        let pair = |later: Value<'c>| {
            let earlier = later.next()?.when(Op::Sub)?.next()?.when(Op::GetElementPtr)?;
            (earlier.operand(0) == later.operand(0)).then_some((later, earlier))
        };
        let elements = self.index.block()?.instructions().into_iter();
        let elements = elements.filter(|gep| gep.is(Op::GetElementPtr) && gep.operand(1) == Some(self.index));
        let operands: Vec<_> = elements.map(pair).collect::<Option<_>>()?;
        let code = Fragment::between(operands.last()?.1.next()?, self.index.incoming().get(1)?.0)?;
        let known = |input: Value<'c>| input.is_constant() || operands.iter().any(|&(a, b)| input == a || input == b);
        code.inputs().into_iter().all(known).then_some(Combiners { code, operands })
    }
}
