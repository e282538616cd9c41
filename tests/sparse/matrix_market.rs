//! `Csr::from_matrix_market`, on files as programs write them and as people save them.

use std::io::Write;

use cl_runtime::kernels::{Csr, spmv};
use cl_runtime::prelude::*;
use cl_runtime::{Error, Result};

fn read<T: Float>(queue: &Queue, content: impl AsRef<[u8]>) -> Result<Csr<T>> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(content.as_ref()).unwrap();
    Csr::from_matrix_market(queue, file.path())
}

/// The number of stored entries, and the matrix row by row.
fn dense(content: impl AsRef<[u8]>) -> (usize, Vec<Vec<f64>>) {
    let queue = Queue::host();
    let a = read::<f64>(&queue, content).unwrap();
    let mut rows = vec![Vec::new(); a.rows()];
    let mut y = queue.zeros(a.rows()).unwrap();
    for col in 0..a.cols() {
        let unit: Vec<f64> = (0..a.cols()).map(|i| f64::from(i == col)).collect();
        spmv.launch(&queue, &a, &queue.upload(&unit).unwrap(), &mut y).unwrap();
        rows.iter_mut().zip(queue.read(&y).unwrap()).for_each(|(row, value)| row.push(value));
    }
    (a.nnz(), rows)
}

fn file(kind: &str, body: &str) -> String {
    format!("%%MatrixMarket matrix {kind}\n{body}")
}

#[track_caller]
fn assert_reads<const N: usize>(kind: &str, body: &str, nnz: usize, rows: &[[f64; N]]) {
    assert_eq!(dense(file(kind, body)), (nnz, rows.iter().map(|row| row.to_vec()).collect()));
}

#[track_caller]
fn assert_refused<T: Float>(content: impl AsRef<[u8]>, at: usize, cause: &str) {
    match read::<T>(&Queue::host(), content) {
        Err(Error::MatrixMarket { line, reason, .. }) => {
            assert!(line == at && reason.contains(cause), "line {line}: {reason}; expected line {at}: {cause}");
        }
        other => panic!("expected line {at}: {cause}; got {other:?}"),
    }
}

#[test]
fn coordinate_files() {
    assert_reads("coordinate real general", "2 3 3\n2 3 -.5\n1 2 1e2\n2 1 0\n", 3, &[[0., 100., 0.], [0., 0., -0.5]]);
    assert_reads("coordinate integer general", "1 2 2\n1 2 -7\n1 1 +3\n", 2, &[[3., -7.]]);
    assert_reads("coordinate pattern general", "3 1 2\n3 1\n1 1\n", 2, &[[1.], [0.], [1.]]);
    assert_reads("coordinate pattern symmetric", "2 2 2\n2 1\n2 2\n", 3, &[[0., 1.], [1., 1.]]);
    assert_reads("coordinate real symmetric", "2 2 2\n1 1 4\n2 1 5\n", 3, &[[4., 5.], [5., 0.]]);
    assert_reads("coordinate real hermitian", "2 2 1\n2 1 5\n", 2, &[[0., 5.], [5., 0.]]);
    assert_reads("coordinate real skew-symmetric", "2 2 2\n2 1 5\n2 2 0\n", 3, &[[0., -5.], [5., 0.]]);
}

#[test]
fn array_files_list_columns_in_turn() {
    assert_reads("array real general", "2 3\n1\n2\n3\n0\n5\n6\n", 6, &[[1., 3., 5.], [2., 0., 6.]]);
    assert_reads("array integer symmetric", "3 3\n1\n2\n3\n4\n5\n6\n", 9, &[[1., 2., 3.], [2., 4., 5.], [3., 5., 6.]]);
    assert_reads("array real skew-symmetric", "3 3\n1\n2\n3\n", 6, &[[0., -1., -2.], [1., 0., -3.], [2., 3., 0.]]);
}

#[test]
fn empty_matrices() {
    assert_reads::<0>("coordinate real general", "0 0 0\n", 0, &[]);
    assert_reads("coordinate real general", "1 2 0\n", 0, &[[0., 0.]]);
    assert_reads("array real general", "2 0\n", 0, &[[], []]);
    assert_reads("array real skew-symmetric", "1 1\n", 0, &[[0.]]);
}

#[test]
fn duplicates_are_summed() {
    assert_reads("coordinate real general", "1 2 4\n1 2 1\n1 1 8\n1 2 2\n1 2 4\n", 2, &[[8., 7.]]);
    assert_reads("coordinate real skew-symmetric", "2 2 2\n2 1 1\n2 1 2\n", 2, &[[0., -3.], [3., 0.]]);
    assert_reads("coordinate pattern general", "1 1 2\n1 1\n1 1\n", 1, &[[2.]]);
}

