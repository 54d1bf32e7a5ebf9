//! Reading a relocatable object into the link's tables. All that later steps index by is checked here.

use super::Resolver;
use super::whole_program::Loaded;
use crate::compression;
use crate::model::{ALLOCATED, Definition, EXECUTABLE, Group, GroupId, NO_SYMBOL, Object, ObjectId, Relocation};
use crate::model::{Section, SectionId, State, Symbol, SymbolId, THREAD_LOCAL};
use anyhow::{Context, Result, bail, ensure};
use gantry_link_core::messages::{Damage, Origin, text};
use gantry_link_core::whole_program;
use object::read::elf::{FileHeader, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian as LE, SymbolIndex, elf};
use std::collections::hash_map::Entry;

type Header = elf::FileHeader64<LE>;

/// No section or variable is larger or more aligned, so sums of sizes cannot overflow.
const LARGEST_SIZE: u64 = 1 << 47;
const LARGEST_ALIGNMENT: u64 = 1 << 32;
const SHN_X86_64_LARGE_COMMON: u16 = 0xff02;
/// LLVM's tables of symbol indices for its own linker, which lose their meaning in any output.
const LLVM_TABLES: [u32; 2] = [0x6fff_4c03, 0x6fff_4c09];
const BAD_SECTION_INDEX: Damage = Damage("a section's index is too large");

struct Reader<'a> {
    object: ObjectId,
    data: &'a [u8],
    headers: SectionTable<'a, Header>,
    table: SymbolTable<'a, Header>,
    /// By the object's own indices.
    sections: Vec<Option<SectionId>>,
    symbols: Vec<SymbolId>,
    /// The groups that are kept, with the index of each one's signature.
    groups: Vec<(GroupId, u32)>,
    module: Option<&'a [u8]>,
}

impl<'a> Resolver<'a> {
    pub(super) fn load_object(&mut self, origin: Origin<'a>, data: &'a [u8]) -> Result<()> {
        let object = self.link.objects.push(Object::new(origin, self.position()));
        self.read_object(object, data).map_err(|error| origin.explain(error))
    }

    pub(super) fn read_object(&mut self, object: ObjectId, data: &'a [u8]) -> Result<()> {
        self.options.machine.check_header(data)?;
        let header = Header::parse(data)?;
        ensure!(header.e_type(LE) == elf::ET_REL, "it is a program or a library, not an object");
        let headers = header.sections(LE, data)?;
        let table = headers.symbols(LE, data, elf::SHT_SYMTAB)?;
        self.link.objects[object].flags = header.e_flags(LE);
        let mut reader = Reader {
            object,
            data,
            headers,
            table,
            sections: Vec::new(),
            symbols: Vec::new(),
            groups: Vec::new(),
            module: None,
        };
        for header in headers.iter() {
            let section = self.read_section(&mut reader, header)?;
            reader.sections.push(section.map(|section| self.link.sections.push(section)));
        }
        self.read_groups(&mut reader)?;
        self.read_symbols(&mut reader)?;
        for (header, section) in headers.iter().zip(&reader.sections) {
            if let Some(section) = section.filter(|_| header.sh_flags(LE) & u64::from(elf::SHF_LINK_ORDER) != 0) {
                self.link.sections[section].linked = reader.section(header.sh_link(LE))?;
            }
            if let Some((relocations, _)) = header.rela(LE, data)? {
                self.read_relocations(&reader, header.sh_info(LE), relocations)?;
            }
        }
        for (group, signature) in reader.groups {
            self.link.groups[group].signature = reader.symbols[signature as usize];
        }
        let origin = self.link.objects[object].origin;
        self.loaded.push(Loaded { object, origin, data, module: reader.module, symbols: reader.symbols });
        Ok(())
    }

