//! What all the inputs of one command line share: the target, the C library, the pipeline, and each stage's options.

use super::{builtin_headers, prefixes};
use crate::messages;
use crate::options::{Language, Level, Options, Stage};
use anyhow::{Context, Result};
use gantry_host::{Pipeline, Registry};
use gantry_ir::FunctionFlags;
use gantry_lower::StackProtector;
use gantry_preprocess::{Edition, Folder, MacroOption};
use gantry_targets::{Relocation, Target};
use gantry_toolchain::{CLibrary, KERNEL_FOLDERS, KernelHeaders};
use std::env;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub struct Session {
    pub options: Options,
    pub target: Target,
    pub library: CLibrary,
    pub color: bool,
    registry: OnceLock<Registry>,
    pipeline: OnceLock<Pipeline>,
}

impl Session {
    pub fn new(mut options: Options) -> Result<Session> {
        let target = match options.target.clone().or_else(|| target_of_module(&options)) {
            Some(triple) => Target::find(&triple)?,
            None => {
                Target::host().context("this machine is not one of Gantry's targets, so choose one with --target")?
            }
        };
        let mut library = match options.c_library_folders.clone() {
            Some([headers, libraries]) => CLibrary::in_folders(headers, libraries),
            None => CLibrary::find(&target, options.sysroot.as_deref())?,
        };
        prefixes::apply(&mut options, &mut library);
        super::processor::apply(&mut options, &target)?;
        share_settings(&mut options)?;
        options.add_profile_pass();
        super::sanitizers::apply(&mut options, &target)?;
        add_errors_of_claimed_gcc(&mut options);
        predefine_macros(&mut options, &target, &library)?;
        set_search_folders(&mut options, &target, &library);
        let is_colorful = || std::io::stderr().is_terminal() && env::var_os("NO_COLOR").is_none();
        let color = options.color.unwrap_or_else(is_colorful);
        Ok(Session { options, target, library, color, registry: OnceLock::new(), pipeline: OnceLock::new() })
    }

    /// Loads them on the first call.
    pub fn load_plugins(&self) -> Result<&Registry> {
        if let Some(registry) = self.registry.get() {
            return Ok(registry);
        }
        let registry = crate::commands::plugin::load(&self.options.plugins, &self.options.passes.plugin_arguments)?;
        Ok(self.registry.get_or_init(|| registry))
    }

    pub fn load_pipeline(&self) -> Result<&Pipeline> {
        if let Some(pipeline) = self.pipeline.get() {
            return Ok(pipeline);
        }
        let registry = self.load_plugins()?;
        let pipeline = Pipeline::new(registry, &self.options.passes)?;
        if !self.options.diagnostics.suppress_warnings {
            pipeline.warnings.iter().for_each(messages::warn);
        }
        Ok(self.pipeline.get_or_init(|| pipeline))
    }

    /// Every file that the command line names for reading.
    pub fn input_files(&self) -> impl Iterator<Item = &Path> {
        let options = &self.options;
        let sources = options.sources().map(|source| &source.path);
        sources
            .chain(options.linker_files())
            .chain(&options.response_files)
            .chain(&options.spec_files)
            .chain(&options.plugins)
            .map(PathBuf::as_path)
    }
}

/// The target that the first `.clif` input names. Any fault in the file is reported when it is read in full.
fn target_of_module(options: &Options) -> Option<String> {
    let module = options.sources().find(|source| source.language == Language::Clif && source.path.is_file())?;
    let text = gantry_source::read_source(std::fs::File::open(&module.path).ok()?, 0).ok()?;
    let triple = String::from_utf8(text).ok()?.lines().find_map(|line| line.strip_prefix("target "))?.trim().to_owned();
    Some(triple)
}

