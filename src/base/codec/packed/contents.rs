//! Walking the parts, items or entries of a compound value.

use super::read::{BYTE, Form, KEY, Reader, malformed, surplus};
use super::shape::{COMPOUND, Token};
use crate::base::codec::refusal::{DEEPEST_FULL_HINT, LONGEST_DEEP_HINT, Refusal};

/// How the next of some [`Contents`] is found.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Next {
    /// A slot says whether there is another element or field.
    Part,
    /// `left` says how many items there are.
    Counted,
    /// As `Counted`, but the items are plain bytes.
    Byte,
    /// A byte says whether there is another item.
    Flagged,
    /// The only entry is the variant whose name is in `Reader::key`.
    Variant,
    Nothing,
}

/// What is yet to be read of a compound value. One type serves for all kinds, so that a visitor is
/// compiled once.
pub(super) struct Contents<'r, 'de> {
    pub(super) reader: &'r mut Reader<'de>,
    next: Next,
    left: usize,
    /// Of the next part, item or key, and of a value that goes with a key.
    slots: [u32; 2],
    is_value_due: bool,
}

impl<'r, 'de> Contents<'r, 'de> {
    /// Begins a tuple or a struct.
    #[inline(always)]
    pub(super) fn of_parts(reader: &'r mut Reader<'de>, form: &Form<'de>) -> Result<Self, Refusal> {
        reader.enter(COMPOUND)?;
        Ok(Self {
            reader,
            next: Next::Part,
            left: 0,
            slots: form.links,
            is_value_due: false,
        })
    }

    /// Begins any form that has contents, or bytes as a list.
    pub(super) fn of(reader: &'r mut Reader<'de>, form: &Form<'de>) -> Result<Self, Refusal> {
        let (next, left, slots) = match form.token {
            Token::Tuple | Token::Struct => (Next::Part, 0, form.links),
            Token::List | Token::Map => (Next::Counted, reader.input.number()?, form.links),
            Token::Bytes => (Next::Byte, reader.input.number()?, form.links),
            Token::OpenList | Token::OpenMap => (Next::Flagged, 0, form.links),
            Token::Variant => (Next::Variant, 0, [0, form.links[0]]),
            _ => return Err(malformed()),
        };
        if next == Next::Byte && left > reader.input.len() {
            return Err(malformed());
        }
        reader.key = form.name;
        reader.enter(COMPOUND)?;
        Ok(Self {
            reader,
            next,
            left,
            slots,
            is_value_due: false,
        })
    }

    /// The form of the next element or item.
    #[inline(always)]
    pub(super) fn item(&mut self) -> Result<Option<&'de Form<'de>>, Refusal> {
        let slot = if self.next == Next::Part {
            match self.part(Token::Element)? {
                Some(element) => element.links[0],
                None => return Ok(None),
            }
        } else if self.next == Next::Counted && self.left > 0 {
            self.left -= 1;
            self.slots[0]
        } else {
            return self.apart(|contents| contents.other_item());
        };
        self.reader.form(slot).map(Some)
    }

    /// The form of the next key. [`value`](Self::value) must follow.
    #[inline(always)]
    pub(super) fn key(&mut self) -> Result<Option<&'de Form<'de>>, Refusal> {
        if self.next != Next::Part || self.is_value_due {
            return self.apart(|contents| contents.other_key());
        }
        let Some(field) = self.part(Token::Field)? else {
            return Ok(None);
        };
        (self.reader.key, self.slots[1], self.is_value_due) = (field.name, field.links[0], true);
        Ok(Some(KEY))
    }

    #[inline(always)]
    pub(super) fn value(&mut self) -> Result<&'de Form<'de>, Refusal> {
        if !std::mem::take(&mut self.is_value_due) {
            return Err(malformed());
        }
        self.reader.form(self.slots[1])
    }

    #[inline(always)]
    fn part(&mut self, token: Token) -> Result<Option<&'de Form<'de>>, Refusal> {
        let form = self.reader.form(self.slots[0])?;
        if form.token == token {
            self.slots[0] = form.links[1];
            Ok(Some(form))
        } else if form.token == Token::End {
            self.next = Next::Nothing;
            Ok(None)
        } else {
            Err(malformed())
        }
    }

    #[inline(never)]
    fn other_item(&mut self) -> Result<Option<&'de Form<'de>>, Refusal> {
        match self.next {
            Next::Byte if self.left > 0 => {
                self.left -= 1;
                Ok(Some(BYTE))
            }
            Next::Flagged if self.reader.input.flag()? => self.reader.form(self.slots[0]).map(Some),
            Next::Variant => {
                self.next = Next::Nothing;
                Ok(Some(KEY))
            }
            _ => {
                self.next = Next::Nothing;
                Ok(None)
            }
        }
    }

    #[inline(never)]
    fn other_key(&mut self) -> Result<Option<&'de Form<'de>>, Refusal> {
        if self.is_value_due {
            return Err(surplus());
        }
        let key = self.item()?;
        self.is_value_due = key.is_some();
        Ok(key)
    }

    /// How many items are worth reserving room for.
    pub(super) fn hint(&self) -> Option<usize> {
        let most = if self.reader.stack <= DEEPEST_FULL_HINT as u32 * COMPOUND {
            self.reader.input.len()
        } else {
            LONGEST_DEEP_HINT
        };
        matches!(self.next, Next::Counted | Next::Byte).then(|| self.left.min(most))
    }

    /// Checks that all was taken.
    #[inline(always)]
    pub(super) fn close(&mut self) -> Result<(), Refusal> {
        self.reader.leave(COMPOUND);
        if self.next == Next::Nothing && !self.is_value_due {
            return Ok(());
        }
        if self.next == Next::Part && !self.is_value_due {
            let has_ended = self.reader.form(self.slots[0])?.token == Token::End;
            return if has_ended { Ok(()) } else { Err(surplus()) };
        }
        self.apart(|contents| contents.check_ended())
    }

    #[inline(never)]
    fn check_ended(&mut self) -> Result<(), Refusal> {
        if self.is_value_due || self.left > 0 || self.other_item()?.is_some() {
            Err(surplus())
        } else {
            Ok(())
        }
    }

    /// Takes a slow path on a copy. Lending out `self` would keep it out of registers on the quick ones.
    #[inline(always)]
    fn apart<R>(&mut self, slow: fn(&mut Contents<'_, 'de>) -> R) -> R {
        let mut copy = Contents {
            reader: &mut *self.reader,
            ..*self
        };
        let result = slow(&mut copy);
        (self.next, self.left, self.slots, self.is_value_due) =
            (copy.next, copy.left, copy.slots, copy.is_value_due);
        result
    }
}
