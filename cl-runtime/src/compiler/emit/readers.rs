//! The buffers that a kernel reads through the `Reader`s in its arguments.

use super::{Emitter, support};
use crate::compiler::ir::Function;

impl Emitter<'_> {
    /// They follow the kernel's own parameters.
    pub const fn reader_parameters(&mut self, f: &Function) {
        let mut number = 0;
        while number < f.readers() {
            self.text.put("    __global const ");
            self.type_name(f.reader(number).2);
            self.numbered("* cl_read_", number, ", ");
            self.numbered("ulong cl_read_len_", number, ", ");
            self.numbered("CL_VIEW(cl_read_start_", number, ")\n");
            number += 1;
        }
    }

    /// Gives each reader the number of its buffer. Number 0 leads nowhere, since a failed load gives zeros.
    pub const fn open_readers(&mut self, f: &Function) {
        if f.readers() == 0 {
            return;
        }
        self.text.put("    ");
        self.support(support::REF);
        self.numbered(" cl_readers[", f.readers() + 1, "] = {{0}};\n    cl->readers = cl_readers;\n");
        let mut number = 0;
        while number < f.readers() {
            let (parameter, offset, _) = f.reader(number);
            self.numbered("    cl_readers[", number + 1, "] = ");
            self.support(support::GLOBAL);
            self.numbered("(cl_read_", number, ", ");
            self.numbered("CL_START(cl_read_start_", number, "), ");
            self.numbered("cl_read_len_", number, ");\n    *(ulong*)((char*)&");
            self.text.put(parameter.name);
            self.numbered(" + ", offset, ") = ");
            self.numbered("", number + 1, ";\n");
            number += 1;
        }
    }

    const fn numbered(&mut self, before: &str, number: usize, after: &str) {
        self.text.put(before);
        self.text.number(number as u64);
        self.text.put(after);
    }
}
