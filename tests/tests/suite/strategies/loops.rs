//! Loops with and without a counter, and bounds that the shader knows.

use gigabind::{Error, GpuBindings};

use crate::support::{forcing, gpu, noisy};

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn kernel() {
    for (var i = first; i <= last; i += 2u) {
        y.x += 1u;
        if y.x == 40u { break; }
    }
    var n = index() + 1u;
    while n != 1u {
        y.y += 1u;
        if n % 2u == 0u { n /= 2u; continue; }
        for (var k = 8u; k != 5u; k--) { y.z += n; }
        n = 3u * n + 1u;
    }
}")]
struct Count<'a> {
    #[gpu(out)]
    y: &'a mut [[u32; 3]],
    first: u32,
    last: u32,
}

#[test]
fn a_loop_runs_as_written_even_where_its_counter_wraps() {
    for (first, last, steps) in
        [(3, 10, 4), (u32::MAX - 4, u32::MAX, 40), (u32::MAX - 4, u32::MAX - 1, 2)]
    {
        let mut y = [[0; 3]; 100];
        gpu().run(Count { y: &mut y, first, last }).unwrap();
        for (start, got) in (1_u32..).zip(y) {
            let next = |n: &u32| Some(if n.is_multiple_of(2) { n / 2 } else { 3 * n + 1 });
            let orbit = std::iter::successors(Some(start), next).take_while(|n| *n != 1);
            assert_eq!(
                got,
                [
                    steps,
                    orbit.clone().count() as u32,
                    3 * orbit.filter(|n| n % 2 == 1).sum::<u32>()
                ]
            );
        }
    }
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { for (var c = 0u; c < count; c++) { y += m_at(c) * v_at(c); } }")]
struct Product<'a> {
    #[gpu(rows = cols)]
    m: &'a [u32],
    #[gpu(whole)]
    v: &'a [u32],
    #[gpu(out)]
    y: &'a mut [u32],
    cols: u32,
    count: u32,
}

#[test]
fn a_known_bound_is_still_checked() {
    let (m, v, mut y) = (noisy(3 * 12), noisy(13), [0; 3]);
    for (len, count, blamed) in
        [(12, 12, None), (13, 11, None), (11, 12, Some("v")), (13, 13, Some("m"))]
    {
        let outcome = forcing().run(Product { m: &m, v: &v[..len], y: &mut y, cols: 12, count });
        assert_eq!(outcome.as_ref().err().and_then(Error::field), blamed);
        let product = |row: &[u32]| {
            (0..count as usize).fold(0, |sum: u32, c| sum.wrapping_add(row[c].wrapping_mul(v[c])))
        };
        assert!(outcome.is_err() || m.chunks(12).map(product).eq(y));
    }
}
