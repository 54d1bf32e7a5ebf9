//! Little-endian numbers in byte strings.

pub(crate) trait Append {
    fn add_u16(&mut self, value: u16);
    fn add_u32(&mut self, value: u32);
    fn add_u64(&mut self, value: u64);
    fn pad_to(&mut self, alignment: usize);
}

impl Append for Vec<u8> {
    fn add_u16(&mut self, value: u16) {
        self.extend_from_slice(&value.to_le_bytes());
    }

    fn add_u32(&mut self, value: u32) {
        self.extend_from_slice(&value.to_le_bytes());
    }

    fn add_u64(&mut self, value: u64) {
        self.extend_from_slice(&value.to_le_bytes());
    }

    fn pad_to(&mut self, alignment: usize) {
        self.resize(self.len().next_multiple_of(alignment), 0);
    }
}

pub(crate) fn u32_at(bytes: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}

pub(crate) fn set_u32(bytes: &mut [u8], offset: usize, value: u32) {
    bytes[offset..offset + 4].copy_from_slice(&value.to_le_bytes());
}

/// The number that up to eight bytes hold.
pub(crate) fn read_number(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, byte| number << 8 | u64::from(*byte))
}

/// Fills up to eight bytes with the number's lowest.
pub(crate) fn write_number(bytes: &mut [u8], number: u64) {
    bytes.copy_from_slice(&number.to_le_bytes()[..bytes.len()]);
}

/// Takes an unsigned LEB128 number from the front. A signed one is as long, so this also skips those.
pub(crate) fn take_leb128(bytes: &mut &[u8]) -> Option<u64> {
    let length = 1 + bytes.iter().position(|byte| byte & 0x80 == 0)?;
    let digits = bytes.split_off(..length)?;
    Some(digits.iter().rev().fold(0, |number, byte| number << 7 | u64::from(byte & 0x7f)))
}

/// Takes a string and its terminator from the front.
pub(crate) fn take_string<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let string = std::ffi::CStr::from_bytes_until_nul(bytes).ok()?.to_bytes();
    *bytes = &bytes[string.len() + 1..];
    Some(string)
}

/// Rounds up to a multiple, wrapping as addresses do.
pub(crate) fn align_up(value: u64, alignment: u64) -> u64 {
    value.checked_next_multiple_of(alignment.max(1)).unwrap_or(0)
}

pub(crate) struct StringTable {
    pub bytes: Vec<u8>,
}

impl Default for StringTable {
    fn default() -> StringTable {
        StringTable { bytes: vec![0] }
    }
}

impl StringTable {
    /// Adds the string that the parts make, and returns its offset.
    pub fn add(&mut self, parts: &[&[u8]]) -> u32 {
        if parts.iter().all(|part| part.is_empty()) {
            return 0;
        }
        let offset = self.bytes.len() as u32;
        parts.iter().for_each(|part| self.bytes.extend_from_slice(part));
        self.bytes.push(0);
        offset
    }
}
