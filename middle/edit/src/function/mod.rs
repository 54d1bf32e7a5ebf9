//! A function's CLIF in the flat tables that plugins read in place.
//!
//! Cranelift's own structures have no stable layout, and know neither a value's uses nor a block's predecessors. So a
//! function is copied into these tables before the first pass and back after the last. Every edit keeps the lists of
//! uses and of incoming edges right. Methods trust their handles: the boundary checks those that come from a plugin.

mod blocks;
mod check;
mod compact;
mod counts;
mod export;
mod import;
mod inline;
mod insts;
mod notes;

mod tracking;
mod typing;
mod variables;
mod vector_typing;
mod verify;

pub use inline::Summary;
pub use typing::Types;

use crate::analysis::Cache;
use gantry_ir::InlineAsm;
use gantry_ir::counts::Counts;
use gantry_ir::notes::{FunctionNotes, SourceLoop};
use gantry_plugin_abi::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Index, IndexMut};

pub const POINTER: Type = Type::I64;

pub type Values = SmallVec<[Value; 6]>;

/// What an instruction uses.
#[derive(Clone, Default)]
pub struct Operands {
    pub args: Values,
    pub edges: SmallVec<[(Block, Values); 2]>,
}

impl Operands {
    pub fn args(args: &[Value]) -> Operands {
        Operands { args: args.into(), edges: SmallVec::new() }
    }

    pub fn jump(to: Block, args: &[Value]) -> Operands {
        Operands { args: Values::new(), edges: smallvec::smallvec![(to, args.into())] }
    }
}

#[derive(Clone, Default)]
pub struct Func {
    /// What a plugin sees. Its lists are right only after [`Func::publish`].
    pub view: View,
    pub insts: Table<Inst, InstData>,
    pub facts: Table<Inst, Facts>,
    pub values: Table<Value, ValueData>,
    pub blocks: Table<Block, BlockData>,
    pub edges: Table<Edge, EdgeData>,
    pub slots: Table<Slot, SlotData>,
    pub slot_variables: Table<Slot, String>,
    pub asms: Table<Asm, InlineAsm>,
    pub constants: Table<Constant, ConstantData>,
    pub inline_sites: Table<InlineSite, InlineSiteData>,
    pub counts: Counts<Inst>,
    pub notes: FunctionNotes<Inst, Slot>,
    pub cache: Cache,
    /// What the variables of the source hold, if that is asked.
    tracking: Option<Box<tracking::Tracking>>,
    recent_edits: counts::RecentEdits,
    /// The loop of the branch that each block has last lost, and the call that had inlined it.
    vacated_loops: FxHashMap<Block, (SourceLoop, InlineSite)>,
    operands: Table<Use, Value>,
    uses: Table<Use, UseData>,
    params: Vec<Value>,
    signatures: Table<Signature, SignatureData>,
    parameters: Vec<Parameter>,
    /// Numbers that rise along each block.
    sequence: Table<Inst, u64>,
    /// How far an edge's arguments, or a block's parameters, can grow where they are.
    edge_room: Table<Edge, u32>,
    param_room: Table<Block, u32>,
    known_signatures: FxHashMap<(CallConv, usize, SmallVec<[Parameter; 6]>), Signature>,
    known_constants: FxHashMap<SmallVec<[ConstantData; 1]>, Constant>,
    /// The values of the last `clone_blocks`.
    copies: FxHashMap<Value, Value>,
    highest_scope: u16,
}

#[derive(Clone, Default)]
pub struct View(Function);

#[allow(unsafe_code, reason = "the view is the record that crosses the plugin boundary")]
// SAFETY: its pointers lead only into the tables of the `Func` that owns it, which are plain data.
unsafe impl Send for View {}
#[allow(unsafe_code, reason = "the view is the record that crosses the plugin boundary")]
// SAFETY: nothing is written through those pointers.
unsafe impl Sync for View {}

impl Deref for View {
    type Target = Function;

    fn deref(&self) -> &Function {
        &self.0
    }
}

impl DerefMut for View {
    fn deref_mut(&mut self) -> &mut Function {
        &mut self.0
    }
}

impl Func {
    /// A function with one empty block.
    pub fn new(symbol: Symbol, convention: CallConv, params: &[Parameter], results: &[Parameter]) -> Func {
        let mut func = Func::default();
        func.view.symbol = symbol;
        func.view.signature = func.add_signature(convention, params, results);
        let entry = func.add_block(Block::NONE);
        params.iter().for_each(|param| _ = func.add_param(entry, param.ty));
        func.publish();
        func
    }

