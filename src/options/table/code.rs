use super::assembler::pass_to_assembler;
use crate::options::Options;
use crate::options::spec::{Spec, checked, flag, harmless, refused, switch, text};
use anyhow::{Context, Result, bail, ensure};
use gantry_codegen::Protection;
use gantry_ir::ZeroedRegisters;
use gantry_machine::Syntax;
use gantry_syntax::tree::{TlsModel, Visibility};
use gantry_targets::Architecture::{Aarch64, Riscv64, X86_64};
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
    switch("-m[no-]red-zone", "Let leaf functions use memory below the stack pointer", |o, on| o.codegen.red_zone = on)
        .only_for(&[X86_64]),
    switch("-f[no-]plt", "Call shared libraries' functions through the linker's stubs", |o, on| o.codegen.no_plt = !on),
    flag("-fcf-protection", "Make code for Intel's CET: the same as -fcf-protection=full", |o| {
        o.codegen.protection = Protection::FULL
    }),
    checked("-fcf-protection=<full|branch|return|none>", "Protect indirect branches, returns or both", protect_control),
    checked(
        "-mbranch-protection=<standard|bti|pac-ret[+leaf][+b-key]|none>",
        "On AArch64, mark the targets of indirect branches, sign return addresses, or with + both",
        protect_branches,
    )
    .only_for(&[Aarch64]),
    checked("-msign-return-address=<none|non-leaf|all>", "On AArch64, the older spelling of pac-ret", sign_returns)
        .only_for(&[Aarch64]),
    switch("-m[no-]fix-cortex-a53-835769", "Keep a multiply-add apart from a memory access (the default)", |o, on| {
        o.codegen.separates_products = on
    })
    .only_for(&[Aarch64]),
    switch("-m[no-]omit-leaf-frame-pointer", "Let a function that calls none have no frame record", |o, on| {
        o.codegen.leaf_frames = !on
    }),
    checked(
        "-fzero-call-used-regs=<which>",
        "Clear registers before each return, such as used-gpr or all",
        |o, name| {
            o.codegen.zeroed_registers =
                name.parse().ok().with_context(|| format!("expected {}", ZeroedRegisters::CHOICES))?;
            Ok(())
        },
    ),
    text("-ffixed-<register>", "Leave alone a register that calls preserve, or AArch64's x18", |o, name| {
        o.lowering.fixed_registers.push(name)
    }),
    switch("-m[no-]stackrealign", "Let callers leave the stack misaligned", |o, on| o.codegen.realigns_stack = on),
    switch("-f[no-]zero-initialized-in-bss", "Put a variable that is initialized with zeros in .bss", |o, on| {
        o.lowering.zero_initialized_in_bss = on;
    }),
    switch("-f[no-]toplevel-reorder, -f[no-]unit-at-a-time", "Drop unused static variables, and move asm", |o, on| {
        o.language.no_reorder = !on;
    }),
    switch("-f[no-]reorder-functions", "By a profile, gather hot functions, and those that never ran", |o, on| {
        o.codegen.reorders_functions = on
    }),
    switch("-f[no-]reorder-blocks-and-partition", "Move blocks that never ran out of their functions", |o, on| {
        o.codegen.splits_functions = on
    }),
    switch("-f[no-]function-sections", "Give each function a section", |o, on| o.codegen.function_sections = on),
    switch("-f[no-]data-sections", "Give each variable a section", |o, on| o.codegen.data_sections = on),
    text("-march=<processor>", "Use its features: x86-64-v3, armv8.2-a+dotprod, rv64gc_zbb, native", |o, name| {
        o.cpu.arch = Some(name)
    }),
    text("-mcpu=<processor>", "On AArch64 and RISC-V, use its features unless -march= is given", |o, name| {
        o.cpu.cpu = Some(name)
    }),
    harmless("-mtune=<processor>", "Gantry has one tuning for each target"),
    checked("-m<feature>", "On x86-64, use a CPU feature, such as avx2, or with no- before it, do not", add_cpu_switch)
        .only_for(&[X86_64]),
    checked(
        "-mprefer-vector-width=<128|256|512|none>",
        "The widest vectors that the optimizer makes",
        set_vector_width,
    )
    .only_for(&[X86_64]),
    checked("-masm=<att|intel>", "The syntax of -S and of inline assembly", set_syntax).only_for(&[X86_64]),
    checked("-Wa,<options>", "Assembler options, set apart by commas", pass_to_assembler),
    checked("-Xassembler {option}", "One assembler option", pass_to_assembler),
    harmless(
        "-mglibc, -fno-keep-inline-dllexport, -freg-struct-return, -fno-split-stack, -fno-non-call-exceptions, \
         -fstack-check=no, -fno-leading-underscore, -fno-pcc-struct-return, -f[no-]gnu-unique, -f[no-]check-new",
        "The default",
    ),
    harmless(
        "-m64, -mfpmath=sse, -m[no-]vzeroupper, -m[no-]stack-arg-probe, -m[no-]accumulate-outgoing-args, \
         -mtls-dialect=gnu, -mtls-dialect=gnu2, -mieee-fp, -mhard-float, -m80387, -m128bit-long-double, -malign-double, \
         -m[no-]inline-all-stringops, -mstack-protector-guard=tls, -mindirect-branch=keep, -mfunction-return=keep, -mwin32, \
         -m[no-]align-stringops, -m[no-]push-args, -m[no-]fancy-math-387, -m[no-]8bit-idiv, -m[no-]stv, \
         -m[no-]avx256-split-unaligned-<access>, -m[no-]inline-stringops-dynamically, -mstringop-strategy=<kind>, \
         -mincoming-stack-boundary=4, -m[no-]recip, -mtls-direct-seg-refs",
        "On x86-64, the default, or tuning",
    )
    .only_for(&[X86_64]),
    harmless(
        "-mabi=lp64, -m[no-]outline-atomics, -mtls-dialect=desc, -mtls-dialect=trad, -mtls-size=12, -mtls-size=24, \
         -mtls-size=32, -mtls-size=48, -m[no-]fix-cortex-a53-843419, -m[no-]low-precision-<operation>, \
         -mpc-relative-literal-loads, -mharden-sls=none, -mno-track-speculation, -msve-vector-bits=<bits>, -moverride=<tuning>",
        "On AArch64, the default, or tuning",
    )
    .only_for(&[Aarch64]),
    harmless(
        "-mabi=lp64d, -mcmodel=medany, -mcmodel=medlow, -m[no-]relax, -m[no-]save-restore, -msmall-data-limit=<bytes>, \
         -m[no-]explicit-relocs, -m[no-]shorten-memrefs, -m[no-]plt, -m[no-]riscv-attribute, -malign-data=<rule>, -mdiv, \
         -mfdiv, -misa-spec=<version>",
        "On RISC-V, the default, or tuning",
    )
    .only_for(&[Riscv64]),
    harmless("-mcmodel=small", "On x86-64 and AArch64, the default")
        .only_for(&[X86_64, Aarch64]),
    harmless("-mpreferred-stack-boundary=4, -mbranch-cost=<cost>", "On x86-64 and RISC-V, the default, or tuning")
        .only_for(&[X86_64, Riscv64]),
    harmless("-mlittle-endian, -mno-strict-align, -mstack-protector-guard=global", "On AArch64 and RISC-V, the default")
        .only_for(&[Aarch64, Riscv64]),
    harmless(
        "-f[no-]unwind-tables, -f[no-]asynchronous-unwind-tables, -f[no-]stack-clash-protection, -f[no-]ident, \
         -f[no-]verbose-asm, -frandom-seed=<text>, -f[no-]dwarf2-cfi-asm, -f[no-]addrsig, \
         -f[no-]integrated-as, -fno-stack-check",
        "Gantry always writes unwind tables and probes large frames",
    ),
    refused("-m32, -mx32, -m16", "Gantry makes 64-bit code only"),
    refused("-mcmodel=<model>", "Gantry has the small code model only"),
    refused("-mabi=<abi>, -mbig-endian", "Gantry has the usual ABI of each target only"),
    refused("-mfpmath=<unit>, -mno-sse, -mno-sse2, -mno-80387", "Gantry's code needs SSE2"),
    refused("-msoft-float, -mgeneral-regs-only", "Gantry's code needs the floating-point and vector registers"),
    refused("-mstrict-align", "Gantry's code may access memory that is not aligned"),
    refused("-mno-div, -mno-fdiv, -mno-pc-relative-literal-loads", "Gantry's code needs these instructions"),
    refused(
        "-mindirect-branch<kind>, -mfunction-return=<kind>, -mretpoline, -mharden-sls=<scope>, -mtrack-speculation, \
         -mstack-protector-guard<place>, -fhardened, -fstack-check<kind>",
        "Gantry does not provide this protection; it has -fcf-protection, -fstack-protector and _FORTIFY_SOURCE",
    ),
];

