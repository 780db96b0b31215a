//! Naming an old CLI as the cause when its agent is in trouble.
//!
//! Asking a CLI for its version takes up to seconds, so it is asked only then, and only once.

use agent_room_protocol::{
    DeliveryState, Reason,
    link::{ExitCause, Report},
};
use tokio::sync::OnceCell;

use super::{kinds::Cli, setup::Setup};
use crate::{sandbox::Stdin, version::printed_version};

pub struct VersionCheck {
    cli: Cli,
    setup: Setup,
    why_too_old: OnceCell<Option<String>>,
    has_told_room: bool,
}

impl VersionCheck {
    pub fn new(cli: Cli, setup: Setup) -> Self {
        Self { cli, setup, why_too_old: OnceCell::new(), has_told_room: false }
    }

    /// What to send in the place of a report of trouble. If the CLI is too old, each failure and exit says so, and so
    /// does one notice before any other trouble.
    pub async fn explain(&mut self, mut report: Report) -> Vec<Report> {
        let Some(why) = self.why_too_old.get_or_init(|| ask(self.cli, &self.setup)).await else { return vec![report] };
        match &mut report {
            Report::Receipt(receipt) => put_cause_first(why, &mut receipt.detail),
            Report::Status { status, exit: Some(_), .. } => put_cause_first(why, &mut status.detail),
            _ if !self.has_told_room => {
                self.has_told_room = true;
                return vec![Report::Notice(format!("may not work, because {why}")), report];
            }
            _ => {}
        }
        vec![report]
    }
}

async fn ask(cli: Cli, setup: &Setup) -> Option<String> {
    let product = cli.product()?;
    // Making a sandbox empties the private folders in its relay's folder, which the agent may be using.
    let scratch = tempfile::tempdir_in(&setup.folder).ok()?;
    let mut setup = setup.clone();
    if let Some(sandbox) = &mut setup.sandbox {
        sandbox.relay_folder = Some(scratch.path().into());
    }
    let argv = setup.confine(vec![cli.name().into(), "--version".into()], Stdin::Pipe).ok()?;
    product.why_too_old(&printed_version(&argv).await?)
}

fn put_cause_first(cause: &str, detail: &mut Option<String>) {
    *detail = Some(match detail {
        Some(own_words) => format!("{cause}. It gave {own_words}"),
        None => cause.into(),
    });
}

/// Whether an old version could be behind the report. `exit_was_error` is about the last process of the agent's to end.
pub fn shows_trouble(report: &Report, exit_was_error: bool) -> bool {
    match report {
        Report::Receipt(receipt) if receipt.state == DeliveryState::Failed => match receipt.reason {
            Some(Reason::Crashed | Reason::Exited) => exit_was_error,
            Some(Reason::ApiError | Reason::NoAnswer | Reason::Silent | Reason::Unconfirmed) => true,
            _ => false,
        },
        Report::Status { exit: Some(cause), .. } => *cause == ExitCause::ByItself && exit_was_error,
        Report::Status { hold, .. } => *hold == Some(Reason::UnknownScreen),
        // A notice says that something does not work as it should, such as the room's tools.
        Report::Notice(_) => true,
        _ => false,
    }
}
