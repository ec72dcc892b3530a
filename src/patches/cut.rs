//! How a model is divided into patches.

use super::boxes::{Axis, Boxes};
use super::key::Key;
use crate::base::error::Error;
use crate::sim::Coordinate;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::sync::Arc;

/// Each patch is a container and a checkpoint file, so far more than this is a slip.
const MOST_PATCHES: usize = 65_536;

/// How a model is divided into a fixed number of patches: by place in a box, or by [`Key`].
///
/// The cut is part of the model, as the seed is. Another cut gives other ids and random numbers.
#[derive(Clone)]
pub struct Cut(pub(super) Arc<Rule>);

pub(super) enum Rule {
    ByPlace(Boxes),
    ByKey {
        patches: usize,
        owner: Box<dyn Fn(Key) -> usize + Send + Sync>,
    },
    /// That of a plain container, whose one patch owns every point and every key.
    Whole,
}

/// All that can be compared of two cuts. Its names are part of the manifest's format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Outline {
    ByPlace(Boxes),
    ByKey(usize),
}

impl Cut {
    /// Divides the box from `min` to `max` into `parts` equal parts along each of 2 or 3 axes. A point outside
    /// belongs to the nearest patch. Patches are numbered along the first axis first.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] unless the box is finite and has a volume, and there are 1 to 65,536 patches.
    pub fn bounded<S: Coordinate, const D: usize>(
        min: [S; D],
        max: [S; D],
        parts: [usize; D],
    ) -> Result<Self, Error> {
        Self::periodic_along(min, max, parts, [false; D])
    }

    /// Like [`bounded`](Self::bounded), with the same errors, for a box that repeats along every axis.
    pub fn periodic<S: Coordinate, const D: usize>(
        min: [S; D],
        max: [S; D],
        parts: [usize; D],
    ) -> Result<Self, Error> {
        Self::periodic_along(min, max, parts, [true; D])
    }

    /// A cut that is [`periodic`](Self::periodic) along each of `axes` that is true, and
    /// [`bounded`](Self::bounded) along the others, with the same errors.
    pub fn periodic_along<S: Coordinate, const D: usize>(
        min: [S; D],
        max: [S; D],
        parts: [usize; D],
        axes: [bool; D],
    ) -> Result<Self, Error> {
        let boxes = Boxes::new(min, max, parts, axes)?;
        check_count(boxes.count().unwrap_or(usize::MAX))?;
        Ok(Self(Arc::new(Rule::ByPlace(boxes))))
    }

    /// A cut without geometry, for a network. `owner` gives each key's patch, from 0 to `patches - 1`, and must
    /// always give the same.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] unless there are 1 to 65,536 patches.
    pub fn by_key(
        patches: usize,
        owner: impl Fn(Key) -> usize + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        check_count(patches)?;
        let owner = Box::new(owner);
        Ok(Self(Arc::new(Rule::ByKey { patches, owner })))
    }

    pub(super) fn whole() -> Self {
        Self(Arc::new(Rule::Whole))
    }

    /// How many patches there are.
    pub fn patch_count(&self) -> usize {
        match &*self.0 {
            Rule::ByPlace(boxes) => boxes.count().expect("checked when it was made"),
            Rule::ByKey { patches, .. } => *patches,
            Rule::Whole => 1,
        }
    }

    /// The corners `min` and `max` of the whole box. `None` unless the cut divides points in `D` dimensions.
    pub fn corners<const D: usize>(&self) -> Option<[[f64; D]; 2]> {
        let axes: &[Axis; D] = self.boxes()?.axes.as_slice().try_into().ok()?;
        Some([axes.map(|axis| axis.min), axes.map(|axis| axis.max)])
    }

    /// The cut that has a stored outline, or else why there is none.
    pub(super) fn of_boxes(boxes: &Boxes) -> Result<Self, String> {
        fn checked<const D: usize>(axes: [Axis; D]) -> Result<Cut, Error> {
            let (min, max) = (axes.map(|axis| axis.min), axes.map(|axis| axis.max));
            let parts = axes.map(|axis| axis.parts);
            Cut::periodic_along(min, max, parts, axes.map(|axis| axis.is_periodic))
        }
        let cut = match boxes.axes[..] {
            [x, y] => checked([x, y]),
            [x, y, z] => checked([x, y, z]),
            _ => return Err("a cut has 2 or 3 dimensions".into()),
        };
        cut.map_err(|error| error.to_string())
    }

