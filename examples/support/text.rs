//! Reading a text file in the encodings that users save it in.

use std::path::Path;

/// The text of a file in UTF-8, or in UTF-16 with a byte-order mark, and whether some bytes were no text.
pub fn read_text(path: &Path) -> Result<(String, bool), String> {
    let bytes =
        std::fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let (text, _, has_bad_bytes) = encoding_rs::UTF_8.decode(&bytes);
    Ok((text.into_owned(), has_bad_bytes))
}
