//! Views, and copies between all kinds of memory.

#![forbid(unsafe_code)]

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use cuda_api::driver::*;
use cuda_api_tests::Kernels;

use crate::ON_GPU;

scenarios!(
    views_are_the_parts_that_they_name,
    a_range_outside_panics_or_is_none,
    casts_check_size_and_alignment,
    shared_views_keep_their_buffer,
    every_kind_of_memory_copies_to_every_other,
    unequal_lengths_queue_nothing_and_give_the_buffer_back,
    borrowed_pinned_memory_is_done_with_on_return,
    any_value_fills,
    rows_leave_their_gaps_alone,
    large_copies_arrive_whole,
    pinned_parts_travel_by_themselves,
);

fn count(len: u32) -> Vec<u32> {
    Vec::from_iter(0..len)
}

fn views_are_the_parts_that_they_name(context: &Context) {
    let stream = context.stream().unwrap();
    for mut buffer in [
        stream.alloc_from(&count(7)).unwrap(),
        DeviceBuffer::from_slice(context, &count(7)).unwrap(),
    ] {
        assert_eq!(buffer.slice(2..=5).slice(1..).to_vec().unwrap(), [3, 4, 5]);
        assert_eq!(buffer.try_clone().unwrap().to_vec().unwrap(), count(7));
        let (head, tail) = buffer.split_at_mut(3);
        stream.copy_into(tail.slice(1..), head).unwrap();
        for (index, chunk) in buffer.slice_mut(2..).chunks_mut(2).enumerate() {
            stream.fill(chunk, 10 + index as u32).unwrap();
        }
        stream.synchronize().unwrap();
        assert_eq!(buffer.to_vec().unwrap(), [4, 5, 10, 10, 11, 11, 12]);
        assert_eq!(Vec::from_iter(buffer.chunks(3).rev().map(DeviceView::len)), [1, 3, 3]);
        assert!(buffer.slice(7..).to_vec().unwrap().is_empty());
    }
}

fn a_range_outside_panics_or_is_none(context: &Context) {
    let mut buffer = context.stream().unwrap().alloc::<u32>(4).unwrap();
    let (start, end) = (3, 2);
    assert!(buffer.get(..5).is_none() && buffer.get(start..end).is_none());
    assert!(buffer.get_mut(..=usize::MAX).is_none() && buffer.get_mut(4..).is_some());
    let panic = catch_unwind(AssertUnwindSafe(|| buffer.slice(1..=4).len())).unwrap_err();
    assert_eq!(panic.downcast_ref::<String>().unwrap(), "the range 1..=4 is not within 4 elements");
}

fn casts_check_size_and_alignment(context: &Context) {
    let bytes = context.stream().unwrap().alloc_from(&[1_u8, 0, 2, 0, 3, 0, 4]).unwrap();
    assert_eq!(bytes.slice(2..6).cast::<u16>().unwrap().to_vec().unwrap(), [2, 3]);
    assert_eq!(bytes.cast::<u16>().unwrap_err().to_string(), "7 bytes are no whole number of u16");
    assert!(
        bytes.slice(1..).cast::<u16>().unwrap_err().to_string().ends_with("is not aligned for u16")
    );

    let mut pinned = context.alloc_pinned_from(&[1_u8, 0, 2, 0, 3]).unwrap();
    let (_, odd) = pinned.split_off(4).cast::<u16>().unwrap_err().into_parts();
    assert_eq!((&*pinned.cast::<u16>().unwrap(), &*odd.unwrap()), (&[1, 2][..], &[3][..]));
}

fn shared_views_keep_their_buffer(context: &Context) {
    let stream = context.stream().unwrap();
    let weights = stream.alloc_from(&count(8)).unwrap().into_shared();
    let layer = weights.slice_shared(2..4).cast_shared::<[u32; 2]>().unwrap();
    assert!(weights.get_shared(9..).is_none());
    drop(weights);
    let _next = stream.alloc_zeroed::<u32>(8).unwrap();
    assert_eq!(layer.clone().to_vec().unwrap(), [[2, 3]]);
}

fn every_kind_of_memory_copies_to_every_other(context: &Context) {
    let stream = Stream::new(context).unwrap();
    let (mut pinned, mut array, mut back) =
        (context.alloc_pinned::<u32>(5).unwrap(), [0; 5], vec![0; 5]);
    let (mut own, mut plain) =
        (stream.alloc(5).unwrap(), DeviceBuffer::zeroed(context, 9).unwrap());
    stream.copy_into(&count(5), &mut pinned).unwrap();
    stream.copy_into(&pinned, &mut own).unwrap();
    stream.copy_into(&own, plain.slice_mut(4..)).unwrap();
    stream.copy_into(plain.slice(3..8), &mut array).unwrap();
    stream.copy_into(&array[1..], own.slice_mut(1..)).unwrap();
    stream.copy_into(&own.into_shared(), &mut pinned).unwrap();
    stream.copy_into(&pinned, &mut back).unwrap();
    assert_eq!(back, [0, 0, 1, 2, 3]);
}

