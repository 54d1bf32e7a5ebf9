//! OpenMP's directives, each of which becomes ordinary C that calls libgomp.
//!
//! The tokens of a directive are read like any others, with a `;` put after them.

mod atomic;
mod building;
mod clauses;
mod declared_reductions;
mod loop_header;
mod loops;
mod outlining;
mod reductions;
mod sharing;
mod tasks;
mod teams;

use crate::check::Barrier;
use crate::parser::{Abandoned, Parse, Parser};
use crate::scope::Entity;
use crate::tree::{DeclFlags, GlobalId, StmtId};
use gantry_preprocess::{Token, TokenKind};
use gantry_source::Location;

#[derive(Default)]
pub(crate) struct OpenMp {
    /// Within a `parallel` region, its first local. All threads of the team share the ones before that.
    first_unshared_local: usize,
    /// Later declarations of these need not say that they are thread-local.
    pub thread_private: Vec<GlobalId>,
    reductions: Vec<declared_reductions::DeclaredReduction>,
}

impl Parser<'_, '_> {
    pub(super) fn is_openmp_directive(&self, pragma: Token) -> bool {
        self.options.openmp && self.pp.pragma_tokens(pragma).first().is_some_and(|&it| self.pp.spelling(it) == b"omp")
    }

    pub(super) fn openmp_statement(&mut self) -> Parse<()> {
        let at = self.open_directive();
        if self.declarative_directive()? {
            return Ok(());
        }
        let name = self.directive_word()?;
        // The block owns the values of the clauses.
        let construct = self.block(at, |parser| match name.as_str() {
            "parallel" => parser.parallel_construct(at),
            "for" => parser.loop_construct(at),
            "simd" => parser.simd_construct(at),
            "sections" => parser.sections_construct(at),
            "single" => parser.single_construct(at),
            "master" => parser.master_construct(at),
            "critical" => parser.critical_construct(at),
            "ordered" => parser.ordered_construct(at),
            "atomic" => parser.atomic_construct(at),
            "flush" => parser.flush_directive(at),
            "task" => parser.task_construct(at),
            "taskloop" => parser.taskloop_construct(at),
            "taskgroup" => parser.taskgroup_construct(at),
            "barrier" | "taskwait" | "taskyield" => {
                parser.clauses(&[])?;
                parser.run_runtime(&format!("GOMP_{name}"), "v", &[], at);
                Ok(())
            }
            "section" => Err(parser.refuse(at, "'#pragma omp section' is not directly within 'sections'")),
            _ => Err(parser.refuse(at, &format!("'#pragma omp {name}' is not supported"))),
        })?;
        self.blocks.add_statement(construct);
        Ok(())
    }

    pub(super) fn openmp_declaration(&mut self) -> Parse<()> {
        let at = self.open_directive();
        if self.declarative_directive()? {
            return Ok(());
        }
        let name = self.directive_word()?;
        Err(self.refuse(at, &format!("'#pragma omp {name}' is not supported outside a function")))
    }

    /// Puts the words that follow `omp` in the place of the current pragma.
    fn open_directive(&mut self) -> Location {
        let pragma = self.token();
        let words = self.pp.pragma_tokens(pragma)[1..].to_vec();
        self.replace_token(Token::new(TokenKind::Semicolon, pragma.location));
        words.into_iter().rev().for_each(|word| self.push_front(word));
        pragma.location
    }

    /// Reads a directive that is no statement, if this is one.
    fn declarative_directive(&mut self) -> Parse<bool> {
        let at = self.token().location;
        if self.eat_word("threadprivate") {
            self.expect(TokenKind::LeftParen)?;
            self.variables()?.into_iter().for_each(|variable| self.make_thread_private(variable));
            self.expect(TokenKind::RightParen)?;
        } else if self.eat_word("declare") {
            match self.directive_word()?.as_str() {
                "reduction" => self.declare_reduction()?,
                // The plain version of the function serves every caller.
                "simd" => {
                    while !self.at(TokenKind::Semicolon) {
                        self.advance();
                    }
                }
                name => return Err(self.refuse(at, &format!("'#pragma omp declare {name}' is not supported"))),
            }
        } else {
            return Ok(false);
        }
        self.expect(TokenKind::Semicolon).map(|_| true)
    }

    fn make_thread_private(&mut self, variable: clauses::Variable) {
        let name = self.quote(variable.name);
        let Entity::Global(id) = variable.entity else {
            return error!(self, variable.at, "{name} is automatic, and so cannot be 'threadprivate'");
        };
        let flags = self.unit[id].flags;
        if flags.contains(DeclFlags::REFERENCED) && !flags.contains(DeclFlags::THREAD_LOCAL) {
            error!(self, variable.at, "{name} is made 'threadprivate' after its first use");
        }
        self.unit[id].flags |= DeclFlags::THREAD_LOCAL;
        self.openmp.thread_private.push(id);
    }

    fn at_word(&self, word: &str) -> bool {
        self.at(TokenKind::Identifier) && self.text(self.token().name()) == word
    }

    fn eat_word(&mut self, word: &str) -> bool {
        let is_there = self.at_word(word);
        if is_there {
            self.advance();
        }
        is_there
    }

    /// An identifier or a keyword.
    fn directive_word(&mut self) -> Parse<String> {
        if !self.at(TokenKind::Identifier) {
            return Err(self.expected("a word of an OpenMP directive"));
        }
        let word = self.text(self.token().name()).to_owned();
        self.advance();
        Ok(word)
    }

    fn refuse(&mut self, at: Location, message: &str) -> Abandoned {
        error!(self, at, "{message}");
        Abandoned
    }

    /// The statement that a directive governs. No jump enters or leaves it, but a loop's `continue`.
    fn structured_block(&mut self, is_loop_body: bool) -> Parse<StmtId> {
        self.structured(is_loop_body, Self::secondary_block)
    }

    fn structured<T>(&mut self, is_loop_body: bool, read: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        let outside = self.function.jump;
        self.function.loops += u32::from(is_loop_body);
        let (loops, switches) = (self.function.loops, self.function.open_switches());
        self.raise_barrier(Barrier::Structured { loops, switches, is_loop_body });
        let result = read(self);
        self.function.loops -= u32::from(is_loop_body);
        self.function.jump = outside;
        result
    }

    fn emit_structured_block(&mut self) -> Parse<()> {
        let body = self.structured_block(false)?;
        self.blocks.add_statement(body);
        Ok(())
    }
}
