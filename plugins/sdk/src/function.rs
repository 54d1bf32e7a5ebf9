//! Reading a function. Almost nothing here calls the host.

use crate::boundary::{host_str, items};
use crate::*;
use gantry_plugin_abi as abi;
use std::iter::successors;

/// A function's body.
///
/// Handles are dense, and not reused while a pass runs, so the `*_count` methods size a [`Map`], and whatever an edit adds has a
/// handle at or above the earlier count.
#[repr(transparent)]
pub struct Function(pub(crate) abi::Function);

/// A signature's contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SignatureRef<'a> {
    /// The calling convention.
    pub convention: CallConv,
    /// The parameters.
    pub params: &'a [Parameter],
    /// The results.
    pub results: &'a [Parameter],
}

/// An opcode as CLIF spells it.
pub fn opcode_name(opcode: Opcode) -> &'static str {
    host_str(host!(opcode_name(opcode)))
}

#[inline]
#[track_caller]
pub(crate) fn entry<T, H: Handle + std::fmt::Display>(table: &abi::List<T>, handle: H) -> &T {
    match items(table).get(handle.index()) {
        Some(entry) => entry,
        None => stale(&{ handle }),
    }
}

#[cold]
#[track_caller]
fn stale(handle: &dyn std::fmt::Display) -> ! {
    panic!("the handle {handle} is not one of this function's")
}

/// The function as a whole.
impl Function {
    #[inline]
    pub(crate) fn raw(&self) -> *const abi::Function {
        &self.0
    }

    #[inline]
    pub(crate) fn raw_mut(&mut self) -> *mut abi::Function {
        &mut self.0
    }

    /// Its symbol.
    #[inline]
    pub fn symbol(&self) -> Symbol {
        self.0.symbol
    }

    /// Its name.
    pub fn name(&self) -> &'static str {
        self.symbols().name(self.symbol())
    }

    /// Its flags.
    pub fn flags(&self) -> FunctionFlags {
        self.symbols().info(self.symbol()).function_flags
    }

    /// The module's symbols and target, for code that has no [`Module`] at hand.
    #[inline]
    pub fn symbols(&self) -> Symbols {
        Symbols::new()
    }

    /// How many instructions it holds now.
    #[inline]
    pub fn size(&self) -> usize {
        self.0.size as usize
    }

    /// A number that grows with every edit.
    #[inline]
    pub fn edits(&self) -> u64 {
        self.0.edits
    }

    /// One more than the highest instruction handle.
    #[inline]
    pub fn inst_count(&self) -> usize {
        self.0.insts.count
    }

    /// One more than the highest value handle.
    #[inline]
    pub fn value_count(&self) -> usize {
        self.0.values.count
    }

    /// One more than the highest block handle.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.0.blocks.count
    }

    /// One more than the highest edge handle.
    #[inline]
    pub fn edge_count(&self) -> usize {
        self.0.edges.count
    }

    /// Its stack slots, used or not.
    pub fn slots(&self) -> Handles<Slot> {
        abi::Span { start: 0, count: self.0.slots.count as u32 }.handles()
    }

    /// A slot's size, alignment and position.
    #[inline]
    pub fn slot(&self, slot: Slot) -> SlotData {
        *entry(&self.0.slots, slot)
    }

    /// The name of the variable that lives in a slot; empty for a temporary.
    pub fn slot_variable(&self, slot: Slot) -> &'static str {
        host_str(host!(slot_variable(self.raw(), slot)))
    }

    /// Its own signature.
    pub fn own_signature(&self) -> Signature {
        self.0.signature
    }

    /// A signature's contents.
    pub fn signature(&self, signature: Signature) -> SignatureRef<'_> {
        let (data, all) = (entry(&self.0.signatures, signature), items(&self.0.parameters));
        SignatureRef {
            convention: data.convention,
            params: &all[data.params.range()],
            results: &all[data.results.range()],
        }
    }

    /// Bit `n` is set if parameter `n` is a `restrict` pointer.
    pub fn restrict_parameters(&self) -> u64 {
        self.0.restrict_parameters
    }

    /// The bits of a 128-bit constant; the first lane is lowest.
    pub fn constant(&self, constant: Constant) -> u128 {
        (*entry(&self.0.constants, constant)).into()
    }

    /// A call that was inlined.
    pub fn inline_site(&self, site: InlineSite) -> InlineSiteData {
        *entry(&self.0.inline_sites, site)
    }

    /// An assembly statement's template.
    pub fn asm_template(&self, statement: Asm) -> &'static str {
        host_str(host!(asm_template(self.raw(), statement)))
    }

    /// Whether an argument of an assembly statement must stay a constant.
    pub fn asm_needs_constant(&self, statement: Asm, index: usize) -> bool {
        host!(asm_needs_constant(self.raw(), statement, index))
    }
}

