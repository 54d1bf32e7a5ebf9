//! Statements. Each adds its nodes to the innermost unfinished block.

use super::keyword::Keyword;
use super::placement::{Restricted, Subject};
use crate::check::{Barrier, Jump};
use crate::parser::{Abandoned, Parse, Parser};
use crate::state::BlockMark;
use crate::tree::{BodyFlags, ExprId, ExprKind, LabelId, List, Stmt, StmtId, StmtKind};
use crate::types::Type;
use gantry_preprocess::{Edition, Token, TokenKind};
use gantry_source::Location;

/// Where a block starts on the parser's stacks, and what was in force outside it.
pub(super) struct BlockStart {
    location: Location,
    mark: BlockMark,
    local_labels: usize,
    jump: Jump,
}

impl Parser<'_, '_> {
    pub(super) fn start_block(&mut self, location: Location) -> BlockStart {
        self.scopes.enter();
        BlockStart {
            location,
            mark: self.blocks.mark(),
            local_labels: self.function.local_labels.len(),
            jump: self.function.jump,
        }
    }

    pub(super) fn finish_block(&mut self, start: BlockStart) -> StmtId {
        self.lint().report_unused_variables();
        self.scopes.leave();
        self.function.local_labels.truncate(start.local_labels);
        self.function.jump = start.jump;
        let locals = self.blocks.finish_locals(start.mark, &mut self.unit);
        let body = self.blocks.finish_statements(start.mark, &mut self.unit);
        let kind = StmtKind::Block { body, locals, end: self.previous_location() };
        self.unit.stmts.push(Stmt { kind, location: start.location })
    }

    /// Reads from `{` to `}`. If `has_value`, gives a last expression statement rather than adding it.
    pub(super) fn block_items(&mut self, has_value: bool) -> Parse<Option<ExprId>> {
        // A pragma is read along with the token before it, so its scope is kept ahead of each brace.
        let accesses_environment = self.pragmas.accesses_float_environment;
        if accesses_environment {
            self.function.flags |= BodyFlags::ACCESSES_FLOAT_ENVIRONMENT;
        }
        let forbids_contraction = self.pragmas.forbids_contraction;
        if forbids_contraction {
            self.function.flags |= BodyFlags::FORBIDS_CONTRACTION;
        }
        self.expect(TokenKind::LeftBrace)?;
        let mut value = None;
        let mut follows_statement = false;
        while !self.at(TokenKind::RightBrace) && !self.is_finished() {
            value = self.recovering(|parser| parser.block_item(has_value, &mut follows_statement)).flatten();
        }
        self.pragmas.accesses_float_environment = accesses_environment;
        self.pragmas.forbids_contraction = forbids_contraction;
        self.expect(TokenKind::RightBrace)?;
        Ok(value)
    }

    fn block_item(&mut self, has_value: bool, follows_statement: &mut bool) -> Parse<Option<ExprId>> {
        let is_labeled = self.labels()?;
        let location = self.token().location;
        match self.keyword() {
            Keyword::Label => return self.local_label_declaration().map(|()| None),
            Keyword::Extension if self.is_extension_of_declaration() => {
                return self.as_extension(|parser| parser.block_item(has_value, follows_statement));
            }
            Keyword::Attribute if self.function.leading_attributes.is_none() => {
                let attributes = self.attributes()?;
                if self.at(TokenKind::Semicolon) {
                    self.null_statement_attributes(attributes.restricted, location);
                    self.advance();
                    return Ok(None);
                }
                if !self.annotate_loop(&attributes) {
                    self.function.leading_attributes = Some(attributes);
                }
            }
            _ => {}
        }
        if is_labeled && self.at(TokenKind::RightBrace) && self.function.leading_attributes.is_none() {
            self.since(Edition::C23, location, "a label at the end of a block");
        } else if self.function.leading_attributes.is_some() || self.at_declaration() {
            if is_labeled {
                self.since(Edition::C23, location, "a label before a declaration");
            }
            if *follows_statement && self.edition() >= Edition::C99 {
                warning!(self, DECLARATION_AFTER_STATEMENT, location, "a declaration follows a statement");
            } else if *follows_statement && !self.surroundings.is_extension() {
                let message = "ISO C does not allow a declaration after a statement before C99";
                warning!(self, DECLARATION_AFTER_STATEMENT_C89, location, "{message}");
            }
            self.declaration()?;
        } else {
            *follows_statement = true;
            return self.unlabeled_statement(has_value);
        }
        Ok(None)
    }

    fn is_extension_of_declaration(&mut self) -> bool {
        let next = self.peek();
        matches!(Keyword::of(next), Keyword::Extension | Keyword::StaticAssert) || self.starts_specifiers(next)
    }

