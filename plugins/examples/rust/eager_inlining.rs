//! Inlines larger functions in loops, and turns another pass off, with the rest of the level as it is.
//!
//! `gantry -O2 -fplugin=libeager_inlining.so -fplugin-arg-eager-most=500 -Rpass=eager program.c`

use gantry_plugin::*;

plugin!("eager", |registry| {
    let most = registry.int_option("most", 200, "the greatest cost of a function to inline in a loop");
    registry.parallel_hook("inline", "Inlines more in loops", move |f, _, decision| {
        let is_worth = decision.feature("in_loop") == Some(1) && decision.feature("callee_cost") <= Some(most);
        if is_worth && decision.answer() == 0 {
            f.remark(decision.inst(), "overruled the inliner");
        }
        decision.answer().max(is_worth.into())
    });
    if registry.bool_option("scalar", false, "leave out the vectorizer") {
        registry.replace("vectorize", "none");
    }
});
