//! Section headers and groups.

use crate::Writer;
use gantry_machine::{Section, SectionFlags, SectionKind, SymbolId};
use object::write::Comdat;
use object::{ComdatKind, LittleEndian, elf, pod};
use std::collections::BTreeMap;

const STACK_NOTE: &str = ".note.GNU-stack";

impl Writer {
    pub(crate) fn add_sections(&mut self) {
        for (id, contents) in self.image.contents.iter_mut() {
            let Some(contents) = contents else { continue };
            let section = &self.image.object.sections[id];
            // cranelift-object has already added this note.
            let is_blank_note = section.name == STACK_NOTE && section.comdat.is_none() && contents.size == 0;
            if is_blank_note && !self.image.definitions.values().any(|definition| definition.is_in(id)) {
                continue;
            }
            let added = self.file.add_section(Vec::new(), section.name.clone().into(), kind(section.kind));
            self.sections[id] = Some(added);
            self.entry_sizes.push(entry_size(section));
            let alignment = contents.alignment.max(1).into();
            let added = self.file.section_mut(added);
            added.flags = object::SectionFlags::Elf { sh_flags: flags(section) };
            if section.kind == SectionKind::Zeros {
                added.append_bss(contents.size, alignment);
            } else {
                added.set_data(std::mem::take(&mut contents.bytes), alignment);
            }
        }
    }

    pub(crate) fn add_groups(&mut self) {
        let mut groups = BTreeMap::<SymbolId, Vec<_>>::new();
        for (id, section) in &self.image.object.sections {
            if let Some((key, added)) = section.comdat.and_then(|comdat| comdat.key).zip(self.sections[id]) {
                groups.entry(key).or_default().push(added);
            }
        }
        for (key, sections) in groups {
            let symbol = self.symbols[key].expect("the key of a group is listed");
            self.file.add_comdat(Comdat { kind: ComdatKind::Any, symbol, sections });
        }
    }

    /// `object` has no way to say `sh_entsize`, or to reach the stack's note, so those go into the finished file.
    pub(crate) fn finish_headers(&self, file: &mut [u8]) {
        let (header, _) = pod::from_bytes::<elf::FileHeader64<LittleEndian>>(file).expect("the file has a header");
        let table = header.e_shoff.get(LittleEndian) as usize;
        let headers = pod::slice_from_all_bytes_mut::<elf::SectionHeader64<LittleEndian>>(&mut file[table..]);
        let headers = headers.expect("the section headers end the file").iter_mut();
        let is_ours = |sh_type| !matches!(sh_type, elf::SHT_NULL | elf::SHT_GROUP | elf::SHT_RELA);
        let mut headers = headers.filter(|header| is_ours(header.sh_type.get(LittleEndian)));
        if let Some((header, note)) = headers.next().zip(self.image.object.find_section(STACK_NOTE)) {
            header.sh_flags.set(LittleEndian, flags(&self.image.object.sections[note]));
        }
        for (header, &size) in headers.zip(&self.entry_sizes) {
            header.sh_entsize.set(LittleEndian, size.into());
        }
    }
}

fn kind(kind: SectionKind) -> object::SectionKind {
    match kind {
        SectionKind::Bytes => object::SectionKind::Other,
        SectionKind::Zeros => object::SectionKind::UninitializedData,
        SectionKind::Note => object::SectionKind::Note,
        SectionKind::InitArray => object::SectionKind::Elf(elf::SHT_INIT_ARRAY),
        SectionKind::FiniArray => object::SectionKind::Elf(elf::SHT_FINI_ARRAY),
        SectionKind::PreinitArray => object::SectionKind::Elf(elf::SHT_PREINIT_ARRAY),
        SectionKind::Elf(sh_type) => object::SectionKind::Elf(sh_type),
    }
}

fn entry_size(section: &Section) -> u32 {
    match section.kind {
        SectionKind::InitArray | SectionKind::FiniArray | SectionKind::PreinitArray => 8,
        _ => section.entry_size,
    }
}

fn flags(section: &Section) -> u64 {
    const FLAGS: [(SectionFlags, u32); 8] = [
        (SectionFlags::ALLOCATE, elf::SHF_ALLOC),
        (SectionFlags::WRITE, elf::SHF_WRITE),
        (SectionFlags::EXECUTE, elf::SHF_EXECINSTR),
        (SectionFlags::THREAD_LOCAL, elf::SHF_TLS),
        (SectionFlags::MERGE, elf::SHF_MERGE),
        (SectionFlags::STRINGS, elf::SHF_STRINGS),
        (SectionFlags::RETAIN, elf::SHF_GNU_RETAIN),
        (SectionFlags::EXCLUDE, elf::SHF_EXCLUDE),
    ];
    let group = if section.comdat.is_some_and(|comdat| comdat.key.is_some()) { elf::SHF_GROUP } else { 0 };
    let set = FLAGS.iter().filter(|(flag, _)| section.flags.contains(*flag));
    set.fold(group, |all, (_, flag)| all | flag).into()
}
