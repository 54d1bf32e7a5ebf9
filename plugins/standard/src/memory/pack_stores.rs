//! Straight-line vectorization: neighbouring stores whose values are computed alike become one vector store.
//!
//! Each vector operation stands where the last of its lanes stood, which is after all that it needs.

use crate::support::fold;
use crate::support::memory::*;
use crate::support::values::*;
use gantry_plugin::*;
use rustc_hash::FxHashMap;

/// A block with more accesses is left alone.
const MOST_EVENTS: usize = 300;
const DEPTH: u32 = 10;
const MOST_PACKS: usize = 64;

pub fn pass() -> Pass {
    Pass::function("pack-stores", "Computes and stores neighbouring values in vectors", run).parallel()
}

fn run(f: &mut Function, _: &Module) {
    let mut memory = None;
    for block in f.blocks().filter(|&block| !f.is_cold(block)).collect::<Vec<_>>() {
        let bytes: u32 = f.insts(block).filter(|&inst| is_seed(f, inst)).map(|it| accessed_type(f, it).bytes()).sum();
        if bytes < 16 || !has_vectors(f) {
            continue;
        }
        let memory = memory.get_or_insert_with(|| Memory::new(f));
        let events = memory.events(f, block);
        if events.len() > MOST_EVENTS {
            f.missed(f.terminator(block), "no stores are packed in a block whose accesses exceed the budget");
            continue;
        }
        count(c"packed", Packer { memory, block, events, built: FxHashMap::default() }.run(f));
    }
}

fn is_seed(f: &Function, inst: Inst) -> bool {
    f.opcode(inst) == Opcode::Store && is_plain_access(f, inst) && operation(f, f.args(inst)[0]).is_some()
}

/// The instruction that computes a value, if one SSE2 instruction can do that for a vector of them.
fn operation(f: &Function, value: Value) -> Option<Inst> {
    f.def(value).filter(|&def| match f.ty(value) {
        Type::F32 | Type::F64 => {
            matches!(f.opcode(def), Opcode::Fadd | Opcode::Fsub | Opcode::Fmul | Opcode::Fdiv)
                && f.effects(def) - Effects::MAY_FAULT == Effects::EMPTY
        }
        Type::I32 => matches!(f.opcode(def), Opcode::Iadd | Opcode::Isub | Opcode::Band | Opcode::Bor | Opcode::Bxor),
        _ => false,
    })
}

/// How to get some values into the lanes of a vector.
struct Pack {
    lanes: Values,
    source: Source,
}

enum Source {
    Built(Value),
    Load,
    Operation(Box<[Pack; 2]>),
    Scalars,
}

/// The instructions that a plan adds and removes.
#[derive(Default)]
struct Balance {
    packs: usize,
    added: usize,
    removed: usize,
}

struct Packer<'m> {
    memory: &'m mut Memory,
    block: Block,
    events: Vec<Event>,
    built: FxHashMap<Values, Value>,
}

