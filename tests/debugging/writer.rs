//! Writes seeded programs whose variables give the passes something to do.
//!
//! Each statement has a line of its own. A local is named after the line that declares it, and is set there. Every call
//! of `tick` counts, which tells one moment of a run from another.

const PRELUDE: &str = "\
struct pair { unsigned a, b; };
struct wide { unsigned long a, b, c; unsigned short d; };
unsigned ticks, table[24], other[24], grid[6][6];
__attribute__((noipa)) unsigned tick(unsigned seen) {
    ticks++;
    return seen * 2654435761u >> 27;
}
__attribute__((noipa)) void change(unsigned *q) {
    *q += tick(*q);
}
";
const SCALARS: [&str; 6] = ["unsigned", "unsigned", "unsigned long", "unsigned short", "int", "long"];
const FUNCTIONS: usize = 5;
const DEEPEST: u32 = 3;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Scalar(&'static str),
    Real,
    Counter,
    Pair,
    Wide,
    Array,
}

struct Writer {
    random: fastrand::Rng,
    lines: Vec<String>,
    variables: Vec<(String, Kind)>,
    /// The parameters of each function so far.
    functions: Vec<Vec<Kind>>,
    loops: u32,
}

pub fn program(seed: u64) -> String {
    let lines = PRELUDE.lines().map(str::to_owned).collect();
    let random = fastrand::Rng::with_seed(seed);
    let mut writer = Writer { random, lines, variables: Vec::new(), functions: Vec::new(), loops: 0 };
    (0..FUNCTIONS).for_each(|_| writer.function());
    writer.line("int main(void) {");
    writer.variables.clear();
    writer.declare(Kind::Scalar("unsigned"), "tick(7)");
    for function in (0..FUNCTIONS).chain([FUNCTIONS - 1]) {
        let (call, total) = (writer.call(function), writer.variables[0].0.clone());
        writer.line(format!("{total} += tick({call});"));
    }
    writer.line("return 0;");
    writer.line("}");
    writer.lines.join("\n") + "\n"
}

fn type_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Scalar(name) => name,
        Kind::Real => "double",
        Kind::Counter => "int",
        Kind::Pair => "struct pair",
        Kind::Wide => "struct wide",
        Kind::Array => "unsigned",
    }
}

