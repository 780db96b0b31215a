//! Identifiers: random ones for records, and stable ones for names.

use sha2::{Digest, Sha256};

use crate::{Handle, RoomName, Time};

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

/// A new id such as `msg_mo9d0006_cd682266`: the time in base 36, then chance.
pub fn generate(prefix: &str, now: Time) -> String {
    let places = std::iter::successors(Some(now.millis()), |rest| (*rest >= 36).then_some(rest / 36));
    let digits: Vec<char> = places.filter_map(|rest| char::from_digit((rest % 36) as u32, 36)).collect();
    format!("{prefix}_{}_{}", digits.iter().rev().collect::<String>(), random_hex(4))
}

/// The id of a participant that brings none of its own.
pub fn participant(room: &RoomName, handle: &Handle) -> String {
    format!("p_{}", digest(&format!("{room}:{handle}"), 12))
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]).filter_map(|half| char::from_digit(half.into(), 16)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn participant_ids_match_those_of_agent_room_cli() {
        assert_eq!(participant(&"dev".parse().unwrap(), &Handle::of("Alice")), "p_fcb9620ef530");
    }
}
