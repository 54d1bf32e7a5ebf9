//! Putting a number in a register.

use super::forms::WIDE;
use super::operands::part;
use smallvec::SmallVec;

const MOVN: u32 = 0x1280_0000;
const MOVZ: u32 = 0x5280_0000;
const MOVK: u32 = 0x7280_0000;
const OR_WITH_ZERO: u32 = 0x3200_03e0;

/// GCC's constraints on constants.
pub fn is_immediate(letter: char, value: i64) -> bool {
    let adds = |value: i64| sum_fields(value as u64).is_some();
    let is_narrow = i32::try_from(value).is_ok() || u32::try_from(value).is_ok();
    match letter {
        'I' => adds(value),
        'J' => adds(value.wrapping_neg()),
        'K' => is_narrow && logical_fields((value as u32).into(), false).is_some(),
        'L' => logical_fields(value as u64, true).is_some(),
        'M' => is_narrow && words_for(0, (value as u32).into()).len() == 1,
        'N' => words_for(0, value as u64).len() == 1,
        'Z' | 'z' => value == 0,
        _ => false,
    }
}

/// The fields that give a sum this immediate.
pub fn sum_fields(value: u64) -> Option<u32> {
    match value {
        ..0x1000 => Some((value as u32) << 10),
        _ if value & !0xff_f000 == 0 => Some(1 << 22 | (value as u32) >> 2),
        _ => None,
    }
}

/// The immediate of a logical instruction.
pub fn logical_value(word: u32) -> u64 {
    let (rotation, ones) = (part(word, 16, 6), part(word, 10, 6));
    let size = 1 << (part(word, 22, 1) << 6 | !ones & 63 | 1).ilog2();
    let element = u64::MAX >> (63 - (ones & (size - 1)));
    let pattern = (0..64).step_by(size as usize).fold(0, |pattern, shift| pattern | element << shift);
    let value = pattern.rotate_right(rotation);
    if word & WIDE == 0 { u64::from(value as u32) } else { value }
}

/// The fields that give a logical instruction this immediate. A narrow one's value fits in 32 bits.
pub fn logical_fields(value: u64, is_wide: bool) -> Option<u32> {
    let pattern = if is_wide { value } else { value | value << 32 };
    let size = [2, 4, 8, 16, 32, 64].into_iter().find(|&size| pattern.rotate_right(size) == pattern)?;
    let ones = (pattern.count_ones() * size / 64).checked_sub(1).filter(|_| pattern != u64::MAX)?;
    // A run of ones starts where a one follows a zero.
    let start = (pattern & !pattern.rotate_left(1)).trailing_zeros();
    let rotation = (size - start % size) % size;
    let fields = u32::from(size == 64) << 22 | rotation << 16 | (!(2 * size - 1) & 63 | ones) << 10;
    (logical_value(fields | if is_wide { WIDE } else { 0 }) == value).then_some(fields)
}

/// The fewest words that give the register this value.
pub fn words_for(register: u32, value: u64) -> SmallVec<[u32; 4]> {
    let is_wide = value >> 32 != 0;
    let (size, count) = if is_wide { (WIDE, 4) } else { (0, 2) };
    let halves = (0..count).map(|index| (index, (value >> (16 * index)) as u32 & 0xffff));
    let occurrences = |filler: u32| halves.clone().filter(|&(_, half)| half == filler).count();
    let (first, filler) = if occurrences(0xffff) > occurrences(0) { (MOVN, 0xffff) } else { (MOVZ, 0) };
    let mut words = SmallVec::new();
    for (index, half) in halves.filter(|&(_, half)| half != filler) {
        let (opcode, half) = if words.is_empty() { (first, half ^ filler) } else { (MOVK, half) };
        words.push(size | opcode | index << 21 | half << 5 | register);
    }
    match words.len() {
        0 => words.push(size | first | register),
        2.. if let Some(fields) = logical_fields(value, is_wide) => {
            words = SmallVec::from_slice(&[size | OR_WITH_ZERO | fields | register]);
        }
        _ => {}
    }
    words
}
