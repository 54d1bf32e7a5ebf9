//! What a library function is taken for when the program does not declare it.

use crate::parser::Parser;
use crate::types::{Signature, Type};
use gantry_source::Name;

/// GCC has no built-in knowledge of these, so it holds no declaration or call against their prototypes.
const UNKNOWN_TO_GCC: &str = "\
    asctime at_quick_exit atexit atof atoi atol atoll bsearch clearerr clock ctime difftime fclose feof ferror \
    fflush fgetc fgetpos fgets fopen fread freopen fseek fsetpos ftell fwprintf getc getchar getenv gets gmtime \
    localeconv localtime longjmp mblen mbstowcs mbtowc memccpy mktime perror qsort quick_exit raise rand remove \
    rename rewind setbuf setlocale setvbuf signal srand strcoll strerror strtod strtof strtoimax strtok strtol \
    strtold strtoll strtoul strtoull strtoumax strxfrm system time tmpfile tmpnam ungetc wcscat wcschr wcscmp wcscpy \
    wcslen wcsncat wcsncmp wcsncpy wcsrchr wcsstr wcstombs wctomb wmemchr wmemcmp wmemcpy wmemmove wmemset wprintf";

impl Parser<'_, '_> {
    pub(crate) fn is_checked_library_function(&self, name: Name) -> bool {
        !UNKNOWN_TO_GCC.split_ascii_whitespace().any(|unknown| unknown == self.text(name))
    }

    /// Even an unchecked one has its true result, since taking a pointer for an `int` would lose half of it.
    pub(crate) fn undeclared_library_type(&mut self, name: Name) -> Option<Type> {
        let ty = self.library_prototype(name)?;
        if self.is_checked_library_function(name) {
            return Some(ty);
        }
        let signature = self.types().signature(ty)?;
        let unchecked =
            Signature { parameters: Box::default(), is_variadic: false, has_prototype: false, ..*signature };
        Some(self.unit.types.function(unchecked))
    }
}
