//! Registers, real and virtual, and what the two calling conventions do with them.

use cranelift_codegen::isa::CallConv;
use iced_x86::Register;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    General,
    Vector,
    Mask,
}

/// Numbers below 16 are the general registers, the next 32 the vectors, then come 8 masks, and the rest are virtual.
/// The number is in two parts so that the class's spare values keep an operand, or an optional register, to four bytes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Reg {
    low: u16,
    high: u8,
    pub class: Class,
}

pub const REAL_COUNT: usize = 56;
const FIRST_VECTOR: usize = 16;
const FIRST_MASK: usize = 48;
pub const REG_LIMIT: usize = 1 << 24;

pub const RAX: Reg = Reg::real(0);
pub const RCX: Reg = Reg::real(1);
pub const RDX: Reg = Reg::real(2);
pub const RBX: Reg = Reg::real(3);
pub const RSP: Reg = Reg::real(4);
pub const RBP: Reg = Reg::real(5);
pub const RSI: Reg = Reg::real(6);
pub const RDI: Reg = Reg::real(7);
pub const R8: Reg = Reg::real(8);
pub const R9: Reg = Reg::real(9);
pub const R11: Reg = Reg::real(11);

impl Reg {
    pub const fn new(index: usize, class: Class) -> Reg {
        Reg { low: index as u16, high: (index >> 16) as u8, class }
    }

    pub const fn real(index: usize) -> Reg {
        let class = match index {
            ..FIRST_VECTOR => Class::General,
            FIRST_VECTOR..FIRST_MASK => Class::Vector,
            _ => Class::Mask,
        };
        Reg::new(index, class)
    }

    pub const fn xmm(number: usize) -> Reg {
        Reg::real(FIRST_VECTOR + number)
    }

    pub const fn mask(number: usize) -> Reg {
        Reg::real(FIRST_MASK + number)
    }

    pub const fn index(self) -> usize {
        self.low as usize | (self.high as usize) << 16
    }

    pub fn is_real(self) -> bool {
        self.index() < REAL_COUNT
    }

    /// The bytes that a copy of the whole register moves, unless it holds a wide vector.
    pub fn width(self) -> u8 {
        if self.class == Class::Vector { 16 } else { 8 }
    }

    /// `None` for a register of another kind.
    pub fn from_iced(register: Register) -> Option<Reg> {
        match register {
            _ if register.is_gpr() => Some(Reg::real(register.full_register().number())),
            _ if register.is_vector_register() => Some(Reg::xmm(register.number())),
            _ if register.is_k() => Some(Reg::mask(register.number())),
            _ => None,
        }
    }

    /// The low `size` bytes of a real register.
    pub fn to_iced(self, size: u8) -> Register {
        debug_assert!(self.is_real());
        let first = [0, FIRST_VECTOR, FIRST_MASK][self.class as usize];
        let number = (self.index() - first) as u32;
        match (self.class, size) {
            (Class::Vector, 64) => Register::ZMM0 + number,
            (Class::Vector, 32) => Register::YMM0 + number,
            (Class::Vector, _) => Register::XMM0 + number,
            (Class::Mask, _) => Register::K0 + number,
            (_, 1) if number >= 4 => Register::SPL + (number - 4),
            (_, 1) => Register::AL + number,
            (_, 2) => Register::AX + number,
            (_, 4) => Register::EAX + number,
            _ => Register::RAX + number,
        }
    }
}

impl std::fmt::Debug for Reg {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.is_real() {
            true => self.to_iced(8).fmt(formatter),
            false => write!(formatter, "v{}", self.index()),
        }
    }
}

impl crate::listing::Register for Reg {
    const REAL_COUNT: usize = REAL_COUNT;

    #[inline]
    fn real(index: usize) -> Reg {
        Reg::real(index)
    }

    #[inline]
    fn index(self) -> usize {
        Reg::index(self)
    }

    fn peers(self) -> RegSet {
        RegSet::of_class(self.class)
    }
}

pub type RegSet = crate::listing::RegSet<Reg>;

impl RegSet {
    /// All but the stack pointer, and `k0`, which as a mask means none.
    pub const USABLE: RegSet = RegSet::from_bits(((1 << REAL_COUNT) - 1) & !(1 << RSP.index() | 1 << FIRST_MASK));
    /// Those that there are without AVX-512.
    pub const BASIC: RegSet = RegSet::from_bits(0xffff_ffff);
    pub const UPPER_VECTORS: RegSet = RegSet::from_bits(0xffff_0000_0000);

    pub fn of_class(class: Class) -> RegSet {
        RegSet::from_bits([0xffff, 0xffff_ffff << FIRST_VECTOR, 0xff << FIRST_MASK][class as usize])
    }

    /// The registers that a callee may change.
    pub fn clobbered_by(convention: CallConv) -> RegSet {
        // Windows keeps rsi, rdi and the low halves of xmm6 to xmm15; both keep rbx, rbp and r12 on.
        let basic = RegSet::from_bits(if convention == CallConv::WindowsFastcall { 0x003f_0f07 } else { 0xffff_0fc7 });
        basic | RegSet::UPPER_VECTORS | RegSet::of_class(Class::Mask)
    }
}
