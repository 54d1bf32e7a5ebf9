//! The module that the front end builds, plugins edit and the back ends compile.
//!
//! A function is ordinary Cranelift IR (CLIF). What CLIF cannot say travels beside it: operations as calls to
//! [`Intrinsic`]s, and everything else as [`facts`]. No workaround for Cranelift appears here: those are added
//! after the last plugin has run.

mod asm;
pub mod bindings;
mod body;
mod branch_protection;
mod closed;
pub mod counts;
mod data;
pub mod debug;
pub mod facts;
pub mod handlers;
mod hardening;
mod instruction;
mod intrinsic;
mod module;
pub mod notes;
pub mod numbers;
pub mod renumber;
pub mod source;
pub mod ssa;
mod symbol;
pub mod text;
mod verify;
pub mod visits;

pub use asm::{AsmId, AsmOperand, AsmRole, InlineAsm, check_immediate};
pub use body::{Body, Callee, TRAP_BUILTIN, TRAP_UNREACHABLE};
pub use branch_protection::BranchProtection;
pub use closed::{Intrinsic, Linkage, TlsModel, Visibility};
pub use data::{Chunk, Data, DataRelocation, Initializer, LabelDistance};
pub use facts::{File, InstFacts, InstFlags, Position};
pub use gantry_plugin_abi::{DataFlags, FunctionFlags, ModuleFlags, SymbolFlags};
pub use hardening::{Hardening, ZeroedRegisters};
pub use instruction::{Instruction, Modifiers};
pub use intrinsic::Effects;
pub use module::{Bodies, Module, allowed_by_both};
pub use symbol::{FunctionInfo, Home, Symbol, SymbolId, SymbolKind, SymbolTable};
pub use verify::verify_function;
