//! Calls. Most are inlined. The rest go to the C that `emit` prints for the callee.

use std::rc::Rc;

use super::place::Reference;
use super::{Binding, Frame, Leaves, Translator};
use crate::compiler::ir::{self, Body, Expr, Function, Intrinsic, Statement, Type};
use crate::compiler::opt::ssa::{Call, Callee, Kind, Op, Site, Ty};
use crate::compiler::opt::{Result, Unsupported};

impl Translator<'_> {
    pub(super) fn call(
        &mut self,
        frame: &mut Frame,
        callee: &'static Function,
        captures: Option<Reference>,
        arguments: &[Expr],
        line: u32,
    ) -> Result<Leaves> {
        let values =
            arguments.iter().enumerate().map(|(at, argument)| self.convert(frame, argument, callee.parameter(at)));
        let values = values.collect::<Result<_>>()?;
        self.apply(callee, captures, values, frame.site(line))
    }

    pub(super) fn apply(
        &mut self,
        callee: &'static Function,
        captures: Option<Reference>,
        arguments: Vec<Leaves>,
        site: Site,
    ) -> Result<Leaves> {
        match callee.template().body {
            _ if self.new.has_ended() => Ok(self.undefined(callee.result())),
            Body::Operator(operator) => {
                let ty = Ty::of(callee.result()).ok_or(Unsupported("an operator's result is no number"))?;
                Ok(vec![self.operator(operator, ty, &arguments.concat())])
            }
            Body::Intrinsic(intrinsic, _) => self.intrinsic(intrinsic, callee, arguments, site),
            Body::Statements(statements) if !self.outlined.contains(&callee.id) => {
                self.inline(callee, statements, captures, arguments, site)
            }
            _ => self.call_in_c(Intrinsic::Faulting, callee, &arguments, site),
        }
    }

    fn inline(
        &mut self,
        callee: &'static Function,
        statements: &'static [Statement],
        captures: Option<Reference>,
        arguments: Vec<Leaves>,
        site: Site,
    ) -> Result<Leaves> {
        let line = self.new.line;
        let mut frame = self.open_frame(callee, site);
        frame.variables.extend(captures.map(|captures| ("cl_closure", Binding::Memory(captures))));
        for (parameter, leaves) in callee.template().parameters.iter().zip(arguments) {
            self.bind(&mut frame, parameter.name, callee.ty(parameter.ty), leaves, parameter.changes);
        }
        let (statements, tail) = match statements {
            [rest @ .., Statement::Return(Some(tail))] => (rest, Some(tail)),
            _ => (statements, None),
        };
        self.statements(&mut frame, statements)?;
        let tail = tail.filter(|_| !self.new.has_ended());
        let value = tail.map(|tail| self.convert(&mut frame, tail, callee.result())).transpose()?;
        if let (Some(result), Some(value)) = (frame.result, &value) {
            self.store(result, callee.result(), value);
        }
        self.new.jump(frame.exit, &[]);
        self.new.close_block();
        (self.new.line, self.local_top) = (line, frame.local_floor);
        Ok(match (frame.result, value) {
            (Some(result), _) => self.load(result, callee.result()),
            (None, Some(value)) => value,
            (None, None) => self.undefined(callee.result()),
        })
    }

    /// `effects` is one of the intrinsics that stay calls.
    pub(super) fn call_in_c(
        &mut self,
        effects: Intrinsic,
        function: &'static Function,
        arguments: &[Leaves],
        site: Site,
    ) -> Result<Leaves> {
        let shapes = &self.new.kernel.shapes;
        if !super::outline::can_be_called(function, shapes) {
            return Err(Unsupported("a function in C takes a reference to a reference, or returns one"));
        }
        let types = Vec::from_iter((0..arguments.len()).map(|at| function.parameter(at)));
        let operands = arguments.concat();
        if let (Intrinsic::Pure, Some(ty), 1..=3) = (effects, Ty::of(function.result()), operands.len())
            && types.iter().all(|ty| Ty::of(ty).is_some())
        {
            return Ok(vec![self.new.pure(Op::Apply(Callee(function)), ty, &operands)]);
        }
        let (mut operands, mut references, mut targets) = (Vec::new(), Vec::new(), Vec::new());
        for (ty, leaves) in types.iter().zip(arguments) {
            if self.has_large_array(ty) {
                // It is read from a variable.
                references.push(operands.len());
                targets.push(*ty);
                operands.extend(self.spill("", ty, leaves).leaves());
                continue;
            }
            let shape = self.new.kernel.shapes.leaves(ty);
            references.extend((0..shape.len()).filter(|at| shape[*at].ty == Ty::BASE).map(|at| operands.len() + at));
            targets.extend(shape.iter().filter_map(|leaf| leaf.target));
            operands.extend(leaves);
        }
        // A result of that kind is written to a variable, whose reference comes last.
        let output = self.has_large_array(function.result()).then(|| self.variable("", function.result()));
        references.extend(output.map(|_| operands.len()));
        targets.extend(output.map(|_| function.result()));
        operands.extend(output.into_iter().flat_map(Reference::leaves));
        let is_users = !matches!(function.template().body, Body::Intrinsic(..));
        let call = Call {
            function,
            site,
            has_effects: effects != Intrinsic::Pure || !references.is_empty(),
            may_fault: effects == Intrinsic::Faulting,
            is_collective: matches!(effects, Intrinsic::Collective | Intrinsic::LaggingBarrier)
                || is_users && types.iter().any(|ty| is_group(ty)),
            references,
            targets,
            guarded: Vec::new(),
        };
        let results = self.new.kernel.shapes.leaves(if output.is_some() { Type::UNIT } else { function.result() });
        let results =
            self.new.emit(Kind::Call(Rc::new(call)), &operands, &Vec::from_iter(results.iter().map(|leaf| leaf.ty)));
        Ok(output.map_or(results, |output| self.load(output, function.result())))
    }

    fn has_large_array(&self, ty: &'static Type) -> bool {
        self.new.kernel.shapes.has_large_array(ty)
    }
}

pub(super) fn is_group(ty: &'static Type) -> bool {
    let ty = ty.peeled();
    ty.name == Type::GROUP && matches!(ty.kind, ir::Kind::Struct([]))
}
