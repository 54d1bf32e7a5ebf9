//! Functions and locals that the source does not show.

use crate::check::FunctionState;
use crate::parser::{Parse, Parser};
use crate::tree::*;
use crate::types::{Signature, Type};
use gantry_source::Location;

impl Parser<'_, '_> {
    /// Makes a nested function of one parameter from what `read` reads. It has the name of the function around it,
    /// for the sake of `__func__`. `takes_table` is as in [`Parser::nest_function`].
    pub(super) fn outline(
        &mut self,
        result: Type,
        parameter_type: Type,
        takes_table: bool,
        location: Location,
        read: impl FnOnce(&mut Self, LocalId) -> Parse<()>,
    ) -> Parse<GlobalId> {
        let (parameters, abi) = ([parameter_type].into(), self.target.abi);
        let signature =
            Signature { result, parameters, is_variadic: false, has_prototype: true, abi, is_untracked: false };
        let ty = self.unit.types.function(signature);
        let (start, owner) = (self.mark(), self.function.id.expect("a statement is in a function"));
        let id = self.new_global(self.unit[owner].name, ty, Linkage::None, location);
        self.unit[id].flags |= DeclFlags::MAYBE_UNUSED;
        self.unit[id].attributes = self.unit[owner].attributes.as_deref().map(|outer| {
            Box::new(Attributes {
                target: outer.target.clone(),
                optimize: outer.optimize.clone(),
                ..Attributes::default()
            })
        });
        self.nest_function(id, takes_table, location);
        let parameter = self.new_local(None, parameter_type, location);
        self.unit[parameter].flags |= DeclFlags::PARAMETER;

        let mut own = FunctionState::new(Some(id), self.types().signature(ty), start.locals, self.unit.labels.len());
        own.guarded.code = self.function.guarded.code;
        let outer = std::mem::replace(&mut self.function, own);
        let block = self.start_block(location);
        let block = read(self, parameter).map(|()| self.finish_block(block));
        self.check_labels();
        let own = std::mem::replace(&mut self.function, outer);
        self.function.skip_labels_to(self.unit.labels.len());

        let mut body = Body {
            parameters: vec![parameter],
            passed_types: vec![parameter_type],
            block: block?,
            locals: own.first_local..self.unit.locals.len(),
            labels: own.first_label..self.unit.labels.len(),
            address_taken_labels: own.address_taken_labels,
            flags: own.flags,
        };
        self.capture_outer_locals(id, &mut body, start.exprs);
        self.unit[id].definition = Definition::Function(Box::new(body));
        self.references.finish_function(id, start.references);
        self.references.add(id);
        Ok(id)
    }

    pub(super) fn local_place(&mut self, local: LocalId, location: Location) -> ExprId {
        self.node(ExprKind::Local(local), self.unit[local].ty, location)
    }

    pub(super) fn local_value(&mut self, local: LocalId, location: Location) -> ExprId {
        let place = self.local_place(local, location);
        self.value(place)
    }
}
