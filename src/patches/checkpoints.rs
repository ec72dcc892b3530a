//! Saving all patches, and loading them on any number of ranks.

use super::cut::{Cut, Outline};
use super::fields::{SENT_WHOLE, sized};
use super::folder::{Folder, Manifest};
use super::model::Patches;
use super::ranks::Ranks;
use super::resident::Resident;
use crate::base::error::Error;
use crate::state::Digest;
use std::path::Path;
use xxhash_rust::xxh3::xxh3_128;

impl Cut {
    /// The cut of the checkpoint in `folder`, for a program that must know the box before it can make its patches and
    /// [load](Patches::load) them. Every rank must call it, and all get the same result.
    ///
    /// # Errors
    /// If the manifest is missing or damaged, or the cut is [by key](Self::by_key), since a function is not saved.
    pub fn saved_in(ranks: &Ranks, folder: impl AsRef<Path>) -> Result<Self, Error> {
        let folder = Folder(folder.as_ref());
        let place = folder.0.display();
        let call = format!("a look at the cut in `{place}`");
        let manifest = ranks.on_first_rank(&call, || folder.read_manifest())?;
        match folder.parse_manifest(&manifest)?.cut {
            Outline::ByPlace(boxes) => Self::of_boxes(&boxes).map_err(|reason| {
                let reason = format!("{reason} (folder `{place}`)");
                Error::CorruptCheckpoint { reason }
            }),
            cut => Err(Error::CheckpointMismatch {
                reason: format!(
                    "it has {cut}, and only the program can make such a cut; call `Cut::by_key` \
                     (folder `{place}`)"
                ),
            }),
        }
    }
}

/// Checkpoints.
impl Patches {
    /// A hash of the patches' [digests](crate::Container::digest), in order. With one patch it is that patch's.
    ///
    /// # Errors
    /// As for a container's.
    pub fn digest(&mut self) -> Result<Digest, Error> {
        let digest = |it: &mut Resident| Ok(it.container.digest()?.0.to_le_bytes().into());
        let digests = self.driver.collect("a digest", &digest)?;
        Ok(Digest(match &digests[..] {
            [only] => u128::from_le_bytes(sized(only)),
            _ => xxh3_128(&digests.concat()),
        }))
    }

    /// Writes a checkpoint in `folder`, which all ranks must share. Each rank writes the files of its own patches.
    /// A crash or a failure at any moment leaves the previous checkpoint whole.
    ///
    /// # Errors
    /// As for [`Container::save`](crate::Container::save), or if a pass has failed since the last load.
    pub fn save(&mut self, folder: impl AsRef<Path>) -> Result<(), Error> {
        (self.driver.ranks).all_succeed("a save", self.check_in_step())?;
        self.join_recording()?;
        let folder = Folder(folder.as_ref());
        let saved = self.save_in(folder);
        // The previous save, or else this one.
        let tidied = self.driver.ranks.on_first_rank("the end of a save", || {
            folder.remove_unlisted();
            Ok(Vec::new())
        });
        saved.and(tidied)?;
        (self.recording.as_mut())
            .map_or(Ok(()), |it| it.gather_after_save(&self.driver, self.passes))
    }

    fn save_in(&mut self, folder: Folder<'_>) -> Result<(), Error> {
        let call = format!("a save in `{}`", folder.0.display());
        let save = (self.driver.ranks)
            .on_first_rank(&call, || Ok(folder.begin_save()?.to_le_bytes().into()))?;
        let save = u64::from_le_bytes(sized(&save));
        let files = self.driver.collect("the patches' checksums", &|resident| {
            let checksum =
                folder.write_file(save, resident.patch.index, &mut resident.container)?;
            Ok(serde_json::to_vec(&checksum).expect("a checksum is plain data"))
        })?;
        let read = |checksum: &Vec<u8>| serde_json::from_slice(checksum).expect(SENT_WHOLE);
        let manifest = Manifest {
            cut: self.driver.blueprint.cut.outline(),
            seed: self.seed,
            passes: self.passes,
            save,
            files: files.iter().map(read).collect(),
        };
        let commit = || folder.commit(&manifest).map(|()| Vec::new());
        self.driver
            .ranks
            .on_first_rank("a manifest", commit)
            .map(drop)
    }

    /// Replaces the state of every patch by a checkpoint's, which any number of ranks may have saved. The model and
    /// the cut must be the same. The seed becomes the checkpoint's.
    ///
    /// # Errors
    /// As for [`Container::load`](crate::Container::load). Nothing has changed if a file is missing or damaged, or
    /// the cut is another. After any other failure, only a load can go on.
    pub fn load(&mut self, folder: impl AsRef<Path>) -> Result<(), Error> {
        let folder = Folder(folder.as_ref());
        let call = format!("a load from `{}`", folder.0.display());
        self.driver
            .ranks
            .all_succeed(&call, self.check_not_stopped())?;
        let manifest =
            (self.driver.ranks).on_first_rank("a manifest to load", || folder.read_manifest())?;
        let (manifest, cut) = (
            folder.parse_manifest(&manifest)?,
            self.driver.blueprint.cut.outline(),
        );
        if manifest.cut != cut {
            return Err(Error::CheckpointMismatch {
                reason: format!(
                    "it has {}, but the cut here is {cut}; the cut is part of the model (folder `{}`)",
                    manifest.cut,
                    folder.0.display()
                ),
            });
        }
        (self.driver).everywhere("a check of the files", &|resident| {
            folder.verify(&manifest, resident.patch.index)
        })?;

        self.driver.forget_unsaved();
        let loaded = self.driver.everywhere("the loading", &|resident| {
            let file = folder.file(manifest.save, resident.patch.index);
            resident.container.load_verified(&file)?;
            resident.note_load(false);
            let (found, listed) = (resident.container.passes(), manifest.passes);
            if found != listed {
                let file = file.display();
                return Err(Error::CorruptCheckpoint {
                    reason: format!("`{file}` has {found} passes, but the manifest says {listed}"),
                });
            }
            Ok(())
        });
        self.disruption = loaded.is_err().then_some("a load");
        if loaded.is_ok() {
            (self.seed, self.passes) = (manifest.seed, manifest.passes);
            self.loaded_at = Some(self.passes);
        }
        loaded
    }

    /// [Loads](Self::load) the checkpoint in `folder` if it has one, and returns whether it had.
    ///
    /// # Errors
    /// As for `load`. A damaged checkpoint is an error, so that a fresh run does not overwrite it.
    pub fn load_if_exists(&mut self, folder: impl AsRef<Path>) -> Result<bool, Error> {
        let look = || Ok(vec![Folder(folder.as_ref()).may_have_checkpoint().into()]);
        let exists = self
            .driver
            .ranks
            .on_first_rank("a look for a checkpoint", look)?
            == [1];
        if exists {
            self.load(folder)?;
        }
        Ok(exists)
    }
}
