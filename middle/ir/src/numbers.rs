//! The interface's numbers, and Cranelift's for the same things.

use crate as ir;
use cranelift_codegen::ir::condcodes as cc;
use cranelift_codegen::ir::{
    self as clif, AbiParam, ArgumentExtension, ArgumentPurpose, AtomicRmwOp, Endianness, types,
};
use cranelift_codegen::isa;
use gantry_plugin_abi::*;
use std::sync::LazyLock;

/// Converts between one of the interface's codes and the type that the rest of the compiler uses.
pub trait Code: Sized + Copy + std::fmt::Debug {
    type Inner;
    fn try_inner(self) -> Option<Self::Inner>;
    fn from_inner(inner: Self::Inner) -> Option<Self>;

    fn checked(self) -> Result<Self::Inner, String> {
        self.try_inner().ok_or_else(|| format!("{self:?} is not valid here"))
    }

    /// For a code that is already in a function.
    fn inner(self) -> Self::Inner {
        self.try_inner().expect("codes are checked on their way in")
    }
}

macro_rules! correspond {
    ($($code:ident = $inner:ty { $($name:ident $other:path),* })*) => {$(
        impl Code for $code {
            type Inner = $inner;

            #[inline]
            fn try_inner(self) -> Option<$inner> {
                match self {
                    $($code::$name => Some($other),)*
                    _ => None,
                }
            }

            #[inline]
            fn from_inner(inner: $inner) -> Option<$code> {
                $(if inner == $other { return Some($code::$name); })*
                None
            }
        }
    )*};
}

correspond! {
    Type = clif::Type {
        I64 types::I64, I32 types::I32, I8 types::I8, I16 types::I16, F64 types::F64, F32 types::F32,
        I128 types::I128, F16 types::F16, F128 types::F128,
        I8X16 types::I8X16, I16X8 types::I16X8, I32X4 types::I32X4, I64X2 types::I64X2,
        F32X4 types::F32X4, F64X2 types::F64X2, F16X8 types::F16X8,
        I8X8 types::I8X8, I16X4 types::I16X4, I32X2 types::I32X2, F32X2 types::F32X2,
        I8X32 types::I8X32, I16X16 types::I16X16, I32X8 types::I32X8, I64X4 types::I64X4,
        F32X8 types::F32X8, F64X4 types::F64X4, I8X64 types::I8X64, I16X32 types::I16X32,
        I32X16 types::I32X16, I64X8 types::I64X8, F32X16 types::F32X16, F64X8 types::F64X8
    }
    IntCC = cc::IntCC {
        Eq cc::IntCC::Equal, Ne cc::IntCC::NotEqual,
        Slt cc::IntCC::SignedLessThan, Sge cc::IntCC::SignedGreaterThanOrEqual,
        Sgt cc::IntCC::SignedGreaterThan, Sle cc::IntCC::SignedLessThanOrEqual,
        Ult cc::IntCC::UnsignedLessThan, Uge cc::IntCC::UnsignedGreaterThanOrEqual,
        Ugt cc::IntCC::UnsignedGreaterThan, Ule cc::IntCC::UnsignedLessThanOrEqual
    }
    FloatCC = cc::FloatCC {
        Ord cc::FloatCC::Ordered, Uno cc::FloatCC::Unordered, Eq cc::FloatCC::Equal, Ne cc::FloatCC::NotEqual,
        One cc::FloatCC::OrderedNotEqual, Ueq cc::FloatCC::UnorderedOrEqual,
        Lt cc::FloatCC::LessThan, Uge cc::FloatCC::UnorderedOrGreaterThanOrEqual,
        Le cc::FloatCC::LessThanOrEqual, Ugt cc::FloatCC::UnorderedOrGreaterThan,
        Gt cc::FloatCC::GreaterThan, Ule cc::FloatCC::UnorderedOrLessThanOrEqual,
        Ge cc::FloatCC::GreaterThanOrEqual, Ult cc::FloatCC::UnorderedOrLessThan
    }
    AtomicOp = AtomicRmwOp {
        Add AtomicRmwOp::Add, Sub AtomicRmwOp::Sub, And AtomicRmwOp::And, Nand AtomicRmwOp::Nand, Or AtomicRmwOp::Or,
        Xor AtomicRmwOp::Xor, Xchg AtomicRmwOp::Xchg, Umin AtomicRmwOp::Umin, Umax AtomicRmwOp::Umax,
        Smin AtomicRmwOp::Smin, Smax AtomicRmwOp::Smax
    }
    CallConv = isa::CallConv {
        SystemV isa::CallConv::SystemV, Win64 isa::CallConv::WindowsFastcall, Fast isa::CallConv::Fast,
        Tail isa::CallConv::Tail, PreserveAll isa::CallConv::PreserveAll, AppleAarch64 isa::CallConv::AppleAarch64
    }
    Extension = ArgumentExtension {
        None ArgumentExtension::None, Zero ArgumentExtension::Uext, Sign ArgumentExtension::Sext
    }
}

