//! How many bytes each block will take. No pass depends on them for more than its gain.

use crate::x86_64::encode::encode;
use crate::x86_64::frame::Frame;
use crate::x86_64::inst::{Address, Inst, Op, Operand, Place, Special};
use crate::x86_64::listing::{BlockId, Listing};
use crate::x86_64::registers::RBP;
use cranelift_codegen::entity::SecondaryMap;
use iced_x86::Encoder;

/// Without the jumps that end the blocks.
pub struct Lengths(pub SecondaryMap<BlockId, u32>);

/// For a sequence, or what is only known as text.
const GUESS: u32 = 16;
const DIRECT_CALL: u32 = 5;
/// As long as an address that is relative to `rip`.
const FAR: Address = Address::based(RBP, i32::MAX);

impl Lengths {
    pub fn new(listing: &Listing, frame: &Frame) -> Lengths {
        let mut encoder = Encoder::new(64);
        let mut lengths = SecondaryMap::with_capacity(listing.blocks.len());
        for &block in &listing.order {
            lengths[block] = listing.blocks[block].insts.iter().map(|inst| length(inst, frame, &mut encoder)).sum();
        }
        Lengths(lengths)
    }
}

fn length(inst: &Inst, frame: &Frame, encoder: &mut Encoder) -> u32 {
    match inst.op {
        Op::Bytes(bytes) => return bytes.length,
        Op::Special(Special::Call, _) if inst.operands[0] == Operand::None => return DIRECT_CALL,
        Op::Special(Special::Call | Special::Jump, _) => {}
        Op::Special(Special::Return, _) => return frame.epilogue_length() + 1,
        Op::Special(Special::TailCall, _) => return frame.epilogue_length() + DIRECT_CALL,
        Op::Special(Special::Barrier | Special::Label, _) => return 0,
        Op::Special(Special::Trap, _) => return 2,
        Op::Special(..) => return GUESS,
        _ => {}
    }
    let address = frame.resolve(inst.address);
    let address = if address.place == Place::Zero { address } else { FAR };
    encoder.encode(&encode(&inst.at(address), false), 0).map_or(GUESS, |length| length as u32)
}
