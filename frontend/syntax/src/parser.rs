//! The parts that parsing and checking share, and the ways to add to the tree.

use crate::check::{FunctionState, NestedFunctions};
use crate::lint::LintNotes;
use crate::parse::{Annotations, Cursor, Declarators, OpenMp, Pragmas, register_keywords};
use crate::report::Reports;
use crate::scope::Scopes;
use crate::state::{
    OpenBlocks, Operands, PendingSizes, ReferenceMark, References, Surroundings, Tags, WrittenAttributes,
};
use crate::tree::*;
use crate::types::{Type, Types};
use crate::{EntityRef, LanguageOptions};
use cranelift_entity::PrimaryMap;
use gantry_preprocess::{Edition, Preprocessor};
use gantry_source::{Location, Name};
use gantry_targets::{IntegerType, Target};

/// A syntax error has been reported, and the enclosing statement or declaration is given up.
pub(crate) struct Abandoned;

pub(crate) type Parse<T> = Result<T, Abandoned>;

pub(crate) struct Parser<'p, 'a> {
    pub pp: &'p mut Preprocessor<'a>,
    pub target: &'p Target,
    pub options: &'p LanguageOptions,
    pub unit: TranslationUnit,

    // Where the parser is.
    pub cursor: Cursor,
    pub surroundings: Surroundings,
    pub function: FunctionState,
    pub pragmas: Pragmas,
    pub openmp: OpenMp,

    // What has been declared.
    pub scopes: Scopes,
    pub tags: Tags,
    pub references: References,
    pub nested_functions: NestedFunctions,
    pub written_attributes: WrittenAttributes,
    pub annotations: Annotations,

    // What is not finished.
    pub blocks: OpenBlocks,
    pub declarators: Declarators,
    pub sizes: PendingSizes,

    // What only diagnostics need.
    pub reports: Reports,
    pub operands: Operands,
    pub lint_notes: LintNotes,
}

/// The lengths of the lists that a declaration adds to, at its start.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    pub locals: usize,
    pub exprs: usize,
    pub references: ReferenceMark,
}

impl<'p, 'a> Parser<'p, 'a> {
    pub fn new(pp: &'p mut Preprocessor<'a>, target: &'p Target, options: &'p LanguageOptions) -> Self {
        let mut model = target.data_model;
        model.char_is_signed = options.char_is_signed.unwrap_or(model.char_is_signed);
        if options.short_wchar {
            model.wchar_type = IntegerType::UnsignedShort;
        }
        register_keywords(pp, options, options.microsoft_extensions.unwrap_or(target.microsoft_extensions));
        Parser {
            pp,
            target,
            options,
            unit: TranslationUnit::new(Types::new(model, &target.processor)),
            cursor: Cursor::default(),
            surroundings: Surroundings::default(),
            function: FunctionState::new(None, None, 0, 0),
            pragmas: Pragmas::new(options),
            openmp: OpenMp::default(),
            scopes: Scopes::default(),
            tags: Tags::default(),
            references: References::default(),
            nested_functions: NestedFunctions::default(),
            written_attributes: WrittenAttributes::default(),
            annotations: Annotations::default(),
            blocks: OpenBlocks::default(),
            declarators: Declarators::default(),
            sizes: PendingSizes::default(),
            reports: Reports::default(),
            operands: Operands::default(),
            lint_notes: LintNotes::default(),
        }
    }
}

impl Parser<'_, '_> {
    #[inline]
    pub fn types(&self) -> &Types {
        &self.unit.types
    }

    #[inline]
    pub fn edition(&self) -> Edition {
        self.options.standard.edition
    }

    #[inline]
    pub fn type_of(&self, expr: ExprId) -> Type {
        self.unit[expr].ty
    }

    #[inline]
    pub fn location_of(&self, expr: ExprId) -> Location {
        self.unit[expr].location
    }

    #[inline]
    pub fn is_invalid(&self, expr: ExprId) -> bool {
        self.types().is_invalid(self.type_of(expr))
    }

    #[inline]
    pub fn mark(&self) -> Mark {
        Mark { locals: self.unit.locals.len(), exprs: self.unit.exprs.len(), references: self.references.mark() }
    }

    pub fn intern(&mut self, text: &str) -> Name {
        self.pp.context.names.intern(text)
    }

    #[inline]
    pub fn node(&mut self, kind: ExprKind, ty: Type, location: Location) -> ExprId {
        self.unit.exprs.push(Expr { kind, ty, location })
    }

    #[cold]
    pub fn invalid(&mut self, location: Location) -> ExprId {
        self.node(ExprKind::Invalid, Type::INVALID, location)
    }

    /// Adds a statement to the innermost unfinished block.
    #[inline]
    pub fn emit(&mut self, kind: StmtKind, location: Location) {
        let statement = self.unit.stmts.push(Stmt { kind, location });
        self.blocks.add_statement(statement);
    }

    /// A local that belongs to no block, as a parameter does.
    pub fn new_local(&mut self, name: Option<Name>, ty: Type, location: Location) -> LocalId {
        self.unit.locals.push(Local {
            name,
            ty,
            location,
            flags: DeclFlags::empty(),
            alignment: self.unit.types.alignment(ty),
            initializer: None,
            variable_size: None,
            cleanup: None,
            handler: None,
            outer_guard: None,
            register: None,
            reads: 0,
        })
    }

    /// A local without a name that lives as long as the innermost block.
    pub fn temporary(&mut self, ty: Type, location: Location) -> LocalId {
        let local = self.new_local(None, ty, location);
        self.blocks.add_local(local);
        local
    }

    pub fn new_global(&mut self, name: Option<Name>, ty: Type, linkage: Linkage, location: Location) -> GlobalId {
        self.unit.globals.push(Global {
            name,
            ty,
            location,
            linkage,
            definition: Definition::None,
            flags: DeclFlags::empty(),
            alignment: 1,
            visibility: None,
            owner: self.function.id.filter(|_| linkage == Linkage::None),
            attributes: None,
        })
    }

    #[inline]
    pub fn within<T>(&mut self, surroundings: Surroundings, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.surroundings, surroundings);
        let result = parse(self);
        self.surroundings = outer;
        result
    }

    /// Parses something that is an integer constant, if at all, whatever its operands are.
    #[inline]
    pub fn with_any_operands<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.operands.irregularities();
        let result = parse(self);
        self.operands.excuse_since(before);
        result
    }

    /// Parses an operand whose value is not used, so that what it names is not needed.
    pub fn without_evaluating<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        let references = self.references.mark();
        let result = self.within(self.surroundings.unevaluated(), parse);
        self.references.forget_since(references);
        result
    }
}

/// Frees the newest items of an arena, which nothing refers to any more.
pub(crate) fn truncate<K: EntityRef, V>(arena: &mut PrimaryMap<K, V>, length: usize) {
    let mut items = Vec::from(std::mem::take(arena));
    items.truncate(length);
    *arena = items.into();
}
