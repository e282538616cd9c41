//! glam's types, against glam on the host.

use cl_runtime::prelude::*;
use glam::{
    DMat3, DQuat, DVec3, IVec3, Mat2, Mat3, Mat4, Quat, UVec2, Vec2, Vec3, Vec3A, Vec3Swizzles, Vec4, Vec4Swizzles,
    ivec3, vec2, vec3,
};

use crate::common::queues;

const POINTS: [Vec3; 4] = [vec3(0.3, -1.7, 2.9), vec3(-4.1, 0.2, 0.6), vec3(1e-3, 7.0, -0.0), Vec3::ZERO];

cases! {
    operators(v: Vec3, in POINTS) -> [Vec3; 6] {
        let (other, mut own) = (vec3(1.5, -2.0, 0.7), v);
        own += other;
        own *= 1.1;
        own[1] -= v[2];
        own.z /= 3.0;
        let refers = &v;
        [own, -v, 2.0 / other - refers * 0.3, v % other, [v, other, Vec3::X].iter().sum(), if v == Vec3::default() { other } else { v.to_array().into() }]
    }

    scalar_vectors_have_glams_bits(v: Vec3, in POINTS) -> ([Vec3; 12], [f32; 5], bool) {
        let (other, normal) = (vec3(1.5, -2.0, 0.7), vec3(1.0, 2.0, 2.0).normalize());
        let unit = v.normalize_or(Vec3::Y);
        (
            [
                v.cross(other), v.normalize_or_zero(), v.lerp(other, 0.3), v.reflect(normal), unit.refract(normal, 1.4),
                v.clamp(Vec3::splat(-1.0), Vec3::ONE), v.clamp_length(1.0, 4.0), v.reject_from(other), v.abs().fract(),
                Vec3::select(v.cmplt(other), v.floor(), v.signum()), v.xz().perp().rotate(vec2(0.6, 0.8)).extend(v.y),
                v.mul_add(other, normal).midpoint(v),
            ],
            [v.dot(other), v.distance(other), v.max_element(), v.element_sum(), v.truncate().perp_dot(Vec2::ONE)],
            v.cmpge(Vec3::ZERO).all() ^ v.is_normalized() ^ unit.is_normalized(),
        )
    }

    integer_vectors(v: Vec3, in POINTS) -> (IVec3, UVec2, i32) {
        let cell = (v * 3.0).floor().as_ivec3();
        ((cell.abs() * 2 - ivec3(1, 2, 3)) ^ 5, cell.max(IVec3::ZERO).as_uvec3().yz() % 4, cell.length_squared())
    }

    scalar_matrices_and_quaternions_have_glams_bits(v: Vec3, in POINTS) -> (Mat3, Vec3, DVec3, DMat3) {
        let matrix = Mat3::from_cols(v, vec3(1.5, -2.0, 0.7), Vec3::Z).transpose();
        let turn = DQuat::from_xyzw(0.1, 0.7, -0.3, v.x.into()).normalize();
        (matrix * (matrix + Mat3::IDENTITY) * 0.3, matrix * v + matrix.row(1), (turn * turn) * v.as_dvec3(), DMat3::from_quat(turn))
    }
}

/// What goes through SIMD, trigonometry or another formula on the host.
#[cl_fn]
fn rounded_differently(v: Vec3) -> [Vec4; 10] {
    let (axis, angle) = (v.normalize_or(Vec3::X), v.length());
    let (turn, other) = (Quat::from_axis_angle(axis, angle), Quat::from_rotation_y(0.4) * Quat::from_scaled_axis(v));
    let placed =
        Mat4::from_rotation_translation(turn, v) * Mat4::from_scale(vec3(1.0, 2.0, 0.5)) * Mat4::from_rotation_x(angle);
    let flat = Mat2::from_angle(angle) * Mat2::from_diagonal(vec2(2.0, 3.0));
    let turned = Mat3::from_axis_angle(axis, 0.8) * Mat3::from_rotation_z(0.3) * Mat3::from_translation(v.xy());
    let wide = Vec3A::new(v.x, 1.0, 2.0);
    [
        placed * v.extend(1.0),
        placed.inverse().col(3),
        placed.transform_point3(axis).extend(placed.determinant()),
        placed.project_point3(v).extend(flat.determinant()),
        (flat.inverse() * v.xy()).extend(turned.determinant()).extend(Vec2::from_angle(angle).to_angle().cos()),
        (turned.inverse() * turn.inverse().mul_vec3(v)).extend(turned.transform_point2(v.yx()).x),
        Vec4::from_array(turn.slerp(other, 0.3).to_array()),
        Vec4::from_array((-turn).lerp(other, 0.6).to_array()),
        Vec4::new(1.0, v.z, 3.0, v.y).normalize().xyz().extend(Mat4::from_rotation_y(angle).to_cols_array()[2]),
        Vec4::splat(wide.cross(Vec3A::Y + wide * 2.0).length()),
    ]
}

#[test]
fn simd_types_are_close_to_glams() {
    #[cl_kernel]
    fn each(v: &Vec3, out: &mut [Vec4; 10]) {
        *out = rounded_differently(*v);
    }
    for q in queues() {
        let mut out = q.zeros(POINTS.len()).unwrap();
        each.launch(&q, &q.upload(&POINTS).unwrap(), &mut out).unwrap();
        for (got, point) in q.read(&out).unwrap().into_iter().zip(POINTS) {
            for (at, (got, expected)) in got.into_iter().zip(rounded_differently(point)).enumerate() {
                assert!(got.abs_diff_eq(expected, 1e-4), "{at} for {point}: {got} is not {expected}");
            }
        }
    }
}
