//! Dialog templates, in the plain and the extended form.

use super::attribute;
use super::cursor::Cursor;
use crate::Id;
use crate::bytes::Put;
use anyhow::{Context, Result, ensure};

const CHILD_AND_VISIBLE: u32 = 0x5000_0000;
const POPUP_WITH_SYSTEM_MENU: u32 = 0x8088_0000;
const CAPTION: u32 = 0x00c0_0000;
const BORDER: u32 = 0x0080_0000;
const GROUP: u32 = 0x0002_0000;
const TAB_STOP: u32 = 0x0001_0000;
const SET_FONT: u32 = 0x40;
const DEFAULT_CHARACTER_SET: u32 = 1;

const BUTTON: u16 = 0x80;
const EDIT: u16 = 0x81;
const STATIC: u16 = 0x82;
const LIST_BOX: u16 = 0x83;
const SCROLL_BAR: u16 = 0x84;
const COMBO_BOX: u16 = 0x85;
const ICON: u32 = 0x03;

/// Each kind of control's class, the style that it always starts from, and what it adds when it is given no style.
const CONTROLS: &[(&str, (u16, u32, u32))] = &[
    ("LTEXT", (STATIC, 0x00, GROUP)),
    ("CTEXT", (STATIC, 0x01, GROUP)),
    ("RTEXT", (STATIC, 0x02, GROUP)),
    ("ICON", (STATIC, ICON, 0)),
    ("PUSHBUTTON", (BUTTON, TAB_STOP, 0)),
    ("DEFPUSHBUTTON", (BUTTON, 0x01 | TAB_STOP, 0)),
    ("CHECKBOX", (BUTTON, 0x02 | TAB_STOP, 0)),
    ("AUTOCHECKBOX", (BUTTON, 0x03 | TAB_STOP, 0)),
    ("RADIOBUTTON", (BUTTON, 0x04, TAB_STOP)),
    ("STATE3", (BUTTON, 0x05, TAB_STOP)),
    ("AUTO3STATE", (BUTTON, 0x06, TAB_STOP)),
    ("GROUPBOX", (BUTTON, 0x07, 0)),
    ("AUTORADIOBUTTON", (BUTTON, 0x09, TAB_STOP)),
    ("PUSHBOX", (BUTTON, 0x0c, TAB_STOP)),
    ("EDITTEXT", (EDIT, BORDER | TAB_STOP, 0)),
    ("LISTBOX", (LIST_BOX, 0x01 | BORDER, 0)),
    ("SCROLLBAR", (SCROLL_BAR, 0, 0)),
    ("COMBOBOX", (COMBO_BOX, 0, 0x01 | TAB_STOP)),
];

/// What a dialog and a control both have.
#[derive(Default)]
struct Window {
    style: u32,
    extended_style: u32,
    help: u32,
    rectangle: [u16; 4],
}

#[derive(Default)]
struct Header {
    style: Option<u32>,
    menu: Option<Id>,
    class: Option<Id>,
    caption: Option<Vec<u16>>,
    font: Option<Vec<u8>>,
}

pub(super) fn dialog(cursor: &mut Cursor, extended: bool, language: &mut u16) -> Result<Vec<u8>> {
    let mut window = Window { rectangle: rectangle(cursor)?, help: cursor.optional_number()?, ..Window::default() };
    let mut header = Header::default();
    while !cursor.at_block() {
        if !attribute(cursor, language)? {
            header.statement(cursor, &mut window, extended)?;
        }
    }
    let implied = header.caption.as_ref().map_or(0, |_| CAPTION) | header.font.as_ref().map_or(0, |_| SET_FONT);
    window.style = header.style.unwrap_or(POPUP_WITH_SYSTEM_MENU) | implied;
    let controls = cursor.block(|cursor| control(cursor, extended))?;

    let mut out = if extended { vec![1, 0, 0xff, 0xff] } else { Vec::new() };
    window.put_styles(&mut out, extended);
    out.put16(controls.len().try_into().ok().context("the dialog has too many controls")?);
    out.put_units(&window.rectangle);
    [header.menu, header.class].into_iter().for_each(|id| out.put_id(&id.unwrap_or(Id::Name(Vec::new()))));
    out.put_text(&header.caption.unwrap_or_default());
    if window.style & SET_FONT != 0 {
        out.extend(header.font.context("the style DS_SETFONT needs a FONT statement")?);
    }
    for control in controls {
        out.align(4);
        out.extend(control);
    }
    Ok(out)
}

