//! The command line: options, stages, outputs and installing.

mod effects;
mod faults;
mod installing;
mod options;
mod outputs;
mod probes;
mod spec_files;
mod stages;
mod threads;

const HELLO: &str = "#include <stdio.h>\nint main(void) { puts(\"hello\"); }\n";
