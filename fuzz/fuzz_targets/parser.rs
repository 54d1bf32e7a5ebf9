//! Parses and checks C, as `-fsyntax-only` does.

#![no_main]

use gantry_syntax::LanguageOptions;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    gantry_fuzz::with_preprocessor(input, |preprocessor, target| {
        gantry_syntax::parse(preprocessor, target, &LanguageOptions::default());
    });
});
