//! For `-ftest-coverage`, marks with a `nop` each place at which GCC would have a statement, so that the same lines
//! have the same counts. The marks also keep blocks that would be empty, such as that of a `break`.

use super::Lowering;
use crate::shape::Shape;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{InstBuilder, Value};
use gantry_source::Location;
use gantry_syntax::tree::{ExprId, ExprKind, LabelId, LocalId, StmtKind};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Marks {
    /// The last operation of each argument takes the place of its call.
    lent: FxHashMap<ExprId, Location>,
    last_call: Option<ExprId>,
    follows_label: bool,
    has_return: bool,
}

impl Lowering<'_> {
    #[inline]
    pub(super) fn mark_line(&mut self, location: Location) {
        if self.unit.options.marks_lines {
            let position = self.position(location);
            let mark = self.builder.ins().nop();
            self.builder.facts(mark).position = position;
            (self.marks.follows_label, self.marks.last_call) = (false, None);
        }
    }

    /// Comes before a statement.
    #[inline]
    pub(super) fn mark_statement(&mut self, kind: StmtKind, location: Location) {
        use StmtKind::*;
        self.marks.last_call = None;
        self.marks.has_return |= matches!(kind, Return(_));
        if matches!(kind, Goto(_) | ComputedGoto(_) | Break | Continue | Return(None) | Asm(_)) {
            self.mark_line(location);
        }
    }

    /// Comes after a local's initializer.
    pub(super) fn mark_declaration(&mut self, id: LocalId) {
        let local = &self.tree[id];
        let is_the_call = |call: ExprId| self.tree[call].ty.unqualified() == local.ty.unqualified();
        let does_work = local.initializer.is_some() || local.variable_size.is_some();
        if self.unit.options.marks_lines && does_work && !self.marks.last_call.is_some_and(is_the_call) {
            self.mark_line(local.location);
        }
    }

    /// Of several cases in a row, only the first has a count.
    pub(super) fn mark_label(&mut self, label: LabelId) {
        let label = &self.tree[label];
        if !self.marks.follows_label || label.name.is_some() {
            self.mark_line(label.location);
        }
        self.marks.follows_label = true;
    }

    /// Comes after the value of a `return`.
    pub(super) fn mark_result(&mut self, value: ExprId) {
        self.mark_line(self.line_of(value));
    }

    /// The closing brace has a count if it is the function's only way to return.
    pub(super) fn mark_end(&mut self) {
        if !self.marks.has_return || !matches!(self.result.shape, Shape::Void) {
            self.mark_line(self.location);
        }
    }

    /// Comes before a call's arguments.
    pub(super) fn lend_line(&mut self, call: ExprId, arguments: &[ExprId]) {
        if self.unit.options.marks_lines {
            let location = self.line_of(call);
            arguments.iter().for_each(|&argument| _ = self.marks.lent.insert(self.unconverted(argument), location));
        }
    }

    /// Comes after a call's arguments.
    pub(super) fn mark_call(&mut self, call: ExprId) {
        self.mark_line(self.line_of(call));
        self.marks.last_call = Some(call);
    }

    /// Comes after an expression.
    #[inline]
    pub(super) fn mark_expression(&mut self, id: ExprId) {
        if self.unit.options.marks_lines && self.takes_a_statement(id) {
            self.mark_line(self.line_of(id));
        }
    }

    /// That of a conditional is its colon's. There is none unless lines are marked.
    pub(super) fn line_of(&self, id: ExprId) -> Location {
        if !self.unit.options.marks_lines {
            return Location::NONE;
        }
        let id = self.unconverted(id);
        let known = self.marks.lent.get(&id).or_else(|| self.tree.sanitizer_notes.locations.get(&id));
        known.copied().unwrap_or(self.tree[id].location)
    }

    fn unconverted(&self, mut id: ExprId) -> ExprId {
        while let ExprKind::Convert(operand) = self.tree[id].kind {
            id = operand;
        }
        id
    }

    fn takes_a_statement(&self, id: ExprId) -> bool {
        use ExprKind::*;
        match self.tree[id].kind {
            Load(place) => !matches!(self.tree[place].kind, Local(_) | Global(_)),
            // A call puts its result in a variable by itself.
            Assign { place, value } => {
                !matches!((self.tree[place].kind, self.tree[value].kind), (Local(_), Call { .. }))
            }
            Binary { .. } | PointerAdd { .. } | PointerDifference { .. } | Negate(_) | Complement(_) => true,
            Update { .. } | Builtin { .. } => true,
            _ => false,
        }
    }

    /// The value of `&&` or `||`, with a branch on its last operand too.
    pub(super) fn marked_logical(&mut self, id: ExprId) -> Value {
        let (at, result) = (self.line_of(id), self.builder.new_variable(I32));
        let [holds, fails, done] = [(); 3].map(|()| self.builder.new_block());
        self.branch_at(at, id, holds, fails);
        for (block, truth) in [(holds, 1), (fails, 0)] {
            self.builder.join(block);
            self.mark_line(at);
            let value = self.builder.integer(I32, truth);
            self.builder.assign(result, value);
            self.builder.jump(done);
        }
        self.builder.join(done);
        self.builder.read(result)
    }
}
