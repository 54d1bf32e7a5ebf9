//! What the pipeline and the command line choose.

use crate::error::Fault;
use gantry_ir::{BranchProtection, FunctionFlags, Position, ZeroedRegisters};
use gantry_targets::{Architecture, Target};
use std::borrow::Cow;
use std::path::PathBuf;

/// The default is what `-O0` wants.
#[derive(Clone, Debug)]
pub struct Options {
    pub allocator: Allocator,
    /// Improve Cranelift's output, for size or for speed.
    pub machine_passes: Option<Goal>,
    /// Keep the code symbolic, so that it can be printed as assembly.
    pub symbolic: bool,
    /// Mark instructions with their source positions. The code stays the same.
    pub line_marks: bool,
    /// 4 or 5.
    pub dwarf_version: u16,
    /// The directory of the compilation, as line tables name it.
    pub directory: String,
    /// `-masm=intel`: the syntax of inline assembly.
    pub intel_syntax: bool,
    /// Where `.include` and `.incbin` in inline assembly look.
    pub assembler_folders: Vec<PathBuf>,
    /// `-fno-omit-frame-pointer`. Without machine passes every function has one anyway.
    pub frame_pointers: bool,
    /// Whether a System V leaf function may keep data below the stack pointer.
    pub red_zone: bool,
    /// `-ffreestanding`: without PIC, no symbol is expected to be in a shared library.
    pub freestanding: bool,
    /// `-fno-plt`
    pub no_plt: bool,
    pub protection: Protection,
    /// `-mbranch-protection=`
    pub branch_protection: BranchProtection,
    /// `-mfix-cortex-a53-835769`
    pub separates_products: bool,
    /// `-mno-omit-leaf-frame-pointer`, where every function that calls has a frame record.
    pub leaf_frames: bool,
    /// `-fzero-call-used-regs=`
    pub zeroed_registers: ZeroedRegisters,
    /// `-mstackrealign`
    pub realigns_stack: bool,
    /// Whether a profile chooses the sections of functions.
    pub reorders_functions: bool,
    /// Whether the blocks that a profile never saw run go to a section of their own.
    pub splits_functions: bool,
    pub function_sections: bool,
    pub data_sections: bool,
    /// Check the legalized CLIF with Cranelift's verifier, and the machine code after each step.
    pub verify: bool,
}

/// The parts of Intel's CET that the code can run under.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Protection {
    /// Indirect branch tracking.
    pub branches: bool,
    /// The shadow stack.
    pub returns: bool,
}

impl Protection {
    pub const FULL: Protection = Protection { branches: true, returns: true };

    /// As both `__CET__` and the object's note have them.
    pub fn bits(self) -> u8 {
        u8::from(self.branches) | u8::from(self.returns) << 1
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Allocator {
    /// Cranelift's quickest, which keeps no value in a register from one block to the next.
    SinglePass,
    /// Cranelift's best.
    Backtracking,
    /// Gantry's own, which assigns the registers of Cranelift's output afresh, knowing how often each block runs.
    Greedy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    Speed,
    Size,
    /// Speed, as far as each statement keeps code of its own.
    Debugging,
}

impl Options {
    pub(crate) fn check(&self, target: &Target) -> Result<(), Fault> {
        let only_for_one = [
            ("-fcf-protection", self.protection != Protection::default(), Architecture::X86_64),
            ("-fzero-call-used-regs", self.zeroed_registers != ZeroedRegisters::Skip, Architecture::X86_64),
            ("-mstackrealign", self.realigns_stack, Architecture::X86_64),
            ("branch-protection", self.branch_protection != BranchProtection::default(), Architecture::Aarch64),
        ];
        match only_for_one.into_iter().find(|&(_, is_set, architecture)| is_set && target.architecture != architecture)
        {
            Some((name, ..)) => {
                Err(Fault::at(Position::default(), format!("'{name}' is not supported on {}", target.triple)))
            }
            None => Ok(()),
        }
    }

    /// What a function's code may rely on or must provide, and would lose in a file that differs in it.
    pub fn conventions(&self) -> impl PartialEq + use<> {
        (
            self.intel_syntax,
            self.red_zone,
            self.protection,
            self.branch_protection,
            self.zeroed_registers,
            self.realigns_stack,
            self.freestanding,
        )
    }

    /// With what the function's own flags ask for.
    pub(crate) fn of_function(&self, flags: FunctionFlags) -> Cow<'_, Options> {
        if !flags.intersects(FunctionFlags::FRAME_POINTER | FunctionFlags::UNOPTIMIZED) {
            return Cow::Borrowed(self);
        }
        let mut own = self.clone();
        own.frame_pointers |= flags.contains(FunctionFlags::FRAME_POINTER);
        if flags.contains(FunctionFlags::UNOPTIMIZED) {
            (own.allocator, own.machine_passes) = (Allocator::SinglePass, None);
        }
        Cow::Owned(own)
    }
}

impl Default for Options {
    fn default() -> Options {
        Options {
            allocator: Allocator::SinglePass,
            machine_passes: None,
            symbolic: false,
            line_marks: false,
            dwarf_version: 5,
            directory: String::new(),
            intel_syntax: false,
            assembler_folders: Vec::new(),
            frame_pointers: false,
            red_zone: true,
            freestanding: false,
            no_plt: false,
            protection: Protection::default(),
            branch_protection: BranchProtection::default(),
            separates_products: true,
            leaf_frames: false,
            zeroed_registers: ZeroedRegisters::Skip,
            realigns_stack: false,
            reorders_functions: true,
            splits_functions: true,
            function_sections: false,
            data_sections: false,
            verify: false,
        }
    }
}