    /// Reads any labels, with the attributes among them, and says whether there was one.
    #[inline]
    fn labels(&mut self) -> Parse<bool> {
        let mut last_case = None;
        let mut is_labeled = false;
        loop {
            match self.keyword() {
                Keyword::Case | Keyword::Default => last_case = Some(self.case_label(last_case)?),
                Keyword::None if self.at(TokenKind::Identifier) && self.peek().kind == TokenKind::Colon => {
                    self.named_label(false)?;
                    last_case = None;
                }
                Keyword::None if self.at(TokenKind::LeftBracket) && self.at_standard_attribute() => {
                    match self.attributes_of_statement()? {
                        Some(true) => last_case = None,
                        Some(false) => continue,
                        None => return Ok(is_labeled),
                    }
                }
                _ => return Ok(is_labeled),
            }
            is_labeled = true;
        }
    }

    /// Reads `[[...]]` and any named label that has it, and says whether there was one. Before a declaration, the
    /// attributes are left for that to take, and this gives `None`.
    fn attributes_of_statement(&mut self) -> Parse<Option<bool>> {
        let location = self.token().location;
        let attributes = self.attributes()?;
        if self.at_identifier().is_some() && self.peek().kind == TokenKind::Colon {
            self.check_placement(attributes.restricted, Subject::Label, location);
            self.named_label(attributes.is_maybe_unused())?;
            return Ok(Some(true));
        } else if self.at_declaration() {
            self.function.leading_attributes = Some(attributes);
            return Ok(None);
        } else if self.at(TokenKind::Semicolon) {
            self.null_statement_attributes(attributes.restricted, location);
        } else {
            self.check_placement(attributes.restricted, Subject::Other, location);
            self.annotate_loop(&attributes);
        }
        Ok(Some(false))
    }

    fn named_label(&mut self, mut is_maybe_unused: bool) -> Parse<()> {
        let (name, location) = self.identifier()?;
        self.advance();
        let attributes = if self.keyword() == Keyword::Attribute { self.attributes()? } else { Default::default() };
        is_maybe_unused |= attributes.is_maybe_unused();
        self.define_label(name, location, is_maybe_unused);
        self.null_statement_attributes(attributes.restricted & Restricted::FALLTHROUGH, location);
        Ok(())
    }

    /// Reads a `case` or `default`, which takes the label of the one just before it, if any.
    fn case_label(&mut self, shared: Option<LabelId>) -> Parse<LabelId> {
        let is_default = self.keyword() == Keyword::Default;
        let location = self.advance();
        let label = shared.unwrap_or_else(|| self.switch_label(location));
        if is_default {
            self.add_default(label, location);
        } else {
            let low = self.constant_expression("a case label")?;
            let high = if self.eat(TokenKind::Ellipsis) {
                self.extension(location, "case ranges");
                self.constant_expression("a case label")?
            } else {
                low
            };
            self.add_case(low.zip(high).map(|(low, high)| (low.0, high.0)), label, location);
        }
        self.expect(TokenKind::Colon)?;
        Ok(label)
    }

    fn local_label_declaration(&mut self) -> Parse<()> {
        let location = self.advance();
        self.extension(location, "label declarations");
        loop {
            let (name, location) = self.identifier()?;
            self.declare_local_label(name, location);
            if !self.eat(TokenKind::Comma) {
                return self.expect(TokenKind::Semicolon).map(drop);
            }
        }
    }

    fn unlabeled_statement(&mut self, has_value: bool) -> Parse<Option<ExprId>> {
        let location = self.token().location;
        let kind = match self.keyword() {
            Keyword::None if self.at(TokenKind::LeftBrace) => return self.compound_statement().map(|()| None),
            Keyword::None if self.at(TokenKind::Semicolon) => StmtKind::Empty,
            Keyword::None if self.at(TokenKind::Pragma) => return self.nested(Self::openmp_statement).map(|()| None),
            Keyword::If => return self.in_scope(Self::if_statement).map(|()| None),
            Keyword::Switch => return self.in_scope(Self::switch_statement).map(|()| None),
            Keyword::While => return self.in_scope(Self::while_statement).map(|()| None),
            Keyword::For => return self.for_statement().map(|()| None),
            Keyword::Do => self.in_scope(Self::do_statement)?,
            Keyword::Goto => self.goto_statement()?,
            Keyword::Try => return self.nested(Self::try_statement).map(|()| None),
            Keyword::Leave => self.leave_statement(),
            Keyword::Return => {
                self.advance();
                let value = if self.at(TokenKind::Semicolon) { None } else { Some(self.full_expression()?) };
                self.return_statement(value, location)
            }
            keyword @ (Keyword::Break | Keyword::Continue) => {
                self.advance();
                self.loop_exit(keyword == Keyword::Break, location)
            }
            Keyword::Asm => self.asm_statement()?,
            Keyword::Attribute => {
                let attributes = self.attributes()?;
                if self.annotate_loop(&attributes) {
                    return self.unlabeled_statement(has_value);
                }
                self.null_statement_attributes(attributes.restricted, location);
                StmtKind::Empty
            }
            Keyword::Else => {
                self.syntax_error(location, "'else' without a previous 'if'".to_owned());
                return Err(Abandoned);
            }
            _ => return self.expression_statement(has_value),
        };
        self.expect(TokenKind::Semicolon)?;
        self.emit(kind, location);
        Ok(None)
    }

