//! The constraints on the members of a struct or union.

use super::derive::MAX_OBJECT_SIZE;
use crate::parse::{Declarator, Subject, TypeFlags};
use crate::parser::Parser;
use crate::state::Holder;
use crate::tree::{Annotated, RecordId};
use crate::types::{ArrayLength, LayoutRules, Member, Type, TypeKind};
use gantry_preprocess::Edition;
use gantry_source::{Location, Name};

impl Parser<'_, '_> {
    pub(crate) fn member(&mut self, declarator: &Declarator, width: Option<u128>) -> Member {
        let Declarator { name, location, mut ty, ref attributes, .. } = *declarator;
        let types = self.types();
        let problem = match types.kind(ty) {
            TypeKind::Function(_) => Some("is declared as a function".to_owned()),
            _ if types.is_variably_modified(ty) && (self.function.id.is_none() || self.surroundings.is_prototype()) => {
                Some("has a variably modified type, outside a function's body".to_owned())
            }
            TypeKind::Array { .. } => None,
            _ => (!types.is_complete(ty)).then(|| format!("has the incomplete type {}", self.show(ty))),
        };
        if let Some(problem) = problem {
            error!(self, location, "member {} {problem}", self.quote(name));
            ty = Type::INVALID;
        }
        if !self.tags.innermost_open().and_then(|ty| self.types().record(ty)).is_some_and(|it| it.is_union) {
            self.check_not_flexible(ty, location);
        }
        self.check_placement(attributes.restricted, Subject::Name, location);
        self.written_attributes.give(Holder::Declared(name, location), attributes.names);
        self.annotate(Annotated::Member(name, location), attributes);
        self.check_alignas(declarator, width.is_some().then_some("a bit-field"));
        let width =
            width.filter(|_| !self.types().is_invalid(ty)).and_then(|width| self.bit_field_width(declarator, width));
        let is_packed = attributes.type_flags.contains(TypeFlags::PACKED);
        Member { name, ty, location, width, alignment: attributes.alignment, is_packed }
    }

    /// C17 6.7.2.1p3.
    pub(super) fn check_not_flexible(&mut self, part: Type, location: Location) {
        if self.ends_in_flexible_array(part) {
            self.extension(location, "a struct with a flexible array member within a struct or an array");
        }
    }

    fn ends_in_flexible_array(&self, ty: Type) -> bool {
        self.types().record(ty).is_some_and(|record| record.has_flexible_array || record.has_flexible_alternative)
    }

    fn bit_field_width(&mut self, declarator: &Declarator, width: u128) -> Option<u8> {
        let Declarator { name, location, ty, .. } = *declarator;
        let problem = match self.types().integer(ty) {
            None => format!("has the invalid type {}", self.show(ty)),
            _ if ty.is_atomic() => "has an atomic type".to_owned(),
            _ if (width as i128) < 0 => "has a negative width".to_owned(),
            _ if width == 0 && name.is_some() => "has zero width".to_owned(),
            Some(integer) if width > integer.bits.into() => format!("is wider than its type {}", self.show(ty)),
            Some(_) => {
                if ![Type::INT, Type::UNSIGNED].contains(&self.types().plain(ty)) {
                    self.since(Edition::C99, location, "a bit-field of this type");
                }
                return Some(width as u8);
            }
        };
        error!(self, location, "bit-field {} {problem}", self.quote(name));
        None
    }

