//! Carrying out the commands for tasks and flows.

use agent_room_protocol::{
    Request, TaskNumber,
    api::MAX_JSON_BYTES,
    changes::{self, DiffFormat, DiffRequest, RedoRequest, Undo, UndoRequest},
    client, ids, json_size,
    needs::NeedKind,
    tasks::{NewTask, OpenedTask, TaskAnswer, TaskLanding, TaskNote, TaskRerun, TaskState, TaskSummary, TaskUpdate},
};
use agent_room_work::Task;
use anyhow::{Result, anyhow, bail, ensure};
use serde_json::{Value, json};

use super::{branch_commands::output_of_each, changes_text, text};
use crate::{
    app::{
        actor::{Actor, CommandOutput},
        history,
        requests::{self, Approval, OpenRequest},
        room_api::RoomApi,
        trust,
    },
    config::{flows, paths, saved_environment::EnvironmentFile},
};

#[derive(Clone, Debug, PartialEq)]
pub enum TaskCommand {
    /// Opens a task or starts a flow.
    Open(Box<NewTask>),
    List {
        with_closed: bool,
    },
    Show(TaskNumber),
    /// Shows this many of the task's newest steps.
    Log {
        number: TaskNumber,
        last: usize,
    },
    Note(TaskNumber, String),
    Steer(TaskNumber, String),
    Answer(TaskNumber, String),
    Rerun {
        number: TaskNumber,
        agent: Option<String>,
    },
    RerunFailed {
        agent: Option<String>,
    },
    Cancel(TaskNumber),
    Land(Vec<TaskNumber>, TaskLanding),
    Compare(Vec<TaskNumber>),
    /// With no numbers, it closes every task that is ready.
    Close(Vec<TaskNumber>),
    Diff(TaskNumber, DiffRequest),
    Undo(TaskNumber, UndoRequest),
    Redo(TaskNumber, RedoRequest),
    Board,
}

