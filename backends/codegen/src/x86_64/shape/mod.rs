//! Rewrites a function's CLIF into what Cranelift compiles well, and notes how to read the result.
//!
//! Three devices carry what CLIF cannot say through Cranelift:
//!
//! - Every address that needs no register, such as a local's or a symbol's, becomes an offset far into one empty
//!   stack slot. Cranelift folds that into its instructions, and the displacement numbers the real address.
//! - An instruction's source location is its own number, so each machine instruction can be traced to its origin.
//! - A marker is a call or a breakpoint, tagged with the machine instructions that take its place.

mod addresses;
mod assembly;
mod calls;
mod comparisons;
mod entry;
mod numbers;
mod sharing;
mod stack;
mod x87;

pub use comparisons::{float_test, signals};

use super::Subject;
use super::asm::Template;
use super::inst::{Address, Inst};
use super::listing::{Constants, FrameNeeds};
use super::registers::RegSet;
use crate::error::Fault;
use crate::legalize::{self, Editor, SlotLayout};
use cranelift_codegen::entity::{EntitySet, SecondaryMap};
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::{
    self, AbiParam, Block, ExtFuncData, ExternalName, Function, InstBuilder, InstructionData, Opcode,
    SigRef, Signature, SourceLoc, StackSlot, StackSlotData, StackSlotKind, Type, Value,
};
use cranelift_codegen::isa::CallConv;
use gantry_ir::{Body, Callee, FunctionFlags, Intrinsic, Position, SymbolId};
use iced_x86::Code;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Displacements from here up number addresses. Cranelift's own spills stay below.
pub const FIRST_DISPLACEMENT: i32 = 1 << 29;
/// Leaves room for the offset that Cranelift adds to reach the upper half of an `i128`.
pub const DISPLACEMENT_STEP: i32 = 16;

/// Keeps every offset in the frame within 32 bits.
const LOCALS_LIMIT: u64 = 7 << 28;

pub struct Notes {
    /// The stack slot that the numbered addresses seem to be in.
    pub slot: StackSlot,
    pub addresses: Vec<Address>,
    pub tags: SecondaryMap<ir::Inst, Tag>,
    /// The inequalities that must not signal.
    pub quiet: EntitySet<ir::Inst>,
    pub expansions: Vec<Inst>,
    /// Runs before Cranelift's first instruction.
    pub entry: Vec<Inst>,
    /// The registers that hold the function's results.
    pub results: RegSet,
    pub constants: Constants,
    pub statements: Vec<Template>,
    pub needs: FrameNeeds,
    pub pointers: Vec<SymbolId>,
    /// Where a debugger can find each slot that holds a variable.
    pub variables: Vec<Variable>,
}

/// The slot is at `address`, rounded up to `alignment`.
pub struct Variable {
    pub slot: StackSlot,
    pub address: Address,
    pub alignment: u32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Tag {
    #[default]
    None,
    /// It needs no more rewriting.
    Done,
    /// These expansions replace the call or the breakpoint.
    Expand(Range<u32>),
    /// A `brif` whose targets have changed places, though its condition has not.
    Swapped,
    /// A volatile or atomic load.
    Pinned,
    /// A store of one byte stands for this prefetch.
    Prefetch(Code),
    /// A conditional trap stands for a call to `__stack_chk_fail`, which is this expansion.
    Canary(u32),
}

struct Shaper<'a> {
    editor: Editor<'a>,
    subject: Subject<'a>,
    notes: Notes,
    slots: SlotLayout,
    /// The thread-local variables that an access can name directly, by the values of their addresses.
    thread_locals: FxHashMap<Value, Address>,
    /// Of the blocks, in the layout.
    positions: SecondaryMap<Block, u32>,
    is_called: SecondaryMap<SigRef, bool>,
    variadic: Option<entry::Variadic>,
    canary: Option<Address>,
    x87_scratch: Option<Address>,
    /// The results of x87 operations that have a place of their own in the frame.
    x87_results: FxHashMap<Value, Address>,
}