impl Writer {
    fn line(&mut self, text: impl Into<String>) {
        self.lines.push(text.into());
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn kind(&mut self) -> Kind {
        let scalar = Kind::Scalar(self.pick(&SCALARS));
        self.pick(&[scalar, scalar, scalar, scalar, Kind::Real, Kind::Pair, Kind::Wide])
    }

    fn variable(&mut self, is_wanted: impl Fn(Kind) -> bool) -> Option<(String, Kind)> {
        self.random.choice(self.variables.iter().filter(|(_, kind)| is_wanted(*kind)).collect::<Vec<_>>()).cloned()
    }

    /// A variable, or a member or an element of one.
    fn place(&mut self, is_wanted: impl Fn(Kind) -> bool) -> Option<String> {
        let (name, kind) = self.variable(is_wanted)?;
        Some(match kind {
            Kind::Pair => format!("{name}.{}", self.pick(&["a", "b"])),
            Kind::Wide => format!("{name}.{}", self.pick(&["a", "b", "c", "d"])),
            Kind::Array if self.random.u32(..4) == 0 => format!("{name}[{} & 3]", self.operand()),
            Kind::Array => format!("{name}[{}]", self.random.u32(..4)),
            _ => name,
        })
    }

    /// Unsigned, so that nothing overflows.
    fn operand(&mut self) -> String {
        match self.place(|kind| kind != Kind::Real).filter(|_| self.random.u32(..6) > 0) {
            Some(place) => format!("({}){place}", self.pick(&["unsigned", "unsigned", "unsigned long"])),
            None => format!("{}u", self.random.u32(..40)),
        }
    }

    fn expression(&mut self) -> String {
        let (left, right, small) = (self.operand(), self.operand(), self.random.u32(1..9));
        match self.random.u32(..10) {
            0 | 1 => left,
            2 => format!("{left} {} {small}", self.pick(&["<<", ">>", "+", "-", "*", "/", "%"])),
            3 => format!("(int){left} {} {small}", self.pick(&[">>", "/", "<"])),
            4 => format!("table[{left} % 24]"),
            _ => format!("{left} {} {right}", self.pick(&["+", "+", "-", "*", "^", "&", "|", "<", "=="])),
        }
    }

    fn value(&mut self, kind: Kind) -> String {
        let mut list = |count| (0..count).map(|_| self.expression()).collect::<Vec<_>>().join(", ");
        match kind {
            Kind::Pair => format!("(struct pair){{{}}}", list(2)),
            Kind::Wide => format!("(struct wide){{{}}}", list(4)),
            Kind::Array => format!("{{{}}}", list(4)),
            Kind::Real => format!("(({}) & 255) * 0.5", self.expression()),
            _ => self.expression(),
        }
    }

    fn value_or_copy(&mut self, kind: Kind) -> String {
        let copied = self.variable(|other| other == kind && kind != Kind::Array).filter(|_| self.random.bool());
        copied.map_or_else(|| self.value(kind), |(name, _)| name)
    }

    fn call(&mut self, function: usize) -> String {
        let arguments: Vec<_> = self.functions[function].clone().into_iter().map(|it| self.value_or_copy(it)).collect();
        format!("f{function}({})", arguments.join(", "))
    }

    fn call_or_tick(&mut self) -> String {
        match self.random.choice(0..self.functions.len()).filter(|_| self.loops == 0 && self.random.bool()) {
            Some(function) => self.call(function),
            None => format!("tick({})", self.expression()),
        }
    }

    fn next_name(&self) -> String {
        format!("v{}", self.lines.len() + 1)
    }

    fn declare(&mut self, kind: Kind, value: &str) {
        let name = self.next_name();
        self.line(format!("{} {name}{} = {value};", type_name(kind), if kind == Kind::Array { "[4]" } else { "" }));
        self.variables.push((name, kind));
    }

    fn function(&mut self) {
        let count = self.pick(&[1, 2, 3, 4, 9]);
        let kinds: Vec<Kind> = (0..count).map(|_| self.kind()).collect();
        self.variables = kinds.iter().enumerate().map(|(index, &kind)| (format!("p{index}"), kind)).collect();
        let list: Vec<_> = self.variables.iter().map(|(name, kind)| format!("{} {name}", type_name(*kind))).collect();
        let start = self.pick(&[
            "static",
            "static inline",
            "__attribute__((noipa))",
            "static __attribute__((noinline))",
            "FOREIGN",
        ]);
        self.line(format!("{start} unsigned f{}({}) {{", self.functions.len(), list.join(", ")));
        let length = self.random.u32(2..9);
        (0..length).for_each(|_| self.statement(0));
        let result = if self.random.bool() { self.call_or_tick() } else { self.expression() };
        self.line(format!("return {result};"));
        self.line("}");
        self.functions.push(kinds);
    }

    fn block(&mut self, depth: u32) {
        let known = self.variables.len();
        (0..self.random.u32(1..4)).for_each(|_| self.statement(depth + 1));
        self.variables.truncate(known);
    }

    fn assignment(&mut self, value: &str) {
        let place = self.place(|kind| !matches!(kind, Kind::Counter | Kind::Real)).unwrap_or("other[0]".to_owned());
        let operator = self.pick(&["=", "=", "^="]);
        self.line(format!("{place} {operator} {value};"));
    }

    fn statement(&mut self, depth: u32) {
        let choices = if depth < DEEPEST { 20 } else { 12 };
        match self.random.u32(..choices) {
            0..=2 => {
                let kind = if self.random.u32(..6) == 0 { Kind::Array } else { self.kind() };
                let value = self.value_or_copy(kind);
                self.declare(kind, &value);
            }
            3 => {
                let call = self.call_or_tick();
                self.declare(Kind::Scalar("unsigned"), &call);
            }
            4..=6 => {
                let value = self.expression();
                self.assignment(&value);
            }
            7 if let Some((name, kind)) =
                self.variable(|kind| matches!(kind, Kind::Real | Kind::Pair | Kind::Wide)) =>
            {
                let value = self.value_or_copy(kind);
                self.line(format!("{name} = {value};"));
            }
            8 if let Some(place) =
                self.place(|kind| matches!(kind, Kind::Pair | Kind::Array | Kind::Scalar("unsigned"))) =>
            {
                self.line(format!("change(&{place});"));
            }
            9 if let Some((name, _)) = self.variable(|kind| kind == Kind::Real) => self.line(format!("tick({name});")),
            7..=11 => {
                let call = self.call_or_tick();
                self.line(format!("{call};"));
            }
            12..=14 => self.branch(depth),
            15 => self.switch(),
            _ if self.loops < 2 => self.repetition(depth),
            _ => self.branch(depth),
        }
    }

    fn branch(&mut self, depth: u32) {
        let (left, right) = (self.operand(), self.operand());
        let test = self.pick(&[format!("{left} < {right}"), format!("{left} & 1"), format!("tick({left}) & 2")]);
        self.line(format!("if ({test}) {{"));
        self.block(depth);
        match self.random.u32(..8) {
            0 => self.line(format!("return {right};")),
            1 if self.loops > 0 => self.line("break;"),
            2..=4 => {
                self.line("} else {");
                self.block(depth);
            }
            _ => {}
        }
        self.line("}");
    }

    /// Its cases differ in little but a variable that may be dead, so they can be merged.
    fn switch(&mut self) {
        let (chosen, tail) = (self.operand(), self.call_or_tick());
        self.line(format!("switch (tick({chosen}) & 3) {{"));
        for label in ["case 0:", "case 1:", "case 2:", "default:"] {
            self.line(label);
            let number = self.random.u32(..100).to_string();
            self.assignment(&number);
            if self.random.u32(..4) > 0 {
                self.line(format!("{tail};"));
            }
            self.line("break;");
        }
        self.line("}");
    }

    fn repetition(&mut self, depth: u32) {
        let (counter, bound) = (self.next_name(), self.operand());
        let (is_plain, known) = (self.loops == 0 && self.random.u32(..3) == 0, self.variables.len());
        let limit = match self.random.bool() {
            true if is_plain => format!("(int)({bound} & 7) + 9"),
            true => "3".to_owned(),
            false => format!("(int)({bound} & 3)"),
        };
        let header = match self.random.u32(..4) {
            0 => format!("for (int {counter} = {limit}, q = 0; {counter} > q; {counter}--) {{"),
            _ => format!("for (int {counter} = 0, q = {limit}; {counter} < q; {counter}++) {{"),
        };
        self.line(header);
        self.variables.push((counter.clone(), Kind::Counter));
        self.loops += 1;
        if is_plain {
            self.sweep(&counter);
        } else {
            self.block(depth);
        }
        self.loops -= 1;
        self.variables.truncate(known);
        self.line("}");
    }

    /// The body of a loop that can be vectorized, interchanged or replaced by a call.
    fn sweep(&mut self, counter: &str) {
        let operand = self.operand();
        match self.random.u32(..5) {
            0 => self.line(format!("other[{counter}] = table[{counter}];")),
            1 => self.assignment(&format!("table[{counter}] + {operand}")),
            2 => {
                let inner = self.next_name();
                self.line(format!("for (int {inner} = 0; {inner} < 5; {inner}++)"));
                self.line(format!("grid[{inner}][{counter} & 3] += {operand} + {inner};"));
            }
            _ => {
                self.declare(Kind::Scalar("unsigned"), &format!("other[{counter}] + {operand}"));
                let sum = self.variables[self.variables.len() - 1].0.clone();
                self.line(format!("table[{counter}] = {sum} * 3 + {counter};"));
            }
        }
    }
}
