//! Random integer expressions.

use super::Writer;
use super::integer::{I32, I64, Integer, U8, U16, U32, U64, U128, UP_TO_64_BITS};
use super::value::Operator::{self, *};
use super::value::Value;

/// An expression this short may be used again, which gives the optimizer equal operands to find.
const REUSABLE_LENGTH: usize = 60;

type Form = fn(&mut Writer, u32) -> Value;

impl Writer {
    pub fn expression(&mut self, depth: u32) -> Value {
        if depth == 0 || self.chance(10) {
            return self.leaf();
        }
        let plain: [Form; 7] = [
            Self::binary,
            Self::conversion,
            Self::unary,
            Self::selection,
            Self::extreme,
            Self::clamped,
            |writer, depth| Value::truth(writer.condition(depth).text),
        ];
        let rare: [Form; 5] = [Self::rotation, Self::bit_builtin, Self::high_product, Self::lookup, Self::bit_trick];
        let form = match self.random.u32(..10) {
            0..5 => Self::binary,
            9 if !self.is_plain => self.favour(&rare),
            _ => self.favour(&plain),
        };
        let value = form(self, depth - 1);
        if value.text.len() <= REUSABLE_LENGTH && self.chance(40) {
            self.scope.values.push(value.clone());
        }
        value
    }

    pub fn any_expression(&mut self) -> Value {
        let depth = self.pick(&[1, 1, 2, 2, 3]);
        self.expression(depth)
    }

    pub fn leaf(&mut self) -> Value {
        let (values, places) = (self.scope.values.len(), self.scope.places.len());
        if values + places == 0 || self.chance(4) {
            let ty = self.any_type();
            return self.constant(ty);
        }
        if values == 0 || (places > 0 && self.chance(40)) {
            return self.place().value;
        }
        let first = if self.chance(50) { values.saturating_sub(3) } else { 0 };
        self.scope.values[self.random.usize(first..values)].clone()
    }

    pub fn constant(&mut self, ty: Integer) -> Value {
        let power = 1_i128 << self.random.u32(..ty.bits.min(127));
        let step = self.pick(&[0, 0, -1, 1]);
        let number = match self.random.u32(..12) {
            0..4 => self.random.i128(-2..12),
            4 => self.random.i128(-130..300),
            5 | 6 => power + step,
            7 => step - power,
            8 => self.pick(&[ty.bounds().low, ty.bounds().high, -1, 127, 128, 255, 0xffff, 0x7fff_ffff, 0xffff_ffff]),
            9 | 10 if !self.constants.is_empty() => self.pick(&self.constants.clone()).wrapping_add(step),
            _ => self.random.i128(..) >> self.random.u32(128 - ty.bits..128),
        };
        self.notable(number, ty)
    }

    /// A constant that the harness should try as an input.
    pub fn notable(&mut self, number: i128, ty: Integer) -> Value {
        self.constants.push(ty.wrap(number));
        Value::constant(number, ty)
    }

    /// Something from 0 to `high`.
    pub fn index(&mut self, high: u32) -> Value {
        let value = self.expression(1);
        self.limited(&value, high)
    }

    fn limited(&mut self, value: &Value, high: u32) -> Value {
        if value.bounds.low >= 0 && value.bounds.high <= high.into() {
            return value.clone();
        }
        if (high + 1).is_power_of_two() || self.chance(50) {
            return value.masked((1 << (high + 1).ilog2()) - 1);
        }
        value.cast(value.ty.unsigned()).with(Remainder, &Value::constant((high + 1).into(), U32))
    }

    fn binary(&mut self, depth: u32) -> Value {
        let operator = self.operator();
        let left = self.expression(depth);
        let right = self.right_operand(operator, &left, depth);
        if !operator.is_shift() && self.chance(15) {
            return self.operate(operator, &right, &left);
        }
        self.operate(operator, &left, &right)
    }

    pub fn operator(&mut self) -> Operator {
        match self.favour(&Operator::ALL) {
            Divide | Remainder if self.is_plain && self.chance(80) => Add,
            operator => operator,
        }
    }

    pub fn right_operand(&mut self, operator: Operator, left: &Value, depth: u32) -> Value {
        let ty = left.ty.promoted();
        if operator.is_shift() && self.chance(if self.is_plain { 90 } else { 70 }) {
            let bits = self.pick(&[ty.bits, left.ty.bits]);
            let any = self.random.u32(..bits);
            return Value::constant(self.pick(&[any, any, any, bits - 1, bits / 2, any / 8 * 8]).into(), I32);
        }
        match self.random.u32(..10) {
            0..4 => self.constant(ty),
            // Many identities are about a value and something made from it.
            4 if left.text.len() <= REUSABLE_LENGTH => {
                let inner = self.operator();
                let operand = self.right_operand(inner, left, 0);
                self.operate(inner, left, &operand)
            }
            _ => self.expression(depth),
        }
    }

