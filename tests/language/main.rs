//! What C files with their own expectations cannot show: the facts that lowering records, and options whose
//! effect is a crash or is seen from another module.

mod control_flow;
mod exceptions;
mod facts;
mod folded_math;
mod machine_options;
mod protection;
mod symbol_versions;
mod unwind_init;
mod visibility;
