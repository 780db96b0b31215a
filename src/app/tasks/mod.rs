//! The commands for tasks and flows, as the shell and the prompt share them.

pub mod words;

use agent_room_protocol::{
    Handle, RequestId, RequestKind, TaskNumber,
    api::MAX_JSON_BYTES,
    client::Client,
    flows::EVERYONE,
    tasks::{NewTask, TaskAnswer, TaskNote, TaskRerun, TaskState, TaskSummary, TaskUpdate, UndoAction, UndoRequest},
    text,
};
use agent_room_work::Task;
use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};

use crate::{
    app::actions::{self, Actor, Answer, CommandOutput},
    cli::{self, NewFlow, Numbered, Runs, TaskCommand, Worded},
    config::{flows, paths},
    launch::task_agents::TaskAgents,
};

impl Actor<'_> {
    pub async fn open_task(&self, cli::NewTask { request, agent, read_only, .. }: cli::NewTask) -> Result<TaskSummary> {
        let mut muster = TaskAgents::of(self.address).await?;
        let agent =
            agent.or_else(|| muster.addressee(request.words.first()?)).map(|typed| muster.name(&typed)).transpose()?;
        let team = muster.call(usize::from(agent.is_none()), self.consent).await?;
        self.open(NewTask { text: request.words.join(" "), agent, read_only, team, ..NewTask::default() }).await
    }

    pub async fn open_flow(&self, NewFlow { flow, request, cast: parts, .. }: NewFlow) -> Result<TaskSummary> {
        let flow = flows::find(&paths::project()?, &flow)?.trusted(self.consent)?;
        let (mut muster, mut new) = (TaskAgents::of(self.address).await?, NewTask::default());
        for (role, typed) in parts {
            ensure!(new.cast.insert(role.clone(), muster.name(&typed)?).is_none(), "the role {role} is given twice");
        }
        let count = if flow.steps.iter().any(|step| step.role == EVERYONE) { usize::MAX } else { flow.roles.len() };
        let team = muster.call(count, self.consent).await?;
        self.open(NewTask { text: request.words.join(" "), flow: Some(flow.name), team, ..new }).await
    }

    async fn open(&self, new: NewTask) -> Result<TaskSummary> {
        let (new, limit) = (NewTask { name: Some(self.name.clone()), ..new }, text::size(MAX_JSON_BYTES as u64));
        let fits = serde_json::to_vec(&new)?.len() <= MAX_JSON_BYTES;
        ensure!(fits, "a request can have at most {limit}; save the text in a file and give its path");
        Ok(self.client.open_task(&new).await?)
    }

    /// Brings back the agents of a task that is to go on, after the room has been closed.
    pub async fn recall(&self, number: TaskNumber) -> Result<()> {
        let task: Task = self.client.task(number).await?;
        if !task.state.is_final() {
            let mut muster = TaskAgents::of(self.address).await?;
            muster.recall(agents_of(&task));
            if muster.lacks_anyone() {
                muster.call(0, self.consent).await?;
            }
        }
        Ok(())
    }

    /// All but `wait`. `was_shown` says which requests the human has seen.
    pub async fn carry_out(
        &self,
        command: TaskCommand,
        was_shown: impl Fn(&RequestId) -> bool,
    ) -> Result<CommandOutput> {
        let client = self.client;
        Ok(match command {
            TaskCommand::New(new) => words::opened(self.open_task(new).await?),
            TaskCommand::List { all } => {
                let mut tasks = client.tasks().await?;
                let total = tasks.len();
                tasks.retain(|task| all || task.state != TaskState::Closed);
                CommandOutput::new(words::list(&tasks, total), tasks)
            }
            TaskCommand::Show(Numbered { number }) => {
                let task: Task = client.task(number).await?;
                let result = result(client, &task).await?;
                let needs = client.status().await?.needs;
                CommandOutput::new(
                    words::show(&task, result.as_deref(), &needs, &paths::project()?),
                    with_result(&task, result),
                )
            }
            TaskCommand::Wait { .. } => bail!("the room tells you when a task has ended or needs you"),
            TaskCommand::Note(Worded { task: Numbered { number }, words }) => {
                let line = client
                    .update_task(
                        number,
                        &TaskUpdate::Note(TaskNote { text: words.join(" "), name: Some(self.name.clone()) }),
                    )
                    .await?;
                let rerun =
                    if line.state.is_final() { format!(", which `task rerun {number}` starts") } else { String::new() };
                CommandOutput::new(format!("noted for task {number}'s next run{rerun}"), line)
            }
            TaskCommand::Answer(Worded { task, words }) => {
                self.answer(task.number, TaskAnswer { text: words.join(" "), name: Some(self.name.clone()) }, was_shown)
                    .await?
            }
            TaskCommand::Rerun { task: Numbered { number }, agent } => {
                let mut muster = TaskAgents::of(self.address).await?;
                let agent = agent.map(|typed| muster.name(&typed)).transpose()?;
                let task: Task = client.task(number).await?;
                muster.recall(agents_of(&task).filter(|_| agent.is_none() || task.request.flow.is_some()));
                muster.call(0, self.consent).await?;
                words::standing(match client.task::<Task>(number).await?.summary() {
                    // It was only waiting for its agent to come back.
                    now if now.state.is_moving() && !task.state.is_moving() && agent.is_none() => now,
                    _ => client.update_task(number, &TaskUpdate::Rerun(TaskRerun { agent })).await?,
                })
            }
            TaskCommand::Cancel(Numbered { number }) => {
                let line = client.update_task(number, &TaskUpdate::Cancel {}).await?;
                CommandOutput::new(
                    format!("task {number} is {}", if line.state.is_final() { "cancelled" } else { "being cancelled" }),
                    line,
                )
            }
            TaskCommand::Close(task) => words::standing(client.update_task(task.number, &TaskUpdate::Close {}).await?),
            TaskCommand::Diff(Runs { task, run }) => {
                let diff = client.diff(task.number, run).await?;
                let none = diff
                    .diff
                    .is_empty()
                    .then(|| format!("task {} has no changes, or they were undone; {}", task.number, words::UNWATCHED));
                let warnings = diff.warnings.iter().cloned().chain(none).collect();
                CommandOutput { warnings, ..CommandOutput::new(diff.diff.clone(), diff) }
            }
            TaskCommand::Undo { runs: Runs { task, run }, apply } => {
                let undo = client.undo(task.number, UndoRequest { run, apply }).await?;
                let falls_short = apply && undo.files.iter().any(|file| file.action == UndoAction::Refuse);
                CommandOutput { falls_short, ..CommandOutput::new(words::undo(&undo), undo) }
            }
            TaskCommand::Board => client.board().await.map(|pins| CommandOutput::new(words::board(&pins), pins))?,
        })
    }

    /// To its permission request, if it has one and the words fit that, and otherwise to its question.
    async fn answer(
        &self,
        number: TaskNumber,
        order: TaskAnswer,
        was_shown: impl Fn(&RequestId) -> bool,
    ) -> Result<CommandOutput> {
        let (task, status) = (self.client.task::<Task>(number).await?, self.client.status().await?);
        let mut permissions = status.requests.iter().filter(|request| request.kind == RequestKind::Permission);
        let is_asking = permissions.any(|request| request.run.is_some_and(|run| run.task == number));
        let (first, rest) = order.text.trim().split_once([' ', ':', ',']).unwrap_or((order.text.trim(), ""));
        let allow = match (&*first.to_lowercase(), rest.trim(), task.open_question()) {
            _ if !is_asking => None,
            ("allow", "", _) | ("yes", "", None) => Some(true),
            ("deny", ..) | ("no", _, None) => Some(false),
            (.., Some(_)) => None,
            _ => bail!("task {number} asks for a permission; answer allow, or deny and a reason"),
        };
        let Some(allow) = allow else {
            self.recall(number).await?;
            return Ok(words::standing(self.client.update_task(number, &TaskUpdate::Answer(order)).await?));
        };
        let reason = Some(rest.trim().to_owned()).filter(|reason| !reason.is_empty());
        let answer = Answer { allow, agent: None, task: Some(number), reason, name: self.name.clone() };
        let said = answer.give(self.client, was_shown).await?;
        Ok(CommandOutput::new(said, self.client.task::<Task>(number).await?.summary()))
    }
}

