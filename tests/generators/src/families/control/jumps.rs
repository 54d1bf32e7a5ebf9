//! `setjmp` and `__builtin_setjmp`, and the ways back to them.

use crate::writer::Writer;
use crate::writer::integer::U32;

/// Statements that may jump back to their start. Meanwhile they store only where C promises to keep the value.
pub fn region(writer: &mut Writer, depth: u32) {
    let (buffer, back) = (writer.global_name("buffer"), writer.global_name("back"));
    let start = if writer.chance(50) {
        let linkage = writer.pick(&["static", "static __attribute__((noinline))", "static __attribute__((noreturn))"]);
        writer.declare("#include <setjmp.h>");
        writer.declare(format!("static jmp_buf {buffer};"));
        writer.declare(format!("{linkage} void {back}(void) {{ longjmp({buffer}, 2); }}"));
        "setjmp"
    } else {
        declare_builtin_jump(writer, &buffer, &back);
        "__builtin_setjmp"
    };
    writer.global_variable(U32);
    writer.block(format!("if ({start}({buffer}) == 0)"), |writer| {
        let (kept, frozen): (Vec<_>, Vec<_>) = writer.scope.places.drain(..).partition(|place| place.survives_longjmp);
        writer.scope.places = kept;
        writer.scope.values.extend(frozen.into_iter().map(|place| place.value));
        writer.scope.exits.push(format!("{back}();"));
        writer.statements(3, depth);
        let condition = writer.condition(0).text;
        writer.line(format!("if {condition} {back}();"));
        writer.assignment();
    });
    writer.block("else", |writer| writer.statements(2, 0));
}

fn declare_builtin_jump(writer: &mut Writer, buffer: &str, back: &str) {
    writer.declare(format!("static builtin_jmp_buf {buffer};"));
    writer.function(format!("static __attribute__((noipa)) void {back}(void)"), |writer| {
        if writer.chance(60) {
            return writer.line(format!("__builtin_longjmp({buffer}, 1);"));
        }
        writer.line("static builtin_jmp_buf copy;");
        writer.line(format!("__builtin_memcpy(copy, {buffer}, sizeof copy);"));
        writer.line(format!("__builtin_memset({buffer}, 0, sizeof copy);"));
        writer.line("__builtin_longjmp(copy, 1);");
    });
}

/// Jumps back after the frames have been replaced by an earlier copy, as coroutines and continuations do. Locals may
/// be stale after that, so the run ends there.
pub fn continuation(writer: &mut Writer) {
    let (buffer, back, name) =
        (writer.global_name("buffer"), writer.global_name("back"), writer.global_name("capture"));
    declare_builtin_jump(writer, &buffer, &back);
    writer.function(format!("static __attribute__((noipa)) void {name}(void)"), |writer| {
        let mut steps = ["save_stack();".to_owned(), format!("if (__builtin_setjmp({buffer})) leave_if(1);")];
        writer.random.shuffle(&mut steps);
        steps.iter().for_each(|step| writer.line(step));
        writer.line(format!("restore_stack({back});"));
        writer.line("observe(2);");
    });
    let condition = writer.condition(0).text;
    writer.line(format!("if {condition} {name}();"));
}