fn unequal_lengths_queue_nothing_and_give_the_buffer_back(context: &Context) {
    let stream = context.stream().unwrap();
    let mut buffer = stream.alloc_from(&count(3)).unwrap();
    let error = stream.copy_into(&[9, 9], &mut buffer).unwrap_err();
    assert_eq!(error.to_string(), "cannot copy 2 elements over 3");
    let pinned = context.alloc_pinned_from(&[9, 9]).unwrap();
    let pinned = stream.try_upload(pinned, &mut buffer).unwrap_err().into_parts().1.unwrap();
    let mut pinned = stream.try_download(&buffer, pinned).unwrap_err().into_parts().1;
    Graph::capture(&stream, |stream| {
        pinned = stream
            .try_download(buffer.slice(1..), pinned.take().unwrap())
            .unwrap_err()
            .into_parts()
            .1;
        Ok(())
    })
    .unwrap();
    assert_eq!((&*pinned.unwrap(), buffer.to_vec().unwrap()), (&[9, 9][..], count(3)));
}

fn borrowed_pinned_memory_is_done_with_on_return(context: &Context) {
    let (stream, kernels) = (context.stream().unwrap(), Kernels::load(context).unwrap());
    let (mut pinned, mut pageable) =
        (context.alloc_pinned_from(&[1_u8; 999]).unwrap(), vec![1_u8; 1 << 20]);
    for host in [&mut pinned[9..], &mut pageable[..]] {
        kernels.spin(&stream, Duration::from_millis(10), 1).unwrap();
        let buffer = stream.alloc_from(&*host).unwrap();
        host.fill(2);
        assert!(buffer.to_vec().unwrap().iter().all(|byte| *byte == 1));
    }
}

fn any_value_fills(context: &Context) {
    fn check<T: Pod + PartialEq + std::fmt::Debug>(stream: &Stream, value: T) {
        let mut bytes = stream.alloc_zeroed::<u8>(align_of::<T>() + 13 * size_of::<T>()).unwrap();
        let mut shifted = bytes.slice_mut(align_of::<T>()..);
        let mut all = shifted.cast_mut::<T>().unwrap();
        stream.fill(all.slice_mut(1..12), value).unwrap();
        let expected = [&[T::zeroed()][..], &[value; 11], &[T::zeroed()]].concat();
        assert_eq!(all.to_vec().unwrap(), expected);
    }
    let stream = context.stream().unwrap();
    check(&stream, 7_u8);
    check(&stream, 0x0102_u16);
    check(&stream, -1.5_f32);
    check(&stream, std::f64::consts::PI);
    check(&stream, 0x0102_0304_0102_0304_u64);
    check(&stream, [1_u8, 2, 3, 4]);
    check(&stream, [1_u16, 2, 3]);
}

fn rows_leave_their_gaps_alone(context: &Context) {
    let stream = context.stream().unwrap();
    let rows = |from_pitch, to_pitch| Rows::new(3, 2).with_pitches(from_pitch, to_pitch);
    let (mut first, mut second) =
        (stream.alloc_zeroed(8).unwrap(), stream.alloc_zeroed(7).unwrap());
    let mut host = [9; 10];
    stream.copy_rows(&count(12)[1..], &mut first, rows(4, 3)).unwrap();
    assert_eq!(first.to_vec().unwrap(), [1, 2, 0, 5, 6, 0, 9, 10]);
    stream.copy_rows(&first, second.slice_mut(1..), rows(3, 2)).unwrap();
    stream.copy_rows(second.slice(1..), &mut host, rows(2, 4)).unwrap();
    assert_eq!(host, [1, 2, 9, 9, 5, 6, 9, 9, 9, 10]);

    let mut refusal = |rows| stream.copy_rows(&first, &mut second, rows).unwrap_err().to_string();
    assert_eq!(
        refusal(rows(3, 3)),
        "3 rows of 2 elements at a pitch of 3 do not fit the target's 7"
    );
    assert_eq!(refusal(rows(1, 2)), "rows of 2 elements overlap at the source's pitch of 1");
    assert!(refusal(rows(usize::MAX, 2)).ends_with("do not fit the source's 8"));
}

fn large_copies_arrive_whole(context: &Context) {
    let (stream, kernels) = (context.stream().unwrap(), Kernels::load(context).unwrap());
    let block = count(999_983);
    let values = block.repeat(if ON_GPU { 67 } else { 5 });
    for stream in [stream, context.per_thread_stream()] {
        let mut buffer = stream.alloc::<u32>(values.len() + 1).unwrap();
        kernels.spin(&stream, Duration::from_millis(20), 1).unwrap();
        stream.fill(&mut buffer, 7).unwrap();
        stream.copy_into(&values, buffer.slice_mut(1..)).unwrap();
        kernels.spin(&stream, Duration::from_millis(20), 1).unwrap();
        stream.fill(buffer.slice_mut(..1), 8).unwrap();
        let back = buffer.to_vec().unwrap();
        assert!(back[0] == 8 && back[1..] == values);
    }
}

fn pinned_parts_travel_by_themselves(context: &Context) {
    let stream = context.stream().unwrap();
    let mut buffer = stream.alloc_from(&count(6)).unwrap();
    let mut head = context.alloc_pinned_from(&[7, 8, 0, 0, 0]).unwrap();
    let tail = head.split_off(2);
    let up = stream.try_upload(head, buffer.slice_mut(..2)).unwrap();
    let down = stream.try_download(buffer.slice(1..4), tail).unwrap();
    drop(up);
    assert_eq!(*down.wait().unwrap(), [8, 2, 3]);
}
