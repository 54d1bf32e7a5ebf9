//! The values of a script's expressions, by the rules of GNU ld's manual: an address may be relative to an output
//! section, and arithmetic with a number then works on its offset.

use super::addresses::Pass;
use crate::bytes::align_up;
use crate::model::{Definition, OutputId, SymbolId};
use anyhow::{Context, Result, bail, ensure};
use gantry_link_core::script::{BinaryOperator, Expression, Function, Query, UnaryOperator};

#[derive(Clone, Copy)]
pub(super) struct Value {
    pub offset: u64,
    pub base: Base,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Base {
    Number,
    Absolute,
    Section(OutputId),
}

fn absolute(offset: u64) -> Value {
    Value { offset, base: Base::Absolute }
}

impl Pass<'_, '_, '_> {
    pub fn address(&self, value: Value) -> u64 {
        match value.base {
            Base::Section(output) => self.link.outputs[output].address.wrapping_add(value.offset),
            Base::Number | Base::Absolute => value.offset,
        }
    }

    fn relative(&self, address: u64, output: Option<OutputId>) -> Value {
        let Some(output) = output else { return absolute(address) };
        Value { offset: address.wrapping_sub(self.link.outputs[output].address), base: Base::Section(output) }
    }

    /// Outside an output section, every number is an absolute address.
    fn number(&self, offset: u64) -> Value {
        Value { offset, base: if self.current.is_some() { Base::Number } else { Base::Absolute } }
    }

    fn plain(&mut self, expression: &Expression) -> Result<u64> {
        let value = self.evaluate(expression)?;
        Ok(self.address(value))
    }

    pub fn evaluate(&mut self, expression: &Expression) -> Result<Value> {
        let options = self.link.options;
        Ok(match expression {
            Expression::Number(number) => self.number(*number),
            Expression::Dot => self.relative(self.dot, self.current),
            Expression::Symbol(name) => self.symbol(name)?,
            Expression::SizeOfHeaders => {
                self.outcome.room_for_headers = Some(self.carried.headers_size);
                self.number(self.carried.headers_size)
            }
            Expression::MaximumPageSize => self.number(options.maximum_page_size()),
            Expression::CommonPageSize => self.number(options.common_page_size()),
            Expression::Unary(operator, operand) => {
                let Value { offset, base } = self.evaluate(operand)?;
                match operator {
                    UnaryOperator::Negate => Value { offset: offset.wrapping_neg(), base },
                    UnaryOperator::Complement => Value { offset: !offset, base },
                    UnaryOperator::Not => self.number((offset == 0).into()),
                }
            }
            Expression::Binary(operator, operands) => self.binary(*operator, &operands[0], &operands[1])?,
            Expression::Conditional(operands) => {
                let holds = self.plain(&operands[0])? != 0;
                self.evaluate(&operands[if holds { 1 } else { 2 }])?
            }
            Expression::Call(function, arguments) => self.call(*function, arguments)?,
            Expression::Query(query, name) => self.query(*query, name)?,
            Expression::SegmentStart(name, default) => {
                match options.layout.segment_starts.iter().rfind(|(own, _)| own == name) {
                    Some(&(_, address)) => absolute(address),
                    None => self.evaluate(default)?,
                }
            }
            Expression::Assert(condition, message) => {
                let value = self.evaluate(condition)?;
                ensure!(self.address(value) != 0, "{message}");
                value
            }
        })
    }

    /// A symbol that the script will assign later in this pass has its object's definition, or else its last value.
    fn definition(&self, id: SymbolId) -> (Definition, u64) {
        let symbol = &self.link.symbols[id];
        let original = self.link.provided.assigned.get(&id).copied().flatten().filter(|_| !self.assigned.contains(&id));
        original.unwrap_or((symbol.definition, symbol.value))
    }

    fn symbol(&self, name: &str) -> Result<Value> {
        let id = self.link.find(name).with_context(|| format!("undefined symbol '{name}'"))?;
        Ok(match self.definition(id) {
            (Definition::In(section), value) => {
                let section = &self.link.sections[section];
                ensure!(section.is_live(), "the symbol '{name}' is in a discarded section");
                self.relative(section.address.wrapping_add(value), section.output)
            }
            (Definition::Computed { is_address: true, output }, value) => self.relative(value, output),
            (Definition::Absolute | Definition::Computed { .. }, value) => self.number(value),
            (Definition::Imported, _) => {
                bail!("the symbol '{name}' is in a shared library, so its address is not known")
            }
            (Definition::Undefined | Definition::Common { .. }, _) => bail!("undefined symbol '{name}'"),
        })
    }

