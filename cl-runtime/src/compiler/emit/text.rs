//! The output buffer. An item is drafted on a stack, so that one it needs halfway can be finished ahead of it.

pub struct Text<'a> {
    /// What does not fit them is only measured.
    program: &'a mut [u8],
    drafts: &'a mut [u8],
    capacity: usize,
    program_len: usize,
    drafts_len: usize,
}

impl<'a> Text<'a> {
    pub const fn new(program: &'a mut [u8], drafts: &'a mut [u8]) -> Self {
        Self { capacity: drafts.len(), program, drafts, program_len: 0, drafts_len: 0 }
    }

    pub const fn measuring() -> Self {
        Self::new(&mut [], &mut [])
    }

    pub const fn len(&self) -> usize {
        self.program_len
    }

    /// Most texts are short, and in constant evaluation a call costs as much as copying several bytes.
    pub const fn put(&mut self, text: &str) {
        let mut rest = text.as_bytes();
        if let ([_, _, _, _, _, _, _, _, _, _, _, _, ..], _) | (_, true) = (rest, self.drafts_len + 12 > self.capacity)
        {
            self.drafts_len = append(self.drafts, self.drafts_len, rest);
            return;
        }
        while let [byte, tail @ ..] = rest {
            self.drafts[self.drafts_len] = *byte;
            self.drafts_len += 1;
            rest = tail;
        }
    }

    pub const fn put_all(&mut self, mut texts: &[&str]) {
        while let [text, tail @ ..] = texts {
            self.put(text);
            texts = tail;
        }
    }

    pub const fn number(&mut self, number: u64) {
        self.digits(number, 10, 1);
    }

    pub const fn digits(&mut self, mut number: u64, radix: u64, at_least: usize) {
        let (mut digits, mut start) = ([0; 20], 20);
        while number > 0 || 20 - start < at_least {
            start -= 1;
            digits[start] = b"0123456789abcdef"[(number % radix) as usize];
            number /= radix;
        }
        self.drafts_len = append(self.drafts, self.drafts_len, digits.split_at(start).1);
    }

    /// Starts an item; pass the result to [`Self::finish`].
    pub const fn start(&self) -> usize {
        self.drafts_len
    }

    /// Takes back what has been put since [`Self::start`].
    pub fn take(&mut self, start: usize) -> String {
        let end = std::mem::replace(&mut self.drafts_len, start);
        String::from_utf8_lossy(&self.drafts[start..end]).into_owned()
    }

    /// Puts `text` before all that is finished.
    pub const fn prepend(&mut self, text: &str) {
        if self.program_len + text.len() <= self.program.len() {
            let start = self.program.as_mut_ptr();
            // SAFETY: both ranges are inside `program`, as just tested, and `copy_to` lets them overlap.
            unsafe { start.copy_to(start.add(text.len()), self.program_len) };
            append(self.program, 0, text.as_bytes());
        }
        self.program_len += text.len();
    }

    pub const fn finish(&mut self, start: usize) {
        if self.drafts_len <= self.capacity {
            append(self.program, self.program_len, self.drafts.split_at(self.drafts_len).0.split_at(start).1);
        }
        self.program_len += self.drafts_len - start;
        self.drafts_len = start;
    }
}

/// Returns the new length. `copy_from_slice` would take several times as long in constant evaluation.
const fn append(buffer: &mut [u8], len: usize, bytes: &[u8]) -> usize {
    let end = len + bytes.len();
    if end <= buffer.len() {
        // SAFETY: `len..end` is inside `buffer`, as just tested, and `bytes` cannot overlap a `&mut`.
        unsafe { bytes.as_ptr().copy_to_nonoverlapping(buffer.as_mut_ptr().add(len), bytes.len()) };
    }
    end
}
