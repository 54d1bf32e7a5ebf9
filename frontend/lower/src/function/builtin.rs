//! GCC's built-in functions.

use super::Lowering;
use crate::abi::{self, Convention};
use crate::builder::{Access, Address, POINTER};
use crate::shape::{Rvalue, Scalar, Shape};
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{InstBuilder, Opcode, Value};
use gantry_ir::{InstFlags, Intrinsic, TRAP_BUILTIN, TRAP_UNREACHABLE};
use gantry_syntax::tree::{BinaryOp, BodyFlags, Builtin, ExprId, ExprKind};
use smallvec::SmallVec;

impl Lowering<'_> {
    pub(super) fn builtin(&mut self, expr: ExprId, builtin: Builtin, arguments: &[ExprId]) -> Rvalue {
        use Builtin::*;
        match builtin {
            VaArg => self.next_variadic(arguments[0], self.shape_of(expr)),
            Shuffle => self.shuffle_by_mask(self.vector_of(expr), arguments),
            ShuffleVector => self.shuffle_by_list(self.vector_of(expr), arguments),
            ConvertVector => self.convert_vector(arguments[0], self.vector_of(expr)),
            AtomicLoad
            | AtomicStore
            | AtomicExchange
            | AtomicCompareExchange
            | AtomicFetchThen(_)
            | AtomicThenFetch(_) => self.traced_operation(super::Origin::Pointee(arguments[0]), |this| {
                this.atomic_builtin(builtin, expr, arguments)
            }),
            CpuSupports | CpuIs => Rvalue::Single(self.cpu_query(builtin, arguments[0])),
            AddOverflow => Rvalue::Single(self.checked_arithmetic(BinaryOp::Add, arguments)),
            SubtractOverflow => Rvalue::Single(self.checked_arithmetic(BinaryOp::Subtract, arguments)),
            MultiplyOverflow => Rvalue::Single(self.checked_arithmetic(BinaryOp::Multiply, arguments)),
            ConstantP => Rvalue::Single(self.is_constant(arguments[0])),
            _ => {
                let values: SmallVec<[Value; 3]> = arguments.iter().map(|&argument| self.single(argument)).collect();
                if self.checks.are_on() {
                    self.check_builtin(expr, builtin, &values);
                }
                if self.shape_of(expr) == Shape::Void {
                    self.builtin_action(builtin, arguments, &values);
                    return Rvalue::Void;
                }
                Rvalue::Single(self.builtin_value(builtin, arguments, &values))
            }
        }
    }

    fn builtin_action(&mut self, builtin: Builtin, arguments: &[ExprId], values: &[Value]) {
        match builtin {
            Builtin::VaStart => drop(self.builder.intrinsic(Intrinsic::VaStart, values, None)),
            Builtin::VaCopy => {
                let size = self.list_convention(arguments[0]).list_size();
                self.builder.copy(self.builder.address(values[0]), self.builder.address(values[1]), size, false);
            }
            Builtin::VaEnd => {}
            Builtin::Unreachable => self.builder.trap(TRAP_UNREACHABLE),
            Builtin::Trap => self.builder.trap(TRAP_BUILTIN),
            Builtin::DebugTrap => drop(self.builder.ins().debugtrap()),
            Builtin::Prefetch => drop(self.builder.intrinsic(Intrinsic::Prefetch, values, None)),
            Builtin::StackRestore => drop(self.builder.intrinsic(Intrinsic::StackRestore, values, None)),
            Builtin::Longjmp => {
                self.call_runtime("__builtin_longjmp", &[(values[0], Scalar::POINTER)], Shape::Void);
                self.builder.trap(TRAP_UNREACHABLE);
            }
            Builtin::CpuInit => drop(self.call_runtime("__cpu_indicator_init", &[], Shape::Void)),
            Builtin::ThreadFence => self.thread_fence(values[0]),
            Builtin::SignalFence => self.compiler_barrier(),
            _ => unreachable!("{builtin:?} has a result"),
        }
    }

    fn builtin_value(&mut self, builtin: Builtin, arguments: &[ExprId], values: &[Value]) -> Value {
        match builtin {
            Builtin::VaArgPack => {
                self.error("'__builtin_va_arg_pack ()' can only be the last argument of a call");
                self.builder.integer(I32, 0)
            }
            Builtin::VaArgPackLen => self.builder.intrinsic_value(Intrinsic::VaArgPackLen, &[], I32),
            Builtin::Alloca => {
                self.scopes.keep_stack();
                self.builder.intrinsic_value(Intrinsic::Alloca, values, POINTER)
            }
            Builtin::Expect => values[0],
            Builtin::ObjectSize => self.builder.intrinsic_value(Intrinsic::ObjectSize, values, POINTER),
            Builtin::StackSave => self.builder.intrinsic_value(Intrinsic::StackSave, &[], POINTER),
            Builtin::FrameAddress => self.frame_address(arguments[0]),
            Builtin::ReturnAddress if self.tree.constant(arguments[0]) == Some(0) => {
                self.builder.ins().get_return_address(POINTER)
            }
            Builtin::ReturnAddress => {
                let frame = Address::from(self.frame_address(arguments[0]));
                self.builder.load(POINTER, frame.plus(POINTER.bytes().into()), Access::default())
            }
            Builtin::Setjmp => self.builtin_setjmp(values[0]),
            Builtin::ByteSwap => self.builder.ins().bswap(values[0]),
            Builtin::FloatAbs => self.float_abs(self.scalar_of(arguments[0]), values[0]),
            Builtin::CopySign => self.copy_sign(self.scalar_of(arguments[0]), values[0], values[1]),
            Builtin::CompareQuietly(op) => {
                let holds = self.compare_quietly(op, self.scalar_of(arguments[0]), values[0], values[1]);
                self.builder.resize(I32, holds, false)
            }
            Builtin::SignBit => {
                let is_negative = self.sign_bit(self.scalar_of(arguments[0]), values[0]);
                self.builder.resize(I32, is_negative, false)
            }
            _ => {
                let count = self.count_bits(builtin, values[0]);
                self.builder.resize(I32, count, false)
            }
        }
    }

    fn count_bits(&mut self, builtin: Builtin, value: Value) -> Value {
        match builtin {
            Builtin::CountLeadingZeros => self.builder.count_zeros(Opcode::Clz, value),
            Builtin::CountTrailingZeros => self.builder.count_zeros(Opcode::Ctz, value),
            Builtin::PopulationCount => self.builder.ins().popcnt(value),
            Builtin::Parity => {
                let ones = self.builder.ins().popcnt(value);
                self.builder.binary_with(Opcode::Band, ones, 1)
            }
            Builtin::FindFirstSet => {
                let zeros = self.builder.ins().ctz(value);
                let position = self.builder.binary_with(Opcode::Iadd, zeros, 1);
                self.builder.select(value, position, value)
            }
            Builtin::CountRedundantSignBits => {
                let signs =
                    self.builder.binary_with(Opcode::Sshr, value, (self.builder.type_of(value).bits() - 1).into());
                let magnitude = self.builder.binary(Opcode::Bxor, value, signs);
                let zeros = self.builder.ins().clz(magnitude);
                self.builder.binary_with(Opcode::Isub, zeros, 1)
            }
            _ => unreachable!("{builtin:?} counts nothing"),
        }
    }

    /// Only passes can make a constant of what checking could not, so without them the answer is no.
    fn is_constant(&mut self, argument: ExprId) -> Value {
        if !self.unit.options.optimize
            || !matches!(self.shape_of(argument), Shape::Scalar(_))
            || !self.is_harmless(argument)
        {
            return self.builder.integer(I32, 0);
        }
        let value = self.single(argument);
        self.builder.intrinsic_value(Intrinsic::ConstantP, &[value], I32)
    }

    /// Whether an expression that C leaves unevaluated can be run all the same: it cannot fault.
    fn is_harmless(&self, expr: ExprId) -> bool {
        let mut pending = vec![expr];
        while let Some(expr) = pending.pop() {
            match self.tree[expr].kind {
                ExprKind::Constant(_) | ExprKind::WideConstant(_) | ExprKind::Local(_) | ExprKind::Global(_) => {}
                ExprKind::String(_) => {}
                ExprKind::Binary { op: BinaryOp::Divide | BinaryOp::Remainder, right, .. }
                    if self.tree.constant(right).is_none_or(|divisor| divisor == 0) =>
                {
                    return false;
                }
                ExprKind::Load(operand)
                | ExprKind::AddressOf(operand)
                | ExprKind::Member { base: operand, .. }
                | ExprKind::Convert(operand)
                | ExprKind::Negate(operand)
                | ExprKind::Complement(operand)
                | ExprKind::Not(operand) => pending.push(operand),
                ExprKind::Binary { left, right, .. }
                | ExprKind::Compare { left, right, .. }
                | ExprKind::And(left, right)
                | ExprKind::Or(left, right) => pending.extend([left, right]),
                ExprKind::Conditional { condition, then, otherwise } => pending.extend([condition, then, otherwise]),
                ExprKind::Builtin { builtin: Builtin::ObjectSize, arguments } => pending.extend(&self.tree[arguments]),
                _ => return false,
            }
        }
        true
    }

    /// A processor may have several conventions, and the type of a list says which it belongs to.
    fn list_convention(&self, list: ExprId) -> &'static dyn Convention {
        abi::convention(self.tree.va_list_abi(self.tree[list].ty).expect("checking makes it a pointer to a list"))
    }

    fn next_variadic(&mut self, list: ExprId, shape: Shape) -> Rvalue {
        let (convention, list) = (self.list_convention(list), self.pointee(list));
        let address = convention.next_variadic(&mut self.builder, self.types, list, shape);
        self.load(address, shape, Access::default())
    }

    fn frame_address(&mut self, level: ExprId) -> Value {
        const DEEPEST: u128 = 0xffff;
        let own = self.builder.ins().get_frame_pointer(POINTER);
        let level = self.tree.constant(level).unwrap_or(0).min(DEEPEST);
        if level > 0 && !abi::convention(self.unit.target.abi).chains_frames() {
            self.error("the frames of callers cannot be found on this target, so the level must be 0");
        }
        (0..level).fold(own, |frame, _| self.builder.load(POINTER, frame.into(), Access::default()))
    }

    /// Code generation expands this call, and that of `__builtin_longjmp`.
    fn builtin_setjmp(&mut self, buffer: Value) -> Value {
        let (arguments, result) = ([(buffer, Scalar::POINTER)], Shape::Scalar(Scalar::INT));
        // An exception arrives with the stack pointer that its `__try` block had, which is below that block's arrays.
        let flags = self.source.flags;
        let frees_arrays = flags.contains(BodyFlags::HAS_TRY | BodyFlags::HAS_VARIABLE_ARRAY)
            && !flags.contains(BodyFlags::CALLS_ALLOCA);
        let mark = frees_arrays.then(|| self.builder.intrinsic_value(Intrinsic::StackSave, &[], POINTER));
        let answer = self.call_runtime_flagged("__builtin_setjmp", &arguments, result, InstFlags::RETURNS_TWICE);
        if let Some(mark) = mark {
            self.builder.intrinsic(Intrinsic::StackRestore, &[mark], None);
        }
        answer.single()
    }
}
