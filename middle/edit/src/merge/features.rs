//! CPU features, which a merged module's functions keep from their own files.

use gantry_ir::Module;

/// Gives the features that all the modules have. Each function gets the rest of its own module's.
pub(super) fn hand_to_functions(modules: &mut [Module]) -> Vec<String> {
    let mut common = modules.first().map(|first| first.features.clone()).unwrap_or_default();
    common.retain(|feature| modules.iter().all(|module| module.features.contains(feature)));
    for module in modules {
        module.features.retain(|feature| !common.contains(feature));
        if module.features.is_empty() {
            continue;
        }
        for (id, _) in module.bodies.iter() {
            if let Some(function) = module.symbols[id].function_mut() {
                add(&mut function.features, &module.features);
            }
        }
    }
    common
}

fn add(own: &mut Vec<String>, extra: &[String]) {
    for feature in extra {
        match own.iter().position(|switch| switch.strip_prefix("no-") == Some(feature)) {
            Some(removal) => drop(own.remove(removal)),
            None => own.insert(0, feature.clone()),
        }
    }
}