/// Tells each stage of the options that concern several.
pub fn share_settings(options: &mut Options) -> Result<()> {
    if options.passes.pipeline.is_empty() {
        options.level.pipeline().clone_into(&mut options.passes.pipeline);
    }
    options.passes.has_link_phase = options.lto.is_on;
    options.passes.machine_steps = &gantry_codegen::MACHINE_STEPS;
    options.passes.emits_ir = options.last_stage == Stage::Clif;
    options.language.optimize = options.level != Level::O0;
    options.codegen.intel_syntax = options.syntax == gantry_machine::Syntax::Intel;
    options.codegen.freestanding = options.language.freestanding;
    options.codegen.line_marks = options.debug;
    options.language.tracks_branches = options.codegen.protection.branches;
    if options.debug {
        let mut folder = env::current_dir().context("cannot find the working folder")?.display().to_string();
        remap_path(&mut folder, &options.debug_prefix_maps);
        options.codegen.directory = folder.clone();
        options.assembler.debug_directory = Some(folder);
    }

    let lowering = &mut options.lowering;
    lowering.optimize = options.language.optimize;
    lowering.debug = options.debug;
    // Where no pass runs, each variable's slot says all.
    lowering.tracks_variables |= options.debug && options.passes.pipeline != Level::O0.pipeline();
    lowering.rounding_math = options.language.rounding_math;
    lowering.optimize_size = options.level == Level::Os;
    lowering.variables_in_memory = matches!(options.level, Level::O0 | Level::Og);
    lowering.no_builtin = options.language.no_builtin || options.language.freestanding;
    lowering.fast_math = options.fast_math.unwrap_or(options.level == Level::Ofast);
    lowering.trapping_math = lowering.signaling_nans || options.trapping_math.unwrap_or(!lowering.fast_math);
    lowering.math_errno = options.math_errno.unwrap_or(!lowering.fast_math);
    Ok(())
}

/// GCC 14 made errors of some warnings.
fn add_errors_of_claimed_gcc(options: &mut Options) {
    const ERRORS: [&str; 4] =
        ["implicit-function-declaration", "implicit-int", "int-conversion", "incompatible-pointer-types"];
    let is_strict = options.preprocess.predefined.gnuc_version.is_some_and(|[major, ..]| major >= 14);
    if is_strict && options.language.standard.edition >= Edition::C99 && !options.permissive {
        options.diagnostics.warning_flags.splice(..0, ERRORS.map(|name| format!("error={name}")));
    }
}

/// The macros by which a program learns of the other stages' options.
fn predefine_macros(options: &mut Options, target: &Target, library: &CLibrary) -> Result<()> {
    let Options { preprocess, language, lowering, codegen, link, .. } = options;
    preprocess.standard = language.standard;
    if let Ok(seconds) = env::var("SOURCE_DATE_EPOCH") {
        preprocess.source_date_epoch = Some(seconds.parse().context("SOURCE_DATE_EPOCH must be a number of seconds")?);
    }
    let name_in = |definition: &str| definition.split('=').next().unwrap_or_default().to_owned();
    for implied in library.macros(target).map(str::to_owned).chain(link.unicode.then(|| "UNICODE".into())) {
        let mut chosen = preprocess.macros.iter().map(|(MacroOption::Define(text) | MacroOption::Undefine(text))| text);
        if !chosen.any(|text| name_in(text) == name_in(&implied)) {
            preprocess.macros.push(MacroOption::Define(implied));
        }
    }
    let predefined = &mut preprocess.predefined;
    predefined.optimize = lowering.optimize;
    predefined.optimize_size = lowering.optimize_size;
    predefined.no_inline = lowering.function_flags.contains(FunctionFlags::NO_INLINE);
    predefined.freestanding = language.freestanding;
    predefined.gnu89_inline = language.gnu89_inline == Some(true);
    predefined.char_is_signed = language.char_is_signed;
    predefined.fast_math = lowering.fast_math;
    predefined.no_trapping_math = !lowering.trapping_math;
    predefined.no_math_errno = !lowering.math_errno;
    predefined.rounding_math = lowering.rounding_math;
    predefined.signaling_nans = lowering.signaling_nans;
    predefined.pthread = link.threads || language.openmp;
    predefined.openmp = language.openmp;
    predefined.exceptions = language.exceptions;
    predefined.control_protection = codegen.protection.bits();
    predefined.marks_branch_targets = codegen.branch_protection.marks_targets;
    predefined.return_signing = codegen.branch_protection.signing_bits();
    predefined.relocation = lowering.relocation;
    predefined.cpu_features = lowering.features;
    predefined.stack_protector = match lowering.stack_protector {
        StackProtector::None => None,
        StackProtector::Explicit => Some("-explicit".to_owned()),
        StackProtector::Buffers => Some(String::new()),
        StackProtector::Strong => Some("-strong".to_owned()),
        StackProtector::All => Some("-all".to_owned()),
    };
    Ok(())
}

