//! Version information: a tree of named values, under a root that holds the fixed fields.

use super::cursor::Cursor;
use crate::bytes::Put;
use anyhow::{Context, Result};

/// Each keyword's place among the 32-bit words of `VS_FIXEDFILEINFO`, and whether it is a version of four parts.
const FIXED_FIELDS: &[(&str, (usize, bool))] = &[
    ("FILEVERSION", (2, true)),
    ("PRODUCTVERSION", (4, true)),
    ("FILEFLAGSMASK", (6, false)),
    ("FILEFLAGS", (7, false)),
    ("FILEOS", (8, false)),
    ("FILETYPE", (9, false)),
    ("FILESUBTYPE", (10, false)),
];
const SIGNATURE: u32 = 0xfeef_04bd;
const FORMAT_VERSION: u32 = 0x1_0000;

pub(super) fn version(cursor: &mut Cursor) -> Result<Vec<u8>> {
    let mut fixed = [0; 13];
    (fixed[0], fixed[1]) = (SIGNATURE, FORMAT_VERSION);
    while let Some((index, has_parts)) = cursor.one_of(FIXED_FIELDS) {
        fixed[index] = cursor.number()?;
        if has_parts {
            fixed[index] = fixed[index] << 16 | cursor.optional_number()? & 0xffff;
            fixed[index + 1] = cursor.optional_number()? << 16 | cursor.optional_number()? & 0xffff;
        }
    }
    let value: Vec<u8> = fixed.iter().flat_map(|word| word.to_le_bytes()).collect();
    node(&"VS_VERSION_INFO".encode_utf16().collect::<Vec<_>>(), &value, false, &cursor.block(child)?)
}

fn child(cursor: &mut Cursor) -> Result<Vec<u8>> {
    let is_block =
        cursor.one_of(&[("BLOCK", true), ("VALUE", false)]).ok_or_else(|| cursor.expected("BLOCK, VALUE or END"))?;
    let key = if is_block { cursor.text()? } else { cursor.key()? };
    if is_block {
        return node(&key, &[], true, &cursor.block(child)?);
    }
    let (mut value, mut is_text) = (Vec::new(), false);
    while cursor.comma() || cursor.at_text() {
        if cursor.at_text() {
            is_text = true;
            let text = cursor.text()?;
            value.put_text(text.strip_suffix(&[0]).unwrap_or(&text));
        } else {
            value.put16(cursor.number()? as u16);
        }
    }
    node(&key, &value, is_text, &[])
}

fn node(key: &[u16], value: &[u8], is_text: bool, children: &[Vec<u8>]) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    out.put_units(&[0, (value.len() >> u8::from(is_text)) as u16, is_text.into()]);
    out.put_text(key);
    for part in [value].into_iter().chain(children.iter().map(Vec::as_slice)) {
        out.align(4);
        out.extend(part);
    }
    let length = u16::try_from(out.len()).ok().context("the version information is larger than 64 KB")?;
    out[..2].copy_from_slice(&length.to_le_bytes());
    Ok(out)
}
