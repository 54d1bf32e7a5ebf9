//! The preprocessor's named warnings.

use gantry_source::Warning;

pub const BUILTIN_MACRO_REDEFINED: Warning = Warning::on("builtin-macro-redefined", &[]);
pub const CPP: Warning = Warning { is_loud: true, ..Warning::on("cpp", &[]) };
pub const DATE_TIME: Warning = Warning::off("date-time", &[]);
pub const ENDIF_LABELS: Warning = Warning::on("endif-labels", &["pedantic"]);
pub const MACRO_REDEFINED: Warning = Warning::on("macro-redefined", &["pedantic"]);
pub const PRAGMAS: Warning = Warning::on("pragmas", &[]);
pub const UNDEF: Warning = Warning::off("undef", &[]);
pub const VARIADIC_MACROS: Warning = Warning::off("variadic-macros", &["pedantic"]);