pub fn remap_paths(module: &mut gantry_ir::Module, maps: &[(String, String)]) {
    module.files.iter_mut().chain([&mut module.source_name]).for_each(|path| remap_path(path, maps));
    for event in module.debug.iter_mut().flat_map(|debug| &mut debug.macros) {
        if let gantry_ir::debug::MacroEvent::Enter { path, .. } = event {
            remap_path(path, maps);
        }
    }
}

/// As in GCC, the last map that matches wins.
fn remap_path(path: &mut String, maps: &[(String, String)]) {
    if let Some((old, new)) = maps.iter().rfind(|(old, _)| path.starts_with(old)) {
        path.replace_range(..old.len(), new);
    }
}

fn set_search_folders(options: &mut Options, target: &Target, library: &CLibrary) {
    // Dependency scanners and build systems take the names in line markers, and in -v, for those of files.
    let shows_markers = options.last_stage == Stage::Preprocess
        && !options.print.no_line_markers
        && !options.dependencies.replaces_output;
    let with_copies = shows_markers || options.verbose || options.dry_run;
    let preprocess = &mut options.preprocess;
    options.assembler.include_dirs.extend(preprocess.include_folders.iter().cloned());
    options.assembler.is_position_independent = options.lowering.relocation != Some(Relocation::Static);
    options.codegen.assembler_folders.clone_from(&options.assembler.include_dirs);
    preprocess.include_folders.extend(folders_in("CPATH"));

    let folders = &mut preprocess.system_folders;
    folders.extend(options.headers.first.iter().cloned().chain(folders_in("C_INCLUDE_PATH")).map(Folder::Disk));
    if !options.headers.no_standard {
        folders.extend(builtin_headers::of_compiler(target, with_copies));
        folders.extend(library.is_builtin().then(|| builtin_headers::of_library(library, with_copies)));
        folders.extend(library.include_folders.iter().cloned().map(Folder::Disk));
        let kernel = KernelHeaders::find(target, library);
        let kernels_part = |folder: &PathBuf| Folder::Part { folder: folder.clone(), subfolders: KERNEL_FOLDERS };
        folders.extend(kernel.borrowed_folders().iter().map(kernels_part));
        preprocess.missing_header_note = library.advice(target);
        preprocess.missing_subfolder_note = kernel.advice().map(|advice| (KERNEL_FOLDERS, advice));
    }
    folders.extend(options.headers.last.iter().cloned().map(Folder::Disk));

    // As in GCC, the host's libraries stay out of a cross build.
    if options.target.is_none() || Target::host().is_ok_and(|host| host.triple == target.triple) {
        options.link.library_folders.extend(folders_in("LIBRARY_PATH"));
    }
}

fn folders_in(variable: &str) -> Vec<PathBuf> {
    let list = env::var_os(variable).filter(|list| !list.is_empty());
    list.iter()
        .flat_map(env::split_paths)
        .map(|folder| if folder.as_os_str().is_empty() { ".".into() } else { folder })
        .collect()
}
