//! From SSA form to OpenCL C that people can read: with the user's names, plain pointers, and the Rust line of each
//! statement.

mod call;
mod control;
mod expression;
mod inlining;
mod memory;
mod names;
mod signature;
mod vectorising;
mod volatile;
mod wrap_tests;

use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use super::ssa::{Fault, Kernel, Label, Site, Value};
use super::{Driver, Optimised, Result, Target, Unsupported};
use crate::compiler::emit::{Emitter, Program, support};
use crate::compiler::ir::{Message, Needs, Snippet, Type};
use inlining::Inlining;
use names::Names;
pub use volatile::has_racing_indices;

/// Room for the snippets that only optimised code has, beside those of `SOURCE`.
const SPARE_BYTES: usize = 64 << 10;

struct Printer<'a, 'e> {
    kernel: &'a Kernel,
    program: &'a Program,
    target: &'a Target,
    /// It defines the types, tables, snippets and functions that the kernel names.
    emitter: &'a mut Emitter<'e>,
    inlining: Inlining<'a>,
    volatile: FxHashSet<Value>,
    /// The labels of the blocks whose results are `volatile`, and of the loops whose counters are.
    volatile_merges: FxHashSet<Label>,
    wrap_tests: FxHashSet<Value>,
    short_counters: FxHashSet<Value>,
    names: Names,
    control: control::State<'a>,
    text: String,
    indent: usize,
    /// The line of Rust that the last comment has named.
    shown_line: Option<(&'static str, u32)>,
    /// The numbers of the messages so far.
    messages: FxHashMap<Message, String>,
    checks: Vec<(&'static str, u32, Message)>,
    /// Whether the text names `cl`, and whether it jumps to `cl_failed`.
    has_state: bool,
    has_failures: bool,
    needs: Needs,
}

/// `overhangs` says along which dimensions a work-item may lie past the grid.
pub fn print(
    kernel: &Kernel,
    program: &Program,
    target: &Target,
    outlined: &[u64],
    overhangs: [bool; 3],
) -> Result<Optimised> {
    let is_scalar = target.driver == Driver::IntelCpu && vectorising::may_index_private_arrays(kernel);
    let (printed, definitions, faults) = Emitter::run(2 * program.source.len() + SPARE_BYTES, outlined, |emitter| {
        emitter.contraction(program.fast_math);
        let mut printer = Printer {
            kernel,
            program,
            target,
            emitter,
            inlining: Inlining::of(kernel),
            volatile: volatile::volatile_loads(
                kernel,
                program.needs.any_of(crate::compiler::ir::Needs::FENCES),
                matches!(target.driver, Driver::Pocl5 | Driver::NewerPocl),
            ),
            volatile_merges: match target.driver {
                driver if driver.is_pocl() => volatile::volatile_merges(kernel),
                Driver::IntelCpu => volatile::uneven_loops(kernel),
                _ => Default::default(),
            },
            wrap_tests: match target.driver {
                Driver::Nvidia => wrap_tests::wrap_tests(&kernel.code),
                _ => Default::default(),
            },
            short_counters: memory::short_counters(kernel),
            names: Names::new(kernel),
            control: control::State::default(),
            text: String::new(),
            indent: 1,
            shown_line: None,
            messages: FxHashMap::default(),
            checks: Vec::new(),
            has_state: false,
            has_failures: false,
            needs: Needs::NOTHING,
        };
        let (text, private_bytes) = printer.whole_kernel(overhangs, is_scalar)?;
        Ok((text, private_bytes, printer.checks, printer.needs))
    });
    let (text, private_bytes, mut checks, needs) = printed?;
    checks.sort_unstable();
    checks.dedup();
    let group = program.fixed_group.filter(|_| definitions.contains("CL_GROUP_X"));
    let sides = group.into_iter().flat_map(|group| ["X", "Y", "Z"].into_iter().zip(group));
    let sides: String = sides.map(|(axis, side)| format!("#define CL_GROUP_{axis} {side}\n")).collect();
    // The driver's own subgroups are its vectors.
    let subgroups = if is_scalar { "#undef cl_intel_required_subgroup_size\n" } else { "" };
    let raced = if volatile::helper_gets_shared_memory(kernel) { "#define CL_RACED volatile\n" } else { "" };
    let source = format!("{subgroups}{raced}{sides}{definitions}{text}");
    Ok(Optimised { source, faults, checks, private_bytes, needs })
}

impl Printer<'_, '_> {
    /// The kernel's function, and its private memory.
    fn whole_kernel(&mut self, overhangs: [bool; 3], is_scalar: bool) -> Result<(String, usize)> {
        let parameters = self.parameters();
        self.name_objects_and_ids();
        if self.has_background_work() {
            self.support_with_state(support::LAGGING_BARRIER);
        }
        self.body();
        let body = std::mem::take(&mut self.text);
        if self.emitter.local_bytes > 0 {
            return Err(Unsupported("a function in C has local memory of its own"));
        }
        let private_bytes = self.prologue(overhangs).saturating_add(self.emitter.private_bytes);
        self.needs = self.emitter.needs;
        self.emitter.announce(self.program.needs);
        let (attribute, name, prologue) = (self.group_attribute(), self.program.entry_point(), &self.text);
        let width = if is_scalar { "__attribute__((intel_vec_len_hint(1))) " } else { "" };
        Ok((format!("__kernel {width}{attribute}void {name}(\n{parameters}) {{\n{prologue}{body}}}\n"), private_bytes))
    }

    /// Whether a barrier must also wait for copies or for tensor cores.
    fn has_background_work(&self) -> bool {
        self.program.needs.any_of(Needs::COPIES.and(Needs::MATRICES).and(Needs::TILE_MAPS))
    }

    fn line(&mut self, text: &str) {
        writeln!(self.text, "{:1$}{text}", "", 4 * self.indent).expect("a String takes any text");
    }

    /// A line that comes from this line of Rust.
    fn line_from(&mut self, site: Site, text: &str) {
        let file = site.function.template().file;
        if site.line == 0 || self.shown_line.replace((file, site.line)) == Some((file, site.line)) {
            return self.line(text);
        }
        // A file's name can hold anything, such as a line break.
        let name = file.rsplit(['/', '\\']).next().unwrap_or(file);
        let name = name.replace(|letter: char| !letter.is_ascii_alphanumeric() && !"._-".contains(letter), "_");
        self.line(&format!("{text} // {name}:{}", site.line));
    }

    fn support(&mut self, snippet: &'static Snippet) -> &'static str {
        self.emitter.require(snippet);
        snippet.name
    }

    fn support_with_state(&mut self, snippet: &'static Snippet) -> &'static str {
        self.has_state = true;
        self.support(snippet)
    }

    fn rust_type(&mut self, ty: &'static Type) -> String {
        self.emitter.spell(|emitter| emitter.type_name(ty))
    }

    fn site(&mut self, site: Site) -> String {
        self.support_with_state(support::STATE);
        self.emitter.spell(|emitter| emitter.site(site.function, site.line))
    }

    /// The site and the message's number, as two arguments.
    fn fault(&mut self, Fault { site, message }: Fault) -> String {
        self.checks.push((site.function.template().file, site.line, message));
        let site = self.site(site);
        let number =
            self.messages.entry(message).or_insert_with(|| self.emitter.spell(|emitter| emitter.message(message)));
        format!("{site}, {number}")
    }
}
