//! Windows' structured exceptions. A filter and a `__finally` block run while other frames are above their function's,
//! so each becomes a nested function, which a hidden guard names as its [`Handler`]:
//!
//! ```text
//! { int abnormal = 1 (guard: finally(abnormal)); BODY leave: abnormal = 0; }
//! { void *resume[5]; if (__builtin_setjmp(resume)) HANDLER else { int (guard: filter(resume)); BODY leave: } }
//! ```

use super::keyword::Keyword;
use crate::check::Barrier;
use crate::parser::{Parse, Parser};
use crate::tree::*;
use crate::types::Type;
use gantry_preprocess::TokenKind;
use gantry_source::Location;
use gantry_targets::Backend;

/// What the `__try` statements around the current point give a meaning to.
#[derive(Clone, Copy, Default)]
pub(crate) struct Guarded {
    /// Where `__leave` goes.
    end: Option<LabelId>,
    /// In a filter or a handler, the exception's code.
    pub(super) code: Option<LocalId>,
    /// The parameter of a filter.
    pointers: Option<LocalId>,
    /// The parameter of a `__finally` block.
    is_abnormal: Option<LocalId>,
}

impl Guarded {
    /// Whether the code is in a function that the source does not show.
    pub fn is_outlined(self) -> bool {
        self.pointers.or(self.is_abnormal).is_some()
    }
}

impl Parser<'_, '_> {
    pub(super) fn try_statement(&mut self) -> Parse<()> {
        let location = self.advance();
        if self.target.backend != Backend::Coff {
            error!(self, location, "structured exception handling ('__try') is only for Windows");
        }
        self.extension(location, "structured exception handling");
        self.function.flags |= BodyFlags::HAS_TRY | BodyFlags::HAS_HANDLERS;
        let whole = self.start_block(location);
        self.raise_barrier(Barrier::Try);

        let scope = self.start_block(location);
        let guard = self.temporary(Type::INT, location);
        let one = self.constant(1, Type::INT, location);
        self.set_initializer(guard, Initializer::Value(one));
        self.unit[guard].outer_guard = self.function.jump.guard.replace(guard);
        self.emit(StmtKind::Declare(guard), location);
        self.guarded_body(location)?;
        let zero = self.constant(0, Type::INT, location);
        self.emit_assignment(guard, zero, location);
        let scope = self.finish_block(scope);

        match self.keyword() {
            Keyword::Finally => self.finally_clause(guard, scope)?,
            Keyword::Except => self.except_clause(guard, scope)?,
            _ => return Err(self.expected("'__except' or '__finally'")),
        }
        let whole = self.finish_block(whole);
        self.blocks.add_statement(whole);
        Ok(())
    }

    fn guarded_body(&mut self, location: Location) -> Parse<()> {
        let end = self.new_label(None, location);
        self.unit[end].kind = LabelKind::EndOfTry;
        let outer = self.function.guarded.end.replace(end);
        let body = self.compound_statement();
        self.function.guarded.end = outer;
        self.place_label(end, self.previous_location());
        body
    }

    pub(super) fn leave_statement(&mut self) -> StmtKind {
        let location = self.advance();
        if self.function.guarded.end.is_none() {
            error!(self, location, "'__leave' is not within a '__try' block");
        }
        self.function.guarded.end.map_or(StmtKind::Empty, StmtKind::Goto)
    }

    fn finally_clause(&mut self, guard: LocalId, scope: StmtId) -> Parse<()> {
        let location = self.advance();
        let function = self.outline(Type::VOID, Type::INT, true, location, |parser, parameter| {
            parser.function.guarded.is_abnormal = Some(parameter);
            parser.compound_statement()
        })?;
        let is_abnormal = self.local_value(guard, location);
        self.unit[guard].cleanup = self.nested_call(function, &[is_abnormal], Type::VOID, location);
        self.unit[guard].handler = Some(Handler::Finally);
        self.blocks.add_statement(scope);
        Ok(())
    }

    fn except_clause(&mut self, guard: LocalId, scope: StmtId) -> Parse<()> {
        let location = self.advance();
        let pointer = self.unit.types.pointer_to(Type::VOID);
        let (buffer, code) = (self.jump_buffer(location), self.temporary(Type::UNSIGNED_LONG, location));
        let buffer = self.buffer_address(buffer, location);

        let function =
            self.outline(Type::INT, pointer, true, location, |parser, pointers| parser.filter(pointers, code))?;
        self.unit[guard].cleanup = self.nested_call(function, &[buffer], Type::INT, location);
        self.unit[guard].handler = Some(Handler::Filter);

        let handler = self.start_block(location);
        let outer_code = self.function.guarded.code.replace(code);
        let outcome = self.compound_statement();
        self.function.guarded.code = outer_code;
        outcome?;
        let handler = self.finish_block(handler);

        let condition = self.builtin(Builtin::Setjmp, &[buffer], Type::INT, location);
        self.emit(StmtKind::If { condition, then: handler, otherwise: Some(scope) }, location);
        Ok(())
    }

    /// Notes the code for the handler too, which runs when the exception's record is gone.
    fn filter(&mut self, pointers: LocalId, code: LocalId) -> Parse<()> {
        let location = self.token().location;
        (self.function.guarded.pointers, self.function.guarded.code) = (Some(pointers), Some(code));
        // The pointers start with that to the record, which starts with the code.
        let to_code = self.unit.types.pointer_to(Type::UNSIGNED_LONG);
        let to_record = self.unit.types.pointer_to(to_code);
        let untyped = self.local_value(pointers, location);
        let typed = self.convert(untyped, to_record);
        let record = self.dereference(typed, location);
        let first_word = self.dereference(record, location);
        let value = self.value(first_word);
        self.emit_assignment(code, value, location);

        self.expect(TokenKind::LeftParen)?;
        let answer = self.expression()?;
        self.expect(TokenKind::RightParen)?;
        let answer = self.value(answer);
        if self.types().is_integer(self.type_of(answer)) {
            let answer = self.convert(answer, Type::INT);
            self.emit(StmtKind::Return(Some(answer)), location);
        } else if !self.is_invalid(answer) {
            error!(self, location, "the filter of '__except' is {}, not an integer", self.show(self.type_of(answer)));
        }
        Ok(())
    }

    /// What a call gives, if it is of one of the functions behind `GetExceptionCode` and its kin.
    pub(crate) fn exception_query(&mut self, function: GlobalId, location: Location) -> Option<ExprId> {
        let Guarded { code, pointers, is_abnormal, .. } = self.function.guarded;
        let (local, name, place) = match self.text(self.unit[function].name?) {
            "_exception_code" => (code, "GetExceptionCode", "the filter or the block of an '__except'"),
            "_exception_info" => (pointers, "GetExceptionInformation", "the filter of an '__except'"),
            "_abnormal_termination" => (is_abnormal, "AbnormalTermination", "a '__finally' block"),
            _ => return None,
        };
        Some(match local {
            Some(local) => self.local_value(local, location),
            None => invalid!(self, location, "'{name}' has a meaning only in {place}"),
        })
    }

    fn emit_assignment(&mut self, local: LocalId, value: ExprId, location: Location) {
        let ty = self.unit[local].ty;
        let place = self.local_place(local, location);
        let assignment = self.node(ExprKind::Assign { place, value }, ty, location);
        self.emit(StmtKind::Expr(assignment), location);
    }
}
