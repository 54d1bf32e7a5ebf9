//! What lifting needs to know to see through the disguise.

use crate::Goal;
use crate::x86_64::Subject;
use crate::x86_64::asm::Template;
use crate::x86_64::inst::{Address, Inst, Op};
use crate::x86_64::listing::{Constants, FrameNeeds};
use crate::x86_64::registers::RegSet;
use cranelift_codegen::entity::{PrimaryMap, SecondaryMap, entity_impl};
use cranelift_codegen::ir::{self, StackSlot};
use cranelift_codegen::isa::CallConv;
use cranelift_codegen::packed_option::PackedOption;
use gantry_ir::SymbolId;
use rustc_hash::FxHashMap;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct OperationId(u32);
entity_impl!(OperationId, "operation");

pub struct Notes {
    /// The stack slot that the numbered addresses seem to be in.
    pub slot: StackSlot,
    pub addresses: Vec<Address>,
    pub insts: SecondaryMap<ir::Inst, Note>,
    /// The instructions that must show in the machine code, though nothing may use their results.
    pub effects: Vec<ir::Inst>,
    operations: PrimaryMap<OperationId, Range<u32>>,
    code: Vec<Inst>,
    /// Whether some operation counts on finding no value in any register.
    pub frees_all_registers: bool,
    /// For a `br_table` that jumps to an address, the label that each of its entries defines.
    pub labels: FxHashMap<ir::Inst, Vec<SymbolId>>,
    /// Runs before Cranelift's first instruction.
    pub entry: Vec<Inst>,
    /// The registers that hold the function's results.
    pub results: RegSet,
    /// The only result is in the low half of `rax`.
    pub has_narrow_result: bool,
    /// The size of the return instruction.
    pub result_size: u8,
    pub constants: Constants,
    pub statements: Vec<Template>,
    pub needs: FrameNeeds,
    pub pointers: Vec<SymbolId>,
    /// Where a debugger can find each slot.
    pub variables: Vec<Variable>,
    /// Each call that passes something outside the registers, with the one that has taken its place.
    pub replaced_calls: Vec<(ir::Inst, ir::Inst)>,
    /// Each call that stands for one operation with one result, and that result.
    pub sole_results: Vec<(ir::Inst, ir::Value)>,
}

/// How to read the code that comes from one instruction.
#[derive(Clone, Copy, Default)]
pub struct Note {
    /// Takes the place of the call, or of the jump through the table.
    pub operation: PackedOption<OperationId>,
    /// Lifting may drop or change some of the code, so all of it is decoded.
    pub is_edited: bool,
    /// A volatile or atomic access.
    pub is_pinned: bool,
    /// A `brif` whose targets have changed places, though its condition has not.
    pub is_swapped: bool,
    /// An inequality between reals that must not signal.
    pub is_quiet: bool,
}

/// The slot is at `address`, rounded up to `alignment`.
pub struct Variable {
    pub slot: StackSlot,
    pub address: Address,
    pub alignment: u32,
    pub size: u32,
}

impl Notes {
    pub(super) fn new(slot: StackSlot, convention: CallConv, subject: Subject) -> Notes {
        let options = subject.unit.options;
        // GDB steps past the stores of the parameters only in a function that sets its frame pointer.
        let frame_pointer = options.frame_pointers || options.machine_passes.is_none_or(|goal| goal == Goal::Debugging);
        Notes {
            slot,
            addresses: Vec::new(),
            insts: SecondaryMap::new(),
            effects: Vec::new(),
            operations: PrimaryMap::new(),
            code: Vec::new(),
            frees_all_registers: false,
            labels: FxHashMap::default(),
            entry: Vec::new(),
            results: RegSet::EMPTY,
            has_narrow_result: false,
            result_size: 8,
            constants: Constants::default(),
            statements: Vec::new(),
            needs: FrameNeeds {
                convention,
                locals: (0, 0),
                spills: (0, 0),
                outgoing: 0,
                frame_pointer,
                is_dynamic: false,
                alignment: 16,
                vector_size: 16,
                registers: subject.registers(),
                chain: None,
            },
            pointers: Vec::new(),
            variables: Vec::new(),
            replaced_calls: Vec::new(),
            sole_results: Vec::new(),
        }
    }

    pub(super) fn add_operation(&mut self, code: &[Inst]) -> OperationId {
        let start = self.code.len() as u32;
        self.code.extend_from_slice(code);
        for inst in &mut self.code[start as usize..] {
            if let Op::Special(_, fixed) = &mut inst.op {
                fixed.clobbers = fixed.clobbers & (self.needs.registers | RegSet::BASIC);
            }
        }
        self.operations.push(start..self.code.len() as u32)
    }

    /// Adds to the code of the operation that was added last.
    pub(super) fn extend_last_operation(&mut self, code: impl IntoIterator<Item = Inst>) {
        self.code.extend(code);
        if let Some((_, range)) = self.operations.last_mut() {
            range.end = self.code.len() as u32;
        }
    }

    pub(super) fn change_addresses(&mut self, change: impl Fn(Address) -> Address) {
        let all = self.addresses.iter_mut().chain(self.code.iter_mut().map(|inst| &mut inst.address));
        all.for_each(|address| *address = change(*address));
    }

    pub fn code_of(&self, operation: OperationId) -> &[Inst] {
        let Range { start, end } = self.operations[operation];
        &self.code[start as usize..end as usize]
    }
}
