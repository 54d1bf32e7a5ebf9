//! One machine instruction, chosen by name, as an operation.

use crate::x86_64::decode::instruction;
use crate::x86_64::disguise::Disguiser;
use crate::x86_64::disguise::calls::class_of;
use crate::x86_64::disguise::operation::Operation;
use crate::x86_64::forms::{Shape, find};
use crate::x86_64::inst::{Inst, Operand};
use crate::x86_64::registers::Class;
use cranelift_codegen::ir::{Type, Value};
use iced_x86::Code;
use smallvec::SmallVec;

#[derive(Clone, Copy)]
pub(super) enum Input {
    Value(Value),
    /// A vector, of which the instruction takes a register of this size. Any bytes that it lacks are undefined.
    Resized(Value, u8),
    /// An integer, in a mask register.
    Mask(Value),
    /// The same as the mask of the whole instruction, whose other lanes become zero. It comes last.
    Under(Value),
    /// The same for an instruction that says itself what becomes of the other lanes.
    Choosing(Value),
    Immediate(u8),
}

impl From<Value> for Input {
    fn from(value: Value) -> Input {
        Input::Value(value)
    }
}

pub(super) fn register_for(ty: Type) -> Shape {
    match class_of(ty) {
        Class::General => Shape::Register(Class::General, ty.bytes().max(4) as u8),
        class => Shape::Register(class, ty.bytes().max(16) as u8),
    }
}

/// How mnemonics name a type of lane.
pub(super) fn letter(ty: Type) -> char {
    let letters = if ty.lane_type().is_float() { ['?', 'h', 's', 'd'] } else { ['b', 'w', 'd', 'q'] };
    letters[ty.lane_type().bytes().ilog2() as usize]
}

impl Disguiser<'_> {
    /// The first of these names that the CPU has with these operands. They lack the `v` of AVX, and in each a `?`
    /// stands for the letter of the type of lane.
    pub(super) fn encoding(&self, names: &str, lanes: Type, operands: &[Shape]) -> Option<Code> {
        let has_avx = self.subject.features.has("avx");
        names.split(' ').find_map(|name| {
            let prefix = (has_avx && !name.starts_with('k')).then_some(b'v');
            let letters = name.bytes().map(|byte| if byte == b'?' { letter(lanes) as u8 } else { byte });
            let name: SmallVec<[u8; 24]> = prefix.into_iter().chain(letters).collect();
            find(&name, operands, self.subject.features)
        })
    }

    /// The instruction that does just what the current one does.
    pub(super) fn plain(&mut self, names: &str) -> Option<Value> {
        let inputs: SmallVec<[Input; 4]> = self.editor.arguments().into_iter().map(Input::Value).collect();
        self.compute(names, self.editor.result_type(), &inputs)
    }

    pub(super) fn binary(&mut self, names: &str, ty: Type, a: Value, b: Value) -> Option<Value> {
        self.compute(names, ty, &[a.into(), b.into()])
    }

    pub(super) fn with_immediate(&mut self, names: &str, ty: Type, values: &[Value], immediate: u8) -> Option<Value> {
        let values = values.iter().copied().map(Input::Value);
        let inputs: SmallVec<[Input; 4]> = values.chain([Input::Immediate(immediate)]).collect();
        self.compute(names, ty, &inputs)
    }

    /// An instruction that has no separate destination overwrites a copy of its first input.
    pub(super) fn compute(&mut self, names: &str, ty: Type, inputs: &[Input]) -> Option<Value> {
        self.compute_for(names, ty, ty, inputs)
    }

    /// The same for an instruction that is named after other lanes than those of its result.
    pub(super) fn compute_for(&mut self, names: &str, lanes: Type, ty: Type, inputs: &[Input]) -> Option<Value> {
        self.compute_in(register_for(ty), names, lanes, ty, inputs)
    }

    /// An instruction of AVX clears the rest of its destination's register.
    pub(super) fn extend_with_zeros(&mut self, half: Value, ty: Type) -> Option<Value> {
        let lanes = self.editor.type_of(half);
        self.compute_in(register_for(lanes), "movaps", lanes, ty, &[half.into()])
    }

    /// Gives an integer with a bit for each of the lanes.
    pub(super) fn compute_mask(&mut self, names: &str, lanes: Type, inputs: &[Input]) -> Option<Value> {
        let ty = Type::int(lanes.lane_count().max(16) as u16)?;
        self.compute_in(Shape::Register(Class::Mask, 8), names, lanes, ty, inputs)
    }

    fn compute_in(&mut self, result: Shape, names: &str, lanes: Type, ty: Type, inputs: &[Input]) -> Option<Value> {
        let Shape::Register(class, size) = result else { return None };
        let own_shapes = inputs.iter().filter_map(|&input| self.shape(input));
        let shapes: SmallVec<[Shape; 5]> = [result].into_iter().chain(own_shapes).collect();
        let separate = self.encoding(names, lanes, &shapes);
        let in_place = || self.encoding(names, lanes, &shapes[1..]).filter(|_| shapes.len() > 2 && shapes[1] == result);
        let code = separate.or_else(in_place)?;

        let mut operation = Operation::default();
        let result = operation.result_of(ty, class);
        let mut operands: SmallVec<[Operand; 5]> = SmallVec::from_slice(&[result.into()]);
        let (mut immediate, mut mask) = (0, None);
        for &input in inputs {
            match input {
                Input::Value(value) => {
                    operands.push(operation.operand(value, class_of(self.editor.type_of(value))).into())
                }
                Input::Resized(vector, _) => operands.push(operation.operand(vector, Class::Vector).into()),
                Input::Mask(bits) => operands.push(operation.operand(bits, Class::Mask).into()),
                Input::Under(bits) | Input::Choosing(bits) => {
                    mask = Some((operation.operand(bits, Class::Mask), input))
                }
                Input::Immediate(number) => {
                    immediate = number.into();
                    operands.push(Operand::Immediate);
                }
            }
        }
        if separate.is_none() {
            operation.push(Inst::copy_sized(result, operands.remove(1).reg()?, size));
        }
        let inst = Inst { immediate, ..instruction(code, &operands) };
        operation.push(match mask {
            Some((mask, Input::Under(_))) => inst.masked(mask, true),
            Some((mask, _)) => inst.choosing_by(mask),
            None => inst,
        });
        Some(self.perform(operation)[0])
    }

    fn shape(&self, input: Input) -> Option<Shape> {
        match input {
            Input::Value(value) => Some(register_for(self.editor.type_of(value))),
            Input::Resized(_, size) => Some(Shape::Register(Class::Vector, size)),
            Input::Mask(_) => Some(Shape::Register(Class::Mask, 8)),
            Input::Under(_) | Input::Choosing(_) => None,
            Input::Immediate(_) => Some(Shape::Immediate),
        }
    }
}
