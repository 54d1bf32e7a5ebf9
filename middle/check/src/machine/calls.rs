//! Calls: those that the run enters, and those of which it knows only what the callee's flags say.

use super::{Action, Frame, Machine, Side, Values};
use crate::inputs::Place;
use crate::memory::{Kind, Region};
use crate::word::{Parts, Word, part_sizes};
use crate::{Step, Stop, mix};
use gantry_edit::function::Func;
use gantry_ir as ir;
use gantry_plugin_abi::{Asm, Callee, FunctionFlags, Inst, Op, Purpose, Symbol, Type, Use};
use smallvec::{SmallVec, smallvec};

const MOST_FRAMES: u32 = 40;
const CALL_FUEL: u64 = 8;
/// One allocation in so many fails.
const ALLOCATIONS_PER_FAILURE: u32 = 10;
const PURITY: FunctionFlags = FunctionFlags(FunctionFlags::PURE.0 | FunctionFlags::CONST.0);
const FLOAT_LICENCES: FunctionFlags = FunctionFlags(FunctionFlags::FAST_MATH.0 | FunctionFlags::FUSED_MATH.0);

impl<'a> Machine<'a, '_> {
    pub(super) fn call(&mut self, inst: Inst) -> Step {
        let func = self.frame.func;
        let (target, args) = match func.op(inst).callee() {
            Some(Callee::Intrinsic(intrinsic)) => return self.intrinsic(inst, intrinsic),
            Some(Callee::Asm(asm)) => return self.assembly(inst, asm),
            Some(Callee::Symbol(symbol)) => (self.address_of(symbol, 0), func.args(inst)),
            None => (self.number(func.args(inst)[0])?, &func.args(inst)[1..]),
        };
        self.spend(CALL_FUEL)?;
        let args = self.values(args);
        let symbol = match Region::at(target) {
            Some((Region { kind: Kind::Outside, .. }, _)) => None,
            Some((region, 0)) if region.symbol().is_some_and(|symbol| self.is_code(symbol)) => region.symbol(),
            _ => return Err(Stop::Undefined("calls what is no function")),
        };
        let Some(symbol) = symbol else { return self.call_unknown(inst, target, FunctionFlags::EMPTY, args) };
        let flags = self.program.flags(symbol);
        if self.is_old() {
            self.trace.symbols.insert(symbol);
        }
        if flags.contains(FunctionFlags::LIBRARY) && self.call_library(inst, self.program.name(symbol), &args)? {
            return Ok(());
        }
        if let Some(body) = self.body_to_enter(inst, symbol) {
            if self.setup.entered.is_none_or(|entered| entered.contains(&symbol)) {
                return self.enter(inst, body, flags, args);
            }
            self.trace.skips_body = true;
        }
        if self.is_instrumentation(symbol, &args) {
            self.calls_added_function = true;
            self.uses_added_result |= func.results(inst).any(|result| func.values[result].first_use != Use::NONE);
            func.results(inst).for_each(|result| self.set(result, self.unspecified_parts(func.ty(result))));
            return if flags.contains(FunctionFlags::NO_RETURN) {
                Err(self.difference(Action::Call(target)))
            } else {
                Ok(())
            };
        }
        self.call_unknown(inst, target, flags, args)
    }

    fn is_code(&self, symbol: Symbol) -> bool {
        self.program.symbols.check(symbol).is_ok_and(|declared| declared.data().is_none())
    }

    fn body_to_enter(&self, call: Inst, callee: Symbol) -> Option<&'a Func> {
        let body = self.program.final_body(callee)?;
        let summary = body.summary();
        let is_plain = !summary.starts_va_list && !summary.needs_call_site;
        // A definition that is only for inlining may be dropped, and its calls then reach the one elsewhere.
        let other_side = if self.side == Side::New { self.setup.old } else { self.setup.new };
        let stays = self.program.is_hidden(callee) || other_side.body(callee).is_some();
        let is_new = callee.index() >= self.setup.old.symbols.count();
        (is_plain && (stays || is_new) && self.frame.func.extra_parameters(call, body).is_some()).then_some(body)
    }

    /// Whether a call is one that the pass has added beside the function's own, rather than in the place of one.
    fn is_instrumentation(&self, callee: Symbol, args: &Values) -> bool {
        let has_added_text =
            || args.iter().any(|(ty, arg)| *ty == Type::I64 && self.is_in_added_data(arg[0].bits as u64));
        let prints = self.program.flags(callee).contains(FunctionFlags::LIBRARY) && has_added_text();
        (self.is_added(callee) || prints) && !self.expects_replaced_call()
    }

    fn enter(&mut self, call: Inst, body: &'a Func, flags: FunctionFlags, mut args: Values) -> Step {
        if self.frame.depth >= MOST_FRAMES {
            return Err(Stop::Doubtful("recurses too deeply"));
        }
        let (_, params, _) = body.signature(body.view.signature);
        let mut copies = Vec::new();
        for (index, param) in params.iter().enumerate().filter(|(_, param)| param.purpose == Purpose::StructArgument) {
            copies.push((index, param.size, self.read_struct(args[index].1[0], param.size)?));
        }
        let depth = self.frame.depth + 1;
        let frame = Frame {
            func: body,
            inst: Inst::NONE,
            depth,
            first_register: self.frame.first_register + self.frame.func.values.count(),
            first_local: self.reserve_locals(body.slots.count() as u32)?,
            rules: flags | (self.frame.rules & FLOAT_LICENCES),
            pure_depth: if flags.intersects(PURITY) { depth } else { self.frame.pure_depth },
            const_depth: if flags.contains(FunctionFlags::CONST) { depth } else { self.frame.const_depth },
            slots: Vec::new(),
            allocations: Vec::new(),
            scopes: SmallVec::new(),
        };
        let caller = std::mem::replace(&mut self.frame, frame);
        for (index, size, words) in copies {
            let address = self.allocate(size.into())?;
            self.write_bytes(address, words)?;
            args[index].1 = smallvec![Word::known(address)];
        }
        let results = self.run_frame(args)?;
        if flags.contains(FunctionFlags::NO_RETURN) {
            return Err(Stop::FalsePromise("returns, and so breaks the promise 'no_return'"));
        }
        let callee = std::mem::replace(&mut self.frame, caller);
        callee.slots.iter().chain(&callee.allocations).for_each(|region| _ = self.objects.remove(region));
        self.frame.func.results(call).zip(results).for_each(|(value, (_, result))| self.set(value, result));
        Ok(())
    }

    fn read_struct(&mut self, address: Word, size: u32) -> Step<Vec<(Type, Word)>> {
        if !address.is_known() {
            return Err(Stop::Unsettled);
        }
        self.read_bytes(address.bits as u64, size.into())
    }

    fn call_unknown(&mut self, inst: Inst, target: u64, flags: FunctionFlags, args: Values) -> Step {
        let func = self.frame.func;
        let params = func.op(inst).signature().map_or(&[][..], |signature| func.signature(signature).1);
        let mut passed = Values::new();
        for (param, (ty, arg)) in params.iter().zip(args) {
            match param.purpose {
                Purpose::StructArgument => {
                    let words = self.read_struct(arg[0], param.size)?;
                    passed.extend(words.into_iter().map(|(ty, word)| (ty, smallvec![word])));
                }
                _ => passed.push((ty, arg)),
            }
        }
        self.note_if_replaced(inst);
        if flags.intersects(PURITY) && !flags.intersects(FunctionFlags::NO_RETURN | FunctionFlags::RETURNS_TWICE) {
            let is_const = flags.contains(FunctionFlags::CONST);
            if !is_const && self.frame.const_depth > 0 {
                return Err(Stop::FalsePromise(
                    "calls a function that reads memory, and so breaks the promise 'const'",
                ));
            }
            let memory = if is_const { 0 } else { self.calls + 1 };
            self.answer_by_operands(inst, target, memory.into(), &passed);
            return Ok(());
        }
        self.event(Action::Call(target), &passed)?;
        if flags.contains(FunctionFlags::NO_RETURN) {
            return Err(Stop::Finished);
        }
        let is_allocation = flags.contains(FunctionFlags::MALLOC) && func.op(inst).ty == Type::I64;
        if is_allocation && self.is_old() {
            let fails = self.chooser.happens(ALLOCATIONS_PER_FAILURE);
            let address = if fails { 0 } else { self.chooser.new_object(Kind::Fresh) };
            self.note_input(result_place(target, self.time as u64, 0, 0), Type::I64, address.into());
        }
        self.answer(inst, target, self.time as u64);
        Ok(())
    }

    /// Notes that the old run makes a call whose meaning the pass may have known, though the interpreter does not.
    pub(super) fn note_if_replaced(&mut self, call: Inst) {
        if self.is_old() && self.frame.func.view.symbol == self.setup.root {
            self.trace.makes_rewritten_call |= self.setup.changes.rewritten_calls.contains(&call);
        }
    }

    /// Takes an instruction's results from the inputs.
    fn answer(&mut self, inst: Inst, callee: u64, key: u64) {
        for (result, index) in self.frame.func.results(inst).zip(0..) {
            let parts = self.input(result, |part| result_place(callee, key, index, part));
            self.set(result, parts);
        }
    }

    /// Gives the results of some function of the operands, and of `context`.
    pub(super) fn answer_by_operands(&mut self, inst: Inst, callee: u64, context: u64, operands: &Values) {
        let words = || operands.iter().flat_map(|(_, parts)| parts);
        if !words().all(|word| word.is_known()) {
            let func = self.frame.func;
            for result in func.results(inst) {
                self.set(result, part_sizes(func.ty(result)).map(|size| Word::anything(8 * size)).collect());
            }
            return;
        }
        // The two runs agree on where an address points in a local object, but not on the object's number.
        let portable = |half: u64| match Region::at(half) {
            Some((Region { kind: Kind::Local, .. }, offset)) => offset as u64,
            _ => half,
        };
        let halves = words().flat_map(|word| [word.bits as u64, (word.bits >> 64) as u64]);
        self.answer(inst, callee, halves.map(portable).fold(mix(callee, context), mix));
    }

    pub(super) fn unspecified_parts(&self, ty: Type) -> Parts {
        part_sizes(ty).map(|_| self.unspecified(ty)).collect()
    }

    /// An atomic access, or anything else at which the outside may read and write memory.
    pub(super) fn synchronize(&mut self, inst: Inst) -> Step {
        let func = self.frame.func;
        let (op, operands) = (func.op(inst), self.values(func.args(inst)));
        let address = op.opcode.address_index().map(|index| operands[index].1[0].bits as u64);
        if !address.is_some_and(|address| self.is_in_added_data(address)) {
            self.event(Action::Operation(Op { imm: 0, ..op }), &operands)?;
        }
        self.answer(inst, 0, self.time as u64);
        Ok(())
    }

    fn assembly(&mut self, inst: Inst, asm: Asm) -> Step {
        let func = self.frame.func;
        let (statement, operands) = (&func.asms[asm], self.values(func.args(inst)));
        let identity = identity(statement);
        if !statement.has_effects() {
            self.answer_by_operands(inst, 0, identity, &operands);
            return Ok(());
        }
        self.event(Action::Assembly { identity, touches_memory: statement.touches_memory() }, &operands)?;
        self.answer(inst, 0, self.time as u64);
        if let Some(label) = func.results(inst).next_back().filter(|_| !statement.labels.is_empty()) {
            self.set_word(label, Word::known(self.word(label).bits % (statement.labels.len() as u128 + 1)));
        }
        Ok(())
    }
}

fn result_place(callee: u64, key: u64, index: u32, part: u32) -> Place {
    Place::Result { callee, key: mix(key, u64::from(index) << 32 | u64::from(part)) }
}

fn identity(statement: &ir::InlineAsm) -> u64 {
    let constraints = statement.operands.iter().flat_map(|operand| operand.constraint.bytes());
    statement.template.bytes().chain(constraints).map(u64::from).fold(0, mix)
}
