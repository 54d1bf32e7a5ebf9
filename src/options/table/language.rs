use crate::options::Options;
use crate::options::spec::{Spec, checked, flag, harmless, not_for_c, refused, switch, text};
use anyhow::{Context, Result, ensure};
use gantry_preprocess::{Edition, Standard};

pub const SPECS: &[Spec] = &[
    checked(
        "-std=<standard>, --std=<standard>, --std {standard}",
        "c89, c99, c11, c17, c23, or gnu89 to gnu23; the default is gnu17",
        |o, name| {
            o.language.standard =
                Standard::parse(name).context("expected c89, c99, c11, c17, c23, or one of those with gnu for c")?;
            Ok(())
        },
    ),
    flag("-ansi, --ansi", "The same as -std=c89", |o| {
        o.language.standard = Standard { edition: Edition::C89, gnu: false }
    }),
    switch("-f[no-]signed-char", "Make char signed", |o, on| o.language.char_is_signed = Some(on)),
    switch("-f[no-]unsigned-char", "Make char unsigned", |o, on| o.language.char_is_signed = Some(!on)),
    switch("-f[no-]short-enums", "Give an enum its smallest type", |o, on| o.language.short_enums = on),
    switch("-f[no-]common", "Let the linker merge tentative definitions", |o, on| o.language.common = on),
    switch("-f[no-]gnu89-inline", "Use GNU C89's meaning of inline", |o, on| o.language.gnu89_inline = Some(on)),
    switch("-f[no-]freestanding", "Assume no C library", |o, on| o.language.freestanding = on),
    switch("-f[no-]hosted", "Assume a C library", |o, on| o.language.freestanding = !on),
    switch("-f[no-]builtin", "Know what the C library's functions do", |o, on| o.language.no_builtin = !on),
    text("-fno-builtin-<function>", "Assume nothing of this one", |o, name| o.language.no_builtins.push(name)),
    switch("-f[no-]asm", "Have asm and typeof as keywords", |o, on| o.language.no_asm = !on),
    switch("-f[no-]ms-extensions", "Allow Microsoft's extensions", |o, on| o.language.microsoft_extensions = Some(on)),
    switch("-m[no-]ms-bitfields", "Lay bit-fields out as Microsoft does", |o, on| {
        o.language.microsoft_bit_fields = Some(on)
    }),
    switch("-f[no-]pack-struct", "Pack every struct", |o, on| o.language.pack_struct = on.then_some(1)),
    checked("-fpack-struct=<bytes>", "Align no member more than this", pack_structs),
    switch("-f[no-]lax-vector-conversions", "Convert between vectors of one size", |o, on| {
        o.language.lax_vector_conversions = on;
    }),
    switch("-f[no-]single-precision-constant", "Make 1.0 a float", |o, on| o.language.single_precision_constant = on),
    switch("-f[no-]keep-inline-functions", "Emit unused static inline functions", |o, on| {
        o.language.keep_inline_functions = on;
    }),
    switch("-f[no-]openmp", "Obey OpenMP's directives, and link with libgomp", |o, on| o.language.openmp = on),
    switch("-f[no-]exceptions", "Run cleanups when the stack is unwound", |o, on| {
        o.language.exceptions = on;
    }),
    harmless("-fsigned-bitfields, -fno-unsigned-bitfields, -fno-plan9-extensions", "The default"),
    not_for_c(
        "-std=c++<year>, -std=gnu++<year>, -f[no-]rtti, -f[no-]threadsafe-statics, -f[no-]visibility-inlines-hidden, \
         -f[no-]coroutines, -f[no-]concepts, \
         -f[no-]nonansi-builtins, -f[no-]gnu-keywords, -f[no-]operator-names, -f[no-]elide-constructors, \
         -f[no-]enforce-eh-specs, -f[no-]implicit-templates, -f[no-]implement-inlines, -f[no-]use-cxa-atexit, \
         -f[no-]sized-deallocation, -f[no-]aligned-new, -f[no-]strict-enums, -ftemplate-<limit>, -fconstexpr-<limit>",
        "They are for C++, and get a warning",
    ),
    harmless("-f[no-]openmp-simd", "Its pragmas are only hints"),
    harmless("-fno-strict-volatile-bitfields", "A volatile bit-field is accessed through the bytes that hold it"),
    refused("-funsigned-bitfields, -fno-signed-bitfields", "declare the bit-fields unsigned"),
    refused("-fopenmp=<library>", "-fopenmp uses libgomp"),
    refused("-fopenacc", "Gantry has no OpenACC"),
];

fn pack_structs(options: &mut Options, bytes: &str) -> Result<()> {
    let bytes: u32 = bytes.parse()?;
    ensure!(bytes.is_power_of_two() && bytes <= 16, "expected 1, 2, 4, 8 or 16");
    options.language.pack_struct = Some(bytes);
    Ok(())
}
