//! `flow`. `/flow` takes the same arguments.

use std::process::ExitCode;

use agent_room_protocol::tasks::NewTask;
use anyhow::{Result, ensure};
use clap::{Args, Parser, Subcommand};

use crate::{
    app::tasks,
    cli::{
        branch_args::BranchArgs,
        help::examples,
        task_args::{CommonArgs, RequestArgs, WaitArgs},
    },
};

#[derive(Parser)]
pub struct FlowArgs {
    #[command(subcommand)]
    pub command: FlowSubcommand,
    #[command(flatten)]
    pub common: CommonArgs,
}

#[derive(Subcommand)]
pub enum FlowSubcommand {
    /// Start a flow as a task, and print the task's number
    #[command(after_long_help = examples::FLOW_RUN)]
    Run(RunFlowArgs),
    /// List the flows that you can run
    ///
    /// No room need be open.
    List,
    /// Check a flow for mistakes, and print its file
    ///
    /// You can copy the file to make a flow of your own. No room need be open.
    Show {
        /// The flow's name
        #[arg(value_name = "NAME")]
        flow: String,
    },
}

#[derive(Args)]
pub struct RunFlowArgs {
    /// The flow, such as review, feature, consult, delegate or debate
    #[arg(value_name = "NAME")]
    flow: String,
    #[command(flatten)]
    request: RequestArgs,
    /// Give a role to an agent; repeat the flag for each role [default: the roles go to the team in order]
    #[arg(long = "as", value_name = "ROLE=AGENT", value_parser = parse_role_and_agent)]
    cast: Vec<(String, String)>,
    #[command(flatten)]
    branch: BranchArgs,
    #[command(flatten)]
    waiting: WaitArgs,
}

fn parse_role_and_agent(text: &str) -> Result<(String, String), &'static str> {
    let (role, agent) = text.split_once('=').ok_or("write it as ROLE=AGENT, such as reviewer=codex")?;
    Ok((role.trim().to_lowercase(), agent.trim().into()))
}

impl RunFlowArgs {
    pub fn read(&self) -> Result<NewTask> {
        let mut new = NewTask { flow: Some(self.flow.clone()), ..self.request.read()? };
        for (role, agent) in &self.cast {
            let earlier = new.cast.insert(role.clone(), agent.clone());
            ensure!(earlier.is_none(), "the role {role} is given twice");
        }
        Ok(self.branch.add_to(new))
    }
}

pub async fn run(FlowArgs { command, common }: FlowArgs) -> Result<ExitCode> {
    match command {
        FlowSubcommand::Run(args) => common.open_task(args.read()?, args.waiting).await,
        FlowSubcommand::List => common.print(&tasks::describe_flows(None)?),
        FlowSubcommand::Show { flow } => common.print(&tasks::describe_flows(Some(&flow))?),
    }
}
