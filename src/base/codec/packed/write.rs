//! Gathering the bytes of a piece. `serializer.rs` drives this.

use super::learn::{Links, Shape};
use super::shape::{Token, padding, put_number};
use std::io::{self, Write};

/// A value with more data than this is streamed, and is tried in an abridged copy.
const LARGE: usize = 32 * 1024;
const LONGEST_ABRIDGED_TEXT: usize = 1024;

/// With more signatures than this, trying a whole piece is quicker than trying a row of each.
const MOST_SAMPLES: usize = 16;

/// The first rows usually show every form. So a first pass that must be repeated anyway ends here.
const EARLY_RESTART: usize = 64;

/// What becomes of the data in one pass over the values.
pub(super) enum Mode<'o> {
    /// It is kept, up to the row that takes the piece past this many bytes.
    Keep(usize),
    /// It is thrown away if it is large. The pass only learns the shape.
    Learn,
    /// It is kept, but long text is cut, and a list keeps only its first item and those with new forms.
    Abridge,
    Stream(&'o mut dyn Write),
}

/// A list that is being abridged.
struct Abridged {
    /// Where its length belongs, unless it is open.
    len_at: Option<usize>,
    /// Whether it is a tuple, which must keep every item.
    is_tuple: bool,
    kept: usize,
    /// The length of the data, the work and the signature after the last item that was kept.
    mark: (usize, u64, u64),
}

pub(super) struct Writer<'o> {
    pub(super) bytes: Vec<u8>,
    /// Where the piece begins in `bytes`.
    start: usize,
    shape: Shape,
    work: u64,
    mode: Mode<'o>,
    /// From this length of `bytes`, the end of an item needs more than the quick path.
    attend_at: usize,
    /// A row that ends beyond this length of `bytes` is the last.
    stop_after: usize,
    /// How many bytes have left `bytes`.
    pub(super) spilled: u64,
    io_error: Option<io::Error>,
    abridged: Vec<Abridged>,
    pub(super) rows: usize,
    has_restarted: bool,
    /// Each signature with the first row that had it, up to one more than [`MOST_SAMPLES`].
    samples: Vec<(u64, usize)>,
    latest_signature: Option<u64>,
    /// How many levels of nesting the rows are inside already.
    pub(super) outer_levels: u32,
    /// Whether any value so far has held an entity's id.
    pub(super) has_entity: bool,
}

impl<'o> Writer<'o> {
    /// A writer that appends to `bytes`.
    pub(super) fn new(bytes: Vec<u8>, outer_levels: u32) -> Self {
        Self {
            start: bytes.len(),
            bytes,
            shape: Shape::new(),
            work: 0,
            mode: Mode::Learn,
            attend_at: 0,
            stop_after: 0,
            spilled: 0,
            io_error: None,
            abridged: Vec::new(),
            rows: 0,
            has_restarted: false,
            samples: Vec::new(),
            latest_signature: None,
            outer_levels,
            has_entity: false,
        }
    }

    /// Forgets the data so far, and keeps the shape.
    pub(super) fn begin_pass(&mut self, mode: Mode<'o>) {
        self.bytes.truncate(self.start);
        (self.attend_at, self.stop_after) = match mode {
            Mode::Keep(limit) => (usize::MAX, self.start.saturating_add(limit)),
            Mode::Abridge => (0, usize::MAX),
            Mode::Learn | Mode::Stream(_) => (LARGE, usize::MAX),
        };
        if let Mode::Stream(_) = mode {
            self.bytes.extend_from_slice(&self.shape.encoded());
        }
        (self.mode, self.work, self.spilled, self.rows) = (mode, 0, 0, 0);
        (self.shape.is_data_stale, self.latest_signature) = (false, None);
        self.samples.clear();
        self.abridged.clear();
        self.shape.end_row();
    }

    /// Whether the pass must be repeated, now that the shape is known.
    pub(super) fn is_stale(&self) -> bool {
        self.shape.is_data_stale
    }

    /// Prepares to repeat a pass over `len` rows, and returns how many of them may fit.
    pub(super) fn restart(&mut self, len: usize) -> usize {
        let is_first = !std::mem::replace(&mut self.has_restarted, true);
        if is_first && self.rows == EARLY_RESTART + 1 {
            len
        } else {
            self.rows
        }
    }

    pub(super) fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The first row of each signature, unless there are too many.
    pub(super) fn samples(&self) -> Option<impl Iterator<Item = usize>> {
        (self.samples.len() <= MOST_SAMPLES).then(|| self.samples.iter().map(|sample| sample.1))
    }

    /// Makes a piece of the data that was kept, and returns the length of its shape.
    pub(super) fn finish(&mut self) -> usize {
        let shape = self.shape.encoded();
        insert(&mut self.bytes, self.start, &shape);
        let zeros = padding(self.work, self.piece().len() as u64);
        self.bytes.resize(self.bytes.len() + zeros as usize, 0);
        shape.len()
    }

    /// How much data the pass has kept so far, and the work of reading it.
    pub(super) fn progress(&self) -> (usize, u64) {
        (self.piece().len(), self.work)
    }

    pub(super) fn piece(&self) -> &[u8] {
        &self.bytes[self.start..]
    }

    pub(super) fn finish_stream(&mut self) -> io::Result<()> {
        self.spill(&[]);
        while let zeros @ 1.. = padding(self.work, self.spilled) {
            self.spill(&[0; 1024][..zeros.min(1024) as usize]);
        }
        self.io_error.take().map_or(Ok(()), Err)
    }

