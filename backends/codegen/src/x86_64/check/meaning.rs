//! What an instruction does, apart from where its values are kept.

use crate::proof::{Cell, Computation, Provable, Source, Transfer, WHOLE};
use crate::x86_64::inst::{Address, Alu, Area, Inst, OPERAND_COUNT, Op, Operand, Place, Role};
use crate::x86_64::listing::{BlockId, Constants, Exit, Listing};
use crate::x86_64::print::lower;
use crate::x86_64::registers::{Class, REAL_COUNT, Reg, RegSet};
use cranelift_codegen::ir;
use smallvec::SmallVec;

type Constant = (Op, u8, Address);

#[derive(Debug, PartialEq)]
pub struct Operation {
    op: Op,
    size: u8,
    /// Without its registers.
    address: Address,
    immediate: i64,
    /// The operands that are no cells.
    others: [Operand; OPERAND_COUNT],
}

impl Provable for Listing {
    type Constant = Constant;
    type Operation = Operation;

    const READS_UNSET_REGISTERS: bool = true;

    fn register_name(index: usize) -> String {
        lower(if index < REAL_COUNT { Reg::real(index) } else { Reg::new(index, Class::General) })
    }

    fn entry_registers(&self) -> RegSet {
        self.needs.registers
    }

    fn flag_test(&self, block: BlockId) -> Option<u8> {
        if let Exit::Branch { condition, .. } = self.blocks[block].exit { Some(condition as u8) } else { None }
    }

    fn origin(inst: &Inst) -> Option<ir::Inst> {
        inst.origin.expand()
    }

    fn set_origin(inst: &mut Inst, origin: Option<ir::Inst>) {
        inst.origin = origin.into();
    }

    fn visit_cells(&self, inst: &Inst, mut visit: impl FnMut(Cell, Role)) {
        if inst.op == Op::Deleted {
            return;
        }
        let fixed = inst.fixed();
        let named = || (0..inst.operands.len()).filter_map(|index| Some((cell_of(inst, index)?, inst.role(index))));
        inst.address.regs().chain(fixed.reads.iter()).for_each(|reg| visit(reg.into(), Role::Use));
        named().filter(|(_, role)| role.reads()).for_each(|(cell, _)| visit(cell, Role::Use));
        if inst.reads_flags() {
            visit(Cell::Flags, Role::Use);
        }
        (fixed.writes | fixed.clobbers).iter().for_each(|reg| visit(reg.into(), Role::Def));
        named().filter(|(_, role)| role.writes()).for_each(|(cell, _)| visit(cell, Role::Def));
        if inst.writes_flags() {
            visit(Cell::Flags, Role::Def);
        }
    }

    fn is_idle(inst: &Inst) -> bool {
        inst.op == Op::Deleted
    }

    fn may_be_added(inst: &Inst) -> bool {
        let is_remade = inst.is_constant() && !matches!(inst.op, Op::Movzx(_) | Op::Movsx(_));
        is_remade || inst.as_copy().is_some()
    }

    fn as_transfer(&self, inst: &Inst) -> Option<Transfer<Constant>> {
        let to = cell_of(inst, 0)?;
        let from = match (inst.op, source(inst, 1, &self.constants)) {
            (Op::Mov, _) if inst.operands[1] == Operand::Immediate => Source::Number(inst.immediate),
            (Op::Mov, Some(from)) => from,
            (Op::Zero, _) if inst.size < 16 => Source::Number(0),
            (Op::Movzx(_) | Op::Movsx(_), _) => return None,
            _ if inst.is_constant() => Source::Constant((inst.op, inst.size, inst.address)),
            _ => return None,
        };
        // A virtual register is as wide as its readers need.
        let fills = inst.op == Op::Zero || inst.as_copy().is_some_and(|(to, _)| !to.is_real() && inst.size >= 16);
        Some(Transfer { to, from, size: if fills { WHOLE } else { inst.size }, clobbers_flags: inst.writes_flags() })
    }

