//! What passes see of the C source, and the notes that the source and plugins attach to things.

use crate::{Function, Handle, List, Position};
use std::ffi::c_char;

handles! {
    /// Since 1.3. A C type of the module; none is `void`.
    CType "type";
    /// Since 1.3. A function or a variable as the source declares it.
    Declaration "declaration";
}

flags! {
    /// Since 1.3. What a plugin can ask to have recorded of the source. None of it changes the code.
    SourceFlags: u32, "SOURCE_" {
        /// The declarations of symbols and stack slots, with their types.
        DECLARATIONS = 0,
        /// Also which variable each value holds.
        VARIABLES = 1,
        /// Also the path of each memory access, and of each call through a pointer.
        ACCESSES = 2,
        /// Each instruction has the position of its expression, and not of its statement.
        POSITIONS = 3,
        /// Which loop each branch is in, so that a loop's notes never pass to one that it is unrolled or inlined into.
        LOOPS = 4,
    }

    /// Since 1.3. What an attribute or a pragma may be written on.
    Annotatable: u32, "ON_" {
        /// A function's declaration or definition.
        FUNCTION = 0,
        /// A global or local variable, or a parameter.
        VARIABLE = 1,
        /// A member of a struct or union.
        MEMBER = 2,
        /// A struct, union, enumeration or typedef.
        TYPE = 3,
        /// A `for`, `while` or `do` statement.
        LOOP = 4,
        /// The whole file, wherever the pragma stands. It goes with no other flag.
        MODULE = 5,
    }
}

codes! {
    /// Since 1.3. What a type is, behind its typedefs and qualifiers.
    CTypeKind: u8, "CTYPE_" {
        Void = 0, Bool = 1, Signed = 2, Unsigned = 3, Float = 4, Complex = 5, Enum = 6, Pointer = 7, Array = 8,
        Vector = 9, Struct = 10, Union = 11, Function = 12,
    }

    /// Since 1.3. What a declaration declares.
    DeclarationKind: u8, "DECLARED_" {
        Function = 0,
        /// A variable of static or thread storage.
        Static = 1,
        Local = 2, Parameter = 3,
    }

    /// Since 1.3. How a path goes from one object to the next.
    StepKind: u8, "STEP_" {
        /// To a member of a struct or union.
        Member = 0,
        /// To an element of an array, a lane of a vector or half of a complex number.
        Element = 1,
        /// From a pointer to what it points to, or to a neighbour of that.
        Dereference = 2,
        /// To the same address, or one near it, as another type.
        Cast = 3,
    }

    /// Since 1.3. What an argument of a note is.
    ArgumentKind: u8, "ARGUMENT_" {
        /// An integer.
        Number = 0,
        /// The contents of a string literal.
        String = 1,
        /// Any other token, such as an identifier.
        Word = 2,
    }

    /// Since 1.3. What kind of thing a subject is.
    SubjectKind: u8, "SUBJECT_" {
        Module = 0, Symbol = 1, Declaration = 2, Type = 3, Member = 4, Inst = 5, Slot = 6,
        /// A value has the notes of the variable that it holds, and none of its own.
        Value = 7,
        /// The handle is the loop's header, or another of its blocks that no inner loop holds.
        Loop = 8,
    }
}

