//! Reading CBOR that nobody vouches for, one head at a time. `deserializer.rs` drives this.

use crate::base::codec::refusal::{DEEPEST_FULL_HINT, LONGEST_DEEP_HINT, Refusal};
use cbor2::core::{Decoder, Header, simple};
use serde::de::{Error as _, Unexpected};
use std::io::Read;

/// How deep arrays, maps and variants may nest.
const DEEPEST_COMPOUND: usize = 256;
/// The same, also counting options and newtypes, which take no bytes.
const DEEPEST_NESTING: usize = 1024;

/// Text is read in steps, so that a claimed length reserves nothing.
const STEP: usize = 4096;

/// The start of an item. A length is `None` if a `Break` ends the item.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Head {
    Unsigned(u64),
    /// Stands for -1 - n.
    Negative(u64),
    Bytes(Option<usize>),
    Text(Option<usize>),
    Array(Option<usize>),
    Map(Option<usize>),
    Tag(u64),
    Bool(bool),
    Null,
    Float(f64),
    Break,
    /// In no file: text that the reader makes up.
    Name(&'static str),
}

/// An item without parts. An integer has the first kind that holds it.
pub(super) enum Leaf {
    Unsigned(u64),
    Signed(i64),
    WideUnsigned(u128),
    WideSigned(i128),
    Float(f64),
    Bool(bool),
    Null,
    Text(String),
    Bytes(Vec<u8>),
}

#[cold]
pub(super) fn malformed() -> Refusal {
    Refusal::custom("it is not the CBOR that was expected")
}

#[cold]
pub(super) fn surplus() -> Refusal {
    Refusal::custom("it holds more fields than the type does")
}

fn too_large() -> Refusal {
    Refusal::custom("integer too large")
}

impl Head {
    #[cold]
    pub(super) fn is_not(self, expected: &str) -> Refusal {
        let found = match self {
            Self::Unsigned(value) => Unexpected::Unsigned(value),
            Self::Negative(_) => Unexpected::Other("negative integer"),
            Self::Bytes(_) => Unexpected::Other("bytes"),
            Self::Text(_) | Self::Name(_) => Unexpected::Other("string"),
            Self::Array(_) => Unexpected::Seq,
            Self::Map(_) => Unexpected::Map,
            Self::Tag(_) => Unexpected::Other("tag"),
            Self::Bool(value) => Unexpected::Bool(value),
            Self::Null => Unexpected::Other("null"),
            Self::Float(value) => Unexpected::Float(value),
            Self::Break => Unexpected::Other("break"),
        };
        Refusal::invalid_type(found, &expected)
    }
}

/// Without its `std` feature, `cbor2` has a reader and an error of its own.
struct Input<'a>(&'a mut dyn Read);

impl cbor2::io::Read for Input<'_> {
    fn read_exact(&mut self, bytes: &mut [u8]) -> Result<(), cbor2::io::Error> {
        (self.0.read_exact(bytes)).map_err(|_| cbor2::io::ErrorKind::Other.into())
    }
}

pub(super) struct Reader<'a> {
    input: &'a mut dyn Read,
    /// Heads that come before the input, the next one last.
    pub(super) ahead: Vec<Head>,
    compounds: usize,
    depth: usize,
    /// A field's name comes just before its value.
    pub(super) latest_name: String,
}

impl<'a> Reader<'a> {
    pub(super) fn new(input: &'a mut dyn Read) -> Self {
        Self {
            input,
            ahead: Vec::new(),
            compounds: 0,
            depth: 0,
            latest_name: String::new(),
        }
    }

    fn fill(&mut self, bytes: &mut [u8]) -> Result<(), Refusal> {
        self.input.read_exact(bytes).map_err(|_| malformed())
    }

    pub(super) fn head(&mut self) -> Result<Head, Refusal> {
        if let Some(head) = self.ahead.pop() {
            return Ok(head);
        }
        let header = Decoder::from(Input(self.input)).pull();
        Ok(match header.map_err(|_| malformed())? {
            Header::Positive(number) => Head::Unsigned(number),
            Header::Negative(number) => Head::Negative(number),
            Header::Bytes(len) => Head::Bytes(len),
            Header::Text(len) => Head::Text(len),
            Header::Array(len) => Head::Array(len),
            Header::Map(len) => Head::Map(len),
            Header::Tag(tag) => Head::Tag(tag),
            Header::Float(value) => Head::Float(value),
            Header::Break => Head::Break,
            Header::Simple(simple::FALSE) => Head::Bool(false),
            Header::Simple(simple::TRUE) => Head::Bool(true),
            Header::Simple(simple::NULL | simple::UNDEFINED) => Head::Null,
            Header::Simple(_) => return Err(malformed()),
        })
    }

