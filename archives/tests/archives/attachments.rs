//! Reading long messages in parts.

use agent_room_archives::attachments::{part, store};
use agent_room_protocol::{Message, Redacted};

use crate::scratch::Scratch;

#[test]
fn parts_join_up_to_the_whole_text() {
    let scratch = Scratch::new();
    let (files, whole) = (scratch.files("r"), Redacted::new(&"a世界👩".repeat(40)));
    let inline = Message { content: whole.clone(), ..Message::default() };
    let attached = Message { attachment: Some(store(&files, &whole).unwrap()), ..Message::default() };
    for message in [inline, attached] {
        let (mut joined, mut next) = (String::new(), Some(0));
        while let Some(offset) = next {
            let part = part(&files, (1, message.clone()), offset, 10).unwrap();
            (joined, next) = (joined + &part.text, part.next);
        }
        assert_eq!(joined, *whole);
        assert_eq!(part(&files, (1, message), 2, 6).unwrap().text, "界", "an offset inside a character");
    }
}
