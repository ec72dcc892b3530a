//! A checkpoint without its lengths and checksums, which almost any mutation would break.

use xxhash_rust::xxh3::xxh3_64_with_seed;

const HEADER: &[u8] = b"\x89WEFT\r\n\x1a\x01\0\0\0";
const FULL_FRAME: usize = 65_536;

/// Ends a record. No CBOR item begins with it, and no text holds it.
const END: u8 = 0xfe;
/// Comes before an `END` or an `ESCAPE` that belongs to a record.
const ESCAPE: u8 = 0xfd;

/// The records of a genuine checkpoint.
pub fn unseal(file: &[u8]) -> Vec<u8> {
    let (mut rest, mut input) = (&file[HEADER.len() + 8..], Vec::new());
    while let Some((len, frame)) = rest.split_first_chunk() {
        let len = u32::from_le_bytes(*len) as usize;
        for &byte in &frame[..len] {
            input.extend(matches!(byte, END | ESCAPE).then_some(ESCAPE));
            input.push(byte);
        }
        input.extend((len < FULL_FRAME).then_some(END));
        rest = &frame[len + 8..];
    }
    input
}

/// A file with these records and correct checksums. An input that begins like a file is one already.
pub fn seal(input: &[u8]) -> Vec<u8> {
    if input.starts_with(&HEADER[..2]) {
        return input.to_vec();
    }
    let mut checksum = xxh3_64_with_seed(HEADER, 0);
    let mut file = [HEADER, &checksum.to_le_bytes()].concat();
    let (mut bytes, mut frame) = (input.iter().copied(), Vec::new());
    while let Some(byte) = bytes.next() {
        match byte {
            END => {}
            ESCAPE => frame.extend(bytes.next()),
            _ => frame.push(byte),
        }
        if byte == END || frame.len() == FULL_FRAME {
            checksum = xxh3_64_with_seed(&frame, checksum);
            file.extend((frame.len() as u32).to_le_bytes());
            file.append(&mut frame);
            file.extend(checksum.to_le_bytes());
        }
    }
    file
}
