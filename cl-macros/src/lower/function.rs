//! A whole C function: its header, the variables that its parameters give, and its body.

use proc_macro2::Span;
use quote::quote;

use super::render::render;
use super::template::{Form, Piece, Template, Term, pieces};
use super::votes::add_votes;
use super::{Lowerer, Statement};
use crate::syntax::tree::{Function, Kind, Pattern, Slot};

/// How a function is entered.
pub enum Entry<'a> {
    Helper { name: &'a str, span: Span, form: Form, returns_value: bool },
    Closure(Span),
    Kernel { name: &'a str, span: Span, parameters: &'a [KernelParameter] },
}

#[derive(Clone, Copy, PartialEq)]
pub enum KernelParameter {
    Group,
    Value,
    /// A slice, or with `one_each` a reference to the work-item's own element.
    Buffer {
        element: Slot,
        mutable: bool,
        one_each: bool,
    },
}

const GROUP_PROLOGUE: &str = "\
#ifdef CL_LOCAL_BYTES
#ifdef CL_SM_90A
    __local char cl_arena[CL_LOCAL_BYTES] __attribute__((aligned(1024)));
#else
    __local char cl_arena[CL_LOCAL_BYTES] __attribute__((aligned(128)));
#endif
    cl->arena = cl_arena;
#endif
#ifdef CL_TILE_MAPS
    __local ulong cl_epochs[8];
    cl_open_epochs(cl, cl_maps, cl_epochs);
#define return return cl_end_epoch(cl, 0)
#endif
#ifdef CL_LANES
    __local uint2 cl_lanes[2 * CL_LANES];
    cl->lanes = cl_lanes;
#endif
#ifdef CL_VOTES
    __local cl_ballots cl_votes;
    cl_open_votes(cl, &cl_votes);
#endif
";

/// No copy may land after its group has ended.
const GROUP_EPILOGUE: &str = "#ifdef CL_TILE_MAPS\n    return;\n#endif\n}\n";

const STATICS_PROLOGUE: &str = "\
#ifdef CL_STATIC_BYTES
    char cl_statics[CL_STATIC_BYTES] __attribute__((aligned(128)));
    cl->statics = cl_statics;
#endif
";

/// With `&&` in place of `&`, PoCL 7.1 runs the work-items past the grid.
const GRID_GUARD: &str = "    if ((CL_OVERHANGS != 0) & \
    ((get_global_id(0) >= cl_launch.x) | (get_global_id(1) >= cl_launch.y) | (get_global_id(2) >= cl_launch.z))) return;\n";

