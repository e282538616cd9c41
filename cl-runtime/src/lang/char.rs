//! What ASCII says of a `char` or a byte.

use cl_macros::builtin;

#[builtin]
#[c(Pure)]
fn with_code(code: u32) -> char {
    "return code;"
}

macro_rules! ascii {
    ($($name:ident $ty:ty { $($other:tt)* })*) => {$(
        #[builtin(extension)]
        impl $name for $ty {
            fn is_ascii(&self) -> bool {
                (*self as u32) < 128
            }

            fn is_ascii_digit(&self) -> bool {
                matches!(*self as u32, 0x30..=0x39)
            }

            fn is_ascii_uppercase(&self) -> bool {
                matches!(*self as u32, 0x41..=0x5a)
            }

            fn is_ascii_lowercase(&self) -> bool {
                matches!(*self as u32, 0x61..=0x7a)
            }

            fn is_ascii_alphabetic(&self) -> bool {
                (*self).is_ascii_uppercase() || (*self).is_ascii_lowercase()
            }

            fn is_ascii_alphanumeric(&self) -> bool {
                (*self).is_ascii_alphabetic() || (*self).is_ascii_digit()
            }

            fn is_ascii_whitespace(&self) -> bool {
                matches!(*self as u32, 0x09 | 0x0a | 0x0c | 0x0d | 0x20)
            }

            fn is_ascii_hexdigit(&self) -> bool {
                matches!(*self as u32, 0x30..=0x39 | 0x41..=0x46 | 0x61..=0x66)
            }

            fn is_ascii_graphic(&self) -> bool {
                matches!(*self as u32, 0x21..=0x7e)
            }

            fn is_ascii_punctuation(&self) -> bool {
                (*self).is_ascii_graphic() && !(*self).is_ascii_alphanumeric()
            }

            fn is_ascii_control(&self) -> bool {
                matches!(*self as u32, 0..=0x1f | 0x7f)
            }

            fn eq_ignore_ascii_case(&self, other: &$ty) -> bool {
                (*self).to_ascii_lowercase() == (*other).to_ascii_lowercase()
            }

            fn make_ascii_uppercase(&mut self) {
                *self = (*self).to_ascii_uppercase();
            }

            fn make_ascii_lowercase(&mut self) {
                *self = (*self).to_ascii_lowercase();
            }

            fn to_ascii_uppercase(&self) -> $ty {
                if (*self).is_ascii_lowercase() { (*self as u8 ^ 0x20) as $ty } else { *self }
            }

            fn to_ascii_lowercase(&self) -> $ty {
                if (*self).is_ascii_uppercase() { (*self as u8 ^ 0x20) as $ty } else { *self }
            }

            $($other)*
        }
    )*};
}

ascii! {
    ByteMethods u8 {}
    CharMethods char {
        fn to_digit(self, radix: u32) -> Option<u32> {
            assert!(matches!(radix, 2..=36), "to_digit: invalid radix -- radix must be in the range 2 to 36 inclusive");
            let digit = match self.to_ascii_lowercase() {
                '0'..='9' => self as u32 & 0x0f,
                'a'..='z' => (self as u32 & 0x1f).wrapping_add(9),
                _ => radix,
            };
            (digit < radix).then_some(digit)
        }

        fn is_digit(self, radix: u32) -> bool {
            self.to_digit(radix).is_some()
        }

        fn from_digit(digit: u32, radix: u32) -> Option<char> {
            assert!(radix <= 36, "from_digit: radix is too high (maximum 36)");
            (digit < radix).then_some((digit as u8).wrapping_add(if digit < 10 { b'0' } else { b'a' - 10 }) as char)
        }

        fn from_u32(code: u32) -> Option<char> {
            matches!(code, 0..0xd800 | 0xe000..=0x10_ffff).then_some(with_code(code))
        }

        fn len_utf8(self) -> usize {
            match self as u32 {
                0..0x80 => 1,
                0x80..0x800 => 2,
                0x800..0x1_0000 => 3,
                _ => 4,
            }
        }

        fn len_utf16(self) -> usize {
            if (self as u32) < 0x1_0000 { 1 } else { 2 }
        }
    }
}
