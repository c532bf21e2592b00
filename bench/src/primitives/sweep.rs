//! TEMPORARY: lines of `op sizes KNOB=a,b ...` on stdin.
use super::{
    products::{layouts, with_matrix_units},
    until_idle,
};
use anyhow::Result;
use gigabind::{Gpu, f16};
use gigabind_kernels::{self as k, Gemm, Keep, Shape};

pub(crate) fn run(_: &Gpu, len: usize) -> Result<()> {
    let gpu = &with_matrix_units()?;
    let (mut data, mut work, mut vals) =
        (gpu.zeros::<f32>(len)?, gpu.zeros::<f32>(len)?, gpu.zeros::<u32>(len)?);
    let mut halves = gpu.zeros::<f16>(len / 4)?;
    k::random(gpu, 1, 0, &mut data)?;
    k::random(gpu, 1, 0, &mut halves)?;
    for line in std::io::stdin().lines() {
        let line = line?;
        let words: Vec<&str> = line.split_whitespace().collect();
        if words.len() < 2 {
            continue;
        }
        let mut sets: Vec<Vec<(String, u32)>> = vec![vec![]];
        for w in &words[2..] {
            let (name, values) = w.split_once('=').unwrap();
            sets = sets
                .iter()
                .flat_map(|s| {
                    values.split(',').map(move |v| {
                        let mut s = s.clone();
                        s.push((name.to_owned(), v.parse().unwrap()));
                        s
                    })
                })
                .collect();
        }
        for size in words[1].split(',') {
            let d: Vec<usize> = size
                .split('x')
                .map(|it| {
                    it.strip_prefix('^')
                        .map_or_else(|| it.parse().unwrap(), |e| 1 << e.parse::<u32>().unwrap())
                })
                .collect();
            print!("{} {size} {}:", words[0], words[2..].join(" "));
            for set in &sets {
                *k::KNOBS.lock().unwrap() = set.clone();
                let (mut times, mut spent) = (Vec::new(), 0.0);
                let n: usize = d.iter().product();
                for run in 0..24 {
                    if ["sort", "pairs", "softmax"].contains(&words[0])
                        || words[0] == "scan" && run % 2 == 0
                    {
                        gpu.copy(data.slice(..n), work.slice_mut(..n))?;
                    }
                    let outcome = until_idle(gpu, || {
                        if words[0].starts_with("mm") || words[0].starts_with("hh") {
                            let [a, b, o] =
                                layouts([d[0], d[1], d[2], d[3]], words[0].ends_with('t'));
                            return if words[0].starts_with("mm") {
                                Gemm::new(&data, a, data.slice(len / 2..), b).run(gpu, &mut work, o)
                            } else {
                                Gemm::new(&halves, a, halves.slice(len / 8..), b)
                                    .run(gpu, &mut work, o)
                            };
                        }
                        let (x, y) = (data.slice(..n), work.slice_mut(..n));
                        match words[0] {
                            "sum" => k::sum(gpu, x).map(drop),
                            "argmax" => k::argmax(gpu, x).map(drop),
                            "scan" => k::inclusive_scan(gpu, y),
                            "select" => k::select(gpu, x, Keep::Above(0.5), y).map(drop),
                            "hist" => k::histogram(gpu, x, 0.0..=1.0, 256).map(drop),
                            "sort" => k::sort(gpu, y),
                            "pairs" => k::sort_by_key(gpu, y, vals.slice_mut(..n)),
                            "random" => k::random(gpu, 1, 0, y),
                            "softmax" => k::softmax(gpu, y, Shape::new(d[0], d[1])),
                            "transpose" => k::transpose(gpu, x, Shape::new(d[0], d[1]), y),
                            "copy" => gpu.copy(x, y),
                            _ => gpu.fill(y, 1.0),
                        }
                    });
                    match outcome {
                        Ok((t, ())) => {
                            times.push(t.as_secs_f64() * 1e6);
                            if run > 2 {
                                spent += t.as_secs_f64();
                            }
                        }
                        Err(e) => {
                            print!(" [{e}]");
                            times.push(0.0);
                            break;
                        }
                    }
                    if spent > 0.012 && run >= 7 {
                        break;
                    }
                }
                let first = times[0];
                times.sort_by(f64::total_cmp);
                print!(" {:.0}", times[(times.len() - 1) * 2 / 5]);
                if times[0] > 0.0 {
                    eprintln!(
                        "{} {:.0} {}",
                        words[0],
                        times[(times.len() - 1) * 2 / 5],
                        set.iter()
                            .map(|it| format!("{}={}", it.0, it.1))
                            .collect::<Vec<_>>()
                            .join(" ")
                    );
                }
                if first > 25e3 {
                    print!("({:.0}ms)", first / 1e3);
                }
            }
            println!();
        }
    }
    Ok(())
}
