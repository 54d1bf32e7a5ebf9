//! What `-fsanitize=` means for each stage, and the guarantee that no check is lost between them.

use crate::options::Options;
use anyhow::{Result, bail, ensure};
use gantry_ir::{Module, SymbolFlags};
use gantry_preprocess::{Edition, MacroOption};
use gantry_syntax::tree::Sanitizers;
use gantry_targets::Target;

/// The only one for which the layout of libasan's shadow memory is known, and libasan exists.
const ADDRESS_TARGET: &str = "x86_64-unknown-linux-gnu";
const PASS: &str = "sanitize-address";
const POINT: &str = "sanitize";

pub fn apply(options: &mut Options, target: &Target) -> Result<()> {
    let sanitizing = &mut options.lowering.sanitizing;
    if options.language.standard.edition < Edition::C99 {
        sanitizing.enabled -= Sanitizers::SHIFT_BASE;
    }
    let (sanitizing, runtimes) = (*sanitizing, &mut options.link.sanitizers);
    let enabled = sanitizing.enabled;
    runtimes.undefined = (enabled - sanitizing.trapping).intersects(Sanitizers::OF_UNDEFINED_BEHAVIOUR);
    (runtimes.address, runtimes.leak) = (enabled.contains(Sanitizers::ADDRESS), enabled.contains(Sanitizers::LEAK));
    options.language.sanitizers = enabled;
    if enabled.intersects(Sanitizers::NULL | Sanitizers::NONNULL_ATTRIBUTE | Sanitizers::RETURNS_NONNULL_ATTRIBUTE) {
        options.lowering.delete_null_pointer_checks = false;
    }
    if runtimes.address || runtimes.leak {
        let name = if runtimes.address { "address" } else { "leak" };
        let triple = &target.triple;
        ensure!(
            triple == ADDRESS_TARGET,
            "'-fsanitize={name}' is not supported for {triple}, only for {ADDRESS_TARGET}"
        );
    }
    if runtimes.address {
        options.preprocess.macros.insert(0, MacroOption::Define("__SANITIZE_ADDRESS__".to_owned()));
        let own = [("scopes", sanitizing.follows_scopes)];
        let settings = own.iter().chain(&options.address_settings).map(|(name, is_on)| format!("{name}={is_on}"));
        options.passes.joins.push((POINT, format!("{PASS}({})", settings.collect::<Vec<_>>().join(", "))));
    }
    Ok(())
}

fn waiting_symbol(module: &Module) -> Option<&str> {
    let is_waiting =
        |&id: &_| module.symbols[id].flags.contains(SymbolFlags::NEEDS_ADDRESS_CHECKS) && module.is_defined(id);
    module.symbols.ids().find(is_waiting).map(|id| module.symbols[id].name())
}

/// For a module that is about to become machine code.
pub fn require_checks(module: &Module, options: &Options) -> Result<()> {
    let Some(name) = waiting_symbol(module) else { return Ok(()) };
    if !options.link.sanitizers.address {
        bail!("'{name}' was compiled with '-fsanitize=address' and still lacks its checks; give that option here too");
    }
    bail!(
        "'-fsanitize=address' needs the pass '{PASS}', which has not run on '{name}': give the pipeline the extension \
         point '@{POINT}', as in '--passes=@{POINT},...'"
    )
}

/// For a stored module.
pub fn require_request(module: &Module, name: &str, options: &Options) -> Result<()> {
    let has_code = module.bodies.iter().next().is_some();
    let is_prepared = waiting_symbol(module).is_some() || module.symbols.find("__asan_init").is_some();
    let is_lost = options.link.sanitizers.address && has_code && !is_prepared;
    ensure!(!is_lost, "'{name}' was written without '-fsanitize=address', which takes effect when a module is written");
    Ok(())
}
