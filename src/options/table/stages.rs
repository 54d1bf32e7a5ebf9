use crate::options::spec::{Spec, checked, flag, harmless, path, text};
use crate::options::{Language, SaveTemps, Stage};
use anyhow::{Result, bail};

pub const SPECS: &[Spec] = &[
    flag("-E, --preprocess", "Stop after preprocessing", |o| o.stop_at(Stage::Preprocess)),
    flag("-fsyntax-only", "Check the source and write nothing", |o| o.stop_at(Stage::Check)),
    checked("--emit=<clif|asm|obj>", "Stop at this form; clif is the module after its passes", |o, form| {
        emitted_stage(form).map(|stage| o.stop_at(stage))
    }),
    flag("-S, --assemble", "Stop at assembly", |o| o.stop_at(Stage::Assembly)),
    flag("-c, --compile", "Stop at an object file", |o| o.stop_at(Stage::Object)),
    path("-o <file>, --output=<file>, --output {file}", "Write the output here; - is standard output", |o, file| {
        o.output = Some(file)
    }),
    checked("-x <language>", "Take the following inputs as this language", |o, name| {
        Language::named(name).map(|language| o.forced_language = language)
    }),
    flag("-save-temps, --save-temps, -save-temps=obj", "Keep each stage's file beside the output", |o| {
        o.save_temps = Some(SaveTemps::BesideOutput);
    }),
    flag("-save-temps=cwd", "Keep them in the working folder", |o| o.save_temps = Some(SaveTemps::WorkingFolder)),
    text("--target=<triple>, --target {triple}, -target {triple}", "Compile for this target", |o, triple| {
        o.target = Some(triple);
    }),
    path("--sysroot=<folder|builtin>, --sysroot {folder}", "Use the C library in this folder", |o, folder| {
        o.sysroot = Some(folder);
    }),
    path("-specs=<file>, --specs=<file>, -specs {file}", "Add the options that this GCC spec file adds", |o, file| {
        o.spec_files.push(file)
    }),
    flag("-v, --verbose", "Show the target, the C library, the search paths and each step", |o| o.verbose = true),
    flag("-###", "Show the steps without taking them", |o| o.dry_run = true),
    harmless("-pipe, --pipe, -no-canonical-prefixes, -no-integrated-cpp, -pass-exit-codes", "Gantry is one process"),
];

fn emitted_stage(form: &str) -> Result<Stage> {
    match form {
        "clif" => Ok(Stage::Clif),
        "asm" => Ok(Stage::Assembly),
        "obj" => Ok(Stage::Object),
        _ => bail!("expected clif, asm or obj"),
    }
}
