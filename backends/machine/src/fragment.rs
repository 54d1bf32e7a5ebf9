//! A run of code and data with labels of its own: one function, a module's data, or a whole assembly file.

use crate::{
    Anchor, Branch, Cfi, Expr, Label, LineMark, Operator, Origin, SectionId, Seh, SymbolId, Term, TermId, Word,
};
use cranelift_entity::{EntityRef, PrimaryMap};
use iced_x86::{Code, ConditionCode, Instruction};
use std::ops::Range;

#[derive(Clone, Debug)]
pub struct Fragment {
    /// Where the items go until an [`Item::Section`] says otherwise.
    pub section: SectionId,
    pub items: Vec<Item>,
    /// The bytes that [`Item::Bytes`] refers to.
    pub pool: Vec<u8>,
    pub terms: PrimaryMap<TermId, Term>,
    /// The number of labels made so far.
    pub labels: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    /// An instruction with no branch target and no `rip`-relative operand.
    Instruction(Instruction),
    Symbolic(Box<Symbolic>),
    /// A `jcc`, or `jmp` for `ConditionCode::None`, that layout makes as short as it can.
    Jump(ConditionCode, Expr),
    Word(Word),
    Branch(Branch),
    /// Data or finished code, in [`Fragment::pool`].
    Bytes(Range<usize>),
    /// An integer of 1, 2, 4 or 8 bytes.
    Value(u8, Expr),
    /// Four bytes within finished code that the processor adds to `rip`; `trailing` more bytes end the instruction.
    /// `is_branch` tells the target of a call or jump from the address of a memory operand.
    Relative {
        target: Expr,
        trailing: u8,
        is_branch: bool,
    },
    /// An ELF relocation of this type, on the finished bytes that follow. It always reaches the linker.
    Relocation(u32, Expr),
    /// The distance from `base` to each target, in four bytes.
    JumpTable {
        base: Label,
        targets: Box<[Label]>,
    },
    Leb128 {
        value: Expr,
        signed: bool,
    },
    Zeros(u64),
    /// Copies of the low `size` bytes of `pattern`, where only layout knows how many.
    Fill {
        count: Expr,
        size: u8,
        pattern: u64,
    },
    /// Pads up to this offset within the fragment's share of the section.
    Origin(Expr, u8),
    Align(Alignment),
    Label(Label),
    /// Defines the symbol here.
    Symbol(SymbolId),
    /// Gives the symbol the size from its definition up to here.
    End(SymbolId),
    Size(SymbolId, Expr),
    /// Defines the symbol as an alias or a constant.
    Assign(SymbolId, Expr),
    Section(SectionId),
    Cfi(Cfi),
    Seh(Seh),
    Line(LineMark),
    /// The line of assembly that errors in the following items should name.
    Source(Origin),
    /// Printed in assembly, and otherwise ignored.
    Comment(Box<str>),
}

/// An instruction whose displacement, immediate or branch target is an expression. What the instruction itself
/// holds in those fields is ignored, but its code decides the immediate's width.
#[derive(Clone, Debug, PartialEq)]
pub struct Symbolic {
    pub instruction: Instruction,
    /// With `rip` as the base, this is the address to reach, unless it is a constant.
    pub displacement: Option<Expr>,
    /// An immediate or a branch target.
    pub immediate: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Alignment {
    /// A power of two.
    pub bytes: u32,
    /// Padding longer than this is left out.
    pub limit: u32,
    /// `None` pads code with no-ops, and data with zeros.
    pub fill: Option<u8>,
}

impl Item {
    pub fn align(bytes: u32) -> Item {
        Item::Align(Alignment { bytes, limit: u32::MAX, fill: None })
    }

    pub fn call(target: impl Into<Expr>) -> Item {
        let call = Instruction::with_branch(Code::Call_rel32_64, 0).expect("a call has a branch target");
        Item::with_immediate(call, target)
    }

