//! What a relay is told to run, and running it.

use std::{env, fs, io::Write, path::PathBuf};

use agent_room_protocol::{Handle, RelayId, api::Registration, ids, tasks::RunId};
use agent_room_relay::{Program, RelayConfig};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::{
    config::paths,
    discovery::{locate::Address, spawn},
};
use agent_room_room::SpawnRelay;

#[derive(Serialize, Deserialize)]
pub struct RelayJob {
    pub address: Address,
    pub agent: Registration,
    pub program: Program,
    pub folder: PathBuf,
    pub resume: Option<String>,
    pub run: Option<RunId>,
}

impl RelayJob {
    /// Leaves it where the server of the room with that key will look for it.
    pub fn file(&self, key: &str) -> Result<()> {
        let path = filed(key, &self.agent.handle())?;
        let mut file = tempfile::NamedTempFile::new_in(paths::folder(FOLDER)?)?;
        file.write_all(&serde_json::to_vec(self)?)?;
        file.persist(&path).map(drop).with_context(|| format!("cannot write {}", path.display()))
    }

    pub async fn run(self, instance: RelayId, mark: String, on_status_line: Box<dyn FnMut(&str)>) -> Result<()> {
        let Self { address, agent, program, folder, resume, run } = self;
        let (client, exe) = (address.reviving_client()?, spawn::exe()?);
        env::set_current_dir(&folder).with_context(|| format!("cannot work in {}", folder.display()))?;
        agent_room_relay::run(RelayConfig { client, agent, program, resume, run, instance, mark, exe, on_status_line })
            .await
    }
}

const FOLDER: &str = "headless";

fn filed(key: &str, handle: &Handle) -> Result<PathBuf> {
    Ok(paths::folder(FOLDER)?.join(format!("{key}-{}.json", ids::digest(handle, 16))))
}

/// The job of a relay that a server starts.
#[derive(Serialize, Deserialize)]
pub struct WorkerJob {
    pub key: String,
    pub summons: SpawnRelay,
}

/// The same for each relay that a member or a run has, so that one can clear up after another.
pub fn mark(key: &str, handle: &Handle, run: Option<RunId>) -> String {
    ids::digest(&format!("{key}\n{handle}\n{run:?}"), 16)
}

impl WorkerJob {
    pub fn mark(&self) -> String {
        mark(&self.key, &self.summons.handle, self.summons.run)
    }

    pub async fn run(self) -> Result<()> {
        let (mark, SpawnRelay { handle, instance, resume, run }) = (self.mark(), self.summons);
        let read = || anyhow::Ok(serde_json::from_slice(&fs::read(filed(&self.key, &handle)?)?)?);
        let job: RelayJob = read().with_context(|| format!("it is not known what @{handle} runs; /add it again"))?;
        RelayJob { resume, run, ..job }.run(instance, mark, Box::new(|_| ())).await
    }
}
