//! What an instruction does, apart from where its values are kept.

use super::cells::Cell;
use super::state::WHOLE;
use crate::x86_64::inst::{Address, Alu, Area, Inst, OPERAND_COUNT, Op, Operand, Place};
use crate::x86_64::listing::Constants;
use smallvec::SmallVec;

/// What a read yields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Cell(Cell),
    Number(i64),
    /// What this instruction gives wherever it runs.
    Constant(Op, u8, Address),
}

/// An instruction that only puts a value somewhere.
pub struct Transfer {
    pub to: Cell,
    pub from: Source,
    pub size: u8,
}

/// Any other instruction. Two with the same operation compute the same from the same inputs.
pub struct Computation {
    pub operation: Operation,
    /// Each with the number of its bytes that matter.
    pub inputs: SmallVec<[(Source, u8); 6]>,
    pub outputs: SmallVec<[Cell; 3]>,
}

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

impl Transfer {
    pub fn of(inst: &Inst, constants: &Constants) -> Option<Transfer> {
        let to = Cell::of_operand(inst, 0)?;
        let from = match (inst.op, source(inst, 1, constants)) {
            (Op::Mov, _) if inst.operands[1] == Operand::Immediate => Source::Number(inst.immediate),
            (Op::Mov, Some(from)) => from,
            (Op::Zero, _) if inst.size < 16 => Source::Number(0),
            (Op::Movzx(_) | Op::Movsx(_), _) => return None,
            _ if inst.is_constant() => Source::Constant(inst.op, inst.size, inst.address),
            _ => return None,
        };
        // A virtual register is as wide as its readers need.
        let fills = inst.op == Op::Zero || inst.as_copy().is_some_and(|(to, _)| !to.is_real() && inst.size >= 16);
        Some(Transfer { to, from, size: if fills { WHOLE } else { inst.size } })
    }

    /// A narrow move into a register also clears the rest of it.
    pub fn may_extend(&self) -> bool {
        matches!((self.to, self.from), (Cell::Reg(_), Source::Cell(_))) && self.size < 8
    }
}

/// An integer or a vector among the constants may also be in a register.
fn source(inst: &Inst, operand: usize, constants: &Constants) -> Option<Source> {
    if let (Op::Other(form), Operand::Memory, Place::Constant(_)) =
        (inst.op, inst.operands[operand], inst.address.place)
        && let Some((_, size)) = form.in_memory.filter(|(_, size)| size.get() >= 16)
    {
        return Some(Source::Constant(Op::Mov, size.get(), inst.address));
    }
    let number = inst.pooled_number(constants).filter(|_| inst.operands[operand] == Operand::Memory);
    number.map(Source::Number).or(Cell::of_operand(inst, operand).map(Source::Cell))
}

impl Computation {
    pub fn of(inst: &Inst, constants: &Constants) -> Computation {
        let inst = &canonical(inst, constants);
        let mut operation = Operation {
            op: inst.op,
            size: inst.size,
            address: Address { base: None, index: None, ..inst.address },
            immediate: inst.immediate,
            others: inst.operands,
        };
        let (mut inputs, mut outputs) = (SmallVec::new(), SmallVec::new());
        for operand in 0..inst.operands.len() {
            let Some(source) = source(inst, operand, constants) else { continue };
            if std::mem::replace(&mut operation.others[operand], Operand::None) == Operand::Memory {
                operation.address = Address::NONE;
            }
            if inst.access(operand).reads() {
                inputs.push((source, inst.operand_size(operand)));
            }
            outputs.extend(Cell::of_operand(inst, operand).filter(|_| inst.access(operand).writes()));
        }
        inputs.extend(inst.address.regs().map(|reg| (Source::Cell(reg.into()), inst.address_size(reg))));
        inputs.extend(inst.fixed().reads.iter().map(|reg| (Source::Cell(reg.into()), inst.fixed_size(reg))));
        if inst.reads_flags() {
            inputs.push((Source::Cell(Cell::Flags), 0));
        }
        outputs.extend(inst.fixed().writes.iter().map(Cell::from));
        if is_sum(inst, constants) {
            let addend = if inst.op == Op::Lea { inst.address.offset.into() } else { inst.immediate };
            let (op, others) = (Op::Alu(Alu::Add), [Operand::None; OPERAND_COUNT]);
            operation = Operation { op, size: inst.size, address: Address::NONE, immediate: addend, others };
        }
        Computation { operation, inputs, outputs }
    }

    pub fn commutes(&self) -> bool {
        self.operation.op == Op::Alu(Alu::Add) && self.operation.address == Address::NONE && self.inputs.len() == 2
    }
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
