//! Linked lists that may be empty, and allocated memory that changes its type.

use crate::writer::integer::{I16, I32, I64, U32, U64, UP_TO_64_BITS};
use crate::writer::value::Value;
use crate::writer::{Place, Writer};

pub fn write(writer: &mut Writer) {
    let parameters = writer.integer_parameters(3);
    writer.entry(parameters, |writer, _| {
        writer.variables(2);
        if writer.chance(60) {
            list(writer);
        } else {
            reuse(writer);
        }
        writer.return_everything();
    });
}

fn list(writer: &mut Writer) {
    let (ty, other, node) = (writer.pick(&UP_TO_64_BITS), writer.pick(&UP_TO_64_BITS), writer.global_name("node"));
    writer.declare(format!("typedef struct {node} {{ {ty} key; struct {node} *next; {other} extra; }} {node};"));
    let (class, length, key) = (writer.pick(&["", "static "]), writer.index(5), writer.leaf().cast(U64));
    writer.line(format!("{class}{node} nodes[5];"));
    writer.line(format!("{node} *head = 0;"));
    writer.block(format!("for (int i = 0, length = {length}; i < length; i++)"), |writer| {
        writer.line(format!("nodes[i] = ({node}){{ {key} * i ^ 5, head, i }};"));
        writer.line("head = &nodes[i];");
    });
    if writer.chance(50) {
        writer.line("head = opaque_pointer(head);");
    }
    // These are loads that must not move ahead of their tests.
    writer.scope.values.push(Value::varying(format!("(({ty})(head ? head->key : 1))"), ty));
    writer.scope.values.push(Value::varying(format!("(({other})(head && head->next ? head->next->extra : 2))"), other));
    for _ in 0..writer.random.u32(1..=3) {
        let form = writer.random.u32(..4);
        let head = match form {
            0 => format!("for ({node} **link = &head, *at; (at = *link);)"),
            1 => format!("for ({node} *at = head, *done = 0, *next; at; head = done = at, at = next)"),
            2 => format!("for ({node} *at = head; at && at->next; at = at->next)"),
            _ => format!("for ({node} *at = head; at; at = at->next)"),
        };
        writer.block(head, |writer| {
            writer.scope.places.extend([("at->key", ty), ("at->extra", other)].map(|(text, ty)| Place::new(text, ty)));
            writer.scope.places.extend((form == 2).then(|| Place::new("at->next->key", ty)));
            writer.statements(2, 1);
            let condition = writer.condition(0).text;
            match form {
                0 => writer.line(format!("if {condition} *link = at->next; else link = &at->next;")),
                1 => writer.line("next = at->next, at->next = done;"),
                _ => writer.line(format!("if {condition} break;")),
            }
        });
        writer.statement(1);
    }
    writer.line(format!("for ({node} *at = head; at; at = at->next) observe(at->key), observe(at->extra);"));
}

/// Each stretch stores a new type before it reads it, as C11 6.5p6 allows in memory that has no declared type.
fn reuse(writer: &mut Writer) {
    writer.line("static void *block;");
    writer.line("if (!block) block = __builtin_malloc(64);");
    let other = writer.pick(&["block", "opaque_pointer(block)"]);
    writer.line(format!("void *one = block, *other = {other};"));
    let head = writer.pick(&["", "for (int round = 0; round < 2; round++)", "for (int round = opaque(3); round--;)"]);
    writer.block(head, |writer| {
        for _ in 0..writer.random.u32(2..=4) {
            writer.scoped(|writer| {
                let (ty, pointer) = (writer.pick(&[I16, I32, U32, I64, U64]), writer.pick(&["one", "other"]));
                let (count, value) = (writer.pick(&[1, 2, 4, 8]), writer.leaf());
                writer.line(format!("for (int i = 0; i < {count}; i++) (({ty} *){pointer})[i] = {value} ^ i;"));
                let elements = [0, count - 1].map(|index| format!("(({ty} *){pointer})[{index}]"));
                writer.scope.places.extend(elements.iter().map(|element| Place::new(element, ty)));
                writer.assignment();
                let total = writer.scope.places[0].text.clone();
                let element = writer.pick(&elements);
                writer.line(format!("{total} ^= {element};"));
            });
        }
    });
}
