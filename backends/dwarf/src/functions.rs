//! The entries for functions, their blocks, the calls inlined in them, and variables.

use crate::scopes::{Scope, Tree, point_of, site_of};
use crate::{Compiled, Emitter, Location, address, name_place, section_offset};
use gantry_ir::debug::{Function, Point, Storage, Variable};
use gantry_ir::facts::SlotFacts;
use gantry_ir::numbers::symbol_id;
use gantry_machine::{Architecture, Expr, Format, Fragment, Item, LineFlags, SymbolId, SymbolKind};
use gimli::write::{AttributeValue, Expression, UnitEntryId};
use rustc_hash::{FxHashMap, FxHashSet};

/// By site, name and place of declaration. One macro can declare a name twice, and then neither is known.
type Homes<'a> = FxHashMap<(u32, &'a str, Point), Option<Home>>;

#[derive(Clone, Copy)]
pub(crate) enum Home {
    Slot(Location),
    /// The slot holds its address.
    Pointer(Location),
    /// The start of a location list, in the function's fragment.
    List(Expr),
}

impl Compiled {
    /// Those that hold their variables throughout.
    pub(crate) fn intact_slots(&self) -> impl Iterator<Item = &(SlotFacts, Location)> {
        let traced: FxHashSet<_> = self.traced.lists.iter().map(|(name, position, _)| (&**name, *position)).collect();
        self.slots.iter().filter(move |(facts, _)| !traced.contains(&(&*facts.variable, facts.position)))
    }

    fn homes(&self) -> Homes<'_> {
        let slots = self.intact_slots().map(|(facts, slot)| match facts.variable.strip_prefix('*') {
            Some(name) => (name, facts.position, Some(Home::Pointer(*slot))),
            None => (&*facts.variable, facts.position, Some(Home::Slot(*slot))),
        });
        let lists = self.traced.lists.iter().map(|(name, position, list)| (&**name, *position, list.map(Home::List)));
        let mut homes = Homes::default();
        for (name, position, home) in slots.chain(lists) {
            homes.entry((site_of(position), name, position.into())).and_modify(|known| *known = None).or_insert(home);
        }
        homes
    }
}

