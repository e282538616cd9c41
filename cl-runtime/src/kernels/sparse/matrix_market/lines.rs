//! A file, unpacked if it is gzip, as numbered lines of words.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Bytes, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;

use crate::{Error, Result};

/// Keeps a file without line ends from being read whole into memory.
const MAX_LINE_BYTES: usize = 1 << 20;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// Enough of a line to recognise it in a message.
const QUOTED_CHARS: usize = 60;

pub(super) struct Lines<'a> {
    path: &'a Path,
    file: Bytes<BufReader<Box<dyn Read>>>,
    after_carriage_return: bool,
    bytes: Vec<u8>,
    text: String,
    number: usize,
}

impl<'a> Lines<'a> {
    pub fn open(path: &'a Path) -> Result<Self> {
        let file = open_unpacked(path).map_err(|source| Error::Io { path: path.into(), source })?;
        let file = BufReader::new(file).bytes();
        Ok(Self { path, file, after_carriage_return: false, bytes: Vec::new(), text: String::new(), number: 0 })
    }

    /// Moves to the next line that is not blank; false at the end of the file.
    pub fn advance(&mut self) -> Result<bool> {
        loop {
            if !self.read_line().map_err(|source| self.read_error(source))? {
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

    /// An error without a system's code comes from unpacking.
    fn read_error(&self, source: io::Error) -> Error {
        match source.raw_os_error() {
            Some(_) => Error::Io { path: self.path.into(), source },
            None => self.error(format!("the gzip data is damaged or cut short: {source}")),
        }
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

/// Goes by the first bytes and not by the name, since browsers unpack a download and keep its `.gz`.
fn open_unpacked(path: &Path) -> io::Result<Box<dyn Read>> {
    let mut file = BufReader::new(File::open(path)?);
    Ok(if file.fill_buf()?.starts_with(&GZIP_MAGIC) { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) })
}

/// Whether a line has control characters, or bytes that were not UTF-8.
pub(super) fn is_binary(text: &str) -> bool {
    text.contains(|c: char| c == char::REPLACEMENT_CHARACTER || c.is_control() && !c.is_whitespace())
}

/// Text from the file, made short and printable for a message.
pub(super) fn quoted(text: &str) -> String {
    if is_binary(text) {
        return "data that is not UTF-8 text".to_owned();
    }
    let mut chars = text.chars();
    let shown: String = chars.by_ref().take(QUOTED_CHARS).collect();
    format!("`{}{}`", shown.escape_debug(), if chars.next().is_some() { "..." } else { "" })
}