/// CLIF, with values and blocks numbered as their handles are.
impl std::fmt::Display for Function {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let text = host_str(host!(function_text(self.raw()))).to_owned();
        out.write_str(&text)
    }
}

/// Instructions.
impl Function {
    /// Whether an instruction has not been removed. One that has reads as `nop`, with no arguments.
    #[inline]
    pub fn has_inst(&self, inst: Inst) -> bool {
        self.block_of(inst) != Block::NONE
    }

    /// What an instruction does.
    #[inline]
    pub fn op(&self, inst: Inst) -> Op {
        entry(&self.0.insts, inst).op
    }

    /// An instruction's opcode.
    #[inline]
    pub fn opcode(&self, inst: Inst) -> Opcode {
        self.op(inst).opcode
    }

    /// An instruction's opcode as CLIF spells it.
    pub fn opcode_name(&self, inst: Inst) -> &'static str {
        opcode_name(self.opcode(inst))
    }

    /// An instruction's arguments, without those of its edges.
    #[inline]
    pub fn args(&self, inst: Inst) -> &[Value] {
        &items(&self.0.operands)[entry(&self.0.insts, inst).args.range()]
    }

    /// The places of an instruction's arguments.
    #[inline]
    pub fn arg_uses(&self, inst: Inst) -> Handles<Use> {
        entry(&self.0.insts, inst).args.handles()
    }

    /// An instruction's arguments, then those of its edges.
    #[inline]
    pub fn operands(&self, inst: Inst) -> impl Iterator<Item = Value> {
        self.args(inst).iter().chain(self.edges(inst).flat_map(|edge| self.edge_args(edge))).copied()
    }

    /// An instruction's results.
    #[inline]
    pub fn results(&self, inst: Inst) -> Handles<Value> {
        entry(&self.0.insts, inst).results.handles()
    }

    /// An instruction's first result; [`Value::NONE`] if it has none.
    #[inline]
    pub fn result(&self, inst: Inst) -> Value {
        self.results(inst).next().unwrap_or(Value::NONE)
    }

    /// A branch's edges: then and else for `brif`; the default and then the table for `br_table`.
    #[inline]
    pub fn edges(&self, inst: Inst) -> Handles<Edge> {
        entry(&self.0.insts, inst).edges.handles()
    }

    /// One of a branch's edges.
    #[inline]
    #[track_caller]
    pub fn edge(&self, inst: Inst, index: usize) -> Edge {
        self.edges(inst).nth(index).expect("the instruction has no such edge")
    }

    /// The block that holds an instruction.
    #[inline]
    pub fn block_of(&self, inst: Inst) -> Block {
        entry(&self.0.insts, inst).block
    }

    /// The next instruction of the same block.
    #[inline]
    pub fn next_inst(&self, inst: Inst) -> Option<Inst> {
        entry(&self.0.insts, inst).next.some()
    }

    /// The previous instruction of the same block.
    #[inline]
    pub fn previous_inst(&self, inst: Inst) -> Option<Inst> {
        entry(&self.0.insts, inst).previous.some()
    }

    /// Whether one instruction comes before another of the same block.
    pub fn precedes(&self, first: Inst, second: Inst) -> bool {
        host!(precedes(self.raw(), first, second))
    }

    /// What is known about an instruction beyond its CLIF.
    #[inline]
    pub fn facts(&self, inst: Inst) -> Facts {
        *entry(&self.0.facts, inst)
    }

    /// The flags among an instruction's facts.
    #[inline]
    pub fn inst_flags(&self, inst: Inst) -> InstFlags {
        entry(&self.0.facts, inst).flags
    }

    /// What an instruction may do besides computing its results, given its facts and its callee's.
    #[inline]
    pub fn effects(&self, inst: Inst) -> Effects {
        host!(effects(self.raw(), inst))
    }

    /// For a load, a store or an atomic access: its address, the offset from that, and how many bytes it touches.
    #[inline]
    pub fn memory_operand(&self, inst: Inst) -> Option<(Value, i64, u32)> {
        let (op, args) = (self.op(inst), self.args(inst));
        let address = op.opcode.address_index()?;
        let ty = if address == 1 { self.ty(args[0]) } else { op.ty };
        Some((args[address], op.imm, op.opcode.narrow_size().unwrap_or(ty.bytes())))
    }
}

