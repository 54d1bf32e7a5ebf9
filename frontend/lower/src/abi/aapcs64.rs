//! The procedure call standard for 64-bit Arm (AAPCS64 section 6.8), as Linux uses it.
//!
//! Up to four reals or short vectors of one type take a vector register each. Anything else takes one or two
//! integer registers, or is passed by address. Once a value does not fit, no later one takes a register of its kind.

use super::{
    Convention, Passing, Piece, Pieces, STACK_ALIGNMENT, Usage, align_up, gather, next_indirect, or_from_stack,
};
use crate::builder::{Access, Address, Builder, POINTER};
use crate::shape::Shape;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I32, I64, I64X2};
use cranelift_codegen::ir::{self, AbiParam, Opcode};
use gantry_syntax::types::{ArrayLength, Type, TypeKind, Types};
use rustc_hash::FxHashMap;
use smallvec::smallvec;

pub(super) struct Aapcs64;

/// Of each kind.
const REGISTERS: u32 = 8;
const MOST_MEMBERS: u64 = 4;

/// The one kind of member that a homogeneous aggregate has.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Member {
    ty: ir::Type,
    is_vector: bool,
}

/// How many members like `member` fill the shape, or `None` if it has any other member, or padding. `known`
/// has the aggregates counted so far, to which unions of unions have exponentially many paths.
fn count_members(
    types: &Types,
    shape: Shape,
    member: &mut Option<Member>,
    known: &mut FxHashMap<Type, u64>,
) -> Option<u64> {
    let (found, count) = match shape {
        Shape::Scalar(real) if real.is_float() => (Member { ty: real.ir(), is_vector: false }, 1),
        Shape::Complex(part) if part.is_float() => (Member { ty: part.ir(), is_vector: false }, 2),
        Shape::Vector(vector) if vector.size() == 8 => (Member { ty: F64, is_vector: true }, 1),
        Shape::Vector(vector) if vector.size() == 16 => (Member { ty: I64X2, is_vector: true }, 1),
        Shape::Aggregate(ty) if let Some(&count) = known.get(&ty) => return Some(count),
        Shape::Aggregate(ty) => {
            let count = match types.kind(ty) {
                TypeKind::Array { element, length: ArrayLength::Fixed(length @ 1..) } => {
                    count_members(types, Shape::of(types, element), member, known)?.checked_mul(length)?
                }
                _ => {
                    let record = types.record(ty)?;
                    let fields = record.field_ids().map(|id| &types.fields[id]);
                    fields.filter(|field| field.bit_field.is_none_or(|bits| bits.width > 0)).try_fold(
                        0,
                        |total, field| {
                            let count = count_members(types, Shape::of(types, field.ty), member, known)?;
                            Some(if record.is_union { count.max(total) } else { total + count })
                        },
                    )?
                }
            };
            known.insert(ty, count);
            return (count * member.map_or(0, |member| u64::from(member.ty.bytes())) == types.size(ty))
                .then_some(count);
        }
        _ => return None,
    };
    (*member.get_or_insert(found) == found).then_some(count)
}

/// The vector or complex number that fills a struct. GCC passes the struct as that, even if an array of no elements
/// keeps it from being homogeneous.
fn filling_member(types: &Types, shape: Shape) -> Option<Shape> {
    let Shape::Aggregate(ty) = shape else {
        return matches!(shape, Shape::Vector(_) | Shape::Complex(_)).then_some(shape);
    };
    let inner = match types.record(ty) {
        Some(record) if record.is_union || record.has_flexible_array => return None,
        Some(record) => record.field_ids().map(|id| types.fields[id].ty).find(|&field| types.size(field) > 0)?,
        None => types.element(ty)?,
    };
    filling_member(types, Shape::of(types, inner)).filter(|_| types.size(inner) == types.size(ty))
}

/// The registers that a value takes; `None` if it is passed by address.
fn classify(types: &Types, shape: Shape) -> Option<Pieces> {
    let (mut member, counted) = (None, filling_member(types, shape).unwrap_or(shape));
    match (count_members(types, counted, &mut member, &mut FxHashMap::default()), member, shape) {
        (Some(count @ 1..=MOST_MEMBERS), Some(Member { ty, .. }), _) => {
            Some((0..count as u32).map(|index| Piece { offset: index * ty.bytes(), ..Piece::whole(ty) }).collect())
        }
        (_, _, Shape::Scalar(scalar)) if scalar.size() <= 8 => Some(smallvec![Piece::scalar(scalar)]),
        _ => Some(shape.size(types)).filter(|&size| size <= 16).map(|size| Piece::words(size, I64)),
    }
}

