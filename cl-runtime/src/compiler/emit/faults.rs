//! A device reports a fault by numbers. This gives them out, and leads back from them to the file and the message.

use super::Emitter;
use crate::compiler::ir::{Form, Function, Message};

/// A site packs a line, a file's number and whether overflow is checked into 32 bits.
const LINE_BITS: u32 = 21;
const FILE_BITS: u32 = 10;

/// No message is used in fewer bytes of C.
const BYTES_PER_MESSAGE: usize = 32;

/// Numbers things as they are met, and keeps those that it has room for.
pub struct Numbered<'a, T> {
    pub count: usize,
    kept: &'a mut [T],
}

impl<'a, T: Copy> Numbered<'a, T> {
    pub const fn new(kept: &'a mut [T]) -> Self {
        Self { count: 0, kept }
    }

    const fn add(&mut self, thing: T) -> u32 {
        if self.count < self.kept.len() {
            self.kept[self.count] = thing;
        }
        self.count += 1;
        self.count as u32 - 1
    }
}

impl Emitter<'_> {
    pub const fn message(&mut self, message: Message) {
        let number = self.messages.add(message);
        self.text.number(number as u64);
    }

    /// A line of `f`, or in the library the line of its caller.
    pub const fn site(&mut self, f: &Function, line: u32) {
        let template = f.template();
        if let Form::WithSite = template.form {
            return self.text.put("cl_site");
        }
        let file = match self.items.get(f.file_id) {
            Some(file) => file,
            None => {
                let file = self.files.add(template.file);
                self.items.insert(f.file_id, file);
                file
            }
        };
        assert!(file >> FILE_BITS == 0 && line >> LINE_BITS == 0, "a kernel can span 1024 files of 2 million lines");
        self.text.put(if template.checks_overflow { "CL_DEBUG_AT(" } else { "CL_AT(" });
        self.text.number(file as u64);
        self.text.put(", ");
        self.text.number(line as u64);
        self.text.put(")");
    }
}

/// A launch's first fault, as `cl_fault` writes it.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Record {
    is_taken: u32,
    site: u32,
    message: u32,
    values: [u64; 2],
}

impl Record {
    pub fn from_words(words: [u64; 4]) -> Self {
        let [is_taken, site, message, _] = bytemuck::cast([words[0], words[1]]);
        Self { is_taken, site, message, values: [words[2], words[3]] }
    }

    pub fn is_fault(&self) -> bool {
        self.is_taken != 0
    }
}

/// The files and messages of one program's text, by their numbers.
pub(crate) struct FaultTable {
    pub(super) files: Vec<&'static str>,
    pub(super) messages: Vec<Message>,
}

impl FaultTable {
    pub(super) fn with_room(text_bytes: usize) -> Self {
        Self { files: vec![""; 1 << FILE_BITS], messages: vec![&[]; text_bytes / BYTES_PER_MESSAGE] }
    }

    pub(super) fn shrink_to(&mut self, files: usize, messages: usize) {
        (self.files, self.messages) = (self.files[..files].to_vec(), self.messages[..messages].to_vec());
    }

    /// The fault's file, line and message.
    pub fn describe(&self, record: Record) -> (&'static str, u32, String) {
        let parts = self.messages.get(record.message as usize).copied().unwrap_or_default();
        let mut message = String::new();
        for (index, part) in parts.iter().enumerate() {
            if index > 0 {
                message += &record.values[index - 1].to_string();
            }
            message += part;
        }
        let file = self.files.get((record.site >> LINE_BITS) as usize % (1 << FILE_BITS));
        (file.copied().unwrap_or_default(), record.site % (1 << LINE_BITS), message)
    }
}
