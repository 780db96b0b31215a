//! Reading what has been said in an open room.

use agent_room_protocol::{
    Event, MessageId,
    api::{MAX_PAGE, Page},
    client::{Client, Update},
};
use anyhow::{Result, bail};

use super::room_api::RoomApi;

/// The `seq` just before the newest `count` messages. There is none for a room with no messages.
pub async fn seq_before_last_messages(client: &Client, count: usize) -> Result<Option<u64>> {
    let mut oldest: Option<MessageId> = None;
    let mut left = count;
    while left > 0 {
        let limit = left.min(MAX_PAGE);
        let page = client.messages(&Page { limit: Some(limit), before: oldest.clone() }).await?;
        if let Some(first) = page.first() {
            oldest = Some(first.id.clone());
        }
        if page.len() < limit {
            break;
        }
        left -= limit;
    }
    let Some(oldest) = oldest else { return Ok(None) };
    // A part past the end of the text has the message's `seq` and none of its text.
    let part = client.part(&oldest, u64::MAX, 1).await?;
    Ok(Some(part.seq - 1))
}

/// The events from the newest `count` messages on, up to `last_seq`.
pub async fn recent_events(client: &Client, count: usize, last_seq: u64) -> Result<Vec<Event>> {
    let mut seq = seq_before_last_messages(client, count).await?.unwrap_or(last_seq);
    let mut follower = client.follow(seq);
    let mut events = Vec::new();
    while seq < last_seq {
        let Update::Event(event, _) = follower.next().await? else { bail!("lost the room's server; try again") };
        seq = event.seq;
        events.push(*event);
    }
    Ok(events)
}

/// A message's text with all of its attachment.
pub async fn whole_text(room: &impl RoomApi, id: &MessageId) -> Result<String> {
    let mut whole = String::new();
    let mut next_offset = Some(0);
    while let Some(offset) = next_offset {
        let part = room.read_part(id.clone(), offset).await?;
        whole += &part.text;
        next_offset = part.next;
    }
    Ok(whole)
}
