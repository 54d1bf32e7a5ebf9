//! The symbols that the link itself defines: commons, those that scripts assign, and the marks of its own tables.

use crate::made::Made;
use crate::model::{ALLOCATED, Definition, LINKER, Link, Section, SectionId, Symbol, SymbolId, THREAD_LOCAL, WRITABLE};
use gantry_link_core::script::{Action, BinaryOperator, Expression, Function, Query, Script, Statement, Target};
use gantry_targets::Architecture;
use object::elf;
use rustc_hash::{FxHashMap, FxHashSet};

/// x86-64's flag for data that may lie beyond 2 GiB.
pub(crate) const LARGE: u64 = 0x1000_0000;

#[derive(Default)]
pub(crate) struct Provided {
    /// The symbols that scripts assign, each with any definition that it had from an object.
    pub assigned: FxHashMap<SymbolId, Option<(Definition, u64)>>,
    /// Whether something cannot do without `__ehdr_start`.
    pub needs_file_header: bool,
    marks: Vec<(SymbolId, Mark)>,
}

#[derive(Clone, Copy)]
enum Mark {
    /// `__start_NAME` and `__stop_NAME`.
    Start,
    Stop,
    FileHeader,
    /// What x86-64's and AArch64's local-dynamic descriptors refer to.
    ThreadBlock,
}

impl<'a> Link<'a> {
    pub fn allocate_commons(&mut self, script: &Script) {
        if self.options.is_partial() && !self.options.symbols.allocates_commons && !script.allocates_commons {
            return;
        }
        let mut commons = self.global_ids();
        commons.retain(|id| matches!(self.symbols[*id].definition, Definition::Common { .. }));
        if let Some(is_descending) = self.options.symbols.sorts_commons_descending {
            commons.sort_by_key(|id| if is_descending { !self.symbols[*id].value } else { self.symbols[*id].value });
        }
        for id in commons {
            let symbol = &mut self.symbols[id];
            let (name, flags): (&[u8], _) = match symbol.definition {
                _ if symbol.kind == elf::STT_TLS => (b".tcommon", THREAD_LOCAL),
                Definition::Common { is_large: true } => (b"LARGE_COMMON", LARGE),
                _ => (b"COMMON", 0),
            };
            let section =
                Section::new(name, symbol.object, elf::SHT_NOBITS, ALLOCATED | WRITABLE | flags, symbol.value);
            (symbol.definition, symbol.value) =
                (Definition::In(self.sections.push(Section { size: symbol.size, ..section })), 0);
        }
    }

    pub fn define_provided_symbols(&mut self, script: &Script<'a>) {
        self.define_assigned_symbols(script);
        if self.options.is_partial() {
            return;
        }
        let table = self.base_table();
        self.tables.uses_base = self.find("_GLOBAL_OFFSET_TABLE_").is_some();
        self.provide("_GLOBAL_OFFSET_TABLE_", Definition::In(table.id()), elf::STT_OBJECT);
        if self.is_dynamic() {
            self.global(b"_DYNAMIC");
            self.provide("_DYNAMIC", Definition::In(Made::Dynamic.id()), elf::STT_OBJECT);
        }
        if self.options.contents.has_frame_index {
            self.provide("__GNU_EH_FRAME_HDR", Definition::In(Made::FrameIndex.id()), elf::STT_NOTYPE);
        }
        let header = self.find("__ehdr_start").map(|id| &self.symbols[id]);
        self.provided.needs_file_header = header.is_some_and(|symbol| !symbol.is_defined() && !symbol.is_weak());
        let address = Definition::Computed { is_address: true, output: None };
        for (name, kind, mark) in [
            ("__ehdr_start", elf::STT_NOTYPE, Mark::FileHeader),
            ("_TLS_MODULE_BASE_", elf::STT_TLS, Mark::ThreadBlock),
        ] {
            let symbol = self.provide(name, address, kind);
            self.provided.marks.extend(symbol.map(|symbol| (symbol, mark)));
        }
        self.define_section_marks(script, address);
    }

