//! The typed tree: what checking a translation unit gives, and all that lowering needs.
//!
//! Everything lives in arenas, and `unit[id]` reads any of them. A unit is only handed on when it has no errors.

mod annotation;
mod builtin;
mod decl;
mod expr;
mod ids;
mod initializer;
mod query;
mod sanitizers;
mod stmt;

pub use annotation::{Annotated, Annotation, AnnotationArgument};
pub use builtin::{AtomicOp, Builtin, LEGACY_ORDER};
pub use decl::*;
pub use expr::*;
pub use ids::*;
pub use initializer::*;
pub use sanitizers::*;
pub use stmt::*;

use crate::types::{Field, Type, Types};
use cranelift_entity::PrimaryMap;
use gantry_source::Location;
use gantry_targets::Abi;
use rustc_hash::FxHashMap;
use std::ops::{Index, IndexMut};

pub struct TranslationUnit {
    pub types: Types,
    /// Functions and objects of static or thread storage, in the order of their first declarations.
    pub globals: PrimaryMap<GlobalId, Global>,
    pub locals: PrimaryMap<LocalId, Local>,
    pub labels: PrimaryMap<LabelId, Label>,
    pub exprs: PrimaryMap<ExprId, Expr>,
    pub stmts: PrimaryMap<StmtId, Stmt>,
    /// The bytes of each literal in the target's order, with the terminator.
    pub strings: PrimaryMap<StringId, StringLiteral>,
    pub wide_constants: PrimaryMap<WideId, u128>,
    pub initializers: PrimaryMap<InitializerId, Initializer>,
    pub switches: PrimaryMap<SwitchId, Switch>,
    pub asms: PrimaryMap<AsmId, Asm>,
    pub expr_lists: Pool<ExprId>,
    pub stmt_lists: Pool<StmtId>,
    pub local_lists: Pool<LocalId>,
    /// The `va_list` of each calling convention that the target's functions may have.
    pub va_lists: Vec<(Abi, Type)>,
    /// The text of each `asm` declaration at file scope, in order.
    pub file_scope_asm: Vec<(String, Location)>,
    /// The libraries that `#pragma comment(lib, ...)` names.
    pub libraries: Vec<String>,
    /// The functions that are intrinsics, unless the unit defines them.
    pub intrinsics: FxHashMap<GlobalId, gantry_intrinsics::Any>,
    pub sanitizer_notes: SanitizerNotes,
    pub annotations: FxHashMap<Annotated, Vec<Annotation>>,
}

impl TranslationUnit {
    pub fn new(types: Types) -> TranslationUnit {
        TranslationUnit {
            types,
            globals: PrimaryMap::new(),
            locals: PrimaryMap::new(),
            labels: PrimaryMap::new(),
            exprs: PrimaryMap::new(),
            stmts: PrimaryMap::new(),
            strings: PrimaryMap::new(),
            wide_constants: PrimaryMap::new(),
            initializers: PrimaryMap::new(),
            switches: PrimaryMap::new(),
            asms: PrimaryMap::new(),
            expr_lists: Pool::default(),
            stmt_lists: Pool::default(),
            local_lists: Pool::default(),
            va_lists: Vec::new(),
            file_scope_asm: Vec::new(),
            libraries: Vec::new(),
            intrinsics: FxHashMap::default(),
            sanitizer_notes: SanitizerNotes::default(),
            annotations: FxHashMap::default(),
        }
    }

    /// The bits of a scalar constant. An integer is extended to 128 bits as its type's sign says.
    #[inline]
    pub fn constant(&self, expr: ExprId) -> Option<u128> {
        let Expr { kind, ty, .. } = self[expr];
        match kind {
            ExprKind::Constant(bits) if self.types.is_signed(ty) => Some(bits as i64 as u128),
            ExprKind::Constant(bits) => Some(bits.into()),
            ExprKind::WideConstant(id) => Some(self.wide_constants[id]),
            _ => None,
        }
    }

