//! An instruction's operands, and what else its format has.

use super::{Unpacker, signature};
use crate::text::packed::bytes::{Read, malformed};
use crate::{Callee, Instruction};
use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::ir::immediates::{Ieee16, Ieee32, Ieee64};
use cranelift_codegen::ir::instructions::InstructionFormat as Format;
use cranelift_codegen::ir::{self as clif, InstructionData as Data};
use gantry_plugin_abi::{AtomicOp, FloatCC, IntCC, MemFlags};
use std::num::NonZeroU8;

impl Unpacker<'_> {
    pub(super) fn data(&mut self, opcode: clif::Opcode) -> Read<Data> {
        Ok(match opcode.format() {
            Format::NullAry => Data::NullAry { opcode },
            Format::Unary => Data::Unary { opcode, arg: self.value()? },
            Format::Binary => Data::Binary { opcode, args: self.two()? },
            Format::Ternary => Data::Ternary { opcode, args: self.three()? },
            Format::MultiAry => Data::MultiAry { opcode, args: self.list()? },
            Format::UnaryImm => Data::UnaryImm { opcode, imm: self.input.signed::<i64>()?.into() },
            Format::UnaryIeee16 => Data::UnaryIeee16 { opcode, imm: Ieee16::with_bits(self.input.number()?) },
            Format::UnaryIeee32 => Data::UnaryIeee32 { opcode, imm: Ieee32::with_bits(self.input.number()?) },
            Format::UnaryIeee64 => Data::UnaryIeee64 { opcode, imm: Ieee64::with_bits(self.input.number()?) },
            Format::UnaryConst => Data::UnaryConst {
                opcode,
                constant_handle: self.body.func.dfg.constants.insert(self.input.bytes()?.into()),
            },
            Format::Shuffle => Data::Shuffle {
                opcode,
                args: self.two()?,
                imm: self.body.func.dfg.immediates.push(self.input.bytes()?.into()),
            },
            Format::UnaryGlobalValue => Data::UnaryGlobalValue { opcode, global_value: self.global(opcode)? },
            Format::StackAddr => Data::StackAddr { opcode, stack_slot: self.slot()?, offset: self.offset()? },
            Format::BinaryImm8 => Data::BinaryImm8 { opcode, arg: self.value()?, imm: self.input.byte()? },
            Format::TernaryImm8 => Data::TernaryImm8 { opcode, args: self.two()?, imm: self.input.byte()? },
            Format::IntCompare => Data::IntCompare { opcode, args: self.two()?, cond: self.input.code(IntCC)? },
            Format::FloatCompare => Data::FloatCompare { opcode, args: self.two()?, cond: self.input.code(FloatCC)? },
            Format::Load => Data::Load { opcode, arg: self.value()?, flags: self.flags()?, offset: self.offset()? },
            Format::Store => Data::Store { opcode, args: self.two()?, flags: self.flags()?, offset: self.offset()? },
            Format::LoadNoOffset => Data::LoadNoOffset { opcode, arg: self.value()?, flags: self.flags()? },
            Format::StoreNoOffset => Data::StoreNoOffset { opcode, args: self.two()?, flags: self.flags()? },
            Format::AtomicCas => Data::AtomicCas { opcode, args: self.three()?, flags: self.flags()? },
            Format::AtomicRmw => {
                Data::AtomicRmw { opcode, args: self.two()?, flags: self.flags()?, op: self.input.code(AtomicOp)? }
            }
            Format::Trap => Data::Trap { opcode, code: self.trap()? },
            Format::CondTrap => Data::CondTrap { opcode, arg: self.value()?, code: self.trap()? },
            Format::IntAddTrap => Data::IntAddTrap { opcode, args: self.two()?, code: self.trap()? },
            Format::Jump => Data::Jump { opcode, destination: self.edge()? },
            Format::Brif => Data::Brif { opcode, arg: self.value()?, blocks: [self.edge()?, self.edge()?] },
            Format::BranchTable => Data::BranchTable { opcode, arg: self.value()?, table: self.table()? },
            Format::Call => Data::Call { opcode, args: self.list()?, func_ref: self.callee()? },
            Format::CallIndirect => {
                let args = self.list()?;
                Data::CallIndirect {
                    opcode,
                    args,
                    sig_ref: self.body.func.import_signature(signature(&mut self.input)?),
                }
            }
            _ => return malformed(),
        })
    }

    fn value(&mut self) -> Read<clif::Value> {
        let number = self.input.relative(self.next_value)?;
        if (number as usize) < self.body.func.dfg.num_values() {
            Ok(clif::Value::from_u32(number))
        } else {
            malformed()
        }
    }

    fn two(&mut self) -> Read<[clif::Value; 2]> {
        Ok([self.value()?, self.value()?])
    }

    fn three(&mut self) -> Read<[clif::Value; 3]> {
        Ok([self.value()?, self.value()?, self.value()?])
    }

    /// Leaves them in `values`.
    fn counted_values(&mut self) -> Read<()> {
        self.values.clear();
        for _ in 0..self.input.count()? {
            let value = self.value()?;
            self.values.push(value);
        }
        Ok(())
    }

    fn list(&mut self) -> Read<clif::ValueList> {
        self.counted_values()?;
        Ok(clif::ValueList::from_slice(&self.values, &mut self.body.func.dfg.value_lists))
    }

    fn edge(&mut self) -> Read<clif::BlockCall> {
        let target = self.input.relative(self.block)? as usize;
        self.counted_values()?;
        let (dfg, args) = (&mut self.body.func.dfg, self.values.iter().map(|&value| value.into()));
        if target >= dfg.num_blocks() {
            return malformed();
        }
        Ok(clif::BlockCall::new(clif::Block::new(target), args, &mut dfg.value_lists))
    }

    fn table(&mut self) -> Read<clif::JumpTable> {
        let edges = (0..self.input.count()?).map(|_| self.edge()).collect::<Read<Vec<_>>>()?;
        let Some((&default, cases)) = edges.split_first() else { return malformed() };
        Ok(self.body.func.dfg.jump_tables.push(clif::JumpTableData::new(default, cases)))
    }

    fn offset(&mut self) -> Read<clif::immediates::Offset32> {
        Ok(self.input.signed::<i32>()?.into())
    }

    fn flags(&mut self) -> Read<clif::MemFlags> {
        Ok(self.body.func.dfg.mem_flags.insert_unchecked(self.input.code(MemFlags)?))
    }

    fn trap(&mut self) -> Read<clif::TrapCode> {
        NonZeroU8::new(self.input.byte()?).map_or_else(malformed, |code| Ok(clif::TrapCode::from_raw(code)))
    }

    fn slot(&mut self) -> Read<clif::StackSlot> {
        let number = self.input.number()?;
        if number < self.body.func.sized_stack_slots.len() { Ok(clif::StackSlot::new(number)) } else { malformed() }
    }

    fn global(&mut self, opcode: clif::Opcode) -> Read<clif::GlobalValue> {
        let (symbol, offset) = (self.input.symbol(&self.module.symbols)?, self.input.signed::<i64>()?);
        let (is_thread_local, func) = (opcode == clif::Opcode::TlsValue, &mut self.body.func);
        Ok(*self.globals.entry((symbol, offset, is_thread_local)).or_insert_with(|| {
            let global = symbol.import(func, is_thread_local);
            if let clif::GlobalValueData::Symbol { offset: own, .. } = &mut func.global_values[global] {
                *own = offset.into();
            }
            global
        }))
    }

    fn callee(&mut self) -> Read<clif::FuncRef> {
        if let Some(known) = self.input.number::<usize>()?.checked_sub(1) {
            return self.callees.get(known).copied().map_or_else(malformed, Ok);
        }
        let callee = match self.input.number()? {
            crate::body::INSTRUCTION_NAMESPACE => Instruction::named(self.input.text()?).map(Callee::Instruction),
            namespace => Callee::from_external_name(&clif::UserExternalName::new(namespace, self.input.number()?)),
        };
        let is_known = |callee: &Callee| match *callee {
            Callee::Symbol(symbol) => self.module.symbols.get(symbol).is_some(),
            Callee::Asm(asm) => self.body.asms.is_valid(asm),
            Callee::Intrinsic(_) | Callee::Instruction(_) => true,
        };
        let callee = callee.filter(is_known).ok_or("it calls something that this Gantry does not know")?;
        let declared = callee.import(&mut self.body.func, signature(&mut self.input)?);
        self.callees.push(declared);
        Ok(declared)
    }
}
