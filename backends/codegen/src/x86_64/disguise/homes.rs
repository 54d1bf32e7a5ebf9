//! Values that Cranelift never sees, or need not carry: wide vectors, masks, and whatever one operation hands the next.
//!
//! Each has a *home*, a slot that only its definition writes, or a place among the constants. Operations load it from
//! there. Renaming turns the slot into a register like any other; without renaming, the value simply lives in memory.

use super::Disguiser;
use super::operation::Operation;
use crate::Allocator;
use crate::legalize::vectors::is_wide;
use crate::x86_64::decode::instruction;
use crate::x86_64::inst::{Address, Area, Inst, Op, Operand, Place};
use crate::x86_64::registers::{Class, Reg};
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{self, Block, BlockArg, BlockCall, InstBuilder, InstructionData, Opcode, Type, Value};
use iced_x86::Code;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Homes {
    known: FxHashMap<(Value, Class), Address>,
    /// Where each of those is defined.
    blocks: FxHashMap<Value, Block>,
    /// Copies of Cranelift's values, each with the store that makes it. It is good in the rest of that block.
    sent: FxHashMap<(Value, Class), (ir::Inst, Address)>,
    /// Stand-ins for the homes of the wide values that were used before their definitions were reached.
    promised: FxHashMap<Value, Address>,
    /// The bytes of the operations' slots that are never reused.
    pub kept_bytes: u32,
}

