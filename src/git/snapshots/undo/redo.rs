//! Reversing an undo.

use std::{collections::BTreeSet, fs};

use agent_room_protocol::{RunId, TaskNumber};
use anyhow::{Context, Result};

use super::{
    apply,
    check::{self, Direction, Step},
    commands::{Outcome, note_if_unrecorded, report},
    journal::Journal,
};
use crate::git::snapshots::{
    history::PastRun,
    store::{Snapshots, StoreLock},
};

impl Snapshots {
    /// Says what reversing the task's latest undo does to each file. With `apply`, it also does that.
    ///
    /// An undo of which an earlier redo has left only refused files does not stand in the way of the undo before it.
    pub fn redo(&self, lock: &StoreLock, task: TaskNumber, apply: bool) -> Result<Outcome> {
        let mut journals = self.journals(Some(task))?;
        let mut outcome = Outcome::default();
        let mut passed_over = Vec::new();
        while let Some(journal) = journals.pop() {
            let may_be_passed_over = journal.was_redone && !journals.is_empty();
            let folder = journal.folder.display().to_string();
            outcome = self.redo_one(lock, journal, apply)?;
            if !may_be_passed_over || outcome.report.changed_count() > 0 {
                break;
            }
            if !outcome.report.files.is_empty() {
                passed_over.push(format!("the files of a later undo are still refused, and saved in {folder}"));
            }
        }
        outcome.report.applied = apply;
        outcome.report.warnings.extend(passed_over);
        Ok(outcome)
    }

    fn redo_one(&self, lock: &StoreLock, mut journal: Journal, apply: bool) -> Result<Outcome> {
        let mut runs = self.past_runs(&journal.ranges, Some(lock))?;
        self.ensure_projects_have_not_moved(&runs)?;
        let mut blobs = self.blobs_of(&runs)?;
        let leaving_folders = journal.leaving_folders(Direction::Redo);
        let mut steps = check::check_all(journal.changes.clone(), Direction::Redo, leaving_folders, &mut blobs);

        let mut outcome = Outcome::default();
        if apply {
            self.begin_redo(&mut journal, &mut runs, &steps).context("nothing was redone")?;
            apply::remove_partial_files(&journal);
            apply::apply_all(&mut steps, Direction::Redo, &journal, &mut blobs);
            let arrived = steps.iter().filter(|step| step.has_arrived());
            let redone_runs: BTreeSet<RunId> = arrived.flat_map(|step| step.change.runs.clone()).collect();
            outcome.runs = redone_runs.into_iter().collect();
            note_if_unrecorded(&mut outcome.report, self.finish_redo(&mut journal, &mut runs, &steps));
        }
        outcome.report.files = report(&steps, Direction::Redo, &runs);
        if outcome.report.changed_count() < outcome.report.files.len() {
            outcome.report.saved_in = Some(journal.folder.display().to_string());
        }
        Ok(outcome)
    }

    /// Puts the records back to how an undo has them while it is under way. A redo that is stopped is then the same as
    /// an undo that was stopped.
    fn begin_redo(&self, journal: &mut Journal, runs: &mut [PastRun], steps: &[Step]) -> Result<()> {
        if journal.is_finished {
            journal.is_finished = false;
            journal.store()?;
        }
        self.mark(runs, steps.iter().filter(|step| step.is_allowed() || step.has_arrived()), false)
    }

    /// The journal keeps only the files that are not back. The saved copies of the others go last.
    fn finish_redo(&self, journal: &mut Journal, runs: &mut [PastRun], steps: &[Step]) -> Result<()> {
        let (back, left): (Vec<&Step>, Vec<&Step>) = steps.iter().partition(|step| step.has_arrived());
        self.mark(runs, left.iter().copied().filter(|step| step.has_failed()), true)?;
        journal.changes = left.iter().map(|step| step.change.clone()).collect();
        journal.is_finished = true;
        journal.was_redone = true;
        journal.store()?;
        for step in back {
            let _ = fs::remove_file(journal.saved_copy(&step.change));
        }
        Ok(())
    }
}
