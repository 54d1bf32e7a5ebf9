//! How an immediate operand is stored in its field. Most of these ways are AArch64's.

use crate::field::{Field, gather};

/// From `ShiftLeft` to `InvertedWide`, the field's bias is the size of the register in bits. The tables name each
/// in lower case, or as it says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Meaning {
    #[strum(serialize = "u")]
    Unsigned,
    #[strum(serialize = "s")]
    Signed,
    /// Eight bits, with a sign or without.
    Byte,
    /// The `immr` and `imms` of a left shift.
    #[strum(serialize = "shl")]
    ShiftLeft,
    /// The `immr` of the position at which bits are inserted.
    #[strum(serialize = "position")]
    InsertPosition,
    /// The `imms` that follows from a width and the `immr` before it.
    #[strum(serialize = "inserted")]
    InsertWidth,
    #[strum(serialize = "extracted")]
    ExtractWidth,
    /// A run of ones, rotated and repeated.
    Mask,
    #[strum(serialize = "notmask")]
    InvertedMask,
    /// Sixteen bits and the quarter that they go in.
    Wide,
    #[strum(serialize = "notwide")]
    InvertedWide,
    /// A bit for each byte of all ones.
    #[strum(serialize = "bytes")]
    ByteMask,
    /// A sign, three bits of exponent and four of fraction.
    Float,
    #[strum(serialize = "zero")]
    FloatZero,
    /// `s3_3_c4_c2_0`
    #[strum(serialize = "system")]
    SystemRegister,
}

const IMMR: &[(u8, u8)] = &[(6, 16)];
const SYSTEM_PARTS: [(&str, u32, u32); 5] = [("s", 14, 3), ("", 11, 7), ("c", 7, 15), ("c", 3, 15), ("", 0, 7)];

impl Meaning {
    pub fn is_expression(self) -> bool {
        !matches!(self, Meaning::Float | Meaning::FloatZero | Meaning::SystemRegister)
    }

    /// The contents for a number, in an instruction whose earlier operands are in `bits`.
    pub fn contents_for(self, number: i64, field: &Field, bits: u32) -> Option<u32> {
        let (size, immr) = (field.bias, i64::from(gather(IMMR, bits)));
        let within = |range: std::ops::Range<i64>| range.contains(&number).then_some(number);
        let contents = match self {
            Meaning::Unsigned | Meaning::Signed => return field.contents_for(number, self == Meaning::Signed),
            Meaning::Byte => within(-128..256)?,
            Meaning::ShiftLeft => ((size - within(0..size)?) % size) << 6 | (size - 1 - number),
            Meaning::InsertPosition => (size - within(0..size)?) % size,
            Meaning::InsertWidth => within(1..size - (size - immr) % size + 1)? - 1,
            Meaning::ExtractWidth => within(1..size - immr + 1)? + immr - 1,
            Meaning::Mask => return encode_mask(register_value(number, size)?, size as u32),
            Meaning::InvertedMask => return encode_mask(register_value(!number, size)?, size as u32),
            Meaning::Wide => return encode_wide(register_value(number, size)?),
            Meaning::InvertedWide => return encode_wide(register_value(!number, size)?),
            Meaning::ByteMask => return (0..256).find(|&mask| byte_mask(mask) == number as u64),
            Meaning::Float | Meaning::FloatZero | Meaning::SystemRegister => return None,
        };
        Some(contents as u32)
    }

    /// The contents for an operand that is no expression.
    pub fn contents_for_text(self, text: &str) -> Option<u32> {
        match self {
            Meaning::Float => text.parse().ok().and_then(|number: f64| (0..256).find(|&it| small_float(it) == number)),
            Meaning::FloatZero => text.parse().ok().filter(|number: &f64| number.to_bits() == 0).map(|_| 0),
            _ => system_register(&text.to_ascii_lowercase()),
        }
    }

