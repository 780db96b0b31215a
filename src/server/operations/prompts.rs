//! Reading the messages that a relay has claimed.

use std::{fs, io};

use agent_room_archives::attachments;
use agent_room_protocol::{
    Message, Redacted,
    excerpts::excerpts,
    link::{Batch, MAX_WHOLE_MESSAGE_BYTES},
};
use agent_room_room::ClaimedMessages;

use crate::server::open_room::OpenRoom;

/// An agent's tools give it a shorter message in one call, so it cannot miss a part of one.
const EXCERPTS_FROM_BYTES: usize = 16 * 1024;

impl OpenRoom {
    /// This reads from the disk.
    pub fn read_batch(&self, claimed: ClaimedMessages) -> io::Result<Batch> {
        let mut triggers = Vec::new();
        let mut all_excerpts = Vec::new();
        for seq in &claimed.triggers {
            let mut message = self.log.message_at(*seq)?;
            let attached_text = self.attached_text(&message);
            let whole_text = attached_text.as_deref().unwrap_or(&message.content);
            if whole_text.len() > EXCERPTS_FROM_BYTES {
                all_excerpts.extend(excerpts(&message, whole_text, &claimed.handle));
            }
            if let Some(text) = attached_text.filter(|text| text.len() <= MAX_WHOLE_MESSAGE_BYTES) {
                message.content = Redacted::new(&text);
            }
            triggers.push(message);
        }
        let context_after = claimed.context_after;
        let newest_first = self.log.messages_back(claimed.context_up_to).map_while(Result::ok);
        let batch = claimed.into_batch(triggers, newest_first.take_while(|(seq, _)| *seq > context_after));
        Ok(Batch { excerpts: all_excerpts, ..batch })
    }

    /// If the attachment has been deleted, the prompt has the message's opening, and says that it is only that.
    fn attached_text(&self, message: &Message) -> Option<String> {
        fs::read_to_string(attachments::path(&self.files, message.attachment.as_ref()?)).ok()
    }
}
