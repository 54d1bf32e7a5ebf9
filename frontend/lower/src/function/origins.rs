//! Notes which part of the tree each access and each branch comes from, for plugins that ask. It adds no instruction.

use super::Lowering;
use super::place::Place;
use crate::builder::{Address, placed_instructions};
use crate::shape::Rvalue;
use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::ir::{Block, Inst, InstructionData, Opcode, StackSlot, Value};
use gantry_ir::source::SourceFlags;
use gantry_ir::{Callee, InstFlags, Intrinsic};
use gantry_source::Location;
use gantry_syntax::tree::{Annotated, ExprId, LocalId};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub(crate) enum Origin {
    Place(ExprId),
    /// What a pointer points to.
    Pointee(ExprId),
    /// Bytes that no expression names, as those of an initializer or of an argument that is passed in pieces.
    Within {
        local: LocalId,
        offset: u64,
        size: u64,
    },
}

#[derive(Default)]
pub(crate) struct Origins {
    pub accesses: FxHashMap<Inst, Origin>,
    /// What a copy reads.
    pub copied: FxHashMap<Inst, Origin>,
    /// The depth and the keyword of the innermost loop around a branch.
    pub loops: FxHashMap<Inst, (u32, Location)>,
    /// The keyword and the first block of each loop under way.
    open_loops: Vec<(Location, Block)>,
    /// The instructions before this one have been given their loop.
    looped: usize,
    /// The expression that `builder.position` stands for.
    located: Option<ExprId>,
    /// Reading a struct builds nothing, and gives its address to whatever uses it.
    read: FxHashMap<Address, Origin>,
}

/// The memory that an instruction names.
#[derive(Default)]
struct Touched {
    address: Option<Value>,
    copied: Option<Value>,
    offset: i64,
    size: Option<u64>,
}

