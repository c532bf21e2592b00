//! Item kernels that run each item on a team of lanes.

use gigabind::runtime::{Field, Kernel, Type};
use gigabind::{Error, GpuBindings, Slice, SliceMut};

use crate::support::{
    assert_same, for_each_choice, forcing, gpu, noisy, plain, profile, report_skipped,
};

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn then(a: vec2u, b: vec2u) -> vec2u { return vec2(a.x * b.x, a.y * b.x + b.y); }
fn add_to(sum: ptr<function, vec2u>, value: u32) { *sum += vec2(value, 1u); }
fn kernel() {
    if skip == 0u { return; }
    var sum = vec2u();
    var least = 0x7fffffff;
    var most = -1e9;
    for (var c = team_lane(); c < m_len(); c += team_size()) {
        add_to(&sum, m_at(c));
        least = min(least, bitcast<i32>(m_at(c)));
        most = max(most, f32(m_at(c) >> 8u));
        bins_add(m_at(c) % 7u, 1u);
    }
    sum = team_sum(sum);
    for (var c = team_lane(); c < shifted_len(); c += team_size()) { shifted_set(c, m_at(c) - sum.x); }
    skip += sum.y;
    least = team_min(least);
    most = team_max(most);
    if team_lane() == 0u { extremes = vec2(least, i32(most)); }
    if sum.x % 3u == 0u { chosen_push(sum.x); }
    map = vec2(sum.x | 1u, index());
    total = sum.y;
}")]
struct Survey<'a> {
    #[gpu(rows = cols)]
    m: Slice<'a, u32>,
    #[gpu(out, rows = cols)]
    shifted: SliceMut<'a, u32>,
    skip: SliceMut<'a, u8>,
    #[gpu(out)]
    extremes: SliceMut<'a, [i32; 2]>,
    #[gpu(atomic)]
    bins: &'a mut [u32],
    #[gpu(append)]
    chosen: &'a mut Vec<u32>,
    #[gpu(out, reduce = then, identity = "vec2(1u, 0u)")]
    map: &'a mut [u32; 2],
    #[gpu(out, reduce = sum)]
    total: &'a mut u32,
    cols: u32,
}

#[test]
fn every_role_gives_what_one_lane_would() {
    for_each_choice(9000, |case| {
        let longest = (case
            .gpu
            .capacity()
            .max_chunk_bytes
            .unwrap_or(u64::MAX)
            .min(case.gpu.capacity().binding_bytes)
            / 4)
        .min(2500) as usize;
        let cols =
            if case.len > 100 { longest - case.below(20) } else { [9, 33, 200][case.below(3)] };
        let rows = if case.len > 100 { case.len / cols + 1 } else { case.len };
        let (m, mut skip) =
            (case.values(rows * cols, |it| it), case.values(rows, |it| (it % 5) as u8));
        let mut placed =
            (case.place(&m), case.place(&m), case.place(&skip), case.place(&vec![[9; 2]; rows]));
        let (mut bins, mut chosen, mut map, mut total) = ([0; 7], Vec::new(), [0; 2], 0);
        let (shifted, extremes) = (placed.1.get_mut(), placed.3.get_mut());
        let survey = Survey {
            m: placed.0.get(),
            shifted,
            skip: placed.2.get_mut(),
            extremes,
            bins: &mut bins,
            chosen: &mut chosen,
            map: &mut map,
            total: &mut total,
            cols: cols as u32,
        };
        case.gpu.run(survey).unwrap();

        let (mut shifted, mut extremes) = (vec![0; m.len()], vec![[0; 2]; rows]);
        let mut expected = ([0; 7], Vec::new(), [1_u32, 0], 0);
        for (at, row) in m.chunks(cols).enumerate() {
            if skip[at] == 0 {
                continue;
            }
            let sum = row.iter().fold(0, |sum: u32, it| sum.wrapping_add(*it));
            shifted[at * cols..]
                .iter_mut()
                .zip(row)
                .for_each(|(to, it)| *to = it.wrapping_sub(sum));
            skip[at] = skip[at].wrapping_add(cols as u8);
            extremes[at] = [
                row.iter().map(|it| it.cast_signed()).min().unwrap(),
                (row.iter().max().unwrap() >> 8).cast_signed(),
            ];
            row.iter().for_each(|it| expected.0[*it as usize % 7] += 1);
            expected.1.extend((sum % 3 == 0).then_some(sum));
            expected.2 = [
                expected.2[0].wrapping_mul(sum | 1),
                expected.2[1].wrapping_mul(sum | 1).wrapping_add(at as u32),
            ];
            expected.3 += cols as u32;
        }
        placed.1.expect(&shifted);
        placed.2.expect(&skip);
        placed.3.expect(&extremes);
        assert_eq!((bins, chosen, map, total), expected);
    });
}

