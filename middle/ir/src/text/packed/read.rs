//! Unpacks one function, step for step as `write` packs it.

use super::super::read_function::{read_function_fact, read_side_words, read_slot_facts};
use super::super::words::Words;
use super::bytes::{Read, Reader, malformed};
use super::has;
use crate::bindings::{BindingId, State};
use crate::facts::{AccessType, InlineSite, InlineSiteData, RestrictScope, SlotFacts};
use crate::notes::Notes;
use crate::numbers::Code;
use crate::{Body, Callee, File, InstFacts, InstFlags, Instruction, Module, Position, SymbolId};
use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::ir::immediates::{Ieee16, Ieee32, Ieee64};
use cranelift_codegen::ir::instructions::InstructionFormat as Format;
use cranelift_codegen::ir::{self as clif, InstructionData as Data};
use gantry_plugin_abi::{self as abi, AtomicOp, CallConv, FloatCC, IntCC, MemFlags, Opcode, Parameter, Type};
use rustc_hash::FxHashMap;
use std::num::NonZeroU8;

/// Far more than any function has. It keeps a false count from exhausting the memory.
const VALUES_PER_BYTE: usize = 64;

struct Unpacker<'a> {
    input: Reader<'a>,
    module: &'a Module,
    body: Body,
    callees: Vec<clif::FuncRef>,
    globals: FxHashMap<(SymbolId, i64, bool), clif::GlobalValue>,
    next_value: u32,
    block: u32,
    position: Position,
    state: State,
    /// Room for the values of one list.
    values: Vec<clif::Value>,
}

pub(super) fn function(bytes: &[u8], module: &Module) -> Read<Body> {
    let mut input = Reader(bytes);
    let mut unpacker = Unpacker {
        body: Body::new(signature(&mut input)?),
        input,
        module,
        callees: Vec::new(),
        globals: FxHashMap::default(),
        next_value: 0,
        block: 0,
        position: Position::default(),
        state: State::default(),
        values: Vec::new(),
    };
    unpacker.declarations()?;
    let (blocks, values): (usize, usize) = (unpacker.input.count()?, unpacker.input.number()?);
    if blocks == 0 || values > VALUES_PER_BYTE * bytes.len() {
        return malformed();
    }
    // A use may come before its definition in the layout, so every number exists first.
    let dfg = &mut unpacker.body.func.dfg;
    (0..blocks).for_each(|_| _ = dfg.make_block());
    (0..values).for_each(|_| dfg.make_invalid_value_for_parser());
    (0..blocks).try_for_each(|block| unpacker.block(clif::Block::new(block)))?;
    if unpacker.next_value as usize == values && unpacker.input.0.is_empty() { Ok(unpacker.body) } else { malformed() }
}

fn signature(input: &mut Reader) -> Read<clif::Signature> {
    let call_conv = input.code(CallConv)?;
    let parameter = |input: &mut Reader| {
        let (ty, purpose, extension) =
            (Type(input.byte()?), abi::Purpose(input.byte()?), abi::Extension(input.byte()?));
        Parameter { ty, purpose, extension, size: input.number()? }.checked()
    };
    let mut list = || (0..input.count()?).map(|_| parameter(input)).collect::<Read<Vec<_>>>();
    Ok(clif::Signature { params: list()?, returns: list()?, call_conv })
}

