//! Statements.

use super::types::Type;
use super::{Access, Generator, NAMES, Scope, forms};

impl Generator {
    /// Adds the variables that it declares to `scope`.
    pub(super) fn statement(&mut self, scope: &mut Scope) -> String {
        let places = scope.places(Access::Write);
        let text = match self.rng.u32(..20) {
            0..2 if scope.depth > 1 => self.any_of(forms::CONTROL, &Type::Bool, scope),
            2..4 if scope.depth > 1 => self.repeat(scope),
            4 | 5 if scope.depth > 0 => self.jump(scope),
            6..14 if !places.is_empty() => {
                let (name, path, ty) = self.pick(&places);
                self.change(&name, &path, &ty, scope)
            }
            _ => self.declaration(scope),
        };
        text + "\n"
    }

    fn declaration(&mut self, scope: &mut Scope) -> String {
        let ty = self.any_type(2);
        let value = self.expr(&ty, scope);
        let mut names = NAMES;
        self.rng.shuffle(&mut names);
        format!("let {}: {ty} = {value};", self.irrefutable(&ty, &mut names.into_iter(), scope))
    }

    fn change(&mut self, name: &str, path: &str, ty: &Type, scope: &Scope) -> String {
        let forms = match ty {
            _ if scope.depth == 0 || self.one_in(2) => forms::CHANGE_ANY,
            Type::Integer(_) => forms::CHANGE_INTEGER,
            Type::Float(_) => forms::CHANGE_FLOAT,
            Type::Option(_) => forms::CHANGE_OPTION,
            Type::Array(..) => forms::CHANGE_ARRAY,
            _ => forms::CHANGE_ANY,
        };
        let form = self.pick(forms);
        let inner = if form.contains("@@") { scope.clone().without(name) } else { scope.clone() };
        let place = self.indexed(name, path, &inner);
        self.expand(&form.replace("@@", "@").replace('@', "§"), ty, &inner).replacen('§', &place, 1)
    }

    fn repeat(&mut self, scope: &Scope) -> String {
        let (label, form) = (format!("'{}", self.fresh("l")), self.pick(forms::LOOP));
        let inner = Scope { next_loop: Some(label.clone()), ..scope.clone() };
        self.expand(&form.replace("'@", &label), &Type::Bool, &inner)
    }

    fn jump(&mut self, scope: &Scope) -> String {
        let (inner, keyword) = (scope.deeper(), self.pick(&["break", "continue"]));
        let jump = match &scope.loops[..] {
            [] if self.one_in(6) => "unreachable!()".to_owned(),
            [] => format!("return {}", self.expr(&scope.result, &inner)),
            labels => format!("{keyword} {}", self.pick(labels)),
        };
        format!("if {} && {} {{ {jump}; }}", self.expr(&Type::Bool, &inner), self.expr(&Type::Bool, &inner.deeper()))
    }
}
