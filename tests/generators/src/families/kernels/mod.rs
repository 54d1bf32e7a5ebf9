//! Loops and straight-line code of the shapes that a vectorizer takes, over arrays that are mostly apart.

mod numbers;

use crate::writer::{Parameter, Writer};
use numbers::{Number, Operands};

/// With the strides and offsets below, a kernel stays within [`REACH`] elements of each pointer.
const MOST_ITERATIONS: u32 = 100;
const REACH: u32 = 900;

struct Array {
    name: String,
    ty: &'static str,
    /// The index of an iteration's first element.
    index: String,
    /// How many elements an iteration has.
    members: u32,
}

struct Kernel {
    arrays: Vec<Array>,
    /// The declarations before the loop, and the statements after it.
    before: Vec<String>,
    after: Vec<String>,
}

pub fn write(writer: &mut Writer) {
    let integers = ["u8", "u8", "u8", "i8", "i16", "i16", "u16", "i32", "u32", "i64"];
    let all = [&integers[..], &["f32", "f32", "f32", "f64"]].concat();
    let first = writer.pick(&all);
    let second = if writer.chance(50) { first } else { writer.pick(&all) };
    let types = [first, second, writer.pick(&[first, second, second])];
    let is_straight = writer.chance(15);
    let members =
        if is_straight { writer.pick(&[2, 4, 4, 8, 12, 16]) } else { writer.pick(&[1, 1, 1, 1, 2, 3, 4, 5, 8]) };
    let arrays = (0..3).map(|index| array(writer, index, types[index], members, is_straight)).collect();
    let mut kernel = Kernel { arrays, before: Vec::new(), after: Vec::new() };
    let body = if !is_straight && writer.chance(8) { kernel.search(writer) } else { kernel.body(writer) };

    let count = writer.pick(&["n", "n", "n", "n", "n", "n", "4", "8", "16", "37", "64"]);
    let head = match writer.random.u32(..10) {
        _ if is_straight => "i = 1;".to_owned(),
        0 => format!("for (i = {count} - 1; i >= 0; i--)"),
        1..3 => {
            let ty = writer.pick(&["i32", "u32", "u64"]);
            let test = writer.pick(&["j < 3 *", "j + 3 <= 3 *", "j + 2 < 3 *", "j != 3 *"]);
            format!("i = 0;\n    for ({ty} j = 0; {test} {count}; j += 3, i++)")
        }
        _ => format!("for (i = 0; i < {count}; i++)"),
    };
    let (name, is_apart) = (writer.global_name("kernel"), writer.chance(40));
    let qualifier = if is_apart { "restrict " } else { "" };
    let pointers: Vec<String> = kernel.arrays.iter().map(|it| format!("{} *{qualifier}{}", it.ty, it.name)).collect();
    let (counter, [before, body, after]) =
        (writer.pick(&["i32", "i32", "i64"]), [kernel.before, body, kernel.after].map(|it| it.join("\n    ")));
    writer
        .declare(format!("__attribute__((noinline)) void {name}({}, i32 n, i32 stride, u8 k) {{", pointers.join(", ")));
    writer.declare(format!("    {counter} i;\n    {before}\n    {head} {{\n    {body}\n    }}\n    {after}\n}}"));
    call(writer, &name, types, is_apart);
}

fn array(writer: &mut Writer, number: usize, ty: &'static str, members: u32, is_straight: bool) -> Array {
    let members = if is_straight || writer.chance(if number == 0 { 85 } else { 65 }) {
        members
    } else {
        writer.pick(&[1, 1, 2, 3, 4])
    };
    let index = match writer.random.u32(..24) {
        0 | 1 if !is_straight => format!("({MOST_ITERATIONS} - i) * {members}"),
        2 if members <= 4 => format!("i * {}", 2 * members),
        3 if members <= 2 => format!("i * stride * {members}"),
        4 => format!("(u32)(i + k % 4) * {members}"),
        _ => format!("i * {members}"),
    };
    Array { name: format!("p{number}"), ty, index, members }
}

