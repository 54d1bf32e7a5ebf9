//! Evaluates what folding left: anything that GCC accepts in a static initializer.

use super::{Image, binary, compare, convert, is_true, negate};
use crate::MAX_NESTING;
use crate::tree::*;
use crate::types::{BitField, Integer, Type, TypeKind};

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Bits(u128),
    Address(AddressBase, i64),
    /// The lanes of a vector, or the two parts of a complex number.
    Lanes(Vec<u128>),
}

#[derive(Clone, Copy)]
pub struct Evaluator<'a> {
    unit: &'a TranslationUnit,
    /// Whether the values of `const` objects count as known. Those of `constexpr` objects always do.
    reads_objects: bool,
    depth: u32,
}

impl<'a> Evaluator<'a> {
    pub fn new(unit: &'a TranslationUnit, reads_objects: bool) -> Self {
        Evaluator { unit, reads_objects, depth: 0 }
    }

    /// Writes a constant of any type into an object, or gives `None` if it is not one.
    pub fn store(self, image: &mut Image, offset: u64, bit_field: Option<BitField>, expr: ExprId) -> Option<()> {
        let types = &self.unit.types;
        let Expr { kind, ty, .. } = self.unit[expr];
        let size = types.size(ty);
        if matches!(types.kind(ty), TypeKind::Record(_) | TypeKind::Array { .. }) {
            return match kind {
                ExprKind::Load(place) => {
                    self.contents(&self.address(place, true)?).map(|(data, from)| image.copy(offset, data, from, size))
                }
                ExprKind::Conditional { condition, then, otherwise } => {
                    self.store(image, offset, None, if self.truth(condition)? { then } else { otherwise })
                }
                _ => None,
            };
        }
        match (self.value(expr)?, bit_field) {
            (Value::Bits(bits), None) => image.write_scalar(offset, size, bits),
            (Value::Bits(bits), Some(field)) => image.write_bit_field(offset, field, bits),
            (Value::Lanes(lanes), _) => image.write(offset, &lane_bytes(&lanes, size)),
            (Value::Address(base, addend), None) => {
                image.write_address(AddressConstant { offset, size: size as u8, base, addend })
            }
            (Value::Address(..), Some(_)) => return None,
        }
        Some(())
    }

    pub fn bits(self, expr: ExprId) -> Option<u128> {
        if let Value::Bits(bits) = self.value(expr)? { Some(bits) } else { None }
    }

    pub fn value(self, expr: ExprId) -> Option<Value> {
        if let Some(bits) = self.unit.constant(expr) {
            return Some(Value::Bits(bits));
        }
        let inner = Evaluator { depth: self.depth + 1, ..self };
        (self.depth < 4 * MAX_NESTING).then(|| inner.operation(self.unit[expr]))?
    }

    fn operation(self, Expr { kind, ty, .. }: Expr) -> Option<Value> {
        let types = &self.unit.types;
        let part = types.element(ty).unwrap_or(ty);
        let boolean = |truth: bool| Value::Bits(truth.into());
        Some(match kind {
            ExprKind::Load(place) => self.load(place)?,
            ExprKind::AddressOf(place) => self.address(place, false)?,
            ExprKind::LabelAddress(label) => Value::Address(AddressBase::Label(label), 0),
            ExprKind::Convert(operand) => self.converted(operand, ty)?,
            ExprKind::Reinterpret(operand) => self.decode(&lane_bytes(&self.lanes(operand)?, types.size(ty)), ty)?,
            ExprKind::Splat(lane) => Value::Lanes(vec![self.bits(lane)?; (types.size(ty) / types.size(part)) as usize]),
            ExprKind::MakeComplex { real, imaginary } => Value::Lanes(vec![self.bits(real)?, self.bits(imaginary)?]),
            ExprKind::Negate(operand) => self.map(operand, |_, bits| negate(types, part, bits))?,
            ExprKind::Complement(operand) if types.is_complex(ty) => {
                self.map(operand, |index, bits| if index == 1 { negate(types, part, bits) } else { bits })?
            }
            ExprKind::Complement(operand) => {
                let integer = types.integer(part)?;
                self.map(operand, |_, bits| integer.wrap(!bits))?
            }
            ExprKind::Not(operand) => boolean(!self.truth(operand)?),
            ExprKind::And(left, right) => boolean(self.truth(left)? && self.truth(right)?),
            ExprKind::Or(left, right) => boolean(self.truth(left)? || self.truth(right)?),
            ExprKind::Conditional { condition, then, otherwise } => {
                self.value(if self.truth(condition)? { then } else { otherwise })?
            }
            ExprKind::Binary { op, left, right } if types.is_complex(ty) => self.complex(op, part, left, right)?,
            ExprKind::Binary { op, left, right } => self.binary(op, part, self.value(left)?, self.value(right)?)?,
            ExprKind::Compare { op, left, right } => self.compare(op, ty, left, right)?,
            ExprKind::PointerAdd { pointer, index, scale } => {
                self.offset(self.value(pointer)?, (self.bits(index)? as i64).wrapping_mul(scale.into()))?
            }
            ExprKind::PointerDifference { left, right, scale } => {
                match self.binary(BinaryOp::Subtract, ty, self.value(left)?, self.value(right)?)? {
                    Value::Bits(bytes) => Value::Bits((bytes as i128).checked_div(scale.into())? as u128),
                    labels => (scale == 1).then_some(labels)?,
                }
            }
            // Where a constant is required, nothing more will be learned.
            ExprKind::Builtin { builtin: Builtin::ConstantP, .. } => Value::Bits(0),
            ExprKind::Builtin { builtin: Builtin::Expect, arguments } => self.value(self.unit[arguments][0])?,
            _ => return None,
        })
    }