/// Indexed by the interface's opcode. The two are matched by name.
static CLIF_OPCODES: LazyLock<Vec<clif::Opcode>> = LazyLock::new(|| {
    let find = |opcode: &Opcode| snake_case(opcode.name()?).parse().ok();
    Opcode::ALL.iter().map(|opcode| find(opcode).expect("a test finds every opcode")).collect()
});

static OPCODES: LazyLock<[Option<Opcode>; 256]> = LazyLock::new(|| {
    let mut opcodes = [None; 256];
    Opcode::ALL.iter().for_each(|&opcode| opcodes[opcode.inner() as usize] = Some(opcode));
    opcodes[clif::Opcode::FuncAddr as usize] = Some(Opcode::SymbolValue);
    opcodes
});

impl Code for Opcode {
    type Inner = clif::Opcode;

    #[inline]
    fn try_inner(self) -> Option<clif::Opcode> {
        CLIF_OPCODES.get(usize::from(self.0)).copied()
    }

    #[inline]
    fn from_inner(inner: clif::Opcode) -> Option<Opcode> {
        OPCODES[inner as usize]
    }
}

fn snake_case(name: &str) -> String {
    let mut text = String::with_capacity(name.len() + 4);
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && !text.is_empty() {
            text.push('_');
        }
        text.push(letter.to_ascii_lowercase());
    }
    text
}

/// Prints as CLIF spells the type.
pub fn type_name(ty: Type) -> impl std::fmt::Display {
    std::fmt::from_fn(move |out| write!(out, "{}", format!("{ty:?}").to_lowercase()))
}

impl Code for Parameter {
    type Inner = AbiParam;

    fn try_inner(self) -> Option<AbiParam> {
        let purpose = match self.purpose {
            Purpose::Normal => ArgumentPurpose::Normal,
            Purpose::StructArgument => ArgumentPurpose::StructArgument(self.size),
            Purpose::StructReturn => ArgumentPurpose::StructReturn,
            _ => return None,
        };
        Some(AbiParam { value_type: self.ty.try_inner()?, purpose, extension: self.extension.try_inner()? })
    }

    fn from_inner(inner: AbiParam) -> Option<Parameter> {
        let (purpose, size) = match inner.purpose {
            ArgumentPurpose::Normal => (Purpose::Normal, 0),
            ArgumentPurpose::StructArgument(size) => (Purpose::StructArgument, size),
            ArgumentPurpose::StructReturn => (Purpose::StructReturn, 0),
            _ => return None,
        };
        let (ty, extension) = (Type::from_inner(inner.value_type)?, Extension::from_inner(inner.extension)?);
        Some(Parameter { ty, purpose, extension, size })
    }
}

impl Code for MemFlags {
    type Inner = clif::MemFlagsData;

