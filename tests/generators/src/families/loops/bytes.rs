//! Integers read and written a byte at a time, and the library's copies, fills and comparisons, all overlapping.

use crate::writer::integer::{I32, U8, U16, U32, U64};
use crate::writer::value::Value;
use crate::writer::{Parameter, Place, Writer};
use std::rc::Rc;

pub fn write(writer: &mut Writer) {
    writer.uses_arrays = true;
    let mut parameters = writer.integer_parameters(2);
    for name in ["p", "q"] {
        let argument = format!("array8 + {} % {}", writer.input(), writer.pick(&[4, 16, 100]));
        parameters.push(Parameter { declaration: format!("u8 *{name}"), argument, value: None });
    }
    writer.entry(parameters, |writer, _| {
        writer.variables(2);
        writer.line("u8 local[160] = { 1, 2, 3 };");
        for _ in 0..2 {
            let byte = format!("{}[{}]", buffer(writer), writer.random.u32(..8));
            writer.scope.places.push(Place::new(byte, U8));
        }
        writer.scope.special = Some(Rc::new(|writer, _| statement(writer)));
        statement(writer);
        writer.statements(6, 1);
        if writer.chance(60) {
            writer.line("observe_bytes(local, sizeof local);");
        }
        writer.return_everything();
    });
}

fn buffer(writer: &mut Writer) -> &'static str {
    writer.favour(&["p", "p", "q", "local"])
}

fn address(writer: &mut Writer) -> String {
    format!("{} + {}", buffer(writer), writer.pick(&[0, 0, 1, 2, 4, 7, 8, 16]))
}

fn statement(writer: &mut Writer) {
    let (to, from) = (address(writer), address(writer));
    let size = if writer.chance(75) { writer.random.u32(..40).to_string() } else { writer.index(127).text };
    let size = writer.pick(&[&size, &size, "4", "8", "16", "64"]).to_owned();
    match writer.random.u32(..10) {
        0..3 => gather(writer),
        3..6 => scatter(writer),
        6 => writer.line(format!("__builtin_memmove({to}, {from}, {size});")),
        7 => {
            let byte = writer.pick(&["0".to_owned(), "255".to_owned(), "p[1]".to_owned()]);
            writer.line(format!("__builtin_memset({to}, {byte}, {size});"));
        }
        8 => {
            let (result, test) = (writer.place().text, writer.pick(&["== 0", "!= 0", "< 0", "> 0"]));
            writer.line(format!("{result} = __builtin_memcmp({to}, {from}, {size}) {test};"));
        }
        _ => {
            let (ty, name) = (writer.pick(&[U16, U32, U64]), writer.local_name("word"));
            let value = writer.expression(1);
            writer.line(format!("{ty} {name} = {value};"));
            let part = writer.pick(&[ty.bits / 8, ty.bits / 8, ty.bits / 8 - 1, ty.bits / 16]);
            let (to, from) = if writer.chance(50) { (to, format!("&{name}")) } else { (format!("&{name}"), from) };
            writer.line(format!("__builtin_memcpy({to}, {from}, {part});"));
            writer.scope.values.push(Value::stable(name, ty));
        }
    }
}

/// Each byte's element and shift, in either byte order, and sometimes not quite either.
fn layout(writer: &mut Writer, count: u32) -> Vec<(String, u32)> {
    let (buffer, first, is_big_endian) = (buffer(writer), writer.random.u32(..6), writer.chance(50));
    let shift = |at: u32| 8 * if is_big_endian { count - 1 - at } else { at };
    let mut bytes: Vec<(String, u32)> = (0..count).map(|at| (format!("{buffer}[{}]", first + at), shift(at))).collect();
    if writer.chance(20) {
        writer.random.shuffle(&mut bytes);
    }
    match writer.random.u32(..12) {
        0 => bytes[0].1 ^= 8,
        1 => bytes[1].0 = format!("q[{}]", first + 1),
        _ => {}
    }
    bytes
}

fn gather(writer: &mut Writer) {
    let (ty, count) = writer.pick(&[(U32, 2), (U32, 3), (U32, 4), (U32, 4), (U64, 4), (U64, 6), (U64, 8), (U64, 8)]);
    let (name, join) = (writer.local_name("word"), writer.pick(&["|", "|", "|", "+", "^"]));
    writer.line(format!("{ty} {name} = 0;"));
    for (byte, shift) in layout(writer, count) {
        let sign = if writer.chance(4) { "(i8)" } else { "" };
        writer.line(format!("{name} {join}= ({ty}){sign}{byte} << {shift};"));
        if writer.chance(5) {
            writer.assignment();
        }
    }
    writer.scope.values.push(Value::stable(&name, ty));
    let place = writer.place();
    writer.line(format!("{} ^= {name};", place.text));
}

fn scatter(writer: &mut Writer) {
    let (ty, count) = writer.pick(&[(U32, 2), (I32, 3), (U32, 4), (I32, 4), (U64, 4), (U64, 7), (U64, 8)]);
    let value = if writer.chance(30) { writer.constant(ty) } else { writer.expression(1) };
    let value = writer.define(&value, ty);
    for (byte, shift) in layout(writer, count) {
        writer.line(format!("{byte} = {value} >> {shift};"));
        if writer.chance(5) {
            writer.assignment();
        }
    }
}