    /// The two offsets, and the base of a result that is no comparison.
    fn operands(&mut self, left: &Expression, right: &Expression) -> Result<(u64, u64, Base)> {
        let (left, right) = (self.evaluate(left)?, self.evaluate(right)?);
        Ok(match (left.base, right.base) {
            (base, Base::Number) | (Base::Number, base) => (left.offset, right.offset, base),
            (first, second) if first == second => (left.offset, right.offset, self.number(0).base),
            _ => (self.address(left), self.address(right), self.number(0).base),
        })
    }

    fn binary(&mut self, operator: BinaryOperator, left: &Expression, right: &Expression) -> Result<Value> {
        use BinaryOperator::*;
        if matches!(operator, Minimum | Maximum) {
            let (left, right) = (self.evaluate(left)?, self.evaluate(right)?);
            let is_mixed = left.base == Base::Number || right.base == Base::Number;
            let is_less = if is_mixed { left.offset < right.offset } else { self.address(left) < self.address(right) };
            return Ok(if is_less == (operator == Minimum) { left } else { right });
        }
        let (left, right, base) = self.operands(left, right)?;
        let truth = |holds: bool| Ok(self.number(holds.into()));
        ensure!(right != 0 || !matches!(operator, Divide | Remainder), "division by zero");
        let offset = match operator {
            Multiply => left.wrapping_mul(right),
            Divide => (left as i64).wrapping_div(right as i64) as u64,
            Remainder => (left as i64).wrapping_rem(right as i64) as u64,
            Add => left.wrapping_add(right),
            Subtract => left.wrapping_sub(right),
            ShiftLeft => left.wrapping_shl(right as u32),
            ShiftRight => left.wrapping_shr(right as u32),
            And => left & right,
            Xor => left ^ right,
            Or => left | right,
            Minimum => left.min(right),
            Maximum => left.max(right),
            Less => return truth(left < right),
            LessOrEqual => return truth(left <= right),
            Greater => return truth(left > right),
            GreaterOrEqual => return truth(left >= right),
            Equal => return truth(left == right),
            NotEqual => return truth(left != right),
            Both => return truth(left != 0 && right != 0),
            Either => return truth(left != 0 || right != 0),
        };
        Ok(Value { offset, base })
    }

    fn call(&mut self, function: Function, arguments: &[Expression]) -> Result<Value> {
        let first = self.plain(&arguments[0])?;
        Ok(match function {
            Function::Absolute | Function::DataSegmentEnd => absolute(first),
            Function::AlignDot => self.relative(align_up(self.dot, first), self.current),
            Function::Align => {
                let (value, alignment, base) = self.operands(&arguments[0], &arguments[1])?;
                Value { offset: align_up(value, alignment), base }
            }
            Function::Log2Ceiling => {
                self.number(first.checked_next_power_of_two().map_or(64, u64::trailing_zeros).into())
            }
            Function::DataSegmentAlign => absolute(self.start_data_segment(first)),
            Function::DataSegmentRelroEnd => {
                let end = self.plain(&arguments[1])?;
                absolute(self.end_relro(end))
            }
        })
    }

    fn query(&mut self, query: Query, name: &str) -> Result<Value> {
        let link = &*self.link;
        let output = || {
            let named = link.outputs.iter().filter(|(_, output)| output.name == name.as_bytes());
            named
                .min_by_key(|(_, output)| !output.is_kept)
                .with_context(|| format!("there is no output section {name}"))
        };
        Ok(match query {
            Query::Address => Value { offset: 0, base: Base::Section(output()?.0) },
            Query::LoadAddress => absolute(output()?.1.load_address),
            Query::Size => self.number(output()?.1.size),
            Query::Alignment => self.number(output()?.1.alignment),
            Query::Origin => absolute(self.outcome.regions[self.region(name)?].origin),
            Query::Length => self.number(self.outcome.regions[self.region(name)?].length),
            Query::Defined => {
                let is_defined = link.find(name).is_some_and(|id| match link.provided.assigned.get(&id) {
                    Some(original) => original.is_some() || self.assigned.contains(&id),
                    None => link.symbols[id].definition != Definition::Undefined,
                });
                self.number(is_defined.into())
            }
        })
    }
}
