//! The linkers, the C libraries, the runtime and the companion tools, tested with objects from GCC, Clang and Gantry.

mod archives;
mod builtin;
mod cross;
mod dlls;
mod dump;
mod elf;
mod errors;
mod gnu_ld;
mod musl;
mod pe;
mod pe_directives;
mod ports;
mod programs;
mod resources;
mod support;
mod sysroots;
mod tools;
mod whole_program;
mod windows_sysroots;
