//! Nests of loops over matrices that may overlap, with rows that may be shorter than the loops or run backwards.

use crate::writer::{Parameter, Writer};

/// The longest row, and the most iterations of a loop. Subscripts go up to three further.
const WIDTH: u32 = 24;
const MOST_ITERATIONS: u32 = 20;
/// Some outer loops are longer than a strip of interchange, over short rows.
const MOST_LONG_ITERATIONS: u32 = 290;
/// How far, in elements, a matrix may lead to either side of its pointer.
const REACH: u32 = 1500;

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Fixed,
    VariableLength,
    Flat,
}

struct Nests {
    element: &'static str,
    layout: Layout,
    /// How often, in percent, an access is one that is likely to be in a transformation's way.
    disorder: u32,
}

pub fn write(writer: &mut Writer) {
    let element = writer.pick(&["f64", "f64", "f32", "u32", "u64", "u8"]);
    let layout = writer.pick(&[Layout::Fixed, Layout::VariableLength, Layout::Flat]);
    let nests = Nests { element, layout, disorder: writer.pick(&[0, 5, 15, 40]) };
    let (memory, is_long) = (writer.global_name("memory"), layout == Layout::Flat && writer.chance(25));
    writer.declare(format!("static {element} {memory}[4 * {REACH} + 64];"));
    // That makes the harness run fewer rounds.
    writer.uses_arrays = true;
    let mut parameters = sizes(writer, layout, is_long);
    for (name, place) in [("first", 1), ("second", 2), ("third", 3)] {
        let input = writer.input();
        let offset = format!("({input} % 5 ? {place} * {REACH} : 2 * {REACH} + {input} / 5 % 3 * ({input} / 15 % 30))");
        let declaration = format!("{element} *{name}");
        parameters.push(Parameter { declaration, argument: format!("{memory} + {offset}"), value: None });
    }
    writer.entry(parameters, |writer, _| {
        writer.line(format!("for (int i = 0; i < 4 * {REACH} + 64; i++) {memory}[i] = i * 37 % 101;"));
        for (name, pointer) in [("a", "first"), ("b", "second"), ("c", "third")] {
            writer.line(match layout {
                Layout::Fixed => format!("{element} (*{name})[{WIDTH}] = (void *){pointer};"),
                Layout::VariableLength => format!("{element} (*{name})[w + 1] = (void *){pointer};"),
                Layout::Flat => format!("{element} *{name} = {pointer};"),
            });
        }
        writer.line(format!("{element} s = 1, t = 2, total = 3;"));
        for _ in 0..writer.pick(&[1, 1, 2]) {
            nests.nest(writer);
        }
        writer.line(format!("observe_bytes({memory}, sizeof {memory});"));
        if writer.chance(nests.disorder) {
            writer.line("observe_bytes(&(typeof(s)){s}, sizeof s);");
        }
        writer.line("observe_bytes(&(typeof(total)){total}, sizeof total);");
        writer.line("return 0;");
    });
}

/// The bounds `n` of outer loops and `m` of inner ones, and the length `w` of a row.
fn sizes(writer: &mut Writer, layout: Layout, is_long: bool) -> Vec<Parameter> {
    let ty = writer.pick(&["int", "int", "i64", "u64", "u32"]);
    let mut bound = |most: u32| {
        if writer.chance(20) {
            writer.random.u32(most / 2..=most).to_string()
        } else {
            format!("{} % {}", writer.input(), most + 1)
        }
    };
    let (outer, inner) = (bound(if is_long { MOST_LONG_ITERATIONS } else { MOST_ITERATIONS }), bound(MOST_ITERATIONS));
    let input = writer.input();
    let row = match layout {
        Layout::Flat if is_long => format!("(int)({input} % 8) - 3"),
        Layout::Flat => format!("{input} % 4 ? {WIDTH} : (int)({input} / 4 % 40) - 16"),
        _ => format!("{WIDTH} - 1 + {input} % 3"),
    };
    let declarations = [format!("{ty} n"), format!("{ty} m"), format!("{} w", writer.pick(&["int", "i64"]))];
    let parameter = |(declaration, argument)| Parameter { declaration, argument, value: None };
    declarations.into_iter().zip([outer, inner, row]).map(parameter).collect()
}

impl Nests {
    fn nest(&self, writer: &mut Writer) {
        if writer.chance(60) {
            return self.outer_loop(writer, &[]);
        }
        let head = self.head(writer, "h", "m", &[]);
        writer.block(head, |writer| self.outer_loop(writer, &["h"]));
    }

