//! The macros that declare the interface. Each also records what it declared, from which the C header and the
//! reference manual are generated, so that neither can drift from the Rust.

/// One declared type.
pub struct Item {
    /// Its name in Rust.
    pub name: &'static str,
    /// The lines of its documentation.
    pub docs: &'static [&'static str],
    /// What it is.
    pub shape: Shape,
}

/// The kinds of declared type.
pub enum Shape {
    /// A 32-bit index.
    Handle,
    /// An integer type with named values.
    Numbers {
        /// The integer type.
        integer: &'static str,
        /// What the values' names start with in C, after `GANTRY_`.
        prefix: &'static str,
        /// The values.
        values: &'static [Member<u32>],
    },
    /// A struct, with the type of each field.
    Record(&'static [Member<&'static str>]),
}

/// A named value, a field or a function.
pub struct Member<T> {
    /// Its name in Rust.
    pub name: &'static str,
    /// The lines of its documentation.
    pub docs: &'static [&'static str],
    /// Its number or its type.
    pub detail: T,
}

/// The type of a host function.
pub struct Prototype {
    /// The name and type of each parameter.
    pub parameters: &'static [(&'static str, &'static str)],
    /// Empty if it returns nothing.
    pub result: &'static str,
}

/// A set of flags, for code that reads or writes any of them by name.
pub trait Flags: Copy + PartialEq + std::ops::BitAnd<Output = Self> + std::ops::BitOrAssign + 'static {
    /// Each flag, after its name in Rust.
    const NAMED: &[(&str, Self)];
}

macro_rules! member {
    ($name:ident, [$($doc:literal)*], $detail:expr) => {
        $crate::describe::Member { name: stringify!($name), docs: &[$($doc),*], detail: $detail }
    };
}

macro_rules! item {
    ($name:ident, [$($doc:literal)*], $shape:expr) => {
        $crate::describe::Item { name: stringify!($name), docs: &[$($doc),*], shape: $shape }
    };
}