impl Lowerer<'_> {
    /// Also returns the number of pieces in the header.
    pub(super) fn function(&mut self, function: &Function, entry: &Entry) -> (Template, usize) {
        let (name, span, form, returns_value) = match *entry {
            Entry::Helper { name, span, form, returns_value } => (name, span, form, returns_value),
            Entry::Closure(span) => ("closure", span, Form::WithState, true),
            Entry::Kernel { name, span, .. } => (name, span, Form::WithState, false),
        };
        self.frame.result = returns_value.then_some(function.result);
        let result = self.frame.result.map(|result| self.ty(result));
        let names = Vec::from_iter(function.parameters.iter().map(|(pattern, _)| self.parameter_name(pattern, entry)));
        let parameters = Vec::from_iter(function.parameters.iter().map(|&(_, slot)| self.ty(slot)));
        let header = match entry {
            Entry::Kernel { parameters: kinds, .. } => self.kernel_header(name, kinds, &names, &parameters),
            Entry::Closure(_) => {
                helper_header(form, result, pieces![", ", Piece::support("REF"), " cl_closure"], &names, &parameters)
            }
            Entry::Helper { .. } => helper_header(form, result, Vec::new(), &names, &parameters),
        };
        for (((pattern, _), name), &ty) in function.parameters.iter().zip(&names).zip(&parameters) {
            if self.own_name(pattern, entry).is_none() {
                // A `ref mut` in the pattern needs a copy too.
                let argument = Term::variable(name, ty);
                let copy = if pattern.name().is_some() { argument } else { self.temporary(ty, Some(argument)) };
                self.bind(pattern, &copy, span);
            }
        }
        self.leave(Some(&function.body));
        let mut statements = std::mem::take(&mut self.frame.hoisted);
        statements.append(&mut self.frame.statements);
        statements.pop_if(|last| matches!(last, Statement::Return(None)));
        add_votes(&mut statements);
        let header_len = header.len();
        let grouped = matches!(entry, Entry::Kernel { parameters, .. } if parameters.contains(&KernelParameter::Group));
        let text = [header, render(&statements), pieces![if grouped { GROUP_EPILOGUE } else { "}\n" }]].concat();
        // After a fault, a loop stops early.
        let is_uniform = !function.body.any(&|expr| matches!(expr.kind, Kind::Loop(_)));
        (Template { name: name.to_owned(), span, form, parameters, result, is_uniform, text }, header_len)
    }

    fn parameter_name(&mut self, pattern: &Pattern, entry: &Entry) -> String {
        self.own_name(pattern, entry).unwrap_or_else(|| self.names.fresh("argument"))
    }

    /// The variable's name, if it can be the C parameter. PoCL gives all work-items one copy of a kernel's struct.
    fn own_name(&self, pattern: &Pattern, entry: &Entry) -> Option<String> {
        let variable = &self.body.variables[pattern.name()?.0];
        (!variable.changes || !matches!(entry, Entry::Kernel { .. })).then(|| variable.c_name.clone())
    }

    /// The runtime binds arguments in this order: a buffer's data, its length and its start, and the last three after all.
    fn kernel_header(&mut self, name: &str, kinds: &[KernelParameter], names: &[String], types: &[u16]) -> Vec<Piece> {
        let grouped = kinds.contains(&KernelParameter::Group);
        let mut header = pieces![format!("__kernel CL_GROUP_ATTRIBUTE void {name}_kernel(\n")];
        for ((&kind, name), &ty) in kinds.iter().zip(names).zip(types) {
            let KernelParameter::Buffer { element, mutable, one_each } = kind else {
                match kind {
                    KernelParameter::Group => drop(self.declare(name, ty, None)),
                    _ => header.extend(pieces!["    ", quote!(P::SharedType(#ty)), format!(" {name},\n")]),
                }
                continue;
            };
            let (element, data) = (self.ty(element), self.names.fresh(&format!("{name}_data")));
            // Across a barrier, other work-items do write what this one reads.
            let restrict = if mutable && grouped { "" } else { "restrict " };
            let space = if mutable { "    __global " } else { "    __global const " };
            header.extend(pieces![space, quote!(P::SharedType(#element)), format!("* {restrict}{data},")]);
            let start = self.names.fresh(&format!("{name}_start"));
            let extent = if one_each {
                pieces![
                    format!("CL_START({start}) + get_global_id(0) * sizeof("),
                    Piece::type_name(element),
                    "), ",
                    Piece::fixed_len(element)
                ]
            } else {
                let len = self.names.fresh(&format!("{name}_len"));
                header.push(format!(" ulong {len},").into());
                pieces![format!("CL_START({start}), {len}")]
            };
            header.push(format!(" CL_VIEW({start})\n").into());
            let opening =
                pieces![Piece::type_name(ty), format!(" {name} = "), Piece::support("GLOBAL"), format!("({data}, ")];
            self.line([opening, extent, pieces![");"]].concat());
        }
        header.push("    ulong4 cl_launch, __global uint* cl_report, __global uint* cl_alarm\n".into());
        header.push(
            if grouped { "#ifdef CL_TILE_MAPS\n    , __global uint4* cl_maps\n#endif\n) {\n" } else { ") {\n" }.into(),
        );
        header.push("    cl_state cl_own = {cl_launch, cl_report, cl_alarm}, *cl = &cl_own;\n".into());
        header.push(STATICS_PROLOGUE.into());
        header.push(Piece::from(match grouped {
            true => GROUP_PROLOGUE,
            false if kinds.iter().any(|kind| matches!(kind, KernelParameter::Buffer { one_each: true, .. })) => {
                "    if ((CL_OVERHANGS != 0) & (get_global_id(0) >= cl_launch.x)) return;\n"
            }
            false => GRID_GUARD,
        }));
        header
    }
}

/// `after_state` are the hidden parameters that follow `cl`.
pub fn helper_header(
    form: Form,
    result: Option<u16>,
    after_state: Vec<Piece>,
    names: &[String],
    types: &[u16],
) -> Vec<Piece> {
    let mut parameters = Vec::from_iter((form != Form::Pure).then(|| [pieces!["cl_state* cl"], after_state].concat()));
    parameters.extend(names.iter().zip(types).map(|(name, &ty)| pieces![Piece::declared(ty), format!(" {name}")]));
    parameters.extend((form == Form::WithSite).then(|| pieces!["uint cl_site"]));
    let opening =
        pieces!["CL_INLINE ", result.map_or_else(|| "void".into(), Piece::type_name), " ", quote!(P::OwnName), "("];
    let parameters = if parameters.is_empty() { pieces!["void"] } else { parameters.join(&Piece::from(", ")) };
    [opening, parameters, pieces![") {\n"]].concat()
}
