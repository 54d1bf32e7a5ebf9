//! Attributes, redeclarations, `setjmp`, VLAs, label addresses and `asm`, over random control flow.

mod assembly;
mod callees;
mod endless;
mod frames;
mod graph;
mod interpreter;
mod jumps;

use crate::writer::Writer;
use callees::Callee;
use std::rc::Rc;

pub fn write(writer: &mut Writer) {
    if writer.chance(6) {
        return endless::write(writer);
    }
    let callees: Vec<Callee> = (0..writer.random.u32(1..=3)).map(|_| Callee::declare(writer)).collect();
    let parameters = writer.integer_parameters(4);
    writer.entry(parameters, |writer, name| {
        let most = writer.pick(&[2, 3, 4, 16]);
        writer.variables(most);
        writer.scope.special = Some(Rc::new(move |writer, depth| statement(writer, &callees, depth)));
        writer.statements(3, 1);
        match writer.random.u32(..10) {
            0..5 => graph::write(writer, name),
            5 => interpreter::write(writer),
            _ => writer.statements(4, 2),
        }
        if writer.chance(6) {
            jumps::continuation(writer);
        }
        writer.return_everything();
    });
}

fn statement(writer: &mut Writer, callees: &[Callee], depth: u32) {
    match writer.favour(&["call", "call", "call", "call", "asm", "asm", "frame", "variadic", "setjmp"]) {
        "asm" => assembly::statement(writer),
        "frame" if depth > 0 => frames::scope(writer, depth - 1),
        "variadic" => frames::variadic_call(writer),
        "setjmp" if depth > 0 => jumps::region(writer, depth - 1),
        _ => writer.pick(callees).call(writer),
    }
}
