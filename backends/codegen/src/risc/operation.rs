//! The one way through Cranelift for what it cannot express: instructions of the listing, with IR values as their
//! operands and results.
//!
//! Cranelift sees a store to a *cell* for each operand, a call that changes no register, and a load from a cell for
//! each result. The lifter makes the cells virtual registers, so the allocator leaves neither memory nor a move.

use super::asm::{Lists, Template};
use super::inst::Inst;
use super::registers::Reg;
use crate::legalize::{Editor, UNALIGNED};
use cranelift_codegen::ir::{
    self, ExtFuncData, ExternalName, FuncRef, InstBuilder, Signature, StackSlot, StackSlotData, StackSlotKind, Type,
    Value, types,
};
use cranelift_codegen::isa::CallConv;
use gantry_ir::SymbolId;
use rustc_hash::FxHashMap;

pub const CELL_BYTES: i64 = 16;

#[derive(Default)]
pub struct Operations {
    /// The code that each marking call stands for, until the lifter takes it.
    code: FxHashMap<ir::Inst, Option<Vec<Inst>>>,
    /// The labels of each table that is to be a jump to the address in the first cell.
    pub dispatches: FxHashMap<ir::Inst, Vec<SymbolId>>,
    pub statements: Vec<Template>,
    pub runs: Vec<Box<[u32]>>,
    pub lists: Lists,
    slot: Option<StackSlot>,
    cell_count: usize,
    callee: Option<FuncRef>,
}

impl Operations {
    pub fn marker() -> ExternalName {
        ExternalName::testcase("operation")
    }

    /// How an operation's code names a cell.
    pub fn cell(number: usize, is_float: bool) -> Reg {
        Reg::new((Reg::REAL_COUNT / 2 + number) as u32, is_float)
    }

    pub fn cell_count(&self) -> usize {
        self.cell_count
    }

    /// Its size is set last.
    pub fn slot(&mut self, editor: &mut Editor) -> StackSlot {
        let data = StackSlotData::new(StackSlotKind::ExplicitSlot, 0, CELL_BYTES.ilog2() as u8);
        *self.slot.get_or_insert_with(|| editor.body.func.create_sized_stack_slot(data))
    }

    fn address(&mut self, editor: &mut Editor, cell: usize) -> Value {
        self.cell_count = self.cell_count.max(cell + 1);
        let slot = self.slot(editor);
        editor.ins().stack_addr(types::I64, slot, (cell as i64 * CELL_BYTES) as i32)
    }

    pub fn put(&mut self, editor: &mut Editor, cell: usize, value: Value) {
        let address = self.address(editor, cell);
        editor.ins().store(UNALIGNED, value, address, 0);
    }

    /// Inserts the code, and gives what it leaves in these cells.
    pub fn perform(&mut self, editor: &mut Editor, code: Vec<Inst>, results: &[(usize, Type)]) -> Vec<Value> {
        let cells = code.iter().flat_map(|inst| &inst.operands).map(|operand| operand.reg.number() as usize + 1);
        self.cell_count = self.cell_count.max(cells.max().unwrap_or(0).saturating_sub(Reg::REAL_COUNT / 2));
        self.mark(editor, code);
        let load = |&(cell, ty): &(usize, Type)| {
            let address = self.address(editor, cell);
            let whole = editor.ins().load(if ty.is_int() { types::I64 } else { ty }, UNALIGNED, address, 0);
            if ty.is_int() { editor.resize(ty, whole, false) } else { whole }
        };
        let values = results.iter().map(load).collect();
        // Cranelift merges no load into an instruction that comes after a call.
        if !results.is_empty() {
            self.mark(editor, Vec::new());
        }
        values
    }

    /// For an instruction that writes the first cell.
    pub fn compute(&mut self, editor: &mut Editor, inst: Inst) -> Value {
        self.perform(editor, vec![inst], &[(0, types::I64)])[0]
    }

    fn mark(&mut self, editor: &mut Editor, code: Vec<Inst>) {
        let func = &mut editor.body.func;
        let callee = *self.callee.get_or_insert_with(|| {
            let signature = func.import_signature(Signature::new(CallConv::PreserveAll));
            func.import_function(ExtFuncData {
                name: Operations::marker(),
                signature,
                colocated: true,
                patchable: false,
            })
        });
        let call = editor.ins().call(callee, &[]);
        self.code.insert(call, Some(code.into_iter().map(|inst| inst.coming_from(Some(call))).collect()));
    }

    pub fn has(&self, call: Option<ir::Inst>) -> bool {
        call.is_some_and(|call| self.code.contains_key(&call))
    }

    pub fn take(&mut self, call: ir::Inst) -> Vec<Inst> {
        self.code.get_mut(&call).and_then(Option::take).expect("Cranelift writes a call once")
    }

    pub fn is_empty(&self) -> bool {
        self.code.is_empty() && self.dispatches.is_empty()
    }
}
