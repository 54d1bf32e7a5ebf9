//! The module as `-flto` stores it: the text of a `.clif` file, but with each function's code in binary.
//!
//! Operations, types and flags have the numbers of the plugin interface, which never change. The facts that few
//! functions have keep their words. After the declarations, each function has its symbol's number and a length, so
//! functions are written and read in parallel.

mod bytes;
mod read;
mod write;

use super::read_module::read_module;
use super::write_module::write_declarations;
use crate::{Body, Module, SymbolId};
use bytes::{Reader, Writer};
use rayon::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Which of an instruction's facts follow its operands.
mod has {
    pub const LINE: u8 = 1;
    pub const COLUMN: u8 = 2;
    /// The file and the inlined call.
    pub const ORIGIN: u8 = 4;
    pub const FLAGS: u8 = 8;
    pub const ACCESS: u8 = 16;
    /// The probability and the `restrict` scope.
    pub const HINTS: u8 = 32;
    /// What the variables hold, where that differs from the instruction before.
    pub const STATE: u8 = 64;
    pub const WORDS: u8 = 128;
}

const MALFORMED: &str = "it is malformed";

/// Fails if a function has something that the plugin interface has no number for.
pub fn write_packed(module: &Module) -> Result<Vec<u8>, String> {
    let declarations = || {
        let mut text = String::new();
        write_declarations(&mut text, module).expect("a string takes any text");
        text
    };
    let bodies: Vec<(SymbolId, &Body)> = module.bodies.iter().collect();
    let functions = || bodies.par_iter().map(|(_, body)| write::function(body, &module.symbols)).collect::<Vec<_>>();
    let (text, functions) = rayon::join(declarations, functions);
    let mut out = Writer::default();
    out.text(&text);
    for (&(id, _), function) in bodies.iter().zip(functions) {
        out.number(id.as_u32());
        out.bytes(&function.map_err(|reason| format!("in '{}': {reason}", module.symbols[id].name()))?);
    }
    Ok(out.0)
}

/// The code is not verified, since the object's checksum vouches for it.
pub fn read_packed(bytes: &[u8]) -> Result<Module, String> {
    let mut reader = Reader(bytes);
    let mut module = read_module(reader.text()?).map_err(|error| error.to_string())?;
    let mut functions = Vec::new();
    while !reader.0.is_empty() {
        let id = reader.symbol(&module.symbols)?;
        functions.push((id, reader.bytes()?));
    }
    // Cranelift's tables assert what they need.
    let read =
        |bytes| catch_unwind(AssertUnwindSafe(|| read::function(bytes, &module))).unwrap_or(Err(MALFORMED.into()));
    let bodies: Vec<_> = functions.into_par_iter().map(|(id, bytes)| (id, read(bytes).map(Box::new))).collect();
    for (id, body) in bodies {
        let symbol = &module.symbols[id];
        let body = body.and_then(|body| symbol.function().map(|_| body).ok_or_else(|| MALFORMED.to_owned()));
        module.bodies.insert(id, body.map_err(|reason| format!("in '{}': {reason}", symbol.name()))?);
    }
    crate::source::check(&mut module)?;
    Ok(module)
}
