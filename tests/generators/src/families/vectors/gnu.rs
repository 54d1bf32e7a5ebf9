//! Vectors made with `vector_size`, of 2 to 64 bytes.

use crate::families::floats::Real;
use crate::writer::Writer;
use crate::writer::integer::{I32, I64, Integer, UP_TO_64_BITS};
use std::fmt;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Vector {
    /// For floating point, the signed integer of the same size.
    lane: Integer,
    is_real: bool,
    lanes: u32,
}

impl Vector {
    fn random(writer: &mut Writer) -> Vector {
        let is_real = writer.chance(30);
        let lane = if is_real { writer.pick(&[I32, I32, I64]) } else { writer.pick(&UP_TO_64_BITS) };
        let bits = writer.pick(&[128, 128, 128, 128, 128, 256, 256, 64, 64, 32, 512]);
        Vector { lane, is_real, lanes: (bits / lane.bits).max(2) }
    }

    fn bits(self) -> u32 {
        self.lane.bits * self.lanes
    }

    fn integers(self) -> Vector {
        Vector { is_real: false, ..self }
    }

    fn unsigned(self) -> Vector {
        Vector { lane: self.lane.unsigned(), ..self.integers() }
    }

    fn lane_type(self) -> String {
        if self.is_real { format!("f{}", self.lane.bits) } else { self.lane.to_string() }
    }

    fn scalar(self, writer: &mut Writer) -> String {
        match writer.chance(50) {
            true if self.is_real => format!("({}){}", self.lane_type(), Real::F32.constant(writer)),
            true => writer.constant(self.lane).text,
            false => format!("({}){}", self.lane_type(), writer.leaf()),
        }
    }

    /// An object of this type in the harness's arrays, at any alignment that its lanes allow.
    fn in_memory(self, writer: &mut Writer) -> String {
        let (name, index) = (writer.global_name("unaligned"), writer.index(15));
        writer.declare(format!("typedef {self} {name} __attribute__((aligned(1), may_alias));"));
        let array = match (self.is_real, self.lane.bits) {
            (true, 32) => "floats".to_owned(),
            (true, _) => "doubles".to_owned(),
            (false, bits) => format!("array{bits}"),
        };
        format!("(*({name} *)({array} + {index}))")
    }
}

impl fmt::Display for Vector {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}x{}", self.lane_type(), self.lanes)
    }
}

#[derive(Clone)]
struct Variables(Vec<(String, Vector)>);

pub fn write(writer: &mut Writer) {
    let first = Vector::random(writer);
    let other = Vector::random(writer);
    let same_size = Vector { lanes: (first.bits() / other.lane.bits).max(2), ..other };
    let same_count = Vector { lanes: first.lanes.min(512 / other.lane.bits), ..other };
    let types = [first, first, first, writer.pick(&[same_size, same_count])];
    let parameters = writer.integer_parameters(3);
    writer.entry(parameters, |writer, _| {
        writer.variables(2);
        let mut variables = Variables(Vec::new());
        let count = if first.bits() == 128 && writer.chance(10) { 20 } else { writer.random.u32(2..=4) };
        for _ in 0..count {
            let (ty, name) = (writer.pick(&types), writer.local_name("w"));
            let value = ty.in_memory(writer);
            writer.line(format!("{ty} {name} = {value};"));
            variables.0.push((name, ty));
        }
        let shared = variables.clone();
        super::mix(writer, move |writer| shared.statement(writer));
        variables.0.iter().for_each(|(name, ty)| super::observe(writer, name, ty.is_real.then_some(ty.lanes)));
        writer.return_everything();
    });
}

impl Variables {
    fn statement(&self, writer: &mut Writer) {
        let (name, ty) = writer.pick(&self.0);
        let lane =
            if writer.chance(70) { writer.random.u32(..ty.lanes).to_string() } else { writer.index(ty.lanes - 1).text };
        let (target, value) = match writer.random.u32(..12) {
            0 => (format!("{name}[{lane}]"), ty.scalar(writer)),
            1 if !ty.is_real => (writer.place().text, format!("{name}[{lane}]")),
            // Through a copy, since the two sides of an assignment must not overlap in part (C11 6.5.16.1p3).
            2 => (ty.in_memory(writer), format!("({{ {ty} copy = {}; copy; }})", self.expression(writer, ty, 1))),
            3 => (name, self.call(writer, ty)),
            _ => (name, self.expression(writer, ty, 2)),
        };
        writer.line(format!("{target} = {value};"));
    }

    fn call(&self, writer: &mut Writer, ty: Vector) -> String {
        let (name, linkage) = (writer.global_name("vector"), writer.linkage());
        let inner = Variables((0..writer.pick(&[1, 2, 2, 10])).map(|at| (format!("p{at}"), ty)).collect());
        let declarations: Vec<String> = inner.0.iter().map(|(name, _)| format!("{ty} {name}")).collect();
        writer.function(format!("{linkage} {ty} {name}({})", declarations.join(", ")), |writer| {
            let value = inner.expression(writer, ty, 2);
            writer.line(format!("return {value};"));
        });
        format!("{name}({})", writer.list(inner.0.len() as u32, |writer| self.leaf(writer, ty)))
    }

