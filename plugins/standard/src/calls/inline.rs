//! The inliner. It runs on callees before their callers, so it judges and copies bodies that are already optimized.

use crate::support::heat::Heat;
use crate::support::immediates::{lacks_constant, needs_constant_from_caller};
use crate::support::target::scale_growth;
use crate::support::values::*;
use gantry_plugin::*;
use smallvec::SmallVec;

/// A caller that would pass this many instructions takes only callees that are no larger than the calls.
const LARGE_CALLER: usize = 40_000;
/// A function that is called once moves into its caller unless the two together would exceed this.
const LARGE_TOGETHER: usize = 6_000;
/// A caller of this size, before it is simplified, may yet be inlined itself.
const SHORT_CALLER: usize = 64;
/// The most bytes of stack that a callee may add to a caller that has fewer.
const LARGE_FRAME: u64 = 512;
/// A callee stays a call once its instructions have been inlined this often on average, beyond the allowance. Each
/// level of a long chain of functions would otherwise copy and optimize all the levels below it again.
const MOST_COPIES: usize = 5;
const COPY_ALLOWANCE: usize = 300;
/// What a constant argument is expected to save for each test that the callee makes of it.
const TEST_BONUS: usize = 8;
/// What a function costs besides its instructions: the return, and moving its parameters.
const FUNCTION_COST: usize = 2;
/// A hot call's limit grows by `size` each time that its count doubles, so many times at most.
const MOST_DEGREES: u32 = 10;

pub fn pass() -> Pass {
    Pass::with_state("inline", "Replaces calls with the bodies of their callees", |options| Inliner {
        size: options.int_option("size").max(0) as usize,
        hinted: options.int_option("hinted").max(0) as usize,
        looped: options.int_option("looped").max(0) as usize,
        once: options.bool_option("once"),
        summaries: Map::default(),
        turns: None,
    })
    .int_option("size", 16, "the most instructions that inlining a call may add; twice that in a loop")
    .int_option("hinted", 80, "the same for a function that is declared inline")
    .int_option("looped", 0, "the least that the limit is in a loop")
    .bool_option("once", true, "inline a static function of any size into its only caller")
    .parallel()
    .bottom_up()
    .asks_hooks()
}

struct Inliner {
    size: usize,
    hinted: usize,
    looped: usize,
    once: bool,
    summaries: Map<Symbol, Option<Summary>>,
    /// Each function's place in the bottom-up order.
    turns: Option<Map<Symbol, usize>>,
}

#[derive(Clone, Copy)]
struct Summary {
    edits: u64,
    cost: usize,
    frame: u64,
    has_alloca: bool,
    /// It cannot be compiled until a caller gives an intrinsic in it a constant.
    lacks_constant: bool,
    /// The sum, over its instructions, of how often a pass has inlined each.
    copies: usize,
}

impl Summary {
    fn of(f: &Function) -> Summary {
        let (mut summary, mut is_used) = (
            Summary { edits: f.edits(), cost: 0, frame: 0, has_alloca: false, lacks_constant: false, copies: 0 },
            Map::new(f.slots().len(), false),
        );
        let mut depths = Map::default();
        for inst in f.blocks().flat_map(|block| f.insts(block)) {
            let op = f.op(inst);
            summary.copies += depth(f, f.facts(inst).position.inlined_at, &mut depths);
            summary.cost += if matches!(op.opcode, Opcode::Return | Opcode::Trap) { 0 } else { cost(f, inst) };
            summary.has_alloca |= op.intrinsic() == Some(Intrinsic::Alloca);
            summary.lacks_constant |= lacks_constant(f, inst);
            if let Some(slot) = op.slot().filter(|&slot| !std::mem::replace(&mut is_used[slot], true)) {
                summary.frame += u64::from(f.slot(slot).size);
            }
        }
        summary.lacks_constant = summary.lacks_constant && needs_constant_from_caller(f);
        summary
    }
}

/// How many calls were inlined, other than by demand, to bring code from a site to where it is.
fn depth(f: &Function, site: InlineSite, known: &mut Map<InlineSite, Option<usize>>) -> usize {
    let chain = std::iter::successors(site.some(), |&site| f.inline_site(site).call.inlined_at.some());
    let unknown: SmallVec<[InlineSite; 8]> = chain.take_while(|&site| known[site].is_none()).collect();
    for site in unknown.into_iter().rev() {
        let InlineSiteData { callee, call } = f.inline_site(site);
        let outer = call.inlined_at.some().and_then(|outer| known[outer]).unwrap_or(0);
        let is_demanded = f.symbols().info(callee).function_flags.contains(FunctionFlags::ALWAYS_INLINE);
        known[site] = Some(outer + usize::from(!is_demanded));
    }
    site.some().and_then(|site| known[site]).unwrap_or(0)
}

/// A call that the function had when the pass began.
struct Site {
    call: Inst,
    callee: Symbol,
    in_loop: bool,
    is_cold: bool,
    /// How hot a profile shows it to be, if it is.
    degree: Option<u32>,
    /// Whether no branch comes before it.
    is_first: bool,
}

