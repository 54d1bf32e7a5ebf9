//! Floating-point expressions whose results IEEE 754 fixes. The sign and payload of a NaN never reach a result.

use crate::writer::Writer;
use crate::writer::integer::{I32, Integer};
use crate::writer::value::Value;
use std::fmt;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Real {
    F16,
    F32,
    F64,
    X87,
    F128,
}

impl Real {
    /// What the names of its library functions end with, if every target has them.
    fn suffix(self) -> Option<&'static str> {
        match self {
            Real::F32 => Some("f"),
            Real::F64 => Some(""),
            Real::X87 => Some("l"),
            Real::F16 | Real::F128 => None,
        }
    }

    pub fn constant(self, writer: &mut Writer) -> String {
        let common = ["0.0", "-0.0", "1.0", "-1.0", "2.0", "0.5", "3.0", "0.1", "-2.5", "255.0", "4.0"];
        let rare = ["0x1p31", "0x1p63", "0x1p-126", "1e30", "0x1p-1022", "__builtin_inf()", "__builtin_nan(\"\")"];
        let number = if writer.chance(85) { writer.pick(&common) } else { writer.pick(&rare) };
        format!("(({self}){number})")
    }
}

impl fmt::Display for Real {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(["_Float16", "f32", "f64", "long double", "f128"][*self as usize])
    }
}

/// The floating-point things in scope.
#[derive(Clone)]
pub struct Reals {
    pub types: Vec<Real>,
    pub readable: Vec<(String, Real)>,
    pub variables: Vec<(String, Real)>,
}

impl Reals {
    pub fn new(types: Vec<Real>) -> Reals {
        Reals { types, readable: Vec::new(), variables: Vec::new() }
    }

    pub fn add_variable(&mut self, writer: &mut Writer) {
        let (ty, name) = (writer.pick(&self.types), writer.local_name("y"));
        let value = self.expression(writer, ty, 1);
        let qualifier = if !writer.is_plain && writer.chance(5) { "volatile " } else { "" };
        writer.line(format!("{qualifier}{ty} {name} = {value};"));
        self.readable.push((name.clone(), ty));
        self.variables.push((name, ty));
    }

    pub fn observe_variables(&self, writer: &mut Writer) {
        for (name, ty) in &self.variables {
            writer.line(format!("observe_double({name});"));
            if matches!(ty, Real::X87 | Real::F128) {
                writer.line(format!("observe_double({name} - (f64){name});"));
            }
        }
    }

    pub fn statement(&self, writer: &mut Writer, depth: u32) {
        let (name, ty) = writer.pick(&self.variables);
        match writer.random.u32(..10) {
            0 | 1 => {
                let (place, value) = (writer.place(), self.integer(writer));
                writer.line(format!("{} = {value};", place.text));
            }
            2 | 3 if depth > 0 => {
                let test = self.test(writer, 1);
                writer.block(format!("if {test}"), |writer| writer.statements(2, depth - 1));
                if writer.chance(40) {
                    writer.block("else", |writer| writer.statements(2, depth - 1));
                }
            }
            5 if writer.chance(40) => {
                let subject = writer.index(7);
                let cases: Vec<String> =
                    (0..6).map(|at| format!("case {at}: {name} = {}; break;", ty.constant(writer))).collect();
                writer.line(format!("switch ((int){subject}) {{ {} }}", cases.join(" ")));
            }
            4 => {
                let call = self.call(writer, ty);
                writer.line(format!("{name} = {call};"));
            }
            _ => {
                let (operator, value) =
                    (writer.pick(&["", "", "", "+", "-", "*", "/"]), self.expression(writer, ty, 2));
                writer.line(format!("{name} {operator}= {value};"));
            }
        }
    }

    fn call(&self, writer: &mut Writer, result: Real) -> String {
        let (name, linkage, most) = (writer.global_name("real"), writer.linkage(), writer.pick(&[2, 11]));
        let mut inner = Reals::new(self.types.clone());
        inner.readable =
            (0..writer.random.u32(1..=most)).map(|at| (format!("p{at}"), writer.pick(&self.types))).collect();
        let declarations: Vec<String> = inner.readable.iter().map(|(name, ty)| format!("{ty} {name}")).collect();
        writer.function(format!("{linkage} {result} {name}({})", declarations.join(", ")), |writer| {
            let value = inner.expression(writer, result, 2);
            writer.line(format!("return {value};"));
        });
        let arguments: Vec<String> = inner.readable.iter().map(|&(_, ty)| self.expression(writer, ty, 0)).collect();
        format!("{name}({})", arguments.join(", "))
    }

