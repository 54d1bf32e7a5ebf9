//! Which of an instruction's encodings takes its operands, given the function's CPU features.

use crate::x86_64::forms::{self, missing_feature};
use crate::x86_64::registers::{Class, RAX, RCX, RDX, Reg};
use gantry_ir::{Instruction, Modifiers};
use gantry_targets::CpuFeatures;
use iced_x86::{Code, EncodingKind, Mnemonic, OpCodeOperandKind as Kind};
use smallvec::SmallVec;

/// An operand or a result. The numbers are sizes in bytes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Vector(u8),
    Integer(u8),
    Memory,
    /// In memory, at each of a vector of indices.
    Indexed(u8),
    Immediate,
}

pub(super) struct Request<'a> {
    pub instruction: Instruction,
    pub operands: &'a [Shape],
    /// `None` too if it comes from the flags.
    pub result: Option<Shape>,
    pub has_rounding: bool,
}

pub(super) struct Encoding {
    pub code: Code,
    pub destination: Destination,
    /// For each operand that the instruction names, the class of its register if it has one.
    pub classes: SmallVec<[Option<Class>; 5]>,
    /// Where the operands go that it does not name. They are the last ones before any immediate.
    pub implied: &'static [Reg],
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Destination {
    None,
    /// The first operand, which the instruction changes.
    Changed,
    /// One more operand, before the others.
    Added,
    Implied(Reg),
}

pub(super) fn choose(request: &Request, features: CpuFeatures) -> Result<Encoding, String> {
    let instruction = request.instruction;
    let with_avx = format!("v{}", instruction.mnemonic_name());
    let known = [&with_avx[1..], &with_avx].into_iter().flat_map(|name| gantry_assembler::forms(name.as_bytes()));
    let mut fitting: SmallVec<[Encoding; 3]> = known.filter_map(|form| fit(request, form.code, form.kinds())).collect();
    fitting.sort_by_key(|encoding| match encoding.code.encoding() {
        EncodingKind::VEX => 0,
        EncodingKind::Legacy => 1,
        _ => 2,
    });
    let missing = |code| missing_feature(code, features);
    let Some(lacked) = fitting.last().map(|encoding| missing(encoding.code).unwrap_or_default()) else {
        return Err(format!("the instruction '{instruction}' does not have these operands"));
    };
    let usable = fitting.into_iter().find(|encoding| missing(encoding.code).is_none());
    usable.ok_or_else(|| format!("the instruction '{instruction}' needs '-m{lacked}'"))
}

fn fit(request: &Request, code: Code, kinds: &[Kind]) -> Option<Encoding> {
    let is_masked = request.instruction.has(Modifiers::MASK | Modifiers::MASKZ);
    if ((is_masked || request.has_rounding) && code.encoding() != EncodingKind::EVEX)
        || (is_masked && !code.op_code().can_use_op_mask_register())
    {
        return None;
    }

    let (implied, implied_result) = implied_registers(code.mnemonic());
    let mut named: SmallVec<[Shape; 5]> = request.operands.into();
    let end = named.len() - usize::from(named.last() == Some(&Shape::Immediate));
    named.drain(end.checked_sub(implied.len())?..end);
    let destination = match (request.result, implied_result) {
        (None, _) => Destination::None,
        (_, Some(reg)) => Destination::Implied(reg),
        (Some(result), _) if named.len() < kinds.len() => {
            named.insert(0, result);
            Destination::Added
        }
        (Some(result), _) if named.first() == Some(&result) => Destination::Changed,
        _ => return None,
    };
    if named.len() != kinds.len() {
        return None;
    }
    let classes = named.iter().zip(kinds).map(|(&shape, &kind)| class_for(shape, kind));
    Some(Encoding { code, destination, classes: classes.collect::<Option<_>>()?, implied })
}

/// The registers that it reads without naming them, and the one in which it so leaves its result.
fn implied_registers(mnemonic: Mnemonic) -> (&'static [Reg], Option<Reg>) {
    use Mnemonic::*;
    const XMM0: Reg = Reg::xmm(0);
    match mnemonic {
        Pblendvb | Blendvps | Blendvpd | Sha256rnds2 => (&[XMM0], None),
        Pcmpistri | Vpcmpistri => (&[], Some(RCX)),
        Pcmpistrm | Vpcmpistrm => (&[], Some(XMM0)),
        Pcmpestri | Vpcmpestri => (&[RAX, RDX], Some(RCX)),
        Pcmpestrm | Vpcmpestrm => (&[RAX, RDX], Some(XMM0)),
        _ => (&[], None),
    }
}

/// `None` if the operand cannot be of this kind.
fn class_for(shape: Shape, kind: Kind) -> Option<Option<Class>> {
    use forms::Shape::{Immediate, Indexed, Register};
    let (wanted, can_be_in_memory) = forms::shape_of(kind)?;
    match (shape, wanted) {
        (Shape::Vector(size), Register(class @ Class::Vector, needed))
        | (Shape::Integer(size), Register(class @ Class::General, needed)) => (size == needed).then_some(Some(class)),
        (Shape::Integer(..=8), Register(Class::Mask, _)) => Some(Some(Class::Mask)),
        (Shape::Indexed(size), Indexed(needed)) => (size == needed).then_some(None),
        (Shape::Immediate, Immediate) => Some(None),
        (Shape::Memory, _) => can_be_in_memory.then_some(None),
        _ => None,
    }
}
