//! The first line, which says how to read the rest.

use super::lines::{is_binary, quoted};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Coordinate,
    Array,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Field {
    Real,
    Integer,
    Pattern,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Symmetry {
    General,
    Symmetric,
    Skew,
}

#[derive(Clone, Copy)]
pub(super) struct Banner {
    pub format: Format,
    pub field: Field,
    pub symmetry: Symmetry,
}

impl Banner {
    pub const EXPECTED: &str = "expected `%%MatrixMarket matrix FORMAT FIELD SYMMETRY`";

    pub fn parse(line: &str) -> Result<Self, String> {
        // Some public collections write the banner with a single `%`.
        let lower = line.trim_start_matches('%').to_ascii_lowercase();
        let words: Vec<&str> = lower.split_whitespace().collect();
        let ["matrixmarket", object, format, field, symmetry] = words[..] else {
            let hint =
                if is_binary(line) { "; unpack any archive other than plain gzip, such as a .tar.gz" } else { "" };
            return Err(format!("{}, found {}{hint}", Self::EXPECTED, quoted(line)));
        };
        let unknown = |what, word, known| Err(format!("the {what} is {}; expected {known}", quoted(word)));
        if object != "matrix" {
            return unknown("object", object, "matrix");
        }
        let format = match format {
            "coordinate" => Format::Coordinate,
            "array" => Format::Array,
            _ => return unknown("format", format, "coordinate or array"),
        };
        let field = match field {
            "real" | "double" => Field::Real,
            "integer" | "unsigned-integer" => Field::Integer,
            "pattern" => Field::Pattern,
            "complex" => return Err("the matrix is complex; only real, integer and pattern ones can be read".into()),
            _ => return unknown("field", field, "real, integer or pattern"),
        };
        let symmetry = match symmetry {
            "general" => Symmetry::General,
            "symmetric" | "hermitian" => Symmetry::Symmetric,
            "skew-symmetric" => Symmetry::Skew,
            _ => return unknown("symmetry", symmetry, "general, symmetric or skew-symmetric"),
        };
        match (format, field, symmetry) {
            (Format::Array, Field::Pattern, _) => Err("a pattern matrix cannot have the array format".into()),
            (_, Field::Pattern, Symmetry::Skew) => Err("a pattern matrix cannot be skew-symmetric".into()),
            _ => Ok(Self { format, field, symmetry }),
        }
    }
}
