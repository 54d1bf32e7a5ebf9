//! The plugin interface's codes are open, since a newer host may have more. The compiler knows them all, so it makes
//! enumerations of the same lists, and its matches are exhaustive.

use crate::numbers::Code;
use strum::{EnumString, FromRepr, IntoStaticStr};

macro_rules! enumerate {
    ($($(#[doc = $doc:literal])* $name:ident: $integer:ident, $prefix:literal {
        $($(#[doc = $value_doc:literal])* $value:ident = $number:literal,)*
    })*) => {$(
        $(#[doc = $doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, FromRepr, IntoStaticStr)]
        #[strum(serialize_all = "snake_case")]
        #[repr($integer)]
        pub enum $name {
            $($(#[doc = $value_doc])* $value = $number,)*
        }

        impl Code for gantry_plugin_abi::$name {
            type Inner = $name;

            fn try_inner(self) -> Option<$name> {
                $name::from_repr(self.0)
            }

            fn from_inner(inner: $name) -> Option<Self> {
                Some(Self(inner as $integer))
            }
        }
    )*};
}

gantry_plugin_abi::with_intrinsics!(enumerate);
gantry_plugin_abi::with_linking_codes!(enumerate {});

impl Linkage {
    pub fn is_local(self) -> bool {
        gantry_plugin_abi::Linkage(self as u8).is_local()
    }
}
