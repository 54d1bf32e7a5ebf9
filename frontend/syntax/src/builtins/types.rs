//! The types that need no header: `__builtin_va_list` and its kin.

use crate::parser::Parser;
use crate::scope::Entity;
use crate::tree::{Expr, ExprId};
use crate::types::{ArrayLength, LayoutRules, Member, Record, Type, TypeKind};
use gantry_source::Location;
use gantry_targets::{Abi, Architecture, VaList, VaListPart};

const NEON_LANES: [(&str, &[Type]); 5] = [
    ("Int", &[Type::SIGNED_CHAR, Type::SHORT, Type::INT, Type::LONG]),
    ("Uint", &[Type::UNSIGNED_CHAR, Type::UNSIGNED_SHORT, Type::UNSIGNED, Type::UNSIGNED_LONG]),
    ("Poly", &[Type::UNSIGNED_CHAR, Type::UNSIGNED_SHORT, Type::UNSIGNED_LONG]),
    ("Float", &[Type::ARM_HALF, Type::FLOAT, Type::DOUBLE]),
    ("Bfloat", &[Type::BRAIN]),
];

impl Parser<'_, '_> {
    pub(crate) fn declare_predefined_types(&mut self) {
        for convention in &self.target.processor.conventions {
            let ty = self.new_va_list_type(&convention.va_list);
            self.unit.va_lists.push((convention.abi, ty));
            if convention.abi == self.target.abi {
                self.predefine_type("__builtin_va_list", ty);
            }
            if let Some(name) = &convention.name {
                self.predefine_type(&format!("__builtin_{name}_va_list"), ty);
            }
        }
        self.predefine_type("__int128_t", Type::INT128);
        self.predefine_type("__uint128_t", Type::UNSIGNED_INT128);
        if self.target.architecture == Architecture::Aarch64 {
            self.predefine_arm_types();
        }
    }

    /// glibc's `<math.h>` names vectors with no header. Those of SVE stay incomplete, so only declarations can have them.
    fn predefine_arm_types(&mut self) {
        self.predefine_type("__fp16", Type::ARM_HALF);
        self.predefine_type("__bf16", Type::BRAIN);
        for (stem, lanes) in NEON_LANES {
            for (&element, bytes) in lanes.iter().flat_map(|lane| [(lane, 8), (lane, 16)]) {
                let size = self.types().size(element);
                let vector = self.unit.types.intern(TypeKind::Vector { element, lanes: (bytes / size) as u32 });
                self.predefine_type(&format!("__{stem}{}x{}_t", size * 8, bytes / size), vector);
            }
        }
        for name in ["__SVBool_t", "__SVFloat32_t", "__SVFloat64_t"] {
            let tag = self.intern(name);
            let record = self.unit.types.add_record(Record::incomplete(Some(tag), false, Location::NONE));
            self.predefine_type(name, record);
        }
    }

    fn predefine_type(&mut self, name: &str, ty: Type) {
        let name = self.intern(name);
        self.scopes.bind(name, Entity::Typedef(ty), Location::NONE);
    }

    fn new_va_list_type(&mut self, list: &VaList) -> Type {
        match list {
            VaList::Scalar(part) => self.va_list_part(*part),
            VaList::Record { tag, members, is_array } => {
                let members: Vec<_> = members.iter().map(|(name, part)| (&**name, self.va_list_part(*part))).collect();
                let record = self.predefined_record(tag, &members);
                if *is_array { self.unit.types.array_of(record, ArrayLength::Fixed(1)) } else { record }
            }
        }
    }

    fn va_list_part(&mut self, part: VaListPart) -> Type {
        match part {
            VaListPart::Int => Type::INT,
            VaListPart::Unsigned => Type::UNSIGNED,
            VaListPart::CharPointer => self.unit.types.pointer_to(Type::CHAR),
            VaListPart::VoidPointer => self.unit.types.pointer_to(Type::VOID),
        }
    }

    fn predefined_record(&mut self, tag: &str, members: &[(&str, Type)]) -> Type {
        let location = Location::NONE;
        let member = |&(name, ty)| Member {
            name: Some(self.intern(name)),
            ty,
            location,
            width: None,
            alignment: 0,
            is_packed: false,
        };
        let members: Vec<Member> = members.iter().map(member).collect();
        let tag = self.intern(tag);
        let record = self.unit.types.add_record(Record::incomplete(Some(tag), false, location));
        self.complete_record(record, &members, &LayoutRules::default(), location);
        record
    }

    pub(super) fn va_list_type(&self, abi: Abi) -> Option<Type> {
        self.unit.va_lists.iter().find(|(own, _)| *own == abi).map(|&(_, ty)| ty)
    }

    /// A pointer to the list, and the calling convention that it is for.
    pub(super) fn va_list_address(&mut self, list: ExprId) -> Option<(ExprId, Abi)> {
        let Expr { ty, location, .. } = self.unit[list];
        let types = self.types();
        let inner = types.pointee(ty).or(types.element(ty)).map(|inner| types.plain(inner));
        for &(abi, wanted) in &self.unit.va_lists {
            // A list that is an array has become a pointer if it is a parameter.
            if inner.is_some() && inner == types.element(wanted) {
                return Some((self.value(list), abi));
            }
            if types.plain(ty) == wanted && self.unit.is_lvalue(list) {
                return Some((self.address_as(list, ty, location), abi));
            }
        }
        if !types.is_invalid(ty) {
            error!(self, location, "a 'va_list' is needed here, not {}", self.show(ty));
        }
        None
    }
}
