//! The accesses of masked loads and stores, of gathers, and of the x86 instructions that intrinsics ask for.

use super::accesses::Access;
use gantry_plugin::*;

/// Which lanes an instruction touches.
#[derive(Clone, Copy)]
enum Mask {
    All,
    /// Those whose lanes in this vector are negative.
    Signs(Value),
    /// Those whose bits in this integer are set.
    Bits(Value),
    /// As many of the first as it has bits set.
    Count(Value),
}

struct Lanes {
    base: Value,
    /// For lanes that lie apart: a vector of indices, and their scale.
    indices: Option<(Value, Value)>,
    count: u32,
    size: u32,
    mask: Mask,
    is_write: bool,
}

/// Builds the address of each lane. One that the mask leaves out gets address 0, which is never poisoned.
pub fn accesses(f: &mut Function, inst: Inst) -> Vec<Access> {
    let lanes = match f.op(inst).intrinsic() {
        Some(intrinsic) if intrinsic.is_instruction() => of_instruction(f, inst, instruction_name(intrinsic)),
        Some(intrinsic) => of_operation(f, inst, intrinsic),
        None => None,
    };
    let Some(lanes) = lanes else { return Vec::new() };
    let access = |lane| {
        let mut address = lanes.address(f, inst, lane);
        if let Some(is_touched) = lanes.is_touched(f, inst, lane) {
            let nowhere = f.before(inst).iconst(Type::I64, 0);
            address = f.before(inst).select(is_touched, address, nowhere);
        }
        Access::new(f, inst, (address, 0), lanes.size, lanes.is_write)
    };
    (0..lanes.count).map(access).collect()
}

fn of_operation(f: &Function, inst: Inst, intrinsic: Intrinsic) -> Option<Lanes> {
    let (args, result) = (f.args(inst), f.op(inst).ty);
    let (ty, mask, indices) = match intrinsic {
        Intrinsic::MaskedLoad => (result, Mask::Signs(args[1]), None),
        Intrinsic::MaskedStore => (f.ty(args[1]), Mask::Signs(args[2]), None),
        Intrinsic::Gather => (result, Mask::All, Some((args[1], args[2]))),
        _ => return None,
    };
    let is_write = intrinsic == Intrinsic::MaskedStore;
    Some(Lanes { base: args[0], indices, count: ty.lanes(), size: ty.lane().bytes(), mask, is_write })
}

/// The arguments are a mask if the name says so, and then the operands in Intel's order.
fn of_instruction(f: &mut Function, inst: Inst, name: &str) -> Option<Lanes> {
    let has = |modifiers: &[&str]| name.split('.').skip(1).any(|word| modifiers.contains(&word));
    let is_write = has(&["store", "scatter"]);
    if !is_write && !has(&["load", "gather"]) {
        return None;
    }
    let (mnemonic, args) = (name.split('.').next()?.trim_start_matches('v'), f.args(inst).to_vec());
    let (mask, operands) =
        if has(&["mask", "maskz"]) { (Mask::Bits(args[0]), &args[1..]) } else { (Mask::All, &args[..]) };
    let place = operands.iter().position(|&operand| f.ty(operand) == Type::I64)?;
    let stored = if has(&["scatter"]) { operands.get(place + 2) } else { operands.last() };
    let ty = if is_write { f.ty(*stored?) } else { f.op(inst).ty };
    let size = if mnemonic == "movsd" { 8 } else { lane_size(mnemonic)? };
    let mut lanes = Lanes { base: operands[place], indices: None, count: ty.bytes() / size, size, mask, is_write };
    if has(&["gather", "scatter"]) {
        let index_size = lane_size(mnemonic.split_once("ther").or(mnemonic.split_once("tter"))?.1.get(..1)?)?;
        let indices = as_lanes(f, inst, operands[place + 1], index_size)?;
        lanes.indices = Some((indices, *operands.last()?));
        lanes.count = lanes.count.min(f.ty(indices).lanes());
        if matches!(mask, Mask::All) {
            lanes.mask = Mask::Signs(operands[place + 2]);
        }
    } else if mnemonic.contains("maskmov") {
        lanes.mask = Mask::Signs(operands[usize::from(is_write)]);
    } else if mnemonic.starts_with("pmov") {
        lanes.count = ty.bytes() / lane_size(&mnemonic[..mnemonic.len() - 1])?;
    } else if matches!(mnemonic, "movss" | "movsd") {
        lanes.count = 1;
    } else if matches!(mask, Mask::All) {
        (lanes.count, lanes.size) = (1, ty.bytes());
    } else if mnemonic.contains("expand") || mnemonic.contains("compress") {
        lanes.mask = Mask::Count(args[0]);
    }
    Some(lanes)
}

/// By the end of a mnemonic.
fn lane_size(mnemonic: &str) -> Option<u32> {
    const ENDINGS: [(&[&str], u32); 5] =
        [(&["ntdqa", "nti"], 1), (&["pd", "q", "64"], 8), (&["s", "d", "32"], 4), (&["w", "16"], 2), (&["b", "8"], 1)];
    ENDINGS.iter().find(|(endings, _)| endings.iter().any(|ending| mnemonic.ends_with(ending))).map(|&(_, size)| size)
}

fn as_lanes(f: &mut Function, at: Inst, vector: Value, size: u32) -> Option<Value> {
    let ty = Type::int(size)?.by(f.ty(vector).bytes() / size)?;
    Some(if ty == f.ty(vector) { vector } else { f.before(at).bitcast(ty, vector) })
}

fn widened(f: &mut Function, at: Inst, value: Value, extension: Opcode) -> Value {
    if f.ty(value) == Type::I64 { value } else { f.before(at).value(Op::typed(extension, Type::I64), &[value]) }
}

impl Lanes {
    fn address(&self, f: &mut Function, at: Inst, lane: u32) -> Value {
        let Some((indices, scale)) = self.indices else {
            return f.before(at).binary_imm(Opcode::Iadd, self.base, (lane * self.size).into());
        };
        let index = f.before(at).extractlane(indices, lane as u8);
        let [index, scale] = [index, scale].map(|factor| widened(f, at, factor, Opcode::Sextend));
        let offset = f.before(at).imul(index, scale);
        f.before(at).iadd(self.base, offset)
    }

    /// `None` if it always is.
    fn is_touched(&self, f: &mut Function, at: Inst, lane: u32) -> Option<Value> {
        Some(match self.mask {
            Mask::All => return None,
            Mask::Signs(vector) => {
                let vector = as_lanes(f, at, vector, self.size)?;
                let sign = f.before(at).extractlane(vector, lane as u8);
                f.before(at).icmp_imm(IntCC::Slt, sign, 0)
            }
            Mask::Bits(bits) => f.before(at).binary_imm(Opcode::Band, bits, 1 << lane),
            Mask::Count(bits) => {
                let bits = widened(f, at, bits, Opcode::Uextend);
                let used = f.before(at).binary_imm(Opcode::Band, bits, (u64::MAX >> (64 - self.count)) as i64);
                let count = f.before(at).value(Opcode::Popcnt, &[used]);
                f.before(at).icmp_imm(IntCC::Ugt, count, lane.into())
            }
        })
    }
}
