//! A few shared keys, on which agents leave plans and findings.

use std::collections::BTreeMap;

use agent_room_protocol::{MAX_NAME_CHARS, tasks::BoardEntry, text};

const MAX_KEYS: usize = 100;
const MAX_VALUE_BYTES: usize = 8 * 1024;

#[derive(Debug, Default)]
pub struct Board(BTreeMap<String, BoardEntry>);

impl Board {
    pub(crate) fn fold(&mut self, pin: &BoardEntry) {
        match pin.value {
            Some(_) => self.0.insert(pin.key.to_string(), pin.clone()),
            None => self.0.remove(&*pin.key),
        };
    }

    pub fn pins(&self) -> impl Iterator<Item = &BoardEntry> {
        self.0.values()
    }

    pub fn check(&self, BoardEntry { key, value, .. }: &BoardEntry) -> Result<(), String> {
        let is_new = !self.0.contains_key(&**key);
        match value {
            _ if key.is_empty() || text::one_line(key, MAX_NAME_CHARS) != **key => {
                Err(format!("a key is one line of at most {MAX_NAME_CHARS} characters"))
            }
            None if is_new => Err(self.no_such(key)),
            Some(value) if value.len() > MAX_VALUE_BYTES => {
                Err(format!("a value can have at most {}; put the rest in a file", text::size(MAX_VALUE_BYTES as u64)))
            }
            Some(_) if is_new && self.0.len() >= MAX_KEYS => {
                Err(format!("the board has its {MAX_KEYS} keys; delete one"))
            }
            _ => Ok(()),
        }
    }

    /// For an agent: one value, or with no key the start of each.
    pub fn read(&self, key: &str) -> Result<String, String> {
        let value = |pin: &BoardEntry| text::plain(pin.value.as_deref().unwrap_or_default()).into_owned();
        let line = |pin: &BoardEntry| format!("{} (@{}): {}", pin.key, pin.by, text::one_line(&value(pin), 100));
        match self.0.get(key) {
            Some(pin) => Ok(format!("@{} wrote:\n{}", pin.by, value(pin))),
            None if self.0.is_empty() && key.is_empty() => Ok("(the board is empty)".into()),
            None if key.is_empty() => Ok(self.pins().map(line).collect::<Vec<_>>().join("\n")),
            None => Err(self.no_such(key)),
        }
    }

    fn no_such(&self, key: &str) -> String {
        let key = text::one_line(key, MAX_NAME_CHARS);
        let hint =
            text::nearest(&key, self.0.keys().map(String::as_str)).map(|near| format!("; the nearest is {near:?}"));
        format!("the board has no key {key:?}{}", hint.unwrap_or_default())
    }
}
