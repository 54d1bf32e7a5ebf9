//! The operations that CLIF lacks.

use super::accesses::Reader;
use super::{Action, Machine};
use crate::inputs::{Hint, Role};
use crate::memory::{Contents, Kind, Region, Sight};
use crate::word::{Lanes, Word, join, sign_extend, split};
use crate::{Step, Stop};
use gantry_edit::analysis::is_vector_access;
use gantry_plugin_abi::{Inst, InstFlags, Intrinsic, Type, Value};
use smallvec::SmallVec;

/// More than any stack holds.
const LARGEST_ALLOCATION: u64 = 1 << 30;

impl Machine<'_, '_> {
    pub(super) fn intrinsic(&mut self, inst: Inst, intrinsic: Intrinsic) -> Step {
        use Intrinsic as I;
        let func = self.frame.func;
        let (op, args) = (func.op(inst), func.args(inst));
        let result = match intrinsic {
            I::Memcpy | I::Memmove | I::Memset => return self.bulk(inst, intrinsic),
            I::LifetimeStart | I::LifetimeEnd => return self.mark_lifetime(args[0], intrinsic == I::LifetimeEnd),
            I::MaskedLoad | I::Gather => return self.load_lanes(inst, intrinsic),
            I::MaskedStore => return self.store_lanes(args),
            I::VaStart => return self.synchronize(inst),
            I::Prefetch | I::Label => return Ok(()),
            I::ScopeStart => {
                let scope = func.facts[inst].restricted.scope;
                self.scope_executions += 1;
                self.frame.scopes.retain(|&mut (started, _)| started != scope);
                self.frame.scopes.push((scope, self.scope_executions));
                return Ok(());
            }
            I::Alloca => match self.number(args[0])? {
                size @ ..LARGEST_ALLOCATION => Word::known(self.allocate(size)?),
                _ => return Err(Stop::Undefined("overflows the stack")),
            },
            I::StackSave => Word::known(self.frame.allocations.len() as u64),
            I::StackRestore => {
                let kept = self.number(args[0])?.min(self.frame.allocations.len() as u64) as usize;
                self.frame.allocations.drain(kept..).for_each(|region| _ = self.objects.remove(&region));
                return Ok(());
            }
            I::ConstantP | I::ObjectSize if self.is_old() => Word::anything(op.ty.bits()),
            I::ConstantP => Word::default(),
            I::ObjectSize => Word::known(if self.word(args[1]).bits < 2 { u64::MAX } else { 0 }),
            I::LabelIndex => {
                let index = self.number(args[0])?.wrapping_sub(self.number(args[1])?);
                Word::known(u32::try_from(index).map_err(|_| Stop::Undefined("jumps to what is no label"))?)
            }
            _ if intrinsic.is_vector() => return self.compute(inst),
            _ if intrinsic.is_instruction() => return self.instruction(inst, intrinsic),
            _ => {
                let words: SmallVec<[Word; 2]> = args.iter().map(|&arg| self.word(arg)).collect();
                let unknown = Stop::Doubtful("has an operation that the interpreter lacks");
                self.evaluator(inst).x87(intrinsic, op.ty, &words).ok_or(unknown)??
            }
        };
        self.set_word(func.result(inst), result);
        Ok(())
    }

    /// An x86 instruction is some function of its operands.
    fn instruction(&mut self, inst: Inst, instruction: Intrinsic) -> Step {
        let func = self.frame.func;
        if is_vector_access(func.op(inst)) {
            return Err(Stop::Doubtful("has an x86 instruction that accesses memory"));
        }
        self.note_if_replaced(inst);
        self.answer_by_operands(inst, 0, instruction.0.into(), &self.values(func.args(inst)));
        Ok(())
    }

    fn bulk(&mut self, inst: Inst, intrinsic: Intrinsic) -> Step {
        let func = self.frame.func;
        let args = func.args(inst);
        let (to, size) = (self.number(args[0])?, self.number(args[2])?);
        match intrinsic {
            Intrinsic::Memset => self.fill(to, self.word(args[1]), size)?,
            _ => self.copy(to, self.number(args[1])?, size, intrinsic == Intrinsic::Memmove)?,
        }
        if func.facts[inst].flags.contains(InstFlags::VOLATILE) {
            self.event(Action::VolatileStore, &self.values(args))?;
        }
        Ok(())
    }

    fn mark_lifetime(&mut self, address: Value, ends: bool) -> Step {
        let region = Region::at(self.number(address)?).map(|(region, _)| region);
        if let Some(object) = region.filter(|region| region.kind == Kind::Local).and_then(|region| self.object(region))
        {
            object.refill(Contents::Uninitialized);
            (object.is_dead, object.sight) = (ends, Sight::Private);
        }
        Ok(())
    }

    fn lanes_of(&self, vector: Value) -> Lanes {
        split(&self.get(vector), self.frame.func.ty(vector))
    }

    /// The address of each lane that a mask chooses.
    fn masked_addresses(&self, address: Value, mask: Value) -> Step<Vec<Option<u64>>> {
        let (first, lane) = (self.number(address)?, self.frame.func.ty(mask).lane());
        let address = |(choice, index): (Word, u64)| {
            let is_chosen = choice.field(lane.bits() - 1, 1).truth();
            let is_chosen = is_chosen.ok_or(Stop::Unsettled)?;
            Ok(is_chosen.then(|| first.wrapping_add(index * u64::from(lane.bytes()))))
        };
        self.lanes_of(mask).into_iter().zip(0..).map(address).collect()
    }

    fn gathered_addresses(&self, args: &[Value], ty: Type) -> Step<Vec<Option<u64>>> {
        let (base, scale) = (self.number(args[0])?, self.number(args[2])?);
        let width = self.frame.func.ty(args[1]).lane().bits();
        let address = |index: Word| match index.is_known() {
            true => Ok(Some(base.wrapping_add((sign_extend(index.bits, width) as u64).wrapping_mul(scale)))),
            false => Err(Stop::Unsettled),
        };
        self.lanes_of(args[1]).into_iter().take(ty.lanes() as usize).map(address).collect()
    }

    fn load_lanes(&mut self, inst: Inst, intrinsic: Intrinsic) -> Step {
        let func = self.frame.func;
        let (ty, args) = (func.op(inst).ty, func.args(inst));
        let addresses = match intrinsic {
            Intrinsic::Gather => self.gathered_addresses(args, ty)?,
            _ => self.masked_addresses(args[0], args[1])?,
        };
        let (hint, mut lanes) = (Hint { role: Role::Number, ..Hint::default() }, Lanes::new());
        for address in addresses {
            lanes.push(address.map_or(Ok(Word::default()), |at| self.read(at, ty.lane(), Reader::Hinted(&hint)))?);
        }
        self.set(func.result(inst), join(lanes, ty));
        Ok(())
    }

    fn store_lanes(&mut self, args: &[Value]) -> Step {
        let size = self.frame.func.ty(args[1]).lane().bytes();
        for (address, lane) in self.masked_addresses(args[0], args[2])?.into_iter().zip(self.lanes_of(args[1])) {
            address.map_or(Ok(()), |address| self.write(address, size, lane))?;
        }
        Ok(())
    }
}