    pub fn jump(target: impl Into<Expr>) -> Item {
        Item::Jump(ConditionCode::None, target.into())
    }

    pub fn with_displacement(instruction: Instruction, address: impl Into<Expr>) -> Item {
        Item::Symbolic(Box::new(Symbolic { instruction, displacement: Some(address.into()), immediate: None }))
    }

    pub fn with_immediate(instruction: Instruction, value: impl Into<Expr>) -> Item {
        Item::Symbolic(Box::new(Symbolic { instruction, displacement: None, immediate: Some(value.into()) }))
    }
}

impl Fragment {
    pub fn new(section: SectionId) -> Fragment {
        Fragment { section, items: Vec::new(), pool: Vec::new(), terms: PrimaryMap::new(), labels: 0 }
    }

    pub fn push(&mut self, item: Item) {
        self.items.push(item);
    }

    /// Makes a label, numbered from 0, which an [`Item::Label`] must place.
    pub fn new_label(&mut self) -> Label {
        self.labels += 1;
        Label::from_u32(self.labels - 1)
    }

    /// Makes a label, and places it here.
    pub fn here(&mut self) -> Label {
        let label = self.new_label();
        self.push(Item::Label(label));
        label
    }

    /// Appends bytes, joining them to any just before.
    pub fn bytes(&mut self, bytes: &[u8]) {
        let start = self.pool.len();
        self.pool.extend_from_slice(bytes);
        match self.items.last_mut() {
            Some(Item::Bytes(range)) if range.end == start => range.end = self.pool.len(),
            _ if bytes.is_empty() => {}
            _ => self.items.push(Item::Bytes(start..self.pool.len())),
        }
    }

    pub fn term(&mut self, operator: Operator, left: impl Into<Expr>, right: impl Into<Expr>) -> Expr {
        Anchor::Term(self.terms.push(Term { operator, left: left.into(), right: right.into() })).into()
    }

    /// Appends a copy of `other`'s items, such as those of an inline assembly statement. Its first labels stand for
    /// `outer`, and the rest are renumbered.
    pub fn splice(&mut self, other: &Fragment, outer: &[Label]) {
        let (labels, terms, pool) = (self.labels, self.terms.len(), self.pool.len());
        let move_label = |label: &mut Label| {
            *label = outer.get(label.index()).copied().unwrap_or(Label::from_u32(label.as_u32() + labels));
        };
        let move_expr = |expr: &mut Expr| match &mut expr.anchor {
            Anchor::Label(label) => move_label(label),
            Anchor::Term(term) => *term = TermId::new(term.index() + terms),
            Anchor::Zero | Anchor::Symbol(_) => {}
        };
        self.labels += other.labels;
        self.pool.extend_from_slice(&other.pool);
        for mut term in other.terms.values().copied() {
            move_expr(&mut term.left);
            move_expr(&mut term.right);
            self.terms.push(term);
        }
        for mut item in other.items.iter().cloned() {
            match &mut item {
                Item::Bytes(range) => *range = range.start + pool..range.end + pool,
                Item::Label(label) => move_label(label),
                Item::JumpTable { base, targets } => targets.iter_mut().chain([base]).for_each(move_label),
                Item::Symbolic(symbolic) => {
                    symbolic.displacement.iter_mut().chain(&mut symbolic.immediate).for_each(move_expr);
                }
                Item::Jump(_, expr)
                | Item::Word(Word { reference: Some((_, expr)), .. })
                | Item::Branch(Branch { target: expr, .. })
                | Item::Value(_, expr)
                | Item::Relocation(_, expr)
                | Item::Relative { target: expr, .. }
                | Item::Leb128 { value: expr, .. }
                | Item::Fill { count: expr, .. }
                | Item::Origin(expr, _)
                | Item::Size(_, expr)
                | Item::Assign(_, expr)
                | Item::Cfi(Cfi::Personality(_, expr) | Cfi::Lsda(_, expr)) => move_expr(expr),
                _ => {}
            }
            self.push(item);
        }
    }
}
