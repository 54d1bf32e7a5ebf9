//! Inline assembly statements as markers.
//!
//! The operands travel in stack slots that look like Cranelift's own spills, and so go back into registers when
//! those are assigned afresh.

use super::Shaper;
use super::calls::class_of;
use crate::Allocator;
use crate::error::Fault;
use crate::unit::Reach;
use crate::x86_64::asm::{Assignment, Given, Home, Template, assign};
use crate::x86_64::inst::{Address, Area, Fixed, Inst, Place, Special};
use crate::x86_64::registers::{Class, RAX, RBP, RDX, RSP, Reg, RegSet};
use cranelift_codegen::ir::{InstBuilder, Type, Value, types};
use cranelift_codegen::isa::CallConv;
use gantry_ir::{AsmRole, Callee, InlineAsm, Linkage, SymbolId};

const SLOT_SIZE: u32 = 16;

/// An operand's argument and the type of its result, as far as it has them.
#[derive(Clone, Copy)]
struct Operand {
    input: Option<Value>,
    output: Option<Type>,
}

/// The instructions around a statement.
#[derive(Default)]
struct Transfers {
    before: Vec<Inst>,
    after: Vec<(Reg, Address)>,
    fixed: Fixed,
    /// The bytes of slots that are taken.
    taken: u32,
}

