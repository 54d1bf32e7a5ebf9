use crate::options::spec::{Spec, checked, flag, harmless, refused, switch, text};
use crate::options::{AssemblerWarnings, Options, Query};
use anyhow::{Result, bail, ensure};
use gantry_machine::Syntax;
use gantry_syntax::tree::{TlsModel, Visibility};
use gantry_targets::{CpuFeatures, Relocation, Target};

pub const SPECS: &[Spec] = &[
    switch("-f[no-]PIC, -f[no-]pic", "Make code for a shared library", |o, on| relocate(o, on, Relocation::Pic)),
    switch("-f[no-]PIE, -f[no-]pie", "Make code for a program that loads anywhere (the default)", |o, on| {
        relocate(o, on, Relocation::Pie);
    }),
    switch("-f[no-]semantic-interposition", "With -fPIC, allow for a definition being replaced", |o, on| {
        o.lowering.semantic_interposition = on;
    }),
    checked("-fvisibility=<default|protected|hidden|internal>", "The visibility of definitions", set_visibility),
    checked("-ftls-model=<model>", "global-dynamic, local-dynamic, initial-exec or local-exec", set_tls_model),
    switch("-m[no-]red-zone", "Let leaf functions use memory below the stack pointer", |o, on| o.codegen.red_zone = on),
    switch("-f[no-]plt", "Call shared libraries' functions through the linker's stubs", |o, on| o.codegen.no_plt = !on),
    switch("-f[no-]zero-initialized-in-bss", "Put a variable that is initialized with zeros in .bss", |o, on| {
        o.lowering.zero_initialized_in_bss = on;
    }),
    switch("-f[no-]toplevel-reorder, -f[no-]unit-at-a-time", "Drop unused static variables, and move asm", |o, on| {
        o.language.no_reorder = !on;
    }),
    switch("-f[no-]function-sections", "Give each function a section", |o, on| o.codegen.function_sections = on),
    switch("-f[no-]data-sections", "Give each variable a section", |o, on| o.codegen.data_sections = on),
    text("-march=<processor>", "Use this processor's features, such as x86-64-v3 or native", |o, name| {
        o.processor = Some(name)
    }),
    checked("-mcpu=<processor>", "No effect. Code for the baseline runs on it", |_, name| {
        ensure!(!name.contains("+no"), "Gantry cannot leave out features of the baseline");
        Ok(())
    }),
    checked("-m<feature>", "Use a CPU feature, such as avx2, or with no- before it, do not", add_cpu_switch),
    checked("-masm=<att|intel>", "The syntax of -S and of inline assembly", set_syntax),
    flag("-g, -g1, -g2, -g3, -ggdb, -ggdb1, -ggdb2, -ggdb3, -gline-tables-only", "Write DWARF", |o| o.debug = true),
    flag("-gdwarf, -gdwarf-2, -gdwarf-3, -gdwarf-4, -gdwarf-5", "The same; Gantry chooses the version", |o| {
        o.debug = true
    }),
    flag("-g0, -ggdb0", "Write none", |o| o.debug = false),
    checked("-Wa,<options>", "Assembler options, set apart by commas", pass_to_assembler),
    checked("-Xassembler {option}", "One assembler option", pass_to_assembler),
    harmless(
        "-m64, -mcmodel=small, -mfpmath=sse, -mtune=<processor>, -m[no-]vzeroupper, -mno-stackrealign, \
         -m[no-]stack-arg-probe, -m[no-]accumulate-outgoing-args, -mprefer-vector-width=<bits>, -mtls-dialect=<dialect>, \
         -m[no-]omit-leaf-frame-pointer, -mieee-fp, -mhard-float, -m80387, -m128bit-long-double, -malign-double, \
         -m[no-]inline-all-stringops, -mpreferred-stack-boundary=4, -mstack-protector-guard=tls, -mindirect-branch=keep, \
         -mfunction-return=keep, -mwin32, -fno-keep-inline-dllexport, -freg-struct-return, -fno-split-stack, \
         -fno-non-call-exceptions, -fzero-call-used-regs=skip, -fstack-check=no, \
         -mcmodel=medany, -mcmodel=medlow",
        "The default, or tuning",
    ),
    harmless(
        "-f[no-]unwind-tables, -f[no-]asynchronous-unwind-tables, -f[no-]stack-clash-protection, -f[no-]ident, \
         -f[no-]verbose-asm, -frandom-seed=<text>, -f[no-]dwarf2-cfi-asm, -f[no-]addrsig, \
         -fvisibility-inlines-hidden, -f[no-]integrated-as, -fno-stack-check, -fno-sanitize<what>, -fcf-protection=none",
        "Gantry always writes unwind tables and probes large frames",
    ),
    harmless(
        "-f[no-]var-tracking<part>, -g[no-]record-gcc-switches, -f[no-]record-gcc-switches, -g[no-]strict-dwarf, -gz, \
         -gz=<method>, -g[no-]column-info, -gdwarf32, -gno-split-dwarf, -g[no-]pubnames, -ggnu-pubnames, \
         -g[no-]inline-points, -g[no-]variable-location-views, -f[no-]eliminate-unused-debug-<what>, \
         -f[no-]debug-types-section",
        "Debug information has one form",
    ),
    refused("-m32, -mx32, -m16", "Gantry makes 64-bit code only"),
    refused("-mstackrealign", "Gantry's functions need the 16-byte stack alignment that the ABI promises"),
    refused("-mcmodel=<model>", "Gantry has the small code model only"),
    refused(
        "-mfpmath=<unit>, -msoft-float, -mgeneral-regs-only, -mno-sse, -mno-sse2, -mno-80387",
        "Gantry's code needs SSE2",
    ),
    refused("-fsanitize<what>", "Gantry has no sanitizers"),
    refused(
        "-fcf-protection<kind>, -mindirect-branch<kind>, -mfunction-return=<kind>, -mretpoline, -fzero-call-used-regs=<which>, \
         -fhardened, -fstack-check<kind>",
        "Gantry does not provide this protection; it has -fstack-protector and _FORTIFY_SOURCE",
    ),
    refused("-gcodeview, -gstabs<kind>, -gsplit-dwarf", "Gantry writes DWARF into the object: use -g"),
];