impl Packer<'_> {
    fn run(&mut self, f: &mut Function) -> usize {
        let seeds = self.events.iter().filter(|event| is_seed(f, event.inst));
        let mut seeds: Vec<_> = seeds.filter_map(|event| Some((event.writes.region()?, event.inst))).collect();
        seeds.sort_by_key(|(region, _)| (region.base, region.offset));
        let stores: Vec<Inst> = seeds.into_iter().map(|(_, store)| store).collect();
        let (mut rest, mut packed) = (&stores[..], 0);
        while let Some(&first) = rest.first() {
            let group = rest.get(..16 / accessed_type(f, first).bytes() as usize);
            let done = group.filter(|group| self.pack(f, group).is_some());
            packed += usize::from(done.is_some());
            rest = &rest[done.map_or(1, <[Inst]>::len)..];
        }
        packed
    }

    fn pack(&mut self, f: &mut Function, stores: &[Inst]) -> Option<()> {
        if !self.can_join(f, stores, &[]) {
            return None;
        }
        let mut balance = Balance { packs: 0, added: 1, removed: stores.len() };
        let lanes = stores.iter().map(|&store| f.args(store)[0]).collect();
        let pack = self.plan(f, lanes, stores, true, DEPTH, &mut balance);
        if balance.added + 1 >= balance.removed || !matches!(pack.source, Source::Operation(_)) {
            f.missed(stores[0], "the stores are not packed: that would be no faster");
            return None;
        }
        let (at, (address, offset, _)) = (last(f, stores.iter().copied()), f.memory_operand(stores[0])?);
        f.remark(at, format_args!("packed {} stores into a vector", stores.len()));
        let vector = self.build(f, &pack, at);
        let facts = Facts { position: f.facts(at).position, ..Facts::default() };
        f.before(at).with_facts(facts).store(MemFlags::NO_TRAP, vector, address, offset as i32);
        stores.iter().for_each(|&store| erase(f, store));
        self.events = self.memory.events(f, self.block);
        Some(())
    }

    /// Whether accesses of one type are neighbours, in order, and can all wait for the last of them. They need not
    /// mind the `delayed` stores, which will come later still.
    fn can_join(&self, f: &Function, accesses: &[Inst], delayed: &[Inst]) -> bool {
        let place = |&inst: &Inst| {
            let index = self.events.iter().position(|event| event.inst == inst)?;
            Some((index, self.events[index].writes.region().or(self.events[index].reads.region())?.untyped()))
        };
        let Some(places) = accesses.iter().map(place).collect::<Option<Vec<_>>>() else { return false };
        let (ty, first) = (accessed_type(f, accesses[0]), places[0].1);
        let end = places.iter().map(|&(index, _)| index).max().unwrap_or(0);
        (0..).zip(accesses).zip(&places).all(|((lane, &inst), (index, region))| {
            let is_in_the_way = |event: &Event| {
                event.is_ordered
                    || (!delayed.contains(&event.inst) && self.memory.touches(&event.writes, region))
                    || (f.opcode(inst) == Opcode::Store && self.memory.touches(&event.reads, region))
            };
            accessed_type(f, inst) == ty
                && (region.base, region.offset) == (first.base, first.offset.wrapping_add(lane * i64::from(ty.bytes())))
                && !self.events[index + 1..=end].iter().any(is_in_the_way)
        })
    }

    /// `is_freed` says whether the instructions that use these values will go.
    fn plan(
        &self,
        f: &Function,
        lanes: Values,
        stores: &[Inst],
        is_freed: bool,
        depth: u32,
        balance: &mut Balance,
    ) -> Pack {
        let all = |find: &dyn Fn(Value) -> Option<Inst>| {
            let defs: Vec<Inst> = lanes.iter().map(|&lane| find(lane)).collect::<Option<_>>()?;
            let is_alike = |&def: &Inst| f.opcode(def) == f.opcode(defs[0]) && f.block_of(def) == self.block;
            (defs.iter().all(is_alike) && lanes[0] != lanes[1]).then_some(defs)
        };
        let load = |lane: Value| f.def(lane).filter(|&def| f.opcode(def) == Opcode::Load && is_plain_access(f, def));
        let is_freed = is_freed && lanes.iter().all(|&lane| f.use_count(lane) == 1);
        let freed = if is_freed { lanes.len() } else { 0 };
        balance.packs += 1;
        let (source, added, removed) = if let Some(&vector) = self.built.get(&lanes) {
            (Source::Built(vector), 0, freed)
        } else if all(&load).is_some_and(|loads| self.can_join(f, &loads, stores)) {
            // Where the scalar loads stay for now, other stores are likely to share this one.
            (Source::Load, usize::from(is_freed), freed)
        } else if let Some(defs) = all(&|lane| operation(f, lane)).filter(|_| depth > 0 && balance.packs < MOST_PACKS) {
            let operands = [0, 1].map(|side| {
                self.plan(f, defs.iter().map(|&def| f.args(def)[side]).collect(), stores, is_freed, depth - 1, balance)
            });
            (Source::Operation(Box::new(operands)), 1, freed)
        } else if lanes.iter().all(|&lane| fold::constant(f, lane).is_some()) {
            (Source::Scalars, 0, 0)
        } else {
            let moves = if is_uniform(&lanes) { 1 } else { 2 * (lanes.len() - 1) };
            (Source::Scalars, moves * if f.ty(lanes[0]).is_int() { 2 } else { 1 }, 0)
        };
        balance.added += added;
        balance.removed += removed;
        Pack { lanes, source }
    }

    /// Builds a vector that an instruction before `user` can use.
    fn build(&mut self, f: &mut Function, Pack { lanes, source }: &Pack, user: Inst) -> Value {
        let ty = f.ty(lanes[0]).by(lanes.len() as u32).expect("the lanes fill a vector");
        let defs = |f: &Function| lanes.iter().filter_map(|&lane| f.def(lane)).collect::<Vec<_>>();
        let vector = match source {
            Source::Built(vector) => return *vector,
            Source::Scalars => return gather(f, lanes, ty, user),
            Source::Load => {
                let (first, at) = (defs(f)[0], last(f, defs(f)));
                let (address, offset) = (f.args(first)[0], f.op(first).imm as i32);
                let facts = Facts { position: f.facts(at).position, ..Facts::default() };
                f.before(at).with_facts(facts).load(ty, MemFlags::NO_TRAP, address, offset)
            }
            Source::Operation(operands) => {
                let at = last(f, defs(f));
                let (opcode, args) = (f.opcode(at), operands.each_ref().map(|operand| self.build(f, operand, at)));
                f.before(at).value(opcode, &args)
            }
        };
        self.built.insert(lanes.clone(), vector);
        vector
    }
}

fn last(f: &Function, insts: impl IntoIterator<Item = Inst>) -> Inst {
    insts.into_iter().reduce(|a, b| if f.precedes(a, b) { b } else { a }).unwrap_or_default()
}

fn is_uniform(lanes: &[Value]) -> bool {
    lanes.iter().all(|&lane| lane == lanes[0])
}

/// `simplify` folds what this makes of constants.
fn gather(f: &mut Function, lanes: &[Value], ty: Type, at: Inst) -> Value {
    let mut build = f.before(at);
    let first = build.splat(ty, lanes[0]);
    let others = (0..).zip(lanes).filter(|&(_, &lane)| lane != lanes[0]);
    others.fold(first, |vector, (index, &lane)| build.insertlane(vector, lane, index))
}
