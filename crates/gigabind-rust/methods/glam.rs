// glam's vectors, matrices and quaternion. `src/builtins.rs` says how to read this. The operators are in `src/lower/operators.rs`.

impl Vector2 {
    fn new(x: T, y: T) -> Self { Self { x, y } }
    fn extend(self, z: T) -> Vector<T, 3> { Vector::<T, 3>::new(self.x, self.y, z) }
    fn perp(self) -> Self { Self::new(-self.y, self.x) }
    fn perp_dot(self, other: Self) -> T { self.x * other.y - self.y * other.x }
    fn from_angle(angle: T) -> Self { Self::new(angle.cos(), angle.sin()) }
    fn to_angle(self) -> T { self.y.atan2(self.x) }
    fn rotate(self, other: Self) -> Self { Self::new(self.x * other.x - self.y * other.y, self.y * other.x + self.x * other.y) }
    fn as_vec2(self) -> Vec2 { self._cast() }
    fn as_dvec2(self) -> DVec2 { self._cast() }
    fn as_ivec2(self) -> IVec2 { self._cast() }
    fn as_uvec2(self) -> UVec2 { self._cast() }
    fn _fold(self, step: impl Fn(T, T) -> T) -> T { step(self.x, self.y) }
}

impl Vector3 {
    const Z: Self = Self::_axis(2);
    const NEG_Z: Self = Self::ZERO - Self::Z;
    fn new(x: T, y: T, z: T) -> Self { Self { x, y, z } }
    fn extend(self, w: T) -> Vector<T, 4> { Vector::<T, 4>::new(self.x, self.y, self.z, w) }
    fn truncate(self) -> Vector<T, 2> { self.xy() }
    fn cross(self, other: Self) -> Self { self.yzx() * other.zxy() - other.yzx() * self.zxy() }
    fn as_vec3(self) -> Vec3 { self._cast() }
    fn to_vec3a(self) -> Vec3A { self.into() }
    fn as_dvec3(self) -> DVec3 { self._cast() }
    fn as_ivec3(self) -> IVec3 { self._cast() }
    fn as_uvec3(self) -> UVec3 { self._cast() }
    fn _fold(self, step: impl Fn(T, T) -> T) -> T { step(step(self.x, self.y), self.z) }
}

impl Vec3A {
    fn to_vec3(self) -> Vec3 { self.into() }
    fn map(self, convert: impl Fn(T) -> T) -> Self { self.to_vec3().map(|it| convert(it)).into() }
}

impl Vector4 {
    const Z: Self = Self::_axis(2);
    const W: Self = Self::_axis(3);
    fn new(x: T, y: T, z: T, w: T) -> Self { Self { x, y, z, w } }
    fn truncate(self) -> Vector<T, 3> { self.xyz() }
    fn as_vec4(self) -> Vec4 { self._cast() }
    fn as_dvec4(self) -> DVec4 { self._cast() }
    fn as_ivec4(self) -> IVec4 { self._cast() }
    fn as_uvec4(self) -> UVec4 { self._cast() }
    fn _fold(self, step: impl Fn(T, T) -> T) -> T { step(step(step(self.x, self.y), self.z), self.w) }
}

impl Vector {
    const ZERO: Self = Self::splat(T::ZERO);
    const ONE: Self = Self::splat(T::ONE);
    const NEG_ONE: Self = Self::splat(-T::ONE);
    const MIN: Self = Self::splat(T::MIN);
    const MAX: Self = Self::splat(T::MAX);
    const X: Self = Self::_axis(0);
    const Y: Self = Self::_axis(1);
    const NEG_X: Self = Self::ZERO - Self::X;
    const NEG_Y: Self = Self::ZERO - Self::Y;
    const _NOTHING: Self = Self::ZERO;
    fn _narrowed(self) -> Self { self }
    fn _axis(axis: usize) -> Self { Self::from_array(from_fn(|at| if at == axis { T::ONE } else { T::ZERO })) }
    fn _cast<U>(self) -> Vector<U, N> { self._pairs(self, |it, _| it.cast()) }
    fn _pairs<U>(self, other: Self, join: impl Fn(T, T) -> U) -> Vector<U, N> { from_fn::<U, N>(|at| join(self[at], other[at])).into() }
    fn splat(value: T) -> Self { Self::from_array([value; N]) }
    fn from_array(array: [T; N]) -> Self { array.into() }
    fn from_slice(slice: &[T]) -> Self { Self::from_array(from_fn(|at| slice[at])) }
    fn to_array(&self) -> [T; N] { (*self).into() }
    fn map(self, convert: impl Fn(T) -> T) -> Self { self._pairs(self, |it, _| convert(it)) }
    fn select(mask: Vector<bool, N>, yes: Self, no: Self) -> Self { wgsl!("select($2, $1, $0)", mask, yes, no) }
    fn element_sum(self) -> T { self._fold(|a, b| a + b) }
    fn element_product(self) -> T { self._fold(|a, b| a * b) }
    fn dot(self, other: Self) -> T { (self * other).element_sum() }
    fn length_squared(self) -> T { self.dot(self) }
    fn distance_squared(self, other: Self) -> T { (self - other).length_squared() }
    // glam's give the second of two where either is NaN.
    fn min(self, other: Self) -> Self { Self::select(self.cmplt(other), self, other) }
    fn max(self, other: Self) -> Self { Self::select(self.cmpgt(other), self, other) }
    fn clamp(self, min: Self, max: Self) -> Self { self.max(min).min(max) }
    fn min_element(self) -> T { self._fold(|a, b| if a < b { a } else { b }) }
    fn max_element(self) -> T { self._fold(|a, b| if a > b { a } else { b }) }
    fn abs(self) -> Self { self.map(T::abs) }
    fn signum(self) -> Self { self.map(T::signum) }
    fn cmpeq(self, other: Self) -> Vector<bool, N> { self._pairs(other, |a, b| a == b) }
    fn cmpne(self, other: Self) -> Vector<bool, N> { self._pairs(other, |a, b| a != b) }
    fn cmplt(self, other: Self) -> Vector<bool, N> { self._pairs(other, |a, b| a < b) }
    fn cmple(self, other: Self) -> Vector<bool, N> { self._pairs(other, |a, b| a <= b) }
    fn cmpgt(self, other: Self) -> Vector<bool, N> { self._pairs(other, |a, b| a > b) }
    fn cmpge(self, other: Self) -> Vector<bool, N> { self._pairs(other, |a, b| a >= b) }
}

