//! How the linker and the loader see a symbol.

/// Hands these lists to a macro. The compiler makes closed enumerations of them, and needs no code for "no model".
#[doc(hidden)]
#[macro_export]
macro_rules! with_linking_codes {
    ($declare:ident { $($no_model:tt)* }) => {
        $declare! {
            /// How the linker treats a symbol.
            Linkage: u8, "LINKAGE_" {
                /// Made by the compiler, and left out of the object's symbol table.
                Private = 0,
                /// C's `static`.
                Internal = 1,
                External = 2,
                /// A definition that another may replace, or a declaration whose address may be null.
                Weak = 3,
                /// A tentative definition under `-fcommon`.
                Common = 4,
                /// One of several equal definitions, of which the linker keeps one.
                OneOf = 5,
                /// An inline definition: the body may be inlined but is never emitted.
                InlineOnly = 6,
            }

            /// ELF's visibility.
            Visibility: u8, "VISIBILITY_" {
                Default = 0, Protected = 1, Hidden = 2, Internal = 3,
            }

            /// How a thread-local object is found.
            TlsModel: u8, "TLS_" {
                $($no_model)*
                GlobalDynamic = 1, LocalDynamic = 2, InitialExec = 3, LocalExec = 4,
            }
        }
    };
}

with_linking_codes!(codes {
    /// The object is not thread-local.
    None = 0,
});

impl Linkage {
    /// Whether no other module can name the symbol.
    #[inline]
    pub fn is_local(self) -> bool {
        matches!(self, Linkage::Private | Linkage::Internal)
    }
}
