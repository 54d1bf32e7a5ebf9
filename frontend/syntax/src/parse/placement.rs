//! Where the standard's attributes, and `_Noreturn`, may stand.

use super::attribute::AttributeSet;
use super::keyword::Keyword;
use crate::parser::{Parse, Parser};
use crate::tree::StmtKind;
use gantry_preprocess::{Token, TokenKind};
use gantry_source::Location;

bitflags::bitflags! {
    /// What was written that only some things may have. GNU's spellings, other than of `fallthrough`, go anywhere.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Restricted: u8 {
        const DEPRECATED = 1 << 0;
        const FALLTHROUGH = 1 << 1;
        const MAYBE_UNUSED = 1 << 2;
        const NODISCARD = 1 << 3;
        const NORETURN = 1 << 4;
        /// The keyword.
        const _NORETURN = 1 << 5;
    }
}

/// What attributes appertain to.
#[derive(Clone, Copy)]
pub(crate) enum Subject {
    Function,
    /// An object, a typedef name, a parameter, a member or an enumerator.
    Name,
    /// The definition of a tag, or its declaration alone.
    Tag,
    Label,
    NullStatement,
    /// A type, another statement, or nothing.
    Other,
}

impl Restricted {
    pub(super) fn of_standard_attribute(name: &str) -> Restricted {
        Restricted::from_name(&name.trim_start_matches('_').to_ascii_uppercase()).unwrap_or_default()
    }
}

impl Subject {
    fn allowed(self) -> Restricted {
        match self {
            Subject::Function => Restricted::FALLTHROUGH.complement(),
            Subject::Name => Restricted::DEPRECATED | Restricted::MAYBE_UNUSED,
            Subject::Tag => Restricted::DEPRECATED | Restricted::MAYBE_UNUSED | Restricted::NODISCARD,
            Subject::Label => Restricted::MAYBE_UNUSED,
            Subject::NullStatement => Restricted::FALLTHROUGH,
            Subject::Other => Restricted::empty(),
        }
    }
}

impl Parser<'_, '_> {
    #[inline]
    pub(crate) fn check_placement(&mut self, written: Restricted, subject: Subject, location: Location) {
        if !written.is_empty() {
            self.report_misplaced(written - subject.allowed(), location);
        }
    }

    fn report_misplaced(&mut self, misplaced: Restricted, location: Location) {
        for (name, flag) in misplaced.iter_names() {
            if flag == Restricted::_NORETURN {
                warning!(self, REQUIRED, location, "only a function can be '_Noreturn'");
            } else {
                let name = name.to_ascii_lowercase();
                warning!(self, MISPLACED_ATTRIBUTE, location, "the '{name}' attribute does not apply here");
            }
        }
    }

    /// Reads attributes in a place where those of the standard appertain to a type.
    pub(super) fn attributes_of_type(&mut self, set: &mut AttributeSet) -> Parse<()> {
        let (outer, location) = (std::mem::take(&mut set.restricted), self.token().location);
        self.more_attributes(set)?;
        self.check_placement(std::mem::replace(&mut set.restricted, outer), Subject::Other, location);
        Ok(())
    }

    /// Takes the attributes of the null statement whose `;` is the current token.
    pub(super) fn null_statement_attributes(&mut self, written: Restricted, location: Location) {
        let subject = if self.function.is_in_switch() { Subject::NullStatement } else { Subject::Other };
        self.check_placement(written, subject, location);
        if !written.contains(Restricted::FALLTHROUGH) || !self.function.is_in_switch() {
            return;
        }
        self.emit(StmtKind::Empty, location);
        self.lint_notes.note_fallthrough(self.blocks.last_statement());
        let next = self.peek();
        if self.at(TokenKind::Semicolon) && self.starts_plain_statement(next) {
            warning!(self, MISPLACED_ATTRIBUTE, location, "no 'case' or 'default' follows the 'fallthrough'");
        }
    }

    /// Whether a token starts a statement that is certain to do something before any label.
    fn starts_plain_statement(&self, token: Token) -> bool {
        match Keyword::of(token) {
            Keyword::None => token.kind == TokenKind::Identifier && self.scopes.ordinary(token.name()).is_some(),
            keyword => matches!(keyword, Keyword::If | Keyword::Switch | Keyword::Return | Keyword::Break),
        }
    }
}
