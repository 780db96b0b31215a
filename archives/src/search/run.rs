//! Running a query over a data directory or over one room.

use std::{collections::BTreeMap, fs::File, io, path::PathBuf};

use agent_room_protocol::Message;
use anyhow::{Context, Result};

use super::{hit::Hit, in_archives, in_transcript, query::Query};
use crate::{
    layout::{DataDir, RoomFiles},
    listing::{has_extension, paths_in, skipped},
};

/// The newest hits of a search.
pub struct NewestHits {
    /// The hits that were kept, oldest first.
    pub hits: Vec<Hit>,
    /// How many hits there were in all.
    pub total: usize,
    pub warnings: Vec<String>,
}

impl Query {
    /// Gives `on_hit` each hit once: first those that only archives still have, then each transcript's, oldest first.
    /// An error from it ends the search. Returns a warning for each file or line that could not be read.
    pub fn run(&self, dir: &DataDir, on_hit: &mut dyn FnMut(Hit) -> io::Result<()>) -> Result<Vec<String>> {
        let mut warnings = in_archives::search(self, dir, on_hit)?;
        for path in self.transcripts(dir)? {
            let file = match File::open(&path) {
                Ok(file) => file,
                Err(error) => {
                    warnings.push(skipped(&path, &error));
                    continue;
                }
            };
            // A run's brief only repeats what was said on its task.
            let damage =
                in_transcript::search(self, file, &path, &mut |hit| if is_brief(&hit) { Ok(()) } else { on_hit(hit) })
                    .with_context(|| format!("cannot search {}", path.display()))?;
            warnings.extend(damage);
        }
        Ok(warnings)
    }

    /// Runs the query, and keeps only the newest `count` hits in memory.
    pub fn newest(&self, dir: &DataDir, count: usize) -> Result<NewestHits> {
        let mut kept = BTreeMap::new();
        let mut total = 0;
        let warnings = self.run(dir, &mut |hit| {
            total += 1;
            kept.insert((hit.time, total), hit);
            if kept.len() > count {
                kept.pop_first();
            }
            Ok(())
        })?;
        Ok(NewestHits { hits: kept.into_values().collect(), total, warnings })
    }

    /// Gives `on_match` each matching message of one room's transcript, with the match's offset in its whole text.
    pub fn in_room(&self, files: &RoomFiles, mut on_match: impl FnMut(Message, usize)) -> io::Result<()> {
        let path = files.transcript();
        in_transcript::search(self, File::open(&path)?, &path, &mut |hit| {
            if let Some(message) = hit.message {
                on_match(message, hit.found.start);
            }
            Ok(())
        })?;
        Ok(())
    }

    fn transcripts(&self, dir: &DataDir) -> Result<Vec<PathBuf>> {
        let mut paths = match &self.room {
            Some(room) => vec![dir.room(room).transcript()],
            None => paths_in(&dir.0)?,
        };
        paths.retain(|path| has_extension(path, "jsonl") && path.is_file());
        paths.sort();
        Ok(paths)
    }
}

fn is_brief(hit: &Hit) -> bool {
    hit.message.as_ref().is_some_and(|message| message.is_notice() && message.run.is_some())
}
