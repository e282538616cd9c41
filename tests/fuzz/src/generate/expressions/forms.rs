//! The shapes of expressions and statements, as text with holes.
//!
//! - `«T»` is an expression of the type wanted. `U` is any type, `I` an integer, `F` a float, `A` and `B` the parts of
//!   `T`; each is one type throughout a form. `[T` is an array of any length, and `?T` an `Option`.
//! - `«T: x U, y I»` may also use the variables listed, and `«T:: x U»` is the same as a closure's body,
//!   and `«T::: x U»` as a guard, which can change nothing.
//! - `«small»` is a `usize` below 4, `«pattern U»` binds nothing, and `‹U›` is the type's name.
//! - `«{}»` is some statements, and `«{}: x U»` the same with variables.
//! - `«x|y»` is one of the alternatives.
//! - A leading `&` says that the form borrows, so its parts must change no variable.

pub const ANY: &[&str] = &[
    "if «bool» { «T» } else { «T» }",
    "match «U» { «pattern U» => «T», x @ «pattern U» if «bool::: x U» => «T: x U», _ => «T» }",
    "match «?U» { Some(x) => «T: x U», None => «T» }",
    "if let Some(x) = «?U» && «bool: x U» { «T: x U» } else { «T» }",
    "'@: { if «bool» { break '@ «T»; } «T» }",
    "«?T».unwrap_or(«T»)",
    "«?T».unwrap_or_default()",
    "&«?U».map_or_else(|| «T:: », |x| «T:: x U»)",
    "&«[T»[«small» % «1|2|2|9» / 2]",
    "&*pick(«bool», &«T», &«T»)",
    "&*Pair::new(«T», «U»).left()",
    "Pair::new(«U», «T»).flipped().left",
    "(«U», «T»).1",
    "{ let own = «U»; apply(|y: ‹U›| «T:: y U», own) }",
    "{ let own = «U»; let mut f = «|move» |x: ‹U›| «T:: x U»; f(own); f(own) }",
    "&«[U».iter().«rev()|skip(1)|step_by(2)|take(2)|by_ref()».fold(«T», |x, &y| «T:: x T, y U»)",
    "&«[T».into_iter().filter(|&x| «bool:: x T»).«last()|next()|nth(1)|next_back()».unwrap_or(«T»)",
    "&«[T».«get(«small»)|first()|last()».copied().unwrap_or(«T»)",
    // Names that hide others, or are imported by a glob or under another name.
    "{ use first::*; choose(«T», «T») }",
    "{ use «first|second»::choose as chosen; chosen(«T», «T») }",
    "{ use first::choose; let own = choose(«T», «T»); { use second::choose; choose(own, «T») } }",
    "second::cmp::«min|max»(«T», «T»)",
    "{ use Choice::{Neither, One}; match if «bool» { One::<_, u8>(«T») } else { Neither } { One(x) => x, _ => «T» } }",
    "Shelf([«T», «T», «T»]).«front|back»()",
    "Shelved::«front|back»(Shelf([«T», «T», «T»]))",
    // Macros, `Result`, and the standard traits.
    "either!(«bool», «T», «T»)",
    "«?T».ok_or(«U»).«or::<u8>(Err(1))|map_err(Some)|and_then(Ok)».unwrap_or(«T»)",
    "{ let own = «?T».ok_or(1u8); (|| -> Result<‹T›, u32> { Ok(own?) })().unwrap_or(«T») }",
    "Shelf([«T», «T», «T»])[«small» as u8]",
    "*Shelf([«T», «T», «T»]).«first|last»().unwrap()",
    "{ fn same<V>(value: V) -> V { value } same(«T») }",
    "&each(«[T»).«cycle().nth(«small»)|peekable().last()|map(Some).flatten().next()».unwrap_or(«T»)",
];