impl FunctionPass for Inliner {
    fn run(&mut self, f: &mut Function, module: &Module) {
        let mut inlined = 0;
        let sites = sites(f, module);
        let Some(own) = (!sites.is_empty()).then(|| Summary::of(f)) else { return };
        // Each inlining splits the caller's block, which costs least from the end.
        for site in sites.iter().rev() {
            let name = module.name(site.callee);
            let objection = self.objection(f, module, site, &own).or_else(|| f.inline_obstacle(site.call));
            let objection = if has_hooks() { self.ask_hooks(f, module, site, &own, objection) } else { objection };
            match objection {
                Some(why) => f.missed(site.call, format_args!("'{name}' is not inlined: {why}")),
                None => {
                    f.remark(site.call, format_args!("inlined '{name}'"));
                    f.inline_call(site.call);
                    inlined += 1;
                }
            }
        }
        count(c"inlined", inlined);
    }
}

fn sites(f: &Function, module: &Module) -> Vec<Site> {
    let (mut sites, mut analyses) = (Vec::new(), None);
    for block in f.blocks() {
        for call in f.insts(block).filter(|&inst| f.opcode(inst) == Opcode::Call) {
            if let Some(callee) = f.op(call).symbol().filter(|&callee| module.info(callee).defined) {
                let (loops, heat) = analyses.get_or_insert_with(|| (f.loops(), Heat::of(f)));
                let (in_loop, degree) = (loops.loop_of(block).is_some(), heat.degree(block));
                // Even a call that never runs keeps a variable in memory throughout, if it gets its address.
                let is_local = |&arg: &Value| f.definition(arg).0.opcode == Opcode::StackAddr;
                let pins_variable =
                    heat.is_idle(block) && f.flags().contains(FunctionFlags::HOT) && f.args(call).iter().any(is_local);
                let is_cold = ((f.is_cold(block) || heat.is_idle(block)) && !pins_variable)
                    || f.opcode(f.terminator(block)) == Opcode::Trap
                    || f.flags().contains(FunctionFlags::COLD);
                sites.push(Site { call, callee, in_loop, is_cold, degree, is_first: block == f.entry() });
            }
        }
    }
    sites
}

impl Inliner {
    fn is_finished(&mut self, f: &Function, module: &Module, callee: Symbol) -> bool {
        let turns = self.turns.get_or_insert_with(|| {
            let mut turns = Map::default();
            module.bottom_up().into_iter().enumerate().for_each(|(turn, function)| turns[function] = turn);
            turns
        });
        turns[callee] < turns[f.symbol()]
    }

    fn limit(&self, f: &Function, callee: FunctionFlags) -> usize {
        if callee.contains(FunctionFlags::INLINE_HINT) { self.hinted } else { scale_growth(f, self.size) }
    }

