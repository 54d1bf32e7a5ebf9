//! The intrinsics, which are declared from their table as they are used, once a header has said that it applies.

use crate::parser::Parser;
use crate::tree::{DeclFlags, GlobalId, Linkage};
use crate::types::{Qualifiers, Signature, Type};
use gantry_intrinsics::{self as table, Any, Kind, neon};
use gantry_source::{Location, Name};
use gantry_targets::Architecture;

/// A typedef of the intrinsics headers.
const MARK: &str = "__gantry_intrinsics";

impl Parser<'_, '_> {
    pub(super) fn declare_intrinsic(&mut self, name: Name, location: Location) -> Option<GlobalId> {
        if let Some(id) = self.scopes.linked(name) {
            return self.unit.intrinsics.contains_key(&id).then_some(id);
        }
        let intrinsic = self.find_intrinsic(name)?;
        let ty = self.intrinsic_prototype(&intrinsic)?;
        let id = self.new_global(Some(name), ty, Linkage::External, location);
        self.unit[id].flags |= DeclFlags::REFERENCED;
        self.unit.intrinsics.insert(id, intrinsic);
        self.scopes.link(name, id);
        Some(id)
    }

    /// A program may repeat a header's declaration.
    pub(crate) fn recognize_intrinsic(&mut self, id: GlobalId) -> Option<()> {
        let global = &self.unit[id];
        let name = global.name.filter(|_| global.linkage == Linkage::External && !global.is_defined())?;
        let intrinsic = self.find_intrinsic(name)?;
        let prototype = self.intrinsic_prototype(&intrinsic)?;
        let [declared, standard] = [self.unit[id].ty, prototype].map(|ty| self.types().signature(ty));
        let sizes = |signature: &Signature| {
            let size = |&ty: &Type| self.types().is_complete(ty).then(|| self.types().size(ty));
            signature.parameters.iter().chain([&signature.result]).map(size).collect::<Vec<_>>()
        };
        if sizes(declared?) == sizes(standard?) {
            self.unit[id].ty = prototype;
            self.unit.intrinsics.insert(id, intrinsic);
        }
        Some(())
    }

    pub(crate) fn has_intrinsics(&self) -> bool {
        self.typedef_named(MARK).is_some()
    }

    fn find_intrinsic(&self, name: Name) -> Option<Any> {
        let text = self.text(name);
        if !text.starts_with(['_', 'v']) || text.starts_with("__builtin_") || !self.has_intrinsics() {
            return None;
        }
        match self.target.architecture {
            Architecture::X86_64 if text.starts_with('_') => table::find(text).map(Any::X86),
            Architecture::Aarch64 => neon::find(text).map(Any::Neon),
            _ => None,
        }
    }

    fn typedef_named(&self, name: &str) -> Option<Type> {
        self.scopes.typedef(self.pp.context.names.get(name)?)
    }

    /// `None` if the header that defines one of its types has not been included.
    fn intrinsic_prototype(&mut self, intrinsic: &Any) -> Option<Type> {
        let types: Option<Vec<Type>> = match intrinsic {
            Any::X86(it) => it.parameters.iter().chain([&it.result]).map(|ty| self.intrinsic_type(ty)).collect(),
            Any::Neon(it) => it.parameters.iter().chain([&it.result]).map(|ty| self.neon_type(ty)).collect(),
        };
        let mut parameters = types?;
        let result = parameters.pop()?;
        let abi = self.target.abi;
        Some(self.unit.types.function(Signature {
            result,
            parameters: parameters.into(),
            is_variadic: false,
            has_prototype: true,
            abi,
            is_untracked: false,
        }))
    }

    fn neon_type(&mut self, ty: &neon::Type) -> Option<Type> {
        match *ty {
            neon::Type::Void => Some(Type::VOID),
            neon::Type::Immediate(_) => Some(Type::INT),
            neon::Type::Pointer { to, is_const } => {
                let pointee = self.neon_type(&neon::Type::Scalar(to))?;
                Some(self.unit.types.pointer_to(if is_const { pointee.with(Qualifiers::CONST) } else { pointee }))
            }
            _ => self.typedef_named(&ty.to_string()),
        }
    }

    fn intrinsic_type(&mut self, ty: &table::Type) -> Option<Type> {
        const SIGNED: [Type; 4] = [Type::CHAR, Type::SHORT, Type::INT, Type::LONG_LONG];
        const UNSIGNED: [Type; 4] =
            [Type::UNSIGNED_CHAR, Type::UNSIGNED_SHORT, Type::UNSIGNED, Type::UNSIGNED_LONG_LONG];
        Some(match ty {
            table::Type::Void => Type::VOID,
            table::Type::Immediate | table::Type::Rounding => Type::INT,
            table::Type::Scalar(lane) => match lane.kind {
                Kind::Signed => SIGNED[lane.size_index()],
                Kind::Unsigned => UNSIGNED[lane.size_index()],
                Kind::Single => Type::FLOAT,
                Kind::Double => Type::DOUBLE,
            },
            table::Type::Mask(_) | table::Type::Vector { .. } => self.typedef_named(&ty.to_string())?,
            table::Type::Pointer { to, is_const } => {
                let pointee = self.intrinsic_type(to)?;
                self.unit.types.pointer_to(if *is_const { pointee.with(Qualifiers::CONST) } else { pointee })
            }
        })
    }
}
