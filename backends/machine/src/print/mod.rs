//! An object as GNU assembly.

mod data;
mod instruction;
mod intel;
mod marks;
mod names;
mod tables;
mod word;

pub use instruction::{InstructionPrinter, needs_vex_prefix};
pub use names::{is_name_byte, quote};

use crate::{Binding, Error, Fragment, Item, Modifier, Object, Part, SectionId, SymbolId};
use cranelift_entity::SecondaryMap;
use names::Names;
use std::fmt::Write;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Syntax {
    #[default]
    Att,
    Intel,
}

const INTEL_SYNTAX: &str = "\t.intel_syntax noprefix\n";

/// Every part of the object must still be symbolic.
pub fn print(object: &Object, syntax: Syntax) -> Result<String, Error> {
    let mut printer = Printer {
        object,
        names: Names::new(object),
        syntax,
        instructions: InstructionPrinter::default(),
        words: word::WordState::default(),
        out: String::new(),
        section: None,
        is_statement: true,
        is_defined: SecondaryMap::new(),
    };
    printer.header();
    printer.word_header();
    for (index, part) in object.parts.iter().enumerate() {
        let Part::Symbolic(fragment) = part else { return Err(Error::new("encoded code cannot be printed")) };
        printer.names.enter(index, fragment);
        printer.fragment(fragment);
    }
    printer.trailer();
    printer.names.problem.take().map_or(Ok(printer.out), |message| Err(Error::new(message)))
}

struct Printer<'a> {
    object: &'a Object,
    names: Names<'a>,
    syntax: Syntax,
    instructions: InstructionPrinter,
    words: word::WordState,
    out: String,
    section: Option<SectionId>,
    /// `is_stmt` lasts from one `.loc` to the next.
    is_statement: bool,
    is_defined: SecondaryMap<SymbolId, bool>,
}

/// Writes one indented line.
macro_rules! line {
    ($printer:expr, $($format:tt)*) => {{
        let text = format!($($format)*);
        $printer.out.extend(["\t", &text, "\n"]);
    }};
}
use line;

impl Printer<'_> {
    fn fragment(&mut self, fragment: &Fragment) {
        if !self.out.ends_with("\n\n") {
            self.out.push('\n');
        }
        if !matches!(fragment.items.first(), Some(Item::Section(_))) {
            self.guarded(|printer, _| printer.enter(fragment.section));
        }
        for item in &fragment.items {
            self.guarded(|printer, syntax| printer.item(fragment, item, syntax));
        }
    }

    /// Intel syntax has no way to spell a symbol named `rax` or `byte`, so what names one is printed in AT&T's.
    fn guarded(&mut self, print: impl Fn(&mut Self, Syntax)) {
        let (start, section) = (self.out.len(), self.section);
        print(self, self.syntax);
        if self.names.confuses_intel.take() && self.syntax == Syntax::Intel {
            self.out.truncate(start);
            self.section = section;
            line!(self, ".att_syntax");
            print(self, Syntax::Att);
            self.out.push_str(INTEL_SYNTAX);
            self.names.confuses_intel.set(false);
        }
    }

    fn item(&mut self, fragment: &Fragment, item: &Item, syntax: Syntax) {
        let names = &self.names;
        match *item {
            Item::Instruction(ref instruction) => {
                line!(self, "{}", self.instructions.format(instruction, syntax, None, None));
            }
            Item::Symbolic(ref symbolic) => {
                let displacement = symbolic.displacement.map(|expr| names.expr(expr));
                let immediate = symbolic
                    .immediate
                    .map(|expr| if symbolic.is_branch() { names.branch(expr) } else { names.expr(expr) });
                let (displacement, immediate) = (displacement.as_deref(), immediate.as_deref());
                line!(self, "{}", self.instructions.format(&symbolic.placeholder(), syntax, displacement, immediate));
            }
            Item::Jump(condition, target) => line!(self, "{}\t{}", instruction::jump(condition), names.branch(target)),
            Item::Bytes(ref range) => self.bytes(&fragment.pool[range.clone()]),
            Item::Value(size, expr) => self.value(size, expr),
            Item::Relative { target, trailing, .. } => {
                let from = if target.modifier == Modifier::None { "-." } else { "" };
                line!(self, ".long\t{}{from}", names.expr(target.plus(-4 - i64::from(trailing))));
            }
            Item::Relocation(kind, target) => self.relocation(kind, target),
            Item::Word(word) => self.word(word),
            Item::Branch(branch) => self.branch(branch),
            Item::JumpTable { base, ref targets } => {
                for &target in targets {
                    line!(self, ".long\t{}-{}", self.names.label(target), self.names.label(base));
                }
            }
            Item::Leb128 { value, signed: true } => line!(self, ".sleb128\t{}", names.expr(value)),
            Item::Leb128 { value, signed: false } => line!(self, ".uleb128\t{}", names.expr(value)),
            Item::Zeros(0) | Item::Source(_) => {}
            Item::Zeros(count) => line!(self, ".zero\t{count}"),
            Item::Fill { count, size, pattern } => line!(self, ".fill\t{}, {size}, {pattern}", names.expr(count)),
            Item::Origin(offset, fill) => line!(self, ".org\t{}, {fill}", names.expr(offset)),
            Item::Align(alignment) => self.align(alignment),
            Item::Label(label) => writeln!(self.out, "{}:", names.label(label)).expect("a string takes any text"),
            Item::Symbol(symbol) => {
                self.define(symbol);
                self.out.extend([&self.names.symbol(symbol), ":\n"]);
            }
            Item::Assign(symbol, value) => {
                self.define(symbol);
                line!(self, ".set\t{}, {}", self.names.symbol(symbol), self.names.expr(value));
            }
            Item::End(_) | Item::Size(..) if !self.object.format.traits().has_symbol_sizes => {}
            Item::End(symbol) if self.object.symbols[symbol].binding == Binding::Private => {}
            Item::End(symbol) => line!(self, ".size\t{0}, .-{0}", names.symbol(symbol)),
            Item::Size(symbol, size) => line!(self, ".size\t{}, {}", names.symbol(symbol), names.expr(size)),
            Item::Section(section) => self.enter(section),
            Item::Cfi(ref cfi) => self.cfi(cfi),
            Item::Seh(seh) => self.seh(seh, syntax),
            Item::Line(mark) => self.loc(mark),
            // A comment that starts with a number would be read as a line marker.
            Item::Comment(ref text) => line!(self, "## {}", text.replace(char::is_control, " ")),
        }
    }
}
