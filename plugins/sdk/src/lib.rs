//! Write Gantry optimizer passes in safe Rust.
//!
//! ```ignore
//! use gantry_plugin::*;
//!
//! fn double(f: &mut Function, _: &Module) {
//!     for inst in f.all_insts() {
//!         if let (Opcode::Imul, &[x, factor]) = (f.opcode(inst), f.args(inst))
//!             && f.int_constant(factor) == Some(2)
//!         {
//!             f.rewrite(inst).iadd(x, x);
//!             f.remark(inst, format_args!("turned a multiplication into an addition"));
//!         }
//!     }
//! }
//!
//! plugin!("double", |registry| {
//!     registry.add(Pass::function("double", "Turns x * 2 into x + x", double).parallel());
//!     registry.join("end", "double");
//! });
//! ```
//!
//! Reading a [`Function`] is plain array indexing, and each edit is one call to the host, which keeps the uses of
//! values and the predecessors of blocks right. A misuse, like a panic, stops the compiler with a message that names
//! the plugin, the pass and the function.

#![deny(missing_docs)]
#![allow(unsafe_code, reason = "this crate is the plugin's side of the C boundary")]

#[macro_use]
mod boundary;

mod analysis;
mod blocks;
mod builder;
mod counts;
mod edit;
mod function;
mod hooks;
mod map;
mod module;
mod names;
mod nests;
mod notes;
mod registry;
mod report;
mod source;
mod toolkit;
mod vectors;

pub use analysis::{Aliasing, Dominators, Loops};
pub use builder::Builder;
pub use counts::Frequencies;
pub use function::{Function, SignatureRef, opcode_name};
pub use gantry_plugin_abi::{
    Access, AccessType, Asm, AtomicOp, Block, CallConv, Callee, Constant, DataFlags, Edge, Effects, Extension, Facts,
    File, FloatCC, FunctionFlags, Handle, Handles, InlineSite, InlineSiteData, Inst, InstFlags, IntCC, Intrinsic,
    Linkage, Loop, MemFlags, ModuleFlags, ObjectKind, Op, Opcode, Overlap, Parameter, Place, Pointer, Position,
    Purpose, Relocation, RemarkKind, RestrictScope, Signature, Slot, SlotData, Symbol, SymbolFlags, SymbolInfo,
    SymbolKind, TlsModel, Trap, Type, Usage, Use, Value, Visibility,
};
pub use gantry_plugin_abi::{
    Annotatable, CType, CTypeKind, Declaration, DeclarationKind, HeldVariable, SourceFlags, StepKind,
};
pub use gantry_plugin_abi::{CallTarget, FunctionCounts};
pub use gantry_plugin_abi::{Cause, Counter, Distance, Factor, FactorKind, Sum, Term, TripCount};
pub use hooks::{Decision, has_hooks};
pub use map::Map;
pub use module::{Module, Symbols};
pub use names::instruction_name;
pub use nests::{Check, Dependence, Dependences, MemoryAccess, Obstacle};
pub use notes::{Argument, InFunction, InModule, Note};
pub use registry::{FunctionPass, Pass, Registry};
pub use report::{count, fail, remark, wants_remark};
pub use source::{AccessPath, CTypeInfo, DeclarationInfo, MemberInfo, PathStep};
pub use toolkit::*;
pub use vectors::VectorBytes;

#[doc(hidden)]
pub mod internal {
    pub use crate::analysis::{copy_loops, view_loops};
    pub use crate::boundary::{attach, enter};
    pub use gantry_plugin_abi::{Host, PluginInfo};
}

/// Makes this library a plugin, given its name and a function that fills in a [`Registry`].
#[macro_export]
macro_rules! plugin {
    ($name:literal, $register:expr) => {
        #[unsafe(no_mangle)]
        extern "C" fn gantry_plugin_entry(
            host: &'static $crate::internal::Host,
        ) -> *const $crate::internal::PluginInfo {
            $crate::internal::enter(host, $name, $register)
        }
    };
}
