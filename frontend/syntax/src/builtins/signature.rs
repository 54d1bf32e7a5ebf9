//! The notation in which the tables spell function types: the result, then each parameter, then `.` for `...`.
//!
//! | letters | types |
//! |---|---|
//! | `v` `b` `h` `O` | `void`, `bool`, `unsigned short`, `unsigned __int128` |
//! | `i` `l` `q` `j` | `int`, `long`, `long long`, `intmax_t` |
//! | `u` `L` `Q` `J` | their unsigned types |
//! | `z` `w` `n` `a` | `size_t`, `wchar_t`, `wint_t`, `va_list` |
//! | `f` `d` `e` | `float`, `double`, `long double` |
//! | `R` `C` | the real and the complex type that the suffix of the function's name chooses |
//! | `p` `P` `V` | pointers to `void`, `const void` and `const volatile void`, which stand for any other pointer too |
//! | `s` `S` `W` | pointers to `char`, `const char` and `const wchar_t` |
//! | `*` | a pointer to the type that follows |

use crate::parser::Parser;
use crate::types::{Qualifiers, Signature, Type, TypeKind, Types};

impl Parser<'_, '_> {
    pub(super) fn decode_signature(&mut self, text: &str, real: Type) -> Type {
        let mut letters = text.trim_end_matches('.').bytes();
        let mut types = std::iter::from_fn(|| self.decode_type(&mut letters, real));
        let result = types.next().unwrap_or(Type::VOID);
        let parameters = types.collect();
        let (is_variadic, abi) = (text.ends_with('.'), self.target.abi);
        self.unit.types.function(Signature {
            result,
            parameters,
            is_variadic,
            has_prototype: true,
            abi,
            is_untracked: false,
        })
    }

    fn decode_type(&mut self, letters: &mut std::str::Bytes, real: Type) -> Option<Type> {
        let model = self.types().model;
        let pointee = match letters.next()? {
            b'*' => self.decode_type(letters, real)?,
            b'p' => Type::VOID,
            b'P' => Type::VOID.with(Qualifiers::CONST),
            b'V' => Type::VOID.with(Qualifiers::CONST | Qualifiers::VOLATILE),
            b's' => Type::CHAR,
            b'S' => Type::CHAR.with(Qualifiers::CONST),
            b'W' => Types::standard(model.wchar_type).with(Qualifiers::CONST),
            b'a' => {
                let list = self.va_list_type(self.target.abi)?;
                let Some(element) = self.types().element(list) else { return Some(list) };
                element
            }
            b'C' => return Some(self.unit.types.intern(TypeKind::Complex(real))),
            letter => return Some(self.arithmetic_type(letter, real)),
        };
        Some(self.unit.types.pointer_to(pointee))
    }

    fn arithmetic_type(&self, letter: u8, real: Type) -> Type {
        let (types, model) = (self.types(), self.types().model);
        match letter {
            b'v' => Type::VOID,
            b'b' => Type::BOOL,
            b'h' => Type::UNSIGNED_SHORT,
            b'O' => Type::UNSIGNED_INT128,
            b'i' => Type::INT,
            b'l' => Type::LONG,
            b'q' => Type::LONG_LONG,
            b'j' => Types::standard(model.int64_type),
            b'u' => Type::UNSIGNED,
            b'L' => Type::UNSIGNED_LONG,
            b'Q' => Type::UNSIGNED_LONG_LONG,
            b'J' => types.with_sign(Types::standard(model.int64_type), false),
            b'z' => types.size_type,
            b'w' => Types::standard(model.wchar_type),
            b'n' => Types::standard(model.wint_type),
            b'f' => Type::FLOAT,
            b'd' => Type::DOUBLE,
            b'e' => Type::LONG_DOUBLE,
            b'R' => real,
            _ => unreachable!("'{}' is not a letter of a signature", letter as char),
        }
    }
}
