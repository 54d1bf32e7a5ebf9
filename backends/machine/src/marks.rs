//! Items that take no room, and describe the code around them to unwinders and debuggers.

use crate::Expr;
use iced_x86::Register;

/// A `.cfi_*` directive. It follows the instruction whose effect it describes. Registers are numbered by
/// [`dwarf_register`], or by the ABI of another architecture. At `Start` the canonical frame address (CFA) is
/// what it is on entry: `rsp + 8` on x86-64, and the stack pointer elsewhere.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cfi {
    Start,
    /// `Start`, with no rule for the CFA or the return address.
    StartSimple,
    End,
    DefCfa(u16, i32),
    DefCfaRegister(u16),
    DefCfaOffset(i32),
    AdjustCfaOffset(i32),
    /// The register is saved at this offset from the CFA.
    Offset(u16, i32),
    /// The register is saved at this offset from the register that defines the CFA.
    RelOffset(u16, i32),
    ValOffset(u16, i32),
    /// The first register is saved in the second.
    Register(u16, u16),
    Restore(u16),
    Undefined(u16),
    SameValue(u16),
    RememberState,
    RestoreState,
    ReturnColumn(u16),
    SignalFrame,
    /// AArch64: the return address is signed with the second key.
    BKeyFrame,
    /// With its `DW_EH_PE_*` encoding.
    Personality(u8, Expr),
    Lsda(u8, Expr),
    Escape(Box<[u8]>),
}

/// A `.seh_*` directive, for COFF. It follows the instruction whose effect it describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seh {
    /// Follows the definition of the function that it names.
    Start(crate::SymbolId),
    End,
    PushRegister(Register),
    /// The register now holds `rsp` plus this multiple of 16, at most 240.
    SetFrame(Register, u32),
    Allocate(u32),
    /// A general or `xmm` register is saved this far above the frame's base: the `rsp` of `SetFrame` if there is
    /// one, and otherwise that at the end of the prologue.
    Save(Register, u32),
    /// The processor pushed an interrupt frame, with an error code or without.
    PushFrame(bool),
    EndPrologue,
    Handler {
        routine: crate::SymbolId,
        on_exception: bool,
        on_unwind: bool,
    },
    /// In `.xdata`, between this many bytes of room for the unwind information and the handler's own data.
    HandlerData(u16),
}

/// The System V number of a 64-bit general register, an `xmm` register or `rip`.
pub fn dwarf_register(register: Register) -> Option<u16> {
    const GENERAL: [u16; 8] = [0, 2, 1, 3, 7, 6, 4, 5];
    let number = register.number() as u16;
    match register {
        Register::RIP => Some(16),
        _ if register.is_gpr64() => Some(GENERAL.get(usize::from(number)).copied().unwrap_or(number)),
        _ if register.is_xmm() => Some(if number < 16 { 17 + number } else { 51 + number }),
        _ => None,
    }
}

/// A `.loc` directive: the source position of the instructions that follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineMark {
    /// An index into [`crate::Object::files`].
    pub file: u32,
    pub line: u32,
    pub column: u32,
    pub flags: LineFlags,
    pub discriminator: u32,
    /// The inlined call that the code belongs to, counted from 1 in its function; 0 for the function's own code.
    pub site: u32,
    /// Receives the number of earlier marks at this address.
    pub view: Option<crate::SymbolId>,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct LineFlags: u8 {
        /// A good place for a breakpoint.
        const STATEMENT = 1 << 0;
        const PROLOGUE_END = 1 << 1;
        const EPILOGUE_BEGIN = 1 << 2;
        const BASIC_BLOCK = 1 << 3;
        /// Views count from zero again here.
        const FIRST_VIEW = 1 << 4;
    }
}

impl LineFlags {
    /// The flags that `.loc` sets with one word.
    pub const WORDS: [(&str, LineFlags); 3] = [
        ("prologue_end", LineFlags::PROLOGUE_END),
        ("epilogue_begin", LineFlags::EPILOGUE_BEGIN),
        ("basic_block", LineFlags::BASIC_BLOCK),
    ];
}

impl LineMark {
    pub fn new(file: u32, line: u32, column: u32) -> LineMark {
        LineMark { file, line, column, flags: LineFlags::STATEMENT, discriminator: 0, site: 0, view: None }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceFile {
    /// Empty where the name is absolute, or relative to the directory of file 0.
    pub directory: String,
    pub name: String,
}
