//! Guesses from the text of a source file, where a name's spelling does not tell what it is.
//!
//! A hint only picks which code the witness tries. rustc checks that code, so a wrong hint is a compile error and never a
//! wrong result.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};

use crate::syntax::last_name;

#[derive(Default)]
struct Hints {
    /// Types whose names start in lower case, and those among them that are tuple structs.
    types: HashSet<String>,
    constructors: HashSet<String>,
    /// The words of each `use` of `num_traits`.
    numeric_imports: HashSet<String>,
    uses_num_traits: bool,
    /// Each `name` that has both `mod name` and an import of `name::name`.
    modules_beside_a_namesake: HashSet<String>,
    /// Each `name` that has both `mod name` and `fn name` in one module, and whether that `mod` has a file of its own.
    functions_beside_a_module: HashMap<String, bool>,
    /// The traits that are implemented for a slice, and never named after `dyn`.
    traits_of_slices: HashSet<String>,
}

thread_local! {
    /// An editor expands a file again after each change.
    static FILES: RefCell<HashMap<PathBuf, (SystemTime, Rc<Hints>)>> = RefCell::default();
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && !"_*".contains(letter)).filter(|word| !word.is_empty())
}

/// The name after each such keyword, and the first character that follows the name.
fn declared<'t>(code: &'t str, keyword: &'t str) -> impl Iterator<Item = (&'t str, char)> {
    code.split(keyword).skip(1).filter_map(|rest| {
        let end = rest.find(|letter: char| !letter.is_alphanumeric() && letter != '_')?;
        Some((&rest[..end], rest[end..].trim_start().chars().next()?))
    })
}

/// The trait, if `rest` follows the `impl` of one for a slice.
fn trait_of_slice(rest: &str) -> Option<String> {
    let header = rest.split_once('{')?.0;
    let block: syn::ItemImpl =
        header.contains("for [").then(|| syn::parse_str(&format!("impl{header} {{}}")).ok())??;
    let (path, _) = block.trait_.as_ref()?;
    matches!(*block.self_ty, syn::Type::Slice(_)).then(|| last_name(path).to_string())
}

fn find_namesakes(tokens: TokenStream, found: &mut HashMap<String, bool>) {
    let tokens = Vec::from_iter(tokens);
    let declarations = |keyword: &'static str| {
        tokens.windows(3).filter_map(move |three| match three {
            [TokenTree::Ident(word), TokenTree::Ident(name), next] if word == keyword => Some((name, next)),
            _ => None,
        })
    };
    for (module, next) in declarations("mod") {
        if declarations("fn").any(|(function, _)| function == module) {
            found.insert(module.to_string(), matches!(next, TokenTree::Punct(_)));
        }
    }
    for token in &tokens {
        if let TokenTree::Group(group) = token {
            find_namesakes(group.stream(), found);
        }
    }
}

