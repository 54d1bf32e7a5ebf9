//! GNU C's nested functions, which become ordinary ones here.
//!
//! A nested function that uses the locals of the functions around it gets a hidden first parameter: a table of
//! their addresses, which each call fills in. A pointer to the function would have nowhere to carry that table
//! without an executable stack, so only one that needs none may have its address taken.

use crate::EntityRef;
use crate::parse::{Declarator, Storage};
use crate::parser::Parser;
use crate::scope::Entity;
use crate::tree::*;
use crate::types::{ArrayLength, Signature, Type};
use gantry_source::Location;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(crate) struct NestedFunctions(FxHashMap<GlobalId, NestedFunction>);

struct NestedFunction {
    table: LocalId,
    /// The locals in its table; `None` until its body ends.
    captures: Option<Vec<LocalId>>,
    takes_table: bool,
}

impl Parser<'_, '_> {
    pub(crate) fn declare_nested_function(&mut self, storage: Storage, declarator: &Declarator) -> GlobalId {
        let Declarator { name, location, ty, ref attributes, .. } = *declarator;
        self.extension(location, "nested functions");
        if !matches!(storage, Storage::None | Storage::Auto) {
            error!(
                self,
                location,
                "invalid storage class for the nested function {}; is a '}}' missing?",
                self.quote(name)
            );
        } else if self.types().is_variably_modified(ty) {
            error!(self, location, "a nested function with a variably modified result is not supported");
        }
        let id = self.new_global(name, ty, Linkage::None, location);
        self.merge_attributes(id, attributes, location);
        self.choose_function_options(id, attributes.rare.as_ref().map_or(&[], |rare| &rare.kept.optimize));
        self.check_result_type(declarator);
        if let Some(name) = name {
            self.declare(name, Entity::Global(id), location);
        }
        self.nest_function(id, false, location);
        id
    }

    /// With `takes_table` it has that parameter even if it needs none.
    pub(crate) fn nest_function(&mut self, id: GlobalId, takes_table: bool, location: Location) {
        self.unit[id].flags |= DeclFlags::NESTED;
        let entry = self.unit.types.pointer_to(Type::VOID);
        let table_type = self.unit.types.pointer_to(entry);
        let table = self.new_local(None, table_type, location);
        self.unit[table].flags |= DeclFlags::PARAMETER;
        self.nested_functions.0.insert(id, NestedFunction { table, captures: None, takes_table });
    }

    /// Makes the expressions from `first_expr` on reach outer locals through the function's table.
    pub(crate) fn capture_outer_locals(&mut self, id: GlobalId, body: &mut Body, first_expr: usize) {
        let table = self.nested_functions.0[&id].table;
        let (mut captures, mut indices) = (Vec::new(), FxHashMap::default());
        for expr in (first_expr..self.unit.exprs.len()).map(ExprId::new) {
            let Expr { kind: ExprKind::Local(local), ty, location } = self.unit[expr] else { continue };
            if local.index() < body.locals.start {
                let index = *indices.entry(local).or_insert_with(|| {
                    captures.push(local);
                    captures.len() - 1
                });
                self.unit[expr].kind = ExprKind::Deref(self.table_entry(table, index, ty, location));
            }
        }
        let takes_table = self.nested_functions.0[&id].takes_table || !captures.is_empty();
        if takes_table {
            body.parameters.insert(0, table);
            body.passed_types.insert(0, self.unit[table].ty);
        }
        self.nested_functions.0.insert(id, NestedFunction { table, captures: Some(captures), takes_table });
    }

    fn table_entry(&mut self, table: LocalId, index: usize, ty: Type, location: Location) -> ExprId {
        let table = self.node(ExprKind::Local(table), self.unit[table].ty, location);
        let index = self.constant(index as u128, self.types().ptrdiff_type, location);
        let entry = self.subscript(table, index, location);
        let (address, pointer) = (self.value(entry), self.unit.types.pointer_to(ty));
        self.convert(address, pointer)
    }

    /// A call with converted arguments; `None` if the function takes no table, so that the call is as any other.
    pub(crate) fn nested_call(
        &mut self,
        id: GlobalId,
        arguments: &[ExprId],
        result: Type,
        at: Location,
    ) -> Option<ExprId> {
        let nested = self.nested_functions.0.get_mut(&id)?;
        nested.takes_table |= nested.captures.is_none();
        let (own, captures) = nested.takes_table.then(|| (nested.table, nested.captures.clone()))?;
        let table = match captures {
            Some(captures) => self.new_table(&captures, at),
            // A call from within passes on the table that it was given.
            None => self.node(ExprKind::Local(own), self.unit[own].ty, at),
        };
        let (table, ty) = (self.value(table), self.type_with_table(id));
        let (function, pointer) = (self.node(ExprKind::Global(id), ty, at), self.unit.types.pointer_to(ty));
        let callee = self.node(ExprKind::AddressOf(function), pointer, at);
        let arguments = self.unit.expr_lists.add(&[&[table], arguments].concat());
        Some(self.node(ExprKind::Call { callee, arguments }, result, at))
    }

    fn new_table(&mut self, captures: &[LocalId], location: Location) -> ExprId {
        let entry = self.unit.types.pointer_to(Type::VOID);
        let ty = self.unit.types.array_of(entry, ArrayLength::Fixed(captures.len().max(1) as u64));
        let parts = (0..).step_by(self.types().size(entry) as usize).zip(captures).map(|(offset, &local)| {
            let place = self.node(ExprKind::Local(local), self.unit[local].ty, location);
            Part::Value { offset, bit_field: None, value: self.address_as(place, Type::VOID, location) }
        });
        let initializer = Initializer::Parts { zero_first: false, parts: parts.collect() };
        let table = self.temporary(ty, location);
        self.set_initializer(table, initializer);
        self.node(ExprKind::CompoundLiteral(table), ty, location)
    }

    fn type_with_table(&mut self, id: GlobalId) -> Type {
        let (ty, table) = (self.unit[id].ty, self.unit[self.nested_functions.0[&id].table].ty);
        let Some(signature) = self.types().signature(ty).filter(|signature| signature.has_prototype) else { return ty };
        let parameters = [&[table], &*signature.parameters].concat().into();
        self.unit.types.function(Signature { parameters, ..*signature })
    }

    /// Gives a nested function its true type, now that no more calls are checked against the declared one.
    pub(super) fn settle_nested_function(&mut self, id: GlobalId) {
        if !self.nested_functions.0[&id].takes_table {
            return;
        }
        self.unit[id].ty = self.type_with_table(id);
        let Global { name, location, flags, .. } = self.unit[id];
        // Its result depends on more than its arguments.
        self.unit[id].flags -= DeclFlags::CONST;
        if flags.contains(DeclFlags::ADDRESS_TAKEN) {
            let name = self.quote(name);
            error!(
                self,
                location, "a pointer to the nested function {name} is not supported, since it uses outer variables"
            );
        }
    }
}
