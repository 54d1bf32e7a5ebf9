//! Vectors in memory. Loads are selected alone, and folded into their users once they are machine code.

use super::machine::register_for;
use crate::x86_64::decode::instruction;
use crate::x86_64::disguise::Disguiser;
use crate::x86_64::disguise::operation::Operation;
use crate::x86_64::forms::Shape;
use crate::x86_64::inst::{Address, Inst, Op, Operand};
use crate::x86_64::registers::Class;
use cranelift_codegen::ir::{InstructionData, Opcode, Type, Value};
use gantry_ir::InstFlags;

impl Disguiser<'_> {
    /// The address `offset` bytes after the pointer. Its registers become operands of the operation.
    pub(in crate::x86_64::disguise) fn memory_operand(
        &mut self,
        operation: &mut Operation,
        pointer: Value,
        offset: i32,
    ) -> Address {
        if let Some(address) = self.resolve(pointer).and_then(|address| address.plus(offset.into())) {
            return address;
        }
        let (sum, offset) = self.without_constant(pointer, offset, 1);
        let Some(InstructionData::Binary { opcode: Opcode::Iadd, args: [left, right] }) = self.editor.definition(sum)
        else {
            return Address::based(operation.operand(sum, Class::General), offset);
        };
        let (left, offset) = self.without_constant(left, offset, 1);
        let (right, offset) = self.without_constant(right, offset, 1);
        let (base, (index, scale)) = match (self.scaled(left), self.scaled(right)) {
            (Some(scaled), None) => (right, scaled),
            (_, scaled) => (left, scaled.unwrap_or((right, 1))),
        };
        let (index, offset) = self.without_constant(index, offset, scale);
        let [base, index] = [base, index].map(|value| operation.operand(value, Class::General));
        Address { index: Some(index), scale, ..Address::based(base, offset) }
    }

    /// Moves a constant that is added to a value, which counts `scale` times, into the offset.
    fn without_constant(&self, value: Value, offset: i32, scale: u8) -> (Value, i32) {
        let moved = || {
            let InstructionData::Binary { opcode: Opcode::Iadd, args: [rest, added] } =
                self.editor.definition(value)?
            else {
                return None;
            };
            let added = i32::try_from(self.editor.constant(added)?).ok()?;
            Some((rest, offset.checked_add(added.checked_mul(scale.into())?)?))
        };
        moved().unwrap_or((value, offset))
    }

    fn scaled(&self, value: Value) -> Option<(Value, u8)> {
        let InstructionData::Binary { opcode: Opcode::Ishl, args: [index, count] } = self.editor.definition(value)?
        else {
            return None;
        };
        self.editor.constant(count).filter(|count| (1..=3).contains(count)).map(|count| (index, 1 << count))
    }

    /// Adds the current load or store, whose argument of this index is the address, as a move.
    fn add_move(&mut self, operation: &mut Operation, pointer: usize, ty: Type, operands: [Operand; 2]) {
        let offset = self.editor.data().load_store_offset().unwrap_or(0);
        let address = self.memory_operand(operation, self.editor.argument(pointer), offset);
        let is_pinned = self.editor.body.facts.insts[self.editor.inst].flags.contains(InstFlags::VOLATILE);
        operation
            .push(Inst { is_pinned, ..Inst::new(Op::Mov, ty.bytes() as u8, operands[0], operands[1]).at(address) });
    }

    pub(super) fn load_vector(&mut self) -> Value {
        let (mut operation, ty) = (Operation::default(), self.editor.result_type());
        let loaded = operation.result(ty);
        self.add_move(&mut operation, 0, ty, [loaded.into(), Operand::Memory]);
        self.perform(operation)[0]
    }

    pub(super) fn store_vector(&mut self) -> bool {
        let (mut operation, vector) = (Operation::default(), self.editor.argument(0));
        let stored = operation.operand(vector, Class::Vector);
        self.add_move(&mut operation, 1, self.editor.type_of(vector), [Operand::Memory, stored.into()]);
        self.perform(operation);
        self.editor.replace(&[])
    }

    /// The instruction for a masked load or store, with all but its address.
    fn masked_move(
        &mut self,
        operation: &mut Operation,
        ty: Type,
        mask: Value,
        operands: [Operand; 2],
    ) -> Option<Inst> {
        let [first, last] =
            operands.map(|operand| if operand == Operand::Memory { Shape::Memory } else { register_for(ty) });
        let names = ["", "pmaskmovd maskmovps", "pmaskmovq maskmovpd"][ty.lane_bits() as usize / 32];
        if let Some(code) = self.encoding(names, ty, &[first, register_for(ty), last]) {
            return Some(instruction(code, &[operands[0], operation.operand(mask, Class::Vector).into(), operands[1]]));
        }
        let code = self.encoding(&format!("movdqu{}", ty.lane_bits()), ty, &[first, last])?;
        let mask = operation.operand(self.mask_of_signs(mask)?, Class::Mask);
        Some(instruction(code, &operands).masked(mask, last == Shape::Memory))
    }

    pub(super) fn load_masked(&mut self) -> Option<Value> {
        let (mut operation, ty) = (Operation::default(), self.editor.result_type());
        let operands = [operation.result(ty).into(), Operand::Memory];
        let load = self.masked_move(&mut operation, ty, self.editor.argument(1), operands)?;
        let address = self.memory_operand(&mut operation, self.editor.argument(0), 0);
        operation.push(load.at(address));
        Some(self.perform(operation)[0])
    }

    pub(super) fn store_masked(&mut self) -> Option<()> {
        let (mut operation, vector) = (Operation::default(), self.editor.argument(1));
        let operands = [Operand::Memory, operation.operand(vector, Class::Vector).into()];
        let store = self.masked_move(&mut operation, self.editor.type_of(vector), self.editor.argument(2), operands)?;
        let address = self.memory_operand(&mut operation, self.editor.argument(0), 0);
        operation.push(store.at(address));
        self.perform(operation);
        Some(())
    }

    /// The instruction clears its mask as it goes, and keeps the lanes of its destination that it has not read yet.
    pub(super) fn gather(&mut self) -> Option<Value> {
        let (ty, [base, indices, scale]) =
            (self.editor.result_type(), [0, 1, 2].map(|index| self.editor.argument(index)));
        let scale = self.editor.constant(scale).filter(|scale| matches!(scale, 1 | 2 | 4 | 8))? as u8;
        let index_size = self.editor.type_of(indices).lane_type().bytes();
        let name = if index_size == 4 { "pgatherd?" } else { "pgatherq?" };
        let shapes = [
            register_for(ty),
            Shape::Indexed((index_size * ty.lane_count()).max(16).try_into().ok()?),
            register_for(ty),
        ];
        let with_vector_mask = self.encoding(name, ty.as_int(), &shapes);
        let code = with_vector_mask.or_else(|| self.encoding(name, ty.as_int(), &shapes[..2]))?;

        let mut operation = Operation::default();
        let (result, index) = (operation.result(ty), operation.operand(indices, Class::Vector));
        let address =
            Address { index: Some(index), scale, ..Address::based(operation.operand(base, Class::General), 0) };
        let mask = operation.temporary(if with_vector_mask.is_some() { Class::Vector } else { Class::Mask });
        operation.push(Inst::new(Op::Zero, 16, result, Operand::None));
        operation.push(Inst::new(Op::Ones, ty.bytes() as u8, mask, Operand::None));
        let gather = match with_vector_mask {
            Some(_) => instruction(code, &[result.into(), Operand::Memory, mask.into()]),
            None => instruction(code, &[result.into(), Operand::Memory]).masked(mask, false),
        };
        operation.push(gather.at(address));
        Some(self.perform(operation)[0])
    }
}
