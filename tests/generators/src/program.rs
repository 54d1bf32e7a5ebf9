//! A generated program: independent tests, and the table through which the harness runs them.

use crate::writer::Writer;
use crate::{Family, split};
use fastrand::Rng;

/// How many files a program is split over.
const FILES: usize = 3;

#[derive(Clone)]
pub struct Test {
    pub name: String,
    pub code: String,
    pub constants: Vec<u64>,
    pub uses_arrays: bool,
    pub required_macros: Vec<&'static str>,
    /// Nothing until a reference compiler has given it.
    pub expected: Option<Digest>,
}

/// What the harness makes of all the runs of a test.
#[derive(Clone, Copy, Default)]
pub struct Digest {
    pub hash: u64,
    /// The runs that raised a floating-point exception, as bits.
    pub raised: u64,
}

pub fn generate(family: Family, seed: u64) -> Vec<Test> {
    let mut random = Rng::with_seed(seed << 8 | family as u64);
    let tests = (0..family.tests_in_a_program()).map(|number| {
        let mut writer = Writer::new(format!("test{number}"), random.fork());
        family.write_test(&mut writer);
        writer.finish()
    });
    tests.collect()
}

pub fn source(tests: &[Test]) -> String {
    let code: String = tests.iter().map(|test| test.where_possible(&test.definitions()) + "\n").collect();
    format!("#include \"harness.h\"\n\n{code}{}", table(tests))
}

/// The same program in several files, each with its name.
pub fn split_sources(tests: &[Test]) -> Vec<(String, String)> {
    let mut files = vec!["#include \"harness.h\"\n\n".to_owned(); FILES];
    for test in tests {
        let text = test.where_possible(&test.definitions());
        // An alias must be beside its target.
        if text.contains("alias(") {
            files[0] += &text;
            continue;
        }
        let mut random = Rng::with_seed(text.len() as u64);
        split::spread(&text, &mut files, || random.usize(..FILES));
    }
    files[0] += &table(tests);
    files.into_iter().enumerate().map(|(number, text)| (format!("part{number}.c"), text)).collect()
}

fn table(tests: &[Test]) -> String {
    let rows: String = tests.iter().map(|test| test.where_possible(&test.row())).collect();
    format!("const struct test tests[] = {{\n{rows}    {{ 0 }},\n}};\n")
}

impl Test {
    fn definitions(&self) -> String {
        let constants: Vec<String> = self.constants.iter().map(|constant| format!("{constant:#x}")).collect();
        format!("{}static const u64 {}_constants[] = {{ {} }};\n", self.code, self.name, constants.join(", "))
    }

    fn row(&self) -> String {
        let (name, count, uses_arrays) = (&self.name, self.constants.len(), u8::from(self.uses_arrays));
        let Digest { hash, raised } = self.expected.unwrap_or_default();
        let expected = format!("{hash:#x}, {raised:#x} | MAY_ALWAYS_RAISE");
        format!("    {{ {name:?}, {name}, {name}_constants, {count}, {uses_arrays}, {expected} }},\n")
    }

    fn where_possible(&self, text: &str) -> String {
        if self.required_macros.is_empty() {
            return text.to_owned();
        }
        format!("#if defined {}\n{text}#endif\n", self.required_macros.join(" && defined "))
    }
}
