use std::fs;
use std::io::Write;
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::*;

#[path = "../../tests/common/mod.rs"]
mod common;

/// The table's numbers, or the error.
fn mlp(queue: &Queue, arguments: &[&str]) -> Result<Vec<Vec<f64>>, String> {
    let (options, mut table) = (Options::parse_from([&["mlp"], arguments].concat()), Vec::new());
    run(queue, &options, &mut table).map_err(|error| format!("{error:#}"))?;
    let numbers = |line: &str| Vec::from_iter(line.split('\t').map(|number| number.parse().unwrap()));
    Ok(Vec::from_iter(String::from_utf8(table).unwrap().lines().skip(1).map(numbers)))
}

/// What check_with_pytorch.py printed for the first step and every fifth, with PyTorch 2.11.
const PYTORCH_LOSSES: [f64; 9] =
    [1.6184654, 1.6065235, 1.5695796, 1.5855857, 1.5241004, 1.5009774, 1.4814819, 1.4555722, 1.4750729];

#[test]
fn the_losses_follow_pytorch() {
    for queue in common::queues() {
        let folder = tempfile::tempdir().unwrap();
        let settings = ["--points", "150", "--hidden", "19,11", "--batch", "32", "--epochs", "8", "--lr", "0.05"];
        mlp(&queue, &[&settings[..], &["--record", folder.path().to_str().unwrap()]].concat()).unwrap();
        let run: serde_json::Value =
            serde_json::from_slice(&fs::read(folder.path().join("run.json")).unwrap()).unwrap();
        for (index, want) in PYTORCH_LOSSES.into_iter().enumerate() {
            let got = run["losses"][(5 * index).saturating_sub(1)].as_f64().unwrap();
            assert!((got - want).abs() < 1e-5 * want, "{queue:?}: loss {index} is {got}, not {want}");
        }
    }
}

#[test]
fn it_learns_the_spirals() {
    let table =
        mlp(&common::device(), &["--points", "2000", "--hidden", "64,32", "--epochs", "15", "--lr", "0.02"]).unwrap();
    assert!(table[0][4] < 0.6 && table[14][4] > 0.95, "{table:?}");
}

#[test]
fn a_step_allocates_nothing() {
    for queue in common::queues() {
        let rng = &mut Rng::with_seed(1);
        let mut samples = DeviceSamples::new(&queue, &Samples::spirals(75, rng).unwrap()).unwrap();
        let network = Network::new(&queue, &[2, 9, 5], 16, rng).unwrap();
        let mut trainer = Trainer::new(&queue, network, AdamConfig::default()).unwrap();
        let before = queue.pool_statistics();
        for _ in 0..2 {
            samples.shuffle(&queue, rng).unwrap();
            trainer.train(&mut samples, || assert_eq!(queue.pool_statistics(), before, "on {queue:?}")).unwrap();
        }
    }
}

fn idx(kind: u8, shape: &[u32], numbers: &[u8]) -> Vec<u8> {
    let sizes = shape.iter().flat_map(|size| size.to_be_bytes());
    Vec::from_iter([0, 0, kind, shape.len() as u8].into_iter().chain(sizes).chain(numbers.iter().copied()))
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Trains on the first two files and tests on the last two, in a folder whose name is left out of errors.
fn on_files(files: [&[u8]; 4]) -> Result<Vec<Vec<f64>>, String> {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["images", "labels.gz", "more", "more-labels"].map(|name| folder.path().join(name));
    paths.iter().zip(files).for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
    let [a, b, c, d] = paths.each_ref().map(|path| path.to_str().unwrap());
    let arguments = ["--train", a, b, "--test", c, d, "--hidden", "8", "--lr", "0.1"];
    mlp(&Queue::host(), &arguments).map_err(|error| error.replace(folder.path().join("").to_str().unwrap(), ""))
}

const PIXELS: [u8; 6] = [100, 0, 0, 100, 90, 10];

#[test]
fn every_type_of_idx_file_gives_the_same_whether_compressed_or_not() {
    let (images, labels) = (idx(8, &[3, 1, 2], &PIXELS), idx(8, &[3], &[0, 1, 0]));
    let want = on_files([&images, &labels, &images, &labels]).unwrap();
    assert_eq!(want[9][4], 1.0);
    for same in [
        gzip(&images),
        [gzip(&images[..9]), gzip(&images[9..])].concat(),
        idx(9, &[3, 2], &PIXELS),
        idx(11, &[3, 2], PIXELS.map(|x| i16::from(x).to_be_bytes()).as_flattened()),
        idx(12, &[3, 2], PIXELS.map(|x| i32::from(x).to_be_bytes()).as_flattened()),
        idx(13, &[3, 2], PIXELS.map(|x| f32::from(x).to_be_bytes()).as_flattened()),
        idx(14, &[3, 2], PIXELS.map(|x| f64::from(x).to_be_bytes()).as_flattened()),
    ] {
        assert_eq!(on_files([&same, &gzip(&labels), &images, &labels]).unwrap(), want);
    }
}

#[test]
fn a_bad_file_is_named_with_its_fault() {
    let good = [idx(8, &[3, 2], &PIXELS), idx(8, &[3], &[0, 1, 0])];
    let packed = gzip(&good[0]);
    for (place, bad, message) in [
        (0, Vec::new(), "cannot read images: it ends after 0 of the 4 bytes of the header"),
        (0, b"<html>Not found".to_vec(), "cannot read images: it is not an IDX file"),
        (0, idx(7, &[3, 2], &PIXELS), "cannot read images: its type is 0x07"),
        (0, idx(8, &[3, 1 << 31], &PIXELS), "cannot read images: it ends after 6 of the 6442450944 bytes"),
        (0, idx(8, &[u32::MAX; 3], &PIXELS), "is too large"),
        (0, idx(8, &[3, 1], &PIXELS), "cannot read images: it goes on after the numbers of its shape, [3, 1]"),
        (0, packed[..packed.len() - 12].to_vec(), "cannot read images: it fails in the"),
        (0, [&packed[..packed.len() - 8], &[0; 8]].concat(), "checksum"),
        (0, idx(8, &[3, 0], &[]), "images has no numbers"),
        (0, idx(13, &[3], [0.0, f32::NAN, 0.0].map(f32::to_be_bytes).as_flattened()), "images: sample 1 has a number"),
        (1, good[0].clone(), "name the images first"),
        (1, idx(8, &[2], &[0, 1]), "images has 3 samples, but labels.gz has 2 labels"),
        (1, idx(9, &[3], &[0, 1, 255]), "labels.gz: the label of sample 2 is -1"),
        (2, idx(8, &[3], &[1, 2, 3]), "a test sample has 1 numbers, but a training sample has 2"),
        (3, idx(8, &[3], &[0, 2, 0]), "a test label is 2, but the training labels end at 1"),
    ] {
        let mut files = [0, 1, 0, 1].map(|index| &good[index][..]);
        files[place] = &bad;
        let error = on_files(files).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
    let error = format!("{:#}", idx::read(Path::new("no-such-file")).err().unwrap());
    assert!(error.starts_with("cannot read no-such-file: "), "{error}");
}

#[test]
fn bad_settings_are_explained() {
    for (setting, message) in [
        ("--lr=-1", "`lr` is -1"),
        ("--lr=1e30", "the loss is not finite in epoch 2: try a smaller --lr"),
        ("--hidden=9999999999,9999999999", "are too large for batches of 5"),
    ] {
        let error = mlp(&Queue::host(), &["--points", "5", setting]).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
}
