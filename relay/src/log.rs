//! How commands, deliveries and reports appear in the relay's diagnostic log.
//!
//! These lines have ids and reason codes. They never have the text of a message, a dialog or the human's keys.

use agent_room_protocol::{
    Reason,
    api::AgentState,
    link::{Batch, RelayCommand, Report},
};
use tracing::{debug, info, warn};

use crate::machine::InputMethod;

pub fn command(command: &RelayCommand) {
    match command {
        RelayCommand::QueueChanged(queue) => debug!(waiting = queue.waiting, "the queue changed"),
        RelayCommand::Interrupt { message_ids } => info!(messages = join(message_ids), "told to interrupt"),
        RelayCommand::Restart => info!("told to restart the agent"),
        RelayCommand::Force => info!("told to force a paste"),
        RelayCommand::Answer { request_id, allow } => info!(request = %request_id, allow, "told to answer a request"),
        RelayCommand::Close => info!("told to close"),
        RelayCommand::Watch(_) | RelayCommand::Keys(_) => {}
    }
}

pub fn claimed(batch: &Batch) {
    info!(messages = message_ids(batch), context = batch.context.len(), "claimed");
}

pub fn delivering(batch: &Batch, input_method: InputMethod) {
    info!(messages = message_ids(batch), method = ?input_method, "delivering");
}

pub fn report(report: &Report) {
    match report {
        Report::Receipt(receipt) => {
            info!(messages = join(&receipt.message_ids), state = ?receipt.state, reason = ?receipt.reason, "receipt");
        }
        Report::AskPermission { request_id, .. } => {
            info!(request = %request_id, kind = %"Permission", "request opened")
        }
        Report::AskInPane { request_id, .. } => info!(request = %request_id, kind = %"Dialog", "request opened"),
        Report::Settle { request_id, state } => info!(request = %request_id, ?state, "request settled"),
        Report::Connected => info!("the agent has loaded the room's tools"),
        Report::Conversation(id) => info!(conversation = id, "the agent is in a conversation"),
        Report::Notice(text) => info!(text, "notice"),
        // `StatusLog` writes a status, and only if more than its figures has changed.
        Report::Status { .. } | Report::Spent { .. } => {}
    }
}

/// Remembers what has been logged of the agent's status, so that each change is logged once.
#[derive(Default)]
pub struct StatusLog {
    last: Option<(AgentState, Option<Reason>)>,
    has_logged_screen: bool,
}

impl StatusLog {
    pub fn on_status(&mut self, state: AgentState, hold: Option<Reason>) {
        if self.last != Some((state, hold)) {
            self.last = Some((state, hold));
            info!(?state, ?hold, "status changed");
        }
    }

    /// Logs the screen's text once for each time that an unrecognised screen holds queued messages. `doctor --report`
    /// finds the text by its target.
    pub fn log_unrecognised_screen(&mut self, has_queued_messages: bool, screen_text: impl FnOnce() -> String) {
        let is_held = has_queued_messages && matches!(self.last, Some((_, Some(Reason::UnknownScreen))));
        if is_held && !self.has_logged_screen {
            warn!(target: "unrecognised_screen", "{}", screen_text());
        }
        self.has_logged_screen = is_held;
    }
}

fn message_ids(batch: &Batch) -> String {
    join(batch.triggers.iter().map(|message| &message.id))
}

fn join(ids: impl IntoIterator<Item = impl ToString>) -> String {
    let ids: Vec<String> = ids.into_iter().map(|id| id.to_string()).collect();
    ids.join(",")
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, Mutex};

    use agent_room_protocol::{
        DeliveryState, Message, Redacted,
        link::{Keystrokes, Receipt},
    };
    use tracing::{Event, Metadata, Subscriber, field::Field, span};

    use super::*;

    /// Keeps each event as one line: its target, and then its fields.
    struct Collector(Arc<Mutex<Vec<String>>>);

    impl Subscriber for Collector {
        fn event(&self, event: &Event<'_>) {
            let mut line = format!("{}:", event.metadata().target());
            event.record(&mut |field: &Field, value: &dyn std::fmt::Debug| line += &format!(" {field}={value:?}"));
            self.0.lock().unwrap().push(line);
        }

        fn enabled(&self, _: &Metadata<'_>) -> bool {
            true
        }

        fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
            span::Id::from_u64(1)
        }

        fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
        fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
        fn enter(&self, _: &span::Id) {}
        fn exit(&self, _: &span::Id) {}
    }

    fn lines_logged_by(action: impl FnOnce()) -> Vec<String> {
        let lines = Arc::new(Mutex::new(Vec::new()));
        tracing::subscriber::with_default(Collector(lines.clone()), action);
        lines.lock().unwrap().clone()
    }

    #[test]
    fn a_status_is_logged_once_and_so_is_the_screen_of_each_hold() {
        let unknown = Some(Reason::UnknownScreen);
        let steps = [(unknown, false), (unknown, true), (unknown, true), (None, false), (unknown, true)];
        let lines = lines_logged_by(|| {
            let mut log = StatusLog::default();
            for (step, (hold, has_queued_messages)) in steps.into_iter().enumerate() {
                log.on_status(AgentState::Idle, hold);
                log.log_unrecognised_screen(has_queued_messages, || format!("screen\n{step}"));
            }
        });
        assert_eq!(
            lines,
            [
                "agent_room_relay::log: message=status changed state=Idle hold=Some(UnknownScreen)",
                "unrecognised_screen: message=screen\n1",
                "agent_room_relay::log: message=status changed state=Idle hold=None",
                "agent_room_relay::log: message=status changed state=Idle hold=Some(UnknownScreen)",
                "unrecognised_screen: message=screen\n4",
            ]
        );
    }

    #[test]
    fn ids_are_logged_and_text_is_not() {
        let message = Message { id: "id_1".into(), content: Redacted::new("private"), ..Message::default() };
        let batch = Batch { triggers: vec![message], ..Batch::default() };
        let receipt = Receipt {
            detail: Some("private".into()),
            final_text: Some("private".into()),
            ..Receipt::new(vec!["id_1".into()], DeliveryState::Failed, Some(Reason::Crashed))
        };
        let lines = lines_logged_by(|| {
            claimed(&batch);
            delivering(&batch, InputMethod::Paste);
            report(&Report::Receipt(receipt));
            report(&Report::AskInPane { request_id: "id_1".into(), summary: "private".into() });
            command(&RelayCommand::Keys(Keystrokes { text: "private".into(), is_paste: false }));
        });
        assert_eq!(lines.len(), 4);
        for line in lines {
            assert!(line.contains("id_1") && !line.contains("private"), "{line}");
        }
    }
}
