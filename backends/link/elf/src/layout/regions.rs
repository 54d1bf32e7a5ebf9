//! The regions of `MEMORY`, and the addresses at which sections are loaded.

use super::addresses::Pass;
use super::{Output, Recipe};
use crate::bytes::align_up;
use crate::model::{ALLOCATED, EXECUTABLE, OutputId, WRITABLE};
use anyhow::{Context, Result};
use gantry_link_core::messages::text;

pub(crate) struct Region<'a> {
    pub name: &'a str,
    pub attributes: &'a str,
    pub origin: u64,
    pub length: u64,
    /// The first address that is free.
    pub next: u64,
    /// How far the last section in it that has no load region is loaded from where it runs.
    pub(super) load_distance: u64,
}

impl Region<'_> {
    /// Whether its attributes invite a section that names no region. Those after `!` forbid.
    fn invites(&self, output: &Output) -> bool {
        let has = |attribute: char| match attribute.to_ascii_lowercase() {
            'r' => !output.has(WRITABLE),
            'w' => output.has(WRITABLE),
            'x' => output.has(EXECUTABLE),
            'a' => output.has(ALLOCATED),
            'i' | 'l' => output.has_contents(),
            _ => false,
        };
        let lists = self.attributes.split('!');
        lists.clone().step_by(2).any(|list| list.chars().any(has))
            && !lists.skip(1).step_by(2).any(|list| list.chars().any(has))
    }

    /// Takes the addresses for a section, and says what is wrong with them.
    fn take(&mut self, name: &str, start: u64, size: u64) -> Option<String> {
        self.next = start.wrapping_add(size);
        let Some(offset) = start.checked_sub(self.origin) else {
            return Some(format!("the section {name} at {start:#x} is not in the region {}", self.name));
        };
        let excess = offset.saturating_add(size).saturating_sub(self.length);
        (excess > 0).then(|| format!("the section {name} overflows the region {} by {excess} bytes", self.name))
    }
}

impl Pass<'_, '_, '_> {
    pub fn region(&self, name: &str) -> Result<usize> {
        let alias = self.plan.script.region_aliases.iter().find(|(alias, _)| *alias == name);
        let name = alias.map_or(name, |(_, region)| region);
        self.outcome
            .regions
            .iter()
            .position(|region| region.name == name)
            .with_context(|| format!("there is no memory region {name}"))
    }

    pub fn region_of(&mut self, id: OutputId, recipe: &Recipe, has_address: bool) -> Option<usize> {
        let description = recipe.description.or(recipe.neighbour);
        if let Some((name, location)) =
            description.and_then(|description| Some((description.region?, description.location)))
        {
            return self.note(self.region(name), location);
        }
        let output = &self.link.outputs[id];
        if has_address || self.outcome.regions.is_empty() {
            return None;
        }
        let region = self.outcome.regions.iter().position(|region| region.invites(output));
        if region.is_none() && output.members.iter().any(|member| self.link.sections[*member].size > 0) {
            self.outcome.errors.push(format!("the script gives the section {} no memory region", text(output.name)));
        }
        region
    }

    /// Without `AT`, a section shares the load region of the one just before it, if both run in one region. Failing
    /// that, it keeps its region's distance. Returns the region that it is loaded in.
    pub fn choose_load_address(
        &mut self,
        id: OutputId,
        recipe: &Recipe,
        region: Option<usize>,
        has_address: bool,
        stated_alignment: Option<u64>,
    ) -> Option<usize> {
        let (stated, named) = match recipe.description {
            Some(description) => (
                description.load_address.as_ref().map(|address| self.number_at(address, description.location)),
                description.load_region.and_then(|name| self.note(self.region(name), description.location)),
            ),
            None => (None, None),
        };
        let (output, regions) = (&mut self.link.outputs[id], &self.outcome.regions);
        let inherits = stated.is_none() && !has_address;
        let (previous_region, previous_load_region) = self.previous_regions;
        let load_region = named.or(previous_load_region.filter(|_| inherits && previous_region == region));
        self.previous_regions = (region, load_region);
        let distance = region.map_or(self.load_distance, |region| regions[region].load_distance);
        let apart = load_region.filter(|_| load_region != region);
        output.load_address = match (stated, apart) {
            (Some(address), _) => address,
            (None, Some(apart)) => align_up(regions[apart].next, stated_alignment.unwrap_or(1)),
            (None, None) if inherits && load_region.is_none() => output.address.wrapping_add(distance),
            (None, None) => output.address,
        };
        load_region
    }

    pub fn place_in_regions(&mut self, id: OutputId, region: Option<usize>, load_region: Option<usize>) {
        let (output, regions) = (&self.link.outputs[id], &mut self.outcome.regions);
        let apart = load_region.filter(|_| load_region != region);
        let (name, distance) = (text(output.name), output.load_address.wrapping_sub(output.address));
        match region.map(|region| &mut regions[region]) {
            Some(region) if output.takes_room() => {
                if load_region.is_none() {
                    region.load_distance = distance;
                }
                self.outcome.errors.extend(region.take(&name, output.address, output.size));
            }
            Some(_) => {}
            None => self.load_distance = distance,
        }
        if let Some(apart) = apart.filter(|_| output.has_contents()) {
            self.outcome.errors.extend(regions[apart].take(&name, output.load_address, output.size));
        }
    }
}
