//! Writes a module's header, symbols and data.

use super::notes;
use super::numbering::DenseNumbers;
use super::words::{FlagWords, PositionWord, Quoted, SymbolName, quoted};
use super::write_function::FunctionWriter;
use super::{FORMAT_VERSION, MAGIC};
use crate::{Data, FunctionInfo, LabelDistance, Module, Position, Symbol, SymbolKind, SymbolTable, Visibility};
use std::fmt::{self, Write};

const BYTES_PER_LINE: usize = 256;

/// The whole module. Values and blocks are numbered afresh, so reading and writing it again gives the same text.
pub fn write_module(module: &Module) -> String {
    let mut out = String::new();
    write_declarations(&mut out, module).expect("a string takes any text");
    for (id, body) in module.bodies.iter() {
        out.push('\n');
        FunctionWriter::new(&module.symbols, body, &mut out, Some(DenseNumbers::new(&body.func))).write(id);
    }
    out
}

pub(super) fn write_declarations(out: &mut String, module: &Module) -> fmt::Result {
    writeln!(out, "{MAGIC} {FORMAT_VERSION}\ntarget {}\nsource {}", module.triple, quoted(&module.source_name))?;
    if !module.flags.is_empty() {
        writeln!(out, "flags{}", FlagWords(module.flags))?;
    }
    if !module.features.is_empty() {
        writeln!(out, "features {}", module.features.join(" "))?;
    }
    for (number, path) in module.files.iter().enumerate() {
        writeln!(out, "file {number} {}", quoted(path))?;
    }
    for register in &module.reserved_registers {
        writeln!(out, "reserved_register {}", quoted(register))?;
    }
    for library in &module.libraries {
        writeln!(out, "library {}", quoted(library))?;
    }
    for text in &module.assembly {
        writeln!(out, "assembly {}", quoted(text))?;
    }
    if let Some(debug) = &module.debug {
        writeln!(out, "debug {}", quoted(&serde_json::to_string(debug).expect("it holds only plain data")))?;
    }
    module.source.iter().try_for_each(|source| notes::write_source(out, source))?;
    writeln!(out)?;
    module.symbols.iter().try_for_each(|(_, symbol)| write_symbol(out, &module.symbols, symbol))
}

fn write_symbol(out: &mut String, symbols: &SymbolTable, symbol: &Symbol) -> fmt::Result {
    write!(out, "symbol {} {} ", SymbolName(symbol.name()), <&str>::from(symbol.linkage))?;
    match &symbol.kind {
        SymbolKind::Function(function) => write_function_info(out, function)?,
        SymbolKind::Data(data) => write_data_info(out, data)?,
        SymbolKind::Alias(target) => write!(out, "alias {}", SymbolName(symbols[*target].name()))?,
        SymbolKind::IndirectFunction(target) => write!(out, "ifunc {}", SymbolName(symbols[*target].name()))?,
        SymbolKind::Label { first, index } => write!(out, "label {} {index}", SymbolName(symbols[*first].name()))?,
    }
    write!(out, "{}", FlagWords(symbol.flags))?;
    if symbol.visibility != Visibility::Default {
        write!(out, " visibility={}", <&str>::from(symbol.visibility))?;
    }
    if symbol.alignment != 1 {
        write!(out, " align={}", symbol.alignment)?;
    }
    if let Some(section) = &symbol.section {
        write!(out, " section={}", quoted(section))?;
    }
    if symbol.position != Position::default() {
        write!(out, " at={}", PositionWord(symbol.position))?;
    }
    writeln!(out, "{}", notes::symbol_words(symbol))?;

    let Some(initializer) = symbol.data().and_then(|data| data.initializer.as_ref()) else { return Ok(()) };
    for chunk in &initializer.chunks {
        for (bytes, offset) in chunk.bytes.chunks(BYTES_PER_LINE).zip((chunk.offset..).step_by(BYTES_PER_LINE)) {
            writeln!(out, "    bytes {offset} {}", Quoted(bytes))?;
        }
    }
    for &LabelDistance { offset, size, to, from, addend } in &initializer.distances {
        let [to, from] = [to, from].map(|label| SymbolName(symbols[label].name()));
        writeln!(out, "    distance {offset} {size} {to} {from} {addend}")?;
    }
    initializer.relocations.iter().try_for_each(|pointer| {
        writeln!(
            out,
            "    pointer {} {} {}",
            pointer.offset,
            SymbolName(symbols[pointer.symbol].name()),
            pointer.addend
        )
    })
}

fn write_function_info(out: &mut String, function: &FunctionInfo) -> fmt::Result {
    write!(out, "function{}", FlagWords(function.flags))?;
    for (key, priority) in [("constructor", function.constructor), ("destructor", function.destructor)] {
        if let Some(priority) = priority {
            write!(out, " {key}={priority}")?;
        }
    }
    if function.size_parameters != 0 {
        write!(out, " size_parameters={}", function.size_parameters)?;
    }
    let hardening = function.hardening;
    if let Some(zeroed) = hardening.zeroed_registers {
        write!(out, " zeroes={}", <&str>::from(zeroed))?;
    }
    if let Some(protection) = hardening.branch_protection {
        write!(out, " branch_protection=\"{protection}\"")?;
    }
    for (word, holds) in [(" realigns_stack", hardening.realigns_stack), (" untracked", hardening.is_untracked)] {
        out.extend(holds.then_some(word));
    }
    function.features.iter().try_for_each(|feature| write!(out, " feature={feature}"))
}

fn write_data_info(out: &mut String, data: &Data) -> fmt::Result {
    let defined = if data.initializer.is_some() { " defined" } else { "" };
    write!(out, "data size={}{defined}{}", data.size, FlagWords(data.flags))?;
    data.thread_local.map_or(Ok(()), |model| write!(out, " thread_local={}", <&str>::from(model)))
}
