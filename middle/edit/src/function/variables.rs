//! Turning a variable into SSA values, in the tables.

use super::{Func, Operands, POINTER};
use gantry_ir::ssa;
use gantry_plugin_abi::*;
use smallvec::SmallVec;
use std::cell::RefCell;

thread_local! {
    /// Its tables have grown to the size of a function already, so a variable costs only as much as its live range.
    static BUILDER: RefCell<ssa::Builder<Value>> = RefCell::default();
}

impl Func {
    /// A variable's value at the start of each of `reads`, given its value at the end of each of `writes`.
    pub fn resolve_variable(&mut self, ty: Type, writes: &[(Block, Value)], reads: &[Block]) -> Vec<Value> {
        let writes: SmallVec<[_; 8]> = writes.iter().map(|&(block, value)| (block.index(), value)).collect();
        let reads: SmallVec<[_; 8]> = reads.iter().map(|block| block.index()).collect();
        let mut variable = Variable { func: self, ty, slot: None };
        BUILDER.with_borrow_mut(|builder| builder.resolve(&mut variable, &writes, &reads).to_vec())
    }

    fn start_of(&self, block: Block) -> Place {
        Place { block, before: self.blocks[block].first }
    }

    fn value_at(&mut self, place: Place, op: Op, args: &[Value]) -> Value {
        let inst = self.build(place, op, &[op.ty], &Operands::args(args));
        self.result(inst)
    }
}

struct Variable<'f> {
    func: &'f mut Func,
    ty: Type,
    slot: Option<Slot>,
}

impl Variable<'_> {
    fn address(&mut self, place: Place) -> Value {
        let data = SlotData { size: self.ty.bytes(), alignment: self.ty.bytes(), ..SlotData::default() };
        let slot = *self.slot.get_or_insert_with(|| self.func.add_slot(data, String::new()));
        self.func.value_at(place, Op { entity: slot.0, ..Op::typed(Opcode::StackAddr, POINTER) }, &[])
    }
}

impl ssa::Code for Variable<'_> {
    type Value = Value;

    fn predecessors(&self, block: usize) -> impl Iterator<Item = usize> {
        self.func.predecessors(Block::new(block)).map(|from| from.index())
    }

    fn predecessor_count(&self, block: usize) -> usize {
        self.func.blocks[Block::new(block)].incoming_count as usize
    }

    fn parameter_count(&self, block: usize) -> usize {
        self.func.params(Block::new(block)).len()
    }

    fn add_parameter(&mut self, block: usize) -> Value {
        self.func.add_param(Block::new(block), self.ty)
    }

    fn pass(&mut self, block: usize, arguments: &[Value]) {
        let mut edge = self.func.blocks[Block::new(block)].first_incoming;
        for &argument in arguments {
            self.func.add_edge_arg(edge, argument);
            edge = self.func.edges[edge].next;
        }
    }

    fn zero(&mut self) -> Value {
        let place = self.func.start_of(self.func.view.entry);
        let opcode = match self.ty {
            Type::I128 => {
                let half = self.func.value_at(place, Op::iconst(Type::I64, 0), &[]);
                return self.func.value_at(place, Op::typed(Opcode::Iconcat, self.ty), &[half, half]);
            }
            Type::F16 => Opcode::F16const,
            Type::F32 => Opcode::F32const,
            Type::F64 => Opcode::F64const,
            Type::F128 => Opcode::F128const,
            ty if ty.is_vector() => Opcode::Vconst,
            _ => Opcode::Iconst,
        };
        let mut op = Op::typed(opcode, self.ty);
        if op.constant().is_some() {
            op.entity = self.func.add_constants(&[0u128.into(); 4][..op.constant_count() as usize]).0;
        }
        self.func.value_at(place, op, &[])
    }

    fn load_at_start(&mut self, block: usize) -> Value {
        let place = self.func.start_of(Block::new(block));
        let address = self.address(place);
        let load = Op { code: MemFlags::NO_TRAP.0, ..Op::typed(Opcode::Load, self.ty) };
        let value = self.func.value_at(place, load, &[address]);
        let inst = self.func.values[value].inst;
        self.func.facts[inst].flags = InstFlags::VOLATILE;
        value
    }

    fn store_at_end(&mut self, block: usize, value: Value) {
        let block = Block::new(block);
        let terminator = self.func.blocks[block].last.some().filter(|&last| self.func.op(last).opcode.is_terminator());
        let place = terminator.map_or(Place::end(block), Place::before);
        let address = self.address(place);
        let store = Op { code: MemFlags::NO_TRAP.0, ..Opcode::Store.into() };
        self.func.build(place, store, &[], &Operands::args(&[value, address]));
    }
}
