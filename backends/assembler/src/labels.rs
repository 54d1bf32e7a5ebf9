//! Defining and referring to labels and variables.

use crate::cursor::{Cursor, Result, text};
use crate::parser::{Mode, Parser};
use gantry_machine::{Anchor, Binding, Expr, Item, Label, Modifier, Operator, Origin, SymbolId};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Labels {
    /// A run is a stretch of one section in which every size is known, so that distances are too.
    run: u32,
    offset: i64,
    spots: FxHashMap<Anchor, (u32, i64)>,
    numbered: BTreeMap<Vec<u8>, Numbered>,
    referenced: FxHashSet<SymbolId>,
    /// The variables set here, in order, with the values that their symbols get.
    assigned: Vec<(SymbolId, Option<Expr>, Origin)>,
    pub weak_targets: Vec<SymbolId>,
    /// Named by `.local`, which makes `.comm` allocate.
    pub declared_local: FxHashSet<SymbolId>,
}

/// A label such as `1:`, which may be defined many times.
#[derive(Default)]
struct Numbered {
    last: Option<Label>,
    next: Option<(Label, Origin)>,
}

/// A symbol that `.set` defines.
#[derive(Clone, Copy)]
pub struct Variable {
    value: Expr,
    /// Whether uses take `value` in place of the symbol, which can have only one.
    is_substituted: bool,
}

impl Labels {
    /// Moves past an item; `None` if its size is not yet known.
    pub fn advance(&mut self, size: Option<usize>) {
        match size {
            Some(size) => self.offset = self.offset.wrapping_add(size as i64),
            None => self.run += 1,
        }
    }

    pub fn distance(&self, to: Expr, from: Expr) -> Option<i64> {
        let spots = self.spots.get(&to.anchor).zip(self.spots.get(&from.anchor));
        let apart = match spots {
            _ if to.modifier != Modifier::None || from.modifier != Modifier::None => return None,
            Some((to, from)) if to.0 == from.0 => to.1.wrapping_sub(from.1),
            _ => (to.anchor == from.anchor).then_some(0)?,
        };
        Some(apart.wrapping_add(to.addend).wrapping_sub(from.addend))
    }

    fn place(&mut self, anchor: Anchor) -> bool {
        self.spots.insert(anchor, (self.run, self.offset)).is_none()
    }
}