    fn outer_loop(&self, writer: &mut Writer, around: &[&'static str]) {
        let (head, counters) = (self.head(writer, "i", "n", around), [around, &["i"]].concat());
        writer.block(head, |writer| {
            let carries = writer.chance(60);
            if carries && !writer.chance(self.disorder) {
                let first = if writer.chance(50) { "0".to_owned() } else { self.element(writer, false, &counters) };
                writer.line(format!("s = {first}, t = 3;"));
            }
            if writer.chance(30) {
                self.assignment(writer, &counters, false);
            }
            for _ in 0..writer.pick(&[1, 1, 1, 2]) {
                let head = self.head(writer, "j", "m", &counters);
                writer.block(head, |writer| self.inner_body(writer, &[&counters[..], &["j"]].concat(), carries));
            }
            if carries || writer.chance(20) {
                self.assignment(writer, &counters, carries);
            }
            if carries && writer.chance(25) {
                writer.line(format!("total = {};", self.mixed("total", "s")));
            }
        });
    }

    fn inner_body(&self, writer: &mut Writer, counters: &[&'static str], carries: bool) {
        if carries {
            let read = self.element(writer, false, counters);
            let updates = [
                format!("s += {read};"),
                format!("s = {};", self.mixed("s", &read)),
                format!("t = s, s = {};", self.mixed(&read, "t")),
            ];
            let update = writer.pick(&updates);
            writer.line(update);
        }
        if writer.chance(15) {
            let read = self.element(writer, false, counters);
            writer.line(format!("total += {read};"));
        }
        for _ in 0..writer.pick(if carries { &[0, 0, 1] } else { &[1, 1, 2] }) {
            if writer.chance(10) {
                let condition = writer.pick(&["j & 1", "m > 7", "i > j"]);
                writer.line(format!("if ({condition})"));
            }
            self.assignment(writer, counters, carries);
        }
    }

    fn assignment(&self, writer: &mut Writer, counters: &[&'static str], carries: bool) {
        let (target, other) = (self.element(writer, true, counters), self.element(writer, false, counters));
        let first = if carries { writer.pick(&["s", "s", "t"]).to_owned() } else { target.clone() };
        writer.line(format!("{target} = {};", self.mixed(&first, &other)));
    }

    /// It depends on the order of its operands, and never makes a NaN.
    fn mixed(&self, first: &str, second: &str) -> String {
        if self.element.starts_with('f') {
            format!("{first} * 0.75f + {second}")
        } else {
            format!("{first} * 3u + {second}")
        }
    }

    /// The loops mostly write `a`, and mostly read the others.
    fn element(&self, writer: &mut Writer, is_written: bool, counters: &[&'static str]) -> String {
        let is_odd = writer.chance(self.disorder);
        let matrix = if is_written == is_odd { writer.pick(&["b", "c"]) } else { "a" };
        let mut subscripts: Vec<String> = counters.iter().rev().take(2).map(|&counter| counter.to_owned()).collect();
        subscripts.resize(2, "0".to_owned());
        if writer.chance(35) {
            subscripts[writer.random.usize(..2)] = writer.pick(&[counters[0], "1"]).to_owned();
        }
        if writer.chance(40) {
            subscripts.reverse();
        }
        for subscript in &mut subscripts {
            if writer.chance(self.disorder + 5) {
                *subscript += writer.pick(&[" + 1", " + 1", " + 2", " + 3"]);
            }
        }
        match (self.layout, &subscripts[0], &subscripts[1]) {
            (Layout::Flat, row, column) => format!("{matrix}[(i64)({row}) * w + (i64)({column})]"),
            (_, row, column) => format!("{matrix}[{row}][{column}]"),
        }
    }

    /// A loop whose counter stays from 0 up to its bound, or up to an outer counter's.
    fn head(&self, writer: &mut Writer, counter: &str, bound: &str, around: &[&'static str]) -> String {
        let ty = writer.pick(&["int", "int", "int", "i64", "u64", "u32"]);
        let outer = around.first().filter(|&&outer| outer == "h" || self.layout != Layout::Flat);
        match (writer.random.u32(..16), outer) {
            (0, _) => format!("for (int {counter} = (int){bound} - 1; {counter} >= 0; {counter}--)"),
            (1, _) => format!("for ({ty} {counter} = {bound}; {counter}--;)"),
            (2, _) => format!("for ({ty} {counter} = 1; {counter} <= {bound}; {counter}++)"),
            (3, _) => format!("for ({ty} {counter} = 0; {counter} < {bound}; {counter} += 2)"),
            (4, _) => format!("for ({ty} {counter} = 0; {counter} != {bound}; {counter}++)"),
            (5, Some(outer)) => format!("for ({ty} {counter} = 0; {counter} < {outer}; {counter}++)"),
            (6, Some(outer)) => format!("for ({ty} {counter} = {outer} + 1; {counter} < {bound}; {counter}++)"),
            _ => format!("for ({ty} {counter} = 0; {counter} < {bound}; {counter}++)"),
        }
    }
}
