//! Laying the output out as a script says: which output section each input goes to, and at which address.

mod addresses;
mod check;
mod default_script;
mod evaluate;
mod orphans;
mod regions;
mod rules;
mod segments;

pub(crate) use default_script::default_script;
pub(crate) use regions::Region;
pub(crate) use segments::{FILE_HEADER_SIZE, PROGRAM_HEADER_SIZE, Segment};

use crate::made::Made;
use crate::model::{ALLOCATED, EXECUTABLE, Link, OutputId, SectionId, State, THREAD_LOCAL, WRITABLE};
use crate::provided::LARGE;
use addresses::{Carried, Pass};
use anyhow::{Context, Result, bail};
use cranelift_entity::{PrimaryMap, SecondaryMap};
use gantry_link_core::messages::fail_on;
use gantry_link_core::script::{Action, InputRule, Item, OutputKind, OutputSection, Script, Statement};
use object::elf;

/// Thunks and forward references take a few passes. A script whose values feed on themselves never settles.
const MOST_PASSES: usize = 64;
const DISCARD: &str = "/DISCARD/";

pub(crate) struct Plan<'s, 'a> {
    pub script: &'s Script<'a>,
    steps: Vec<Step<'s, 'a>>,
    recipes: PrimaryMap<OutputId, Recipe<'s, 'a>>,
    rules: Vec<Rule<'s, 'a>>,
    matches: SecondaryMap<SectionId, Option<Match>>,
    /// The output sections that the script does not name.
    orphans: Vec<OutputId>,
    pub regions: Vec<Region<'a>>,
}

#[derive(Clone, Copy)]
enum Step<'s, 'a> {
    Action(&'s Action<'a>),
    Output(OutputId),
}

/// How one output section is put together.
#[derive(Default)]
struct Recipe<'s, 'a> {
    description: Option<&'s OutputSection<'a>>,
    /// For an orphan, the description of the section that it follows, whose regions it shares.
    neighbour: Option<&'s OutputSection<'a>>,
    parts: Vec<Part<'s, 'a>>,
}

enum Part<'s, 'a> {
    Item(&'s Item<'a>),
    Sections(Vec<SectionId>),
}

struct Rule<'s, 'a> {
    rule: &'s InputRule<'a>,
    /// The output section and the part of its recipe. `None` discards.
    destination: Option<(OutputId, usize)>,
}

/// Indices of a rule and of one of its patterns.
#[derive(Clone, Copy)]
struct Match {
    rule: u32,
    pattern: u32,
}

#[derive(Default)]
pub(crate) struct Output<'a> {
    pub name: &'a [u8],
    pub kind: u32,
    pub flags: u64,
    pub alignment: u64,
    pub entry_size: u64,
    pub address: u64,
    pub load_address: u64,
    pub size: u64,
    /// In the order of their addresses.
    pub members: Vec<SectionId>,
    /// The script's data and fills.
    pub patches: Vec<Patch>,
    /// Whether the file has it. An empty one only gives symbols their addresses.
    pub is_kept: bool,
    /// In the table of section headers.
    pub index: u32,
}

/// A pattern that is repeated over a range of an output section.
pub(crate) struct Patch {
    pub offset: u64,
    pub size: u64,
    pub pattern: Vec<u8>,
}

impl Output<'_> {
    pub fn has(&self, flag: u64) -> bool {
        self.flags & flag != 0
    }

    pub fn end(&self) -> u64 {
        self.address.wrapping_add(self.size)
    }

    pub fn has_contents(&self) -> bool {
        self.kind != elf::SHT_NOBITS
    }

    /// Zeroed thread-local variables take no room in the image.
    pub fn takes_room(&self) -> bool {
        self.has(ALLOCATED) && (self.has_contents() || !self.has(THREAD_LOCAL))
    }
}

impl<'s, 'a> Plan<'s, 'a> {
    /// Reads the script, and finds each input section's rule.
    pub fn new(link: &mut Link<'a>, script: &'s Script<'a>) -> Result<Plan<'s, 'a>> {
        let (steps, rules, orphans, regions) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let mut plan =
            Plan { script, steps, recipes: PrimaryMap::new(), rules, matches: SecondaryMap::new(), orphans, regions };
        // What is inserted has the first choice of sections.
        let inserted: Vec<_> =
            script.insertions.iter().map(|insertion| plan.add_statements(link, &insertion.statements)).collect();
        plan.steps = plan.add_statements(link, &script.statements);
        for (insertion, steps) in script.insertions.iter().zip(inserted) {
            let name = insertion.section;
            let is_named = |step: &Step| matches!(step, Step::Output(id) if link.outputs[*id].name == name.as_bytes());
            let place = plan
                .steps
                .iter()
                .position(is_named)
                .with_context(|| format!("INSERT names {name}, which no script has"))?;
            let place = if insertion.is_after { plan.place_after(link, place) } else { place };
            plan.steps.splice(place..place, steps);
        }
        plan.match_sections(link);
        Ok(plan)
    }

