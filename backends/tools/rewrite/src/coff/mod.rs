//! Reading COFF objects and PE programs, which share their tables of sections and symbols.

mod image;
mod object_file;
mod strings;
mod symbols;

use crate::model::{Binding, Contents, DAMAGED, Original, Role, Section, is_debug_name};
use crate::{Edits, Flags, Format};
use anyhow::{Context, Result, ensure};
use object::coff::{CoffHeader, SectionTable, SymbolTable};
use object::read::pe::{ImageOptionalHeader, PeFile64};
use object::{LittleEndian as LE, ReadRef, pe};
use strings::Strings;
use symbols::Record;

/// Control Flow Guard's lists, whose entries are the indices of symbols.
const SYMBOL_LISTS: [&[u8]; 4] = [b".gfids$y", b".giats$y", b".gljmp$y", b".gehcont$y"];

pub(crate) struct File<'a> {
    data: &'a [u8],
    /// The length of all that comes before the table of sections.
    head_size: usize,
    machine: u16,
    is_big: bool,
    image: Option<PeFile64<'a>>,
    sections: &'a [pe::ImageSectionHeader],
    relocations: Vec<&'a [pe::ImageRelocation]>,
    /// By index. The auxiliary entries leave gaps.
    symbols: Vec<Option<Record<'a>>>,
}

pub(crate) fn read_object<'a, Header: CoffHeader>(data: &'a [u8]) -> Result<(File<'a>, Contents<'a>)> {
    let mut head_size = 0;
    let header = Header::parse(data, &mut head_size)?;
    read(data, header, head_size as usize, header.sections(data, head_size)?, None)
}

pub(crate) fn read_image(data: &[u8]) -> Result<(File<'_>, Contents<'_>)> {
    let image = PeFile64::parse(data)?;
    let header = &image.nt_headers().file_header;
    let optional_header = image.dos_header().nt_headers_offset() as usize + 4 + size_of_val(header);
    let head_size = optional_header + usize::from(header.size_of_optional_header.get(LE));
    read(data, header, head_size, image.section_table(), Some(image))
}

fn read<'a, Header: CoffHeader>(
    data: &'a [u8],
    header: &Header,
    head_size: usize,
    table: SectionTable<'a>,
    image: Option<PeFile64<'a>>,
) -> Result<(File<'a>, Contents<'a>)> {
    let symbol_table: SymbolTable<&[u8], Header> = header.symbols(data)?;
    let mut file = File {
        data,
        head_size,
        machine: header.machine(),
        is_big: Header::is_type_bigobj(),
        image,
        sections: table.iter().as_slice(),
        relocations: Vec::new(),
        symbols: symbols::read_records(&symbol_table)?,
    };
    let mut sections = Vec::new();
    for (index, header) in table.iter().enumerate() {
        let mut section = file.read_section(index, header.name(symbol_table.strings())?)?;
        let relocations = if file.image.is_some() { &[] } else { header.coff_relocations(data)? };
        section.references.extend(relocations.iter().map(|entry| entry.symbol_table_index.get(LE) as usize));
        file.relocations.push(relocations);
        sections.push(section);
    }
    let mut contents = Contents { sections, symbols: Vec::new(), is_linked: file.image.is_some() };
    file.list_symbols(&mut contents)?;
    protect_import_symbols(&mut contents);
    contents.check_indices()?;
    Ok((file, contents))
}

/// The members of an import library draw each other into a link through symbols that no relocation names.
fn protect_import_symbols(contents: &mut Contents) {
    let Some(piece) = contents.sections.iter_mut().find(|section| section.name.starts_with(b".idata$")) else { return };
    let symbols = contents.symbols.iter().enumerate();
    piece.references.extend(symbols.filter(|(_, symbol)| symbol.binding == Binding::Global).map(|(index, _)| index));
}

