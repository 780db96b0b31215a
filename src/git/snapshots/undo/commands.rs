//! An undo and a redo, from start to end.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use agent_room_protocol::{
    RunId, TaskNumber,
    changes::{self, Undo, UndoAction, UndoneFile},
};
use agent_room_work::SnapshotRange;
use anyhow::{Context, Result, ensure};

use super::{
    apply,
    check::{self, Direction, Step, StepState},
    journal::{self, Journal},
};
use crate::git::snapshots::{
    blobs::BlobReader,
    history::{self, PastRun},
    listing,
    paths::FilePath,
    store::{Snapshots, StoreLock, write_json},
};

const OWN_EDITS_WARNING: &str =
    "undo takes back all that changed in the folder while the task ran, which includes any edits of your own";

#[derive(Default)]
pub struct Outcome {
    pub report: Undo,
    /// After an undo, the runs of which no change is left. After a redo, those of which some are back.
    pub runs: Vec<RunId>,
}

impl Snapshots {
    /// Says what undoing `ranges`, which are oldest first, does to each file. With `apply`, it also does that.
    pub fn undo(&self, _: &StoreLock, task: TaskNumber, ranges: &[SnapshotRange], apply: bool) -> Result<Outcome> {
        let mut runs = self.past_runs(ranges)?;
        let mut journal = self.journal_for(task, ranges)?;
        journal.add_folders_of(&runs);
        let changes = history::net_changes(&runs, |changes, path| Path::new(&changes.folder).join(path));
        let mut blobs = self.blobs_of(&runs)?;
        if apply {
            apply::remove_partial_files(&journal);
        }
        let direction = Direction::Undo;
        let leaving_folders = journal.leaving_folders(direction);
        let mut steps = check::check_all(changes.into_values().collect(), direction, leaving_folders, &mut blobs);

        let mut outcome = Outcome::default();
        if apply {
            save_all(&mut journal, &steps).context("nothing was undone, because the files cannot be saved first")?;
            apply::apply_all(&mut steps, direction, &journal, &mut blobs);
            let recorded = self.mark(&mut runs, &steps, direction).and_then(|()| finish(&mut journal, &steps));
            outcome.report.warnings.extend(recorded.err().map(|error| format!("{error:#}")));
            outcome.runs = runs.iter().filter(|run| is_wholly_undone(run)).map(|run| run.range.start.run).collect();
        }
        outcome.report.applied = apply;
        outcome.report.files = report(&steps, direction, &runs);
        if outcome.report.changed_count() > 0 {
            outcome.report.warnings.push(OWN_EDITS_WARNING.into());
        }
        if apply && !journal.changes.is_empty() {
            outcome.report.saved_in = Some(journal.folder.display().to_string());
        }
        let unseen = history::unseen_changes(&runs);
        if !unseen.is_empty() {
            outcome.report.warnings.push(format!("no snapshot holds the changes to {}", changes::some_of(&unseen)));
        }
        Ok(outcome)
    }

    /// The same for reversing the task's latest undo. One whose files have all changed since is passed over.
    pub fn redo(&self, _: &StoreLock, task: TaskNumber, apply: bool) -> Result<Outcome> {
        let mut latest_refused = None;
        for journal in self.journals(Some(task))?.into_iter().rev() {
            let outcome = self.redo_one(journal, apply)?;
            if outcome.report.changed_count() > 0 || outcome.report.files.is_empty() {
                return Ok(outcome);
            }
            latest_refused.get_or_insert(outcome);
        }
        Ok(latest_refused.unwrap_or(Outcome { report: Undo { applied: apply, ..Undo::default() }, runs: Vec::new() }))
    }

    fn redo_one(&self, mut journal: Journal, apply: bool) -> Result<Outcome> {
        let mut runs = self.past_runs(&journal.ranges)?;
        let mut blobs = self.blobs_of(&runs)?;
        if apply {
            apply::remove_partial_files(&journal);
        }
        let direction = Direction::Redo;
        let leaving_folders = journal.leaving_folders(direction);
        let mut steps = check::check_all(journal.changes.clone(), direction, leaving_folders, &mut blobs);

        let mut outcome = Outcome::default();
        if apply {
            apply::apply_all(&mut steps, direction, &journal, &mut blobs);
            let (back, left): (Vec<&Step>, Vec<&Step>) = steps.iter().partition(|step| step.has_arrived());
            let redone_runs: BTreeSet<RunId> = back.iter().flat_map(|step| step.change.runs.clone()).collect();
            outcome.runs = redone_runs.into_iter().collect();
            journal.changes = left.iter().map(|step| step.change.clone()).collect();
            let recorded = self.mark(&mut runs, &steps, direction).and_then(|()| journal.store());
            outcome.report.warnings.extend(recorded.err().map(|error| format!("{error:#}")));
            for step in back {
                let _ = fs::remove_file(journal.saved_copy(&step.change));
            }
        }
        outcome.report.applied = apply;
        outcome.report.files = report(&steps, direction, &runs);
        if outcome.report.changed_count() < outcome.report.files.len() {
            outcome.report.saved_in = Some(journal.folder.display().to_string());
        }
        Ok(outcome)
    }

