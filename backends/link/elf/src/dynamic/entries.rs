//! `.dynamic`, which leads the loader to the other tables.

use crate::bytes::{Append, StringTable};
use crate::machine::LoaderTask;
use crate::made::Made;
use crate::model::{LibraryId, Link};
use crate::options::{Kind, Symbolic};
use gantry_targets::Architecture;
use object::elf;

const ARRAYS: [(&[u8], i64, i64); 3] = [
    (b".preinit_array", elf::DT_PREINIT_ARRAY, elf::DT_PREINIT_ARRAYSZ),
    (b".init_array", elf::DT_INIT_ARRAY, elf::DT_INIT_ARRAYSZ),
    (b".fini_array", elf::DT_FINI_ARRAY, elf::DT_FINI_ARRAYSZ),
];

impl Link<'_> {
    pub(super) fn name_entries(&mut self, strings: &mut StringTable) {
        let loader = &self.options.loader;
        let needed = || self.needed.iter().map(|id| &self.libraries[*id]);
        let mut named: Vec<(i64, Vec<u8>)> = needed().map(|library| (elf::DT_NEEDED, library.name.to_vec())).collect();
        named.extend(loader.soname.iter().map(|name| (elf::DT_SONAME, name.as_encoded_bytes().to_vec())));

        let from_environment =
            std::env::var_os("LD_RUN_PATH").filter(|path| loader.run_paths.is_empty() && !path.is_empty());
        let run_paths = loader.run_paths.iter().chain(&from_environment).map(|path| path.as_encoded_bytes());
        named.extend(
            join_list(run_paths).map(|list| (if loader.uses_old_tags { elf::DT_RPATH } else { elf::DT_RUNPATH }, list)),
        );

        let given = |tag| {
            loader.named_entries.iter().filter(move |(own, _)| *own == tag).map(|(_, name)| name.as_encoded_bytes())
        };
        for tag in [elf::DT_FILTER, elf::DT_AUXILIARY] {
            named.extend(given(tag).map(|name| (tag, name.to_vec())));
        }
        named.extend(join_list(given(elf::DT_AUDIT)).map(|list| (elf::DT_AUDIT, list)));
        let audited = given(elf::DT_DEPAUDIT).chain(needed().filter_map(|library| library.audit));
        named.extend(join_list(audited).map(|list| (elf::DT_DEPAUDIT, list)));
        self.dynamic.named_entries = named.into_iter().map(|(tag, name)| (tag, strings.add(&[&name]).into())).collect();
    }

    pub(super) fn needed_name_offset(&self, library: LibraryId) -> u32 {
        let place = self.needed.iter().take_while(|other| **other != library).count();
        self.dynamic.named_entries[place].1 as u32
    }

    /// Which entries there are does not depend on any address.
    pub(super) fn dynamic_section(&self) -> Vec<u8> {
        let mut entries = self.dynamic.named_entries.clone();
        self.add_start_up_entries(&mut entries);
        self.add_table_entries(&mut entries);
        self.add_flag_entries(&mut entries);
        entries.push((elf::DT_NULL, 0));
        let mut bytes = Vec::new();
        entries.into_iter().flat_map(|(tag, value)| [tag as u64, value]).for_each(|field| bytes.add_u64(field));
        bytes
    }

    fn add_start_up_entries(&self, entries: &mut Vec<(i64, u64)>) {
        let loader = &self.options.loader;
        for (tag, name, usual) in [(elf::DT_INIT, &loader.init, "_init"), (elf::DT_FINI, &loader.fini, "_fini")] {
            let function =
                self.find_defined(name.as_deref().unwrap_or(usual)).filter(|id| !self.is_dropped(&self.symbols[*id]));
            entries.extend(function.map(|id| (tag, self.address_of(id))));
        }
        for (name, address_tag, size_tag) in ARRAYS {
            let mut outputs = self.outputs.values().filter(|output| output.name == name);
            if let Some(array) = outputs.find(|output| output.members.iter().any(|id| self.sections[*id].size > 0)) {
                entries.extend([(address_tag, array.address), (size_tag, array.size)]);
            }
        }
    }

    fn add_table_entries(&self, entries: &mut Vec<(i64, u64)>) {
        let dynamic = &self.dynamic;
        let size = |made| self.made(made).size;
        let mut add = |made, address_tag, more: &[(i64, u64)]| {
            if let Some(table) = self.filled(made) {
                entries.push((address_tag, table.address));
                entries.extend(more);
            }
        };
        add(Made::Hash, elf::DT_HASH, &[]);
        add(Made::GnuHash, elf::DT_GNU_HASH, &[]);
        add(Made::Strings, elf::DT_STRTAB, &[(elf::DT_STRSZ, size(Made::Strings))]);
        add(Made::Symbols, elf::DT_SYMTAB, &[(elf::DT_SYMENT, 24)]);
        add(Made::GotPlt, elf::DT_PLTGOT, &[]);
        add(
            Made::CallRelocations,
            elf::DT_JMPREL,
            &[(elf::DT_PLTRELSZ, size(Made::CallRelocations)), (elf::DT_PLTREL, elf::DT_RELA as u64)],
        );
        add(Made::Relocations, elf::DT_RELA, &[(elf::DT_RELASZ, size(Made::Relocations)), (elf::DT_RELAENT, 24)]);
        add(
            Made::PackedRelocations,
            elf::DT_RELR,
            &[(elf::DT_RELRSZ, size(Made::PackedRelocations)), (elf::DT_RELRENT, 8)],
        );
        add(Made::VersionDefinitions, elf::DT_VERDEF, &[(elf::DT_VERDEFNUM, 1 + dynamic.versions.len() as u64)]);
        add(Made::VersionNeeds, elf::DT_VERNEED, &[(elf::DT_VERNEEDNUM, dynamic.needed_version_files.into())]);
        add(Made::Versions, elf::DT_VERSYM, &[]);
        let relative = dynamic.relocations.iter().filter(|relocation| relocation.task == LoaderTask::Relative).count();
        if relative > 0 {
            entries.push((elf::DT_RELACOUNT, relative as u64));
        }
    }

    fn add_flag_entries(&self, entries: &mut Vec<(i64, u64)>) {
        const VARIANT_CONVENTION: u8 = 0x80;
        let (options, dynamic) = (self.options, &self.dynamic);
        let is_shared = options.kind == Kind::Shared;
        let is_symbolic = is_shared && options.exports.symbolic == Symbolic::All && dynamic.listed.is_empty();
        let needs_static_block =
            is_shared && dynamic.relocations.iter().any(|relocation| relocation.task == LoaderTask::ThreadOffset);
        let has_padded_plt = options.machine.0 == Architecture::Aarch64
            && self.properties.has_landing_pads
            && !self.tables.calls.is_empty();
        let has_variant_call = self.tables.calls.iter().any(|id| self.symbols[*id].other & VARIANT_CONVENTION != 0);
        let marks = [
            (elf::DT_DEBUG, !is_shared),
            (elf::DT_SYMBOLIC, is_symbolic),
            (elf::DT_TEXTREL, dynamic.has_text_relocations),
            (elf::DT_BIND_NOW, options.binds_now() && options.loader.uses_old_tags),
            (elf::DT_AARCH64_BTI_PLT, has_padded_plt),
        ];
        entries.extend(marks.into_iter().filter(|(_, is_set)| *is_set).map(|(tag, _)| (tag, 0)));
        entries.extend(options.machine.variant_call_tag().filter(|_| has_variant_call).map(|tag| (tag, 0)));

        let flags = [
            (elf::DF_ORIGIN, options.loader.flags & elf::DF_1_ORIGIN != 0),
            (elf::DF_SYMBOLIC, is_symbolic),
            (elf::DF_TEXTREL, dynamic.has_text_relocations),
            (elf::DF_BIND_NOW, options.binds_now()),
            (elf::DF_STATIC_TLS, needs_static_block),
        ];
        let flags: u32 = flags.into_iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| flag).sum();
        let flags = if options.loader.uses_old_tags && !needs_static_block { 0 } else { flags };
        let only_for_libraries = elf::DF_1_INITFIRST | elf::DF_1_NODELETE | elf::DF_1_NOOPEN;
        let more_flags = match options.kind {
            Kind::Pie => options.loader.flags & !only_for_libraries | elf::DF_1_PIE,
            Kind::Fixed => options.loader.flags & !only_for_libraries,
            Kind::Shared | Kind::Partial => options.loader.flags,
        };
        let words = [(elf::DT_FLAGS, flags), (elf::DT_FLAGS_1, more_flags)];
        entries.extend(words.into_iter().filter(|(_, word)| *word != 0).map(|(tag, word)| (tag, u64::from(word))));
    }
}

/// The names without repeats, with colons between them.
fn join_list<'n>(names: impl Iterator<Item = &'n [u8]>) -> Option<Vec<u8>> {
    let mut distinct = Vec::new();
    for name in names {
        if !distinct.contains(&name) {
            distinct.push(name);
        }
    }
    (!distinct.is_empty()).then(|| distinct.join(&b':'))
}
