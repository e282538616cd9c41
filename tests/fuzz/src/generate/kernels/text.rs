//! Source text for two readers, with the same lines for both. Only the macros see `‹this›`, and only the
//! [plain copy](cl_fuzz::kernels::plain) has `«this»`.

use std::fmt::Display;

const INDENT: &str = "    ";

#[derive(Clone, Copy, PartialEq)]
pub enum Reader {
    Macros,
    Plain,
}

#[derive(Default)]
pub struct Text {
    lines: Vec<String>,
    depth: usize,
}

impl Text {
    pub fn line(&mut self, line: impl Display) {
        self.lines.push(format!("{}{line}", INDENT.repeat(self.depth)));
    }

    pub fn open(&mut self, header: impl Display) {
        self.line(format!("{header} {{"));
        self.depth += 1;
    }

    pub fn otherwise(&mut self) {
        self.depth -= 1;
        self.open("} else");
    }

    pub fn close(&mut self) {
        self.depth -= 1;
        self.line("}");
    }

    pub fn append(&mut self, other: Self) {
        other.lines.into_iter().for_each(|line| self.line(line));
    }

    pub fn render(&self, reader: Reader) -> String {
        let mut is_seen = true;
        let mut keeps = |letter| {
            match letter {
                '‹' => is_seen = reader == Reader::Macros,
                '«' => is_seen = reader == Reader::Plain,
                '›' | '»' => is_seen = true,
                _ => return is_seen,
            }
            false
        };
        self.lines.iter().flat_map(|line| line.chars().chain(['\n'])).filter(|&letter| keeps(letter)).collect()
    }
}
