//! The arithmetic done for one entity. Values stay finite and normal, and keep changing, so that a
//! missed or repeated step shows in the checksum.

use crate::{Mat4, Scalar, Vec3};

/// A starting value from 0 up to 1, which differs by type and by entity.
#[inline(always)]
pub fn fraction(type_name: &str, index: usize) -> f32 {
    let salt = (type_name.bytes()).fold(0, |salt, byte| salt * 11 + usize::from(byte));
    ((index + 1).wrapping_mul(2 * salt + 1) % 1024) as f32 / 1024.0
}

/// `mixed`: writes one component from two others.
#[inline(always)]
pub fn mix(written: &mut impl Scalar, first: &impl Scalar, second: &impl Scalar) {
    *written.get_mut() = (first.get() + second.get()) * 0.5 + 0.125;
}

/// [`mix`], for an engine that hands out columns.
#[inline(always)]
pub fn mix_slices(written: &mut [impl Scalar], first: &[impl Scalar], second: &[impl Scalar]) {
    for ((written, first), second) in written.iter_mut().zip(first).zip(second) {
        mix(written, first, second);
    }
}

/// `suite_schedule`.
#[inline(always)]
pub fn swap(first: &mut impl Scalar, second: &mut impl Scalar) {
    std::mem::swap(first.get_mut(), second.get_mut());
}

/// [`swap`], for an engine that hands out columns.
#[inline(always)]
pub fn swap_slices(first: &mut [impl Scalar], second: &mut [impl Scalar]) {
    for (first, second) in first.iter_mut().zip(second) {
        swap(first, second);
    }
}

/// `iter_10k` and `iter_1m`.
#[inline(always)]
pub fn advance(position: &mut Vec3, velocity: &Vec3) {
    *position += *velocity;
}

/// `frag_iter`, `directed_event` and `commands`.
#[inline(always)]
pub fn count(value: &mut f32) {
    *value += 1.0;
}

/// `heavy_compute`.
#[inline(always)]
pub fn invert_often(matrix: &mut Mat4, position: &mut Vec3) {
    for _ in 0..100 {
        *matrix = matrix.inverse();
    }
    *position = matrix.transform_vector3(*position);
}

/// `large_row`: 24 steps of a stiffening spring. They are written out, so that the function is too
/// large to be inlined at two call sites, yet has no loop to keep it from vectorising across rows.
#[inline(always)]
pub fn oscillate(position: &mut f32, speed: &mut f32, stiffness: f32) {
    const STEP: f32 = 0.01;
    let (mut x, mut v) = (*position, *speed);
    macro_rules! steps {
        ($($number:literal)*) => {$(
            let _ = $number;
            let square = x * x;
            v -= STEP * x * (stiffness + square * (0.5 + square * (0.25 + square * 0.125)));
            x += STEP * v;
        )*};
    }
    steps!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24);
    (*position, *speed) = (x, v);
}
