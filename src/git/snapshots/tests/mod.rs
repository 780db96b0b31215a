mod diffs;
mod properties;
mod undo;

use std::{
    cell::Cell,
    collections::BTreeMap,
    fs,
    os::unix::{ffi::OsStringExt, fs::MetadataExt},
    path::{Path, PathBuf},
    process::Command,
    time::{Duration, Instant, SystemTime},
};

use agent_room_archives::DataDir;
use agent_room_protocol::{
    RunId, TaskNumber, Time,
    changes::{Diff, DiffFormat, DiffRequest, Undo},
};
use agent_room_work::{RunStart, SnapshotRange};
use tempfile::TempDir;

use super::{Snapshots, origin};

const TASK: TaskNumber = TaskNumber(1);

/// A git repository, and a room's snapshots.
struct Project {
    root: PathBuf,
    /// Where runs work. At first that is the root.
    folder: PathBuf,
    snapshots: Snapshots,
    run_count: Cell<usize>,
    _scratch: [TempDir; 2],
}

/// Each file's and link's permissions and bytes. A folder has only permissions.
type Contents = BTreeMap<PathBuf, (u32, Option<Vec<u8>>)>;

impl Project {
    fn set_up_with(script: &str) -> Self {
        Self::under(&std::env::temp_dir(), script)
    }

    fn under(parent: &Path, script: &str) -> Self {
        let scratch = [tempfile::tempdir_in(parent).unwrap(), tempfile::tempdir().unwrap()];
        let root = scratch[0].path().canonicalize().unwrap().join("shop");
        fs::create_dir(&root).unwrap();
        let snapshots = snapshots_in(scratch[1].path());
        let project = Self { folder: root.clone(), root, snapshots, run_count: Cell::new(0), _scratch: scratch };
        project.sh(&format!("git init -q; {script}"));
        project
    }

    /// Runs a script at the root. It can use `commit`.
    #[track_caller]
    fn sh(&self, script: &str) -> String {
        let commit = "commit() { git add -A; git -c user.name=t -c user.email=t@example.com commit -qm test; }";
        let mut shell = Command::new("sh");
        shell.args(["-ec", &format!("{commit}\n{script}")]).env("GIT_CONFIG_GLOBAL", "/dev/null");
        let output = shell.current_dir(&self.root).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into()
    }

    fn start_run(&self) -> RunStart {
        self.run_count.set(self.run_count.get() + 1);
        let run = RunId { task: TASK, run: self.run_count.get() };
        let folder = self.folder.display().to_string();
        self.let_the_disks_clock_move();
        let started_at = Time::now();
        let before = self.snapshots.before(run, &folder).unwrap().unwrap();
        self.let_the_disks_clock_move();
        RunStart { run, folder, started_at, before }
    }

    /// A disk's clock moves in steps, and a script starts sooner than any agent does.
    fn let_the_disks_clock_move(&self) {
        let now = SystemTime::now() + Duration::from_millis(1);
        let deadline = Instant::now() + Duration::from_secs(30);
        while origin::is_older_than(tempfile::NamedTempFile::new_in(self.root.join("..")).unwrap().path(), now) {
            assert!(Instant::now() < deadline, "the disk's clock stands still");
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    #[track_caller]
    fn run(&self, script: &str) -> SnapshotRange {
        let start = self.start_run();
        self.sh(script);
        let after = Some(self.snapshots.after(&start).unwrap().after);
        SnapshotRange { start, after, is_late: false, is_undone: false }
    }

    fn diff(&self, ranges: &[SnapshotRange]) -> Diff {
        self.snapshots.diff(ranges, request(DiffFormat::Patch), usize::MAX).unwrap()
    }

    fn undo(&self, ranges: &[SnapshotRange], apply: bool) -> Undo {
        self.snapshots.undo(&self.snapshots.lock().unwrap(), TASK, ranges, apply).unwrap().report
    }

    fn redo(&self, apply: bool) -> Undo {
        self.snapshots.redo(&self.snapshots.lock().unwrap(), TASK, apply).unwrap().report
    }

    /// The preview changes nothing, and says what then happens.
    #[track_caller]
    fn assert_undoes(&self, ranges: &[SnapshotRange], expected: &str) {
        let before = self.contents();
        assert_eq!(actions(&self.undo(ranges, false)), expected);
        assert_eq!(self.contents(), before);
        assert_eq!(actions(&self.undo(ranges, true)), expected);
    }

    /// All that the project holds, but for its own `.git`.
    fn contents(&self) -> Contents {
        let mut contents = contents_of(&self.root);
        contents.retain(|path, _| !path.starts_with(".git"));
        contents
    }
}

fn request(format: DiffFormat) -> DiffRequest {
    DiffRequest { run: None, format }
}

fn snapshots_in(data_dir: &Path) -> Snapshots {
    Snapshots::new(DataDir(data_dir.into()).room(&"shop".parse().unwrap()))
}

fn actions(undo: &Undo) -> String {
    undo.files.iter().map(|file| format!("{:?} {}", file.action, file.path)).collect::<Vec<_>>().join(", ")
}

fn contents_of(root: &Path) -> Contents {
    let mut contents = Contents::new();
    let mut folders = vec![root.to_path_buf()];
    while let Some(folder) = folders.pop() {
        for path in agent_room_archives::readable_paths_in(&folder) {
            let metadata = path.symlink_metadata().unwrap();
            let bytes = if metadata.is_symlink() {
                Some(path.read_link().unwrap().into_os_string().into_vec())
            } else if metadata.is_dir() {
                folders.push(path.clone());
                None
            } else {
                Some(fs::read(&path).unwrap())
            };
            contents.insert(path.strip_prefix(root).unwrap().into(), (metadata.mode(), bytes));
        }
    }
    contents
}

/// A folder on a disk that ignores case, as a Mac's does. `scripts/test` mounts one where it can.
fn caseless_folder() -> Option<PathBuf> {
    let folder = std::env::var_os("CASELESS_TMPDIR").map_or_else(std::env::temp_dir, PathBuf::from);
    let probe = tempfile::tempdir_in(&folder).unwrap();
    fs::write(probe.path().join("lower"), "").unwrap();
    if !probe.path().join("LOWER").exists() {
        eprintln!("skipped: {} tells case apart; set CASELESS_TMPDIR to a folder that does not", folder.display());
        return None;
    }
    Some(folder)
}
