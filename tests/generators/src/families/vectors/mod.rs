//! GNU vectors and chains of x86 intrinsics.

mod gnu;
mod intrinsics;

use crate::writer::Writer;
use std::rc::Rc;

pub fn write(writer: &mut Writer) {
    writer.uses_arrays = true;
    if writer.chance(50) { gnu::write(writer) } else { intrinsics::write(writer) }
}

/// Mostly the family's own statements, among a few branches and loops.
fn mix(writer: &mut Writer, statement: impl Fn(&mut Writer) + 'static) {
    let statement = Rc::new(statement);
    let shared = statement.clone();
    writer.scope.special = Some(Rc::new(move |writer, _| shared(writer)));
    for _ in 0..writer.random.u32(2..=7) {
        match writer.random.u32(..8) {
            0 => writer.counted_loop(0),
            1 => writer.branch(0),
            _ => statement(writer),
        }
    }
}

/// Through a copy, so that the variable itself can stay in a register.
fn observe(writer: &mut Writer, name: &str, real_lanes: Option<u32>) {
    writer.block("", |writer| {
        writer.line(format!("__typeof__({name}) copy = {name};"));
        match real_lanes {
            Some(lanes) => writer.line(format!("for (int i = 0; i < {lanes}; i++) observe_double(copy[i]);")),
            None => writer.line("observe_bytes(&copy, sizeof copy);"),
        }
    });
}
