//! The parts of every body that goes to another patch or rank.
//!
//! A number takes eight bytes, and a *field* is its length and then its bytes. No body outlives its run, so this may change.

const NUMBER: usize = size_of::<u64>();

pub(super) const MALFORMED: &str = "the bytes are malformed";

/// Why the driver's own bodies can always be read.
pub(super) const SENT_WHOLE: &str = "a rank sent it whole";

#[inline]
pub(super) fn put_number(bytes: &mut Vec<u8>, number: usize) {
    bytes.extend_from_slice(&(number as u64).to_le_bytes());
}

/// Appends a field with whatever `fill` appends.
#[inline]
pub(super) fn put_field(bytes: &mut Vec<u8>, fill: impl FnOnce(&mut Vec<u8>)) {
    put_number(bytes, 0);
    let start = bytes.len();
    fill(bytes);
    let length = (bytes.len() - start) as u64;
    bytes[start - NUMBER..start].copy_from_slice(&length.to_le_bytes());
}

#[inline]
pub(super) fn take_number(bytes: &mut &[u8]) -> Result<usize, &'static str> {
    let (number, rest) = bytes.split_first_chunk().ok_or(MALFORMED)?;
    *bytes = rest;
    usize::try_from(u64::from_le_bytes(*number)).map_err(|_| MALFORMED)
}

#[inline]
pub(super) fn take_field<'b>(bytes: &mut &'b [u8]) -> Result<&'b [u8], &'static str> {
    let length = take_number(bytes)?;
    bytes.split_off(..length).ok_or(MALFORMED)
}

/// The value of bytes that a rank has sent for a number of this size.
pub(super) fn sized<const N: usize>(bytes: &[u8]) -> [u8; N] {
    bytes.try_into().expect(SENT_WHOLE)
}