impl Disguiser<'_> {
    pub(super) fn new_home(&mut self, size: u32) -> Address {
        let end = (self.notes.needs.spills.0 + size).next_multiple_of(size);
        (self.notes.needs.spills.0, self.homes.kept_bytes, self.operand_bytes) = (end, end, end);
        Address::frame(Area::Spills, -(end as i32))
    }

    pub(super) fn settle(&mut self, value: Value, class: Class, home: Address) {
        let value = self.editor.dfg().resolve_aliases(value);
        self.homes.known.insert((value, class), home);
        self.homes.blocks.extend(self.editor.body.func.layout.inst_block(self.editor.inst).map(|block| (value, block)));
    }

    pub(super) fn block_of_home(&self, value: Value) -> Option<Block> {
        self.homes.blocks.get(&self.editor.dfg().resolve_aliases(value)).copied()
    }

    /// A value that is what this home holds, or its first bytes.
    pub(super) fn value_at(&mut self, ty: Type, home: Address) -> Value {
        let value = if is_wide(ty) { self.placeholder(ty) } else { self.receive(ty, Class::Vector, home) };
        self.settle(value, Class::Vector, home);
        self.settle(self.editor.without_casts(value), Class::Vector, home);
        value
    }

    /// Its definition is in no block.
    pub(super) fn placeholder(&mut self, ty: Type) -> Value {
        let dfg = &mut self.editor.body.func.dfg;
        let inst = dfg.make_inst(InstructionData::NullAry { opcode: Opcode::GetPinnedReg });
        dfg.make_inst_results(inst, ty);
        dfg.first_result(inst)
    }

    /// Where an operation that is about to be inserted finds the value.
    pub(super) fn home_of(&mut self, value: Value, class: Class) -> Address {
        let (value, ty) = (self.editor.dfg().resolve_aliases(value), self.editor.type_of(value));
        if let Some(&home) = self.homes.known.get(&(value, class)) {
            return home;
        }
        if let Some(home) = self.home_of_constant(value).filter(|_| class == Class::Vector) {
            return home;
        }
        if is_wide(ty) {
            let promised = self.homes.promised.get(&value).copied().unwrap_or_else(|| self.new_home(ty.bytes()));
            self.homes.promised.insert(value, promised);
            return promised;
        }
        if self.subject.allocator != Allocator::Greedy {
            return self.send(value, class);
        }
        let (layout, here) = (&self.editor.body.func.layout, self.editor.inst);
        let is_earlier =
            |store| layout.inst_block(store) == layout.inst_block(here) && layout.pp_cmp(store, here).is_lt();
        if let Some(&(_, home)) = self.homes.sent.get(&(value, class)).filter(|&&(store, _)| is_earlier(store)) {
            return home;
        }
        let home = self.send(value, class);
        let store = self.editor.body.func.layout.prev_inst(here).expect("the value was just stored");
        self.homes.sent.insert((value, class), (store, home));
        home
    }

    fn home_of_constant(&mut self, value: Value) -> Option<Address> {
        let bytes = self.editor.constant_bytes(value)?;
        Some(Address::at(Place::Constant(self.notes.constants.intern(&bytes)), 0))
    }

    /// The instruction that brings the value into a register.
    pub(super) fn fetch(&mut self, value: Value, reg: Reg) -> Inst {
        let (home, size) = (self.home_of(value, reg.class), self.size_in(value, reg));
        let Place::Constant(constant) = home.place else { return Inst { size, ..Inst::load(reg, home) } };
        let is_all = |byte: u8| self.notes.constants.all[constant].iter().all(|&other| other == byte);
        match size {
            _ if is_all(0) => Inst::new(Op::Zero, 16, reg, Operand::None),
            16 if is_all(0xff) => Inst::new(Op::Ones, size, reg, Operand::None),
            _ if is_all(0xff) && self.subject.features.has("avx2") => Inst::new(Op::Ones, size, reg, Operand::None),
            _ => Inst { size, ..Inst::load(reg, home) },
        }
    }

    fn size_in(&self, value: Value, reg: Reg) -> u8 {
        let ty = self.editor.type_of(value);
        if is_wide(ty) { ty.bytes() as u8 } else { reg.width() }
    }

    /// A value that is the same as this integer, and has a home as a mask.
    pub(super) fn in_mask_register(&mut self, value: Value) -> Value {
        let (value, ty) = (self.editor.dfg().resolve_aliases(value), self.editor.type_of(value));
        if self.homes.known.contains_key(&(value, Class::Mask)) {
            return value;
        }
        let (mut operation, home) = (Operation::default(), self.new_home(8));
        let (bits, mask) = (operation.operand(value, Class::General), operation.temporary(Class::Mask));
        let codes = [Code::VEX_Kmovw_kr_r32, Code::VEX_Kmovd_kr_r32, Code::VEX_Kmovq_kr_r64];
        operation.push(instruction(codes[ty.bytes() as usize / 4], &[mask.into(), bits.into()]));
        operation.push(Inst::store(home, mask));
        self.perform(operation);
        let copy = self.placeholder(ty);
        self.settle(copy, Class::Mask, home);
        copy
    }

    /// The integer that a mask's home holds. If only operations use it, the move is dead.
    pub(super) fn mask_at(&mut self, ty: Type, home: Address) -> Value {
        let mut operation = Operation::default();
        let (mask, bits) = (operation.temporary(Class::Mask), operation.result(ty));
        let codes = [Code::VEX_Kmovw_r32_kr, Code::VEX_Kmovd_r32_kr, Code::VEX_Kmovq_r64_kr];
        operation.push(Inst::load(mask, home));
        operation.push(instruction(codes[ty.bytes() as usize / 4], &[bits.into(), mask.into()]));
        let value = self.perform(operation)[0];
        self.settle(value, Class::Mask, home);
        value
    }

    /// Takes the wide parameters from every block but the entry. Each edge stores its arguments in slots from which the
    /// block then copies them, so that one parameter can be passed to another.
    pub(super) fn house_block_parameters(&mut self) {
        let blocks: Vec<Block> = self.editor.body.func.layout.blocks().collect();
        let mut arrivals: FxHashMap<Block, Vec<Option<Address>>> = FxHashMap::default();
        for &block in &blocks[1..] {
            if self.editor.dfg().block_params(block).iter().any(|&param| is_wide(self.editor.type_of(param))) {
                arrivals.insert(block, self.take_parameters(block));
            }
        }
        for block in blocks {
            let (func, dfg) = (&self.editor.body.func, self.editor.dfg());
            let branch = func.layout.last_inst(block).expect("a block has a terminator");
            let edges = dfg.insts[branch].branch_destination(&dfg.jump_tables, &dfg.exception_tables).to_vec();
            for (index, edge) in edges.into_iter().enumerate() {
                if let Some(slots) = arrivals.get(&edge.block(&self.editor.dfg().value_lists)) {
                    self.pass_arguments(branch, index, slots);
                }
            }
        }
    }

    /// Gives the slot in which each wide one arrives.
    fn take_parameters(&mut self, block: Block) -> Vec<Option<Address>> {
        let func = &mut self.editor.body.func;
        self.editor.inst = func.layout.first_inst(block).expect("a block has a terminator");
        let params = func.dfg.detach_block_params(block).as_slice(&func.dfg.value_lists).to_vec();
        let take = |param: Value| {
            let ty = self.editor.type_of(param);
            if !is_wide(ty) {
                self.editor.body.func.dfg.attach_block_param(block, param);
                return None;
            }
            let (arrival, home) = (self.new_home(ty.bytes()), self.new_home(ty.bytes()));
            let arrived = self.value_at(ty, arrival);
            self.copy_to(home, arrived);
            self.settle(param, Class::Vector, home);
            Some(arrival)
        };
        params.into_iter().map(take).collect()
    }

    pub(super) fn copy_to(&mut self, address: Address, vector: Value) {
        let mut operation = Operation::default();
        let reg = operation.operand(vector, Class::Vector);
        operation.push(Inst { size: self.size_in(vector, reg), ..Inst::store(address, reg) });
        self.perform(operation);
    }

    fn pass_arguments(&mut self, branch: ir::Inst, index: usize, slots: &[Option<Address>]) {
        let func = &mut self.editor.body.func;
        let dfg = &func.dfg;
        let edge = dfg.insts[branch].branch_destination(&dfg.jump_tables, &dfg.exception_tables)[index];
        let (mut target, arguments): (_, Vec<BlockArg>) =
            (edge.block(&dfg.value_lists), edge.args(&dfg.value_lists).collect());
        self.editor.inst = branch;
        if dfg.insts[branch].opcode() != Opcode::Jump {
            let (source, between) = (func.layout.inst_block(branch).expect("it ends a block"), func.dfg.make_block());
            func.layout.insert_block_after(between, source);
            let types: Vec<Type> =
                func.dfg.block_params(target).iter().map(|&param| func.dfg.value_type(param)).collect();
            let passed: Vec<BlockArg> =
                types.into_iter().map(|ty| func.dfg.append_block_param(between, ty).into()).collect();
            self.editor.inst = FuncCursor::new(func).at_bottom(between).ins().jump(target, &passed);
            target = between;
        }
        let dfg = &mut self.editor.body.func.dfg;
        let narrow = arguments.iter().zip(slots).filter(|(_, slot)| slot.is_none()).map(|(&argument, _)| argument);
        let edge = BlockCall::new(target, narrow, &mut dfg.value_lists);
        dfg.insts[branch].branch_destination_mut(&mut dfg.jump_tables, &mut dfg.exception_tables)[index] = edge;
        for (argument, slot) in arguments.iter().zip(slots) {
            if let (Some(vector), Some(slot)) = (argument.as_value(), slot) {
                self.copy_to(*slot, vector);
            }
        }
    }

    /// Puts the real homes in the place of their stand-ins.
    pub(super) fn keep_promises(&mut self) {
        let mut real: FxHashMap<Address, Address> = FxHashMap::default();
        let mut promised: Vec<(Value, Address)> = self.homes.promised.drain().collect();
        promised.sort_unstable_by_key(|&(value, _)| value);
        for (value, stand_in) in promised {
            let known = self.homes.known.get(&(self.editor.dfg().resolve_aliases(value), Class::Vector)).copied();
            real.extend(known.or_else(|| self.home_of_constant(value)).map(|home| (stand_in, home)));
        }
        if !real.is_empty() {
            self.notes.change_addresses(|address| {
                std::iter::successors(Some(address), |address| real.get(address).copied()).last().unwrap_or(address)
            });
        }
    }
}
