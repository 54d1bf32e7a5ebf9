//! Integer arithmetic behind range tests.

use crate::writer::integer::{U64, UP_TO_64_BITS};
use crate::writer::{Parameter, Place, Writer};

pub fn write(writer: &mut Writer) {
    match writer.random.u32(..20) {
        0..7 => behind_tests(writer),
        7..10 => expressions(writer),
        10 => under_pressure(writer),
        11..14 => in_memory(writer),
        _ => mixed_statements(writer),
    }
}

/// Bare expressions, some of constants alone, for the front end and the algebraic rules.
pub fn expressions(writer: &mut Writer) {
    let parameters = writer.integer_parameters(2);
    writer.entry(parameters, |writer, _| {
        for _ in 0..8 {
            writer.scoped(|writer| {
                if writer.chance(20) {
                    writer.scope.values.clear();
                }
                writer.observation();
            });
        }
        writer.return_everything();
    });
}

/// Operands and results in memory, where instructions can take them directly.
fn in_memory(writer: &mut Writer) {
    writer.uses_arrays = true;
    let mut parameters = writer.integer_parameters(3);
    let pointers = ["p", "q"].map(|name| (name, writer.pick(&UP_TO_64_BITS)));
    for (name, ty) in pointers {
        let argument = format!("({ty} *)array{} + 8 + {} % 3", ty.bits, writer.input());
        parameters.push(Parameter { declaration: format!("{ty} *{name}"), argument, value: None });
        writer.types.push(ty);
    }
    writer.entry(parameters, |writer, _| {
        for (name, ty) in pointers {
            let (index, offset) = (writer.index(15), writer.random.i32(-8..8));
            for index in ["0".to_owned(), offset.to_string(), format!("(int){index} + {offset}")] {
                writer.scope.places.push(Place::new(format!("{name}[{index}]"), ty));
            }
        }
        writer.statements(6, 2);
        writer.return_everything();
    });
}

/// Each test narrows what is known, and each result is computed from just that.
fn behind_tests(writer: &mut Writer) {
    let parameters = writer.integer_parameters(2);
    writer.entry(parameters, |writer, _| {
        for _ in 0..writer.random.u32(1..=4) {
            if writer.chance(30) {
                writer.definition();
            }
            writer.conditional_exit();
        }
        let result = writer.any_expression().cast(U64);
        writer.line(format!("return {result};"));
    });
}

pub fn mixed_statements(writer: &mut Writer) {
    let parameters = writer.integer_parameters(4);
    writer.entry(parameters, |writer, _| {
        writer.variables(3);
        writer.statements(5, 2);
        writer.return_everything();
    });
}

/// More variables than there are registers, all live through loops and calls.
fn under_pressure(writer: &mut Writer) {
    let parameters = writer.integer_parameters(10);
    writer.entry(parameters, |writer, _| {
        for _ in 0..8 {
            writer.variables(4);
        }
        for _ in 0..3 {
            writer.counted_loop(1);
            writer.statements(8, 1);
        }
        writer.return_everything();
    });
}
