//! The module around a function.

use crate::boundary::{c_string, host_str, items};
use crate::*;
use gantry_plugin_abi::Span;
use std::marker::PhantomData;

/// The module's symbols and target, and the running pass's options. Every pass may use all of it.
///
/// A symbol that a parallel pass adds gets its place, in a fixed order, later: its handle is valid only until the
/// pass returns from that function.
#[derive(Clone, Copy)]
pub struct Symbols(PhantomData<*const ()>);

impl Symbols {
    pub(crate) fn new() -> Symbols {
        Symbols(PhantomData)
    }

    /// The value of one of the running pass's number options.
    pub fn int_option(&self, name: &str) -> i64 {
        host!(option_int(c_string(name).as_ptr()))
    }

    /// The value of one of the running pass's truth options.
    pub fn bool_option(&self, name: &str) -> bool {
        self.int_option(name) != 0
    }

    /// The value of one of the running pass's options, as text.
    pub fn text_option(&self, name: &str) -> &'static str {
        host_str(host!(option_text(c_string(name).as_ptr())))
    }

    /// The target's canonical triple.
    pub fn triple(&self) -> &'static str {
        host_str(host!(target()).triple)
    }

    /// The main source file.
    pub fn source_name(&self) -> &'static str {
        host_str(host!(target()).source_name)
    }

    /// The path, less its extension, of files that go with the output; empty if the module is not that of one input.
    pub fn output_stem(&self) -> &'static str {
        host_str(host!(output_stem()))
    }

    /// The type of pointers and sizes.
    pub fn pointer_type(&self) -> Type {
        host!(target()).pointer_type
    }

    /// The convention of C functions.
    pub fn convention(&self) -> CallConv {
        host!(target()).convention
    }

    /// Options that change what the code means.
    pub fn module_flags(&self) -> ModuleFlags {
        host!(target()).flags
    }

    /// Whether a function may use a CPU feature, in GCC's spelling; with [`Symbol::NONE`], whether all may.
    pub fn has_feature(&self, function: Symbol, feature: &str) -> bool {
        host!(has_feature(function, c_string(feature).as_ptr()))
    }

    /// A source file's path.
    pub fn file_name(&self, file: File) -> &'static str {
        host_str(host!(file_name(file)))
    }

    /// Every symbol there is now.
    pub fn all(&self) -> Handles<Symbol> {
        Span { start: 0, count: host!(symbol_count()) }.handles()
    }

    /// The symbol of this name.
    pub fn find(&self, name: &str) -> Option<Symbol> {
        host!(find_symbol(c_string(name).as_ptr())).some()
    }

    /// A symbol's name.
    pub fn name(&self, symbol: Symbol) -> &'static str {
        host_str(host!(symbol_name(symbol)))
    }

    /// What is known about a symbol.
    #[inline]
    pub fn info(&self, symbol: Symbol) -> SymbolInfo {
        host!(symbol_info(symbol))
    }

    /// Changes what is known about a symbol. A function pass may change only its function and the symbols it added.
    pub fn set_info(&self, symbol: Symbol, info: SymbolInfo) {
        host!(set_symbol_info(symbol, &info));
    }

    /// Copies part of an object's first contents, in which pointers read as zero. False if there is no such part.
    #[must_use]
    pub fn read_data(&self, symbol: Symbol, offset: u64, into: &mut [u8]) -> bool {
        host!(read_data(symbol, offset, into.as_mut_ptr(), into.len()))
    }

    /// The pointers that overlap part of an object's first contents, by offset.
    pub fn relocations(&self, symbol: Symbol, offset: u64, size: u64) -> Vec<Relocation> {
        items(&host!(relocations(symbol, offset, size))).to_vec()
    }

    /// The symbol of this name; if there is none, a new external function with these flags.
    pub fn declare_function(&self, name: &str, flags: FunctionFlags) -> Symbol {
        host!(declare_function(c_string(name).as_ptr(), flags))
    }

    /// The symbol of this name; if there is none, a new external object.
    pub fn declare_data(&self, name: &str) -> Symbol {
        host!(declare_data(c_string(name).as_ptr()))
    }

    /// Adds a private object, with a number after its name if that is taken.
    pub fn add_data(&self, name: &str, flags: DataFlags, alignment: u32, bytes: &[u8]) -> Symbol {
        host!(add_data(c_string(name).as_ptr(), flags, alignment, bytes.as_ptr(), bytes.len()))
    }

    /// Adds a C string.
    pub fn add_string(&self, text: impl AsRef<[u8]>) -> Symbol {
        self.add_data(".str", DataFlags::READ_ONLY | DataFlags::MERGEABLE, 1, &[text.as_ref(), &[0]].concat())
    }

    /// A symbol's place in the call graph: in a module pass as it was when the pass first asked, and in a bottom-up
    /// pass as it was at the start. Other function passes may not ask.
    pub fn usage(&self, symbol: Symbol) -> Usage {
        host!(usage(symbol))
    }

    /// The defined functions, callees before callers, from the same call graph as [`Self::usage`].
    pub fn bottom_up(&self) -> Vec<Symbol> {
        items(&host!(bottom_up())).to_vec()
    }
}

