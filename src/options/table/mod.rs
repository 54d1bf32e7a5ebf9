//! The one table of GCC-style options. Each is implemented, or harmless, or refused; `--help` is made from it.

mod assembler;
mod code;
mod debugging;
mod diagnostics;
mod float;
mod function;
mod language;
mod linking;
mod passes;
mod preprocessor;
mod profiles;
mod queries;
mod sanitizers;
mod stages;

pub use assembler::assembler_help;
pub use preprocessor::preprocessor_arguments;

use super::spec::Spec;

pub const SECTIONS: &[(&str, &[Spec])] = &[
    ("Stages, files and targets", stages::SPECS),
    ("Preprocessor", preprocessor::SPECS),
    ("Language", language::SPECS),
    ("Diagnostics", diagnostics::SPECS),
    ("Optimization, which the optimize attribute can also choose", function::SPECS),
    ("Floating point, which it can choose too", float::SPECS),
    ("Passes and plugins", passes::SPECS),
    ("Profiles and coverage", profiles::SPECS),
    ("Code generation", code::SPECS),
    ("Debugging", debugging::SPECS),
    ("Sanitizers", sanitizers::SPECS),
    ("Linking", linking::SPECS),
    ("Questions about Gantry", queries::SPECS),
];

pub fn specs() -> impl Iterator<Item = &'static Spec> {
    SECTIONS.iter().flat_map(|(_, specs)| *specs)
}

/// The options that one function can have apart from the rest of its file.
pub fn function_specs() -> impl Iterator<Item = &'static Spec> {
    function::SPECS.iter().chain(float::SPECS)
}

/// The options that bear on the code that a module compiles to.
pub fn code_specs() -> impl Iterator<Item = &'static Spec> {
    function_specs().chain(language::SPECS).chain(code::SPECS).chain(debugging::SPECS).chain(sanitizers::SPECS)
}
