//! What stands between the parentheses of `#[cl_kernel(..)]`.

use proc_macro2::TokenStream;
use syn::Expr;
use syn::parse::Parser;

#[derive(Default)]
pub struct Options {
    pub grid: Option<Expr>,
    pub group: Option<Expr>,
    pub requires: Vec<Expr>,
    pub specialise: Vec<syn::Ident>,
    pub fast_math: bool,
    pub link_late: bool,
}

impl Options {
    pub fn parse(tokens: TokenStream) -> syn::Result<Self> {
        let mut options = Self::default();
        let parser = syn::meta::parser(|option| {
            let single = match option.path.require_ident()?.to_string().as_str() {
                "grid" => &mut options.grid,
                "group" => &mut options.group,
                "requires" => return option.value()?.parse().map(|condition| options.requires.push(condition)),
                "specialise" => return option.value()?.parse().map(|name| options.specialise.push(name)),
                "fast_math" => {
                    options.fast_math = true;
                    return Ok(());
                }
                "link_late" => {
                    options.link_late = true;
                    return Ok(());
                }
                _ => {
                    return Err(
                        option.error("expected `grid = ..`, `group = ..`, `requires = ..`, `specialise = ..`, `fast_math` or `link_late`")
                    );
                }
            };
            let size = option.value()?.parse()?;
            if let Expr::Array(array) = &size
                && !(1..=3).contains(&array.elems.len())
            {
                return Err(syn::Error::new_spanned(array, "a kernel has 1, 2 or 3 dimensions"));
            }
            single.replace(size).map_or(Ok(()), |_| Err(option.error("this option is given twice")))
        });
        parser.parse2(tokens)?;
        Ok(options)
    }
}