impl<R: RoomApi> Actor<'_, R> {
    pub async fn run_task_command(&self, command: TaskCommand) -> Result<CommandOutput> {
        match command {
            TaskCommand::Open(new) => {
                let OpenedTask { task, warnings } = self.open_task(*new).await?;
                Ok(CommandOutput { warnings, ..text::opened(task) })
            }
            TaskCommand::List { with_closed } => self.list_tasks(with_closed).await,
            TaskCommand::Show(number) => self.show_task(number).await,
            TaskCommand::Log { number, last } => self.show_log(number, last).await,
            TaskCommand::Note(number, note) => self.add_note(number, note).await,
            TaskCommand::Steer(number, correction) => self.steer_task(number, correction).await,
            TaskCommand::Answer(number, answer) => self.answer_task(number, answer).await,
            TaskCommand::Rerun { number, agent } => self.rerun_one_task(number, agent).await,
            TaskCommand::RerunFailed { agent } => self.rerun_failed_tasks(agent).await,
            TaskCommand::Cancel(number) => self.cancel_task(number).await,
            TaskCommand::Land(numbers, landing) => Ok(output_of_each(self.land_tasks(&numbers, landing).await)),
            TaskCommand::Compare(numbers) => self.compare_tasks(&numbers).await,
            TaskCommand::Close(numbers) => self.close_tasks(numbers).await,
            TaskCommand::Diff(number, request) => self.diff_task(number, request).await,
            TaskCommand::Undo(number, request) => self.undo_task(number, request).await,
            TaskCommand::Redo(number, request) => {
                let redo = self.room.redo(number, request).await;
                let redo = redo.map_err(|error| explain_if_stopped(error, number, request.apply))?;
                Ok(undo_output(changes_text::redo(&redo), redo))
            }
            TaskCommand::Board => {
                let entries = self.room.board().await?;
                Ok(CommandOutput::new(text::board(&entries), entries))
            }
        }
    }

    pub async fn open_task(&self, mut new: NewTask) -> Result<OpenedTask> {
        new.name = Some(self.name.clone());
        new.add_agents = self.is_in_project;
        new.client_key = Some(ids::random_hex(8).parse()?);
        ensure!(
            json_size::is_within_limit(&serde_json::to_string(&new)?),
            "a request can have at most {}; save the text in a file and give its path",
            agent_room_protocol::text::size(MAX_JSON_BYTES as u64)
        );
        let saved = self.save_environment(new.client_key.as_deref())?;
        self.room.open_task(new).await.inspect_err(|error| forget_if_refused(saved, error))
    }

    async fn rerun_one_task(&self, number: TaskNumber, agent: Option<String>) -> Result<CommandOutput> {
        let names_agent = agent.is_some();
        let summary = self.rerun_task(number, agent).await?;
        let warning = if names_agent { self.two_roles_warning(&summary).await } else { None };
        Ok(CommandOutput { warnings: Vec::from_iter(warning), ..text::state_output(summary) })
    }

    /// A team of two may have nobody else, so an agent can be given a second role in a flow.
    async fn two_roles_warning(&self, rerun: &TaskSummary) -> Option<String> {
        let TaskSummary { number, agent, .. } = rerun;
        let task = self.room.task(*number).await.ok()?;
        let roles = task.roles_of(agent);
        let listed = roles.join(" and the ");
        (roles.len() > 1).then(|| format!("@{agent} is the {listed} in task {number}, so it may judge its own work"))
    }

    /// A closed task has lost its environment, and gets that of the shell which opens it again.
    async fn rerun_task(&self, number: TaskNumber, agent: Option<String>) -> Result<TaskSummary> {
        let task = self.room.task(number).await?;
        let saved =
            self.save_environment(task.request.client_key.as_deref().filter(|_| task.state == TaskState::Closed))?;
        let rerun = TaskUpdate::Rerun(TaskRerun { agent, add_agents: self.is_in_project, ..TaskRerun::default() });
        self.room.update_task(number, rerun).await.inspect_err(|error| forget_if_refused(saved, error))
    }

    /// One task that is refused does not hold up the others. A delegated task is left to its parent.
    async fn rerun_failed_tasks(&self, agent: Option<String>) -> Result<CommandOutput> {
        let mut failed = self.room.tasks().await?;
        failed.retain(|task| task.state == TaskState::Failed && task.parent.is_none());
        let mut rerun = Vec::new();
        let mut warnings = Vec::new();
        for task in &failed {
            match self.rerun_task(task.number, agent.clone()).await {
                Ok(task) => rerun.push(task),
                Err(error) if trust::is_untrusted(&error) => return Err(error),
                Err(error) => warnings.push(format!("task {} was not rerun: {error:#}", task.number)),
            }
        }
        let lines: Vec<String> = rerun.iter().map(text::state_line).collect();
        let text = if failed.is_empty() { "no task has failed".into() } else { lines.join("\n") };
        let is_incomplete = !warnings.is_empty();
        for task in rerun.iter().filter(|_| agent.is_some()) {
            warnings.extend(self.two_roles_warning(task).await);
        }
        Ok(CommandOutput { is_incomplete, warnings, ..CommandOutput::new(text, rerun) })
    }

    fn save_environment(&self, client_key: Option<&str>) -> Result<Option<EnvironmentFile>> {
        let (Some(room), Some(client_key)) = (&self.local_room, client_key) else { return Ok(None) };
        let file = EnvironmentFile::of_task(room, client_key)?;
        file.save_current(&paths::project()?)?;
        Ok(Some(file))
    }

    /// Has the room bring back the agents of a task that is to go on.
    pub async fn resume_task(&self, number: TaskNumber) -> Result<()> {
        if self.is_in_project {
            self.room.update_task(number, TaskUpdate::Resume {}).await?;
        }
        Ok(())
    }

    async fn list_tasks(&self, with_closed: bool) -> Result<CommandOutput> {
        let mut tasks = self.room.tasks().await?;
        let total = tasks.len();
        tasks.retain(|task| with_closed || task.state != TaskState::Closed);
        Ok(CommandOutput::new(text::list(&tasks, total), tasks))
    }

    async fn show_task(&self, number: TaskNumber) -> Result<CommandOutput> {
        let task = self.room.task(number).await?;
        let FinalResult { text: result, warnings } = final_result(self.room, &task).await;
        let status = self.room.status().await?;
        let mut details = text::details(&task, result.as_deref(), &status.needs, &paths::project()?);
        let open_requests = requests::of_task(&status, number);
        for open in &open_requests {
            details += &format!("\n{}", open.whole());
        }
        Ok(CommandOutput { warnings, ..CommandOutput::new(details, task_with_result(&task, result, &open_requests)) })
    }

    async fn add_note(&self, number: TaskNumber, text: String) -> Result<CommandOutput> {
        let note = TaskNote { text, name: Some(self.name.clone()) };
        let task = self.room.update_task(number, TaskUpdate::Note(note)).await?;
        Ok(CommandOutput::new(noted_line(&task), task))
    }

    async fn steer_task(&self, number: TaskNumber, text: String) -> Result<CommandOutput> {
        let steered = self.room.steer_task(number, TaskNote { text, name: Some(self.name.clone()) }).await?;
        let line = match steered.correction {
            Some(_) => format!("steering task {number}"),
            None => format!("no agent is working on it just now, so that is {}", noted_line(&steered.task)),
        };
        Ok(CommandOutput::new(line, steered))
    }

    /// Answers the task's permission request if it has one and the words fit that, and otherwise its question.
    async fn answer_task(&self, number: TaskNumber, text: String) -> Result<CommandOutput> {
        let has_question = self.room.task(number).await?.open_question().is_some();
        let needs = self.room.status().await?.needs;
        if needs.iter().any(|need| need.task == Some(number) && matches!(need.kind, NeedKind::Permission { .. })) {
            if let Some(approval) = read_approval(&text, has_question) {
                let outcome = self.approve(Approval { task: Some(number), ..approval }).await?;
                return Ok(CommandOutput::new(outcome, self.room.task(number).await?.summary()));
            }
            if !has_question {
                bail!("task {number} asks for a permission; answer allow, or deny and a reason");
            }
        }
        let answer =
            TaskAnswer { text, name: Some(self.name.clone()), add_agents: self.is_in_project, ..TaskAnswer::default() };
        self.room.update_task(number, TaskUpdate::Answer(answer)).await.map(text::state_output)
    }

    async fn cancel_task(&self, number: TaskNumber) -> Result<CommandOutput> {
        let task = self.room.update_task(number, TaskUpdate::Cancel {}).await?;
        let state = if task.state.is_final() { "cancelled" } else { "being cancelled" };
        Ok(CommandOutput::new(format!("task {number} is {state}"), task))
    }

    async fn diff_task(&self, number: TaskNumber, request: DiffRequest) -> Result<CommandOutput> {
        let diff = self.room.diff(number, request).await?;
        let text = if request.format == DiffFormat::Stat { changes_text::stat(&diff.files) } else { diff.diff.clone() };
        let mut output = CommandOutput::new(text, &diff);
        if diff.files.is_empty() && diff.unseen.is_empty() {
            output.warnings.push(format!("task {number} has no changes, or they were undone"));
        }
        output.warnings.extend(diff.warnings);
        Ok(output)
    }

    async fn undo_task(&self, number: TaskNumber, request: UndoRequest) -> Result<CommandOutput> {
        let undo = self.room.undo(number, request).await;
        let undo = undo.map_err(|error| explain_if_stopped(error, number, request.apply))?;
        Ok(undo_output(changes_text::undo(number, &undo), undo))
    }
}