    fn as_computation(&self, inst: &Inst) -> Computation<Listing> {
        let constants = &self.constants;
        let inst = &canonical(inst, constants);
        let mut operation = Operation {
            op: inst.op,
            size: inst.size,
            address: Address { base: None, index: None, ..inst.address },
            immediate: inst.immediate,
            others: inst.operands,
        };
        let (mut inputs, mut outputs, fixed) = (SmallVec::new(), SmallVec::new(), inst.fixed());
        for operand in 0..inst.operands.len() {
            let Some(source) = source(inst, operand, constants) else { continue };
            if std::mem::replace(&mut operation.others[operand], Operand::None) == Operand::Memory {
                operation.address = Address::NONE;
            }
            if inst.role(operand).reads() {
                inputs.push((source, inst.operand_size(operand)));
            }
            if let Some(cell) = cell_of(inst, operand).filter(|_| inst.role(operand).writes()) {
                outputs.push((cell, if let Cell::Slot(_) = cell { inst.size } else { WHOLE }));
            }
        }
        inputs.extend(inst.address.regs().map(|reg| (Source::Cell(reg.into()), inst.address_size(reg))));
        inputs.extend(fixed.reads.iter().map(|reg| (Source::Cell(reg.into()), inst.fixed_size(reg))));
        if inst.reads_flags() {
            inputs.push((Source::Cell(Cell::Flags), 0));
        }
        outputs.extend(fixed.writes.iter().map(|reg| (Cell::from(reg), WHOLE)));
        if is_sum(inst, constants) {
            let addend = if inst.op == Op::Lea { inst.address.offset.into() } else { inst.immediate };
            let (op, others) = (Op::Alu(Alu::Add), [Operand::None; OPERAND_COUNT]);
            operation = Operation { op, size: inst.size, address: Address::NONE, immediate: addend, others };
        }
        let commutes = operation.op == Op::Alu(Alu::Add) && operation.address == Address::NONE && inputs.len() == 2;
        Computation {
            operation,
            inputs,
            commutes,
            outputs,
            clobbers: fixed.clobbers,
            writes_flags: inst.writes_flags(),
        }
    }
}

fn cell_of(inst: &Inst, operand: usize) -> Option<Cell> {
    match inst.operands[operand] {
        Operand::Reg(reg) => Some(reg.into()),
        Operand::Memory if inst.address.place == Place::Frame(Area::Spills) => Some(Cell::Slot(inst.address.offset)),
        _ => None,
    }
}

/// An integer or a vector among the constants may also be in a register.
fn source(inst: &Inst, operand: usize, constants: &Constants) -> Option<Source<Constant>> {
    if let (Op::Other(form), Operand::Memory, Place::Constant(_)) =
        (inst.op, inst.operands[operand], inst.address.place)
        && let Some((_, size)) = form.in_memory.filter(|(_, size)| size.get() >= 16)
    {
        return Some(Source::Constant((Op::Mov, size.get(), inst.address)));
    }
    let number = inst.pooled_number(constants).filter(|_| inst.operands[operand] == Operand::Memory);
    number.map(Source::Number).or(cell_of(inst, operand).map(Source::Cell))
}

/// A value is tested against itself in a register, and compared with zero in memory.
fn canonical(inst: &Inst, constants: &Constants) -> Inst {
    let is_with_zero = inst.op == Op::Cmp && inst.operands[1] == Operand::Immediate && inst.immediate == 0;
    match is_with_zero && source(inst, 0, constants).is_some() {
        true => Inst::new(Op::Test, inst.size, inst.operands[0], inst.operands[0]).at(inst.address),
        false => *inst,
    }
}

/// Whether it only adds cells and a number, as `lea` and `add` both can.
fn is_sum(inst: &Inst, constants: &Constants) -> bool {
    match inst.op {
        Op::Lea => inst.address.place == Place::Zero && inst.address.scale == 1,
        Op::Alu(Alu::Add) => {
            inst.memory_operand().is_none()
                || inst.address.place == Place::Frame(Area::Spills)
                || inst.pooled_number(constants).is_some()
        }
        _ => false,
    }
}
