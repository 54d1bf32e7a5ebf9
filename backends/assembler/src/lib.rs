//! An assembler for GNU syntax: x86-64's, AT&T and Intel alike, AArch64's and RISC-V's.
//!
//! It reads its input once, statement by statement, into the symbolic form of `gantry_machine`. Whatever depends on
//! an address is left as an expression, for layout to work out.

mod conditions;
mod cursor;
mod directives;
mod expression;
mod input;
mod instruction;
mod labels;
mod macros;
mod parser;
mod risc;

pub use gantry_machine::{Error, Syntax};
pub use instruction::forms::{Form, forms};

use gantry_machine::{Fragment, Object, Part, Role, SectionId};
use gantry_targets::Target;
use parser::{Mode, Parser, State};
use std::fmt;
use std::path::PathBuf;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Where `.include` and `.incbin` look, after the working directory.
    pub include_dirs: Vec<PathBuf>,
    /// The syntax until a directive changes it.
    pub syntax: Syntax,
    /// Whether RISC-V's `la` reads the GOT, until a directive says otherwise.
    pub is_position_independent: bool,
    /// What RISC-V's pseudo-instructions and short forms may use at first, if that is not the baseline.
    pub features: Option<gantry_targets::CpuFeatures>,
    /// `-g`: write a line table for the assembly source itself, with this as the directory of the compilation.
    pub debug_directory: Option<String>,
}

/// Never empty.
#[derive(Clone, Debug)]
pub struct Errors(pub Vec<Error>);

/// Assembles a whole file. Its warnings are in the object.
pub fn assemble(name: &str, text: &[u8], target: &Target, options: &Options) -> Result<Object, Errors> {
    let mut object = Object::for_target(target, name);
    object.features = options.features.unwrap_or(object.features);
    let text = input::decode(text);
    let section = object.standard_section(Role::Text);
    let mut state = State::new(options);
    let fragment = Parser::new(&mut state, &mut object, section, Mode::File).run(name, text)?;
    let encoded = fragment.encode(&object).map_err(|error| Errors(vec![error]))?;
    object.parts.push(Part::Encoded(encoded));
    Ok(object)
}

/// Assembles the `asm` statements of one translation unit, which share their macros and constants.
pub struct Assembler(State);

impl Assembler {
    pub fn new(options: &Options) -> Assembler {
        Assembler(State::new(options))
    }

    /// Assembles text that starts and ends in `section`.
    pub fn fragment(&mut self, object: &mut Object, section: SectionId, text: &str) -> Result<Fragment, Errors> {
        Parser::new(&mut self.0, object, section, Mode::Inline).run("<inline assembly>", text.as_bytes().into())
    }
}

impl fmt::Display for Errors {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|error| writeln!(f, "{}", error.with_severity("error")))
    }
}

impl std::error::Error for Errors {}
