//! What `--verify-each` checks of a listing, and what its instructions mean to the proof of an allocation.

use super::inst::{Area, Base, Inst, Op, Operand, Role, Seat};
use super::listing::Listing;
use super::registers::{Reg, RegSet};
use crate::flow::BlockId;
use crate::listing::Watched;
use crate::proof::{self, Cell, Computation, Flaw, Provable, Source, Transfer, WHOLE};
use crate::unit::Unit;
use cranelift_codegen::ir;
use smallvec::SmallVec;

impl Watched for Listing {
    fn print(&self, unit: &Unit) -> String {
        self.text(unit.module)
    }

    fn print_inst(&self, inst: &Inst, unit: &Unit) -> String {
        self.inst_text(inst, unit.module)
    }

    fn verify(&self) -> Result<(), Flaw> {
        proof::check_graph(self)?;
        for &block in &self.order {
            let insts = &self.blocks[block].insts;
            for (index, inst) in insts.iter().enumerate() {
                if inst.ends_block() != (index + 1 == insts.len()) {
                    return Err(Flaw::new(block, index, "the block does not end with its exit"));
                }
                check_operands(self, inst).map_err(|message| Flaw::new(block, index, message))?;
            }
        }
        proof::check_definitions(self, |cell| matches!(cell, Cell::Reg(index) if index as usize >= Reg::REAL_COUNT))
    }

    #[cfg(test)]
    fn sabotage(&mut self, step: &str) {
        super::tests::sabotage(step, self);
    }
}

/// The registers that `asm` asks for by name are its author's affair.
fn check_operands(listing: &Listing, inst: &Inst) -> Result<(), &'static str> {
    let chosen = inst.operands.iter().enumerate().filter(|(_, operand)| !matches!(operand.seat, Seat::Fixed(_)));
    for (index, operand) in chosen {
        let clashes = |&(position, other): &(usize, &Operand)| {
            let roles = [operand.role, other.role];
            let needs_own = roles.contains(&Role::Early) || !roles.contains(&Role::Use);
            position != index && other.reg == operand.reg && needs_own
        };
        if inst.operands.iter().enumerate().any(|other| clashes(&other)) {
            return Err("a result shares its register with another operand");
        }
        // Where the allocator does not run, a call has Cranelift's registers.
        if matches!(inst.op, Op::Assembly(_)) && listing.unsuitable_for(inst, operand).contains(operand.reg) {
            return Err("an operand is in a register that does not suit it");
        }
    }
    Ok(())
}

/// An instruction without its registers.
#[derive(PartialEq)]
pub struct Operation {
    word: (Op, u32, i64),
    operands: SmallVec<[(Role, Seat); 3]>,
}

/// The flags need no cell: what moves a value leaves them alone, and all else keeps its order.
impl Provable for Listing {
    /// With whether it is of the floating-point class.
    type Constant = (Op, u32, i64, bool);
    type Operation = Operation;

    const READS_UNSET_REGISTERS: bool = false;

    fn register_name(index: usize) -> String {
        Reg::from_index(index).to_string()
    }

    fn entry_registers(&self) -> RegSet {
        RegSet::ALL
    }

    fn flag_test(&self, _: BlockId) -> Option<u8> {
        None
    }

    fn origin(inst: &Inst) -> Option<ir::Inst> {
        inst.origin
    }

    fn set_origin(inst: &mut Inst, origin: Option<ir::Inst>) {
        inst.origin = origin;
    }

    fn visit_cells(&self, inst: &Inst, mut visit: impl FnMut(Cell, Role)) {
        inst.reads().for_each(|reg| visit(reg.into(), Role::Use));
        if let Some(slot) = own_slot(self, inst) {
            visit(slot, if matches!(inst.op, Op::Load(_)) { Role::Use } else { Role::Def });
        }
        inst.writes().for_each(|reg| visit(reg.into(), Role::Def));
    }

    fn is_idle(inst: &Inst) -> bool {
        matches!(inst.op, Op::Deleted | Op::Jump)
    }

    fn may_be_added(inst: &Inst) -> bool {
        inst.op == Op::Copy
    }

    fn as_transfer(&self, inst: &Inst) -> Option<Transfer<Self::Constant>> {
        let data = inst.operands.first()?.reg;
        let (to, from, size) = match (inst.op, own_slot(self, inst)) {
            (Op::Copy, _) => (data.into(), Source::Cell(inst.last().into()), WHOLE),
            (Op::Load(_), Some(slot)) => (data.into(), Source::Cell(slot), self.width_of(data)),
            (Op::Store(_), Some(slot)) => (slot, Source::Cell(data.into()), self.width_of(data)),
            (op, _) if inst.is_invariant() => {
                (data.into(), Source::Constant((op, inst.bits, inst.immediate, data.is_float())), WHOLE)
            }
            _ => return None,
        };
        Some(Transfer { to, from, size, clobbers_flags: false })
    }

    fn as_computation(&self, inst: &Inst) -> Computation<Listing> {
        let operands = inst.operands.iter().map(|operand| (operand.role, operand.seat)).collect();
        Computation {
            operation: Operation { word: (inst.op, inst.bits, inst.immediate), operands },
            inputs: inst.reads().map(|reg| (Source::Cell(reg.into()), self.width_of(reg))).collect(),
            commutes: false,
            outputs: inst.writes().map(|reg| (reg.into(), WHOLE)).collect(),
            clobbers: self.clobbered_by(inst),
            writes_flags: false,
        }
    }
}

/// The allocator's slot that it loads or stores. Those that remain of Cranelift's are memory like any other.
fn own_slot(listing: &Listing, inst: &Inst) -> Option<Cell> {
    const SPILLS: Base = Base::Frame(Area::Spills);
    let is_own =
        matches!(inst.op, Op::Load(SPILLS) | Op::Store(SPILLS)) && inst.immediate >= listing.needs.lifted_spills;
    is_own.then_some(Cell::Slot(inst.immediate as i32))
}
