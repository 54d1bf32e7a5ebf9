//! What can be wrong with an object's description.

use std::fmt;

/// A line of assembly source. The default is no line at all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    /// An index into [`crate::Object::inputs`].
    pub input: u32,
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Error {
    /// The file and line of the assembly at fault, if it came from text.
    pub location: Option<(String, u32)>,
    pub message: String,
}

impl Error {
    pub fn new(message: impl ToString) -> Error {
        Error { location: None, message: message.to_string() }
    }

    /// As a compiler reports it: `file:line: warning: message`.
    pub fn with_severity(&self, severity: &str) -> String {
        Error { message: format!("{severity}: {}", self.message), ..self.clone() }.to_string()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some((file, line)) = &self.location {
            write!(f, "{file}:{line}: ")?;
        }
        f.write_str(&self.message)
    }
}
