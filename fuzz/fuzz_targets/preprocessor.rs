//! Preprocesses C, as `-E` does.

#![no_main]

use gantry_preprocess::PrintOptions;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    gantry_fuzz::with_preprocessor(input, |preprocessor, _| {
        preprocessor.print(PrintOptions::default());
    });
});
