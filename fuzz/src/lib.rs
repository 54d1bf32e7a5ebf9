//! What the fuzz targets share.

use gantry_preprocess::{Input, MacroOption, Options, Preprocessor};
use gantry_source::{Context, DiagnosticOptions};
use gantry_targets::Target;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::LazyLock;

/// As much as the driver gives each thread.
const STACK_BYTES: usize = 256 << 20;

pub fn on_big_stack(work: impl FnOnce() + Send) {
    static POOL: LazyLock<ThreadPool> = LazyLock::new(|| {
        ThreadPoolBuilder::new().num_threads(1).stack_size(STACK_BYTES).build().expect("a thread can be started")
    });
    POOL.install(work);
}

/// Linux or Windows. The length chooses, so that an input stays an ordinary source file.
pub fn target_for(input: &[u8]) -> &'static Target {
    static TARGETS: LazyLock<[Target; 2]> = LazyLock::new(|| {
        ["x86_64-linux-gnu", "x86_64-windows-gnu"].map(|name| Target::find(name).expect("the target is built in"))
    });
    &TARGETS[input.len() % TARGETS.len()]
}

/// Whether the input's letters spell one of the lowercase words, so that case, line splices, quotes and UTF-16
/// hide none.
pub fn mentions(input: &[u8], words: &[&str]) -> bool {
    let letters = input.iter().filter(|byte| byte.is_ascii_alphabetic());
    let letters: String = letters.map(|byte| char::from(byte.to_ascii_lowercase())).collect();
    words.iter().any(|word| letters.contains(word))
}

/// Hands a preprocessor of `bytes` to `consume` and renders the diagnostics, unless `bytes` might read a file.
pub fn with_preprocessor(bytes: &[u8], consume: impl FnOnce(&mut Preprocessor, &Target) + Send) {
    if mentions(bytes, &["include", "import", "embed"]) {
        return;
    }
    on_big_stack(|| {
        // Pasting can spell these operators, though not a directive.
        let file_operators = ["__has_include", "__has_include_next", "__has_embed"];
        let macros = file_operators.map(|name| MacroOption::Undefine(name.to_owned())).into();
        let options = Options { macros, source_date_epoch: Some(0), ..Options::default() };
        let mut context = Context::new(&DiagnosticOptions::default());
        let (target, input) = (target_for(bytes), Input::Memory { name: "input.c", bytes });
        consume(&mut Preprocessor::new(&mut context, target, &options, gantry_syntax::answer_query, input), target);
        context.render_diagnostics(false);
    });
}
