//! Where the values that a debugger wants are, from the ranges that Cranelift's allocator reports for labelled values.
//!
//! Those are right while an instruction of the IR runs, but not during the moves along an edge, within a call or an
//! epilogue, or in cold code, which Cranelift moves after it has numbered the instructions.

use super::Processor;
use crate::unit::Unit;
use cranelift_codegen::ir::{
    ArgumentPurpose, Inst, Opcode, RelSourceLoc, Signature, StackSlot, Value, ValueLabel, ValueLabelAssignments,
    ValueLabelStart,
};
use cranelift_codegen::{CompiledCode, LabelValueLoc, RegClass};
use gantry_dwarf::Location;
use gantry_dwarf::locations::{Lists, Place, Plan, Traced, Tracer};
use gantry_ir::{Body, Callee};
use gantry_machine::{Expr, Fragment};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::BTreeMap;

const ARGUMENT_REGISTERS: u16 = 8;
/// The frame pointer is this far below Cranelift's canonical frame address.
const FRAME_RECORD: i64 = 16;

/// At one offset, they happen in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Leave(Value),
    /// The index is that of the place.
    Arrive(Value, usize),
    /// No value is known to be anywhere until the next code.
    Blackout,
    Code(Inst),
    /// The last byte of a call.
    Call,
}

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
        registers.push(ty.is_int().then_some(processor.first_argument_register + *count));
        *count += 1;
    }
    registers
}

/// A value's label is its own number.
pub(super) fn label_values(plan: &Plan, body: &mut Body) {
    let mut labels = BTreeMap::<Value, Vec<ValueLabelStart>>::new();
    for &value in plan.wanted() {
        let stand_in = body.func.dfg.resolve_aliases(value);
        if body.func.dfg.value_type(stand_in).bytes() == u32::from(plan.size(value)) {
            let label = ValueLabel::from_u32(value.as_u32());
            labels.entry(stand_in).or_default().push(ValueLabelStart { from: RelSourceLoc::default(), label });
        }
    }
    let assign = |(value, starts)| (value, ValueLabelAssignments::Starts(starts));
    body.func.dfg.values_labels = Some(labels.into_iter().map(assign).collect());
}

pub(super) struct Code<'a> {
    pub processor: &'a Processor,
    pub body: &'a Body,
    pub compiled: &'a CompiledCode,
    /// The address of Cranelift's first word.
    pub start: Expr,
}

impl Code<'_> {
    pub fn trace(&self, plan: &Plan, slots: &[(StackSlot, Location, u32)], lists: Lists, out: &mut Fragment) -> Traced {
        let Some(mut tracer) = Tracer::new(plan, &self.body.facts, slots, lists.version) else {
            return Traced::default();
        };
        let (mut events, mut places) = (Vec::new(), Vec::new());
        let cold = self.add_code(&mut events);
        self.add_ranges(cold, &mut events, &mut places);
        events.sort_unstable();
        tracer.begin(self.start);
        let (mut current, mut origin, mut is_dark) = (FxHashMap::default(), None, false);
        for at_once in events.chunk_by(|one, other| one.0 == other.0) {
            let (at, was_dark) = (self.start.plus(at_once[0].0.into()), is_dark);
            for &(_, event) in at_once {
                match event {
                    Event::Leave(value) => {
                        current.remove(&value);
                        tracer.set_place(value, None);
                    }
                    Event::Arrive(value, index) => {
                        current.insert(value, places[index]);
                        tracer.set_place(value, (!was_dark).then_some(places[index]));
                    }
                    Event::Code(inst) => {
                        (origin, is_dark) = (Some(inst), self.body.func.dfg.insts[inst].opcode() == Opcode::Jump);
                        self.enter(&mut tracer, inst);
                    }
                    Event::Blackout => is_dark = true,
                    Event::Call => {
                        let lost = current.extract_if(|_, place| !self.survives_calls(*place));
                        lost.for_each(|(value, _)| tracer.set_place(value, None));
                        let named = origin.and_then(|inst| self.body.callee(inst));
                        let callee = if let Some(Callee::Symbol(symbol)) = named { Some(symbol) } else { None };
                        tracer.add_call(at.plus(1), origin, callee, false);
                    }
                }
            }
            if is_dark != was_dark {
                current.iter().for_each(|(&value, &place)| tracer.set_place(value, (!is_dark).then_some(place)));
            }
            tracer.commit(|| at);
        }
        tracer.end(self.start.plus(self.compiled.code_buffer().len() as i64));
        tracer.finish(lists, out)
    }

    fn enter(&self, tracer: &mut Tracer, inst: Inst) {
        let facts = &self.body.facts;
        if let Some(bindings) = facts.bindings.as_ref().filter(|_| facts.insts[inst].position.is_known()) {
            tracer.enter(bindings.state(inst.as_u32()));
        }
    }

    /// Gives the offset of the first cold code.
    fn add_code(&self, events: &mut Vec<(u32, Event)>) -> u32 {
        let (func, buffer) = (&self.body.func, &self.compiled.buffer);
        let (mut cold, mut end_of_warm) = (u32::MAX, 0);
        for range in buffer.get_srclocs_sorted() {
            let inst = (!range.loc.is_default()).then(|| Inst::from_u32(range.loc.bits()));
            let Some(inst) = inst else {
                events.extend((end_of_warm > 0).then_some((range.start, Event::Blackout)));
                continue;
            };
            // The prologue is at the same point of the source as what follows it.
            events.push((if end_of_warm == 0 { 0 } else { range.start }, Event::Code(inst)));
            match func.dfg.insts[inst].opcode() {
                Opcode::Return => events.push((range.start + 1, Event::Blackout)),
                opcode if opcode.is_terminator() => events.push((range.end, Event::Blackout)),
                _ => {}
            }
            if func.layout.inst_block(inst).is_some_and(|block| func.layout.is_cold(block)) {
                cold = cold.min(end_of_warm);
            }
            end_of_warm = range.end;
        }
        events.extend(buffer.call_sites().map(|call| (call.ret_addr - 1, Event::Call)));
        cold
    }

    fn add_ranges(&self, cold: u32, events: &mut Vec<(u32, Event)>, places: &mut Vec<Place>) {
        for (label, ranges) in &self.compiled.value_labels_ranges {
            let value = Value::from_u32(label.as_u32());
            for range in ranges.iter().filter(|range| range.start < range.end.min(cold)) {
                let Some(place) = self.place(range.loc) else { continue };
                events.extend([
                    (range.start, Event::Arrive(value, places.len())),
                    (range.end.min(cold), Event::Leave(value)),
                ]);
                places.push(place);
            }
        }
    }

    fn place(&self, location: LabelValueLoc) -> Option<Place> {
        match location {
            LabelValueLoc::Reg(reg) => {
                let number = u16::from(reg.to_real_reg()?.hw_enc());
                let float = Place::Vector(self.processor.first_float_register + number);
                Some(if reg.class() == RegClass::Int { Place::Register(number) } else { float })
            }
            LabelValueLoc::CFAOffset(offset) => {
                let offset = i32::try_from(offset + FRAME_RECORD).ok()?;
                Some(Place::Memory { register: self.processor.frame_pointer, offset })
            }
        }
    }

    fn survives_calls(&self, place: Place) -> bool {
        let [general, floats] = self.processor.saved_registers;
        match place {
            Place::Register(number) => general >> number & 1 != 0,
            Place::Vector(number) => floats >> (number - self.processor.first_float_register) & 1 != 0,
            Place::Memory { .. } | Place::Address { .. } => true,
        }
    }
}
