//! The options that can be checked only once the target is known.

use crate::options::Options;
use anyhow::{Context, Result, bail};
use gantry_targets::{Architecture, CpuFeatures, Target};

pub fn apply(options: &mut Options, target: &Target) -> Result<()> {
    let foreign = options.machine_specific.iter().find(|(_, takers)| !takers.contains(&target.architecture));
    if let Some((option, _)) = foreign {
        bail!("'{option}' is not supported for {}", target.triple);
    }
    let reservable = &target.processor.reservable_registers;
    if let Some(name) = options.lowering.fixed_registers.iter().find(|name| !reservable.contains(name)) {
        bail!("'-ffixed-{name}' is not supported; the choices are {}", reservable.join(", "));
    }

    let chosen = CpuFeatures::choose(target.architecture, &options.cpu);
    let mut features = chosen.with_context(|| format!("cannot compile for '{}'", options.cpu))?;
    let mut switches = options.cpu_switches.iter().filter(|switch| !target.processor.ignores(switch));
    switches.try_for_each(|switch| features.apply(switch))?;
    options.lowering.features = features;

    // Only RISC-V's assembler writes other code for another processor.
    let own = options.assembler_processor.as_deref().filter(|_| target.architecture == Architecture::Riscv64);
    let of_assembler = own.map(|name| CpuFeatures::of_processor(target.architecture, name)).transpose()?;
    options.assembler.features = of_assembler.or(Some(features));
    Ok(())
}
