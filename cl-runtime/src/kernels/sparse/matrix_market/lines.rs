//! A file as numbered lines of words.

use std::fs::File;
use std::io::{self, BufReader, Bytes, Read};
use std::path::Path;

use crate::{Error, Result};

/// Keeps a file without line ends from being read whole into memory.
const MAX_LINE_BYTES: usize = 1 << 20;

pub(super) struct Lines<'a> {
    path: &'a Path,
    file: Bytes<BufReader<File>>,
    after_carriage_return: bool,
    bytes: Vec<u8>,
    text: String,
    number: usize,
}

impl<'a> Lines<'a> {
    pub fn open(path: &'a Path) -> Result<Self> {
        let file = File::open(path).map_err(|source| Error::Io { path: path.into(), source })?;
        let file = BufReader::new(file).bytes();
        Ok(Self { path, file, after_carriage_return: false, bytes: Vec::new(), text: String::new(), number: 0 })
    }

    /// Moves to the next line that is not blank; false at the end of the file.
    pub fn advance(&mut self) -> Result<bool> {
        loop {
            if !self.read_line().map_err(|source| Error::Io { path: self.path.into(), source })? {
                return Ok(false);
            }
            self.number += 1;
            if self.bytes.len() > MAX_LINE_BYTES {
                return Err(self.error(format!("the line is longer than the limit of {MAX_LINE_BYTES} bytes")));
            }
            self.text.clear();
            self.text.push_str(String::from_utf8_lossy(&self.bytes).trim_start_matches('\u{feff}').trim());
            if !self.text.is_empty() {
                return Ok(true);
            }
        }
    }

    /// Fills `bytes` up to an LF, a CRLF or a CR, or to just past the limit; false at the end of the file.
    fn read_line(&mut self) -> io::Result<bool> {
        self.bytes.clear();
        while self.bytes.len() <= MAX_LINE_BYTES
            && let Some(byte) = self.file.next().transpose()?
        {
            let after_carriage_return = std::mem::replace(&mut self.after_carriage_return, byte == b'\r');
            match byte {
                b'\n' if after_carriage_return => {}
                b'\n' | b'\r' => return Ok(true),
                _ => self.bytes.push(byte),
            }
        }
        Ok(!self.bytes.is_empty())
    }

    /// Moves to the next line that is neither blank nor a comment; false at the end of the file.
    pub fn advance_to_data(&mut self) -> Result<bool> {
        while self.advance()? {
            if !self.text.starts_with('%') {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The words before any comment, which must be as many as their `names`.
    pub fn fields<const N: usize>(&self, names: [&str; N]) -> Result<[&str; N], String> {
        let mut words = self.text.split_whitespace().take_while(|word| !word.starts_with('%'));
        let fields = names.map(|_| words.next().unwrap_or_default());
        if fields.contains(&"") || words.next().is_some() {
            return Err(format!("expected `{}`, found {}", names.join(" "), quoted(&self.text)));
        }
        Ok(fields)
    }

    /// The current line's number, from 1.
    pub fn number(&self) -> usize {
        self.number.max(1)
    }

    pub fn error(&self, reason: impl Into<String>) -> Error {
        Error::MatrixMarket { path: self.path.into(), line: self.number(), reason: reason.into() }
    }
}

/// Text from the file, made short and printable for a message.
pub(super) fn quoted(text: &str) -> String {
    let mut chars = text.chars();
    let shown: String = chars.by_ref().take(60).collect();
    format!("`{}{}`", shown.escape_debug(), if chars.next().is_some() { "..." } else { "" })
}
