//! Closures and helpers.

use std::mem;

use super::Generator;
use super::number::{Int, Interval};
use super::scope::{Function, Level, Scope};
use super::sequence::Sequence;

/// Lines of cheap arithmetic in a big helper, which the optimiser should keep as a function.
const BIG_HELPER_LINES: u32 = 60;
const BIG_HELPER_CALLS: u32 = 3;

impl Generator {
    /// Declares a closure or a helper that computes an index, perhaps from a slice, and uses it.
    pub(super) fn function(&mut self, scope: &mut Scope) {
        let (name, is_closure) = (self.fresh("index"), self.rng.bool());
        let mut inner = if is_closure { scope.unchanging() } else { scope.of_helper() };
        let moves = is_closure && self.rng.bool();
        // A `&mut` that moved into the closure would be gone.
        inner.sequences.retain(|sequence| !moves || sequence.is_array);
        let (mut declarations, mut start) = (Vec::new(), format!("{name}("));
        let mut level = if is_closure { Level::Item } else { Level::Launch };
        let slice = self.one_in(3).then(|| {
            let sequence = self.any_sequence(&scope.unchanging());
            let slice = sequence.part(self.fresh("slice"), sequence.len);
            declarations.push(format!("{slice}: &[{}]", slice.element));
            start += &format!("&{sequence}[..], ");
            level = Level::Item;
            inner.sequences.push(slice.clone());
            slice
        });
        let (arguments, parameters) = self.integer_parameters(scope, &mut inner);
        declarations.extend(parameters.iter().map(|parameter| format!("{parameter}: {}", parameter.ty)));
        let mut result = self.grown(parameters[0].clone(), &inner, 3);
        if let Some(slice) = slice {
            result = self.load(&slice, result, &inner);
        }
        let declarations = declarations.join(", ");
        if is_closure {
            let capture = if moves { "move " } else { "" };
            self.body.line(format!("let {name} = {capture}|{declarations}| {result};"));
        } else {
            self.items.line(format!("‹#[cl_fn] ›fn {name}({declarations}) -> {} {{ {} }}", result.ty, result.bare()));
        }
        let function = Function { start, parameters, result, level };
        let value = self.call(&function, arguments[0].clone(), scope);
        self.read_from(value, scope);
        scope.functions.push(function);
    }

    /// The arguments of a first call, and parameters for them, which it adds to `inner`.
    fn integer_parameters(&mut self, scope: &Scope, inner: &mut Scope) -> (Vec<Int>, Vec<Int>) {
        let arguments = Vec::from_iter((0..self.rng.u32(1..4)).map(|_| self.leaf(scope)));
        let parameters =
            Vec::from_iter(arguments.iter().map(|argument| Int { text: self.fresh("p"), ..argument.clone() }));
        parameters.iter().for_each(|parameter| inner.bind(parameter.clone(), Level::Item));
        (arguments, parameters)
    }

    pub(super) fn call(&mut self, function: &Function, first: Int, scope: &Scope) -> Int {
        let mut values = vec![first];
        values.extend(function.parameters[1..].iter().map(|_| self.leaf(scope)));
        let arguments = self.arguments(&function.parameters, values, scope);
        Int { text: format!("{}{arguments})", function.start), ..function.result.clone() }
    }

    /// Brings each value into its parameter's interval.
    fn arguments(&mut self, parameters: &[Int], values: Vec<Int>, scope: &Scope) -> String {
        let arguments = parameters.iter().zip(values).map(|(parameter, value)| {
            let (value, Interval { lo, hi }) = (value.cast(parameter.ty), parameter.usual);
            let argument = match parameter.usual {
                usual if usual.holds(value.usual) => value,
                usual if usual.is_point() || lo < 0 || hi > i64::MAX.into() => self.exactly(hi, parameter.ty, scope),
                usual => self.within(value, usual, scope).cast(parameter.ty),
            };
            argument.bare().to_owned()
        });
        Vec::from_iter(arguments).join(", ")
    }

    pub(super) fn helper(&mut self, scope: &Scope) {
        let sequence = self.any_sequence(scope);
        self.helper_on(&sequence, scope);
    }

    /// Writes a helper of ordinary statements that takes the sequence in one of five ways, and calls it.
    pub(super) fn helper_on(&mut self, sequence: &Sequence, scope: &Scope) {
        let mut own = sequence.part(self.fresh("given"), sequence.len);
        let (slice, array) = (format!("[{}]", own.element), own.array_type());
        let (declaration, passed);
        (declaration, passed, own.is_writable, own.is_array) = match self.rng.u32(..6) {
            0 | 1 if sequence.is_array => (format!("mut {own}: {array}"), format!("{sequence}"), true, true),
            2 if sequence.is_array && sequence.is_writable => {
                (format!("{own}: &mut {array}"), format!("&mut {sequence}"), true, false)
            }
            2 if sequence.is_array => (format!("{own}: &{array}"), format!("&{sequence}"), false, false),
            0 | 3 | 4 if sequence.is_writable => {
                (format!("{own}: &mut {slice}"), format!("&mut {sequence}[..]"), true, false)
            }
            _ => (format!("{own}: &{slice}"), format!("&{sequence}[..]"), false, false),
        };
        let is_big = scope.passes == 1 && self.one_in(12);
        let mut inner = scope.of_helper();
        let (mut values, parameters) = self.integer_parameters(scope, &mut inner);
        let declarations = String::from_iter(parameters.iter().map(|int| format!("{int}: {}, ", int.ty)));
        let name = self.define_helper(&format!("{declarations}{declaration}"), false, |generator| {
            generator.use_slice(&own, inner);
            for shift in (1..=BIG_HELPER_LINES).filter(|_| is_big) {
                generator.body.line(format!("acc ^= acc.wrapping_mul({}) >> {shift};", 2 * shift + 1));
            }
        });
        for _ in 0..if is_big { BIG_HELPER_CALLS } else { self.rng.u32(1..3) } {
            let arguments = self.arguments(&parameters, values, scope);
            self.body.line(format!("acc = {name}(acc, {arguments}, {passed});"));
            values = parameters.iter().map(|_| self.leaf(scope)).collect();
        }
        if own.is_writable {
            self.read(sequence, scope);
        }
    }

    /// Returns the name of a new helper that takes `acc` and these parameters, and returns `acc`.
    pub(super) fn define_helper(
        &mut self,
        parameters: &str,
        has_barriers: bool,
        body: impl FnOnce(&mut Self),
    ) -> String {
        let (name, caller) = (self.fresh("helper"), mem::take(&mut self.body));
        self.body.line("‹#[cl_fn]›");
        self.body.open(format!(
            "{}fn {name}(mut acc: u64, {parameters}) -> u64",
            if has_barriers { "«async »" } else { "" }
        ));
        body(self);
        self.body.line("acc");
        self.body.close();
        self.items.append(mem::replace(&mut self.body, caller));
        name
    }
}
