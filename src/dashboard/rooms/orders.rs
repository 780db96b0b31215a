//! Carrying out the human's orders, by the operations that the shell's commands use.

use agent_room_protocol::{
    Handle, Name, RequestId, Role, TaskNumber,
    api::{AgentTarget, ControlAction, Envelope, NewMessage, PermissionAnswer, Posted, Registration},
    client::{self, Client},
    tasks::{HumanVerdict, NewTask, OpenedTask, TaskAnswer, TaskLanding, TaskNote, TaskUpdate},
};
use anyhow::{Context, Result, bail, ensure};

use crate::{
    app::{
        actor::Actor,
        steering,
        tasks::{TaskCommand, text::state_line},
        trust,
    },
    config::team::TeamFile,
    dashboard::model::{Command, Order},
    discovery::following::Source,
    launch::tmux::{Pane, Session},
};

type Human<'a> = Actor<'a, Client>;

/// Opens the room if need be, and returns what to tell the human.
pub async fn carry_out(source: &Source, order: &Order, name: Name) -> Result<String> {
    let client = source.open().await?;
    // The room has been opened in its own project, so it is that project's team which the server brings in.
    let human =
        Actor { room: &client, name, is_in_project: true, local_room: Some(source.key.clone()), has_seen: None };
    let text = order.text.as_str();
    let allow = PermissionAnswer { allow: true, always: false, reason: None, name: Some(human.name.clone()) };
    let outcome = match order.command.clone() {
        Command::Allow(request) => answer_request(&human, &request, allow).await?,
        Command::AllowAlways(request) => {
            answer_request(&human, &request, PermissionAnswer { always: true, ..allow }).await?
        }
        Command::Deny(request) => {
            let reason = Some(text.trim().to_owned()).filter(|reason| !reason.is_empty());
            answer_request(&human, &request, PermissionAnswer { allow: false, reason, ..allow }).await?
        }
        Command::Answer { task, need } => answer_task(&human, task, need, None, text).await?,
        Command::Approve { task, need } => answer_task(&human, task, need, Some(HumanVerdict::Approve), text).await?,
        Command::Reject { task, need } => answer_task(&human, task, need, Some(HumanVerdict::Reject), text).await?,
        Command::Release { agent, need } => {
            let needs = client.status().await?.needs;
            ensure!(
                needs.iter().any(|open| open.id == need),
                "@{agent}'s held messages have changed, so none was sent"
            );
            control(&client, ControlAction::Continue, &agent).await?
        }
        Command::SteerTask(task) => steer_task(&human, task, text).await?,
        Command::SteerAgent(agent) => steer_agent(&human, &agent, text).await?,
        Command::Interrupt(agent) => control(&client, ControlAction::Interrupt, &agent).await?,
        Command::Resume(task) => state_line(&client.update_task(task, &TaskUpdate::Resume {}).await?),
        Command::Rerun(number) => run(&human, TaskCommand::Rerun { number, agent: None }).await?,
        Command::Land(task) => run(&human, TaskCommand::Land(vec![task], TaskLanding::default())).await?,
        Command::Cancel(task) => run(&human, TaskCommand::Cancel(task)).await?,
        Command::Close(task) => run(&human, TaskCommand::Close(vec![task])).await?,
        Command::NewTask => open_task(&human, text).await?,
        Command::ShowPane(_) => bail!("a pane is shown by the terminal, and not by the room"),
    };
    Ok(format!("{}: {outcome}", source.files.room))
}

async fn answer_request(human: &Human<'_>, request: &RequestId, answer: PermissionAnswer) -> Result<String> {
    let answered = human.room.answer_request(request, &answer).await?;
    let always = if answer.always { " from now on," } else { "" };
    Ok(format!("{}{always} to {}", answered.state, answered.headline()))
}

async fn answer_task(
    human: &Human<'_>,
    task: TaskNumber,
    need: String,
    verdict: Option<HumanVerdict>,
    text: &str,
) -> Result<String> {
    let name = Some(human.name.clone());
    let answer = TaskAnswer { text: text.into(), verdict, need: Some(need), name, add_agents: true };
    human.room.update_task(task, &TaskUpdate::Answer(answer)).await?;
    Ok(format!("task {task} has your answer"))
}

async fn steer_task(human: &Human<'_>, task: TaskNumber, text: &str) -> Result<String> {
    let steered = human.room.steer_task(task, &TaskNote { text: text.into(), name: Some(human.name.clone()) }).await?;
    match steered.correction {
        Some(correction) => Ok(news_of(human.room, correction).await),
        None => Ok(format!("no agent is working on task {task} just now, so that is noted for its next run")),
    }
}

async fn steer_agent(human: &Human<'_>, agent: &Handle, text: &str) -> Result<String> {
    let address = format!("@{agent} ");
    let mut envelope = Envelope::from_sender(human.room.room(), &Registration::new(human.name.clone(), Role::Human));
    envelope.steer = true;
    // An @ in the text wakes nobody else.
    envelope.quoted_from = Some(address.len());
    let correction = human.room.post(&NewMessage { envelope, content: address + text }).await?;
    Ok(news_of(human.room, correction).await)
}

/// The correction has been posted, so a failure to hear more is no failure of the order.
async fn news_of(client: &Client, correction: Posted) -> String {
    let mut lines = vec!["your correction is posted".into()];
    lines.extend(steering::first_news(client, &correction).await.unwrap_or_default());
    lines.extend(correction.warnings);
    lines.join("; ")
}

async fn control(client: &Client, action: ControlAction, agent: &Handle) -> Result<String> {
    Ok(client.control(action, &AgentTarget { agent: Some(agent.to_string()) }).await?.summary)
}

async fn run(human: &Human<'_>, command: TaskCommand) -> Result<String> {
    let output = human.run_task_command(command).await?;
    ensure!(!output.is_incomplete, output.warnings.join("; "));
    Ok(output.text)
}

async fn open_task(human: &Human<'_>, text: &str) -> Result<String> {
    let first_word = text.split_whitespace().next().map(Into::into);
    let new = NewTask { text: text.into(), first_word, ..NewTask::default() };
    let OpenedTask { task, mut warnings } = human.open_task(new).await?;
    warnings.insert(0, format!("opened task {} for @{}", task.number, task.agent));
    Ok(warnings.join("; "))
}

/// Whether the order can succeed once the human has confirmed the project's team file.
pub fn is_about_trust(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(client::Error::UntrustedTeamFile(_)))
}

/// Shows the file and asks, as a shell command does. This blocks, and needs the terminal.
pub fn confirm_team_file(source: &Source) -> Result<()> {
    TeamFile::find(&source.project()?)?.context("the team file has gone")?.trusted(trust::shell_consent(false))?;
    Ok(())
}

/// This needs the terminal. Outside tmux, it blocks until the human detaches.
pub fn show_pane(source: &Source, agent: &Handle) -> Result<()> {
    let pane = Pane::of_agent(&source.key, agent)
        .with_context(|| format!("@{agent} is not in this tmux; go to the terminal that it was started in"))?;
    let session = Session::focused_on(&pane)?;
    ensure!(session.show()?, "tmux cannot show the pane here; try `{}`", session.how_to_attach());
    Ok(())
}