    /// `None` for a section that only speaks to the linker.
    fn read_section(
        &mut self,
        reader: &mut Reader<'a>,
        header: &elf::SectionHeader64<LE>,
    ) -> Result<Option<Section<'a>>> {
        let (kind, flags) = (header.sh_type(LE), header.sh_flags(LE));
        match kind {
            elf::SHT_NULL | elf::SHT_SYMTAB | elf::SHT_SYMTAB_SHNDX | elf::SHT_RELA | elf::SHT_GROUP => {
                return Ok(None);
            }
            elf::SHT_REL | elf::SHT_CREL => bail!("its relocations are not in the RELA format"),
            _ if LLVM_TABLES.contains(&kind) => return Ok(None),
            _ => {}
        }
        let name = reader.headers.section_name(LE, header)?;
        let (data, size, alignment) =
            (header.data(LE, reader.data)?, header.sh_size(LE), header.sh_addralign(LE).max(1));
        let object = &mut self.link.objects[reader.object];
        match name {
            _ if kind == elf::SHT_STRTAB && !name.starts_with(b".stab") => return Ok(None),
            _ if name == whole_program::SECTION.as_bytes() => reader.module = Some(data),
            b".note.GNU-stack" => object.executable_stack = Some(flags & EXECUTABLE != 0),
            b".note.gnu.property" => object.property_notes.push(data),
            b".riscv.attributes" => object.attributes = data,
            _ => {
                let mut section =
                    Section::new(name, reader.object, self.options.machine.plain_kind(kind)?, flags, alignment);
                (section.entry_size, section.size, section.data) = (header.sh_entsize(LE), size, data.into());
                self.prepare_section(&mut section, data)?;
                return Ok(Some(section));
            }
        }
        Ok(None)
    }

    fn prepare_section(&mut self, section: &mut Section<'a>, data: &'a [u8]) -> Result<()> {
        let is_final = !self.options.is_partial();
        let is_stripped = self.options.contents.strips_debug && section.is_debug();
        let is_replaced = section.name == b".note.gnu.build-id" && self.options.contents.build_id.is_some();
        // GNU's frame tables cannot be joined end to end, and only profilers miss them.
        let is_left_out = section.has(elf::SHF_EXCLUDE) || section.name == b".sframe";
        if is_stripped || is_replaced || is_final && is_left_out {
            section.state = State::Discarded;
        } else if let Some(rest) = section.name.strip_prefix(b".gnu.warning").filter(|_| is_final) {
            section.state = State::Unused;
            match rest.strip_prefix(b".") {
                Some(symbol) => self.warnings.push((symbol, data)),
                None => self.link.warn(format!(
                    "{}: {}",
                    self.link.objects[section.object].origin,
                    text(data).trim_end_matches('\0')
                )),
            }
        } else if section.name.starts_with(b".gnu.linkonce.") && self.signatures.insert(section.name, None).is_some() {
            section.state = State::Discarded;
        } else {
            compression::expand(section, self.store)?;
        }
        let is_aligned = section.alignment.is_power_of_two() && section.alignment <= LARGEST_ALIGNMENT;
        ensure!(is_aligned && section.size <= LARGEST_SIZE, Damage("a section's size or alignment is impossible"));
        Ok(())
    }

    fn read_groups(&mut self, reader: &mut Reader<'a>) -> Result<()> {
        for header in reader.headers.iter() {
            let Some((flags, indices)) = header.group(LE, reader.data)? else { continue };
            let mut members = Vec::new();
            for index in indices {
                members.extend(reader.section(index.get(LE))?);
            }
            let id = self.link.groups.next_key();
            let signature = reader.symbol_name(SymbolIndex(header.sh_info(LE) as usize))?;
            if flags & elf::GRP_COMDAT != 0 {
                match self.signatures.entry(signature) {
                    Entry::Vacant(entry) => _ = entry.insert(Some(id)),
                    Entry::Occupied(entry) => {
                        let kept = *entry.get();
                        members.iter().for_each(|member| self.discard_copy(*member, kept));
                        continue;
                    }
                }
            }
            members.iter().for_each(|member| self.link.sections[*member].group = Some(id));
            self.link.groups.push(Group { signature: NO_SYMBOL, flags, members });
            reader.groups.push((id, header.sh_info(LE)));
        }
        Ok(())
    }

    /// The section remembers the group that was kept in its place.
    fn discard_copy(&mut self, section: SectionId, kept: Option<GroupId>) {
        (self.link.sections[section].state, self.link.sections[section].group) = (State::Discarded, kept);
    }

    /// Debug information that refers to its own copy of a group, such as a header's macros, means the kept one.
    fn kept_copy(&self, id: SectionId) -> SectionId {
        let (sections, own) = (&self.link.sections, &self.link.sections[id]);
        let Some(group) = own.group.filter(|_| own.state == State::Discarded && !own.has(ALLOCATED)) else { return id };
        let is_twin = |other: &SectionId| (sections[*other].name, sections[*other].size) == (own.name, own.size);
        self.link.groups[group].members.iter().copied().find(is_twin).unwrap_or(id)
    }

    fn read_symbols(&mut self, reader: &mut Reader<'a>) -> Result<()> {
        reader.symbols = vec![NO_SYMBOL; reader.table.len().max(1)];
        let first_local = self.link.symbols.len();
        for (index, _) in reader.table.enumerate().skip(1).filter(|(_, raw)| raw.is_local()) {
            let mut symbol = self.stated_symbol(reader, index)?;
            ensure!(!matches!(symbol.definition, Definition::Common { .. }), Damage("a local symbol is common"));
            symbol.definition =
                symbol.section().map_or(symbol.definition, |section| Definition::In(self.kept_copy(section)));
            reader.symbols[index.0] = self.link.symbols.push(symbol);
        }
        self.link.objects[reader.object].locals = first_local..self.link.symbols.len();
        for (index, _) in reader.table.enumerate().skip(1).filter(|(_, raw)| !raw.is_local()) {
            let stated = self.stated_symbol(reader, index)?;
            ensure!(
                stated.name != b"__gnu_lto_slim",
                "it holds GCC's -flto bytecode; compile it with -fno-lto or -ffat-lto-objects"
            );
            reader.symbols[index.0] = match stated.definition {
                Definition::Undefined => self.refer(&Symbol { name: self.wrapped(stated.name), ..stated }),
                _ if self.link.is_dropped(&stated) => self.refer(&Symbol { binding: elf::STB_GLOBAL, ..stated }),
                _ => self.define(stated),
            };
        }
        Ok(())
    }

    fn stated_symbol(&self, reader: &Reader<'a>, index: SymbolIndex) -> Result<Symbol<'a>> {
        let raw = reader.table.symbol(index)?;
        let (mut value, size, mut kind) = (raw.st_value(LE), raw.st_size(LE), raw.st_type());
        let definition = match (raw.st_shndx(LE), reader.table.symbol_section(LE, raw, index)?) {
            (_, Some(section)) => reader.section(section.0 as u32)?.map_or(Definition::Absolute, Definition::In),
            (elf::SHN_UNDEF, _) => Definition::Undefined,
            (elf::SHN_ABS, _) => Definition::Absolute,
            (number @ (elf::SHN_COMMON | SHN_X86_64_LARGE_COMMON), _) => {
                ensure!(
                    value <= LARGEST_ALIGNMENT && size <= LARGEST_SIZE,
                    Damage("a common symbol is impossibly large")
                );
                value = value.next_power_of_two();
                kind = if kind == elf::STT_TLS { kind } else { elf::STT_OBJECT };
                Definition::Common { is_large: number != elf::SHN_COMMON }
            }
            _ => bail!(BAD_SECTION_INDEX),
        };
        if let Definition::In(section) = definition
            && kind == elf::STT_NOTYPE
            && self.link.sections[section].has(THREAD_LOCAL)
        {
            kind = elf::STT_TLS;
        }
        let plain = Symbol::local(reader.table.symbol_name(LE, raw)?, definition, value, reader.object);
        Ok(Symbol { size, kind, binding: raw.st_bind(), other: raw.st_other(), ..plain })
    }

    fn read_relocations(&mut self, reader: &Reader<'a>, target: u32, entries: &[elf::Rela64<LE>]) -> Result<()> {
        let Some(id) = reader.section(target)?.filter(|id| self.link.sections[*id].is_live()) else { return Ok(()) };
        let (name, size) = (self.link.sections[id].name, self.link.sections[id].data.len() as u64);
        let mut relocations = std::mem::take(&mut self.link.sections[id].relocations);
        relocations.reserve(entries.len());
        for entry in entries {
            let (offset, kind, index) =
                (entry.r_offset.get(LE), entry.r_type(LE, false), entry.r_sym(LE, false) as usize);
            let Some(howto) = self.options.machine.howto(kind) else {
                bail!("{} has a relocation of type {kind}, which the built-in linker does not know", text(name))
            };
            ensure!(
                offset.saturating_add(howto.field.size() as u64) <= size,
                Damage("a relocation is outside its section")
            );
            let mut symbol = *reader.symbols.get(index).context(Damage("a symbol's index is too large"))?;
            if name == b".eh_frame" && self.link.symbols[symbol].is_global() {
                symbol = self.own_code(reader, SymbolIndex(index))?.unwrap_or(symbol);
            }
            relocations.push(Relocation { offset, addend: entry.r_addend.get(LE), symbol, kind });
        }
        if !relocations.is_sorted_by_key(|relocation| relocation.offset) {
            relocations.sort_by_key(|relocation| relocation.offset);
        }
        self.link.sections[id].relocations = relocations;
        Ok(())
    }

    /// A frame describes the object's own code, even if another object's function takes its name.
    fn own_code(&mut self, reader: &Reader<'a>, index: SymbolIndex) -> Result<Option<SymbolId>> {
        let stated = self.stated_symbol(reader, index)?;
        let is_code = stated.section().is_some_and(|section| self.link.sections[section].has(EXECUTABLE));
        Ok(is_code.then(|| self.link.symbols.push(Symbol::local(b"", stated.definition, stated.value, reader.object))))
    }

    /// `--just-symbols`: the addresses of another program's symbols, without its contents.
    pub(super) fn load_symbols_only(&mut self, origin: Origin<'a>, data: &'a [u8]) -> Result<()> {
        self.options.machine.check_header(data)?;
        let table = Header::parse(data)?.sections(LE, data)?.symbols(LE, data, elf::SHT_SYMTAB)?;
        let object =
            self.link.objects.push(Object { executable_stack: Some(false), ..Object::new(origin, self.position()) });
        for raw in table.iter().filter(|raw| !raw.is_local() && !raw.is_undefined(LE)) {
            let plain = Symbol::local(table.symbol_name(LE, raw)?, Definition::Absolute, raw.st_value(LE), object);
            self.define(Symbol { size: raw.st_size(LE), kind: raw.st_type(), binding: raw.st_bind(), ..plain });
        }
        Ok(())
    }
}

