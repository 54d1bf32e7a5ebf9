//! The state that parsing and checking share.

use crate::check::{FunctionState, NestedFunction};
use crate::lint::LintNotes;
use crate::parse::{AttributeSet, Derivation, Pragmas, register_keywords};
use crate::scope::Scopes;
use crate::tree::*;
use crate::types::{Type, Types};
use crate::{EntityRef, LanguageOptions};
use cranelift_entity::PrimaryMap;
use gantry_preprocess::{Edition, Preprocessor, Token, TokenKind};
use gantry_source::{Location, Name};
use gantry_targets::{IntegerType, Target};
use rustc_hash::FxHashMap;

/// A syntax error has been reported, and the enclosing statement or declaration is given up.
pub(crate) struct Abandoned;

pub(crate) type Parse<T> = Result<T, Abandoned>;

pub(crate) struct Parser<'p, 'a> {
    pub pp: &'p mut Preprocessor<'a>,
    pub target: &'p Target,
    pub options: &'p LanguageOptions,
    pub unit: TranslationUnit,

    pub token: Token,
    pub previous_location: Location,
    /// Tokens read beyond `token`, the nearest last.
    pub ahead: Vec<Token>,
    /// How many bytes of the current `#embed` token have been used.
    pub embed_position: usize,
    pub nesting: u32,
    /// The braces of initializers and enumerations that are open, which recovery has to close.
    pub open_braces: u32,
    pub last_syntax_error: Location,
    /// Whether code may have been skipped or misread, so that warnings about what is missing would be wrong.
    pub has_errors: bool,
    pub extension_depth: u32,
    /// Nonzero within an operand that is never evaluated.
    pub unevaluated: u32,
    pub prototype_depth: u32,
    /// Whether the innermost parameter list has a `[*]`.
    pub has_unspecified_length: bool,
    pub in_static_initializer: bool,
    /// The expression that the latest `)` closed.
    pub parenthesized: Option<ExprId>,
    /// Counts the operands read that ISO C keeps out of an integer constant expression, even where they fold away.
    pub irregular_operands: u32,
    /// The latest cast that gave an integer constant from such operands.
    pub irregular_cast: Option<(ExprId, Location)>,
    /// Whether the latest `struct`, `union` or `enum` specifier only named a type that was declared before.
    pub tag_was_reference: bool,

    pub scopes: Scopes,
    pub function: FunctionState,
    pub pragmas: Pragmas,
    pub enumerators: Vec<Enumerator>,
    /// For a name within an anonymous member, that member.
    pub members: FxHashMap<(RecordId, Name), FieldId>,
    /// The typedefs that are `deprecated` or `unavailable`.
    pub discouraged_types: FxHashMap<Type, AttributeSet>,
    /// The globals that evaluated code names, in order. Each function body has a range of them.
    pub references: Vec<GlobalId>,
    pub references_of: FxHashMap<GlobalId, std::ops::Range<usize>>,
    pub nested_functions: FxHashMap<GlobalId, NestedFunction>,
    /// The records and enumerations whose members are being read.
    pub open_definitions: Vec<Type>,
    pub aliases: Vec<Alias>,
    pub lint_notes: LintNotes,

    // Stacks on which unfinished lists grow.
    pub statements: Vec<StmtId>,
    pub block_locals: Vec<LocalId>,
    pub derivations: Vec<Derivation>,
    /// What has to be evaluated for the variably modified types just read.
    pub pending_sizes: Vec<ExprId>,
}

/// The lengths of the lists that a declaration adds to, at its start.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    pub locals: usize,
    pub exprs: usize,
    pub references: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Enumerator {
    pub value: u128,
    pub ty: Type,
    pub is_deprecated: bool,
    pub enumeration: Type,
}

/// An `alias` or `ifunc` attribute, whose target may be defined later.
pub(crate) struct Alias {
    pub global: GlobalId,
    pub target: String,
    pub is_indirect: bool,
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
            token: Token::new(TokenKind::End, Location::NONE),
            previous_location: Location::NONE,
            ahead: Vec::new(),
            embed_position: 0,
            nesting: 0,
            open_braces: 0,
            last_syntax_error: Location::NONE,
            has_errors: false,
            extension_depth: 0,
            unevaluated: 0,
            prototype_depth: 0,
            has_unspecified_length: false,
            in_static_initializer: false,
            parenthesized: None,
            irregular_operands: 0,
            irregular_cast: None,
            tag_was_reference: false,
            scopes: Scopes::default(),
            function: FunctionState::new(None, None, 0, 0),
            pragmas: Pragmas::new(options),
            enumerators: Vec::new(),
            members: FxHashMap::default(),
            discouraged_types: FxHashMap::default(),
            references: Vec::new(),
            references_of: FxHashMap::default(),
            nested_functions: FxHashMap::default(),
            open_definitions: Vec::new(),
            aliases: Vec::new(),
            lint_notes: LintNotes::default(),
            statements: Vec::new(),
            block_locals: Vec::new(),
            derivations: Vec::new(),
            pending_sizes: Vec::new(),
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
        Mark { locals: self.unit.locals.len(), exprs: self.unit.exprs.len(), references: self.references.len() }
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
        self.statements.push(statement);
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
            outer_guard: None,
            register: None,
            reads: 0,
        })
    }

    /// A local without a name that lives as long as the innermost block.
    pub fn temporary(&mut self, ty: Type, location: Location) -> LocalId {
        let local = self.new_local(None, ty, location);
        self.block_locals.push(local);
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

    /// Parses something that is an integer constant, if at all, whatever its operands are.
    #[inline]
    pub fn with_any_operands<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.irregular_operands;
        let result = parse(self);
        self.irregular_operands = before;
        result
    }

    /// Parses an operand whose value is not used, so that what it names is not needed.
    pub fn without_evaluating<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        let references = self.references.len();
        self.unevaluated += 1;
        let result = parse(self);
        self.unevaluated -= 1;
        self.references.truncate(references);
        result
    }
}

/// Frees the newest items of an arena, which nothing refers to any more.
pub(crate) fn truncate<K: EntityRef, V>(arena: &mut PrimaryMap<K, V>, length: usize) {
    let mut items = Vec::from(std::mem::take(arena));
    items.truncate(length);
    *arena = items.into();
}
