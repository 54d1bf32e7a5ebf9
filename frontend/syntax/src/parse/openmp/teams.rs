//! `parallel`, and the directives by which a team's threads share out blocks and wait for each other.

use super::clauses::Clauses;
use super::loops::{LOOP_CLAUSES, SIMD_CLAUSES};
use crate::parser::{Parse, Parser};
use crate::tree::{
    Builtin, CompareOp, DeclFlags, Definition, ExprId, ExprKind, GlobalId, Linkage, LocalId, StmtId, StmtKind,
};
use crate::types::Type;
use gantry_preprocess::TokenKind;
use gantry_source::Location;

const PARALLEL_CLAUSES: &str = "if num_threads default private firstprivate shared copyin reduction proc_bind";
const SECTIONS_CLAUSES: &str = "private firstprivate lastprivate reduction";
const SEQUENTIALLY_CONSISTENT: u128 = 5;

/// What a `parallel` directive is combined with.
#[derive(Clone, Copy)]
enum Work {
    Block,
    Loop { is_simd: bool },
    Sections,
}

impl Parser<'_, '_> {
    pub(super) fn parallel_construct(&mut self, at: Location) -> Parse<()> {
        let (work, more_clauses): (Work, &[&str]) = match self.eat_word("for") {
            true if self.eat_word("simd") => (Work::Loop { is_simd: true }, &[LOOP_CLAUSES, SIMD_CLAUSES]),
            true => (Work::Loop { is_simd: false }, &[LOOP_CLAUSES]),
            false if self.eat_word("sections") => (Work::Sections, &[SECTIONS_CLAUSES]),
            false => (Work::Block, &[]),
        };
        let mut clauses = self.clauses(&[&[PARALLEL_CLAUSES], more_clauses].concat())?;
        // The end of the region waits for all its threads.
        clauses.no_wait = true;
        let sources = self.hold_addresses(&clauses);
        let outer = std::mem::replace(&mut self.openmp.first_unshared_local, self.unit.locals.len());
        let region =
            self.outline_region(at, false, |_| false, |parser, _| parser.parallel_region(work, &clauses, &sources, at));
        self.openmp.first_unshared_local = outer;
        let region = region?;
        let threads = self.thread_count(&clauses, at);
        let flags = self.constant(clauses.binding.into(), Type::UNSIGNED, at);
        self.run_runtime("GOMP_parallel", "vppuu", &[region.function, region.data, threads, flags], at);
        Ok(())
    }

    /// Those of this thread's `copyin` variables.
    fn hold_addresses(&mut self, clauses: &Clauses) -> Vec<LocalId> {
        let hold_address = |&variable| {
            let place = self.place_of(variable);
            let address = self.address_as(place, Type::VOID, self.location_of(place));
            self.hold(address)
        };
        clauses.copy_in.iter().map(hold_address).collect()
    }

    /// 0 leaves it to the runtime.
    fn thread_count(&mut self, clauses: &Clauses, at: Location) -> ExprId {
        let (condition, asked) = (self.value_or(clauses.condition, 1, at), self.value_or(clauses.threads, 0, at));
        let (then, otherwise) = (self.convert(asked, Type::UNSIGNED), self.constant(1, Type::UNSIGNED, at));
        self.node(ExprKind::Conditional { condition, then, otherwise }, Type::UNSIGNED, at)
    }

    fn parallel_region(&mut self, work: Work, clauses: &Clauses, sources: &[LocalId], at: Location) -> Parse<()> {
        if !sources.is_empty() {
            let is_worker = self.call_runtime("omp_get_thread_num", "i", &[], at);
            self.emit_if(is_worker, |parser| {
                for (&variable, &source) in clauses.copy_in.iter().zip(sources) {
                    let (own, source) = (parser.place_of(variable), parser.local_value(source, at));
                    let original = parser.object_at(source, parser.type_of(own));
                    parser.copy_object(own, original);
                }
                Ok(())
            })?;
            self.run_runtime("GOMP_barrier", "v", &[], at);
        }
        match work {
            Work::Loop { is_simd } => self.shared_loop(clauses, is_simd, at),
            Work::Sections => self.shared_sections(clauses, at),
            Work::Block => {
                let copies = self.make_copies(clauses, true, at)?;
                self.emit_structured_block()?;
                self.finish_reductions(&copies, true, at)
            }
        }
    }

    pub(super) fn sections_construct(&mut self, at: Location) -> Parse<()> {
        let clauses = self.clauses(&[SECTIONS_CLAUSES, "nowait"])?;
        self.shared_sections(&clauses, at)
    }

    fn shared_sections(&mut self, clauses: &Clauses, at: Location) -> Parse<()> {
        let copies = self.make_copies(clauses, true, at)?;
        let (chosen, is_last) = (self.hold_count(0, at), self.hold_count(0, at));
        let mut count = 0;
        self.expect(TokenKind::LeftBrace)?;
        let body = self.block(at, |parser| {
            while !parser.eat(TokenKind::RightBrace) {
                count += 1;
                let is_chosen = parser.is_section(chosen, count, at);
                parser.emit_if(is_chosen, |parser| parser.structured(false, Self::one_section))?;
            }
            let is_final = parser.is_section(chosen, count, at);
            parser.store_in(is_last, is_final);
            Ok(())
        })?;
        let count = self.count(count, at);
        let first = self.call_runtime("GOMP_sections_start", "uu", &[count], at);
        self.store_in(chosen, first);
        let next = self.call_runtime("GOMP_sections_next", "u", &[], at);
        let (condition, step) = (Some(self.local_value(chosen, at)), Some(self.storing_in(chosen, next)));
        self.emit(StmtKind::Loop { condition, step, body }, at);
        self.write_back(&copies, is_last, at)?;
        self.finish_reductions(&copies, true, at)?;
        self.run_runtime(if clauses.no_wait { "GOMP_sections_end_nowait" } else { "GOMP_sections_end" }, "v", &[], at);
        Ok(())
    }

