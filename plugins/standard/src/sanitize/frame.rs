//! Gathers the slots that could be misused into one frame, with poison between them.
//!
//! The frame starts with three words from which the runtime names a variable: a mark, a description and the function.
//! When it is asked to find uses after a return, the runtime lends a frame that is not on the stack.

use super::accesses::{self, lifetime_mark};
use super::shadow::{self, GRANULE, Run};
use super::{Settings, call_runtime, exits, rarely_before};
use gantry_plugin::*;

const LIVE_MARK: i64 = 0x41b5_8ab3;
const RETIRED_MARK: i64 = 0x45e0_360e;
const HEADER_SIZE: u64 = 32;
const LEAST_ALIGNMENT: u32 = 16;
/// The runtime lends frames of this size times each power of two, up to the largest.
const SMALLEST_LENT: u32 = 64;
const LARGEST_LENT: u32 = 1 << 16;
const LARGEST_FRAME: u64 = 1 << 30;

struct Frame {
    /// Each slot with its offset, in the order of those.
    variables: Vec<(Slot, u32)>,
    size: u32,
    alignment: u32,
}

/// Those that are not just accessed within their bounds and their lifetimes.
pub fn slots_to_guard(f: &Function, outlives_scope: &Map<Slot, bool>) -> Map<Slot, bool> {
    let mut is_guarded = outlives_scope.clone();
    for inst in f.all_insts() {
        if let Some(slot) = f.op(inst).slot().filter(|&slot| !is_guarded[slot]) {
            is_guarded[slot] = !is_only_accessed(f, f.result(inst));
        }
    }
    is_guarded
}

fn is_only_accessed(f: &Function, address: Value) -> bool {
    let mut pointers = vec![address];
    while let Some(pointer) = pointers.pop() {
        for at in f.uses(pointer) {
            let (user, index) = (f.user(at), f.use_index(at));
            let is_safe_access =
                |(own, access): &(usize, accesses::Access)| *own == index && access.is_within_object(f);
            if f.opcode(user) == Opcode::Iadd && f.int_constant(f.args(user)[1]).is_some() {
                pointers.push(f.result(user));
            } else if lifetime_mark(f, user).is_none() && !accesses::of(f, user).iter().any(is_safe_access) {
                return false;
            }
        }
    }
    true
}

pub fn guard(f: &mut Function, is_guarded: &Map<Slot, bool>, settings: Settings) {
    let slots: Vec<Slot> = f.slots().filter(|&slot| is_guarded[slot]).collect();
    if slots.is_empty() {
        return;
    }
    count(c"variables", slots.len());
    let frame = Frame::lay_out(f, slots);
    let insts = f.all_insts();
    let position = f.symbols().info(f.symbol()).position;
    let own = f.add_slot(SlotData { size: frame.size, alignment: frame.alignment, position }, "");
    let class = frame.size_class().filter(|_| settings.follows_returns);
    let (base, start) = frame.enter(f, own, class);

    let mut offsets: Map<Slot, Option<u32>> = Map::default();
    frame.variables.iter().for_each(|&(slot, offset)| offsets[slot] = Some(offset));
    for &inst in &insts {
        let Some((slot, starts)) = lifetime_mark(f, inst) else { continue };
        let Some(offset) = offsets[slot] else { continue };
        let size = f.slot(slot).size;
        let alive = shadow::of_object(size);
        let dead = [Run { value: shadow::OUT_OF_SCOPE, count: size.div_ceil(GRANULE) }];
        if settings.follows_scopes {
            shadow::write(f, inst, (base, offset), if starts { &alive[..] } else { &dead }, false);
        }
        f.remove_inst(inst);
    }
    for &inst in &insts {
        let op = f.op(inst);
        if let Some(offset) = op.slot().and_then(|slot| offsets[slot]) {
            f.rewrite(inst).binary_imm(Opcode::Iadd, base, i64::from(offset) + op.imm);
        }
    }
    for exit in exits(f) {
        frame.leave(f, exit, (base, own), class);
    }
    frame.variables.iter().for_each(|&(slot, offset)| leave_address(f, start, slot, (base, offset)));
}

/// Keeps a variable's new address where a debugger looks for it.
fn leave_address(f: &mut Function, at: Inst, old: Slot, (base, offset): (Value, u32)) {
    let (name, position) = (f.slot_variable(old), f.slot(old).position);
    f.set_slot(old, SlotData { size: 1, alignment: 1, position: Position::default() });
    if name.is_empty() {
        return;
    }
    let holder = f.add_slot(SlotData { size: 8, alignment: 8, position }, &format!("*{name}"));
    let facts = Facts { position: f.facts(at).position, flags: InstFlags::VOLATILE, ..Facts::default() };
    let mut build = f.before(at);
    let (address, holder) = (build.binary_imm(Opcode::Iadd, base, offset.into()), build.stack_addr(holder, 0));
    build.with_facts(facts).store(MemFlags::NO_TRAP, address, holder, 0);
}

/// A larger variable is overrun by more.
fn poison_after(size: u32) -> u64 {
    match size {
        ..=16 => 16,
        17..=128 => 32,
        129..=512 => 64,
        513..=4096 => 128,
        _ => 256,
    }
}

