//! One input's way through the stages.

use super::session::{Session, remap_path};
use super::{front_end, names, output, reports};
use crate::internal_error::{self, PLEASE_REPORT};
use crate::options::{Language, Source, Stage};
use anyhow::{Context, Result, ensure};
use gantry_ir::{FunctionFlags, InstFlags, Module};
use gantry_machine::Object;
use gantry_passes::{Record, Services};
use gantry_targets::Backend;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::{fmt, io};

/// Takes text for standard error.
pub type Log<'a> = &'a (dyn Fn(&str) + Sync);

/// A failure whose whole text is ready for the user. It is empty if that has been logged.
#[derive(Debug, Default)]
pub struct Reported(pub String);

impl fmt::Display for Reported {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Reported {}

impl Reported {
    fn at(location: Option<String>, message: impl fmt::Display) -> Reported {
        Reported(format!("{}: error: {message}\n", location.as_deref().unwrap_or("gantry")))
    }
}

pub struct Job<'a> {
    pub session: &'a Session,
    pub source: &'a Source,
    /// Where the last stage writes.
    pub output: PathBuf,
    /// The headers that the source has included.
    pub headers: OnceLock<Vec<PathBuf>>,
}

impl<'a> Job<'a> {
    /// An object for the linker goes in a temporary folder, under the input's number.
    pub fn new(session: &'a Session, source: &'a Source, for_linker: Option<(&Path, usize)>) -> Job<'a> {
        let output = match for_linker {
            Some((folder, index)) => folder.join(format!("{index}.o")),
            None => names::stage_output(session, source),
        };
        Job { session, source, output, headers: OnceLock::new() }
    }

    pub fn needs_pipeline(&self) -> bool {
        self.session.options.last_stage > Stage::Check
            && matches!(self.source.language, Language::C | Language::Preprocessed | Language::Clif)
    }

    /// Whether it succeeded.
    pub fn run(&self, log: Log) -> bool {
        let record = Record::new(&self.session.options.passes);
        let doing = || format!("compiling '{}'", self.source.name());
        let Err(error) = internal_error::within(doing, || self.run_stages(&record, log)) else { return true };
        log(&error.downcast::<Reported>().unwrap_or_else(|error| Reported::at(None, format!("{error:#}"))).0);
        false
    }

    /// Whether it succeeded, and what it had to say.
    pub fn run_quietly(&self) -> (bool, String) {
        let said = Mutex::new(String::new());
        let succeeded = self.run(&|text| said.lock().expect("appending does not panic").push_str(text));
        (succeeded, said.into_inner().expect("appending does not panic"))
    }

    fn run_stages(&self, record: &Record, log: Log) -> Result<()> {
        let stage = self.session.options.last_stage;
        let module = match self.source.language {
            Language::Assembly | Language::AssemblyWithMacros => return self.assemble(log),
            _ if stage == Stage::Preprocess => return front_end::preprocess_only(self, log),
            Language::Clif => Some(self.read_module()?),
            _ => front_end::translate(self, record, log)?,
        };
        let mut assembly = String::new();
        if let Some(mut module) = module.filter(|_| stage > Stage::Check) {
            self.optimize(&mut module, record, log)?;
            if stage == Stage::Clif {
                self.write(&self.output, gantry_ir::text::write_module(&module).as_bytes())?;
            } else {
                assembly = self.generate(module, record, log)?;
            }
        }
        reports::write(self, record, &assembly, log)
    }

    pub fn read_source(&self) -> Result<Vec<u8>> {
        let read = if self.source.is_standard_input() {
            gantry_source::read_source(io::stdin(), 0)
        } else {
            File::open(&self.source.path).and_then(|file| gantry_source::read_source(file, 0))
        };
        read.with_context(|| format!("cannot read '{}'", self.source.name()))
    }

    pub fn write(&self, path: &Path, contents: &[u8]) -> Result<()> {
        output::protect_inputs(path, self.session.input_files().chain(self.included()))?;
        output::write(path, contents)
    }

    pub fn included(&self) -> impl Iterator<Item = &Path> {
        self.headers.get().into_iter().flatten().map(PathBuf::as_path)
    }

    /// With `-save-temps`, keeps a stage's file.
    pub fn save(&self, extension: &str, contents: &[u8]) -> Result<()> {
        if self.session.options.save_temps.is_none() {
            return Ok(());
        }
        self.write(&names::auxiliary(self.session, self.source, extension), contents)
    }

    fn read_module(&self) -> Result<Module> {
        let (name, target) = (self.source.name(), &self.session.target.triple);
        let text = String::from_utf8(self.read_source()?).with_context(|| format!("'{name}' is not UTF-8 text"))?;
        let module = gantry_ir::text::read_module(&text)
            .map_err(|error| Reported::at(Some(format!("{name}:{}", error.line)), error.message))?;
        let own = &module.triple;
        ensure!(own == target, "'{name}' is a module for {own}, not {target}: add --target={own}");
        gantry_passes::verify(&module).map_err(|error| Reported::at(error.location.or(Some(name)), error.message))?;
        Ok(module)
    }

    fn optimize(&self, module: &mut Module, record: &Record, log: Log) -> Result<()> {
        let options = &self.session.options;
        if options.no_inline {
            forbid_inlining(module);
        }
        let egraph = |body: &mut _, flags| gantry_codegen::run_egraph(body, flags).map_err(|error| error.to_string());
        let ran = self.session.load_pipeline()?.run(module, record, &Services { egraph: &egraph, log });
        ran.map_err(|error| Reported::at(error.location, error.message))?;
        if options.no_sibling_calls {
            let facts = module.bodies.iter_mut().flat_map(|(_, body)| body.facts.insts.values_mut());
            facts.for_each(|facts| facts.flags.remove(InstFlags::SIBLING_CALL));
        }
        Ok(())
    }

    /// Writes the assembly or the object. It gives the assembly's text, if anything has asked for that.
    fn generate(&self, mut module: Module, record: &Record, log: Log) -> Result<String> {
        let options = &self.session.options;
        let settings = self.codegen_options()?;
        for path in module.files.values_mut().chain([&mut module.source_name]) {
            remap_path(path, &options.debug_prefix_maps);
        }
        let compiled =
            record.phase("generate code", || gantry_codegen::compile(module, &self.session.target, &settings));
        let object = compiled.map_err(codegen_failure)?;
        self.show_warnings(&object, log);
        let assembly = if settings.symbolic { gantry_machine::print(&object, options.syntax)? } else { String::new() };
        if options.last_stage == Stage::Assembly {
            self.write(&self.output, assembly.as_bytes())?;
        } else {
            self.save("s", assembly.as_bytes())?;
            record.phase("write object", || self.write_object(object))?;
        }
        Ok(assembly)
    }

    fn codegen_options(&self) -> Result<gantry_codegen::Options> {
        use gantry_codegen::{Allocator, Goal};
        let (options, chosen) = (&self.session.options, self.session.load_pipeline()?.codegen);
        let wants_page = options.reports.html_file.is_some();
        Ok(gantry_codegen::Options {
            allocator: match chosen.allocator {
                gantry_passes::Allocator::SinglePass => Allocator::SinglePass,
                gantry_passes::Allocator::Backtracking => Allocator::Backtracking,
                gantry_passes::Allocator::Greedy => Allocator::Greedy,
            },
            machine_passes: chosen.machine_passes.map(|goal| match goal {
                gantry_passes::Goal::Speed => Goal::Speed,
                gantry_passes::Goal::Size => Goal::Size,
            }),
            symbolic: options.last_stage == Stage::Assembly || options.save_temps.is_some() || wants_page,
            line_marks: options.codegen.line_marks || wants_page,
            ..options.codegen.clone()
        })
    }

    fn assemble(&self, log: Log) -> Result<()> {
        let Session { options, target, .. } = self.session;
        let has_macros = self.source.language == Language::AssemblyWithMacros;
        if options.last_stage < Stage::Object && options.last_stage != Stage::Check {
            return if has_macros { front_end::preprocess_only(self, log) } else { Ok(()) };
        }
        let text = if has_macros { front_end::preprocess_assembly(self, log)? } else { self.read_source()? };
        let object = gantry_assembler::assemble(&self.source.name(), &text, target, &options.assembler);
        let object = object.map_err(|errors| Reported(format!("{}\n", errors.to_string().trim_end())))?;
        self.show_warnings(&object, log);
        if options.last_stage == Stage::Check { Ok(()) } else { self.write_object(object) }
    }

    fn show_warnings(&self, object: &Object, log: Log) {
        if !self.session.options.diagnostics.suppress_warnings {
            object.warnings.iter().for_each(|warning| log(&format!("{}\n", warning.with_severity("warning"))));
        }
    }

    fn write_object(&self, object: Object) -> Result<()> {
        let bytes = match self.session.target.backend {
            Backend::Elf => gantry_elf::write(object),
            Backend::Coff => gantry_coff::write(object),
        };
        let bytes = bytes.map_err(|error| Reported(format!("{}\n", error.with_severity("error"))))?;
        if self.session.options.last_stage == Stage::Link {
            self.save("o", &bytes)?;
        }
        self.write(&self.output, &bytes)
    }
}

fn forbid_inlining(module: &mut Module) {
    for id in module.symbols.ids() {
        let function = module.symbols[id].function_mut();
        if let Some(function) = function.filter(|function| !function.flags.contains(FunctionFlags::ALWAYS_INLINE)) {
            function.flags.insert(FunctionFlags::NO_INLINE);
        }
    }
}

fn codegen_failure(mut error: gantry_codegen::Error) -> Reported {
    let location = error.location.take().map(|at| format!("{}:{}:{}", at.file, at.line, at.column));
    if error.is_internal {
        return Reported::at(location, format!("internal error {error}\n{PLEASE_REPORT}"));
    }
    Reported::at(location, error)
}
