//! `--gc-sections`.

use crate::frames::FrameSection;
use crate::layout::Plan;
use crate::model::{ALLOCATED, LINKER, Link, Section, SectionId, State, SymbolId};
use anyhow::{Result, ensure};
use gantry_link_core::liveness::reachable;
use gantry_link_core::messages::text;
use object::elf;
use rustc_hash::FxHashMap;

impl Link<'_> {
    pub fn collect_garbage(&mut self, plan: &Plan, frames: &[FrameSection]) -> Result<()> {
        if !self.options.layout.gc_sections {
            return Ok(());
        }
        let root_symbols = self.root_symbols();
        ensure!(
            !self.options.is_partial() || !root_symbols.is_empty(),
            "--gc-sections with -r needs -e or -u to say what to keep"
        );
        let candidates = self.live_sections();
        let mut roots: Vec<_> =
            candidates.iter().copied().filter(|id| plan.keeps(*id) || self.is_root(&self.sections[*id])).collect();

        // What each section keeps without referring to it, and the sections that `__start_NAME` and `__stop_NAME` span.
        let mut companions: FxHashMap<SectionId, Vec<SectionId>> = FxHashMap::default();
        let mut spanned: FxHashMap<&[u8], Vec<SectionId>> = FxHashMap::default();
        for &id in &candidates {
            let section = &self.sections[id];
            if let Some(linked) = section.linked {
                companions.entry(linked).or_default().push(id);
            } else if !section.name.starts_with(b".") && !self.options.layout.gc_ignores_start_stop {
                spanned.entry(section.name).or_default().push(id);
            }
        }
        for FrameSection { id, frames } in frames {
            for frame in frames {
                let targets = frame
                    .relocations(&self.sections[*id])
                    .filter_map(|relocation| self.symbols[relocation.symbol].section());
                companions.entry(frame.code).or_default().extend(targets);
            }
        }
        let mut add_targets = |symbol: SymbolId, pending: &mut Vec<SectionId>| match self.symbols[symbol].section() {
            Some(section) => pending.push(section),
            None => pending.extend(self.spanned_name(symbol).and_then(|name| spanned.remove(name)).unwrap_or_default()),
        };
        root_symbols.into_iter().for_each(|symbol| add_targets(symbol, &mut roots));
        let live = reachable(roots, |id, pending| {
            let section = &self.sections[id];
            if !section.is_live() {
                return;
            }
            pending.extend(companions.remove(&id).unwrap_or_default());
            pending.extend(section.group.iter().flat_map(|group| &self.groups[*group].members));
            if section.has(ALLOCATED) && section.name != b".eh_frame" {
                section.relocations.iter().for_each(|relocation| add_targets(relocation.symbol, pending));
            }
        });

        for id in candidates.into_iter().filter(|id| !live.contains(*id)) {
            let section = &mut self.sections[id];
            section.state = State::Unused;
            if self.options.reports.collected_sections && section.size > 0 {
                let origin = self.objects[section.object].origin;
                self.journal
                    .remarks
                    .push(format!("removing unused section '{}' in file '{origin}'", text(section.name)));
            }
        }
        Ok(())
    }

    /// The symbols that options and scripts ask for.
    pub fn named_roots(&self) -> Vec<SymbolId> {
        let loader = &self.options.loader;
        let named = [
            self.entry,
            Some(loader.init.as_deref().unwrap_or("_init")),
            Some(loader.fini.as_deref().unwrap_or("_fini")),
        ];
        let mut roots = self.roots.clone();
        roots.extend(named.into_iter().flatten().filter_map(|name| self.find(name)));
        roots
    }

    fn root_symbols(&self) -> Vec<SymbolId> {
        let mut roots = self.named_roots();
        let keeps_visible = self.options.layout.gc_keeps_exported;
        let exported = self.symbols.iter().filter(|(_, symbol)| {
            symbol.is_exported || keeps_visible && symbol.is_global() && !symbol.is_hidden() && !symbol.is_localized
        });
        roots.extend(exported.map(|(id, _)| id));
        roots
    }

    fn is_root(&self, section: &Section) -> bool {
        if section.object == LINKER || section.has(elf::SHF_GNU_RETAIN) || section.name == b".eh_frame" {
            return true;
        }
        let members = section.group.iter().flat_map(|group| &self.groups[*group].members);
        let follows_others =
            section.linked.is_some() || members.into_iter().any(|member| self.sections[*member].has(ALLOCATED));
        match section.kind {
            elf::SHT_INIT_ARRAY | elf::SHT_FINI_ARRAY | elf::SHT_PREINIT_ARRAY => true,
            elf::SHT_NOTE => !follows_others,
            _ => !section.has(ALLOCATED) && !follows_others,
        }
    }
}
