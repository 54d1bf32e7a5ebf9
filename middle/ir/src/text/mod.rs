//! The module as text: what `--emit=clif` writes and a `.clif` input holds. `docs/clif.md` describes it.
//!
//! Functions are Cranelift's own syntax, with two additions that are taken out before `cranelift-reader` sees
//! them: `@name` where Cranelift has a numbered name, and facts after `;!`.

mod bindings;
mod counts;
mod notes;
mod numbering;
mod packed;
mod read_function;
mod read_module;
#[cfg(test)]
mod tests;
mod words;
mod write_function;
mod write_module;

pub use packed::{read_packed, write_packed};
pub use read_module::read_module;
pub use write_function::{write_function, write_function_marked};
pub use write_module::write_module;

/// The version that is written. Additions keep it; a change of meaning raises it, and old files must still open.
pub const FORMAT_VERSION: u32 = 1;

const MAGIC: &str = "gantry-clif";
const FACTS: &str = ";!";

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct ReadError {
    pub line: usize,
    pub message: String,
}

impl ReadError {
    fn at(line: usize) -> impl Fn(String) -> ReadError {
        move |message| ReadError { line, message }
    }
}
