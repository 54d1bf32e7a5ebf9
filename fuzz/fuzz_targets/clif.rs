//! Reads a module's text, and prints what it accepts.

#![no_main]

use gantry_ir::text::{read_module, write_module};

fn read_and_print(input: &[u8]) {
    if let Some(module) = str::from_utf8(input).ok().and_then(|text| read_module(text).ok()) {
        write_module(&module);
    }
}

libfuzzer_sys::fuzz_target!(
    // The reader turns Cranelift's panics into errors, and libFuzzer's hook would abort first. Others still abort.
    init: drop(std::panic::take_hook()),
    |input: &[u8]| gantry_fuzz::on_big_stack(|| read_and_print(input))
);
