//! The arithmetic of pixels and samples, spelled as people spell it.

use crate::writer::Writer;

/// An expression of type `i32` or `i64`, with its bounds.
#[derive(Clone)]
pub struct Number {
    pub text: String,
    pub low: i128,
    pub high: i128,
}

/// What expressions are made from.
#[derive(Clone, Default)]
pub struct Operands {
    pub integers: Vec<Number>,
    pub reals: Vec<String>,
}

/// The bounds of a type such as `u16`.
pub fn limits(ty: &str) -> (i128, i128) {
    let bits: u32 = ty[1..].parse().expect("a type is a letter and its width");
    if ty.starts_with('u') && bits < 64 { (0, (1 << bits) - 1) } else { (-1 << (bits - 1), (1 << (bits - 1)) - 1) }
}

impl Number {
    pub fn new(text: String, (low, high): (i128, i128)) -> Number {
        Number { text, low, high }
    }

    /// Any expression, converted to a type and promoted again.
    pub fn of_type(text: &str, ty: &str) -> Number {
        let promotion = if matches!(ty, "u32" | "u64") { "(i64)" } else { "" };
        Number::new(format!("{promotion}({ty}){text}"), limits(ty))
    }

    fn constant(number: i128) -> Number {
        Number::new(format!("({number})"), (number, number))
    }

    fn fits(&self, ty: &str) -> bool {
        limits(ty).0 <= self.low && self.high <= limits(ty).1
    }

    /// A sum, difference or product, which wraps only if it must.
    fn join(&self, writer: &mut Writer, operator: char, other: &Number) -> Number {
        let corners = [(self.low, other.low), (self.low, other.high), (self.high, other.low), (self.high, other.high)];
        let results = corners.map(|(a, b)| match operator {
            '+' => a + b,
            '-' => a - b,
            _ => a * b,
        });
        let bounds = (results.into_iter().min().unwrap_or(0), results.into_iter().max().unwrap_or(0));
        let (a, b, plain) = (&self.text, &other.text, Number::new(String::new(), bounds));
        match (plain.fits("i32"), self.fits("i32") && other.fits("i32") && writer.chance(75)) {
            (true, _) => Number::new(format!("({a} {operator} {b})"), bounds),
            (_, true) => Number::of_type(&format!("((u32){a} {operator} (u32){b})"), "i32"),
            _ if plain.fits("i64") => Number::new(format!("((i64){a} {operator} {b})"), bounds),
            _ => Number::of_type(&format!("((u64){a} {operator} (u64){b})"), "i64"),
        }
    }

    fn shifted(&self, amount: u32) -> Number {
        Number::new(format!("({} >> {amount})", self.text), (self.low >> amount, self.high >> amount))
    }

    /// Keeps it within the bounds of a type, or nearly those.
    pub fn clamped(&self, writer: &mut Writer, ty: &str) -> Number {
        let (least, most) = limits(if ty.len() == 2 || ty.ends_with("16") { ty } else { "i16" });
        let (least, most) = (least + writer.pick(&[0, 0, 0, 0, 1, -1]), most + writer.pick(&[0, 0, 0, 0, 1, -1]));
        let (name, [below, above]) = (writer.local_name("c"), writer.pick(&[["<", ">"], ["<", ">"], ["<=", ">="]]));
        let choice = match writer.random.u32(..4) {
            0 => format!("{name} {below} {least} ? {least} : {name} {above} {most} ? {most} : {name}"),
            1 => {
                format!("{name} {above} {most} ? ({ty}){most} : {name} {below} {least} ? ({ty}){least} : ({ty}){name}")
            }
            2 if self.low >= least => format!("{name} {below} {most} ? {name} : {most}"),
            _ => format!(
                "if ({name} {above} {most}) {name} = {most}; if ({name} {below} {least}) {name} = {least}; {name}"
            ),
        };
        let text = format!("({{ __auto_type {name} = +{}; {choice}; }})", self.text);
        if choice.contains(ty) { Number::of_type(&text, ty) } else { Number::new(text, (least, most)) }
    }
}

