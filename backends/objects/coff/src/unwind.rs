//! `.pdata` and `.xdata`, from the `.seh_*` marks.
//!
//! Each function gets a `RUNTIME_FUNCTION` that points to its `UNWIND_INFO`: a header, then the steps of the
//! prologue from last to first, in slots of two bytes.

use gantry_machine::{
    Error, FieldKind, Image, Mark, Modifier, Place, Relocation, Role, Section, SectionId, Seh, SymbolId, Target,
};
use iced_x86::Register;

const VERSION: u8 = 1;
const PUSH_REGISTER: u8 = 0;
const ALLOCATE_LARGE: u8 = 1;
const ALLOCATE_SMALL: u8 = 2;
const SET_FRAME: u8 = 3;
const SAVE_REGISTER: u8 = 4;
const SAVE_XMM: u8 = 8;
const PUSH_MACHINE_FRAME: u8 = 10;

struct Function {
    start: Place,
    prologue_size: Option<u8>,
    /// The frame register, with its scaled offset in the high half.
    frame: u8,
    /// The slots so far, last first, so that reversing the whole gives the order of the file.
    slots: Vec<[u8; 2]>,
    handler: Option<(SymbolId, u8)>,
    /// Set once `.seh_handlerdata` has placed the `UNWIND_INFO`.
    info: Option<Place>,
}

pub fn write(image: &mut Image) -> Result<(), Error> {
    let marks = std::mem::take(&mut image.marks.seh);
    let mut open = None;
    for mark in &marks {
        follow(image, &mut open, mark).map_err(|message| image.object.error(mark.origin, message))?;
    }
    match marks.last().filter(|_| open.is_some()) {
        Some(last) => Err(image.object.error(last.origin, "a '.seh_proc' has no '.seh_endproc'")),
        None => Ok(()),
    }
}

fn follow(image: &mut Image, open: &mut Option<Function>, mark: &Mark<Seh>) -> Result<(), &'static str> {
    let Some(function) = open else {
        let Seh::Start(_) = mark.what else { return Err("there is no '.seh_proc' before this") };
        let start = mark.place;
        *open = Some(Function { start, prologue_size: None, frame: 0, slots: Vec::new(), handler: None, info: None });
        return Ok(());
    };
    match mark.what {
        Seh::Start(_) => return Err("the function before has no '.seh_endproc'"),
        Seh::Handler { routine, on_exception, on_unwind } => {
            function.handler = Some((routine, u8::from(on_exception) | u8::from(on_unwind) << 1));
        }
        Seh::HandlerData(room) => function.write_into(image, mark.place, room)?,
        _ if mark.place.section != function.start.section => return Err("this is not in the section of '.seh_proc'"),
        Seh::End => {
            function.finish(image, mark.place)?;
            *open = None;
        }
        step => {
            let offset = u8::try_from(mark.place.offset - function.start.offset);
            function.add(step, offset.map_err(|_| "a prologue can be at most 255 bytes long")?)?;
        }
    }
    Ok(())
}

