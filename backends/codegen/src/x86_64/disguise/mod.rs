//! Rewrites a function's CLIF into what Cranelift compiles well, and notes how to read the result.
//!
//! - What CLIF cannot do goes through Cranelift as an `operation`.
//! - Every address that needs no register, such as a local's or a symbol's, becomes an offset far into one empty
//!   stack slot. Cranelift folds that into its instructions, and the displacement numbers the real address.
//! - An instruction's source location is its own number, so each machine instruction can be traced to its origin.

mod addresses;
mod assembly;
mod calls;
mod comparisons;
mod entry;
mod homes;
mod instruction;
mod jumps;
mod notes;
mod numbers;
mod operation;
mod sharing;
mod stack;
mod vectors;
mod wide_calls;
mod x87;

pub use calls::{ParameterPlace, argument_registers, parameter_places};
pub use comparisons::{float_test, signals};
pub use notes::{Note, Notes, Variable};

use super::Subject;
use super::assumptions::takes_two_jumps;
use super::inst::Address;
use crate::error::Fault;
use crate::legalize::{self, Editor, NonlocalJump, STACK_ALIGNMENT, SlotLayout, Walk};
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{
    self, Block, FuncRef, InstructionData, Opcode, SigRef, SourceLoc, StackSlotData, StackSlotKind, Value,
};
use cranelift_codegen::isa::CallConv;
use gantry_ir::{Body, Callee, FunctionFlags, Intrinsic, Position};
use rustc_hash::FxHashMap;

/// Keeps every offset in the frame within 32 bits.
const LOCALS_LIMIT: u64 = 7 << 28;

struct Disguiser<'a> {
    editor: Editor<'a>,
    subject: Subject<'a>,
    notes: Notes,
    slots: SlotLayout,
    /// The locals start at a multiple of this.
    locals_alignment: u64,
    /// The thread-local variables that an access can name directly, by the values of their addresses.
    thread_locals: FxHashMap<Value, Address>,
    /// Of the blocks, in the layout.
    positions: SecondaryMap<Block, u32>,
    is_called: SecondaryMap<SigRef, bool>,
    /// For operations that use no register, and for the others.
    stand_ins: [Option<FuncRef>; 2],
    /// The size of the operations' slots that are taken.
    operand_bytes: u32,
    /// The stand-in whose code was added last, if more may join it.
    open_operation: Option<ir::Inst>,
    homes: homes::Homes,
    has_vectors: bool,
    /// For a comparison of vectors that gave a mask register, the integer that stands for that.
    masks: FxHashMap<Value, Value>,
    /// For the upper half of a vector, that vector.
    wholes: FxHashMap<Value, Value>,
    variadic: Option<entry::Variadic>,
    x87_scratch: Option<Address>,
    /// The results of x87 operations that have a place of their own in the frame.
    x87_results: FxHashMap<Value, Address>,
}

pub fn disguise(subject: Subject, body: &mut Body) -> Result<Notes, Fault> {
    let optimizes = subject.unit.options.machine_passes.is_some();
    let slots = SlotLayout::new(body, optimizes && !subject.flags.contains(FunctionFlags::CALLS_RETURNS_TWICE));
    if slots.above > LOCALS_LIMIT {
        return Err(Fault::at(Position::default(), format!("the locals take more than {LOCALS_LIMIT} bytes")));
    }
    let slot = body.func.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, 0, 0));
    let mut notes = Notes::new(slot, body.func.signature.call_conv, subject);
    if optimizes {
        comparisons::unguard_quiet_comparisons(&mut body.func, &mut notes);
        sharing::hide_shared_values(body);
    }
    let inst = body.insts().next().ok_or_else(|| Fault::internal("the function has no instructions"))?;
    let mut disguiser = Disguiser {
        editor: Editor { body, unit: subject.unit, inst, copy_size: if subject.features.has("sse2") { 16 } else { 8 } },
        subject,
        notes,
        slots,
        locals_alignment: STACK_ALIGNMENT,
        thread_locals: FxHashMap::default(),
        positions: SecondaryMap::new(),
        is_called: SecondaryMap::new(),
        stand_ins: [None; 2],
        operand_bytes: 0,
        open_operation: None,
        homes: Default::default(),
        has_vectors: false,
        masks: FxHashMap::default(),
        wholes: FxHashMap::default(),
        variadic: None,
        x87_scratch: None,
        x87_results: FxHashMap::default(),
    };
    disguiser.prepare_vectors()?;
    disguiser.enter()?;
    disguiser.align_locals();
    disguiser.place_labels();
    disguiser.expand_assembly()?;
    disguiser.rewrite_all()?;
    Ok(disguiser.finish())
}

