//! The way into the agent's PTY, shared by the human's keys and the relay's own writes.

use std::{
    io::Write,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering},
        mpsc,
    },
    thread,
};

use super::lock;

/// portable-pty sends a newline when its writer is dropped, so a pipe must be kept until the agent has gone.
#[derive(Clone)]
pub struct Pipe {
    writer: Arc<Mutex<Box<dyn Write + Send>>>,
    queue: mpsc::Sender<Vec<u8>>,
    queued: Arc<AtomicUsize>,
}

impl Pipe {
    pub fn new(writer: Box<dyn Write + Send>) -> Self {
        let (queue, waiting) = mpsc::channel::<Vec<u8>>();
        let pipe = Self { writer: Arc::new(Mutex::new(writer)), queue, queued: Arc::default() };
        let (writer, queued) = (Arc::clone(&pipe.writer), Arc::clone(&pipe.queued));
        thread::spawn(move || {
            for bytes in waiting {
                // A write fails only if the agent has gone, which its exit reports.
                let _ = lock(&writer).write_all(&bytes);
                queued.fetch_sub(1, Ordering::SeqCst);
            }
        });
        pipe
    }

    /// Returns at once, so that an agent that does not read cannot stall the relay.
    pub fn queue(&self, bytes: Vec<u8>) -> bool {
        self.queued.fetch_add(1, Ordering::SeqCst);
        self.queue.send(bytes).is_ok()
    }

    /// Keys skip the thread, which would slow their echo, but they never overtake what is queued.
    pub fn press(&self, keys: &[u8]) {
        match self.queued.load(Ordering::SeqCst) {
            0 => drop(lock(&self.writer).write_all(keys)),
            _ => drop(self.queue(keys.into())),
        }
    }
}
