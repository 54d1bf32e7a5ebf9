//! The functions that the host offers. New ones go at the end.
//!
//! Strings are UTF-8 and end in a zero byte. Those that the host returns live as long as the process.

use crate::*;
use std::ffi::c_char;

host_functions! {
    "Registering" {
        /// Registers a pass. The host copies the description.
        fn add_pass(pass: *const PassInfo);
        /// Registers a named pipeline. One named `O0`, `O1`, `O2`, `O3`, `Os` or `Og` replaces that level.
        fn add_pipeline(name: *const c_char, description: *const c_char, steps: *const c_char);
        /// Runs `steps` wherever a pipeline has the extension point `@point`. Every level has `start` and `end`.
        fn join(point: *const c_char, steps: *const c_char);
    }

    "Options and reports" {
        /// The value of one of the running pass's number or truth options.
        fn option_int(name: *const c_char) -> i64;
        /// The value of one of the running pass's options, as text.
        fn option_text(name: *const c_char) -> *const c_char;
        /// Whether anyone will see this pass's remarks of this kind.
        fn wants_remark(kind: RemarkKind) -> bool;
        /// Makes a remark at a place in the source.
        fn remark(kind: RemarkKind, position: Position, message: *const c_char);
        /// Adds to one of the running pass's counters, which `--stats` writes.
        fn count(name: *const c_char, amount: i64);
        /// Stops the compiler with an error that names the plugin, pass and function. It does not return.
        fn fail(message: *const c_char);
        /// The function as CLIF, with values and blocks numbered as their handles are. It is valid until the next call.
        fn function_text(function: *const Function) -> *const c_char;
        /// An opcode's name in CLIF.
        fn opcode_name(opcode: Opcode) -> *const c_char;
    }

    "Editing instructions" {
        /// Builds an instruction, with the source position of its neighbour. A call to a function that is declared
        /// variadic is marked so; there are no other facts.
        fn build(function: *mut Function, place: Place, op: *const Op, args: *const Value, arg_count: usize, edges: *const Destination, edge_count: usize) -> Inst;
        /// Turns an instruction into another with the same result types. It keeps its results and its position, and
        /// loses its other facts. Its edges get new handles.
        fn rewrite(function: *mut Function, inst: Inst, op: *const Op, args: *const Value, arg_count: usize, edges: *const Destination, edge_count: usize);
        /// Changes an instruction's operation to one with the same result types, keeping its operands and facts.
        fn set_op(function: *mut Function, inst: Inst, op: *const Op);
        /// Changes an instruction's facts.
        fn set_facts(function: *mut Function, inst: Inst, facts: *const Facts);
        /// Changes one argument of an instruction or an edge.
        fn set_use(function: *mut Function, at: Use, value: Value);
        /// Makes every use of a value use another of the same type, in time proportional to their number.
        fn replace_uses(function: *mut Function, old: Value, replacement: Value);
        /// Removes an instruction. Any uses of its results must be gone when the pass returns.
        fn remove_inst(function: *mut Function, inst: Inst);
        /// Moves an instruction.
        fn move_inst(function: *mut Function, inst: Inst, place: Place);
        /// Copies an instruction with its operands, edges and facts.
        fn clone_inst(function: *mut Function, inst: Inst, place: Place) -> Inst;
    }

    "Editing blocks" {
        /// Adds an empty block after another in the layout, or at the end if that is none.
        fn add_block(function: *mut Function, after: Block) -> Block;
        /// Removes a block and its instructions. Any edges to it must be gone when the pass returns.
        fn remove_block(function: *mut Function, block: Block);
        /// Moves a block after another in the layout; after none, it becomes the entry.
        fn move_block(function: *mut Function, block: Block, after: Block);
        /// Says whether a block rarely runs.
        fn set_cold(function: *mut Function, block: Block, cold: bool);
        /// Moves an instruction and those after it to a new block, which the old one then jumps to.
        fn split_block(function: *mut Function, at: Inst) -> Block;
        /// Puts a new block on an edge. The edge then passes nothing, and the new block's jump passes its arguments.
        fn split_edge(function: *mut Function, edge: Edge) -> Block;
        /// Appends a block to its only predecessor, which must end in a jump to it, and removes the block.
        fn merge_block(function: *mut Function, block: Block);
        /// Removes every block that cannot be reached, and says how many there were.
        fn remove_unreachable_blocks(function: *mut Function) -> u32;
        /// Copies blocks, and gives the first copy; the rest have the handles that follow. Uses and edges within the
        /// set lead to the copies, and all others stay. The copies' `restrict` scopes are new ones.
        fn clone_blocks(function: *mut Function, blocks: *const Block, count: usize) -> Block;
        /// The copy that the last `clone_blocks` made of a value; the value itself if it made none.
        fn copy_of(function: *const Function, value: Value) -> Value;
        /// Adds a last parameter to a block. Each incoming edge needs an argument for it before the pass returns.
        fn add_param(function: *mut Function, block: Block, ty: Type) -> Value;
        /// Removes parameters of one block, and the arguments that its incoming edges pass to them.
        fn remove_params(function: *mut Function, params: *const Value, count: usize);
        /// Adds a last argument to an edge.
        fn add_edge_arg(function: *mut Function, edge: Edge, value: Value);
        /// Makes an edge lead elsewhere, or pass other arguments.
        fn set_edge(function: *mut Function, edge: Edge, destination: *const Destination);
    }

    "Slots, signatures and inlining" {
        /// Adds a stack slot for the variable of this name, which is empty for a temporary.
        fn add_slot(function: *mut Function, slot: *const SlotData, variable: *const c_char) -> Slot;
        /// Changes a stack slot.
        fn set_slot(function: *mut Function, slot: Slot, data: *const SlotData);
        /// The name of the variable that lives in a slot; empty for a temporary.
        fn slot_variable(function: *const Function, slot: Slot) -> *const c_char;
        /// Finds or adds a 128-bit constant.
        fn add_constant(function: *mut Function, constant: *const ConstantData) -> Constant;
        /// Finds or adds a signature.
        fn add_signature(function: *mut Function, convention: CallConv, params: *const Parameter, param_count: usize, results: *const Parameter, result_count: usize) -> Signature;
        /// Changes the function's own signature. The entry's parameters, the returns and the callers must follow.
        fn set_signature(function: *mut Function, signature: Signature, restrict_parameters: u64);
        /// An assembly statement's template.
        fn asm_template(function: *const Function, statement: Asm) -> *const c_char;
        /// Whether an argument of an assembly statement must stay a constant.
        fn asm_needs_constant(function: *const Function, statement: Asm, index: usize) -> bool;
        /// Why a call cannot be inlined; null if it can.
        fn inline_obstacle(function: *const Function, call: Inst) -> *const c_char;
        /// Inlines a call that has no obstacle, and gives the block that holds what followed it. The new blocks and
        /// instructions have the highest handles.
        fn inline_call(function: *mut Function, call: Inst) -> Block;
    }

    "Analyses" {
        /// What an instruction may do besides computing its results, given its facts and its callee's.
        fn effects(function: *const Function, inst: Inst) -> Effects;
        /// Whether one instruction comes before another of the same block.
        fn precedes(function: *const Function, first: Inst, second: Inst) -> bool;
        /// The dominator tree. Its lists are valid until the control flow is edited.
        fn dominators(function: *const Function) -> DominatorTree;
        /// The loops. Their lists are valid until the control flow is edited.
        fn loops(function: *const Function) -> LoopForest;
        /// Where each value points, indexed by value. The list is valid until the next edit.
        fn pointers(function: *const Function) -> List<Pointer>;
        /// Whether two accesses, made with the same values in their bases, touch the same bytes.
        fn overlap(first: *const Access, second: *const Access) -> Overlap;
        /// A symbol's place in the call graph: in a module pass as it was when the pass first asked, and within
        /// `bottom-up(...)` as it was at the start. Other function passes may not ask.
        fn usage(symbol: Symbol) -> Usage;
        /// The defined functions, callees before callers, from the same call graph. Valid until the pass returns.
        fn bottom_up() -> List<Symbol>;
        /// The symbols that a definition refers to now, each once. Valid until the next call. Module passes only.
        fn references(symbol: Symbol) -> List<Symbol>;
    }

    "Reading the module" {
        /// Facts about the target and the module.
        fn target() -> TargetInfo;
        /// Whether a function may use a CPU feature, in GCC's spelling; with no function, whether all may.
        fn has_feature(function: Symbol, feature: *const c_char) -> bool;
        /// A source file's path.
        fn file_name(file: File) -> *const c_char;
        /// Symbols are numbered from 0 up to this.
        fn symbol_count() -> u32;
        /// The symbol of this name, or none.
        fn find_symbol(name: *const c_char) -> Symbol;
        /// A symbol's name.
        fn symbol_name(symbol: Symbol) -> *const c_char;
        /// What is known about a symbol.
        fn symbol_info(symbol: Symbol) -> SymbolInfo;
        /// A function's body. Null if it has none, and in a parallel pass for those that are run alongside this one.
        /// Which those are never depends on the number of threads.
        fn body(symbol: Symbol) -> *mut Function;
        /// Copies part of an object's first contents, in which pointers read as zero. False if there is no such part.
        fn read_data(symbol: Symbol, offset: u64, into: *mut u8, size: usize) -> bool;
        /// The pointers that overlap part of an object's first contents, by offset. Valid until the next call.
        fn relocations(symbol: Symbol, offset: u64, size: u64) -> List<Relocation>;
    }

    "Editing the module" {
        /// The symbol of this name; if there is none, a new external function with these flags. In a parallel pass,
        /// the handle of a new symbol is valid only until the pass returns.
        fn declare_function(name: *const c_char, flags: FunctionFlags) -> Symbol;
        /// The symbol of this name; if there is none, a new external object.
        fn declare_data(name: *const c_char) -> Symbol;
        /// Adds a private object, with a number after its name if that is taken. Null bytes stand for zeros.
        fn add_data(name: *const c_char, flags: DataFlags, alignment: u32, bytes: *const u8, size: usize) -> Symbol;
        /// Changes what is known about a symbol. A function pass may change only its own function, which other
        /// functions then see once they run later, and the symbols that it added.
        fn set_symbol_info(symbol: Symbol, info: *const SymbolInfo);
        /// Defines an object, or changes its size and first contents. Module passes only.
        fn set_data(symbol: Symbol, bytes: *const u8, size: usize, relocations: *const Relocation, relocation_count: usize);
        /// Gives a function that has no body one empty block with its parameters. Module passes only.
        fn define_function(symbol: Symbol, params: *const Parameter, param_count: usize, results: *const Parameter, result_count: usize);
        /// Adds an internal copy of a function, with a number after its name if that is taken. Module passes only.
        fn clone_function(symbol: Symbol, name: *const c_char) -> Symbol;
        /// Deletes a function's body or an object's contents, which leaves a declaration. Module passes only.
        fn remove_definition(symbol: Symbol);
    }

    "Variables" {
        /// Since 1.1. Turns a variable into SSA values: given that it holds `written[n]` at the end of `writes[n]`, gives
        /// its value at the start of each of `reads`. That is zero where it was never set. Blocks where different values
        /// meet get a parameter, or if they have very many edges and parameters, a load from a new slot. The list is
        /// valid until the next call.
        fn resolve_variable(function: *mut Function, ty: Type, writes: *const Block, written: *const Value, write_count: usize, reads: *const Block, read_count: usize) -> List<Value>;
    }

    "Vectors" {
        /// Since 1.2. Finds or adds the 1, 2 or 4 consecutive constants of a vector, and gives the first.
        fn add_constants(function: *mut Function, parts: *const ConstantData, count: usize) -> Constant;
        /// Since 1.2. The size in bytes of the vectors of this lane type that are best in a function; 0 if it has none.
        fn vector_width(function: Symbol, lane: Type) -> u32;
        /// Since 1.2. About how many instructions an operation takes in a function, given the type of its first vector
        /// argument. The greatest `u32` if it is done one lane at a time.
        fn vector_cost(function: Symbol, op: *const Op, operand: Type) -> u32;
    }

    "Loop nests" {
        /// Since 1.2. A parameter of a loop's header as a counter, given the only edge that enters the loop.
        fn counter(function: *const Function, entry: Edge, param: Value) -> Counter;
        /// Since 1.2. The test of a loop that has one way in and one back edge. Here and below, the forest may be a copy
        /// from before edits that left this loop alone.
        fn trip_count(function: *const Function, forest: *const LoopForest, id: Loop) -> TripCount;
        /// Since 1.2. Builds how often a countable loop's back edge is taken, as 64 bits.
        fn build_repeats(function: *mut Function, before: Inst, trips: *const TripCount) -> Value;
        /// Since 1.2. An integer as a function of the iteration numbers of a loop and of the loops within it. Its factors
        /// are all defined before the loop. The list is valid until the next call.
        fn evolution(function: *const Function, forest: *const LoopForest, id: Loop, value: Value) -> Evolution;
        /// Since 1.2. Builds the sum of terms that have no iteration numbers, as 64 bits.
        fn build_sum(function: *mut Function, before: Inst, terms: *const Term, count: usize) -> Value;
        /// Since 1.2. The dependences of a loop, given what `pointers` gives or gave. The lists are valid until the next call.
        fn dependences(function: *const Function, forest: *const LoopForest, id: Loop, pointers: *const Pointer, pointer_count: usize) -> DependenceGraph;
    }

    "Counts" {
        /// Since 1.3. How often each block and edge runs: by the weights of branches, and by estimates where there are
        /// none. The lists are valid until the next edit.
        fn frequencies(function: *const Function) -> FrequencyTable;
        /// Since 1.3. What a profile says of the whole function; all zeros if it has none.
        fn function_counts(function: *const Function) -> FunctionCounts;
        /// Since 1.3. Changes what a profile says of the whole function.
        fn set_function_counts(function: *mut Function, counts: *const FunctionCounts);
        /// Since 1.3. The odds of each of a branch's edges; empty if unknown. They follow the branch into its copies, and
        /// the destinations into a branch that replaces it. Valid until the next edit.
        fn branch_weights(function: *const Function, branch: Inst) -> List<u64>;
        /// Since 1.3. Gives a branch one weight for each edge, or none.
        fn set_branch_weights(function: *mut Function, branch: Inst, weights: *const u64, count: usize);
        /// Since 1.3. Where an indirect call went, the most frequent first; empty if unknown. Valid until the next edit.
        fn call_targets(function: *const Function, call: Inst) -> List<CallTarget>;
        /// Since 1.3. Changes where an indirect call is known to go.
        fn set_call_targets(function: *mut Function, call: Inst, targets: *const CallTarget, count: usize);
        /// Since 1.3. The path, less its extension, of files that go with the output, as a profile does: `build/a` for
        /// `-c -o build/a.o`. Empty if the module does not come from one input.
        fn output_stem() -> *const c_char;
    }

    "Changing one decision" {
        /// Since 1.3. Registers an option of the whole plugin. `option_int` and `option_text` read it at once, and in
        /// the plugin's passes and hooks.
        fn add_option(option: *const OptionInfo);
        /// Since 1.3. Runs `steps` wherever a pipeline has the pass or pipeline of this name. Within them, the name
        /// stands for what is replaced, with the options that it had at that place.
        fn replace(name: *const c_char, steps: *const c_char);
        /// Since 1.3. Registers a hook. The host copies the description.
        fn add_hook(hook: *const HookInfo);
        /// Since 1.3. Whether the running pass has hooks. If not, it need not gather features for `decide`.
        fn has_hooks() -> bool;
        /// Since 1.3. Asks each of the running pass's hooks in turn, and gives the last answer.
        fn decide(function: *const Function, decision: *const Decision) -> i64;
    }

    "More on control flow and loops" {
        /// Since 1.3. The dominator tree of the reversed graph: `a` dominates `b` there if every path from `b` to a
        /// return or a trap goes through `a`. It may have several roots, and a block that has no such path reads as
        /// one that cannot be reached. Its lists are valid until the control flow is edited.
        fn post_dominators(function: *const Function) -> DominatorTree;
        /// Since 1.3. Gives each loop a block that jumps to it and is its only way in, and then finds the loops. The
        /// lists are a copy, which edits leave alone, and are valid until the pass returns.
        fn prepare_loops(function: *mut Function) -> LoopForest;
        /// Since 1.3. As `trip_count`, for the test at any exit that each iteration reaches before the back edge. The
        /// count is then how often that test is made, unless another exit is taken first.
        fn exit_count(function: *const Function, forest: *const LoopForest, id: Loop, exit: Edge) -> TripCount;
        /// Since 1.3. Whether a loop's test fails in the end, and cannot be stepped over for ever.
        fn surely_ends(function: *const Function, trips: *const TripCount) -> bool;
        /// Since 1.3. Builds, ahead of a loop, its number of iterations and whether that is exact. It takes more loops
        /// than `build_repeats`: all that end by comparing something with a constant step to a bound.
        fn build_trips(function: *mut Function, forest: *const LoopForest, id: Loop) -> BuiltTrips;
    }

    "Copying blocks" {
        /// Since 1.3. Whether a block may be copied: it has no label, and no call that returns twice.
        fn can_copy(function: *const Function, block: Block) -> bool;
        /// Since 1.3. Makes `times` copies, numbered from 1, of blocks that are entered through only one of them, such
        /// as a loop's. Nothing leads to the copies yet, and their exits lead where the originals' do.
        fn copy_blocks(function: *mut Function, blocks: *const Block, count: usize, times: usize) -> CopySet;
        /// Since 1.3. One of the blocks in one of the copies; in copy 0, the block itself.
        fn copied_block(function: *const Function, copies: CopySet, copy: usize, block: Block) -> Block;
        /// Since 1.3. The same for an edge that leaves one of the blocks. Neither branch may have been rewritten.
        fn copied_edge(function: *const Function, copies: CopySet, copy: usize, edge: Edge) -> Edge;
        /// Since 1.3. Once the edges are final, makes each use of the blocks' values elsewhere use whichever copy
        /// reaches it, and adds the parameters that this takes.
        fn mend_copies(function: *mut Function, copies: CopySet);
        /// Since 1.3. Replaces the loads and stores of one variable with values. The list has them all, those of a
        /// block together and in order.
        fn promote_accesses(function: *mut Function, ty: Type, accesses: *const Inst, count: usize);
    }

    "Ranges, constants and costs" {
        /// Since 1.3. Finds what arithmetic, loops and branches say of each integer, for the next two functions. Of
        /// what is added later they know nothing.
        fn find_ranges(function: *const Function);
        /// Since 1.3. The range of an integer of at most 64 bits, wherever a block uses it.
        fn range_at(function: *const Function, value: Value, block: Block) -> RangeData;
        /// Since 1.3. Whether a comparison holds in a block, by the ranges or by the branches that lead there.
        fn holds_at(function: *const Function, code: IntCC, left: Value, right: Value, block: Block) -> Truth;
        /// Since 1.3. The bits of an integer of at most 64 bits that may be one.
        fn possible_bits(function: *const Function, value: Value) -> u64;
        /// Since 1.3. Computes a scalar instruction's result for a constant in place of each argument: an integer
        /// sign-extended, or the bits of an `f32` or `f64`. With null, the arguments must themselves be constants. False
        /// if it is undefined, may raise an exception, or is no such operation.
        fn fold(function: *const Function, inst: Inst, args: *const i64, result: *mut i64) -> bool;
        /// Since 1.3. Whether an instruction may run where the program would not have run it.
        fn is_speculatable(function: *const Function, inst: Inst) -> bool;
        /// Since 1.3. Roughly how many machine instructions an instruction becomes, as inlining and unrolling count.
        fn cost(function: *const Function, inst: Inst) -> u32;
        /// Since 1.3. About how long an instruction takes, counted in simple ones, as vectorizing counts. The greatest
        /// `u32` for a vector operation that the target does one lane at a time.
        fn time_cost(function: *const Function, inst: Inst) -> u32;
    }

    "The source" {
        /// Since 1.3. Has the front end record these facts of the source. Only while the plugin is being loaded.
        fn want_source(facts: SourceFlags);
        /// Since 1.3. Registers the attribute `name` or `vendor::name`, each use of which becomes a note of that name.
        fn add_attribute(name: *const c_char, places: Annotatable);
        /// Since 1.3. Registers a pragma of one or two words, which becomes a note on what follows it.
        fn add_pragma(name: *const c_char, places: Annotatable);
        /// Since 1.3. The section that the source chose for a symbol; otherwise empty.
        fn symbol_section(symbol: Symbol) -> *const c_char;
        /// Since 1.3. Types are numbered from 0 up to this.
        fn type_count() -> u32;
        /// Since 1.3. Describes a type.
        fn type_info(ty: CType) -> CTypeInfo;
        /// Since 1.3. The members of a struct or union, the constants of an enumeration, or the parameters of a function's
        /// type. Like every list in this group and the next, it lives as long as the process.
        fn type_members(ty: CType) -> List<MemberInfo>;
        /// Since 1.3. Describes a declaration.
        fn declaration_info(declaration: Declaration) -> DeclarationInfo;
        /// Since 1.3. The declaration of a function or an object, or none.
        fn symbol_declaration(symbol: Symbol) -> Declaration;
        /// Since 1.3. The declaration of the variable that lives in a slot, or none.
        fn slot_declaration(function: *const Function, slot: Slot) -> Declaration;
        /// Since 1.3. A variable that holds a value.
        fn value_variable(function: *const Function, value: Value) -> HeldVariable;
        /// Since 1.3. What an instruction loads, stores, fills, copies to or calls through.
        fn access_path(function: *const Function, inst: Inst) -> AccessPath;
        /// Since 1.3. What the assignment of a struct copies from.
        fn copied_path(function: *const Function, inst: Inst) -> AccessPath;
    }

    "Notes" {
        /// Since 1.3. A subject's notes. A slot and a value have those of their variable, and a typedef those of what it names.
        fn notes(subject: Subject) -> List<Note>;
        /// Since 1.3. Attaches a note, in the place of the subject's own of this name. A function pass may change only its
        /// function, what is within it, and the symbols that it added.
        fn set_note(subject: Subject, name: *const c_char, arguments: *const NoteArgument, count: usize);
        /// Since 1.3. Removes the subject's own notes of this name.
        fn remove_note(subject: Subject, name: *const c_char);
        /// Since 1.3. Gives an instruction the notes and the paths of one that it replaces.
        fn copy_notes(function: *mut Function, from: Inst, to: Inst);
    }

    "Further names" {
        /// Since 1.3. Adds a private name for this module's definition of a symbol, which stays that even if the symbol's
        /// own name comes to mean another. It gets a number after it if it is taken. Module passes only.
        fn add_alias(name: *const c_char, target: Symbol) -> Symbol;
        /// Since 1.3. A machine instruction's mnemonic and modifiers, as in `vpmaskmovd.load`; empty for any other intrinsic.
        fn instruction_name(intrinsic: Intrinsic) -> *const c_char;
    }
}
