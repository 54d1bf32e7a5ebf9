//! Arrays of arrays and of structs, indexed by counters that run either way and may be negative.

use crate::writer::integer::{I8, I32, I64, U32, U64, UP_TO_64_BITS};
use crate::writer::value::Value;
use crate::writer::{Place, Writer};

pub fn write(writer: &mut Writer) {
    writer.is_plain = writer.chance(60);
    let (first, second, cell) = (writer.pick(&UP_TO_64_BITS), writer.pick(&UP_TO_64_BITS), writer.global_name("cell"));
    let (size, extra) = (writer.pick(&[4, 8, 17]), writer.pick(&[1, 1, 2, 5]));
    writer.declare(format!("typedef struct {{ {first} a; {second} b[{extra}]; }} {cell};"));
    let parameters = writer.integer_parameters(3);
    writer.entry(parameters, |writer, _| {
        let class = writer.pick(&["", "static "]);
        writer.line(format!("{class}{first} grid[{size} + 1][{size} + 1] = {{ {{ 1, 2 }}, {{ 3 }} }};"));
        writer.line(format!("{class}{cell} cells[2 * {size} + 1] = {{ [1] = {{ 5, {{ 7 }} }} }};"));
        let disguise = writer.pick(&["", "opaque_pointer"]);
        writer.line(format!("{cell} *middle = {disguise}(cells + {size});"));
        writer.variables(2);
        for _ in 0..writer.random.u32(1..=3) {
            let outer = head(writer, "y", size);
            writer.block(outer, |writer| {
                let inner =
                    if writer.chance(70) { head(writer, "x", size) } else { "for (int x = 1; x; x = 0)".to_owned() };
                writer.block(inner, |writer| {
                    writer
                        .scope
                        .values
                        .extend(["x", "y"].map(|name| Value::stable(format!("((int){name})"), I32).within(0, size)));
                    let firsts = [
                        "grid[y][x]",
                        "grid[y][x + 1]",
                        "grid[y + 1][x]",
                        "grid[x][y]",
                        "grid[y][0]",
                        "cells[x + y].a",
                    ];
                    let seconds =
                        ["middle[-(int)x].b[0]", "middle[(int)y - (int)x].b[0]", "middle[x].b[0]", "cells[y].b[0]"];
                    let mut elements: Vec<Place> = (0..3).map(|_| Place::new(writer.favour(&firsts), first)).collect();
                    elements.push(Place::new(writer.pick(&seconds), second));
                    writer.scope.places.extend(elements.iter().cloned());
                    let target = writer.pick(&elements);
                    writer.assign(&target);
                    if writer.chance(40) {
                        writer.statement(1);
                    }
                });
            });
        }
        writer.line("observe_bytes(grid, sizeof grid);");
        writer.line(format!("for (int i = 0; i <= 2 * {size}; i++) observe(cells[i].a), observe(cells[i].b[0]);"));
        writer.return_everything();
    });
}

/// A loop whose counter stays from 0 to below `size`.
fn head(writer: &mut Writer, counter: &str, size: i128) -> String {
    let ty = writer.pick(&[I32, I32, I32, U32, I64, U64, I8]);
    let end = if writer.chance(60) { size.to_string() } else { format!("({ty})opaque({size})") };
    let start = format!("for ({ty} {counter} = 0, end = {end};");
    match writer.random.u32(..6) {
        0 => format!("for ({ty} {counter} = {end}; {counter}--;)"),
        1 if counter == "x" => format!("for ({ty} x = 0; x < y; x++)"),
        2 => format!("{start} {counter} < end; {counter} += 2)"),
        _ => format!("{start} {counter} < end; {counter}++)"),
    }
}