impl Unpacker<'_> {
    fn declarations(&mut self) -> Read<()> {
        self.body.facts.restrict_parameters = self.input.number()?;
        for _ in 0..self.input.count()? {
            let callee = abi::Symbol(self.input.symbol(&self.module.symbols)?.as_u32());
            let call = self.whole_position()?;
            self.body.facts.inline_sites.push(InlineSiteData { callee, call });
        }
        for _ in 0..self.input.count()? {
            let data =
                clif::StackSlotData::new(clif::StackSlotKind::ExplicitSlot, self.input.number()?, self.input.byte()?);
            let slot = self.body.func.create_sized_stack_slot(data);
            self.body.facts.slots[slot] =
                SlotFacts { variable: self.input.text()?.to_owned(), position: self.whole_position()? };
            let mut notes = Notes::default();
            read_slot_facts(&mut Words(self.input.text()?), 0, 0, &mut notes)?;
            self.body.facts.notes.slots.extend((!notes.is_empty()).then_some((slot, notes)));
        }
        let Body { facts, asms, .. } = &mut self.body;
        self.input.text()?.lines().try_for_each(|line| read_function_fact(&mut Words(line), self.module, facts, asms))
    }

    fn whole_position(&mut self) -> Read<Position> {
        let file = File(self.input.number::<u32>()?.wrapping_sub(1));
        let (line, column) = (self.input.number()?, self.input.number()?);
        let site = self.input.number::<u32>()?.wrapping_sub(1);
        Ok(Position { file, line, column, inlined_at: self.site(site)? })
    }

    fn site(&self, number: u32) -> Read<InlineSite> {
        let is_known = InlineSite(number) == InlineSite::NONE || (number as usize) < self.body.facts.inline_sites.len();
        if is_known { Ok(InlineSite(number)) } else { malformed() }
    }

    fn block(&mut self, block: clif::Block) -> Read<()> {
        self.block = block.as_u32();
        self.body.func.layout.append_block(block);
        if self.input.byte()? != 0 {
            self.body.func.layout.set_cold(block);
        }
        for _ in 0..self.input.count()? {
            let (ty, value) = (self.input.code(Type)?, clif::Value::from_u32(self.next_value));
            self.body.func.dfg.append_block_param_for_parser(block, ty, value);
            self.next_value += 1;
        }
        for _ in 0..self.input.count()? {
            let opcode = Opcode(self.input.number()?).checked()?;
            let constraints = opcode.constraints();
            let controlling = if constraints.is_polymorphic() { self.input.code(Type)? } else { clif::types::INVALID };
            let data = self.data(opcode)?;
            let dfg = &mut self.body.func.dfg;
            let inst = dfg.make_inst(data);
            let first = self.next_value;
            let returning_call = dfg.call_signature(inst).filter(|_| !opcode.is_terminator());
            let results =
                returning_call.map_or(constraints.num_fixed_results(), |call| dfg.signatures[call].returns.len());
            self.next_value += results as u32;
            if self.next_value > first {
                self.values.clear();
                self.values.extend((first..self.next_value).map(clif::Value::from_u32));
                dfg.make_inst_results_for_parser(inst, controlling, &self.values);
            }
            self.body.func.layout.append_inst(inst, block);
            self.facts(inst)?;
        }
        Ok(())
    }

    fn data(&mut self, opcode: clif::Opcode) -> Read<Data> {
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

    fn facts(&mut self, inst: clif::Inst) -> Read<()> {
        let present = self.input.byte()?;
        if present & has::LINE != 0 {
            self.position.line = self.input.relative(self.position.line)?;
        }
        if present & has::COLUMN != 0 {
            self.position.column = self.input.number()?;
        }
        if present & has::ORIGIN != 0 {
            self.position.file = File(self.input.number::<u32>()?.wrapping_sub(1));
            let site = self.input.relative(self.position.inlined_at.0)?;
            self.position.inlined_at = self.site(site)?;
        }
        let (input, mut facts) = (&mut self.input, InstFacts { position: self.position, ..InstFacts::default() });
        if present & has::FLAGS != 0 {
            facts.flags = InstFlags(input.number()?);
        }
        if present & has::ACCESS != 0 {
            facts.access = AccessType { scalar: input.byte()?, member: input.number()? };
        }
        if present & has::HINTS != 0 {
            facts.probability = input.byte()?;
            facts.restricted = RestrictScope { scope: input.number()?, pointer: input.number()? };
        }
        if let Some(bindings) = &mut self.body.facts.bindings {
            if present & has::STATE != 0 {
                let number: usize = input.number()?;
                if number >> 1 > bindings.tree.len() {
                    return malformed();
                }
                let binding = (number >> 1).checked_sub(1).map(BindingId::new).into();
                self.state = State { binding, is_displaced: number & 1 != 0 };
            }
            bindings.set_state(inst.as_u32(), self.state);
        }
        if present & has::WORDS != 0 {
            read_side_words(&mut Words(input.text()?), &mut self.body, inst)?;
        }
        self.body.facts.insts[inst] = facts;
        Ok(())
    }
}