    pub(super) fn peek(&mut self) -> Result<Head, Refusal> {
        self.head().inspect(|head| self.ahead.push(*head))
    }

    /// Takes the next head if it is `head`.
    pub(super) fn eat(&mut self, head: Head) -> Result<bool, Refusal> {
        Ok(self.peek()? == head && self.ahead.pop().is_some())
    }

    /// A type that asks for something in particular does not see tags.
    pub(super) fn untagged(&mut self) -> Result<Head, Refusal> {
        loop {
            match self.head()? {
                Head::Tag(_) => {}
                head => return Ok(head),
            }
        }
    }

    /// The rest of a text or of bytes.
    pub(super) fn body(&mut self, head: Head) -> Result<Vec<u8>, Refusal> {
        let mut bytes = Vec::new();
        match head {
            Head::Name(name) => bytes.extend_from_slice(name.as_bytes()),
            Head::Bytes(Some(len)) | Head::Text(Some(len)) => self.append(len, &mut bytes)?,
            _ => loop {
                match (head, self.head()?) {
                    (_, Head::Break) => break,
                    (Head::Bytes(_), Head::Bytes(Some(len)))
                    | (Head::Text(_), Head::Text(Some(len))) => self.append(len, &mut bytes)?,
                    _ => return Err(malformed()),
                }
            },
        }
        Ok(bytes)
    }

    fn append(&mut self, mut len: usize, bytes: &mut Vec<u8>) -> Result<(), Refusal> {
        while len > 0 {
            let (start, step) = (bytes.len(), len.min(STEP));
            bytes.resize(start + step, 0);
            self.fill(&mut bytes[start..])?;
            len -= step;
        }
        Ok(())
    }

    pub(super) fn text(&mut self) -> Result<String, Refusal> {
        let head = self.untagged()?;
        let (Head::Text(_) | Head::Name(_)) = head else {
            return Err(head.is_not("string"));
        };
        let text = String::from_utf8(self.body(head)?).map_err(|_| malformed())?;
        if text.len() <= STEP {
            self.latest_name.clone_from(&text);
        }
        Ok(text)
    }

    /// Whether an integer is negative, and its `n`. Tags 2 and 3 mark one that is given as bytes.
    fn integer(&mut self) -> Result<(bool, u128), Refusal> {
        loop {
            return match self.head()? {
                Head::Unsigned(n) => Ok((false, n.into())),
                Head::Negative(n) => Ok((true, n.into())),
                Head::Tag(tag @ (2 | 3)) => {
                    let head @ Head::Bytes(_) = self.head()? else {
                        return Err(malformed());
                    };
                    let mut n = 0_u128;
                    for byte in self.body(head)? {
                        n = n.checked_mul(256).ok_or_else(too_large)? | u128::from(byte);
                    }
                    Ok((tag == 3, n))
                }
                Head::Tag(_) => continue,
                head => Err(head.is_not("integer")),
            };
        }
    }

    pub(super) fn u128(&mut self) -> Result<u128, Refusal> {
        match self.integer()? {
            (false, n) => Ok(n),
            (true, _) => Err(Refusal::custom("unexpected negative integer")),
        }
    }

    pub(super) fn i128(&mut self) -> Result<i128, Refusal> {
        let (is_negative, n) = self.integer()?;
        let n = i128::try_from(n).map_err(|_| too_large())?;
        Ok(if is_negative { !n } else { n })
    }

    pub(super) fn u64(&mut self) -> Result<u64, Refusal> {
        self.u128()?.try_into().map_err(|_| too_large())
    }

    pub(super) fn i64(&mut self) -> Result<i64, Refusal> {
        self.i128()?.try_into().map_err(|_| too_large())
    }

    pub(super) fn f64(&mut self) -> Result<f64, Refusal> {
        match self.untagged()? {
            Head::Float(value) => Ok(value),
            head => Err(head.is_not("float")),
        }
    }

    pub(super) fn bool(&mut self) -> Result<bool, Refusal> {
        match self.untagged()? {
            Head::Bool(value) => Ok(value),
            head => Err(head.is_not("bool")),
        }
    }

    pub(super) fn char(&mut self) -> Result<char, Refusal> {
        self.text()?
            .parse()
            .map_err(|_| Head::Text(None).is_not("char"))
    }

    pub(super) fn unit(&mut self) -> Result<(), Refusal> {
        match self.untagged()? {
            Head::Null => Ok(()),
            head => Err(head.is_not("unit")),
        }
    }

