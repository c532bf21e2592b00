//! Slices that are read back, or seen as arrays of their elements, and the constructor that takes them.

use gigabind::{Gpu, GpuBindings, GpuList, GpuType, Slice, SliceMut};

use crate::support::{Stamp, assert_same, every_device, gpu, noisy, stamped};

#[derive(GpuBindings)]
#[gpu(new, types(T = [[u32; 3], [u8; 4], [u16; 5]]), wgsl = "fn kernel() { to = table_at(table_len() - 1u - index()); again = own; }")]
struct Reverse<'a, T> {
    own: Slice<'a, T>,
    #[gpu(whole)]
    table: Slice<'a, T>,
    #[gpu(out)]
    to: SliceMut<'a, T>,
    #[gpu(out)]
    again: SliceMut<'a, T>,
}

fn check_arrays<T: GpuType + PartialEq + std::fmt::Debug, const N: usize>(
    gpu: &Gpu,
    number: fn(u32) -> T,
) where
    for<'a> Reverse<'a, [T; N]>: GpuBindings,
{
    // On the small devices, this is more than one page.
    let len = 5200 / size_of::<[T; N]>() * N;
    for skip in [0, 1, N] {
        let values = Vec::from_iter(noisy(skip + len + 1).into_iter().map(number));
        let ([mut to, mut again], from) =
            ([(); 2].map(|()| gpu.upload(&values).unwrap()), gpu.upload(&values).unwrap());
        let (part, arrays) = (skip..skip + len, from.slice(skip..skip + len).as_arrays::<N>());
        let [written, copy] =
            [&mut to, &mut again].map(|it| it.slice_mut(part.clone()).as_arrays::<N>());
        gpu.run(Reverse::new(arrays, arrays, written, copy)).unwrap();
        let mut expected = values.clone();
        expected[part.clone()].as_chunks_mut::<N>().0.reverse();
        assert_same(&to.to_vec().unwrap(), &expected);
        assert_same(&again.to_vec().unwrap(), &values);
        assert_same(&arrays.to_vec().unwrap(), values[part.clone()].as_chunks().0);

        let first = *values.first_chunk::<N>().unwrap();
        gpu.fill(to.slice_mut(part.clone()).as_arrays(), first).unwrap();
        expected[part].as_chunks_mut().0.fill(first);
        assert_same(&to.to_vec().unwrap(), &expected);
    }
}

#[test]
fn numbers_on_the_device_serve_as_arrays_at_any_offset_and_across_pages() {
    for gpu in every_device() {
        check_arrays::<u32, 3>(gpu, |it| it);
        check_arrays::<u8, 4>(gpu, |it| it as u8);
        check_arrays::<u16, 5>(gpu, |it| it as u16);
    }
}

#[test]
fn arrays_on_the_device_serve_as_numbers() {
    let values = noisy(3000);
    for gpu in every_device() {
        let mut points = gpu.upload(values.as_chunks::<3>().0).unwrap();
        gpu.run(Stamp { value: points.slice_mut(..).as_flattened() }).unwrap();
        assert_same(points.to_vec().unwrap().as_flattened(), &stamped(&values, 0..3000));
    }
}

#[test]
fn primitives_take_arrays_that_lie_in_two_pages() {
    let (values, indices) = (noisy(1801), Vec::from_iter((0..600).map(|it| it * 7 % 600)));
    for gpu in every_device() {
        let (from, mut to) = (gpu.upload(&values).unwrap(), gpu.upload(&[0_u32; 1800]).unwrap());
        gigabind_kernels::gather(
            gpu,
            from.slice(1..).as_arrays::<3>(),
            &indices,
            to.slice_mut(..).as_arrays(),
        )
        .unwrap();
        let expected = indices.iter().map(|it: &u32| values[1..].as_chunks::<3>().0[*it as usize]);
        assert_same(&to.to_vec().unwrap(), Vec::from_iter(expected).as_flattened());
    }
}

