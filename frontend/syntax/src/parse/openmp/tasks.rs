//! `task`, `taskloop` and `taskgroup`.

use super::building::COUNT;
use super::clauses::Clauses;
use super::loops::SIMD_CLAUSES;
use crate::EntityRef;
use crate::parser::{Parse, Parser};
use crate::scope::Entity;
use crate::tree::{BinaryOp, CompareOp, ExprId, LocalId};
use crate::types::Type;
use gantry_preprocess::TokenKind;
use gantry_source::Location;

const TASK_CLAUSES: &str = "if final untied mergeable priority default private firstprivate shared";
const TASKLOOP_CLAUSES: &str = "lastprivate collapse grainsize num_tasks nogroup";

// The flags of `GOMP_task` and `GOMP_taskloop_ull`.
const FINAL: u64 = 2;
const HAS_DEPENDENCES: u64 = 8;
const HAS_PRIORITY: u64 = 16;
const UPWARD: u64 = 256;
const HAS_GRAIN_SIZE: u64 = 512;
const MAY_DEFER: u64 = 1024;
const NO_GROUP: u64 = 2048;

/// Of a local that is declared before the task.
fn is_shared(local: LocalId, clauses: &Clauses, first_unshared: usize) -> bool {
    let is_listed = clauses.shared.iter().any(|variable| variable.entity == Entity::Local(local));
    is_listed || clauses.shares_all || local.index() < first_unshared
}

impl Parser<'_, '_> {
    pub(super) fn task_construct(&mut self, at: Location) -> Parse<()> {
        let mut clauses = self.clauses(&[TASK_CLAUSES, "depend"])?;
        // These copies are made now, and the task then copies them as it does any local that is not shared.
        let first_copy = self.unit.locals.len();
        for variable in std::mem::take(&mut clauses.first_private) {
            self.initialized_copy(variable)?;
        }
        let first_unshared = self.openmp.first_unshared_local;
        let is_copied = |local: LocalId| local.index() >= first_copy || !is_shared(local, &clauses, first_unshared);
        let task = self.outline_region(at, false, is_copied, |parser, _| {
            parser.make_copies(&clauses, false, at)?;
            parser.emit_structured_block()
        })?;
        let [null, size, alignment] = [0, task.size, task.alignment.into()].map(|number| self.count(number, at));
        let (may_defer, priority) = (self.value_or(clauses.condition, 1, at), self.value_or(clauses.priority, 0, at));
        let dependences = self.dependence_table(&clauses, at);
        let flags = self.task_flags(&clauses, u64::from(dependences.is_some()) * HAS_DEPENDENCES, at);
        let dependences = dependences.unwrap_or(null);
        let arguments =
            [task.function, task.data, null, size, alignment, may_defer, flags, dependences, priority, null];
        self.run_runtime("GOMP_task", "vpppllbupip", &arguments, at);
        Ok(())
    }

    /// The copies are made and the iterations counted here. Each task then copies all that.
    pub(super) fn taskloop_construct(&mut self, at: Location) -> Parse<()> {
        let is_simd = self.eat_word("simd");
        let clauses = self.clauses(&[TASK_CLAUSES, TASKLOOP_CLAUSES, if is_simd { SIMD_CLAUSES } else { "" }])?;
        let copies = self.make_copies(&clauses, false, at)?;
        let mut nest = self.loop_nest(&clauses, copies, is_simd, at)?;
        nest.levels.iter_mut().for_each(|level| level.increment = None);
        let first_unshared = self.openmp.first_unshared_local;
        let is_copied = |local: LocalId| {
            let is_result = nest.copies.last.iter().any(|(variable, _)| variable.entity == Entity::Local(local));
            local.index() >= nest.copies.first_local || !(is_result || is_shared(local, &clauses, first_unshared))
        };
        let tasks = self.outline_region(at, true, is_copied, |parser, data| {
            let [from, to] = [0, parser.types().size(COUNT)].map(|offset| parser.count_in_block(data, offset, at));
            let body = parser.nest_body(&nest)?;
            parser.run_range(&nest, body, from, to, at)?;
            let is_last = parser.test_locals(CompareOp::Equal, to, nest.total, at);
            let is_last = parser.hold(is_last);
            parser.write_back(&nest.copies, is_last, at)
        })?;
        self.leave_nest(&nest);
        let [null, size, alignment, first, step] =
            [0, tasks.size, tasks.alignment.into(), 0, 1].map(|number| self.count(number, at));
        let (flags, total) = (self.taskloop_flags(&clauses, at), self.local_value(nest.total, at));
        let division = self.value_or(clauses.grain_size.or(clauses.tasks), 0, at);
        let priority = self.value_or(clauses.priority, 0, at);
        let arguments =
            [tasks.function, tasks.data, null, size, alignment, flags, division, priority, first, total, step];
        self.run_runtime("GOMP_taskloop_ull", "vppplluliQQQ", &arguments, at);
        Ok(())
    }

