//! The mechanics of inlining. Whether a call is worth it is a pass's business.

use super::{Func, Operands, POINTER, Table, Values};
use crate::analysis::{FloatOperation, Pointers};
use gantry_plugin_abi::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// What in a body bears on inlining it.
#[derive(Clone, Copy, Default)]
pub struct Summary {
    pub starts_va_list: bool,
    pub allocates: bool,
    pub inspects_frame: bool,
    pub has_tail_calls: bool,
    pub stores: bool,
    pub computes_with_floats: bool,
    /// Uses `__builtin_va_arg_pack` or its length, and so cannot exist out of line.
    pub needs_call_site: bool,
}

impl Func {
    pub fn summarize(&self) -> Summary {
        let mut summary = Summary::default();
        for (data, facts) in self.insts.0.iter().zip(&self.facts.0).filter(|(data, _)| data.block != Block::NONE) {
            let (opcode, intrinsic) = (data.op.opcode, data.op.intrinsic());
            summary.starts_va_list |= intrinsic == Some(Intrinsic::VaStart);
            summary.allocates |= intrinsic == Some(Intrinsic::Alloca);
            summary.inspects_frame |= matches!(opcode, Opcode::GetFramePointer | Opcode::GetReturnAddress);
            summary.stores |= opcode.is_store();
            summary.has_tail_calls |= opcode.is_call() && opcode.is_terminator();
            summary.computes_with_floats |= FloatOperation::of(data.op).is_some();
            summary.needs_call_site |=
                intrinsic == Some(Intrinsic::VaArgPackLen) || facts.flags.contains(InstFlags::FORWARDS_ARGUMENTS);
        }
        summary
    }

    /// The parameters of a call beyond those of its callee; `None` if the two disagree on the rest.
    pub fn extra_parameters(&self, call: Inst, callee: &Func) -> Option<&[Parameter]> {
        let (_, passed, expected) = self.signature(self.op(call).signature()?);
        let (_, params, results) = callee.signature(callee.view.signature);
        let starts_with = |all: &[Parameter], start: &[Parameter]| {
            all.len() >= start.len()
                && all.iter().zip(start).all(|(a, b)| (a.ty, a.purpose, a.size) == (b.ty, b.purpose, b.size))
        };
        (starts_with(passed, params) && starts_with(results, expected)).then(|| &passed[params.len()..])
    }

    /// Gives the block that holds what followed the call. `pointers` are the callee's, if its `restrict` parameters are to
    /// become a scope.
    pub fn inline(&mut self, call: Inst, callee: &Func, pointers: Option<&Pointers>) -> Block {
        let site =
            self.inline_sites.push(InlineSiteData { callee: callee.view.symbol, call: self.facts[call].position });
        let parameter_scope = if pointers.is_some() { self.new_restrict_scope() } else { 0 };
        let inliner = Inliner {
            values: Table::filled(callee.values.count(), Value::NONE),
            blocks: Table::filled(callee.blocks.count(), Block::NONE),
            slots: Table::filled(callee.slots.count(), Slot::NONE),
            sites: Table::filled(callee.inline_sites.count(), InlineSite::NONE),
            scopes: FxHashMap::default(),
            new_slots: Vec::new(),
            copies: Vec::new(),
            caller: self,
            callee,
            pointers,
            parameter_scope,
            call,
            site,
        };
        inliner.run()
    }

    fn call_intrinsic(&mut self, before: Inst, intrinsic: Intrinsic, args: &[Value], ty: Type) -> Inst {
        let params: SmallVec<[Parameter; 3]> = args.iter().map(|&arg| self.ty(arg).into()).collect();
        let result = (ty != Type::Void).then_some(ty);
        let signature =
            self.add_signature(self.signature(self.view.signature).0, &params, result.map(Parameter::from).as_slice());
        let op = Op::call(Callee::Intrinsic(intrinsic), signature, ty);
        self.build(Place::before(before), op, result.as_slice(), &Operands::args(args))
    }

