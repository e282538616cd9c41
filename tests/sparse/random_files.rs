//! Properties of the Matrix Market reader, on seeded random files of every kind.

use std::collections::BTreeMap;

use cl_runtime::kernels::HostCsr;
use cl_runtime::{Error, Result};
use fastrand::Rng;

const SEEDS: u64 = 400;

/// A file's lines, and what it means.
struct Sample {
    banner: String,
    size: String,
    data: Vec<String>,
    shape: (usize, usize),
    entries: BTreeMap<(usize, usize), f64>,
}

impl Sample {
    fn random(rng: &mut Rng) -> Self {
        let is_array = rng.u8(..3) == 0;
        let field = rng.choice(&["real", "integer", "pattern"][..if is_array { 2 } else { 3 }]).copied().unwrap();
        let symmetries = [("general", None), ("symmetric", Some(1.0)), ("skew-symmetric", Some(-1.0))];
        let (symmetry, mirror) = symmetries[rng.usize(..if field == "pattern" { 2 } else { 3 })];
        let rows = rng.usize(..9);
        let cols = if mirror.is_some() { rows } else { rng.usize(..9) };

        let is_listed = |row: usize, col: usize| mirror.is_none_or(|sign| row > col || (row == col && sign > 0.0));
        let all = (0..cols).flat_map(|col| (0..rows).map(move |row| (row, col)));
        let mut places: Vec<_> = all.filter(|&(row, col)| is_listed(row, col)).collect();
        if !is_array {
            if mirror.is_some() {
                places.iter_mut().filter(|_| rng.u8(..4) == 0).for_each(|place| *place = (place.1, place.0));
            }
            places = (0..rng.usize(..40)).filter_map(|_| rng.choice(&places).copied()).collect();
        }

        let (mut data, mut entries) = (Vec::new(), BTreeMap::new());
        for (row, col) in places {
            let (value, word) = number(rng, field);
            data.push(if is_array { word } else { format!("{} {} {word}", row + 1, col + 1) });
            *entries.entry((row, col)).or_default() += value;
            if let Some(sign) = mirror.filter(|_| row != col) {
                *entries.entry((col, row)).or_default() += sign * value;
            }
        }
        let (format, count) = if is_array { ("array", String::new()) } else { ("coordinate", data.len().to_string()) };
        let banner = format!("%%MatrixMarket matrix {format} {field} {symmetry}");
        Self { banner, size: format!("{rows} {cols} {count}"), data, shape: (rows, cols), entries }
    }

    /// A line each, so that entry `n` from 0 is on line `n + 3`.
    fn plain(&self) -> String {
        [&self.banner, &self.size].into_iter().chain(&self.data).map(|line| format!("{line}\n")).collect()
    }

    /// As some editor or program might have saved it.
    fn saved(&self, rng: &mut Rng) -> String {
        let end = ["\n", "\r\n", "\r"][rng.usize(..3)];
        let mut text = ["", "\u{feff}"][rng.usize(..2)].to_owned();
        for line in self.plain().lines() {
            let line = if rng.bool() { line.to_uppercase() } else { line.to_owned() };
            text += &line.replace(' ', [" ", "\t", "   "][rng.usize(..3)]);
            text += &["\n", "\n", " \n ", "\n\n", "\n% 1 1 1\n"][rng.usize(..5)].replace('\n', end);
        }
        if rng.bool() { text.trim_end().to_owned() } else { text }
    }
}

/// A value and one of its exact spellings.
fn number(rng: &mut Rng, field: &str) -> (f64, String) {
    let real = (rng.f64() - 0.5) * 10f64.powi(rng.i32(-30..30));
    let whole = f64::from(rng.i32(-9..10));
    match (field, rng.u8(..4)) {
        ("pattern", _) => (1.0, String::new()),
        ("integer", _) | (_, 0) => (whole, format!("{whole:+}")),
        (_, 1) => (real, real.to_string()),
        (_, 2) => (real, format!("{real:e}")),
        _ => (real, format!("{real:.16e}").replace('e', "D")),
    }
}

