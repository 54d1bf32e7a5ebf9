//! Counted loops and pointers, over overlapping and unaligned arrays.

mod arrays;
mod bodies;
mod bytes;
mod grids;
mod heap;
mod pointers;
mod strings;

use super::floats::{self, Reals};
use crate::writer::integer::{I16, I32, I64, Integer, U8, U32, U64};
use crate::writer::value::Value;
use crate::writer::{Parameter, Writer};
use arrays::Array;
use bodies::Style;

/// The most times that a loop runs. With the strides and offsets below, it stays within [`arrays::REACH`].
const MOST_ITERATIONS: i128 = 70;

struct Loops {
    arrays: Vec<Array>,
    reals: Reals,
    count: Value,
    style: Style,
}

pub fn write(writer: &mut Writer) {
    match writer.random.u32(..22) {
        0..3 => return pointers::write(writer),
        3..5 => return bytes::write(writer),
        5 => return strings::write(writer),
        6 => return heap::write(writer),
        7 | 8 => return grids::write(writer),
        _ => {}
    }
    let style = writer.pick(&[Style::Dense, Style::Dense, Style::Dense, Style::Idiom, Style::Mixed, Style::Mixed]);
    writer.is_plain = style != Style::Mixed || writer.chance(30);
    let (arrays, mut parameters) = arrays::parameters(writer);
    let mut reals = Reals::new(arrays.iter().filter_map(|array| array.element.real()).collect());
    parameters.extend(writer.integer_parameters(2));
    if !reals.types.is_empty() {
        parameters.push(floats::parameter(writer, &mut reals));
    }
    let count = count(writer, &mut parameters);
    writer.entry(parameters, |writer, _| {
        writer.variables(2);
        if !reals.types.is_empty() {
            reals.add_variable(writer);
        }
        let loops = Loops { arrays, reals, count, style };
        for _ in 0..writer.pick(&[1, 1, 1, 2]) {
            loops.write_one(writer);
        }
        loops.reals.observe_variables(writer);
        writer.return_everything();
    });
}

fn count(writer: &mut Writer, parameters: &mut Vec<Parameter>) -> Value {
    if writer.chance(20) {
        return Value::constant(writer.pick(&[2, 3, 4, 7, 8, 15, 16, 17, 32, 33, 64]), I32);
    }
    let ty = writer.pick(&[I32, I32, I32, U32, I64, U64, U64, U8]);
    let value = Value::stable("n", ty).within(0, MOST_ITERATIONS);
    let argument = format!("{} % {}", writer.input(), MOST_ITERATIONS + 1);
    parameters.push(Parameter { declaration: format!("{ty} n"), argument, value: None });
    value
}

impl Loops {
    fn write_one(&self, writer: &mut Writer) {
        let ty = writer.pick(&[self.count.ty, self.count.ty, I32, I32, U32, I64, U64, U8, I16]);
        match writer.random.u32(..20) {
            0..10 => self.indexed(writer, ty),
            10..13 => self.walking(writer),
            13..15 => self.rows(writer, ty),
            15 => self.wrapping(writer),
            _ => self.unrolled(writer),
        }
    }

    fn indexed(&self, writer: &mut Writer, ty: Integer) {
        let (n, first, step) = (&self.count, writer.pick(&[0, 0, 0, 1, 3]), self.step(writer));
        let head = match writer.random.u32(..12) {
            0 => format!("for (i = {first}; i <= {n}; i += {step})"),
            1 => format!("for (i = 0; i != {n}; i++)"),
            2 => format!("for (i = {n}; i-- > {first};)"),
            3 if ty.is_signed => format!("for (i = ({ty}){n} - 1; i >= {first}; i -= {step})"),
            4 => format!("for (i = {n}; i > {first}; i--)"),
            5 => format!("for (i = {first}; i + {step} <= {n}; i += {step})"),
            6 if ty.is_signed => format!("for (i = {first}; i < ({ty}){n} - 5; i++)"),
            _ => format!("for (i = {first}; i < {n}; i += {step})"),
        };
        writer.block("", |writer| {
            writer.line(format!("{ty} i;"));
            writer.block(head, |writer| {
                writer.scope.values.push(Value::stable("i", ty).within(0, MOST_ITERATIONS));
                writer.scope.exits = vec!["break;".to_owned(), "continue;".to_owned()];
                let backwards = format!("{MOST_ITERATIONS} - i");
                let rare = writer.pick(&["i * 2", "i * 2 + 1", "i * 3", "i / 2", "i & 3", &backwards, "0"]).to_owned();
                let rare = if self.style == Style::Mixed { rare } else { "i + 2".to_owned() };
                self.body(writer, |writer, array| {
                    let index = writer.favour(&["i", "i", "i", "i", "i", "i", "i + 1", "i + 4", &rare]);
                    format!("{}[{index}]", array.name)
                });
            });
            if writer.chance(25) {
                writer.line("observe(i);");
            }
        });
    }

