//! Decides where each `&&label` is.
//!
//! A computed `goto` arrives as a `br_table` on `gantry.label_index`. While a function's labels serve one such table,
//! each label is the place that its entry leads to, and the back end jumps straight to the address. Labels that serve
//! no table are where `gantry.label` marks them. If a pass has copied or reshaped the table, no one place will do:
//! the labels are then *anchored*, one byte apart at the function's end, and an index is a distance from the first.

use crate::error::Fault;
use crate::unit::object_symbol;
use cranelift_codegen::ir::{ExternalName, GlobalValueData, Inst, InstructionData, Value};
use gantry_ir::{Body, Callee, InstFlags, Intrinsic, Linkage, Module, Position, SymbolId, SymbolKind, SymbolTable};
use gantry_machine::{Fragment, Item};
use std::collections::BTreeMap;

#[derive(Default)]
pub(crate) struct Labels {
    by_function: BTreeMap<SymbolId, OwnLabels>,
    /// Those that only data refers to.
    pub homeless: Vec<SymbolId>,
}

/// The labels that one function defines.
#[derive(Default)]
pub(crate) struct OwnLabels {
    /// In order. The back end anchors those for which it finds no other place.
    pub all: Vec<SymbolId>,
    pub dispatches: Vec<Dispatch>,
    /// The calls to `gantry.label` that count.
    pub marks: Vec<(Inst, SymbolId)>,
}

/// A `br_table` that has an entry for each of the labels, and takes the one at `address`.
pub(crate) struct Dispatch {
    pub branch: Inst,
    pub address: Value,
    pub labels: Vec<SymbolId>,
}

/// The labels of one function of the source, and their uses.
#[derive(Default)]
struct Family {
    members: Vec<(u32, SymbolId)>,
    /// The first function that refers to one.
    user: Option<SymbolId>,
    index_calls: Vec<(SymbolId, Inst)>,
    marks: Vec<(SymbolId, Inst, SymbolId)>,
}

/// By their first labels.
type Families = BTreeMap<SymbolId, Family>;

impl Labels {
    pub fn plan(module: &mut Module) -> Result<Labels, Fault> {
        let mut families = Families::new();
        for (id, symbol) in module.symbols.iter() {
            if let SymbolKind::Label { first, index } = symbol.kind {
                families.entry(first).or_default().members.push((index, id));
            }
        }
        let mut labels = Labels::default();
        let is_understood = families.is_empty() || find_uses(module, &mut families);
        for mut family in families.into_values() {
            family.members.sort_unstable();
            if !(0..).zip(&family.members).all(|(expected, &(index, _))| index == expected) {
                return Err(Fault::at(Position::default(), "the labels of a function must count from 0 without a gap"));
            }
            labels.add(module, family, is_understood);
        }
        Ok(labels)
    }

    pub fn of(&self, function: SymbolId) -> Option<&OwnLabels> {
        self.by_function.get(&function)
    }

    fn add(&mut self, module: &mut Module, family: Family, may_place: bool) {
        let members: Vec<SymbolId> = family.members.iter().map(|&(_, label)| label).collect();
        let Some(home) = family.index_calls.first().map(|&(function, _)| function).or(family.user) else {
            return self.homeless.extend(members);
        };
        self.by_function.entry(home).or_default().all.extend(&members);
        match family.index_calls[..] {
            [] if may_place => self.add_marks(module, home, &family.marks),
            [(_, call)] if may_place => {
                let dispatch = module.bodies.get(home).and_then(|body| as_dispatch(body, call, members));
                self.by_function.entry(home).or_default().dispatches.extend(dispatch);
            }
            _ => {}
        }
    }

    /// Each other function that the labels were inlined into gets labels of its own.
    fn add_marks(&mut self, module: &mut Module, home: SymbolId, marks: &[(SymbolId, Inst, SymbolId)]) {
        let mut copies = BTreeMap::new();
        for &(function, inst, mut label) in marks {
            let own = self.by_function.entry(function).or_default();
            if function != home {
                label = *copies.entry((function, label)).or_insert_with(|| {
                    let copy = copy_label(module, function, label);
                    own.all.push(copy);
                    copy
                });
            }
            own.marks.push((inst, label));
        }
    }
}

