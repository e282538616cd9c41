//! Timing a queue's commands.

use std::time::Duration;

use cl_runtime::prelude::*;

use crate::common::queues;
use crate::{add, copy, refusal};

#[test]
fn the_table_and_the_trace_have_every_launch() {
    for plain in queues() {
        assert!(refusal(plain.profile()).contains("`profiled`"));
        let (q, mut x) = (plain.profiled().unwrap(), plain.zeros(1 << 16).unwrap());
        (0..3).for_each(|_| add.launch(&q, &mut x, 1).unwrap());
        copy.launch(&q, &mut q.zeros(1 << 16).unwrap(), &x).unwrap();
        q.read(&x).unwrap();

        let profile = q.profile().unwrap();
        let rows = profile.rows();
        let count = |name| rows.iter().find(|row| row.name == name).map_or(0, |row| row.count);
        assert_eq!([count("add"), count("copy"), count("read")], [3, 1, usize::from(!q.is_host())]);
        assert!(rows.is_sorted_by(|a, b| a.total >= b.total) && rows[0].total > Duration::ZERO);
        assert!(rows.iter().all(|row| row.least <= row.most && row.most <= row.total));
        let table = profile.to_string();
        assert!(table.starts_with(q.device().name()) && table.lines().count() == 1 + rows.len(), "{table}");
        assert!(q.profile().unwrap().rows().is_empty());

        let file = tempfile::NamedTempFile::new().unwrap();
        profile.write_trace(&file).unwrap();
        let trace: serde_json::Value = serde_json::from_reader(&file).unwrap();
        let runs = Vec::from_iter(trace["traceEvents"].as_array().unwrap().iter().filter(|event| event["ph"] == "X"));
        assert_eq!(
            Vec::from_iter(runs.iter().map(|run| run["name"].as_str().unwrap()))[..4],
            ["add", "add", "add", "copy"]
        );
        assert!(runs.is_sorted_by_key(|run| run["ts"].as_f64()) && runs.iter().all(|run| run["dur"].is_f64()));
        assert!(refusal(profile.write_trace(file.path().join("below"))).starts_with("cannot write"));
    }
}

#[test]
fn a_small_product_or_reduction_is_one_command_under_its_own_name() {
    use cl_runtime::kernels::{MatrixLayout, Over, dot, gemm, gemv, sum};

    let q = &crate::common::device().profiled().unwrap();
    let [a, x, mut c, mut y, mut total] = [64, 8, 64, 8, 1].map(|len| q.upload(&vec![1.0f32; len]).unwrap());
    q.profile().unwrap();
    gemm(q, &a, &a, &mut c, 8, 8, 8, 1.0, 0.0).unwrap();
    gemv(q, &a, MatrixLayout::new(8, 8), &x, &mut y, 1.0, 0.0).unwrap();
    sum(q, &a, &mut total, Over::All).unwrap();
    dot(q, &x, &x, &mut total, Over::All).unwrap();
    let mut rows = Vec::from_iter(q.profile().unwrap().rows().into_iter().map(|row| (row.name, row.count)));
    rows.sort();
    assert_eq!(rows, ["dot", "gemm", "gemv", "sum"].map(|name| (name.to_owned(), 1)));
}
