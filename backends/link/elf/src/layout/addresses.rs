//! One pass over the script, which gives every section its address and every assigned symbol its value. What is used
//! before it is set has its value from the pass before, so only the last pass's errors count.

use super::evaluate::{Base, Value};
use super::{Output, Part, Patch, Plan, Recipe, Region, Step};
use crate::bytes::align_up;
use crate::model::{ALLOCATED, Definition, Link, OutputId, SectionId, SymbolId, THREAD_LOCAL};
use anyhow::Result;
use gantry_link_core::messages::text;
use gantry_link_core::script::{Action, Expression, Fill, Item, Location, Query, Target};
use rustc_hash::FxHashSet;
use std::ops::Range;

/// What one pass learns for the next.
#[derive(Default)]
pub(super) struct Carried {
    pub headers_size: u64,
    /// How far the data is moved up so that its read-only part ends just before a page does.
    pub relro_shift: u64,
}

#[derive(Default)]
pub(super) struct Outcome<'a> {
    pub errors: Vec<String>,
    pub regions: Vec<Region<'a>>,
    pub relro: Option<Range<u64>>,
    /// What `SIZEOF_HEADERS` gave, if the script asked.
    pub room_for_headers: Option<u64>,
    /// The `AT` and the `FLAGS` of each entry of `PHDRS`.
    pub header_values: Vec<(Option<u64>, Option<u64>)>,
}

pub(super) struct Pass<'p, 's, 'a> {
    pub plan: &'p Plan<'s, 'a>,
    pub link: &'p mut Link<'a>,
    pub carried: &'p mut Carried,
    pub outcome: Outcome<'a>,
    pub dot: u64,
    pub current: Option<OutputId>,
    /// The symbols that this pass has assigned so far.
    pub assigned: FxHashSet<SymbolId>,
    fill: Option<Vec<u8>>,
    /// Outside any region, how far the last section is loaded from where it runs.
    pub load_distance: u64,
    /// The regions in which the last section runs and is loaded.
    pub previous_regions: (Option<usize>, Option<usize>),
    /// Where the data segment starts, and the largest alignment in it so far.
    data_segment: Option<(u64, u64)>,
    /// The end of the thread-local sections so far, which the location counter does not always follow.
    thread_end: Option<u64>,
    /// An empty section that has a fixed address. As in GNU ld, the layout goes on from there if an assignment follows.
    skipped: Option<OutputId>,
}