/// False if it cannot tell which labels some `gantry.label_index` is about.
fn find_uses(module: &Module, families: &mut Families) -> bool {
    let mut is_understood = true;
    for (function, body) in module.bodies.iter().filter(|&(id, _)| module.symbols[id].linkage != Linkage::InlineOnly) {
        let label_in = |inst: Inst, argument: usize| {
            let definition = body.func.dfg.value_def(body.func.dfg.inst_args(inst)[argument]).inst()?;
            named_label(&module.symbols, body, definition)
        };
        for inst in body.insts() {
            match body.callee(inst) {
                Some(Callee::Intrinsic(Intrinsic::LabelIndex)) => match label_in(inst, 1) {
                    Some((_, first)) => families.entry(first).or_default().index_calls.push((function, inst)),
                    None => is_understood = false,
                },
                Some(Callee::Intrinsic(Intrinsic::Label)) if let Some((label, first)) = label_in(inst, 0) => {
                    families.entry(first).or_default().marks.push((function, inst, label));
                }
                _ if let Some((_, first)) = named_label(&module.symbols, body, inst) => {
                    families.entry(first).or_default().user.get_or_insert(function);
                }
                _ => {}
            }
        }
    }
    is_understood
}

/// The label whose address the instruction takes, and the first of its family.
fn named_label(symbols: &SymbolTable, body: &Body, inst: Inst) -> Option<(SymbolId, SymbolId)> {
    let label = body.referenced_symbol(inst)?;
    if let SymbolKind::Label { first, .. } = symbols[label].kind { Some((label, first)) } else { None }
}

fn as_dispatch(body: &Body, call: Inst, labels: Vec<SymbolId>) -> Option<Dispatch> {
    let dfg = &body.func.dfg;
    let index = dfg.first_result(call);
    let mut users = body.insts().filter(|&inst| dfg.inst_values(inst).any(|value| dfg.resolve_aliases(value) == index));
    let (Some(branch), None) = (users.next(), users.next()) else { return None };
    let InstructionData::BranchTable { arg, table, .. } = dfg.insts[branch] else { return None };
    let uses_once = dfg.inst_values(branch).filter(|&value| value == index).count() == 1;
    let is_whole = dfg.jump_tables[table].as_slice().len() == labels.len()
        && body.facts.insts[branch].flags.contains(InstFlags::INDEX_IN_RANGE);
    (arg == index && uses_once && is_whole).then(|| Dispatch { branch, address: dfg.inst_args(call)[0], labels })
}

/// A new label, which takes the place of `label` throughout the function.
fn copy_label(module: &mut Module, function: SymbolId, label: SymbolId) -> SymbolId {
    let copy = module.symbols.add_unique(module.symbols[label].clone());
    module.symbols[copy].kind = SymbolKind::Label { first: copy, index: 0 };
    let body = module.bodies.get_mut(function).expect("the function has a mark");
    let new_name = body.func.declare_imported_user_function(Callee::Symbol(copy).external_name());
    for global in body.func.global_values.keys() {
        let is_old = body.global_symbol(global).is_some_and(|(symbol, _)| symbol == label);
        if is_old && let GlobalValueData::Symbol { name, .. } = &mut body.func.global_values[global] {
            *name = ExternalName::User(new_name);
        }
    }
    copy
}

/// Defines the labels one byte apart, and fills whole words of four bytes.
pub(crate) fn anchor(out: &mut Fragment, labels: impl IntoIterator<Item = SymbolId>, filler: u8) {
    let mut count = 0usize;
    for label in labels {
        out.push(Item::Symbol(object_symbol(label)));
        out.bytes(&[filler]);
        count += 1;
    }
    out.bytes(&[filler; 4][..count.next_multiple_of(4) - count]);
}