    fn build_value(&mut self, before: Inst, op: Op, args: &[Value]) -> Value {
        let inst = self.build(Place::before(before), op, &[op.ty], &Operands::args(args));
        self.result(inst)
    }

    fn slot_address(&mut self, before: Inst, slot: Slot) -> Value {
        self.build_value(before, Op { entity: slot.0, ..Op::typed(Opcode::StackAddr, POINTER) }, &[])
    }

    fn mark_lifetime(&mut self, before: Inst, marker: Intrinsic, slot: Slot) {
        let address = self.slot_address(before, slot);
        self.call_intrinsic(before, marker, &[address], Type::Void);
    }
}

/// The call stays until the end, at the start of what follows the body, as the place for what must come after it.
struct Inliner<'a> {
    caller: &'a mut Func,
    callee: &'a Func,
    pointers: Option<&'a Pointers>,
    parameter_scope: u16,
    call: Inst,
    site: InlineSite,
    values: Table<Value, Value>,
    blocks: Table<Block, Block>,
    slots: Table<Slot, Slot>,
    sites: Table<InlineSite, InlineSite>,
    scopes: FxHashMap<u16, u16>,
    new_slots: Vec<Slot>,
    /// Each instruction with its copy, if the callee has bindings.
    copies: Vec<(Inst, Inst)>,
}