#[derive(GpuBindings)]
#[gpu(types(T = [f32, f64, i64]), wgsl = "
fn kernel() {
    var most = m_at(0u);
    for (var c = team_lane(); c < count; c += team_size()) { sum += m_at(c); most = max(most, m_at(c)); }
    sum = team_sum(sum) - team_max(most);
}")]
struct SumRows<'a, T> {
    #[gpu(rows = cols)]
    m: &'a [T],
    #[gpu(out)]
    sum: &'a mut [T],
    cols: u32,
    count: u32,
}

#[test]
fn a_team_grows_with_its_row_and_is_one_lane_on_the_cpu() {
    let mut sizes = Vec::new();
    for cols in [8, 1000, 1 << 20] {
        let (m, mut sum) =
            (Vec::from_iter(noisy(2 * cols).iter().map(|it| (it % 8) as f32)), [0.0; 2]);
        let rows = SumRows { m: &m, sum: &mut sum, cols: cols as u32, count: cols as u32 };
        sizes.push(forcing().inspect(&rows).unwrap().team_size());
        assert_eq!(plain().inspect(&rows).unwrap().team_size(), 1);
        let is_on_cpu = gpu().info().is_embedded() && profile().is_none();
        assert!(!is_on_cpu || gpu().inspect(&rows).unwrap().team_size() == 1);
        forcing().run(rows).unwrap();
        let expected = m
            .chunks(cols)
            .map(|row| row.iter().sum::<f32>() - row.iter().copied().fold(0.0, f32::max));
        assert_same(&sum, &Vec::from_iter(expected));
    }
    assert!(sizes[0] < sizes[1] && sizes[1] < sizes[2], "{sizes:?}");
}

#[test]
fn teams_combine_64_bits() {
    let (m, mut sum) =
        (Vec::from_iter(noisy(3000).iter().map(|it| (i64::from(*it) << 8) - (1 << 39))), [0; 3]);
    match forcing().run(SumRows { m: &m, sum: &mut sum, cols: 1000, count: 1000 }) {
        Err(Error::MissingFeature { .. }) => return report_skipped("has no 64-bit integers"),
        outcome => drop(outcome.unwrap()),
    }
    assert!(m.chunks(1000).map(|row| row.iter().sum::<i64>() - row.iter().max().unwrap()).eq(sum));
    let (doubles, mut sums) = (Vec::from_iter(m.iter().map(|it| *it as f64)), [0.0; 3]);
    match forcing().run(SumRows { m: &doubles, sum: &mut sums, cols: 1000, count: 1000 }) {
        Err(Error::MissingFeature { .. }) => report_skipped("has no f64"),
        outcome => assert_eq!(outcome.map(|_| sums).unwrap(), sum.map(|it| it as f64)),
    }
}

#[derive(GpuBindings)]
#[gpu(
    wgsl = "fn kernel() { for (var c = team_lane(); c < m_len(); c += team_size()) { y += table_at(m_at(c)); } y = team_sum(y); }"
)]
struct Lookup<'a> {
    #[gpu(rows = 200)]
    m: &'a [u32],
    #[gpu(whole)]
    table: &'a [u32],
    #[gpu(out)]
    y: &'a mut [u32],
}

