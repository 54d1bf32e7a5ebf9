//! Menus and accelerator tables.

use super::cursor::Cursor;
use crate::bytes::Put;
use anyhow::{Result, bail, ensure};

const MENU_FLAGS: &[(&str, u16)] = &[
    ("GRAYED", 0x01),
    ("INACTIVE", 0x02),
    ("BITMAP", 0x04),
    ("CHECKED", 0x08),
    ("MENUBARBREAK", 0x20),
    ("MENUBREAK", 0x40),
    ("OWNERDRAW", 0x100),
    ("HELP", 0x4000),
];
const POPUP: u16 = 0x10;
const EXTENDED_POPUP: u16 = 0x01;
/// Marks the last item of a list.
const LAST: u16 = 0x80;

const VIRTUAL_KEY: u16 = 0x01;
const ACCELERATOR_FLAGS: &[(&str, u16)] =
    &[("ASCII", 0), ("VIRTKEY", VIRTUAL_KEY), ("NOINVERT", 0x02), ("SHIFT", 0x04), ("CONTROL", 0x08), ("ALT", 0x10)];

/// An item's bytes, and where in them its flags are.
type Item = (Vec<u8>, usize);

pub(super) fn menu(cursor: &mut Cursor, extended: bool) -> Result<Vec<u8>> {
    let header: &[u8] = if extended { &[1, 0, 4, 0, 0, 0, 0, 0] } else { &[0; 4] };
    Ok([header, &list(cursor, if extended { extended_item } else { item })?].concat())
}

fn list(cursor: &mut Cursor, item: fn(&mut Cursor) -> Result<Item>) -> Result<Vec<u8>> {
    let mut items = cursor.block(item)?;
    let Some((last, flags)) = items.last_mut() else { bail!("the list is empty") };
    last[*flags] |= LAST as u8;
    Ok(items.into_iter().flat_map(|(bytes, _)| bytes).collect())
}

fn is_popup(cursor: &mut Cursor) -> Result<bool> {
    cursor.one_of(&[("POPUP", true), ("MENUITEM", false)]).ok_or_else(|| cursor.expected("MENUITEM, POPUP or END"))
}

fn item(cursor: &mut Cursor) -> Result<Item> {
    let is_popup = is_popup(cursor)?;
    if !is_popup && cursor.keyword("SEPARATOR") {
        return Ok((vec![0; 6], 0));
    }
    let text = cursor.text()?;
    let command = if is_popup { None } else { Some(cursor.next_number()? as u16) };
    let mut out = Vec::new();
    out.put16(cursor.flags(MENU_FLAGS) | if is_popup { POPUP } else { 0 });
    out.put_units(command.as_slice());
    out.put_text(&text);
    if is_popup {
        out.extend(list(cursor, item)?);
    }
    Ok((out, 0))
}

fn extended_item(cursor: &mut Cursor) -> Result<Item> {
    let is_popup = is_popup(cursor)?;
    let text = if !is_popup && cursor.keyword("SEPARATOR") { Vec::new() } else { cursor.text()? };
    let (command, kind, state) = (cursor.optional_number()?, cursor.optional_number()?, cursor.optional_number()?);
    let mut out = Vec::new();
    [kind, state, command].into_iter().for_each(|field| out.put32(field));
    let flags = out.len();
    out.put16(if is_popup { EXTENDED_POPUP } else { 0 });
    out.put_text(&text);
    out.align(4);
    if is_popup {
        out.put32(cursor.optional_number()?);
        out.extend(list(cursor, extended_item)?);
    }
    Ok((out, flags))
}

pub(super) fn accelerators(cursor: &mut Cursor) -> Result<Vec<u8>> {
    list(cursor, |cursor| {
        let text = if cursor.at_text() { Some(cursor.text()?) } else { None };
        let number = if text.is_none() { cursor.number()? as u16 } else { 0 };
        let command = cursor.next_number()? as u16;
        let flags = cursor.flags(ACCELERATOR_FLAGS);
        let upper = |unit: u16| u8::try_from(unit).map_or(unit, |byte| byte.to_ascii_uppercase().into());
        let key = match text.as_deref() {
            None => number,
            Some(&[0x5e, letter]) => {
                ensure!(flags & VIRTUAL_KEY == 0, "a virtual key cannot be written with '^'");
                upper(letter) & 0x1f
            }
            Some(&[key]) if flags & VIRTUAL_KEY != 0 => upper(key),
            Some(&[key]) => key,
            Some(_) => bail!("an accelerator is one character, or '^' and a letter"),
        };
        let mut out = Vec::new();
        out.put_units(&[flags, key, command, 0]);
        Ok((out, 0))
    })
}
