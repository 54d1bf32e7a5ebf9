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
use crate::legalize::vectors::is_wide;
use crate::x86_64::assumptions::{PRESERVES_EVERYTHING, PRESERVES_NOTHING};
use crate::x86_64::inst::{Address, Area, Inst, Op};
use crate::x86_64::registers::{Class, REAL_COUNT, Reg, RegSet};
use cranelift_codegen::ir::{
    self, ExtFuncData, ExternalName, FuncRef, InstBuilder, Opcode, Signature, Type, Value, types,
};
use cranelift_codegen::isa::CallConv;
use smallvec::SmallVec;

const SLOT_SIZE: u32 = 16;
/// How far back an operation looks, past constants and addresses, for another.
const MOST_SKIPPED: usize = 8;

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
        let reg = self.temporary(class);
        self.operand_in(value, reg);
        reg
    }

    /// For an instruction that demands a real register.
    pub fn operand_in(&mut self, value: Value, reg: Reg) {
        self.operands.push((value, reg));
    }

    /// The virtual register in which the code leaves the next result.
    pub fn result(&mut self, ty: Type) -> Reg {
        self.result_of(ty, class_of(ty))
    }

    pub fn result_of(&mut self, ty: Type, class: Class) -> Reg {
        let reg = self.temporary(class);
        self.result_in(ty, reg);
        reg
    }

    pub fn result_in(&mut self, ty: Type, reg: Reg) {
        self.results.push((ty, reg));
    }

    pub fn push(&mut self, inst: Inst) {
        self.code.push(inst);
    }

    pub fn temporary(&mut self, class: Class) -> Reg {
        self.virtual_count += 1;
        Reg::new(REAL_COUNT + self.virtual_count - 1, class)
    }
}

impl Disguiser<'_> {
    /// Inserts the operation, and gives its results.
    pub(super) fn perform(&mut self, mut operation: Operation) -> SmallVec<[Value; 2]> {
        for (value, _) in operation.operands.iter_mut().filter(|(_, reg)| reg.class == Class::Mask) {
            *value = self.in_mask_register(*value);
        }
        self.release_operand_slots();
        let mut code: SmallVec<[Inst; 8]> =
            operation.operands.iter().map(|&(value, reg)| self.fetch(value, reg)).collect();
        code.extend(operation.code);
        let mut slots: SmallVec<[Address; 2]> = SmallVec::new();
        for &(ty, reg) in &operation.results {
            let size = if is_wide(ty) { ty.bytes() as u8 } else { reg.width() };
            let slot = if self.has_home(ty, reg) { self.new_home(size.into()) } else { self.operand_slot() };
            code.push(Inst { size, ..Inst::store(slot, reg) });
            slots.push(slot);
        }
        let own_call = self.insert_code(&mut code);

        // A mask takes another operation, which may reuse the slots of this one.
        let placed = || operation.results.iter().zip(&slots);
        let mut results: SmallVec<[Option<Value>; 2]> = SmallVec::new();
        for (&(ty, reg), &slot) in placed() {
            results.push(match reg.class {
                Class::Mask => None,
                _ if self.has_home(ty, reg) => Some(self.value_at(ty, slot)),
                class => Some(self.receive(ty, class, slot)),
            });
        }
        if let (Some(call), &[Some(result)]) = (own_call, &results[..]) {
            self.notes.sole_results.push((call, result));
        }
        let complete =
            |(result, (&(ty, _), &slot)): (Option<Value>, _)| result.unwrap_or_else(|| self.mask_at(ty, slot));
        results.into_iter().zip(placed()).map(complete).collect()
    }

    fn has_home(&self, ty: Type, reg: Reg) -> bool {
        let is_renamed = self.subject.allocator == Allocator::Greedy;
        is_wide(ty) || reg.class == Class::Mask || (is_renamed && ty.is_vector() && reg.class == Class::Vector)
    }

    /// Operations that follow one another share a call, which saves Cranelift most of its work on vector code.
    /// Returns the call if it is a new one.
    fn insert_code(&mut self, code: &mut [Inst]) -> Option<ir::Inst> {
        let uses_registers = lend_registers(code);
        self.notes.frees_all_registers |= uses_registers;
        let may_share = uses_registers && !code.iter().any(|inst| matches!(inst.op, Op::Special(..)));
        let (func, origin) = (&self.editor.body.func, self.editor.inst);
        let mut earlier = std::iter::successors(func.layout.prev_inst(origin), |&inst| func.layout.prev_inst(inst))
            .take(MOST_SKIPPED);
        let previous = earlier.find(|&inst| {
            !matches!(func.dfg.insts[inst].opcode(), Opcode::Iconst | Opcode::Vconst | Opcode::StackAddr)
        });
        if may_share && previous.is_some() && previous == self.open_operation {
            self.notes.extend_last_operation(code.iter().map(|&inst| Inst { origin: origin.into(), ..inst }));
            return None;
        }
        let callee = self.stand_in(uses_registers);
        let call = self.editor.ins().call(callee, &[]);
        self.attach(call, code);
        self.open_operation = may_share.then_some(call);
        Some(call)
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
        self.open_operation = None;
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

    pub(super) fn receive(&mut self, ty: Type, class: Class, slot: Address) -> Value {
        let value = self.load(carrier(ty, class), slot);
        self.editor.cast(ty, value)
    }

    /// In memory one set of slots serves every operation. A slot that becomes a register should have one value.
    fn release_operand_slots(&mut self) {
        if self.subject.allocator != Allocator::Greedy {
            self.operand_bytes = self.homes.kept_bytes;
        }
    }

    fn operand_slot(&mut self) -> Address {
        self.operand_bytes = (self.operand_bytes + SLOT_SIZE).next_multiple_of(SLOT_SIZE);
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
    let mut free = (RegSet::clobbered_by(CallConv::WindowsFastcall) & RegSet::USABLE) - RegSet::UPPER_VECTORS - named;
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
        (Class::General | Class::Mask, _) => Type::int(ty.bits() as u16).unwrap_or(ty),
        (Class::Vector, 4) => types::F32,
        (Class::Vector, 8) => types::F64,
        (Class::Vector, _) => types::I64X2,
    }
}
