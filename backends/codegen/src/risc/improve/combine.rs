//! Lets an instruction take in the work of an earlier one of its block, which is left for dead.

use crate::risc::inst::{Area, Base, Inst, Model, Op, Operand, Role, Seat};
use crate::risc::listing::Listing;
use crate::risc::registers::Reg;

/// What the block has computed so far.
pub struct Definitions<'a> {
    earlier: &'a [Inst],
    /// For each register, where it was last written, counting through the function.
    written_at: &'a [usize],
    /// That of the block's first instruction.
    start: usize,
    use_counts: &'a [u32],
}

impl Definitions<'_> {
    /// The instruction that would give the register its value again here.
    pub fn of(&self, reg: Reg) -> Option<&Inst> {
        let position = self.written_at[reg.index()];
        let inst = &self.earlier[position.checked_sub(self.start)?];
        let is_intact = |source: Reg| !source.is_real() && self.written_at[source.index()] < position;
        Some(inst).filter(|inst| !reg.is_real() && inst.is_pure() && inst.reads().all(is_intact))
    }

    /// The same, if nothing else reads the register.
    pub fn private(&self, reg: Reg) -> Option<&Inst> {
        self.of(reg).filter(|_| self.use_counts[reg.index()] == 1)
    }

    /// One instruction for `to = from + offset`, if `from` is an address that takes an offset for nothing.
    pub fn displaced(&self, to: Reg, from: Reg, offset: i64) -> Option<Inst> {
        let address = match self.of(from)?.op {
            Op::FrameAddress(Area::Locals) => self.of(from)?,
            Op::Address(_, Model::Near) => self.private(from)?,
            _ => return None,
        };
        Some(Inst::define(address.op, to, address.immediate + offset))
    }

    /// One instruction for `to = from << count`, if `from` is an extension.
    pub fn shifted(&self, to: Reg, from: Reg, count: i64) -> Option<Inst> {
        let extension = self.private(from).filter(|it| it.immediate == 0)?;
        let fits = matches!(extension.op, Op::Extend { bits, .. } if i64::from(bits) + count < 64);
        fits.then(|| Inst { immediate: count, ..Inst::unary(extension.op, to, extension.last()) })
    }

    /// The instruction with the sources of the extensions in these fields, of which it reads so many bits.
    pub fn without_extensions(&self, inst: &Inst, fields: &[u8], needed: u8) -> Option<Inst> {
        let mut simpler = inst.clone();
        let is_chosen =
            |it: &&mut Operand| it.role == Role::Use && matches!(it.seat, Seat::Field(at) if fields.contains(&at));
        for operand in simpler.operands.iter_mut().filter(is_chosen) {
            let keeps_enough =
                |it: &&Inst| it.immediate == 0 && matches!(it.op, Op::Extend { bits, .. } if bits >= needed);
            operand.reg = self.private(operand.reg).filter(keeps_enough).map_or(operand.reg, Inst::last);
        }
        (simpler.operands != inst.operands).then_some(simpler)
    }
}

pub fn combine(listing: &mut Listing) {
    let use_counts = listing.use_counts();
    let (mut written_at, mut start, processor) = (vec![0; listing.reg_count], 1, listing.processor);
    for block in listing.blocks.values_mut() {
        for index in 0..block.insts.len() {
            let (earlier, inst) = (&block.insts[..index], &block.insts[index]);
            let definitions = Definitions { earlier, written_at: &written_at, start, use_counts: &use_counts };
            if let Some(better) = anywhere(inst, &definitions).or_else(|| (processor.combine)(inst, &definitions)) {
                block.insts[index].become_like(better);
            }
            block.insts[index].writes().for_each(|reg| written_at[reg.index()] = start + index);
        }
        start += block.insts.len();
    }
}

/// What holds on both processors.
fn anywhere(inst: &Inst, definitions: &Definitions) -> Option<Inst> {
    match inst.op {
        Op::Load(Base::Register) | Op::Store(Base::Register) => {
            let address = definitions.of(inst.last()).filter(|it| it.op == Op::FrameAddress(Area::Locals))?;
            let base = Base::Frame(Area::Locals);
            let op = if matches!(inst.op, Op::Load(_)) { Op::Load(base) } else { Op::Store(base) };
            let mut direct = Inst { op, immediate: inst.immediate + address.immediate, ..inst.clone() };
            direct.operands.pop();
            Some(direct)
        }
        // The inner extension changes no bit that the outer one keeps.
        Op::Extend { bits, .. } => {
            let inner = definitions.of(inst.last()).filter(|inner| inner.immediate == 0)?;
            let is_needless = matches!(inner.op, Op::Extend { bits: kept, .. } if kept >= bits);
            is_needless.then(|| Inst { immediate: inst.immediate, ..Inst::unary(inst.op, inst.first(), inner.last()) })
        }
        _ => None,
    }
}
