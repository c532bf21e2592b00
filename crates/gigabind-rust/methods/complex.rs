// num-complex's numbers. `src/builtins.rs` says how to read this. `src/lower/operators.rs` says which operator calls what.

impl Complex {
    const ZERO: Self = Self::new(T::ZERO, T::ZERO);
    const ONE: Self = Self::new(T::ONE, T::ZERO);
    const I: Self = Self::new(T::ZERO, T::ONE);
    const _NOTHING: Self = Self::ZERO;
    fn new(re: T, im: T) -> Self { Self { re, im } }
    fn i() -> Self { Self::I }
    fn cis(phase: T) -> Self { Self::new(phase.cos(), phase.sin()) }
    fn from_polar(radius: T, phase: T) -> Self { Self::cis(phase) * radius }
    fn to_polar(self) -> (T, T) { (self.norm(), self.arg()) }
    fn conj(&self) -> Self { Self::new(self.re, -self.im) }
    fn scale(&self, by: T) -> Self { *self * by }
    fn unscale(&self, by: T) -> Self { *self / by }
    fn inv(&self) -> Self { self.conj() / self.norm_sqr() }
    fn norm_sqr(&self) -> T { self.re * self.re + self.im * self.im }
    fn l1_norm(&self) -> T { self.re.abs() + self.im.abs() }
    fn norm(self) -> T { self.re.hypot(self.im) }
    fn arg(self) -> T { self.im.atan2(self.re) }
    fn ln(self) -> Self { Self::new(self.norm().ln(), self.arg()) }
    fn exp(self) -> Self {
        // An infinite or NaN real part decides the result, whatever the phase is.
        let is_phase_lost = self.re.is_infinite() && !self.im.is_finite();
        if is_phase_lost && self.re < 0.0 {
            Self::ZERO
        } else if is_phase_lost {
            Self::new(self.re, T::NAN)
        } else if !self.re.is_finite() && !(self.re < 0.0) && self.im == 0.0 {
            self
        } else {
            Self::from_polar(self.re.exp(), self.im)
        }
    }
    fn is_nan(self) -> bool { self.re.is_nan() || self.im.is_nan() }
    fn is_finite(self) -> bool { self.re.is_finite() && self.im.is_finite() }
    fn _product(self, by: Self) -> Self { Self::new(self.re * by.re - self.im * by.im, self.re * by.im + self.im * by.re) }
    fn _quotient(self, by: Self) -> Self {
        Self::new(self.re * by.re + self.im * by.im, self.im * by.re - self.re * by.im) / by.norm_sqr()
    }
    fn _plus_real(self, real: T) -> Self { Self::new(self.re + real, self.im) }
    fn _minus_real(self, real: T) -> Self { Self::new(self.re - real, self.im) }
    fn _subtracted_from(self, real: T) -> Self { Self::new(real - self.re, T::ZERO - self.im) }
    fn _divided_into(self, real: T) -> Self {
        let parts = self * real / self.norm_sqr();
        Self::new(parts.re, T::ZERO - parts.im)
    }
}
