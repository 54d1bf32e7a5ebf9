//! Values that only layout or the linker can work out.

use crate::SymbolId;
use cranelift_entity::entity_impl;

/// A place in one fragment. Other fragments cannot name it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(u32);
entity_impl!(Label, "label");

/// An index into [`crate::Fragment::terms`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TermId(u32);
entity_impl!(TermId, "term");

/// `anchor@modifier + addend`, as an assembly programmer writes it: the addend of a pc-relative operand does not
/// include the distance to the end of the instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Expr {
    pub anchor: Anchor,
    pub modifier: Modifier,
    pub addend: i64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Anchor {
    #[default]
    Zero,
    Symbol(SymbolId),
    Label(Label),
    Term(TermId),
}

/// What the linker puts in place of a symbol's address.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Modifier {
    #[default]
    None,
    /// Implied by a call or jump, which needs it only to stay interposable within its own fragment.
    Plt,
    /// Gets a relaxable relocation where the instruction allows one.
    GotPcRel,
    Got,
    GotOff,
    PltOff,
    TlsGd,
    TlsLd,
    DtpOff,
    GotTpOff,
    TpOff,
    Size,
    /// COFF: the offset within the output section, for TLS and DWARF.
    SectionOffset,
    /// COFF: the number of the output section.
    SectionIndex,
    /// COFF: the offset from the image's base.
    ImageOffset,
}

/// Arithmetic on values that are not yet known. Its operands are earlier terms, so terms form no cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Term {
    pub operator: Operator,
    pub left: Expr,
    pub right: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Xor,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    LogicalAnd,
    LogicalOr,
}

impl Expr {
    pub fn constant(value: i64) -> Expr {
        Expr { addend: value, ..Expr::default() }
    }

    pub fn plus(self, addend: i64) -> Expr {
        Expr { addend: self.addend.wrapping_add(addend), ..self }
    }

    pub fn with(self, modifier: Modifier) -> Expr {
        Expr { modifier, ..self }
    }

    pub fn as_constant(self) -> Option<i64> {
        (self.anchor == Anchor::Zero).then_some(self.addend)
    }
}

impl From<Anchor> for Expr {
    fn from(anchor: Anchor) -> Expr {
        Expr { anchor, ..Expr::default() }
    }
}

impl From<SymbolId> for Expr {
    fn from(symbol: SymbolId) -> Expr {
        Anchor::Symbol(symbol).into()
    }
}

impl From<Label> for Expr {
    fn from(label: Label) -> Expr {
        Anchor::Label(label).into()
    }
}

impl Modifier {
    const SPELLINGS: [(Modifier, &str); 14] = [
        (Modifier::Plt, "PLT"),
        (Modifier::GotPcRel, "GOTPCREL"),
        (Modifier::Got, "GOT"),
        (Modifier::GotOff, "GOTOFF"),
        (Modifier::PltOff, "PLTOFF"),
        (Modifier::TlsGd, "tlsgd"),
        (Modifier::TlsLd, "tlsld"),
        (Modifier::DtpOff, "dtpoff"),
        (Modifier::GotTpOff, "gottpoff"),
        (Modifier::TpOff, "tpoff"),
        (Modifier::Size, "SIZE"),
        (Modifier::SectionOffset, "SECREL32"),
        (Modifier::SectionIndex, "SECIDX"),
        (Modifier::ImageOffset, "IMGREL"),
    ];

    /// The modifier that `word` names after an `@`, in any letter case.
    pub fn parse(word: &[u8]) -> Option<Modifier> {
        let mut spellings = Modifier::SPELLINGS.iter();
        spellings.find(|(_, spelling)| word.eq_ignore_ascii_case(spelling.as_bytes())).map(|&(modifier, _)| modifier)
    }

    pub fn spelling(self) -> &'static str {
        Modifier::SPELLINGS.iter().find(|(modifier, _)| *modifier == self).map_or("", |(_, spelling)| spelling)
    }
}

impl Operator {
    /// As GNU as computes it: a true comparison is -1, and `>>` shifts zeros in. `None` for a division by zero.
    pub fn apply(self, left: i64, right: i64) -> Option<i64> {
        let shift = u32::try_from(right).unwrap_or(u32::MAX);
        Some(match self {
            Operator::Divide | Operator::Remainder if right == 0 => return None,
            Operator::Add => left.wrapping_add(right),
            Operator::Subtract => left.wrapping_sub(right),
            Operator::Multiply => left.wrapping_mul(right),
            Operator::Divide => left.wrapping_div(right),
            Operator::Remainder => left.wrapping_rem(right),
            Operator::ShiftLeft => left.checked_shl(shift).unwrap_or(0),
            Operator::ShiftRight => (left as u64).checked_shr(shift).unwrap_or(0) as i64,
            Operator::And => left & right,
            Operator::Or => left | right,
            Operator::Xor => left ^ right,
            Operator::Equal => -i64::from(left == right),
            Operator::NotEqual => -i64::from(left != right),
            Operator::Less => -i64::from(left < right),
            Operator::LessOrEqual => -i64::from(left <= right),
            Operator::Greater => -i64::from(left > right),
            Operator::GreaterOrEqual => -i64::from(left >= right),
            Operator::LogicalAnd => i64::from(left != 0 && right != 0),
            Operator::LogicalOr => i64::from(left != 0 || right != 0),
        })
    }

    pub fn spelling(self) -> &'static str {
        match self {
            Operator::Add => "+",
            Operator::Subtract => "-",
            Operator::Multiply => "*",
            Operator::Divide => "/",
            Operator::Remainder => "%",
            Operator::ShiftLeft => "<<",
            Operator::ShiftRight => ">>",
            Operator::And => "&",
            Operator::Or => "|",
            Operator::Xor => "^",
            Operator::Equal => "==",
            Operator::NotEqual => "!=",
            Operator::Less => "<",
            Operator::LessOrEqual => "<=",
            Operator::Greater => ">",
            Operator::GreaterOrEqual => ">=",
            Operator::LogicalAnd => "&&",
            Operator::LogicalOr => "||",
        }
    }
}
