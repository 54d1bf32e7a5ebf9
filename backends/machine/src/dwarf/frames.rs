//! `.eh_frame`, from the `.cfi_*` marks. Its addresses are pc-relative, so it needs no relocation at load time.

use super::{Addresses, SectionWriter};
use crate::{
    Anchor, Architecture, Cfi, Error, Expr, Format, Image, Mark, Place, Section, SectionFlags, SectionKind, Target,
};
use gimli::write::{
    Address, CallFrameInstruction as Rule, CommonInformationEntry, EhFrame, Expression, FrameDescriptionEntry,
    FrameTable,
};
use gimli::{AArch64, DwEhPe, Encoding, EndianSlice, LittleEndian, Reader, Register, RiscV, X86_64};

const DATA_ALIGNMENT: i8 = -8;

/// The state of things when a function is entered.
#[derive(Clone, Copy)]
struct Entry {
    stack_pointer: Register,
    return_column: Register,
    /// The bytes that the call pushed, which are the return address.
    pushed: i32,
}

impl Entry {
    fn of(architecture: Architecture, format: Format) -> Entry {
        match architecture {
            // MinGW's tools give the return address another number.
            Architecture::X86_64 if format == Format::Coff => {
                Entry { stack_pointer: X86_64::RSP, return_column: Register(32), pushed: 8 }
            }
            Architecture::X86_64 => Entry { stack_pointer: X86_64::RSP, return_column: X86_64::RA, pushed: 8 },
            Architecture::Aarch64 => Entry { stack_pointer: AArch64::SP, return_column: AArch64::X30, pushed: 0 },
            Architecture::Riscv64 => Entry { stack_pointer: RiscV::SP, return_column: RiscV::RA, pushed: 0 },
        }
    }
}

/// A procedure that has started and not yet ended.
struct Frame {
    start: Place,
    /// `None` if it starts with no rules.
    entry: Option<Entry>,
    return_column: Register,
    is_signal_frame: bool,
    uses_b_key: bool,
    personality: Option<(DwEhPe, Address)>,
    lsda: Option<(DwEhPe, Address)>,
    rules: Vec<(u32, Rule)>,
    cfa_offset: i32,
    remembered: Vec<i32>,
}

struct Builder<'a> {
    image: &'a Image,
    table: FrameTable,
    /// For the procedures that sign with AArch64's second key.
    b_key_table: FrameTable,
    addresses: Addresses,
    /// Each routine once, so that the procedures that share it share a CIE.
    personalities: Vec<(Expr, Address)>,
    /// At most one for each section.
    open: Vec<Frame>,
}

pub fn write_frames(image: &mut Image) -> Result<(), Error> {
    let marks = std::mem::take(&mut image.marks.cfi);
    let Some(last) = marks.last() else { return Ok(()) };
    let (table, addresses) = (FrameTable::default(), Addresses::default());
    let b_key_table = FrameTable::default();
    let mut builder = Builder { image, table, b_key_table, addresses, personalities: Vec::new(), open: Vec::new() };
    for mark in &marks {
        builder.mark(mark).map_err(|message| image.object.error(mark.origin, message))?;
    }
    let Builder { table, b_key_table, addresses, open, .. } = builder;
    if !open.is_empty() {
        return Err(image.object.error(last.origin, "a '.cfi_startproc' has no '.cfi_endproc'"));
    }
    let mut writer = EhFrame(SectionWriter::default());
    let written = write_tables(&mut writer, &table, &b_key_table);
    written.map_err(|error| Error::new(format!("cannot write .eh_frame: {error}")))?;
    let section = image.object.section(Section::new(".eh_frame", SectionKind::Bytes, SectionFlags::ALLOCATE));
    writer.0.append_to(image, section, 8, &addresses);
    Ok(())
}

/// gimli cannot write the augmentation `B`. It writes `S` instead, which has no data either and is its last letter.
fn write_tables(out: &mut EhFrame<SectionWriter>, plain: &FrameTable, b_key: &FrameTable) -> gimli::write::Result<()> {
    const LETTERS_AT: usize = 9;
    plain.write_eh_frame(out)?;
    let mut start = out.0.bytes.slice().len();
    b_key.write_eh_frame(out)?;
    while let Some((length, rest)) = out.0.bytes.slice()[start..].split_first_chunk() {
        let next = start + 4 + u32::from_le_bytes(*length) as usize;
        let is_cie = rest.starts_with(&[0; 4]);
        if is_cie {
            let count = out.0.bytes.slice()[start + LETTERS_AT..].iter().take_while(|&&letter| letter != 0).count();
            gimli::write::Writer::write_at(&mut out.0.bytes, start + LETTERS_AT + count - 1, b"B")?;
        }
        start = next;
    }
    Ok(())
}

