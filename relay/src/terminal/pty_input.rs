//! The input of the agent's PTY, which the human's keys and the relay's own writes share.

use std::{
    io::Write,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering},
        mpsc,
    },
    thread,
};

use tracing::debug;

use super::lock::lock;

/// portable-pty sends a newline when its writer is dropped, so this must be kept until the agent has exited.
#[derive(Clone)]
pub struct PtyInput {
    shared: Arc<Shared>,
    queue: mpsc::Sender<Vec<u8>>,
}

struct Shared {
    writer: Mutex<Box<dyn Write + Send>>,
    /// How many queued writes have not finished.
    unfinished: AtomicUsize,
}

impl PtyInput {
    pub fn new(writer: Box<dyn Write + Send>) -> Self {
        let shared = Arc::new(Shared { writer: Mutex::new(writer), unfinished: AtomicUsize::new(0) });
        let (queue, queued) = mpsc::channel();
        let for_thread = shared.clone();
        thread::spawn(move || for_thread.write_queued(queued));
        Self { shared, queue }
    }

    /// Returns at once, so that an agent that does not read cannot stall the relay. The result says whether the bytes
    /// were queued.
    pub fn queue(&self, bytes: Vec<u8>) -> bool {
        self.shared.unfinished.fetch_add(1, Ordering::SeqCst);
        self.queue.send(bytes).is_ok()
    }

    /// Keys skip an empty queue, whose thread would slow their echo, but they never overtake a queued write.
    pub fn write_keys(&self, keys: &[u8]) {
        if self.shared.unfinished.load(Ordering::SeqCst) == 0 {
            self.shared.write(keys);
        } else {
            self.queue(keys.into());
        }
    }
}

impl Shared {
    fn write_queued(&self, queued: mpsc::Receiver<Vec<u8>>) {
        for bytes in queued {
            self.write(&bytes);
            self.unfinished.fetch_sub(1, Ordering::SeqCst);
        }
    }

    fn write(&self, bytes: &[u8]) {
        // A write fails only if the agent has exited, which is reported by other means.
        if let Err(error) = lock(&self.writer).write_all(bytes) {
            debug!(%error, "could not write to the agent's terminal");
        }
    }
}
