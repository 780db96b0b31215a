//! Reading the contents of many stored files through one git process, with none of them whole in memory.

use std::io::{self, BufRead, Read, Write};

use crate::git::command::{Git, Running};

pub struct BlobReader(Running);

impl BlobReader {
    pub fn start(git: &Git) -> anyhow::Result<Self> {
        git.start(&["cat-file", "--batch"]).map(Self)
    }

    pub fn copy(&mut self, id: &str, to: &mut impl Write) -> io::Result<()> {
        self.read(id, |blob| io::copy(blob, to).map(drop))
    }

    /// Whether `other` gives exactly the blob's bytes.
    pub fn equals(&mut self, id: &str, mut other: impl Read) -> io::Result<bool> {
        self.read(id, |blob| {
            let mut theirs = Vec::new();
            loop {
                let ours = blob.fill_buf()?;
                let length = ours.len();
                theirs.clear();
                // At the blob's end, one byte is asked for, which must not come.
                other.by_ref().take(length.max(1) as u64).read_to_end(&mut theirs)?;
                if ours != theirs || length == 0 {
                    return Ok(ours == theirs);
                }
                blob.consume(length);
            }
        })
    }

    /// Git answers each id with `ID blob SIZE`, the bytes and a line end.
    fn read<T>(&mut self, id: &str, consume: impl FnOnce(&mut dyn BufRead) -> io::Result<T>) -> io::Result<T> {
        let Running { child, output } = &mut self.0;
        child.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write_all(format!("{id}\n").as_bytes())?;
        let mut header = String::new();
        output.read_line(&mut header)?;
        let size = header.trim_end().split_once(" blob ").and_then(|(_, size)| size.parse().ok());
        let mut blob = output.take(size.ok_or_else(|| io::Error::other("its snapshot is missing or damaged"))?);
        let result = consume(&mut blob);
        io::copy(&mut blob, &mut io::sink())?;
        // If git has ended in the middle of the blob, this fails, and so no half of a file is ever used.
        output.read_exact(&mut [0])?;
        result
    }
}
