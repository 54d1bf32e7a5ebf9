//! Hands what plugins ask for when they register to the front end.

use anyhow::{Result, ensure};
use gantry_host::{Annotatable as Places, Registry, SourceFlags, Spelling};
use gantry_preprocess::{Annotatable, Extension, Query, Registered, is_own_pragma};
use gantry_targets::Target;

const PLACES: [(Places, Annotatable); 6] = [
    (Places::FUNCTION, Annotatable::Function),
    (Places::VARIABLE, Annotatable::Variable),
    (Places::MEMBER, Annotatable::Member),
    (Places::TYPE, Annotatable::Type),
    (Places::LOOP, Annotatable::Loop),
    (Places::MODULE, Annotatable::Unit),
];

/// No program's meaning may depend on a plugin, so none can take a name that means something already.
pub fn gather(registry: &Registry, target: &Target) -> Result<(SourceFlags, Registered)> {
    let (mut facts, mut registered) = (SourceFlags::EMPTY, Registered::default());
    for (plugin, requests) in registry.requests() {
        facts |= requests.facts;
        for attribute @ Spelling { name, .. } in &requests.attributes {
            let is_own = gantry_syntax::answer_query(target, Query::Attribute, name) != 0;
            ensure!(!is_own, "the plugin {plugin} cannot register the attribute '{name}', which is Gantry's own");
            add(&mut registered.attributes, attribute);
        }
        for pragma @ Spelling { name, .. } in &requests.pragmas {
            ensure!(
                !is_own_pragma(name),
                "the plugin {plugin} cannot register '#pragma {name}', which is Gantry's own"
            );
            add(&mut registered.pragmas, pragma);
        }
    }
    Ok((facts, registered))
}

/// Plugins may share a name, which then goes wherever any of them allows.
fn add(known: &mut Vec<Extension>, Spelling { name, places }: &Spelling) {
    let index = known.iter().position(|other| other.name == *name).unwrap_or_else(|| {
        known.push(Extension { name: name.clone(), places: Vec::new() });
        known.len() - 1
    });
    for (flag, place) in PLACES {
        if places.contains(flag) && !known[index].places.contains(&place) {
            known[index].places.push(place);
        }
    }
}
