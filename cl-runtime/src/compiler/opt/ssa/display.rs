//! A kernel as text, for `CL_OPTIMISE=trace`.

use std::fmt::{Display, Formatter, Result};

use super::{Class, Kernel, Kind, Op, Statement, Ty, Value};

impl Display for Ty {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match self.class {
            Class::Bool => write!(out, "bool"),
            Class::Base => write!(out, "base"),
            Class::Signed => write!(out, "i{}", self.width()),
            Class::Unsigned => write!(out, "u{}", self.width()),
            Class::Float => write!(out, "f{}", self.width()),
        }?;
        if self.lanes > 1 { write!(out, "x{}", self.lanes) } else { Ok(()) }
    }
}

impl Display for Kernel {
    fn fmt(&self, out: &mut Formatter) -> Result {
        self.write_region(out, &self.code.body, 0)
    }
}

impl Kernel {
    fn write_region(&self, out: &mut Formatter, region: &[Statement], indent: usize) -> Result {
        for statement in region {
            write!(out, "{:indent$}", "")?;
            let instruction = match statement {
                Statement::Do(instruction) => instruction,
                Statement::Let(value) => {
                    let def = &self.code[*value];
                    writeln!(out, "{}: {} = {:?} {}", self.list(&[*value]), def.ty, def.op, self.list(def.operands()))?;
                    continue;
                }
            };
            if !instruction.results.is_empty() {
                write!(out, "{} = ", self.list(&instruction.results))?;
            }
            write_kind(out, &instruction.kind)?;
            writeln!(out, " {}", self.list(&instruction.operands))?;
            self.write_region(out, &instruction.body, indent + 4)?;
        }
        Ok(())
    }

    fn list(&self, values: &[Value]) -> String {
        let spelled = values.iter().map(|&value| match (self.code.base(value), self.code[value]) {
            (Some(base), _) if base.object() > 0 => {
                format!("&{}#{}+{}", self.objects[base.object()].name, base.object(), base.byte())
            }
            (_, def) => match def.op {
                Op::Constant(bits) if def.ty.is_float() => format!("{bits:#x}"),
                Op::Constant(bits) => def.ty.number(bits).to_string(),
                op if op.is_everywhere() => format!("{op:?}"),
                _ => format!("{}%{}", def.name, value.0),
            },
        });
        Vec::from_iter(spelled).join(", ")
    }
}

fn write_kind(out: &mut Formatter, kind: &Kind) -> Result {
    match kind {
        Kind::Load(_) => write!(out, "load"),
        Kind::Store(_) => write!(out, "store"),
        Kind::Atomic(op) => write!(out, "atomic {op:?}"),
        Kind::Copy(_) => write!(out, "copy"),
        Kind::Zero(_) => write!(out, "zero"),
        Kind::Pin => write!(out, "pin"),
        Kind::ClearLocal => write!(out, "clear"),
        Kind::Call(call) => write!(out, "call {}", call.function.template().name),
        Kind::Print(_) => write!(out, "print"),
        Kind::Check(fault) => write!(out, "check (line {})", fault.site.line),
        Kind::Fail(fault) => write!(out, "fail (line {})", fault.site.line),
        Kind::Barrier => write!(out, "barrier"),
        Kind::Vote(_) => write!(out, "vote"),
        Kind::VoteOnCount(_) => write!(out, "vote on count"),
        Kind::Persists => write!(out, "persists"),
        Kind::Faulted => write!(out, "faulted"),
        Kind::If => write!(out, "if"),
        Kind::Block(label) => write!(out, "block L{}", label.0),
        Kind::Loop(label, _) => write!(out, "loop L{}", label.0),
        Kind::Jump(label) => write!(out, "jump L{}", label.0),
    }
}
