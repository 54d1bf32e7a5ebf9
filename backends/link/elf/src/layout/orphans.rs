//! Sections that no rule takes. Each name becomes an output section, which goes after others of its kind.

use super::{Output, Part, Plan, Step, drop_empty_tables};
use crate::model::{ALLOCATED, EXECUTABLE, LINKER, Link, OutputId, SectionId, THREAD_LOCAL, WRITABLE};
use crate::options::Reaction;
use anyhow::Result;
use gantry_link_core::messages::{fail_on, first_few, text};
use gantry_link_core::script::{Pattern, Target};
use object::elf;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// In the order in which they usually lie.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Note,
    Code,
    Constant,
    ThreadData,
    ThreadZeros,
    Data,
    Zeros,
    NotAllocated,
}

impl Class {
    fn of(output: &Output) -> Class {
        match (output.has(THREAD_LOCAL), output.has_contents()) {
            _ if !output.has(ALLOCATED) => Class::NotAllocated,
            (true, true) => Class::ThreadData,
            (true, false) => Class::ThreadZeros,
            (false, false) => Class::Zeros,
            _ if output.kind == elf::SHT_NOTE && !output.has(WRITABLE) => Class::Note,
            _ if output.has(WRITABLE) => Class::Data,
            _ if output.has(EXECUTABLE) => Class::Code,
            _ => Class::Constant,
        }
    }

    fn usual_neighbour(self) -> &'static [u8] {
        match self {
            Class::Note => b".note.gnu.build-id",
            Class::Code => b".text",
            Class::Constant => b".rodata",
            Class::ThreadData => b".tdata",
            Class::ThreadZeros => b".tbss",
            Class::Data => b".data",
            Class::Zeros => b".bss",
            Class::NotAllocated => b"",
        }
    }
}

/// `--unique=NAME`.
pub(super) fn is_unique(link: &Link, id: SectionId) -> bool {
    link.options.layout.unique_sections.iter().any(|pattern| Pattern::new(pattern).matches(link.sections[id].name))
}

impl<'a> Plan<'_, 'a> {
    pub(super) fn gather_orphans(&mut self, link: &mut Link<'a>, sections: Vec<SectionId>) {
        let mut by_name: FxHashMap<&[u8], OutputId> =
            link.outputs.iter().rev().map(|(id, output)| (output.name, id)).collect();
        let mut members: BTreeMap<OutputId, Vec<SectionId>> = BTreeMap::new();
        for id in sections {
            let section = &link.sections[id];
            let name = match section.name {
                b"COMMON" => b".bss".as_slice(),
                b"LARGE_COMMON" => b".lbss",
                b".tcommon" => b".tbss",
                name => name,
            };
            let is_bound = link.options.is_partial() && (section.group.is_some() || section.linked.is_some());
            let stands_alone = is_bound || link.options.layout.unique_orphans || is_unique(link, id);
            let output = by_name.get(name).copied().filter(|_| !stands_alone).unwrap_or_else(|| {
                let output = self.add_output(link, name);
                self.orphans.push(output);
                by_name.extend((!stands_alone).then_some((name, output)));
                output
            });
            link.sections[id].output = Some(output);
            members.entry(output).or_default().push(id);
        }
        for (output, sections) in members {
            self.recipes[output].parts.push(Part::Sections(sections));
        }
    }

    /// By now every table has its size, so it is known which output sections have anything in them.
    pub fn place_orphans(&mut self, link: &mut Link<'a>) -> Result<()> {
        drop_empty_tables(link);
        self.describe_outputs(link);
        self.report_orphans(link)?;
        let mut classes: BTreeMap<Class, Vec<OutputId>> = BTreeMap::new();
        for id in std::mem::take(&mut self.orphans).into_iter().filter(|id| !link.outputs[*id].members.is_empty()) {
            let class = if link.options.is_partial() { Class::NotAllocated } else { Class::of(&link.outputs[id]) };
            classes.entry(class).or_default().push(id);
        }
        for (class, orphans) in classes {
            let neighbour = self.neighbour(link, class);
            let place = match neighbour {
                Some((step, _)) => self.place_after(link, step),
                None if class == Class::NotAllocated => self.steps.len(),
                None => self.steps.iter().position(|step| matches!(step, Step::Output(_))).unwrap_or(self.steps.len()),
            };
            let described = neighbour.and_then(|(_, id)| self.recipes[id].description.or(self.recipes[id].neighbour));
            orphans.iter().for_each(|id| self.recipes[*id].neighbour = described);
            self.steps.splice(place..place, orphans.into_iter().map(Step::Output));
        }
        Ok(())
    }

    /// The step and the output section that the class follows: the usual one, or else the last that is most like it.
    fn neighbour(&self, link: &Link, class: Class) -> Option<(usize, OutputId)> {
        if class == Class::NotAllocated {
            return None;
        }
        let steps = self.steps.iter().enumerate();
        let outputs =
            steps.filter_map(|(place, step)| if let Step::Output(id) = step { Some((place, *id)) } else { None });
        let usual = outputs.clone().find(|(_, id)| link.outputs[*id].name == class.usual_neighbour());
        let filled = outputs.filter(|(_, id)| !link.outputs[*id].members.is_empty());
        let class_of = |(_, id): &(usize, OutputId)| Class::of(&link.outputs[*id]);
        // Notes are not put first, since a script's first section is often meant to start the image.
        let most =
            if filled.clone().any(|output| class_of(&output) == class) { class } else { class.max(Class::Constant) };
        usual.or_else(|| filled.filter(|output| class_of(output) <= most).max_by_key(class_of))
    }

    /// Assignments after an output section mark its end, until one moves the location counter for the next.
    pub(super) fn place_after(&self, link: &Link, step: usize) -> usize {
        let later = &self.steps[step + 1..];
        let actions = later.iter().take_while(|step| matches!(step, Step::Action(_))).count();
        let is_next_in_memory = match later.get(actions) {
            Some(Step::Output(id)) => link.outputs[*id].has(ALLOCATED),
            _ => false,
        };
        let moves_dot = |step: &Step| matches!(step, Step::Action(action) if action.target == Target::Dot);
        step + 1 + later[..actions].iter().position(moves_dot).filter(|_| is_next_in_memory).unwrap_or(actions)
    }

    fn report_orphans(&self, link: &mut Link) -> Result<()> {
        let reaction = link.options.layout.orphans;
        if reaction == Reaction::Ignore {
            return Ok(());
        }
        let mut orphans = link.live_sections();
        orphans.retain(|id| self.matches[*id].is_none() && link.sections[*id].object != LINKER);
        let lines = first_few(&orphans, "sections", |id| {
            let section = &link.sections[*id];
            format!(
                "the script does not place the section {} of {}",
                text(section.name),
                link.objects[section.object].origin
            )
        });
        if reaction == Reaction::Fail {
            return fail_on(&lines);
        }
        link.journal.warnings.extend(lines);
        Ok(())
    }
}
