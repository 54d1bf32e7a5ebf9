//! Little-endian fields, as every resource format has them.

use crate::Id;

pub(crate) trait Put {
    fn put16(&mut self, value: u16);
    fn put32(&mut self, value: u32);
    fn put_units(&mut self, text: &[u16]);
    /// Text with a terminator.
    fn put_text(&mut self, text: &[u16]);
    fn put_id(&mut self, id: &Id);
    fn align(&mut self, alignment: usize);
}

impl Put for Vec<u8> {
    fn put16(&mut self, value: u16) {
        self.extend(value.to_le_bytes());
    }

    fn put32(&mut self, value: u32) {
        self.extend(value.to_le_bytes());
    }

    fn put_units(&mut self, text: &[u16]) {
        text.iter().for_each(|unit| self.put16(*unit));
    }

    fn put_text(&mut self, text: &[u16]) {
        self.put_units(text);
        self.put16(0);
    }

    fn put_id(&mut self, id: &Id) {
        match id {
            Id::Name(name) => self.put_text(name),
            Id::Number(number) => self.put_units(&[0xffff, *number]),
        }
    }

    fn align(&mut self, alignment: usize) {
        self.resize(self.len().next_multiple_of(alignment), 0);
    }
}

pub(crate) fn get16(data: &[u8], offset: usize) -> Option<u16> {
    Some(u16::from_le_bytes(*data.get(offset..)?.first_chunk()?))
}

pub(crate) fn get32(data: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*data.get(offset..)?.first_chunk()?))
}