    fn leaf(&self, writer: &mut Writer, ty: Vector) -> String {
        let (name, its_type) = writer.pick(&self.0);
        match writer.random.u32(..12) {
            0 if ty.lanes <= 16 => format!("(({ty}){{ {} }})", writer.list(ty.lanes, |writer| ty.scalar(writer))),
            1 => format!("({} - ({ty}){{ 0 }})", ty.scalar(writer)),
            2 => ty.in_memory(writer),
            _ if its_type == ty => name,
            // The bits of a NaN are not fixed, so they must not become integers.
            _ if its_type.is_real && !ty.is_real && its_type.lanes == ty.lanes => {
                let in_range = format!("({0})({name} >= 0) & ({0})({name} < 127)", its_type.integers());
                format!("__builtin_convertvector(({its_type})(({}){name} & {in_range}), {ty})", its_type.integers())
            }
            _ if its_type.lanes == ty.lanes => format!("__builtin_convertvector({name}, {ty})"),
            _ if !its_type.is_real && !ty.is_real && its_type.bits() == ty.bits() => format!("(({ty}){name})"),
            _ => ty.in_memory(writer),
        }
    }

    fn expression(&self, writer: &mut Writer, ty: Vector, depth: u32) -> String {
        if depth == 0 || writer.chance(15) {
            return self.leaf(writer, ty);
        }
        let (left, right) = (self.expression(writer, ty, depth - 1), self.expression(writer, ty, depth - 1));
        let (integers, unsigned, last_bit) = (ty.integers(), ty.unsigned(), ty.lane.bits - 1);
        let relation = writer.pick(&["<", "<=", ">", ">=", "==", "!="]);
        let forms =
            ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "negate", "compare", "select", "shuffle", "shuffle"];
        match writer.favour(&forms) {
            "shuffle" => format!("__builtin_shufflevector({left}, {right}, {})", shuffle(writer, ty.lanes)),
            "select" => {
                let (one, other) = (self.leaf(writer, ty), self.leaf(writer, ty));
                let (left, right) = if writer.chance(50) { (&one, &other) } else { (&left, &right) };
                let mask = format!("({integers})({one} {relation} {other})");
                format!("(({ty})(({mask} & ({integers}){left}) | (~{mask} & ({integers}){right})))")
            }
            "compare" => format!("__builtin_convertvector({left} {relation} {right}, {ty})"),
            "negate" if ty.is_real => format!("(-{left})"),
            operator @ ("+" | "-" | "*" | "/") if ty.is_real => format!("({left} {operator} {right})"),
            _ if ty.is_real => format!("({left} * {})", ty.scalar(writer)),
            "negate" => format!("(({ty}){}({unsigned}){left})", writer.pick(&["-", "~"])),
            operator @ ("/" | "%") if writer.chance(50) => {
                format!("({left} {operator} {})", writer.pick(&[2, 3, 7, 8, 100]))
            }
            operator @ ("/" | "%") => format!("({left} {operator} (({right} & 63) + 1))"),
            operator @ ("<<" | ">>") => {
                let shifted = if operator == "<<" { unsigned } else { ty };
                let count = match writer.random.u32(..4) {
                    0 => format!("(({shifted}){right} & {last_bit})"),
                    1 => format!("({}){}", shifted.lane, writer.index(last_bit)),
                    _ => writer.random.u32(..=last_bit).to_string(),
                };
                format!("(({ty})(({shifted}){left} {operator} {count}))")
            }
            operator => format!("(({ty})(({unsigned}){left} {operator} ({unsigned}){right}))"),
        }
    }
}

/// Lane numbers for two operands. Back ends look for patterns, so most are one, or one lane away from one.
fn shuffle(writer: &mut Writer, lanes: u32) -> String {
    let (start, group) = (writer.random.u32(..lanes), writer.pick(&[1, 2, 4]));
    let form = writer.random.u32(..9);
    let mut numbers: Vec<u32> = (0..lanes)
        .map(|at| match form {
            0 => start,
            1 => start + at,
            2 => at ^ start,
            3 => at / (2 * group) * group + at % group + at / group % 2 * lanes + start % 2 * lanes / 2,
            4 => 2 * at + start % 2,
            5 => at + writer.random.u32(..2) * lanes,
            6 => writer.random.u32(..lanes),
            7 => (start + at) % lanes,
            _ => writer.random.u32(..2 * lanes),
        })
        .collect();
    if writer.chance(20) {
        numbers[start as usize] = writer.random.u32(..2 * lanes);
    }
    numbers.iter().map(|number| (number % (2 * lanes)).to_string()).collect::<Vec<_>>().join(", ")
}