    pub fn expression(&self, writer: &mut Writer, ty: Real, depth: u32) -> String {
        if depth == 0 || writer.chance(10) {
            if self.readable.is_empty() || writer.chance(20) {
                return ty.constant(writer);
            }
            let (text, its_type) = writer.pick(&self.readable);
            return if its_type == ty { text } else { format!("(({ty}){text})") };
        }
        let (left, right) = (self.expression(writer, ty, depth - 1), self.expression(writer, ty, depth - 1));
        let forms = ["+", "-", "*", "/", "+", "*", "negate", "select", "extreme", "convert", "integer", "function"];
        let text = match (writer.favour(&forms), ty.suffix()) {
            ("function", Some(suffix)) => library_call(writer, suffix, &left, &right),
            ("negate" | "function", _) => format!("-{left}"),
            ("select", _) => {
                let test = if writer.chance(70) { self.test(writer, depth - 1).text } else { writer.condition(0).text };
                format!("{test} ? {left} : {right}")
            }
            ("extreme", _) => format!("{left} {} {right} ? {left} : {right}", writer.pick(&["<", ">", "<=", ">="])),
            ("convert", _) => {
                let other = writer.pick(&[&self.types[..], &[Real::F32, Real::F64]].concat());
                return format!("(({ty}){})", self.expression(writer, other, depth - 1));
            }
            ("integer", _) => return format!("(({ty}){})", writer.expression(1)),
            (operator, _) => format!("{left} {operator} {right}"),
        };
        // Without the cast, a compiler may keep excess precision.
        if ty == Real::F16 { format!("(({ty})({text}))") } else { format!("({text})") }
    }

    pub fn test(&self, writer: &mut Writer, depth: u32) -> Value {
        let ty = writer.pick(&self.types);
        let (left, right) = (self.expression(writer, ty, depth), self.expression(writer, ty, 0));
        let quiet = ["isless", "islessequal", "isgreater", "isgreaterequal", "islessgreater", "isunordered"];
        let text = match writer.random.u32(..12) {
            0 => format!("__builtin_{}({left}, {right})", writer.pick(&quiet)),
            1 => format!("__builtin_{}({left}) != 0", writer.pick(&["isnan", "isinf", "isfinite", "isnormal"])),
            2 if ty.suffix().is_some() => format!("{left} == {left} && __builtin_signbit({left})"),
            3 => format!("!{}", self.test(writer, depth)),
            4 => format!("{} {} {}", self.test(writer, 0), writer.pick(&["&&", "||", "&", "|"]), self.test(writer, 0)),
            _ => format!("{left} {} {right}", writer.pick(&["<", "<=", ">", ">=", "==", "!="])),
        };
        Value::truth(format!("({text})"))
    }

    /// A comparison, or a conversion behind a test of its range.
    pub fn integer(&self, writer: &mut Writer) -> Value {
        if writer.chance(50) {
            let depth = writer.random.u32(..2);
            return self.test(writer, depth);
        }
        let (from, ty) = (writer.pick(&self.types), writer.any_type());
        let Integer { bits, is_signed, .. } = ty;
        let real = self.expression(writer, from, 1);
        let fits = if is_signed {
            format!("{real} >= -0x1p{0} && {real} < 0x1p{0}", bits - 1)
        } else {
            format!("{real} > -1 && {real} < 0x1p{bits}")
        };
        Value::varying(format!("({fits} ? ({ty}){real} : 1)"), ty.common(I32))
    }
}

fn library_call(writer: &mut Writer, suffix: &str, left: &str, right: &str) -> String {
    match writer.pick(&["fabs", "fabs", "sqrt", "floor", "ceil", "trunc", "rint", "copysign"]) {
        "copysign" => format!("{right} == {right} ? __builtin_copysign{suffix}({left}, {right}) : {left}"),
        name => format!("__builtin_{name}{suffix}({left})"),
    }
}