    fn objection(&mut self, f: &Function, module: &Module, site: &Site, own: &Summary) -> Option<&'static str> {
        let (info, usage) = (module.info(site.callee), module.usage(site.callee));
        let flags = info.function_flags;
        if let Some(why) = prohibition(&info) {
            return Some(why);
        }
        let own_usage = module.usage(f.symbol());
        let Some(body) = module.body(site.callee) else {
            return Some("it is part of the same recursion");
        };
        // Within a cycle, a callee may be seen both before and after its own turn.
        let known = self.summaries[site.callee].filter(|summary| summary.edits == body.edits());
        let summary = *self.summaries[site.callee].insert(known.unwrap_or_else(|| Summary::of(body)));
        let growth = summary.cost.saturating_sub(cost(f, site.call) + copying_cost(f, site.call) + 1);
        if summary.has_alloca
            || (summary.frame > LARGE_FRAME && (own_usage.recursive || summary.frame > 8 * own.frame.max(LARGE_FRAME)))
        {
            return Some("it would make the caller's stack frame much larger");
        }
        let is_flattened = f.flags().contains(FunctionFlags::FLATTEN);
        if summary.copies > MOST_COPIES * body.size() + COPY_ALLOWANCE && !is_flattened {
            return Some("the depth of its own inlining exceeds the budget");
        }
        if growth == 0 || summary.lacks_constant {
            return None;
        }
        if f.size() + body.size() > LARGE_CALLER {
            return Some("the caller is too large");
        }
        if is_flattened {
            return None;
        }
        let is_rare = site.is_cold || flags.intersects(FunctionFlags::COLD | FunctionFlags::NO_RETURN);
        let would_go = info.linkage.is_local() && !info.flags.contains(SymbolFlags::USED) && usage.addresses == 0;
        let is_only_call = would_go && usage.calls == 1;
        if would_go && usage.calls > 1 && growth * usage.calls as usize <= summary.cost + FUNCTION_COST {
            return None;
        }
        let fits = f.size() + body.size() <= LARGE_TOGETHER || growth <= 200;
        // A short function with many callers, which only sometimes goes on to a long one, is better inlined itself.
        let is_fast_path =
            own.cost <= SHORT_CALLER.min(4 * self.size) && own_usage.calls >= 4 && !site.is_first && !site.in_loop;
        if self.once
            && is_only_call
            && fits
            && !(is_fast_path && growth > self.hinted)
            && (!flags.contains(FunctionFlags::COLD) || f.flags().contains(FunctionFlags::COLD))
            && self.is_finished(f, module, site.callee)
        {
            return None;
        }
        if is_rare {
            return Some("the call rarely runs");
        }
        let limit = self.limit(f, flags);
        let limit = match site.degree {
            Some(degree) => limit + self.size * degree.min(MOST_DEGREES) as usize,
            None if site.in_loop => self.looped.max(2 * limit),
            None => limit,
        };
        (growth > limit + bonus(f, site.call, body).min(2 * limit)).then_some("it is too large")
    }

    /// Lets hooks overrule an objection or make one, unless the call must stay or must go.
    fn ask_hooks(
        &self,
        f: &Function,
        module: &Module,
        site: &Site,
        own: &Summary,
        objection: Option<&'static str>,
    ) -> Option<&'static str> {
        let (info, usage) = (module.info(site.callee), module.usage(site.callee));
        let (Some(body), Some(callee)) = (module.body(site.callee), self.summaries[site.callee]) else {
            return objection;
        };
        let must_stay = prohibition(&info).or_else(|| f.inline_obstacle(site.call)).is_some();
        // An `alloca` in a loop could overflow the stack, and a hook that always agrees could exhaust the memory.
        let is_dangerous = callee.has_alloca || f.size() + body.size() > LARGE_CALLER;
        if must_stay || is_dangerous || callee.lacks_constant {
            return objection;
        }
        let constants = f.args(site.call).iter().filter(|&&arg| literal(f, arg).is_some());
        let is_hinted = info.function_flags.contains(FunctionFlags::INLINE_HINT);
        let limit = self.limit(f, info.function_flags);
        let features = [
            (c"callee_cost", callee.cost as i64),
            (c"call_cost", (cost(f, site.call) + copying_cost(f, site.call) + 1) as i64),
            (c"caller_cost", own.cost as i64),
            (c"caller_size", f.size() as i64),
            (c"callee_frame", callee.frame as i64),
            (c"caller_frame", own.frame as i64),
            (c"callee_calls", usage.calls.into()),
            (c"callee_addresses", usage.addresses.into()),
            (c"caller_calls", module.usage(f.symbol()).calls.into()),
            (c"inlined_copies", callee.copies as i64),
            (c"constant_arguments", constants.count() as i64),
            (c"bonus", bonus(f, site.call, body) as i64),
            (c"limit", limit as i64),
            (c"is_hinted", is_hinted.into()),
            (c"is_local", info.linkage.is_local().into()),
            (c"is_recursive", usage.recursive.into()),
            (c"is_first", site.is_first.into()),
            (c"is_cold", site.is_cold.into()),
            (c"in_loop", site.in_loop.into()),
            (c"heat", site.degree.map_or(-1, i64::from)),
        ];
        let inlines = f.decide(site.call, &features, objection.is_none().into(), 1) == 1;
        if inlines { None } else { objection.or(Some("a hook decided so")) }
    }
}

pub fn prohibition(callee: &SymbolInfo) -> Option<&'static str> {
    if callee.function_flags.intersects(FunctionFlags::NO_INLINE | FunctionFlags::NO_IPA) {
        return Some("its attributes forbid it");
    }
    (!callee.is_final()).then_some("another definition may replace it")
}

/// A struct that is passed in memory takes a store for each word, and a load in the callee, which inlining mostly removes.
fn copying_cost(f: &Function, call: Inst) -> usize {
    /// A larger one is copied by a loop.
    const MOST_WORDS: usize = 8;
    let params = f.op(call).signature().map_or(&[][..], |signature| f.signature(signature).params);
    let copied = params.iter().filter(|param| param.purpose == Purpose::StructArgument);
    copied.map(|param| 2 * (param.size as usize / 8).min(MOST_WORDS)).sum()
}

/// How much of the callee the constant arguments and the addresses of the caller's variables may let go.
fn bonus(f: &Function, call: Inst, body: &Function) -> usize {
    let saving = |(&arg, &param): (&Value, &Value)| {
        let Some(argument) = literal(f, arg) else { return 0 };
        let saved_at = |user: Inst| match body.opcode(user) {
            Opcode::Brif | Opcode::BrTable | Opcode::Icmp => TEST_BONUS,
            Opcode::CallIndirect if body.args(user)[0] == param => 4 * TEST_BONUS,
            Opcode::Load | Opcode::Store => 2 * usize::from(argument.opcode == Opcode::StackAddr),
            opcode => usize::from(!opcode.is_call()),
        };
        body.users(param).take(16).map(saved_at).sum()
    };
    f.args(call).iter().zip(body.params(body.entry())).map(saving).sum()
}