fn noted_line(task: &TaskSummary) -> String {
    let number = task.number;
    let mut line = format!("noted for task {number}'s next run");
    if task.state.is_final() {
        line += &format!(", which `task rerun {number}` starts");
    }
    line
}

/// Whether the room may have done what was asked, although its answer never came.
fn is_unanswered(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(client::Error::Unreachable(_)))
}

fn forget_if_refused(environment: Option<EnvironmentFile>, error: &anyhow::Error) {
    if let Some(file) = environment
        && !is_unanswered(error)
    {
        file.remove();
    }
}

fn explain_if_stopped(error: anyhow::Error, number: TaskNumber, was_applied: bool) -> anyhow::Error {
    if !was_applied || !is_unanswered(&error) {
        return error;
    }
    anyhow!("{error}. The undo may be half done: {}", changes::ways_out_of_stopped_undo(number))
}

fn undo_output(text: String, undo: Undo) -> CommandOutput {
    let is_incomplete = undo.applied && (undo.is_unrecorded || undo.changed_count() < undo.files.len());
    CommandOutput { is_incomplete, warnings: undo.warnings.clone(), ..CommandOutput::new(text, undo) }
}

/// Reads `allow [always] [LABEL]` or `deny [LABEL] [REASON]`. `yes` and `no` count only if the task has no question
/// that they could be for.
fn read_approval(answer: &str, has_question: bool) -> Option<Approval> {
    let (first_word, rest) = split_first_word(answer);
    let words: Vec<&str> = rest.split_whitespace().collect();
    if first_word.eq_ignore_ascii_case("allow")
        && let Some(approval) = Approval::allow(&words)
        && approval.target.as_deref().is_none_or(Request::is_label)
    {
        return Some(Approval { request: approval.target.clone(), target: None, ..approval });
    }
    let (request, reason) = match split_first_word(rest) {
        (label, reason) if Request::is_label(label) => (Some(label.to_owned()), reason),
        _ => (None, rest),
    };
    let reason = Some(reason.trim().to_owned()).filter(|reason| !reason.is_empty());
    let allow = match first_word.to_lowercase().as_str() {
        "allow" => true,
        "deny" => false,
        "yes" if !has_question => true,
        "no" if !has_question => false,
        _ => return None,
    };
    // Words after `allow` may be a condition, which the agent would never hear.
    if allow && reason.is_some() { None } else { Some(Approval { allow, request, reason, ..Approval::default() }) }
}

