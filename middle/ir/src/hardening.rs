//! What a function may be asked to do as it starts and ends, beyond what its calling convention demands.

use crate::BranchProtection;
use strum::{EnumString, IntoStaticStr};

/// Which of the registers that a call may change are cleared before a return, in GCC's words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum ZeroedRegisters {
    #[default]
    Skip,
    Used,
    UsedGpr,
    UsedArg,
    UsedGprArg,
    All,
    AllGpr,
    AllArg,
    AllGprArg,
}

impl ZeroedRegisters {
    pub const CHOICES: &str = "skip, or used or all, with -gpr, -arg, -gpr-arg or nothing after it";

    pub fn only_used(self) -> bool {
        matches!(self, Self::Used | Self::UsedGpr | Self::UsedArg | Self::UsedGprArg)
    }

    pub fn only_general(self) -> bool {
        matches!(self, Self::UsedGpr | Self::UsedGprArg | Self::AllGpr | Self::AllGprArg)
    }

    pub fn only_arguments(self) -> bool {
        matches!(self, Self::UsedArg | Self::UsedGprArg | Self::AllArg | Self::AllGprArg)
    }
}

/// A function's own wishes, from its attributes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hardening {
    /// `zero_call_used_regs`, which takes the place of the option.
    pub zeroed_registers: Option<ZeroedRegisters>,
    /// `target("branch-protection=")`, likewise.
    pub branch_protection: Option<BranchProtection>,
    /// `force_align_arg_pointer`: its caller may have left the stack misaligned.
    pub realigns_stack: bool,
    /// `nocf_check`: only untracked branches reach it.
    pub is_untracked: bool,
}