/// A translation unit: its [`Symbols`], and the bodies of its functions.
pub struct Module {
    symbols: Symbols,
    /// The function that is lent out as `&mut Function`.
    edited: Symbol,
}

impl std::ops::Deref for Module {
    type Target = Symbols;

    fn deref(&self) -> &Symbols {
        &self.symbols
    }
}

impl Module {
    pub(crate) fn new(edited: Symbol) -> Module {
        Module { symbols: Symbols::new(), edited }
    }

    /// A function's body. `None` if it has none, if it is the one being edited, and in a parallel pass for those that
    /// are run alongside this one. In a bottom-up pass, callees outside a cycle are always there, and finished.
    pub fn body(&self, symbol: Symbol) -> Option<&Function> {
        if symbol == self.edited {
            return None;
        }
        let body = host!(body(symbol)).cast::<Function>();
        // SAFETY: only the edited function changes while the module is borrowed, and `Function` is transparent.
        unsafe { body.as_ref() }
    }

    /// The functions that have a body, in order.
    pub fn functions(&self) -> Vec<Symbol> {
        let has_body = |info: SymbolInfo| info.kind == SymbolKind::Function && info.defined;
        self.all().filter(|&symbol| has_body(self.info(symbol))).collect()
    }

    /// Edits a function, while the others can be read. `None` if it has no body.
    pub fn edit<R>(&mut self, symbol: Symbol, edit: impl FnOnce(&mut Function, &Module) -> R) -> Option<R> {
        let body = host!(body(symbol)).cast::<Function>();
        // SAFETY: `&mut self` rules out other references to the body, and the module that `edit` gets withholds it.
        unsafe { body.as_mut() }.map(|function| edit(function, &Module::new(symbol)))
    }

    /// The symbols that a definition refers to now, each once. Module passes only.
    pub fn references(&self, symbol: Symbol) -> Vec<Symbol> {
        items(&host!(references(symbol))).to_vec()
    }

    /// Defines an object, or changes its size and first contents.
    pub fn set_data(&mut self, symbol: Symbol, bytes: &[u8], relocations: &[Relocation]) {
        host!(set_data(symbol, bytes.as_ptr(), bytes.len(), relocations.as_ptr(), relocations.len()));
    }

    /// Gives a function that has no body one empty block with its parameters.
    pub fn define_function(&mut self, symbol: Symbol, params: &[Parameter], results: &[Parameter]) {
        host!(define_function(symbol, params.as_ptr(), params.len(), results.as_ptr(), results.len()));
    }

    /// Adds an internal copy of a function, with a number after its name if that is taken.
    pub fn clone_function(&mut self, symbol: Symbol, name: &str) -> Symbol {
        host!(clone_function(symbol, c_string(name).as_ptr()))
    }

    /// Deletes a function's body or an object's contents, which leaves a declaration.
    pub fn remove_definition(&mut self, symbol: Symbol) {
        host!(remove_definition(symbol));
    }
}
