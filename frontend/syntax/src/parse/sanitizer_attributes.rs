//! The attributes that exempt a declaration from sanitizers, and the promises that sanitizers check.

use super::attribute::AttributeSet;
use crate::parser::{Parse, Parser};
use crate::tree::Sanitizers;
use gantry_preprocess::TokenKind;
use gantry_source::Location;

impl Parser<'_, '_> {
    pub(super) fn no_sanitize_arguments(&mut self, set: &mut AttributeSet, at: Location) -> Parse<()> {
        loop {
            for name in self.string_text()?.split(',') {
                let exempt = match name {
                    "undefined" => Some(Sanitizers::OF_UNDEFINED_BEHAVIOUR),
                    _ => Sanitizers::named(name),
                };
                match exempt {
                    Some(exempt) => set.rare_mut().kept.unsanitized |= exempt,
                    None => warning!(self, ATTRIBUTES, at, "ignoring the unknown sanitizer '{name}'"),
                }
            }
            if !self.eat(TokenKind::Comma) {
                return Ok(());
            }
        }
    }

    /// Reads what follows `nonnull`.
    pub(super) fn nonnull_arguments(&mut self, set: &mut AttributeSet) -> Parse<()> {
        if !self.eat(TokenKind::LeftParen) || self.eat(TokenKind::RightParen) {
            set.rare_mut().kept.nonnull_arguments = u64::MAX;
            return Ok(());
        }
        loop {
            let index = self.nested(Self::argument_index)?;
            set.rare_mut().kept.nonnull_arguments |= index.and_then(|index| 1u64.checked_shl(index)).unwrap_or(0);
            if !self.eat(TokenKind::Comma) {
                return self.expect(TokenKind::RightParen).map(drop);
            }
        }
    }
}
