//! Reading long messages in parts.

use agent_room_archives::attachments::{part, store};
use agent_room_protocol::{Message, Redacted};

use crate::scratch::Scratch;

#[test]
fn parts_join_up_to_the_whole_text() {
    let scratch = Scratch::new();
    let files = scratch.files("r");
    let whole = Redacted::new(&"a世界👩".repeat(40));
    let inline = Message { content: whole.clone(), ..Message::default() };
    let attached = Message { attachment: Some(store(&files, &whole).unwrap()), ..Message::default() };
    for message in [inline, attached] {
        let mut joined = String::new();
        let mut next = Some(0);
        while let Some(offset) = next {
            let part = part(&files, (1, message.clone()), offset, 10).unwrap();
            joined += &part.text;
            next = part.next;
        }
        assert_eq!(joined, *whole);
        assert_eq!(part(&files, (1, message), 2, 6).unwrap().text, "界", "an offset inside a character");
    }
}
