//! Everything between objects and a program that runs: finding the C library, the per-user cache, the runtime
//! helpers, and the link line.

pub mod cache;
mod embedded;
mod external;
mod gcc_libraries;
mod inspect;
mod kernel_headers;
mod library;
mod line;
mod link;
mod linkers;
mod request;
mod runtime;
mod sanitizers;
mod sysroot_libraries;
pub mod sysroots;
mod temporary;

pub use gantry_link_core::Linked;
pub use kernel_headers::{KERNEL_FOLDERS, KernelHeaders};
pub use library::{CLibrary, Origin};
pub use link::{link, link_command};
pub use linkers::{answer_question, run_linker};
pub use request::{Compile, Input, LinkRequest, Linker, OutputKind};
pub use runtime::libgcc;
pub use sanitizers::SanitizerRuntimes;
pub use temporary::Temporary;