pub fn shape(subject: Subject, body: &mut Body) -> Result<Notes, Fault> {
    let may_share =
        subject.unit.options.machine_passes.is_some() && !subject.flags.contains(FunctionFlags::CALLS_RETURNS_TWICE);
    let slots = SlotLayout::new(body, may_share);
    if slots.above > LOCALS_LIMIT {
        return Err(Fault::at(Position::default(), format!("the locals take more than {LOCALS_LIMIT} bytes")));
    }
    let mut quiet = EntitySet::new();
    if subject.unit.options.machine_passes.is_some() {
        quiet = comparisons::unguard_quiet_comparisons(&mut body.func);
        sharing::hide_shared_values(body);
    }
    let first = body.func.layout.entry_block().and_then(|entry| body.func.layout.first_inst(entry));
    let inst = first.ok_or_else(|| Fault::internal("the function has no instructions"))?;
    let slot = body.func.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, 0, 0));
    let notes = Notes { quiet, ..Notes::new(slot, body.func.signature.call_conv, subject) };
    let mut positions = SecondaryMap::with_capacity(body.func.dfg.num_blocks());
    (0..).zip(body.func.layout.blocks()).for_each(|(position, block)| positions[block] = position);
    let editor = Editor { body, unit: subject.unit, inst };
    let thread_locals = FxHashMap::default();
    let mut shaper = Shaper {
        editor,
        subject,
        notes,
        slots,
        thread_locals,
        positions,
        is_called: SecondaryMap::new(),
        variadic: None,
        canary: None,
        x87_scratch: None,
        x87_results: FxHashMap::default(),
    };
    shaper.enter()?;
    shaper.expand_assembly()?;
    shaper.rewrite_all()?;
    Ok(shaper.finish())
}

impl Notes {
    /// Whether lifting needs to know which machine instructions come from this one.
    pub fn is_traced(&self, func: &Function, inst: ir::Inst) -> bool {
        use Opcode::*;
        let opcode = func.dfg.insts[inst].opcode();
        opcode.is_terminator()
            || matches!(opcode, Sdiv | Srem | FcvtToSint | Ctz | Clz | AtomicRmw | AtomicStore)
            || self.tags[inst] != Tag::None
            || float_test(&func.dfg, inst).is_some()
    }

    fn new(slot: StackSlot, convention: CallConv, subject: Subject) -> Notes {
        let options = subject.unit.options;
        let frame_pointer = options.frame_pointers || options.machine_passes.is_none();
        Notes {
            slot,
            addresses: Vec::new(),
            tags: SecondaryMap::new(),
            quiet: EntitySet::new(),
            expansions: Vec::new(),
            entry: Vec::new(),
            results: RegSet::EMPTY,
            constants: Constants::default(),
            statements: Vec::new(),
            needs: FrameNeeds {
                convention,
                locals: (0, 0),
                spills: (0, 0),
                outgoing: 0,
                frame_pointer,
                is_dynamic: false,
            },
            pointers: Vec::new(),
            variables: Vec::new(),
        }
    }
}

