//! Complex numbers whose parts are small integers, so that every result is exact however it is computed.

use super::Real;
use crate::writer::Writer;

pub fn statement(writer: &mut Writer, part: Real) {
    let (ty, name, linkage) =
        (format!("_Complex {}", standard_name(part)), writer.global_name("complex"), writer.linkage());
    let operation =
        writer.pick(&["a + b", "a - b", "a * b", "~a * b", "-a + 2 * b", "a == b ? a : b", "a * __real__ b"]);
    writer.declare(format!("{linkage} {ty} {name}(int unused, {ty} a, {ty} b) {{ return {operation}; }}"));
    writer.block("", |writer| {
        for variable in ["z", "w"] {
            let (real, imaginary) = (writer.index(15), writer.index(15));
            writer.line(format!("{ty} {variable} = (int){real} - 8;"));
            writer.line(format!("__imag__ {variable} = (int){imaginary} - 8;"));
        }
        let operator = writer.pick(&["", "+", "-", "*"]);
        writer.line(format!("z {operator}= {name}(0, z, w);"));
        writer.line("observe((int)__real__ z), observe((int)__imag__ z);");
    });
}

/// `_Complex` cannot go with a typedef.
fn standard_name(part: Real) -> &'static str {
    match part {
        Real::F16 | Real::F32 => "float",
        Real::F64 => "double",
        Real::X87 | Real::F128 => "long double",
    }
}
