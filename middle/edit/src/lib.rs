//! Functions and modules as passes see them.
//!
//! A [`unit::Unit`] holds each function in flat tables, which edits keep whole and analyses read. The steps that a
//! program's meaning depends on are here too, in [`required`], so that they need no plugin.

/// Returns a [`Checked`] failure unless the condition holds.
#[macro_export]
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*).into());
        }
    };
}

pub mod analysis;
pub mod function;
pub mod merge;
pub mod parallel;
pub mod required;
pub mod strings;
pub mod symbols;
pub mod unit;
pub mod work;

use function::Func;
use gantry_plugin_abi::Symbol;

/// The failure is a reason, to which the caller adds where and who.
pub type Checked<T = ()> = Result<T, String>;

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub message: String,
    /// `file:line:column`
    pub location: Option<String>,
}

impl From<String> for Error {
    fn from(message: String) -> Error {
        Error { message, location: None }
    }
}

/// Checks what Cranelift's verifier cannot know, such as the signatures of intrinsics.
pub fn verify(module: &gantry_ir::Module) -> Result<(), Error> {
    module.bodies.iter().try_for_each(|(id, body)| {
        let checked = Func::import(Symbol(id.as_u32()), body).and_then(|func| func.check_types());
        Ok(checked.map_err(|reason| {
            format!("the IR of the function '{}' is not valid: {reason}", module.symbols[id].name())
        })?)
    })
}
