//! A kernel's parameters, which are those of `SOURCE`, and the declarations that open its body.

use std::collections::BTreeSet;
use std::ops::Range;

use super::Printer;
use super::expression::{Expression, c_type};
use super::memory::{VARYING_ZERO, stored_type};
use super::names::ParameterNames;
use crate::compiler::emit::support;
use crate::compiler::ir::{Id, KernelParameter, Layout, Needs, Type};
use crate::compiler::opt::Driver;
use crate::compiler::opt::ssa::{Instruction, Kind, Op, Origin, Space, Value, alignment, any, size, visit};

impl Printer<'_, '_> {
    /// The name, the kind and the type of each, and of a buffer the type of its elements. The buffers of readers follow.
    fn declared_parameters(&self) -> impl Iterator<Item = (&'static str, KernelParameter, &'static Type)> + use<> {
        let (function, template) = (self.program.function, self.program.function.template());
        let own =
            template.parameters.iter().zip(template.kernel_parameters()).filter_map(|(parameter, kind)| match kind {
                KernelParameter::Group => None,
                KernelParameter::Value => Some((parameter.name, *kind, function.ty(parameter.ty))),
                KernelParameter::Buffer { .. } => {
                    Some((parameter.name, *kind, function.ty(parameter.ty).buffer_element()))
                }
            });
        let read = KernelParameter::Buffer { mutable: false, one_each: false, assigned: false };
        own.chain((0..function.readers()).map(move |number| ("captured", read, function.reader(number).2)))
    }

    fn buffer_type(&mut self, element: &'static Type, mutable: bool) -> String {
        format!("__global {}{}*", if mutable { "" } else { "const " }, self.rust_type(element))
    }

    pub(super) fn parameters(&mut self) -> String {
        let (function, mut text) = (self.program.function, String::new());
        let takes_group = function.template().takes_group();
        for (name, ..) in self.declared_parameters() {
            let value = self.names.fresh(name);
            self.names.parameters.push(ParameterNames { memory: value.clone(), value, ..ParameterNames::default() });
        }
        for (at, (_, kind, ty)) in self.declared_parameters().enumerate() {
            let name = self.names.parameters[at].value.clone();
            let KernelParameter::Buffer { mutable, one_each, .. } = kind else {
                text += &format!("    {} {name},\n", self.rust_type(ty));
                continue;
            };
            let [len, start, memory] =
                ["len", "start", "memory"].map(|suffix| self.names.fresh(&format!("{name}_{suffix}")));
            let memory = if self.target.starts.is_some() { memory } else { name.clone() };
            // Across a barrier or a fence, other work-items do write what this one reads.
            let restrict =
                if mutable && (takes_group || self.program.needs.any_of(Needs::FENCES)) { "" } else { " restrict" };
            text += &format!("    {}{restrict} {memory},", self.buffer_type(ty, mutable));
            text.extend((!one_each).then(|| format!(" ulong {len},")));
            text.extend(self.target.starts.map(|_| format!(" ulong {start},")));
            text += "\n";
            self.names.parameters[at] = ParameterNames { value: name, len, memory, start };
        }
        text += "    ulong4 cl_launch, __global uint* cl_report, __global uint* cl_alarm\n";
        if takes_group && self.program.needs.any_of(Needs::TILE_MAPS) {
            text += "#ifdef CL_TILE_MAPS\n    , __global uint4* cl_maps\n#endif\n";
        }
        text
    }

    pub(super) fn group_attribute(&self) -> String {
        match self.program.fixed_group {
            // Told that a group is one work-item wide, it would see through `VARYING_ZERO`.
            Some([1, ..]) if self.target.driver == Driver::Llvmpipe => String::new(),
            Some(_) if self.has_state => "CL_GROUP_ATTRIBUTE ".to_owned(),
            Some([x, y, z]) => format!("__attribute__((reqd_work_group_size({x}, {y}, {z}))) "),
            None => String::new(),
        }
    }

