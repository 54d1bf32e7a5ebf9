//! Where the values that a debugger wants are.
//!
//! Cranelift's allocator reports ranges for labelled values, and the start of each becomes a *sighting* on an
//! instruction of the listing. Sightings are renamed with the registers, and the `follower` traces each value from there
//! through the final code.

mod follower;

pub(super) use follower::Follower;

use super::Processor;
use super::inst::Spot;
use super::words::{WORD, Words};
use crate::unit::Unit;
use cranelift_codegen::ir::{
    ArgumentPurpose, Opcode, RelSourceLoc, Signature, Value, ValueLabel, ValueLabelAssignments, ValueLabelStart,
};
use cranelift_codegen::{CompiledCode, LabelValueLoc};
use gantry_dwarf::locations::Plan;
use gantry_ir::Body;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::BTreeMap;

const ARGUMENT_REGISTERS: u16 = 8;

pub(super) fn plan(unit: &Unit, processor: &Processor, body: &Body) -> Option<Plan> {
    unit.plan_locations(body, |signature| argument_registers(processor, signature))
}

/// It stops at the first parameter that does not simply take the next register of its class.
fn argument_registers(processor: &Processor, signature: &Signature) -> SmallVec<[Option<u16>; 8]> {
    let (mut registers, mut counts) = (SmallVec::new(), [0; 2]);
    for param in &signature.params {
        let (ty, is_plain) = (param.value_type, param.purpose == ArgumentPurpose::Normal);
        let count = &mut counts[usize::from(ty.is_float())];
        if !is_plain || ty.is_vector() || ty.bytes() > 8 || *count == ARGUMENT_REGISTERS {
            break;
        }
        registers.push(ty.is_int().then_some(processor.first_argument as u16 + *count));
        *count += 1;
    }
    registers
}

/// A value's label is twice its own number, and one more if it is of the floating-point class.
pub(super) fn label_values(plan: &Plan, body: &mut Body) {
    let mut labels = BTreeMap::<Value, Vec<ValueLabelStart>>::new();
    for &value in plan.wanted() {
        let stand_in = body.func.dfg.resolve_aliases(value);
        if body.func.dfg.value_type(stand_in).bytes() == u32::from(plan.size(value)) {
            let is_float = !body.func.dfg.value_type(stand_in).is_int();
            let label = ValueLabel::from_u32(2 * value.as_u32() + u32::from(is_float));
            labels.entry(stand_in).or_default().push(ValueLabelStart { from: RelSourceLoc::default(), label });
        }
    }
    let assign = |(value, starts)| (value, ValueLabelAssignments::Starts(starts));
    body.func.dfg.values_labels = Some(labels.into_iter().map(assign).collect());
}

/// By the index of the word before which they hold. Each says whether the value is of the floating-point class.
#[derive(Default)]
pub struct Sightings(FxHashMap<usize, Vec<(Value, LabelValueLoc, bool)>>);

impl Sightings {
    /// Cranelift's ranges are right while an instruction of the IR runs, but not during the moves along an edge, within
    /// an epilogue, or in cold code, which it moves after it has numbered the instructions.
    pub fn new(words: &Words, code: &CompiledCode) -> Sightings {
        let (func, mut sightings) = (&words.body.func, Sightings::default());
        if code.value_labels_ranges.is_empty() {
            return sightings;
        }
        let is_warm = |inst| func.layout.inst_block(inst).is_none_or(|block| !func.layout.is_cold(block));
        let entry = words.origins().next().map(|(first, _)| 0..first.start + 1);
        let warm = words.origins().take_while(|&(_, inst)| is_warm(inst));
        let trusted = warm.filter_map(|(range, inst)| match words.opcode(inst) {
            Opcode::Jump => None,
            Opcode::Return => Some(range.start..range.start + 1),
            _ => Some(range),
        });
        let trusted: Vec<_> = entry.into_iter().chain(trusted).collect();
        for (label, ranges) in &code.value_labels_ranges {
            let (value, is_float) = (Value::from_u32(label.as_u32() / 2), label.as_u32() % 2 == 1);
            for range in ranges {
                let stretch = trusted.get(trusted.partition_point(|stretch| stretch.end <= range.start));
                let start = stretch.map(|stretch| stretch.start.max(range.start)).filter(|&start| start < range.end);
                if let Some(start) = start {
                    sightings.0.entry((start / WORD) as usize).or_default().push((value, range.loc, is_float));
                }
            }
        }
        sightings
    }

    pub fn take(&mut self, index: usize, spot: impl Fn((LabelValueLoc, bool)) -> Option<Spot>) -> Vec<(Value, Spot)> {
        let found = self.0.remove(&index).into_iter().flatten();
        let mut found: Vec<_> =
            found.filter_map(|(value, location, is_float)| Some((value, spot((location, is_float))?))).collect();
        found.sort_unstable();
        found
    }
}
