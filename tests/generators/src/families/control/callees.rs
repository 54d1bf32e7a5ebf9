//! Functions with truthful attributes, spread over several declarations and over several names for one symbol.

use crate::writer::integer::U64;
use crate::writer::value::Value;
use crate::writer::{Place, Writer};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Behaviour {
    Const,
    Pure,
    Observes,
    Leaves,
    /// This and the next do nothing else for other arguments.
    ObservesIfOdd,
    LeavesIfOdd,
}

use Behaviour::*;

#[derive(Clone)]
pub struct Callee {
    /// Each name that reaches it, with what it does when called by that name and what is done to the argument.
    names: Vec<(String, Behaviour, &'static str)>,
    /// What a pure one reads.
    state: Place,
}

impl Behaviour {
    fn attribute(self) -> Option<&'static str> {
        match self {
            Const => Some("const"),
            Pure => Some("pure"),
            Leaves => Some("noreturn"),
            Observes | ObservesIfOdd | LeavesIfOdd => None,
        }
    }

    /// Without a definition in sight, a compiler has only the declarations to go by.
    fn symbol_in_the_harness(self) -> Option<&'static str> {
        match self {
            ObservesIfOdd => Some("observe_if_odd"),
            LeavesIfOdd => Some("leave_if_odd"),
            Const | Pure | Observes | Leaves => None,
        }
    }
}

impl Callee {
    pub fn declare(writer: &mut Writer) -> Callee {
        let behaviour = writer.pick(&[Const, Pure, Observes, Observes, Observes, Leaves, ObservesIfOdd, LeavesIfOdd]);
        let (name, state) = (writer.global_name("callee"), writer.global_name("state"));
        let has_label = matches!(behaviour, ObservesIfOdd | LeavesIfOdd) || writer.chance(20);
        let class = if has_label { "" } else { writer.pick(&["", "static ", "static ", "static inline "]) };
        let in_the_harness = behaviour.symbol_in_the_harness().filter(|_| writer.chance(50));
        let symbol = in_the_harness.map_or(format!("{name}_symbol"), String::from);
        writer.declare(format!("static u64 {state};"));
        let mut attributes = hints(writer, class);
        attributes.extend(behaviour.attribute().filter(|_| writer.chance(75)));
        let mut label = if has_label { format!(" __asm__(\"{symbol}\")") } else { String::new() };
        for _ in 0..writer.random.u32(1..=2) {
            let some = some_of(writer, &attributes);
            writer.declare(format!("{class}u64 {name}(u64){}{some};", std::mem::take(&mut label)));
        }
        let state = Place { survives_longjmp: true, ..Place::new(state, U64) };
        let mut callee = Callee { names: vec![(name.clone(), behaviour, "")], state };
        let other_comes_first = writer.chance(50);
        if has_label && other_comes_first {
            callee.add_name(writer, &symbol);
        }
        let some = some_of(writer, &attributes);
        if in_the_harness.is_none() {
            writer.function(format!("{class}{some} u64 {name}(u64 x)"), |writer| callee.body(writer, behaviour));
        }
        if has_label && !other_comes_first {
            callee.add_name(writer, &symbol);
        }
        if writer.chance(20) {
            writer.declare(format!("extern u64 {name}(u64 again);"));
        }
        callee
    }

    /// A second declaration of the symbol, which promises more than the first and is called only where that is true.
    fn add_name(&mut self, writer: &mut Writer, symbol: &str) {
        let (behaviour, argument) = match self.names[0].1 {
            ObservesIfOdd => (Const, " & -2"),
            LeavesIfOdd => (Leaves, " | 1"),
            same => (same, ""),
        };
        let name = writer.global_name("other");
        let attribute = behaviour.attribute().unwrap_or("cold");
        writer.declare(format!("extern u64 {name}(u64) __asm__(\"{symbol}\") __attribute__(({attribute}));"));
        self.names.push((name, behaviour, argument));
    }

    fn body(&self, writer: &mut Writer, behaviour: Behaviour) {
        let state = &self.state.text;
        writer.scope.values.push(Value::stable("x", U64));
        match behaviour {
            Const => {}
            Pure => return writer.line(format!("return x ^ {state};")),
            Observes => writer.line(format!("observe({state} += x + 1);")),
            Leaves => {
                // Wine's unwinder never ends if a call returns to an empty loop.
                let end = writer.pick(&["__builtin_unreachable();", "for (;;) observe(0);", "__builtin_trap();"]);
                return writer.line(format!("leave_if(x | 1); {end}"));
            }
            ObservesIfOdd => writer.line(format!("if (x & 1) observe({state} += x);")),
            LeavesIfOdd => writer.line("leave_if(x & 1);"),
        }
        let result = writer.expression(1);
        writer.line(format!("return x + {result};"));
    }

    pub fn call(&self, writer: &mut Writer) {
        let (name, behaviour, adjustment) = writer.pick(&self.names);
        let argument = writer.expression(1).cast(U64);
        let rarely = format!("if ({} == 3)", writer.index(7));
        match behaviour {
            Leaves => return writer.line(format!("{rarely} {name}({argument}{adjustment});")),
            LeavesIfOdd if writer.chance(70) => return writer.line(format!("{name}({argument} & -2);")),
            Pure if writer.chance(50) => {
                writer.line(format!("observe({name}({argument}));"));
                writer.assign(&self.state);
            }
            _ => {}
        }
        let call = format!("{name}({argument}{adjustment})");
        let call = if writer.chance(10) {
            format!("((u64 (*)(u64))opaque_pointer({name}))({argument}{adjustment})")
        } else {
            call
        };
        if writer.chance(40) {
            return writer.line(format!("{call};"));
        }
        let result = writer.local_name("r");
        writer.line(format!("const u64 {result} = {call};"));
        writer.scope.values.push(Value::stable(result, U64));
        writer.assignment();
    }
}

fn hints(writer: &mut Writer, class: &str) -> Vec<&'static str> {
    let mut hints = vec![writer.pick(&["cold", "cold", "cold", "hot", "nothrow"])];
    hints.push(if class.contains("inline") {
        "always_inline"
    } else {
        writer.pick(&["noinline", "noinline", "noipa", "unused"])
    });
    hints.push(writer.pick(&["used", "aligned(64)", "flatten", "no_stack_protector", "nothrow", "unused"]));
    hints
}

fn some_of(writer: &mut Writer, attributes: &[&str]) -> String {
    let chosen: Vec<&str> = attributes.iter().copied().filter(|_| writer.chance(55)).collect();
    if chosen.is_empty() { String::new() } else { format!(" __attribute__(({}))", chosen.join(", ")) }
}