impl Shaper<'_> {
    /// Runs before anything else is rewritten, while a symbol's address can still be told from any other value.
    pub(super) fn expand_assembly(&mut self) -> Result<(), Fault> {
        let statements = std::mem::take(&mut self.editor.body.asms);
        if statements.is_empty() {
            return Ok(());
        }

        for inst in self.editor.body.insts().collect::<Vec<_>>() {
            if let Some(Callee::Asm(id)) = self.editor.body.callee(inst) {
                self.editor.inst = inst;

                self.statement(&statements[id]).map_err(|message| self.fault(message))?;
            }
        }
        Ok(())
    }

    fn statement(&mut self, asm: &InlineAsm) -> Result<(), String> {
        let operands = self.operands(asm);
        let given: Vec<Given> =
            asm.operands.iter().zip(&operands).map(|(it, &operand)| self.given(it.role, operand)).collect();
        let assignment = assign(asm, &given)?;
        let results = match self.results_if_empty(asm, &operands, &assignment) {
            Some(results) => {
                if asm.touches_memory() {
                    self.marker(&[Inst::special(Special::Barrier, Fixed::default())]);
                }
                results
            }
            None => self.run(asm, &operands, &assignment)?,
        };
        self.editor.replace(&results);
        Ok(())
    }

    fn operands(&self, asm: &InlineAsm) -> Vec<Operand> {
        let mut arguments = self.editor.arguments().into_iter();
        let mut results =
            self.editor.dfg().inst_results(self.editor.inst).iter().map(|&value| self.editor.type_of(value));
        let operand = |role| Operand {
            input: if role == AsmRole::Output { None } else { arguments.next() },
            output: if matches!(role, AsmRole::Output | AsmRole::InOut) { results.next() } else { None },
        };
        asm.operands.iter().map(|operand| operand.role).map(operand).collect()
    }

    fn given(&mut self, role: AsmRole, operand: Operand) -> Given {
        let ty = operand.input.map(|value| self.editor.type_of(value)).or(operand.output).unwrap_or(types::I64);
        let direct = operand.input.and_then(|value| match (role, self.symbol_of(value)) {
            (AsmRole::Output | AsmRole::InOut, _) => None,
            (AsmRole::Input, Some(symbol)) => Some(Home::Symbol(self.spell(symbol))),
            (AsmRole::Input, None) => self.editor.constant(value).map(Home::Number),
            (_, Some(symbol)) => (self.reach(symbol.0) == Reach::Direct).then(|| Home::Global(self.spell(symbol))),
            (_, None) => {
                self.resolve(value).filter(|address| matches!(address.place, Place::Frame(_))).map(Home::Local)
            }
        });
        Given { ty, direct }
    }

    fn spell(&self, (id, offset): (SymbolId, i64)) -> String {
        let symbol = &self.subject.unit.module.symbols[id];
        let name = format!("{}{}", if symbol.linkage == Linkage::Private { ".L" } else { "" }, symbol.name());
        let name = gantry_machine::quote(&name);
        if offset == 0 { name.into_owned() } else { format!("{name}{offset:+}") }
    }

    /// A statement with no text has done its work once the optimizer has run: each output is the input in its home.
    fn results_if_empty(
        &mut self,
        asm: &InlineAsm,
        operands: &[Operand],
        assignment: &Assignment,
    ) -> Option<Vec<Value>> {
        if !asm.template.trim().is_empty() || !asm.labels.is_empty() || !assignment.clobbers.is_empty() {
            return None;
        }
        if let ([Operand { input: None, output: Some(ty) }], [Home::Register(RBP)]) = (operands, &assignment.homes[..])
        {
            let pointer = self.editor.ins().get_frame_pointer(types::I64);
            return Some(vec![self.editor.resize(*ty, pointer, false)]);
        }
        let placed = || operands.iter().zip(&assignment.homes);
        let source = |(ty, wanted): (Type, &Home)| {
            let input = placed().find_map(|(operand, home)| operand.input.filter(|_| home == wanted));
            input.filter(|&value| self.editor.type_of(value) == ty)
        };
        placed().filter_map(|(operand, home)| Some((operand.output?, home))).map(source).collect()
    }

    fn run(&mut self, asm: &InlineAsm, operands: &[Operand], assignment: &Assignment) -> Result<Vec<Value>, String> {
        let serial = format!("{}{:06}", self.subject.id.as_u32() + 1, self.notes.statements.len());
        let is_intel = self.subject.unit.options.intel_syntax;
        self.notes.statements.push(Template::new(asm, assignment, &serial, is_intel, self.editor.position())?);

        // In memory one set of slots serves every statement. A slot that becomes a register should have one value.
        let taken = if self.subject.allocator == Allocator::Greedy { self.notes.needs.spills.0 } else { 0 };
        let mut transfers = Transfers {
            taken,
            fixed: Fixed { clobbers: assignment.clobbers, ..Fixed::default() },
            ..Transfers::default()
        };
        let placed = || operands.iter().zip(&assignment.homes);
        let mut x87_inputs: Vec<(u8, Value)> = Vec::new();
        for (value, home) in placed().filter_map(|(operand, home)| Some((operand.input?, home))) {
            match *home {
                Home::X87(depth) => x87_inputs.push((depth, value)),
                Home::Register(reg) | Home::Indirect(reg) => self.send(value, reg, &mut transfers),
                Home::Pair => {
                    let (low, high) = self.editor.ins().isplit(value);
                    [(low, RAX), (high, RDX)].into_iter().for_each(|(half, reg)| self.send(half, reg, &mut transfers));
                }
                _ => {}
            }
        }
        x87_inputs.sort_by_key(|&(depth, _)| std::cmp::Reverse(depth));
        x87_inputs.iter().for_each(|&(_, value)| self.push_x87(value));

        let outputs: Vec<(Type, &Home)> =
            placed().filter_map(|(operand, home)| Some((operand.output?, home))).collect();
        let written = outputs.iter().flat_map(|(_, home)| match **home {
            Home::Register(reg) | Home::Flag(_, reg) => vec![reg],
            Home::Pair => vec![RAX, RDX],
            _ => Vec::new(),
        });
        transfers.fixed.writes = written.chain(assignment.selector).collect::<RegSet>() - RSP;
        for reg in transfers.fixed.writes.iter() {
            let slot = self.operand_slot(&mut transfers);
            transfers.after.push((reg, slot));
        }
        self.insert_marker(&transfers);

        let mut x87_outputs: Vec<(&Home, Value)> = Vec::new();
        for depth in 0..8 {
            let output = outputs.iter().find(|(_, home)| **home == Home::X87(depth));
            x87_outputs.extend(output.map(|&(ty, home)| (home, self.pop_x87(ty))));
        }
        (assignment.popped..x87_inputs.len()).for_each(|_| self.discard_x87());
        let selector = assignment.selector.map(Home::Register);
        let receive = |(ty, home): (Type, &Home)| match x87_outputs.iter().find(|(known, _)| *known == home) {
            Some(&(_, value)) => value,
            None => self.receive(ty, home, &transfers),
        };
        Ok(outputs.iter().copied().chain(selector.iter().map(|home| (types::I32, home))).map(receive).collect())
    }

    fn operand_slot(&mut self, transfers: &mut Transfers) -> Address {
        transfers.taken += SLOT_SIZE;
        self.notes.needs.spills.0 = self.notes.needs.spills.0.max(transfers.taken);
        Address::frame(Area::Spills, -(transfers.taken as i32))
    }

    fn send(&mut self, value: Value, reg: Reg, transfers: &mut Transfers) {
        if reg == RSP {
            return;
        }
        // Even a cast to the same type is of use: it keeps Cranelift from computing the value straight into memory.
        let value = self.editor.cast(carrier(self.editor.type_of(value), reg), value);
        let slot = self.operand_slot(transfers);
        self.store(slot, value);
        transfers.before.push(Inst::load(reg, slot));
        transfers.fixed.reads |= reg;
    }

    fn insert_marker(&mut self, transfers: &Transfers) {
        let number = self.notes.statements.len() as i64 - 1;
        let mut expansion = transfers.before.clone();
        expansion.push(Inst { immediate: number, ..Inst::special(Special::Assembly, transfers.fixed) });
        expansion.extend(transfers.after.iter().map(|&(reg, slot)| Inst::store(slot, reg)));
        if transfers.fixed == Fixed::default() {
            self.marker(&expansion);
        } else {
            // This convention preserves no register.
            self.marker_call(CallConv::Winch, &[], &[], &expansion);
        }
    }

    fn receive(&mut self, ty: Type, home: &Home, transfers: &Transfers) -> Value {
        let mut read = |ty: Type, reg: Reg| {
            let Some(&(_, slot)) = transfers.after.iter().find(|&&(written, _)| written == reg) else {
                let pointer = self.editor.ins().get_stack_pointer(types::I64);
                return self.editor.resize(ty, pointer, false);
            };
            let value = self.load(carrier(ty, reg), slot);
            self.editor.cast(ty, value)
        };
        match *home {
            Home::Flag(_, reg) => {
                let bit = read(types::I8, reg);
                self.editor.resize(ty, bit, false)
            }
            Home::Register(reg) => read(ty, reg),
            _ => {
                let [low, high] = [RAX, RDX].map(|reg| read(types::I64, reg));
                self.editor.ins().iconcat(low, high)
            }
        }
    }
}

/// The type of the same size that Cranelift keeps in this class of register.
fn carrier(ty: Type, reg: Reg) -> Type {
    match (reg.class, ty.bytes()) {
        _ if class_of(ty) == reg.class => ty,
        (Class::General, _) => Type::int(ty.bits() as u16).unwrap_or(ty),
        (Class::Vector, 4) => types::F32,
        (Class::Vector, 8) => types::F64,
        (Class::Vector, _) => types::I64X2,
    }
}
