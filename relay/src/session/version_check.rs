//! Naming an old CLI as the cause when its agent is in trouble.
//!
//! Asking a CLI for its version takes up to seconds, so it is asked only then, and only once.

use agent_room_protocol::{
    DeliveryState, Reason,
    link::{ExitCause, Report},
};
use tokio::sync::mpsc;

use crate::{
    drivers::{Cli, Setup},
    link::ServerCall,
    sandbox::Stdin,
    version::printed_version,
};

/// Passes the session's calls on in order. If the CLI is too old, each failure and exit says so, and so does one
/// notice before any other trouble.
pub async fn explain_trouble(
    cli: Cli,
    setup: Setup,
    mut calls: mpsc::UnboundedReceiver<ServerCall>,
    to_link: mpsc::UnboundedSender<ServerCall>,
) {
    let mut has_asked = false;
    let mut too_old = None;
    let mut has_told_room = false;
    while let Some(mut call) = calls.recv().await {
        if let ServerCall::Report(report) = &mut call
            && shows_trouble(report)
        {
            if !has_asked {
                has_asked = true;
                too_old = why_too_old(cli, &setup).await;
            }
            match (&too_old, report) {
                (Some(why), Report::Receipt(receipt)) => put_cause_first(why, &mut receipt.detail),
                (Some(why), Report::Status { status, exit: Some(_), .. }) => put_cause_first(why, &mut status.detail),
                (Some(why), _) if !has_told_room => {
                    has_told_room = true;
                    let _ = to_link.send(ServerCall::Report(Report::Notice(format!("may not work, because {why}"))));
                }
                _ => {}
            }
        }
        // Sending cannot fail, because the link's task ends only after this one.
        let _ = to_link.send(call);
    }
}

fn put_cause_first(cause: &str, detail: &mut Option<String>) {
    *detail = Some(match detail {
        Some(own_words) => format!("{cause}. It gave {own_words}"),
        None => cause.into(),
    });
}

async fn why_too_old(cli: Cli, setup: &Setup) -> Option<String> {
    let product = cli.product()?;
    let argv = setup.confine(vec![cli.name().into(), "--version".into()], Stdin::Pipe).ok()?;
    product.why_too_old(&printed_version(&argv).await?)
}

fn shows_trouble(report: &Report) -> bool {
    use Reason::{ApiError, Crashed, Exited, NoAnswer, Silent, Unconfirmed};
    match report {
        Report::Receipt(receipt) => {
            receipt.state == DeliveryState::Failed
                && matches!(receipt.reason, Some(ApiError | Crashed | Exited | NoAnswer | Silent | Unconfirmed))
        }
        Report::Status { hold, exit, .. } => *hold == Some(Reason::UnknownScreen) || *exit == Some(ExitCause::ByItself),
        // A notice says that something does not work as it should, such as the room's tools.
        Report::Notice(_) => true,
        _ => false,
    }
}
