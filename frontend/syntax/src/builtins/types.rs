//! The types that need no header: `__builtin_va_list` and its kin.

use crate::parser::Parser;
use crate::scope::Entity;
use crate::tree::{Expr, ExprId};
use crate::types::{ArrayLength, LayoutRules, Member, Record, Type};
use gantry_source::Location;
use gantry_targets::Abi;

impl Parser<'_, '_> {
    pub(crate) fn declare_predefined_types(&mut self) {
        let own = self.target.abi;
        // An x86-64 function may have either convention, whatever the target's.
        let abis = if matches!(own, Abi::SystemV | Abi::Win64) { &[Abi::SystemV, Abi::Win64][..] } else { &[own] };
        for &abi in abis {
            let ty = self.new_va_list_type(abi);
            self.va_lists.push((abi, ty));
        }
        let types = [
            ("__builtin_va_list", self.va_list_type(own)),
            ("__builtin_sysv_va_list", self.va_list_type(Abi::SystemV)),
            ("__builtin_ms_va_list", self.va_list_type(Abi::Win64)),
            ("__int128_t", Some(Type::INT128)),
            ("__uint128_t", Some(Type::UNSIGNED_INT128)),
        ];
        for (name, ty) in types.into_iter().filter_map(|(name, ty)| Some((name, ty?))) {
            let name = self.intern(name);
            self.scopes.bind(name, Entity::Typedef(ty), Location::NONE);
        }
    }

    fn new_va_list_type(&mut self, abi: Abi) -> Type {
        let pointer = self.unit.types.pointer_to(Type::VOID);
        match abi {
            Abi::SystemV => {
                let offsets = [("gp_offset", Type::UNSIGNED), ("fp_offset", Type::UNSIGNED)];
                let areas = [("overflow_arg_area", pointer), ("reg_save_area", pointer)];
                let record = self.predefined_record("__va_list_tag", &[offsets, areas].concat());
                self.unit.types.array_of(record, ArrayLength::Fixed(1))
            }
            Abi::Win64 => self.unit.types.pointer_to(Type::CHAR),
            Abi::Aapcs64 => {
                let areas = [("__stack", pointer), ("__gr_top", pointer), ("__vr_top", pointer)];
                let offsets = [("__gr_offs", Type::INT), ("__vr_offs", Type::INT)];
                self.predefined_record("__va_list", &[&areas[..], &offsets].concat())
            }
            Abi::Lp64d => pointer,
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
        self.va_lists.iter().find(|(own, _)| *own == abi).map(|&(_, ty)| ty)
    }

    /// A pointer to the list, and the calling convention that it is for.
    pub(super) fn va_list_address(&mut self, list: ExprId) -> Option<(ExprId, Abi)> {
        let Expr { ty, location, .. } = self.unit[list];
        let types = self.types();
        let inner = types.pointee(ty).or(types.element(ty)).map(|inner| types.plain(inner));
        for &(abi, wanted) in &self.va_lists {
            // A list that is an array has become a pointer if it is a parameter.
            if inner.is_some() && inner == types.element(wanted) {
                return Some((self.value(list), abi));
            }
            if types.plain(ty) == wanted && self.is_lvalue(list) {
                return Some((self.address_as(list, ty, location), abi));
            }
        }
        if !types.is_invalid(ty) {
            error!(self, location, "a 'va_list' is needed here, not {}", self.show(ty));
        }
        None
    }
}