impl Disguiser<'_> {
    fn rewrite_all(&mut self) -> Result<(), Fault> {
        let func = &mut self.editor.body.func;
        self.positions.resize(func.dfg.num_blocks());
        (0..).zip(func.layout.blocks()).for_each(|(position, block)| self.positions[block] = position);
        // Locations are stored relative to the first, and one less than that would mean none.
        func.params.ensure_base_srcloc(SourceLoc::new(0));
        let mut walk = Walk::new(self.editor.body);
        while let Some(inst) = walk.current(self.editor.body) {
            self.editor.inst = inst;
            let is_operation = self.notes.insts[inst].operation.is_some();
            if is_operation || !self.replace_current()? {
                self.trace(inst);
                walk.pass(inst);
            }
        }
        Ok(())
    }

    fn replace_current(&mut self) -> Result<bool, Fault> {
        Ok(self.has_vectors && self.select_vector() || legalize::expand(&mut self.editor) || self.rewrite()?)
    }

    /// True if it replaced the instruction.
    fn rewrite(&mut self) -> Result<bool, Fault> {
        Ok(match self.editor.opcode() {
            Opcode::Call | Opcode::CallIndirect => match self.editor.body.callee(self.editor.inst) {
                Some(Callee::Intrinsic(intrinsic)) => self.expand_intrinsic(intrinsic)?,
                Some(Callee::Instruction(instruction)) => {
                    self.machine_instruction(instruction).map_err(|message| self.fault(message))?
                }
                Some(Callee::Symbol(symbol)) => match NonlocalJump::made_by(&self.editor, symbol) {
                    Some(jump) => self.jump_nonlocally(jump),
                    None => self.call(Some(symbol))?,
                },
                _ => self.call(None)?,
            },
            Opcode::Return if self.notes.result_size > 16 => self.return_wide_results(),
            Opcode::Return => self.return_on_x87(),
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
    fn trace(&mut self, inst: ir::Inst) {
        use Opcode::*;
        let (func, note) = (&mut self.editor.body.func, self.notes.insts[inst]);
        let opcode = func.dfg.insts[inst].opcode();
        let is_singled_out = note.operation.is_some() || note.is_pinned;
        let is_edited = match opcode {
            Sdiv | Srem | FcvtToSint | Ctz | Clz | AtomicRmw | AtomicStore | Fence | Debugtrap => true,
            Fcmp | Fmin | Fmax | FcvtToSintSat | FcvtToUintSat => true,
            Select | SelectSpectreGuard | Trapz | Trapnz => float_test(&func.dfg, inst).is_some(),
            _ => is_singled_out || opcode.is_terminator(),
        };
        let is_effect = is_singled_out || opcode.can_store() || opcode.is_call() || opcode == Fence;
        if is_edited {
            self.notes.insts[inst].is_edited = true;
        }
        if is_effect {
            self.notes.effects.push(inst);
        }
        if is_edited || is_effect || self.subject.unit.options.line_marks {
            func.set_srcloc(inst, SourceLoc::new(inst.as_u32()));
        }
    }

    /// Cranelift takes a branch's second target first, and so would put each loop's body after all that follows the
    /// loop. Its allocator's work then grows with the square of the number of loops.
    fn order_targets(&mut self) -> bool {
        let inst = self.editor.inst;
        let InstructionData::Brif { blocks, .. } = self.editor.data() else { return false };
        let [first, second] = blocks.map(|call| self.positions[call.block(&self.editor.dfg().value_lists)]);
        let is_double = float_test(self.editor.dfg(), inst).is_some_and(|(_, condition)| takes_two_jumps(condition));
        if first < second
            && !is_double
            && let InstructionData::Brif { blocks, .. } = &mut self.editor.body.func.dfg.insts[inst]
        {
            blocks.reverse();
            self.notes.insts[inst].is_swapped = true;
        }
        false
    }

    fn finish(mut self) -> Notes {
        self.keep_promises();
        if self.subject.unit.shows_slots(&self.editor.body.facts) {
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
}
