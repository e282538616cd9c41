//! Patterns.

use super::types::Type;
use super::{Access, Generator, Scope};

impl Generator {
    /// Binds some of `names`.
    pub(super) fn irrefutable(
        &mut self,
        ty: &Type,
        names: &mut dyn Iterator<Item = &'static str>,
        scope: &mut Scope,
    ) -> String {
        let take_apart = self.one_in(3);
        let mut part = |ty| self.irrefutable(ty, names, scope);
        match ty {
            Type::Two("", parts) if take_apart => format!("({}, {})", part(&parts[0]), part(&parts[1])),
            Type::Two("Pair", parts) if take_apart => format!("Pair {{ right: {}, .. }}", part(&parts[1])),
            Type::Array(element, 2..) if take_apart => format!("[{}, .., {}]", part(element), part(element)),
            _ => {
                let name = names.next().expect("there are more names than a pattern has parts");
                scope.bind(name, ty, Access::Write);
                format!("mut {name}")
            }
        }
    }

    /// Binds nothing.
    pub(super) fn refutable(&mut self, ty: &Type) -> String {
        match ty {
            _ if self.one_in(6) => "_".to_owned(),
            Type::Integer(_) => self
                .pick(&["0", "(1 | 3 | 5)", "2..=6", "(4..)", "(..3)", "#::MAX", "#::MIN..=1"])
                .replace('#', &ty.to_string()),
            Type::Float(_) => self.pick(&["0.0", "-1.5..=3.0", "(2.0..)"]).to_owned(),
            Type::Bool | Type::Level => self.literal(ty),
            Type::Option(_) if self.one_in(3) => "None".to_owned(),
            Type::Option(value) => format!("Some({})", self.refutable(value)),
            Type::Array(element, _) if self.one_in(2) => format!("[.., {}]", self.refutable(element)),
            Type::Array(element, _) => format!("[{}, ..]", self.refutable(element)),
            Type::Two(name, parts) => {
                let [a, b] = [&parts[0], &parts[1]].map(|part| self.refutable(part));
                match *name {
                    "" => format!("({a}, {b})"),
                    "Pair" => format!("Pair {{ left: {a}, right: {b} }}"),
                    _ if self.one_in(2) => format!("(Choice::Neither | Choice::One({a}))"),
                    _ => format!("Choice::Both {{ second: {b}, .. }}"),
                }
            }
        }
    }
}