    #[inline]
    fn full_expression(&mut self) -> Parse<ExprId> {
        let expr = self.expression()?;
        self.lint().check_full_expression(expr);
        Ok(expr)
    }

    #[inline]
    fn expression_statement(&mut self, has_value: bool) -> Parse<Option<ExprId>> {
        let location = self.token().location;
        let expr = self.full_expression()?;
        self.expect(TokenKind::Semicolon)?;
        if has_value {
            while self.eat(TokenKind::Semicolon) {}
            if self.at(TokenKind::RightBrace) {
                return Ok(Some(self.value(expr)));
            }
        }
        let expr = self.discarded(expr);
        self.emit(StmtKind::Expr(expr), location);
        Ok(None)
    }

    pub(super) fn compound_statement(&mut self) -> Parse<()> {
        let start = self.start_block(self.token().location);
        self.nested(|parser| parser.block_items(false))?;
        let block = self.finish_block(start);
        self.blocks.add_statement(block);
        Ok(())
    }

    /// Reads from `{`, which follows the `(` at `location`.
    pub(super) fn statement_expression(&mut self, location: Location) -> Parse<ExprId> {
        if self.function.id.is_none() {
            error!(self, location, "a statement expression is allowed only inside a function");
            return self.skip_initializer().map(|()| self.invalid(location));
        }
        self.extension(location, "statement expressions");
        let start = self.start_block(location);
        self.raise_barrier(Barrier::StatementExpression);
        let inside = self.surroundings.statement_expression();
        let value = self.within(inside, |parser| parser.nested(|parser| parser.block_items(true)))?;
        let block = self.finish_block(start);
        let ty = value.map_or(Type::VOID, |value| self.type_of(value));
        Ok(self.node(ExprKind::Statements { block, value }, ty, location))
    }

