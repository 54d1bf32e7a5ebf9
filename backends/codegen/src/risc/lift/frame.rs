//! Cranelift's frame. From its stack pointer up it has the outgoing arguments, the locals, the cells of the operations,
//! its spills, the registers that it saves, its frame record, and the incoming arguments.

use super::Source;
use crate::error::Fault;
use crate::risc::inst::{Area, Base, Inst, Op, Role, Spot};
use crate::risc::listing::FrameNeeds;
use crate::risc::operation::{CELL_BYTES, Operations};
use crate::risc::registers::Reg;
use cranelift_codegen::ir::StackSlot;
use cranelift_codegen::isa::unwind::UnwindInst;
use cranelift_codegen::{LabelValueLoc, RegClass};

const RECORD_BYTES: i64 = 16;
const SPILL_BYTES: i64 = 8;

/// The only two that take room.
#[derive(Clone, Copy)]
pub struct Slots {
    pub locals: StackSlot,
    pub cells: StackSlot,
    /// Whether Cranelift's spills become registers.
    pub promotes_spills: bool,
}

/// Where each part starts.
pub struct Map {
    locals: i64,
    cells: i64,
    spills: i64,
    saves: i64,
    incoming: i64,
    promotes_spills: bool,
}

impl Map {
    pub fn new(source: &Source, cell_count: usize) -> Result<Map, Fault> {
        let buffer = &source.code.buffer;
        let unexpected = || Fault::internal("Cranelift's frame is not as expected");
        let layout = buffer.frame_layout().ok_or_else(unexpected)?;
        let saved = buffer.unwind_info.iter().find_map(|(_, step)| match step {
            UnwindInst::DefineNewFrame { offset_downward_to_clobbers, .. } => Some(*offset_downward_to_clobbers),
            _ => None,
        });
        let Slots { locals, cells, promotes_spills } = source.slots;
        let [locals, cells] = [locals, cells].map(|slot| i64::from(layout.stackslots[slot].offset));
        let record = i64::from(layout.frame_to_fp_offset);
        let (spills, saves) =
            (cells + cell_count as i64 * CELL_BYTES, record - i64::from(saved.ok_or_else(unexpected)?));
        let map = Map { locals, cells, spills, saves, incoming: record + RECORD_BYTES, promotes_spills };
        [locals, cells, spills, saves].is_sorted().then_some(map).ok_or_else(unexpected)
    }

    pub fn add_to(&self, needs: FrameNeeds) -> FrameNeeds {
        let spills = if self.promotes_spills { 0 } else { (self.saves - self.spills + 15) & -16 };
        FrameNeeds { outgoing: self.locals, spills, lifted_spills: spills, ..needs }
    }

    pub fn reg_count(&self) -> usize {
        self.reg_at(if self.promotes_spills { self.saves } else { self.spills }, false).index()
    }

    /// The register that stands for a cell or a spill.
    fn reg_at(&self, offset: i64, is_float: bool) -> Reg {
        let cells = (offset.min(self.spills) - self.cells) / CELL_BYTES;
        Operations::cell((cells + (offset - self.spills).max(0) / SPILL_BYTES) as usize, is_float)
    }

    /// Says which part an instruction is about. Accesses outside the locals were hidden from Cranelift, so an offset tells.
    pub fn place(&self, inst: &mut Inst) -> Option<()> {
        let offset = inst.immediate;
        let (area, start) = match offset {
            _ if matches!(inst.op, Op::FrameAddress(_)) => (Area::Locals, self.locals),
            ..0 => return None,
            _ if offset < self.locals => (Area::Outgoing, 0),
            _ if offset < self.cells => (Area::Locals, self.locals),
            _ if offset < self.spills || (offset < self.saves && self.promotes_spills) => return self.promote(inst),
            _ if offset < self.saves => (Area::Spills, self.spills),
            _ if offset < self.incoming => {
                inst.delete();
                return Some(());
            }
            _ => (Area::Incoming, self.incoming),
        };
        inst.immediate -= start;
        inst.op = match inst.op {
            Op::Load(_) => Op::Load(Base::Frame(area)),
            Op::Store(_) => Op::Store(Base::Frame(area)),
            _ => Op::FrameAddress(area),
        };
        Some(())
    }

    fn promote(&self, inst: &mut Inst) -> Option<()> {
        let offset = inst.immediate;
        let step = if offset < self.spills { CELL_BYTES } else { SPILL_BYTES };
        *inst = match inst.operands.first() {
            _ if (offset - self.cells) % step != 0 => return None,
            None => Inst::define(Op::Constant, self.reg_at(offset, false), 0),
            Some(data) if data.role == Role::Def => Inst::copy(data.reg, self.reg_at(offset, data.reg.is_float())),
            Some(data) => Inst::copy(self.reg_at(offset, data.reg.is_float()), data.reg),
        };
        Some(())
    }

    pub fn spot(&self, (location, is_float): (LabelValueLoc, bool)) -> Option<Spot> {
        match location {
            LabelValueLoc::Reg(reg) => {
                Some(Spot::Register(Reg::new(reg.to_real_reg()?.hw_enc().into(), reg.class() != RegClass::Int)))
            }
            LabelValueLoc::CFAOffset(offset) => match self.incoming + offset {
                offset if !(self.spills..self.saves).contains(&offset) => None,
                offset if self.promotes_spills => Some(Spot::Register(self.reg_at(offset, is_float))),
                offset => Some(Spot::Spill(offset - self.spills)),
            },
        }
    }
}
