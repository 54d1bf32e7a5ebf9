//! `-flto`: storing a module in its object, and the work that the link then does on all of them.
//!
//! A pipeline has three phases. The module is stored after the first. The link merges the modules, runs the second
//! phase once, and the third once for each pipeline among the files. Then it splits the program into its files again,
//! and each of those is compiled with its own options.

mod assembly;
mod inputs;
mod recipe;
mod store;
mod symbols;

pub use store::{Section, compile};

use super::job::{Job, Log, Reported};
use super::session::Session;
use super::{back_end, reports};
use crate::options::{Language, Source};
use crate::{internal_error, messages};
use anyhow::{Result, anyhow};
use gantry_edit::merge::{Merged, merge_as_resolved};
use gantry_host::Phase;
use gantry_ir::{Module, ModuleFlags};
use gantry_link_core::whole_program::{Program, SHARED_PREFIX};
use gantry_report::{Assembly, Record};
use gantry_toolchain::cache;
use inputs::Input;
use rayon::prelude::*;
use recipe::Sessions;
use std::sync::Mutex;

/// For each file, unless its own machine code is to stay.
type Objects = Vec<Option<Vec<u8>>>;

pub struct Optimizer<'a> {
    /// That of the link's command line.
    session: &'a Session,
    /// A link that lacks a runtime helper is tried again, and then asks the same question.
    last: Mutex<Option<(String, Result<Objects, String>)>>,
}

impl<'a> Optimizer<'a> {
    pub fn new(session: &'a Session) -> Optimizer<'a> {
        Optimizer { session, last: Mutex::new(None) }
    }

    pub fn optimize(&self, program: &Program) -> Result<Objects> {
        let question = key_of(program);
        let mut last = self.last.lock().expect("a panic ends the process");
        last.take_if(|(asked, _)| *asked != question);
        let (_, answer) = last.get_or_insert_with(|| {
            let objects =
                internal_error::within(|| "optimizing at the link".to_owned(), || self.run(program, &question));
            (question, objects.map_err(show))
        });
        answer.clone().map_err(|message| anyhow!(message))
    }

    fn run(&self, program: &Program, key: &str) -> Result<Objects> {
        let record = Record::new(self.session.options.passes.keeps);
        let mut files = record.phase("read modules", || inputs::read(self.session, program))?;
        let sessions = Sessions::new(self.session, &files)?;
        files.retain(|(input, _)| sessions.of(input).is_some());
        // The objects that two uses of `-r` make may meet in a later link.
        let prefix = format!("{SHARED_PREFIX}{}.", &key[..8]);
        let link = Link { session: self.session, program, sessions, record, prefix };

        let (together, apart) = symbols::partition(program, files);
        let pinned = symbols::pinned_names(program, &together, &apart);
        let mut parts = Vec::new();
        if !together.is_empty() {
            parts = link.optimize_together(together, &pinned)?;
        }
        for (input, mut module) in apart {
            link.run_phases(&link.sessions.for_link(&[&input])?, &input, &mut module, Phase::AtLink)?;
            link.run_phases(link.session_of(&input), &input, &mut module, Phase::AfterLink)?;
            parts.push((input, module));
        }
        link.generate(parts)
    }
}

/// Depends on all that the result does, and on no path.
fn key_of(program: &Program) -> String {
    let of_file = |file: &gantry_link_core::whole_program::File| {
        let resolutions: Vec<_> = file.names.iter().map(|name| program.symbols[name]).collect();
        (file.stored.checksum, resolutions)
    };
    cache::key(program.files.iter().map(of_file).collect::<Vec<_>>())
}

/// What the link has to say of an error.
fn show(error: anyhow::Error) -> String {
    match error.downcast::<Reported>() {
        Ok(Reported(text)) => {
            messages::say(&text);
            "cannot optimize the program at the link".to_owned()
        }
        Err(error) => format!("{error:#}"),
    }
}

struct Link<'a> {
    session: &'a Session,
    program: &'a Program<'a>,
    sessions: Sessions<'a>,
    record: Record,
    /// Of the names by which the parts share local symbols.
    prefix: String,
}