fn relocate(options: &mut Options, on: bool, relocation: Relocation) {
    options.lowering.relocation = Some(if on { relocation } else { Relocation::Static });
}

fn set_visibility(options: &mut Options, name: &str) -> Result<()> {
    options.lowering.visibility = match name {
        "default" => Visibility::Default,
        "protected" => Visibility::Protected,
        "hidden" => Visibility::Hidden,
        "internal" => Visibility::Internal,
        _ => bail!("expected default, protected, hidden or internal"),
    };
    Ok(())
}

fn set_tls_model(options: &mut Options, name: &str) -> Result<()> {
    options.lowering.tls_model = match name {
        "global-dynamic" => TlsModel::GlobalDynamic,
        "local-dynamic" => TlsModel::LocalDynamic,
        "initial-exec" => TlsModel::InitialExec,
        "local-exec" => TlsModel::LocalExec,
        _ => bail!("expected global-dynamic, local-dynamic, initial-exec or local-exec"),
    };
    Ok(())
}

fn add_cpu_switch(options: &mut Options, switch: &str) -> Result<()> {
    // The target is not known yet.
    if let Err(unknown) = CpuFeatures::default().apply(switch)
        && !Target::all().any(|target| target.processor.ignores(switch))
    {
        return Err(unknown.into());
    }
    options.cpu_switches.push(switch.to_owned());
    Ok(())
}

fn set_syntax(options: &mut Options, name: &str) -> Result<()> {
    options.syntax = match name {
        "att" => Syntax::Att,
        "intel" => Syntax::Intel,
        _ => bail!("expected att or intel"),
    };
    Ok(())
}

fn pass_to_assembler(options: &mut Options, list: &str) -> Result<()> {
    /// Each stands for the options that start so.
    const HARMLESS: &str = "--noexecstack --64 -mrelax-relocations= --gdwarf --compress-debug-sections -g \
        -mbig-obj -mbranches-within-32B-boundaries -mx86-used-note=";
    let mut words = list.split(',');
    while let Some(word) = words.next() {
        match word.strip_prefix("-I") {
            Some("") => options.assembler.include_dirs.extend(words.next().map(Into::into)),
            Some(folder) => options.assembler.include_dirs.push(folder.into()),
            None if word == "-v" => options.names_assembler = true,
            None if word == "--version" => options.query = Some(Query::AssemblerVersion),
            None if word == "--fatal-warnings" => options.assembler_warnings = AssemblerWarnings::Fatal,
            None if word == "-W" || word == "--no-warn" => options.assembler_warnings = AssemblerWarnings::Hidden,
            None if HARMLESS.split_whitespace().any(|known| word.starts_with(known)) => {}
            None => bail!("the built-in assembler has no option '{word}'"),
        }
    }
    Ok(())
}