impl<'a> Reader<'a> {
    fn section(&self, index: u32) -> Result<Option<SectionId>> {
        self.sections.get(index as usize).copied().context(BAD_SECTION_INDEX)
    }

    /// A section's symbol has the section's name.
    fn symbol_name(&self, index: SymbolIndex) -> Result<&'a [u8]> {
        let raw = self.table.symbol(index)?;
        match self.table.symbol_section(LE, raw, index)?.filter(|_| raw.st_type() == elf::STT_SECTION) {
            Some(section) => Ok(self.headers.section_name(LE, self.headers.section(section)?)?),
            None => Ok(self.table.symbol_name(LE, raw)?),
        }
    }
}

/// Whether the object has a strong definition of a variable with this name, other than a common one.
pub(super) fn defines_variable(data: &[u8], name: &[u8]) -> bool {
    let table = Header::parse(data).and_then(|header| header.sections(LE, data)?.symbols(LE, data, elf::SHT_SYMTAB));
    let Ok(table) = table else { return false };
    table.iter().any(|raw| {
        let is_variable =
            raw.st_bind() == elf::STB_GLOBAL && !matches!(raw.st_type(), elf::STT_FUNC | elf::STT_GNU_IFUNC);
        let is_placed = !matches!(raw.st_shndx(LE), elf::SHN_UNDEF | elf::SHN_COMMON | SHN_X86_64_LARGE_COMMON);
        is_variable && is_placed && table.symbol_name(LE, raw) == Ok(name)
    })
}