impl Function {
    fn add(&mut self, step: Seh, at: u8) -> Result<(), &'static str> {
        let number = |register: Register| register.number() as u8;
        let (operation, info, extra): (u8, u8, &[u16]) = match step {
            _ if self.prologue_size.is_some() => return Err("the prologue has already ended"),
            Seh::EndPrologue => {
                self.prologue_size = Some(at);
                return Ok(());
            }
            Seh::PushRegister(register) => (PUSH_REGISTER, number(register), &[]),
            Seh::PushFrame(has_code) => (PUSH_MACHINE_FRAME, has_code.into(), &[]),
            Seh::SetFrame(register, offset) if offset % 16 == 0 && offset <= 240 => {
                self.frame = number(register) | offset as u8;
                (SET_FRAME, 0, &[])
            }
            Seh::SetFrame(..) => return Err("the frame's offset must be a multiple of 16, and at most 240"),
            Seh::Allocate(0) => return Ok(()),
            Seh::Allocate(size) if size % 8 != 0 => return Err("the size must be a multiple of 8"),
            Seh::Allocate(size @ ..=128) => (ALLOCATE_SMALL, (size / 8 - 1) as u8, &[]),
            Seh::Allocate(size @ ..0x8_0000) => (ALLOCATE_LARGE, 0, &[(size / 8) as u16]),
            Seh::Allocate(size) => (ALLOCATE_LARGE, 1, &[size as u16, (size >> 16) as u16]),
            Seh::Save(register, offset) => {
                let (operation, scale) = if register.is_xmm() { (SAVE_XMM, 16) } else { (SAVE_REGISTER, 8) };
                match u16::try_from(offset / scale) {
                    _ if offset % scale != 0 => return Err("the offset must be a multiple of the register's size"),
                    Ok(scaled) => (operation, number(register), &[scaled]),
                    Err(_) => (operation + 1, number(register), &[offset as u16, (offset >> 16) as u16]),
                }
            }
            _ => unreachable!("the other marks are no steps of a prologue"),
        };
        self.slots.extend(extra.iter().rev().map(|slot| slot.to_le_bytes()));
        self.slots.push([at, operation | info << 4]);
        Ok(())
    }

    /// The `UNWIND_INFO`.
    fn encode(&self, image: &Image) -> Result<(Vec<u8>, Vec<Relocation>), &'static str> {
        let count = u8::try_from(self.slots.len()).map_err(|_| "the prologue has too many steps")?;
        let flags = self.handler.map_or(0, |(_, flags)| flags);
        let prologue_size = self.prologue_size.or(self.slots.last().map(|slot| slot[0])).unwrap_or(0);
        let mut bytes = vec![VERSION | flags << 3, prologue_size, count, self.frame];
        bytes.extend(self.slots.iter().rev().flatten());
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        let mut relocations = Vec::new();
        if let Some((routine, _)) = self.handler {
            let (target, addend) = image.target(routine);
            relocations.push(Relocation { addend, ..image_offset(bytes.len() as u64, target) });
            bytes.extend([0; 4]);
        }
        Ok((bytes, relocations))
    }

    /// Puts the `UNWIND_INFO` at the end of the `room` bytes before `data`, which its handler expects to follow it.
    fn write_into(&mut self, image: &mut Image, data: Place, room: u16) -> Result<(), &'static str> {
        let (bytes, relocations) = self.encode(image)?;
        if bytes.len() > room.into() {
            return Err("the unwind information does not fit before its handler's data");
        }
        let start = data.offset - bytes.len() as u64;
        let contents = image.contents[data.section].get_or_insert_default();
        let room = contents.bytes.get_mut(start as usize..data.offset as usize).ok_or("'.xdata' must hold data")?;
        room.copy_from_slice(&bytes);
        contents.relocations.extend(relocations.into_iter().map(|at| Relocation { offset: at.offset + start, ..at }));
        self.info = Some(Place { offset: start, ..data });
        Ok(())
    }

    fn finish(&self, image: &mut Image, end: Place) -> Result<(), &'static str> {
        let info = match self.info {
            Some(info) => info,
            None => {
                let (bytes, relocations) = self.encode(image)?;
                let section = companion(image, end.section, ".xdata");
                Place { section, offset: image.append(section, 4, bytes, relocations) }
            }
        };
        let fields = [(0, self.start), (4, end), (8, info)];
        let relocations = fields.map(|(offset, place)| image_offset(offset, Target::Place(place)));
        let section = companion(image, end.section, ".pdata");
        image.append(section, 4, vec![0; 12], relocations.into());
        Ok(())
    }
}

fn image_offset(offset: u64, target: Target) -> Relocation {
    Relocation { modifier: Modifier::ImageOffset, ..Relocation::new(offset, 4, FieldKind::Absolute, target) }
}

/// The unwind section for a code section, named so that a linker keeps or drops the two together.
fn companion(image: &mut Image, code: SectionId, stem: &str) -> SectionId {
    let code = &image.object.sections[code];
    let suffix = code.name.char_indices().skip(1).find(|(_, c)| matches!(c, '$' | '.'));
    let name = format!("{stem}{}", suffix.map_or("", |(at, _)| &code.name[at..]));
    let section = Section { name, comdat: code.comdat, ..Section::standard(image.object.format, Role::ReadOnly) };
    image.object.section(section)
}