#[test]
fn a_fault_names_the_lowest_item_and_an_index_that_one_of_its_lanes_had() {
    let mut m = vec![0; 200 * 50];
    (m[200 * 37 + 5], m[200 * 37 + 6], m[200 * 38]) = (0xf0, 0x0f, 7);
    let error = forcing().run(Lookup { m: &m, table: &[1], y: &mut [0; 50] }).unwrap_err();
    assert!(matches!(error, Error::Fault { item: Some(37), .. }), "{error}");
    assert!(error.to_string().contains("the index 240 is out of range for `table`"), "{error}");
}

fn build(body: &str) -> gigabind::Result<Kernel> {
    let fields = [
        Field::array("m", Type::of::<f32>()).rows(64),
        Field::array("w", Type::of::<f32>()).rows(64).mutable(),
        Field::array("y", Type::of::<f32>()).mutable(),
        Field::array("bins", Type::of::<u32>()).atomic(),
        Field::array("hits", Type::of::<f32>()).append(),
    ];
    let body = body.replace("EACH", "for (var c = team_lane(); c < m_len(); c += team_size())");
    let wgsl = format!(
        "struct Pair {{ sum: f32, most: f32 }}
        fn total(v: f32) -> f32 {{ return team_sum(v); }}
        fn combine(p: ptr<function, f32>) {{ *p = team_sum(*p); }}
        fn kernel() {{ var s = 0.0; var pair = Pair(); var sums = array<f32, 4>(); {body} }}"
    );
    fields
        .into_iter()
        .fold(Kernel::builder("Team", &wgsl), |kernel, field| kernel.field(field))
        .build()
}

#[test]
fn what_would_depend_on_the_size_of_the_team_is_refused() {
    for (body, message) in [
        ("EACH { y += team_sum(m_at(c)); }", "only some lanes of a team reach this `team_sum`"),
        ("EACH { s += m_at(c); } if s > 0.0 { y = total(s); }", "only some lanes"),
        (
            "EACH { s += m_at(c); } if team_lane() > 0u { return; } y = team_max(s);",
            "only some lanes",
        ),
        ("EACH { s += m_at(c); } y = s;", "`y` comes from the first lane"),
        ("EACH { y += m_at(c); }", "`y` comes from the first lane"),
        ("y = f32(team_size());", "`y` comes from the first lane"),
        ("y = team_sum(m_at(0u));", "every lane gives `team_sum` the same value"),
        (
            "for (var c = team_lane(); c < 64u; c += 32u) { s += m_at(c); } y = team_sum(s);",
            "without asking for `team_size()`",
        ),
        (
            "EACH { s += m_at(c); } bins_add(u32(team_sum(s)), 1u);",
            "every lane of a team adds this to `bins`",
        ),
        ("EACH { hits_push(m_at(c)); }", "only the first lane pushes to `hits`"),
        ("EACH { s += m_at(c); } w_set(0u, s);", "write different values to one element of `w`"),
        (
            "let pivot = w_at(0u); EACH { w_set(c, w_at(c) / pivot); }",
            "while another may be writing it",
        ),
        ("EACH { s += m_at(c); } EACH { w_set(c, m_at(c) / s); }", "one lane's share"),
        ("EACH { s += m_at(c); } if team_lane() == 0u { w_set(0u, s); }", "one lane's share"),
        (
            "var c = team_lane(); while c < 64u { s += m_at(c); c += team_size(); } EACH { w_set(c, s); }",
            "one lane's share",
        ),
        ("EACH { y += m_at(c); } y = team_sum(y);", "count once for each lane"),
        ("var t = 0.5; EACH { t += m_at(c); } y = team_sum(t);", "count once for each lane"),
        (
            "s = m_at(0u); EACH { s = fma(m_at(c), 2.0, s); } y = team_sum(s);",
            "count once for each lane",
        ),
        (
            "EACH { s += m_at(c); } y = team_sum(s); for (var c = team_lane(); c < 64u; c += 32u) { w_set(c, y); }",
            "without asking for `team_size()`",
        ),
        (
            "for (var c = 0u; c < 64u; c += team_size()) { w_set(c, 1.0); }",
            "without asking for `team_lane()`",
        ),
        (
            "EACH { pair.sum += m_at(c); pair.most = m_at(c); } pair.sum = team_sum(pair.sum); y = pair.sum + pair.most;",
            "`y` comes from the first lane",
        ),
        ("EACH { sums[c % 4u] += m_at(c); } y = sums[1];", "`y` comes from the first lane"),
    ] {
        let error = build(body).map(drop).expect_err(body).to_string();
        assert!(error.contains(message), "{body}: {error}");
    }
}