fn read(content: impl AsRef<[u8]>) -> Result<HostCsr<f64>> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), content).unwrap();
    HostCsr::from_matrix_market(file.path())
}

fn entries_of(matrix: &HostCsr<f64>) -> Vec<((usize, usize), f64)> {
    let row = |row: usize| {
        let (cols, values) = matrix.row(row);
        cols.iter().zip(values).map(move |(&col, &value)| ((row, col as usize), value))
    };
    (0..matrix.rows()).flat_map(row).collect()
}

fn for_each_sample(check: impl Fn(&mut Rng, Sample)) {
    for mut rng in (0..SEEDS).map(Rng::with_seed) {
        let sample = Sample::random(&mut rng);
        check(&mut rng, sample);
    }
}

#[track_caller]
fn refused_line(content: &str) -> usize {
    match read(content) {
        Err(Error::MatrixMarket { line, .. }) => line,
        other => panic!("{other:?} from {content:?}"),
    }
}

#[test]
fn a_file_gives_its_matrix_exactly_however_it_is_saved() {
    for_each_sample(|rng, sample| {
        let content = sample.saved(rng);
        let matrix = read(&content).unwrap_or_else(|error| panic!("{error} in {content:?}"));
        assert_eq!((matrix.rows(), matrix.cols()), sample.shape, "{content:?}");
        assert_eq!(entries_of(&matrix), Vec::from_iter(sample.entries), "{content:?}");
    });
}

#[test]
fn a_file_cut_before_its_last_number_is_refused() {
    for_each_sample(|rng, sample| {
        let content = sample.plain();
        let last_word = content.trim_end().rfind([' ', '\n']).unwrap() + 1;
        let cut = &content[..rng.usize(..=last_word)];
        assert_eq!(refused_line(cut), cut.lines().count().max(1), "{cut:?}");
    });
}

#[test]
fn a_spoiled_or_extra_entry_is_refused_at_its_line() {
    for_each_sample(|rng, mut sample| {
        let at = rng.usize(..=sample.data.len());
        let past_the_edge = format!("{} 1 1", sample.shape.0 + 1);
        match sample.data.get_mut(at) {
            Some(line) => *line = [format!("{line} 1"), format!("{line}x"), past_the_edge][rng.usize(..3)].clone(),
            None => sample.data.push("1".into()),
        }
        assert_eq!(refused_line(&sample.plain()), at + 3, "{:?}", sample.plain());
    });
}

#[test]
fn whatever_is_read_from_a_damaged_file_is_a_valid_matrix() {
    let (mut accepted, mut refused) = (0, 0);
    for mut rng in (0..5 * SEEDS).map(Rng::with_seed) {
        let mut bytes = Sample::random(&mut rng).plain().into_bytes();
        for _ in 0..rng.usize(1..4) {
            let (at, byte) = (rng.usize(..bytes.len()), *rng.choice(b"01239 \n\r-+.eD%\xff\0").unwrap());
            bytes.splice(at..at + rng.usize(..2), rng.bool().then_some(byte));
        }
        match read(&bytes) {
            Ok(matrix) => {
                let entries = entries_of(&matrix);
                assert!(entries.is_sorted_by(|a, b| a.0 < b.0) && entries.len() == matrix.nnz(), "{bytes:?}");
                assert!(entries.iter().all(|&((_, col), _)| col < matrix.cols()), "{bytes:?}");
                accepted += 1;
            }
            Err(Error::MatrixMarket { line, .. }) => {
                assert!((1..=1 + bytes.iter().filter(|byte| b"\r\n".contains(byte)).count()).contains(&line));
                refused += 1;
            }
            Err(other) => panic!("{other} from {bytes:?}"),
        }
    }
    assert!(accepted > 100 && refused > 100, "{accepted} accepted, {refused} refused");
}
