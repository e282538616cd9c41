//! Statements.

use std::fmt::Write;
use std::rc::Rc;

use super::place::Reference;
use super::{Binding, Frame, Translator};
use crate::compiler::emit::conversion;
use crate::compiler::ir::{self, Expr, Function, Header, Loop, Printed, Statement, Type};
use crate::compiler::opt::ssa::{Arithmetic, Fault, Kind, Label, Op, Origin, Site, Ty, Value, array_of, element_wise};
use crate::compiler::opt::{Result, Unsupported};

impl Translator<'_> {
    pub(super) fn statements(&mut self, frame: &mut Frame, statements: &'static [Statement]) -> Result<()> {
        statements
            .iter()
            .try_for_each(|statement| if self.new.has_ended() { Ok(()) } else { self.statement(frame, statement) })
    }

    fn statement(&mut self, frame: &mut Frame, statement: &'static Statement) -> Result<()> {
        let f = frame.function;
        match *statement {
            Statement::Line(line) if frame.is_users() => self.new.line = Site { function: f, line },
            Statement::Line(_) => {}
            Statement::Let { name, ty, value: Some(ref value), changes } => {
                let leaves = self.convert(frame, value, f.ty(ty))?;
                self.bind(frame, name, f.ty(ty), leaves, changes);
            }
            Statement::Let { name, ty, value: None, .. } => self.declare(frame, name, f.ty(ty)),
            Statement::Hold(name, ref place, usage) => {
                let place = self.reference(frame, f.place(place, 0), f.may_write(usage))?;
                frame.variables.insert(name, Binding::Memory(place));
            }
            Statement::Static(name, ty) => {
                let at = self.new.allocate("", f.ty(ty), Origin::Static);
                frame.variables.insert(name, Binding::Memory(self.reference_to(at, f.ty(ty))));
            }
            Statement::Local { .. } => self.local(frame, statement)?,
            Statement::Fill(name, ty, ref element) => self.fill(frame, name, f.ty(ty), element)?,
            Statement::DeclareCopy(early) => {
                f.copy_type(early).into_iter().for_each(|ty| self.declare(frame, early.name, ty))
            }
            Statement::TakeCopy(early) => self.take_copy(frame, early)?,
            Statement::Assign(ref place, ref value) => {
                let leaves = self.convert(frame, value, f.type_of(place))?;
                let to = self.assigned(frame, place)?;
                self.store(to, f.type_of(place), &leaves);
            }
            Statement::Update { ref place, ty, operator, ref value, line } => {
                self.update(frame, place, f.ty(ty), f.callee(operator), value, line)?;
            }
            Statement::Effect(ref expr) => drop(self.value(frame, expr)?),
            Statement::Ordered(order, first, second) => {
                let lists = if f.ty(order).id == Type::UNIT.id { [second, first] } else { [first, second] };
                lists.into_iter().try_for_each(|list| self.statements(frame, list))?;
            }
            Statement::Barrier => drop(self.new.emit(Kind::Barrier, &[], &[])),
            Statement::Panic(message, line) => {
                let nothing = self.usize(0);
                self.new.fail(Fault { site: frame.site(line), message }, [nothing; 2]);
            }
            Statement::Print(parts) => self.print(frame, parts)?,
            Statement::If { ref condition, then, otherwise, vote } => {
                self.branch(frame, condition, then, otherwise, vote)?
            }
            Statement::Loop(repeat) => self.repeat(frame, repeat)?,
            Statement::Block(label, body) => {
                let end = self.new.open_block();
                frame.labels.push((label, end, None));
                self.statements(frame, body)?;
                frame.labels.pop();
                self.close(end);
            }
            Statement::Break(wanted) | Statement::Continue(wanted) => {
                let (_, end, next) = *frame.labels.iter().rfind(|(label, ..)| *label == wanted).expect("an open label");
                self.new.jump(next.filter(|_| matches!(statement, Statement::Continue(_))).unwrap_or(end), &[]);
            }
            Statement::Return(ref value) => {
                if let Some(value) = value {
                    let leaves = self.convert(frame, value, f.result())?;
                    let result = *frame.result.get_or_insert_with(|| self.variable("", f.result()));
                    self.store(result, f.result(), &leaves);
                }
                self.new.jump(frame.exit, &[]);
            }
        }
        Ok(())
    }

    /// Ends a block that has no results.
    fn close(&mut self, block: Label) {
        self.new.jump(block, &[]);
        self.new.close_block();
    }

    fn declare(&mut self, frame: &mut Frame, name: &'static str, ty: &'static Type) {
        let place = self.variable(frame.shown(name), ty);
        // A pattern's flag is only ever set, so it relies on this. A large array is always assigned before it is read.
        if !self.new.kernel.shapes.has_large_array(ty) {
            let zero = self.zero(ty);
            self.store(place, ty, &zero);
        }
        frame.variables.insert(name, Binding::Memory(place));
    }

    fn assigned(&mut self, frame: &mut Frame, place: &Expr) -> Result<Reference> {
        let place = frame.function.place(place, 0);
        match (place.derefs, place.expr) {
            (0, Expr::Variable(name, _)) => match frame.variables.get(name) {
                Some(Binding::Memory(variable)) => Ok(*variable),
                _ => Err(Unsupported("a variable that never changes is assigned")),
            },
            _ => self.reference(frame, place, true),
        }
    }

    fn local(&mut self, frame: &mut Frame, statement: &Statement) -> Result<()> {
        let Statement::Local { name, reference, live, slice, repeats } = *statement else { unreachable!() };
        let (f, ty) = (frame.function, frame.function.ty(reference).deref(1));
        let (ty, start) = match slice.map(|number| self.local_slices.places[number]) {
            Some((start, capacity)) => (array_of(ty.element(), capacity), start),
            None => {
                let (start, end) = ir::Layout::in_local_memory(ty, f.local_bytes_of(live, frame.local_floor));
                self.local_top = self.local_top.max(end);
                // Tiles can need other gaps in this order than in that of `emit`.
                if self.local_slices.bytes > 0 && end > self.program.local_bytes {
                    return Err(Unsupported("local memory would reach into the slices"));
                }
                (ty, start)
            }
        };
        // A helper that has returned may have had these bytes.
        let is_reused = |(function, ..): &(u64, &str, usize)| *function != f.id;
        let repeats = repeats || self.local_memory.keys().any(is_reused);
        let allocate = || self.new.allocate(frame.shown(name), ty, Origin::Local(start));
        let at = *self.local_memory.entry((f.id, name, start)).or_insert_with(allocate);
        if repeats {
            self.new.emit(Kind::Barrier, &[], &[]);
        }
        self.new.emit(Kind::ClearLocal, &[at.base, at.offset], &[]);
        self.new.emit(Kind::Barrier, &[], &[]);
        frame.variables.insert(name, Binding::Value(self.reference_to(at, ty).leaves()));
        Ok(())
    }

    fn fill(&mut self, frame: &mut Frame, name: &'static str, ty: &'static Type, element: &Expr) -> Result<()> {
        let value = self.convert(frame, element, ty.element())?;
        let Some(&Binding::Memory(array)) = frame.variables.get(name) else {
            return Err(Unsupported("an array is filled before it is declared"));
        };
        let len = ty.fixed_len().unwrap_or(0);
        if self.new.kernel.shapes.leaves(ty).iter().all(|leaf| leaf.large_array.is_none()) {
            self.store(array, ty, &value.repeat(if value.is_empty() { 0 } else { len }));
            return Ok(());
        }
        let (first, len) = (self.usize(0), self.usize(len));
        self.count(first, len, false, element_wise(ty), |this, index, _| {
            this.store_element(array, ty, index, &value);
            Ok(())
        })
    }

    /// A scalar's operator returns the new value; a user's `add_assign` changes the place itself.
    fn update(
        &mut self,
        frame: &mut Frame,
        place: &Expr,
        ty: &'static Type,
        operator: &'static Function,
        value: &Expr,
        line: u32,
    ) -> Result<()> {
        if let ir::Kind::Reference { .. } = operator.parameter(0).kind {
            return self.call(frame, operator, None, &[*place, *value], line).map(drop);
        }
        // For numbers Rust evaluates the right side first, which shows if both sides fault.
        let value = self.convert(frame, value, operator.parameter(1))?;
        let to = self.assigned(frame, place)?;
        let operands = vec![self.load(to, ty), value];
        let result = self.apply(operator, None, operands, frame.site(line))?;
        self.store(to, ty, &result);
        Ok(())
    }

    fn print(&mut self, frame: &mut Frame, parts: &[Printed]) -> Result<()> {
        let (mut format, mut types, mut values) = (String::new(), Vec::new(), Vec::new());
        for part in parts {
            match part {
                Printed::Text(text) => format += text,
                Printed::Value(value, digits) => {
                    let ty = frame.function.type_of(value).peeled();
                    match digits {
                        Some(digits) => write!(format, "%.{digits}f").expect("a String takes any text"),
                        None => format += conversion(ty).0,
                    }
                    types.push(ty);
                    values.extend(self.read(frame, frame.function.peeled(value))?);
                }
            }
        }
        self.new.emit(Kind::Print(Rc::new((format, types))), &values, &[]);
        Ok(())
    }

    /// Leaves `target` unless the condition holds, in the whole group if there is a `vote`.
    fn leave_unless(&mut self, frame: &mut Frame, condition: &Expr, vote: Option<u32>, target: Label) -> Result<()> {
        let Some(line) = vote else { return self.jump_if(frame, condition, false, target) };
        let holds = self.condition(frame, condition)?;
        self.leave_unless_agreed(Kind::Vote(frame.site(line)), holds, target);
        Ok(())
    }

    fn leave_unless_agreed(&mut self, vote: Kind, subject: Value, target: Label) {
        let agreed = self.new.vote(vote, subject);
        self.new.jump_unless(agreed, target);
    }

    fn branch(
        &mut self,
        frame: &mut Frame,
        condition: &Expr,
        then: &'static [Statement],
        otherwise: &'static [Statement],
        vote: Option<u32>,
    ) -> Result<()> {
        let (end, skip) = (self.new.open_block(), self.new.open_block());
        self.leave_unless(frame, condition, vote, skip)?;
        self.statements(frame, then)?;
        self.new.jump(if otherwise.is_empty() { skip } else { end }, &[]);
        self.new.close_block();
        self.statements(frame, otherwise)?;
        self.close(end);
        Ok(())
    }

    fn repeat(&mut self, frame: &mut Frame, repeat: &'static Loop) -> Result<()> {
        let pass = |this: &mut Self, frame: &mut Frame, exit| {
            let next = this.new.open_block();
            frame.labels.push((repeat.label, exit, Some(next)));
            this.statements(frame, repeat.body)?;
            frame.labels.pop();
            this.close(next);
            Ok(())
        };
        let line = self.new.line;
        let exit = self.new.open_block();
        match repeat.header {
            Header::While(ref condition) => {
                let (again, _) = self.new.open_loop(&[], repeat.unroll);
                self.leave_unless(frame, condition, repeat.vote, exit)?;
                pass(self, frame, exit)?;
                self.new.line = line;
                self.new.jump(again, &[]);
                self.new.close_loop();
            }
            Header::Count { counter, ty, ref start, ref end, inclusive } => {
                let ty = frame.function.ty(ty);
                let (start, end) = (self.convert(frame, start, ty)?[0], self.convert(frame, end, ty)?[0]);
                if let Some(line) = repeat.vote {
                    let passes = self.passes(start, end, inclusive);
                    self.leave_unless_agreed(Kind::VoteOnCount(frame.site(line)), passes, exit);
                }
                self.count(start, end, inclusive, repeat.unroll, |this, index, exit| {
                    this.bind(frame, counter, ty, vec![index], false);
                    pass(this, frame, exit)
                })?;
            }
        }
        self.close(exit);
        Ok(())
    }

    fn passes(&mut self, start: Value, end: Value, inclusive: bool) -> Value {
        let has_any = if inclusive { self.new.at_most(start, end) } else { self.new.less(start, end) };
        let [start, end] = [start, end].map(|bound| self.new.cast(Ty::U64, bound));
        let distance = self.new.binary(Op::Sub, end, start);
        let (passes, none) = (self.new.plus(distance, inclusive.into()), self.usize(0));
        self.new.select(has_any, passes, none)
    }

    /// A counted loop. `body` gets the counter, and the label that leaves the loop.
    fn count(
        &mut self,
        start: Value,
        end: Value,
        inclusive: bool,
        unroll: Option<ir::Unroll>,
        body: impl FnOnce(&mut Self, Value, Label) -> Result<()>,
    ) -> Result<()> {
        if self.new.has_ended() {
            return Ok(());
        }
        let (line, exit) = (self.new.line, self.new.open_block());
        let (again, parameters) = self.new.open_loop(&[start], unroll);
        let counter = parameters[0];
        let is_done = if inclusive { self.new.less(end, counter) } else { self.new.at_most(end, counter) };
        self.new.jump_if(is_done, exit, &[]);
        body(self, counter, exit)?;
        self.new.line = line;
        let ty = self.new.ty(counter);
        // An inclusive range may end at its type's greatest value. The bounds usually rule that out.
        if inclusive && self.new.kernel.code.number(end).is_none_or(|end| end == ty.max()) {
            let one = self.new.integer(ty, 1);
            let is_last = self.new.pure(Op::Overflows(Arithmetic::Add), Ty::BOOL, &[counter, one]);
            self.new.jump_if(is_last, exit, &[]);
        }
        let next = self.new.plus(counter, 1);
        self.new.jump(again, &[next]);
        self.new.close_loop();
        self.new.close_block();
        Ok(())
    }
}
