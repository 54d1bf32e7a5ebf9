//! `.res` files: a sequence of resources, each behind its own header, that starts with an empty one.

use crate::bytes::{Put, get16, get32};
use crate::{Id, Resource};
use anyhow::{Context, Result, ensure};

const SIGNATURE: &[u8] = b"\0\0\0\0\x20\0\0\0\xff\xff\0\0\xff\xff\0\0";
/// Moveable, pure and discardable. Windows has ignored these since it left 16 bits.
const MEMORY_FLAGS: u16 = 0x1030;

pub fn read_res(data: &[u8]) -> Result<Vec<Resource>> {
    ensure!(data.starts_with(SIGNATURE), "it is not a .res file");
    let mut resources = Vec::new();
    let mut offset = 0;
    while offset < data.len() {
        let (resource, size) = read_entry(&data[offset..]).context("it is truncated or damaged")?;
        offset += size.next_multiple_of(4);
        if resource.kind != Id::Number(0) {
            resources.push(resource);
        }
    }
    Ok(resources)
}

fn read_entry(data: &[u8]) -> Option<(Resource, usize)> {
    let (size, header_size) = (get32(data, 0)? as usize, get32(data, 4)? as usize);
    let header = data.get(..header_size)?;
    let mut offset = 8;
    let kind = read_id(header, &mut offset)?;
    let name = read_id(header, &mut offset)?;
    let language = get16(header, offset.next_multiple_of(4) + 6)?;
    let data = data[header_size..].get(..size)?.to_vec();
    Some((Resource { kind, name, language, data }, header_size + size))
}

fn read_id(header: &[u8], offset: &mut usize) -> Option<Id> {
    let mut next = || {
        *offset += 2;
        get16(header, *offset - 2)
    };
    let mut name = Vec::new();
    loop {
        match next()? {
            0xffff if name.is_empty() => return next().map(Id::Number),
            0 => return Some(Id::Name(name)),
            unit => name.push(unit),
        }
    }
}

pub fn write_res(resources: &[Resource]) -> Vec<u8> {
    let mut out = SIGNATURE.to_vec();
    out.resize(32, 0);
    for resource in resources {
        let mut header = Vec::new();
        header.put_id(&resource.kind);
        header.put_id(&resource.name);
        header.align(4);
        header.put_units(&[0, 0, MEMORY_FLAGS, resource.language, 0, 0, 0, 0]);
        out.put32(resource.data.len() as u32);
        out.put32(header.len() as u32 + 8);
        out.extend(header);
        out.extend(&resource.data);
        out.align(4);
    }
    out
}
