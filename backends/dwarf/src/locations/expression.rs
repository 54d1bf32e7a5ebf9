//! A term as a DWARF expression, given where the values are.
//!
//! A number on DWARF's stack has 64 bits, and those beyond its own size mean nothing, as in a register.

use super::{Expression, Place, Plan};
use crate::Location;
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Opcode, StackSlot, Value};
use gantry_ir::Position;
use gantry_ir::bindings::{Operation, Term, TermId};
use gantry_machine::Expr;
use gimli::DwOp;
use gimli::leb128::write::{Leb128, uleb128_size};
use smallvec::SmallVec;

const MOST_OPERATIONS: u32 = 6;

/// What the expressions can refer to.
pub(super) struct Machine<'a> {
    pub plan: &'a Plan,
    pub places: SecondaryMap<Value, Option<Place>>,
    pub slots: SecondaryMap<StackSlot, Option<Location>>,
    pub version: u16,
}

pub(super) struct Writer<'a> {
    machine: &'a Machine<'a>,
    pub out: Expression,
    /// The values whose places it has asked for.
    pub consulted: SmallVec<[Value; 8]>,
    /// Whether the function's frame is there.
    pub has_frame: bool,
    /// In the frame of an inlined call, GDB takes the wrong frame for the caller, and works out a wrong entry value.
    is_inlined: bool,
    operations_left: u32,
}