impl Lowering<'_> {
    #[inline]
    pub(super) fn wants(&self, facts: SourceFlags) -> bool {
        self.unit.options.source_facts.contains(facts)
    }

    /// Whether an expression must be lowered through [`Self::at_expression`].
    #[inline]
    pub(super) fn is_away_from(&self, expr: ExprId) -> bool {
        self.wants(SourceFlags::POSITIONS) && self.origins.located != Some(expr)
    }

    /// Diagnostics stay at the statement, so that they are the same with every plugin.
    pub(super) fn at_expression<T>(&mut self, expr: ExprId, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (self.origins.located, self.builder.position);
        self.move_to(expr);
        let result = lower(self);
        (self.origins.located, self.builder.position) = outer;
        result
    }

    #[inline]
    pub(super) fn move_to(&mut self, expr: ExprId) {
        if self.is_away_from(expr) {
            self.origins.located = Some(expr);
            let position = self.position(self.tree[expr].location);
            if position.is_known() {
                self.builder.position = position;
            }
        }
    }

    pub(super) fn traced_read(&mut self, place: Place, expr: ExprId) -> Rvalue {
        let first = self.inst_count();
        let value = self.read(Place { expr: None, ..place });
        if let Rvalue::Memory(address) = value {
            self.origins.read.insert(address, Origin::Place(expr));
        }
        self.trace(first, Origin::Place(expr), Some(Origin::Place(expr)));
        value
    }

    pub(super) fn traced_write(&mut self, place: Place, expr: ExprId, value: Rvalue) -> Rvalue {
        let first = self.inst_count();
        let result = self.write(Place { expr: None, ..place }, value);
        self.trace(first, Origin::Place(expr), None);
        result
    }

    /// Names what the loads or the copy that were just built take from a struct that has been read.
    #[inline]
    pub(super) fn trace_use(&mut self, first: usize, from: Address) {
        if self.origins.read.is_empty() {
            return;
        }
        let Some(&origin) = self.origins.read.get(&from) else { return };
        for inst in self.insts_since(first) {
            let Touched { address, copied, .. } = self.touched(inst);
            if copied.or(address).is_some_and(|source| !self.is_temporary(source)) {
                let known = if copied.is_some() { &mut self.origins.copied } else { &mut self.origins.accesses };
                known.insert(inst, origin);
            }
        }
    }

    /// Names the atomic accesses, or the call through a pointer, that `lower` builds.
    #[inline]
    pub(super) fn traced_operation<T>(&mut self, origin: Origin, lower: impl FnOnce(&mut Self) -> T) -> T {
        let first = self.inst_count();
        let result = lower(self);
        for inst in self.insts_since(first) {
            let opcode = self.builder.body.func.dfg.insts[inst].opcode();
            let is_atomic = opcode.other_side_effects() || self.builder.facts(inst).flags.contains(InstFlags::VOLATILE);
            if opcode == Opcode::CallIndirect || is_atomic && self.touched(inst).address.is_some() {
                self.origins.accesses.entry(inst).or_insert(origin);
            }
        }
        result
    }

    #[inline]
    pub(super) fn inst_count(&self) -> usize {
        self.builder.body.func.dfg.num_insts()
    }

    /// None unless accesses are wanted.
    fn insts_since(&self, first: usize) -> impl Iterator<Item = Inst> + use<> {
        let end = if self.wants(SourceFlags::ACCESSES) { self.inst_count() } else { first };
        (first..end).map(Inst::new)
    }

    fn trace(&mut self, first: usize, accessed: Origin, copied: Option<Origin>) {
        for inst in self.insts_since(first) {
            let touched = self.touched(inst);
            if touched.address.is_some_and(|address| !self.is_temporary(address)) {
                self.origins.accesses.insert(inst, accessed);
            }
            self.origins.copied.extend(copied.filter(|_| touched.copied.is_some()).map(|origin| (inst, origin)));
        }
    }

    fn is_temporary(&self, address: Value) -> bool {
        self.slot_at(address).is_some_and(|(slot, _)| self.builder.body.facts.slots[slot].variable.is_empty())
    }

    fn slot_at(&self, address: Value) -> Option<(StackSlot, i64)> {
        let dfg = &self.builder.body.func.dfg;
        match dfg.insts[dfg.value_def(address).inst()?] {
            InstructionData::StackAddr { stack_slot, offset, .. } => Some((stack_slot, offset.into())),
            _ => None,
        }
    }

    fn touched(&self, inst: Inst) -> Touched {
        let dfg = &self.builder.body.func.dfg;
        let (data, args) = (dfg.insts[inst], dfg.inst_args(inst));
        let bytes = |value: Value| Some(dfg.value_type(value).bytes().into());
        let (address, size) = match (data.opcode(), self.builder.body.callee(inst)) {
            (Opcode::Load | Opcode::AtomicLoad | Opcode::AtomicRmw | Opcode::AtomicCas, _) => {
                (args[0], bytes(dfg.first_result(inst)))
            }
            (Opcode::Store | Opcode::AtomicStore, _) => (args[1], bytes(args[0])),
            (_, Some(Callee::Intrinsic(intrinsic @ (Intrinsic::Memcpy | Intrinsic::Memset)))) => {
                let size = self.builder.known(args[2]).map(|size| size as u64);
                let copied = (intrinsic == Intrinsic::Memcpy).then_some(args[1]);
                return Touched { address: Some(args[0]), copied, offset: 0, size };
            }
            _ => return Touched::default(),
        };
        Touched { address: Some(address), copied: None, offset: data.load_store_offset().unwrap_or(0).into(), size }
    }

    /// Gives the block that each iteration starts in.
    pub(super) fn enter_loop(&mut self, keyword: Location) -> Block {
        let mut start = self.builder.block_here();
        if !self.wants(SourceFlags::LOOPS) {
            return start;
        }
        // Two loops that start in one block are one to a pass, which could not tell what is said of each.
        let is_annotated = |keyword| self.tree.annotations.contains_key(&Annotated::Loop(keyword));
        let mut sharing = self.origins.open_loops.iter().rev().take_while(|outer| outer.1 == start);
        if sharing.any(|&(outer, _)| is_annotated(outer) || is_annotated(keyword)) {
            start = self.builder.separate_block();
        }
        self.assign_loops();
        self.origins.open_loops.push((keyword, start));
        start
    }

    pub(super) fn leave_loop(&mut self) {
        self.assign_loops();
        self.origins.open_loops.pop();
    }

    /// Gives the branches that have none yet the loop that is under way.
    fn assign_loops(&mut self) {
        if !self.wants(SourceFlags::LOOPS) {
            return;
        }
        let (end, origins) = (self.inst_count(), &mut self.origins);
        let (depth, keyword) =
            (origins.open_loops.len() as u32, origins.open_loops.last().map_or(Location::NONE, |open| open.0));
        for inst in (std::mem::replace(&mut origins.looped, end)..end).map(Inst::new) {
            let opcode = self.builder.body.func.dfg.insts[inst].opcode();
            if opcode.is_branch() && (depth > 0 || opcode != Opcode::Jump) {
                origins.loops.insert(inst, (depth, keyword));
            }
        }
    }

    pub(super) fn finish_origins(&mut self) {
        self.assign_loops();
        if !self.wants(SourceFlags::ACCESSES) {
            return;
        }
        let homes: Vec<_> = self.frame.homes(self.source).collect();
        let locals: FxHashMap<StackSlot, LocalId> =
            homes.into_iter().filter_map(|(local, address)| Some((address.slot()?, local))).collect();
        for inst in placed_instructions(&self.builder.body.func) {
            let touched = self.touched(inst);
            let [accessed, copied] = [touched.address, touched.copied].map(|address| {
                let (slot, start) = self.slot_at(address?)?;
                let offset = u64::try_from(start + touched.offset).ok()?;
                Some(Origin::Within { local: *locals.get(&slot)?, offset, size: touched.size? })
            });
            for (known, found) in [(&mut self.origins.accesses, accessed), (&mut self.origins.copied, copied)] {
                if let Some(origin) = found {
                    known.entry(inst).or_insert(origin);
                }
            }
        }
    }
}
