//! Carrying out the commands that the prompt and the page share.

use agent_room_protocol::{RequestId, api::AgentTarget};
use anyhow::{Result, bail, ensure};

use super::Line;
use crate::{
    app::{
        actions::{self, Actor, Answer, CommandOutput},
        output, tasks,
    },
    cli::{FlowCommand, TaskArgs, TaskCommand},
    config::trust::Consent,
};

impl Actor<'_> {
    /// It says nothing where the room's own events will. `was_shown` says which requests the human has seen.
    pub async fn execute(&self, line: Line<'_>, was_shown: impl Fn(&RequestId) -> bool) -> Result<CommandOutput> {
        let (client, name) = (self.client, self.name.clone());
        let words = |text| CommandOutput { text, ..CommandOutput::default() };
        match line {
            Line::Archive => return Ok(words(output::archive_line(&client.archive().await?))),
            Line::ControlAction(action, agent) => {
                let done = client.steer(action, &AgentTarget { agent: agent.map(Into::into) }).await?;
                return Ok(if action == "remove" { CommandOutput::default() } else { words(done.summary) });
            }
            Line::Mode(agent, mode) => drop(actions::set_mode(client, agent, mode).await?),
            Line::Allow(agent) => {
                let answer = Answer { allow: true, agent: agent.map(Into::into), task: None, reason: None, name };
                answer.give(client, was_shown).await?;
            }
            Line::Deny(reason) => drop(Answer::denial(reason, name).give(client, was_shown).await?),
            Line::Task(args) => {
                let is_echoed =
                    matches!(args.command, TaskCommand::New(_) | TaskCommand::Answer(_) | TaskCommand::Close(_));
                let said = self.at(&args.venue)?.carry_out(args.command, was_shown).await?;
                return Ok(if is_echoed { CommandOutput::default() } else { said });
            }
            Line::Flow(args) => match args.command {
                FlowCommand::Run(new) => drop(self.at(&args.venue)?.open_flow(new).await?),
                FlowCommand::List => return tasks::describe_flows(None),
                FlowCommand::Show { flow } => return tasks::describe_flows(Some(&flow)),
            },
            _ => bail!("that command is for the terminal"),
        }
        Ok(CommandOutput::default())
    }

    fn at(&self, venue: &TaskArgs) -> Result<Self> {
        ensure!(*venue == TaskArgs { trust: venue.trust, ..TaskArgs::default() }, "that flag is for the shell");
        let consent = if venue.trust && !matches!(self.consent, Consent::RequireTerminal) {
            Consent::Given
        } else {
            self.consent
        };
        Ok(Self { consent, name: self.name.clone(), ..*self })
    }
}
