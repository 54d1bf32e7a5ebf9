//! An operand in Intel syntax, which is a sum of registers and numbers with brackets and keywords anywhere in it.

use super::operand::{self, Decorations, Memory, Operand};
use crate::cursor::{Cursor, Result, lowercase};
use crate::expression::Precedence;
use crate::parser::Parser;
use gantry_machine::{Expr, Operator};
use iced_x86::Register;

#[derive(Default)]
struct Sum {
    memory: Memory,
    has_brackets: bool,
    is_offset: bool,
    is_broadcast: bool,
}

impl Parser<'_> {
    pub(super) fn intel_operand(
        &mut self,
        cursor: &mut Cursor,
        is_branch: bool,
        decorations: &mut Decorations,
    ) -> Result<Operand> {
        let alone =
            |cursor: &mut Cursor| register(cursor).filter(|_| matches!(cursor.peek(), None | Some(b',' | b'{')));
        if let Some(register) = cursor.attempt(alone) {
            return Ok(Operand::Register(register));
        }
        let mut sum = Sum::default();
        self.intel_sum(&mut sum, cursor)?;
        let mut memory = sum.memory;
        if sum.is_broadcast {
            decorations.broadcast = Some(0);
        }
        let is_unscaled = memory.scale_exponent == 0;
        if memory.base.is_vector_register() || (is_unscaled && matches!(memory.index, Register::RSP | Register::ESP)) {
            std::mem::swap(&mut memory.base, &mut memory.index);
        }
        let value = memory.displacement;
        let is_address = memory.has_registers() || memory.segment != Register::None;
        Ok(match value.as_constant() {
            _ if memory.has_registers() && !sum.has_brackets => return Err("an address needs brackets".to_owned()),
            _ if sum.is_offset && !is_address => Operand::Immediate(value),
            _ if is_address || sum.has_brackets => Operand::Memory(memory),
            _ if is_branch && memory.size.is_none() => Operand::Target(value),
            Some(_) => Operand::Immediate(value),
            // A difference of labels is a number.
            None if memory.size.is_none() && self.is_number(value) => Operand::Immediate(value),
            None => Operand::Memory(memory),
        })
    }

    fn intel_sum(&mut self, sum: &mut Sum, cursor: &mut Cursor) -> Result {
        let mut operator = Operator::Add;
        loop {
            while intel_keyword(sum, cursor) {}
            self.intel_term(sum, cursor, operator)?;
            operator = match cursor.peek() {
                Some(b'[') => Operator::Add,
                _ if cursor.eat(b'+') => Operator::Add,
                _ if cursor.eat(b'-') => Operator::Subtract,
                _ => return Ok(()),
            };
        }
    }

    fn intel_term(&mut self, sum: &mut Sum, cursor: &mut Cursor, operator: Operator) -> Result {
        let added = |term| if operator == Operator::Add { Ok(term) } else { Err("a register cannot be subtracted") };
        if cursor.eat(b'[') {
            sum.has_brackets = true;
            added(Register::None)?;
            self.nested(|parser| parser.intel_sum(sum, cursor))?;
            return cursor.expect(b']');
        }
        if let Some(register) = register(cursor) {
            let scale = cursor.eat(b'*').then(|| self.expression_from(Precedence::Product, cursor)).transpose()?;
            return add_register(&mut sum.memory, added(register)?, scale);
        }
        let value = self.expression_from(Precedence::Bitwise, cursor)?;
        if cursor.eat(b'*') {
            let register = register(cursor).ok_or("expected a register")?;
            return add_register(&mut sum.memory, added(register)?, Some(value));
        }
        sum.memory.displacement = self.combine(operator, sum.memory.displacement, value)?;
        Ok(())
    }
}

fn register(cursor: &mut Cursor) -> Option<Register> {
    cursor.attempt(|cursor| {
        cursor.eat(b'%');
        operand::register(cursor)
    })
}

fn add_register(memory: &mut Memory, register: Register, scale: Option<Expr>) -> Result {
    if scale.is_none() && memory.base == Register::None {
        memory.base = register;
        return Ok(());
    }
    if std::mem::replace(&mut memory.index, register) != Register::None {
        return Err("an address can have only a base and an index".to_owned());
    }
    memory.set_scale(scale.map_or(Some(1), Expr::as_constant).unwrap_or(0))
}

/// Reads a size, a segment or `offset`, if one comes next.
fn intel_keyword(sum: &mut Sum, cursor: &mut Cursor) -> bool {
    if let Some(segment) = cursor.attempt(|c| register(c).filter(|found| found.is_segment_register() && c.eat(b':'))) {
        sum.memory.segment = segment;
        return true;
    }
    let read = |cursor: &mut Cursor| {
        match &lowercase(cursor.word())[..] {
            b"offset" => sum.is_offset = true,
            b"flat" => cursor.eat(b':').then_some(())?,
            b"short" => {}
            b"near" => drop(cursor.eat_word("ptr")),
            word => {
                let size = size(word)?;
                sum.is_broadcast = cursor.eat_word("bcst");
                (sum.is_broadcast || cursor.eat_word("ptr")).then_some(())?;
                sum.memory.size.get_or_insert(size);
            }
        }
        Some(())
    };
    cursor.attempt(read).is_some()
}

fn size(word: &[u8]) -> Option<u16> {
    Some(match word {
        b"byte" => 1,
        b"word" => 2,
        b"dword" => 4,
        b"fword" => 6,
        b"qword" | b"mmword" => 8,
        b"tbyte" => 10,
        b"xmmword" | b"oword" => 16,
        b"ymmword" => 32,
        b"zmmword" => 64,
        _ => return None,
    })
}