#[test]
fn a_symmetric_file_may_use_either_triangle_but_not_both_for_one_pair() {
    let skew = "coordinate real skew-symmetric";
    assert_reads(skew, "3 3 2\n1 2 1\n3 2 2\n", 4, &[[0., 1., 0.], [-1., 0., -2.], [0., 2., 0.]]);
    assert_refused::<f64>(file("coordinate real symmetric", "2 2 2\n2 1 5\n1 2 5\n"), 4, "both listed");
    assert_refused::<f64>(file(skew, "3 3 4\n2 1 1\n1 3 1\n3 2 1\n2 3 -1\n"), 6, "(2, 3) and its mirror image (3, 2)");
}

#[test]
fn the_way_a_file_is_saved_does_not_matter() {
    let plain = file("coordinate real general", "% note\n2 2 2\n1 2 1.5e1\n2 1 -2\n");
    let saved = [
        plain.replace('\n', "\r\n"),
        plain.replace('\n', "\r"),
        plain.replace('\n', "\n\n \t\n"),
        plain.replace('\n', "  \n  "),
        plain.replace(' ', "\t"),
        plain.replace(' ', "\u{a0}"),
        plain.replace("e1\n", "e1 % why\n% more\n") + "% end",
        plain.replace("%%", "%"),
        plain.to_uppercase(),
        plain.to_lowercase(),
        plain.trim_end().to_owned(),
        format!("\u{feff}{plain}"),
        format!("\n{plain}"),
    ];
    let expected = (2, vec![vec![0., 15.], vec![-2., 0.]]);
    for content in saved {
        assert_eq!(dense(&content), expected, "{content:?}");
    }
    let latin_1: Vec<u8> = plain.replace("note", "Erd\u{f6}s").chars().map(|c| c as u8).collect();
    assert_eq!(dense(latin_1), expected);
}

#[test]
fn fortran_exponents() {
    let body = "1 4\n1.5D+02\n-2.5d-1\n0.1-100\n-1.0+101\n";
    assert_reads("array real general", body, 4, &[[150., -0.25, 0.1e-100, -1e101]]);
}

#[test]
fn values_must_fit_the_type() {
    let one = |value: &str| file("array real general", &format!("1 1\n{value}\n"));
    assert_refused::<f32>(one("1e39"), 3, "out of the range of f32");
    assert_refused::<f64>(one("-1e309"), 3, "out of the range of f64");
    assert_refused::<f32>(file("coordinate real general", "1 1 2\n1 1 3e38\n1 1 3e38\n"), 4, "entries at (1, 1)");
    assert_eq!(dense(one("1e39")).1, [[1e39]]);
    assert_eq!(dense(one("-Inf")).1, [[f64::NEG_INFINITY]]);
    assert!(dense(one("nan")).1[0][0].is_nan());
    assert_eq!(read::<f32>(&Queue::host(), one("1e-300")).unwrap().nnz(), 1);
}

