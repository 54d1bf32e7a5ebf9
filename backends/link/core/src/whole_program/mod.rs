//! What a linker and the optimizer of `-flto` say to each other.
//!
//! An object that holds a module also has an ordinary table of symbols, so archives, indexes and resolution need know
//! nothing of modules. Once every symbol is resolved, the optimizer gives a new object for each such file, and that
//! takes the old one's place in the link. So sections and constructors keep their order.

mod carriers;
mod fingerprint;
mod stored;

pub use carriers::{Carrier, Loaded, find_carriers, replacements};
pub use stored::{SECTION, Stored, pack, seal};

use crate::messages::text;
use crate::script::{Script, Statement};
use anyhow::Result;
use rustc_hash::FxHashMap;
use std::fmt;

/// The start of the hidden names by which the new objects reach one another's local symbols.
pub const SHARED_PREFIX: &str = ".lto.";

/// Gives a new object for each file, or `None` where the file's own machine code is to stay.
pub type Optimizer<'o> = &'o (dyn Fn(&Program) -> Result<Vec<Option<Vec<u8>>>> + Sync);

pub struct Program<'a> {
    /// In the order of the link.
    pub files: Vec<File<'a>>,
    /// Each symbol that one of the files names.
    pub symbols: FxHashMap<&'a [u8], Resolution>,
    /// False for a shared library, and for an object that `-r` makes.
    pub is_executable: bool,
}

pub struct File<'a> {
    pub name: String,
    pub stored: Stored<'a>,
    /// The global symbols that its object defines or refers to.
    pub names: Vec<&'a [u8]>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Resolution {
    /// The file whose definition prevails, if it is one of the program's.
    pub definer: Option<usize>,
    /// Whether another object, a library, a script or an option may use it.
    pub is_needed: bool,
    /// Whether the loader or a later link may choose another definition.
    pub may_be_replaced: bool,
    /// Whether the name means one thing in the file that defines it and another elsewhere, as under `--wrap`.
    pub is_redirected: bool,
}

/// The optimized code needs symbols that were taken for unused. The link must start again, and keep them.
#[derive(Debug)]
pub struct Revived(pub Vec<String>);

impl fmt::Display for Revived {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "-flto has lost '{}'; link with -fno-lto, and please report this", self.0.join("', '"))
    }
}

impl std::error::Error for Revived {}

impl Revived {
    pub fn check<'n>(names: impl IntoIterator<Item = &'n [u8]>) -> Result<()> {
        let names: Vec<String> = names.into_iter().map(|name| text(name).into_owned()).collect();
        if names.is_empty() { Ok(()) } else { Err(Revived(names).into()) }
    }
}

/// Each symbol whose value a script may use.
pub fn used_by_script<'a>(script: &Script<'a>) -> Vec<&'a str> {
    let mut names = Vec::new();
    let values = script.all_statements().flat_map(Statement::actions).map(|action| &action.value);
    for expression in values.chain(script.all_statements().flat_map(Statement::layout_expressions)) {
        expression.visit_symbols(true, &mut |name, _| names.push(name));
    }
    names
}