impl Mask {
    fn any(self) -> bool { self._fold(|a, b| a | b) }
    fn all(self) -> bool { self._fold(|a, b| a & b) }
}

// `round` is left out, as glam's own differs between its types and between processors.
impl FloatVector {
    const INFINITY: Self = Self::splat(T::INFINITY);
    const NEG_INFINITY: Self = Self::splat(T::NEG_INFINITY);
    fn dot(self, other: Self) -> T { wgsl!("dot($0, $1)", self, other) }
    fn length(self) -> T { self.length_squared().sqrt() }
    fn length_recip(self) -> T { 1.0 / self.length() }
    fn distance(self, other: Self) -> T { (self - other).length() }
    fn normalize(self) -> Self { self * self.length_recip() }
    fn try_normalize(self) -> Option<Self> { let by = self.length_recip(); (by.is_finite() && by > 0.0).then_some(self * by) }
    fn normalize_or(self, other: Self) -> Self { self.try_normalize().unwrap_or(other) }
    fn normalize_or_zero(self) -> Self { self.normalize_or(Self::ZERO) }
    fn lerp(self, other: Self, part: T) -> Self { self * (1.0 - part) + other * part }
    fn reflect(self, normal: Self) -> Self { self - 2.0 * self.dot(normal) * normal }
    fn refract(self, normal: Self, eta: T) -> Self {
        let cosine = normal.dot(self);
        let left = 1.0 - eta * eta * (1.0 - cosine * cosine);
        if left >= 0.0 { eta * self - (eta * cosine + left.sqrt()) * normal } else { Self::ZERO }
    }
    fn clamp_length_max(self, most: T) -> Self { if self.length_squared() > most * most { most * (self / self.length()) } else { self } }
    fn project_onto(self, other: Self) -> Self { other * (self.dot(other) / other.length_squared()) }
    fn mul_add(self, by: Self, plus: Self) -> Self { wgsl!("fma($0, $1, $2)", self, by, plus) }
    fn floor(self) -> Self { self.map(T::floor) }
    fn ceil(self) -> Self { self.map(T::ceil) }
    fn trunc(self) -> Self { self.map(T::trunc) }
    fn fract(self) -> Self { self.map(T::fract) }
    fn recip(self) -> Self { self.map(T::recip) }
    fn exp(self) -> Self { self.map(T::exp) }
    fn powf(self, exponent: T) -> Self { self.map(|it| it.powf(exponent)) }
    fn is_finite(self) -> bool { self._pairs(self, |it, _| it.is_finite()).all() }
    fn is_nan(self) -> bool { self._pairs(self, |it, _| it.is_nan()).any() }
}

impl Matrix2 {
    fn from_cols(x_axis: T, y_axis: T) -> Self { Self { x_axis, y_axis } }
    fn from_angle(angle: f32) -> Self { let x_axis = Vec2::from_angle(angle); Self::from_cols(x_axis, x_axis.perp()) }
    fn mul_vec2(&self, vector: T) -> T { self._times(vector) }
    fn determinant(&self) -> f32 { self.x_axis.perp_dot(self.y_axis) }
    fn inverse(&self) -> Self {
        let (a, b) = (self.x_axis, self.y_axis);
        Self::from_cols(Vec2::new(b.y, -a.y), Vec2::new(-b.x, a.x)) * self.determinant().recip()
    }
    fn _times(&self, vector: T) -> T { self.x_axis * vector.x + self.y_axis * vector.y }
}

