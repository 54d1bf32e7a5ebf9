//! The directives that describe sections, symbols and the file as a whole.

use super::names::{nickname, string};
use super::{INTEL_SYNTAX, Printer, Syntax, line, quote};
use crate::{
    Binding, Format, Role, Section, SectionFlags, SectionId, SectionKind, Selection, SymbolId, SymbolKind, Visibility,
};

impl Printer<'_> {
    pub(super) fn header(&mut self) {
        line!(self, ".file\t{}", string(self.object.source_name.as_bytes()));
        if self.syntax == Syntax::Intel {
            self.out.push_str(INTEL_SYNTAX);
        }
        for (number, file) in self.object.files.iter().enumerate().filter(|(_, file)| !file.name.is_empty()) {
            let directory =
                if file.directory.is_empty() { String::new() } else { string(file.directory.as_bytes()) + " " };
            line!(self, ".file\t{number} {directory}{}", string(file.name.as_bytes()));
        }
    }

    pub(super) fn trailer(&mut self) {
        self.out.push('\n');
        for (id, symbol) in &self.object.symbols {
            if !self.is_defined[id] && (symbol.kept || symbol.common.is_some() || self.names.is_used(id)) {
                self.guarded(|printer, _| printer.declare(id));
            }
        }
        for id in self.names.nicknamed.take() {
            self.guarded(|printer, _| line!(printer, ".set\t{}, {}", nickname(id), printer.names.symbol(id)));
        }
        for (symbol, version) in &self.object.versions {
            self.guarded(|printer, _| line!(printer, ".symver\t{}, {version}", printer.names.symbol(*symbol)));
        }
        match self.object.format {
            Format::Elf => self.stack_note(),
            Format::Coff => self.linker_directives(),
        }
    }

    fn stack_note(&mut self) {
        if self.object.find_section(".note.GNU-stack").is_none() {
            line!(self, ".section\t.note.GNU-stack,\"\",@progbits");
        }
    }

    fn linker_directives(&mut self) {
        let directives = self.object.linker_directives();
        if !directives.is_empty() {
            line!(self, ".section\t.drectve");
            directives.iter().for_each(|directive| line!(self, ".ascii\t{}", string(directive.as_bytes())));
        }
    }

    pub(super) fn enter(&mut self, id: SectionId) {
        if self.section.replace(id) == Some(id) {
            return;
        }
        let (format, section) = (self.object.format, &self.object.sections[id]);
        if [Role::Text, Role::Data, Role::Zeros].iter().any(|&role| *section == Section::standard(format, role)) {
            return line!(self, "{}", section.name);
        }
        let name =
            if quote(&section.name) == section.name { section.name.clone() } else { string(section.name.as_bytes()) };
        match format {
            Format::Elf => line!(self, ".section\t{name},{}", self.elf_attributes(section)),
            Format::Coff => self.enter_coff(&name, section),
        }
    }

    fn enter_coff(&mut self, name: &str, section: &Section) {
        line!(self, ".section\t{name},\"{}\"", coff_flags(section));
        match section.comdat.map(|comdat| comdat.selection) {
            Some(Selection::Any) => line!(self, ".linkonce\tdiscard"),
            Some(Selection::NoDuplicates) => line!(self, ".linkonce\tone_only"),
            Some(Selection::SameSize | Selection::Largest) => line!(self, ".linkonce\tsame_size"),
            Some(Selection::SameContents) => line!(self, ".linkonce\tsame_contents"),
            None => {}
        }
    }

    fn elf_attributes(&self, section: &Section) -> String {
        let key = section.comdat.and_then(|comdat| comdat.key);
        let letters = SectionFlags::ELF_LETTERS.iter().filter(|(_, flag)| section.flags.contains(*flag));
        let letters: String = letters.map(|&(letter, _)| char::from(letter)).chain(key.map(|_| 'G')).collect();
        let mut text = match section.kind {
            SectionKind::Elf(number) => format!("\"{letters}\",@{number:#x}"),
            kind => {
                let (name, _) =
                    SectionKind::ELF_NAMES.iter().find(|(_, known)| *known == kind).expect("all have names");
                format!("\"{letters}\",@{name}")
            }
        };
        text.extend(section.flags.contains(SectionFlags::MERGE).then(|| format!(",{}", section.entry_size)));
        text.extend(key.map(|key| format!(",{},comdat", self.names.symbol(key))));
        text.extend(section.unique.map(|number| format!(",unique,{number}")));
        text
    }

    pub(super) fn define(&mut self, id: SymbolId) {
        self.is_defined[id] = true;
        let symbol = &self.object.symbols[id];
        let name = self.names.symbol(id);
        let section = self.section.map(|section| &self.object.sections[section]);
        let is_key = section.and_then(|section| section.comdat?.key) == Some(id);
        match symbol.binding {
            Binding::Private => return,
            Binding::Local => {}
            Binding::Weak if !is_key || self.object.format.traits().one_of_is_weak => line!(self, ".weak\t{name}"),
            Binding::Global | Binding::Weak => line!(self, ".globl\t{name}"),
        }
        self.visibility(id);
        match (self.object.format, symbol.kind) {
            (Format::Coff, SymbolKind::Function) => {
                line!(self, ".def\t{name}; .scl {}; .type 32; .endef", if symbol.binding.is_local() { 3 } else { 2 });
            }
            (Format::Coff, _) | (_, SymbolKind::Unknown) => {}
            (_, SymbolKind::Function) => line!(self, ".type\t{name}, @function"),
            (_, SymbolKind::Data | SymbolKind::ThreadLocal) => line!(self, ".type\t{name}, @object"),
            (_, SymbolKind::IndirectFunction) => line!(self, ".type\t{name}, @gnu_indirect_function"),
        }
    }

    fn declare(&mut self, id: SymbolId) {
        let symbol = &self.object.symbols[id];
        let name = self.names.symbol(id);
        match (symbol.common, self.object.format) {
            (Some(common), Format::Elf) => line!(self, ".comm\t{name}, {}, {}", common.size, common.alignment),
            (Some(common), Format::Coff) => {
                line!(self, ".comm\t{name}, {}, {}", common.size.max(1), common.alignment.max(1).ilog2());
            }
            (None, _) if symbol.binding == Binding::Weak => line!(self, ".weak\t{name}"),
            (None, _) if symbol.kept => line!(self, ".globl\t{name}"),
            (None, _) => {}
        }
        self.visibility(id);
    }

    fn visibility(&mut self, id: SymbolId) {
        let directive = match self.object.symbols[id].visibility {
            _ if !self.object.format.traits().interposes_symbols => return,
            Visibility::Default => return,
            Visibility::Protected => ".protected",
            Visibility::Hidden => ".hidden",
            Visibility::Internal => ".internal",
        };
        line!(self, "{directive}\t{}", self.names.symbol(id));
    }
}

fn coff_flags(section: &Section) -> String {
    let has = |flag| section.flags.contains(flag);
    let contents = match section.kind {
        SectionKind::Zeros => "b",
        _ if has(SectionFlags::EXECUTE) => "x",
        _ => "d",
    };
    let access = if has(SectionFlags::WRITE) { "w" } else { "r" };
    let shared = if has(SectionFlags::SHARED) { "s" } else { "" };
    [contents, access, shared, if has(SectionFlags::EXCLUDE) { "n" } else { "" }].concat()
}