impl<'p, 's, 'a> Pass<'p, 's, 'a> {
    pub fn run(plan: &'p Plan<'s, 'a>, link: &'p mut Link<'a>, carried: &'p mut Carried) -> Outcome<'a> {
        let (outcome, assigned) = (Outcome::default(), FxHashSet::default());
        let (current, fill, data_segment, thread_end) = (None, None, None, None);
        let mut pass = Pass {
            plan,
            link,
            carried,
            outcome,
            dot: 0,
            current,
            assigned,
            fill,
            load_distance: 0,
            previous_regions: (None, None),
            data_segment,
            thread_end,
            skipped: None,
        };
        for region in &plan.script.regions {
            let (origin, length) =
                (pass.number_at(&region.origin, region.location), pass.number_at(&region.length, region.location));
            let (name, attributes) = (region.name, region.attributes);
            pass.outcome.regions.push(Region { name, attributes, origin, length, next: origin, load_distance: 0 });
        }
        for step in &plan.steps {
            match step {
                Step::Action(action) => {
                    pass.resume_at_skipped();
                    pass.act(action);
                }
                Step::Output(id) => pass.place_output(*id, &plan.recipes[*id]),
            }
        }
        for header in plan.script.program_headers.iter().flatten() {
            let mut value = |expression: &Option<Expression>| {
                expression.as_ref().map(|value| pass.number_at(value, header.location))
            };
            let values = (value(&header.load_address), value(&header.flags));
            pass.outcome.header_values.push(values);
        }
        pass.outcome
    }

    pub fn note<T>(&mut self, result: Result<T>, location: Location) -> Option<T> {
        result.map_err(|error| self.outcome.errors.push(format!("{location}: {error}"))).ok()
    }

    pub fn number_at(&mut self, expression: &Expression, location: Location) -> u64 {
        let value = self.evaluate(expression);
        self.note(value, location).map_or(0, |value| self.address(value))
    }

    fn resume_at_skipped(&mut self) {
        if let Some(output) = self.skipped.take().map(|id| &self.link.outputs[id]) {
            (self.dot, self.load_distance) = (output.address, output.load_address.wrapping_sub(output.address));
        }
    }

    fn act(&mut self, action: &Action) {
        let symbol = self.link.assigned_by(action);
        if symbol.is_none() && matches!(action.target, Target::Symbol { .. }) {
            return;
        }
        let value = self.evaluate(&action.value);
        let Some(mut value) = self.note(value, action.location) else { return };
        if let (Base::Number, Some(output)) = (value.base, self.current) {
            value = Value { base: Base::Section(output), ..value };
        }
        let address = self.address(value);
        if let Some(id) = symbol {
            let is_address = matches!(self.link.symbols[id].definition, Definition::Computed { is_address: true, .. });
            let output = if let Base::Section(output) = value.base { Some(output) } else { None };
            (self.link.symbols[id].definition, self.link.symbols[id].value) =
                (Definition::Computed { is_address, output }, address);
            self.assigned.insert(id);
        } else if action.target == Target::Dot && self.current.is_none() {
            self.dot = address;
        } else if action.target == Target::Dot && address < self.dot {
            self.outcome.errors.push(format!(
                "{}: the location counter cannot go back from {:#x} to {address:#x}",
                action.location, self.dot
            ));
        } else if action.target == Target::Dot {
            self.skip_to(address);
        }
    }

    /// `DATA_SEGMENT_ALIGN`: the same place in the next page, so that the file needs no padding.
    pub fn start_data_segment(&mut self, page_size: u64) -> u64 {
        if self.link.options.layout.is_unpaged {
            return self.dot;
        }
        let start = align_up(self.dot, page_size)
            .wrapping_add(self.dot % page_size.max(1))
            .wrapping_add(self.carried.relro_shift);
        self.data_segment = Some((start, 1));
        start
    }

    /// `DATA_SEGMENT_RELRO_END`: the loader can protect only whole pages.
    pub fn end_relro(&mut self, end: u64) -> u64 {
        let options = self.link.options;
        let Some((start, alignment)) =
            self.data_segment.take().filter(|(start, _)| *start != end && !options.layout.omits_relro)
        else {
            return end;
        };
        let page_size = options.maximum_page_size();
        let unshifted = end.wrapping_sub(self.carried.relro_shift);
        let room = align_up(unshifted, page_size).wrapping_sub(unshifted) % page_size;
        self.carried.relro_shift = room - room % alignment;
        self.outcome.relro = Some(start..align_up(end, page_size));
        align_up(end, page_size)
    }

    fn place_output(&mut self, id: OutputId, recipe: &Recipe) {
        let description = recipe.description;
        let location = description.map(|description| description.location).unwrap_or_default();
        let mut attribute =
            |expression: Option<&Expression>| expression.map(|expression| self.number_at(expression, location));
        let stated_address = attribute(description.and_then(|description| description.address.as_ref()));
        let stated_alignment = attribute(description.and_then(|description| description.alignment.as_ref()));
        let input_alignment = attribute(description.and_then(|description| description.input_alignment.as_ref()));
        let alignment = self.alignment_of(id, input_alignment).max(stated_alignment.unwrap_or(1));

        let (options, output) = (self.link.options, &self.link.outputs[id]);
        let by_option = options.layout.section_starts.iter().rfind(|(name, _)| name.as_bytes() == output.name);
        let given = by_option
            .map(|(_, address)| *address)
            .or(stated_address.map(|address| align_up(address, stated_alignment.unwrap_or(1))));
        let (is_in_memory, takes_room) = (output.has(ALLOCATED) && !options.is_partial(), output.takes_room());
        let thread_end = self.thread_end.filter(|_| output.has(THREAD_LOCAL));
        let region = if is_in_memory { self.region_of(id, recipe, given.is_some()) } else { None };
        let free = region.map_or(self.dot, |region| self.outcome.regions[region].next).max(thread_end.unwrap_or(0));
        let address = if is_in_memory { given.unwrap_or(align_up(free, alignment)) } else { 0 };

        let outer_dot = std::mem::replace(&mut self.dot, address);
        // An address that the script gives may be less aligned than the contents, which are then padded.
        let output = &mut self.link.outputs[id];
        (output.address, output.alignment) = (address, 1 << (alignment | address).trailing_zeros());
        self.place_parts(id, recipe, input_alignment, location);
        let output = &mut self.link.outputs[id];
        output.size = self.dot.wrapping_sub(address);
        output.is_kept = output.size > 0 || options.is_partial() && !output.members.is_empty();
        let (end, is_kept, is_thread_local) = (self.dot, output.is_kept, output.has(THREAD_LOCAL));
        let counts = is_in_memory && (is_kept || recipe.parts.iter().any(|part| matches!(part, Part::Item(_))));
        self.dot = if counts && takes_room { end } else { outer_dot };
        if !is_in_memory {
            self.link.outputs[id].load_address = address;
            return;
        }
        let load_region = self.choose_load_address(id, recipe, region, given.is_some(), stated_alignment);
        if !counts {
            let stated = description.and_then(|description| description.address.as_ref());
            // Scripts give sections of debug information the address zero.
            if address != 0 && (by_option.is_some() || stated.is_some_and(is_fixed_address)) {
                self.skipped = Some(id);
            }
            return;
        }
        self.skipped = None;
        if is_thread_local && is_kept {
            self.thread_end = Some(end);
        }
        if let Some((_, largest)) = &mut self.data_segment {
            // No shift can move a section that has its own address.
            *largest = if given.is_some() { u64::MAX } else { alignment.max(*largest) };
        }
        self.place_in_regions(id, region, load_region);
    }

    /// The first thread-local section starts a block that must suit them all.
    fn alignment_of(&self, id: OutputId, input_alignment: Option<u64>) -> u64 {
        let link = &*self.link;
        let of = |output: &Output| {
            output.members.iter().map(|id| input_alignment.unwrap_or(link.sections[*id].alignment)).max()
        };
        let starts_block =
            link.outputs[id].has(THREAD_LOCAL) && self.thread_end.is_none() && !link.options.is_partial();
        let largest = match starts_block {
            true => link.outputs.values().filter(|output| output.has(THREAD_LOCAL)).filter_map(of).max(),
            false => of(&link.outputs[id]),
        };
        largest.unwrap_or(1).max(1)
    }

    fn place_parts(&mut self, id: OutputId, recipe: &Recipe, input_alignment: Option<u64>, location: Location) {
        self.fill = recipe
            .description
            .and_then(|description| description.fill.as_ref())
            .map(|fill| self.pattern(fill, location));
        self.current = Some(id);
        self.link.outputs[id].patches.clear();
        for part in &recipe.parts {
            match part {
                Part::Sections(sections) => {
                    sections.iter().for_each(|section| self.place_section(*section, input_alignment))
                }
                Part::Item(Item::Action(action)) => self.act(action),
                Part::Item(Item::Fill(fill)) => self.fill = Some(self.pattern(fill, location)),
                Part::Item(Item::Data { size, value }) => {
                    let bytes = self.number_at(value, location).to_le_bytes();
                    self.advance(*size as u64, Some(bytes[..*size].to_vec()));
                }
                Part::Item(Item::Inputs(_)) => {}
            }
        }
        self.current = None;
    }

    fn pattern(&mut self, fill: &Fill, location: Location) -> Vec<u8> {
        match fill {
            Fill::Bytes(bytes) => bytes.clone(),
            Fill::Value(value) => (self.number_at(value, location) as u32).to_be_bytes().to_vec(),
        }
    }

    fn place_section(&mut self, id: SectionId, input_alignment: Option<u64>) {
        self.skip_to(align_up(self.dot, input_alignment.unwrap_or(self.link.sections[id].alignment)));
        self.link.sections[id].address = self.dot;
        self.advance(self.link.sections[id].size, None);
    }

    fn skip_to(&mut self, address: u64) {
        if address != self.dot {
            self.advance(address.wrapping_sub(self.dot), self.fill.clone());
        }
    }

    fn advance(&mut self, size: u64, pattern: Option<Vec<u8>>) {
        let Some(output) = self.current.map(|id| &mut self.link.outputs[id]) else { return };
        let offset = self.dot.wrapping_sub(output.address);
        output.patches.extend(pattern.map(|pattern| Patch { offset, size, pattern }));
        match self.dot.checked_add(size) {
            Some(end) => self.dot = end,
            None => {
                self.outcome.errors.push(format!("the section {} runs past the highest address", text(output.name)))
            }
        }
    }
}

/// Whether it names a place, rather than one that follows from the sections before.
fn is_fixed_address(expression: &Expression) -> bool {
    match expression {
        Expression::Number(_) | Expression::Symbol(_) | Expression::Query(Query::Origin | Query::Length, _) => true,
        Expression::Binary(_, operands) => operands.iter().all(is_fixed_address),
        _ => false,
    }
}