    fn is_section(&mut self, chosen: LocalId, number: u64, at: Location) -> ExprId {
        let (chosen, number) = (self.local_value(chosen, at), self.count(number, at));
        self.test(CompareOp::Equal, chosen, number)
    }

    fn one_section(&mut self) -> Parse<()> {
        if self.at_section() {
            self.open_directive();
            self.advance();
            self.clauses(&[])?;
        }
        loop {
            let statement = self.secondary_block()?;
            self.blocks.add_statement(statement);
            if self.at_section() || self.at(TokenKind::RightBrace) {
                return Ok(());
            }
        }
    }

    fn at_section(&self) -> bool {
        let name = self.at(TokenKind::Pragma).then(|| self.pp.pragma_tokens(self.token()).get(1)).flatten();
        name.is_some_and(|&name| self.pp.spelling(name) == b"section")
    }

    pub(super) fn single_construct(&mut self, at: Location) -> Parse<()> {
        let clauses = self.clauses(&["private firstprivate copyprivate nowait"])?;
        let body = self.block(at, |parser| {
            parser.make_copies(&clauses, true, at)?;
            parser.emit_structured_block()
        })?;
        if clauses.copy_private.is_empty() {
            let condition = self.call_runtime("GOMP_single_start", "b", &[], at);
            self.emit(StmtKind::If { condition, then: body, otherwise: None }, at);
        } else {
            self.broadcast_after(body, &clauses, at)?;
        }
        if !clauses.no_wait || !clauses.copy_private.is_empty() {
            self.run_runtime("GOMP_barrier", "v", &[], at);
        }
        Ok(())
    }

    /// The thread that runs `body` gives the others the addresses of its `copyprivate` variables.
    fn broadcast_after(&mut self, body: StmtId, clauses: &Clauses, at: Location) -> Parse<()> {
        let places: Vec<ExprId> = clauses.copy_private.iter().map(|&variable| self.place_of(variable)).collect();
        let addresses: Vec<ExprId> = places.iter().map(|&place| self.address_as(place, Type::VOID, at)).collect();
        let own_table = self.pointer_table(&addresses, at);
        let table = self.call_runtime("GOMP_single_copy_start", "p", &[], at);
        let table = self.hold(table);
        let receive = self.block(at, |parser| {
            for (index, &place) in places.iter().enumerate() {
                let table = parser.local_value(table, at);
                let entry = parser.pointer_in_table(table, index);
                let address = parser.value(entry);
                let source = parser.object_at(address, parser.type_of(place));
                parser.copy_object(place, source);
            }
            Ok(())
        })?;
        let send = self.block(at, |parser| {
            parser.blocks.add_statement(body);
            parser.run_runtime("GOMP_single_copy_end", "vp", &[own_table], at);
            Ok(())
        })?;
        let condition = self.local_value(table, at);
        self.emit(StmtKind::If { condition, then: receive, otherwise: Some(send) }, at);
        Ok(())
    }

    pub(super) fn master_construct(&mut self, at: Location) -> Parse<()> {
        self.clauses(&[])?;
        let number = self.call_runtime("omp_get_thread_num", "i", &[], at);
        let is_first = self.node(ExprKind::Not(number), Type::INT, at);
        self.emit_if(is_first, Self::emit_structured_block)
    }

    pub(super) fn ordered_construct(&mut self, at: Location) -> Parse<()> {
        let is_only_for_simd = self.at_word("simd") && self.peek().kind == TokenKind::Semicolon;
        self.clauses(&["threads simd"])?;
        match is_only_for_simd {
            true => self.emit_structured_block(),
            false => self.between_calls("GOMP_ordered", at, Self::emit_structured_block),
        }
    }

    pub(super) fn critical_construct(&mut self, at: Location) -> Parse<()> {
        if !self.eat(TokenKind::LeftParen) {
            self.clauses(&["hint"])?;
            return self.between_calls("GOMP_critical", at, Self::emit_structured_block);
        }
        let name = self.directive_word()?;
        self.expect(TokenKind::RightParen)?;
        self.clauses(&["hint"])?;
        let lock = self.critical_lock(&name, at);
        let lock = self.global_reference(lock, at);
        let address = self.address_as(lock, Type::VOID, at);
        self.run_runtime("GOMP_critical_name_start", "vp", &[address], at);
        self.emit_structured_block()?;
        self.run_runtime("GOMP_critical_name_end", "vp", &[address], at);
        Ok(())
    }

    /// A common symbol with the name that GCC gives it, since all the program's files share the lock.
    fn critical_lock(&mut self, name: &str, at: Location) -> GlobalId {
        let symbol = self.intern(&format!(".gomp_critical_user_{name}"));
        self.scopes.linked(symbol).unwrap_or_else(|| {
            let ty = self.unit.types.pointer_to(Type::VOID);
            let id = self.new_global(Some(symbol), ty, Linkage::External, at);
            self.unit[id].definition = Definition::Tentative;
            self.unit[id].flags |= DeclFlags::COMMON;
            self.scopes.link(symbol, id);
            id
        })
    }

    pub(super) fn flush_directive(&mut self, at: Location) -> Parse<()> {
        if self.at(TokenKind::LeftParen) {
            self.skip_parentheses()?;
        }
        self.clauses(&["seq_cst acq_rel acquire release"])?;
        let order = self.constant(SEQUENTIALLY_CONSISTENT, Type::INT, at);
        let fence = self.builtin(Builtin::ThreadFence, &[order], Type::VOID, at);
        self.run(fence);
        Ok(())
    }
}
