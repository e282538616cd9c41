//! The methods of the language's library that the macros must recognise before types are known.

const ATOMICS: [(&str, usize); 6] = [
    ("atomic_add", 1),
    ("atomic_sub", 1),
    ("atomic_min", 1),
    ("atomic_max", 1),
    ("atomic_swap", 1),
    ("atomic_compare_exchange", 2),
];

/// Whether a call of this name, with this many arguments after the receiver, can be of a method of `Atomic`.
pub fn is_atomic(name: &str, arguments: usize) -> bool {
    ATOMICS.contains(&(name, arguments))
}
