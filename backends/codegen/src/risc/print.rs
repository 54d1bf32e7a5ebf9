//! A listing as text, for `--print-after=machine`.

use super::inst::{Base, Inst, Op, Role};
use super::listing::Listing;
use super::registers::Reg;
use gantry_ir::Module;
use std::fmt::Write;

impl Listing {
    pub fn text(&self, module: &Module) -> String {
        let mut text = String::new();
        for &id in &self.order {
            let block = &self.blocks[id];
            let notes = [
                (block.is_cold, " cold"),
                (block.is_early, " early"),
                (block.is_frameless, " frameless"),
                (block.opens_frame, " prologue"),
            ];
            let notes: String = notes.iter().filter(|note| note.0).map(|note| note.1).collect();
            let insts: Vec<String> = block.insts.iter().map(|inst| self.inst_text(inst, module)).collect();
            let successors: String = block.successors.iter().flat_map(|it| [" ".to_owned(), it.to_string()]).collect();
            writeln!(text, "{id}:{notes}\n    {}{successors}", insts.join("\n    ")).expect("a string takes any text");
        }
        text
    }

    pub fn inst_text(&self, inst: &Inst, module: &Module) -> String {
        let name = match inst.op {
            Op::Call(Some(symbol)) => format!("call @{}", module.symbols[symbol].name()),
            Op::TailCall(Some(symbol)) => format!("tail @{}", module.symbols[symbol].name()),
            Op::Address(symbol, model) => format!("address {model:?} @{}", module.symbols[symbol].name()),
            op if inst.bits == 0 => format!("{op:?}").to_lowercase(),
            op => {
                // Any registers will do that tell the instruction from its aliases.
                let mut sample = inst.clone();
                (1..).zip(&mut sample.operands).for_each(|(number, operand)| operand.reg = Reg::general(number));
                let mnemonic = self.processor.set.decode(sample.filled(), None).map_or("word", |text| text.mnemonic);
                let area = match op {
                    Op::Load(Base::Symbol(id)) | Op::Store(Base::Symbol(id)) => {
                        format!(" @{}", module.symbols[id].name())
                    }
                    _ => inst.area().map_or(String::new(), |area| format!(" {area:?}").to_lowercase()),
                };
                format!("{mnemonic}<{:08x}>{area}{}", inst.bits, if op == Op::Effect { "!" } else { "" })
            }
        };
        let operand = |operand: &super::inst::Operand| {
            let prefix = match operand.role {
                Role::Use => "",
                Role::Def => "=",
                Role::Both => "+",
                Role::Early => "=&",
            };
            format!("{prefix}{}", operand.reg)
        };
        let immediate = (inst.immediate != 0 || inst.op == Op::Constant).then(|| inst.immediate.to_string());
        let operands: Vec<String> = inst.operands.iter().map(operand).chain(immediate).collect();
        format!("{name} {}", operands.join(", ")).trim_end().to_owned()
    }
}
