//! An operand in AT&T syntax.

use super::operand::{self, Memory, Operand};
use crate::cursor::{Cursor, Result, text};
use crate::parser::Parser;
use iced_x86::Register;

impl Parser<'_> {
    pub(super) fn att_operand(&mut self, cursor: &mut Cursor, is_branch: bool) -> Result<Operand> {
        if cursor.eat(b'$') {
            return self.expression(cursor).map(Operand::Immediate);
        }
        let is_indirect = is_branch && cursor.eat(b'*');
        let mut memory = Memory::default();
        if let Some(register) = register(cursor)? {
            if !register.is_segment_register() || !cursor.eat(b':') {
                return Ok(Operand::Register(register));
            }
            memory.segment = register;
        }
        let starts_registers = |mut cursor: Cursor| cursor.eat(b'(') && matches!(cursor.peek(), Some(b'%' | b','));
        if !starts_registers(*cursor) {
            memory.displacement = self.expression(cursor)?;
        }
        if cursor.eat(b'(') {
            self.att_registers(&mut memory, cursor)?;
        }
        Ok(match memory {
            Memory { base: Register::DX, index: Register::None, .. } => Operand::Register(Register::DX),
            _ if is_branch && !is_indirect && !memory.has_registers() => Operand::Target(memory.displacement),
            _ => Operand::Memory(memory),
        })
    }

    /// What follows the `(` of `(base, index, scale)`.
    fn att_registers(&mut self, memory: &mut Memory, cursor: &mut Cursor) -> Result {
        memory.base = register(cursor)?.unwrap_or_default();
        if cursor.eat(b',') {
            memory.index = register(cursor)?.unwrap_or_default();
            cursor.eat(b',');
            if cursor.peek() != Some(b')') {
                memory.set_scale(self.constant(cursor)?)?;
            }
        }
        cursor.expect(b')')
    }
}

fn register(cursor: &mut Cursor) -> Result<Option<Register>> {
    if !cursor.eat(b'%') {
        return Ok(None);
    }
    operand::register(cursor).map(Some).ok_or_else(|| format!("unknown register '%{}'", text(cursor.word())))
}
