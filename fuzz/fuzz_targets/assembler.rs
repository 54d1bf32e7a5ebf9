//! Assembles text, and lays it out as an object.

#![no_main]

use gantry_assembler::{Options, assemble};
use gantry_fuzz::{mentions, on_big_stack, target_for};
use gantry_targets::Backend;

/// A file's name needs quotes, and substitution can spell any directive.
fn might_read_a_file(input: &[u8]) -> bool {
    input.contains(&b'"') && mentions(input, &["include", "incbin", "macro", "irp"])
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if might_read_a_file(input) {
        return;
    }
    on_big_stack(|| {
        let target = target_for(input);
        let Ok(object) = assemble("input.s", input, target, &Options::default()) else { return };
        let _ = match target.backend {
            Backend::Elf => gantry_elf::write(object),
            Backend::Coff => gantry_coff::write(object),
        };
    });
});