    fn lanes(self, expr: ExprId) -> Option<Vec<u128>> {
        match self.value(expr)? {
            Value::Bits(bits) => Some(vec![bits]),
            Value::Lanes(lanes) => Some(lanes),
            Value::Address(..) => None,
        }
    }

    fn map(self, expr: ExprId, change: impl Fn(usize, u128) -> u128) -> Option<Value> {
        Some(match self.value(expr)? {
            Value::Bits(bits) => Value::Bits(change(0, bits)),
            Value::Lanes(lanes) => Value::Lanes(lanes.iter().enumerate().map(|(at, &bits)| change(at, bits)).collect()),
            Value::Address(..) => return None,
        })
    }

    pub fn truth(self, expr: ExprId) -> Option<bool> {
        let types = &self.unit.types;
        let ty = self.unit[expr].ty;
        match self.value(expr)? {
            Value::Bits(bits) => Some(is_true(types, ty, bits)),
            Value::Lanes(parts) => {
                Some(parts.iter().any(|&bits| is_true(types, types.element(ty).unwrap_or(ty), bits)))
            }
            Value::Address(base, _) => self.is_never_null(base).then_some(true),
        }
    }

    fn is_never_null(self, base: AddressBase) -> bool {
        match base {
            AddressBase::Global(id) => !self.unit[id].flags.contains(DeclFlags::WEAK),
            AddressBase::String(_) | AddressBase::Label(_) => true,
            AddressBase::LabelDifference(..) => false,
        }
    }

    fn converted(self, operand: ExprId, to: Type) -> Option<Value> {
        let types = &self.unit.types;
        if types.is_bool(to) {
            return Some(Value::Bits(self.truth(operand)?.into()));
        }
        let from = self.unit[operand].ty;
        let scalar =
            |bits| convert(types, types.element(from).unwrap_or(from), types.element(to).unwrap_or(to), bits).0;
        match self.value(operand)? {
            value if types.plain(from) == types.plain(to) => Some(value),
            _ if !types.is_scalar(to) => None,
            Value::Bits(bits) if types.is_complex(to) => Some(Value::Lanes(vec![scalar(bits), 0])),
            Value::Bits(bits) => Some(Value::Bits(scalar(bits))),
            Value::Lanes(parts) if types.is_complex(to) => Some(Value::Lanes(parts.into_iter().map(scalar).collect())),
            Value::Lanes(parts) => Some(Value::Bits(scalar(parts[0]))),
            Value::Address(base, addend) => {
                let (size, pointer_size) = (types.size(to), u64::from(types.model.pointer_bytes));
                let fits =
                    size == pointer_size || (size < pointer_size && matches!(base, AddressBase::LabelDifference(..)));
                (fits && (types.is_integer(to) || types.is_pointer(to))).then_some(Value::Address(base, addend))
            }
        }
    }

