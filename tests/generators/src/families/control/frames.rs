//! What moves or realigns the stack: VLAs, `alloca`, over-aligned and large locals, cleanups and variadic calls.

use crate::writer::integer::{U64, UP_TO_64_BITS};
use crate::writer::{Place, Writer};

/// A block that has one such object.
pub fn scope(writer: &mut Writer, depth: u32) {
    writer.block("", |writer| {
        let (ty, name) = (writer.pick(&UP_TO_64_BITS), writer.local_name("room"));
        let (length, first) = (format!("{name}_length"), writer.leaf());
        let extra = writer.index(15);
        writer.line(format!("const int {length} = 1 + {extra};"));
        let alignment = writer.pick(&[16, 32, 64, 256]);
        match writer.random.u32(..7) {
            0 | 1 => writer.line(format!("{ty} {name}[{length}];")),
            2 => writer.line(format!("{ty} {name}_rows[3][{length}], *{name} = {name}_rows[2];")),
            3 => writer.line(format!("{ty} *{name} = __builtin_alloca({length} * sizeof({ty}));")),
            4 => {
                writer.line(format!("_Alignas({alignment}) {ty} {name}[16];"));
                writer.line(format!("observe(opaque((u64){name}) % {alignment});"));
            }
            5 => {
                let bytes = writer.pick(&[128, 4096, 5000]);
                writer.line(format!("{ty} {name}[{}];", bytes * 8 / ty.bits));
            }
            _ => {
                let cleanup = writer.global_name("cleanup");
                writer.declare(format!("static void {cleanup}({ty} (*array)[16]) {{ observe(**array); }}"));
                writer.line(format!("__attribute__((cleanup({cleanup}))) {ty} {name}[16];"));
            }
        }
        writer.line(format!("for (int at = 0; at < {length}; at++) {name}[at] = {} + at;", first.cast(U64)));
        let elements = [format!("{name}[0]"), format!("{name}[{length} - 1]")];
        writer.scope.places.extend(elements.map(|element| Place::new(element, ty)));
        writer.statements(3, depth);
        writer.line(format!("observe_bytes({name}, {length} * sizeof({ty}));"));
    });
}

pub fn variadic_call(writer: &mut Writer) {
    let name = writer.global_name("variadic");
    let count = writer.pick(&[1, 3, 7, 12]);
    let types: Vec<&str> =
        (0..count).map(|_| writer.pick(&["i32", "u64", "f64", "f64", "long double", "u128"])).collect();
    writer.function(format!("static void {name}(int first, ...)"), |writer| {
        writer.line("__builtin_va_list list;");
        writer.line("__builtin_va_start(list, first);");
        types.iter().for_each(|ty| writer.line(format!("observe((i64)__builtin_va_arg(list, {ty}));")));
        writer.line("__builtin_va_end(list);");
    });
    let arguments: String = types.iter().map(|ty| format!(", ({ty})(i32){}", writer.leaf())).collect();
    writer.line(format!("{name}(0{arguments});"));
}
