//! Writes `.debug_info` and the sections that it needs, for ELF and COFF alike.
//!
//! The result is one more symbolic fragment, which reaches the code through private symbols. So it prints as
//! assembly, and stays right however an assembler lays the code out.

mod calls;
mod fragment;
mod functions;
pub mod locations;
mod macros;
mod scopes;
mod types;

use gantry_ir::Module;
use gantry_ir::debug::{DebugInfo, Function, Point, TypeRef};
use gantry_ir::facts::{InlineSiteData, SlotFacts};
use gantry_machine::dwarf::{Sections, start_program};
use gantry_machine::{Binding, Error, Expr, Fragment, Item, Object, Part, Symbol, SymbolId, SymbolKind};
use gimli::write::{Address, AttributeValue, DwarfUnit, Expression, FileId, Range, RangeList, UnitEntryId};
use gimli::{DwAt, DwTag};
use locations::{Lists, Traced};
use rustc_hash::{FxHashMap, FxHashSet};

/// What the code generator knows of a function that it emitted.
pub struct Compiled {
    /// A symbolic part holds the function, from this symbol's definition to its [`Item::End`].
    pub symbol: SymbolId,
    /// The `site` of a line mark is 1 plus an index into this.
    pub inline_sites: Vec<InlineSiteData>,
    /// Each stack slot that has a variable's name. It always holds the variable, unless that has been traced.
    pub slots: Vec<(SlotFacts, Location)>,
    pub traced: Traced,
}

pub struct Settings<'a> {
    pub version: u16,
    /// The folder that relative paths start from.
    pub directory: &'a str,
    /// Where the functions' location lists are, if any function was traced.
    pub lists: Option<Lists>,
}

/// Where a stack slot is, from the end of the prologue on: at `register + offset`, rounded up to `alignment`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    /// By its DWARF number.
    pub register: u16,
    pub offset: i32,
    /// 1 for a slot that needs no rounding.
    pub alignment: u32,
}

/// Does nothing unless the module has debugging information. File `n` of the module must be file `n + 1` of the
/// object, and all of the object's definitions must be in symbolic parts by now.
pub fn describe(module: &Module, object: &mut Object, compiled: &[Compiled], settings: Settings) -> Result<(), Error> {
    let Some(info) = &module.debug else { return Ok(()) };
    let macros = (!info.macros.is_empty()).then(|| macros::table(&info.macros, settings.version, object));
    let mut parts = std::mem::take(&mut object.parts);
    let mut emitter = Emitter::new(module, info, object, settings.directory);
    let mut part_of = FxHashMap::default();
    for (index, part) in parts.iter().enumerate() {
        let Part::Symbolic(fragment) = part else { continue };
        part_of.extend(fragment.items.iter().filter_map(|item| match *item {
            Item::Symbol(symbol) => Some((symbol, index)),
            _ => None,
        }));
    }
    emitter.defined = part_of.keys().copied().collect();
    emitter.add_types(compiled);
    let root = emitter.dwarf.unit.root();
    if let Some((table, start)) = macros {
        let attribute = if settings.version >= 5 { gimli::DW_AT_macros } else { gimli::DW_AT_GNU_macros };
        emitter.set(root, attribute, section_offset(start));
        parts.push(Part::Symbolic(table));
    }
    info.variables.iter().for_each(|variable| _ = emitter.add_variable(root, variable, None));
    let mut ranges = Vec::new();
    for function in compiled {
        if let Some(Part::Symbolic(fragment)) = part_of.get(&function.symbol).map(|&index| &mut parts[index]) {
            ranges.extend(emitter.add_function(function, fragment));
        }
    }
    emitter.link_calls();
    emitter.set_ranges(root, &ranges);
    if !ranges.is_empty() {
        // The base of the unit's addresses, by which some readers tell that it has code.
        emitter.set(root, gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));
    }
    let mut sections = Sections::default();
    emitter.dwarf.write(&mut sections.0).map_err(|error| Error::new(format!("cannot write DWARF: {error}")))?;
    object.parts = parts;
    let fragment = fragment::from_sections(sections, &ranges, object);
    object.push(fragment);
    settings.lists.into_iter().for_each(|lists| locations::add_header(lists, object));
    Ok(())
}

struct Emitter<'a> {
    module: &'a Module,
    info: &'a DebugInfo,
    object: &'a mut Object,
    dwarf: DwarfUnit,
    files: Vec<Option<FileId>>,
    types: Vec<UnitEntryId>,
    functions: FxHashMap<&'a str, &'a Function>,
    /// The entry that all the inlined copies of a function refer to.
    origins: FxHashMap<&'a str, UnitEntryId>,
    defined: FxHashSet<SymbolId>,
    /// The entry of each function that is compiled or called.
    subprograms: FxHashMap<SymbolId, UnitEntryId>,
    /// The entries of calls, each with its callee.
    callers: Vec<(UnitEntryId, SymbolId)>,
}

