//! The file of winners, between processes.

use std::fs;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::Duration;

use cl_runtime::tuning::Tuner;

use super::launch::{retune, waits};
use super::{child, output, role};

/// Names that would break a line if they were not escaped.
const VARIANTS: &[(&str, u64)] = &[("slow\n", 3), ("fast\t\\n", 0)];

fn file(cache: &Path) -> PathBuf {
    cache.join("tuning/winners-1.tsv")
}

/// In a child, launches the tuner that the role names, and says whether it had to time its variants.
fn played_role() -> bool {
    let Some(name) = role() else { return false };
    let tuner = Tuner::new(&name, VARIANTS);
    match name.as_str() {
        "for ever" => loop {
            retune(Tuner::new(&name, &VARIANTS[1..]));
        },
        "with a default" => println!("ran {:?}", waits(tuner.default_to("slow\n"), 1)),
        _ => println!("ran {:?}", waits(tuner, 1)),
    }
    true
}

fn knows(cache: &Path, name: &str) -> bool {
    let text = output(&mut child(cache, name));
    assert!(text.contains("0]"), "the fast variant runs last: {text}");
    text.contains("ran [0]")
}

#[test]
fn the_next_process_times_nothing() {
    if played_role() {
        return;
    }
    let cache = tempfile::tempdir().unwrap();
    let (cache, name) = (cache.path(), "tab\tand\r\nbreak");
    assert_eq!([knows(cache, name), knows(cache, name), knows(cache, "other")], [false, true, false]);

    assert!(output(&mut child(cache, "with a default")).contains("ran [3]"));
    assert!(output(child(cache, "with a default").env("CL_TUNE", "1")).contains("ran [3, 0,"));
    assert!(output(&mut child(cache, "with a default")).contains("ran [0]"));

    let no_folder = file(cache);
    assert_eq!([knows(&no_folder, name), knows(&no_folder, name)], [false; 2]);
}

#[test]
fn damage_costs_only_what_it_touches() {
    if played_role() {
        return;
    }
    let cache = tempfile::tempdir().unwrap();
    let cache = cache.path();
    assert_eq!([knows(cache, "one"), knows(cache, "two")], [false; 2]);
    let sound = fs::read_to_string(file(cache)).unwrap();
    for (bytes, known) in [
        (format!("\u{feff}{}\r\n", sound.replace('\n', "\r\n")).into_bytes(), [true, true]),
        (sound.replace('\t', " \t ").replace('\n', " \t\r").into_bytes(), [true, true]),
        ([sound.as_bytes(), b"\xff\0\t\t\t\t\t\n\t"].concat(), [true, true]),
        (sound.as_bytes()[..sound.len() - 3].to_vec(), [true, false]),
        (sound.replacen("fast", "gone", 1).into_bytes(), [false, true]),
        (sound.replace("tuning 1", "tuning 2").into_bytes(), [false, false]),
        (vec![0; sound.len()], [false, false]),
    ] {
        fs::write(file(cache), &bytes).unwrap();
        assert_eq!([knows(cache, "one"), knows(cache, "two")], known, "{}", bytes.escape_ascii());
        assert!(knows(cache, "one") && knows(cache, "two"), "it is mended");
    }
}

#[test]
fn writers_at_once_and_killed_ones_lose_nothing() {
    if played_role() {
        return;
    }
    let cache = tempfile::tempdir().unwrap();
    let (cache, names) = (cache.path(), ["a", "b", "c", "d", "e", "f"]);
    let mut endless = child(cache, "for ever").spawn().unwrap();
    let writers = names.map(|name| child(cache, name).spawn().unwrap());
    let statuses = writers.map(|mut writer| writer.wait().unwrap());
    for delay in 10..20 {
        endless.kill().and_then(|()| endless.wait()).unwrap();
        endless = child(cache, "for ever").spawn().unwrap();
        sleep(Duration::from_millis(delay));
    }
    endless.kill().and_then(|()| endless.wait()).unwrap();
    assert!(statuses.iter().all(|status| status.success()));

    fs::write(file(cache).with_extension("new"), "cl-runtime tuning 1\nhalf a li").unwrap();
    assert_eq!([knows(cache, "later"), knows(cache, "later")], [false, true]);
    assert!(names.iter().all(|name| knows(cache, name)));
    assert_eq!(fs::read_dir(cache.join("tuning")).unwrap().count(), 2, "the file and its lock");
}