    /// Defines a hidden symbol, if something names it and no object defines it.
    fn provide(&mut self, name: &str, definition: Definition, kind: u8) -> Option<SymbolId> {
        let id = self.find(name).filter(|id| !self.symbols[*id].is_defined())?;
        self.redefine(id, definition, elf::STV_HIDDEN);
        self.symbols[id].kind = kind;
        Some(id)
    }

    fn redefine(&mut self, id: SymbolId, definition: Definition, visibility: u8) {
        let symbol = &mut self.symbols[id];
        if !symbol.is_defined() {
            (symbol.kind, symbol.size) = (elf::STT_NOTYPE, 0);
        }
        (symbol.definition, symbol.value, symbol.import) = (definition, 0, None);
        (symbol.binding, symbol.object) = (elf::STB_GLOBAL, LINKER);
        symbol.restrict(visibility);
    }

    fn define_section_marks(&mut self, script: &Script<'a>, address: Definition) {
        let live = self.sections.values().filter(|section| section.is_live() && !section.name.starts_with(b"."));
        let mut names: FxHashSet<&[u8]> = live.map(|section| section.name).collect();
        for statement in script.all_statements() {
            if let Statement::Output(section) = statement {
                names.insert(section.name.as_bytes());
            }
        }
        let visibility = self.options.symbols.start_stop_visibility.unwrap_or(elf::STV_PROTECTED);
        for id in self.global_ids() {
            let symbol = &self.symbols[id];
            if let Some((mark, _)) =
                split_mark(symbol.name).filter(|(_, name)| !symbol.is_defined() && names.contains(name))
            {
                self.redefine(id, address, visibility);
                self.provided.marks.push((id, mark));
            }
        }
    }

