//! The tasks of a room that need not be open.

use agent_room_archives::{Log, RoomFiles};
use agent_room_work::Work;
use anyhow::Result;

pub fn read(files: &RoomFiles) -> Result<Work> {
    let (log, _warnings) = Log::open(&files.transcript())?;
    let mut work = Work::default();
    for record in log.after(0) {
        work.fold(&record?.event);
    }
    Ok(work)
}
