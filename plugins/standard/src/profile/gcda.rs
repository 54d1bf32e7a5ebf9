//! Reads the counts that the runtime writes: GCC 12's format, with three more records.

use super::tables::{CALL_SIZE, TARGETS_PER_CALL};
use gantry_plugin::CallTarget;
use rustc_hash::FxHashMap;

const MAGIC: u32 = u32::from_be_bytes(*b"gcda");
pub const VERSION: u32 = u32::from_be_bytes(*b"B22*");
pub const TAG_FUNCTION: u32 = 0x0100_0000;
const TAG_ARCS: u32 = 0x01a1_0000;
const TAG_CALLS: u32 = 0x01f1_0000;
const TAG_SUMMARY: u32 = 0xa100_0000;
const TAG_HOT: u32 = 0xb100_0000;
const TAG_SEAL: u32 = 0xb300_0000;

const DAMAGED: &str = "is damaged";
const FOREIGN: &str = "was written by a program that another compiler built";

pub struct Profile {
    pub hot: u64,
    /// By ident.
    pub functions: FxHashMap<u32, FunctionProfile>,
}

pub struct FunctionProfile {
    pub flow_checksum: u32,
    pub id: u64,
    pub counters: Vec<u64>,
    pub calls: Vec<Vec<CallTarget>>,
}

/// The error says what is wrong with the file.
pub fn parse(bytes: &[u8]) -> Result<Profile, &'static str> {
    let mut file = Reader(bytes);
    let [magic, version, ..] = file.words::<4>().ok_or(DAMAGED)?;
    if magic != MAGIC {
        return Err(DAMAGED);
    }
    if version != VERSION {
        return Err(FOREIGN);
    }
    file.record(TAG_SUMMARY).ok_or(DAMAGED)?;
    if file.next_tag() == Some(TAG_FUNCTION) {
        return Err(FOREIGN);
    }
    if !is_sealed(bytes) {
        return Err(DAMAGED);
    }
    let hot = file.record(TAG_HOT).and_then(|mut record| record.count()).ok_or(DAMAGED)?;
    let mut functions = FxHashMap::default();
    while file.next_tag() != Some(TAG_SEAL) {
        functions.extend([read_function(&mut file).ok_or(DAMAGED)?]);
    }
    Ok(Profile { hot: hot.max(1), functions })
}

/// Whether the last word but one is the hash of all before it.
fn is_sealed(bytes: &[u8]) -> bool {
    let ([words @ .., seal, _], []) = bytes.as_chunks() else { return false };
    let add = |hash: u32, &word: &[u8; 4]| (hash.rotate_left(5) ^ u32::from_le_bytes(word)).wrapping_mul(16_777_619);
    words.iter().fold(0, add) == u32::from_le_bytes(*seal)
}

fn read_function(file: &mut Reader) -> Option<(u32, FunctionProfile)> {
    let [ident, _, flow_checksum] = file.record(TAG_FUNCTION)?.words()?;
    let mut arcs = file.record(TAG_ARCS)?;
    let counters = std::iter::from_fn(|| arcs.count()).collect();
    let mut calls = file.record(TAG_CALLS)?;
    let id = calls.count()?;
    let calls = calls.0.chunks(CALL_SIZE).map(|call| read_targets(Reader(call))).collect::<Option<_>>()?;
    Some((ident, FunctionProfile { flow_checksum, id, counters, calls }))
}

/// None at all unless some target has a name.
fn read_targets(mut call: Reader) -> Option<Vec<CallTarget>> {
    let (mut others, mut targets) = (call.count()?, Vec::new());
    for _ in 0..TARGETS_PER_CALL {
        let target = CallTarget { id: call.count()?, count: call.count()? };
        if target.id != 0 && target.count != 0 {
            others = others.saturating_sub(target.count);
            targets.push(target);
        }
    }
    if others > 0 && !targets.is_empty() {
        targets.push(CallTarget { id: 0, count: others });
    }
    Some(targets)
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn words<const COUNT: usize>(&mut self) -> Option<[u32; COUNT]> {
        let (words, _) = self.0.split_off(..4 * COUNT)?.as_chunks();
        Some(std::array::from_fn(|index| u32::from_le_bytes(words[index])))
    }

    fn count(&mut self) -> Option<u64> {
        self.words().map(|[low, high]| u64::from(high) << 32 | u64::from(low))
    }

    fn next_tag(&self) -> Option<u32> {
        self.0.first_chunk().copied().map(u32::from_le_bytes)
    }

    fn record(&mut self, wanted: u32) -> Option<Reader<'a>> {
        let [tag, size] = self.words()?;
        self.0.split_off(..size as usize).filter(|_| tag == wanted).map(Reader)
    }
}
