//! Moving things from one module to another, where symbols, files and types have other numbers.
//!
//! Whatever holds such a number must be visited here.

use crate::debug::{Function, Point, Signature, Storage, Type, TypeRef, Variable};
use crate::numbers::symbol_id;
use crate::{Body, Callee, File, Position, Symbol, SymbolId, SymbolKind};

/// Gives the new number for each old one.
pub trait Renumbering {
    /// For a symbol that code or data uses.
    fn symbol(&mut self, symbol: SymbolId) -> SymbolId;

    /// For one whose very definition is meant, whatever its name may stand for: an alias's target, or what was inlined.
    fn definition(&mut self, symbol: SymbolId) -> SymbolId;

    /// For one that only a debugger is told of, which is no reason to keep it within reach.
    fn mention(&self, symbol: SymbolId) -> Option<SymbolId>;

    fn file(&mut self, file: File) -> File;

    fn position(&mut self, position: &mut Position) {
        position.file = if position.is_known() { self.file(position.file) } else { File::NONE };
    }
}

/// The same for the descriptions that `-g` records, which know symbols by name.
pub trait Redescribing: Renumbering {
    fn ty(&mut self, ty: u32) -> u32;

    fn name(&mut self, symbol: &str) -> String;

    fn type_ref(&mut self, ty: &mut TypeRef) {
        *ty = ty.map(|ty| self.ty(ty));
    }

    fn point(&mut self, Point(file, line, _): &mut Point) {
        if *line != 0 {
            *file = self.file(File(*file)).0;
        }
    }
}

impl Symbol {
    pub fn renumber(&mut self, new: &mut impl Renumbering) {
        new.position(&mut self.position);
        match &mut self.kind {
            SymbolKind::Alias(target) | SymbolKind::IndirectFunction(target) => *target = new.definition(*target),
            SymbolKind::Label { first, .. } => *first = new.definition(*first),
            SymbolKind::Function(_) => {}
            SymbolKind::Data(data) => {
                let Some(contents) = &mut data.initializer else { return };
                contents.relocations.iter_mut().for_each(|pointer| pointer.symbol = new.symbol(pointer.symbol));
                for distance in &mut contents.distances {
                    (distance.to, distance.from) = (new.symbol(distance.to), new.symbol(distance.from));
                }
            }
        }
    }
}

impl Body {
    pub fn renumber(&mut self, new: &mut impl Renumbering) {
        let names = &mut self.func.params;
        for (reference, name) in names.user_named_funcs().clone() {
            if let Some(Callee::Symbol(symbol)) = Callee::from_external_name(&name) {
                names.reset_user_func_name(reference, Callee::Symbol(new.symbol(symbol)).external_name());
            }
        }
        let facts = &mut self.facts;
        facts.insts.values_mut().for_each(|inst| new.position(&mut inst.position));
        facts.slots.values_mut().for_each(|slot| new.position(&mut slot.position));
        for site in &mut facts.inline_sites {
            site.callee.0 = new.definition(symbol_id(site.callee)).as_u32();
            new.position(&mut site.call);
        }
        if let Some(bindings) = &mut facts.bindings {
            bindings.positions_mut().for_each(|position| new.position(position));
            bindings.change_symbols(|symbol| new.mention(symbol));
        }
    }
}

impl Type {
    pub fn renumber(&mut self, new: &mut impl Redescribing) {
        match self {
            Type::Scalar { .. } => {}
            Type::Pointer { to: ty, .. }
            | Type::Qualified(_, ty)
            | Type::Array { element: ty, .. }
            | Type::Vector { element: ty, .. } => new.type_ref(ty),
            Type::Typedef { at, ty, .. } | Type::Enum { at, underlying: ty, .. } => {
                new.point(at);
                new.type_ref(ty);
            }
            Type::Record { at, members, .. } => {
                new.point(at);
                members.iter_mut().for_each(|member| new.type_ref(&mut member.ty));
            }
            Type::Function(signature) => signature.renumber(new),
        }
    }
}

impl Signature {
    fn renumber(&mut self, new: &mut impl Redescribing) {
        self.parameters.iter_mut().chain([&mut self.result]).for_each(|ty| new.type_ref(ty));
    }
}

impl Function {
    pub fn renumber(&mut self, new: &mut impl Redescribing) {
        self.symbol = new.name(&self.symbol);
        new.point(&mut self.at);
        self.signature.renumber(new);
        for (first, last) in &mut self.scopes {
            new.point(first);
            new.point(last);
        }
        self.variables.iter_mut().for_each(|variable| variable.renumber(new));
    }
}

impl Variable {
    pub fn renumber(&mut self, new: &mut impl Redescribing) {
        new.point(&mut self.at);
        new.type_ref(&mut self.ty);
        if let Storage::Static { symbol, .. } = &mut self.storage {
            *symbol = new.name(symbol);
        }
    }
}