impl Shaper<'_> {
    fn rewrite_all(&mut self) -> Result<(), Fault> {
        let mut next_block = self.editor.body.func.layout.entry_block();
        while let Some(block) = next_block {
            // What a rewrite inserts comes after the last instruction that is done, and so is rewritten in turn.
            let mut done = None;
            loop {
                let layout = &self.editor.body.func.layout;
                let Some(inst) = done.map_or(layout.first_inst(block), |done| layout.next_inst(done)) else { break };
                self.editor.inst = inst;
                if self.notes.tags[inst] != Tag::None || !(legalize::expand(&mut self.editor) || self.rewrite()?) {
                    self.locate(inst);
                    done = Some(inst);
                }
            }
            next_block = self.editor.body.func.layout.next_block(block);
        }
        Ok(())
    }

    /// True if it inserted or removed instructions.
    fn rewrite(&mut self) -> Result<bool, Fault> {
        Ok(match self.editor.opcode() {
            Opcode::Call | Opcode::CallIndirect => match self.editor.body.callee(self.editor.inst) {
                Some(Callee::Intrinsic(intrinsic)) => self.expand_intrinsic(intrinsic)?,
                Some(Callee::Symbol(symbol)) => self.call(Some(symbol))?,
                _ => self.call(None)?,
            },
            Opcode::Return => self.leave(),
            Opcode::Brif => self.order_targets(),
            Opcode::StackAddr | Opcode::SymbolValue | Opcode::FuncAddr | Opcode::TlsValue => self.take_address()?,
            Opcode::GetFramePointer | Opcode::GetStackPointer | Opcode::GetReturnAddress => self.inspect_frame(),
            opcode if opcode.can_load() || opcode.can_store() => self.fold_address(),
            _ => self.rewrite_numbers(),
        })
    }

    fn expand_intrinsic(&mut self, intrinsic: Intrinsic) -> Result<bool, Fault> {
        match intrinsic {
            Intrinsic::VaStart => self.start_arguments(),
            Intrinsic::Alloca => Ok(self.allocate()),
            Intrinsic::StackSave => Ok(self.save_stack()),
            Intrinsic::StackRestore => Ok(self.restore_stack()),
            Intrinsic::Prefetch => Ok(self.prefetch()),
            _ => self.expand_x87(intrinsic),
        }
    }

    /// Gives the instruction its own number as its source location, if anything will ask.
    fn locate(&mut self, inst: ir::Inst) {
        let func = &mut self.editor.body.func;
        if self.subject.unit.options.line_marks || self.notes.is_traced(func, inst) {
            // Locations are stored relative to the first, and one less than that would mean none.
            func.params.ensure_base_srcloc(SourceLoc::new(0));
            func.set_srcloc(inst, SourceLoc::new(inst.as_u32()));
        }
    }

    /// Cranelift takes a branch's second target first, and so would put each loop's body after all that follows the
    /// loop. Its allocator's work then grows with the square of the number of loops.
    fn order_targets(&mut self) -> bool {
        let InstructionData::Brif { blocks, .. } = self.editor.data() else { return false };
        let [first, second] = blocks.map(|call| self.positions[call.block(&self.editor.dfg().value_lists)]);
        // These become two jumps.
        let is_double = matches!(float_test(self.editor.dfg(), self.editor.inst), Some((_, FloatCC::Equal | FloatCC::NotEqual)));
        if first < second
            && !is_double
            && let InstructionData::Brif { blocks, .. } = &mut self.editor.body.func.dfg.insts[self.editor.inst]
        {
            blocks.reverse();
            self.notes.tags[self.editor.inst] = Tag::Swapped;
        }
        false
    }

    fn finish(mut self) -> Notes {
        // In optimized code a slot may lag behind its variable, or hold another.
        if self.subject.unit.module.debug.is_some() && self.subject.unit.options.machine_passes.is_none() {
            self.find_variables();
        }
        let func = &mut self.editor.body.func;
        func.sized_stack_slots.values_mut().for_each(|slot| (slot.size, slot.align_shift) = (0, 0));
        func.dfg.ext_funcs.values_mut().for_each(|callee| callee.colocated = true);
        // Cranelift examines even an unused signature, and that of inline assembly may have more results than it allows.
        for (_, signature) in func.dfg.signatures.iter_mut().filter(|&(id, _)| !self.is_called[id]) {
            signature.clear(CallConv::SystemV);
        }
        self.notes.needs.locals = (self.slots.below as u32, self.slots.above as u32);
        self.notes
    }

    fn fault(&self, message: impl Into<String>) -> Fault {
        Fault::at(self.editor.position(), message)
    }

    fn tag(&mut self, inst: ir::Inst, expansion: &[Inst]) {
        let start = self.notes.expansions.len() as u32;
        self.notes.expansions.extend_from_slice(expansion);
        if let Some(signature) = self.editor.dfg().call_signature(inst) {
            self.is_called[signature] = true;
        }
        self.notes.tags[inst] = Tag::Expand(start..self.notes.expansions.len() as u32);
    }

    /// Inserts instructions that change no register but the flags and the x87's.
    fn marker(&mut self, expansion: &[Inst]) {
        let inst = self.editor.ins().debugtrap();
        self.tag(inst, expansion);
    }

    /// Inserts instructions that take their operands and change registers as a function of this convention may.
    fn marker_call(
        &mut self,
        call_conv: CallConv,
        arguments: &[Value],
        results: &[Type],
        expansion: &[Inst],
    ) -> ir::Inst {
        let params = arguments.iter().map(|&value| AbiParam::new(self.editor.type_of(value))).collect();
        let returns = results.iter().copied().map(AbiParam::new).collect();
        let func = &mut self.editor.body.func;
        let signature = func.import_signature(Signature { params, returns, call_conv });
        let name = ExternalName::testcase("marker");
        let callee = func.import_function(ExtFuncData { name, signature, colocated: true, patchable: false });
        let inst = self.editor.ins().call(callee, arguments);
        self.tag(inst, expansion);
        inst
    }
}
