//! A run: one prompt to one agent, and the turn that answers it.

use agent_room_protocol::{
    Handle, Message, MessageId, PermissionLevel, Redacted, RunId, Time,
    changes::UnseenChange,
    flows::{FlowTurn, Verdict},
    reviews::{DiffGap, Finding, Reading, list_findings},
    tasks::{Outcome, RunEnding, describe_read_only_changes},
    text,
};
use serde::{Deserialize, Serialize};

/// The most of one result that a later prompt quotes.
pub(crate) const MAX_QUOTE_BYTES: usize = 16 * 1024;

/// The phases of a run, in order. A run that ends before it is prompted goes straight to `Done`.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    Queued,
    /// The run has a slot, and the first snapshot of its folder is being taken.
    Starting,
    Running,
    /// The run's processes are being ended, and the second snapshot taken.
    Ending,
    Done,
}

/// The serialised fields are public: `task show --json` prints them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Run {
    #[serde(flatten)]
    pub id: RunId,
    pub agent: Handle,
    /// The agent whose run this was, if `agent` is its fallback.
    #[serde(default)]
    pub stands_in_for: Option<Handle>,
    pub phase: Phase,
    pub read_only: bool,
    /// The run's place in its task's flow, if the task has one.
    pub turn: Option<FlowTurn>,
    pub headless: bool,
    #[serde(default)]
    pub sandboxed: bool,
    pub folder: Option<String>,
    /// With no level, its agent's CLI or program decides what it may do.
    #[serde(default)]
    pub permissions: Option<PermissionLevel>,
    pub started_at: Option<Time>,
    pub ended_at: Option<Time>,
    pub ending: Option<RunEnding>,
    /// The message that the run was prompted with.
    pub brief_id: Option<MessageId>,
    /// The run's last reply.
    pub result_id: Option<MessageId>,
    /// The text of that reply. With `is_result_cut` it is only the start, and an attachment has the whole.
    pub result: Option<Redacted>,
    pub is_result_cut: bool,
    /// What the run reported with the `verdict` tool.
    #[serde(default)]
    pub findings: Vec<Finding>,
    /// How the diff in the run's brief fell short of the real changes.
    #[serde(default)]
    pub diff_gaps: Vec<DiffGap>,
    /// The files that changed in the folder during the run.
    pub files: Vec<String>,
    /// What else changed there, which no snapshot holds.
    #[serde(default)]
    pub unseen: Vec<UnseenChange>,
    /// What changed there during a read-only run that could not be kept from writing. No diff or undo has these.
    #[serde(default)]
    pub changed_while_read_only: Vec<String>,
    /// How its folder was not as the human would expect when it began.
    #[serde(default)]
    pub warnings: Vec<Redacted>,
    /// Why a snapshot could not be taken.
    pub snapshot_error: Option<Redacted>,
    pub is_undone: bool,
    /// The commit of the task's branch that has the run's work.
    #[serde(default)]
    pub commit: Option<String>,
    /// The branch's commit from before the run.
    #[serde(skip)]
    pub commit_before: Option<String>,
    /// The run was to put right a failed check or a conflict.
    #[serde(skip)]
    pub(crate) is_fix: bool,
    /// The verdict of each call of the `verdict` tool. The one that counts is in `ending`.
    #[serde(skip)]
    pub called_verdicts: Vec<Verdict>,
    /// What each of the run's messages says about its gate, until the run has ended.
    #[serde(skip)]
    pub(crate) readings: Vec<Reading>,
    /// The snapshot of the folder from before the run.
    #[serde(skip)]
    pub snapshot_before: Option<String>,
    /// The snapshot of the folder from after the run.
    #[serde(skip)]
    pub snapshot_after: Option<String>,
    /// No server saw the run end, so others may have changed the folder before the second snapshot.
    #[serde(skip)]
    pub is_late: bool,
    /// The number of the event that started the run, or until then of the one that queued it. It orders runs.
    #[serde(skip)]
    pub seq: u64,
}

impl Run {
    /// Whether the run has started and is not done.
    pub fn is_live(&self) -> bool {
        !matches!(self.phase, Phase::Queued | Phase::Done)
    }

    /// The agent that the run was queued for. The task's next run is for that one too.
    pub(crate) fn own_agent(&self) -> &Handle {
        self.stands_in_for.as_ref().unwrap_or(&self.agent)
    }

    /// Whether a usage limit has stopped the run, so that another is to carry on.
    pub(crate) fn has_hit_usage_limit(&self) -> bool {
        self.ending.as_ref().is_some_and(|ending| ending.usage_limit.is_some())
    }

    pub fn outcome(&self) -> Option<Outcome> {
        self.ending.as_ref().map(|ending| ending.outcome)
    }

    /// Why the run's answer has no verdict, if it should have one.
    pub fn doubt(&self) -> Option<&Redacted> {
        self.ending.as_ref()?.doubt.as_ref()
    }

    /// A clause that says what has changed, if the run was to change nothing.
    pub fn read_only_changes(&self) -> Option<String> {
        let files = &self.changed_while_read_only;
        (!files.is_empty()).then(|| describe_read_only_changes(self.id.run, files))
    }

    /// Whether the run's messages are kept back until the runs beside it have answered.
    pub fn is_blind(&self) -> bool {
        self.turn.as_ref().is_some_and(|turn| turn.is_blind)
    }

    /// Whether the run only asks once more for a verdict that could not be read.
    pub(crate) fn repeats_verdict(&self) -> bool {
        self.turn.as_ref().is_some_and(|turn| turn.is_repeat)
    }

    pub(crate) fn was_prompted(&self) -> bool {
        self.brief_id.is_some()
    }