    pub(crate) fn complete_record(&mut self, ty: Type, members: &[Member], rules: &LayoutRules, location: Location) {
        let TypeKind::Record(id) = self.types().kind(ty) else { return };
        if members.is_empty() {
            self.extension(location, "a struct or union without members");
        } else if members.iter().all(is_padding) {
            self.extension(location, "a struct or union without named members");
        }
        let has_flexible_alternative = rules.is_union && members.iter().any(|it| self.ends_in_flexible_array(it.ty));
        let has_flexible_array = self.check_flexible_array(members, rules.is_union);
        let (mut size, alignment) = self.unit.types.lay_out(id, members, rules);
        if size > MAX_OBJECT_SIZE {
            error!(self, location, "{} is too large", self.show(ty));
            size = 0;
        }
        let has_const_member = members.iter().any(|member| self.has_const_part(member.ty));
        if let Some(deepest) = members
            .iter()
            .map(|member| member.ty)
            .filter(|&ty| !self.types().is_pointer(ty))
            .max_by_key(|&ty| self.types().depth(ty))
        {
            self.can_derive_from(deepest);
            self.unit.types.set_depth_above(ty, deepest);
        }
        if members.iter().any(|member| self.types().is_variably_modified(member.ty)) {
            self.extension(location, "a member of variably modified type");
            let variable_size = self.lay_out_at_run_time(id, members, (rules, alignment), location);
            self.unit.types.set_variably_modified(ty, id, variable_size);
            if variable_size.is_some() {
                size = 0;
            }
            if self.types().records[id].tag.is_some() {
                self.bar_jumps_past(ty);
            }
        }
        self.unit.types.set_layout(ty, size as u64, alignment);
        let record = &mut self.unit.types.records[id];
        (record.is_complete, record.location) = (true, location);
        (record.has_const_member, record.has_flexible_array) = (has_const_member, has_flexible_array);
        record.has_flexible_alternative = has_flexible_alternative;
        self.index_members(id);
    }

    fn has_const_part(&self, ty: Type) -> bool {
        ty.is_const()
            || match self.types().kind(ty) {
                TypeKind::Array { element, .. } => self.has_const_part(element),
                TypeKind::Record(id) => self.types().records[id].has_const_member,
                _ => false,
            }
    }

    fn check_flexible_array(&mut self, members: &[Member], is_union: bool) -> bool {
        let mut is_found = false;
        for (index, member) in members.iter().enumerate() {
            if matches!(self.types().kind(member.ty), TypeKind::Array { length: ArrayLength::Unknown, .. }) {
                is_found = true;
                self.since(Edition::C99, member.location, "flexible array members");
                let problem = match index {
                    _ if is_union => "in a union",
                    _ if index + 1 < members.len() => "not at the end of the struct",
                    _ if members[..index].iter().all(is_padding) => "the only member of the struct",
                    _ => continue,
                };
                error!(self, member.location, "the flexible array member {} is {problem}", self.quote(member.name));
            }
        }
        is_found
    }

    fn index_members(&mut self, id: RecordId) {
        for field in self.types().records[id].field_ids() {
            let inner = match (self.unit[field].name, self.types().kind(self.unit[field].ty)) {
                (None, TypeKind::Record(inner)) => self.member_names(inner),
                _ => Vec::new(),
            };
            let own = self.unit[field].name.map(|name| (name, self.unit[field].location));
            for (name, location) in own.into_iter().chain(inner) {
                if let Some(earlier) = self.tags.add_member(id, name, field) {
                    self.report_clash(
                        location,
                        format!("duplicate member {}", self.quote(name)),
                        self.unit[earlier].location,
                    );
                }
            }
        }
    }

    /// The names of a record's members, with those of its anonymous ones.
    pub(super) fn member_names(&self, id: RecordId) -> Vec<(Name, Location)> {
        let (mut names, mut waiting) = (Vec::new(), vec![id]);
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some(id) = waiting.pop() {
            for field in self.types().records[id].field_ids().map(|field| &self.unit[field]) {
                match (field.name, self.types().kind(field.ty)) {
                    (Some(name), _) => names.push((name, field.location)),
                    (None, TypeKind::Record(inner)) if seen.insert(inner) => waiting.push(inner),
                    _ => {}
                }
            }
        }
        names
    }

    pub(crate) fn make_transparent(&mut self, ty: Type, location: Location) {
        let types = self.types();
        let first = types.record(ty).filter(|record| record.is_union).and_then(|record| record.field_ids().next());
        match first.filter(|&field| types.size(self.unit[field].ty) == types.size(ty)) {
            Some(field) => {
                let id = self.unit[field].record;
                self.unit.types.records[id].is_transparent = true;
            }
            None => warning!(self, ATTRIBUTES, location, "{} cannot be made transparent", self.show(ty)),
        }
    }
}

fn is_padding(member: &Member) -> bool {
    member.name.is_none() && member.width.is_some()
}
