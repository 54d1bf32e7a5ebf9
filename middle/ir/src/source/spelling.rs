//! Types as C spells them.

use super::SourceFacts;
use crate::debug::{Length, Qualifier, Signature, Type, TypeRef};
use rustc_hash::FxHashMap;

/// A type that is made of more is cut short, since sharing can make its spelling exponentially long.
const MOST_PARTS: u32 = 200;

/// What a struct, union or enumeration without a tag goes by.
#[derive(Clone, Debug)]
pub(super) enum Nickname {
    Typedef(String),
    /// The struct or union that has a member of the type, and the member's name.
    Member(u32, Option<String>),
}

struct Speller<'a> {
    source: &'a SourceFacts,
    parts_left: u32,
}

impl SourceFacts {
    pub fn spelling(&self, ty: TypeRef) -> String {
        Speller { source: self, parts_left: MOST_PARTS }.spell(ty, String::new())
    }

    fn find_nicknames(&self) -> FxHashMap<u32, Nickname> {
        let mut nicknames = FxHashMap::default();
        let mut offer = |ty: TypeRef, nickname: Nickname| {
            if let (Some(index), Some(Type::Record { tag: None, .. } | Type::Enum { tag: None, .. })) =
                (ty, self.get(ty))
            {
                nicknames.entry(index).or_insert(nickname);
            }
        };
        for ty in &self.types {
            if let Type::Typedef { name, ty, .. } = ty {
                offer(self.unqualified(*ty), Nickname::Typedef(name.clone()));
            }
        }
        for (ty, index) in self.types.iter().zip(0..) {
            let Type::Record { members, .. } = ty else { continue };
            for member in members {
                let ty = match self.get(member.ty) {
                    Some(&Type::Array { element, .. }) => element,
                    _ => member.ty,
                };
                offer(self.unqualified(ty), Nickname::Member(index, member.name.clone()));
            }
        }
        nicknames
    }
}

impl Speller<'_> {
    /// `declarator` is what the types around this one have written so far.
    fn spell(&mut self, ty: TypeRef, declarator: String) -> String {
        let Some(left) = self.parts_left.checked_sub(1) else { return "...".to_owned() };
        self.parts_left = left;
        let name = match self.source.get(ty) {
            None => "void".to_owned(),
            Some(Type::Scalar { name, .. } | Type::Typedef { name, .. }) => name.clone(),
            Some(&Type::Pointer { to, .. }) => return self.spell(to, format!("*{declarator}")),
            Some(&Type::Qualified(qualifier, inner)) => return self.qualified(qualifier, inner, declarator),
            Some(Type::Array { element, length }) => {
                let length = match length {
                    Length::Fixed(count) => count.to_string(),
                    Length::Variable(_) => "*".to_owned(),
                    Length::Unknown => String::new(),
                };
                return self.spell(*element, format!("{}[{length}]", bound_tightly(declarator)));
            }
            Some(Type::Function(signature)) => {
                let declarator = format!("{}({})", bound_tightly(declarator), self.parameters(signature));
                return self.spell(signature.result, declarator);
            }
            Some(&Type::Vector { element, .. }) => {
                let size = self.source.size(ty).unwrap_or_default();
                format!("{} __attribute__((vector_size({size})))", self.spell(element, String::new()))
            }
            Some(Type::Record { tag, is_union: true, .. }) => self.tagged("union", tag, ty),
            Some(Type::Record { tag, .. }) => self.tagged("struct", tag, ty),
            Some(Type::Enum { tag, .. }) => self.tagged("enum", tag, ty),
        };
        let is_attached = declarator.is_empty() || declarator.starts_with('[');
        if is_attached { name + &declarator } else { format!("{name} {declarator}") }
    }

    fn qualified(&mut self, qualifier: Qualifier, inner: TypeRef, declarator: String) -> String {
        let word = match qualifier {
            Qualifier::Const => "const",
            Qualifier::Volatile => "volatile",
            Qualifier::Restrict => "restrict",
            Qualifier::Atomic => "_Atomic",
        };
        if matches!(self.source.get(self.source.unqualified(inner)), Some(Type::Pointer { .. })) {
            return self.spell(inner, format!("{word} {declarator}").trim_end().to_owned());
        }
        format!("{word} {}", self.spell(inner, declarator))
    }

    fn parameters(&mut self, signature: &Signature) -> String {
        let mut list: Vec<String> = signature.parameters.iter().map(|&ty| self.spell(ty, String::new())).collect();
        if signature.is_variadic {
            list.push("...".to_owned());
        }
        if list.is_empty() && signature.has_prototype { "void".to_owned() } else { list.join(", ") }
    }

    fn tagged(&mut self, keyword: &str, tag: &Option<String>, ty: TypeRef) -> String {
        if let Some(tag) = tag {
            return format!("{keyword} {tag}");
        }
        let source = self.source;
        match ty.and_then(|index| source.nicknames.get_or_init(|| source.find_nicknames()).get(&index)) {
            Some(Nickname::Typedef(name)) => name.clone(),
            Some(Nickname::Member(outer, name)) => {
                format!("{}.{}", self.spell(Some(*outer), String::new()), name.as_deref().unwrap_or("<anonymous>"))
            }
            None => format!("{keyword} <anonymous>"),
        }
    }
}

fn bound_tightly(declarator: String) -> String {
    if declarator.starts_with('*') { format!("({declarator})") } else { declarator }
}