    /// Since C99 a selection or iteration statement is a scope, for the tags declared in its expressions, and so is
    /// each statement within it.
    #[inline]
    fn in_scope<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        let depth = self.scopes.depth();
        self.enter_statement_scope();
        let result = parse(self)?;
        while self.scopes.depth() > depth {
            self.scopes.leave();
        }
        Ok(result)
    }

    #[inline]
    fn enter_statement_scope(&mut self) {
        if self.edition() >= Edition::C99 {
            self.scopes.enter();
        }
    }

    /// The body of an `if`, a `switch` or a loop.
    pub(super) fn secondary_block(&mut self) -> Parse<StmtId> {
        let (first, location) = (self.blocks.mark(), self.token().location);
        self.nested(|parser| {
            let is_labeled = parser.labels()?;
            if parser.keyword() != Keyword::Attribute && parser.at_declaration() {
                let place = if is_labeled { "labeled here" } else { "the body of a statement" };
                error!(parser, parser.token().location, "a declaration cannot be {place}; put it in braces");
                return Err(Abandoned);
            }
            parser.in_scope(|parser| parser.unlabeled_statement(false))
        })?;
        if let Some(only) = self.blocks.take_only_statement(first) {
            return Ok(only);
        }
        let body = self.blocks.finish_statements(first, &mut self.unit);
        let kind = StmtKind::Block { body, locals: List::EMPTY, end: self.previous_location() };
        Ok(self.unit.stmts.push(Stmt { kind, location }))
    }

    /// A body that the keyword at `guard` decides whether to run.
    fn guarded_block(&mut self, guard: Location) -> Parse<StmtId> {
        let Token { kind, location, .. } = self.token();
        let body = self.secondary_block()?;
        if self.has_optional_warnings()
            && !matches!(kind, TokenKind::LeftBrace | TokenKind::Semicolon)
            && !matches!(self.keyword(), Keyword::Else | Keyword::While | Keyword::Case | Keyword::Default)
        {
            self.lint().check_indentation(guard, location);
        }
        Ok(body)
    }

    fn controlling_expression(&mut self) -> Parse<ExprId> {
        let expr = self.full_expression()?;
        if matches!(self.unit[expr].kind, ExprKind::Assign { .. }) && !self.operands.is_parenthesized(expr) {
            let location = self.location_of(expr);
            warning!(self, PARENTHESES, location, "suggest parentheses around an assignment used as a condition");
        }
        let value = self.value(expr);
        Ok(self.condition(value))
    }

    fn parenthesized_condition(&mut self) -> Parse<ExprId> {
        self.expect(TokenKind::LeftParen)?;
        let condition = self.controlling_expression()?;
        self.expect(TokenKind::RightParen)?;
        Ok(condition)
    }

    /// Reads a whole chain of `else if` with a loop.
    fn if_statement(&mut self) -> Parse<()> {
        let mut previous: Option<StmtId> = None;
        loop {
            let location = self.advance();
            let condition = self.parenthesized_condition()?;
            let empty_body = self.at(TokenKind::Semicolon).then_some(self.token().location);
            let then = self.guarded_block(location)?;
            let statement =
                self.unit.stmts.push(Stmt { kind: StmtKind::If { condition, then, otherwise: None }, location });
            match previous.replace(statement) {
                Some(previous) => self.set_else(previous, statement),
                None => self.blocks.add_statement(statement),
            }
            if !self.eat_keyword(Keyword::Else) {
                if let Some(semicolon) = empty_body {
                    warning!(self, EMPTY_BODY, semicolon, "suggest braces around the empty body of an 'if'");
                }
                if let StmtKind::If { otherwise: Some(_), .. } = self.unit[then].kind {
                    warning!(
                        self,
                        DANGLING_ELSE,
                        location,
                        "suggest braces, since the 'else' belongs to the inner 'if'"
                    );
                }
                return Ok(());
            }
            if self.keyword() != Keyword::If {
                let otherwise = self.guarded_block(self.previous_location())?;
                self.set_else(statement, otherwise);
                return Ok(());
            }
            self.enter_statement_scope();
        }
    }

    fn set_else(&mut self, statement: StmtId, arm: StmtId) {
        if let StmtKind::If { otherwise, .. } = &mut self.unit[statement].kind {
            *otherwise = Some(arm);
        }
    }

    fn switch_statement(&mut self) -> Parse<()> {
        let location = self.advance();
        self.expect(TokenKind::LeftParen)?;
        let value = self.full_expression()?;
        self.expect(TokenKind::RightParen)?;
        let value = self.start_switch(value);
        let body = self.secondary_block();
        let cases = self.finish_switch(location);
        self.emit(StmtKind::Switch { value, cases, body: body? }, location);
        Ok(())
    }

    fn loop_body(&mut self, keyword: Location) -> Parse<StmtId> {
        self.function.loops += 1;
        let body = self.guarded_block(keyword);
        self.function.loops -= 1;
        body
    }

    fn while_statement(&mut self) -> Parse<()> {
        let location = self.advance();
        let condition = Some(self.parenthesized_condition()?);
        let body = self.loop_body(location)?;
        self.emit(StmtKind::Loop { condition, step: None, body }, location);
        Ok(())
    }

    fn do_statement(&mut self) -> Parse<StmtKind> {
        let location = self.advance();
        let body = self.loop_body(location)?;
        if !self.eat_keyword(Keyword::While) {
            return Err(self.expected("'while'"));
        }
        let condition = self.parenthesized_condition()?;
        Ok(StmtKind::DoWhile { body, condition })
    }

    fn for_statement(&mut self) -> Parse<()> {
        let location = self.advance();
        let start = self.start_block(location);
        self.expect(TokenKind::LeftParen)?;
        self.first_clause()?;
        let condition = if self.at(TokenKind::Semicolon) { None } else { Some(self.controlling_expression()?) };
        self.expect(TokenKind::Semicolon)?;
        let step = if self.at(TokenKind::RightParen) { None } else { Some(self.full_expression()?) };
        let step = step.map(|step| self.discarded(step));
        self.expect(TokenKind::RightParen)?;
        let body = self.loop_body(location)?;
        self.emit(StmtKind::Loop { condition, step, body }, location);
        let block = self.finish_block(start);
        self.blocks.add_statement(block);
        Ok(())
    }

    fn first_clause(&mut self) -> Parse<()> {
        if self.keyword() == Keyword::Extension && self.is_extension_of_declaration() {
            return self.as_extension(Self::first_clause);
        }
        if self.at_declaration() || self.at_standard_attribute() {
            let location = self.token().location;
            self.since(Edition::C99, location, "a declaration in a 'for' statement");
            self.declaration()?;
            self.check_loop_declarations(location);
        } else if !self.eat(TokenKind::Semicolon) {
            self.expression_statement(false)?;
        }
        Ok(())
    }

    fn goto_statement(&mut self) -> Parse<StmtKind> {
        let location = self.advance();
        if self.eat(TokenKind::Star) {
            self.extension(location, "computed 'goto'");
            let target = self.expression()?;
            return Ok(self.computed_goto(target));
        }
        let (name, location) = self.identifier()?;
        Ok(self.goto(name, location))
    }
}
