//! Inline assembly statements.
//!
//! A statement is a call whose callee is [`crate::Callee::Asm`]. Its arguments are, in operand order, the value
//! of each `Input` and `InOut` operand and the address of each memory operand. Its results are the `Output` and
//! `InOut` values in operand order. With labels there is one more `i32` result: 0 for falling through, or 1 plus
//! the index of the label that was jumped to.

use cranelift_codegen::entity::entity_impl;
use std::ops::RangeInclusive;
use strum::{EnumString, IntoStaticStr};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AsmId(u32);
entity_impl!(AsmId, "asm");

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct InlineAsm {
    /// GCC's extended template. A basic statement's `%`, `{`, `|` and `}` are already escaped.
    pub template: String,
    /// Outputs first, numbered as the template numbers them.
    pub operands: Vec<AsmOperand>,
    /// As the source spells them, `memory` and `cc` included.
    pub clobbers: Vec<String>,
    /// The names of the labels of an `asm goto`.
    pub labels: Vec<String>,
    pub is_volatile: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AsmOperand {
    pub role: AsmRole,
    /// GCC's constraint without `=` or `+`. A register variable's is its register in braces, as in `{r10}`.
    pub constraint: String,
    /// The name in `%[name]`; empty if it has none.
    pub name: String,
    /// The size in bytes of the operand's C type.
    pub size: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum AsmRole {
    Input,
    Output,
    InOut,
    /// Memory that the statement reads.
    MemoryInput,
    /// Memory that the statement writes, and may read.
    MemoryOutput,
}

/// How the constraint of an intrinsic's immediate starts, as in `Ui1..16`. The operand has the intrinsic's name.
const IMMEDIATE: &str = "Ui";

/// Keeps the search for a twin from taking quadratic time.
const MOST_COMPARED: usize = 256;

impl AsmOperand {
    pub fn immediate(intrinsic: &str, range: &RangeInclusive<u32>) -> AsmOperand {
        let constraint = format!("{IMMEDIATE}{}..{}", range.start(), range.end());
        AsmOperand { role: AsmRole::Input, constraint, name: intrinsic.to_owned(), size: 4 }
    }

    pub fn immediate_range(&self) -> Option<RangeInclusive<u32>> {
        let (least, most) = self.constraint.strip_prefix(IMMEDIATE)?.split_once("..")?;
        Some(least.parse().ok()?..=most.parse().ok()?)
    }
}

/// The value is missing if it is not a constant.
pub fn check_immediate(intrinsic: &str, range: &RangeInclusive<u32>, value: Option<i64>) -> Result<(), String> {
    let (least, most) = (range.start(), range.end());
    match value {
        Some(value) if u32::try_from(value).is_ok_and(|value| range.contains(&value)) => Ok(()),
        Some(value) => Err(format!("'{intrinsic}' needs a constant from {least} to {most}, not {value}")),
        None => Err(format!("'{intrinsic}' needs a constant from {least} to {most}, not a variable")),
    }
}

impl InlineAsm {
    /// The position of an equal statement whose number this one can share, so that passes merge calls of the two.
    /// That is only for what computes from vector registers: programs forget to say that a pointer is followed.
    pub fn twin_among<'a>(&self, others: impl Iterator<Item = &'a InlineAsm>) -> Option<usize> {
        let mut inputs = self.operands.iter().filter(|operand| operand.role != AsmRole::Output).peekable();
        let computes = inputs.peek().is_some() && inputs.all(|input| input.constraint.starts_with(['w', 'x', 'U']));
        if !computes || self.has_effects() || self.template.is_empty() {
            return None;
        }
        others.take(MOST_COMPARED).position(|other| other == self)
    }

    /// Whether the statement does more than compute its results from its arguments.
    pub fn has_effects(&self) -> bool {
        self.is_volatile || !self.labels.is_empty() || self.touches_memory()
    }

    pub fn touches_memory(&self) -> bool {
        self.clobbers.iter().any(|clobber| clobber == "memory")
            || self.operands.iter().any(|operand| matches!(operand.role, AsmRole::MemoryInput | AsmRole::MemoryOutput))
    }
}
