//! One file of the cache. Version 1 is, with numbers in little-endian order:
//!
//! | Bytes | Content |
//! |---|---|
//! | 8 | `CLRTPROG` |
//! | 4 | The version |
//! | 16 | XXH3-128 of all that follows |
//! | 8 | The key's length |
//! | any | The key: platform, vendor, device, driver, options and source, with a NUL between them |
//! | the rest | The driver's binary |

use xxhash_rust::xxh3::xxh3_128;

const MAGIC: &[u8] = b"CLRTPROG";
const VERSION: u32 = 1;
pub const EXTENSION: &str = ".program";

/// It has the version, so that releases which differ in that can share a folder.
pub fn file_name(key: &[u8]) -> String {
    format!("{:032x}.{VERSION}{EXTENSION}", xxh3_128(key))
}

pub fn encode(key: &[u8], binary: &[u8]) -> Vec<u8> {
    let body = [&(key.len() as u64).to_le_bytes(), key, binary].concat();
    [MAGIC, &VERSION.to_le_bytes(), &xxh3_128(&body).to_le_bytes(), &body].concat()
}

/// The binary, if the file is whole and has this key.
pub fn decode<'a>(key: &[u8], file: &'a [u8]) -> Option<&'a [u8]> {
    let (checksum, body) = file.strip_prefix(MAGIC)?.strip_prefix(&VERSION.to_le_bytes())?.split_first_chunk()?;
    let binary = body.strip_prefix(&(key.len() as u64).to_le_bytes())?.strip_prefix(key)?;
    (u128::from_le_bytes(*checksum) == xxh3_128(body)).then_some(binary)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_stays_readable() {
        let checksum = 0x3bf20f00_0f434d1b_90093d15_99169e24_u128.to_le_bytes();
        let file = [b"CLRTPROG\x01\0\0\0", &checksum[..], b"\x03\0\0\0\0\0\0\0keybinary"].concat();
        assert_eq!(decode(b"key", &file), Some(&b"binary"[..]));
        assert_eq!(file_name(b"key"), "a4bdf4e564564cf8bbea0d63a05165e3.1.program");
    }

    #[test]
    fn a_whole_file_gives_its_binary_and_any_other_none() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let mut bytes = |most| Vec::from_iter((0..rng.usize(1..most)).map(|_| rng.u8(..4)));
            let (key, binary, extra) = (bytes(40), bytes(200), bytes(9));
            let file = encode(&key, &binary);
            assert_eq!(decode(&key, &file), Some(&binary[..]));

            let (mut flipped, at) = (file.clone(), rng.usize(..file.len()));
            flipped[at] ^= 1 << rng.u8(..8);
            for damaged in [&flipped, &file[..at], &[&file[..], &extra].concat()] {
                assert_eq!(decode(&key, damaged), None);
            }
            for other in [&key[..key.len() - 1], &[&key[..], &binary[..1]].concat()] {
                assert_eq!(decode(other, &file), None);
            }
        }
    }
}