#[test]
fn what_cannot_depend_on_it_is_accepted() {
    for body in [
        "y = 0.0; EACH { y += m_at(c); } y = team_sum(y);",
        "EACH { s += m_at(c); } y += total(s);",
        "EACH { s += m_at(c); } combine(&s); y = s; EACH { w_set(c, m_at(c) / s); }",
        "EACH { s += m_at(c); } y = (vec2(1.0, 2.0) / team_sum(s)).y;",
        "EACH { pair.sum += m_at(c); pair.most = max(pair.most, m_at(c)); } pair.sum = team_sum(pair.sum); pair.most = team_max(pair.most); let both = pair; y = both.sum + both.most;",
        "EACH { sums[c % 4u] += m_at(c); } for (var k = 0u; k < 4u; k++) { sums[k] = team_sum(sums[k]) / 2.0; } y = sums[1]; w_set(0u, sums[2]);",
        "EACH { s = m_at(c); w_set(c, s); } EACH { s = 2.0 * w_at(c); w_set(c, s); }",
        "var c = team_lane(); for (; c + team_size() < 64u; c += 2u * team_size()) { w_set(c, m_at(c)); w_set(c + team_size(), 0.0); } for (; c < 64u; c += team_size()) { w_set(c, m_at(c)); }",
        "EACH { var x = m_at(c); while x > 1.0 { x -= x / 2.0; } w_set(c, x); }",
        "if team_lane() == 0u { for (var c = 0u; c < 64u; c++) { s += m_at(c); w_set(c, s); } }",
        "for (var base = 0u; base < 64u; base += team_size()) { y += total(m_at(min(base + team_lane(), 63u)) * f32(base + team_lane() < 64u)); }",
        "EACH { s += m_at(c); } let all = team_sum(s); if all > 0.0 { y = team_max(s * 0.0 + all); hits_push(all); }",
        "EACH { s += m_at(c); } s = team_sum(s); if team_lane() == 0u { bins_add(u32(s), 1u); w_set(0u, w_at(0u) + s); }",
        "EACH { s += m_at(c); } bins_add(0u, u32(s));",
        "for (var base = 0u; base < 64u; base += team_size()) { let c = base + team_lane(); var v = 0.0; if c < 64u { v = m_at(c); } y += team_sum(v); }",
        "if team_lane() == 0u { s = w_at(0u); } let pivot = team_sum(s); EACH { w_set(c, w_at(c) / pivot); }",
    ] {
        build(body).unwrap_or_else(|error| panic!("{body}: {error}"));
    }
}

#[derive(GpuBindings)]
#[gpu(
    wgsl = "fn team_sum(a: u32, b: u32) -> u32 { return a + b; } fn kernel() { y = team_sum(y, 2u); }"
)]
struct OwnFunction<'a> {
    y: &'a mut [u32],
}

#[test]
fn a_kernel_may_have_its_own_function_of_such_a_name() {
    let mut y = [1, 2];
    forcing().run(OwnFunction { y: &mut y }).unwrap();
    assert_eq!(y, [3, 4]);
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn kernel() {
    var sum = 0.0;
    for (var c = team_lane(); c < 999u; c += team_size()) { sum += table_at(index() + c); }
    sums_set(index(), team_sum(sum));
}")]
struct Windows<'a> {
    #[gpu(whole)]
    table: &'a [f32],
    #[gpu(whole)]
    sums: &'a mut [f32],
}

#[test]
fn the_range_of_a_job_does_not_change_how_its_teams_round() {
    let table = Vec::from_iter(noisy(4096).iter().map(|it| *it as f32));
    let [few, many] = [2, 300].map(|items| {
        let mut sums = [0.0; 300];
        forcing().run_range(Windows { table: &table, sums: &mut sums }, 0..items).unwrap();
        sums
    });
    assert!(few[1] > 0.0);
    assert_same(&few[..2], &many[..2]);
}