    /// The byte that a buffer's view starts at, in a form that shows the driver its alignment.
    pub(super) fn view_start(&self, parameter: usize) -> Option<Expression> {
        let start = Expression::primary(&self.names.parameters[parameter].start);
        self.target.starts.map(|multiple| {
            if multiple > 1 { start.infix("&", &Expression::primary(format!("-{multiple}UL"))) } else { start }
        })
    }

    fn used_objects(&self) -> BTreeSet<usize> {
        let mut used = BTreeSet::new();
        visit(&self.kernel.code.body, &mut |inner| {
            used.extend(inner.addresses().iter().map(|at| self.base(inner.operands[*at]).0.object()));
        });
        used
    }

    fn used_ids(&self) -> Vec<(Value, Id, u8)> {
        let values = (0..).map(Value).zip(&self.kernel.code.defs).filter(|(value, _)| self.inlining.is_used(*value));
        values
            .filter_map(|(value, def)| if let Op::Id(id, along) = def.op { Some((value, id, along)) } else { None })
            .collect()
    }

    pub(super) fn name_objects_and_ids(&mut self) {
        if self.target.is_wide {
            self.support(support::WIDE_GRID);
        }
        for (value, id, along) in self.used_ids() {
            let (kind, axis) = (format!("{id:?}").to_lowercase(), ["x", "y", "z"][usize::from(along)]);
            let name = match self.kernel.code[value].name {
                "" => self.names.fresh(&format!("{kind}_{axis}")),
                name => self.names.fresh(name),
            };
            self.names.values.insert(value, name);
        }
        for number in self.used_objects() {
            let object = self.kernel.objects[number];
            let name = match object.origin {
                Origin::Argument(parameter) | Origin::Buffer { parameter, .. } => {
                    self.names.parameters[parameter].value.clone()
                }
                Origin::Table { name, first, len } => self.emitter.spell(|emitter| emitter.table(name, first, len)),
                // A constant's name is fit for C only after a prefix.
                Origin::Static => self.names.fresh(""),
                Origin::Variable | Origin::Local(_) => self.names.fresh(object.name),
            };
            self.names.objects.insert(number, name);
        }
    }

