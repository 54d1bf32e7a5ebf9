//! Inline assembly statements. The back end reads the template and the constraints; this supplies the operands.

use super::Lowering;
use super::place::{Location, Place};
use crate::abi::Piece;
use crate::shape::{Rvalue, Shape, integer_holding};
use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{self, Inst, InstBuilder, Value};
use gantry_ir::{AsmId, AsmRole, Callee, InlineAsm};
use gantry_syntax::tree::{Asm, AsmOperand, DeclFlags, ExprId, ExprKind, GlobalId, LabelId, Local};

/// The call that a statement becomes, as it is put together.
#[derive(Default)]
struct Statement {
    asm: InlineAsm,
    arguments: Vec<Value>,
    outputs: Vec<(Place, Piece)>,
    /// It has no instructions and ties no operands, so it cannot tell where they are.
    is_barrier: bool,
}

/// In a basic statement these characters mean nothing, but in the module's templates they do.
fn escape(template: &str) -> String {
    template.chars().flat_map(|c| matches!(c, '%' | '{' | '|' | '}').then_some('%').into_iter().chain([c])).collect()
}

fn register_constraint(register: &str) -> String {
    format!("{{{}}}", register.trim_start_matches('%'))
}

fn register_operand(role: AsmRole, register: &str, ty: ir::Type) -> gantry_ir::AsmOperand {
    gantry_ir::AsmOperand { role, constraint: register_constraint(register), name: String::new(), size: ty.bytes() }
}

/// Whether an input shares the place of an output.
fn is_tied(operand: &AsmOperand) -> bool {
    operand.constraint.starts_with(|c: char| c.is_ascii_digit() || c == '[')
}