impl Operands {
    pub fn integer(&self, writer: &mut Writer, depth: u32) -> Number {
        if depth == 0 {
            return match writer.random.u32(..12) {
                0 | 1 if !self.reals.is_empty() => self.rounded(writer),
                2 => Number::constant(
                    writer.pick(&[1, 2, 3, 77, 127, 128, 255, 256, 298, -100, 0x4000, 0x7fff, -0x8000]),
                ),
                _ => writer.pick(&self.integers),
            };
        }
        let (lesser, narrow) = (writer.random.u32(..depth), writer.pick(&["u8", "i8", "i16", "u16"]));
        let (a, b) = (self.integer(writer, depth - 1), self.integer(writer, lesser));
        let (x, y, either) = (&a.text, &b.text, (a.low.min(b.low), a.high.max(b.high)));
        let (signed, unsigned) = if a.fits("i32") && b.fits("i32") { ("i32", "u32") } else { ("i64", "u64") };
        let divisor = writer.pick(&[2, 3, 4, 7, 9, 10, 16, 100, 255, 1000, 32767, 65535, 0x7fff_ffff]);
        let amount = writer.pick(&[1, 1, 2, 4, 7, 8, 12, 15, 16, 17, 24, 31]);
        let reach = a.high.max(-a.low).max(b.high).max(-b.low);
        match writer.favour(&(0..20).collect::<Vec<_>>()) {
            0..4 => {
                let operator = writer.pick(&['+', '+', '-', '*']);
                a.join(writer, operator, &b)
            }
            4 => {
                let amount = writer.pick(&[8, 15, 16, 16, 18]);
                let rounding = Number::constant(writer.pick(&[0, 1 << (amount - 1)]));
                a.join(writer, '*', &b).join(writer, '+', &rounding).shifted(amount)
            }
            5 => {
                let rounding = Number::constant(writer.pick(&[0, 1, 1, 2]));
                a.join(writer, '+', &b).join(writer, '+', &rounding).shifted(1)
            }
            6 => a.shifted(amount),
            7 => {
                let operator = writer.pick(&['+', '-', '*']);
                a.join(writer, operator, &b).clamped(writer, narrow)
            }
            8 => Number::new(format!("({x} {} {y} ? {x} : {y})", writer.pick(&["<", ">", "<="])), either),
            9 if reach < 1 << 30 => {
                let forms = [
                    format!("__builtin_abs({x} - {y})"),
                    format!("({x} > {y} ? {x} - {y} : {y} - {x})"),
                    format!("({x} > {y} ? {x} - {y} : 0)"),
                ];
                Number::new(writer.pick(&forms), (0, (a.high - b.low).max(b.high - a.low).max(0)))
            }
            10 => Number::new(format!("({x} / {divisor})"), (a.low / divisor, a.high / divisor)),
            11 => Number::new(format!("({x} % {divisor})"), (1 - divisor, divisor - 1)),
            12 => Number::of_type(&format!("(({unsigned}){x} {} {divisor})", writer.pick(&["/", "%"])), signed),
            13 => Number::of_type(&format!("({x} {} {y})", writer.pick(&["&", "|", "^"])), signed),
            14 => {
                let count = writer.pick(&[amount.to_string(), format!("({y} & 7)"), format!("({y} & 31)")]);
                Number::of_type(&format!("(({unsigned}){x} {} {count})", writer.pick(&["<<", ">>"])), signed)
            }
            15 => Number::new(format!("({x} >> ({y} & {}))", writer.pick(&[3, 15, 31])), (a.low.min(0), a.high.max(0))),
            16 => Number::of_type(x, narrow),
            17 => Number::of_type(
                &writer.pick(&[format!("__builtin_bswap32({x})"), format!("((u32){x} << 5 | (u32){x} >> 27)")]),
                "i32",
            ),
            18 => Number::new(self.condition(writer, 1), (0, 1)),
            _ => Number::new(format!("({} ? {x} : {y})", self.condition(writer, 1)), either),
        }
    }

    fn rounded(&self, writer: &mut Writer) -> Number {
        let (real, bound) = (writer.pick(&self.reals), writer.pick(&[127, 32767, 1 << 20]));
        let forms = [
            format!("(i32)({real} < {bound} ? {real} > -{bound} ? {real} : -{bound} : {bound})"),
            format!("({real} < {bound} && {real} > -{bound} ? (i32){real} : 0)"),
        ];
        Number::new(writer.pick(&forms), (-bound, bound))
    }

    pub fn real(&self, writer: &mut Writer, ty: &str, depth: u32) -> String {
        if depth == 0 {
            return match writer.random.u32(..8) {
                0 => format!("({ty}){}", writer.pick(&["0.5", "3", "-0.7", "0"])),
                2.. if !self.reals.is_empty() => format!("({ty}){}", writer.pick(&self.reals)),
                _ => format!("({ty}){}", writer.pick(&self.integers).text),
            };
        }
        let lesser = writer.random.u32(..depth);
        let (a, b) = (self.real(writer, ty, depth - 1), self.real(writer, ty, lesser));
        match writer.random.u32(..12) {
            0 => format!("({a} {} {b} ? {a} : {b})", writer.pick(&["<", ">", ">="])),
            1 => format!("({} ? {a} : {b})", self.condition(writer, 0)),
            2 => format!("({b} != 0 ? {a} / {b} : 0)"),
            3 => format!("({ty})__builtin_fabs{}({a})", if ty == "f32" { "f" } else { "" }),
            _ => format!("({a} {} {b})", writer.pick(&["+", "-", "*", "*"])),
        }
    }

    pub fn condition(&self, writer: &mut Writer, depth: u32) -> String {
        if depth > 0 && writer.chance(30) {
            let operator = writer.pick(&["&&", "||", "&", "|", "!="]);
            return format!("({} {operator} {})", self.condition(writer, depth - 1), self.condition(writer, 0));
        }
        let relation = writer.pick(&["<", ">", "<=", ">=", "==", "!="]);
        if !self.reals.is_empty() && writer.chance(60) {
            let other = writer.pick(&self.reals);
            return format!("({} {relation} {})", writer.pick(&self.reals), writer.pick(&["0", &other]));
        }
        let (a, b, cast) = (self.integer(writer, 0), self.integer(writer, 0), writer.pick(&["", "", "", "(u32)"]));
        format!("({cast}{} {relation} {cast}{})", a.text, b.text)
    }
}
