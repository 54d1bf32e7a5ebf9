//! Pads each static object, and has a constructor tell the runtime to poison the padding.

use super::needs_checks;
use gantry_plugin::*;
use rustc_hash::FxHashMap;

const ALIGNMENT: u32 = 32;
const LARGEST_ALIGNMENT: u32 = 64;
const WORD: u64 = 8;
/// It runs before the constructors of programs, whose priorities start at 101.
const PRIORITY: u32 = 99;
const START: &str = "__asan_init";

/// A member of one of the runtime's records.
#[derive(Clone, Copy)]
enum Word {
    Number(u64),
    Pointer(Symbol),
}

pub fn guard(module: &mut Module, is_wanted: bool) {
    let objects: Vec<Symbol> = module.all().filter(|&symbol| needs_checks(module, symbol)).collect();
    let (mut records, mut strings) = (Vec::new(), FxHashMap::default());
    for object in objects {
        let mut info = module.info(object);
        info.flags -= SymbolFlags::NEEDS_ADDRESS_CHECKS | SymbolFlags::OUTLIVES_REPORTS;
        module.set_info(object, info);
        if is_wanted && can_pad(info) {
            records.push(pad(module, object, &mut strings));
        }
    }
    count(c"objects", records.len());
    if records.is_empty() && module.find(START).is_some() {
        return;
    }
    let table =
        (!records.is_empty()).then(|| (add_record(module, "asan.globals", records.as_flattened()), records.len()));
    // The second name stops a link with a runtime that has other records.
    let constructor =
        add_function(module, &[START, "__asan_version_mismatch_check_v8"], "__asan_register_globals", table);
    module.set_info(constructor, SymbolInfo { constructor: PRIORITY + 1, ..module.info(constructor) });
    if table.is_some() {
        let destructor = add_function(module, &[], "__asan_unregister_globals", table);
        module.set_info(destructor, SymbolInfo { destructor: PRIORITY + 1, ..module.info(destructor) });
    }
}

/// Objects in a named section may be read as one array, and the linker sizes a common one.
fn can_pad(info: SymbolInfo) -> bool {
    let is_own =
        info.kind == SymbolKind::Data && info.defined && !matches!(info.linkage, Linkage::Common | Linkage::OneOf);
    is_own
        && info.size > 0
        && !info.has_section
        && info.tls_model == TlsModel::None
        && info.alignment <= LARGEST_ALIGNMENT
}

/// Gives the runtime's record of the object.
fn pad(module: &mut Module, object: Symbol, strings: &mut FxHashMap<&'static str, Symbol>) -> [Word; 8] {
    let symbols = **module;
    let mut string = |text| Word::Pointer(*strings.entry(text).or_insert_with(|| symbols.add_string(text)));
    let (info, name) = (module.info(object), module.name(object));
    let size = info.size.next_multiple_of(ALIGNMENT.into()) + u64::from(ALIGNMENT);
    let data_flags = info.data_flags - DataFlags::MERGEABLE - DataFlags::UNADDRESSED;
    module.set_info(object, SymbolInfo { size, alignment: info.alignment.max(ALIGNMENT), data_flags, ..info });
    // Another definition, which may have no padding, can take the name.
    let own = if info.is_final() { object } else { module.add_alias("asan.own", object) };
    let shown = if info.data_flags.contains(DataFlags::MERGEABLE) { "<string literal>" } else { source_name(name) };
    let mut place = Word::Number(0);
    if info.position.is_known() {
        let file = string(module.file_name(info.position.file));
        let line_and_column = Word::Number(u64::from(info.position.column) << 32 | u64::from(info.position.line));
        place = Word::Pointer(add_record(module, "asan.place", &[file, line_and_column]));
    }
    let is_shared = info.linkage == Linkage::External && info.visibility == Visibility::Default;
    let witness = if is_shared { Word::Pointer(add_witness(module, name, info)) } else { Word::Number(0) };
    let [shown, source] = [shown, module.source_name()].map(string);
    [Word::Pointer(own), Word::Number(info.size), Word::Number(size), shown, source, Word::Number(0), place, witness]
}

/// A static local has its function's name before its own, and any symbol may have a number after it.
fn source_name(symbol: &str) -> &str {
    symbol.rsplit('.').find(|part| part.parse::<u32>().is_err()).unwrap_or(symbol)
}

/// A byte that all definitions of a name share, by which the runtime finds that a program has two.
fn add_witness(module: &mut Module, name: &str, of: SymbolInfo) -> Symbol {
    let witness = module.add_data(&format!("__odr_asan.{name}"), DataFlags::EMPTY, 1, &[0]);
    let flags = of.flags & SymbolFlags::INTERPOSABLE;
    module.set_info(witness, SymbolInfo { linkage: Linkage::External, flags, ..module.info(witness) });
    witness
}

fn add_record(module: &mut Module, name: &str, words: &[Word]) -> Symbol {
    let (mut bytes, mut pointers) = (Vec::new(), Vec::new());
    for (index, &word) in (0..).zip(words) {
        match word {
            Word::Number(number) => bytes.extend(number.to_le_bytes()),
            Word::Pointer(symbol) => {
                pointers.push(Relocation { offset: index * WORD, symbol, addend: 0 });
                bytes.extend([0; WORD as usize]);
            }
        }
    }
    let record = module.add_data(name, DataFlags::EMPTY, WORD as u32, &[]);
    module.set_data(record, &bytes, &pointers);
    record
}

/// One that calls each of `first`, and then passes any table and its length to `last`.
fn add_function(module: &mut Module, first: &[&str], last: &str, table: Option<(Symbol, usize)>) -> Symbol {
    let mut names = (0..).map(|number| format!("asan.module.{number}"));
    let name = names.find(|name| module.find(name).is_none()).expect("there is no last name");
    let function = module.declare_function(&name, FunctionFlags::EMPTY);
    module.define_function(function, &[], &[]);
    module.set_info(
        function,
        SymbolInfo { linkage: Linkage::Internal, flags: SymbolFlags::EMPTY, ..module.info(function) },
    );
    module.edit(function, |f, _| {
        let end = f.at_end(f.entry()).ret(&[]);
        first.iter().for_each(|name| _ = super::call_runtime(f, end, name, &[], Type::Void));
        if let Some((table, length)) = table {
            let args = [f.before(end).symbol_addr(table, 0), f.before(end).iconst(Type::I64, length as i64)];
            super::call_runtime(f, end, last, &args, Type::Void);
        }
    });
    function
}
