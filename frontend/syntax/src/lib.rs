//! The C parser and type checker: tokens in, a fully typed tree out, in one pass.
//!
//! `parse` follows the grammar, and calls `check` to build each node, which types it, makes its conversions
//! explicit and folds it through `constant`. Both are methods of one `Parser`, whose parts, in `state` and
//! beside the code that uses them, keep their fields to themselves. `lint` looks at valid code for likely mistakes,
//! and sees only the tree.

#[macro_use]
mod report;

mod builtins;
mod check;
mod constant;
mod lint;
mod options;
mod parse;
mod parser;
mod scope;
mod state;
pub mod tree;
pub mod types;
mod warnings;

pub use cranelift_entity::EntityRef;
pub use options::LanguageOptions;
pub use tree::TranslationUnit;

use gantry_preprocess::{Preprocessor, Query};
use gantry_targets::Target;

/// How deeply expressions, statements, declarators and initializers may nest, all counted together.
pub const MAX_NESTING: u32 = 4096;

/// Parses and checks a translation unit. The result means nothing if the preprocessor's context has errors.
pub fn parse(preprocessor: &mut Preprocessor, target: &Target, options: &LanguageOptions) -> TranslationUnit {
    parser::Parser::new(preprocessor, target, options).translation_unit()
}

/// Answers `__has_builtin`, `__has_attribute` and `__has_c_attribute`.
pub fn answer_query(target: &Target, query: Query, name: &str) -> u32 {
    match query {
        Query::Builtin => builtins::is_builtin(target, name).into(),
        Query::Attribute => parse::attribute_version(target, name, false),
        Query::CAttribute => parse::attribute_version(target, name, true),
    }
}
