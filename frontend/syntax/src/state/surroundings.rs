//! What the construct that is being read lies within.

/// Changed only by `Parser::within`, which puts the outer value back.
#[derive(Clone, Copy, Default)]
pub(crate) struct Surroundings {
    is_unevaluated: bool,
    is_prototype: bool,
    is_static_initializer: bool,
    is_extension: bool,
}

impl Surroundings {
    /// False within an operand such as that of `sizeof`.
    #[inline]
    pub fn is_evaluated(self) -> bool {
        !self.is_unevaluated
    }

    #[inline]
    pub fn is_prototype(self) -> bool {
        self.is_prototype
    }

    #[inline]
    pub fn is_static_initializer(self) -> bool {
        self.is_static_initializer
    }

    /// After `__extension__`, which silences `-pedantic`.
    #[inline]
    pub fn is_extension(self) -> bool {
        self.is_extension
    }

    pub fn unevaluated(self) -> Surroundings {
        Surroundings { is_unevaluated: true, ..self }
    }

    pub fn prototype(self) -> Surroundings {
        Surroundings { is_prototype: true, ..self }
    }

    pub fn initializer(self, is_static: bool) -> Surroundings {
        Surroundings { is_static_initializer: is_static, ..self }
    }

    pub fn extension(self) -> Surroundings {
        Surroundings { is_extension: true, ..self }
    }

    /// Its statements are ordinary code, wherever it stands.
    pub fn statement_expression(self) -> Surroundings {
        Surroundings { is_prototype: false, is_static_initializer: false, ..self }
    }
}