    /// Records that the value in `slot` has this form. `owner` is as for [`Shape::find`].
    #[inline(always)]
    pub(super) fn form(
        &mut self,
        slot: u32,
        token: Token,
        name: &'static str,
        owner: &'static str,
    ) -> Links {
        self.work += token.work(name);
        match self.shape.sole(slot, token, name) {
            Some(links) => links,
            None => self.choose(slot, token, name, owner),
        }
    }

    #[cold]
    #[inline(never)]
    fn choose(
        &mut self,
        slot: u32,
        token: Token,
        name: &'static str,
        owner: &'static str,
    ) -> Links {
        let size = self.shape.size;
        let (links, choice) = self.shape.find(slot, token, name, owner);
        self.stop_after = self.stop_after.saturating_sub(self.shape.size - size);
        if let Some(index) = choice {
            put_number(&mut self.bytes, index);
            if self.rows == EARLY_RESTART && self.shape.is_data_stale && !self.has_restarted {
                self.stop_after = 0;
            }
        }
        // A tree can be large without having a list.
        if self.bytes.len() >= LARGE && self.spills() {
            self.spill(&[]);
        }
        links
    }

    pub(super) fn put_text(&mut self, text: &str) {
        let len = match self.mode {
            Mode::Abridge => text.floor_char_boundary(LONGEST_ABRIDGED_TEXT),
            _ => text.len(),
        };
        self.put_bytes(&text.as_bytes()[..len]);
    }

    pub(super) fn put_bytes(&mut self, mut bytes: &[u8]) {
        if let Mode::Abridge = self.mode {
            bytes = &bytes[..bytes.len().min(LONGEST_ABRIDGED_TEXT)];
        }
        put_number(&mut self.bytes, bytes.len());
        if self.spills() && self.bytes.len() + bytes.len() >= LARGE {
            self.spill(bytes);
        } else {
            self.bytes.extend_from_slice(bytes);
        }
    }

    /// Begins a list or a map, which is open if it has no length.
    pub(super) fn begin_items(&mut self, item_slot: u32, len: Option<usize>, is_tuple: bool) {
        if len.is_some_and(|len| len > 0) {
            self.shape.note_items(item_slot);
        }
        if let Mode::Abridge = self.mode {
            let (len_at, mark) = (len.map(|_| self.bytes.len()), self.mark());
            self.abridged.push(Abridged {
                len_at,
                is_tuple,
                kept: 0,
                mark,
            });
        } else if let Some(len) = len {
            put_number(&mut self.bytes, len);
        }
    }

    pub(super) fn begin_open_item(&mut self, item_slot: u32) {
        self.shape.note_items(item_slot);
        self.bytes.push(1);
    }

    /// Ends a list's item or a map's entry.
    #[inline(always)]
    pub(super) fn end_item(&mut self) {
        if self.bytes.len() >= self.attend_at {
            self.abridge_or_spill();
        }
    }

    #[cold]
    fn abridge_or_spill(&mut self) {
        let mark = self.mark();
        match self.abridged.last_mut() {
            Some(list) if list.is_tuple || list.kept == 0 || list.mark.2 != mark.2 => {
                (list.kept, list.mark) = (list.kept + 1, mark)
            }
            Some(list) => {
                self.bytes.truncate(list.mark.0);
                self.work = list.mark.1;
            }
            None => self.spill(&[]),
        }
    }

    pub(super) fn end_items(&mut self, is_open: bool) {
        if is_open {
            self.bytes.push(0);
        }
        if let Some(Abridged {
            len_at: Some(at),
            kept,
            ..
        }) = self.abridged.pop()
        {
            let mut len = Vec::new();
            put_number(&mut len, kept);
            insert(&mut self.bytes, at, &len);
        }
    }

    /// Returns whether the piece has room for another row.
    #[inline(always)]
    pub(super) fn end_row(&mut self) -> bool {
        let signature = self.shape.end_row();
        if self.latest_signature != Some(signature) {
            self.sample(signature);
        }
        self.rows += 1;
        self.bytes.len() <= self.stop_after
    }

    #[cold]
    fn sample(&mut self, signature: u64) {
        self.latest_signature = Some(signature);
        if self.samples.len() <= MOST_SAMPLES
            && self.samples.iter().all(|sample| sample.0 != signature)
        {
            self.samples.push((signature, self.rows));
        }
    }

    fn mark(&self) -> (usize, u64, u64) {
        (self.bytes.len(), self.work, self.shape.signature)
    }

    fn spills(&self) -> bool {
        matches!(self.mode, Mode::Learn | Mode::Stream(_))
    }

    /// Passes on what has gathered, and then `more`. A failure is reported when the pass ends.
    fn spill(&mut self, more: &[u8]) {
        if let (Mode::Stream(out), None) = (&mut self.mode, &self.io_error) {
            self.io_error = out
                .write_all(&self.bytes)
                .and_then(|()| out.write_all(more))
                .err();
        }
        self.spilled += (self.bytes.len() + more.len()) as u64;
        self.bytes.clear();
    }
}

fn insert(bytes: &mut Vec<u8>, at: usize, new: &[u8]) {
    let end = bytes.len();
    bytes.extend_from_slice(new);
    bytes.copy_within(at..end, at + new.len());
    bytes[at..at + new.len()].copy_from_slice(new);
}