    /// It need not assemble to the same bits, which the caller checks.
    pub fn text(self, field: &Field, bits: u32) -> Option<String> {
        let (size, immr) = (field.bias, i64::from(gather(IMMR, bits)));
        let contents = gather(&field.parts, bits);
        let in_hexadecimal = |value: u64| Some(format!("{:#x}", value & (u64::MAX >> (64 - size))));
        let wide = || u64::from(contents & 0xffff) << (contents >> 16 << 4);
        let number = match self {
            Meaning::Unsigned | Meaning::Signed | Meaning::Byte => field.number_in(bits, self == Meaning::Signed),
            Meaning::ShiftLeft => size - 1 - i64::from(contents & 63),
            Meaning::InsertPosition => (size - immr) % size,
            Meaning::InsertWidth => i64::from(contents) + 1,
            Meaning::ExtractWidth => i64::from(contents) + 1 - immr,
            Meaning::Mask => return in_hexadecimal(decode_mask(contents)?),
            Meaning::InvertedMask => return in_hexadecimal(!decode_mask(contents)?),
            Meaning::Wide if contents >> 16 != 0 => return in_hexadecimal(wide()),
            Meaning::Wide => wide() as i64,
            Meaning::InvertedWide if size == 32 => i64::from(!wide() as i32),
            Meaning::InvertedWide => !wide() as i64,
            Meaning::ByteMask => return Some(format!("{:#x}", byte_mask(contents))),
            Meaning::Float => return Some(format!("{:?}", small_float(contents))),
            Meaning::FloatZero => return Some("0.0".to_owned()),
            Meaning::SystemRegister => {
                let parts =
                    SYSTEM_PARTS.map(|(prefix, position, mask)| format!("{prefix}{}", contents >> position & mask));
                return Some(parts.join("_"));
            }
        };
        Some(number.to_string())
    }
}

/// A number for a 32-bit register may have ones or zeros above those bits.
fn register_value(number: i64, size: i64) -> Option<u64> {
    match size {
        32 => matches!(number >> 32, 0 | -1).then_some(number as u32 as u64),
        _ => Some(number as u64),
    }
}

fn encode_wide(value: u64) -> Option<u32> {
    let quarter = (0..4).find(|quarter| value & !(0xffff << (16 * quarter)) == 0)?;
    Some(quarter << 16 | (value >> (16 * quarter)) as u32)
}

/// Gives `N:immr:imms`.
fn encode_mask(value: u64, size: u32) -> Option<u32> {
    let value = if size == 32 { value << 32 | value } else { value };
    let period = [2, 4, 8, 16, 32, 64].into_iter().find(|&period| value.rotate_right(period) == value)?;
    let ones = value.count_ones() * period / 64;
    let length_code = ((!(2 * period - 1) & 63) | ones.checked_sub(1)?) | u32::from(period == 64) << 12;
    (0..period).map(|rotation| length_code | rotation << 6).find(|&code| decode_mask(code) == Some(value))
}

fn decode_mask(code: u32) -> Option<u64> {
    let period = 1 << (code >> 12 << 6 | !code & 63).checked_ilog2()?;
    let ones = Some((code & (period - 1)) + 1).filter(|&ones| ones < period)?;
    let repeated = (0..64).step_by(period as usize).fold(0u64, |all, start| all | ((1 << ones) - 1) << start);
    Some(repeated.rotate_right(code >> 6 & 63))
}

fn byte_mask(bits: u32) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|byte| if bits >> byte & 1 == 1 { 0xff } else { 0 }))
}

fn small_float(bits: u32) -> f64 {
    let exponent = ((bits >> 4 & 7) ^ 4) as i32 - 3;
    let magnitude = f64::from(16 + (bits & 15)) / 16.0 * 2f64.powi(exponent);
    if bits & 0x80 == 0 { magnitude } else { -magnitude }
}

fn system_register(name: &str) -> Option<u32> {
    let mut words = name.split('_');
    let contents = SYSTEM_PARTS.iter().try_fold(0, |contents, &(prefix, position, mask)| {
        let number: u32 = words.next()?.strip_prefix(prefix)?.parse().ok()?;
        (number <= mask).then_some(contents | number << position)
    })?;
    // The lower values of the first part are other instructions.
    (words.next().is_none() && contents >> 15 == 1).then_some(contents)
}