records! {
    /// Since 1.3. A C type. All but `spelling`, `typedef_name` and `renames` look through typedefs.
    CTypeInfo {
        /// What it is.
        kind: CTypeKind,
        /// Whether it is `const`.
        is_const: bool,
        /// Whether it is `volatile`.
        is_volatile: bool,
        /// Whether it is `restrict`.
        is_restrict: bool,
        /// Whether it is `_Atomic`.
        is_atomic: bool,
        /// Whether its size is known.
        has_size: bool,
        /// For a function, whether its parameters are declared.
        has_prototype: bool,
        /// For a function, whether they end in `...`.
        is_variadic: bool,
        /// The same type without typedefs and qualifiers.
        plain: CType,
        /// What it points to, its element, its result, or an enumeration's integer type.
        target: CType,
        /// For a typedef, the type that it names; for any other, itself without qualifiers.
        renames: CType,
        /// In bytes.
        size: u64,
        /// The elements of an array or a vector; 0 if that is not a constant.
        length: u64,
        /// As a cast would have it. A struct without a tag goes by its typedef, or by the member whose type it is.
        spelling: *const c_char,
        /// That of a struct, union or enumeration; otherwise empty.
        tag: *const c_char,
        /// Empty unless it is a typedef.
        typedef_name: *const c_char,
        /// Where a struct, union or enumeration is defined.
        position: Position,
    }

    /// Since 1.3. A member of a struct or union, a constant of an enumeration, or a parameter of a function's type.
    MemberInfo: PartialEq, Eq, Hash {
        /// Empty for an anonymous member and for a parameter.
        name: *const c_char,
        /// Its type.
        ty: CType,
        /// For a bit-field, its first bit after `offset`, from the lowest.
        first_bit: u8,
        /// For a bit-field, its width; otherwise 0.
        bits: u8,
        /// A member's place in bytes.
        offset: u64,
        /// A constant's value.
        value: i64,
    }

    /// Since 1.3. A function or a variable as the source declares it.
    DeclarationInfo {
        /// What it declares.
        kind: DeclarationKind,
        /// Its type.
        ty: CType,
        /// The identifier; empty for a parameter that has none.
        name: *const c_char,
        /// Where it is.
        position: Position,
        /// Those of a function that the module defines.
        parameters: List<Declaration>,
    }

    /// Since 1.3. The variable that a value holds.
    HeldVariable {
        /// None if no variable is known to hold the value.
        declaration: Declaration,
        /// Where the value is within the variable, in bytes.
        offset: u64,
        /// How many bytes it is; 0 for the whole variable.
        size: u64,
    }

    /// Since 1.3. One step of a path.
    PathStep: PartialEq, Eq, Hash {
        /// How it goes.
        kind: StepKind,
        /// The type that it starts from: for a member, the struct or union, without typedefs and qualifiers.
        from: CType,
        /// The type that it leads to.
        to: CType,
        /// For a member, its index in `type_members`.
        member: u32,
        /// For a member, its name; otherwise empty.
        name: *const c_char,
    }

    /// Since 1.3. How the source names the object that an instruction accesses.
    AccessPath {
        /// About as it was written, less its casts: `list->items[i].key`. Null if the instruction has no path.
        text: *const c_char,
        /// The object's type; for a call, the function's.
        ty: CType,
        /// The variable that it starts from; none if it starts from something else, such as a call.
        root: Declaration,
        /// The way from there, of which the last 16 steps are kept.
        steps: List<PathStep>,
    }

    /// Since 1.3. An argument of a note.
    NoteArgument: PartialEq, Eq, Hash {
        /// What it is.
        kind: ArgumentKind,
        /// A number's value; otherwise 0.
        number: i64,
        /// A string's or a word's text. The host also gives a number's, and ignores a plugin's.
        text: *const c_char,
    }

    /// Since 1.3. An attribute or a pragma of the source, or a fact that a plugin has attached.
    Note: PartialEq, Eq, Hash {
        /// As it was registered or set; for the `annotate` attribute, its first argument.
        name: *const c_char,
        /// Its arguments.
        arguments: List<NoteArgument>,
        /// Where it is written; unknown if a plugin set it.
        position: Position,
    }

    /// Since 1.3. Something that has notes.
    Subject {
        /// What kind of thing it is.
        kind: SubjectKind,
        /// Which one; for a member, the struct or union.
        handle: u32,
        /// For a member, its index in `type_members`.
        member: u32,
        /// The function that holds an instruction, slot, value or loop.
        function: *const Function,
    }
}
