//! Reads a module's header, symbols and data.

use super::notes::{read_note, read_source};
use super::read_function::read_function;
use super::words::{Words, set_flag};
use super::{FORMAT_VERSION, MAGIC, ReadError};
use crate::{
    Chunk, Data, DataRelocation, FunctionInfo, Initializer, LabelDistance, Linkage, Module, Symbol, SymbolId,
    SymbolKind, SymbolTable,
};

const POINTER_BYTES: u64 = 8;

/// A line and its number.
pub(super) type Line<'a> = (usize, &'a str);

pub fn read_module(text: &str) -> Result<Module, ReadError> {
    let lines: Vec<Line> = (1..).zip(text.lines()).collect();
    let start = lines.iter().position(|(_, line)| !Words(line).is_done()).unwrap_or(0);
    let (number, first) = lines.get(start).copied().unwrap_or((1, ""));
    check_version(&mut Words(first)).map_err(ReadError::at(number))?;

    let mut reader = ModuleReader::default();
    let mut rest = &lines[start + 1..];
    // Names come first, so that a line may refer to a symbol that a later one declares.
    for &(number, line) in rest {
        reader.declare(&mut Words(line)).map_err(ReadError::at(number))?;
    }
    let mut functions = Vec::new();
    while let Some(&(number, line)) = rest.first() {
        let mut length = 1;
        if Words(line).word() == Ok("function") {
            let end = rest.iter().position(|(_, line)| line.trim_start().starts_with('}'));
            length += end.ok_or_else(|| ReadError::at(number)("the function has no closing '}'".to_owned()))?;
            functions.push(&rest[..length]);
        } else {
            reader.statement(&mut Words(line)).map_err(ReadError::at(number))?;
        }
        rest = &rest[length..];
    }
    let mut module = reader.module;
    if module.triple.is_empty() {
        return Err(ReadError::at(number)("the module has no 'target' line".to_owned()));
    }
    functions.into_iter().try_for_each(|lines| read_function(&mut module, lines))?;
    crate::source::check(&mut module).map_err(ReadError::at(number))?;
    Ok(module)
}

fn check_version(words: &mut Words) -> Result<(), String> {
    if words.word() != Ok(MAGIC) {
        return Err(format!("not a Gantry module: it must start with '{MAGIC} {FORMAT_VERSION}'"));
    }
    match words.number()? {
        1..=FORMAT_VERSION => words.finish(),
        version => {
            Err(format!("the module has format version {version}, and this Gantry reads up to {FORMAT_VERSION}"))
        }
    }
}

pub(super) fn find_symbol(symbols: &SymbolTable, words: &mut Words) -> Result<SymbolId, String> {
    let name = words.symbol_name()?;
    symbols.find(&name).ok_or_else(|| format!("symbol '{name}' is not declared"))
}

/// Checks that a numbered line is the next of its kind.
pub(super) fn expect_index(words: &mut Words, kind: &str, next: usize) -> Result<(), String> {
    if words.number::<usize>()? == next { Ok(()) } else { Err(format!("expected {kind} {next} next")) }
}

#[derive(Default)]
struct ModuleReader {
    module: Module,
    /// The symbol that `bytes`, `pointer` and `distance` lines fill in.
    current: Option<SymbolId>,
}

impl ModuleReader {
    fn declare(&mut self, words: &mut Words) -> Result<(), String> {
        if words.word() != Ok("symbol") {
            return Ok(());
        }
        let name = words.symbol_name()?;
        let symbol = Symbol::new(&name, Linkage::External, SymbolKind::Function(FunctionInfo::default()));
        self.module.symbols.add(symbol).map(drop).map_err(|_| format!("symbol '{name}' is declared twice"))
    }

    fn statement(&mut self, words: &mut Words) -> Result<(), String> {
        if words.is_done() {
            return Ok(());
        }
        let module = &mut self.module;
        match words.word()? {
            "target" => module.triple = words.word()?.to_owned(),
            "source" => module.source_name = words.string()?,
            "reserved_register" => module.reserved_registers.push(words.string()?),
            "library" => module.libraries.push(words.string()?),
            "assembly" => module.assembly.push(words.string()?),
            "debug" => module.debug = serde_json::from_str(&words.string()?).map_err(|error| error.to_string())?,
            "file" => {
                expect_index(words, "file", module.files.len())?;
                module.files.push(words.string()?);
            }
            "flags" => {
                while !words.is_done() {
                    let word = words.word()?;
                    if !set_flag(&mut module.flags, word) {
                        return Err(format!("unknown flag '{word}'"));
                    }
                }
            }
            "features" => {
                while !words.is_done() {
                    module.features.push(words.word()?.to_owned());
                }
            }
            kind @ ("type" | "declaration" | "path" | "notes") => {
                read_source(kind, words, module.source.get_or_insert_default())?;
            }
            "symbol" => self.symbol(words)?,
            "bytes" => self.bytes(words)?,
            "pointer" => self.pointer(words)?,
            "distance" => self.distance(words)?,
            word => return Err(format!("unknown statement '{word}'")),
        }
        words.finish()
    }

