//! Complex arithmetic (C17 annex G).

use super::Lowering;
use crate::shape::{Rvalue, Scalar, Shape};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Opcode, Value};
use gantry_syntax::tree::BinaryOp::{self, Add, Divide, Multiply, Subtract};
use gantry_syntax::tree::CompareOp;
use gantry_syntax::types::FloatFormat;

/// The runtime's functions that multiply and divide, getting infinities right.
fn helpers(format: FloatFormat) -> (&'static str, &'static str) {
    match format {
        FloatFormat::Half | FloatFormat::Single => ("__mulsc3", "__divsc3"),
        FloatFormat::Double => ("__muldc3", "__divdc3"),
        FloatFormat::X87 => ("__mulxc3", "__divxc3"),
        FloatFormat::Quad => ("__multc3", "__divtc3"),
    }
}

impl Lowering<'_> {
    /// A real operand has no imaginary part, not even a zero, whose sign would show in the result.
    pub(super) fn complex_binary(&mut self, op: BinaryOp, part: Scalar, left: Rvalue, right: Rvalue) -> Rvalue {
        let mut apply = |a, b| self.wrapping_arithmetic(op, part, a, b);
        match (op, left, right) {
            (Add | Subtract, Rvalue::Complex(a, b), Rvalue::Complex(c, d)) => Rvalue::Complex(apply(a, c), apply(b, d)),
            (Add | Subtract, Rvalue::Complex(a, b), Rvalue::Single(c)) => Rvalue::Complex(apply(a, c), b),
            (Add, Rvalue::Single(a), Rvalue::Complex(c, d)) => Rvalue::Complex(apply(a, c), d),
            (Subtract, Rvalue::Single(a), Rvalue::Complex(c, d)) => {
                Rvalue::Complex(apply(a, c), self.wrapping_negate(part, d))
            }
            (_, Rvalue::Complex(a, b), Rvalue::Single(c)) => Rvalue::Complex(apply(a, c), apply(b, c)),
            (_, Rvalue::Single(a), Rvalue::Complex(c, d)) => Rvalue::Complex(apply(a, c), apply(a, d)),
            (_, Rvalue::Complex(a, b), Rvalue::Complex(c, d)) => self.multiply_or_divide(op, part, [a, b, c, d]),
            _ => unreachable!("one operand is complex"),
        }
    }

    fn multiply_or_divide(&mut self, op: BinaryOp, part: Scalar, operands: [Value; 4]) -> Rvalue {
        match part {
            Scalar::Float(FloatFormat::Half) => {
                let operands = operands.map(|half| self.convert_scalar(half, part, Scalar::SINGLE));
                let result = self.multiply_or_divide(op, Scalar::SINGLE, operands);
                self.convert(result, Shape::Complex(Scalar::SINGLE), Shape::Complex(part))
            }
            Scalar::Float(format) if op == Divide => {
                self.call_runtime(helpers(format).1, &operands.map(|value| (value, part)), Shape::Complex(part))
            }
            Scalar::Float(format) if !self.unit.options.fast_math => self.careful_product(format, operands),
            _ if op == Divide => self.integer_quotient(part, operands),
            _ => self.product(part, operands).into(),
        }
    }

    fn product(&mut self, part: Scalar, [a, b, c, d]: [Value; 4]) -> [Value; 2] {
        let [ac, bd, ad, bc] =
            [(a, c), (b, d), (a, d), (b, c)].map(|(x, y)| self.wrapping_arithmetic(Multiply, part, x, y));
        [self.wrapping_arithmetic(Subtract, part, ac, bd), self.wrapping_arithmetic(Add, part, ad, bc)]
    }

    /// The plain product is right unless it is not a number, where the true one may be infinite.
    fn careful_product(&mut self, format: FloatFormat, operands: [Value; 4]) -> Rvalue {
        let part = Scalar::Float(format);
        let product = self.product(part, operands);
        let variables = product.map(|_| self.builder.new_variable(part.ir()));
        (0..2).for_each(|index| self.builder.assign(variables[index], product[index]));
        let is_nan = self.compare(CompareOp::NotEqual, part, product[0], product[0]);
        let (again, done) = (self.builder.new_block(), self.builder.new_block());
        self.builder.branch_with_odds(is_nan, again, done, 1);
        self.builder.join(again);
        let arguments = operands.map(|value| (value, part));
        if let Rvalue::Complex(real, imaginary) = self.call_runtime(helpers(format).0, &arguments, Shape::Complex(part))
        {
            self.builder.assign(variables[0], real);
            self.builder.assign(variables[1], imaginary);
        }
        self.builder.join(done);
        variables.map(|variable| self.builder.read(variable)).into()
    }

    /// Smith's method, whose truncations decide the result in GCC.
    fn integer_quotient(&mut self, part: Scalar, [a, b, c, d]: [Value; 4]) -> Rvalue {
        let [c_size, d_size] =
            [c, d].map(|value| if part.is_signed() { self.builder.ins().iabs(value) } else { value });
        let swaps = self.builder.compare(IntCC::UnsignedLessThan, c_size, d_size);
        let [large, small, first, second] =
            [(d, c), (c, d), (b, a), (a, b)].map(|(x, y)| self.builder.select(swaps, x, y));
        let ratio = self.wrapping_arithmetic(Divide, part, small, large);
        let [small, first_scaled, second_scaled] =
            [small, first, second].map(|value| self.wrapping_arithmetic(Multiply, part, value, ratio));
        let divisor = self.wrapping_arithmetic(Add, part, small, large);
        let real = self.wrapping_arithmetic(Add, part, second_scaled, first);
        let imaginary = self.wrapping_arithmetic(Subtract, part, second, first_scaled);
        let negated = self.wrapping_negate(part, imaginary);
        let imaginary = self.builder.select(swaps, negated, imaginary);
        [real, imaginary].map(|value| self.wrapping_arithmetic(Divide, part, value, divisor)).into()
    }

    pub(super) fn complex_compare(&mut self, op: CompareOp, part: Scalar, left: Rvalue, right: Rvalue) -> Value {
        let (Rvalue::Complex(a, b), Rvalue::Complex(c, d)) = (left, right) else { unreachable!("both have one type") };
        let (real, imaginary) = (self.compare(op, part, a, c), self.compare(op, part, b, d));
        self.builder.binary(if op == CompareOp::Equal { Opcode::Band } else { Opcode::Bor }, real, imaginary)
    }
}

impl From<[Value; 2]> for Rvalue {
    fn from([real, imaginary]: [Value; 2]) -> Rvalue {
        Rvalue::Complex(real, imaginary)
    }
}
