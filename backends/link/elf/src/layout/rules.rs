//! Matching input sections with a script's rules, and ordering those of each rule.

use super::{Match, Part, Plan};
use crate::model::{LINKER, Link, Section, SectionId, State, WRITABLE};
use gantry_link_core::messages::Origin;
use gantry_link_core::script::{FilePattern, InputRule, Item, OutputSection, Pattern, SectionPattern, Sort};
use rustc_hash::FxHashMap;
use std::cmp::Ordering;

/// Enough for `.text.` and one more letter.
const TELLING_BYTES: usize = 7;

impl<'a> Plan<'_, 'a> {
    /// The first rule that takes a section has it.
    pub(super) fn match_sections(&mut self, link: &mut Link<'a>) {
        // Names start in few ways, and each start leaves only a few of the patterns to try.
        let mut by_start: FxHashMap<&[u8], Vec<Match>> = FxHashMap::default();
        let is_partial = link.options.is_partial();
        for (id, section) in link.sections.iter_mut().filter(|(_, section)| section.is_live()) {
            let origin = link.objects[section.object].origin;
            let start = &section.name[..section.name.len().min(TELLING_BYTES)];
            let mut candidates = by_start.entry(start).or_insert_with(|| self.patterns_for(start)).iter().copied();
            let found = candidates.find(|found| {
                let rule = &self.rules[found.rule as usize];
                let pattern = &rule.rule.sections[found.pattern as usize];
                // A group's member stays apart until the final link chooses among the copies.
                let is_free = rule.destination.is_none() || !is_partial || section.group.is_none();
                pattern.name.matches(section.name) && is_free && takes(rule.rule, pattern, section, origin)
            });
            self.matches[id] = found;
            let is_discarded = match found {
                Some(found) => self.rules[found.rule as usize].destination.is_none(),
                None => link.options.layout.discards_orphans && section.object != LINKER,
            };
            if is_discarded {
                section.state = State::Discarded;
            }
        }
        discard_descriptions(link);
    }

    fn patterns_for(&self, start: &[u8]) -> Vec<Match> {
        let mut found = Vec::new();
        for (rule, index) in self.rules.iter().zip(0..) {
            let patterns = rule.rule.sections.iter().zip(0..).filter(|(pattern, _)| pattern.name.allows_start(start));
            found.extend(patterns.map(|(_, pattern)| Match { rule: index, pattern }));
        }
        found
    }

    pub fn rule_of(&self, section: SectionId) -> Option<u32> {
        self.matches[section].map(|found| found.rule)
    }

    /// Whether the section's rule is in `KEEP`.
    pub fn keeps(&self, section: SectionId) -> bool {
        self.rule_of(section).is_some_and(|rule| self.rules[rule as usize].rule.is_kept)
    }

    /// Puts each live section in its output section.
    pub fn gather_sections(&mut self, link: &mut Link<'a>) {
        let mut by_rule = vec![Vec::new(); self.rules.len()];
        let mut orphans = Vec::new();
        for id in link.live_sections() {
            match self.rule_of(id).filter(|_| !super::orphans::is_unique(link, id)) {
                Some(rule) => by_rule[rule as usize].push(id),
                None => orphans.push(id),
            }
        }
        for (rule, mut sections) in self.rules.iter().zip(by_rule) {
            let Some((output, part)) = rule.destination else { continue };
            self.sort(link, rule.rule, &mut sections);
            for &id in &sections {
                link.sections[id].output = Some(output);
                reverse_old_constructors(&mut link.sections[id], link.outputs[output].name);
            }
            self.recipes[output].parts[part] = Part::Sections(sections);
        }
        self.gather_orphans(link, orphans);
        self.describe_outputs(link);
    }

    /// Neighbouring patterns that sort alike are sorted together.
    fn sort(&self, link: &Link, rule: &InputRule, sections: &mut [SectionId]) {
        let option = link.options.layout.sort;
        if option.is_none() && !rule.sorts_files && rule.sections.iter().all(|pattern| pattern.sorts.is_empty()) {
            return;
        }
        let mut runs = Vec::new();
        for (run, patterns) in rule.sections.chunk_by(|first, second| first.sorts == second.sorts).enumerate() {
            runs.extend(patterns.iter().map(|pattern| (run, &pattern.sorts)));
        }
        let run_of = |id: &SectionId| runs[self.matches[*id].map_or(0, |found| found.pattern as usize)];
        let file_of =
            |section: &Section| Some(link.objects[section.object].origin).map(|origin| (origin.file, origin.member));
        sections.sort_by(|first, second| {
            let ((run, sorts), (other_run, _)) = (run_of(first), run_of(second));
            let (first, second) = (&link.sections[*first], &link.sections[*second]);
            let by_file = if rule.sorts_files { file_of(first).cmp(&file_of(second)) } else { Ordering::Equal };
            let keys = sorts.iter().chain(&option).take_while(|sort| **sort != Sort::Never);
            keys.fold(by_file.then(run.cmp(&other_run)), |order, sort| {
                order.then_with(|| compare(*sort, first, second))
            })
        });
    }

    /// Sections that describe others go in the order of those.
    pub(super) fn sort_linked_sections(&mut self, link: &mut Link) {
        let parts = self.recipes.values_mut().flat_map(|recipe| &mut recipe.parts);
        for part in parts {
            if let Part::Sections(sections) = part
                && sections.iter().all(|id| link.sections[*id].linked.is_some())
            {
                sections.sort_by_key(|id| link.sections[*id].linked.map(|linked| link.sections[linked].address));
            }
        }
        self.describe_outputs(link);
    }
}