    /// Whether the run could write, and no diff can show what it wrote.
    pub(crate) fn has_unrecorded_changes(&self) -> bool {
        !self.read_only && self.was_prompted() && self.phase == Phase::Done && !self.is_recorded()
    }

    /// Whether a snapshot or a commit holds what the run has left.
    pub(crate) fn is_recorded(&self) -> bool {
        self.snapshot_after.is_some() || self.commit.is_some()
    }

    /// How the run ended, once its processes have gone too.
    pub(crate) fn ending_if_done(&self) -> Option<&RunEnding> {
        self.ending.as_ref().filter(|_| self.phase == Phase::Done)
    }

    /// A line such as `run 2 (@codex, review, round 1) rejected`.
    pub fn headline(&self) -> String {
        let turn = match &self.turn {
            Some(turn) => format!(", {}, round {}", turn.step, turn.round),
            None => String::new(),
        };
        let progress = match &self.ending {
            Some(ending) => ending.to_string(),
            None if self.phase == Phase::Queued => "is queued".into(),
            None => "is working".into(),
        };
        let undone = if self.is_undone { "; its changes were undone" } else { "" };
        let own_agent = self.stands_in_for.as_ref().map(|own| format!(" for @{own}")).unwrap_or_default();
        format!("run {} (@{}{own_agent}{turn}) {progress}{undone}", self.id.run, self.agent)
    }

    /// The result in a code fence, for another run's prompt. If it is cut to `max_bytes`, a line says where to read on.
    pub(crate) fn quoted_result(&self, max_bytes: usize) -> Option<String> {
        let result = self.result.as_ref()?;
        let id = self.result_id.as_ref()?;
        let start = text::head(result, max_bytes);
        let mut quote = text::fenced("", start);
        if start.len() < result.len() || self.is_result_cut {
            quote += &format!("\nThat is its start. All of it: agent_room.catch_up {{\"message\":\"{id}\"}}");
        }
        Some(quote)
    }

    pub(crate) fn is_too_long_to_quote(&self) -> bool {
        self.is_result_cut || self.result.as_ref().is_some_and(|result| result.len() > MAX_QUOTE_BYTES)
    }

    /// The findings in a code fence, for another run's prompt.
    pub(crate) fn quoted_findings(&self) -> Option<String> {
        (!self.findings.is_empty()).then(|| text::fenced("", &list_findings(&self.findings)))
    }
}

/// How the log's events change a run.
impl Run {
    pub(crate) fn queued(id: RunId, agent: Handle, read_only: bool, turn: Option<FlowTurn>, seq: u64) -> Self {
        Self {
            id,
            agent,
            stands_in_for: None,
            phase: Phase::Queued,
            read_only,
            turn,
            headless: false,
            sandboxed: false,
            folder: None,
            permissions: None,
            started_at: None,
            ended_at: None,
            ending: None,
            brief_id: None,
            result_id: None,
            result: None,
            is_result_cut: false,
            findings: Vec::new(),
            diff_gaps: Vec::new(),
            called_verdicts: Vec::new(),
            readings: Vec::new(),
            files: Vec::new(),
            unseen: Vec::new(),
            changed_while_read_only: Vec::new(),
            warnings: Vec::new(),
            snapshot_error: None,
            is_undone: false,
            commit: None,
            commit_before: None,
            is_fix: false,
            snapshot_before: None,
            snapshot_after: None,
            is_late: false,
            seq,
        }
    }

    pub(crate) fn on_handed_over(&mut self, agent: Handle) {
        self.stands_in_for = Some(self.own_agent().clone()).filter(|own| *own != agent);
        self.agent = agent;
    }

    pub(crate) fn on_started(&mut self, folder: Option<String>, headless: bool, seq: u64, at: Time) {
        self.phase = Phase::Starting;
        self.folder = folder;
        self.headless = headless;
        self.seq = seq;
        self.started_at = Some(at);
    }

    pub(crate) fn on_briefed(&mut self, brief_id: MessageId, snapshot: Option<String>, diff_gaps: Vec<DiffGap>) {
        self.phase = Phase::Running;
        self.brief_id = Some(brief_id);
        self.snapshot_before = snapshot;
        self.diff_gaps = diff_gaps;
    }

    /// A reply that arrives after the run has ended does not change its result.
    pub(crate) fn on_reply(&mut self, reply: &Message) {
        if self.phase == Phase::Running {
            self.result = Some(reply.content.clone());
            self.result_id = Some(reply.id.clone());
            self.is_result_cut = reply.attachment.is_some();
        }
    }

    pub(crate) fn on_judged(&mut self, verdict: Verdict, findings: Vec<Finding>) {
        self.called_verdicts.push(verdict);
        self.findings.extend(findings);
    }

    /// A run that was never prompted has no processes to end and nothing to capture.
    pub(crate) fn on_ended(&mut self, ending: RunEnding, at: Time) {
        self.phase = if self.phase == Phase::Running { Phase::Ending } else { Phase::Done };
        self.ending = Some(ending);
        self.ended_at = Some(at);
        self.readings = Vec::new();
    }

    pub(crate) fn on_captured(&mut self, snapshot: Option<String>, files: Vec<String>, is_late: bool) {
        self.phase = Phase::Done;
        if snapshot.is_some() {
            self.snapshot_error = None;
        }
        self.snapshot_after = snapshot;
        self.files = files;
        self.is_late = is_late;
    }

    /// A rerun takes the place of a run that is still queued.
    pub(crate) fn on_rerun(&mut self) {
        if self.phase == Phase::Queued {
            self.phase = Phase::Done;
            self.ending = Some(RunEnding::of(Outcome::Cancelled));
        }
    }
}
