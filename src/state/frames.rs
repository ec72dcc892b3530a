//! The outer layer of a checkpoint: a header, and then records in checksummed frames.
//!
//! A frame shorter than the longest ends its record, and an empty record ends the checkpoint.
//! A frame is checked before any of it is decoded, so damaged bytes never reach a `Deserialize`.

use super::file::io_error;
use crate::base::error::Error;
use std::io::{self, ErrorKind, Read, Write};
use xxhash_rust::xxh3::xxh3_64_with_seed;

const MAGIC: [u8; 8] = *b"\x89WEFT\r\n\x1a";
const VERSION: u32 = 2;
const LONGEST_FRAME: usize = 1 << 16;

fn header(version: u32) -> [u8; 12] {
    let mut bytes = [0; 12];
    bytes[..8].copy_from_slice(&MAGIC);
    bytes[8..].copy_from_slice(&version.to_le_bytes());
    bytes
}

/// As a [`Write`], it streams one record, up to [`end_record`](Self::end_record).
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

    /// Of all the records so far.
    pub(super) fn checksum(&self) -> u64 {
        self.checksum
    }

    pub(super) fn finish(mut self) -> Result<(), Error> {
        self.end_record()
            .and_then(|()| self.output.flush())
            .map_err(io_error)
    }

    /// Writes a whole record.
    pub(super) fn record(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while let Some((frame, rest)) = bytes.split_at_checked(LONGEST_FRAME) {
            write_frame(self.output, &mut self.checksum, frame)?;
            bytes = rest;
        }
        write_frame(self.output, &mut self.checksum, bytes)
    }

    pub(super) fn end_record(&mut self) -> io::Result<()> {
        if self.frame.len() == LONGEST_FRAME {
            self.write_frame()?;
        }
        self.write_frame()
    }

    fn write_frame(&mut self) -> io::Result<()> {
        write_frame(self.output, &mut self.checksum, &self.frame)?;
        self.frame.clear();
        Ok(())
    }
}

fn write_frame(output: &mut dyn Write, checksum: &mut u64, frame: &[u8]) -> io::Result<()> {
    *checksum = xxh3_64_with_seed(frame, *checksum);
    output.write_all(&(frame.len() as u32).to_le_bytes())?;
    output.write_all(frame)?;
    output.write_all(&checksum.to_le_bytes())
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

pub(super) fn corrupt(reason: impl Into<String>) -> Error {
    Error::CorruptCheckpoint {
        reason: reason.into(),
    }
}

fn records_missing() -> Error {
    corrupt("its last records are missing")
}

/// As a [`Read`], it gives the current record.
pub(super) struct FrameReader<'a> {
    input: Input<'a>,
    version: u32,
    frame: Vec<u8>,
    used: usize,
    checksum: u64,
    /// Of the current record's frames so far.
    record_len: u64,
    /// The real cause, when `Read` has had to report it as an `io::Error`.
    failure: Option<Error>,
}

/// How one record was used.
pub(super) struct Decoded {
    pub(super) record_len: u64,
    pub(super) has_unread_bytes: bool,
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
            version,
            frame: Vec::new(),
            used: 0,
            checksum,
            record_len: 0,
            failure: None,
        })
    }

    /// Of all the records so far.
    pub(super) fn checksum(&self) -> u64 {
        self.checksum
    }

    pub(super) fn is_format_1(&self) -> bool {
        self.version == 1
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
        self.input.fill(&mut self.frame)?;
        self.checksum = xxh3_64_with_seed(&self.frame, self.checksum);
        if u64::from_le_bytes(self.input.take()?) != self.checksum {
            return Err(corrupt(format!(
                "the checksum of the frame at byte {start} is wrong"
            )));
        }
        self.used = 0;
        self.record_len += len as u64;
        Ok(())
    }

    /// Gives `decode` the next record, and moves to its end. After an error nothing more may be read.
    fn next_record(&mut self, decode: &mut dyn FnMut(&mut dyn Read)) -> Result<Decoded, Error> {
        self.record_len = 0;
        self.next_frame()?;
        decode(self);
        let unread = io::copy(self, &mut io::sink());
        self.failure.take().map_or(Ok(()), Err)?;
        Ok(Decoded {
            record_len: self.record_len,
            has_unread_bytes: unread.map_err(io_error)? > 0,
        })
    }

    /// Decodes a record that must be there.
    pub(super) fn decode(
        &mut self,
        decode: &mut dyn FnMut(&mut dyn Read),
    ) -> Result<Decoded, Error> {
        Some(self.next_record(decode)?)
            .filter(|decoded| decoded.record_len > 0)
            .ok_or_else(records_missing)
    }

    /// The next record, which is empty at the end of the checkpoint.
    pub(super) fn next_bytes(&mut self) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        loop {
            self.next_frame()?;
            // `unpack` pads a record with eight bytes.
            bytes.reserve(self.frame.len() + 8);
            bytes.extend_from_slice(&self.frame);
            if self.frame.len() < LONGEST_FRAME {
                return Ok(bytes);
            }
        }
    }

    /// A record that must be there.
    pub(super) fn bytes(&mut self) -> Result<Vec<u8>, Error> {
        Some(self.next_bytes()?)
            .filter(|bytes| !bytes.is_empty())
            .ok_or_else(records_missing)
    }

    /// Checks every frame and decodes nothing, in constant memory.
    pub(super) fn verify_all(input: &mut dyn Read) -> Result<(), Error> {
        let mut frames = FrameReader::start(input)?;
        while frames.next_record(&mut |_| ())?.record_len > 0 {}
        frames.check_input_ends()
    }

    pub(super) fn check_input_ends(self) -> Result<(), Error> {
        match io::copy(&mut self.input.reader.take(1), &mut io::sink()).map_err(io_error)? {
            0 => Ok(()),
            _ => Err(corrupt("there are bytes after its end")),
        }
    }
}

impl Read for FrameReader<'_> {
    #[inline]
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.used == LONGEST_FRAME && self.failure.is_none() {
            self.failure = self.next_frame().err();
        }
        if self.failure.is_some() {
            return Err(ErrorKind::InvalidData.into());
        }
        let count = (&self.frame[self.used..]).read(bytes)?;
        self.used += count;
        Ok(count)
    }
}