    fn count_in_block(&mut self, data: LocalId, offset: u64, at: Location) -> LocalId {
        let (start, offset) = (self.local_value(data, at), self.count(offset, at));
        let address = self.add_bytes(start, offset);
        let place = self.object_at(address, COUNT);
        let count = self.value(place);
        self.hold(count)
    }

    fn taskloop_flags(&mut self, clauses: &Clauses, at: Location) -> ExprId {
        let grain_size = u64::from(clauses.grain_size.is_some()) * HAS_GRAIN_SIZE;
        let flags = self.task_flags(clauses, UPWARD + grain_size + u64::from(clauses.no_group) * NO_GROUP, at);
        let (may_defer, flag) = (self.value_or(clauses.condition, 1, at), self.count(MAY_DEFER, at));
        let may_defer = self.convert(may_defer, COUNT);
        let varying = self.compute(BinaryOp::Multiply, may_defer, flag);
        self.compute(BinaryOp::Or, flags, varying)
    }

    fn task_flags(&mut self, clauses: &Clauses, own_flags: u64, at: Location) -> ExprId {
        let fixed = own_flags + u64::from(clauses.priority.is_some()) * HAS_PRIORITY;
        let (fixed, final_flag) = (self.count(fixed, at), self.count(FINAL, at));
        let is_final = self.value_or(clauses.is_final, 0, at);
        let is_final = self.convert(is_final, self.type_of(fixed));
        let varying = self.compute(BinaryOp::Multiply, is_final, final_flag);
        self.compute(BinaryOp::Or, fixed, varying)
    }

    /// How many addresses there are, how many of them are written, and then those before the others.
    fn dependence_table(&mut self, clauses: &Clauses, at: Location) -> Option<ExprId> {
        let addresses = [&clauses.writes[..], &clauses.reads].concat();
        if addresses.is_empty() {
            return None;
        }
        let mut entries = [addresses.len(), clauses.writes.len()].map(|count| self.count(count as u64, at)).to_vec();
        entries.extend(addresses.into_iter().map(|address| self.local_value(address, at)));
        Some(self.pointer_table(&entries, at))
    }

    pub(super) fn depend_clause(&mut self, clauses: &mut Clauses) -> Parse<()> {
        let is_written = self.choice(&[("in", false), ("out", true), ("inout", true)])?;
        self.expect(TokenKind::Colon)?;
        let addresses = self.list(|parser| {
            let place = parser.depend_item()?;
            if !parser.unit.is_lvalue(place) || parser.unit.bit_field_of_place(place).is_some() {
                return Err(parser.refuse(parser.location_of(place), "'depend' needs an object that has an address"));
            }
            let address = parser.address_as(place, Type::VOID, parser.location_of(place));
            Ok(parser.hold(address))
        })?;
        if is_written { &mut clauses.writes } else { &mut clauses.reads }.extend(addresses);
        Ok(())
    }

    /// Only where it starts matters, so a section stands for its first element.
    fn depend_item(&mut self) -> Parse<ExprId> {
        if self.at_identifier().is_none() {
            return self.cast_expression();
        }
        let mut place = self.identifier_expression()?;
        loop {
            let at = self.token().location;
            if self.eat(TokenKind::LeftBracket) {
                let first = if self.at(TokenKind::Colon) { self.count(0, at) } else { self.value_expression()? };
                if self.eat(TokenKind::Colon) && !self.at(TokenKind::RightBracket) {
                    self.value_expression()?;
                }
                self.expect(TokenKind::RightBracket)?;
                let base = self.value(place);
                place = self.subscript(base, first, at);
            } else if self.at(TokenKind::Dot) || self.at(TokenKind::Arrow) {
                let is_arrow = self.at(TokenKind::Arrow);
                self.advance();
                let (name, at) = self.identifier()?;
                place = self.member_access(place, is_arrow, name, at);
            } else {
                return Ok(place);
            }
        }
    }

    pub(super) fn taskgroup_construct(&mut self, at: Location) -> Parse<()> {
        self.clauses(&[])?;
        self.between_calls("GOMP_taskgroup", at, Self::emit_structured_block)
    }
}