impl Builder<'_> {
    fn mark(&mut self, mark: &Mark<Cfi>) -> Result<(), &'static str> {
        let index = self.open.iter().position(|frame| frame.start.section == mark.place.section);
        match (&mark.what, index) {
            (Cfi::Start | Cfi::StartSimple, None) => self.open.push(Frame::new(
                mark.place,
                Entry::of(self.image.object.architecture, self.image.object.format),
                mark.what != Cfi::Start,
            )),
            (Cfi::Start | Cfi::StartSimple, Some(_)) => return Err("the procedure before has no '.cfi_endproc'"),
            (_, None) => return Err("there is no '.cfi_startproc' before this, in this section"),
            (Cfi::End, Some(index)) => {
                let frame = self.open.remove(index);
                self.finish(frame, mark.place);
            }
            (&Cfi::Personality(encoding, routine), Some(index)) => {
                let known = self.personalities.iter().find(|(expr, _)| *expr == routine).map(|&(_, address)| address);
                let address = known.map_or_else(|| self.address(routine), Ok)?;
                self.personalities.extend(known.is_none().then_some((routine, address)));
                self.open[index].personality = Some((DwEhPe(encoding), address));
            }
            (&Cfi::Lsda(encoding, table), Some(index)) => {
                self.open[index].lsda = Some((DwEhPe(encoding), self.address(table)?));
            }
            (cfi, Some(index)) => self.open[index].add(cfi, mark.place)?,
        }
        Ok(())
    }

    fn address(&mut self, expr: Expr) -> Result<Address, &'static str> {
        let Anchor::Symbol(symbol) = expr.anchor else { return Err("expected a symbol") };
        let (target, addend) = self.image.target(symbol);
        Ok(self.addresses.add(target, addend.wrapping_add(expr.addend)))
    }

    fn finish(&mut self, frame: Frame, end: Place) {
        let encoding = Encoding { format: gimli::Format::Dwarf32, version: 1, address_size: 8 };
        let mut cie = CommonInformationEntry::new(encoding, 1, DATA_ALIGNMENT, frame.return_column);
        cie.fde_address_encoding = gimli::DW_EH_PE_pcrel | gimli::DW_EH_PE_sdata4;
        cie.personality = frame.personality;
        cie.lsda_encoding = frame.lsda.map(|(encoding, _)| encoding);
        cie.signal_trampoline = frame.is_signal_frame || frame.uses_b_key;
        if let Some(Entry { stack_pointer, return_column, pushed }) = frame.entry {
            cie.add_instruction(Rule::Cfa(stack_pointer, pushed));
            if pushed != 0 {
                cie.add_instruction(Rule::Offset(return_column, -pushed));
            }
        }
        let start = self.addresses.add(Target::Place(frame.start), 0);
        let mut fde = FrameDescriptionEntry::new(start, (end.offset - frame.start.offset) as u32);
        fde.lsda = frame.lsda.map(|(_, address)| address);
        frame.rules.into_iter().for_each(|(offset, rule)| fde.add_instruction(offset, rule));
        let table = if frame.uses_b_key { &mut self.b_key_table } else { &mut self.table };
        let cie = table.add_cie(cie);
        table.add_fde(cie, fde);
    }
}

impl Frame {
    fn new(start: Place, entry: Entry, is_simple: bool) -> Frame {
        Frame {
            start,
            entry: (!is_simple).then_some(entry),
            return_column: entry.return_column,
            is_signal_frame: false,
            uses_b_key: false,
            personality: None,
            lsda: None,
            rules: Vec::new(),
            cfa_offset: if is_simple { 0 } else { entry.pushed },
            remembered: Vec::new(),
        }
    }