    /// The operation, changed as little as makes it defined.
    pub fn operate(&mut self, operator: Operator, left: &Value, right: &Value) -> Value {
        let ty = operator.result_type(left, right);
        let right = &if operator.is_shift() { self.limited(right, ty.bits - 1) } else { right.clone() };
        if let Some(plain) = left.apply(operator, right) {
            return plain;
        }
        if matches!(operator, Divide | Remainder) {
            return self.guarded_division(operator, left, right);
        }
        if self.chance(60) {
            let room = if matches!(operator, Add | Subtract) { ty.bits - 1 } else { ty.bits / 2 };
            let (left, right) = (self.narrowed(left, room), self.narrowed(right, room));
            if let Some(narrow) = left.apply(operator, &right) {
                return narrow;
            }
        }
        let right = if operator.is_shift() { right.clone() } else { right.cast(ty.unsigned()) };
        left.cast(ty.unsigned()).with(operator, &right).cast(ty)
    }

    fn guarded_division(&mut self, operator: Operator, left: &Value, right: &Value) -> Value {
        let ty = left.ty.common(right.ty);
        if self.chance(40) {
            let mask = self.pick(&[3, 15, 255, 0xffff]);
            return left.with(operator, &right.masked(mask).with(Add, &Value::constant(1, I32)));
        }
        let mut is_undefined = format!("{right} == 0");
        if ty.is_signed {
            let (least, minus_one) = (Value::constant(ty.bounds().low, ty), Value::constant(-1, ty));
            is_undefined += &format!(" || ({left} == {least} && {right} == {minus_one})");
        }
        let text = format!("(({ty})({is_undefined} ? {} : {left} {} {right}))", left.cast(ty), operator.symbol());
        Value { is_stable: left.is_stable && right.is_stable, ..Value::varying(text, ty) }
    }

    /// A value of the same type that fits a signed number of so many bits.
    pub fn narrowed(&mut self, value: &Value, bits: u32) -> Value {
        if bits < 2 || value.bounds.fits(Integer::standard(bits, true)) {
            return value.clone();
        }
        let ty = value.ty.promoted();
        let bits = bits.min(ty.bits - 1).max(1);
        let largest = Value::constant((1 << (bits - 1)) - 1, ty);
        let smaller: Vec<Integer> = UP_TO_64_BITS.into_iter().filter(|smaller| smaller.bits < bits).collect();
        match self.random.u32(..4) {
            0 | 1 if !smaller.is_empty() => value.cast(self.pick(&smaller)).cast(ty),
            2 if ty.is_signed => value.with(ShiftRight, &Value::constant((ty.bits - bits).into(), I32)),
            _ => value.with(And, &largest),
        }
    }

    fn conversion(&mut self, depth: u32) -> Value {
        let ty = if self.chance(70) { self.any_type() } else { self.pick(&UP_TO_64_BITS) };
        self.expression(depth).cast(ty)
    }

    fn unary(&mut self, depth: u32) -> Value {
        let operand = self.expression(depth);
        let ty = operand.ty.promoted();
        let zero = Value::constant(0, ty);
        match (self.random.u32(..5), zero.apply(Subtract, &operand)) {
            (0, _) => Value::truth(format!("(!{operand})")),
            (1, Some(negated)) => Value { text: format!("(-{operand})"), ..negated },
            (2, Some(negated)) => {
                let text = format!("({operand} < 0 ? -{operand} : {operand})");
                Value { text, bounds: negated.bounds.union(operand.bounds), ..negated }
            }
            (1 | 2, None) => self.operate(Subtract, &zero, &operand),
            _ => Value { is_stable: operand.is_stable, ..Value::varying(format!("(~{operand})"), ty) },
        }
    }

    fn selection(&mut self, depth: u32) -> Value {
        let condition = self.condition(depth.min(1));
        let depth = if self.is_plain { depth / 2 } else { depth };
        let [chosen, other] = [&condition.if_true, &condition.if_false].map(|facts| {
            self.scoped(|writer| {
                writer.assume(facts);
                let ty = writer.any_type();
                if writer.chance(25) { writer.constant(ty) } else { writer.expression(depth) }
            })
        });
        select(&condition.text, &chosen, &other)
    }

    /// A minimum or a maximum.
    fn extreme(&mut self, depth: u32) -> Value {
        let left = self.expression(depth.min(1));
        let right = self.right_operand(Add, &left, depth.min(1));
        let relation = self.pick(&["<", ">", "<=", ">="]);
        select(&format!("{left} {relation} {right}"), &left, &right)
    }

