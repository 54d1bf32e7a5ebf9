//! Selects the instructions for wide vectors, for the vector operations that CLIF lacks, and for the few on 128 bits
//! that Cranelift does badly.
//!
//! A rule gives `None` if the function's CPU lacks one of its instructions. The operation is then written in terms of
//! others, or split in halves. What the rule has built by then is dead code.

mod arithmetic;
mod conditions;
mod conversions;
mod machine;
mod memory;
mod permutation;
mod permute;
mod products;
mod shifts;
mod shuffles;

use super::Disguiser;
use crate::error::Fault;
use crate::legalize::vectors::{self, is_wide};
use crate::x86_64::registers::Class;
use cranelift_codegen::ir::{InstBuilder, InstructionData, Opcode, Value};
use gantry_ir::Intrinsic;

impl Disguiser<'_> {
    /// Leaves only the vectors that fit a register, and gives each wide parameter of a block its home.
    pub(super) fn prepare_vectors(&mut self) -> Result<(), Fault> {
        let widest = vectors::widest_vector(self.editor.body);
        self.has_vectors = widest > 0;
        if widest <= 16 {
            return Ok(());
        }
        let has = |feature| self.subject.features.has(feature);
        let limit =
            [("avx512f", 64), ("avx", 32)].into_iter().find(|&(name, _)| has(name)).map_or(16, |(_, size)| size);
        vectors::narrow_types(&mut self.editor, widest, limit)?;
        self.notes.needs.vector_size = widest.min(limit) as u8;
        // A wide load would wait for the narrower stores of a copy.
        self.editor.copy_size = limit.min(32);
        self.house_block_parameters();
        self.editor.inst = self.editor.body.insts().next().expect("the function has instructions");
        Ok(())
    }

    /// True if it replaced the instruction.
    pub(super) fn select_vector(&mut self) -> bool {
        let (size, opcode, operation) =
            (self.editor.widest_operand(), self.editor.opcode(), self.editor.vector_operation());
        if size < 16 || opcode.is_terminator() || (opcode.is_call() && operation.is_none()) {
            return false;
        }
        if let Some(scalar) = self.only_lane() {
            let ty = self.editor.result_type();
            let vector = self.editor.ins().scalar_to_vector(ty, scalar);
            return self.editor.replace(&[vector]);
        }
        if size == 16 && operation.is_none() && !self.improves_on_cranelift(opcode) {
            return false;
        }
        if opcode == Opcode::Store {
            return self.store_vector();
        }
        if operation == Some(Intrinsic::MaskedStore) && self.store_masked().is_some() {
            return self.editor.replace(&[]);
        }
        let selected = match operation {
            Some(intrinsic) => self.select_operation(intrinsic),
            None => self.select_instruction(opcode).or_else(|| vectors::rewrite(&mut self.editor)),
        };
        match (selected, operation) {
            (Some(result), _) => self.finish_with(result),
            _ if size > 16 => vectors::split(&mut self.editor),
            (_, Some(intrinsic)) => vectors::expand_operation(&mut self.editor, intrinsic),
            _ => false,
        }
    }

    /// The scalar that the instruction inserts, if that is the first lane of a vector of zeros.
    fn only_lane(&self) -> Option<Value> {
        let InstructionData::TernaryImm8 { args: [vector, scalar], imm: 0, .. } = self.editor.data() else {
            return None;
        };
        (self.editor.type_of(scalar).bytes() >= 4 && self.editor.is_filled_with(vector, 0)).then_some(scalar)
    }

    fn improves_on_cranelift(&self, opcode: Opcode) -> bool {
        use Opcode::*;
        matches!(opcode, Shuffle | Bitselect | Rotl | Rotr | Umulhi | Smulhi | Imul | Fcopysign)
            && self.editor.result_type().is_vector()
    }

    /// A wide result keeps its definition, so that later rules can still see how it was computed.
    fn finish_with(&mut self, result: Value) -> bool {
        let (inst, own) = (self.editor.inst, self.editor.dfg().first_result(self.editor.inst));
        let result = self.editor.view(self.editor.type_of(own), result);
        let is_made_here = self.is_placeholder(result) || result == own;
        if !is_wide(self.editor.type_of(own)) || !is_made_here {
            return self.editor.replace(&[result]);
        }
        let home = self.home_of(result, Class::Vector);
        self.settle(own, Class::Vector, home);
        self.editor.body.func.layout.remove_inst(inst);
        true
    }

    fn is_placeholder(&self, value: Value) -> bool {
        matches!(self.editor.definition(value), Some(InstructionData::NullAry { .. }))
    }

    fn select_instruction(&mut self, opcode: Opcode) -> Option<Value> {
        use Opcode::*;
        let own = self.editor.dfg().first_result(self.editor.inst);
        match opcode {
            Vconst => Some(own),
            Splat if self.editor.constant_bytes(own).is_some() => Some(own),
            Splat => self.broadcast(),
            Bitcast => Some(self.first_bytes(self.editor.argument(0))),
            Load => Some(self.load_vector()),
            Shuffle => self.shuffle_bytes(),
            Icmp | Fcmp => self.compare_lanes(),
            Bitselect => self.select_bits(),
            Select | SelectSpectreGuard => Some(self.select_whole()),
            VhighBits | VanyTrue | VallTrue => self.test_lanes(opcode),
            FcvtFromSint | FcvtToSint | X86Cvtt2dq => self.convert_lanes(true),
            FcvtFromUint | FcvtToUint => self.convert_lanes(false),
            _ => self.arithmetic(opcode),
        }
    }

    fn select_operation(&mut self, intrinsic: Intrinsic) -> Option<Value> {
        use Intrinsic::*;
        match intrinsic {
            LowHalf | HighHalf => self.take_half(intrinsic == HighHalf),
            Concat => self.join_halves(self.editor.argument(0), self.editor.argument(1)),
            Permute => self.permute_lanes(),
            ConvertSigned | ConvertUnsigned => vectors::drop_unused_half(&mut self.editor, intrinsic)
                .or_else(|| self.convert_lanes(intrinsic == ConvertSigned))
                .or_else(|| vectors::convert_in_steps(&mut self.editor, intrinsic)),
            NarrowWrapping | NarrowSigned | NarrowUnsigned => self.narrow_lanes(intrinsic),
            ShiftLanesLeft => self.plain("psllv?"),
            ShiftLanesRight => self.plain("psrlv?"),
            ShiftLanesRightSigned => self.plain("psrav?"),
            MultiplyHalvesSigned => self.plain("pmuldq"),
            MultiplyHalvesUnsigned => self.plain("pmuludq"),
            DotProduct => self.plain("pmaddwd"),
            SumDifferences => self.plain("psadbw"),
            MaskedLoad => self.load_masked(),
            Gather => self.gather(),
            _ => None,
        }
    }

    /// As many bytes of a wide vector as the instruction's result has.
    fn first_bytes(&mut self, vector: Value) -> Value {
        let home = self.home_of(vector, Class::Vector);
        self.value_at(self.editor.result_type(), home)
    }
}