fn relocate(options: &mut Options, on: bool, relocation: Relocation) {
    options.lowering.relocation = Some(if on { relocation } else { Relocation::Static });
}

fn protect_control(options: &mut Options, name: &str) -> Result<()> {
    options.codegen.protection = match name {
        "full" => Protection::FULL,
        "branch" => Protection { branches: true, returns: false },
        "return" => Protection { branches: false, returns: true },
        "none" | "check" => Protection::default(),
        _ => bail!("expected full, branch, return or none"),
    };
    Ok(())
}

fn protect_branches(options: &mut Options, names: &str) -> Result<()> {
    options.codegen.branch_protection = names.parse().map_err(anyhow::Error::msg)?;
    Ok(())
}

fn sign_returns(options: &mut Options, scope: &str) -> Result<()> {
    ensure!(matches!(scope, "none" | "non-leaf" | "all"), "expected none, non-leaf or all");
    let protection = &mut options.codegen.branch_protection;
    (protection.signs_returns, protection.signs_in_leaves) = (scope != "none", scope == "all");
    Ok(())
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

fn set_vector_width(options: &mut Options, bits: &str) -> Result<()> {
    options.lowering.preferred_vector_bits = match bits {
        "128" => 128,
        "256" => 256,
        "512" | "none" => 512,
        _ => bail!("expected 128, 256, 512 or none"),
    };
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