    pub(super) fn boxes(&self) -> Option<&Boxes> {
        match &*self.0 {
            Rule::ByPlace(boxes) => Some(boxes),
            _ => None,
        }
    }

    pub(super) fn outline(&self) -> Outline {
        (self.boxes().cloned()).map_or(Outline::ByKey(self.patch_count()), Outline::ByPlace)
    }

    /// Fails, with the reason, if the cut does not divide places of this kind.
    pub(super) fn check_divides<P: Place>(&self) -> Result<(), String> {
        let describe = |dimensions: usize| match dimensions {
            0 => "keys".to_owned(),
            _ => format!("points in {dimensions} dimensions"),
        };
        let divided = self.boxes().map_or(0, |boxes| boxes.axes.len());
        if divided == P::DIMENSIONS || matches!(*self.0, Rule::Whole) {
            return Ok(());
        }
        let (given, divided) = (describe(P::DIMENSIONS), describe(divided));
        Err(format!("is given {given}, but the cut divides {divided}"))
    }

    /// `None` for a point that is not finite. The cut must [divide](Self::check_divides) such places.
    #[inline]
    pub(super) fn owner(&self, place: impl Place) -> Option<usize> {
        place.owner(self)
    }
}

fn check_count(patches: usize) -> Result<(), Error> {
    if (1..=MOST_PATCHES).contains(&patches) {
        return Ok(());
    }
    Err(Error::InvalidArgument {
        argument: "the number of patches",
        reason: format!("must be from 1 to {MOST_PATCHES}, but is {patches}"),
    })
}

impl fmt::Debug for Cut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Cut({})", self.outline())
    }
}

/// A recording's folder knows its cut by this text, so the text never changes.
impl fmt::Display for Outline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let boxes = match self {
            Self::ByKey(patches) => return write!(f, "{patches} patches by key"),
            Self::ByPlace(boxes) => boxes,
        };
        let counts = Vec::from_iter(boxes.axes.iter().map(|axis| axis.parts.to_string()));
        let ranges = Vec::from_iter(boxes.axes.iter().map(|axis| {
            let kind = if axis.is_periodic { " periodic" } else { "" };
            format!("{}..{}{kind}", axis.min, axis.max)
        }));
        write!(f, "{} patches of {}", counts.join("x"), ranges.join(" by "))
    }
}

/// What a [`Cut`] divides: a point `[f32; 2]`, `[f32; 3]`, `[f64; 2]` or `[f64; 3]`, or a [`Key`].
#[diagnostic::on_unimplemented(
    message = "a cut cannot divide `{Self}`",
    note = "give an array of 2 or 3 `f32` or `f64`, or a `Key`; a glam vector has `to_array`"
)]
pub trait Place: Placed {}

pub trait Placed: Copy + Send + Sync + 'static {
    /// Zero for a key.
    const DIMENSIONS: usize;

    fn owner(self, cut: &Cut) -> Option<usize>;

    /// Whether it is a point that is at least `min` and below `max` along each of its axes.
    #[inline]
    fn is_within(self, _min: &[f64; 3], _max: &[f64; 3]) -> bool {
        false
    }
}

impl<S: Coordinate, const D: usize> Place for [S; D] {}

impl<S: Coordinate, const D: usize> Placed for [S; D] {
    const DIMENSIONS: usize = {
        assert!(D == 2 || D == 3, "a point has 2 or 3 dimensions");
        D
    };

    #[inline]
    fn owner(self, cut: &Cut) -> Option<usize> {
        (cut.boxes()).map_or(Some(0), |boxes| boxes.owner(&self))
    }

    #[inline]
    fn is_within(self, min: &[f64; 3], max: &[f64; 3]) -> bool {
        // With `&&` there would be a branch for each side.
        (0..D).fold(true, |is_within, axis| {
            let x: f64 = self[axis].into();
            is_within & (min[axis] <= x) & (x < max[axis])
        })
    }
}

impl Place for Key {}

impl Placed for Key {
    const DIMENSIONS: usize = 0;

    #[inline]
    fn owner(self, cut: &Cut) -> Option<usize> {
        let Rule::ByKey { patches, owner } = &*cut.0 else {
            return Some(0);
        };
        let patch = owner(self);
        assert!(
            patch < *patches,
            "the cut puts {self:?} on patch {patch}, but its patches are 0 to {}",
            patches - 1
        );
        Some(patch)
    }
}
