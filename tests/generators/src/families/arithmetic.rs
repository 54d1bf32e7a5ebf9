//! Integer arithmetic behind range tests.

use crate::writer::Writer;
use crate::writer::integer::U64;

pub fn write(writer: &mut Writer) {
    match writer.random.u32(..20) {
        0..10 => behind_tests(writer),
        10 => under_pressure(writer),
        _ => mixed_statements(writer),
    }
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
