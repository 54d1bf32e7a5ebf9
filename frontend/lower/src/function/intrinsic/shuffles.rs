//! The plain operations that only move lanes. Most work within each block of 128 bits, as their instructions do.

use super::Lowering;
use cranelift_codegen::ir::{Type, Value};
use gantry_ir::Intrinsic;

impl Lowering<'_> {
    /// `None` if the immediate is not yet known, or is out of range.
    pub(super) fn move_lanes(&mut self, name: &str, operands: &[Value], ty: Type) -> Option<Value> {
        let (count, block) = (ty.lane_count(), 128 / ty.lane_bits());
        let interleaved =
            |start: u32| move |lane: u32| lane / block * block + start + lane % block / 2 + lane % 2 * count;
        Some(match (name, operands) {
            ("resize", &[a]) => self.resize_vector(a, ty, false),
            ("repeat", &[a]) => self.resize_vector(a, ty, true),
            ("join", _) => self.builder.intrinsic_value(Intrinsic::Concat, operands, ty),
            ("extract_part", &[whole, index]) => {
                let index = self.known_below(index, self.builder.type_of(whole).bits() / ty.bits())?;
                self.vector_part(whole, ty, index.into())
            }
            ("insert_part", &[whole, part, index]) => {
                let index = self.known_below(index, ty.bits() / self.builder.type_of(part).bits())?;
                self.with_vector_part(whole, part, index.into())
            }
            ("interleave_low", &[a, b]) => self.permuted(a, b, interleaved(0)),
            ("interleave_high", &[a, b]) => self.permuted(a, b, interleaved(block / 2)),
            // The first half of each group comes from `a`, and the second from `b`.
            ("choose_of_two", &[a, b, control]) => {
                let control = u32::from(self.known_below(control, 256)?);
                self.permuted(a, b, |lane| lane / 2 * 2 + (control >> lane & 1) + lane % 2 * count)
            }
            ("choose_of_four", &[a, b, control]) => {
                let control = self.known_below(control, 256)?;
                self.permuted(a, b, |lane| chosen_of_four(control, lane) + lane / 2 % 2 * count)
            }
            ("choose_low" | "choose_high", &[a, control]) => {
                let (control, half) = (self.known_below(control, 256)?, u32::from(name == "choose_high"));
                self.permuted(a, a, |lane| if lane / 4 % 2 == half { chosen_of_four(control, lane) } else { lane })
            }
            _ => unreachable!("'{name}' is not a plain operation"),
        })
    }

    /// `pick` numbers the lanes of `a` and then those of `b`.
    fn permuted(&mut self, a: Value, b: Value, pick: impl Fn(u32) -> u32) -> Value {
        let ty = self.builder.type_of(a);
        let sources = if a == b { ty.lane_count() } else { 2 * ty.lane_count() };
        self.picked(a, b, |lane| pick(lane) % sources)
    }

    /// The same, but it keeps the numbers of `b`'s lanes even if that is `a`.
    pub(in crate::function) fn picked(&mut self, a: Value, b: Value, pick: impl Fn(u32) -> u32) -> Value {
        let ty = self.builder.type_of(a);
        let picks = (0..ty.lane_count()).map(|lane| u128::from(pick(lane)));
        let picks = self.builder.lane_constants(ty.as_int(), picks);
        self.builder.intrinsic_value(Intrinsic::Permute, &[a, b, picks], ty)
    }

    /// Cuts a vector, or lengthens it with zeros or with copies of itself.
    fn resize_vector(&mut self, mut value: Value, ty: Type, repeats: bool) -> Value {
        loop {
            let current = self.builder.type_of(value);
            if current.bits() >= ty.bits() {
                return self.vector_part(value, ty, 0);
            }
            let high = if repeats { value } else { self.filled_with(current, 0) };
            let doubled = current.by(2).expect("it is shorter than another vector");
            value = self.builder.intrinsic_value(Intrinsic::Concat, &[value, high], doubled);
        }
    }

    fn half(&mut self, whole: Value, is_high: bool) -> Value {
        let ty = self.builder.type_of(whole);
        let half = ty.lane_type().by(ty.lane_count() / 2).expect("it is a wide vector");
        self.builder.intrinsic_value(if is_high { Intrinsic::HighHalf } else { Intrinsic::LowHalf }, &[whole], half)
    }

    fn vector_part(&mut self, whole: Value, ty: Type, index: u32) -> Value {
        let parts_in_half = self.builder.type_of(whole).bits() / ty.bits() / 2;
        if parts_in_half == 0 {
            return whole;
        }
        let half = self.half(whole, index >= parts_in_half);
        self.vector_part(half, ty, index % parts_in_half)
    }

    fn with_vector_part(&mut self, whole: Value, part: Value, index: u32) -> Value {
        let ty = self.builder.type_of(whole);
        let parts_in_half = ty.bits() / self.builder.type_of(part).bits() / 2;
        if parts_in_half == 0 {
            return part;
        }
        let mut halves = [false, true].map(|is_high| self.half(whole, is_high));
        let changed = (index / parts_in_half) as usize;
        halves[changed] = self.with_vector_part(halves[changed], part, index % parts_in_half);
        self.builder.intrinsic_value(Intrinsic::Concat, &halves, ty)
    }
}

/// The control has two bits for each lane of a group of four.
fn chosen_of_four(control: u8, lane: u32) -> u32 {
    lane / 4 * 4 + u32::from(control >> (lane % 4 * 2) & 3)
}
