//! Unpacks one function, step for step as `write` packs it.

mod operation;

use super::bytes::{Read, Reader, malformed};
use super::has;
use crate::bindings::{BindingId, State};
use crate::facts::{AccessType, InlineSite, InlineSiteData, RestrictScope, SlotFacts};
use crate::notes::Notes;
use crate::numbers::Code;
use crate::text::read_function::{read_function_fact, read_side_words, read_slot_facts};
use crate::text::words::Words;
use crate::{Body, File, InstFacts, InstFlags, Module, Position, SymbolId};
use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::ir as clif;
use gantry_plugin_abi::{self as abi, CallConv, Opcode, Parameter, Type};
use rustc_hash::FxHashMap;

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
