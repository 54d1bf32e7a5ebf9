//! What `:lo12:`, `%hi` and their kin make of a number.

/// The bit that `movz` has and `movn` lacks.
const ZERO_NOT_ONES: u32 = 1 << 30;

/// The part of `number` that the modifier names, or `None` if only an address has such a part. The signed ones also
/// choose between `movz` and `movn` in `bits`.
pub fn part_of(modifier: &str, number: i64, bits: &mut u32) -> Option<i64> {
    match modifier.to_ascii_lowercase().as_str() {
        // The two parts make 32 bits, so anything larger is left whole and fails to fit.
        "lo" | "hi" if number.unsigned_abs() > u32::MAX.into() => Some(number),
        "lo" => Some(number << 52 >> 52),
        "hi" => Some(number.wrapping_add(0x800) >> 12 & 0xf_ffff),
        "lo12" => Some(number & 0xfff),
        other => quarter_of(other.strip_prefix("abs_g")?, number, bits),
    }
}

/// What lies above the quarter is left in, so that it fails to fit, unless `_nc` asks for no check.
fn quarter_of(name: &str, number: i64, bits: &mut u32) -> Option<i64> {
    let (quarter, ending) = name.split_at_checked(1)?;
    let shift = 16 * quarter.parse::<u32>().ok()?;
    let from_quarter = |number: i64| (number as u64 >> shift) as i64;
    Some(match ending {
        "_nc" => from_quarter(number) & 0xffff,
        "_s" if number < 0 => {
            *bits &= !ZERO_NOT_ONES;
            from_quarter(!number)
        }
        "_s" => {
            *bits |= ZERO_NOT_ONES;
            from_quarter(number)
        }
        _ => from_quarter(number),
    })
}
