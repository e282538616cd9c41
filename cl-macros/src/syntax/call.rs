//! Paths, calls and closures.

use syn::spanned::Spanned;
use syn::{Expr as Syn, ExprPath, GenericArgument, Member, ReturnType, parse_quote_spanned};

use super::tree::{Call, Callee, Closure, Construct, Expr, Function, Kind, Range, Style};
use super::{Parser, bare, last_name, start};
use crate::hidden;

pub(super) const NO_HEAP: &str = "a kernel has no heap: use an array, or pass in a buffer";
const HEAP_TYPES: [&str; 8] = ["BTreeMap", "Box", "HashMap", "HashSet", "Rc", "String", "Vec", "VecDeque"];
const MOST_CLOSURE_PARAMETERS: usize = 6;

/// The methods whose last argument is a function of one value. A constructor there is no unit struct or variant.
const MAPPING: &str = "and_then filter_map find_map flat_map map map_err map_or map_or_else";

/// The methods of `Group` that the whole group must reach, beside `barrier` and `local`.
const COLLECTIVES: &str = "add_sums ballot barrier_with_lag load_sums load_tile load_tile_from multiply_add multiply_add_transposed \
    store_sums store_tile transposed_multiply_add zip_sums tile_source update_sums shuffle shuffle_down shuffle_up shuffle_xor subgroup_all subgroup_any \
    group_exclusive_scan group_max group_min group_reduce group_scan group_sum subgroup_match \
    subgroup_broadcast subgroup_exclusive_scan subgroup_max subgroup_min subgroup_reduce subgroup_scan subgroup_sum";

/// On the host, each has a companion `{name}_on_host` that returns a future.
pub fn is_collective_method(name: &syn::Ident) -> bool {
    COLLECTIVES.split(' ').any(|known| name == known)
}

pub fn is_local_method(name: &syn::Ident) -> bool {
    name == "local" || name == "local_slice"
}

/// The first type in a method's turbofish.
pub fn type_argument(call: &syn::ExprMethodCall) -> Option<&syn::Type> {
    if let GenericArgument::Type(ty) = call.turbofish.as_ref()?.args.first()? { Some(ty) } else { None }
}

pub(super) enum PathKind {
    Constant,
    /// Of a struct or a variant.
    Constructor,
    Function,
}

/// Told by Rust's naming conventions. The witness uses each in a way that only that kind allows.
pub(super) fn path_kind(path: &ExprPath) -> PathKind {
    let name = last_name(&path.path).to_string();
    let name = name.trim_start_matches('_');
    match (name.starts_with(char::is_uppercase), name.contains(char::is_lowercase)) {
        (true, true) => PathKind::Constructor,
        (true, false) => PathKind::Constant,
        (false, _) if crate::hints::is_lowercase_constructor(last_name(&path.path)) => PathKind::Constructor,
        (false, _) => PathKind::Function,
    }
}

