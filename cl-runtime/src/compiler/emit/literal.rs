//! Numbers as C literals of exactly their Rust type.

use super::Emitter;
use crate::compiler::ir::{Class, Kind, Type};

impl Emitter<'_> {
    pub const fn scalar_literal(&mut self, ty: &'static Type, bits: u128) {
        match ty.class() {
            Some(Class::Float) if is_nan(ty, bits as u64) => {
                self.text.put(if ty.size == 4 { "as_float(0x" } else { "as_double(0x" });
                self.text.digits(bits as u64, 16, 1);
                self.text.put(if ty.size == 4 { "u)" } else { "UL)" });
            }
            _ if ty.is_wide() => {
                self.parenthesised_type(ty);
                self.scalar_initialiser(ty, bits);
            }
            _ => self.scalar_initialiser(ty, bits),
        }
    }

    /// A form that C accepts in a table.
    pub const fn scalar_initialiser(&mut self, ty: &'static Type, bits: u128) {
        if ty.is_wide() {
            self.text.put("{");
            self.unsigned(bits as u64, "UL");
            self.text.put(", ");
            self.unsigned((bits >> 64) as u64, "UL");
            return self.text.put("}");
        }
        let unused = 64 - 8 * ty.size as u32;
        let bits = (bits as u64) << unused;
        match (ty.class(), ty.size) {
            (Some(Class::Bool), _) => self.text.put(if bits == 0 { "false" } else { "true" }),
            (Some(Class::Float), _) => self.float(ty, bits >> unused),
            (Some(Class::Signed), size) => self.signed(bits as i64 >> unused, if size == 8 { "L" } else { "" }),
            (_, 8) => self.unsigned(bits, "UL"),
            (_, size) => self.unsigned(bits >> unused, if size == 4 { "u" } else { "" }),
        }
    }

    const fn unsigned(&mut self, number: u64, suffix: &str) {
        self.text.number(number);
        self.text.put(suffix);
    }

    pub const fn signed(&mut self, number: i64, suffix: &str) {
        if number >= 0 {
            return self.unsigned(number as u64, suffix);
        }
        // C has no negative literals, and the least integer's magnitude would take a wider type.
        let least = number == i64::MIN || number == i32::MIN as i64;
        self.text.put("(-");
        self.unsigned(number.unsigned_abs() - least as u64, suffix);
        self.text.put(if least { " - 1)" } else { ")" });
    }

    const fn float(&mut self, ty: &Type, bits: u64) {
        self.note_use_of(ty);
        let (value, suffix) =
            if ty.size == 4 { (f32::from_bits(bits as u32) as f64, "f") } else { (f64::from_bits(bits), "") };
        let negative = bits >> (8 * ty.size - 1) == 1;
        let magnitude = value.abs();
        self.text.put(if negative { "(-" } else { "" });
        if is_nan(ty, bits) {
            let payload_bits = if ty.size == 4 { 22 } else { 51 };
            self.text.put(if bits >> payload_bits & 1 == 1 { "__builtin_nan" } else { "__builtin_nans" });
            self.text.put(suffix);
            self.text.put("(\"0x");
            self.text.digits(bits & ((1 << payload_bits) - 1), 16, 1);
            self.text.put("\")");
        } else if magnitude.is_infinite() {
            self.text.put(if ty.size == 4 { "__builtin_inff()" } else { "__builtin_inf()" });
        } else if magnitude < 1e15 && magnitude as u64 as f64 == magnitude {
            self.unsigned(magnitude as u64, ".0");
            self.text.put(suffix);
        } else {
            self.hexadecimal(magnitude.to_bits());
            self.text.put(suffix);
        }
        self.text.put(if negative { ")" } else { "" });
    }

    /// Exact, where decimal digits would need a long algorithm.
    const fn hexadecimal(&mut self, bits: u64) {
        let (biased, mut fraction, mut digits) = (bits >> 52, bits & ((1 << 52) - 1), 13);
        while digits > 1 && fraction % 16 == 0 {
            (fraction, digits) = (fraction / 16, digits - 1);
        }
        self.text.put(if biased == 0 { "0x0." } else { "0x1." });
        self.text.digits(fraction, 16, digits);
        let exponent = if biased == 0 { -1022 } else { biased as i64 - 1023 };
        self.text.put(if exponent < 0 { "p-" } else { "p" });
        self.text.number(exponent.unsigned_abs());
    }

    pub const fn zero(&mut self, ty: &'static Type) {
        match ty.kind {
            Kind::Scalar { .. } => self.scalar_literal(ty, 0),
            Kind::Vector(..) => {
                self.parenthesised_type(ty);
                self.text.put("(0)");
            }
            _ => {
                // A large value that no variable holds is a zero, or is loaded by a function that names one.
                let bytes = super::function::counted_bytes(ty);
                if bytes > self.largest_value {
                    self.largest_value = bytes;
                }
                self.parenthesised_type(ty);
                self.text.put("{0}");
            }
        }
    }
}

const fn is_nan(ty: &Type, bits: u64) -> bool {
    if ty.size == 4 { f32::from_bits(bits as u32).is_nan() } else { f64::from_bits(bits).is_nan() }
}
