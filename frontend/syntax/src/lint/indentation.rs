//! A statement that is laid out as if the `if`, `else`, `while` or `for` before it guarded it too.

use super::Linter;
use gantry_preprocess::TokenKind;
use gantry_source::Location;

impl Linter<'_> {
    /// The current token follows the body, which has no braces.
    pub(crate) fn check_indentation(&mut self, guard: Location, body: Location) {
        let next = self.next.location;
        let is_statement = !matches!(self.next.kind, TokenKind::RightBrace | TokenKind::Semicolon | TokenKind::End);
        if is_statement && self.seems_guarded(guard, body, next) == Some(true) {
            warning!(
                self,
                MISLEADING_INDENTATION,
                guard,
                "this does not guard the statement that is lined up with its body"
            );
        }
    }

    fn seems_guarded(&self, guard: Location, body: Location, next: Location) -> Option<bool> {
        let sources = &self.context.sources;
        let between = sources.text_between(body, next)?;
        if sources.has_line_directives || guard.is_in_macro() {
            return None;
        }
        // The indentation of a location's line, and whether the location comes right after that.
        let indentation = |location| {
            let (line, column) = sources.line_text(location)?;
            let blank = &line[..line.len() - line.trim_ascii_start().len()];
            Some((blank, blank.len() == column))
        };
        let (outer, guard_is_first) = indentation(guard)?;
        if !between.contains(&b'\n') {
            return Some(guard_is_first);
        }
        let (inner, body_is_first) = indentation(body)?;
        // A directive or a comment further left sets the two apart.
        let stays_indented = |line: &[u8]| {
            line.trim_ascii().is_empty() || (line.starts_with(inner) && !line.trim_ascii().starts_with(b"#"))
        };
        Some(
            body_is_first
                && inner.len() > outer.len()
                && inner.starts_with(outer)
                && indentation(next)? == (inner, true)
                && between.split(|&byte| byte == b'\n').skip(1).all(stays_indented),
        )
    }
}