/// `ONLY_IF_RO` and `ONLY_IF_RW`.
pub(super) fn meets_condition(link: &Link, description: &OutputSection) -> bool {
    let Some(wants_writable) = description.only_if_writable else { return true };
    let is_taken = |section: &Section| {
        let origin = link.objects[section.object].origin;
        let mut rules =
            description.items.iter().filter_map(|item| if let Item::Inputs(rule) = item { Some(rule) } else { None });
        rules.any(|rule| {
            rule.sections
                .iter()
                .any(|pattern| pattern.name.matches(section.name) && takes(rule, pattern, section, origin))
        })
    };
    wants_writable
        == link.sections.values().any(|section| section.is_live() && section.has(WRITABLE) && is_taken(section))
}

/// What a rule asks of a section besides its name.
fn takes(rule: &InputRule, pattern: &SectionPattern, section: &Section, origin: Origin) -> bool {
    let has_flags = section.flags & rule.required_flags == rule.required_flags && !section.has(rule.forbidden_flags);
    let mut exclusions = rule.excluded_files.iter().chain(&pattern.excluded_files);
    has_flags && names_file(&rule.file, origin) && !exclusions.any(|excluded| names_file(excluded, origin))
}

fn names_file(pattern: &FilePattern, origin: Origin) -> bool {
    let names_path = |pattern: Pattern| {
        pattern.matches(origin.file.as_bytes()) || pattern.is_literal() && pattern.text == origin.file_name()
    };
    match (pattern.archive, origin.member) {
        (Some(archive), Some(member)) => names_path(archive) && pattern.file.matches(member),
        (Some(archive), None) => archive.text.is_empty() && names_path(pattern.file),
        (None, Some(member)) => pattern.file.matches(member) || names_path(pattern.file),
        (None, None) => names_path(pattern.file),
    }
}

/// A section that describes a discarded one goes with it.
fn discard_descriptions(link: &mut Link) {
    for id in link.sections.keys() {
        if link.sections[id].linked.is_some_and(|linked| link.sections[linked].state == State::Discarded) {
            link.sections[id].state = State::Discarded;
        }
    }
}

fn compare(sort: Sort, first: &Section, second: &Section) -> Ordering {
    match sort {
        Sort::Name => first.name.cmp(second.name),
        Sort::Alignment => second.alignment.cmp(&first.alignment),
        Sort::InitPriority => (priority(first.name), first.name).cmp(&(priority(second.name), second.name)),
        Sort::Never => Ordering::Equal,
    }
}

fn is_old_list(name: &[u8]) -> bool {
    name.starts_with(b".ctors") || name.starts_with(b".dtors")
}

/// The number at the name's end. `.ctors` and `.dtors` count it from the other side.
fn priority(name: &[u8]) -> i64 {
    const LOWEST: i64 = 65535;
    let suffix = name.rsplit(|byte| *byte == b'.').next().and_then(|digits| std::str::from_utf8(digits).ok());
    match suffix.and_then(|digits| digits.parse::<u32>().ok()) {
        Some(number) if is_old_list(name) => LOWEST - i64::from(number),
        Some(number) => number.into(),
        None => LOWEST + 1,
    }
}

/// `.ctors` and `.dtors` run in the opposite direction to the arrays that have replaced them.
fn reverse_old_constructors(section: &mut Section, output: &[u8]) {
    let is_list = section.data.len().is_multiple_of(8)
        && section.relocations.iter().all(|entry| entry.offset % 8 == 0 && entry.offset < section.size);
    if !is_old_list(section.name) || !matches!(output, b".init_array" | b".fini_array") || !is_list {
        return;
    }
    section.data = section.data.rchunks(8).flatten().copied().collect();
    section.relocations.reverse();
    section.relocations.iter_mut().for_each(|entry| entry.offset = section.size - 8 - entry.offset);
}
