//! What ASCII says of a `char` or a byte.

use cl_macros::builtin;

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
    }
}
