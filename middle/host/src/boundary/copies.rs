//! The host functions that copy blocks and mend SSA form, with the SDK's code.

use super::array;
use super::toolkit::{Kept, with_sdk};
use gantry_edit::function::Func;
use gantry_edit::{Checked, require};
use gantry_plugin::{self as sdk, Copies};
use gantry_plugin_abi::*;
use std::fmt::Display;

/// More are a mistake, such as a negative count.
const MOST_COPIES: usize = 1 << 16;

impl Kept {
    fn copies(&self, f: &sdk::Function, handle: CopySet) -> Checked<&Copies> {
        match self.copies.get(handle.index()) {
            Some(Some((symbol, copies))) if *symbol == f.symbol() => Ok(copies),
            _ => Err(format!("the handle {handle} is not one of this function's, or has been mended")),
        }
    }
}

/// For a list of handles that stands for a set.
fn check_distinct<T: Copy + Ord + Display>(handles: &[T]) -> Checked {
    let mut sorted = handles.to_vec();
    sorted.sort_unstable();
    let repeated = sorted.windows(2).find(|pair| pair[0] == pair[1]);
    repeated.map_or(Ok(()), |pair| Err(format!("{} is in the list twice", pair[0])))
}

pub extern "C" fn can_copy(function: *const Function, block: Block) -> bool {
    with_sdk("can_copy", function, |func| func.check_block(block), |f, _| Ok(sdk::copies::can_copy(f, block)))
}

pub extern "C" fn copy_blocks(function: *mut Function, blocks: *const Block, count: usize, times: usize) -> CopySet {
    let check = |func: &Func| array(blocks, count)?.iter().try_for_each(|&block| func.check_block(block));
    with_sdk("copy_blocks", function, check, |f, kept| {
        let blocks = array(blocks, count)?;
        check_distinct(blocks)?;
        require!(times <= MOST_COPIES, "{times} copies are more than {MOST_COPIES}");
        if let Some(block) = blocks.iter().find(|&&block| !sdk::copies::can_copy(f, block)) {
            return Err(format!("{block} cannot be copied; ask 'can_copy' first"));
        }
        let mut copies = Copies::of(f, blocks);
        (0..times).for_each(|_| drop(copies.add(f)));
        kept.copies.push(Some((f.symbol(), copies)));
        Ok(CopySet::new(kept.copies.len() - 1))
    })
}

pub extern "C" fn copied_block(function: *const Function, copies: CopySet, copy: usize, block: Block) -> Block {
    let service = |f: &mut sdk::Function, kept: &mut Kept| {
        kept.copies(f, copies)?.block(copy, block).ok_or_else(|| format!("there is no copy {copy} of {block}"))
    };
    with_sdk("copied_block", function, |_| Ok(()), service)
}

pub extern "C" fn copied_edge(function: *const Function, copies: CopySet, copy: usize, edge: Edge) -> Edge {
    let service = |f: &mut sdk::Function, kept: &mut Kept| {
        kept.copies(f, copies)?.edge(f, copy, edge).ok_or_else(|| format!("there is no copy {copy} of {edge}"))
    };
    with_sdk("copied_edge", function, |func| func.check_edge(edge), service)
}

pub extern "C" fn mend_copies(function: *mut Function, copies: CopySet) {
    let service = |f: &mut sdk::Function, kept: &mut Kept| {
        kept.copies(f, copies)?;
        if let Some((_, copies)) = kept.copies[copies.index()].take() {
            copies.mend(f);
        }
        Ok(())
    };
    with_sdk("mend_copies", function, |_| Ok(()), service);
}

pub extern "C" fn promote_accesses(function: *mut Function, ty: Type, accesses: *const Inst, count: usize) {
    let check = |func: &Func| {
        check_distinct(array(accesses, count)?)?;
        array(accesses, count)?.iter().try_for_each(|&inst| {
            func.check_inst(inst)?;
            match func.op(inst).opcode {
                Opcode::Load => func.check_type(func.result(inst), ty),
                Opcode::Store => func.check_type(func.args(inst)[0], ty),
                _ => Err(format!("{inst} is neither a load nor a store")),
            }
        })
    };
    with_sdk("promote_accesses", function, check, |f, _| {
        sdk::ssa::promote(f, ty, array(accesses, count)?);
        Ok(())
    });
}
