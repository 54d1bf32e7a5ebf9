//! The System V x86-64 convention (psABI section 3.2.3).
//!
//! A value is cut into eightbytes, and each takes the class of the scalars that lie in it. The classes pick registers.
//! A value travels on the stack if its registers are not all free, or if it has more than 16 bytes and is not one
//! vector that a register of the processor can hold.

use super::{Convention, Passing, Piece, Pieces, Usage, gather, next_on_stack, or_from_stack, stack_parameter};
use crate::builder::{Access, Address, Builder, POINTER};
use crate::shape::{Scalar, Shape, Vector, WIDEST_VECTOR};
use cranelift_codegen::ir::Opcode;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F32, F64, F128, I32};
use gantry_syntax::types::{ArrayLength, FloatFormat, Type, TypeKind, Types};
use rustc_hash::FxHashSet;
use smallvec::smallvec;

pub(super) struct SystemV;

const INTEGER_REGISTERS: u32 = 6;
const VECTOR_REGISTERS: u32 = 8;
const EIGHTBYTES: usize = WIDEST_VECTOR as usize / 8;
/// The only shape whose `f128` piece is not for the x87.
const QUAD: Shape = Shape::Scalar(Scalar::Float(FloatFormat::Quad));

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    None,
    Integer,
    Sse,
    SseUp,
    X87,
    X87Up,
    Memory,
}

/// Those of the widest vector.
const VECTOR_CLASSES: [Class; EIGHTBYTES] = {
    let mut classes = [Class::SseUp; EIGHTBYTES];
    classes[0] = Class::Sse;
    classes
};

impl Class {
    fn merge(self, other: Class) -> Class {
        match (self, other) {
            (class, Class::None) | (Class::None, class) => class,
            _ if self == other => self,
            (Class::Memory, _) | (_, Class::Memory) => Class::Memory,
            (Class::Integer, _) | (_, Class::Integer) => Class::Integer,
            (Class::X87 | Class::X87Up, _) | (_, Class::X87 | Class::X87Up) => Class::Memory,
            _ => Class::Sse,
        }
    }
}

struct Classifier<'a> {
    types: &'a Types,
    classes: [Class; EIGHTBYTES],
    /// The aggregate members so far, with their two offsets. Unions of unions have exponentially many paths to them.
    seen: FxHashSet<(Type, u64, u64)>,
}

impl<'a> Classifier<'a> {
    fn new(types: &'a Types) -> Self {
        Classifier { types, classes: [Class::None; EIGHTBYTES], seen: FxHashSet::default() }
    }

    fn mark(&mut self, offset: u64, class: Class) {
        if let Some(eightbyte) = self.classes.get_mut(offset as usize / 8) {
            *eightbyte = eightbyte.merge(class);
        }
    }

    /// Like GCC, this checks the alignment of an array's first element only: `probe` is the offset there.
    fn add(&mut self, shape: Shape, offset: u64, probe: u64) {
        let classes: &[Class] = match shape {
            Shape::Void => return,
            Shape::Aggregate(ty) => return self.add_aggregate(ty, offset, probe),
            Shape::Complex(part) => {
                self.add(Shape::Scalar(part), offset, probe);
                return self.add(Shape::Scalar(part), offset + part.size(), probe);
            }
            _ if !probe.is_multiple_of(shape.size(self.types)) => &[Class::Memory],
            Shape::Scalar(Scalar::X87) => &[Class::X87, Class::X87Up],
            Shape::Scalar(scalar) if !scalar.is_float() => &[Class::Integer; 2][..scalar.size().div_ceil(8) as usize],
            Shape::Vector(Vector { lane: Scalar::Float(_), lanes: 1 }) => &[Class::Memory],
            Shape::Vector(vector) if vector.size() < 8 && !vector.lane.is_float() => &[Class::Integer],
            Shape::Vector(vector) if vector.size() > 16 && vector.lane.size() > 8 => &[Class::Memory],
            _ => &VECTOR_CLASSES[..shape.size(self.types).div_ceil(8) as usize],
        };
        (offset..).step_by(8).zip(classes).for_each(|(offset, &class)| self.mark(offset, class));
    }

