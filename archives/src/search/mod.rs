//! Finding messages. Scanning is as fast as reading the file, so there is no index to build or to go stale.

mod hit;
mod in_archives;
mod in_transcript;
mod lines;
mod pattern;
mod phrase;
mod query;
mod run;

pub use hit::Hit;
pub use pattern::Pattern;
pub use query::Query;
pub use run::NewestHits;