    fn clamped(&mut self, depth: u32) -> Value {
        let value = self.expression(depth.min(2));
        let value = value.cast(if value.ty.bits > 32 { I64 } else { I32 });
        let (low, high) = self.pick(&[(0, 255), (-128, 127), (-32768, 32767), (0, 65535), (0, 1023), (16, 235)]);
        let text = if low == 0 && self.chance(40) {
            format!("({value} & ~{high} ? (~{value} >> {}) & {high} : {value})", value.ty.bits - 1)
        } else {
            format!("({value} < {low} ? {low} : {value} > {high} ? {high} : {value})")
        };
        Value { text, ..value }.within(low, high)
    }

    fn rotation(&mut self, depth: u32) -> Value {
        let ty = self.pick(&[U8, U16, U32, U32, U64, U64]);
        let value = self.expression(depth.min(1)).cast(ty);
        let last = ty.bits - 1;
        let count = self.right_operand(ShiftLeft, &value, 0).cast(U32);
        let (one_way, other_way) = self.pick(&[("<<", ">>"), (">>", "<<")]);
        let join = self.pick(&["|", "|", "^", "+"]);
        let halves = format!("({value} {one_way} ({count} & {last})) {join} ({value} {other_way} (-{count} & {last}))");
        Value::varying(format!("(({ty})({halves}))"), ty)
    }

    fn bit_builtin(&mut self, depth: u32) -> Value {
        let (ty, suffix) = self.pick(&[(U32, ""), (U64, "ll")]);
        let value = self.expression(depth.min(1)).cast(ty);
        let text = match self.pick(&["clz", "ctz", "popcount", "parity", "ffs", "clrsb", "bswap"]) {
            "bswap" => {
                let swapped = self.pick(&[U16, ty]);
                return Value::varying(format!("(({swapped})__builtin_bswap{}({value}))", swapped.bits), swapped);
            }
            name @ ("clz" | "ctz") if self.chance(50) => format!("__builtin_{name}{suffix}({value} | 16)"),
            name @ ("clz" | "ctz") => format!("({value} ? __builtin_{name}{suffix}({value}) : {})", ty.bits),
            name => format!("__builtin_{name}{suffix}({value})"),
        };
        Value::varying(text, I32).within(0, ty.bits.into())
    }

    fn high_product(&mut self, depth: u32) -> Value {
        let (half, is_signed) = (self.pick(&[16, 32, 64]), self.chance(50));
        let (narrow, wide) = (Integer::standard(half, is_signed), Integer::standard(2 * half, is_signed));
        let left = self.expression(depth).cast(narrow);
        let right = self.right_operand(Multiply, &left, 0).cast(narrow);
        let product = self.operate(Multiply, &left.cast(wide), &right.cast(wide));
        self.operate(ShiftRight, &product, &Value::constant(half.into(), I32)).cast(narrow)
    }

    fn lookup(&mut self, _: u32) -> Value {
        let (ty, length, table) = (self.any_type(), self.random.u32(2..=16), self.global_name("table"));
        let elements = self.list(length, |writer| writer.constant(ty).text);
        let qualifier = self.pick(&["const ", ""]);
        self.declare(format!("static {qualifier}{ty} {table}[] = {{ {elements} }};"));
        let index = self.index(length - 1);
        Value::varying(format!("{table}[{index}]"), ty)
    }

    /// What bit-manipulation instructions and bit-field extraction are made from.
    fn bit_trick(&mut self, depth: u32) -> Value {
        let ty = self.pick(&[U32, U32, U64, U64, U128]);
        let (value, other) = (self.expression(depth.min(1)).cast(ty), self.leaf().cast(ty));
        let count = self.right_operand(ShiftLeft, &value, 0);
        let count = self.limited(&count, ty.bits - 1);
        let bit = format!("(({ty})1 << {count})");
        let text = self.pick(&[
            format!("{value} & ({value} - 1)"),
            format!("{value} & -{value}"),
            format!("{value} ^ ({value} - 1)"),
            format!("{value} & ~{other}"),
            format!("{value} & ({bit} - 1)"),
            format!("{value} | {bit}"),
            format!("{value} & ~{bit}"),
            format!("({value} & {bit}) != 0"),
            format!("{value} >> {count} & 1"),
            format!("(i{0})({value} << {count}) >> {count}", ty.bits),
            format!("({value} + {bit} - 1) & -{bit}"),
            format!("{value} + {other} < {value}"),
            format!("({value} & -({ty})({other} & 1)) | ({other} & (({other} & 1) - 1))"),
            format!("{value} << {count} | {other} >> 1 >> ({} - {count})", ty.bits - 1),
        ]);
        Value::varying(format!("(({ty})({text}))"), ty)
    }
}

fn select(condition: &str, chosen: &Value, other: &Value) -> Value {
    let ty = chosen.ty.common(other.ty);
    let bounds = chosen.bounds.converted(ty).union(other.bounds.converted(ty));
    Value { text: format!("({condition} ? {chosen} : {other})"), ty, bounds, is_stable: false }
}
