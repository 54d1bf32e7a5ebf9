//! Spelling symbols, expressions and strings so that an assembler reads back the same.

use crate::{Anchor, Binding, Expr, Format, Fragment, Label, Modifier, Object, SymbolId, Visibility, parse_register};
use cranelift_entity::EntityRef;
use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

const INTEL_KEYWORDS: [&str; 33] = [
    "and", "bcst", "byte", "dword", "eq", "far", "flat", "fword", "ge", "gt", "le", "lt", "mmword", "mod", "ne",
    "near", "not", "offset", "or", "oword", "ptr", "qword", "shl", "short", "shr", "tbyte", "word", "xmmword", "xor",
    "ymmword", "zmmword", "riz", "eiz",
];
const MAX_TERMS: u32 = 2000;

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | 0x80..)
}

/// A symbol's name as assembly spells it.
pub fn quote(name: &str) -> Cow<'_, str> {
    let starts_well = name.starts_with(|first: char| !first.is_ascii_digit() && first != '$');
    if starts_well && name != "." && name.bytes().all(is_name_byte) {
        return name.into();
    }
    format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\"")).into()
}

/// Any bytes as a string literal.
pub fn string(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for &byte in bytes {
        match byte {
            b'"' | b'\\' => text.extend(['\\', byte.into()]),
            b'\n' => text.push_str("\\n"),
            b'\t' => text.push_str("\\t"),
            b' '..=b'~' => text.push(byte.into()),
            _ => text.push_str(&format!("\\{byte:03o}")),
        }
    }
    text + "\""
}

pub fn nickname(symbol: SymbolId) -> String {
    format!(".Lnickname{}", symbol.index())
}

pub struct Names<'a> {
    object: &'a Object,
    fragment: Option<(usize, &'a Fragment)>,
    is_used: Vec<Cell<bool>>,
    /// The symbols for which the text uses a [`nickname`], which it must then define.
    pub nicknamed: RefCell<BTreeSet<SymbolId>>,
    pub confuses_intel: Cell<bool>,
    /// Why the text is of no use.
    pub problem: RefCell<Option<String>>,
}

impl<'a> Names<'a> {
    pub fn new(object: &'a Object) -> Names<'a> {
        let is_used = vec![Cell::new(false); object.symbols.len()];
        Names {
            object,
            fragment: None,
            is_used,
            nicknamed: RefCell::default(),
            confuses_intel: Cell::new(false),
            problem: RefCell::new(None),
        }
    }

    pub fn enter(&mut self, index: usize, fragment: &'a Fragment) {
        self.fragment = Some((index, fragment));
    }

    pub fn is_used(&self, symbol: SymbolId) -> bool {
        self.is_used[symbol.index()].get()
    }

    pub fn label(&self, label: Label) -> String {
        format!(".LBB{}_{}", self.fragment.map_or(0, |(index, _)| index), label.index())
    }

    pub fn symbol(&self, id: SymbolId) -> Cow<'a, str> {
        self.is_used[id.index()].set(true);
        let symbol = &self.object.symbols[id];
        if symbol.name.is_empty() || symbol.name.contains(char::is_control) {
            self.problem.replace(Some(format!("assembly cannot spell the symbol {:?}", symbol.name)));
        }
        let name = match symbol.binding {
            Binding::Private if !symbol.name.starts_with(".L") => {
                quote(&format!(".L{}", symbol.name)).into_owned().into()
            }
            _ => quote(&symbol.name),
        };
        let is_keyword = || INTEL_KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(&name));
        if name.starts_with('"') || parse_register(name.as_bytes()).is_some() || is_keyword() {
            self.confuses_intel.set(true);
        }
        name
    }

    /// The target of a call or jump. Without `@PLT`, GNU as would bind a jump to the definition in this file.
    pub fn branch(&self, target: Expr) -> String {
        let is_exposed = |id| {
            let symbol = &self.object.symbols[id];
            !symbol.binding.is_local() && symbol.visibility == Visibility::Default
        };
        self.expr(match (self.object.format, target.anchor, target.modifier) {
            (Format::Coff, _, Modifier::Plt) => target.with(Modifier::None),
            (Format::Elf, Anchor::Symbol(id), Modifier::None) if is_exposed(id) => target.with(Modifier::Plt),
            _ => target,
        })
    }

    pub fn expr(&self, expr: Expr) -> String {
        self.expr_within(expr, &mut { MAX_TERMS })
    }

    fn expr_within(&self, expr: Expr, terms: &mut u32) -> String {
        let mut text = match expr.anchor {
            Anchor::Zero => return expr.addend.to_string(),
            // GNU as looks for `@` with no regard to quotes, and gives up at these.
            Anchor::Symbol(id)
                if expr.modifier != Modifier::None && self.object.symbols[id].name.contains([',', ';', '@']) =>
            {
                self.is_used[id.index()].set(true);
                self.nicknamed.borrow_mut().insert(id);
                nickname(id)
            }
            Anchor::Symbol(symbol) => self.symbol(symbol).into_owned(),
            Anchor::Label(label) => self.label(label),
            Anchor::Term(_) if *terms == 0 => {
                self.problem.replace(Some(format!("an expression has more than {MAX_TERMS} operators")));
                String::new()
            }
            Anchor::Term(term) => {
                *terms -= 1;
                let term = self.fragment.expect("terms belong to a fragment").1.terms[term];
                let mut operand = |expr: Expr| match self.expr_within(expr, terms) {
                    text if expr.addend == 0 || expr.as_constant().is_some_and(|number| number > 0) => text,
                    text => format!("({text})"),
                };
                format!("({}{}{})", operand(term.left), term.operator.spelling(), operand(term.right))
            }
        };
        if expr.modifier != Modifier::None {
            text.extend(["@", expr.modifier.spelling()]);
            match self.object.format {
                // MinGW's assembler takes the `@` for part of the name.
                Format::Coff => self.confuses_intel.set(true),
                Format::Elf => {}
            }
        }
        if expr.addend != 0 {
            text += &format!("{:+}", expr.addend);
        }
        text
    }
}