    fn add(&mut self, cfi: &Cfi, place: Place) -> Result<(), &'static str> {
        let at = (place.offset - self.start.offset) as u32;
        let rule = match *cfi {
            Cfi::DefCfa(register, offset) => Rule::Cfa(Register(register), offset),
            Cfi::DefCfaRegister(register) => Rule::CfaRegister(Register(register)),
            Cfi::DefCfaOffset(offset) => Rule::CfaOffset(offset),
            Cfi::AdjustCfaOffset(change) => Rule::CfaOffset(self.cfa_offset.wrapping_add(change)),
            Cfi::Offset(register, offset) => Rule::Offset(Register(register), offset),
            Cfi::RelOffset(register, offset) => Rule::Offset(Register(register), offset.wrapping_sub(self.cfa_offset)),
            Cfi::ValOffset(register, offset) => Rule::ValOffset(Register(register), offset),
            Cfi::Register(register, holder) => Rule::Register(Register(register), Register(holder)),
            Cfi::Restore(register) => Rule::Restore(Register(register)),
            Cfi::Undefined(register) => Rule::Undefined(Register(register)),
            Cfi::SameValue(register) => Rule::SameValue(Register(register)),
            Cfi::RememberState => Rule::RememberState,
            Cfi::RestoreState => Rule::RestoreState,
            _ => return self.add_other(cfi, at),
        };
        match rule {
            Rule::Cfa(_, offset) | Rule::CfaOffset(offset) => self.cfa_offset = offset,
            Rule::RememberState => self.remembered.push(self.cfa_offset),
            Rule::RestoreState => self.cfa_offset = self.remembered.pop().ok_or("no state has been remembered")?,
            Rule::Offset(_, offset) | Rule::ValOffset(_, offset) if offset % 8 != 0 => {
                return Err("the offset of a saved register must be a multiple of 8");
            }
            _ => {}
        }
        self.rules.push((at, rule));
        Ok(())
    }

    fn add_other(&mut self, cfi: &Cfi, at: u32) -> Result<(), &'static str> {
        match cfi {
            Cfi::ReturnColumn(register) => self.return_column = Register(*register),
            Cfi::SignalFrame if !self.uses_b_key => self.is_signal_frame = true,
            Cfi::BKeyFrame if !self.is_signal_frame => self.uses_b_key = true,
            Cfi::SignalFrame | Cfi::BKeyFrame => return Err("a signal frame cannot be signed with the B key"),
            Cfi::Escape(bytes) => {
                let mut reader = EndianSlice::new(bytes, LittleEndian);
                while !reader.is_empty() {
                    let rule = read_rule(&mut reader).ok().flatten();
                    self.rules.push((at, rule.ok_or("'.cfi_escape' needs whole rules, of a kind that Gantry knows")?));
                }
            }
            _ => unreachable!("the builder handles the rest"),
        }
        Ok(())
    }
}

/// gimli writes no raw rules, so an escape is read back into one.
fn read_rule(reader: &mut EndianSlice<LittleEndian>) -> gimli::Result<Option<Rule>> {
    let register = |reader: &mut EndianSlice<_>| reader.read_uleb128_u16().map(Register);
    let number = |reader: &mut EndianSlice<_>| reader.read_uleb128().map(|number| number as i32);
    let factored = |number: i32| number.wrapping_mul(DATA_ALIGNMENT.into());
    let expression = |reader: &mut EndianSlice<LittleEndian>| {
        let length = reader.read_uleb128()? as usize;
        gimli::Result::Ok(Expression::raw(reader.split(length)?.to_vec()))
    };
    let opcode = reader.read_u8()?;
    Ok(Some(match gimli::DwCfa(if opcode >= 0x40 { opcode & 0xc0 } else { opcode }) {
        gimli::DW_CFA_def_cfa => Rule::Cfa(register(reader)?, number(reader)?),
        gimli::DW_CFA_def_cfa_register => Rule::CfaRegister(register(reader)?),
        gimli::DW_CFA_def_cfa_offset => Rule::CfaOffset(number(reader)?),
        gimli::DW_CFA_def_cfa_expression => Rule::CfaExpression(expression(reader)?),
        gimli::DW_CFA_offset => Rule::Offset(Register((opcode & 0x3f).into()), factored(number(reader)?)),
        gimli::DW_CFA_val_offset => Rule::ValOffset(register(reader)?, factored(number(reader)?)),
        gimli::DW_CFA_restore => Rule::Restore(Register((opcode & 0x3f).into())),
        gimli::DW_CFA_undefined => Rule::Undefined(register(reader)?),
        gimli::DW_CFA_same_value => Rule::SameValue(register(reader)?),
        gimli::DW_CFA_register => Rule::Register(register(reader)?, register(reader)?),
        gimli::DW_CFA_expression => Rule::Expression(register(reader)?, expression(reader)?),
        gimli::DW_CFA_val_expression => Rule::ValExpression(register(reader)?, expression(reader)?),
        gimli::DW_CFA_GNU_args_size => Rule::ArgsSize(number(reader)? as u32),
        gimli::DW_CFA_AARCH64_negate_ra_state => Rule::NegateRaState,
        _ => return Ok(None),
    }))
}
