//! The methods of the language's library that the macros must recognise before types are known.

use proc_macro2::TokenStream;
use quote::quote;

const FLOAT_METHODS: &str = "abs acos acosh asin asinh atan atan2 atanh cbrt ceil clamp copysign cos cosh div_euclid exp \
    exp2 exp_m1 floor fract from_bits hypot is_finite is_infinite is_nan is_normal is_sign_negative is_sign_positive \
    ln ln_1p log log10 log2 max min mul_add powf powi recip rem_euclid round signum sin sin_cos sinh sqrt tan tanh \
    to_bits to_degrees to_radians total_cmp trunc";

/// Those that floats lack, and that have no common prefix.
const INTEGER_METHODS: &str = "abs_diff borrowing_sub carrying_add count_ones count_zeros div_ceil ilog2 is_negative \
    is_positive isqrt leading_zeros pow reverse_bits rotate_left rotate_right swap_bytes trailing_zeros unsigned_abs";

const OF_ALL_INTEGERS: &str = "abs_diff count_ones count_zeros div_euclid ilog2 isqrt leading_ones leading_zeros pow \
    rem_euclid reverse_bits rotate_left rotate_right swap_bytes trailing_ones trailing_zeros";

const OF_SIGNED: &str = "abs checked_abs is_negative is_positive signum unsigned_abs wrapping_abs";
const OF_UNSIGNED: &str = "div_ceil is_multiple_of is_power_of_two next_multiple_of next_power_of_two";

/// The standard macros that the parser knows, if only to say why a kernel cannot use them.
const STANDARD_MACROS: &str = "assert assert_eq assert_ne cfg column concat dbg debug_assert debug_assert_eq debug_assert_ne \
    env eprint eprintln file format format_args include include_bytes include_str line matches module_path panic print \
    println stringify thread_local todo unimplemented unreachable vec write writeln";

/// Types, traits, modules and functions of the standard library that a device lacks.
const HOST_NAMES: &str = "alloc Any Arc BTreeMap BTreeSet BinaryHeap Box Cell CStr Cow Debug Display Duration Formatter \
    FromStr Hash HashMap HashSet Hasher Instant MaybeUninit Mutex OnceCell OnceLock LazyLock Path PathBuf Rc RefCell \
    RwLock String ToString Vec VecDeque any arch collections env error fmt fs hash hint io net path process ptr \
    slice str sync thread time transmute zeroed";

/// Methods of the standard library that a device lacks.
const HOST_METHODS: &str = "as_mut_ptr as_ptr as_str borrow borrow_mut chars collect concat dedup drain extend \
    extend_from_slice fmt hash into_boxed_slice join lines lock parse partition pop push push_str repeat resize retain \
    sort sort_by sort_by_key to_owned to_string to_vec truncate unzip";

fn among(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|known| name == known)
}

pub fn is_float_method(name: &str) -> bool {
    among(FLOAT_METHODS, name)
}

/// Whether it may be one that a float or an integer type has of its own.
pub fn is_numeric_method(name: &str) -> bool {
    let has_prefix =
        ["checked_", "overflowing_", "saturating_", "wrapping_"].iter().any(|prefix| name.starts_with(prefix));
    has_prefix || is_float_method(name) || among(INTEGER_METHODS, name)
}

/// Whether the integer types of this sign have a method of this name, which takes them by value.
pub fn is_integer_method(name: &str, is_signed: bool) -> bool {
    match name.split_once('_') {
        _ if among(if is_signed { OF_SIGNED } else { OF_UNSIGNED }, name) => true,
        Some(("checked" | "overflowing" | "wrapping", operation)) => {
            among("add div mul neg pow rem shl shr sub", operation)
        }
        Some(("saturating", operation)) => among("add div mul pow sub", operation),
        _ => among(OF_ALL_INTEGERS, name),
    }
}

pub fn is_standard_macro(name: &str) -> bool {
    among(STANDARD_MACROS, name)
}

pub fn is_host_name(name: &str) -> bool {
    among(HOST_NAMES, name)
}

pub fn is_host_method(name: &str) -> bool {
    among(HOST_METHODS, name)
}

const ATOMICS: [(&str, usize); 11] = [
    ("atomic_add", 1),
    ("atomic_sub", 1),
    ("atomic_min", 1),
    ("atomic_max", 1),
    ("atomic_and", 1),
    ("atomic_or", 1),
    ("atomic_xor", 1),
    ("atomic_load", 0),
    ("atomic_store", 1),
    ("atomic_swap", 1),
    ("atomic_compare_exchange", 2),
];

/// Whether a call of this name, with this many arguments after the receiver, can be of a method of `Atomic`.
pub fn is_atomic(name: &str, arguments: usize) -> bool {
    ATOMICS.contains(&(name, arguments))
}

/// The name and path of the derivable trait that has this method.
pub fn standard_trait(name: &str, arguments: usize) -> Option<(&'static str, TokenStream)> {
    Some(match (name, arguments) {
        ("clone", 0) => ("Clone", quote!(::core::clone::Clone)),
        ("eq" | "ne", 1) => ("PartialEq", quote!(::core::cmp::PartialEq)),
        ("partial_cmp" | "lt" | "le" | "gt" | "ge", 1) => ("PartialOrd", quote!(::core::cmp::PartialOrd)),
        ("cmp" | "min" | "max", 1) | ("clamp", 2) => ("Ord", quote!(::core::cmp::Ord)),
        _ => return None,
    })
}
