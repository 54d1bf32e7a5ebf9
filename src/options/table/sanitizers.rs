use crate::options::Options;
use crate::options::spec::{Spec, checked, flag, harmless, refused, switch};
use anyhow::{Context, Result, bail, ensure};
use gantry_syntax::tree::Sanitizers;

pub const SPECS: &[Spec] = &[
    checked(
        "-fsanitize=<checks>",
        "Check at run time: address, leak, undefined, or parts such as shift,bounds",
        enable,
    ),
    checked("-fno-sanitize=<checks|all>", "Leave these out", |o, list| {
        o.lowering.sanitizing.enabled -= checks(list)?;
        Ok(())
    }),
    checked("-fsanitize-recover=<checks|all>", "Go on after these reports; the default for undefined", |o, list| {
        ensure!(!list.split(',').any(|name| name == "unreachable"), "no program can go on after 'unreachable'");
        o.lowering.sanitizing.recovering |= checks(list)? - Sanitizers::UNREACHABLE;
        Ok(())
    }),
    checked("-fno-sanitize-recover=<checks|all>", "Stop at the first of them", |o, list| {
        o.lowering.sanitizing.recovering -= checks(list)?;
        Ok(())
    }),
    switch("-f[no-]sanitize-recover", "The same for all undefined behaviour", |o, on| {
        o.lowering.sanitizing.recovering.set(Sanitizers::OF_UNDEFINED_BEHAVIOUR - Sanitizers::UNREACHABLE, on);
    }),
    checked("-fsanitize-trap=<checks|all>", "Trap in place of these reports, with no runtime", |o, list| {
        ensure!(!list.split(',').any(|name| name == "address"), "only checks of undefined behaviour can trap");
        o.lowering.sanitizing.trapping |= checks(list)?;
        Ok(())
    }),
    checked("-fno-sanitize-trap=<checks|all>", "Report these", |o, list| {
        o.lowering.sanitizing.trapping -= checks(list)?;
        Ok(())
    }),
    switch("-f[no-]sanitize-trap, -f[no-]sanitize-undefined-trap-on-error", "The same for all of them", |o, on| {
        o.lowering.sanitizing.trapping.set(Sanitizers::all(), on);
    }),
    switch("-f[no-]sanitize-address-use-after-scope", "Find uses of a variable after its block", |o, on| {
        o.lowering.sanitizing.follows_scopes = on;
    }),
    flag("-static-libasan", "Link libasan into the program", |o| o.link.sanitizers.has_static_address = true),
    flag("-static-liblsan", "The same for liblsan", |o| o.link.sanitizers.has_static_leak = true),
    harmless("-static-libubsan, -fno-sanitize-coverage=<kinds>", "The default"),
    refused("-fsanitize-coverage=<kinds>", "a plugin can add such calls"),
    refused("-fsanitize-sections=<names>", "objects in named sections are not guarded"),
    refused("-fasan-shadow-offset=<address>", "Gantry has no sanitizer for kernels"),
];

fn enable(options: &mut Options, list: &str) -> Result<()> {
    for name in list.split(',') {
        ensure!(!list.is_empty() && name != "all", "name the checks, as in -fsanitize=address,undefined");
        if Sanitizers::UNSUPPORTED.contains(&name) {
            bail!("not supported: Gantry has no '{name}' sanitizer, but 'address', 'leak' and 'undefined'");
        }
    }
    options.lowering.sanitizing.enabled |= checks(list)?;
    Ok(())
}

fn checks(list: &str) -> Result<Sanitizers> {
    let named = |name| Sanitizers::named(name).with_context(|| format!("there is no sanitizer '{name}'"));
    list.split(',').filter(|name| !name.is_empty()).map(named).collect()
}

/// Takes the value of a `--param`, if that switches off or on a part of `-fsanitize=address`.
pub fn set_parameter(options: &mut Options, setting: &str) {
    let Some((name, value)) = setting.split_once('=') else { return };
    let option = match name {
        "asan-stack" => "stack",
        "asan-globals" => "globals",
        "asan-instrument-allocas" => "allocas",
        "asan-instrument-reads" => "reads",
        "asan-instrument-writes" => "writes",
        "asan-use-after-return" => "returns",
        _ => return,
    };
    options.address_settings.push((option, value != "0"));
}
