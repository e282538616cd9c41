//! Identity by content. Two items with one hash are one item, so every bit of input must reach every bit of output.

pub const fn mix(hash: u64, word: u64) -> u64 {
    let product = (hash ^ 0x9e37_79b9_7f4a_7c15).rotate_left(23) as u128 + word as u128;
    let product = (product as u64 ^ (product as u64 >> 31)) as u128 * 0xd6e8_feb8_6659_fd93;
    product as u64 ^ (product >> 64) as u64
}

/// Hashing two strings in turn equals hashing their concatenation.
pub const fn mix_text(mut hash: u64, text: &str) -> u64 {
    let mut rest = text.as_bytes();
    while let [byte, tail @ ..] = rest {
        hash = (hash ^ *byte as u64).wrapping_mul(0x0000_0100_0000_01b3);
        rest = tail;
    }
    hash
}

pub const fn same_text(a: &str, b: &str) -> bool {
    let (mut a, mut b) = (a.as_bytes(), b.as_bytes());
    loop {
        match (a, b) {
            ([x, a_tail @ ..], [y, b_tail @ ..]) if *x == *y => (a, b) = (a_tail, b_tail),
            ([], []) => return true,
            _ => return false,
        }
    }
}
