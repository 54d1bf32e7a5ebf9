//! AArch64's intrinsics, from the rows in `table/neon`.

mod instruction;
mod meaning;
mod row;
mod types;
mod variant;

pub use instruction::{Instruction, Operand, Seat};
pub use meaning::Expression;
pub use types::{Kind, Lane, Type};

use row::Row;
use std::sync::LazyLock;

const TABLES: [&str; 5] = [
    include_str!("../../table/neon/extensions.txt"),
    include_str!("../../table/neon/float.txt"),
    include_str!("../../table/neon/integer.txt"),
    include_str!("../../table/neon/movement.txt"),
    include_str!("../../table/neon/shifts.txt"),
];

static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| TABLES.into_iter().flat_map(row::read).collect());

#[derive(Clone, Debug)]
pub struct Intrinsic {
    pub name: String,
    pub result: Type,
    pub parameters: Vec<Type>,
    /// The caller must have all of these CPU features.
    pub features: Vec<&'static str>,
    /// The lanes that its name ends in.
    pub lane: Lane,
    /// An operation of the IR with the same meaning, which serves where the IR has the types and knows the constants.
    pub plain: Option<String>,
    /// Missing if the plain operation always serves.
    pub meaning: Option<Meaning>,
}

#[derive(Clone, Debug)]
pub enum Meaning {
    Instruction(Instruction),
    /// In terms of other intrinsics.
    Composed(Expression),
}

pub fn find(name: &str) -> Option<Intrinsic> {
    if name.starts_with('v') { find_any(name) } else { None }
}

/// Also finds the helpers, whose names start with `_`.
fn find_any(name: &str) -> Option<Intrinsic> {
    let mut variants = ROWS.iter().filter(|row| row.may_define(name)).flat_map(Row::variants);
    variants.find(|variant| variant.name() == name).map(|variant| variant.describe())
}

pub fn all() -> impl Iterator<Item = Intrinsic> {
    ROWS.iter().filter(|row| row.name.starts_with('v')).flat_map(Row::variants).map(|variant| variant.describe())
}

/// The text before the parentheses, and the items within them.
fn split_call(text: &str) -> (&str, Option<Vec<&str>>) {
    match text.strip_suffix(')').and_then(|text| text.split_once('(')) {
        Some((name, list)) => (name, Some(split_outside_parentheses(list, ','))),
        None => (text, None),
    }
}

fn split_outside_parentheses(text: &str, separator: char) -> Vec<&str> {
    let mut depth = 0;
    let separates = |letter: char| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        letter == separator && depth == 0
    };
    text.split(separates).collect()
}

/// The parameters are named from `a` on.
fn parameter_named(letter: u8) -> usize {
    usize::from(letter - b'a')
}
