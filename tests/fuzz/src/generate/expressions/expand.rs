//! Expressions, by filling in the holes of [`forms`].

use super::types::Type;
use super::{Access, Generator, NAMES, Scope, forms};

/// The types that the letters of one form stand for.
struct Letters([(&'static str, Type); 6]);

impl Generator {
    /// It binds as tightly as a name does.
    pub(super) fn expr(&mut self, ty: &Type, scope: &Scope) -> String {
        if scope.depth == 0 || self.one_in(4) {
            return self.leaf(ty, scope);
        }
        let own = match ty {
            Type::Integer(_) => forms::INTEGER,
            Type::Float(_) => forms::FLOAT,
            Type::Bool => forms::BOOL,
            Type::Level => forms::LEVEL,
            Type::Option(value) if matches!(**value, Type::Integer(_)) && self.one_in(2) => forms::OPTIONAL_INTEGER,
            Type::Option(_) => forms::OPTION,
            Type::Array(..) => forms::ARRAY,
            Type::Two("Pair", _) => forms::PAIR,
            Type::Two(..) => forms::ANY,
        };
        let text = match self.rng.u32(..16) {
            0 | 1 => {
                let mut inner = scope.deeper();
                format!("{{\n{}{}\n}}", self.statement(&mut inner), self.expr(ty, &inner))
            }
            2 => self.call(ty, scope),
            3..6 => self.any_of(forms::ANY, ty, scope),
            _ => self.any_of(own, ty, scope),
        };
        format!("({text})")
    }

    fn leaf(&mut self, ty: &Type, scope: &Scope) -> String {
        let places = Vec::from_iter(scope.places(Access::Read).into_iter().filter(|place| place.2 == *ty));
        if !places.is_empty() && !self.one_in(5) {
            let (name, path, _) = self.pick(&places);
            // A copy, so that no pattern or borrow around it holds on to the variable.
            return format!("({{ {} }})", self.indexed(&name, &path, scope));
        }
        if ty.has_known_layout() && self.one_in(8) {
            let (name, value) = (self.fresh("TABLE"), self.literal(ty));
            self.items += &format!("const {name}: {ty} = {value};\n");
            return name;
        }
        let numbers = scope
            .visible(Access::Read)
            .into_iter()
            .filter(|variable| matches!(variable.ty, Type::Integer(_) | Type::Float(_)));
        let numbers = Vec::from_iter(numbers.map(|variable| &variable.name));
        self.build(ty, &mut |generator, part| match part {
            _ if numbers.is_empty() || generator.one_in(3) => generator.literal(part),
            Type::Bool => format!("({} as u8 & 1 == 1)", generator.pick(&numbers)),
            _ => format!("({} as {part})", generator.pick(&numbers)),
        })
    }

    /// A place's text, with an expression for each index in its `path`.
    pub(super) fn indexed(&mut self, name: &str, path: &str, scope: &Scope) -> String {
        let (scope, mut parts) = (scope.deeper().deeper().without(name), path.split('#'));
        let start = format!("{name}{}", parts.next().unwrap_or_default());
        parts.fold(start, |text, rest| text + &self.expr(&Type::named("usize"), &scope) + rest)
    }

    /// Of a new helper, which takes one argument by value and one by each kind of reference.
    fn call(&mut self, result: &Type, scope: &Scope) -> String {
        let (name, [value, shared, changed]) = (self.fresh("helper"), [(); 3].map(|()| self.any_type(1)));
        let mut inner = Scope::new(result.clone(), scope.depth - 1);
        for (name, ty) in NAMES.iter().zip([&value, &shared, &changed]) {
            inner.bind(name, ty, if *name == "b" { Access::Read } else { Access::Write });
        }
        let tail = self.expr(result, &inner);
        self.items += &format!(
            "#[cl_fn]\nfn {name}(mut a: {value}, &b: &{shared}, out: &mut {changed}) -> {result} {{\n\
             let mut c = *out;\nlet result = {tail};\n*out = c;\nresult\n}}\n"
        );
        let scope = scope.deeper().deeper();
        format!(
            "{name}({}, &{}, &mut {{ {} }})",
            self.expr(&value, &scope),
            self.expr(&shared, &scope),
            self.expr(&changed, &scope)
        )
    }

    pub(super) fn any_of(&mut self, forms: &[&str], ty: &Type, scope: &Scope) -> String {
        let form = self.pick(forms).replace("'@", &format!("'{}", self.fresh("block")));
        self.expand(&form, ty, scope)
    }

    pub(super) fn expand(&mut self, form: &str, ty: &Type, scope: &Scope) -> String {
        let [a, b] = match ty {
            Type::Option(part) | Type::Array(part, _) => [(**part).clone(), Type::Bool],
            Type::Two(_, parts) => (**parts).clone(),
            _ => [Type::Bool, Type::Bool],
        };
        let (any, integer, float) = (self.any_type(1), self.integer_type(), self.float_type());
        let letters = Letters([("T", ty.clone()), ("U", any), ("I", integer), ("F", float), ("A", a), ("B", b)]);
        let form = letters
            .0
            .iter()
            .fold(form.to_owned(), |form, (letter, ty)| form.replace(&format!("‹{letter}›"), &ty.to_string()));
        match form.strip_prefix('&') {
            Some(form) => self.fill(form, &letters, &scope.deeper().read_only()),
            None => self.fill(&form, &letters, &scope.deeper()),
        }
    }

    fn fill(&mut self, form: &str, letters: &Letters, scope: &Scope) -> String {
        let (mut text, mut hole, mut depth) = (String::new(), String::new(), 0);
        for letter in form.chars() {
            depth -= usize::from(letter == '»');
            match (depth, letter) {
                (0, '«') => {}
                (0, '»') => text += &self.hole(&std::mem::take(&mut hole), letters, scope),
                (0, _) => text.push(letter),
                _ => hole.push(letter),
            }
            depth += usize::from(letter == '«');
        }
        text
    }

    fn hole(&mut self, hole: &str, letters: &Letters, scope: &Scope) -> String {
        if hole.contains('|') {
            let alternative = self.pick(&Vec::from_iter(hole.split('|')));
            return self.fill(alternative, letters, scope);
        }
        if hole == "small" {
            return format!("({} % 4)", self.expr(&Type::named("usize"), &Scope { next_loop: None, ..scope.deeper() }));
        }
        if let Some(name) = hole.strip_prefix("pattern ") {
            let ty = self.resolve(name, letters);
            return self.refutable(&ty);
        }
        let ((name, bindings), mut scope) = (hole.split_once(':').unwrap_or((hole, "")), scope.clone());
        for (variable, ty) in
            bindings.trim_start_matches(':').split(',').filter_map(|binding| binding.trim().split_once(' '))
        {
            scope.bind(variable, &self.resolve(ty, letters), Access::Read);
        }
        let next_loop = scope.next_loop.take();
        if name == "{}" {
            scope.loops.extend(next_loop);
            return format!("\n{}", String::from_iter((0..self.rng.u32(1..3)).map(|_| self.statement(&mut scope))));
        }
        let ty = self.resolve(name, letters);
        match bindings.as_bytes() {
            [b':', b':', ..] => self.expr(&ty, &scope.read_only()),
            [b':', ..] => self.expr(&ty, &scope.in_closure(&ty)),
            _ => self.expr(&ty, &scope),
        }
    }

    fn resolve(&mut self, name: &str, letters: &Letters) -> Type {
        match name.split_at(1) {
            ("[", element) => Type::Array(Box::new(self.resolve(element, letters)), self.rng.usize(1..5)),
            ("?", value) => Type::Option(Box::new(self.resolve(value, letters))),
            _ => letters
                .0
                .iter()
                .find(|(letter, _)| *letter == name)
                .map_or_else(|| Type::named(name), |(_, ty)| ty.clone()),
        }
    }
}

impl Scope {
    /// Each variable's name, with each path into it and the type there.
    pub(super) fn places(&self, access: Access) -> Vec<(String, String, Type)> {
        let variables = self.visible(access).into_iter();
        variables
            .flat_map(|variable| variable.ty.parts().into_iter().map(|(path, ty)| (variable.name.clone(), path, ty)))
            .collect()
    }
}
