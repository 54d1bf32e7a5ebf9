//! `asm` statements, labels and declarations.

use super::keyword::Keyword;
use crate::parser::{Parse, Parser};
use crate::tree::{Asm, AsmOperand, ExprId, StmtKind};
use crate::types::Qualifiers;
use gantry_preprocess::TokenKind;
use gantry_source::Location;
use gantry_targets::Architecture;

impl Parser<'_, '_> {
    /// `asm("text")`, after a declarator or at file scope.
    pub(super) fn simple_asm(&mut self) -> Parse<String> {
        self.advance();
        self.eat_keyword(Keyword::Qualifier(Qualifiers::VOLATILE));
        self.expect(TokenKind::LeftParen)?;
        let text = self.string_text()?;
        self.expect(TokenKind::RightParen)?;
        Ok(text)
    }

    pub(super) fn asm_statement(&mut self) -> Parse<StmtKind> {
        let location = self.advance();
        let mut asm = Asm::default();
        let mut is_goto = false;
        loop {
            match self.keyword() {
                Keyword::Qualifier(Qualifiers::VOLATILE) => asm.is_volatile = true,
                Keyword::Goto => is_goto = true,
                Keyword::Inline => {}
                _ => break,
            }
            self.advance();
        }
        if self.at(TokenKind::LeftBrace) {
            error!(self, location, "Microsoft's '__asm' blocks are not supported");
        }
        self.expect(TokenKind::LeftParen)?;
        asm.template = self.string_text()?;
        asm.is_basic = self.at(TokenKind::RightParen);
        asm.outputs = self.asm_section(|parser| parser.asm_operand(true))?;
        asm.inputs = self.asm_section(|parser| parser.asm_operand(false))?;
        asm.clobbers = self.asm_section(Self::string_text)?;
        if is_goto {
            asm.labels = self.asm_section(|parser| parser.identifier().map(|(name, at)| parser.jump_to(name, at)))?;
        }
        self.expect(TokenKind::RightParen)?;
        asm.is_volatile |= is_goto || asm.outputs.is_empty();
        Ok(StmtKind::Asm(self.unit.asms.push(asm)))
    }

    /// A colon and a list, either of which may be missing.
    fn asm_section<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parse<T>) -> Parse<Vec<T>> {
        let mut items = Vec::new();
        if self.eat_colon()
            && !matches!(self.token().kind, TokenKind::Colon | TokenKind::ColonColon | TokenKind::RightParen)
        {
            items.push(item(self)?);
            while self.eat(TokenKind::Comma) {
                items.push(item(self)?);
            }
        }
        Ok(items)
    }

    fn asm_operand(&mut self, is_output: bool) -> Parse<AsmOperand> {
        let mut name = None;
        if self.eat(TokenKind::LeftBracket) {
            name = Some(self.identifier()?.0);
            self.expect(TokenKind::RightBracket)?;
        }
        let location = self.token().location;
        let constraint = self.string_text()?;
        self.expect(TokenKind::LeftParen)?;
        let expr = self.expression()?;
        self.expect(TokenKind::RightParen)?;
        match (is_output, constraint.contains(['=', '+'])) {
            (true, false) => error!(self, location, "the constraint of an output lacks '=' or '+'"),
            (false, true) => error!(self, location, "the constraint of an input cannot have '=' or '+'"),
            _ => {}
        }
        let is_memory = allows_only_memory(&constraint, self.target.architecture);
        let expr = self.asm_operand_expression(expr, is_output, is_memory, location);
        Ok(AsmOperand { name, constraint, is_memory, expr })
    }

    fn asm_operand_expression(&mut self, expr: ExprId, is_output: bool, is_memory: bool, at: Location) -> ExprId {
        let is_lvalue = self.unit.is_lvalue(expr);
        if is_output && !(is_lvalue && self.types().is_array(self.type_of(expr))) {
            self.require_modifiable(expr, "an 'asm' output", at);
        }
        if is_memory && is_lvalue {
            if self.unit.bit_field_of_place(expr).is_some() {
                error!(self, at, "a bit-field cannot be a memory operand");
            }
            self.mark_address_taken(expr);
        }
        if is_output || (is_memory && is_lvalue) { expr } else { self.value(expr) }
    }
}

fn allows_only_memory(constraint: &str, architecture: Architecture) -> bool {
    let own_names: &[&str] = match architecture {
        Architecture::X86_64 => &[],
        Architecture::Aarch64 => &["Ump", "Umq", "Utv", "Q"],
        Architecture::Riscv64 => &["A"],
    };
    let letters = own_names.iter().fold(constraint.to_owned(), |letters, name| letters.replace(name, "m"));
    letters.contains(['m', 'o', 'V']) && letters.chars().all(|letter| "moV<>=+&%,!?* ".contains(letter))
}