impl Parser<'_> {
    pub(super) fn path(&mut self, path: &ExprPath) -> Kind {
        if let Some(variable) =
            path.path.get_ident().filter(|_| path.qself.is_none()).and_then(|ident| self.resolve(ident))
        {
            if Some(variable) == self.group {
                return self
                    .refuse(path, "a `Group` can only have its methods called, or be passed to a `#[cl_fn]` function");
            }
            return Kind::Variable(variable);
        }
        match path_kind(path) {
            PathKind::Constant => self.named_constant(path),
            PathKind::Constructor if ["Some", "Ok", "Err"].iter().any(|name| last_name(&path.path) == name) => {
                self.kind(&as_closure(path))
            }
            PathKind::Constructor => construct(path, Style::Unit, Vec::new()),
            PathKind::Function => Kind::FunctionValue(Box::new(path.clone())),
        }
    }

    /// An expression in one of the two positions where the `Group` may stand.
    fn expr_or_group(&mut self, expr: &Syn) -> (Expr, bool) {
        match self.group.filter(|&group| self.variable_named(expr) == Some(group)) {
            Some(group) => (self.node(start(expr), |_| Kind::Variable(group)), true),
            None => (self.expr(expr), false),
        }
    }

    pub(super) fn call(&mut self, call: &syn::ExprCall) -> Kind {
        let path = match bare(&call.func) {
            Syn::Path(path)
                if self.variable_named(&call.func).is_none() && !self.calls_captured_closure(&call.func) =>
            {
                path
            }
            closure => {
                let arguments = self.list(std::iter::once(closure).chain(&call.args));
                return self.finish_call(Callee::Value, arguments, closure.span(), false);
            }
        };
        if path.path.segments.iter().nth_back(1).is_some_and(|owner| HEAP_TYPES.iter().any(|name| owner.ident == name))
        {
            return self.refuse(path, NO_HEAP);
        }
        if !matches!(path_kind(path), PathKind::Function) {
            let fields = self.list(&call.args).into_iter().enumerate().map(|(index, value)| (index.into(), value));
            return construct(path, Style::Tuple, fields.collect());
        }
        if call.args.is_empty() && ["size_of", "align_of"].iter().any(|name| last_name(&path.path) == name) {
            return self.constant("size", &quote::quote!(const { #call }), path.span());
        }
        if self.own_name.is_some_and(|name| path.path.segments.len() == 1 && last_name(&path.path) == name) {
            return self.refuse(path, "a kernel cannot recurse, since a device has no call stack: use a loop");
        }
        let (arguments, groups): (Vec<_>, Vec<_>) =
            match crate::twin::owner(path) == "array" && last_name(&path.path) == "from_fn" {
                true => call.args.iter().map(|argument| self.expr_or_group(&as_function(argument))).unzip(),
                false => call.args.iter().map(|argument| self.expr_or_group(argument)).unzip(),
            };
        let collective = groups.contains(&true);
        if collective {
            self.allow_collective(call);
        }
        self.finish_call(Callee::Path(Box::new(path.clone())), arguments, path.span(), collective)
    }

    pub(super) fn method_call(&mut self, call: &syn::ExprMethodCall) -> Kind {
        if let Some(kind) = self.expect(call) {
            return kind;
        }
        if ["collect", "to_string"].iter().any(|name| call.method == name) {
            return self.refuse(&call.method, NO_HEAP);
        }
        let (receiver, on_group) = match bare(&call.receiver) {
            Syn::Array(_) | Syn::Repeat(_) => (self.borrowed(&call.receiver), false),
            _ => self.expr_or_group(&call.receiver),
        };
        if on_group && call.method == "barrier" {
            self.allow_collective(call);
            return Kind::Barrier;
        }
        if on_group && is_local_method(&call.method) {
            return self.refuse(call, "bind local memory to a name of its own: `let tile = group.local::<..>();`");
        }
        let collective = on_group && is_collective_method(&call.method);
        if collective {
            self.allow_collective(call);
        }
        let mut arguments = Vec::from_iter(call.args.iter().cloned());
        if let Some(last) = arguments.last_mut().filter(|_| MAPPING.split(' ').any(|name| call.method == name))
            && let Syn::Path(path) = bare(last)
            && matches!(path_kind(path), PathKind::Constructor)
        {
            *last = as_closure(path);
        }
        let arguments = std::iter::once(receiver).chain(self.list(&arguments)).collect();
        self.finish_call(
            Callee::Method(call.method.clone(), call.turbofish.clone()),
            arguments,
            call.method.span(),
            collective,
        )
    }

    fn finish_call(&mut self, callee: Callee, arguments: Vec<Expr>, site: proc_macro2::Span, collective: bool) -> Kind {
        self.actions += 1;
        Kind::Call(Call { callee, arguments, type_var: self.type_var(site), site, collective })
    }

    /// `group.local()` or `group.local_slice(len)`, if that is what `value` is.
    pub(super) fn local_memory(&mut self, value: &Syn) -> Option<Expr> {
        let Syn::MethodCall(call) = bare(value) else { return None };
        if !is_local_method(&call.method) || self.group.is_none() || self.variable_named(&call.receiver) != self.group {
            return None;
        }
        let (first, ty) = (start(value), type_argument(call));
        let Some(len) = call.args.first() else {
            return Some(self.node(first, |parser| {
                parser.allow_collective(call);
                let allocated =
                    if let Some(ty) = ty { parser.typed_type_var(ty) } else { parser.type_var(call.method.span()) };
                Kind::Local(allocated, None)
            }));
        };
        let Some(ty) = ty else {
            return Some(self.node(first, |parser| parser.refuse(call, "name the element: `local_slice::<f32>(len)`")));
        };
        // `&mut capacity[..len]`.
        Some(self.node(first, |parser| {
            let place = parser.node(first, |parser| {
                let capacity = parser.node(first, |parser| {
                    parser.allow_collective(call);
                    parser.local_slices += 1;
                    Kind::Local(
                        parser.typed_type_var(&parse_quote_spanned!(first=> [#ty])),
                        Some(parser.local_slices - 1),
                    )
                });
                parser.indexings += 1;
                Kind::Subslice(
                    Box::new(capacity),
                    Range { start: None, end: Some(parser.boxed(len)), inclusive: false },
                )
            });
            Kind::Borrow { mutable: true, place: Box::new(place) }
        }))
    }

    /// On the host a work-item is suspended at each barrier, which works only in the function's own code.
    fn allow_collective(&mut self, call: &dyn quote::ToTokens) {
        self.actions += 1;
        if self.closure_depth > 0 {
            self.errors.at(call, "a closure cannot hold a barrier or pass on the `Group`: use a loop");
        } else if self.in_macro {
            self.errors
                .at(call, "a macro's arguments cannot hold a barrier or pass on the `Group`: bind the value first");
        }
    }

    pub(super) fn closure(&mut self, closure: &syn::ExprClosure) -> Kind {
        if closure.asyncness.is_some() {
            return self.refuse(closure.asyncness, "a kernel cannot be asynchronous");
        }
        if closure.inputs.len() > MOST_CLOSURE_PARAMETERS {
            return self.refuse(
                &closure.inputs,
                format!("a closure in a kernel takes at most {MOST_CLOSURE_PARAMETERS} parameters: use a tuple"),
            );
        }
        let span = closure.inputs_begin.span;
        // Making a closure runs none of its body.
        let outer = (std::mem::take(&mut self.targets), self.actions, self.indexings);
        self.closure_depth += 1;
        let function = self.scoped(|parser| {
            let parameters = closure.inputs.iter().map(|input| {
                let (pattern, ty) = super::pattern::split_type(input);
                let pattern = parser.pattern(pattern, false);
                parser.parameter(pattern, ty)
            });
            let parameters = parameters.collect();
            let result = match &closure.output {
                ReturnType::Type(_, ty) => parser.typed_type_var(ty),
                ReturnType::Default => parser.type_var(span),
            };
            Function { parameters, result, body: parser.expr(&closure.body) }
        });
        self.closure_depth -= 1;
        (self.targets, self.actions, self.indexings) = outer;
        let (code, captures) = (self.type_var(span), self.type_var(span));
        Kind::Closure(Box::new(Closure { function, by_move: closure.capture.is_some(), code, captures }))
    }
}

/// The argument of `array::from_fn`. No constant can be that, so a name in capitals is a constructor too.
fn as_function(argument: &Syn) -> Syn {
    match bare(argument) {
        Syn::Path(path) if !matches!(path_kind(path), PathKind::Function) => as_closure(path),
        _ => argument.clone(),
    }
}

fn as_closure(constructor: &ExprPath) -> Syn {
    let value = hidden("value");
    parse_quote_spanned!(constructor.span()=> |#value| #constructor(#value))
}

fn construct(path: &ExprPath, style: Style, fields: Vec<(Member, Expr)>) -> Kind {
    Kind::Construct(Box::new(Construct { path: path.path.clone(), style, fields, rest: None }))
}