    /// The name of the sections whose start or end the symbol marks.
    pub fn spanned_name(&self, id: SymbolId) -> Option<&'a [u8]> {
        let symbol = &self.symbols[id];
        split_mark(symbol.name).filter(|_| symbol.object == LINKER).map(|(_, name)| name)
    }

    fn define_assigned_symbols(&mut self, script: &Script<'a>) {
        let mut assignments = Vec::new();
        for statement in script.all_statements() {
            let is_in_section = matches!(statement, Statement::Output(_));
            let symbols = statement.actions().filter(|action| matches!(action.target, Target::Symbol { .. }));
            assignments.extend(symbols.map(|action| (action, is_in_section)));
        }
        for expression in script.all_statements().flat_map(Statement::layout_expressions) {
            self.keep_symbols_of(expression);
        }
        // One `PROVIDE` may be wanted only by another.
        let mut waiting = assignments.clone();
        loop {
            let before = waiting.len();
            waiting.retain(|(action, _)| !self.define_assigned(action));
            if waiting.len() == before {
                break;
            }
        }
        // Twice, for the symbols that are used before they are assigned.
        for (action, is_in_section) in assignments.iter().chain(&assignments) {
            self.classify_assigned(action, *is_in_section);
        }
    }

    fn keep_symbols_of(&mut self, expression: &Expression<'a>) {
        expression.visit_symbols(true, &mut |name, _| {
            let symbol = self.global(name.as_bytes());
            self.roots.push(symbol);
        });
    }

    /// The symbol to which the assignment gives its value, unless it is a `PROVIDE` that nothing needs.
    pub fn assigned_by(&self, action: &Action) -> Option<SymbolId> {
        let Target::Symbol { name, is_provided, .. } = action.target else { return None };
        let id = self.find(name).filter(|id| self.provided.assigned.contains_key(id))?;
        (!is_provided || !self.symbols[id].is_assigned_by_script).then_some(id)
    }

    fn define_assigned(&mut self, action: &Action<'a>) -> bool {
        let Target::Symbol { name, is_provided, is_hidden } = action.target else { return true };
        let Some(id) = self.find(name) else { return false };
        let symbol = &self.symbols[id];
        if is_provided && (symbol.is_defined() || symbol.is_assigned_by_script) {
            return true;
        }
        self.provided.assigned.entry(id).or_insert(symbol.is_defined().then_some((symbol.definition, symbol.value)));
        let visibility = if is_hidden { elf::STV_HIDDEN } else { elf::STV_DEFAULT };
        self.redefine(id, Definition::Computed { is_address: false, output: None }, visibility);
        self.keep_symbols_of(&action.value);
        true
    }

    /// Relocations are chosen before any value is known, so they go by the form of the expression.
    fn classify_assigned(&mut self, action: &Action, is_in_section: bool) {
        let Some(id) = self.assigned_by(action) else { return };
        let is_offset = is_in_section && !matches!(action.value, Expression::Call(Function::Absolute, _));
        self.symbols[id].definition =
            Definition::Computed { is_address: is_offset || self.is_address(&action.value), output: None };
        if let Expression::Symbol(name) = action.value
            && let Some(other) = self.find_defined(name)
        {
            (self.symbols[id].kind, self.symbols[id].size) = (self.symbols[other].kind, self.symbols[other].size);
        }
    }

    fn is_address(&self, expression: &Expression) -> bool {
        use BinaryOperator::{Add, And, Maximum, Minimum, Or, Subtract};
        match expression {
            Expression::Dot
            | Expression::SegmentStart(..)
            | Expression::Query(Query::Address | Query::LoadAddress, _) => true,
            Expression::Call(Function::AlignDot, _) => true,
            Expression::Call(Function::Log2Ceiling, _) => false,
            Expression::Call(_, arguments) => self.is_address(&arguments[0]),
            Expression::Symbol(name) => self.find(name).is_some_and(|id| {
                let original = self.provided.assigned.get(&id).copied().flatten();
                moves_with_file(self.symbols[id].definition)
                    || original.is_some_and(|(definition, _)| moves_with_file(definition))
            }),
            Expression::Binary(Subtract, operands) => self.is_address(&operands[0]) && !self.is_address(&operands[1]),
            Expression::Binary(Add | And | Or | Minimum | Maximum, operands) => {
                operands.iter().any(|operand| self.is_address(operand))
            }
            Expression::Conditional(operands) => operands[1..].iter().any(|operand| self.is_address(operand)),
            _ => false,
        }
    }

    /// Gives the marks the values that the present addresses call for.
    pub fn place_marks(&mut self) {
        let mut spans = FxHashMap::default();
        if self.provided.marks.iter().any(|(_, mark)| matches!(mark, Mark::Start | Mark::Stop)) {
            for section in self.sections.values().filter(|section| section.is_live() && !section.name.starts_with(b"."))
            {
                let (start, stop, _) = spans.entry(section.name).or_insert((u64::MAX, 0, section.output));
                (*start, *stop) = (section.address.min(*start), section.address.wrapping_add(section.size).max(*stop));
            }
            spans.extend(
                self.outputs.iter().map(|(id, output)| (output.name, (output.address, output.end(), Some(id)))),
            );
        }
        let (machine, block) = (self.options.machine, self.tables.thread_block);
        for &(id, mark) in &self.provided.marks {
            let (start, stop, output) =
                self.spanned_name(id).and_then(|name| spans.get(name)).copied().unwrap_or_default();
            self.symbols[id].value = match mark {
                Mark::Start => start,
                Mark::Stop => stop,
                Mark::FileHeader => {
                    self.segments.iter().find(|segment| segment.has_file_header).map_or(0, |segment| segment.address)
                }
                // In an x86-64 program, the offsets that are added to it count from the thread's pointer.
                Mark::ThreadBlock if self.options.is_program() && machine.0 == Architecture::X86_64 => {
                    machine.thread_pointer(block)
                }
                Mark::ThreadBlock => block.start,
            };
            self.symbols[id].definition = Definition::Computed { is_address: true, output };
        }
    }

    /// A new nameless symbol for the section's start.
    pub fn section_symbol(&mut self, section: SectionId) -> SymbolId {
        self.symbols.push(Symbol { kind: elf::STT_SECTION, ..Symbol::local(b"", Definition::In(section), 0, LINKER) })
    }
}

pub(crate) fn moves_with_file(definition: Definition) -> bool {
    matches!(definition, Definition::In(_) | Definition::Computed { is_address: true, .. })
}

fn split_mark(name: &[u8]) -> Option<(Mark, &[u8])> {
    let start = name.strip_prefix(b"__start_").map(|rest| (Mark::Start, rest));
    start.or_else(|| Some((Mark::Stop, name.strip_prefix(b"__stop_")?)))
}