    fn symbol(&mut self, words: &mut Words) -> Result<(), String> {
        let symbols = &mut self.module.symbols;
        let id = find_symbol(symbols, words)?;
        symbols[id].linkage = words.parse("a linkage")?;
        symbols[id].kind = match words.word()? {
            "function" => SymbolKind::Function(FunctionInfo::default()),
            "data" => SymbolKind::Data(Data::default()),
            "alias" => SymbolKind::Alias(find_symbol(symbols, words)?),
            "ifunc" => SymbolKind::IndirectFunction(find_symbol(symbols, words)?),
            "label" => SymbolKind::Label { first: find_symbol(symbols, words)?, index: words.number()? },
            word => return Err(format!("unknown kind of symbol '{word}'")),
        };
        while !words.is_done() {
            read_property(&mut symbols[id], words, self.module.files.len())?;
        }
        self.current = Some(id);
        Ok(())
    }

    /// The current symbol's initializer, if it has room for `length` bytes at `offset`.
    fn initializer(&mut self, offset: u64, length: u64) -> Result<&mut Initializer, String> {
        let data = self.current.and_then(|id| self.module.symbols[id].data_mut());
        let Some(Data { size, initializer: Some(initializer), .. }) = data else {
            return Err("contents must follow a 'defined' data symbol".to_owned());
        };
        if offset.checked_add(length).is_none_or(|end| end > *size) {
            return Err(format!("the contents do not fit in the symbol's {size} bytes"));
        }
        Ok(initializer)
    }

    fn bytes(&mut self, words: &mut Words) -> Result<(), String> {
        let (offset, bytes) = (words.number()?, words.bytes()?);
        let chunks = &mut self.initializer(offset, bytes.len() as u64)?.chunks;
        if chunks.last().is_some_and(|last| last.end() > offset) {
            return Err("bytes must come in order, without overlap".to_owned());
        }
        chunks.push(Chunk { offset, bytes });
        Ok(())
    }

    fn pointer(&mut self, words: &mut Words) -> Result<(), String> {
        let (offset, symbol, addend) = (words.number()?, find_symbol(&self.module.symbols, words)?, words.number()?);
        let relocations = &mut self.initializer(offset, POINTER_BYTES)?.relocations;
        if relocations.last().is_some_and(|last| last.offset + POINTER_BYTES > offset) {
            return Err("pointers must come in order, without overlap".to_owned());
        }
        relocations.push(DataRelocation { offset, symbol, addend });
        Ok(())
    }

    fn distance(&mut self, words: &mut Words) -> Result<(), String> {
        let (offset, size) = (words.number()?, words.number::<u8>()?);
        let (to, from) = (find_symbol(&self.module.symbols, words)?, find_symbol(&self.module.symbols, words)?);
        if ![1, 2, 4, 8].contains(&size) {
            return Err("a distance has 1, 2, 4 or 8 bytes".to_owned());
        }
        let distances = &mut self.initializer(offset, size.into())?.distances;
        if distances.last().is_some_and(|last| last.offset + u64::from(last.size) > offset) {
            return Err("distances must come in order, without overlap".to_owned());
        }
        distances.push(LabelDistance { offset, size, to, from, addend: words.number()? });
        Ok(())
    }
}

fn read_property(symbol: &mut Symbol, words: &mut Words, files: usize) -> Result<(), String> {
    let key = words.word()?;
    let unknown = || Err(format!("unknown property '{key}'"));
    if !words.eat('=') {
        let is_known = set_flag(&mut symbol.flags, key)
            || match &mut symbol.kind {
                SymbolKind::Function(function) if key == "realigns_stack" => {
                    !std::mem::replace(&mut function.hardening.realigns_stack, true)
                }
                SymbolKind::Function(function) if key == "untracked" => {
                    !std::mem::replace(&mut function.hardening.is_untracked, true)
                }
                SymbolKind::Function(function) => set_flag(&mut function.flags, key),
                SymbolKind::Data(data) if key == "defined" => {
                    data.initializer.replace(Initializer::default()).is_none()
                }
                SymbolKind::Data(data) => set_flag(&mut data.flags, key),
                _ => false,
            };
        return if is_known { Ok(()) } else { unknown() };
    }
    match (key, &mut symbol.kind) {
        ("visibility", _) => symbol.visibility = words.parse("a visibility")?,
        ("declaration", _) => symbol.declaration = Some(words.number()?),
        ("note", _) => symbol.notes.push(read_note(words)?),
        ("section", _) => symbol.section = Some(words.string()?),
        ("at", _) => symbol.position = words.position(files, 0)?,
        ("align", _) => {
            let alignment = Some(words.number::<u32>()?).filter(|bytes| bytes.is_power_of_two());
            symbol.alignment = alignment.ok_or("an alignment must be a power of two")?;
        }
        ("constructor", SymbolKind::Function(function)) => function.constructor = Some(words.number()?),
        ("destructor", SymbolKind::Function(function)) => function.destructor = Some(words.number()?),
        ("feature", SymbolKind::Function(function)) => function.features.push(words.word()?.to_owned()),
        ("size_parameters", SymbolKind::Function(function)) => function.size_parameters = words.number()?,
        ("branch_protection", SymbolKind::Function(function)) => {
            function.hardening.branch_protection = Some(words.string()?.parse()?);
        }
        ("zeroes", SymbolKind::Function(function)) => {
            function.hardening.zeroed_registers = Some(words.parse("a choice of registers")?);
        }
        ("size", SymbolKind::Data(data)) => data.size = words.number()?,
        ("thread_local", SymbolKind::Data(data)) => data.thread_local = Some(words.parse("a TLS model")?),
        _ => return unknown(),
    }
    Ok(())
}