impl<'a> File<'a> {
    fn read_section(&self, index: usize, name: &'a [u8]) -> Result<Section<'a>> {
        let header = &self.sections[index];
        let (offset, stored) = (header.pointer_to_raw_data.get(LE), header.size_of_raw_data.get(LE));
        let mut section = Section {
            name: name.into(),
            size: stored.into(),
            alignment: header.coff_alignment(),
            flags: flags(header.characteristics.get(LE), name),
            ..Section::default()
        };
        if let Some(image) = &self.image {
            let address = header.virtual_address.get(LE);
            let next = self.sections.get(index + 1).map_or(u32::MAX, |next| next.virtual_address.get(LE));
            let size = header.virtual_size.get(LE);
            section.size = if size == 0 { stored } else { size }.into();
            section.room = Some(next.checked_sub(address).context(DAMAGED)?.into());
            section.load_address = image.nt_headers().optional_header.image_base().wrapping_add(address.into());
            section.flags.set(Flags::CONTENTS, stored != 0);
        }
        if section.has_contents() && offset != 0 {
            let length = section.size.min(stored.into());
            section.data = self.data.read_bytes_at(offset.into(), length).ok().context(DAMAGED)?.into();
        }
        section.role = match name {
            b".buildid" => Role::Note,
            b".llvm_addrsig" | b".llvm.call-graph-profile" => Role::Table,
            _ => Role::Ordinary,
        };
        if self.image.is_none() && SYMBOL_LISTS.contains(&name) {
            let entries = section.data.as_chunks().0.iter();
            section.references = entries.map(|entry| u32::from_le_bytes(*entry) as usize).collect();
        }
        Ok(section)
    }

    /// The header with its name and flags as they are to be, and nothing about the file's layout.
    fn new_header(&self, index: usize, section: &Section, strings: &mut Strings) -> Result<pe::ImageSectionHeader> {
        let old = self.sections.get(index).copied().unwrap_or_default();
        let mut header = pe::ImageSectionHeader {
            name: strings.section_name(&section.name)?,
            virtual_address: old.virtual_address,
            virtual_size: old.virtual_size,
            ..Default::default()
        };
        let bits = old.characteristics.get(LE) & !pe::IMAGE_SCN_LNK_NRELOC_OVFL;
        let bits = if section.has_new_flags { characteristics(section.flags, bits) } else { bits };
        let zeros = if section.has_contents() { 0 } else { pe::IMAGE_SCN_CNT_UNINITIALIZED_DATA };
        header.characteristics.set(LE, bits | zeros);
        Ok(header)
    }
}

impl Original for File<'_> {
    fn format(&self) -> Option<Format> {
        (self.machine == pe::IMAGE_FILE_MACHINE_AMD64).then_some(Format::Coff)
    }

    fn appendix(&self) -> &[u8] {
        self.image.as_ref().map_or(&[], |image| self.overlay(image))
    }

    fn write(&self, contents: Contents, edits: &Edits, warnings: &mut Vec<String>) -> Result<Vec<u8>> {
        ensure!(edits.compression.is_none(), "only ELF's debug sections can be compressed and expanded");
        let bytes = match &self.image {
            Some(image) => self.write_image(image, &contents, warnings)?,
            None => self.write_object(&contents)?,
        };
        ensure!(u32::try_from(bytes.len()).is_ok(), "the output would be larger than its format allows");
        Ok(bytes)
    }
}

fn flags(bits: u32, name: &[u8]) -> Flags {
    let has = |bit: u32| bits & bit != 0;
    let is_for_tools = has(pe::IMAGE_SCN_LNK_REMOVE | pe::IMAGE_SCN_LNK_INFO) || name == b".gnu_debuglink";
    let mut flags = Flags::empty();
    flags.set(Flags::DEBUG, is_debug_name(name));
    flags.set(Flags::ALLOC, !is_debug_name(name) && !is_for_tools);
    flags.set(Flags::CONTENTS, !has(pe::IMAGE_SCN_CNT_UNINITIALIZED_DATA));
    flags
}

fn characteristics(flags: Flags, old: u32) -> u32 {
    let has = |flag: Flags| flags.intersects(flag);
    let settings = [
        (has(Flags::CODE), pe::IMAGE_SCN_CNT_CODE | pe::IMAGE_SCN_MEM_EXECUTE),
        (has(Flags::CONTENTS) && (has(Flags::DATA) || !has(Flags::CODE)), pe::IMAGE_SCN_CNT_INITIALIZED_DATA),
        (!has(Flags::READONLY), pe::IMAGE_SCN_MEM_WRITE),
        (has(Flags::DEBUG), pe::IMAGE_SCN_MEM_DISCARDABLE),
        (has(Flags::EXCLUDE | Flags::NOLOAD), pe::IMAGE_SCN_LNK_REMOVE),
        (has(Flags::SHARE), pe::IMAGE_SCN_MEM_SHARED),
    ];
    let kept = old & (pe::IMAGE_SCN_LNK_COMDAT | pe::IMAGE_SCN_ALIGN_MASK);
    settings.iter().filter(|(is_set, _)| *is_set).fold(kept | pe::IMAGE_SCN_MEM_READ, |bits, (_, bit)| bits | bit)
}