impl<'a> Writer<'a> {
    pub fn new(machine: &'a Machine, position: Position) -> Writer<'a> {
        Writer {
            machine,
            out: Expression::default(),
            consulted: SmallVec::new(),
            has_frame: true,
            is_inlined: position.inlined_at.some().is_some(),
            operations_left: 0,
        }
    }

    /// Says where the term is. It writes nothing, and gives false, if the term is nowhere.
    pub fn location(&mut self, term: Term) -> bool {
        self.attempt(|writer| writer.locate(term))
    }

    /// Leaves the term on the stack, in the same way.
    pub fn number(&mut self, term: Term) -> bool {
        self.attempt(|writer| writer.push(term))
    }

    pub fn piece(&mut self, size: u32) {
        self.op(gimli::DW_OP_piece);
        self.unsigned(size.into());
    }

    pub fn slot_address(&mut self, slot: Location, offset: i64) {
        let alignment = i64::from(slot.alignment);
        if alignment == 1 {
            return self.based(slot.register, i64::from(slot.offset) + offset);
        }
        self.based(slot.register, i64::from(slot.offset) + alignment - 1);
        self.constant(-alignment as u64);
        self.op(gimli::DW_OP_and);
        self.constant(offset as u64);
        self.op(gimli::DW_OP_plus);
    }

    fn attempt(&mut self, write: impl FnOnce(&mut Self) -> Option<()>) -> bool {
        let (length, address) = (self.out.bytes.len(), self.out.address);
        self.operations_left = MOST_OPERATIONS;
        let is_written = write(self).is_some();
        if !is_written {
            self.out.bytes.truncate(length);
            self.out.address = address;
        }
        is_written
    }

    fn place(&mut self, value: Value) -> Option<Place> {
        self.consulted.push(value);
        self.machine.places[value].filter(|_| self.has_frame)
    }

    fn term(&self, id: TermId) -> Term {
        self.machine.plan.terms[id]
    }

    fn locate(&mut self, term: Term) -> Option<()> {
        let applied = match term {
            Term::Value(value) => match self.place(Value::from_u32(value)) {
                Some(Place::Register(register) | Place::Vector(register)) => {
                    self.register(register);
                    return Some(());
                }
                Some(Place::Memory { register, offset }) => {
                    self.based(register, offset.into());
                    return Some(());
                }
                Some(Place::Address { .. }) => None,
                None => self.machine.plan.values[Value::from_u32(value)].recipe,
            },
            Term::Apply(operation, operands) => Some((operation, operands)),
            _ => None,
        };
        if let Some((Operation { opcode: Opcode::Bitcast | Opcode::Ireduce, .. }, [operand, _])) = applied {
            self.operations_left = self.operations_left.checked_sub(1)?;
            return self.locate(self.term(operand));
        }
        self.push(term)?;
        self.op(gimli::DW_OP_stack_value);
        Some(())
    }

    fn push(&mut self, term: Term) -> Option<()> {
        match term {
            Term::Value(value) => self.push_value(Value::from_u32(value))?,
            Term::Constant(bits) => self.constant(bits),
            Term::Symbol { symbol, offset } if self.out.address.is_none() => {
                self.op(gimli::DW_OP_addr);
                let address = Expr::from(gantry_machine::SymbolId::from_u32(symbol.as_u32())).plus(offset.into());
                self.out.address = Some((self.out.bytes.len(), address));
            }
            Term::Slot { slot, offset } if self.has_frame => {
                self.slot_address(self.machine.slots[StackSlot::from_u32(slot)]?, offset.into());
            }
            Term::Apply(operation, operands) => self.apply(operation, operands)?,
            _ => return None,
        }
        Some(())
    }

    fn push_value(&mut self, value: Value) -> Option<()> {
        let wanted = self.machine.plan.values[value];
        match (self.place(value), wanted.entry.filter(|_| !self.is_inlined)) {
            _ if wanted.size > 8 => return None,
            (Some(Place::Register(register)), _) => self.based(register, 0),
            (Some(Place::Address { register, offset }), _) => self.based(register, offset.into()),
            (Some(Place::Memory { register, offset }), _) => {
                self.based(register, offset.into());
                self.out.bytes.extend([gimli::DW_OP_deref_size.0, wanted.size]);
            }
            (_, Some(register)) => {
                self.op(if self.machine.version >= 5 {
                    gimli::DW_OP_entry_value
                } else {
                    gimli::DW_OP_GNU_entry_value
                });
                self.unsigned(if register < 32 { 1 } else { 1 + uleb128_size(register.into()) as u64 });
                self.register(register);
            }
            _ => wanted.recipe.and_then(|(operation, operands)| self.apply(operation, operands))?,
        }
        Some(())
    }

    fn apply(&mut self, operation: Operation, operands: [TermId; 2]) -> Option<()> {
        self.operations_left = self.operations_left.checked_sub(1)?;
        let [first, second] = operands.map(|operand| self.term(operand));
        let bits = 8 * u64::from(Some(operation.size).filter(|size| (1..=8).contains(size))?);
        self.push(first)?;
        match operation.opcode {
            Opcode::Bitcast | Opcode::Ireduce => {}
            Opcode::Uextend | Opcode::Sextend => self.extend(bits, operation.opcode == Opcode::Sextend),
            Opcode::Ineg => self.op(gimli::DW_OP_neg),
            Opcode::Bnot => self.op(gimli::DW_OP_not),
            Opcode::Ishl | Opcode::Ushr | Opcode::Sshr => self.shift(operation.opcode, bits, second)?,
            Opcode::Icmp => self.compare(operation.condition?, bits, second)?,
            Opcode::Sdiv => {
                self.extend(bits, true);
                self.push(second)?;
                self.extend(bits, true);
                self.op(gimli::DW_OP_div);
            }
            opcode => {
                self.push(second)?;
                self.op(wrapping_op(opcode)?);
            }
        }
        Some(())
    }

    fn shift(&mut self, opcode: Opcode, bits: u64, count: Term) -> Option<()> {
        let op = match opcode {
            Opcode::Ishl => gimli::DW_OP_shl,
            Opcode::Ushr => gimli::DW_OP_shr,
            _ => gimli::DW_OP_shra,
        };
        if opcode != Opcode::Ishl {
            self.extend(bits, opcode == Opcode::Sshr);
        }
        if let Term::Constant(count) = count {
            self.constant(count % bits);
        } else {
            self.push(count)?;
            self.constant(bits - 1);
            self.op(gimli::DW_OP_and);
        }
        self.op(op);
        Some(())
    }

    /// DWARF compares numbers as signed. Turning their top bits over orders them as unsigned ones.
    fn compare(&mut self, condition: IntCC, bits: u64, second: Term) -> Option<()> {
        use IntCC::*;
        let is_signed = condition != condition.unsigned();
        let prepare = |writer: &mut Self| {
            writer.extend(bits, is_signed);
            if !is_signed && bits == 64 && !matches!(condition, Equal | NotEqual) {
                writer.constant(1 << 63);
                writer.op(gimli::DW_OP_xor);
            }
        };
        prepare(self);
        self.push(second)?;
        prepare(self);
        self.op(match condition {
            Equal => gimli::DW_OP_eq,
            NotEqual => gimli::DW_OP_ne,
            SignedLessThan | UnsignedLessThan => gimli::DW_OP_lt,
            SignedLessThanOrEqual | UnsignedLessThanOrEqual => gimli::DW_OP_le,
            SignedGreaterThan | UnsignedGreaterThan => gimli::DW_OP_gt,
            SignedGreaterThanOrEqual | UnsignedGreaterThanOrEqual => gimli::DW_OP_ge,
        });
        Some(())
    }

    fn extend(&mut self, bits: u64, is_signed: bool) {
        if bits < 64 {
            for op in [gimli::DW_OP_shl, if is_signed { gimli::DW_OP_shra } else { gimli::DW_OP_shr }] {
                self.constant(64 - bits);
                self.op(op);
            }
        }
    }

    fn op(&mut self, op: DwOp) {
        self.out.bytes.push(op.0);
    }

    fn unsigned(&mut self, number: u64) {
        self.out.bytes.extend_from_slice(Leb128::unsigned(number).bytes());
    }

    fn signed(&mut self, number: i64) {
        self.out.bytes.extend_from_slice(Leb128::signed(number).bytes());
    }

    /// The first 32 of a kind have an operation each, and the rest are operands of another.
    fn numbered(&mut self, first: DwOp, general: DwOp, number: u64) {
        if number < 32 {
            self.op(DwOp(first.0 + number as u8));
        } else {
            self.op(general);
            self.unsigned(number);
        }
    }

    fn constant(&mut self, bits: u64) {
        if (bits as i64) < 0 {
            self.op(gimli::DW_OP_consts);
            self.signed(bits as i64);
        } else {
            self.numbered(gimli::DW_OP_lit0, gimli::DW_OP_constu, bits);
        }
    }

    fn register(&mut self, register: u16) {
        self.numbered(gimli::DW_OP_reg0, gimli::DW_OP_regx, register.into());
    }

    fn based(&mut self, register: u16, offset: i64) {
        self.numbered(gimli::DW_OP_breg0, gimli::DW_OP_bregx, register.into());
        self.signed(offset);
    }
}

/// For an operation whose low bits do not depend on the high ones.
fn wrapping_op(opcode: Opcode) -> Option<DwOp> {
    match opcode {
        Opcode::Iadd => Some(gimli::DW_OP_plus),
        Opcode::Isub => Some(gimli::DW_OP_minus),
        Opcode::Imul => Some(gimli::DW_OP_mul),
        Opcode::Band => Some(gimli::DW_OP_and),
        Opcode::Bor => Some(gimli::DW_OP_or),
        Opcode::Bxor => Some(gimli::DW_OP_xor),
        _ => None,
    }
}