impl Frame {
    fn lay_out(f: &Function, mut slots: Vec<Slot>) -> Frame {
        slots.sort_by_key(|&slot| f.slot(slot).size);
        let (mut variables, mut end, mut alignment) = (Vec::new(), HEADER_SIZE, LEAST_ALIGNMENT);
        for slot in slots {
            let data = f.slot(slot);
            let offset = end.next_multiple_of(data.alignment.max(LEAST_ALIGNMENT).into());
            variables.push((slot, offset as u32));
            end = offset + u64::from(data.size) + poison_after(data.size);
            alignment = alignment.max(data.alignment);
        }
        if end > LARGEST_FRAME {
            fail(format_args!("its variables take {end} bytes of stack; the limit is 1 GiB"));
        }
        Frame { variables, size: end.next_multiple_of(HEADER_SIZE) as u32, alignment }
    }

    /// `None` if the runtime has no such frame to lend.
    fn size_class(&self) -> Option<u32> {
        let can_be_lent = self.size <= LARGEST_LENT && self.alignment <= SMALLEST_LENT;
        can_be_lent.then(|| (self.size.next_power_of_two() / SMALLEST_LENT).max(1).ilog2())
    }

    /// The number of variables, and for each its offset, its size, and the length and text of its name.
    fn description(&self, f: &Function) -> String {
        let mut text = self.variables.len().to_string();
        for &(slot, offset) in &self.variables {
            let SlotData { size, position, .. } = f.slot(slot);
            let name = match f.slot_variable(slot) {
                "" => "<unknown>".to_owned(),
                name => format!("{name}:{}", position.line),
            };
            text += &format!(" {offset} {size} {} {name}", name.len());
        }
        text
    }

    fn shadow(&self, f: &Function) -> Vec<Run> {
        let (mut runs, mut end) = (Vec::new(), 0);
        for &(slot, offset) in &self.variables {
            let value = if end == 0 { shadow::BEFORE_FRAME } else { shadow::BETWEEN_VARIABLES };
            runs.push(Run { value, count: offset / GRANULE - end });
            runs.extend(shadow::of_object(f.slot(slot).size));
            end = (offset + f.slot(slot).size).div_ceil(GRANULE);
        }
        runs.push(Run { value: shadow::AFTER_FRAME, count: self.size / GRANULE - end });
        runs
    }

    /// Gives the frame's address, and the instruction that follows its preparation.
    fn enter(&self, f: &mut Function, own: Slot, class: Option<u32>) -> (Value, Inst) {
        let (symbols, entry) = (f.symbols(), f.entry());
        f.split_block(f.first_inst(entry).expect("a block ends with a terminator"));
        let start = f.terminator(entry);
        f.set_facts(start, Facts { position: f.slot(own).position, ..Facts::default() });
        let mut base = f.before(start).stack_addr(own, 0);
        if let Some(class) = class {
            base = self.borrow(f, start, base, class);
        }
        let description = symbols.add_string(self.description(f));
        let mut build = f.before(start);
        let mut header = vec![build.iconst(Type::I64, LIVE_MARK), build.symbol_addr(description, 0)];
        // A function that is only there to be inlined may have no address.
        header.push(match symbols.info(build.symbol()).linkage {
            Linkage::InlineOnly => build.iconst(Type::I64, 0),
            _ => build.symbol_addr(build.symbol(), 0),
        });
        for (offset, word) in (0..).step_by(8).zip(header) {
            build.store(MemFlags::NO_TRAP, word, base, offset);
        }
        let runs = self.shadow(f);
        shadow::write(f, start, (base, 0), &runs, true);
        (base, start)
    }

    /// Gives the frame that the runtime lends, or else `own`.
    fn borrow(&self, f: &mut Function, at: Inst, own: Value, class: u32) -> Value {
        let option = f.symbols().declare_data("__asan_option_detect_stack_use_after_return");
        let option = f.before(at).symbol_addr(option, 0);
        let is_wanted = f.before(at).load(Type::I32, MemFlags::NO_TRAP, option, 0);
        let head = f.block_of(at);
        let end = rarely_before(f, at, is_wanted);
        let size = f.before(end).iconst(Type::I64, self.size.into());
        let lent = call_runtime(f, end, &format!("__asan_stack_malloc_{class}"), &[size], Type::I64);
        let chosen = f.before(end).select(lent, lent, own);
        f.add_edge_arg(f.edge(end, 0), chosen);
        f.add_edge_arg(f.edge(f.terminator(head), 1), own);
        f.add_param(f.block_of(at), Type::I64)
    }

    fn leave(&self, f: &mut Function, exit: Inst, (base, own): (Value, Slot), class: Option<u32>) {
        if let Some(call) = f.previous_inst(exit) {
            f.set_inst_flags(call, f.inst_flags(call) - InstFlags::SIBLING_CALL);
        }
        shadow::write(f, exit, (base, 0), &[Run { value: 0, count: self.size / GRANULE }], false);
        let Some(class) = class else { return };
        let own = f.before(exit).stack_addr(own, 0);
        let is_lent = f.before(exit).icmp(IntCC::Ne, base, own);
        let end = rarely_before(f, exit, is_lent);
        let [mark, size] = [RETIRED_MARK, self.size.into()].map(|number| f.before(end).iconst(Type::I64, number));
        f.before(end).store(MemFlags::NO_TRAP, mark, base, 0);
        call_runtime(f, end, &format!("__asan_stack_free_{class}"), &[base, size], Type::Void);
    }
}
