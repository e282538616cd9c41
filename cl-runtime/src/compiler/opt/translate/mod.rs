//! From the IR to SSA form, with every helper, closure and iterator inlined.
//!
//! This step is plain. A variable that can change is an object in memory, and so is every struct. The pass `promote`
//! turns those into values. Each rule here has a twin in `emit`, and the two must mean the same.

mod call;
mod expr;
mod intrinsic;
mod outline;
mod place;
mod statement;

use rustc_hash::{FxHashMap, FxHashSet};

use super::ssa::{Access, Address, Builder, Input, Kernel, Label, Op, Origin, Site, Ty, Value, alignment, size};
use super::{Result, Unsupported};
use crate::compiler::emit::Program;
use crate::compiler::ir::{self, Body, Form, Function, Id, KernelParameter, Kind, Type};
use crate::compiler::local_slices::LocalSlices;
pub use outline::outlined_helpers;
use place::Reference;

/// A Rust value, as [`Shapes::leaves`](super::ssa::Shapes::leaves) lists them.
type Leaves = Vec<Value>;

struct Translator<'a> {
    new: Builder,
    program: &'a Program,
    /// The helpers that stay functions, by id.
    outlined: &'a FxHashSet<u64>,
    /// By their names' ids.
    tables: FxHashMap<u64, Address>,
    /// By its function, its variable and its start.
    local_memory: FxHashMap<(u64, &'static str, usize), Address>,
    local_slices: &'a LocalSlices,
    /// Where the local memory ends that the open frames may be using.
    local_top: usize,
    /// The element and the buffer of each `Reader`, by its number.
    read_buffers: Vec<(&'static Type, Reference)>,
}

/// One inlined call.
struct Frame {
    function: &'static Function,
    /// Where a function of the library reports its faults.
    caller: Site,
    variables: FxHashMap<&'static str, Binding>,
    /// The blocks that `break` and `continue` leave.
    labels: Vec<(ir::Label, Label, Option<Label>)>,
    /// The block that `return` leaves.
    exit: Label,
    /// Where `return` puts its value, if there is more than one.
    result: Option<Reference>,
    /// Where its local memory starts.
    local_floor: usize,
}

#[derive(Clone)]
enum Binding {
    /// A number or a reference that never changes.
    Value(Leaves),
    Memory(Reference),
}

impl Frame {
    fn site(&self, line: u32) -> Site {
        if let Form::WithSite = self.function.template().form {
            self.caller
        } else {
            Site { function: self.function, line }
        }
    }

    fn is_users(&self) -> bool {
        matches!(self.function.template().form, Form::Helper | Form::Closure)
    }

    /// The name to show for a variable.
    fn shown(&self, name: &'static str) -> &'static str {
        if self.is_users() && !name.starts_with('_') { name } else { "" }
    }
}

/// `constants` has the bytes of each argument that the build is specialised on, by its position.
pub fn translate(
    program: &Program,
    local_slices: &LocalSlices,
    outlined: &FxHashSet<u64>,
    constants: &[(usize, Vec<u8>)],
) -> Result<Kernel> {
    let function = program.function;
    let template = function.template();
    let Body::Kernel(kinds, statements) = template.body else { return Err(Unsupported("it is no kernel")) };
    let site = Site { function, line: template.line };
    let kernel = Kernel { constants: constants.to_vec(), ..Kernel::default() };
    let (new, tables, local_memory) = (Builder::new(kernel, site), FxHashMap::default(), FxHashMap::default());
    let mut this = Translator {
        new,
        program,
        outlined,
        tables,
        local_memory,
        local_slices,
        local_top: 0,
        read_buffers: Vec::new(),
    };
    // The distance of a field is a base too, so no real object has the number 0.
    this.new.allocate("", Type::UNIT, Origin::Variable);
    let mut frame = this.open_frame(function, site);
    let mut position = 0;
    for (parameter, kind) in template.parameters.iter().zip(kinds) {
        this.bind_parameter(&mut frame, parameter, *kind, position);
        position += usize::from(!matches!(kind, KernelParameter::Group));
    }
    this.open_readers(&frame, position);
    this.statements(&mut frame, statements)?;
    this.new.jump(frame.exit, &[]);
    this.new.close_block();
    Ok(this.new.finish())
}

impl Translator<'_> {
    fn open_frame(&mut self, function: &'static Function, caller: Site) -> Frame {
        let exit = self.new.open_block();
        Frame {
            function,
            caller,
            variables: FxHashMap::default(),
            labels: Vec::new(),
            exit,
            result: None,
            local_floor: self.local_top,
        }
    }

    fn bind_parameter(&mut self, frame: &mut Frame, parameter: &ir::Parameter, kind: KernelParameter, position: usize) {
        let (name, ty) = (parameter.name, frame.function.ty(parameter.ty));
        let leaves = match kind {
            KernelParameter::Group => Vec::new(),
            KernelParameter::Value => {
                let at = self.new.allocate(name, ty, Origin::Argument(position));
                let place = self.reference_to(at, ty);
                // A closure may change its captures although it is not declared `mut`.
                if !parameter.changes
                    && !matches!(ty.kind, Kind::Closure { .. })
                    && ty.readers == 0
                    && Ty::of(ty).is_none()
                {
                    frame.variables.insert(name, Binding::Memory(place));
                    return;
                }
                self.load(place, ty)
            }
            KernelParameter::Buffer { mutable, one_each, .. } => {
                let element = ty.buffer_element();
                let len = if one_each { Input::Grid(0) } else { Input::Len(position) };
                let at =
                    self.new.allocate(name, element, Origin::Buffer { parameter: position, len, is_mutable: mutable });
                if one_each {
                    let own = self.new.pure(Op::Id(Id::Global, 0), Ty::U64, &[]);
                    let at = self.new.indexed(at, own, size(element) / alignment(element));
                    self.reference_to(at, element).leaves()
                } else {
                    Reference { at, len: self.new.pure(Op::Input(len), Ty::U64, &[]) }.leaves()
                }
            }
        };
        self.bind(frame, name, ty, leaves, parameter.changes);
    }

    /// Gives each `Reader` the number of its buffer. Those are the arguments from `position` on.
    fn open_readers(&mut self, frame: &Frame, position: usize) {
        for number in 0..frame.function.readers() {
            let ((holder, offset, element), parameter) = (frame.function.reader(number), position + number);
            let len = Input::Len(parameter);
            let at = self.new.allocate("", element, Origin::Buffer { parameter, len, is_mutable: false });
            self.read_buffers.push((element, Reference { at, len: self.new.pure(Op::Input(len), Ty::U64, &[]) }));
            let Binding::Memory(holder) = frame.variables[holder.name] else { unreachable!("a struct is in memory") };
            let (at, number) = (self.new.inside(holder.at, offset, 1, 1), self.usize(number));
            self.new.store(at, number, Access::PLAIN);
        }
    }

    fn bind(&mut self, frame: &mut Frame, name: &'static str, ty: &'static Type, leaves: Leaves, changes: bool) {
        let shown = frame.shown(name);
        let binding = match ty.kind {
            // A variable that holds an operand such as `a[1..]` holds the reference.
            Kind::Slice(_) => Binding::Value(leaves),
            Kind::Scalar { .. } | Kind::Reference { .. } if !changes => {
                match (&leaves[..], self.new.kernel.code.base(leaves[0])) {
                    ([value], _) => self.new.name(*value, shown),
                    (_, Some(base)) => {
                        let object = &mut self.new.kernel.objects[base.object()];
                        if let (Origin::Local(_), "") = (object.origin, object.name) {
                            object.name = shown;
                        }
                    }
                    _ => {}
                }
                Binding::Value(leaves)
            }
            _ => Binding::Memory(self.spill(shown, ty, &leaves)),
        };
        frame.variables.insert(name, binding);
    }

    fn zero(&mut self, ty: &'static Type) -> Leaves {
        let leaves = self.new.kernel.shapes.leaves(ty);
        let zeros = leaves.iter().map(|leaf| match leaf.large_array {
            None => self.new.zero(leaf.ty),
            Some(array) => {
                let at = self.new.allocate("", array, Origin::Variable);
                self.new.emit(super::ssa::Kind::Zero(array), &[at.base, at.offset], &[]);
                at.base
            }
        });
        zeros.collect()
    }

    fn undefined(&mut self, ty: &'static Type) -> Leaves {
        self.new.kernel.shapes.leaves(ty).iter().map(|leaf| self.new.undefined(leaf.ty)).collect()
    }

    fn usize(&mut self, number: usize) -> Value {
        self.new.constant(Ty::U64, number as u64)
    }
}