impl<'a> Emitter<'a> {
    fn new(module: &'a Module, info: &'a DebugInfo, object: &'a mut Object, directory: &str) -> Emitter<'a> {
        // The program only numbers the files. The real one is written from the line marks.
        let (program, files) = start_program(&object.files);
        let mut dwarf = DwarfUnit::new(program.encoding());
        dwarf.unit.line_program = program;
        let mut emitter = Emitter {
            module,
            info,
            object,
            dwarf,
            files,
            types: Vec::new(),
            functions: info.functions.iter().map(|function| (&*function.symbol, function)).collect(),
            origins: FxHashMap::default(),
            defined: FxHashSet::default(),
            subprograms: FxHashMap::default(),
            callers: Vec::new(),
        };
        let root = emitter.dwarf.unit.root();
        emitter.set_text(root, gimli::DW_AT_producer, concat!("Gantry ", env!("CARGO_PKG_VERSION")));
        emitter.set(root, gimli::DW_AT_language, AttributeValue::Language(gimli::DW_LANG_C11));
        emitter.set_text(root, gimli::DW_AT_name, &module.source_name);
        emitter.set_text(root, gimli::DW_AT_comp_dir, directory);
        emitter
    }

    fn add(&mut self, parent: UnitEntryId, tag: DwTag) -> UnitEntryId {
        self.dwarf.unit.add(parent, tag)
    }

    fn set(&mut self, entry: UnitEntryId, attribute: DwAt, value: AttributeValue) {
        self.dwarf.unit.get_mut(entry).set(attribute, value);
    }

    fn set_number(&mut self, entry: UnitEntryId, attribute: DwAt, number: impl Into<u64>) {
        self.set(entry, attribute, AttributeValue::Udata(number.into()));
    }

    fn set_flag(&mut self, entry: UnitEntryId, attribute: DwAt, is_set: bool) {
        if is_set {
            self.set(entry, attribute, AttributeValue::FlagPresent);
        }
    }

    fn set_text(&mut self, entry: UnitEntryId, attribute: DwAt, text: &str) {
        if !text.is_empty() {
            let text = self.dwarf.strings.add(text.replace('\0', ""));
            self.set(entry, attribute, AttributeValue::StringRef(text));
        }
    }

    fn set_type(&mut self, entry: UnitEntryId, ty: TypeRef) {
        if let Some(&ty) = ty.and_then(|ty| self.types.get(ty as usize)) {
            self.set(entry, gimli::DW_AT_type, AttributeValue::UnitRef(ty));
        }
    }

    /// The attributes are those of the file, the line and the column.
    fn set_point(&mut self, entry: UnitEntryId, attributes: [DwAt; 3], Point(file, line, column): Point) {
        if let Some(&file @ Some(_)) = self.files.get(file as usize + 1).filter(|_| line != 0) {
            self.set(entry, attributes[0], AttributeValue::FileIndex(file));
            self.set_number(entry, attributes[1], line);
            self.set_number(entry, attributes[2], column);
        }
    }

    fn set_declaration(&mut self, entry: UnitEntryId, name: &str, at: Point) {
        self.set_text(entry, gimli::DW_AT_name, name);
        self.set_point(entry, [gimli::DW_AT_decl_file, gimli::DW_AT_decl_line, gimli::DW_AT_decl_column], at);
    }

    fn set_ranges(&mut self, entry: UnitEntryId, ranges: &[(SymbolId, SymbolId)]) {
        match *ranges {
            [] => {}
            [(begin, end)] if entry != self.dwarf.unit.root() => {
                self.set(entry, gimli::DW_AT_low_pc, AttributeValue::Address(address(begin)));
                self.set(entry, gimli::DW_AT_high_pc, AttributeValue::Address(address(end)));
            }
            _ => {
                let ranges =
                    ranges.iter().map(|&(begin, end)| Range::StartEnd { begin: address(begin), end: address(end) });
                let list = self.dwarf.unit.ranges.add(RangeList(ranges.collect()));
                self.set(entry, gimli::DW_AT_ranges, AttributeValue::RangeListRef(list));
            }
        }
    }
}

fn private_symbol(object: &mut Object) -> SymbolId {
    let name = format!("debug.{}", object.symbols.len());
    object.symbols.push(Symbol::new(name, Binding::Private, SymbolKind::Unknown))
}

/// A symbol for a place in a fragment, by which other fragments can refer to that.
fn name_place(place: Expr, fragment: &mut Fragment, object: &mut Object) -> SymbolId {
    let symbol = private_symbol(object);
    fragment.push(Item::Assign(symbol, place));
    symbol
}

/// gimli has no offset that a symbol gives, so it is told that this is one into a section that is never written.
fn section_offset(symbol: SymbolId) -> AttributeValue {
    AttributeValue::DebugMacinfoRef(gimli::DebugMacinfoOffset(symbol.as_u32() as usize))
}

fn address(symbol: SymbolId) -> Address {
    Address::Symbol { symbol: symbol.as_u32() as usize, addend: 0 }
}

impl Location {
    fn expression(self) -> Expression {
        let (mut expression, alignment) = (Expression::new(), i64::from(self.alignment));
        expression.op_breg(gimli::Register(self.register), i64::from(self.offset) + alignment - 1);
        if alignment > 1 {
            expression.op_consts(-alignment);
            expression.op(gimli::DW_OP_and);
        }
        expression
    }
}
