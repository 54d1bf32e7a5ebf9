//! A bytecode interpreter whose instructions are random statements, dispatched by a `switch` or by computed `goto`.

use crate::writer::integer::{U8, U64};
use crate::writer::value::Value;
use crate::writer::{Place, Writer};

const MOST_STEPS: u32 = 24;

pub fn write(writer: &mut Writer) {
    writer.uses_arrays = true;
    let (count, is_threaded) = (writer.pick(&[2, 4, 8]), writer.chance(70));
    let mut labels = writer.list(count, |writer| format!("&&op{}", writer.random.u32(..count)));
    let mut opcode = format!("*pc++ & {}", count - 1);
    if is_threaded && writer.chance(30) {
        labels = format!("[0 ... 255] = &&op0, [1] = {labels}, [255] = &&op1");
        opcode = "*pc++".to_owned();
    }
    let dispatch = if is_threaded { format!("goto *handlers[{opcode}];") } else { "goto next;".to_owned() };
    let next = format!("{{ if (++steps > {MOST_STEPS}) goto done; {dispatch} }}");
    writer.line("const u8 *pc = array8;");
    writer.line(format!("u64 *sp = array64 + {MOST_STEPS} + 2;"));
    writer.line("int steps = 0;");
    if is_threaded {
        writer.line(format!("static const void *const handlers[] = {{ {labels} }};"));
        writer.line(&dispatch);
    } else {
        let cases: String = (0..count).map(|number| format!("case {number}: goto op{number}; ")).collect();
        writer.line(format!("next: switch ({opcode}) {{ {cases}default: __builtin_unreachable(); }}"));
    }
    for number in 0..count {
        writer.block(format!("op{number}:"), |writer| {
            writer.scope.values.push(Value::varying("pc[0]", U8));
            writer.scope.places.extend(["sp[0]", "sp[-1]"].map(|text| Place::new(text, U64)));
            writer.scope.exits = vec!["goto done;".to_owned()];
            writer.statements(2, 1);
            let step = writer.pick(&["", "sp++;", "sp--;", "pc++;", "pc += *pc & 3;"]);
            writer.line(format!("{step} {next}"));
        });
    }
    writer.line("done: observe(pc - array8), observe(sp - array64);");
}
