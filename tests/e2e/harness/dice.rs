//! Chance that a seed can repeat, for the soaks.
#![allow(dead_code, reason = "only the soaks roll")]

use std::{thread, time::Duration};

use agent_room_protocol::ids;

pub struct Dice(String, u64);

impl Dice {
    pub fn new(seed: String) -> Self {
        Self(seed, 0)
    }

    pub fn roll(&mut self, sides: u64) -> u64 {
        self.1 += 1;
        u64::from_str_radix(&ids::digest(&format!("{} {}", self.0, self.1), 12), 16).unwrap() % sides
    }

    /// Not a wait for anything: it moves the next event to a random moment of the delivery.
    pub fn dither(&mut self) {
        thread::sleep(Duration::from_millis(self.roll(150)));
    }
}