    fn binary(self, op: BinaryOp, ty: Type, left: Value, right: Value) -> Option<Value> {
        let scalar = |left, right| Some(binary(&self.unit.types, op, ty, left, right)?.0);
        match (op, left, right) {
            (_, Value::Bits(left), Value::Bits(right)) => scalar(left, right).map(Value::Bits),
            (_, Value::Lanes(left), Value::Lanes(right)) => {
                left.into_iter().zip(right).map(|(a, b)| scalar(a, b)).collect::<Option<_>>().map(Value::Lanes)
            }
            (BinaryOp::Add, address, Value::Bits(bytes)) | (BinaryOp::Add, Value::Bits(bytes), address) => {
                self.offset(address, bytes as i64)
            }
            (BinaryOp::Subtract, address, Value::Bits(bytes)) => self.offset(address, (bytes as i64).wrapping_neg()),
            (BinaryOp::Subtract, Value::Address(first, a), Value::Address(second, b)) => match (first, second) {
                _ if first == second => scalar(a as u128, b as u128).map(Value::Bits),
                (AddressBase::Label(first), AddressBase::Label(second)) => {
                    Some(Value::Address(AddressBase::LabelDifference(first, second), a.wrapping_sub(b)))
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// Either operand may be real, and then it has no imaginary part to take part (C17 G.5).
    fn complex(self, op: BinaryOp, part: Type, left: ExprId, right: ExprId) -> Option<Value> {
        use BinaryOp::{Add, Divide, Multiply, Subtract};
        let types = &self.unit.types;
        let apply = |op, a, b| Some(binary(types, op, part, a, b)?.0);
        let products = |op, a, b, c, d| apply(op, apply(Multiply, a, b)?, apply(Multiply, c, d)?);
        let parts = match (op, &self.lanes(left)?[..], &self.lanes(right)?[..]) {
            (Add | Subtract, &[a, b], &[c, d]) => [apply(op, a, c)?, apply(op, b, d)?],
            (Add | Subtract, &[a, b], &[c]) => [apply(op, a, c)?, b],
            (Add, &[a], &[c, d]) => [apply(op, a, c)?, d],
            (Subtract, &[a], &[c, d]) => [apply(op, a, c)?, negate(types, part, d)],
            (Multiply | Divide, &[a, b], &[c]) | (Multiply, &[c], &[a, b]) => [apply(op, a, c)?, apply(op, b, c)?],
            (Multiply, &[a, b], &[c, d]) => [products(Subtract, a, c, b, d)?, products(Add, a, d, b, c)?],
            (Divide, &[a, b], &[c, d]) => {
                let norm = products(Add, c, c, d, d)?;
                [apply(op, products(Add, a, c, b, d)?, norm)?, apply(op, products(Subtract, b, c, a, d)?, norm)?]
            }
            _ => return None,
        };
        Some(Value::Lanes(parts.to_vec()))
    }

    fn compare(self, op: CompareOp, result: Type, left: ExprId, right: ExprId) -> Option<Value> {
        let types = &self.unit.types;
        let ty = self.unit[left].ty;
        let holds = |a, b| compare(types, op, types.element(ty).unwrap_or(ty), a, b);
        let truth = match (self.value(left)?, self.value(right)?) {
            (Value::Bits(a), Value::Bits(b)) => holds(a, b),
            (Value::Lanes(a), Value::Lanes(b)) => {
                let mut lanes = a.into_iter().zip(b).map(|(a, b)| holds(a, b));
                match op {
                    _ if types.is_vector(result) => {
                        return Some(Value::Lanes(lanes.map(|lane| u128::from(lane).wrapping_neg()).collect()));
                    }
                    CompareOp::Equal => lanes.all(|part| part),
                    _ => lanes.any(|part| part),
                }
            }
            (Value::Address(first, a), Value::Address(second, b)) if first == second => holds(a as u128, b as u128),
            (Value::Address(base, _), Value::Bits(0)) | (Value::Bits(0), Value::Address(base, _))
                if op.is_equality() && self.is_never_null(base) =>
            {
                op == CompareOp::NotEqual
            }
            _ => return None,
        };
        Some(Value::Bits(truth.into()))
    }

    fn offset(self, address: Value, bytes: i64) -> Option<Value> {
        match address {
            Value::Bits(bits) => Some(Value::Bits((bits as u64).wrapping_add_signed(bytes).into())),
            Value::Address(base, addend) => Some(Value::Address(base, addend.wrapping_add(bytes))),
            Value::Lanes(_) => None,
        }
    }

    /// With `to_read`, a local `constexpr` object stands for the static one that it is a copy of.
    fn address(self, place: ExprId, to_read: bool) -> Option<Value> {
        let (root, offset) = self.split(place)?;
        let base = match self.unit[root].kind {
            ExprKind::Global(id) => {
                let Global { flags, ty, .. } = self.unit[id];
                let is_imported_object = flags.contains(DeclFlags::DLL_IMPORT) && !self.unit.types.is_function(ty);
                let is_fixed = !flags.contains(DeclFlags::THREAD_LOCAL) && !is_imported_object;
                is_fixed.then_some(Value::Address(AddressBase::Global(id), 0))?
            }
            ExprKind::Local(id) if to_read && self.unit[id].flags.contains(DeclFlags::CONSTEXPR) => {
                let ExprKind::Load(original) = self.unit[self.local_value(id)?].kind else { return None };
                self.address(original, false)?
            }
            ExprKind::String(id) => Value::Address(AddressBase::String(id), 0),
            ExprKind::Deref(pointer) => self.value(pointer)?,
            _ => return None,
        };
        self.offset(base, offset)
    }

    /// The outermost object that a place is a part of, and its offset in that.
    fn split(self, mut place: ExprId) -> Option<(ExprId, i64)> {
        let mut offset = 0i64;
        loop {
            let size = self.unit.types.size(self.unit[place].ty) as i64;
            let (base, step) = match self.unit[place].kind {
                ExprKind::Member { base, field } => (base, self.unit[field].offset as i64),
                ExprKind::Lane { base, index } => (base, (self.bits(index)? as i64).wrapping_mul(size)),
                ExprKind::ComplexPart { base, imaginary } => (base, i64::from(imaginary) * size),
                _ => return Some((place, offset)),
            };
            (place, offset) = (base, offset.wrapping_add(step));
        }
    }

    /// The first contents of the object at an address, if it still has them, and the offset in them.
    fn contents(self, address: &Value) -> Option<(&'a StaticData, u64)> {
        let &Value::Address(AddressBase::Global(id), offset) = address else { return None };
        let Global { flags, name, definition: Definition::Data(data), .. } = &self.unit[id] else { return None };
        let is_fixed = name.is_none() || flags.contains(DeclFlags::READ_ONLY) && !flags.contains(DeclFlags::WEAK);
        let is_known = flags.contains(DeclFlags::CONSTEXPR) || (self.reads_objects && is_fixed);
        (is_known && (0..=data.size as i64).contains(&offset)).then_some((data, offset as u64))
    }

    fn local_value(self, id: LocalId) -> Option<ExprId> {
        let local = &self.unit[id];
        let Initializer::Value(value) = self.unit[local.initializer?] else { return None };
        let is_known = local.flags.contains(DeclFlags::CONSTEXPR) || (self.reads_objects && local.ty.is_const());
        is_known.then_some(value)
    }

    fn load(self, place: ExprId) -> Option<Value> {
        let Expr { kind, ty, .. } = self.unit[place];
        let types = &self.unit.types;
        let mut bit_field = None;
        match kind {
            _ if ty.is_volatile() || !(types.is_scalar(ty) || types.is_vector(ty)) => return None,
            ExprKind::Local(id) if !self.unit[id].flags.contains(DeclFlags::CONSTEXPR) => {
                return Evaluator { reads_objects: false, ..self }.value(self.local_value(id)?);
            }
            ExprKind::ComplexPart { base, imaginary } if !self.unit[base].kind.is_place() => {
                return Some(Value::Bits(self.lanes(base)?[usize::from(imaginary)]));
            }
            ExprKind::Member { field, .. } => bit_field = self.unit[field].bit_field,
            _ => {}
        }
        let size = bit_field.map_or(types.size(ty), |field| field.bytes.into());
        let address = self.address(place, true)?;
        if let Value::Address(AddressBase::String(id), offset) = address {
            let bytes = self.unit[id].bytes.get(usize::try_from(offset).ok()?..)?.get(..size as usize)?;
            return self.decode(bytes, ty).filter(|_| self.reads_objects && bit_field.is_none());
        }
        let (data, from) = self.contents(&address).filter(|(data, from)| from + size <= data.size)?;
        if let [address, ..] = data.addresses_within(from, size) {
            let is_whole = (address.offset, u64::from(address.size)) == (from, size) && !types.is_float(ty);
            return is_whole.then_some(Value::Address(address.base, address.addend));
        }
        let mut bytes = vec![0; size as usize];
        data.slices(from, size).for_each(|(at, slice)| bytes[at as usize..][..slice.len()].copy_from_slice(slice));
        match bit_field {
            None => self.decode(&bytes, ty),
            Some(field) => {
                let narrow = Integer { bits: field.width, is_signed: types.is_signed(ty) };
                Some(Value::Bits(narrow.wrap(little_endian(&bytes)? >> field.shift)))
            }
        }
    }

    fn decode(self, bytes: &[u8], ty: Type) -> Option<Value> {
        let types = &self.unit.types;
        let scalar = |bytes, ty| little_endian(bytes).map(|bits| types.integer(ty).map_or(bits, |int| int.wrap(bits)));
        match types.element(ty) {
            Some(lane) => {
                let lanes = bytes.chunks(types.size(lane) as usize).map(|bytes| scalar(bytes, lane));
                lanes.collect::<Option<_>>().map(Value::Lanes)
            }
            None => scalar(bytes, ty).map(Value::Bits),
        }
    }
}

fn little_endian(bytes: &[u8]) -> Option<u128> {
    let mut all = [0; 16];
    all.get_mut(..bytes.len())?.copy_from_slice(bytes);
    Some(u128::from_le_bytes(all))
}

fn lane_bytes(lanes: &[u128], size: u64) -> Vec<u8> {
    lanes.iter().flat_map(|lane| lane.to_le_bytes().into_iter().take(size as usize / lanes.len())).collect()
}