    /// Makes room for this many instructions, and for some edits.
    fn reserve(&mut self, insts: usize) {
        let room = insts + insts / 4;
        self.insts.0.reserve(room);
        self.facts.0.reserve(room);
        self.sequence.0.reserve(room);
        self.values.0.reserve(room);
        self.operands.0.reserve(room * 3 / 2);
        self.uses.0.reserve(room * 3 / 2);
    }

    /// Points the view at the tables, wherever edits have moved them.
    pub fn publish(&mut self) {
        let view = &mut self.view.0;
        view.insts = self.insts.list();
        view.facts = self.facts.list();
        view.values = self.values.list();
        view.blocks = self.blocks.list();
        view.edges = self.edges.list();
        view.operands = self.operands.list();
        view.uses = self.uses.list();
        view.params = self.params[..].into();
        view.slots = self.slots.list();
        view.signatures = self.signatures.list();
        view.parameters = self.parameters[..].into();
        view.constants = self.constants.list();
        view.inline_sites = self.inline_sites.list();
    }

    pub fn touch(&mut self) {
        self.view.edits += 1;
        self.cache.code_changed();
    }

    fn touch_flow(&mut self) {
        self.touch();
        self.cache.flow_changed();
    }

    pub fn layout(&self) -> impl Iterator<Item = Block> {
        std::iter::successors(self.view.entry.some(), |&block| self.blocks[block].next.some())
    }

    pub fn block_insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        std::iter::successors(self.blocks[block].first.some(), |&inst| self.insts[inst].next.some())
    }

    pub fn all_insts(&self) -> impl Iterator<Item = Inst> {
        self.layout().flat_map(|block| self.block_insts(block))
    }

    pub fn op(&self, inst: Inst) -> Op {
        self.insts[inst].op
    }

    pub fn args(&self, inst: Inst) -> &[Value] {
        &self.operands.0[self.insts[inst].args.range()]
    }

    pub fn results(&self, inst: Inst) -> Handles<Value> {
        self.insts[inst].results.handles()
    }

    pub fn result(&self, inst: Inst) -> Value {
        self.results(inst).next().unwrap_or_default()
    }

    pub fn inst_edges(&self, inst: Inst) -> Handles<Edge> {
        self.insts[inst].edges.handles()
    }

    pub fn edge_args(&self, edge: Edge) -> &[Value] {
        &self.operands.0[self.edges[edge].args.range()]
    }

    pub fn params(&self, block: Block) -> &[Value] {
        &self.params[self.blocks[block].params.range()]
    }

    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    /// A block parameter reads as `nop`.
    pub fn definition(&self, value: Value) -> (Op, &[Value]) {
        self.values[value].inst.some().map_or((Op::default(), &[]), |inst| (self.op(inst), self.args(inst)))
    }

    /// The first results of the instructions that use a value, and the parameters that it is passed to.
    pub fn derived_values(&self, value: Value) -> impl Iterator<Item = Value> {
        let uses = std::iter::successors(self.values[value].first_use.some(), |&at| self.uses[at].next.some());
        uses.filter_map(|at| match self.uses[at].edge.some().map(|edge| self.edges[edge]) {
            Some(edge) => self.params(edge.to).get((at.0 - edge.args.start) as usize).copied(),
            None => self.result(self.uses[at].inst).some(),
        })
    }

    pub fn outgoing(&self, block: Block) -> Handles<Edge> {
        self.blocks[block].last.some().map_or(Span::default(), |last| self.insts[last].edges).handles()
    }

    pub fn incoming(&self, block: Block) -> impl Iterator<Item = Edge> {
        std::iter::successors(self.blocks[block].first_incoming.some(), |&edge| self.edges[edge].next.some())
    }

    pub fn edge_from(&self, edge: Edge) -> Block {
        self.insts[self.edges[edge].branch].block
    }

    pub fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.incoming(block).map(|edge| self.edge_from(edge))
    }

    pub fn precedes(&self, first: Inst, second: Inst) -> bool {
        self.sequence[first] < self.sequence[second]
    }

    /// An instruction's operands, with each value and block translated.
    pub fn mapped_operands(
        &self,
        inst: Inst,
        value: impl Fn(Value) -> Value,
        block: impl Fn(Block) -> Block,
    ) -> Operands {
        let values = |list: &[Value]| list.iter().map(|&used| value(used)).collect();
        let edges = self.inst_edges(inst).map(|edge| (block(self.edges[edge].to), values(self.edge_args(edge))));
        Operands { args: values(self.args(inst)), edges: edges.collect() }
    }

    /// Each symbol that an instruction names, and whether it calls it, in the order of the handles.
    pub fn references(&self) -> impl Iterator<Item = (Symbol, bool)> {
        self.insts.0.iter().filter_map(|data| Some((data.op.symbol()?, data.op.opcode.is_call())))
    }

    pub fn rename_symbols(&mut self, rename: impl Fn(Symbol) -> Symbol) {
        for op in self.insts.0.iter_mut().map(|data| &mut data.op) {
            op.entity = op.symbol().map_or(op.entity, |symbol| rename(symbol).0);
        }
        self.inline_sites.0.iter_mut().for_each(|site| site.callee = rename(site.callee));
        if let Some(bindings) = self.bindings_mut() {
            bindings.change_symbols(|id| Some(gantry_ir::numbers::symbol_id(rename(Symbol(id.as_u32())))));
        }
        self.view.symbol = rename(self.view.symbol);
        self.cache.code_changed();
    }

    /// The convention, parameters and results.
    pub fn signature(&self, signature: Signature) -> (CallConv, &[Parameter], &[Parameter]) {
        let data = self.signatures[signature];
        (data.convention, &self.parameters[data.params.range()], &self.parameters[data.results.range()])
    }

    pub fn add_signature(&mut self, convention: CallConv, params: &[Parameter], results: &[Parameter]) -> Signature {
        let key = (convention, params.len(), params.iter().chain(results).copied().collect());
        *self.known_signatures.entry(key).or_insert_with(|| {
            let mut append = |list: &[Parameter]| {
                self.parameters.extend(list);
                span(self.parameters.len() - list.len(), list.len())
            };
            self.signatures.push(SignatureData { convention, params: append(params), results: append(results) })
        })
    }

    pub fn add_constant(&mut self, constant: ConstantData) -> Constant {
        self.add_constants(&[constant])
    }

    /// The parts of one vector are consecutive. Gives the first.
    pub fn add_constants(&mut self, parts: &[ConstantData]) -> Constant {
        *self.known_constants.entry(parts.into()).or_insert_with(|| {
            self.constants.0.extend_from_slice(parts);
            Constant::new(self.constants.count() - parts.len())
        })
    }

    /// Those that an operation holds.
    pub fn constants_of(&self, op: Op) -> &[ConstantData] {
        &self.constants.0[op.entity as usize..][..op.constant_count() as usize]
    }

    pub fn add_slot(&mut self, slot: SlotData, variable: String) -> Slot {
        self.slot_variables.push(variable);
        self.slots.push(slot)
    }

    pub fn set_facts(&mut self, inst: Inst, facts: Facts) {
        if self.facts[inst] != facts {
            self.track_position(inst, facts.position);
            self.facts[inst] = facts;
            self.highest_scope = self.highest_scope.max(facts.restricted.scope);
            self.touch();
        }
    }

    /// 0, which claims nothing, once the numbers have run out.
    fn new_restrict_scope(&mut self) -> u16 {
        let scope = self.highest_scope.checked_add(1).unwrap_or(0);
        self.highest_scope = self.highest_scope.max(scope);
        scope
    }

    /// Moves a copied access into the scope that stands for its original's.
    fn renumber_scope(&mut self, restricted: &mut RestrictScope, renumbered: &mut FxHashMap<u16, u16>) {
        if restricted.scope != 0 {
            restricted.scope = *renumbered.entry(restricted.scope).or_insert_with(|| self.new_restrict_scope());
        }
    }
}

