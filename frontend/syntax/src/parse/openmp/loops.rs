//! `for` and `simd`. The iterations are numbered from 0, and the runtime hands out ranges of those numbers:
//!
//! ```text
//! for (more = start(total, &from, &to); more; more = next(&from, &to))
//!     for (number = from, i = first + from * step; number < to; number++, STEP) BODY
//! ```

use super::building::COUNT;
use super::clauses::Clauses;
use super::loop_header::Level;
use super::sharing::{Copies, Linear};
use crate::parser::{Parse, Parser};
use crate::tree::{BinaryOp, CompareOp, ExprId, ExprKind, LocalId, StmtId, StmtKind};
use gantry_preprocess::TokenKind;
use gantry_source::Location;

pub(super) const LOOP_CLAUSES: &str = "private firstprivate lastprivate linear reduction schedule collapse ordered";
pub(super) const SIMD_CLAUSES: &str = "safelen simdlen aligned nontemporal";

pub(super) struct Nest {
    /// The outermost first.
    pub levels: Vec<Level>,
    pub total: LocalId,
    pub copies: Copies,
    /// How many of each the headers have opened.
    braces: usize,
    scopes: usize,
}

impl Parser<'_, '_> {
    pub(super) fn loop_construct(&mut self, at: Location) -> Parse<()> {
        let is_simd = self.eat_word("simd");
        let clauses = self.clauses(&[LOOP_CLAUSES, "nowait", if is_simd { SIMD_CLAUSES } else { "" }])?;
        self.shared_loop(&clauses, is_simd, at)
    }

    /// The loop runs in order, and the vectorizer decides as it would without the directive.
    pub(super) fn simd_construct(&mut self, at: Location) -> Parse<()> {
        let clauses = self.clauses(&["private lastprivate linear reduction collapse", SIMD_CLAUSES])?;
        let copies = self.make_copies(&clauses, false, at)?;
        let nest = self.loop_nest(&clauses, copies, true, at)?;
        let (body, first) = (self.nest_body(&nest)?, self.hold_count(0, at));
        self.run_range(&nest, body, first, nest.total, at)?;
        self.leave_nest(&nest);
        self.write_back(&nest.copies, nest.total, at)?;
        self.finish_reductions(&nest.copies, false, at)
    }

    pub(super) fn shared_loop(&mut self, clauses: &Clauses, is_simd: bool, at: Location) -> Parse<()> {
        let copies = self.make_copies(clauses, true, at)?;
        let nest = self.loop_nest(clauses, copies, is_simd, at)?;
        let iteration = self.nest_body(&nest)?;
        let [from, to, is_last] = [0; 3].map(|zero| self.hold_count(zero, at));
        let (start, next) = self.range_requests(clauses, nest.total, [from, to], at);
        let more = self.hold(start);
        let body = self.block(at, |parser| {
            // The runtime has the address of `to`, so the loop takes a copy that nothing can change.
            let end = parser.local_value(to, at);
            let end = parser.hold(end);
            parser.run_range(&nest, iteration, from, end, at)?;
            let reached_end = parser.test_locals(CompareOp::Equal, end, nest.total, at);
            parser.store_in(is_last, reached_end);
            Ok(())
        })?;
        let (condition, step) = (Some(self.local_value(more, at)), Some(self.storing_in(more, next)));
        self.emit(StmtKind::Loop { condition, step, body }, at);
        self.leave_nest(&nest);
        self.write_back(&nest.copies, is_last, at)?;
        self.finish_reductions(&nest.copies, true, at)?;
        self.run_runtime(if clauses.no_wait { "GOMP_loop_end_nowait" } else { "GOMP_loop_end" }, "v", &[], at);
        Ok(())
    }

    /// The calls that ask for the first range and for each further one.
    fn range_requests(
        &mut self,
        clauses: &Clauses,
        total: LocalId,
        range: [LocalId; 2],
        at: Location,
    ) -> (ExprId, ExprId) {
        let schedule = clauses.schedule.unwrap_or("static");
        let prefix = format!("GOMP_loop_ull_{}{schedule}", if clauses.is_ordered { "ordered_" } else { "" });
        let range = range.map(|end| {
            let place = self.local_place(end, at);
            self.address_as(place, COUNT, at)
        });
        let [upward, first, step] = [1, 0, 1].map(|number| self.count(number, at));
        let mut arguments = vec![upward, first, self.local_value(total, at), step];
        if schedule != "runtime" {
            // A static schedule with a chunk of 0 gives each thread one range.
            arguments.push(self.value_or(clauses.chunk, (schedule != "static").into(), at));
        }
        arguments.extend(range);
        let signature = if schedule == "runtime" { "bbQQQpp" } else { "bbQQQQpp" };
        let start = self.call_runtime(&format!("{prefix}_start"), signature, &arguments, at);
        (start, self.call_runtime(&format!("{prefix}_next"), "bpp", &range, at))
    }