    fn step(&self, writer: &mut Writer) -> u32 {
        if self.style == Style::Mixed { writer.pick(&[1, 1, 2, 3, 4]) } else { 1 }
    }

    fn walking(&self, writer: &mut Writer) {
        let (n, first) = (&self.count, &self.arrays[0].name);
        let (start, step) = writer.pick(&[(0, 1), (0, 1), (0, 1), (0, 2), (MOST_ITERATIONS, -1)]);
        writer.block("", |writer| {
            for Array { name, .. } in &self.arrays {
                writer.line(format!("__typeof__({name}[0]) *at_{name} = {name} + {start};"));
            }
            writer.line(format!("{} left = {n};", n.ty));
            let end = format!("{first} + {start} + (i64){n} * {step}");
            let head = match writer.random.u32(..4) {
                0 => "while (left--)".to_owned(),
                1 => "for (; left > 0; left--)".to_owned(),
                2 => format!("while (at_{first} != {end})"),
                _ => format!("while (at_{first} {} {end})", if step > 0 { "<" } else { ">" }),
            };
            writer.block(head, |writer| {
                writer.scope.exits = vec!["break;".to_owned()];
                self.body(writer, |writer, array| format!("at_{}[{}]", array.name, writer.pick(&[0, 0, 0, 0, 1])));
                self.arrays.iter().for_each(|array| writer.line(format!("at_{} += {step};", array.name)));
            });
            if writer.chance(40) {
                writer.line(format!("observe(at_{first} - {first});"));
            }
        });
    }

    /// A block of a picture.
    fn rows(&self, writer: &mut Writer, ty: Integer) {
        let (height, width) = (writer.pick(&[2, 4, 5]), writer.pick(&["4", "8", "16", "stride"]));
        writer.block(format!("for (int row = 0, stride = {} / 2; row < {height}; row++)", self.count), |writer| {
            writer.scope.values.push(Value::stable("row", I32).within(0, height));
            writer.block(format!("for ({ty} i = 0; i < {width}; i++)"), |writer| {
                writer.scope.values.push(Value::stable("i", ty).within(0, MOST_ITERATIONS));
                let indices = ["row * stride + i", "(row + 1) * stride + i", "row * 16 + i", "i", "row", "i * 4 + row"];
                self.body(writer, |writer, array| format!("{}[{}]", array.name, writer.favour(&indices)));
            });
        });
    }

    /// The counter, or the index made from it, passes through zero.
    fn wrapping(&self, writer: &mut Writer) {
        let (ty, start, n) = (writer.pick(&[U8, U32, U64]), writer.random.u32(1..40), &self.count);
        let index = if ty == U8 { "i".to_owned() } else { format!("i + {start}") };
        writer.block(format!("for ({ty} i = -{start}; i != ({ty})((int){n} - {start}); i++)"), |writer| {
            writer.scope.values.push(Value::stable("i", ty));
            self.body(writer, |_, array| format!("{}[{index}]", array.name));
        });
    }

    /// The same statements for neighbouring elements, as people unroll them by hand.
    fn unrolled(&self, writer: &mut Writer) {
        let mut offsets: Vec<u32> = (0..writer.pick(&[2, 3, 4, 4, 8])).collect();
        if writer.chance(25) {
            writer.random.shuffle(&mut offsets);
        }
        let (head, base) = if writer.chance(50) {
            (format!("for (int i = 0; i < {}; i += {})", self.count, offsets.len()), "i + ")
        } else {
            (String::new(), "")
        };
        writer.block(head, |writer| {
            let same_choices = writer.random.clone();
            for offset in offsets {
                writer.random = same_choices.clone();
                writer.scoped(|writer| {
                    writer.scope.values.push(Value::constant(offset.into(), I32));
                    self.body(writer, |_, array| format!("{}[{base}{offset}]", array.name));
                });
            }
        });
    }
}