    fn add_statements(&mut self, link: &mut Link<'a>, statements: &'s [Statement<'a>]) -> Vec<Step<'s, 'a>> {
        let mut steps = Vec::new();
        for statement in statements {
            match statement {
                Statement::Action(action) => steps.push(Step::Action(action)),
                Statement::Output(section) if !rules::meets_condition(link, section) => {}
                Statement::Output(section) => steps.extend(self.add_description(link, section).map(Step::Output)),
            }
        }
        steps
    }

    fn add_description(&mut self, link: &mut Link<'a>, description: &'s OutputSection<'a>) -> Option<OutputId> {
        let id = (description.name != DISCARD).then(|| self.add_output(link, description.name.as_bytes()));
        let mut parts = Vec::new();
        for item in &description.items {
            if let Item::Inputs(rule) = item {
                self.rules.push(Rule { rule, destination: id.map(|id| (id, parts.len())) });
                parts.push(Part::Sections(Vec::new()));
            } else {
                parts.push(Part::Item(item));
            }
        }
        self.recipes[id?] = Recipe { description: Some(description), neighbour: None, parts };
        id
    }

    fn add_output(&mut self, link: &mut Link<'a>, name: &'a [u8]) -> OutputId {
        self.recipes.push(Recipe::default());
        link.outputs.push(Output { name, ..Output::default() })
    }

    /// The output sections, in the script's order.
    pub fn outputs(&self) -> impl Iterator<Item = OutputId> {
        self.steps.iter().filter_map(|step| if let Step::Output(id) = step { Some(*id) } else { None })
    }

    /// Gives each output section its list of members, and the type and flags that they call for.
    fn describe_outputs(&mut self, link: &mut Link) {
        for (id, recipe) in &mut self.recipes {
            let mut members = Vec::new();
            for part in &mut recipe.parts {
                if let Part::Sections(sections) = part {
                    sections.retain(|section| link.sections[*section].is_live());
                    members.extend(sections.iter().filter(|section| !is_empty_table(link, **section)));
                }
            }
            link.outputs[id].members = members;
            describe(link, id, recipe);
        }
    }

    /// Assigns addresses until nothing that depends on them changes.
    pub fn lay_out(&mut self, link: &mut Link<'a>) -> Result<()> {
        let mut carried = Carried::default();
        let mut last_values = Vec::new();
        for number in 0..MOST_PASSES {
            let outcome = Pass::run(self, link, &mut carried);
            if link.options.is_partial() {
                return fail_on(&outcome.errors);
            }
            if number == 0 {
                self.sort_linked_sections(link);
            }
            link.segments = self.segments(link, &outcome)?;
            link.measure_thread_block();
            link.place_marks();
            carried.headers_size = carried.headers_size.max(segments::headers_size(link.segments.len()));

            let places = link.outputs.values().flat_map(|output| [output.address, output.load_address, output.size]);
            let symbols = link.provided.assigned.keys().map(|id| link.symbols[*id].value);
            let values: Vec<u64> = places.chain(symbols).chain([carried.headers_size, carried.relro_shift]).collect();
            let is_steady = std::mem::replace(&mut last_values, values) == last_values;
            let has_grown = link.pack_relocations() || is_steady && link.options.machine.add_veneers(link);
            if is_steady && !has_grown {
                fail_on(&outcome.errors)?;
                self.regions = outcome.regions;
                return check::check(link);
            }
        }
        bail!("the script's addresses never settle; some value depends on itself")
    }
}

/// A table that has nothing in it yet must not give its flags to an output section.
fn is_empty_table(link: &Link, section: SectionId) -> bool {
    let is_marker = Made::of(section) == Some(Made::StackNote) && link.options.is_partial();
    Made::of(section).is_some() && link.sections[section].size == 0 && !is_marker
}

fn describe(link: &mut Link, id: OutputId, recipe: &Recipe) {
    const SHARED_BY_ALL: u64 = (elf::SHF_MERGE | elf::SHF_STRINGS | elf::SHF_LINK_ORDER) as u64;
    const FROM_ANY: u64 = ALLOCATED | WRITABLE | EXECUTABLE | THREAD_LOCAL | LARGE;
    let output = &mut link.outputs[id];
    let members = || output.members.iter().map(|member| &link.sections[*member]);
    let has_data = recipe.parts.iter().any(|part| matches!(part, Part::Item(Item::Data { .. })));
    let carried = if link.options.is_partial() { !SHARED_BY_ALL } else { FROM_ANY };
    let (mut kind, mut flags, mut entry_size) = match members().next() {
        Some(first) => (first.kind, first.flags & SHARED_BY_ALL, first.entry_size),
        None if has_data => (elf::SHT_PROGBITS, ALLOCATED, 0),
        None => (elf::SHT_NOBITS, ALLOCATED | WRITABLE, 0),
    };
    for member in members() {
        flags = flags & (member.flags | !SHARED_BY_ALL) | member.flags & carried;
        entry_size = if member.entry_size == entry_size { entry_size } else { 0 };
        kind = if member.kind == kind { kind } else { elf::SHT_PROGBITS };
    }
    if entry_size == 0 || has_data {
        flags &= !u64::from(elf::SHF_MERGE | elf::SHF_STRINGS);
    }
    kind = match output.name {
        b".preinit_array" => elf::SHT_PREINIT_ARRAY,
        b".init_array" => elf::SHT_INIT_ARRAY,
        b".fini_array" => elf::SHT_FINI_ARRAY,
        _ if has_data => elf::SHT_PROGBITS,
        _ => kind,
    };
    match recipe.description.map_or(OutputKind::Ordinary, |description| description.kind) {
        OutputKind::Ordinary => {}
        OutputKind::NoLoad => kind = elf::SHT_NOBITS,
        OutputKind::ReadOnly => flags &= !WRITABLE,
        OutputKind::NotAllocated => flags &= !ALLOCATED,
    }
    if link.options.layout.has_writable_code && flags & EXECUTABLE != 0 {
        flags |= WRITABLE;
    }
    (output.kind, output.flags, output.entry_size) = (kind, flags, entry_size);
}

fn drop_empty_tables(link: &mut Link) {
    for made in Made::ALL {
        if is_empty_table(link, made.id()) {
            link.made_mut(*made).state = State::Unused;
        }
    }
}