pub fn span(start: usize, count: usize) -> Span {
    Span { start: start as u32, count: count as u32 }
}

/// An array indexed by handles.
#[derive(Clone)]
pub struct Table<H, T>(pub Vec<T>, PhantomData<H>);

impl<H: Handle, T> Table<H, T> {
    pub fn filled(count: usize, item: T) -> Table<H, T>
    where
        T: Clone,
    {
        Table(vec![item; count], PhantomData)
    }

    pub fn push(&mut self, item: T) -> H {
        self.0.push(item);
        H::new(self.0.len() - 1)
    }

    pub fn get(&self, handle: H) -> Option<&T> {
        self.0.get(handle.index())
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn handles(&self) -> Handles<H> {
        span(0, self.count()).handles()
    }

    pub fn list(&self) -> List<T> {
        self.0[..].into()
    }
}

impl<H, T> Default for Table<H, T> {
    fn default() -> Table<H, T> {
        Table(Vec::new(), PhantomData)
    }
}

impl<H: Handle, T> Index<H> for Table<H, T> {
    type Output = T;

    #[inline]
    fn index(&self, handle: H) -> &T {
        &self.0[handle.index()]
    }
}

impl<H: Handle, T> IndexMut<H> for Table<H, T> {
    #[inline]
    fn index_mut(&mut self, handle: H) -> &mut T {
        &mut self.0[handle.index()]
    }
}