impl Parser<'_> {
    pub fn symbol(&mut self, name: &str) -> SymbolId {
        let known = self.object.symbols.len();
        let symbol = self.object.symbol_named(name);
        if self.object.symbols.len() > known && name.starts_with(".L") {
            self.object.symbols[symbol].binding = Binding::Private;
        }
        self.object.symbols[symbol].names_group = false;
        symbol
    }

    pub fn named_symbol(&mut self, cursor: &mut Cursor) -> Result<SymbolId> {
        Ok(self.symbol(&cursor.name()?))
    }

    pub fn is_defined(&mut self, name: &str) -> bool {
        self.object.find_symbol(name).is_some_and(|symbol| self.defines(symbol))
    }

    fn defines(&self, symbol: SymbolId) -> bool {
        self.labels.spots.contains_key(&Anchor::Symbol(symbol))
            || self.state.earlier_labels.contains(&symbol)
            || self.state.variables.contains_key(&symbol)
            || self.object.symbols[symbol].common.is_some()
    }

    pub fn reference(&mut self, name: &str) -> Expr {
        let symbol = self.symbol(name);
        match self.state.variables.get(&symbol) {
            Some(variable) if variable.is_substituted => variable.value,
            _ => {
                self.labels.referenced.insert(symbol);
                symbol.into()
            }
        }
    }

    /// Whether the expression is arithmetic on addresses, or a variable set to such, and so no address itself.
    pub fn is_number(&self, expr: Expr) -> bool {
        let value = match expr.anchor {
            Anchor::Symbol(symbol) => self.state.variables.get(&symbol).map_or(expr, |variable| variable.value),
            _ => expr,
        };
        matches!(value.anchor, Anchor::Term(term) if self.fragment.terms.get(term).is_some_and(|term| term.operator != Operator::Add))
    }

    pub fn here(&mut self) -> Expr {
        let label = self.fragment.here();
        self.labels.place(Anchor::Label(label));
        label.into()
    }

    pub fn numbered_label(&mut self, digits: &[u8], is_forward: bool) -> Result<Expr> {
        let numbered = self.labels.numbered.entry(digits.to_vec()).or_default();
        if is_forward {
            return Ok(numbered.next.get_or_insert_with(|| (self.fragment.new_label(), self.origin)).0.into());
        }
        numbered.last.map(Expr::from).ok_or_else(|| format!("there is no label '{}:' before this", text(digits)))
    }

    /// Defines the label that starts the statement, if one does.
    pub fn label(&mut self, cursor: &mut Cursor) -> Result<bool> {
        if cursor.peek().is_some_and(|first| first.is_ascii_digit()) {
            let digits = cursor.take_while(|byte| byte.is_ascii_digit());
            cursor.expect(b':')?;
            let numbered = self.labels.numbered.entry(digits.to_vec()).or_default();
            let label = numbered.next.take().map_or_else(|| self.fragment.new_label(), |(label, _)| label);
            numbered.last = Some(label);
            self.fragment.push(Item::Label(label));
            self.labels.place(Anchor::Label(label));
            return Ok(true);
        }
        let Some(name) = cursor.attempt(|cursor| cursor.name().ok().filter(|_| cursor.eat(b':'))) else {
            return Ok(false);
        };
        let symbol = self.symbol(&name);
        self.define(symbol).map(|()| true)
    }

    pub fn define(&mut self, symbol: SymbolId) -> Result {
        self.claim(symbol)?;
        self.labels.place(Anchor::Symbol(symbol));
        self.mark(Item::Symbol(symbol));
        Ok(())
    }

    /// What assembly defines is local unless it says `.globl`, even if the C around it has declared it `extern`.
    fn claim(&mut self, id: SymbolId) -> Result {
        self.require_undefined(id)?;
        let symbol = &mut self.object.symbols[id];
        if symbol.binding == Binding::Global && !symbol.kept {
            symbol.binding = Binding::Local;
        }
        Ok(())
    }

    pub fn require_undefined(&self, symbol: SymbolId) -> Result {
        if self.defines(symbol) { Err(self.object.redefinition(symbol)) } else { Ok(()) }
    }

    /// Reads `name = value`, if that is what the statement is.
    pub fn assignment(&mut self, cursor: &mut Cursor) -> Result<bool> {
        let Some(name) = cursor.attempt(|cursor| cursor.name().ok().filter(|_| cursor.eat(b'='))) else {
            return Ok(false);
        };
        cursor.eat(b'=');
        let value = self.expression(cursor)?;
        cursor.expect_end()?;
        self.assign(&name, value).map(|()| true)
    }

    /// A symbol that was used before its first value keeps that one. Any other ends with its last.
    pub fn assign(&mut self, name: &str, value: Expr) -> Result {
        if name == "." {
            self.emit(Item::Origin(value, 0), None);
            return Ok(());
        }
        let symbol = self.symbol(name);
        let is_constant = value.as_constant().is_some();
        let is_first = !self.state.variables.contains_key(&symbol);
        if is_first {
            self.claim(symbol)?;
            let is_final = !is_constant || self.labels.referenced.contains(&symbol);
            self.labels.assigned.push((symbol, is_final.then_some(value), self.origin));
            if let Some(&(run, offset)) =
                self.labels.spots.get(&value.anchor).filter(|_| value.modifier == Modifier::None)
            {
                self.labels.spots.insert(Anchor::Symbol(symbol), (run, offset.wrapping_add(value.addend)));
            }
        }
        self.state.variables.insert(symbol, Variable { value, is_substituted: is_constant || !is_first });
        Ok(())
    }

    pub fn finish_labels(&mut self) {
        for (digits, numbered) in std::mem::take(&mut self.labels.numbered) {
            if let Some((_, origin)) = numbered.next {
                self.report(origin, format!("there is no label '{}:' after this", text(&digits)));
            }
        }
        for (symbol, value, origin) in std::mem::take(&mut self.labels.assigned) {
            self.origin = origin;
            self.mark(Item::Assign(symbol, value.unwrap_or(self.state.variables[&symbol].value)));
        }
        for target in std::mem::take(&mut self.labels.weak_targets) {
            let is_only_weak = !self.defines(target) && !self.labels.referenced.contains(&target);
            if is_only_weak && self.object.symbols[target].binding == Binding::Local && self.mode == Mode::File {
                self.object.symbols[target].binding = Binding::Weak;
            }
        }
        if self.mode == Mode::Inline {
            let symbol_of = |anchor: &Anchor| if let Anchor::Symbol(symbol) = *anchor { Some(symbol) } else { None };
            self.state.earlier_labels.extend(self.labels.spots.keys().filter_map(symbol_of));
        }
        // Labels and terms mean nothing in the next fragment.
        for variable in self.state.variables.values_mut() {
            variable.is_substituted &= matches!(variable.value.anchor, Anchor::Zero | Anchor::Symbol(_));
        }
    }
}