fn agents_of(task: &Task) -> impl Iterator<Item = Handle> {
    let cast = task.request.flow.iter().flat_map(|plan| plan.cast.values().flatten());
    cast.cloned().chain([task.summary().agent])
}

/// The whole of its last answer.
pub async fn result(client: &Client, task: &Task) -> Result<Option<String>> {
    let Some(run) = task.last_answer() else { return Ok(None) };
    // A blind answer is not yet a message that could be fetched.
    let whole = match run.result_id.as_ref().filter(|_| run.is_result_cut) {
        Some(id) => actions::attached_text(client, id).await.ok(),
        None => None,
    };
    Ok(whole.or(run.result.as_deref().map(Into::into)))
}

pub fn with_result(task: &Task, result: Option<String>) -> Value {
    let mut whole = json!(task);
    whole["result"] = json!(result);
    whole
}

/// `flow list` and `flow show`, which need no room.
pub fn describe_flows(name: Option<&str>) -> Result<CommandOutput> {
    let project = paths::project()?;
    if let Some(name) = name {
        let file = flows::find(&project, name)?;
        return Ok(CommandOutput::new(file.source()?.text.trim_end().into(), file.read()?));
    }
    let (mut flows, mut warnings) = (Vec::new(), Vec::new());
    for file in flows::all(&project)? {
        match file.read() {
            Ok(flow) => flows.push(flow),
            Err(error) => warnings.push(format!("{error:#}")),
        }
    }
    Ok(CommandOutput { warnings, ..CommandOutput::new(words::flows(&flows), flows) })
}
