//! The vectors, matrices and quaternions of `glam`.
//!
//! Each formula rounds in the order of glam's scalar code. Its SIMD code adds the lanes of a `Vec4`, a `Quat` and the
//! matrices of those in another order, so there the last bits can differ.

mod matrices;
mod operators;
mod quaternions;
mod types;
mod vectors;

/// The free functions.
pub mod constructors {
    pub use super::types::{dquat, dvec2, dvec3, dvec4, ivec2, ivec3, ivec4, quat, uvec2, uvec3, uvec4};
    pub use super::types::{vec2, vec3, vec3a, vec4};
}

/// Every trait with twins, for a witness to import.
pub mod methods {
    pub use super::matrices::{Matrix2Methods as _, Matrix3Methods as _, Matrix4Methods as _, MatrixMethods as _};
    pub use super::quaternions::QuaternionMethods as _;
    pub use super::vectors::{FloatVector2Methods as _, FloatVectorMethods as _, MaskMethods as _, MaskedMethods as _};
    pub use super::vectors::{Vector2Methods as _, Vector3Methods as _, Vector4Methods as _, VectorMethods as _};
}