impl Inliner<'_> {
    fn run(mut self) -> Block {
        let (call, callee) = (self.call, self.callee);
        self.pass_arguments();
        self.copy_slots();
        self.start_scope();
        let mark =
            callee.summary().allocates.then(|| self.caller.call_intrinsic(call, Intrinsic::StackSave, &[], POINTER));

        let entry = callee.view.entry;
        let last = callee.blocks[entry].last;
        let results =
            if callee.op(last).opcode == Opcode::Return { self.copy_straight(entry, last) } else { self.copy_blocks() };

        self.copy_bindings();
        if let Some(mark) = mark {
            self.caller.call_intrinsic(call, Intrinsic::StackRestore, &[self.caller.result(mark)], Type::Void);
        }
        self.new_slots.iter().for_each(|&slot| self.caller.mark_lifetime(call, Intrinsic::LifetimeEnd, slot));
        self.caller.results(call).zip(results).for_each(|(old, new)| self.caller.replace_uses(old, new));
        let rest = self.caller.insts[call].block;
        self.caller.remove_inst(call);
        rest
    }

    fn copy_bindings(&mut self) {
        let Some(bindings) = self.callee.bindings() else { return };
        let mut positions = FxHashMap::default();
        for variable in bindings.variables.values() {
            positions.insert(variable.position, self.position(variable.position));
        }
        let numbers = (&self.values.0[..], &self.slots.0[..]);
        self.caller.track_inlining(self.call, bindings, &self.copies, numbers, |position| positions[&position]);
    }

    fn note_copy(&mut self, inst: Inst, copy: Inst) {
        if self.callee.bindings().is_some() {
            self.copies.push((inst, copy));
        }
    }

    fn pass_arguments(&mut self) {
        let (call, callee) = (self.call, self.callee);
        let (_, params, _) = callee.signature(callee.view.signature);
        for (index, (&value, param)) in callee.params(callee.view.entry).iter().zip(params).enumerate() {
            let mut arg = self.caller.args(call)[index];
            if param.purpose == Purpose::StructArgument && callee.values[value].use_count > 0 {
                // The callee owns its copy. The signature does not say how aligned that is, and the size bounds it.
                let alignment = 1 << param.size.trailing_zeros().min(6);
                let slot = self
                    .caller
                    .add_slot(SlotData { size: param.size, alignment, ..SlotData::default() }, String::new());
                self.new_slots.push(slot);
                self.caller.mark_lifetime(call, Intrinsic::LifetimeStart, slot);
                let copy = self.caller.slot_address(call, slot);
                let size = self.caller.build_value(call, Op::iconst(POINTER, param.size.into()), &[]);
                self.caller.call_intrinsic(call, Intrinsic::Memcpy, &[copy, arg, size], Type::Void);
                arg = copy;
            }
            self.values[value] = arg;
        }
    }

    /// A slot that lived for the whole of the callee comes to life at the call, so that calls can share its storage.
    fn copy_slots(&mut self) {
        let callee = self.callee;
        if callee.slots.count() == 0 {
            return;
        }
        let mut needs_start = Table::filled(callee.slots.count(), None);
        for inst in callee.all_insts() {
            if let Some(slot) = callee.op(inst).slot() {
                needs_start[slot].get_or_insert(true);
            } else if callee.op(inst).intrinsic() == Some(Intrinsic::LifetimeStart)
                && let Some(slot) = callee.definition(callee.args(inst)[0]).0.slot()
            {
                needs_start[slot] = Some(false);
            }
        }
        for (old, needs_start) in callee.slots.handles().filter_map(|slot| Some((slot, needs_start[slot]?))) {
            let data = SlotData { position: self.position(callee.slots[old].position), ..callee.slots[old] };
            let slot = self.caller.add_slot(data, callee.slot_variables[old].clone());
            self.caller.notes.adopt_slot(slot, &callee.notes, old);
            self.slots[old] = slot;
            self.new_slots.push(slot);
            if needs_start {
                self.caller.mark_lifetime(self.call, Intrinsic::LifetimeStart, slot);
            }
        }
    }

    fn start_scope(&mut self) {
        if self.parameter_scope != 0 {
            let start = self.caller.call_intrinsic(self.call, Intrinsic::ScopeStart, &[], Type::Void);
            self.caller.facts[start].restricted = RestrictScope { scope: self.parameter_scope, pointer: 0 };
        }
    }

    fn copy_straight(&mut self, entry: Block, ret: Inst) -> Values {
        for inst in self.callee.block_insts(entry).filter(|&inst| inst != ret) {
            let copy = self.copy_inst(inst, Place::before(self.call));
            self.copy_operands(inst, copy);
        }
        self.operands(ret).args
    }

    fn copy_blocks(&mut self) -> Values {
        let callee = self.callee;
        let start = self.caller.insts[self.call].block;
        let rest = self.caller.cut_block(self.call);
        let (mut block, mut copies, mut returns) = (start, Vec::with_capacity(callee.view.size as usize), Vec::new());
        for old in callee.layout() {
            if old != callee.view.entry {
                block = self.caller.add_block(block);
                self.caller.blocks[block].cold = self.caller.blocks[start].cold || callee.blocks[old].cold;
                callee
                    .params(old)
                    .iter()
                    .for_each(|&param| self.values[param] = self.caller.add_param(block, callee.ty(param)));
            }
            self.blocks[old] = block;
            for inst in callee.block_insts(old) {
                match callee.op(inst).opcode {
                    Opcode::Return => returns.push((inst, block)),
                    _ => copies.push((inst, self.copy_inst(inst, Place::end(block)))),
                }
            }
        }
        copies.into_iter().for_each(|(inst, copy)| self.copy_operands(inst, copy));

        let (results, passed) = match returns[..] {
            [(only, _)] => (self.operands(only).args, 0),
            _ => {
                let types = self.caller.result_types(self.call);
                (types.iter().map(|&ty| self.caller.add_param(rest, ty)).collect(), types.len())
            }
        };
        for (inst, block) in returns {
            let position = self.position(callee.facts[inst].position);
            let jump = self.caller.append_jump(block, rest, &self.operands(inst).args[..passed], position);
            self.note_copy(inst, jump);
        }
        results
    }

    fn copy_inst(&mut self, inst: Inst, place: Place) -> Inst {
        let callee = self.callee;
        let (op, facts) = (self.op(callee.op(inst)), self.facts(inst));
        let copy = self.caller.create(place, op, callee.results(inst).map(|result| callee.ty(result)), facts);
        self.caller.counts.adopt(copy, &callee.counts, inst);
        self.caller.notes.adopt(copy, &callee.notes, inst);
        self.note_copy(inst, copy);
        callee.results(inst).zip(self.caller.results(copy)).for_each(|(old, new)| self.values[old] = new);
        copy
    }

    fn operands(&self, inst: Inst) -> Operands {
        self.callee.mapped_operands(inst, |value| self.values[value], |block| self.blocks[block])
    }

    fn copy_operands(&mut self, inst: Inst, copy: Inst) {
        let mut operands = self.operands(inst);
        if self.callee.summary().needs_call_site {
            self.expand_argument_pack(copy, &mut operands);
        }
        self.caller.attach(copy, &operands);
    }

    /// If the inlined call itself forwards its caller's arguments, the copy goes on doing so.
    fn expand_argument_pack(&mut self, copy: Inst, operands: &mut Operands) {
        let extra = self.caller.extra_parameters(self.call, self.callee).unwrap_or_default().to_vec();
        let still_forwards = self.caller.facts[self.call].flags & InstFlags::FORWARDS_ARGUMENTS;
        let (op, flags) = (self.caller.op(copy), self.caller.facts[copy].flags);
        if op.intrinsic() == Some(Intrinsic::VaArgPackLen) {
            let count = Op::iconst(Type::I32, extra.len() as i64);
            self.caller.insts[copy].op = count;
            if still_forwards != InstFlags::EMPTY {
                operands.args = [op, count].iter().map(|&term| self.caller.build_value(copy, term, &[])).collect();
                self.caller.insts[copy].op = Op::typed(Opcode::Iadd, Type::I32);
            }
        } else if let Some(signature) = op.signature().filter(|_| flags.contains(InstFlags::FORWARDS_ARGUMENTS)) {
            let passed = self.caller.args(self.call);
            operands.args.extend_from_slice(&passed[passed.len() - extra.len()..]);
            let (convention, params, results) = self.caller.signature(signature);
            let (params, results) = ([params, &extra].concat(), results.to_vec());
            self.caller.insts[copy].op.imm = self.caller.add_signature(convention, &params, &results).0.into();
            self.caller.facts[copy].flags = (flags - InstFlags::FORWARDS_ARGUMENTS) | still_forwards;
        }
    }

    fn op(&mut self, op: Op) -> Op {
        let mut op = self.caller.adopt(op, self.callee);
        if let Some(Callee::Asm(asm)) = op.callee() {
            let statement = &self.callee.asms[asm];
            let twin = statement.twin_among(self.caller.asms.0.iter()).map(|position| position as u32);
            op.entity = twin.unwrap_or_else(|| self.caller.asms.push(statement.clone()).0);
        } else if let Some(slot) = op.slot() {
            op.entity = self.slots[slot].0;
        }
        op
    }

    fn facts(&mut self, inst: Inst) -> Facts {
        let mut facts = self.callee.facts[inst];
        facts.position = self.position(facts.position);
        facts.flags -= InstFlags::SIBLING_CALL;
        self.caller.renumber_scope(&mut facts.restricted, &mut self.scopes);
        if facts.restricted.scope == 0
            && let (Some(pointers), Some(address)) = (self.pointers, self.callee.op(inst).opcode.address_index())
            && let Some(pointer) = pointers.restrict_basis(self.callee, self.callee.args(inst)[address])
        {
            facts.restricted = RestrictScope { scope: self.parameter_scope, pointer };
        }
        facts
    }

    fn position(&mut self, position: Position) -> Position {
        let is_new = |site: &InlineSite| *site != InlineSite::NONE && self.sites[*site] == InlineSite::NONE;
        let chain = std::iter::successors(Some(position.inlined_at).filter(is_new), |&site| {
            Some(self.callee.inline_sites[site].call.inlined_at).filter(is_new)
        });
        // A site must come after the one that it was itself inlined at.
        for old in chain.collect::<SmallVec<[InlineSite; 8]>>().into_iter().rev() {
            let site = self.callee.inline_sites[old];
            self.sites[old] =
                self.caller.inline_sites.push(InlineSiteData { call: self.within_site(site.call), ..site });
        }
        self.within_site(position)
    }

    fn within_site(&self, position: Position) -> Position {
        Position { inlined_at: position.inlined_at.some().map_or(self.site, |site| self.sites[site]), ..position }
    }
}
