//! The entries for calls, which say what was passed.

use crate::locations::{Expression, Traced};
use crate::{Emitter, address, name_place};
use gantry_machine::{Anchor, Fragment, SymbolId};
use gimli::write::{self, Address, AttributeValue, UnitEntryId};
use gimli::{DwAt, DwTag};

/// DWARF 5 took these over from GCC, under other numbers.
struct Vocabulary {
    call: DwTag,
    parameter: DwTag,
    has_all_calls: DwAt,
    return_address: DwAt,
    is_tail: DwAt,
    callee: DwAt,
    target: DwAt,
    value: DwAt,
}

const STANDARD: Vocabulary = Vocabulary {
    call: gimli::DW_TAG_call_site,
    parameter: gimli::DW_TAG_call_site_parameter,
    has_all_calls: gimli::DW_AT_call_all_calls,
    return_address: gimli::DW_AT_call_return_pc,
    is_tail: gimli::DW_AT_call_tail_call,
    callee: gimli::DW_AT_call_origin,
    target: gimli::DW_AT_call_target,
    value: gimli::DW_AT_call_value,
};

const GNU: Vocabulary = Vocabulary {
    call: gimli::DW_TAG_GNU_call_site,
    parameter: gimli::DW_TAG_GNU_call_site_parameter,
    has_all_calls: gimli::DW_AT_GNU_all_call_sites,
    return_address: gimli::DW_AT_low_pc,
    is_tail: gimli::DW_AT_GNU_tail_call,
    callee: gimli::DW_AT_abstract_origin,
    target: gimli::DW_AT_GNU_call_site_target,
    value: gimli::DW_AT_GNU_call_site_value,
};

impl Emitter<'_> {
    fn vocabulary(&self) -> &'static Vocabulary {
        if self.dwarf.unit.version() >= 5 { &STANDARD } else { &GNU }
    }

    pub(crate) fn add_calls(&mut self, function: UnitEntryId, traced: &Traced, fragment: &mut Fragment) {
        let words = self.vocabulary();
        self.set_flag(function, words.has_all_calls, traced.has_all_calls);
        for call in &traced.calls {
            let entry = self.add(function, words.call);
            let return_address = name_place(call.return_address, fragment, self.object);
            self.set(entry, words.return_address, AttributeValue::Address(address(return_address)));
            self.set_flag(entry, words.is_tail, call.is_tail);
            self.callers.extend(call.callee.map(|callee| (entry, SymbolId::from_u32(callee.as_u32()))));
            if let Some(target) = call.target.as_ref().and_then(convert) {
                self.set(entry, words.target, AttributeValue::Exprloc(target));
            }
            for (register, value) in call.arguments.iter().filter_map(|(register, it)| Some((register, convert(it)?))) {
                let (parameter, mut location) = (self.add(entry, words.parameter), write::Expression::new());
                location.op_reg(gimli::Register(*register));
                self.set(parameter, gimli::DW_AT_location, AttributeValue::Exprloc(location));
                self.set(parameter, words.value, AttributeValue::Exprloc(value));
            }
        }
    }

    /// Once every function has its entry. One that is defined elsewhere is declared by its symbol's name alone.
    pub(crate) fn link_calls(&mut self) {
        for (call, callee) in std::mem::take(&mut self.callers) {
            let entry = self.subprograms.get(&callee).copied().unwrap_or_else(|| {
                let entry = self.add(self.dwarf.unit.root(), gimli::DW_TAG_subprogram);
                let name = self.object.symbols[callee].name.clone();
                self.set_text(entry, gimli::DW_AT_name, &name);
                self.set_flag(entry, gimli::DW_AT_external, true);
                self.set_flag(entry, gimli::DW_AT_declaration, true);
                *self.subprograms.entry(callee).or_insert(entry)
            });
            self.set(call, self.vocabulary().callee, AttributeValue::UnitRef(entry));
        }
    }
}

/// gimli takes raw bytes or an address, but not the two together.
fn convert(expression: &Expression) -> Option<write::Expression> {
    match expression.address {
        None => Some(write::Expression::raw(expression.bytes.to_vec())),
        Some((_, at)) if let (Anchor::Symbol(symbol), 1) = (at.anchor, expression.bytes.len()) => {
            let mut converted = write::Expression::new();
            converted.op_addr(Address::Symbol { symbol: symbol.as_u32() as usize, addend: at.addend });
            Some(converted)
        }
        Some(_) => None,
    }
}
