//! A `goto` out of a nested function, which is a `__builtin_longjmp` to where its label was declared.

use crate::parser::Parser;
use crate::tree::{BodyFlags, Builtin, ExprId, ExprKind, LocalId, Stmt, StmtId, StmtKind};
use crate::types::{ArrayLength, Type};
use gantry_source::{Location, Name};

const JUMP_BUFFER_WORDS: u64 = 5;

/// A `__label__` of a function's outermost block, which no jump can enter without passing the declaration.
#[derive(Clone, Copy)]
struct Landing {
    name: Name,
    buffer: LocalId,
    /// Empty, until a nested function is seen to jump here.
    statement: StmtId,
    /// Of such a jump.
    used_at: Option<Location>,
}

/// Those of a function and of the functions around it, the innermost last.
#[derive(Default)]
pub(crate) struct Landings {
    all: Vec<Landing>,
    first_own: usize,
}

impl Landings {
    pub fn for_nested_function(&self) -> Landings {
        Landings { all: self.all.clone(), first_own: self.all.len() }
    }

    pub fn note_uses_by(&mut self, nested: Landings) {
        self.all.iter_mut().zip(nested.all).for_each(|(own, seen)| own.used_at = seen.used_at);
    }
}

impl Parser<'_, '_> {
    pub(super) fn reserve_landing(&mut self, name: Name, location: Location) {
        let buffer = self.jump_buffer(location);
        let statement = self.unit.stmts.push(Stmt { kind: StmtKind::Empty, location });
        self.blocks.add_statement(statement);
        self.function.landings.all.push(Landing { name, buffer, statement, used_at: None });
    }

    /// `None` if no function around this one has declared the label.
    pub(super) fn jump_out(&mut self, name: Name, location: Location) -> Option<StmtKind> {
        let Landings { all, first_own } = &mut self.function.landings;
        let landing = all[..*first_own].iter_mut().rfind(|landing| landing.name == name)?;
        landing.used_at = Some(location);
        let buffer = landing.buffer;
        let arguments = [self.buffer_address(buffer, location), self.constant(1, Type::INT, location)];
        Some(StmtKind::Expr(self.builtin(Builtin::Longjmp, &arguments, Type::VOID, location)))
    }

    /// Comes at the end of the outermost block, while its labels are still in scope.
    pub(crate) fn finish_landings(&mut self) {
        let first_own = self.function.landings.first_own;
        for Landing { name, buffer, statement, used_at } in self.function.landings.all.split_off(first_own) {
            let Some(used_at) = used_at else { continue };
            // The jump puts the stack pointer back where it was at the label's declaration.
            if self.function.flags.contains(BodyFlags::CALLS_ALLOCA) {
                error!(self, used_at, "a 'goto' from a nested function into one that calls 'alloca' is not supported");
            }
            let location = self.unit[statement].location;
            let address = self.buffer_address(buffer, location);
            let condition = self.builtin(Builtin::Setjmp, &[address], Type::INT, location);
            let label = self.jump_from_start_to(name, used_at);
            let then = self.unit.stmts.push(Stmt { kind: StmtKind::Goto(label), location });
            self.unit.stmts[statement].kind = StmtKind::If { condition, then, otherwise: None };
        }
    }

    /// A hidden local for `__builtin_setjmp`.
    pub(crate) fn jump_buffer(&mut self, location: Location) -> LocalId {
        let word = self.unit.types.pointer_to(Type::VOID);
        let ty = self.unit.types.array_of(word, ArrayLength::Fixed(JUMP_BUFFER_WORDS));
        self.temporary(ty, location)
    }

    pub(crate) fn buffer_address(&mut self, buffer: LocalId, location: Location) -> ExprId {
        let place = self.node(ExprKind::Local(buffer), self.unit[buffer].ty, location);
        self.address_as(place, Type::VOID, location)
    }
}