/// Writes the test's entry. Arrays of one type share a pool, where they sometimes overlap.
fn call(writer: &mut Writer, kernel: &str, types: [&str; 3], is_apart: bool) {
    // Each run fills large arrays, so it gets the fewer rounds of such tests.
    writer.uses_arrays = true;
    let parameter =
        |name: &str| Parameter { declaration: format!("u64 {name}"), argument: writer.input(), value: None };
    let parameters = ["seed", "count", "places"].map(parameter).into();
    writer.entry(parameters, |writer, _| {
        let pool_of = |ty: &str| types.iter().position(|&other| other == ty).unwrap_or(0);
        let pools: Vec<usize> = (0..3).filter(|&index| pool_of(types[index]) == index).collect();
        let pool =
            |index: usize| format!("{index}, sizeof({}), {}", types[index], u8::from(types[index].starts_with('f')));
        writer.line("seed = seed * 0x9e3779b97f4a7c15 + count, places = (places + seed) * 0xbf58476d1ce4e5b9 >> 20;");
        for &index in &pools {
            writer.line(format!("{} *pool{index} = fill_pool({}, seed);", types[index], pool(index)));
        }
        let distance = if is_apart { REACH.to_string() } else { format!("(places % 3 ? {REACH} : 0)") };
        let pointer = |index: usize| {
            format!(
                "pool{} + {index} * {distance} + places / {} % {}",
                pool_of(types[index]),
                7 + 30 * index,
                5 + 17 * index
            )
        };
        let pointers = [0, 1, 2].map(pointer).join(", ");
        writer.line(format!(
            "{kernel}({pointers}, (seed >> 33) % {}, 1 + places / 5 % 5 / 2, seed >> 50);",
            MOST_ITERATIONS + 1
        ));
        pools.iter().for_each(|&index| writer.line(format!("observe_pool({});", pool(index))));
        writer.line("return 0;");
    });
}

impl Array {
    fn element(&self, offset: u32) -> String {
        format!("{}[{} + {offset}]", self.name, self.index)
    }
}

fn add_operand(operands: &mut Operands, text: String, ty: &str) {
    if ty.starts_with('f') { operands.reals.push(text) } else { operands.integers.push(Number::of_type(&text, ty)) }
}

fn expression(writer: &mut Writer, operands: &Operands, ty: &str) -> String {
    let depth = writer.pick(&[0, 1, 1, 2, 2, 3]);
    if ty.starts_with('f') {
        return operands.real(writer, ty, depth);
    }
    let number = operands.integer(writer, depth);
    if writer.chance(20) { number.clamped(writer, ty).text } else { number.text }
}

impl Kernel {
    /// What one member of an iteration may read.
    fn operands(&self, writer: &mut Writer, member: u32) -> Operands {
        let mut operands = Operands::default();
        let counter = Number::new("i".to_owned(), (0, MOST_ITERATIONS.into()));
        operands.integers.push(writer.pick(&[Number::of_type("k", "u8"), Number::of_type("k", "u8"), counter]));
        for array in self.arrays.iter().skip(usize::from(writer.chance(65))) {
            for _ in 0..2 {
                let offset = match writer.random.u32(..10) {
                    0 => writer.random.u32(..array.members),
                    1 => array.members - 1 - member % array.members,
                    2 => member % array.members + array.members * writer.pick(&[1, 1, 2]),
                    _ => member % array.members,
                };
                add_operand(&mut operands, array.element(offset), array.ty);
            }
        }
        operands
    }

    fn body(&mut self, writer: &mut Writer) -> Vec<String> {
        let mut lines = Vec::new();
        for _ in 0..writer.pick(&[1, 1, 1, 2, 3]) {
            match writer.random.u32(..12) {
                0..3 => self.total(writer, &mut lines),
                3 => self.selection(writer, &mut lines),
                _ => self.stores(writer, &mut lines),
            }
        }
        lines
    }

    /// Writes something for each member, mostly with the same choices.
    fn for_members(&self, writer: &mut Writer, members: u32, mut write: impl FnMut(&mut Writer, u32, Operands)) {
        let (is_alike, same_choices) = (writer.chance(75), writer.random.clone());
        for member in 0..members {
            if is_alike {
                writer.random = same_choices.clone();
            }
            let operands = self.operands(writer, member);
            write(writer, member, operands);
        }
    }

    fn variable(&mut self, writer: &mut Writer, ty: &str) -> String {
        let name = writer.local_name("v");
        self.before.push(format!("{ty} {name} = {};", writer.pick(&["0", "k", "-1", "-k"])));
        self.after.push(format!("{}({name});", if ty.starts_with('f') { "observe_double" } else { "observe" }));
        name
    }

