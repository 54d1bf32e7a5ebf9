//! x86 instructions as operations of the IR: calls to `gantry.x86.MNEMONIC`, with a `.MODIFIER` for each [`Modifiers`].
//!
//! The arguments are the mask if there is one, then the operands in Intel's order, then the rounding. The destination
//! is among them only if the instruction reads it. Operands that the instruction implies, such as the `xmm0` of
//! `pblendvb`, come after the others and before the immediate. Code generation chooses the encoding, by the operands'
//! types and the function's CPU features, so `pshufb` also stands for `vpshufb` at every width.

use gantry_plugin_abi::Intrinsic;
use iced_x86::Mnemonic;
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

pub(crate) const PREFIX: &str = "x86.";

/// The bits of the number that hold the mnemonic.
const MNEMONIC_MASK: u32 = 0xfff;

/// How the names start of the instructions that compute with floating point.
const COMPUTING: &str = "add sub mul div sqrt min max cmp comi ucomi cvt round rndscale hadd hsub dp fm fnm getexp \
                         getmant range reduce scalef fixupimm rcp rsqrt";

static MNEMONICS: LazyLock<FxHashMap<String, Mnemonic>> =
    LazyLock::new(|| Mnemonic::values().skip(1).map(|mnemonic| (spell(mnemonic), mnemonic)).collect());

/// Passes see its number as that of an intrinsic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instruction(u32);

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Modifiers: u32 {
        /// The first `i64` operand is an address, from which it reads.
        const LOAD = 1 << 12;
        const STORE = 1 << 13;
        /// The same with a vector of indices after the address, and their scale as the immediate.
        const GATHER = 1 << 14;
        const SCATTER = 1 << 15;
        /// The lanes that the mask leaves out keep what the destination held.
        const MASK = 1 << 16;
        /// They become zero.
        const MASKZ = 1 << 17;
        /// The result is 1 or 0, by whether this condition holds afterwards.
        const E = 1 << 18;
        const B = 1 << 19;
        const A = 1 << 20;
        const O = 1 << 21;
        const S = 1 << 22;
        /// The last operand must be a constant.
        const IMM = Intrinsic::HAS_IMMEDIATE;
        /// A last argument says how to round, as `_MM_FROUND_NO_EXC` and its kin do. It must be a constant.
        const ROUND = Intrinsic::HAS_ROUNDING;
    }
}

impl Instruction {
    /// It may raise floating-point exceptions, and round by the current mode.
    const COMPUTES: u32 = 1 << 23;
    /// It rounds to an integer by the current mode, which programs change for just that purpose.
    const FOLLOWS_MODE: u32 = 1 << 24;

    /// From what follows `gantry.x86.`. A mnemonic's `v` may be left out.
    pub fn named(name: &str) -> Option<Instruction> {
        let mut words = name.split('.');
        let word = words.next()?;
        let mnemonic = MNEMONICS.get(word).or_else(|| MNEMONICS.get(&format!("v{word}")))?;
        let modifiers: Option<Modifiers> = words.map(|word| Modifiers::from_name(&word.to_uppercase())).collect();

        let stem = word.strip_prefix('v').unwrap_or(word);
        let mut number = Intrinsic::INSTRUCTION | *mnemonic as u32 | modifiers?.bits();
        if COMPUTING.split(' ').any(|start| stem.starts_with(start)) {
            number |= Instruction::COMPUTES;
        }
        let rounds_to_integer = ["cvtps2", "cvtpd2", "cvtss2", "cvtsd2"].iter().any(|start| stem.starts_with(start));
        if rounds_to_integer && stem.ends_with(['i', 'q']) {
            number |= Instruction::FOLLOWS_MODE;
        }
        Some(Instruction(number))
    }

    pub fn from_number(number: u32) -> Option<Instruction> {
        let has_mnemonic = Mnemonic::try_from((number & MNEMONIC_MASK) as usize).is_ok();
        (Intrinsic(number).is_instruction() && has_mnemonic).then_some(Instruction(number))
    }

    pub fn number(self) -> u32 {
        self.0
    }

    pub fn mnemonic(self) -> Mnemonic {
        Mnemonic::try_from((self.0 & MNEMONIC_MASK) as usize).expect("it was checked")
    }

    pub fn mnemonic_name(self) -> String {
        spell(self.mnemonic())
    }

    /// Whether it has any of these.
    pub fn has(self, modifiers: Modifiers) -> bool {
        self.0 & modifiers.bits() != 0
    }

    pub fn computes_with_floats(self) -> bool {
        self.0 & Instruction::COMPUTES != 0
    }

    pub fn follows_rounding_mode(self) -> bool {
        self.0 & Instruction::FOLLOWS_MODE != 0
    }
}

impl std::fmt::Display for Instruction {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.mnemonic_name())?;
        let modifiers = Modifiers::from_bits_truncate(self.0);
        modifiers.iter_names().try_for_each(|(name, _)| write!(out, ".{}", name.to_lowercase()))
    }
}

fn spell(mnemonic: Mnemonic) -> String {
    format!("{mnemonic:?}").to_lowercase()
}