impl Header {
    fn statement(&mut self, cursor: &mut Cursor, window: &mut Window, extended: bool) -> Result<()> {
        if cursor.keyword("STYLE") {
            self.style = Some(cursor.style(self.style.unwrap_or(0))?);
        } else if cursor.keyword("EXSTYLE") {
            window.extended_style = cursor.style(0)?;
        } else if cursor.keyword("CAPTION") {
            self.caption = Some(cursor.text()?);
        } else if cursor.keyword("MENU") {
            self.menu = Some(cursor.id()?);
        } else if cursor.keyword("CLASS") {
            self.class = Some(cursor.id()?);
        } else {
            ensure!(cursor.keyword("FONT"), cursor.expected("STYLE, CAPTION, FONT, MENU, CLASS or BEGIN"));
            self.font = Some(font(cursor, extended)?);
        }
        Ok(())
    }
}

fn font(cursor: &mut Cursor, extended: bool) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    out.put16(cursor.number()? as u16);
    cursor.comma();
    let face = cursor.text()?;
    let (weight, italic) = (cursor.optional_number()?, cursor.optional_number()?);
    let character_set = if cursor.comma() { cursor.number()? } else { DEFAULT_CHARACTER_SET };
    if extended {
        out.put16(weight as u16);
        out.extend([italic as u8, character_set as u8]);
    }
    out.put_text(&face);
    Ok(out)
}

impl Window {
    fn put_styles(&self, out: &mut Vec<u8>, extended: bool) {
        let fields: &[u32] =
            if extended { &[self.help, self.extended_style, self.style] } else { &[self.style, self.extended_style] };
        fields.iter().for_each(|field| out.put32(*field));
    }
}

fn rectangle(cursor: &mut Cursor) -> Result<[u16; 4]> {
    Ok([cursor.next_number()?, cursor.next_number()?, cursor.next_number()?, cursor.next_number()?]
        .map(|side| side as u16))
}

fn control(cursor: &mut Cursor, extended: bool) -> Result<Vec<u8>> {
    let known = cursor.one_of(CONTROLS);
    ensure!(known.is_some() || cursor.keyword("CONTROL"), cursor.expected("a control or END"));
    let is_icon = known == Some((STATIC, ICON, 0));
    let text = match known {
        Some((EDIT | LIST_BOX | SCROLL_BAR | COMBO_BOX, ..)) => Id::Name(Vec::new()),
        _ if cursor.at_text() && !is_icon => Id::Name(cursor.text()?),
        _ => cursor.id()?,
    };
    let number = cursor.next_number()?;
    let mut window = Window::default();
    let class = if let Some((class, base, unstated)) = known {
        let (x, y) = (cursor.next_number()?, cursor.next_number()?);
        // An icon takes the size of its image.
        let size = [cursor.optional_number()?, cursor.optional_number()?].map(|side| if is_icon { 0 } else { side });
        window.rectangle = [x, y, size[0], size[1]].map(|side| side as u16);
        window.style =
            if cursor.comma() { cursor.style(base | CHILD_AND_VISIBLE)? } else { base | CHILD_AND_VISIBLE | unstated };
        Id::Number(class)
    } else {
        cursor.comma();
        let class = cursor.id()?;
        cursor.comma();
        window.style = cursor.style(CHILD_AND_VISIBLE)?;
        window.rectangle = rectangle(cursor)?;
        class
    };
    (window.extended_style, window.help) = (cursor.optional_number()?, cursor.optional_number()?);
    let data = if cursor.at_block() { cursor.raw_data()? } else { Vec::new() };

    let mut out = Vec::new();
    window.put_styles(&mut out, extended);
    out.put_units(&window.rectangle);
    out.extend(&number.to_le_bytes()[..if extended { 4 } else { 2 }]);
    out.put_id(&class);
    out.put_id(&text);
    out.put16(data.len().try_into().ok().context("the control has more than 64 KB of data")?);
    out.extend(data);
    Ok(out)
}