pub const INTEGER: &[&str] = &[
    "«T» «+|-|*|/|%» «T»",
    "«T» «&|^» «T»",
    "!«T» | &«T»",
    "«T» «<<|>>» («I» & 7)",
    "«T» «<<|>>» «I»",
    "«T».«wrapping|saturating»_«add|sub|mul»(«T»)",
    "«T».«wrapping|saturating»_«add|sub|mul»(«T»)",
    "«T».overflowing_«add|sub|mul»(«T»).0",
    "«T».«wrapping_shl|wrapping_shr|rotate_left|rotate_right|unbounded_shl|unbounded_shr»(«u32»)",
    "«T».«wrapping_pow|saturating_pow|pow»(«u32» % 4)",
    "«T».«min|max|midpoint|rem_euclid|div_euclid|wrapping_rem»(«T»)",
    "«T».«swap_bytes|reverse_bits|wrapping_neg|isqrt»()",
    "«T».clamp(3, 100)",
    "«I».«count_ones|leading_zeros|trailing_zeros|trailing_ones»() as ‹T›",
    "«I».abs_diff(«I») as ‹T›",
    "«I» as ‹T›",
    "«F» as ‹T›",
    "«Level» as ‹T›",
    "‹T›::from(«bool»)",
    "‹T›::from_be_bytes(«T».to_le_bytes())",
    "&«I».cmp(&«I») as ‹T›",
    "&«[T».iter().map(|&x| «T:: x T» & 3).«sum|product»::<‹T›>()",
    "&«[T».into_iter().«min|max»().unwrap()",
    "&«[U».iter().zip(«[I»).enumerate().«rev().|»map(|(z, (&x, y))| «T:: x U, y I, z usize»).fold(0, ‹T›::wrapping_sub)",
    "&«[U».«windows|chunks|chunks_exact»(«small» + 1).map(|part| part[0].after(part.len() as u64)).fold(0, u64::wrapping_add) as ‹T›",
    "&(«small»«..|..=»«small» + 3).«rev()|step_by(2)|skip(1)».position(|x| «bool:: x usize»).map_or(9, |at| at as ‹T›)",
    "&«[U»[«..|1..|..=0|..«small»»].len() as ‹T›",
    "‹T›::try_from(«I»).unwrap_or(«T»)",
    "Countdown(«small»).«nth(1)|skip(1).take(1).next()|last()».unwrap_or(7) as ‹T›",
    "{ let mut own = «[T»; own.sort_unstable(); own.partition_point(|&x| x < 5) as ‹T› ^ own[0] }",
    "&«[T».into_iter().scan(1 as ‹T›, |sum, x| { *sum = sum.wrapping_add(x); Some(*sum) }).fold(0, ‹T›::wrapping_sub)",
    "char::from(«u8»).is_ascii_«digit|alphabetic»() as ‹T›",
    "{ use std::ops::BitXor; «T».bitxor(«T») }",
];

pub const FLOAT: &[&str] = &[
    "«T» «+|-|*|/|%» «T»",
    "«T» * «T» «+|-» «T»",
    "-«T»",
    "«T».«abs|sqrt|floor|ceil|round|trunc|fract|recip|signum|round_ties_even»()",
    "«T».mul_add(«T», «T»)",
    "«T».«rem_euclid|div_euclid»(«T»)",
    // Rust leaves the sign of a least or greatest zero open.
    "«T».«min|max»(«T») + 0.0",
    "«T».clamp(-1.0, 2.5)",
    "«I» as ‹T›",
    "«F» as ‹T›",
    "&«[T».iter().«sum|product»::<‹T›>()",
];

pub const BOOL: &[&str] = &[
    "«I» «==|!=|<|<=|>|>=» «I»",
    "«F» «==|!=|<|<=|>|>=» «F»",
    "&«U» «==|!=|<|<=|>|>=» «U»",
    "«T» && «T»",
    "«T» || «T»",
    "!«T» «&|^» «T»",
    "matches!(«U», «pattern U» | «pattern U»)",
    "«F».«is_nan|is_finite|is_normal»()",
    "«I».overflowing_«add|sub|mul»(«I»).1",
    "&«[U».iter().«any|all»(|&x| «T:: x U»)",
    "&«[U».contains(&«U»)",
    "&(«I»«..|..=»«I»).contains(&«I»)",
    "&«?U».«is_some_and|is_none_or»(|x| «T:: x U»)",
];