    fn stores(&mut self, writer: &mut Writer, lines: &mut Vec<String>) {
        let (target, source) = (writer.pick(&[0, 0, 0, 0, 1]), self.arrays[1].ty);
        let previous = writer.chance(10).then(|| self.variable(writer, source));
        let (array, ahead, waits) = (&self.arrays[target], writer.pick(&[0, 0, 0, 0, 0, 1, 4]), writer.chance(50));
        let (shared, mut values, mut stores) = (self.operands(writer, 0), Vec::new(), Vec::new());
        self.for_members(
            writer,
            array.members - u32::from(array.members > 2 && ahead == 1),
            |writer, member, mut operands| {
                previous.iter().for_each(|name| add_operand(&mut operands, name.clone(), source));
                let (element, value) =
                    (array.element(member + ahead * array.members), expression(writer, &operands, array.ty));
                if writer.chance(15) {
                    let (condition, other) = (operands.condition(writer, 1), expression(writer, &operands, array.ty));
                    let otherwise =
                        if writer.chance(40) { format!(" else {element} = {other};") } else { String::new() };
                    stores.push(format!("if {condition} {element} = {value};{otherwise}"));
                } else if waits {
                    let name = writer.local_name("t");
                    values.push(format!("{} {name} = {value};", array.ty));
                    stores.push(format!("{element} = {name};"));
                } else {
                    stores.push(format!("{element} = {value};"));
                }
            },
        );
        let guard = if writer.chance(12) { format!("if {} ", shared.condition(writer, 1)) } else { String::new() };
        lines.push(format!("{guard}{{ {} }}", [values, stores].concat().join("\n      ")));
        lines.extend(previous.map(|name| format!("{name} = {};", expression(writer, &shared, source))));
    }

    fn total(&mut self, writer: &mut Writer, lines: &mut Vec<String>) {
        let source = self.arrays[1].ty;
        let operator = writer.pick(&["+", "+", "+", "+", "-", "^", "|", "&", "*", "<", ">"]);
        let is_real = source.starts_with('f') && "+-*<>".contains(operator);
        let choices: &[&str] = if "<>".contains(operator) {
            &["u8", "i16", "i32", "i32", "u32", "i64"]
        } else {
            &["u32", "u32", "u64", "u16", "u8"]
        };
        let ty = if is_real { source } else { writer.pick(choices) };
        let name = self.variable(writer, ty);
        let cast = if is_real {
            ""
        } else if ty == "u64" {
            "(u64)"
        } else {
            "(u32)"
        };
        self.for_members(writer, self.arrays[1].members, |writer, _, operands| {
            let guard =
                if writer.chance(20) { format!("if {} ", operands.condition(writer, 1)) } else { String::new() };
            let term = expression(writer, &operands, ty);
            lines.push(match operator {
                "<" | ">" => format!("{guard}{{ {ty} term = {term}; if (term {operator} {name}) {name} = term; }}"),
                _ => format!("{guard}{name} {operator}= {cast}{term};"),
            });
        });
    }

    /// The place of the best element, or of the last one that meets a condition.
    fn selection(&mut self, writer: &mut Writer, lines: &mut Vec<String>) {
        let (ty, operands) = (self.arrays[1].ty, self.operands(writer, 0));
        let (best, place, key) =
            (self.variable(writer, ty), self.variable(writer, "i32"), expression(writer, &operands, ty));
        let test = match writer.chance(70) {
            true => format!("(key {} {best})", writer.pick(&["<", ">", "<=", ">="])),
            false => operands.condition(writer, 1),
        };
        lines.push(format!("{{ {ty} key = {key}; if {test} {best} = key, {place} = i; }}"));
    }

    fn search(&mut self, writer: &mut Writer) -> Vec<String> {
        let (a, b) = (self.arrays[1].element(0), self.arrays[2].element(0));
        let tests = [
            format!("{a} == k"),
            format!("{a} != {b}"),
            format!("!{a} || {b} == 1"),
            format!("{a} > 120 && {a} < 130"),
        ];
        self.after.push("observe(i);".to_owned());
        vec![format!("if ({}) break;", writer.pick(&tests))]
    }
}