#[test]
fn bad_banners() {
    for (kind, cause) in [
        ("coordinate complex general", "complex"),
        ("sparse real general", "the format is `sparse`"),
        ("coordinate rational general", "the field is `rational`"),
        ("coordinate real upper", "the symmetry is `upper`"),
        ("coordinate real", "expected `%%MatrixMarket"),
        ("array pattern general", "array format"),
        ("coordinate pattern skew-symmetric", "cannot be skew"),
    ] {
        assert_refused::<f64>(file(kind, "1 1 0\n"), 1, cause);
    }
    assert_refused::<f64>("", 1, "empty");
    assert_refused::<f64>("1 1 1\n1 1 1\n", 1, "expected `%%MatrixMarket");
    assert_refused::<f64>("%%MatrixMarket vector array real general\n", 1, "the object is `vector`");
    let utf_16: Vec<u8> = file("array real general", "1 1\n1\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_refused::<f64>(utf_16, 1, "UTF-8");
}

#[test]
fn lines_are_counted_alike_whatever_ends_them() {
    for end in ["\n", "\r\n", "\r"] {
        assert_refused::<f64>(file("array real general", "\n1 1\n\nten\n").replace('\n', end), 5, "`ten`");
    }
}

#[test]
fn bad_bodies() {
    for (body, line, cause) in [
        ("% only this\n", 2, "before its size line"),
        ("2 2\n", 2, "expected `ROWS COLUMNS ENTRIES`"),
        ("2 -2 1\n", 2, "`-2` is not a number of columns"),
        ("2 2 2\n\n1 1 1\n", 4, "ends after 1 of its 2 entries"),
        ("2 2 2\n1 1 1\n2 2", 4, "expected `ROW COLUMN VALUE`, found `2 2`"),
        ("2 2 1\n1 1 1.5e", 3, "`1.5e` is not a number"),
        ("2 2 1\n1 1 1,5\n", 3, "`1,5` is not a number"),
        ("2 2 1\n1 1 50%\n", 3, "`50%` is not a number"),
        ("2 2 1\n1 1 1 0\n", 3, "expected `ROW COLUMN VALUE`"),
        ("2 2 1\n1 1 1\n2 2 1\n", 4, "more entries than the 1 that line 2"),
        ("2 3 1\n0 1 1\n", 3, "row `0` is not a whole number from 1 to 2"),
        ("2 3 1\n3 1 1\n", 3, "row `3`"),
        ("2 3 1\n1 4 1\n", 3, "column `4`"),
        ("2 3 1\n1 4294967297 1\n", 3, "column `4294967297`"),
    ] {
        assert_refused::<f64>(file("coordinate real general", body), line, cause);
    }
    assert_refused::<f64>(file("coordinate integer general", "1 1 1\n1 1 1.5\n"), 3, "not an integer");
    assert_refused::<f64>(file("coordinate real symmetric", "2 3 0\n"), 2, "must be square");
    assert_refused::<f64>(file("coordinate real skew-symmetric", "2 2 1\n2 2 3\n"), 3, "diagonal");
    assert_refused::<f64>(file("array real general", "2 2\n1 2\n3 4\n"), 3, "expected `VALUE`");
    assert_refused::<f64>(file("array real symmetric", "2 2\n1\n2\n2\n3\n"), 6, "more entries than the 3");
}

#[test]
fn a_size_line_is_not_trusted() {
    for (body, line, cause) in [
        ("2000000000 1 1\n1 1 1\n", 2, "limit of 33554432 rows or columns"),
        ("1 2000000000 1\n1 1 1\n", 2, "limit of 33554432 rows or columns"),
        ("2000000000 2000000000 2000000000\n1 1 1\n", 3, "ends after 1 of its 2000000000"),
        ("3000000000 1 0\n", 2, "limit of 2147483647"),
        ("1 1 99999999999999999999999\n", 2, "limit of 2147483647"),
    ] {
        assert_refused::<f64>(file("coordinate real general", body), line, cause);
    }
    assert_refused::<f64>(file("array real general", "2000000000 2000000000\n1\n"), 2, "limit of 2147483647");
    assert_refused::<f64>(file("array real general", "40000 40000\n1\n"), 3, "ends after 1 of");
    assert_refused::<f64>(file("array real general", "2000000000 0\n"), 2, "limit of 33554432");
    assert_refused::<f64>(file("array real general", &"1".repeat(2 << 20)), 2, "the line is longer");
}

#[test]
fn an_unreadable_path_is_named() {
    let folder = tempfile::tempdir().unwrap();
    for path in [folder.path().to_owned(), folder.path().join("missing.mtx")] {
        let error = Csr::<f64>::from_matrix_market(&Queue::host(), &path).unwrap_err();
        assert!(matches!(&error, Error::Io { path: named, .. } if *named == path), "{error}");
    }
}

fn gzip(content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(content.as_ref()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn gzipped_files_are_unpacked() {
    let plain = file("coordinate real general", "2 2 2\n2 1 5\n1 2 -1\n");
    let (front, back) = plain.split_at(plain.len() - 4);
    for packed in [gzip(&plain), [gzip(front), gzip(back)].concat()] {
        assert_eq!(dense(packed), (2, vec![vec![0., -1.], vec![5., 0.]]));
    }
}

#[test]
fn the_limits_and_lines_are_those_of_the_unpacked_text() {
    assert_refused::<f64>(gzip(file("array real general", &"1".repeat(2 << 20))), 2, "the line is longer");
    assert_refused::<f64>(gzip(file("coordinate real general", "3000000000 1 0\n")), 2, "limit of 2147483647");
    assert_refused::<f64>(gzip(file("array real general", "1 1\n\nten\n")), 4, "`ten`");
}

#[test]
fn a_cut_or_damaged_gzip_file_is_never_read_as_another_matrix() {
    let packed = gzip(file("coordinate real general", "2 2 1\n2 1 125\n"));
    for len in 2..packed.len() {
        let text = read::<f64>(&Queue::host(), &packed[..len]).unwrap_err().to_string();
        assert!(text.contains("gzip data is damaged or cut short"), "{len} bytes: {text}");
    }
    // The first 10 bytes are the header, which has no checksum.
    for at in 10..packed.len() {
        let mut damaged = packed.clone();
        damaged[at] ^= 1;
        assert!(read::<f64>(&Queue::host(), damaged).is_err(), "byte {at}");
    }
}

#[test]
fn an_error_quotes_no_binary_data() {
    let archive = [b"matrix/matrix.mtx\0\0\0", file("array real general", "1 1\n1\n").as_bytes()].concat();
    let junk = b"BZh91AY&SY\xe3\x01\x9c";
    let bad_entry = [file("array real general", "1 1\n").as_bytes(), junk].concat();
    assert_refused::<f64>(gzip(&archive), 1, ".tar.gz");
    for content in [gzip(&archive), junk.to_vec(), bad_entry] {
        let Err(Error::MatrixMarket { reason, .. }) = read::<f64>(&Queue::host(), content) else { panic!() };
        assert!(reason.contains("not UTF-8 text") && reason.is_ascii() && !reason.contains('\\'), "{reason}");
    }
}