pub const LEVEL: &[&str] = &["-«T»"];

pub const OPTION: &[&str] = &[
    "&«bool».then(|| «A:: »)",
    "«bool».then_some(«A»)",
    "&«?U».map(|x| «A:: x U»)",
    "&«?U».and_then(|x| «T:: x U»)",
    "&«T».filter(|&x| «bool:: x A»)",
    "«T».«or|xor|and»(«T»)",
    "{ let (own, other) = («?U», «T»); (|| -> ‹T› { let x = own?; other?; «T:: x U» })() }",
];

pub const OPTIONAL_INTEGER: &[&str] =
    &["«A».checked_«add|sub|mul|div|rem»(«A»)", "«A».checked_«shl|shr|pow»(«u32» % 70)"];

pub const ARRAY: &[&str] =
    &["&«T».map(|x| «A:: x A»)", "&{ let made: ‹T› = std::array::from_fn(|x| «A:: x usize»); made }"];

pub const PAIR: &[&str] = &["«T» - «T»", "«T» - «bool»", "Pair { left: «A», ..«T» }", "Pair::new(«A», «B»)"];

/// `@` is a place of type `T`, and `@@` one that stays borrowed.
pub const CHANGE_ANY: &[&str] = &[
    "@ = «T»;",
    "@ = «T»;",
    "(@, _) = («T», «U»);",
    "{ let r = &mut @@; let x = *r; *r = «T: x T»; }",
    "{ let mut own = «T»; std::mem::swap(&mut own, &mut @); }",
    "{ let mut own = Pair::new(«U», «T»); own += «U»; @ = own.replace_right(«T»); }",
];

pub const CHANGE_INTEGER: &[&str] = &["@ «+|-|*|/|%»= «T»;", "@ «^|&»= «T»;", "@ «<<|>>»= «I» & 3;"];

pub const CHANGE_FLOAT: &[&str] = &["@ «+|-|*|/»= «T»;"];

pub const CHANGE_OPTION: &[&str] = &["if let Some(r) = &mut @@ { *r = «A»; }", "@@.replace(«A»);", "@.take();"];

pub const CHANGE_ARRAY: &[&str] = &[
    "for r in @@.iter_mut()«|.rev()|.skip(1)» { let x = *r; *r = «A: x A»; }",
    "@@[«..|1..»].fill(«A»);",
    "@@.swap(0, «small» / 3);",
    "@.reverse();",
    "@@.rotate_«left|right»(«small» / 2);",
    "@@.copy_within(..1, «small» / 3);",
    "{ let (low, high) = @@.split_at_mut(1); if let [.., r] = high { *r = low[0]; low[0] = «A»; } }",
];

/// `'@` is the loop's label.
pub const CONTROL: &[&str] = &[
    "if «bool» { «{}» }",
    "if «bool» { «{}» } else { «{}» }",
    "match «U» { «pattern U» => { «{}» } x => { «{}: x U» } }",
    "if let Some(x) = «?U» { «{}: x U» }",
];

pub const LOOP: &[&str] = &[
    "'@: for x in «small»«..|..=»«small» + 2 { «{}: x usize» }",
    "'@: for (y, x) in «[U».into_iter().enumerate() { «{}: x U, y usize» }",
    "{ let mut fuel = 3; '@: while { fuel -= 1; fuel > 0 } && «bool» { «{}» } }",
    "{ let mut fuel = 3u8; '@: loop { let Some(x) = fuel.checked_sub(1) else { break }; fuel = x; «{}: x u8» } }",
];
