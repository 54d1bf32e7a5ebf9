//! Short loops whose counters start anywhere in their type, the ends included.

use super::Writer;
use super::integer::{I32, Integer, U8, U32, U64, UP_TO_64_BITS};
use super::value::Operator::{Add, Multiply, Subtract};
use super::value::Value;

impl Writer {
    pub fn counted_loop(&mut self, depth: u32) {
        let ty = self.pick(&UP_TO_64_BITS);
        let ty = self.pick(&[ty, I32]);
        let (head, counter) = if self.chance(30) { self.constant_count(ty) } else { self.varying_count(ty) };
        self.line(format!("{ty} {counter};"));
        self.block(head, |writer| {
            writer.scope.values.push(counter.clone());
            writer.scope.exits.extend(["break;".to_owned(), "continue;".to_owned()]);
            writer.statements(3, depth);
        });
        if self.chance(40) {
            self.scope.values.push(Value::stable(counter.text, ty));
        }
    }

    /// A loop whose end depends on its data, or that is entered in the middle.
    pub(super) fn irregular_loop(&mut self, depth: u32) {
        let (left, ty) = (self.local_name("left"), self.pick(&[U8, U32, U64]));
        let (start, turns) = (self.expression(1), self.index(7));
        let body = |writer: &mut Writer| {
            writer.scope.values.push(Value::stable(&left, ty));
            writer.scope.exits.push("break;".to_owned());
            writer.statements(2, depth.saturating_sub(1));
        };
        match self.random.u32(..4) {
            0 => {
                let step = self.pick(&[">>= 7", "/= 100", "<<= 8"]);
                self.block(format!("for ({ty} {left} = {start}; {left}; {left} {step})"), body);
            }
            1 => self.block(format!("for ({ty} {left} = {start} & 0x8183; {left}; {left} &= {left} - 1)"), body),
            2 => {
                let condition = self.condition(1).text;
                self.block(format!("for ({ty} {left} = {turns}; {condition} && {left}--;)"), body);
            }
            _ => {
                self.line(format!("{ty} {left} = {turns};"));
                self.block(format!("switch ({left} % 2) do"), |writer| {
                    writer.block("case 0:", body);
                    writer.block("default:", body);
                });
                self.line(format!("while ({left}--);"));
            }
        }
    }

    fn constant_count(&mut self, ty: Integer) -> (String, Value) {
        let (name, first, step) = (self.local_name("c"), self.random.i128(0..3), self.pick(&[1, 1, 1, 2, 3, 8]));
        let end = first + self.pick(&[1, 2, 3, 4, 4, 5, 8, 9]) * step;
        let head = format!("for ({name} = {first}; {name} < {end}; {name} += {step})");
        (head, Value::stable(name, ty).within(first, end - 1))
    }

    fn varying_count(&mut self, ty: Integer) -> (String, Value) {
        let name = self.local_name("c");
        let (operator, towards) = self.pick(&[(Add, "<"), (Add, "<"), (Subtract, ">")]);
        let step = self.pick(&[1, 1, 1, 2, 3, 4]);
        let distance = self.index(7).cast(I32).with(Multiply, &Value::constant(step, I32));
        let mut first = self.expression(1).cast(ty);
        if self.chance(50) {
            first = self.narrowed(&first, ty.bits - 2);
        }
        let first = self.define(&first, ty);
        // The farthest that the counter goes, one step past the end.
        let reach = Value::constant(8 * step, I32).within(0, 8 * step);
        let span =
            first.bounds.combine(reach.bounds, if operator == Add { i128::checked_add } else { i128::checked_sub });
        let span = span.filter(|span| span.fits(ty));
        let end = first.cast(ty.unsigned()).with(operator, &distance.cast(ty.unsigned()));
        let end = self.define(&end, ty);
        let may_wrap = !ty.is_signed || ty.bits < 32;
        let (relation, step) = match span {
            Some(_) => (self.pick(&[towards.to_owned(), format!("{towards}="), "!=".to_owned()]), step),
            None if may_wrap && self.chance(60) => ("!=".to_owned(), step),
            None => (towards.to_owned(), 1),
        };
        let head = format!("for ({name} = {first}; {name} {relation} {end}; {name} {}= {step})", operator.symbol());
        (head, Value { bounds: span.unwrap_or(ty.bounds()), ..Value::stable(name, ty) })
    }
}