macro_rules! handles {
    ($($(#[doc = $doc:literal])* $name:ident $prefix:literal;)*) => {
        $(
            $(#[doc = $doc])*
            #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
            #[repr(transparent)]
            pub struct $name(pub u32);

            impl $name {
                /// No item at all.
                pub const NONE: $name = $name(u32::MAX);

                /// The handle as an array index.
                #[inline]
                pub const fn index(self) -> usize {
                    self.0 as usize
                }

                /// `None` for [`Self::NONE`].
                #[inline]
                pub const fn some(self) -> Option<$name> {
                    if self.0 == u32::MAX { None } else { Some(self) }
                }
            }

            impl Handle for $name {
                #[inline]
                fn new(index: usize) -> $name {
                    $name(index as u32)
                }

                #[inline]
                fn index(self) -> usize {
                    self.0 as usize
                }
            }

            impl Default for $name {
                #[inline]
                fn default() -> $name {
                    $name::NONE
                }
            }

            impl std::fmt::Display for $name {
                fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                    if *self == $name::NONE { out.write_str("none") } else { write!(out, "{}{}", $prefix, self.0) }
                }
            }

            impl std::fmt::Debug for $name {
                fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                    std::fmt::Display::fmt(self, out)
                }
            }
        )*
        pub(crate) const HANDLES: &[$crate::describe::Item] = &[$(item!($name, [$($doc)*], $crate::describe::Shape::Handle)),*];
    };
}

/// Open enumerations: a newer host may use a number that a plugin has no name for, so these are not Rust enums.
macro_rules! codes {
    ($($(#[doc = $doc:literal])* $name:ident: $integer:ident, $prefix:literal {
        $($(#[doc = $value_doc:literal])* $value:ident = $number:literal,)*
    })*) => {
        $(
            $(#[doc = $doc])*
            #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
            #[repr(transparent)]
            pub struct $name(pub $integer);

            #[allow(non_upper_case_globals, missing_docs, reason = "they read as an enum's variants, and most explain themselves")]
            impl $name {
                $($(#[doc = $value_doc])* pub const $value: $name = $name($number);)*
                pub const ALL: &[$name] = &[$($name::$value),*];

                /// The name of the constant; `None` for a number that has none.
                pub const fn name(self) -> Option<&'static str> {
                    match self.0 {
                        $($number => Some(stringify!($value)),)*
                        _ => None,
                    }
                }
            }

            impl std::fmt::Debug for $name {
                fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                    match self.name() {
                        Some(name) => out.write_str(name),
                        None => write!(out, "{}({})", stringify!($name), self.0),
                    }
                }
            }
        )*
        pub(crate) const CODES: &[$crate::describe::Item] = &[$(item!($name, [$($doc)*], $crate::describe::Shape::Numbers {
            integer: stringify!($integer),
            prefix: $prefix,
            values: &[$(member!($value, [$($value_doc)*], $number)),*],
        })),*];
    };
}

macro_rules! flags {
    ($($(#[doc = $doc:literal])* $name:ident: $integer:ident, $prefix:literal {
        $($(#[doc = $flag_doc:literal])* $flag:ident = $bit:literal,)*
    })*) => {
        $(
            $(#[doc = $doc])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            #[repr(transparent)]
            pub struct $name(pub $integer);

            impl $name {
                /// No flag.
                pub const EMPTY: $name = $name(0);
                $($(#[doc = $flag_doc])* pub const $flag: $name = $name(1 << $bit);)*

                /// No flag.
                #[inline]
                pub const fn empty() -> $name {
                    $name::EMPTY
                }

                /// Whether no flag is set.
                #[inline]
                pub const fn is_empty(self) -> bool {
                    self.0 == 0
                }

                /// `self | flags`, for constants.
                #[inline]
                pub const fn union(self, flags: $name) -> $name {
                    $name(self.0 | flags.0)
                }

                /// Sets or clears `flags`.
                #[inline]
                pub fn set(&mut self, flags: $name, on: bool) {
                    *self = if on { *self | flags } else { *self - flags };
                }

                /// Sets `flags`.
                #[inline]
                pub fn insert(&mut self, flags: $name) {
                    *self |= flags;
                }

                /// Clears `flags`.
                #[inline]
                pub fn remove(&mut self, flags: $name) {
                    *self -= flags;
                }

                /// Whether all of `flags` are set.
                #[inline]
                pub const fn contains(self, flags: $name) -> bool {
                    self.0 & flags.0 == flags.0
                }

                /// Whether any of `flags` is set.
                #[inline]
                pub const fn intersects(self, flags: $name) -> bool {
                    self.0 & flags.0 != 0
                }
            }

            flags!(@operator $name, BitOr bitor, BitOrAssign bitor_assign, |a, b| a | b);
            flags!(@operator $name, BitAnd bitand, BitAndAssign bitand_assign, |a, b| a & b);
            flags!(@operator $name, BitXor bitxor, BitXorAssign bitxor_assign, |a, b| a ^ b);
            flags!(@operator $name, Sub sub, SubAssign sub_assign, |a, b| a & !b);

            impl FromIterator<$name> for $name {
                fn from_iter<I: IntoIterator<Item = $name>>(flags: I) -> $name {
                    flags.into_iter().fold($name::EMPTY, $name::union)
                }
            }

            impl $crate::describe::Flags for $name {
                const NAMED: &[(&str, $name)] = &[$((stringify!($flag), $name::$flag)),*];
            }
        )*
        pub(crate) const FLAGS: &[$crate::describe::Item] = &[$(item!($name, [$($doc)*], $crate::describe::Shape::Numbers {
            integer: stringify!($integer),
            prefix: $prefix,
            values: &[$(member!($flag, [$($flag_doc)*], 1 << $bit)),*],
        })),*];
    };
    (@operator $name:ident, $trait:ident $method:ident, $assign:ident $assign_method:ident, |$a:ident, $b:ident| $result:expr) => {
        impl std::ops::$trait for $name {
            type Output = $name;

            #[inline]
            fn $method(self, other: $name) -> $name {
                let ($a, $b) = (self.0, other.0);
                $name($result)
            }
        }

        impl std::ops::$assign for $name {
            #[inline]
            fn $assign_method(&mut self, other: $name) {
                *self = std::ops::$trait::$method(*self, other);
            }
        }
    };
}

macro_rules! records {
    ($($(#[doc = $doc:literal])* $name:ident $(: $($derive:ident),+)? {
        $($(#[doc = $field_doc:literal])* $field:ident: $type:ty,)*
    })*) => {
        $(
            $(#[doc = $doc])*
            #[derive(Clone, Copy, Debug $($(, $derive)+)?)]
            #[repr(C)]
            pub struct $name {
                $($(#[doc = $field_doc])* pub $field: $type,)*
            }
        )*
        pub(crate) const RECORDS: &[$crate::describe::Item] = &[$(item!($name, [$($doc)*], $crate::describe::Shape::Record(
            &[$(member!($field, [$($field_doc)*], stringify!($type))),*]
        ))),*];
    };
}

macro_rules! host_functions {
    ($($heading:literal {
        $($(#[doc = $doc:literal])* fn $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)?;)*
    })*) => {
        /// The host's functions. They are called only on the thread, and during the call, that the host gave the plugin.
        /// A misuse does not return: the host reports it with the plugin, pass and function, and the compiler stops.
        #[repr(C)]
        pub struct Host {
            /// The host's [`crate::MAJOR_VERSION`].
            pub major_version: u16,
            /// The host's [`crate::MINOR_VERSION`].
            pub minor_version: u16,
            $($($(#[doc = $doc])* pub $name: unsafe extern "C" fn($($parameter: $type),*) $(-> $result)?,)*)*
        }

        /// The fields of [`Host`] after its version, under headings.
        pub const HOST_FUNCTIONS: &[(&str, &[$crate::describe::Member<$crate::describe::Prototype>])] = &[$(($heading, &[
            $(member!($name, [$($doc)*], $crate::describe::Prototype {
                parameters: &[$((stringify!($parameter), stringify!($type))),*],
                result: concat!($(stringify!($result))?),
            })),*
        ])),*];
    };
}
