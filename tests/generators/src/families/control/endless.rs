//! Loops without effects that never end for some arguments. C11 6.8.5p6 lets a compiler assume that a loop ends only if
//! its controlling expression is not constant, so these must keep running.

use crate::writer::Writer;
use crate::writer::integer::{U8, U16, U32, U64};

pub fn write(writer: &mut Writer) {
    let (ty, spin, stuck) =
        (writer.pick(&[U8, U16, U32, U32, U64, U64]), writer.global_name("spin"), writer.global_name("stuck"));
    let even = writer.pick(&[2, 4, 6, 16]);
    // The step, the test that leaves, a limit that is reached from 0, and one that never is.
    let (step, exit, reached, missed) = writer.pick(&[
        (format!("i += {even}"), "i == limit", even * 5, even * 5 + 1),
        (format!("i -= {even}"), "i == limit", -even * 3, 7),
        (format!("i += {even}"), "i >= limit", 99, -1),
        ("i++".to_owned(), "i > limit", 9, -1),
        ("i = (i + 1) & 15".to_owned(), "i == limit", 9, 16),
        ("i++".to_owned(), "limit", 1, 0),
    ]);
    let (start, end) = writer.pick(&[
        ("for (;;) {", "}"),
        ("while (1) {", "}"),
        ("do {", "} while (1);"),
        ("again: {", "goto again; }"),
    ]);
    let linkage = writer.linkage();
    writer.function(format!("{linkage} u64 {spin}({ty} limit)"), |writer| {
        let leave = writer.pick(&["goto done;", if start.starts_with("again") { "goto done;" } else { "break;" }]);
        let mut steps = [format!("{step};"), format!("if ({exit}) {leave}"), "total += 3;".to_owned()];
        writer.random.shuffle(&mut steps);
        writer.line(format!("{ty} i = 0, total = 0;"));
        writer.line(format!("{start} {} {end}", steps.join(" ")));
        let result = writer.pick(&["0", "0", "i", "total"]);
        writer.line(format!("done: return {result};"));
    });
    let (disguise, usage) = (writer.pick(&["opaque", "opaque", ""]), writer.pick(&["", "return "]));
    writer.declare(format!("static u64 {stuck}(const u64 *in) {{ {usage}{spin}({disguise}({missed})); return 0; }}"));
    let parameters = writer.integer_parameters(1);
    writer.entry(parameters, |writer, _| {
        writer.line(format!("observe(runs_for_ever({stuck}, 0));"));
        writer.line(format!("return {spin}(opaque({reached}));"));
    });
}
