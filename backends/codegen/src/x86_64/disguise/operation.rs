//! The one way through Cranelift for what it cannot express.
//!
//! An [`Operation`] is machine code on virtual registers, with CLIF values as its operands and results. Cranelift
//! sees a store of each operand to a slot, a call, and a load of each result from a slot. Lifting puts the code where
//! the call was. The slots look like Cranelift's own spills, so renaming makes each the very register that holds the
//! value, and no move is left. Without renaming, the code finds every register free, since the call preserved none.
//!
//! A call in the source is an operation too, whose operands Cranelift has already put where the convention wants them.

use super::Disguiser;
use super::calls::class_of;
use crate::Allocator;
use crate::x86_64::assumptions::{PRESERVES_EVERYTHING, PRESERVES_NOTHING};
use crate::x86_64::inst::{Address, Area, Inst};
use crate::x86_64::registers::{Class, REAL_COUNT, Reg, RegSet};
use cranelift_codegen::ir::{self, ExtFuncData, ExternalName, FuncRef, InstBuilder, Signature, Type, Value, types};
use cranelift_codegen::isa::CallConv;
use smallvec::SmallVec;

const SLOT_SIZE: u32 = 16;

#[derive(Default)]
pub(super) struct Operation {
    operands: SmallVec<[(Value, Reg); 2]>,
    results: SmallVec<[(Type, Reg); 2]>,
    code: SmallVec<[Inst; 4]>,
    virtual_count: usize,
}

impl Operation {
    /// The virtual register in which the code finds the value.
    pub fn operand(&mut self, value: Value, class: Class) -> Reg {
        let reg = self.new_register(class);
        self.operand_in(value, reg);
        reg
    }

    /// For an instruction that demands a real register.
    pub fn operand_in(&mut self, value: Value, reg: Reg) {
        self.operands.push((value, reg));
    }

    /// The virtual register in which the code leaves the next result.
    pub fn result(&mut self, ty: Type) -> Reg {
        let reg = self.new_register(class_of(ty));
        self.result_in(ty, reg);
        reg
    }

    pub fn result_in(&mut self, ty: Type, reg: Reg) {
        self.results.push((ty, reg));
    }

    pub fn push(&mut self, inst: Inst) {
        self.code.push(inst);
    }

    fn new_register(&mut self, class: Class) -> Reg {
        self.virtual_count += 1;
        Reg::new(REAL_COUNT + self.virtual_count - 1, class)
    }
}

impl Disguiser<'_> {
    /// Inserts the operation, and gives its results.
    pub(super) fn perform(&mut self, operation: Operation) -> SmallVec<[Value; 2]> {
        self.release_operand_slots();
        let mut code: SmallVec<[Inst; 8]> = SmallVec::new();
        for &(value, reg) in &operation.operands {
            code.push(Inst::load(reg, self.send(value, reg.class)));
        }
        code.extend(operation.code);
        let slots: SmallVec<[Address; 2]> = operation.results.iter().map(|_| self.operand_slot()).collect();
        code.extend(operation.results.iter().zip(&slots).map(|(&(_, reg), &slot)| Inst::store(slot, reg)));

        let uses_registers = lend_registers(&mut code);
        self.notes.frees_all_registers |= uses_registers;
        let callee = self.stand_in(uses_registers);
        let call = self.editor.ins().call(callee, &[]);
        self.attach(call, &code);
        operation.results.iter().zip(slots).map(|(&(ty, reg), slot)| self.receive(ty, reg.class, slot)).collect()
    }

    /// Inserts code that has no operands and no results.
    pub(super) fn perform_alone(&mut self, code: &[Inst]) {
        self.perform(Operation { code: SmallVec::from_slice(code), ..Operation::default() });
    }

    /// Has the code take the place of the instruction's call or jump.
    pub(super) fn attach(&mut self, inst: ir::Inst, code: &[Inst]) {
        if let Some(signature) = self.editor.dfg().call_signature(inst) {
            self.is_called[signature] = true;
        }
        self.notes.insts[inst].operation = self.notes.add_operation(code).into();
    }

    /// Stores an operand, and gives its slot.
    pub(super) fn send(&mut self, value: Value, class: Class) -> Address {
        // Even a cast to the same type is of use: it keeps Cranelift from computing the value straight into memory.
        let value = self.editor.cast(carrier(self.editor.type_of(value), class), value);
        let slot = self.operand_slot();
        self.store(slot, value);
        slot
    }

    fn receive(&mut self, ty: Type, class: Class, slot: Address) -> Value {
        let value = self.load(carrier(ty, class), slot);
        self.editor.cast(ty, value)
    }

    /// In memory one set of slots serves every operation. A slot that becomes a register should have one value.
    fn release_operand_slots(&mut self) {
        if self.subject.allocator != Allocator::Greedy {
            self.operand_bytes = 0;
        }
    }

    fn operand_slot(&mut self) -> Address {
        self.operand_bytes += SLOT_SIZE;
        self.notes.needs.spills.0 = self.notes.needs.spills.0.max(self.operand_bytes);
        Address::frame(Area::Spills, -(self.operand_bytes as i32))
    }

    /// The function that Cranelift seems to call.
    fn stand_in(&mut self, uses_registers: bool) -> FuncRef {
        let func = &mut self.editor.body.func;
        *self.stand_ins[usize::from(uses_registers)].get_or_insert_with(|| {
            let convention = if uses_registers { PRESERVES_NOTHING } else { PRESERVES_EVERYTHING };
            let (name, signature) =
                (ExternalName::testcase("operation"), func.import_signature(Signature::new(convention)));
            func.import_function(ExtFuncData { name, signature, colocated: true, patchable: false })
        })
    }
}

/// Gives each virtual register a real one that the code does not name and that no function must save. Returns whether
/// the code uses any register.
fn lend_registers(code: &mut [Inst]) -> bool {
    let named =
        code.iter().map(Inst::real_registers).fold(RegSet::EMPTY, |all, (reads, changes)| all | reads | changes);
    let mut free = RegSet::clobbered_by(CallConv::WindowsFastcall) - named;
    let mut lent: SmallVec<[(Reg, Reg); 4]> = SmallVec::new();
    for inst in code {
        inst.visit_mut(|reg, _| {
            if !reg.is_real() && lent.iter().all(|(known, _)| known != reg) {
                let real =
                    (free & RegSet::of_class(reg.class)).iter().next().expect("an operation needs few registers");
                free = free - real;
                lent.push((*reg, real));
            }
            *reg = lent.iter().find(|(known, _)| known == reg).map_or(*reg, |&(_, real)| real);
        });
    }
    !named.is_empty() || !lent.is_empty()
}

/// The type of the same size that Cranelift keeps in this class of register.
fn carrier(ty: Type, class: Class) -> Type {
    match (class, ty.bytes()) {
        _ if class_of(ty) == class => ty,
        (Class::General, _) => Type::int(ty.bits() as u16).unwrap_or(ty),
        (Class::Vector, 4) => types::F32,
        (Class::Vector, 8) => types::F64,
        (Class::Vector, _) => types::I64X2,
    }
}