fn split_first_word(words: &str) -> (&str, &str) {
    let words = words.trim();
    words.split_once([' ', ':', ',']).unwrap_or((words, ""))
}

#[derive(Default)]
pub struct FinalResult {
    pub text: Option<String>,
    pub warnings: Vec<String>,
}

/// The whole text of the task's last answer. For a reviewer that only called the `verdict` tool, it is the verdict.
pub async fn final_result(room: &impl RoomApi, task: &Task) -> FinalResult {
    let Some(run) = task.last_answer() else { return FinalResult::default() };
    let verdict = run.ending.as_ref().and_then(|ending| ending.verdict);
    let text = run.result.as_deref().map(Into::into).or(verdict.map(|verdict| verdict.to_string()));
    let mut result = FinalResult { text, warnings: Vec::new() };
    if run.is_result_cut
        && let Some(id) = &run.result_id
    {
        match history::whole_text(room, id).await {
            Ok(whole) => result.text = Some(whole),
            // A blind step's answer is not a message yet, and cannot be fetched.
            Err(error) => result.warnings.push(format!("only the start of the result can be shown: {error:#}")),
        }
    }
    result
}

/// The JSON of `task show` and `task wait`.
pub fn task_with_result(task: &Task, result: Option<String>, open_requests: &[OpenRequest<'_>]) -> Value {
    let mut json = json!(task);
    json["result"] = json!(result);
    json["openRequests"] = open_requests.iter().map(|open| json!(open.request)).collect();
    json
}

/// `flow show` for a name, and otherwise `flow list`. Neither needs a room.
pub fn describe_flows(name: Option<&str>) -> Result<CommandOutput> {
    let project = paths::project()?;
    if let Some(name) = name {
        let file = flows::find(&project, name)?;
        return Ok(CommandOutput::new(file.source()?.text.trim_end().into(), file.read()?));
    }
    let mut flows = Vec::new();
    let mut warnings = Vec::new();
    for file in flows::all(&project)? {
        match file.read() {
            Ok(flow) => flows.push(flow),
            Err(error) => warnings.push(format!("{error:#}")),
        }
    }
    Ok(CommandOutput { warnings, ..CommandOutput::new(text::flows(&flows), flows) })
}