/// Values and their uses.
impl Function {
    /// A value's type.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        entry(&self.0.values, value).ty
    }

    /// Whether a value's instruction or parameter has not been removed.
    #[inline]
    pub fn has_value(&self, value: Value) -> bool {
        self.value_block(value) != Block::NONE
    }

    /// The instruction that defines a value; `None` for a block parameter.
    #[inline]
    pub fn def(&self, value: Value) -> Option<Inst> {
        entry(&self.0.values, value).inst.some()
    }

    /// The operation and arguments that define a value. A block parameter reads as `nop`.
    #[inline]
    pub fn definition(&self, value: Value) -> (Op, &[Value]) {
        self.def(value).map_or((Op::default(), &[]), |inst| (self.op(inst), self.args(inst)))
    }

    /// The block and index of a block parameter; `None` for a result.
    #[inline]
    pub fn param_of(&self, value: Value) -> Option<(Block, usize)> {
        let data = entry(&self.0.values, value);
        data.block.some().map(|block| (block, data.index as usize))
    }

    /// Which result or parameter a value is.
    #[inline]
    pub fn value_index(&self, value: Value) -> usize {
        entry(&self.0.values, value).index as usize
    }

    /// The block in which a value is defined.
    #[inline]
    pub fn value_block(&self, value: Value) -> Block {
        let data = entry(&self.0.values, value);
        data.inst.some().map_or(data.block, |inst| self.block_of(inst))
    }

    /// The number, sign-extended, if a value is an `iconst`.
    #[inline]
    pub fn int_constant(&self, value: Value) -> Option<i64> {
        let op = self.op(self.def(value)?);
        (op.opcode == Opcode::Iconst).then_some(op.imm)
    }

    /// How many uses a value has.
    #[inline]
    pub fn use_count(&self, value: Value) -> usize {
        entry(&self.0.values, value).use_count as usize
    }

    /// The uses of a value.
    #[inline]
    pub fn uses(&self, value: Value) -> impl Iterator<Item = Use> {
        successors(entry(&self.0.values, value).first_use.some(), |&at| entry(&self.0.uses, at).next.some())
    }

    /// The instructions that use a value, once for each use.
    #[inline]
    pub fn users(&self, value: Value) -> impl Iterator<Item = Inst> {
        self.uses(value).map(|at| self.user(at))
    }

    /// The instruction that a use belongs to; for an edge's argument, the branch.
    #[inline]
    pub fn user(&self, at: Use) -> Inst {
        entry(&self.0.uses, at).inst
    }

    /// The edge that a use belongs to; `None` for an ordinary argument.
    #[inline]
    pub fn use_edge(&self, at: Use) -> Option<Edge> {
        entry(&self.0.uses, at).edge.some()
    }

    /// Which argument of its instruction or edge a use is.
    #[inline]
    pub fn use_index(&self, at: Use) -> usize {
        let args = match self.use_edge(at) {
            Some(edge) => entry(&self.0.edges, edge).args,
            None => entry(&self.0.insts, self.user(at)).args,
        };
        at.index() - args.start as usize
    }

    /// The value that a use uses.
    #[inline]
    pub fn used(&self, at: Use) -> Value {
        *entry(&self.0.operands, at)
    }
}