    /// Reads the next item, if it has no parts.
    pub(super) fn leaf(&mut self) -> Result<Option<Leaf>, Refusal> {
        let head = self.head()?;
        let is_wide =
            matches!(head, Head::Tag(2 | 3)) && matches!(self.peek()?, Head::Bytes(Some(..=16)));
        if let Head::Bytes(_) = head {
            return Ok(Some(Leaf::Bytes(self.body(head)?)));
        }
        self.ahead.push(head);
        Ok(Some(match head {
            Head::Unsigned(_) => Leaf::Unsigned(self.u64()?),
            Head::Negative(n) if i64::try_from(n).is_ok() => Leaf::Signed(self.i64()?),
            Head::Negative(_) => Leaf::WideSigned(self.i128()?),
            Head::Tag(2) if is_wide => Leaf::WideUnsigned(self.u128()?),
            Head::Tag(3) if is_wide => Leaf::WideSigned(self.i128()?),
            Head::Float(_) => Leaf::Float(self.f64()?),
            Head::Bool(_) => Leaf::Bool(self.bool()?),
            Head::Null => self.unit().map(|()| Leaf::Null)?,
            Head::Text(_) | Head::Name(_) => Leaf::Text(self.text()?),
            _ => return Ok(None),
        }))
    }

    /// Counts a level of nesting. [`leave`](Self::leave) ends it.
    pub(super) fn enter(&mut self, is_compound: bool) -> Result<(), Refusal> {
        self.depth += 1;
        self.compounds += usize::from(is_compound);
        if self.depth > DEEPEST_NESTING || self.compounds > DEEPEST_COMPOUND {
            return Err(Refusal::custom("it is nested too deeply"));
        }
        Ok(())
    }

    pub(super) fn leave(&mut self, is_compound: bool) {
        self.depth -= 1;
        self.compounds -= usize::from(is_compound);
    }

    /// Begins an array. Bytes count as an array of integers.
    pub(super) fn array(&mut self) -> Result<Items<'_, 'a>, Refusal> {
        let left = match self.untagged()? {
            Head::Array(len) => len,
            head @ Head::Bytes(_) => {
                let bytes = self.body(head)?;
                for &byte in bytes.iter().rev() {
                    self.ahead.push(Head::Unsigned(byte.into()));
                }
                Some(bytes.len())
            }
            head => return Err(head.is_not("array")),
        };
        self.enter(true).map(|()| Items { reader: self, left })
    }

    pub(super) fn map(&mut self) -> Result<Items<'_, 'a>, Refusal> {
        match self.untagged()? {
            Head::Map(left) => self.enter(true).map(|()| Items { reader: self, left }),
            head => Err(head.is_not("map")),
        }
    }

    /// Begins a variant, whose name comes next. Returns whether contents follow the name.
    ///
    /// CBOR crates for serde agree to show a tag as an enum named `@@TAG@@`.
    pub(super) fn variant(&mut self, name: &str) -> Result<bool, Refusal> {
        self.enter(true)?;
        if name == "@@TAG@@" {
            match self.head()? {
                Head::Tag(tag) => self.ahead.extend_from_slice(&[
                    Head::Unsigned(tag),
                    Head::Array(Some(2)),
                    Head::Name("@@TAGGED@@"),
                ]),
                head => self
                    .ahead
                    .extend_from_slice(&[head, Head::Name("@@UNTAGGED@@")]),
            }
            return Ok(true);
        }
        match self.untagged()? {
            Head::Map(Some(1)) => Ok(true),
            head @ Head::Text(_) => {
                self.ahead.push(head);
                Ok(false)
            }
            head => Err(head.is_not("enum")),
        }
    }
}

/// What is yet to be read of an array or a map.
pub(super) struct Items<'r, 'a> {
    pub(super) reader: &'r mut Reader<'a>,
    left: Option<usize>,
}

impl Items<'_, '_> {
    /// Moves to the next item or key, if there is one.
    pub(super) fn advance(&mut self) -> Result<bool, Refusal> {
        if self.left == Some(0) {
            return Ok(false);
        }
        if self.reader.eat(Head::Break)? {
            return if self.left.replace(0).is_none() {
                Ok(false)
            } else {
                Err(malformed())
            };
        }
        self.left = self.left.map(|left| left - 1);
        Ok(true)
    }

    /// How many items are worth reserving room for.
    pub(super) fn hint(&self) -> Option<usize> {
        let is_deep = self.reader.depth > DEEPEST_FULL_HINT;
        self.left.map(|left| {
            if is_deep {
                left.min(LONGEST_DEEP_HINT)
            } else {
                left
            }
        })
    }

    /// Checks that all was taken.
    pub(super) fn close(&mut self) -> Result<(), Refusal> {
        self.reader.leave(true);
        if self.advance()? {
            Err(surplus())
        } else {
            Ok(())
        }
    }
}
