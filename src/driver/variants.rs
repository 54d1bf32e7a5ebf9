//! Gives the `optimize` attributes and pragmas of a file their meaning, through the option table.

use super::session::share_settings;
use crate::options::{Level, Options};
use anyhow::Result;
use gantry_ir::FunctionFlags;
use gantry_lower::Variants;
use gantry_source::{Context, Location, Warning};
use gantry_syntax::TranslationUnit;

const ATTRIBUTES: Warning = Warning::on("attributes", &[]);

/// A faulty list is reported at the first function that has it.
pub fn resolve(unit: &TranslationUnit, options: &Options, context: &mut Context) -> Result<Variants> {
    let mut variants = Variants::new();
    for global in unit.globals.values() {
        let list = global.optimize_options();
        if !list.is_empty() && !variants.contains_key(list) {
            variants.insert(list.to_vec(), variant(list, options.clone(), global.location, context)?);
        }
    }
    Ok(variants)
}

fn variant(list: &[String], mut own: Options, at: Location, context: &mut Context) -> Result<gantry_lower::Options> {
    for option in list {
        match own.add_for_function(option) {
            Ok(true) => {}
            Ok(false) => context.warn(&ATTRIBUTES, at, format!("ignoring '{option}', which 'optimize' cannot choose")),
            Err(error) => context.error(at, format!("in 'optimize': {error:#}")),
        }
    }
    share_settings(&mut own)?;
    let chooses_level = list.iter().any(|option| option.starts_with("-O"));
    own.lowering.function_flags.set(FunctionFlags::UNOPTIMIZED, chooses_level && own.level == Level::O0);
    Ok(own.lowering)
}
