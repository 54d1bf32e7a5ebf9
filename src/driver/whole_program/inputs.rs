//! Reading the modules of a link, and what each keeps to itself while they are merged.

use super::recipe::Recipe;
use crate::driver::session::Session;
use anyhow::{Context, Error, Result, ensure};
use gantry_ir::{FunctionFlags, Linkage, Module, ModuleFlags};
use gantry_link_core::whole_program::{File, Program};
use rayon::prelude::*;
use std::io::BufRead;
use std::mem::take;
use std::path::Path;

/// What these say of a file's code holds wherever that code has come from.
const OWN_FLAGS: ModuleFlags = ModuleFlags::POSITION_INDEPENDENT.union(ModuleFlags::SHARED);

pub struct Input {
    /// Its place among the program's files.
    pub number: usize,
    pub name: String,
    pub is_slim: bool,
    pub recipe: Recipe,
    /// The symbols that its plugins will look for.
    pub kept: Vec<String>,
    /// Of its module, in bytes.
    pub size: usize,
    /// What belongs to the file and to none of its symbols.
    pub shell: Module,
}

pub fn read(session: &Session, program: &Program) -> Result<Vec<(Input, Module)>> {
    let read = |(number, file): (usize, &File)| {
        read_file(number, file, &session.target.triple).with_context(|| {
            format!("cannot use the -flto module in '{}'; compile it again, or link with -fno-lto", file.name)
        })
    };
    let results: Vec<_> = program.files.par_iter().enumerate().map(read).collect();
    results.into_iter().collect()
}

fn read_file(number: usize, file: &File, triple: &str) -> Result<(Input, Module)> {
    let contents = file.stored.contents()?;
    let (mut packed, mut recipe) = (&contents[..], String::new());
    packed.read_line(&mut recipe)?;
    let mut module = gantry_ir::text::read_packed(packed).map_err(Error::msg)?;
    // The triples of one processor and format have one ABI, unless they differ in their data models.
    let [own, linked] = [&*module.triple, triple].map(gantry_targets::Target::find);
    let (own, linked) = (own?, linked?);
    ensure!((own.architecture, own.backend) == (linked.architecture, linked.backend), "it is for {}", own.triple);
    leave_inlining_behind(&mut module);

    let shell = Module { triple: module.triple.clone(), flags: module.flags, ..Module::default() };
    let (recipe, kept) = Recipe::from_line(&recipe)?;
    Ok((
        Input {
            number,
            name: file.name.clone(),
            is_slim: file.stored.is_slim,
            recipe,
            kept,
            size: contents.len(),
            shell,
        },
        module,
    ))
}

/// An inline definition, and the demand to be inlined, are meant only for the calls in their own file.
fn leave_inlining_behind(module: &mut Module) {
    for id in module.symbols.ids() {
        if module.symbols[id].linkage == Linkage::InlineOnly {
            module.undefine(id);
        }
        if module.is_defined(id)
            && let Some(function) = module.symbols[id].function_mut()
            && function.flags.contains(FunctionFlags::ALWAYS_INLINE)
        {
            function.flags = (function.flags - FunctionFlags::ALWAYS_INLINE) | FunctionFlags::INLINE_HINT;
        }
    }
}

impl Input {
    /// Takes out of the module what no other file may see.
    pub fn set_aside(&mut self, module: &mut Module, joins_paths: bool) {
        let shell = &mut self.shell;
        shell.source_name.clone_from(&module.source_name);
        shell.assembly = take(&mut module.assembly);
        shell.libraries = take(&mut module.libraries);
        shell.reserved_registers.clone_from(&module.reserved_registers);
        if let Some(debug) = &mut module.debug {
            let own = shell.debug.get_or_insert_default();
            own.slots_are_current = debug.slots_are_current;
            own.macros = take(&mut debug.macros);
        }
        for path in module.files.iter_mut().filter(|path| joins_paths && !path.starts_with(['/', '<'])) {
            if !self.recipe.directory.is_empty() && Path::new(path).is_relative() {
                *path = format!("{}/{path}", self.recipe.directory);
            }
        }
    }

    /// The reverse, for the file's part of the program.
    pub fn restore(&mut self, mut module: Module) -> Module {
        let shell = &mut self.shell;
        module.source_name = take(&mut shell.source_name);
        module.flags = (module.flags - OWN_FLAGS) | (shell.flags & OWN_FLAGS);
        module.assembly = take(&mut shell.assembly);
        module.libraries = take(&mut shell.libraries);
        module.reserved_registers = take(&mut shell.reserved_registers);
        match (&mut shell.debug, &mut module.debug) {
            (Some(own), Some(debug)) => {
                debug.slots_are_current = own.slots_are_current;
                debug.macros = take(&mut own.macros);
            }
            _ => module.debug = None,
        }
        let joined = format!("{}/{}", self.recipe.directory, module.source_name);
        if let Some(main) = module.files.iter_mut().find(|path| **path == joined) {
            main.clone_from(&module.source_name);
        }
        module
    }
}
