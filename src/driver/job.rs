//! One input's way through the stages.

use super::front_end::Translated;
use super::session::Session;
use super::{back_end, front_end, names, output, reports, whole_program};
use crate::internal_error;
use crate::options::{Language, Source, Stage};
use anyhow::{Context, Result, ensure};
use gantry_host::{Phase, Services};
use gantry_ir::{FunctionFlags, InstFlags, Module};
use gantry_report::Record;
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
    pub fn at(location: Option<String>, message: impl fmt::Display) -> Reported {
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
        let record = Record::new(self.session.options.passes.keeps);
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
        let translated = match self.source.language {
            Language::Assembly | Language::AssemblyWithMacros => return back_end::assemble(self, log),
            _ if stage == Stage::Preprocess => return front_end::preprocess_only(self, log),
            Language::Header if stage > Stage::Check => return front_end::precompile(self, record, log),
            Language::Clif => Some(Translated { module: self.read_module()?, unwanted_calls: None }),
            _ => front_end::translate(self, record, log)?,
        };
        let (mut assembly, mut contents) = (Default::default(), None);
        if let Some(mut translated) = translated.filter(|_| stage > Stage::Check) {
            translated.module.output_stem = names::stem(self.session, self.source);
            let mut stored = None;
            if self.session.options.lto.is_on && stage >= Stage::Object {
                stored = whole_program::compile(self, &mut translated, record, log)?;
            } else {
                self.optimize(&mut translated.module, Phase::OF_FILE, record, log)?;
            }
            let module = translated.finish(self, log)?;
            if stage == Stage::Clif {
                contents = Some(gantry_ir::text::write_module(&module).into_bytes());
            } else {
                if self.session.options.reports.html_file.is_some() {
                    assembly = back_end::marked_assembly(self.session, &module)?;
                }
                contents = Some(back_end::generate(self, module, stored, record, log)?);
            }
        }
        // The output comes last, so that it is there only if everything succeeded.
        reports::write(self, record, &assembly, log)?;
        contents.map_or(Ok(()), |contents| self.write(&self.output, &contents))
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
        let mut module = gantry_ir::text::read_module(&text)
            .map_err(|error| Reported::at(Some(format!("{name}:{}", error.line)), error.message))?;
        let own = &module.triple;
        ensure!(own == target, "'{name}' is a module for {own}, not {target}: add --target={own}");
        gantry_edit::verify(&module)
            .map_err(|error| Reported::at(error.location.or(Some(name.clone())), error.message))?;
        super::sanitizers::require_request(&module, &name, &self.session.options)?;
        for (id, _) in module.bodies.iter() {
            self.session.options.lowering.mark(&mut module.symbols[id]);
        }
        Ok(module)
    }

    pub fn optimize(&self, module: &mut Module, phases: &[Phase], record: &Record, log: Log) -> Result<()> {
        let egraph = |body: &mut _, flags| gantry_codegen::run_egraph(body, flags).map_err(|error| error.to_string());
        let ran = self.session.load_pipeline()?.run(module, phases, record, &Services { egraph: &egraph, log });
        ran.map_err(|error| Reported::at(error.location, error.message))?;
        // A stored module may have had such calls before the option came, and a user's pass may make them.
        for (id, body) in module.bodies.iter_mut() {
            if module.symbols[id].function_flags().contains(FunctionFlags::NO_SIBLING_CALLS) {
                body.facts.insts.values_mut().for_each(|facts| facts.flags.remove(InstFlags::SIBLING_CALL));
            }
        }
        Ok(())
    }
}
