//! The cache's folder. A file gets its name only once it is whole, so processes need no lock and can be killed.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::entry::{self, EXTENSION};

pub struct Store {
    pub folder: PathBuf,
    /// In bytes.
    pub cap: u64,
}

impl Store {
    pub fn load(&self, key: &[u8]) -> Option<Vec<u8>> {
        let path = self.folder.join(entry::file_name(key));
        let binary = entry::decode(key, &fs::read(&path).ok()?)?.to_vec();
        // Marks it as used. A cache that is only readable serves all the same.
        let _ = File::options().append(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
        Some(binary)
    }

    pub fn save(&self, key: &[u8], binary: &[u8]) -> io::Result<()> {
        let contents = entry::encode(key, binary);
        if contents.len() as u64 <= self.cap {
            fs::create_dir_all(&self.folder)?;
            // Not named by `tempfile`, which draws from the thread's `fastrand` generator that the caller may have seeded.
            // It has the entries' extension, so that what a killed process leaves is evicted like them.
            let draft = self.folder.join(format!("draft-{:016x}{EXTENSION}", RandomState::new().hash_one(key)));
            let written = create_private(&draft)?.write_all(&contents);
            written.and_then(|()| fs::rename(&draft, self.folder.join(entry::file_name(key)))).inspect_err(|_| {
                // The first error is the one to report.
                let _ = fs::remove_file(&draft);
            })?;
        }
        self.evict()
    }

    /// Removes the files that were used longest ago, down to the cap. Other processes may be doing the same.
    fn evict(&self) -> io::Result<()> {
        let ours = fs::read_dir(&self.folder)?
            .flatten()
            .filter(|file| file.file_name().to_string_lossy().ends_with(EXTENSION));
        let mut files = Vec::from_iter(ours.filter_map(|file| {
            let facts = file.metadata().ok()?;
            Some((facts.modified().ok()?, facts.len(), file.path()))
        }));
        files.sort();
        let mut kept = 0;
        for (_, size, path) in files.into_iter().rev() {
            kept += size;
            if kept > self.cap {
                fs::remove_file(path)
                    .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })?;
            }
        }
        Ok(())
    }
}

/// A new file that only its owner can change, since a binary is run as it is.
fn create_private(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn the_least_recently_used_go_and_other_files_stay() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store { folder: folder.path().into(), cap: 3500 };
        fs::write(folder.path().join("notes.txt"), [0; 9000]).unwrap();
        fs::write(folder.path().join("draft-killed.program"), [0; 300]).unwrap();
        for key in [b"a", b"b", b"c"] {
            store.save(key, &[7; 1000]).unwrap();
        }
        let names =
            ["draft-killed.program".to_owned()].into_iter().chain([b"a", b"b", b"c"].map(|key| entry::file_name(key)));
        for (name, seconds) in names.zip(1..) {
            let file = File::options().append(true).open(folder.path().join(name)).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)).unwrap();
        }
        assert!(store.load(b"a").is_some());
        store.save(b"d", &[7; 1000]).unwrap();
        store.save(b"too large", &[7; 4000]).unwrap();
        let kept = [&b"a"[..], b"b", b"c", b"d", b"too large"].map(|key| store.load(key).is_some());
        assert_eq!((kept, fs::read_dir(folder.path()).unwrap().count()), ([true, false, true, true, false], 4));
    }

    #[test]
    fn readers_beside_writers_see_a_whole_binary_or_none() {
        let folder = tempfile::tempdir().unwrap();
        let store = &Store { folder: folder.path().join("new"), cap: 50_000 };
        std::thread::scope(|scope| {
            for seed in 0..4 {
                scope.spawn(move || {
                    let mut rng = fastrand::Rng::with_seed(seed);
                    for key in (0..200).map(|_| [rng.u8(..4)]) {
                        match store.load(&key) {
                            Some(binary) => assert!(binary == key.repeat(20_000)),
                            // Another thread may have evicted the draft.
                            None => drop(store.save(&key, &key.repeat(20_000))),
                        }
                    }
                });
            }
        });
        store.save(b"last", b"binary").unwrap();
        assert_eq!(store.load(b"last").unwrap(), b"binary");
    }
}
