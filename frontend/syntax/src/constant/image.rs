//! The contents of a static object while its initializer is read. It is sparse, and can be written in any order.

use crate::tree::{AddressConstant, StaticData};
use crate::types::BitField;
use std::collections::BTreeMap;

const PAGE: u64 = 1024;

#[derive(Default)]
pub struct Image {
    /// Each page is as long as its last written byte needs.
    pages: BTreeMap<u64, Vec<u8>>,
    addresses: BTreeMap<u64, AddressConstant>,
}

impl Image {
    pub fn write(&mut self, mut offset: u64, mut bytes: &[u8]) {
        self.forget_addresses(offset, bytes.len() as u64);
        while !bytes.is_empty() {
            let start = (offset % PAGE) as usize;
            let (here, rest) = bytes.split_at(bytes.len().min(PAGE as usize - start));
            let page = match self.pages.last_entry() {
                Some(last) if *last.key() == offset / PAGE => last.into_mut(),
                _ => self.pages.entry(offset / PAGE).or_default(),
            };
            if page.len() < start + here.len() {
                page.resize(start + here.len(), 0);
            }
            page[start..start + here.len()].copy_from_slice(here);
            (offset, bytes) = (offset + here.len() as u64, rest);
        }
    }

    pub fn write_scalar(&mut self, offset: u64, size: u64, bits: u128) {
        self.write(offset, &bits.to_le_bytes()[..size as usize]);
    }

    pub fn write_bit_field(&mut self, offset: u64, field: BitField, bits: u128) {
        let mut bytes = self.read(offset, field.bytes.into());
        for bit in 0..usize::from(field.width) {
            let position = bit + usize::from(field.shift);
            let byte = &mut bytes[position / 8];
            *byte = *byte & !(1 << (position % 8)) | ((bits >> bit) as u8 & 1) << (position % 8);
        }
        self.write(offset, &bytes);
    }

    pub fn write_address(&mut self, address: AddressConstant) {
        self.zero(address.offset, address.size.into());
        self.addresses.insert(address.offset, address);
    }

    pub fn zero(&mut self, offset: u64, size: u64) {
        self.forget_addresses(offset, size);
        for (&index, page) in self.pages.range_mut(offset / PAGE..=(offset + size) / PAGE) {
            let within = |position: u64| position.saturating_sub(index * PAGE).min(page.len() as u64) as usize;
            let range = within(offset)..within(offset + size);
            page[range].fill(0);
        }
    }

    /// Copies the `size` bytes at `offset` to the `count` elements after them, unless that stores over `limit`.
    pub fn repeat(&mut self, offset: u64, size: u64, count: u64, limit: u64) -> Option<()> {
        self.zero(offset + size, size * count);
        let addresses: Vec<_> = self.addresses.range(offset..offset + size).map(|(_, &address)| address).collect();
        let is_untouched = self.pages.range(offset / PAGE..=(offset + size) / PAGE).next().is_none();
        let bytes = if is_untouched { Vec::new() } else { (size <= limit).then(|| self.read(offset, size))? };
        if (addresses.len() as u64 * 64).saturating_mul(count) > limit {
            return None;
        }
        if bytes.iter().any(|&byte| byte != 0) {
            let end = (size * count <= limit).then_some(offset + size * (count + 1))?;
            let batch = bytes.repeat((PAGE / size).clamp(1, count.max(1)) as usize);
            for at in (offset + size..end).step_by(batch.len()) {
                self.write(at, &batch[..batch.len().min((end - at) as usize)]);
            }
        }
        for address in addresses {
            let copies = (1..=count).map(|index| address.offset + index * size);
            self.addresses.extend(copies.map(|offset| (offset, AddressConstant { offset, ..address })));
        }
        Some(())
    }

    /// Copies `size` bytes of a finished object, from `from` there to `to` here.
    pub fn copy(&mut self, to: u64, data: &StaticData, from: u64, size: u64) {
        self.zero(to, size);
        for (offset, bytes) in data.slices(from, size) {
            self.write(to + offset, bytes);
        }
        for address in data.addresses_within(from, size) {
            self.write_address(AddressConstant { offset: address.offset - from + to, ..*address });
        }
    }

    pub fn finish(self, size: u64) -> StaticData {
        let mut chunks: Vec<(u64, Vec<u8>)> = Vec::new();
        for (index, page) in self.pages {
            match chunks.last_mut() {
                Some((start, bytes)) if *start + bytes.len() as u64 == index * PAGE => bytes.extend(page),
                _ => chunks.push((index * PAGE, page)),
            }
        }
        StaticData { size, chunks, addresses: self.addresses.into_values().collect() }
    }

    fn read(&self, offset: u64, size: u64) -> Vec<u8> {
        let byte = |at: u64| self.pages.get(&(at / PAGE)).and_then(|page| page.get((at % PAGE) as usize));
        (offset..offset + size).map(|at| byte(at).copied().unwrap_or(0)).collect()
    }

    fn forget_addresses(&mut self, offset: u64, size: u64) {
        while let Some((&start, address)) = self.addresses.range(..offset + size).next_back()
            && start + u64::from(address.size) > offset
            && size != 0
        {
            self.addresses.remove(&start);
        }
    }
}

impl StaticData {
    /// The stored bytes within a range, with their offsets from its start.
    pub(super) fn slices(&self, from: u64, size: u64) -> impl Iterator<Item = (u64, &[u8])> {
        let first = self.chunks.partition_point(|(start, bytes)| start + bytes.len() as u64 <= from);
        self.chunks[first..].iter().take_while(move |(start, _)| *start < from + size).map(move |(start, bytes)| {
            let (low, high) = (from.max(*start), (from + size).min(start + bytes.len() as u64));
            (low - from, &bytes[(low - start) as usize..(high - start) as usize])
        })
    }

    /// The addresses that overlap a range.
    pub(super) fn addresses_within(&self, from: u64, size: u64) -> &[AddressConstant] {
        let first = self.addresses.partition_point(|address| address.offset + u64::from(address.size) <= from);
        let count = self.addresses[first..].partition_point(|address| address.offset < from + size);
        &self.addresses[first..first + count]
    }
}