    /// Whether an undo of the task was stopped, and has been neither finished nor reversed.
    pub fn has_stopped_undo(&self, task: TaskNumber) -> Result<bool> {
        Ok(self.journals(Some(task))?.last().is_some_and(|journal| !journal.is_finished))
    }

    /// It refuses if the project has moved, so that nothing is written where the project was.
    fn blobs_of(&self, runs: &[PastRun]) -> Result<BlobReader> {
        for PastRun { changes, .. } in runs {
            let folder = Path::new(&changes.folder).canonicalize();
            let is_there =
                folder.is_ok_and(|folder| listing::repository_root(&folder).is_some() || changes.lost_repository());
            ensure!(is_there, "the task worked in {}, which has been moved or deleted since", changes.folder);
        }
        BlobReader::start(&self.reader(&history::folders_of(runs)))
    }

    /// Notes in each run which of its files are undone now, so that a diff shows what is true.
    fn mark(&self, runs: &mut [PastRun], steps: &[Step], direction: Direction) -> Result<()> {
        let mut arrived: BTreeMap<RunId, BTreeSet<&FilePath>> = BTreeMap::new();
        for step in steps.iter().filter(|step| step.has_arrived()) {
            for run in &step.change.runs {
                arrived.entry(*run).or_default().insert(&step.change.path);
            }
        }
        for PastRun { range, changes } in runs {
            let Some(paths) = arrived.get(&range.start.run) else { continue };
            for change in changes.files.iter_mut().filter(|change| paths.contains(&change.path)) {
                change.is_undone = direction == Direction::Undo;
            }
            write_json(&self.changes_file(range.start.run), changes)?;
        }
        Ok(())
    }
}

/// Saves the files that are about to go, and writes down what is about to happen.
fn save_all(journal: &mut Journal, steps: &[Step]) -> Result<()> {
    let allowed: Vec<&Step> = steps.iter().filter(|step| step.is_allowed()).collect();
    if allowed.is_empty() {
        return Ok(());
    }
    let is_new = journal.changes.is_empty();
    let paths: BTreeSet<PathBuf> = allowed.iter().map(|step| step.change.full_path()).collect();
    journal.changes.retain(|change| !paths.contains(&change.full_path()));
    journal.changes.extend(allowed.iter().map(|step| step.change.clone()));
    let saved = save_files(journal, &allowed).and_then(|()| journal.store());
    if saved.is_err() && is_new {
        let _ = fs::remove_dir_all(&journal.folder);
    }
    saved
}

fn save_files(journal: &Journal, steps: &[&Step]) -> Result<()> {
    agent_room_archives::create_private_dir(&journal.folder)?;
    for Step { change, .. } in steps.iter().filter(|step| step.change.after.is_some()) {
        let path = change.full_path();
        journal::duplicate(&path, &journal.saved_copy(change)).with_context(|| path.display().to_string())?;
    }
    Ok(())
}

/// An undo that has failed for a file stays unfinished, so that the next one carries it on.
fn finish(journal: &mut Journal, steps: &[Step]) -> Result<()> {
    journal.is_finished = !steps.iter().any(|step| matches!(step.state, StepState::Failed(_)));
    journal.store()
}

fn is_wholly_undone(run: &PastRun) -> bool {
    !run.changes.files.is_empty() && run.changes.files.iter().all(|change| change.is_undone)
}

fn report(steps: &[Step], direction: Direction, runs: &[PastRun]) -> Vec<UndoneFile> {
    let has_several_folders = history::folders_of(runs).len() > 1;
    let mut files = Vec::new();
    for Step { change, state } in steps {
        let (action, reason) = match state {
            StepState::Needless => continue,
            StepState::Refused(reason) => (UndoAction::Refuse, Some(reason.to_string())),
            StepState::Failed(error) => (UndoAction::Refuse, Some(error.to_string())),
            StepState::Allowed(_) | StepState::Done if direction.target(change).is_none() => (UndoAction::Delete, None),
            StepState::Allowed(_) | StepState::Done => (UndoAction::Restore, None),
        };
        let path = if has_several_folders { change.full_path() } else { change.path.to_path_buf() };
        files.push(UndoneFile { path: path.to_string_lossy().into(), action, reason });
    }
    files.sort_by(|one, other| one.path.cmp(&other.path));
    files
}
