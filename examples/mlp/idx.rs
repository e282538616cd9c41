//! IDX files: two zero bytes, the type, the number of dimensions, each one's size, and the numbers, all big-endian.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use flate2::bufread::MultiGzDecoder;

pub struct Array {
    pub shape: Vec<usize>,
    pub numbers: Vec<f32>,
}

pub fn read(path: &Path) -> Result<Array> {
    let read = || {
        let mut file = BufReader::new(File::open(path)?);
        // The name does not tell: browsers unpack a download and keep its `.gz`.
        if file.fill_buf()?.starts_with(&[0x1f, 0x8b]) { parse(MultiGzDecoder::new(file)) } else { parse(file) }
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

fn parse(mut source: impl Read) -> Result<Array> {
    let [0, 0, kind, dimensions @ 1..=255] = take(&mut source, 4, "the header")?[..] else {
        bail!("it is not an IDX file, which starts with two zero bytes, a type and a number of dimensions");
    };
    let sizes = take(&mut source, 4 * usize::from(dimensions), "the sizes")?;
    let shape = Vec::from_iter(sizes.as_chunks().0.iter().map(|&size| u32::from_be_bytes(size) as usize));
    let source = &mut source;
    let numbers = match kind {
        0x08 => numbers(source, &shape, |bytes| u8::from_be_bytes(bytes).into()),
        0x09 => numbers(source, &shape, |bytes| i8::from_be_bytes(bytes).into()),
        0x0b => numbers(source, &shape, |bytes| i16::from_be_bytes(bytes).into()),
        0x0c => numbers(source, &shape, |bytes| i32::from_be_bytes(bytes) as f32),
        0x0d => numbers(source, &shape, f32::from_be_bytes),
        0x0e => numbers(source, &shape, |bytes| f64::from_be_bytes(bytes) as f32),
        _ => bail!("its type is {kind:#04x}, which IDX does not have"),
    }?;
    // Reading to the end also has gzip's checksum tested.
    ensure!(source.read(&mut [0])? == 0, "it goes on after the numbers of its shape, {shape:?}");
    Ok(Array { shape, numbers })
}

fn numbers<const SIZE: usize>(
    source: &mut impl Read,
    shape: &[usize],
    decode: fn([u8; SIZE]) -> f32,
) -> Result<Vec<f32>> {
    let len = shape
        .iter()
        .copied()
        .try_fold(SIZE, usize::checked_mul)
        .with_context(|| format!("its shape, {shape:?}, is too large"))?;
    let bytes = take(source, len, &format!("the numbers of its shape, {shape:?}"))?;
    Ok(Vec::from_iter(bytes.as_chunks().0.iter().copied().map(decode)))
}

/// Allocates only as much as is there, whatever a damaged header claims.
fn take(source: &mut impl Read, len: usize, what: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(len as u64).read_to_end(&mut bytes).with_context(|| format!("it fails in {what}"))?;
    ensure!(bytes.len() == len, "it ends after {} of the {len} bytes of {what}", bytes.len());
    Ok(bytes)
}
