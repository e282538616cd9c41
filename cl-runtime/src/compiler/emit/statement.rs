//! Statements as indented C.

use super::{Emitter, support};
use crate::compiler::ir::{
    Body, Expr, Form, Function, Header, Intrinsic, Kind, Label, Layout, Loop, Slot, Statement, Type, Unroll,
};

const INDENTS: [&str; 7] = [
    "    ",
    "        ",
    "            ",
    "                ",
    "                    ",
    "                        ",
    "                            ",
];

/// What encloses a statement.
#[derive(Clone, Copy)]
pub struct Nesting {
    depth: usize,
    /// The loop that `break` and `continue` mean in C.
    innermost: Option<Label>,
}

impl Nesting {
    pub const FUNCTION: Self = Self { depth: 0, innermost: None };

    const fn indent(self) -> &'static str {
        INDENTS[self.depth]
    }

    const fn deeper(self) -> Self {
        Self { depth: self.depth + (self.depth + 1 < INDENTS.len()) as usize, ..self }
    }
}

impl Emitter<'_> {
    /// Constant evaluation has only 128 frames, so a last `else`, of which a `match` has one for each arm, takes none.
    pub const fn statements(&mut self, f: &Function, mut rest: &[Statement], mut nesting: Nesting) {
        let (outer, mut open_elses) = (nesting, 0);
        while let [statement, tail @ ..] = rest {
            rest = tail;
            match *statement {
                Statement::Line(_) => {}
                Statement::DeclareCopy(early) => self.declare_copy(f, nesting.indent(), early),
                Statement::TakeCopy(early) => self.take_copy(f, nesting.indent(), early, ";\n"),
                Statement::Ordered(order, first, second) => {
                    let swapped = f.ty(order).id == Type::UNIT.id;
                    self.statements(f, if swapped { second } else { first }, nesting);
                    self.statements(f, if swapped { first } else { second }, nesting);
                }
                Statement::If { ref condition, then, otherwise, vote } => {
                    self.text.put(nesting.indent());
                    self.text.put("if (");
                    self.choice(f, condition, vote);
                    self.text.put(") {\n");
                    self.statements(f, then, nesting.deeper());
                    self.text.put(nesting.indent());
                    self.text.put(if otherwise.is_empty() { "}\n" } else { "} else {\n" });
                    if !otherwise.is_empty() && tail.is_empty() {
                        (rest, nesting, open_elses) = (otherwise, outer.deeper(), open_elses + 1);
                    } else if !otherwise.is_empty() {
                        self.statements(f, otherwise, nesting.deeper());
                        self.text.put_all(&[nesting.indent(), "}\n"]);
                    }
                }
                Statement::Loop(repeat) => {
                    self.loop_header(f, repeat, nesting.indent());
                    self.statements(f, repeat.body, Nesting { innermost: Some(repeat.label), ..nesting.deeper() });
                    self.loop_end(repeat, nesting.indent());
                }
                Statement::Block(label, body) => {
                    self.statements(f, body, nesting);
                    self.label(nesting.indent(), "break_", label);
                }
                _ => {
                    self.text.put(nesting.indent());
                    self.simple_statement(f, statement, nesting.innermost);
                    self.text.put(";\n");
                }
            }
        }
        while open_elses > 0 {
            self.text.put_all(&[outer.indent(), "}\n"]);
            open_elses -= 1;
        }
    }

    /// Without its semicolon.
    const fn simple_statement(&mut self, f: &Function, statement: &Statement, innermost: Option<Label>) {
        match *statement {
            Statement::Let { name, ty, ref value, .. } => {
                let ty = f.ty(ty);
                self.declared(ty);
                self.variable(name);
                match value {
                    Some(value) => self.convert(f, value, ty, false),
                    None => self.zero(ty),
                }
            }
            Statement::Hold(name, ref place, usage) => {
                self.support(support::REF);
                self.variable(name);
                self.reference(f, f.place(place, 0), f.may_write(usage));
            }
            Statement::Static(name, ty) => self.static_memory(name, f.ty(ty)),
            Statement::Local { .. } => self.local_memory(f, statement),
            Statement::Fill(name, ty, ref element) => {
                self.text.put("for (ulong cl_at = 0; cl_at < ");
                self.fixed_len(f.ty(ty));
                self.text.put_all(&["; cl_at++) ", name, ".at[cl_at] = "]);
                self.convert(f, element, f.ty(ty).element(), false);
            }
            Statement::Assign(ref place, ref value) => {
                let end = self.start_assignment(f, f.place(place, 0));
                self.convert(f, value, f.type_of(place), false);
                self.text.put(end);
            }
            Statement::Update { place, ty, operator, value, line } => {
                self.update(f, place, ty, f.callee(operator), value, line)
            }
            Statement::Effect(ref expr) => self.effect(f, expr),
            Statement::Barrier => {
                self.support(support::LAGGING_BARRIER);
                self.text.put("(cl, 0, 0)");
            }
            Statement::Panic(message, line) => {
                self.support(support::FAULT);
                self.text.put("(cl, ");
                self.site(f, line);
                self.text.put(", ");
                self.message(message);
                self.text.put(", 0, 0)");
            }
            Statement::Print(parts) => self.print(f, parts),
            Statement::Break(label) => self.jump("break", label, innermost),
            Statement::Continue(label) => self.jump("continue", label, innermost),
            Statement::Return(None) => self.text.put("return"),
            Statement::Return(Some(ref value)) => {
                self.text.put("return ");
                self.convert(f, value, f.result(), false);
            }
            _ => unreachable!(),
        }
    }

    /// What stands between a declaration's type and its value.
    pub const fn variable(&mut self, name: &str) {
        self.text.put(" ");
        self.text.put(name);
        self.text.put(" = ");
    }

    /// It lies in the kernel's own frame.
    const fn static_memory(&mut self, name: &str, ty: &'static Type) {
        let Layout { size, align } = Layout::of(ty);
        let offset = self.static_bytes.next_multiple_of(align);
        self.static_bytes = offset + size;
        self.support(support::REF);
        self.variable(name);
        self.support(support::PRIVATE);
        self.text.put("(cl->statics + ");
        self.text.number(offset as u64);
        self.text.put(", ");
        self.fixed_len(ty);
        self.text.put(")");
    }

    /// A scalar's operator returns the new value; a user's `add_assign` changes the place itself.
    const fn update(&mut self, f: &Function, place: Expr, ty: Slot, operator: &Function, value: Expr, line: u32) {
        if let Kind::Reference { .. } = operator.parameter(0).kind {
            return self.call(f, operator, None, &[place, value], line, false);
        }
        let direct = f.is_direct(f.place(&place, 0));
        if !direct {
            self.text.put("{ cl_ref cl_place = ");
            self.reference(f, f.place(&place, 0), true);
            self.text.put("; ");
        }
        let place = if direct { place } else { Expr::At("cl_place", ty) };
        let end = self.start_assignment(f, f.place(&place, 0));
        self.call(f, operator, None, &[place, value], line, false);
        self.text.put(end);
        self.text.put(if direct { "" } else { "; }" });
    }

    /// A condition, or the group's vote on it.
    const fn choice(&mut self, f: &Function, condition: &Expr, vote: Option<u32>) {
        match vote {
            Some(line) if !is_constant(f, condition) => self.vote(f, condition, line),
            _ => self.value(f, condition),
        }
    }

    const fn vote(&mut self, f: &Function, condition: &Expr, line: u32) {
        self.support(support::AGREE);
        self.text.put("(cl, ");
        self.value(f, condition);
        self.text.put(", ");
        self.site(f, line);
        self.text.put(")");
    }

    /// After a fault a loop may run on made-up values, so it stops, unless it is short. One that the group goes through
    /// together stops for all of it at once.
    const fn loop_header(&mut self, f: &Function, repeat: &Loop, indent: &str) {
        self.text.put(indent);
        if let (Header::Count { start, end, inclusive, .. }, Some(line)) = (&repeat.header, repeat.vote)
            && !(is_constant(f, start) && is_constant(f, end))
        {
            self.text.put("if (");
            self.support(support::AGREE_ON_COUNT);
            self.text.put("(cl, ");
            self.between(f, start, if *inclusive { " <= " } else { " < " }, end);
            self.text.put(" ? (ulong)");
            self.between(f, end, " - ", start);
            self.text.put(if *inclusive { " + 1 : 0, " } else { " : 0, " });
            self.site(f, line);
            self.text.put_all(&["))\n", indent]);
        }
        if let Some(unroll) = repeat.unroll {
            self.text.put("#pragma unroll ");
            if let Unroll::By(passes) = unroll {
                self.text.number(passes as u64);
            }
            self.text.put_all(&["\n", indent]);
        }
        match (&repeat.header, repeat.vote) {
            (Header::While(condition), Some(line)) => {
                self.text.put("while (");
                self.vote(f, condition, line);
            }
            (Header::While(condition), None) => {
                self.text.put("while (!cl->faulted && ");
                self.read(f, f.place(condition, 0), true);
            }
            (Header::Count { .. }, _) => self.count(f, repeat),
        }
        self.text.put(") {\n");
    }

    const fn count(&mut self, f: &Function, repeat: &Loop) {
        let Header::Count { counter, ty, ref start, ref end, inclusive } = repeat.header else { return };
        self.text.put("for (");
        self.type_name(f.ty(ty));
        self.variable(counter);
        self.value(f, start);
        // An inclusive range may end at its type's greatest value, so a flag says whether a pass is left.
        if inclusive {
            self.text.put_all(&[", cl_more = ", counter, " <= "]);
            self.value(f, end);
            self.text.put("; cl_more");
        } else {
            self.text.put_all(&["; ", counter, " < "]);
            self.value(f, end);
        }
        let is_fixed = is_constant(f, start) && is_constant(f, end);
        let is_unrolled = is_fixed && matches!(repeat.unroll, Some(Unroll::Fully));
        if !is_unrolled {
            self.text.put(" && (");
            if is_fixed {
                self.text.put("CL_IS_SHORT(");
                self.between(f, start, ", ", end);
                self.text.put(") || ");
            }
            if repeat.vote.is_some() {
                self.support(support::PERSISTS);
                self.text.put_all(&["(cl, ", counter, "))"]);
            } else {
                self.text.put("!cl->faulted)");
            }
        }
        if inclusive {
            self.text.put_all(&["; cl_more = ", counter, " < "]);
            self.value(f, end);
            self.text.put_all(&[", ", counter, " += cl_more"]);
        } else {
            self.text.put_all(&["; ", counter, "++"]);
        }
    }

    const fn between(&mut self, f: &Function, left: &Expr, text: &str, right: &Expr) {
        self.value(f, left);
        self.text.put(text);
        self.value(f, right);
    }

    const fn loop_end(&mut self, repeat: &Loop, indent: &str) {
        if repeat.has_outer_jumps {
            self.label(indent, "continue_", repeat.label);
        }
        self.text.put_all(&[indent, "}\n"]);
        if repeat.has_outer_jumps {
            self.label(indent, "break_", repeat.label);
        }
    }

    const fn label(&mut self, indent: &str, prefix: &str, label: Label) {
        self.text.put_all(&[indent, prefix]);
        self.text.number(label as u64);
        self.text.put(":;\n");
    }

    const fn jump(&mut self, keyword: &str, label: Label, innermost: Option<Label>) {
        if matches!(innermost, Some(innermost) if innermost == label) {
            return self.text.put(keyword);
        }
        self.text.put_all(&["goto ", keyword, "_"]);
        self.text.number(label as u64);
    }
}

/// Whether it is made of constants alone, by the library's arithmetic. A user's operator could look at the work-item.
const fn is_constant(f: &Function, expr: &Expr) -> bool {
    match *expr {
        Expr::Integer(..) | Expr::Float(..) | Expr::Bool(_) | Expr::Usize(_) | Expr::Constant(_) => true,
        Expr::Not(inner) | Expr::As(inner, _) => is_constant(f, inner),
        Expr::Logic(left, _, right) => is_constant(f, left) && is_constant(f, right),
        Expr::Call(callee, mut arguments, _) => {
            while let [first, tail @ ..] = arguments
                && f.type_of(first).class().is_some()
                && is_constant(f, first)
            {
                arguments = tail;
            }
            let template = f.callee(callee).template();
            arguments.is_empty()
                && matches!(template.form, Form::Pure | Form::WithSite)
                && !matches!(template.body, Body::Intrinsic(Intrinsic::Id(_), _))
        }
        _ => false,
    }
}