    /// The bytes that each object of local memory takes in one array of them all.
    fn local_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.used_objects().into_iter().map(|number| self.kernel.objects[number]).filter_map(|object| {
            let Origin::Local(start) = object.origin else { return None };
            Some(start..Layout::in_local_memory(object.ty, start).1)
        })
    }

    /// Returns the size of the private variables.
    pub(super) fn prologue(&mut self, overhangs: [bool; 3]) -> usize {
        let takes_group = self.program.function.template().takes_group();
        // The library's C works out alignments and addresses from a reference's offset in that array.
        let is_local = |inner: &Instruction, at: &usize| self.base(inner.operands[*at]).1.space() == Space::Local;
        let passes_local = |inner: &Instruction| {
            matches!(inner.kind, Kind::Call(_)) && inner.addresses().iter().any(|at| is_local(inner, at))
        };
        let (end, sum) = self.local_ranges().fold((0, 0), |(end, sum), own| (own.end.max(end), sum + own.len()));
        let has_arena = sum > end || any(&self.kernel.code.body, &passes_local);
        if self.has_state || has_arena {
            self.support_with_state(support::LAUNCH);
            self.line("cl_state cl_own = {cl_launch, cl_report, cl_alarm}, *cl = &cl_own;");
        }
        if has_arena {
            self.emitter.define_size(
                "CL_LOCAL_BYTES",
                if self.target.local_slices.bytes > 0 { self.program.local_bytes } else { end },
            );
            self.text += support::ARENA_PROLOGUE;
        }
        if self.has_state
            && takes_group
            && (self.has_background_work() || self.emitter.needs.any_of(Needs::GROUP_STATE))
        {
            self.text += support::GROUP_PROLOGUE;
        }
        if self.emitter.static_bytes > 0 {
            self.emitter.define_size("CL_STATIC_BYTES", self.emitter.static_bytes);
            self.text += support::STATICS_PROLOGUE;
        }
        if self.has_failures {
            self.line("uint cl_at, cl_text;");
            self.line("ulong cl_a, cl_b;");
        }
        let private_bytes = self.used_objects().into_iter().map(|number| self.declare(number, has_arena)).sum();
        self.ids(if takes_group { [false; 3] } else { overhangs });
        private_bytes
    }

    /// Returns the private memory that the object takes.
    fn declare(&mut self, number: usize, has_arena: bool) -> usize {
        let (object, name) = (self.kernel.objects[number], self.names.objects[&number].clone());
        let bytes = size(object.ty);
        let (element, element_bytes) = match (object.origin, self.flat_type(&object)) {
            (Origin::Buffer { parameter, is_mutable, .. }, _) => {
                if let Some(start) = self.view_start(parameter) {
                    let pointer =
                        format!("__global {}{}*", if is_mutable { "" } else { "const " }, self.rust_type(object.ty));
                    let memory = Expression::primary(&self.names.parameters[parameter].memory).cast("__global char*");
                    self.line(&format!("{pointer} {name} = {};", memory.infix("+", &start).cast(&pointer)));
                }
                if self.target.driver == Driver::Llvmpipe {
                    self.line(&format!("{name} += {VARYING_ZERO};"));
                }
                return 0;
            }
            (Origin::Argument(_) | Origin::Table { .. }, _) => return 0,
            (_, Some(lane)) => (stored_type(lane), lane.size()),
            (_, None) => (self.rust_type(object.ty), bytes),
        };
        let aligned = |bytes| format!(" __attribute__((aligned({bytes})))");
        let declaration = match object.origin {
            Origin::Local(start) if has_arena => {
                format!("__local {element}* {name} = (__local {element}*)(cl_arena + {start});")
            }
            // Zeroing rounds up to 16 bytes.
            Origin::Local(_) if bytes.is_multiple_of(16) || element_bytes <= 16 => {
                format!(
                    "__local {element} {name}[{}]{};",
                    bytes.next_multiple_of(16).div_ceil(element_bytes),
                    aligned(Layout::LOCAL_ALIGN)
                )
            }
            Origin::Local(_) => {
                self.line(&format!(
                    "__local uint4 cl_room_{number}[{}]{};",
                    bytes.div_ceil(16),
                    aligned(Layout::LOCAL_ALIGN)
                ));
                format!("__local {element}* {name} = (__local {element}*)cl_room_{number};")
            }
            _ if self.flat_type(&object).is_none() => format!("{element} {name};"),
            _ if alignment(object.ty) > element_bytes => {
                format!("{element} {name}[{}]{};", bytes / element_bytes, aligned(alignment(object.ty)))
            }
            _ => format!("{element} {name}[{}];", bytes / element_bytes),
        };
        self.line(&declaration);
        if object.is_variable() { bytes } else { 0 }
    }

    /// Declares the ids, and ends the work-items that lie past the grid.
    fn ids(&mut self, overhangs: [bool; 3]) {
        let mut global = [0, 1, 2].map(|along| (format!("get_global_id({along})"), ""));
        for (value, id, along) in self.used_ids() {
            let (ty, name) = (self.kernel.code[value].ty, self.names.values[&value].clone());
            let query = match id {
                Id::Global => "get_global_id",
                Id::Local => "get_local_id",
                _ => "(uint)get_group_id",
            };
            self.line(&format!("{} {name} = {query}({along});", c_type(ty)));
            if id == Id::Global {
                global[usize::from(along)] = (name, if ty.bytes == 4 { "(int)" } else { "" });
            }
        }
        let tests = global.into_iter().zip(["x", "y", "z"]).zip(overhangs).filter(|(_, overhangs)| *overhangs);
        let tests = Vec::from_iter(tests.map(|(((id, cast), axis), _)| format!("{id} >= {cast}cl_launch.{axis}")));
        // With `||` in place of `|`, PoCL 7.1 can run the work-items past the grid.
        match &tests[..] {
            [] => {}
            [only] => self.line(&format!("if ({only}) return;")),
            _ => self.line(&format!("if (({})) return;", tests.join(") | ("))),
        }
    }
}
