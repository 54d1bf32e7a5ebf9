//! Inline assembly statements as operations.

use super::Disguiser;
use super::operation::Operation;
use crate::error::Fault;
use crate::unit::Reach;
use crate::x86_64::asm::{Assignment, Given, Home, Template, assign};
use crate::x86_64::inst::{Fixed, Inst, Place, Special};
use crate::x86_64::registers::{RAX, RBP, RDX, RSP, Reg};
use cranelift_codegen::ir::{InstBuilder, Type, Value, types};
use gantry_ir::{AsmRole, Callee, InlineAsm, SymbolId};

/// An operand's argument and the type of its result, as far as it has them.
#[derive(Clone, Copy)]
struct Operand {
    input: Option<Value>,
    output: Option<Type>,
}

impl Disguiser<'_> {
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
        let assignment = assign(asm, &given, self.notes.needs.registers)?;
        let results = match self.results_if_empty(asm, &operands, &assignment) {
            Some(results) => {
                if asm.touches_memory() {
                    self.perform_alone(&[Inst::special(Special::Barrier, Fixed::default())]);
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
        crate::asm_text::spell(self.subject.unit.module, id, offset)
    }

    /// A statement with no text has done its work once the optimizer has run: each output is the input in its home.
    fn results_if_empty(
        &mut self,
        asm: &InlineAsm,
        operands: &[Operand],
        assignment: &Assignment,
    ) -> Option<Vec<Value>> {
        let is_reserved = |home: &Home| matches!(*home, Home::Register(reg) if self.subject.reserved.contains(reg));
        if assignment.homes.iter().any(is_reserved) {
            return None;
        }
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

        let placed = || operands.iter().zip(&assignment.homes);
        let (mut in_registers, mut x87_inputs) = (Vec::new(), Vec::new());
        for (value, home) in placed().filter_map(|(operand, home)| Some((operand.input?, home))) {
            match *home {
                Home::X87(depth) => x87_inputs.push((depth, value)),
                Home::Register(reg) | Home::Indirect(reg) if reg != RSP => in_registers.push((value, reg)),
                Home::Pair => {
                    let (low, high) = self.editor.ins().isplit(value);
                    in_registers.extend([(low, RAX), (high, RDX)]);
                }
                _ => {}
            }
        }
        x87_inputs.sort_by_key(|&(depth, _)| std::cmp::Reverse(depth));
        x87_inputs.iter().for_each(|&(_, value)| self.push_x87(value));

        let selector = assignment.selector.map(Home::Register);
        let outputs = placed().filter_map(|(operand, home)| Some((operand.output?, home)));
        let outputs: Vec<(Type, &Home)> = outputs.chain(selector.iter().map(|home| (types::I32, home))).collect();
        let out_registers: Vec<(Type, Reg)> =
            outputs.iter().flat_map(|&(ty, home)| output_registers(ty, home)).collect();
        let fixed = Fixed {
            reads: in_registers.iter().map(|&(_, reg)| reg).collect(),
            writes: out_registers.iter().map(|&(_, reg)| reg).collect(),
            clobbers: assignment.clobbers,
            narrow_reads: 0,
        };
        let mut operation = Operation::default();
        in_registers.into_iter().for_each(|(value, reg)| operation.operand_in(value, reg));
        operation.push(Inst {
            immediate: self.notes.statements.len() as i64 - 1,
            size: self.editor.widest_operand().max(8) as u8,
            ..Inst::special(Special::Assembly, fixed)
        });
        out_registers.into_iter().for_each(|(ty, reg)| operation.result_in(ty, reg));
        let mut parts = self.perform(operation).into_iter();

        let mut x87_outputs: Vec<(&Home, Value)> = Vec::new();
        for depth in 0..8 {
            let output = outputs.iter().find(|(_, home)| **home == Home::X87(depth));
            x87_outputs.extend(output.map(|&(ty, home)| (home, self.pop_x87(ty))));
        }
        (assignment.popped..x87_inputs.len()).for_each(|_| self.discard_x87());
        let output = |&(ty, home): &(Type, &Home)| match x87_outputs.iter().find(|(known, _)| *known == home) {
            Some(&(_, value)) => value,
            None => self.join_output(ty, home, &mut parts),
        };
        Ok(outputs.iter().map(output).collect())
    }

    /// `parts` are the values of what [`output_registers`] names, for this output and those after it.
    fn join_output(&mut self, ty: Type, home: &Home, parts: &mut impl Iterator<Item = Value>) -> Value {
        let mut part = || parts.next().expect("each register has its result");
        match *home {
            Home::Register(RSP) => {
                let pointer = self.editor.ins().get_stack_pointer(types::I64);
                self.editor.resize(ty, pointer, false)
            }
            Home::Flag(..) => self.editor.resize(ty, part(), false),
            Home::Pair => self.editor.ins().iconcat(part(), part()),
            _ => part(),
        }
    }
}

fn output_registers(ty: Type, home: &Home) -> Vec<(Type, Reg)> {
    match *home {
        Home::Register(reg) if reg != RSP => vec![(ty, reg)],
        Home::Flag(_, reg) => vec![(types::I8, reg)],
        Home::Pair => vec![(types::I64, RAX), (types::I64, RDX)],
        _ => Vec::new(),
    }
}
