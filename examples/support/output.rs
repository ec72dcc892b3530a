//! The files that a run writes at its end.

use super::{Failure, IS_SILENT, paths};
use std::fs::File;
use std::io::{self, Write, stdout};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;

/// A file that is written after the run, but whose path is tried before it. Only the first rank touches it.
pub struct OutputFile(pub(super) PathBuf);

impl OutputFile {
    /// Tries whether the file can be written, and leaves it as it was, or absent, until [`Self::write`].
    pub fn reserve(path: &Path) -> Result<Self, Failure> {
        let file = Self(path.to_owned());
        if IS_SILENT.load(Relaxed) {
            return Ok(file);
        }
        let is_new = !path.exists();
        let opened = File::options().append(true).create(true).open(path);
        opened.map_err(|error| file.blame(&error))?;
        if is_new {
            // The path may be a symbolic link, which must stay.
            let removed = path.canonicalize().and_then(std::fs::remove_file);
            removed.map_err(|error| file.blame(&error))?;
        }
        Ok(file)
    }

    pub fn write(&self, contents: &[u8]) -> Result<(), Failure> {
        if IS_SILENT.load(Relaxed) {
            return Ok(());
        }
        // If standard output leads to a file, opening it again would erase what it has been given.
        let written = if paths::names_standard_output(&self.0) {
            stdout().write_all(contents)
        } else {
            std::fs::write(&self.0, contents)
        };
        written.map_err(|error| self.blame(&error))
    }

    /// `pixels` is whole rows of red, green and blue, from the top.
    pub fn write_png(&self, width: usize, pixels: &[[u8; 3]]) -> Result<(), Failure> {
        let mut bytes = Vec::new();
        let height = pixels.len() / width;
        let mut encoder = png::Encoder::new(&mut bytes, width.try_into()?, height.try_into()?);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(pixels.as_flattened())?;
        writer.finish()?;
        self.write(&bytes)
    }

    fn blame(&self, error: &io::Error) -> Failure {
        format!("cannot write {}: {error}", self.0.display()).into()
    }
}