    pub(super) fn run_range(
        &mut self,
        nest: &Nest,
        body: StmtId,
        from: LocalId,
        to: LocalId,
        at: Location,
    ) -> Parse<()> {
        let first = self.local_value(from, at);
        let (number, one) = (self.hold(first), self.hold_count(1, at));
        let condition = Some(self.test_locals(CompareOp::Less, number, to, at));
        let next = self.compute_locals(BinaryOp::Add, number, one, at);
        let mut step = self.storing_in(number, next);
        // A single loop keeps its own increment, so that passes see the induction variable that was written.
        let own_increment = nest.levels[0].increment.filter(|_| nest.levels.len() == 1);
        if let Some(increment) = own_increment {
            self.set_linear(nest.levels[0].counter, number, at);
            step = self.node(ExprKind::Comma(increment, step), COUNT, at);
        }
        let body = self.block(at, |parser| {
            if own_increment.is_none() {
                parser.set_counters(&nest.levels, number, at);
            }
            nest.copies.linear.iter().for_each(|&linear| parser.set_linear(linear, number, at));
            parser.blocks.add_statement(body);
            Ok(())
        })?;
        self.emit(StmtKind::Loop { condition, step: Some(step), body }, at);
        if own_increment.is_none() {
            nest.levels.iter().for_each(|level| self.set_linear(level.counter, level.iterations, at));
        }
        Ok(())
    }

    fn set_counters(&mut self, levels: &[Level], number: LocalId, at: Location) {
        let mut rest = number;
        for level in levels[1..].iter().rev() {
            let own = self.compute_locals(BinaryOp::Remainder, rest, level.iterations, at);
            let own = self.hold(own);
            self.set_linear(level.counter, own, at);
            let outer = self.compute_locals(BinaryOp::Divide, rest, level.iterations, at);
            rest = self.hold(outer);
        }
        self.set_linear(levels[0].counter, rest, at);
    }

    fn set_linear(&mut self, linear: Linear, steps: LocalId, at: Location) {
        let start = self.local_value(linear.start, at);
        let distance = self.compute_locals(BinaryOp::Multiply, steps, linear.step, at);
        let value = if self.types().is_pointer(self.type_of(start)) {
            self.add_bytes(start, distance)
        } else {
            let start = self.convert(start, COUNT);
            self.compute(BinaryOp::Add, start, distance)
        };
        self.store_in(linear.variable, value);
    }

    /// Reads the headers. [`Self::nest_body`] and [`Self::leave_nest`] have to follow.
    pub(super) fn loop_nest(
        &mut self,
        clauses: &Clauses,
        mut copies: Copies,
        is_simd: bool,
        at: Location,
    ) -> Parse<Nest> {
        let (mut levels, mut braces) = (Vec::<Level>::new(), 0);
        let (total, outer_scopes) = (self.hold_count(1, at), self.scopes.depth());
        for depth in 0..clauses.collapse.unwrap_or(1) {
            while depth > 0 && self.eat(TokenKind::LeftBrace) {
                braces += 1;
            }
            let (first_expr, header) = (self.unit.exprs.len(), self.token().location);
            let level = self.loop_header(&mut copies, is_simd)?;
            let is_outer_counter = |kind| levels.iter().any(|outer| kind == ExprKind::Local(outer.counter.variable));
            if self.unit.exprs.values().skip(first_expr).any(|expr| is_outer_counter(expr.kind)) {
                return Err(self.refuse(header, "collapsing a loop whose range depends on another is not supported"));
            }
            let product = self.compute_locals(BinaryOp::Multiply, total, level.iterations, at);
            self.store_in(total, product);
            levels.push(level);
        }
        Ok(Nest { levels, total, copies, braces, scopes: self.scopes.depth() - outer_scopes })
    }

    pub(super) fn nest_body(&mut self, nest: &Nest) -> Parse<StmtId> {
        let body = self.structured_block(true)?;
        for _ in 0..nest.braces {
            self.expect(TokenKind::RightBrace)?;
        }
        Ok(body)
    }

    pub(super) fn leave_nest(&mut self, nest: &Nest) {
        (0..nest.scopes).for_each(|_| self.scopes.leave());
    }
}