    /// Appends what an expression is made of, from left to right, other than statements and initializers.
    pub(crate) fn push_operands(&self, expr: ExprId, operands: &mut Vec<ExprId>) {
        use ExprKind::*;
        match self[expr].kind {
            Deref(a)
            | Load(a)
            | AddressOf(a)
            | Convert(a)
            | Reinterpret(a)
            | Splat(a)
            | Negate(a)
            | Complement(a)
            | Not(a)
            | Member { base: a, .. }
            | ComplexPart { base: a, .. } => operands.push(a),
            Lane { base: a, index: b }
            | MakeComplex { real: a, imaginary: b }
            | Binary { left: a, right: b, .. }
            | Compare { left: a, right: b, .. }
            | PointerAdd { pointer: a, index: b, .. }
            | PointerDifference { left: a, right: b, .. }
            | Assign { place: a, value: b }
            | And(a, b)
            | Or(a, b)
            | Comma(a, b) => operands.extend([a, b]),
            Conditional { condition, then, otherwise } => operands.extend([condition, then, otherwise]),
            Update { place, operand, .. } => operands.extend(std::iter::once(place).chain(operand)),
            Call { callee, arguments } => operands.extend(std::iter::once(&callee).chain(&self[arguments])),
            Builtin { arguments, .. } => operands.extend(&self[arguments]),
            Constant(_)
            | WideConstant(_)
            | Local(_)
            | Global(_)
            | String(_)
            | CompoundLiteral(_)
            | LabelAddress(_)
            | Current
            | Operand
            | Statements { .. }
            | Invalid => {}
        }
    }

    /// The function that a call's callee names, unless the call is through a pointer.
    pub fn direct_callee(&self, callee: ExprId) -> Option<GlobalId> {
        let ExprKind::AddressOf(function) = self[callee].kind else { return None };
        let ExprKind::Global(id) = self[function].kind else { return None };
        Some(id)
    }

    /// The convention of the list that a pointer is to. A list that is an array has decayed to give the pointer.
    pub fn va_list_abi(&self, pointer: Type) -> Option<Abi> {
        let pointee = self.types.plain(self.types.pointee(pointer)?);
        let found = self.va_lists.iter().find(|&&(_, list)| self.types.element(list).unwrap_or(list) == pointee);
        found.map(|&(abi, _)| abi)
    }

    /// Whether `label` lies in the scope of `guard`, so that a jump to it leaves the guard alive.
    pub fn is_guarded_by(&self, label: LabelId, guard: LocalId) -> bool {
        std::iter::successors(self[label].guard, |&local| self[local].outer_guard).any(|local| local == guard)
    }
}

macro_rules! arenas {
    ($($field:ident[$id:ty] -> $item:ty),*) => {$(
        impl Index<$id> for TranslationUnit {
            type Output = $item;

            #[inline]
            fn index(&self, id: $id) -> &$item {
                &self.$field[id]
            }
        }

        impl IndexMut<$id> for TranslationUnit {
            #[inline]
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$field[id]
            }
        }
    )*};
}

arenas!(
    globals[GlobalId] -> Global, locals[LocalId] -> Local, labels[LabelId] -> Label, exprs[ExprId] -> Expr,
    stmts[StmtId] -> Stmt, strings[StringId] -> StringLiteral, initializers[InitializerId] -> Initializer,
    switches[SwitchId] -> Switch, asms[AsmId] -> Asm
);

macro_rules! pools {
    ($($field:ident[$item:ty]),*) => {$(
        impl Index<List<$item>> for TranslationUnit {
            type Output = [$item];

            #[inline]
            fn index(&self, list: List<$item>) -> &[$item] {
                &self.$field[list]
            }
        }
    )*};
}

pools!(expr_lists[ExprId], stmt_lists[StmtId], local_lists[LocalId]);

impl Index<FieldId> for TranslationUnit {
    type Output = Field;

    #[inline]
    fn index(&self, id: FieldId) -> &Field {
        &self.types.fields[id]
    }
}