/// That of the most aligned member, whatever the record itself asks for.
fn natural_alignment(types: &Types, shape: Shape) -> u64 {
    let record = if let Shape::Aggregate(ty) = shape { types.record(ty) } else { None };
    let of_members = record.map(|record| {
        let fields = record.field_ids().map(|id| &types.fields[id]);
        let alignments =
            fields.map(|field| field.alignment.max(field.bit_field.map_or(1, |_| types.alignment(field.ty))));
        alignments.max().unwrap_or(1).into()
    });
    of_members.unwrap_or_else(|| shape.alignment(types)).min(STACK_ALIGNMENT)
}

fn is_in_vector_registers(pieces: &[Piece]) -> bool {
    pieces.iter().any(|piece| !piece.ty.is_int())
}

impl Convention for Aapcs64 {
    fn result(&self, types: &Types, shape: Shape, _: u64) -> Passing {
        classify(types, shape).map_or(Passing::Indirect, Passing::Pieces)
    }

    fn argument(&self, types: &Types, shape: Shape, _: bool, used: &mut Usage) -> Passing {
        let Some(pieces) = classify(types, shape) else {
            self.argument(types, Shape::POINTER, true, used);
            return Passing::Indirect;
        };
        let (size, alignment) = (shape.size(types), natural_alignment(types, shape));
        let (word, taken) = if is_in_vector_registers(&pieces) {
            (F64, &mut used.vector_registers)
        } else {
            (I64, &mut used.integer_registers)
        };
        let is_pair = word == I64 && pieces.len() == 2 && alignment == 16;
        let (before, first) = (*taken, if is_pair { taken.next_multiple_of(2) } else { *taken });
        let fits = first + pieces.len() as u32 <= REGISTERS;
        *taken = if fits { first + pieces.len() as u32 } else { REGISTERS };
        used.add_fillers(AbiParam::new(word), u64::from(if fits { first } else { REGISTERS } - before));
        if fits {
            return Passing::Pieces(pieces);
        }
        used.take_stack(size, alignment, AbiParam::new(word));
        Passing::Pieces(if shape.single_type().is_some() && pieces.len() == 1 {
            pieces
        } else {
            Piece::words(size, word)
        })
    }

    fn next_variadic(&self, builder: &mut Builder, types: &Types, list: Address, shape: Shape) -> Address {
        let Some(pieces) = classify(types, shape) else { return next_indirect(self, builder, types, list) };
        let (size, alignment) = (shape.size(types), natural_alignment(types, shape));
        let area = if is_in_vector_registers(&pieces) { VECTOR_AREA } else { INTEGER_AREA };
        let on_stack = builder.new_block();
        let mut offset = builder.load(I32, list.plus(area.cursor), Access::default());
        let was_full = builder.compare_with(IntCC::SignedGreaterThanOrEqual, offset, 0);
        builder.branch_away_if(was_full, on_stack);
        if pieces.len() == 2 && alignment == 16 {
            offset = align_up(builder, offset, 16);
        }
        let next = builder.binary_with(Opcode::Iadd, offset, i128::from(area.step) * pieces.len() as i128);
        builder.store(next, list.plus(area.cursor), Access::default());
        let overflows = builder.compare_with(IntCC::SignedGreaterThan, next, 0);
        builder.branch_away_if(overflows, on_stack);
        let (top, offset) =
            (builder.load(POINTER, list.plus(area.top), Access::default()), builder.resize(POINTER, offset, true));
        let mut register = Address::from(builder.binary(Opcode::Iadd, top, offset));
        let pointer = gather(builder, &pieces, size, |builder, _| {
            let saved = builder.pointer(register);
            register = register.plus(area.step);
            saved
        });
        or_from_stack(builder, pointer, on_stack, list, (size, alignment))
    }

    fn list_size(&self) -> u64 {
        32
    }

    fn has_result_register(&self) -> bool {
        true
    }
}

/// One kind of register in the area where a variadic function saves them.
struct SaveArea {
    /// Where the `va_list` keeps the address of the area's end, and its negative offset from there.
    top: u64,
    cursor: u64,
    step: u64,
}

const INTEGER_AREA: SaveArea = SaveArea { top: 8, cursor: 24, step: 8 };
const VECTOR_AREA: SaveArea = SaveArea { top: 16, cursor: 28, step: 16 };
