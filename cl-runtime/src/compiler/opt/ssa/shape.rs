//! How a Rust value falls apart into the optimiser's values, its leaves.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::Ty;
use crate::compiler::ir::{Kind, Layout, Type, Unroll};

/// An array with more leaves is copied as a whole.
const MAX_ARRAY_LEAVES: usize = 16;

/// All registers of a GPU's work-item.
const REGISTER_BYTES: usize = 1024;
const REGISTER_LENS: std::ops::RangeInclusive<usize> = 65..=256;

#[derive(Clone)]
pub struct Leaf {
    pub byte: usize,
    /// For a large array it is the base of a temporary copy.
    pub ty: Ty,
    pub large_array: Option<&'static Type>,
    /// For a reference's base, what it refers to.
    pub target: Option<&'static Type>,
    /// How C reaches it, such as `.position.at[2]`. The three leaves of a reference have the reference's path.
    pub path: String,
}

/// What lies at some byte of an object.
#[derive(Clone)]
pub struct Part {
    pub leaf: Ty,
    pub leaf_start: usize,
    /// The Rust type of the leaf's lanes.
    pub lane: &'static Type,
    pub path: String,
    /// The start and the type of the outermost array around it, or else of the number, vector or reference itself. An
    /// index that is no constant can reach all of that, and nothing else.
    pub array: (usize, &'static Type),
}

type FoundPart = Option<Rc<Part>>;

/// Remembers the answers, by the types' ids.
#[derive(Default)]
pub struct Shapes {
    leaves: RefCell<FxHashMap<u64, Rc<[Leaf]>>>,
    parts: RefCell<FxHashMap<(u64, usize), FoundPart>>,
}

pub fn size(ty: &Type) -> usize {
    Layout::of(ty).size
}

/// The unit of the offset in a reference to a `ty`.
pub fn alignment(ty: &Type) -> usize {
    Layout::of(if let Kind::Slice(element) = ty.kind { element } else { ty }).align
}

/// The type `[element; len]`. Like all types it lasts as long as the process, so each is made once.
pub fn array_of(element: &'static Type, len: usize) -> &'static Type {
    static MADE: Mutex<BTreeMap<u64, &'static Type>> = Mutex::new(BTreeMap::new());
    let array = Type::array(element, len);
    MADE.lock().unwrap_or_else(PoisonError::into_inner).entry(array.id).or_insert_with(|| Box::leak(Box::new(array)))
}

/// The hint for a loop that copies or fills the array. The pass `unroll` takes a short one. A longer one can still be
/// meant for registers, as the sums of tensor cores are, and then no loop may index it.
pub fn element_wise(array: &Type) -> Option<Unroll> {
    (size(array) <= REGISTER_BYTES && REGISTER_LENS.contains(&array.fixed_len()?)).then_some(Unroll::Fully)
}

/// The members of a struct, a closure or an enum: where each starts, its type and its path.
fn members(ty: &'static Type) -> Vec<(usize, &'static Type, String)> {
    let tag = if let Kind::Enum { tag, .. } = ty.kind { Some((0, tag, ".tag".to_owned())) } else { None };
    let fields = Layout::fields(ty).into_iter().map(|(variant, field, byte)| {
        let separator = if variant.is_empty() { "" } else { "__" };
        (byte, field.ty, format!(".{variant}{separator}{}", field.name))
    });
    tag.into_iter().chain(fields).collect()
}

impl Shapes {
    pub fn leaves(&self, ty: &'static Type) -> Rc<[Leaf]> {
        if let Some(leaves) = self.leaves.borrow().get(&ty.id) {
            return leaves.clone();
        }
        let leaf = |byte, ty, path: &str| Leaf { byte, ty, large_array: None, target: None, path: path.to_owned() };
        let nested = |(byte, ty, path): (usize, &'static Type, String)| {
            let leaves = self.leaves(ty);
            let moved = |leaf: &Leaf| Leaf { byte: byte + leaf.byte, path: format!("{path}{}", leaf.path), ..*leaf };
            Vec::from_iter(leaves.iter().map(moved))
        };
        let leaves: Rc<[Leaf]> = match (Ty::of(ty), ty.kind) {
            (Some(single), _) => [leaf(0, single, "")].into(),
            (_, Kind::Scalar { .. }) => [leaf(0, Ty::U64, ".lo"), leaf(8, Ty::U64, ".hi")].into(),
            (_, Kind::Reference { .. } | Kind::Slice(_)) => [
                Leaf { target: Some(ty.deref(1)), ..leaf(0, Ty::BASE, "") },
                leaf(8, Ty::U64, ""),
                leaf(16, Ty::U64, ""),
            ]
            .into(),
            (_, Kind::Array(element, _)) if self.leaves(element).is_empty() => [].into(),
            (_, Kind::Array(element, len)) => {
                let leaves = self.leaves(element);
                if len * leaves.len() > MAX_ARRAY_LEAVES || leaves.iter().any(|leaf| leaf.large_array.is_some()) {
                    [Leaf { large_array: Some(ty), ..leaf(0, Ty::BASE, "") }].into()
                } else {
                    (0..len).map(|at| (at * size(element), element, format!(".at[{at}]"))).flat_map(nested).collect()
                }
            }
            _ => members(ty).into_iter().flat_map(nested).collect(),
        };
        self.leaves.borrow_mut().insert(ty.id, leaves.clone());
        leaves
    }

    /// `None` in padding, and past the end.
    pub fn part_at(&self, ty: &'static Type, byte: usize) -> Option<Rc<Part>> {
        if let Some(part) = self.parts.borrow().get(&(ty.id, byte)) {
            return part.clone();
        }
        let part = self.find_part(ty, byte).map(Rc::new);
        self.parts.borrow_mut().insert((ty.id, byte), part.clone());
        part
    }

    fn find_part(&self, ty: &'static Type, byte: usize) -> Option<Part> {
        let (start, inner, path) = match ty.kind {
            Kind::Scalar { .. } | Kind::Vector(..) | Kind::Reference { .. } | Kind::Slice(_) => {
                let leaves = self.leaves(ty);
                let leaf = leaves.iter().find(|leaf| (leaf.byte..leaf.byte + leaf.ty.size()).contains(&byte))?;
                let lane = match ty.kind {
                    Kind::Vector(lane, _) => lane,
                    _ if leaves.len() == 1 => ty,
                    _ => Type::USIZE,
                };
                return Some(Part {
                    leaf: leaf.ty,
                    leaf_start: leaf.byte,
                    lane,
                    path: leaf.path.clone(),
                    array: (0, ty),
                });
            }
            Kind::Array(element, len) => {
                let at = Some(byte / size(element)).filter(|at| *at < len)?;
                (at * size(element), element, format!(".at[{at}]"))
            }
            _ => members(ty).into_iter().find(|(start, ty, _)| (*start..start + size(ty)).contains(&byte))?,
        };
        let part = self.part_at(inner, byte - start)?;
        let array = if let Kind::Array(..) = ty.kind { (0, ty) } else { (start + part.array.0, part.array.1) };
        Some(Part { leaf_start: start + part.leaf_start, path: path + &part.path, array, ..*part })
    }

    /// The type of all its numbers, if they have one type and no padding lies between them.
    pub fn uniform_lane(&self, ty: &'static Type) -> Option<Ty> {
        match ty.kind {
            Kind::Array(element, 1..) => self.uniform_lane(element),
            Kind::Struct(_) | Kind::Enum { .. } => {
                let members = members(ty);
                let lane = self.uniform_lane(members.first()?.1)?;
                let is_full = members.iter().map(|(_, ty, _)| size(ty)).sum::<usize>() == size(ty);
                (is_full && members.iter().all(|(_, ty, _)| self.uniform_lane(ty) == Some(lane))).then_some(lane)
            }
            _ if ty.is_wide() => Some(Ty::U64),
            _ => Ty::of(ty).map(Ty::lane),
        }
    }

    pub fn has_large_array(&self, ty: &'static Type) -> bool {
        self.leaves(ty).iter().any(|leaf| leaf.large_array.is_some())
    }

    pub fn holds_reference(&self, ty: &'static Type) -> bool {
        self.leaves(ty).iter().any(|leaf| match leaf.large_array {
            Some(array) => self.holds_reference(array.element()),
            None => leaf.ty == Ty::BASE,
        })
    }
}
