//! Short strings over a tiny alphabet, so that they often match, in library calls and in loops that search.

use crate::writer::integer::{I8, U8};
use crate::writer::value::Value;
use crate::writer::{Parameter, Writer};
use std::rc::Rc;

/// Each buffer's last byte stays 0, and no string that is copied into one is longer than this.
const LONGEST: u32 = 6;

pub fn write(writer: &mut Writer) {
    let mut parameters = writer.integer_parameters(2);
    for name in ["s", "t"] {
        let maker = writer.global_name("text");
        writer.function(format!("static __attribute__((noinline)) char *{maker}(u64 bits)"), |writer| {
            writer.line("static char text[32];");
            writer.line(format!(
                r#"for (int i = 0; i < {LONGEST}; i++) text[i] = "aab\0\xe9""ab\0"[bits >> 2 * i & 7];"#
            ));
            writer.line(format!("text[{LONGEST}] = 0;"));
            writer.line("return text;");
        });
        let argument = format!("{maker}({})", writer.input());
        parameters.push(Parameter { declaration: format!("char *{name}"), argument, value: None });
    }
    writer.entry(parameters, |writer, _| {
        writer.variables(2);
        writer.scope.special = Some(Rc::new(statement));
        for _ in 0..4 {
            statement(writer, 1);
        }
        writer.line("observe_bytes(s, 8);");
        writer.return_everything();
    });
}

fn literal(writer: &mut Writer) -> String {
    let letters = (0..writer.pick(&[0, 1, 1, 2, 2, 3, 5])).map(|_| writer.pick(&["a", "a", "b", "\\351", "\\0"]));
    format!("\"{}\"", letters.collect::<String>())
}

fn string(writer: &mut Writer) -> String {
    match writer.random.u32(..8) {
        0..3 => literal(writer),
        3 => format!("({} ? {} : t)", writer.condition(0).text, literal(writer)),
        _ => writer.pick(&["s", "s", "t", "(s + 1)"]).to_owned(),
    }
}

fn statement(writer: &mut Writer, depth: u32) {
    let (one, other, size) = (string(writer), string(writer), writer.random.u32(..5));
    let test = writer.pick(&["== 0", "!= 0", "< 0", "> 0"]);
    let letter = writer.pick(&["'a'", "'b'", "0", "0xe9"]);
    match writer.random.u32(..10) {
        0 => writer.line(format!("observe(__builtin_strlen({one}) {test});")),
        1 => writer.line(format!("observe(__builtin_strlen({one}));")),
        2 | 3 => writer.line(format!("observe(__builtin_strcmp({one}, {other}) {test});")),
        4 => writer.line(format!("observe(__builtin_strncmp({one}, {other}, {size}) {test});")),
        5 => writer.line(format!("observe(__builtin_strchr({one}, {letter}) != 0);")),
        6 => {
            let source = if writer.chance(70) { literal(writer) } else { "t".to_owned() };
            writer.line(format!("observe(__builtin_strcpy(s, {source}) == s);"));
        }
        7 => {
            let expected = literal(writer);
            writer.line(format!("observe(__builtin_memcmp(s, {expected}, sizeof {expected}) {test});"));
        }
        _ => search(writer, &one, depth),
    }
}

fn search(writer: &mut Writer, string: &str, depth: u32) {
    let (ty, at) = (writer.pick(&[I8, U8]), writer.local_name("at"));
    writer.line(format!("const {ty} *const {at}_start = (const {ty} *){string}, *{at} = {at}_start;"));
    let (head, character) = writer.pick(&[
        (format!("for (; *{at}; {at}++)"), format!("{at}[0]")),
        (format!("while (*{at}++)"), format!("{at}[-1]")),
        (format!("if (*{at}) while (*++{at})"), format!("{at}[-1]")),
        (format!("for (; *{at} == 'a' || *{at} == 'b'; {at}++)"), format!("{at}[1]")),
    ]);
    writer.block(head, |writer| {
        writer.scope.values.push(Value::varying(character, ty));
        writer.scope.exits = vec!["break;".to_owned()];
        writer.scope.special = None;
        if writer.chance(70) {
            writer.statement(depth);
        }
    });
    writer.line(format!("observe({at} - {at}_start);"));
}