#[test]
fn primitives_take_words_that_start_at_any_byte() {
    let bytes = Vec::from_iter(noisy(4003).into_iter().map(|it| it as u8));
    let mut expected =
        Vec::from_iter(bytes[1..4001].as_chunks().0.iter().map(|it| u32::from_ne_bytes(*it)));
    expected.sort();
    let mut on_device = gpu().upload(&bytes).unwrap();
    let mut words = on_device.slice_mut(1..4001).as_arrays::<4>().cast::<u32>();
    assert_eq!(gigabind_kernels::max(gpu(), &words).unwrap(), expected.last().copied());
    gigabind_kernels::sort(gpu(), &mut words).unwrap();
    assert_same(&words.as_slice().to_vec().unwrap(), &expected);
}

#[test]
fn a_slice_is_read_wherever_it_lies() {
    let values = noisy(50);
    let (mut on_device, mut list) =
        (gpu().upload(&values).unwrap(), gpu().list::<u32>(90).unwrap());
    list.extend_from_slice(&values).unwrap();
    assert_same(&Slice::from(&values).slice(3..).to_vec().unwrap(), &values[3..]);
    assert_same(&Slice::from(&list).to_vec().unwrap(), &values);
    assert_eq!(list.count().to_vec().unwrap(), [50]);
    let (_, tail) = on_device.split_at_mut(20);
    assert_same(&tail.as_slice().cast::<i32>().cast::<u32>().to_vec().unwrap(), &values[20..]);

    let refusal = |outcome: gigabind::Result<Vec<[u32; 3]>>| outcome.unwrap_err().to_string();
    for slice in [Slice::from(&values), on_device.slice(..)] {
        assert!(refusal(slice.as_arrays().to_vec()).contains("a whole number of the arrays"));
        assert!(
            refusal(slice.slice(..51).as_arrays().to_vec())
                .contains("0..51 does not lie within 0..50")
        );
    }
    assert!(refusal(Slice::from(&list).as_arrays().to_vec()).contains("it is a list"));
}

#[test]
fn the_constructor_needs_no_conversions() {
    #[derive(GpuBindings)]
    #[gpu(
        new,
        wgsl = "fn kernel() { y = x * by + plain; total = y; if y > 8.0 { large_push(index()); } }"
    )]
    struct Mixed<'a> {
        x: Slice<'a, f32>,
        plain: &'a [f32],
        #[gpu(out)]
        y: SliceMut<'a, f32>,
        by: f32,
        #[gpu(reduce = sum)]
        total: &'a mut f32,
        #[gpu(append)]
        large: &'a mut GpuList<u32>,
    }
    let (x, plain) = (gpu().upload(&[1.0, 2.0, 3.0]).unwrap(), Vec::from([0.5; 3]));
    let (mut y, mut total, mut large) = (vec![0.0; 3], 0.0, gpu().list(3).unwrap());
    gpu().run(Mixed::new(&x, &plain, &mut y, 4.0, &mut total, &mut large)).unwrap();
    assert_eq!((y, total, large.to_vec().unwrap()), (vec![4.5, 8.5, 12.5], 25.5, vec![1, 2]));
}

#[test]
fn misaligned_arrays_may_share_their_buffer_with_a_written_field() {
    #[derive(GpuBindings)]
    #[gpu(new, kernel = exchange)]
    struct Exchange<'a> {
        first: SliceMut<'a, u32>,
        read: Slice<'a, [u32; 3]>,
        written: SliceMut<'a, [u32; 3]>,
    }
    #[gigabind::gpu]
    fn exchange(first: &mut u32, read: [u32; 3], written: &mut [u32; 3]) {
        (*first, written[1]) = (read[2], *first);
    }
    for gpu in every_device() {
        let mut values = gpu.upload(&Vec::from_iter(0..14_u32)).unwrap();
        let (first, rest) = values.split_at_mut(2);
        let (read, written) = rest.split_at_mut(6);
        gpu.run(Exchange::new(first, read.as_slice().as_arrays(), written.as_arrays())).unwrap();
        assert_eq!(values.to_vec().unwrap(), [4, 7, 2, 3, 4, 5, 6, 7, 8, 0, 10, 11, 1, 13]);
    }
}
