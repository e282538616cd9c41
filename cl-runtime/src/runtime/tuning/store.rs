//! The winners: in memory for this process, and in a file for the next. docs/tuning.md has the format.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};

use crate::driver::Device;
use crate::runtime::cache;
use crate::sync::lock;

/// Both change with the format, so that two releases on one machine keep their own files.
const FILE_NAME: &str = "winners-1.tsv";
const HEADER: &str = "cl-runtime tuning 1";
/// Past this, the oldest lines go.
const MAX_BYTES: usize = 1 << 20;

/// A line's first fields: the tuner's name, the device, the signature and the size class.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key([String; 4]);

/// The variants that ran, fastest first, each as [`field`] gives it.
type Ranking = Vec<String>;
/// By the tuner's name first, so that a tuner with no winners need not make its key.
type Known = HashMap<String, HashMap<Key, Ranking>>;

static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(|| {
    let mut known = Known::new();
    learn_from_file(&mut known);
    Mutex::new(known)
});

impl Key {
    pub fn new(name: &str, device: &Device, signature: u64, class: &[usize]) -> Self {
        let device = format!("{}, {} units, driver {}", device.name(), device.compute_units(), device.driver());
        Self([field(name).into(), field(&device).into(), format!("{signature:016x}"), format!("{class:?}")])
    }
}

/// Text with no tab or line break, and no space at its ends. Fields are only compared, so nothing turns them back.
pub(super) fn field(text: &str) -> Cow<'_, str> {
    let escapes = [("\\", r"\\"), ("\t", r"\t"), ("\n", r"\n"), ("\r", r"\r")];
    if !text.contains(['\\', '\t', '\n', '\r']) {
        return text.trim().into();
    }
    escapes
        .into_iter()
        .fold(text.to_owned(), |text, (plain, escaped)| text.replace(plain, escaped))
        .trim()
        .to_owned()
        .into()
}

/// What `read` makes of the key's ranking, if there is one.
pub(super) fn find<T>(name: &str, key: impl FnOnce() -> Key, read: impl FnOnce(&[String]) -> Option<T>) -> Option<T> {
    read(lock(&KNOWN).get(&*field(name))?.get(&key())?)
}

/// Picks up what other processes have stored. A winner that is already in use stays, and with it the results' bits.
pub(super) fn refresh() {
    learn_from_file(&mut lock(&KNOWN));
}

pub(super) fn save(key: &Key, ranking: Ranking) -> io::Result<PathBuf> {
    lock(&KNOWN).entry(key.0[0].clone()).or_default().insert(key.clone(), ranking.clone());
    let path = path().ok_or_else(|| io::Error::other("the disk cache is off"))?;
    match write(&path, key, ranking) {
        Ok(()) => Ok(path),
        Err(error) => Err(io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))),
    }
}

fn path() -> Option<PathBuf> {
    Some(cache::folder()?.join("tuning").join(FILE_NAME))
}

fn learn_from_file(known: &mut Known) {
    for (key, ranking) in path().map(|path| read(&path)).unwrap_or_default().into_iter().rev() {
        known.entry(key.0[0].clone()).or_default().entry(key).or_insert(ranking);
    }
}

/// The sound lines, oldest first. What is lost is only tuned again, so nothing here is an error.
fn read(path: &Path) -> Vec<(Key, Ranking)> {
    let mut bytes = Vec::new();
    let _ = File::open(path).and_then(|file| file.take(2 * MAX_BYTES as u64).read_to_end(&mut bytes));
    let text = String::from_utf8_lossy(&bytes);
    let mut lines = text.trim_start_matches('\u{feff}').split(['\n', '\r']).filter(|line| !line.trim().is_empty());
    if lines.next().is_some_and(|first| first.trim() != HEADER) {
        tracing::warn!(file = %path.display(), "the tuning file is ignored: its first line is not `{HEADER}`");
        return Vec::new();
    }
    let entry = |line: &str| {
        let fields: Vec<_> = line.trim_end().split('\t').map(|field| field.trim().to_owned()).collect();
        let Some((key, ranking @ [_, ..])) = fields.split_first_chunk() else {
            tracing::warn!(file = %path.display(), line, "a line of the tuning file is ignored: it has too few fields");
            return None;
        };
        Some((Key(key.clone()), ranking.to_vec()))
    };
    lines.filter_map(entry).collect()
}

/// Writers take turns under a lock, which the system frees if its holder is killed. Readers need none, since the file
/// is only ever replaced whole.
fn write(path: &Path, key: &Key, ranking: Ranking) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let turn = File::options().create(true).append(true).open(path.with_extension("lock"))?;
    turn.lock()?;

    let others = read(path).into_iter().filter(|(other, _)| other != key);
    let lines: Vec<_> = others
        .chain([(key.clone(), ranking)])
        .map(|(Key(key), ranking)| format!("{}\t{}\n", key.join("\t"), ranking.join("\t")))
        .collect();
    let mut excess = lines.iter().map(String::len).sum::<usize>().saturating_sub(MAX_BYTES);
    let kept = lines.into_iter().skip_while(|line| {
        let drops = excess > 0;
        excess = excess.saturating_sub(line.len());
        drops
    });

    // One fixed name, so that killed writers leave no pile of drafts.
    let draft = path.with_extension("new");
    fs::write(&draft, format!("{HEADER}\n{}", kept.collect::<String>()))?;
    fs::rename(draft, path)
}
