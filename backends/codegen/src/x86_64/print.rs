//! A listing as text. Operands come in Intel's order, and a number after a dot is the operation's size in bytes.

use super::inst::{Address, Area, Fixed, Inst, MASK, Op, Operand, Place, Special};
use super::listing::{BlockId, Exit, Listing};
use super::registers::RegSet;
use gantry_machine::{Modifier, Object, SymbolId};
use std::fmt::Debug;

impl Listing {
    pub fn text(&self, object: &Object) -> String {
        let mut lines = vec![self.frame_text()];
        for (constant, bytes) in self.constants.all.iter() {
            lines.push(format!("{constant} = {}", hexadecimal(bytes)));
        }
        for &id in &self.order {
            let block = &self.blocks[id];
            let marks = [
                (block.is_cold, " cold"),
                (block.is_aligned, " aligned"),
                (block.is_early, " early"),
                (block.is_frameless, " frameless"),
                (self.first_cold == Some(id), " apart"),
            ];
            let marks: String = marks.into_iter().filter_map(|(is_set, word)| is_set.then_some(word)).collect();
            lines.push(format!("{id}{marks}:"));
            let insts = block.insts.iter().filter(|inst| inst.op != Op::Deleted).map(|inst| inst.text(object));
            lines.extend(insts.chain(self.exit_text(id)).map(|text| format!("    {text}")));
        }
        lines.join("\n") + "\n"
    }

    fn frame_text(&self) -> String {
        let needs = &self.needs;
        let (locals, spills) = (needs.locals.0 + needs.locals.1, needs.spills.0 + needs.spills.1);
        let pointer = if needs.frame_pointer { " pointer" } else { "" };
        let dynamic = if needs.is_dynamic { " dynamic" } else { "" };
        format!("frame locals={locals} spills={spills} outgoing={}{pointer}{dynamic}", needs.outgoing)
    }

    fn exit_text(&self, block: BlockId) -> Option<String> {
        Some(match self.blocks[block].exit {
            Exit::End => return None,
            Exit::Jump(target) => format!("goto {target}"),
            Exit::Branch { condition, targets: [taken, other], chance } => {
                format!("if {condition:?} goto {taken}{chance} else {other}")
            }
            Exit::Table(table) => {
                let entries: Vec<String> = self.tables[table].entries.iter().map(BlockId::to_string).collect();
                format!("goto {table}: {}", entries.join(", "))
            }
        })
    }
}

impl Inst {
    pub fn text(&self, object: &Object) -> String {
        let mut operands: Vec<String> = Vec::new();
        for operand in self.operands {
            operands.push(match operand {
                Operand::None => break,
                Operand::Reg(reg) => lower(reg),
                Operand::Memory => format!("[{}]", address_text(self.address, object)),
                Operand::Immediate => self.immediate.to_string(),
                Operand::X87(depth) => format!("st{depth}"),
            });
        }
        if let (Op::Other(form), Some(mask)) = (self.op, self.operands[MASK].reg()) {
            operands.truncate(MASK);
            operands[0] += &format!(" {{{}}}{}", lower(mask), if form.zeroes { "{z}" } else { "" });
        }
        if self.is(Special::Assembly) {
            operands.push(self.immediate.to_string());
        } else if self.memory_operand().is_none() && self.address != Address::NONE {
            operands.push(address_text(self.address, object));
        }
        let mut words = vec![self.name(), operands.join(", ")];
        let Fixed { reads, writes, clobbers, .. } = self.fixed();
        words.extend([("reads", reads), ("writes", writes), ("clobbers", clobbers - writes)].map(set_text));
        words.extend(self.is_pinned.then(|| "pinned".to_owned()));
        words.retain(|word| !word.is_empty());
        words.join(" ")
    }

    fn name(&self) -> String {
        let name = match self.op {
            Op::Special(special, _) => return lower(special),
            Op::Bytes(bytes) => return format!("bytes.{}", bytes.length),
            Op::Other(form) if form.is_locked => return format!("lock {}", lower(form.code.mnemonic())),
            Op::Other(form) => return lower(form.code.mnemonic()),
            Op::Alu(alu) => lower(alu),
            Op::Shift(shift) => lower(shift),
            Op::Movzx(from) => format!("movzx{from}"),
            Op::Movsx(from) => format!("movsx{from}"),
            Op::Set(condition) => format!("set{condition:?}"),
            Op::Cmov(condition) => format!("cmov{condition:?}"),
            Op::ImulImmediate => "imul".to_owned(),
            plain => lower(plain),
        };
        format!("{name}.{}", self.size)
    }
}

fn address_text(address: Address, object: &Object) -> String {
    let symbol = |id: SymbolId, modifier: Modifier| match modifier {
        Modifier::None => object.symbols[id].name.to_string(),
        _ => format!("{}@{}", object.symbols[id].name, modifier.spelling()),
    };
    let place = match address.place {
        Place::Zero => None,
        Place::Frame(Area::FramePointer) => Some("frame".to_owned()),
        Place::Frame(area) => Some(lower(area)),
        Place::Symbol(id, modifier) | Place::Offset(id, modifier) => Some(symbol(id, modifier)),
        Place::Constant(constant) => Some(constant.to_string()),
        Place::Table(table) => Some(table.to_string()),
        Place::ThreadLocal(id) => Some(format!("fs:{}", symbol(id, Modifier::TpOff))),
        Place::Fs | Place::Gs => Some(lower(address.place)),
    };
    let index = address.index.map(|index| format!("{}*{}", lower(index), address.scale));
    let terms: Vec<String> = [place, address.base.map(lower), index].into_iter().flatten().collect();
    match address.offset {
        offset if terms.is_empty() => offset.to_string(),
        0 => terms.join("+"),
        offset => format!("{}{offset:+}", terms.join("+")),
    }
}

/// A run of three or more registers is written as its ends.
fn set_text((word, regs): (&str, RegSet)) -> String {
    let regs: Vec<_> = regs.iter().collect();
    let runs = regs
        .chunk_by(|left, right| left.index() + 1 == right.index() && left.index() >= 8 && left.class == right.class);
    let names = runs.map(|run| match run {
        [first, _, .., last] => format!("{}-{}", lower(first), lower(last)),
        _ => run.iter().map(lower).collect::<Vec<_>>().join(" "),
    });
    if regs.is_empty() { String::new() } else { format!("{word}({})", names.collect::<Vec<_>>().join(" ")) }
}

fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn lower(name: impl Debug) -> String {
    format!("{name:?}").to_ascii_lowercase()
}
