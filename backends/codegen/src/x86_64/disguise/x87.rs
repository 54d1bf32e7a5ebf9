//! `long double`. Values stay in `xmm` registers or memory, and visit the x87's stack for one operation at a time.

use super::Disguiser;
use crate::error::Fault;
use crate::x86_64::decode::other;
use crate::x86_64::inst::{Address, Inst, Op, Operand};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Type, Value, types};
use gantry_ir::Intrinsic;
use iced_x86::{Code, ConditionCode};

/// The bits of the control word that make it round toward zero.
const TRUNCATE: i64 = 0x0c00;
/// Powers of two as `float`s.
const TWO_TO_63: i64 = 0x5f00_0000;
const TWO_TO_64: i64 = 0x5f80_0000;

impl Disguiser<'_> {
    pub(super) fn expand_x87(&mut self, intrinsic: Intrinsic) -> Result<bool, Fault> {
        use Intrinsic::*;
        let arguments = self.editor.arguments();
        arguments.iter().for_each(|&value| self.push_x87(value));
        let pair = [Operand::X87(1), Operand::X87(0)];
        match intrinsic {
            X87Add => self.perform_alone(&[other(Code::Faddp_sti_st0, &pair)]),
            X87Sub => self.perform_alone(&[other(Code::Fsubp_sti_st0, &pair)]),
            X87Mul => self.perform_alone(&[other(Code::Fmulp_sti_st0, &pair)]),
            X87Div => self.perform_alone(&[other(Code::Fdivp_sti_st0, &pair)]),
            X87Neg => self.perform_alone(&[other(Code::Fchs, &[])]),
            X87Abs => self.perform_alone(&[other(Code::Fabs, &[])]),
            X87Sqrt => self.perform_alone(&[other(Code::Fsqrt, &[])]),
            X87FromU64 => {
                let is_huge = self.editor.ins().icmp_imm_s(IntCC::SignedLessThan, arguments[0], 0);
                self.adjust_if(is_huge, Code::Fadd_m32fp, TWO_TO_64);
            }
            X87FromF32 | X87FromF64 | X87FromI64 | X87ToF32 | X87ToF64 | X87ToI32 | X87ToI64 | X87ToU64 => {}
            X87Compare | X87CompareSignaling => {}
            _ => return Err(Fault::internal(format!("nothing expands gantry.{}", intrinsic.name()))),
        }
        let result = match intrinsic {
            X87Compare => self.compare_x87(Code::Fucomip_st0_sti),
            X87CompareSignaling => self.compare_x87(Code::Fcomip_st0_sti),
            X87ToI32 => self.truncate_x87(types::I32),
            X87ToI64 => self.truncate_x87(types::I64),
            X87ToU64 => self.truncate_x87_unsigned(arguments[0]),
            _ => self.pop_x87(self.editor.result_type()),
        };
        Ok(self.editor.replace(&[result]))
    }

    fn scratch(&mut self, offset: i32) -> Address {
        let start = self.x87_scratch.unwrap_or_else(|| self.reserve(16));
        self.x87_scratch = Some(start);
        Address { offset: start.offset + offset, ..start }
    }

    fn on_scratch(&mut self, code: Code, offset: i32) -> Inst {
        other(code, &[Operand::Memory]).at(self.scratch(offset))
    }

    pub(super) fn push_x87(&mut self, value: Value) {
        let code = match self.editor.type_of(value) {
            types::F32 => Code::Fld_m32fp,
            types::F64 => Code::Fld_m64fp,
            types::I64 => Code::Fild_m64int,
            _ => Code::Fld_m80fp,
        };
        let address = self.x87_results.get(&self.editor.dfg().resolve_aliases(value)).copied().unwrap_or_else(|| {
            let scratch = self.scratch(0);
            self.store(scratch, value);
            scratch
        });
        self.perform_alone(&[other(code, &[Operand::Memory]).at(address)]);
    }

    pub(super) fn pop_x87(&mut self, ty: Type) -> Value {
        // Loading 16 bytes after storing 10 stalls, so the next operation had better find the result where it lies.
        let is_kept = ty == types::F128 && self.subject.unit.options.machine_passes.is_some();
        let address = if is_kept { self.reserve(16) } else { self.scratch(0) };
        let code = match ty {
            types::F32 => Code::Fstp_m32fp,
            types::F64 => Code::Fstp_m64fp,
            _ => Code::Fstp_m80fp,
        };
        self.perform_alone(&[other(code, &[Operand::Memory]).at(address)]);
        let value = self.load(ty, address);
        if is_kept {
            self.x87_results.insert(value, address);
        }
        value
    }

    pub(super) fn discard_x87(&mut self) {
        self.perform_alone(&[other(Code::Fstp_sti, &[Operand::X87(0)])]);
    }

    /// Adds or subtracts a `float`, given by its bits, if the condition holds.
    fn adjust_if(&mut self, condition: Value, code: Code, bits: i64) {
        let mask = self.editor.ins().bmask(types::I32, condition);
        let amount = self.editor.ins().band_imm_u(mask, bits);
        let adjust = self.on_scratch(code, 0);
        self.store(adjust.address, amount);
        self.perform_alone(&[adjust]);
    }

    /// Pops two values, and says how the first pushed stands to the second.
    fn compare_x87(&mut self, code: Code) -> Value {
        let mut expansion = vec![other(code, &[Operand::X87(0), Operand::X87(1)])];
        for (offset, condition) in (0..).zip([ConditionCode::a, ConditionCode::b, ConditionCode::p]) {
            expansion.push(Inst::new(Op::Set(condition), 1, Operand::Memory, Operand::None).at(self.scratch(offset)));
        }
        self.perform_alone(&expansion);
        self.discard_x87();
        let [less, greater_or_unordered, unordered] =
            [1, 2, 3].map(|index| self.load(types::I8, expansion[index].address));
        let low = self.editor.ins().bor(less, unordered);
        let high = self.editor.ins().ishl_imm_u(greater_or_unordered, 1);
        let order = self.editor.ins().bor(low, high);
        self.editor.ins().uextend(types::I32, order)
    }

    fn truncate_x87(&mut self, ty: Type) -> Value {
        let convert = if ty == types::I32 { Code::Fistp_m32int } else { Code::Fistp_m64int };
        let save_mode = self.on_scratch(Code::Fnstcw_m2byte, 8);
        self.perform_alone(&[save_mode]);
        let mode = self.load(types::I16, save_mode.address);
        let mode = self.editor.ins().bor_imm_u(mode, TRUNCATE);
        let steps = [(Code::Fldcw_m2byte, 10), (convert, 0), (Code::Fldcw_m2byte, 8)];
        let expansion = steps.map(|(code, offset)| self.on_scratch(code, offset));
        self.store(expansion[0].address, mode);
        self.perform_alone(&expansion);
        self.load(ty, expansion[1].address)
    }

    fn truncate_x87_unsigned(&mut self, value: Value) -> Value {
        /// The sign and the exponent of 2 to the 63rd.
        const HUGE: i64 = 0x403e;
        let words = self.editor.cast(types::I16X8, value);
        let exponent = self.editor.ins().extractlane(words, 4);
        let is_huge = self.editor.ins().icmp_imm_s(IntCC::SignedGreaterThanOrEqual, exponent, HUGE);
        self.adjust_if(is_huge, Code::Fsub_m32fp, TWO_TO_63);
        let low = self.truncate_x87(types::I64);
        let top = self.editor.ins().uextend(types::I64, is_huge);
        let top = self.editor.ins().ishl_imm_u(top, 63);
        self.editor.ins().bxor(low, top)
    }
}
