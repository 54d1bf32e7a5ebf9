//! Which of a link's objects their modules can stand for. `O` and `S` are a linker's numbers of objects and symbols.

use super::Stored;
use crate::messages::Origin;
use crate::store::Store;
use anyhow::{Result, anyhow, ensure};

/// What the optimizer must know of an object that has been read.
pub struct Loaded<'a, O, S> {
    pub object: O,
    pub origin: Origin<'a>,
    pub data: &'a [u8],
    /// The contents of the section that holds its module.
    pub module: Option<&'a [u8]>,
    /// All that it defines or refers to.
    pub symbols: Vec<S>,
}

/// An object whose module can stand for it.
pub struct Carrier<'a, O, S> {
    pub object: O,
    pub stored: Stored<'a>,
    pub globals: Vec<S>,
}

/// Adds to `needed` what the other objects name.
pub fn find_carriers<'a, O, S>(
    all: Vec<Loaded<'a, O, S>>,
    optimizes: bool,
    is_global: impl Fn(&S) -> bool,
    needed: &mut impl Extend<S>,
) -> Result<Vec<Carrier<'a, O, S>>> {
    let mut carriers = Vec::new();
    for Loaded { object, origin, data, module, mut symbols } in all {
        symbols.retain(&is_global);
        match module.map(|section| usable_module(origin, data, section, optimizes)).transpose()?.flatten() {
            Some(stored) => carriers.push(Carrier { object, stored, globals: symbols }),
            None => needed.extend(symbols),
        }
    }
    Ok(carriers)
}

/// A carrier, with the object that is to take its place.
pub type Replacement<'a, O, S> = (Carrier<'a, O, S>, &'a [u8]);

/// `objects` is the optimizer's answer. Adds to `needed` what the carriers name that keep their own code.
pub fn replacements<'a, O, S>(
    carriers: Vec<Carrier<'a, O, S>>,
    objects: Vec<Option<Vec<u8>>>,
    store: &'a Store,
    needed: &mut impl Extend<S>,
) -> Vec<Replacement<'a, O, S>> {
    let mut replacements = Vec::new();
    for (carrier, object) in carriers.into_iter().zip(objects) {
        match object {
            Some(bytes) => replacements.push((carrier, store.keep(bytes))),
            None => needed.extend(carrier.globals),
        }
    }
    replacements
}

/// The module to link in an object's place.
fn usable_module<'a>(origin: Origin, object: &[u8], section: &'a [u8], optimizes: bool) -> Result<Option<Stored<'a>>> {
    if !optimizes {
        let is_slim = Stored::read(section).is_ok_and(|stored| stored.is_slim);
        ensure!(!is_slim, "'{origin}' was compiled with -fno-fat-lto-objects, so it cannot be linked with -fno-lto");
        return Ok(None);
    }
    let stored = Stored::read(section).map_err(|fault| anyhow!("the -flto module in '{origin}' {fault}"))?;
    if stored.describes(object) {
        return Ok(Some(stored));
    }
    ensure!(
        !stored.is_slim,
        "another tool has changed '{origin}', which holds no machine code; compile it with -ffat-lto-objects"
    );
    Ok(None)
}
