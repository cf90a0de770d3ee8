//! Streams on a share of the GPU.

#![forbid(unsafe_code)]

use std::sync::{Arc, Mutex, mpsc};

use cuda_api::driver::*;
use cuda_api_tests::Kernels;

scenarios!(
    green_streams_use_the_contexts_buffers_and_kernels,
    a_drop_waits_for_green_streams_too,
    an_impossible_split_is_refused,
    a_put_off_stream_does_not_make_a_quick_call_wait,
    the_use_of_a_green_contexts_last_holder_runs_no_destructor
);

fn green_streams_use_the_contexts_buffers_and_kernels(context: &Context) {
    let (kernels, all) =
        (Kernels::load(context).unwrap().declared, LaunchConfig::for_elements(300));
    let (small, rest) = context.split(2).unwrap();
    let total = context.device().unwrap().query(DeviceAttribute::MULTIPROCESSORS).unwrap();
    assert!(small.multiprocessors() >= 2);
    assert_eq!(small.multiprocessors() + rest.multiprocessors(), total);
    let (plain, first) = (context.stream().unwrap(), small.stream().unwrap());
    let second = rest.split(1).unwrap().1.stream_with_priority(-1).unwrap();
    drop((small, rest));

    let (mut sum, mut addend) = (plain.alloc_zeroed(300).unwrap(), first.alloc(300).unwrap());
    kernels.spin(&first, LaunchConfig::for_elements(1), 5_000_000).unwrap();
    kernels.fill(&first, all, &mut addend, 3).unwrap();
    kernels.accumulate(&second, all, &mut sum, &addend).unwrap();
    let refused = Graph::capture(&first, |_| Ok(())).unwrap_err();
    assert!(refused.to_string().contains("green context"));

    let value = Parameter::new(0);
    let (mut graph, ()) = RecordedGraph::record(&plain, |_| {
        kernels.fill(&second, all, &mut addend, value)?;
        kernels.accumulate(&plain, all, &mut sum, &addend)
    })
    .unwrap();
    drop((first, second));
    graph.set(value, 40).unwrap();
    graph.replay(&plain).unwrap();
    let (mut parent, ()) = RecordedGraph::record(&plain, |it| graph.replay(it).map(drop)).unwrap();
    graph.update(&plain, |it| kernels.fill(it, all, &mut addend, value)).unwrap();
    drop(graph);
    parent.replay(&plain).unwrap();
    drop(parent);
    assert_eq!(sum.to_vec().unwrap(), [83; 300]);
}

fn a_drop_waits_for_green_streams_too(context: &Context) {
    let (kernels, share) = (Kernels::load(context).unwrap().declared, context.split(2).unwrap().0);
    let stream = share.stream().unwrap();
    assert_eq!(stream.green_context().map(GreenContext::as_raw), Some(share.as_raw()));
    let mut values = RegisteredBuffer::new(&stream, vec![0; 300]).unwrap();
    kernels.spin(&stream, LaunchConfig::for_elements(1), 50_000_000).unwrap();
    kernels.fill(&stream, LaunchConfig::for_elements(300), &mut values, 1).unwrap();
    drop(values);
    assert!(stream.is_done().unwrap());
}

fn an_impossible_split_is_refused(context: &Context) {
    let total = context.device().unwrap().query(DeviceAttribute::MULTIPROCESSORS).unwrap();
    for count in [0, total, u32::MAX] {
        let expected =
            format!("{total} multiprocessors cannot be split into {count} and some more");
        assert_eq!(context.split(count).unwrap_err().to_string(), expected);
    }
}

fn a_put_off_stream_does_not_make_a_quick_call_wait(context: &Context) {
    let (stream, last_holder) = (context.stream().unwrap(), context.split(2).unwrap().0.stream());
    let (event, last_holder) = (Event::new(context).unwrap(), last_holder.unwrap());
    let (lock, (dropped, wait)) = (Arc::new(Mutex::new(())), mpsc::channel());
    let (held, needed) = (lock.lock().unwrap(), Arc::clone(&lock));
    let call = stream.call_host(move || {
        drop(last_holder);
        dropped.send(()).unwrap();
        drop(needed.lock().unwrap());
        Ok(())
    });
    wait.recv().unwrap();
    drop(event);
    drop(held);
    call.unwrap().wait().unwrap();
    context.synchronize().unwrap();
}

/// A green context's release makes those that were put off, and these may need the buffer.
fn the_use_of_a_green_contexts_last_holder_runs_no_destructor(context: &Context) {
    struct Reader(Arc<DeviceBuffer<u8>>, mpsc::Sender<Vec<u8>>);
    impl Drop for Reader {
        fn drop(&mut self) {
            self.1.send(self.0.to_vec().unwrap()).unwrap();
        }
    }
    type Use = fn(&DeviceBuffer<u8>, &[Stream]);
    let uses: [Use; 3] = [
        |buffer, others| _ = buffer.raw_on(&others[0]).unwrap(),
        |buffer, _| _ = buffer.as_raw(),
        |buffer, others| others.iter().for_each(|on| _ = buffer.as_view().raw_on(on).unwrap()),
    ];
    let (home, others) = (context.stream().unwrap(), [(); 10].map(|()| context.stream().unwrap()));
    for (index, use_buffer) in uses.into_iter().enumerate() {
        let (buffer, (sender, read)) = (Arc::new(home.alloc_from(&[7]).unwrap()), mpsc::channel());
        let work = |stream: &Stream| {
            stream.keep_for_replay(|| Reader(Arc::clone(&buffer), sender));
            stream.alloc_zeroed::<u8>(1).map(drop)
        };
        let (mut graph, ()) = RecordedGraph::record(&home, work).unwrap();
        graph.replay(&home).unwrap();
        let green = context.split(2).unwrap().0.stream().unwrap();
        buffer.as_view().raw_on(&green).unwrap();
        drop(green);
        let (dropped, wait) = mpsc::channel();
        let discard = move || {
            drop(graph);
            Ok(dropped.send(()))
        };
        let _call = home.call_host(discard).unwrap();
        wait.recv().unwrap();

        use_buffer(&buffer, &others);
        assert!(read.try_recv().is_err(), "the destructor ran in use {index}");
        context.synchronize().unwrap();
        assert_eq!(read.try_recv(), Ok(vec![7]));
    }
}