    /// GCC gives an eightbyte that such an array is in the middle of the class that its first element would give it.
    fn add_empty_array(&mut self, element: Type, offset: u64, probe: u64) {
        if offset.is_multiple_of(8) {
            return;
        }
        let mut first = Classifier::new(self.types);
        if offset % 8 + self.types.size(element) > 16 {
            return self.mark(offset, Class::Memory);
        }
        first.add(Shape::of(self.types, element), offset % 8, probe);
        self.mark(offset, if first.classes.contains(&Class::Memory) { Class::Memory } else { first.classes[0] });
    }

    fn add_aggregate(&mut self, ty: Type, offset: u64, probe: u64) {
        let types = self.types;
        if let TypeKind::Array { element, length: ArrayLength::Fixed(0) } = types.kind(ty) {
            return self.add_empty_array(element, offset, probe);
        }
        if let Some(element) = types.element(ty) {
            let starts = (0..types.size(ty)).step_by(types.size(element).max(1) as usize);
            return starts.for_each(|start| self.add(Shape::of(types, element), offset + start, probe));
        }
        for field in types.record(ty).into_iter().flat_map(|record| record.field_ids()).map(|id| &types.fields[id]) {
            match field.bit_field {
                None => {
                    let (shape, offset, probe) =
                        (Shape::of(types, field.ty), offset + field.offset, probe + field.offset);
                    if !matches!(shape, Shape::Aggregate(_)) || self.seen.insert((types.plain(field.ty), offset, probe))
                    {
                        self.add(shape, offset, probe);
                    }
                }
                Some(bits) if bits.width > 0 => {
                    let first = (offset + field.offset) * 8 + u64::from(bits.shift);
                    self.mark(first / 8, Class::Integer);
                    self.mark((first + u64::from(bits.width) - 1) / 8, Class::Integer);
                }
                Some(_) => {}
            }
        }
    }
}

/// The registers that a result would take, with `f128` for the x87's; `None` for the memory class.
fn classify(types: &Types, shape: Shape, widest_vector: u64) -> Option<Pieces> {
    let size = match shape {
        Shape::Scalar(scalar) if scalar.is_float() || scalar.size() <= 8 => {
            return Some(smallvec![Piece::scalar(scalar)]);
        }
        _ => u8::try_from(shape.size(types)).ok().filter(|&size| u64::from(size) <= widest_vector)?,
    };
    let mut classifier = Classifier::new(types);
    classifier.add(shape, 0, 0);
    let classes = &classifier.classes[..usize::from(size).div_ceil(8)];
    match classes {
        [Class::X87, Class::X87Up] => return Some(smallvec![Piece::whole(F128)]),
        [_, _, ..] if size.is_power_of_two() && VECTOR_CLASSES.starts_with(classes) => {
            return Some(smallvec![Piece::vector(shape, size.into())]);
        }
        [_, _, _, ..] => return None,
        _ => {}
    }
    let mut pieces = Pieces::new();
    for (offset, class) in [0, 8].into_iter().zip(classifier.classes) {
        let size = size.saturating_sub(offset).min(8);
        match class {
            Class::None => {}
            Class::Integer => pieces.push(Piece::integer(offset.into(), size)),
            Class::Sse | Class::SseUp => {
                pieces.push(Piece { offset: offset.into(), size, ty: if size <= 4 { F32 } else { F64 } })
            }
            Class::X87 | Class::X87Up | Class::Memory => return None,
        }
    }
    Some(pieces)
}

/// The registers that an argument would take.
fn argument_pieces(types: &Types, shape: Shape, widest_vector: u64) -> Option<Pieces> {
    let pieces = classify(types, shape, widest_vector)?;
    (shape == QUAD || pieces.iter().all(|piece| piece.ty != F128)).then_some(pieces)
}

/// How many integer and vector registers the pieces take.
fn count(pieces: &[Piece]) -> (u32, u32) {
    let integers = pieces.iter().filter(|piece| piece.ty.is_int()).count();
    (integers as u32, (pieces.len() - integers) as u32)
}

