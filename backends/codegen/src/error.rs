//! Why a module has no object.

use gantry_ir::{Module, Position, SymbolId};
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

#[derive(Clone, Debug, thiserror::Error)]
pub struct Error {
    pub message: String,
    /// The function that was being compiled.
    pub function: Option<String>,
    pub location: Option<Location>,
    /// A fault of Gantry's own, where other errors are the program's.
    pub is_internal: bool,
}

#[derive(Clone, Debug)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl Location {
    pub(crate) fn of(module: &Module, position: Position) -> Option<Location> {
        let file = module.path_of(position)?.to_owned();
        Some(Location { file, line: position.line, column: position.column })
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = &self.location {
            write!(formatter, "{location}: ")?;
        }
        if let Some(function) = &self.function {
            write!(formatter, "in function '{function}': ")?;
        }
        formatter.write_str(&self.message)
    }
}

/// An error within one function, before the function and the file have been named.
#[derive(Debug)]
pub(crate) struct Fault {
    message: String,
    position: Position,
    is_internal: bool,
}

impl Fault {
    pub fn at(position: Position, message: impl Into<String>) -> Fault {
        Fault { message: message.into(), position, is_internal: false }
    }

    pub fn internal(message: impl Into<String>) -> Fault {
        Fault { message: message.into(), position: Position::default(), is_internal: true }
    }

    /// Runs `work`, and turns its panic into an internal fault.
    pub fn catch<T>(work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
        catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
            let text = payload.downcast_ref::<String>().map(String::as_str);
            Err(Fault::internal(text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic")))
        })
    }

    pub fn within(self, module: &Module, function: SymbolId) -> Error {
        let symbol = &module.symbols[function];
        let position = if self.position.is_known() { self.position } else { symbol.position };
        Error { function: Some(symbol.name().to_owned()), location: Location::of(module, position), ..self.into() }
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Error {
        Error { message: fault.message, function: None, location: None, is_internal: fault.is_internal }
    }
}
