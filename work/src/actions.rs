//! What a human or an agent can ask of a task. Each gives the event to log, or says why not.

use agent_room_protocol::{
    Handle, Redacted, TaskNumber,
    flows::Gate,
    tasks::{Change, Comment, RunId, TaskEvent, TaskRequest, TaskState},
    text,
};

use crate::{Phase, RoomView, Task, Work, flow, limits};

const MAX_UNFINISHED: usize = 1000;
const MAX_NOTES: usize = 100;
/// Of a note, a question or an answer. Each goes into every later prompt.
const MAX_WORDS_BYTES: usize = 8 * 1024;

pub enum TaskAction {
    Note(Comment),
    Answer(Comment),
    Rerun(Option<Handle>),
    Cancel,
    Close,
}

fn check(what: &str, words: &str, most: usize) -> Result<(), String> {
    match words.trim() {
        "" => Err(format!("the {what} is empty")),
        _ if words.len() > most => {
            Err(format!("the {what} can have at most {}; put the rest in a file", text::size(most as u64)))
        }
        _ => Ok(()),
    }
}

impl Work {
    pub fn open(&self, opening: TaskRequest) -> Result<TaskEvent, String> {
        check("request", &opening.text, usize::MAX)?;
        if self.unfinished().count() >= MAX_UNFINISHED {
            return Err(format!("a room can have at most {MAX_UNFINISHED} unfinished tasks; cancel some"));
        }
        let number = self.tasks().next_back().map_or(TaskNumber::FIRST, |last| last.number.next());
        Ok(TaskEvent { number, change: Change::Opened(opening) })
    }

    pub fn order(&self, task: &Task, order: TaskAction, scene: &RoomView) -> Result<Change, String> {
        let (number, is_working) = (task.number, task.runs.iter().any(|run| run.phase != Phase::Done));
        let has_busy_child = self.children(task).any(|child| !child.state.is_final());
        let is_at_rest = !task.state.is_moving() && !is_working && !has_busy_child && !task.is_ending();
        let still_going = || format!("task {number} is still going; wait for it, or cancel it first");
        match order {
            TaskAction::Note(_) if task.notes.len() >= MAX_NOTES => {
                Err(format!("a task can have at most {MAX_NOTES} notes"))
            }
            TaskAction::Note(note) => check("note", &note.text, MAX_WORDS_BYTES).map(|()| Change::Noted(note)),
            TaskAction::Answer(answer) => {
                let question = task.question().ok_or_else(|| format!("task {number} has no open question"))?;
                check("answer", &answer.text, MAX_WORDS_BYTES)?;
                match flow::gate_of(task, question.run).filter(|_| question.is_verdict) {
                    Some(gate) if flow::human_ruling(gate, &answer.text).is_none() => {
                        let score = if gate == Gate::Verdict { "" } else { ", or a score such as 90/100" };
                        Err(format!(
                            "begin the answer with approve or reject{score}. If you have a condition, reject and give it"
                        ))
                    }
                    _ => Ok(Change::Answered(answer)),
                }
            }
            TaskAction::Rerun(_) if !is_at_rest && !self.is_stranded(task) => Err(still_going()),
            TaskAction::Rerun(agent) => match self.exhausted(task, scene) {
                Some(why) => Err(format!("task {number} cannot run again: {why}; raise that, or open a new task")),
                None => Ok(Change::Rerun { agent, afresh: flow::is_over(task, scene) }),
            },
            TaskAction::Cancel if task.state.is_final() => Err(format!("task {number} has already ended")),
            TaskAction::Cancel => {
                Ok(Change::Ending { state: TaskState::Closed, reason: Some(Redacted::new("it was cancelled")) })
            }
            TaskAction::Close if task.state.is_final() => {
                Ok(Change::State { state: TaskState::Closed, reason: None, waits_for: None, seconds: task.seconds })
            }
            TaskAction::Close if is_at_rest => Ok(Change::Ending { state: TaskState::Closed, reason: None }),
            TaskAction::Close => Err(still_going()),
        }
    }

    /// Its only runs are queued, for an agent that cannot be prompted.
    fn is_stranded(&self, task: &Task) -> bool {
        let is_queued = task.runs.iter().any(|run| run.phase == Phase::Queued);
        task.state == TaskState::NeedsYou && is_queued && !task.runs.iter().any(crate::Run::is_live)
    }

    pub fn ask(&self, id: RunId, question: &str) -> Result<TaskEvent, String> {
        check("question", question, MAX_WORDS_BYTES)?;
        let task = self.task(id.task).filter(|task| !task.is_ending()).ok_or("this task is being stopped")?;
        if task.questions.iter().any(|asked| asked.run == id.run) {
            return Err("you have asked already; end your turn, and ask again when you are woken".into());
        }
        let by = task.run(id.run).map(|run| run.agent.clone());
        let change = Change::Asked { run: id.run, text: Redacted::new(question.trim()), is_verdict: false, by };
        Ok(TaskEvent { number: id.task, change })
    }

    /// The limit that keeps that run from delegating.
    pub fn cannot_delegate(&self, id: RunId, scene: &RoomView) -> Option<String> {
        let (depth, most) = (self.ancestry(self.task(id.task)?).count(), scene.rules.max_delegation_depth);
        (depth > most)
            .then(|| limits::reached("max_delegation_depth", most))
            .or(self.exhausted(self.task(id.task)?, scene))
    }
}
