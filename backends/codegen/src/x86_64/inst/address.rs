//! An operand in memory, before the frame and the program are laid out.

use crate::x86_64::listing::{ConstantId, TableId};
use crate::x86_64::registers::Reg;
use gantry_machine::{Modifier, SymbolId};

/// `place + offset + base + index * scale`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub place: Place,
    pub offset: i32,
    pub base: Option<Reg>,
    pub index: Option<Reg>,
    pub scale: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Zero,
    /// An area of the frame, which takes the place of the base.
    Frame(Area),
    /// Relative to `rip`, which leaves room for no base or index. So are the next two.
    Symbol(SymbolId, Modifier),
    Constant(ConstantId),
    Table(TableId),
    /// A symbol's offset in thread-local storage, as a number.
    Offset(SymbolId, Modifier),
    /// The variable itself, relative to `fs`.
    ThreadLocal(SymbolId),
    Fs,
    Gs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Area {
    /// The arguments above the return address.
    Incoming,
    Locals,
    /// Cranelift's spills from offset 0 up, and below them the operands and results of operations. No pointer leads here.
    Spills,
    Outgoing,
    FramePointer,
    /// What `alloca` has given last.
    Dynamic,
}

impl Place {
    /// Whether `lea` gives a pointer to it.
    pub fn is_plain(self) -> bool {
        !matches!(
            self,
            Place::Symbol(_, Modifier::GotTpOff | Modifier::GotPcRel) | Place::ThreadLocal(_) | Place::Fs | Place::Gs
        )
    }
}

impl Address {
    pub const NONE: Address = Address::at(Place::Zero, 0);

    pub const fn at(place: Place, offset: i32) -> Address {
        Address { place, offset, base: None, index: None, scale: 1 }
    }

    pub const fn frame(area: Area, offset: i32) -> Address {
        Address::at(Place::Frame(area), offset)
    }

    pub const fn based(base: Reg, offset: i32) -> Address {
        Address { base: Some(base), ..Address::at(Place::Zero, offset) }
    }

    /// `None` where the sum might not fit its field once the frame or the program is laid out.
    pub fn plus(self, offset: i64) -> Option<Address> {
        let sum = i32::try_from(i64::from(self.offset).checked_add(offset)?).ok()?;
        let limit = match self.place {
            Place::Zero => u32::MAX,
            Place::Frame(_) => self.offset.unsigned_abs().max(1 << 26),
            _ => 1 << 24,
        };
        (sum.unsigned_abs() <= limit).then_some(Address { offset: sum, ..self })
    }

    /// Whether it is the same wherever in the function it is computed.
    pub fn is_constant(self) -> bool {
        self.base.is_none() && self.index.is_none() && self.place != Place::Frame(Area::Dynamic)
    }

    pub fn regs(self) -> impl Iterator<Item = Reg> {
        [self.base, self.index].into_iter().flatten()
    }
}