    fn try_inner(self) -> Option<clif::MemFlagsData> {
        type Setter = fn(&mut clif::MemFlagsData);
        let setters: [(MemFlags, Setter); 6] = [
            (MemFlags::NO_TRAP, clif::MemFlagsData::set_notrap),
            (MemFlags::ALIGNED, clif::MemFlagsData::set_aligned),
            (MemFlags::READ_ONLY, clif::MemFlagsData::set_readonly),
            (MemFlags::CAN_MOVE, clif::MemFlagsData::set_can_move),
            (MemFlags::LITTLE, |flags| flags.set_endianness(Endianness::Little)),
            (MemFlags::BIG, |flags| flags.set_endianness(Endianness::Big)),
        ];
        if self.0 >> setters.len() != 0 || self.contains(MemFlags::LITTLE | MemFlags::BIG) {
            return None;
        }
        let mut inner = clif::MemFlagsData::new();
        setters.iter().filter(|(flag, _)| self.contains(*flag)).for_each(|(_, set)| set(&mut inner));
        Some(inner)
    }

    fn from_inner(inner: clif::MemFlagsData) -> Option<MemFlags> {
        let flags = [
            (MemFlags::NO_TRAP, inner.notrap()),
            (MemFlags::ALIGNED, inner.aligned()),
            (MemFlags::READ_ONLY, inner.readonly()),
            (MemFlags::CAN_MOVE, inner.can_move()),
            (MemFlags::LITTLE, inner.explicit_endianness() == Some(Endianness::Little)),
            (MemFlags::BIG, inner.explicit_endianness() == Some(Endianness::Big)),
        ];
        Some(flags.iter().filter(|(_, is_set)| *is_set).fold(MemFlags::EMPTY, |all, (flag, _)| all | *flag))
    }
}

/// [`Op::fold`] of an operation on two integers of one type, given and giving their bits.
pub fn fold_binary(opcode: clif::Opcode, ty: clif::Type, a: u128, b: u128) -> Option<u128> {
    let ty = Type::from_inner(ty)?;
    Some(Op::typed(Opcode::from_inner(opcode)?, ty).fold(ty, a as i128, b as i128)? as u128)
}

/// The same for `icmp`.
pub fn fold_comparison(condition: cc::IntCC, ty: clif::Type, a: u128, b: u128) -> Option<bool> {
    let op = Op { code: IntCC::from_inner(condition)?.0, ..Op::typed(Opcode::Icmp, Type::I8) };
    Some(op.fold(Type::from_inner(ty)?, a as i128, b as i128)? != 0)
}

pub fn symbol_id(symbol: Symbol) -> ir::SymbolId {
    ir::SymbolId::from_u32(symbol.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_opcode_that_c_can_need_has_a_number() {
        assert!(Opcode::ALL.iter().enumerate().all(|(index, opcode)| usize::from(opcode.0) == index));
        let missing = clif::Opcode::all().iter().filter(|&&opcode| Opcode::from_inner(opcode).is_none());
        assert_eq!(
            missing.map(ToString::to_string).collect::<Vec<_>>().join(" "),
            "try_call try_call_indirect stack_switch dynamic_stack_addr get_exception_handler_address extract_vector"
        );
    }

    #[test]
    fn conditions_invert_and_swap_as_cranelifts_do() {
        use cc::CondCode;
        for &condition in IntCC::ALL {
            assert_eq!(condition.inverse().inner(), condition.inner().complement());
            assert_eq!(condition.swapped().inner(), condition.inner().swap_args());
        }
        for &condition in FloatCC::ALL {
            assert_eq!(condition.inverse().inner(), condition.inner().complement());
            assert_eq!(condition.swapped().inner(), condition.inner().swap_args());
        }
        assert!(
            Type::ALL[1..].iter().all(|ty| (ty.bytes(), ty.lanes()) == (ty.inner().bytes(), ty.inner().lane_count()))
        );
    }
}
