//! A run at a gate: what it says along the way, and the verdict that it comes to at its end.

use agent_room_protocol::{
    Redacted, RunId,
    flows::{Gate, Verdict},
    reviews::VerdictCall,
    tasks::{Change, Outcome, RunEnding},
};

use crate::{flow, run::Phase, state::Work};

const MAX_CALLS: usize = 10;

impl Work {
    pub fn gate_of(&self, id: RunId) -> Option<Gate> {
        flow::gate_of(self.task(id.task)?, id.run)
    }

    /// What to log for a call of the `verdict` tool, and the verdict as it is recorded.
    pub fn judge(&self, id: RunId, call: VerdictCall) -> Result<(Change, Verdict), String> {
        let run = self.run(id).filter(|run| run.phase == Phase::Running).ok_or("your run has ended")?;
        let gate = self.gate_of(id).ok_or("this step asks for no verdict; say what you think in your result")?;
        let (verdict, findings) = flow::check_verdict_call(gate, call, &run.findings)?;
        // A call that reverses the last one is taken even past the limit, so that a late rejection is never lost.
        let is_unanimous = run.called_verdicts.iter().all(|earlier| gate.is_passed_by(*earlier));
        if run.called_verdicts.len() >= MAX_CALLS && (gate.is_passed_by(verdict) || !is_unanimous) {
            return Err("you have given your verdict; end your turn".into());
        }
        let by = (!run.is_blind()).then(|| run.agent.clone());
        Ok((Change::Judged { run: id.run, verdict, findings, by }, verdict))
    }

    /// What to log before a message of that run, if the run is at a gate. `whole_text` includes any attachment.
    pub fn read_reply(&self, id: RunId, whole_text: &str) -> Option<Change> {
        let reading = flow::read_message(self.gate_of(id)?, whole_text);
        Some(Change::Read { run: id.run, reading })
    }

    /// Gives the `ending` of a run at a gate its verdict, or the reason for having none. A run that did not answer has
    /// no verdict, whatever it said on the way.
    pub fn add_verdict(&self, id: RunId, ending: &mut RunEnding) {
        if ending.outcome == Outcome::Answered
            && let Some(gate) = self.gate_of(id)
            && let Some(run) = self.run(id)
        {
            match flow::weigh(gate, &run.called_verdicts, &run.findings, &run.readings) {
                Ok(verdict) => ending.verdict = Some(verdict),
                Err(doubt) => ending.doubt = Some(Redacted::new(&doubt.to_string())),
            }
        }
    }
}
