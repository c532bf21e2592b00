//! Jobs that every rank runs, and compares with one process's. The tests of `gigabind-mpi` run them too.

use std::ops::Range;

use gigabind::{Error, Gpu, GpuBindings, KernelArguments, Mismatch, Network, Slice, SliceMut};

pub(crate) struct Rank<'a> {
    pub gpu: &'a Gpu,
    pub network: &'a dyn Network,
}

fn noise(len: usize) -> Vec<u32> {
    (1..=len as u32).map(|it| it.wrapping_mul(0x9e37_79b9).rotate_left(it % 29)).collect()
}

impl Rank<'_> {
    /// Ways to share `len` items: evenly, unevenly, and with a rank that has one item or none.
    fn parts(&self, len: usize) -> [Range<usize>; 4] {
        let (rank, ranks) = (self.network.rank(), self.network.ranks());
        let part = |start: &dyn Fn(usize) -> usize| {
            let start = |rank| if rank == ranks { len } else { start(rank).min(len) };
            start(rank)..start(rank + 1)
        };
        [
            part(&|rank| len * rank / ranks),
            part(&|rank| len * rank * rank / (ranks * ranks)),
            part(&|rank| if rank == 0 { 0 } else { len / 3 + rank }),
            part(&|rank| if rank < 2 { 0 } else { len / 2 }),
        ]
    }

    fn across(&self, arguments: impl KernelArguments) {
        self.gpu.job(arguments).run_across(self.network).unwrap();
    }

    pub(crate) fn every_job(&self) {
        self.elements_and_rows();
        self.halos();
        self.reductions();
        self.atomics_and_appends();
        self.ranges_and_grids();
        self.refusals();
    }

    fn elements_and_rows(&self) {
        #[derive(GpuBindings)]
        #[gpu(wgsl = "fn kernel() { y = y * 3u + index() + m_at(2u) + t_at(index() % 7u); }")]
        struct Mix<'a> {
            y: SliceMut<'a, u32>,
            #[gpu(rows = 3)]
            m: &'a [u8],
            #[gpu(whole)]
            t: &'a [u32],
        }
        let (before, t) = (noise(3001), &noise(7));
        let m = Vec::from_iter(noise(3 * 3001).iter().map(|it| (it >> 9) as u8));
        let mut all = before.clone();
        self.gpu.run(Mix { y: (&mut all).into(), m: &m, t }).unwrap();
        for part in self.parts(all.len()) {
            let (mut y, m) = (before[part.clone()].to_vec(), &m[3 * part.start..3 * part.end]);
            let mut resident = self.gpu.upload(&y).unwrap();
            self.across(Mix { y: (&mut y).into(), m, t });
            self.across(Mix { y: (&mut resident).into(), m, t });
            assert!(y == all[part] && resident.to_vec().unwrap() == y);
        }
    }

    fn halos(&self) {
        macro_rules! check {
            ($edge:ident) => {{
                #[derive(GpuBindings)]
                #[gpu(shape = size, wgsl = "fn kernel() {
                    let r = i32(radius);
                    next = u_at(-r, -r) ^ (3u * u_at(r, 0)) ^ (5u * u_at(1, r)) ^ coord().y;
                }")]
                struct Step<'a> {
                    #[gpu(halo = radius, edge = $edge)]
                    u: Slice<'a, u32>,
                    #[gpu(out)]
                    next: &'a mut [u32],
                    size: [u32; 2],
                    radius: u32,
                }
                // The last halo is wider than the array.
                for (size, radius) in [([13, 90], 1), ([7, 11], 3), ([3, 2], 4)] {
                    let u = noise((size[0] * size[1]) as usize);
                    let mut all = u.clone();
                    self.gpu.run(Step { u: (&u).into(), next: &mut all, size, radius }).unwrap();
                    for part in self.parts(u.len()) {
                        let resident = self.gpu.upload(&u[part.clone()]).unwrap();
                        for u in [u[part.clone()].into(), resident.slice(..)] {
                            let next = &mut vec![0; part.len()];
                            self.across(Step { u, next, size, radius });
                            assert_eq!(*next, all[part.clone()], stringify!($edge));
                        }
                    }
                }
            }};
        }
        check!(clamp);
        check!(wrap);
        check!(mirror);
        check!(zero);
    }

    fn reductions(&self) {
        #[derive(GpuBindings)]
        #[gpu(wgsl = "
            fn then(f: vec2u, g: vec2u) -> vec2u { return vec2(f.x * g.x, f.y * g.x + g.y); }
            fn kernel() { total = f32(x % 64u); least = i32(x); line = vec2(x | 1u, index()); }")]
        struct Fold<'a> {
            x: &'a [u32],
            #[gpu(reduce = sum)]
            total: SliceMut<'a, f32>,
            #[gpu(out, reduce = min)]
            least: &'a mut i32,
            #[gpu(reduce = then, identity = "vec2(1u, 0u)")]
            line: &'a mut [u32; 2],
        }
        let fold = |x: &[u32], run: &dyn Fn(Fold)| {
            let (mut total, mut least, mut line) = (self.gpu.upload(&[0.5]).unwrap(), 0, [3, 4]);
            run(Fold { x, total: (&mut total).into(), least: &mut least, line: &mut line });
            (total.to_vec().unwrap(), least, line)
        };
        let x = noise(5003);
        let all = fold(&x, &|it| drop(self.gpu.run(it).unwrap()));
        for part in self.parts(x.len()) {
            assert_eq!(fold(&x[part], &|it| self.across(it)), all);
        }
    }

    fn atomics_and_appends(&self) {
        #[derive(GpuBindings)]
        #[gpu(wgsl = "fn kernel() {
            counts_add(x % 5u, 1u);
            lows_min(x % 3u, f32(x >> 8u));
            highs_max(x % 2u, -1 - i32(x >> 1u));
            for (var k = 0u; k < x % 3u; k++) { hits_push(index() + k); }
        }")]
        struct Tally<'a> {
            x: &'a [u32],
            #[gpu(atomic)]
            counts: SliceMut<'a, u32>,
            #[gpu(atomic)]
            lows: &'a mut [f32],
            #[gpu(atomic)]
            highs: &'a mut [i32],
            #[gpu(append)]
            hits: &'a mut Vec<u16>,
        }
        let tally = |x: &[u32], run: &dyn Fn(Tally)| {
            let mut table = self.gpu.upload(&[10; 6]).unwrap();
            let (mut lows, mut highs, mut hits) = ([1e9; 4], [i32::MIN; 2], vec![77]);
            let counts = (&mut table).into();
            run(Tally { x, counts, lows: &mut lows, highs: &mut highs, hits: &mut hits });
            (table.to_vec().unwrap(), lows, highs, hits)
        };
        let x = noise(2003);
        let all = tally(&x, &|it| drop(self.gpu.run(it).unwrap()));
        for part in self.parts(x.len()) {
            assert_eq!(tally(&x[part], &|it| self.across(it)), all);
        }
    }

    fn ranges_and_grids(&self) {
        #[derive(GpuBindings)]
        #[gpu(wgsl = "fn kernel() { if index64().x % 100u == 0u { hits_push(index64()); } }")]
        struct Search<'a> {
            #[gpu(out, append)]
            hits: &'a mut Vec<[u32; 2]>,
        }
        let (range, mut hits) = ((1 << 32) - 300..(1 << 32) + 300, vec![[9, 9]]);
        let search = self.gpu.job(Search { hits: &mut hits });
        search.range(range.clone()).run_across(self.network).unwrap();
        let expected = range.map(|it| [it as u32, (it >> 32) as u32]);
        assert_eq!(hits, Vec::from_iter(expected.filter(|[low, _]| low % 100 == 0)));

        #[derive(GpuBindings)]
        #[gpu(wgsl = "@compute @workgroup_size(4)
            fn main(@builtin(workgroup_id) row: vec3u, @builtin(local_invocation_index) k: u32) {
                m_set(k, m_at(k) + 1000u * row.x + m_len());
            }")]
        struct Number<'a> {
            #[gpu(rows = 4)]
            m: &'a mut [u32],
        }
        let mut all = noise(4 * 100 + 3);
        self.gpu.job(Number { m: &mut all }).grid([101, 1, 1]).range(40..101).run().unwrap();
        for rows in self.parts(101) {
            let part = all.len().min(4 * rows.start)..all.len().min(4 * rows.end);
            let mut m = noise(all.len())[part.clone()].to_vec();
            let job = self.gpu.job(Number { m: &mut m }).grid([101, 1, 1]).range(40..101);
            job.run_across(self.network).unwrap();
            assert_eq!(m, all[part]);
        }
    }

    /// Each fails on every rank, and leaves the ranks in step for the next.
    fn refusals(&self) {
        #[derive(GpuBindings)]
        #[gpu(wgsl = "fn kernel() { y += x * by; }")]
        struct Scale<'a> {
            x: Slice<'a, u32>,
            y: &'a mut [u32],
            by: u32,
        }
        #[derive(GpuBindings)]
        #[gpu(wgsl = "fn kernel() { t_set(index(), 1u); }")]
        struct Scatter<'a> {
            #[gpu(whole)]
            t: &'a mut [u32],
        }
        let refusal = |outcome: gigabind::Result<_>| match outcome {
            Err(Error::Mismatch { problem, .. }) => problem,
            other => panic!("{other:?}"),
        };
        let (rank, last) = (self.network.rank(), self.network.ranks() - 1);
        let scatter = self.gpu.job(Scatter { t: &mut [0] }).range(0..1).run_across(self.network);
        assert!(matches!(refusal(scatter), Mismatch::NotShareable { field, .. } if field == "t"));
        if last == 0 {
            return;
        }
        let mut y = [1; 4];
        let mut scale = |x, by| self.gpu.job(Scale { x, y: &mut y, by }).run_across(self.network);
        let x = Slice::from(&[1; 5]);
        let differs = refusal(scale(x.slice(..4), u32::from(rank == last)));
        assert!(
            matches!(differs, Mismatch::RankField { field, rank, .. } if field == "by" && rank == last)
        );
        let len = if rank == 0 { 3 } else { 4 + usize::from(rank == last) };
        let uneven = refusal(scale(x.slice(..len), 1));
        assert_eq!(uneven.to_string(), "`y` has 4 elements on rank 0, and needs 3");
        let error = scale(x.slice(..if rank == last { 9 } else { 4 }), 1).unwrap_err();
        assert!(error.to_string().contains("0..9"), "{error}");
        assert_eq!(matches!(error, Error::Rank { rank, .. } if rank == last), rank != last);
        assert_eq!(y, [1; 4]);
    }
}