impl Lowering<'_> {
    pub(super) fn inline_asm(&mut self, source: &Asm) {
        let names = &self.unit.context.names;
        if let Some((builtin, feature)) = &source.needs
            && self.unit.features_of(self.function).is_ok_and(|available| !available.has(feature))
        {
            self.report_missing_features(names.text(*builtin), &[feature]);
        }
        let label_name = |&label: &LabelId| self.tree[label].name.map_or("", |name| names.text(name)).to_owned();
        let asm = InlineAsm {
            template: if source.is_basic { escape(&source.template) } else { source.template.clone() },
            clobbers: source.clobbers.clone(),
            labels: source.labels.iter().map(label_name).collect(),
            is_volatile: source.is_volatile,
            ..InlineAsm::default()
        };
        let is_barrier = source.template.trim().is_empty() && !source.inputs.iter().any(is_tied);
        let mut statement = Statement { asm, is_barrier, ..Statement::default() };
        source.outputs.iter().for_each(|operand| self.asm_output(operand, &mut statement));
        source.inputs.iter().for_each(|operand| self.asm_input(operand, &mut statement));

        let mut result_types: Vec<ir::Type> = statement.outputs.iter().map(|(_, piece)| piece.ty).collect();
        result_types.extend((!source.labels.is_empty()).then_some(I32));
        let call = self.call_asm(statement.asm, &statement.arguments, &result_types);
        let results = self.builder.results(call).to_vec();
        for (&(place, piece), &result) in statement.outputs.iter().zip(&results) {
            // The statement has left it in its register.
            if matches!(place.location, Location::Register(_)) {
                continue;
            }
            let value = self.assemble(&[result], place.shape, &[piece], None);
            self.write(place, value);
        }
        if let Some(&exit) = results.get(statement.outputs.len()) {
            self.follow_asm_labels(exit, &source.labels);
        }
    }

    /// Keeps passes from moving any memory access across this point.
    pub(super) fn compiler_barrier(&mut self) {
        let barrier = InlineAsm { clobbers: vec!["memory".to_owned()], is_volatile: true, ..InlineAsm::default() };
        self.call_asm(barrier, &[], &[]);
    }

    /// A register variable with no initializer starts as whatever its register holds, such as the stack pointer.
    pub(super) fn read_named_register(&mut self, local: &Local, place: Place) {
        let Some(register) = local.register.filter(|_| place.shape.single_type().is_some()) else { return };
        let name = self.unit.context.names.text(register);
        let value = self.read_register(name, place.shape, false);
        self.write(place, value);
    }

    pub(super) fn read_global_register(&mut self, global: GlobalId, shape: Shape) -> Rvalue {
        self.read_register(self.tree[global].register().unwrap_or_default(), shape, true)
    }

    fn read_register(&mut self, name: &str, shape: Shape, is_volatile: bool) -> Rvalue {
        let ty = shape.single_type().expect("a register holds one value");
        let operands = vec![register_operand(AsmRole::Output, name, ty)];
        let call = self.call_asm(InlineAsm { operands, is_volatile, ..InlineAsm::default() }, &[], &[ty]);
        self.assemble(&[self.builder.results(call)[0]], shape, &[Piece::whole(ty)], None)
    }

    pub(super) fn write_global_register(&mut self, global: GlobalId, value: Value) {
        let name = self.tree[global].register().unwrap_or_default();
        if !self.unit.target.processor.reservable_registers.iter().any(|register| register == name) {
            return self.error("assigning to the stack pointer is not supported");
        }
        let operands = vec![register_operand(AsmRole::Input, name, self.builder.type_of(value))];
        // A `pure` function may read it.
        let clobbers = vec!["memory".to_owned()];
        self.call_asm(InlineAsm { operands, clobbers, is_volatile: true, ..InlineAsm::default() }, &[value], &[]);
    }

    pub(super) fn call_asm(&mut self, asm: InlineAsm, arguments: &[Value], results: &[ir::Type]) -> Inst {
        let signature = self.builder.plain_signature(arguments, results);
        let body = &mut self.builder.body;
        let twin = asm.twin_among(body.asms.values()).map(AsmId::new);
        let callee = Callee::Asm(twin.unwrap_or_else(|| body.asms.push(asm))).import(&mut body.func, signature);
        self.builder.ins().call(callee, arguments)
    }

    fn asm_output(&mut self, operand: &AsmOperand, statement: &mut Statement) {
        let place = self.place(operand.expr);
        statement.asm.is_volatile |= matches!(place.location, Location::Register(_));
        let Some(piece) = self.register_piece(operand, place.shape, statement) else {
            let address = self.address_of(place);
            statement.arguments.push(self.builder.pointer(address));
            return statement.asm.operands.push(self.describe_operand(operand, AsmRole::MemoryOutput));
        };
        let is_read = operand.constraint.contains('+');
        if is_read {
            let value = self.read(place);
            statement.arguments.push(self.pack(value, place.shape, piece));
        }
        statement.outputs.push((place, piece));
        statement
            .asm
            .operands
            .push(self.describe_operand(operand, if is_read { AsmRole::InOut } else { AsmRole::Output }));
    }

    fn asm_input(&mut self, operand: &AsmOperand, statement: &mut Statement) {
        let shape = self.shape_of(operand.expr);
        let (argument, role) = if let Some(piece) = self.register_piece(operand, shape, statement) {
            let value = self.value(operand.expr);
            (self.pack(value, shape, piece), AsmRole::Input)
        } else {
            let place = self.place(operand.expr);
            let address = self.address_of(place);
            (self.builder.pointer(address), AsmRole::MemoryInput)
        };
        statement.arguments.push(argument);
        statement.asm.operands.push(self.describe_operand(operand, role));
    }

    /// How the operand fits in a register; `None` if it goes in memory.
    fn register_piece(&mut self, operand: &AsmOperand, shape: Shape, statement: &Statement) -> Option<Piece> {
        let size = shape.size(self.types);
        match shape.single_type() {
            _ if operand.is_memory => None,
            Some(ty) if size <= 16 || self.takes_wide_register(operand, size) => Some(Piece::whole(ty)),
            None if matches!(shape, Shape::Vector(_)) && size == 8 => Some(Piece::whole(ir::types::F64)),
            None if matches!(size, 1 | 2 | 4 | 8) => Some(Piece::whole(integer_holding(size))),
            _ => {
                if !statement.is_barrier && !operand.constraint.contains(['m', 'o', 'g', 'X']) {
                    self.error(format!(
                        "an 'asm' operand of {size} bytes cannot go in a register; use an \"m\" constraint"
                    ));
                }
                None
            }
        }
    }

    fn takes_wide_register(&self, operand: &AsmOperand, size: u64) -> bool {
        let is_allowed = operand.constraint.contains(['x', 'v', 'Y']) || is_tied(operand);
        // A function that is always inlined has its callers' registers.
        let is_inlined = self.function.flags.contains(DeclFlags::ALWAYS_INLINE);
        is_allowed && (is_inlined || size <= self.unit.widest_vector(self.function))
    }

    fn describe_operand(&self, operand: &AsmOperand, role: AsmRole) -> gantry_ir::AsmOperand {
        let constraint = match self.assigned_register(operand.expr) {
            _ if matches!(role, AsmRole::MemoryInput | AsmRole::MemoryOutput) => "m".to_owned(),
            Some(register) if !is_tied(operand) => {
                let early_clobber = if operand.constraint.contains('&') { "&" } else { "" };
                format!("{early_clobber}{}", register_constraint(register))
            }
            _ => operand.constraint.replace(['=', '+'], ""),
        };
        let name = operand.name.map_or("", |name| self.unit.context.names.text(name)).to_owned();
        gantry_ir::AsmOperand { role, constraint, name, size: self.types.size(self.tree[operand.expr].ty) as u32 }
    }

    /// The register of an operand that is a variable declared as `register int x asm("r10")`.
    fn assigned_register(&self, expr: ExprId) -> Option<&str> {
        match self.tree[expr].kind {
            ExprKind::Load(place) => self.assigned_register(place),
            // A cast that needs no instruction leaves the value where it is.
            ExprKind::Convert(from) if self.keeps_low_bits(from, expr) => self.assigned_register(from),
            ExprKind::Global(global) => self.tree[global].register(),
            ExprKind::Local(local) => Some(self.unit.context.names.text(self.tree[local].register?)),
            _ => None,
        }
    }

    fn keeps_low_bits(&self, from: ExprId, to: ExprId) -> bool {
        let bits = |expr| self.shape_of(expr).single_type().filter(|ty| ty.is_int()).map(|ty| ty.bits());
        bits(from).zip(bits(to)).is_some_and(|(from, to)| to <= from)
    }

    fn follow_asm_labels(&mut self, exit: Value, labels: &[LabelId]) {
        for (number, &label) in (1..).zip(labels) {
            let is_taken = self.builder.compare_with(ir::condcodes::IntCC::Equal, exit, number);
            let next = self.builder.new_block();
            self.builder.branch_away_unless(is_taken, next);
            self.go_to(label);
            self.builder.join(next);
        }
    }
}
