//! The outer layer of a checkpoint: a header, and then a stream of bytes in checksummed frames.
//!
//! A frame is checked before any of it is decoded, so damaged bytes never reach a `Deserialize`.

use super::file::io_error;
use super::records::Sink;
use crate::error::Error;
use std::io::{self, ErrorKind, Read, Write};
use xxhash_rust::xxh3::xxh3_64_with_seed;

const MAGIC: [u8; 8] = *b"\x89WEFT\r\n\x1a";
const VERSION: u32 = 1;
const LONGEST_FRAME: usize = 1 << 16;

fn header(version: u32) -> [u8; 12] {
    let mut bytes = [0; 12];
    bytes[..8].copy_from_slice(&MAGIC);
    bytes[8..].copy_from_slice(&version.to_le_bytes());
    bytes
}

pub(super) struct FrameWriter<'a> {
    output: &'a mut dyn Write,
    frame: Vec<u8>,
    /// Seeds the next checksum, so that frames cannot be dropped, repeated or reordered unnoticed.
    checksum: u64,
}

impl<'a> FrameWriter<'a> {
    pub(super) fn start(output: &'a mut dyn Write) -> Result<Self, Error> {
        let checksum = xxh3_64_with_seed(&header(VERSION), 0);
        output
            .write_all(&header(VERSION))
            .and_then(|()| output.write_all(&checksum.to_le_bytes()))
            .map_err(io_error)?;
        Ok(Self {
            output,
            frame: Vec::with_capacity(LONGEST_FRAME),
            checksum,
        })
    }

    /// An empty frame marks the end.
    pub(super) fn finish(mut self) -> Result<(), Error> {
        let rest = if self.frame.is_empty() {
            Ok(())
        } else {
            self.write_frame()
        };
        rest.and_then(|()| self.write_frame())
            .and_then(|()| self.output.flush())
            .map_err(io_error)
    }

    fn write_frame(&mut self) -> io::Result<()> {
        self.checksum = xxh3_64_with_seed(&self.frame, self.checksum);
        self.output
            .write_all(&(self.frame.len() as u32).to_le_bytes())?;
        self.output.write_all(&self.frame)?;
        self.frame.clear();
        self.output.write_all(&self.checksum.to_le_bytes())
    }
}

impl Write for FrameWriter<'_> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.frame.len() == LONGEST_FRAME {
            self.write_frame()?;
        }
        let count = bytes.len().min(LONGEST_FRAME - self.frame.len());
        self.frame.extend_from_slice(&bytes[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Sink for FrameWriter<'_> {
    fn record(&mut self, item: &str, value: &dyn erased_serde::Serialize) -> Result<(), Error> {
        ciborium::into_writer(value, self).map_err(|error| match error {
            ciborium::ser::Error::Io(error) => io_error(error),
            ciborium::ser::Error::Value(reason) => Error::Serialization {
                item: item.to_owned(),
                reason,
            },
        })
    }
}

pub(super) fn corrupt(reason: impl Into<String>) -> Error {
    Error::CorruptCheckpoint {
        reason: reason.into(),
    }
}

pub(super) struct FrameReader<'a> {
    input: Input<'a>,
    frame: Vec<u8>,
    used: usize,
    checksum: u64,
    has_ended: bool,
    /// How much of the stream has been read.
    pub(super) consumed: u64,
    /// The real cause, when `Read` has had to report it as an `io::Error`.
    pub(super) failure: Option<Error>,
}

struct Input<'a> {
    reader: &'a mut dyn Read,
    offset: u64,
}

impl Input<'_> {
    fn fill(&mut self, bytes: &mut [u8]) -> Result<(), Error> {
        self.offset += bytes.len() as u64;
        self.reader
            .read_exact(bytes)
            .map_err(|error| match error.kind() {
                ErrorKind::UnexpectedEof => {
                    corrupt(format!("it is truncated before byte {}", self.offset))
                }
                _ => io_error(error),
            })
    }

    fn take<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let mut bytes = [0; N];
        self.fill(&mut bytes).map(|()| bytes)
    }
}

impl<'a> FrameReader<'a> {
    pub(super) fn start(reader: &'a mut dyn Read) -> Result<Self, Error> {
        let mut input = Input { reader, offset: 0 };
        if input.take()? != MAGIC {
            return Err(corrupt(
                "it does not begin with the magic number, so it is probably another kind of file",
            ));
        }
        let (version, checksum) = (
            u32::from_le_bytes(input.take()?),
            u64::from_le_bytes(input.take()?),
        );
        // A version above ours is named as such even if a later format checks its header differently.
        if version > VERSION {
            return Err(Error::NewerCheckpoint {
                version,
                newest_known: VERSION,
            });
        }
        if version == 0 || checksum != xxh3_64_with_seed(&header(version), 0) {
            return Err(corrupt("the header's checksum is wrong"));
        }
        Ok(Self {
            input,
            frame: Vec::new(),
            used: 0,
            checksum,
            has_ended: false,
            consumed: 0,
            failure: None,
        })
    }

    fn next_frame(&mut self) -> Result<(), Error> {
        let start = self.input.offset;
        let len = u32::from_le_bytes(self.input.take()?) as usize;
        if len > LONGEST_FRAME {
            return Err(corrupt(format!(
                "the frame at byte {start} has an impossible length"
            )));
        }
        self.frame.resize(len, 0);
        // Nothing may be read from it unless it passes.
        self.used = len;
        self.input.fill(&mut self.frame)?;
        self.checksum = xxh3_64_with_seed(&self.frame, self.checksum);
        if u64::from_le_bytes(self.input.take()?) != self.checksum {
            return Err(corrupt(format!(
                "the checksum of the frame at byte {start} is wrong"
            )));
        }
        (self.used, self.has_ended) = (0, len == 0);
        Ok(())
    }

    /// Checks that the stream, and then the input, ends here.
    pub(super) fn finish(mut self) -> Result<(), Error> {
        if self.used == self.frame.len() && !self.has_ended {
            self.next_frame()?;
        }
        let trailing =
            io::copy(&mut self.input.reader.take(1), &mut io::sink()).map_err(io_error)?;
        if !self.has_ended || trailing > 0 {
            return Err(corrupt("there are bytes after its end"));
        }
        Ok(())
    }
}

impl Read for FrameReader<'_> {
    #[inline]
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.used == self.frame.len() && !bytes.is_empty() {
            let next = if self.has_ended {
                Err(corrupt("it ends in the middle of a record"))
            } else {
                self.next_frame()
            };
            if let Err(failure) = next {
                self.failure.get_or_insert(failure);
                return Err(ErrorKind::InvalidData.into());
            }
        }
        let count = (&self.frame[self.used..]).read(bytes)?;
        self.used += count;
        self.consumed += count as u64;
        Ok(count)
    }
}
