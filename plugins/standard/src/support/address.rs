//! Addresses as sums, so that `&a[i + 1]` is seen to lie one element past `&a[i]`.

use super::values::*;
use gantry_plugin::*;

/// Something that an address is a multiple of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Root {
    Slot(Slot),
    Symbol(Symbol),
    Value(Value),
    Signed(Value),
    Unsigned(Value),
    #[default]
    Unused,
}

impl Root {
    pub fn value(self) -> Option<Value> {
        if let Root::Value(value) | Root::Signed(value) | Root::Unsigned(value) = self { Some(value) } else { None }
    }

    fn with_value(self, value: Value) -> Root {
        match self {
            Root::Signed(_) => Root::Signed(value),
            Root::Unsigned(_) => Root::Unsigned(value),
            _ => Root::Value(value),
        }
    }
}

/// The variable part of an address: roots, in order, each with its factor.
pub type Terms = [(Root, i32); 4];

/// A 64-bit sum, modulo 2^64.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Address {
    pub terms: Terms,
    pub offset: i64,
}

const DEPTH: u32 = 8;

impl Address {
    pub fn of(f: &Function, value: Value, offset: i64) -> Address {
        let mut address = Address { offset, ..Address::default() };
        if address.add(f, Root::Value(value), 1, DEPTH).is_none() {
            address = Address { offset, ..Address::default() };
            address.terms[0] = (Root::Value(value), 1);
        }
        address.terms.sort_unstable();
        address
    }

    /// The address of a load or a store.
    pub fn accessed_by(f: &Function, inst: Inst) -> Option<Address> {
        f.memory_operand(inst).map(|(base, offset, _)| Address::of(f, base, offset))
    }

    pub fn roots(&self) -> impl Iterator<Item = (Root, i32)> {
        self.terms.iter().copied().take_while(|&(root, _)| root != Root::Unused)
    }

    /// Whether any of its values is defined in a block.
    pub fn depends_on(&self, f: &Function, block: Block) -> bool {
        self.roots().any(|(root, _)| root.value().is_some_and(|value| f.value_block(value) == block))
    }

    /// The slot or symbol that it is a constant distance from.
    pub fn fixed_root(&self) -> Option<Root> {
        let [(root, factor), (rest, _), ..] = self.terms;
        (factor == 1 && rest == Root::Unused && matches!(root, Root::Slot(_) | Root::Symbol(_))).then_some(root)
    }

    /// The same address in the values from before an edge. `None` if its destination computes one of them.
    pub fn before_edge(&self, f: &Function, edge: Edge) -> Option<Address> {
        let block = f.edge_to(edge);
        let mut earlier = Address { offset: self.offset, ..Address::default() };
        for (root, factor) in self.roots() {
            match root.value().filter(|&value| f.value_block(value) == block) {
                Some(value) => {
                    earlier.add(f, root.with_value(f.edge_args(edge)[f.param_of(value)?.1]), factor, DEPTH)?
                }
                None => earlier.add_term(root, factor)?,
            }
        }
        earlier.terms.sort_unstable();
        Some(earlier)
    }

    fn add(&mut self, f: &Function, root: Root, factor: i32, depth: u32) -> Option<()> {
        let Some(value) = root.value() else { return self.add_term(root, factor) };
        let (op, args) = f.definition(value);
        let number = |constant: i64| match root {
            Root::Unsigned(_) => op.ty.zero_extend(constant) as i64,
            _ => constant,
        };
        if matches!(op.opcode, Opcode::Iconst | Opcode::StackAddr | Opcode::SymbolValue) {
            self.offset = self.offset.wrapping_add(number(op.imm).wrapping_mul(factor.into()));
            return match op.opcode {
                Opcode::StackAddr => self.add_term(Root::Slot(Slot(op.entity)), factor),
                Opcode::SymbolValue => self.add_term(Root::Symbol(Symbol(op.entity)), factor),
                _ => Some(()),
            };
        }
        // An extension distributes over arithmetic only if that does not wrap.
        let distributes = || match root {
            Root::Signed(_) => value_flags(f, value).contains(InstFlags::NO_SIGNED_WRAP),
            Root::Unsigned(_) => value_flags(f, value).contains(InstFlags::NO_UNSIGNED_WRAP),
            _ => true,
        };
        let multiple = || {
            let by = match op.opcode {
                Opcode::Ishl => 1i64.checked_shl(shifted(f, value, Opcode::Ishl)?.1)?,
                _ => number(f.int_constant(args[1])?),
            };
            factor.checked_mul(by.try_into().ok()?)
        };
        match op.opcode {
            _ if depth == 0 => self.add_term(root, factor),
            Opcode::Iadd | Opcode::Isub if distributes() => {
                self.add(f, root.with_value(args[0]), factor, depth - 1)?;
                let factor = if op.opcode == Opcode::Iadd { factor } else { factor.checked_neg()? };
                self.add(f, root.with_value(args[1]), factor, depth - 1)
            }
            Opcode::Ishl | Opcode::Imul
                if distributes()
                    && let Some(factor) = multiple() =>
            {
                self.add(f, root.with_value(args[0]), factor, depth - 1)
            }
            Opcode::Sextend if !matches!(root, Root::Unsigned(_)) => {
                self.add(f, Root::Signed(args[0]), factor, depth - 1)
            }
            Opcode::Uextend => self.add(f, Root::Unsigned(args[0]), factor, depth - 1),
            _ => self.add_term(root, factor),
        }
    }

    fn add_term(&mut self, root: Root, factor: i32) -> Option<()> {
        let place = |root: Root| self.terms.iter().position(|term| term.0 == root);
        let term = &mut self.terms[place(root).or_else(|| place(Root::Unused))?];
        *term = match term.1.checked_add(factor)? {
            0 => (Root::Unused, 0),
            sum => (root, sum),
        };
        Some(())
    }
}
