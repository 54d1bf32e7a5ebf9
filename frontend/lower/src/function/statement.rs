//! Statements.

use super::{Entity, Lowering};
use crate::builder::{Case, POINTER, Switch, Variable};
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{Block, Value};
use gantry_ir::{Intrinsic, TRAP_BUILTIN};
use gantry_syntax::EntityRef;
use gantry_syntax::tree::{BodyFlags, ExprId, LabelId, LabelKind, Stmt, StmtId, StmtKind, SwitchId};

/// CLIF has no indirect branch, so every `goto *` of a function goes through one table.
#[derive(Clone, Copy)]
pub(super) struct ComputedGoto {
    dispatch: Block,
    address: Variable,
}

impl Lowering<'_> {
    pub(super) fn statement(&mut self, id: StmtId) {
        let Stmt { kind, location } = self.tree[id];
        if !matches!(kind, StmtKind::Block { .. } | StmtKind::Empty | StmtKind::Label(_)) {
            self.locate(location);
        }
        self.mark_statement(kind, location);
        let temporaries = self.frame.temporaries_in_use();
        match kind {
            StmtKind::Empty => {}
            StmtKind::Expr(expr) => self.discard(expr),
            StmtKind::Declare(local) => self.declare(local),
            StmtKind::Block { .. } => self.block(id, |_| {}),
            StmtKind::If { .. } => self.if_chain(id),
            StmtKind::Loop { condition, step, body } => self.while_loop(condition, step, body),
            StmtKind::DoWhile { body, condition } => self.do_loop(body, condition),
            StmtKind::Switch { value, cases, body } => self.switch(value, cases, body),
            StmtKind::Label(label) => self.label(label),
            StmtKind::Goto(label) => self.go_to(label),
            StmtKind::ComputedGoto(target) => self.computed_goto(target),
            StmtKind::Break => self.take_exit(self.scopes.break_target.expect("checking finds a stray break")),
            StmtKind::Continue => self.take_exit(self.scopes.continue_target.expect("checking finds a stray continue")),
            StmtKind::Return(Some(value)) => self.return_value(value),
            StmtKind::Return(None) => self.return_nothing(),
            StmtKind::Asm(asm) => self.inline_asm(&self.tree[asm]),
        }
        self.frame.release_temporaries(temporaries);
    }

    /// Runs `last` after the block's statements, while its locals are still alive.
    pub(super) fn block<T>(&mut self, id: StmtId, last: impl FnOnce(&mut Self) -> T) -> T {
        let StmtKind::Block { body, locals, end } = self.tree[id].kind else {
            unreachable!("only a block has a scope")
        };
        self.enter_block(&self.tree[locals]);
        self.tree[body].iter().for_each(|&statement| self.statement(statement));
        let result = last(self);
        if id == self.source.block || self.scopes.has_guards() {
            self.locate(end);
        }
        self.leave_block();
        result
    }

    fn if_chain(&mut self, first: StmtId) {
        let done = self.builder.new_block();
        let mut next = Some(first);
        while let Some(id) = next {
            let StmtKind::If { condition, then, otherwise } = self.tree[id].kind else {
                self.statement(id);
                break;
            };
            self.locate(self.tree[id].location);
            let skipped = if otherwise.is_some() { self.builder.new_block() } else { done };
            self.continue_if(condition, skipped);
            self.statement(then);
            if otherwise.is_some() {
                self.builder.jump(done);
                self.builder.join(skipped);
            }
            next = otherwise;
        }
        self.builder.join(done);
    }

    fn while_loop(&mut self, condition: Option<ExprId>, step: Option<ExprId>, body: StmtId) {
        let location = self.location;
        let (start, done) = (self.enter_loop(location), self.builder.new_block());
        if let Some(condition) = condition {
            let body = self.builder.new_block();
            self.branch_at(self.line_of(condition), condition, body, done);
            self.builder.join(body);
        }
        self.loop_body(body, done);
        self.locate(step.map_or(location, |step| self.tree[step].location));
        step.into_iter().for_each(|step| self.discard(step));
        self.builder.jump(start);
        self.leave_loop();
        self.builder.join(done);
    }

    fn do_loop(&mut self, body: StmtId, condition: ExprId) {
        let runs_once = self.tree.constant(condition) == Some(0);
        let start = (!runs_once).then(|| self.enter_loop(self.location));
        let done = self.builder.new_block();
        self.loop_body(body, done);
        if let Some(start) = start {
            self.locate(self.tree[condition].location);
            self.branch_on(condition, start, done);
            self.leave_loop();
        }
        self.builder.join(done);
    }

    fn loop_body(&mut self, body: StmtId, done: Block) {
        let end = self.builder.new_block();
        let outer_break = self.scopes.break_target.replace(self.scopes.exit_to(done));
        let outer_continue = self.scopes.continue_target.replace(self.scopes.exit_to(end));
        self.statement(body);
        (self.scopes.break_target, self.scopes.continue_target) = (outer_break, outer_continue);
        self.builder.join(end);
    }

    /// The dispatch is built after the body, when it is known which cases lead to the same code.
    fn switch(&mut self, operand: ExprId, cases: SwitchId, body: StmtId) {
        let (location, value) = (self.location, self.single(operand));
        self.mark_line(location);
        let (dispatch, done) = (self.builder.new_block(), self.builder.new_block());
        self.builder.jump(dispatch);

        let outer_break = self.scopes.break_target.replace(self.scopes.exit_to(done));
        let depth = self.scopes.depth();
        let outer_depth = std::mem::replace(&mut self.scopes.switch_depth, depth);
        self.statement(body);
        (self.scopes.break_target, self.scopes.switch_depth) = (outer_break, outer_depth);
        self.builder.jump(done);

        self.builder.join(dispatch);
        self.locate(location);
        let source = &self.tree[cases];
        let cases = source.cases.iter();
        let cases = cases.map(|case| Case { low: case.low, high: case.high, target: self.label_block(case.label) });
        let cases = cases.collect();
        let default = source.default.map_or(done, |label| self.label_block(label));
        let table_growth = match self.unit.options {
            options if !options.jump_tables => 0,
            options if options.optimize_size => 3,
            _ => 8,
        };
        self.builder
            .switch(Switch { value, is_signed: self.scalar_of(operand).is_signed(), default, table_growth }, cases);
        self.builder.join(done);
    }

    pub(super) fn label_block(&mut self, label: LabelId) -> Block {
        *self.labels[label.index() - self.source.labels.start].get_or_insert_with(|| self.builder.new_block())
    }

    fn label(&mut self, label: LabelId) {
        let (source, block) = (&self.tree[label], self.label_block(label));
        self.builder.enter(block);
        self.mark_label(label);
        let skipped_guards = match source.kind {
            LabelKind::Named => {
                self.note_named_label(label);
                (source.is_side_entrance || source.address_index.is_some()).then_some(0)
            }
            LabelKind::Case => {
                self.scopes.note_entrance(self.scopes.switch_depth);
                self.scopes.first_guard_in_switch()
            }
            LabelKind::EndOfTry => None,
        };
        // Otherwise the label is where the table leads.
        if self.tree[label].address_index.is_some() && !self.source.flags.contains(BodyFlags::HAS_COMPUTED_GOTO) {
            let address = self.label_address(label);
            self.builder.intrinsic(Intrinsic::Label, &[address], None);
        }
        if let Some(first) = skipped_guards {
            self.link_handlers(first);
        }
    }

    pub(super) fn label_address(&mut self, label: LabelId) -> Value {
        let address = self.address_of_entity(Entity::Label(label));
        self.builder.pointer(address)
    }

    /// A label's address can outlive the operand that held the label, if checking folded that operand away.
    pub(super) fn place_discarded_labels(&mut self) {
        for &block in self.labels.iter().flatten() {
            if !self.builder.is_placed(block) {
                self.builder.enter(block);
                self.builder.trap(TRAP_BUILTIN);
            }
        }
    }

    fn computed_goto(&mut self, target: ExprId) {
        let pointer = self.single(target);
        let ComputedGoto { dispatch, address } = *self.computed_goto.get_or_insert_with(|| ComputedGoto {
            dispatch: self.builder.new_block(),
            address: self.builder.new_variable(POINTER),
        });
        self.builder.assign(address, pointer);
        self.builder.jump(dispatch);
    }

    pub(super) fn dispatch_computed_gotos(&mut self) {
        let Some(ComputedGoto { dispatch, address }) = self.computed_goto else { return };
        self.builder.join(dispatch);
        let labels = &self.source.address_taken_labels;
        let Some(&first) = labels.first() else { return self.builder.trap(TRAP_BUILTIN) };
        let targets: Vec<Block> = labels.iter().map(|&to| self.label_block(to)).collect();
        let arguments = [self.builder.read(address), self.label_address(first)];
        let index = self.builder.intrinsic_value(Intrinsic::LabelIndex, &arguments, I32);
        self.builder.branch_table(index, &targets, None);
    }
}
