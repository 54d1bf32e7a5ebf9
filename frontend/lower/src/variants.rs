//! The options of functions that `optimize` attributes and pragmas set apart from the rest of their file.

use crate::{Options, StackProtector};
use gantry_ir::FunctionFlags;
use std::collections::BTreeMap;

/// For each list that [`gantry_syntax::tree::Global::optimize_options`] gives, what the command line would mean with
/// that list at its end.
pub type Variants = BTreeMap<Vec<String>, Options>;

/// Settles what each function's options must be, given that functions are inlined into one another.
pub(crate) fn settle(file: &mut Options, variants: &mut Variants) {
    // A function that defines more behaviour expects that of the helpers that it calls too.
    let any_wraps = variants.values().any(|own| own.wrapv && !file.wrapv);
    let any_aliases = variants.values().any(|own| !own.strict_aliasing && file.strict_aliasing);
    for own in variants.values_mut() {
        set_apart(own, file);
    }
    for options in variants.values_mut().chain([file]) {
        options.wrapv |= any_wraps && !options.trapv;
        options.strict_aliasing &= !any_aliases;
    }
}

fn set_apart(own: &mut Options, file: &Options) {
    // No pipeline runs for one function alone.
    own.optimize &= file.optimize;
    own.variables_in_memory |= file.variables_in_memory;
    if own.function_flags.contains(FunctionFlags::UNOPTIMIZED) {
        own.function_flags |= FunctionFlags::NO_INLINE | FunctionFlags::NO_IPA;
    }
    if (own.function_flags ^ file.function_flags).contains(FunctionFlags::FRAME_POINTER) {
        own.function_flags |= FunctionFlags::NO_INLINE;
    }
    if own.stack_protector == StackProtector::None && file.stack_protector != StackProtector::None {
        own.function_flags |= FunctionFlags::NO_STACK_PROTECTOR;
    }
}
