//! Random numbers for kernels in Rust.

pub use generator::Rng;

#[gigabind_derive::gpu(crate = crate)]
mod generator {
    /// A counter-based generator of random numbers, for kernels and for the host.
    ///
    /// Each pair of seed and stream has its own sequence, so give each item its index as the
    /// stream. The integers and `uniform` are then the same on every device, however the job is cut
    /// into chunks. A sequence repeats after 2³³ 32-bit words. It is not for cryptography.
    ///
    /// ```
    /// use gigabind::view::Item;
    /// use gigabind::{Gpu, GpuBindings, Rng, gpu};
    ///
    /// #[derive(GpuBindings)]
    /// #[gpu(kernel = throw)]
    /// struct Throw<'a> {
    ///     #[gpu(out, reduce = sum)]
    ///     hits: &'a mut u32,
    ///     seed: u32,
    /// }
    ///
    /// #[gpu]
    /// fn throw(item: Item, hits: &mut u32, seed: u32) {
    ///     let mut rng = Rng::new(seed, item.index() as u32);
    ///     *hits = u32::from(rng.uniform().hypot(rng.uniform()) < 1.0);
    /// }
    ///
    /// let mut hits = 0;
    /// Gpu::new()?.run_range(Throw { hits: &mut hits, seed: 7 }, 0..100_000)?;
    /// assert!((hits as f32 / 25_000.0 - std::f32::consts::PI).abs() < 0.02);
    /// # Ok::<(), gigabind::Error>(())
    /// ```
    #[derive(Clone, Copy, Debug)]
    pub struct Rng {
        key: [u32; 2],
        counter: [u32; 2],
        /// Each counter gives two words.
        spare: Option<u32>,
    }

    impl Rng {
        /// A generator at the start of the sequence for `seed` and `stream`.
        pub fn new(seed: u32, stream: u32) -> Self {
            Self { key: [seed, 0], counter: [stream, 0], spare: None }
        }

        /// Like `new`, with a 64-bit stream for jobs of any size. The device needs `SHADER_INT64`.
        pub fn new64(seed: u32, stream: u64) -> Self {
            Self { key: [seed, (stream >> 32) as u32], counter: [stream as u32, 0], spare: None }
        }

        /// The next 32 bits.
        pub fn next_u32(&mut self) -> u32 {
            self.spare.take().unwrap_or_else(|| {
                let [first, second] = threefry(self.key, self.counter);
                (self.counter[1], self.spare) = (self.counter[1].wrapping_add(1), Some(second));
                first
            })
        }

        /// A uniformly distributed integer in `0..bound`. It panics if `bound` is zero.
        pub fn below(&mut self, bound: u32) -> u32 {
            // The words below this would make the small remainders more likely.
            let least = bound.wrapping_neg() % bound;
            loop {
                let word = self.next_u32();
                if word >= least {
                    break word % bound;
                }
            }
        }

        /// A uniformly distributed float in `0.0..1.0`. It is a multiple of 2⁻²⁴.
        pub fn uniform(&mut self) -> f32 {
            (self.next_u32() >> 8) as f32 / 16_777_216.0
        }

        /// A number from the standard normal distribution, by the method of Box and Muller.
        pub fn normal(&mut self) -> f32 {
            let radius = (-2.0 * (1.0 - self.uniform()).ln()).sqrt();
            radius * (core::f32::consts::TAU * self.uniform()).cos()
        }
    }

    /// Threefry-2x32 with 20 rounds, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011).
    fn threefry([low, high]: [u32; 2], [mut a, mut b]: [u32; 2]) -> [u32; 2] {
        let keys = [low, high, low ^ high ^ 0x1bd1_1bda];
        (a, b) = (a.wrapping_add(low), b.wrapping_add(high));
        for step in [1, 2, 3, 4, 5] {
            for bits in [[17, 29, 16, 24], [13, 15, 26, 6]][step % 2] {
                a = a.wrapping_add(b);
                b = b.rotate_left(bits) ^ a;
            }
            a = a.wrapping_add(keys[step % 3]);
            b = b.wrapping_add(keys[(step + 1) % 3]).wrapping_add(step as u32);
        }
        [a, b]
    }
}
