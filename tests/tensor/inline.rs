//! Each function's versions give different results on purpose, to show which one ran.

use cl_runtime::prelude::*;

use crate::common::queues;

#[cl_fn(unsafe(opencl = r#"return x + sizeof("%0 $x @{\"") - 1; // ends in a backslash \"#))]
fn text_length(x: u32) -> u32 {
    x
}

#[cl_fn(unsafe(opencl = "no such code", extension = "cl_no_such_extension", ptx = "no such $return", sm = 9999))]
fn for_no_device(x: u32) -> u32 {
    x + 1
}

#[cl_fn(unsafe(opencl = "to[to_len - 1] = rotate(*from, 4u);"))]
fn set_last(to: &mut [u32], from: &u32) {
    to[to.len() - 1] = *from;
}

#[cl_fn(unsafe(ptx = r#"
    .reg .u32 word; // "quotes", a \ and ??/ stay text, as does $$
    ld.u32 word, [$table + 4];
    mov.u32 $return.0, %laneid;
    add.u32 $return.0, $return.0, word;
    add.u64 $return.1, $table.len, $pair.1;
"#))]
fn by_ptx(table: &[u32], pair: (u8, u64)) -> (u32, u64) {
    (table[0], u64::from(pair.0))
}

#[cl_kernel(grid = 1)]
fn versions(g: Group, x: &[u32], out: &mut [u32]) {
    let shared = g.local::<[u32; 2]>();
    if g.rank() == 0 {
        let mut private = [0; 2];
        set_last(&mut private, &x[0]);
        set_last(&mut out[..1], &x[0]);
        *shared = [30, 40];
        let (in_buffer, in_local) = (by_ptx(x, (7, 8)), by_ptx(shared, (7, 8)));
        out[1..].copy_from_slice(&[
            private[1],
            text_length(100),
            for_no_device(5),
            in_buffer.0,
            in_buffer.1 as u32,
            in_local.0,
        ]);
    }
}

#[test]
fn a_device_runs_the_text_that_is_for_it_and_else_the_rust() {
    for q in queues() {
        let mut out = q.zeros(7).unwrap();
        versions.launch(&q, &q.upload(&[1, 2, 3]).unwrap(), &mut out).unwrap();
        let out = q.read(&out).unwrap();
        assert_eq!(out[..4], if q.is_host() { [1, 1, 100, 6] } else { [16, 1, 109, 6] });
        assert_eq!(out[4..], if q.device().name().contains("NVIDIA") { [2, 11, 40] } else { [1, 7, 30] });
    }
}