impl Link<'_> {
    fn session_of(&self, input: &Input) -> &Session {
        self.sessions.of(input).expect("the other files were left out")
    }

    fn optimize_together(&self, files: Vec<(Input, Module)>, pinned: &symbols::Names) -> Result<Vec<(Input, Module)>> {
        let (mut inputs, mut modules): (Vec<Input>, Vec<Module>) = files.into_iter().unzip();
        let leader = self.sessions.for_link(&inputs.iter().collect::<Vec<_>>())?;
        let mut merged = self.record.phase("merge modules", || {
            symbols::prepare(self, &mut inputs, &mut modules);
            let prevails = |file: usize, name: &str| {
                self.program.symbols.get(name.as_bytes()).is_none_or(|found| found.definer == Some(inputs[file].number))
            };
            merge_as_resolved(modules, prevails)
        })?;
        let shielded = symbols::shield(self, &inputs, &mut merged.module);
        symbols::make_local(self, &inputs, &mut merged.module, pinned);
        merged.module.source_name = super::names::linked_output(self.session).display().to_string();

        let groups = self.group_by_pipeline(&inputs);
        let is_one_group = groups.iter().all(|&group| group == 0);
        let has_own_pipeline = is_one_group && same_last_phase(&leader, self.session_of(&inputs[0]))?;
        let mut finished = Vec::new();
        if has_own_pipeline && shielded.is_empty() {
            self.job(&leader, &inputs[0], |job| {
                job.optimize(&mut merged.module, &[Phase::AtLink, Phase::AfterLink], &self.record, &messages::say)
            })?;
            finished.push(merged);
        } else {
            self.run_phases(&leader, &inputs[0], &mut merged.module, Phase::AtLink)?;
            symbols::unshield(&mut merged.module, &shielded);
            finished = if is_one_group { vec![merged] } else { merged.split(&groups, &format!("{}g", self.prefix)) };
            for (group, Merged { module, .. }) in finished.iter_mut().enumerate() {
                let first = &inputs[groups.iter().position(|&own| own == group).expect("no group is empty")];
                module.flags = (module.flags - VECTOR_WIDTHS) | (first.shell.flags & VECTOR_WIDTHS);
                self.run_phases(self.session_of(first), first, module, Phase::AfterLink)?;
            }
        }
        Ok(self.record.phase("split modules", || self.split_into_files(finished, &groups, inputs)))
    }

    /// Numbers the ways in which the files go through the last phase.
    fn group_by_pipeline(&self, inputs: &[Input]) -> Vec<usize> {
        let mut ways = Vec::new();
        let mut groups = Vec::new();
        for input in inputs {
            let way = (self.sessions.pipeline_number(input), input.shell.flags & VECTOR_WIDTHS);
            groups.push(recipe::number_in(&mut ways, way));
        }
        groups
    }

    fn split_into_files(&self, finished: Vec<Merged>, groups: &[usize], inputs: Vec<Input>) -> Vec<(Input, Module)> {
        let mut modules: Vec<Option<Module>> = inputs.iter().map(|_| None).collect();
        for (group, mut merged) in finished.into_iter().enumerate() {
            // Only passes read these, and each part would get a copy.
            merged.module.source = None;
            let members: Vec<usize> = (0..inputs.len()).filter(|&file| groups[file] == group).collect();
            let mut part_of = vec![0; inputs.len()];
            members.iter().enumerate().for_each(|(part, &file)| part_of[file] = part);
            for (part, file) in merged.split(&part_of, &format!("{}{group}.", self.prefix)).into_iter().zip(members) {
                modules[file] = Some(part.into_own_names());
            }
        }
        let restore = |(mut input, module): (Input, Option<Module>)| {
            let module = input.restore(module.expect("each file is in a group"));
            (input, module)
        };
        inputs.into_iter().zip(modules).map(restore).collect()
    }

    fn job<T>(&self, session: &Session, input: &Input, work: impl FnOnce(&Job) -> T) -> T {
        let source = Source { path: self.program.files[input.number].name.clone().into(), language: Language::Clif };
        work(&Job::new(session, &source, None))
    }

    fn run_phases(&self, session: &Session, input: &Input, module: &mut Module, phase: Phase) -> Result<()> {
        self.job(session, input, |job| job.optimize(module, &[phase], &self.record, &messages::say))
    }

    fn generate(&self, mut parts: Vec<(Input, Module)>) -> Result<Objects> {
        let mut assembly = Assembly::default();
        for (input, module) in parts.iter().filter(|_| self.session.options.reports.html_file.is_some()) {
            append(&mut assembly, back_end::marked_assembly(self.session_of(input), module)?);
        }
        let compile = |input: &Input, module, log: Log| {
            let record = Record::new(Default::default());
            self.job(self.session_of(input), input, |job| back_end::generate(job, module, None, &record, log))
        };
        let compile_quietly = |(input, module): (Input, Module)| {
            let said = Mutex::new(String::new());
            let object = compile(&input, module, &|text| said.lock().expect("appending does not panic").push_str(text));
            (input.number, object, said.into_inner().expect("appending does not panic"))
        };
        let results: Vec<_> = self.record.phase("generate code", || {
            if self.session.options.passes.numbers_runs() {
                return parts.into_iter().map(compile_quietly).collect();
            }
            parts.sort_by_key(|(input, _)| std::cmp::Reverse(input.size));
            let mut results: Vec<_> = parts.into_iter().par_bridge().map(compile_quietly).collect();
            results.sort_by_key(|(number, ..)| *number);
            results
        });
        let mut objects = vec![None; self.program.files.len()];
        for (number, object, said) in results {
            messages::say(&said);
            objects[number] = Some(object?);
        }
        reports::write_for_link(self.session, &self.record, &assembly)?;
        Ok(objects)
    }
}

const VECTOR_WIDTHS: ModuleFlags = ModuleFlags::PREFERS_128_BITS.union(ModuleFlags::PREFERS_512_BITS);

fn same_last_phase(a: &Session, b: &Session) -> Result<bool> {
    Ok(a.load_pipeline()?.describe(Phase::AfterLink) == b.load_pipeline()?.describe(Phase::AfterLink))
}

/// Each part numbers its files from 0.
fn append(all: &mut Assembly, mut part: Assembly) {
    for line in part.text.split_inclusive('\n') {
        let mark = line.trim_start().strip_prefix(".loc").and_then(|rest| rest.trim_start().split_once(' '));
        match mark.and_then(|(file, rest)| Some((file.parse::<usize>().ok()?, rest))) {
            Some((file, rest)) => all.text += &format!("\t.loc {} {rest}", all.files.len() + file),
            None => all.text += line,
        }
    }
    all.files.append(&mut part.files);
}
