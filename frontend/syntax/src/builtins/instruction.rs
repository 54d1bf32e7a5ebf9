//! The x86-64 builtins that code calls by name rather than through an intrinsics header. Each becomes an `asm`.

use super::Call;
use crate::parser::Parser;
use crate::tree::{Asm, AsmOperand, ExprId, ExprKind, List, Stmt, StmtKind};
use gantry_targets::{Abi, Architecture, Target};

#[derive(Clone, Copy)]
pub struct Instruction {
    /// In the letters of `signature`.
    signature: &'static str,
    template: &'static str,
    /// Those of the result, if there is one, and of the arguments.
    constraints: &'static [&'static str],
    /// An instruction that has any is also volatile.
    clobbers: &'static [&'static str],
}

pub fn find(target: &Target, name: &str) -> Option<Instruction> {
    let new = |signature, template, constraints, clobbers| Instruction { signature, template, constraints, clobbers };
    let barrier = |template| new("v", template, &[], &["memory"]);
    let checksum = |signature, template| new(signature, template, &["=r", "0", "r"], &[]);
    Some(match name {
        _ if target.architecture != Architecture::X86_64 => return None,
        "ia32_pause" => barrier("pause"),
        "ia32_lfence" => barrier("lfence"),
        "ia32_sfence" => barrier("sfence"),
        "ia32_mfence" => barrier("mfence"),
        "ia32_emms" => barrier("emms"),
        "ia32_rdtsc" => new("Q", "rdtsc; shlq $32, %%rdx; orq %%rdx, %%rax", &["=a"], &["rdx"]),
        "ia32_crc32qi" => checksum("uuu", "crc32b %b2, %0"),
        "ia32_crc32hi" => checksum("uuu", "crc32w %w2, %0"),
        "ia32_crc32si" => checksum("uuu", "crc32l %2, %0"),
        "ia32_crc32di" => checksum("QQQ", "crc32q %2, %0"),
        "thread_pointer" if target.abi == Abi::SystemV => new("p", "movq %%fs:0, %0", &["=r"], &[]),
        _ => return None,
    })
}

impl Parser<'_, '_> {
    pub(super) fn instruction(&mut self, instruction: Instruction, call: &mut Call) -> Option<ExprId> {
        let (ty, location) = (self.apply_signature(call, instruction.signature)?, call.location);
        let result = (!self.types().is_void(ty)).then(|| {
            let local = self.temporary(ty, location);
            self.node(ExprKind::Local(local), ty, location)
        });
        let operand = |(&expr, &constraint): (&ExprId, &&str)| AsmOperand {
            name: None,
            constraint: constraint.to_owned(),
            is_memory: false,
            expr,
        };
        let mut outputs: Vec<_> =
            result.iter().chain(&*call.arguments).zip(instruction.constraints).map(operand).collect();
        let asm = self.unit.asms.push(Asm {
            template: instruction.template.to_owned(),
            is_volatile: !instruction.clobbers.is_empty(),
            inputs: outputs.split_off(result.iter().len()),
            outputs,
            clobbers: instruction.clobbers.iter().map(|&clobber| clobber.to_owned()).collect(),
            ..Asm::default()
        });
        let statement = self.unit.stmts.push(Stmt { kind: StmtKind::Asm(asm), location });
        let kind = StmtKind::Block { body: self.unit.stmt_lists.add(&[statement]), locals: List::EMPTY, end: location };
        let (block, value) = (self.unit.stmts.push(Stmt { kind, location }), result.map(|place| self.value(place)));
        Some(self.node(ExprKind::Statements { block, value }, ty, location))
    }
}