impl Convention for SystemV {
    fn result(&self, types: &Types, shape: Shape, widest_vector: u64) -> Passing {
        if shape == Shape::Complex(Scalar::X87) {
            return Passing::Pieces(smallvec![Piece::whole(F128), Piece { offset: 16, ..Piece::whole(F128) }]);
        }
        classify(types, shape, widest_vector).map_or(Passing::Indirect, Passing::Pieces)
    }

    fn argument(&self, types: &Types, shape: Shape, is_named: bool, used: &mut Usage) -> Passing {
        let pieces = argument_pieces(types, shape, if is_named { used.widest_vector } else { SAVED_VECTOR });
        if let Some(pieces) = &pieces {
            let (integers, vectors) = count(pieces);
            let (integers, vectors) = (used.integer_registers + integers, used.vector_registers + vectors);
            if integers <= INTEGER_REGISTERS && vectors <= VECTOR_REGISTERS {
                (used.integer_registers, used.vector_registers) = (integers, vectors);
                return Passing::Pieces(pieces.clone());
            }
        }
        let size = shape.size(types).next_multiple_of(8);
        // With its registers gone, Cranelift aligns a lone value and puts it on the stack.
        if let Some(pieces) = pieces.filter(|pieces| shape.single_type().is_some() && pieces.len() == 1 && size <= 16) {
            used.stack_bytes = used.stack_bytes.next_multiple_of(size) + size;
            return Passing::Pieces(pieces);
        }
        used.take_stack(size, shape.alignment(types), stack_parameter(8));
        Passing::Stack(size as u32)
    }

    fn next_variadic(&self, builder: &mut Builder, types: &Types, list: Address, shape: Shape) -> Address {
        let (size, alignment) = (shape.size(types), shape.alignment(types));
        let Some(pieces) = argument_pieces(types, shape, SAVED_VECTOR) else {
            return next_on_stack(builder, list.plus(STACK_CURSOR), size, alignment).into();
        };
        let on_stack = builder.new_block();
        let (integers, vectors) = count(&pieces);
        let mut cursors = [(INTEGER_AREA, integers), (VECTOR_AREA, vectors)].map(|(area, needed)| {
            let offset = builder.load(I32, list.plus(area.cursor), Access::default());
            if needed > 0 {
                let last = area.end - needed * area.step;
                let is_full = builder.compare_with(IntCC::UnsignedGreaterThan, offset, last.into());
                builder.branch_away_if(is_full, on_stack);
            }
            (area, offset)
        });
        let saved = builder.load(POINTER, list.plus(SAVED_REGISTERS), Access::default());
        let pointer = gather(builder, &pieces, size, |builder, piece| {
            let (area, offset) = &mut cursors[usize::from(!piece.ty.is_int())];
            let wide_offset = builder.resize(POINTER, *offset, false);
            *offset = builder.binary_with(Opcode::Iadd, *offset, area.step.into());
            builder.store(*offset, list.plus(area.cursor), Access::default());
            builder.binary(Opcode::Iadd, saved, wide_offset)
        });
        or_from_stack(builder, pointer, on_stack, list.plus(STACK_CURSOR), (size, alignment))
    }

    fn returns_x87(&self, shape: Shape) -> bool {
        shape != QUAD
    }

    fn evaluates_last_argument_first(&self) -> bool {
        true
    }

    fn list_size(&self) -> u64 {
        24
    }
}

/// One kind of register in the area where a variadic function saves them.
#[derive(Clone, Copy)]
struct SaveArea {
    /// Where the `va_list` keeps its offset into the area.
    cursor: u64,
    step: u32,
    end: u32,
}

/// How many bytes of each vector register are saved.
const SAVED_VECTOR: u64 = 16;
const INTEGER_AREA: SaveArea = SaveArea { cursor: 0, step: 8, end: INTEGER_REGISTERS * 8 };
const VECTOR_AREA: SaveArea = SaveArea { cursor: 4, step: 16, end: INTEGER_AREA.end + VECTOR_REGISTERS * 16 };
/// The offsets of the other two members of a `va_list`.
const STACK_CURSOR: u64 = 8;
const SAVED_REGISTERS: u64 = 16;
