//! Identifiers. Each kind has its own type, so that one cannot be passed in the place of another.

use std::{fmt, num::ParseIntError, ops::Deref, str::FromStr};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{Handle, RoomName, Time};

macro_rules! text_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
        pub struct $name(String);

        impl From<String> for $name {
            fn from(id: String) -> Self {
                Self(id)
            }
        }

        impl From<&str> for $name {
            fn from(id: &str) -> Self {
                Self(id.to_owned())
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

text_id! {
    /// Names a person or an agent in one room.
    ParticipantId
}

text_id! {
    /// Names a message in one room.
    MessageId
}

text_id! {
    /// Names a permission request or a dialog.
    RequestId
}

text_id! {
    /// Tells one relay process from any other that wants the same agent's name.
    RelayId
}

text_id! {
    /// Tells a room from other rooms of the same name on this machine. It is a digest of the name and the data directory.
    RoomKey
}

impl ParticipantId {
    /// The id of a participant that brings none of its own.
    pub fn of(room: &RoomName, handle: &Handle) -> Self {
        Self(format!("p_{}", digest(&format!("{room}:{handle}"), 12)))
    }

    /// The sender of the room's own messages.
    pub fn system() -> Self {
        Self::from(SYSTEM)
    }

    pub fn is_system(&self) -> bool {
        self.0 == SYSTEM
    }

    /// Stands for `@all` among a message's mentions.
    pub fn everyone() -> Self {
        Self::from("@all")
    }
}

const SYSTEM: &str = "system";

impl MessageId {
    pub fn generate(now: Time) -> Self {
        Self(generate("msg", now))
    }
}

impl RelayId {
    pub fn generate() -> Self {
        Self(random_hex(4))
    }
}

/// Tasks are numbered from 1 in their room.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct TaskNumber(pub usize);

impl TaskNumber {
    pub const FIRST: Self = Self(1);

    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

impl FromStr for TaskNumber {
    type Err = ParseIntError;

    fn from_str(digits: &str) -> Result<Self, ParseIntError> {
        digits.parse().map(Self)
    }
}

/// Tasks count from 1 in their room, and runs from 1 in their task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct RunId {
    pub task: TaskNumber,
    pub run: usize,
}

impl fmt::Display for TaskNumber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// `bytes` random bytes from the operating system, in hex.
pub fn random_hex(bytes: usize) -> String {
    let mut buffer = vec![0; bytes];
    getrandom::fill(&mut buffer).expect("the operating system gives random bytes");
    hex(&buffer)
}

/// The first `digits` hex digits of the SHA-256 of `text`.
pub fn digest(text: &str, digits: usize) -> String {
    hex(&Sha256::digest(text))[..digits].to_owned()
}

/// A new id such as `msg_mo9d0006_cd682266`: the time in base 36, and then random digits.
pub fn generate(prefix: &str, now: Time) -> String {
    format!("{prefix}_{}_{}", base_36(now.millis().unsigned_abs()), random_hex(4))
}

fn base_36(number: u64) -> String {
    let mut digits = if number >= 36 { base_36(number / 36) } else { String::new() };
    digits.extend(char::from_digit((number % 36) as u32, 36));
    digits
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn participant_ids_match_those_of_agent_room_cli() {
        assert_eq!(&*ParticipantId::of(&"dev".parse().unwrap(), &Handle::of("Alice")), "p_fcb9620ef530");
    }
}