impl Matrix3 {
    fn from_cols(x_axis: T, y_axis: T, z_axis: T) -> Self { Self { x_axis, y_axis, z_axis } }
    fn mul_vec3(&self, vector: T) -> T { self._times(vector) }
    fn mul_vec3a(&self, vector: Vec3A) -> Vec3A { self._times(vector.into()).into() }
    fn determinant(&self) -> f32 { self.z_axis.dot(self.x_axis.cross(self.y_axis)) }
    fn inverse(&self) -> Self {
        let (a, b, c) = (self.x_axis, self.y_axis, self.z_axis);
        Self::from_cols(b.cross(c), c.cross(a), a.cross(b)).transpose() * self.determinant().recip()
    }
    fn _times(&self, vector: T) -> T { self.x_axis * vector.x + self.y_axis * vector.y + self.z_axis * vector.z }
}

impl Matrix4 {
    fn from_cols(x_axis: T, y_axis: T, z_axis: T, w_axis: T) -> Self { Self { x_axis, y_axis, z_axis, w_axis } }
    fn mul_vec4(&self, vector: T) -> T { self._times(vector) }
    fn transform_vector3(&self, vector: Vec3) -> Vec3 { self._linear(vector).xyz() }
    fn transform_point3(&self, point: Vec3) -> Vec3 { (self._linear(point) + self.w_axis).xyz() }
    fn project_point3(&self, point: Vec3) -> Vec3 { let it = self._linear(point) + self.w_axis; it.xyz() / it.w }
    fn _linear(&self, vector: Vec3) -> T { self.x_axis * vector.x + self.y_axis * vector.y + self.z_axis * vector.z }
    fn _times(&self, vector: T) -> T { self._linear(vector.xyz()) + self.w_axis * vector.w }
}

impl Matrix {
    const ZERO: Self = Self::_columns(|_| T::ZERO);
    const IDENTITY: Self = Self::_columns(T::_axis);
    const ONE: Self = Self::IDENTITY;
    const _NOTHING: Self = Self::ZERO;
    fn _columns(column: impl Fn(usize) -> T) -> Self { from_fn::<T, N>(column).into() }
    fn _compose(&self, other: Self) -> Self { Self::_columns(|at| self._times(other[at])) }
    fn from_diagonal(diagonal: T) -> Self { Self::_columns(|at| T::from_array(from_fn(|row| if row == at { diagonal[at] } else { 0.0 }))) }
    fn col(&self, at: usize) -> T { self[at] }
    fn row(&self, at: usize) -> T { T::from_array(from_fn(|column| self[column][at])) }
    fn transpose(&self) -> Self { Self::_columns(|at| self.row(at)) }
}

impl Quat {
    const IDENTITY: Self = Self::from_xyzw(0.0, 0.0, 0.0, 1.0);
    fn from_xyzw(x: f32, y: f32, z: f32, w: f32) -> Self { Self { x, y, z, w } }
    fn from_vec4(vector: Vec4) -> Self { vector.into() }
    fn from_axis_angle(axis: Vec3, angle: f32) -> Self { Self::from_vec4((axis * (angle * 0.5).sin()).extend((angle * 0.5).cos())) }
    fn to_array(&self) -> [f32; 4] { (*self).into() }
    fn xyz(self) -> Vec3 { Vec3::new(self.x, self.y, self.z) }
    fn conjugate(self) -> Self { Self::from_vec4((-self.xyz()).extend(self.w)) }
    fn inverse(self) -> Self { self.conjugate() }
    fn dot(self, other: Self) -> f32 { Vec4::from(self).dot(other.into()) }
    fn length(self) -> f32 { self.dot(self).sqrt() }
    fn normalize(self) -> Self { Self::from_vec4(Vec4::from(self).normalize()) }
    fn mul_vec3(self, vector: Vec3) -> Vec3 { self._times(vector) }
    fn mul_vec3a(&self, vector: Vec3A) -> Vec3A { self._times(vector.into()).into() }
    fn mul_quat(self, other: Self) -> Self { self._compose(other) }
    fn _times(&self, vector: Vec3) -> Vec3 {
        let (axis, w) = (self.xyz(), self.w);
        vector * (w * w - axis.dot(axis)) + axis * (vector.dot(axis) * 2.0) + axis.cross(vector) * (w * 2.0)
    }
    fn _compose(&self, other: Self) -> Self {
        let (a, b) = (self.xyz(), other.xyz());
        Self::from_vec4((b * self.w + a * other.w + a.cross(b)).extend(self.w * other.w - a.dot(b)))
    }
}