impl Emitter<'_> {
    /// Gives the extents of the function's code.
    pub(crate) fn add_function(&mut self, compiled: &Compiled, fragment: &mut Fragment) -> Vec<(SymbolId, SymbolId)> {
        let mut tree = self.tree(compiled);
        tree.mark_ranges(fragment, self.object);
        let homes = compiled.homes();
        let is_stored = |variable: &Variable| {
            let home = homes.get(&(0, &*variable.name, variable.at));
            variable.storage != Storage::Parameter
                || variable.name.is_empty()
                || matches!(home, Some(Some(Home::Slot(_))))
        };
        if let Some(source) = tree.sources[0].filter(|source| source.variables.iter().all(is_stored)) {
            end_prologue_after_parameters(fragment, source.at);
        }
        let mut variables = vec![Vec::new(); tree.nodes.len()];
        for node in tree.nodes.iter().filter(|node| node.scope.block.is_none()) {
            let site = node.scope.site;
            for variable in tree.sources[site as usize].iter().flat_map(|source| &source.variables) {
                let scope =
                    if variable.storage == Storage::Parameter { node.scope } else { tree.scope_at(site, variable.at) };
                let location = homes.get(&(site, &*variable.name, variable.at)).copied().flatten();
                tree.find(scope).into_iter().for_each(|index| variables[index].push((variable, location)));
            }
        }
        let mut entries = Vec::new();
        for (node, variables) in tree.nodes.iter().zip(variables) {
            let parent = entries.get(node.parent).copied().unwrap_or(self.dwarf.unit.root());
            let entry = self.add_scope(parent, node.scope, &tree, compiled);
            self.set_ranges(entry, &node.ranges);
            for (variable, home) in variables {
                let slot = if let Some(Home::Slot(slot)) = home { Some(slot) } else { None };
                let added = self.add_variable(entry, variable, slot);
                if let Some(Home::Pointer(slot)) = home {
                    let mut location = slot.expression();
                    location.op_deref();
                    self.set(added, gimli::DW_AT_location, AttributeValue::Exprloc(location));
                }
                if let Some(Home::List(list)) = home {
                    let list = section_offset(name_place(list, fragment, self.object));
                    self.set(added, gimli::DW_AT_location, list);
                }
            }
            if let (true, Some(source)) = (entries.is_empty(), tree.sources[0]) {
                self.finish_signature(entry, &source.signature);
            }
            entries.push(entry);
        }
        self.subprograms.insert(compiled.symbol, entries[0]);
        self.add_calls(entries[0], &compiled.traced, fragment);
        tree.nodes[0].ranges.clone()
    }

    fn add_scope(&mut self, parent: UnitEntryId, scope: Scope, tree: &Tree, compiled: &Compiled) -> UnitEntryId {
        let source = tree.sources[scope.site as usize];
        if scope.block.is_some() {
            return self.add(parent, gimli::DW_TAG_lexical_block);
        }
        let Some(site) = scope.site.checked_sub(1).map(|site| compiled.inline_sites[site as usize]) else {
            let symbol = self.object.symbols[compiled.symbol].name.clone();
            return self.add_subprogram(&symbol, source);
        };
        let callee = self.module.symbols[symbol_id(site.callee)].name();
        let origin = self.origins.get(callee).copied().unwrap_or_else(|| {
            let origin = self.add_subprogram(callee, source);
            self.set(origin, gimli::DW_AT_inline, AttributeValue::Inline(gimli::DW_INL_inlined));
            source.into_iter().for_each(|source| self.finish_signature(origin, &source.signature));
            *self.origins.entry(callee).or_insert(origin)
        });
        let entry = self.add(parent, gimli::DW_TAG_inlined_subroutine);
        self.set(entry, gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(origin));
        self.set_point(
            entry,
            [gimli::DW_AT_call_file, gimli::DW_AT_call_line, gimli::DW_AT_call_column],
            site.call.into(),
        );
        entry
    }

    fn add_subprogram(&mut self, symbol: &str, source: Option<&Function>) -> UnitEntryId {
        let entry = self.add(self.dwarf.unit.root(), gimli::DW_TAG_subprogram);
        match source {
            Some(source) => {
                self.set_declaration(entry, &source.name, source.at);
                self.set_flag(entry, gimli::DW_AT_external, source.is_external && source.symbol == symbol);
            }
            None => self.set_text(entry, gimli::DW_AT_name, symbol),
        }
        entry
    }

    /// A variable with no location shows as optimized out.
    pub(crate) fn add_variable(
        &mut self,
        parent: UnitEntryId,
        variable: &Variable,
        slot: Option<Location>,
    ) -> UnitEntryId {
        let is_parameter = variable.storage == Storage::Parameter;
        let entry =
            self.add(parent, if is_parameter { gimli::DW_TAG_formal_parameter } else { gimli::DW_TAG_variable });
        self.set_declaration(entry, &variable.name, variable.at);
        self.set_type(entry, variable.ty);
        let location = match &variable.storage {
            Storage::Parameter | Storage::Local => slot.map(Location::expression),
            Storage::Allocated => slot.map(Location::expression).map(|mut location| {
                location.op_deref();
                location
            }),
            Storage::Static { symbol, is_external } => {
                self.set_flag(entry, gimli::DW_AT_external, *is_external);
                self.static_location(symbol)
            }
        };
        if let Some(location) = location {
            self.set(entry, gimli::DW_AT_location, AttributeValue::Exprloc(location));
        }
        entry
    }

    fn static_location(&mut self, name: &str) -> Option<Expression> {
        let id = self.object.find_symbol(name)?;
        let symbol = &self.object.symbols[id];
        let is_thread_local = symbol.kind == SymbolKind::ThreadLocal;
        // Elsewhere, either GDB or the linkers have no way to find a thread's storage.
        let finds_threads = match (self.object.format, self.object.architecture) {
            (Format::Elf, Architecture::X86_64) => true,
            (Format::Elf, Architecture::Aarch64 | Architecture::Riscv64) | (Format::Coff, _) => false,
        };
        if !(self.defined.contains(&id) || symbol.common.is_some()) || (is_thread_local && !finds_threads) {
            return None;
        }
        let mut location = Expression::new();
        location.op_addr(address(id));
        if is_thread_local {
            location.op(gimli::DW_OP_form_tls_address);
        }
        Some(location)
    }
}

/// The stores that put parameters in their slots are at the function's own position. They join the prologue's row
/// of the line table, since a debugger that enters the function stops at the next.
fn end_prologue_after_parameters(fragment: &mut Fragment, opening: Point) {
    let marks = fragment.items.iter().enumerate();
    let mut marks =
        marks.filter_map(|(index, item)| if let Item::Line(mark) = item { Some((index, mark)) } else { None });
    if let (Some(_), Some((stores, mark)), Some((body, _))) = (marks.next(), marks.next(), marks.next())
        && point_of(mark) == opening
        && let Item::Line(first) = &mut fragment.items[body]
    {
        first.flags |= LineFlags::PROLOGUE_END;
        fragment.items.remove(stores);
    }
}
