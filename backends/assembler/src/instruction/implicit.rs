//! The operands that assembly may leave out, or write although the encoding has no room for them.

use super::forms::Form;
use super::operand::{Memory, Operand, Operands};
use gantry_machine::Expr;
use iced_x86::{Mnemonic, OpCodeOperandKind as Kind, Register};
use smallvec::smallvec;

const TOP: Operand = Operand::Register(Register::ST0);
const SECOND: Operand = Operand::Register(Register::ST1);

/// The operands that `form` would need to mean what was written, if those differ from the written ones.
pub fn completed(form: &Form, written: &[Operand]) -> Option<Operands> {
    use Mnemonic::*;
    let is_register = |operand: &Operand| matches!(operand, Operand::Register(_));
    let kinds = form.kinds();
    if kinds.iter().any(|kind| matches!(kind, Kind::seg_rSI | Kind::es_rDI | Kind::seg_rDI | Kind::seg_rBX_al)) {
        return string_operands(kinds, written);
    }
    Some(match (form.code.mnemonic(), written) {
        (Test | Xchg, &[first, second]) => smallvec![second, first],
        (Shl | Shr | Sar | Rol | Ror | Rcl | Rcr, &[value]) => smallvec![value, Operand::Immediate(Expr::constant(1))],
        (Shld | Shrd, &[value, bits]) => smallvec![value, bits, Operand::Register(Register::CL)],
        (Imul, &[value, factor @ Operand::Immediate(_)]) => smallvec![value, value, factor],
        (Div | Idiv, &[Operand::Register(dividend), divisor])
            if dividend.full_register() == Register::RAX && dividend.size() == form.size.into() =>
        {
            smallvec![divisor]
        }
        (Blendvps | Blendvpd | Pblendvb | Sha256rnds2, &[to, from, Operand::Register(Register::XMM0)]) => {
            smallvec![to, from]
        }
        (Monitor | Monitorx | Mwait | Mwaitx | Clzero | Vmrun | Vmload | Vmsave | Skinit | Invlpga, _)
            if written.iter().all(is_register) =>
        {
            kinds.iter().filter_map(|&kind| fixed_register(kind).map(Operand::Register)).collect()
        }
        (Tpause | Umwait, &[control, Operand::Register(Register::EDX), Operand::Register(Register::EAX)]) => {
            smallvec![control]
        }
        (Fstsw | Fnstsw, []) => smallvec![Operand::Register(Register::AX)],
        _ => match (kinds, written) {
            ([Kind::st0, Kind::sti_opcode], []) => smallvec![TOP, SECOND],
            ([Kind::st0, Kind::sti_opcode], &[other]) => smallvec![TOP, other],
            ([Kind::sti_opcode, Kind::st0], []) => smallvec![SECOND, TOP],
            ([Kind::sti_opcode, Kind::st0], &[other]) if pops(form.code.mnemonic()) => smallvec![other, TOP],
            _ => return None,
        },
    })
}

fn pops(mnemonic: Mnemonic) -> bool {
    use Mnemonic::{Faddp, Fdivp, Fdivrp, Fmulp, Fsubp, Fsubrp};
    matches!(mnemonic, Faddp | Fmulp | Fsubp | Fsubrp | Fdivp | Fdivrp)
}

/// Fills in the addresses and registers of a string instruction, around any that were written.
fn string_operands(kinds: &[Kind], written: &[Operand]) -> Option<Operands> {
    let address = |base| Operand::Memory(Memory { base, ..Memory::default() });
    let mut written = written.iter().copied().peekable();
    let mut operand = |&kind: &Kind| {
        let implied = match kind {
            Kind::seg_rSI => address(Register::RSI),
            Kind::es_rDI | Kind::seg_rDI => address(Register::RDI),
            Kind::seg_rBX_al => address(Register::RBX),
            kind => fixed_register(kind).map(Operand::Register).or_else(|| written.next())?,
        };
        let is_alike = |operand: &Operand| std::mem::discriminant(operand) == std::mem::discriminant(&implied);
        let is_free = !matches!(kind, Kind::mm_reg | Kind::mm_rm | Kind::xmm_reg | Kind::xmm_rm);
        Some(written.next_if(|operand| is_free && is_alike(operand)).unwrap_or(implied))
    };
    let operands = kinds.iter().map(&mut operand).collect::<Option<Operands>>()?;
    written.next().is_none().then_some(operands)
}

/// The one register that an operand of this kind can be.
pub fn fixed_register(kind: Kind) -> Option<Register> {
    Some(match kind {
        Kind::al => Register::AL,
        Kind::cl => Register::CL,
        Kind::ax => Register::AX,
        Kind::dx => Register::DX,
        Kind::eax => Register::EAX,
        Kind::rax => Register::RAX,
        Kind::fs => Register::FS,
        Kind::gs => Register::GS,
        Kind::st0 => Register::ST0,
        _ => return None,
    })
}