impl Hints {
    fn of(text: &str) -> Self {
        let code = Vec::from_iter(text.lines().filter(|line| !line.trim_start().starts_with("//"))).join("\n");
        let lowercase = |keyword, followers: &'static str| {
            let names = declared(&code, keyword).filter(move |(_, next)| followers.contains(*next));
            names.map(|(name, _)| name.to_owned()).filter(|name| name.starts_with(char::is_lowercase))
        };
        let imports = Vec::from_iter(code.split("use ").skip(1).filter_map(|rest| Some(rest.split_once(';')?.0)));
        let is_numeric = |import: &&&str| words(import).next().is_some_and(is_num_traits);
        let has_namesake =
            |name: &String| imports.iter().any(|import| words(import).filter(|word| word == name).count() > 1);
        let is_never_dyn = |name: &String| {
            !code.split("dyn ").skip(1).any(|rest| {
                rest.split(|letter: char| !letter.is_alphanumeric() && !"_:".contains(letter))
                    .next()
                    .is_some_and(|path| path.rsplit(':').next() == Some(name))
            })
        };
        let (functions, mut functions_beside_a_module) =
            (HashSet::<_>::from_iter(lowercase("fn ", "(<")), HashMap::new());
        if lowercase("mod ", "{;").any(|name| functions.contains(&name)) {
            find_namesakes(text.parse().unwrap_or_default(), &mut functions_beside_a_module);
        }
        Self {
            types: ["struct ", "enum ", "type "].into_iter().flat_map(|keyword| lowercase(keyword, "({<=;")).collect(),
            constructors: lowercase("struct ", "(<").collect(),
            numeric_imports: imports
                .iter()
                .filter(is_numeric)
                .flat_map(|import| words(import))
                .map(str::to_owned)
                .collect(),
            uses_num_traits: code.contains("num_traits::") || code.contains("use num::"),
            modules_beside_a_namesake: lowercase("mod ", "{;").filter(has_namesake).collect(),
            functions_beside_a_module,
            traits_of_slices: code.split("impl").filter_map(trait_of_slice).filter(is_never_dyn).collect(),
        }
    }

    fn of_file(file: &Path) -> Option<Rc<Self>> {
        let changed = file.metadata().and_then(|metadata| metadata.modified()).ok()?;
        FILES.with_borrow_mut(|files| {
            if files.get(file).is_none_or(|(known, _)| *known != changed) {
                files.insert(file.to_owned(), (changed, Rc::new(Self::of(&std::fs::read_to_string(file).ok()?))));
            }
            Some(files[file].1.clone())
        })
    }

    fn at(span: Span) -> Rc<Self> {
        file_of(span).and_then(|file| Self::of_file(&file)).unwrap_or_default()
    }
}

fn file_of(span: Span) -> Option<PathBuf> {
    proc_macro::is_available().then(|| span.unwrap().local_file())?
}

fn is_num_traits(root: &str) -> bool {
    matches!(root, "num_traits" | "num")
}

pub fn is_lowercase_type(name: &Ident) -> bool {
    Hints::at(name.span()).types.contains(&name.to_string())
}

pub fn is_lowercase_constructor(name: &Ident) -> bool {
    Hints::at(name.span()).constructors.contains(&name.to_string())
}

/// Whether the function seems to stand beside a module of its name. `owner` precedes the name in a call, and may lead
/// into that module's own file.
pub fn is_declared_beside_a_module(function: &Ident, owner: Option<&str>) -> bool {
    let name = function.to_string();
    let hints = Hints::at(function.span());
    hints.functions_beside_a_module.get(&name).is_some_and(|has_file| !has_file || owner != Some(&name))
}

/// Whether the twins of this trait must do without `Self: Sized`, which would keep it usable as `dyn` on the host.
pub fn is_trait_of_slices(name: &Ident) -> bool {
    Hints::at(name.span()).traits_of_slices.contains(&name.to_string())
}

pub fn uses_num_traits(span: Span) -> bool {
    cfg!(feature = "num-traits") && Hints::at(span).uses_num_traits
}

/// Whether a trait's path leads into `num-traits`.
pub fn is_of_num_traits(path: &syn::Path) -> bool {
    let first = &path.segments[0].ident;
    cfg!(feature = "num-traits")
        && (is_num_traits(&first.to_string()) || {
            let imports = &Hints::at(last_name(path).span()).numeric_imports;
            imports.contains(&first.to_string()) || path.segments.len() == 1 && imports.contains("*")
        })
}

/// Whether the function seems to be in a module of its own name, whose parent imports it.
pub fn is_imported_beside_its_module(function: &Ident) -> bool {
    let Some(file) = file_of(function.span()) else { return false };
    let (name, module) =
        (function.to_string(), if file.ends_with("mod.rs") { file.parent().unwrap_or(&file) } else { &file });
    let folder = module.parent().filter(|_| module.file_stem().is_some_and(|stem| stem == name.as_str()));
    let parents = folder.into_iter().flat_map(|folder| {
        ["lib.rs", "main.rs", "mod.rs"]
            .map(|parent| folder.join(parent))
            .into_iter()
            .chain([folder.with_extension("rs")])
    });
    let mut files = parents.chain([file.clone()]).filter_map(|file| Hints::of_file(&file));
    files.any(|hints| hints.modules_beside_a_namesake.contains(&name))
}
