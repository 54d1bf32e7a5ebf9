//! `.if` and its family.

use crate::cursor::{Cursor, Result, lowercase, text};
use crate::parser::Parser;
use gantry_machine::Origin;

pub struct Condition {
    pub origin: Origin,
    is_active: bool,
    /// No later branch may be taken.
    is_settled: bool,
    has_else: bool,
}

pub fn is_conditional(directive: &[u8]) -> bool {
    directive.starts_with(b"if") || matches!(directive, b"else" | b"elseif" | b"endif")
}

impl Parser<'_> {
    pub fn is_skipping(&self) -> bool {
        self.conditions.last().is_some_and(|condition| !condition.is_active)
    }

    pub fn skipped_statement(&mut self, cursor: &mut Cursor) -> Result {
        match lowercase(cursor.word()).split_first() {
            Some((b'.', directive)) if is_conditional(directive) => self.conditional(directive, cursor),
            _ => Ok(()),
        }
    }

    pub fn conditional(&mut self, directive: &[u8], cursor: &mut Cursor) -> Result {
        if directive.starts_with(b"if") {
            // A test that fails to parse skips every branch.
            let test = if self.is_skipping() { Ok(None) } else { self.test(directive, cursor).map(Some) };
            let (is_active, is_settled) = (test == Ok(Some(true)), test != Ok(Some(false)));
            self.conditions.push(Condition { origin: self.origin, is_active, is_settled, has_else: false });
            return test.map(drop);
        }
        let mut condition = self.conditions.pop().ok_or_else(|| format!("'.{}' has no '.if'", text(directive)))?;
        if directive == b"endif" {
            return Ok(());
        }
        let test = match directive {
            _ if condition.has_else => Err("this '.if' already has an '.else'".to_owned()),
            _ if condition.is_settled => Ok(false),
            b"else" => Ok(true),
            _ => self.test(b"if", cursor),
        };
        cursor.take_rest();
        condition.is_active = test == Ok(true);
        condition.is_settled |= condition.is_active;
        condition.has_else |= directive == b"else";
        self.conditions.push(condition);
        test.map(drop)
    }

    fn test(&mut self, directive: &[u8], cursor: &mut Cursor) -> Result<bool> {
        Ok(match directive {
            b"if" | b"ifne" => self.constant(cursor)? != 0,
            b"ifeq" => self.constant(cursor)? == 0,
            b"iflt" => self.constant(cursor)? < 0,
            b"ifle" => self.constant(cursor)? <= 0,
            b"ifgt" => self.constant(cursor)? > 0,
            b"ifge" => self.constant(cursor)? >= 0,
            b"ifdef" => self.is_defined(&cursor.name()?),
            b"ifndef" | b"ifnotdef" => !self.is_defined(&cursor.name()?),
            b"ifb" => cursor.take_rest().is_empty(),
            b"ifnb" => !cursor.take_rest().is_empty(),
            b"ifc" | b"ifnc" => {
                let first = cursor.take_while(|byte| byte != b',').trim_ascii();
                cursor.expect(b',')?;
                (first == cursor.take_rest()) == (directive == b"ifc")
            }
            b"ifeqs" | b"ifnes" => {
                let first = cursor.string()?;
                cursor.expect(b',')?;
                (first == cursor.string()?) == (directive == b"ifeqs")
            }
            _ => return Err(format!("unknown directive '.{}'", text(directive))),
        })
    }
}
