//! A context's limits and preferences.

#![forbid(unsafe_code)]

use cuda_api::driver::{CUfunc_cache, CUlimit, Context, LaunchConfig, RecordedGraph};
use cuda_api_tests::Kernels;

scenarios!(
    settings_are_kept_and_disturb_no_graph,
    a_recording_cannot_change_a_setting,
    a_split_fixes_the_stack
);

const STACK: CUlimit = CUlimit::CU_LIMIT_STACK_SIZE;

fn settings_are_kept_and_disturb_no_graph(context: &Context) {
    let (kernels, stream) = (Kernels::load(context).unwrap().declared, context.stream().unwrap());
    let ones = stream.alloc_from(&[1_u32; 3]).unwrap();
    let mut sum = stream.alloc_zeroed(3).unwrap();
    let (mut graph, ()) = RecordedGraph::record(&stream, |stream| {
        kernels.accumulate(stream, LaunchConfig::for_elements(3), &mut sum, &ones)
    })
    .unwrap();
    for (bytes, preference) in [
        (4096, CUfunc_cache::CU_FUNC_CACHE_PREFER_L1),
        (0, CUfunc_cache::CU_FUNC_CACHE_PREFER_SHARED),
    ] {
        graph.replay(&stream).unwrap();
        context.set_limit(STACK, bytes).unwrap();
        context.set_cache_preference(preference).unwrap();
        assert_eq!(context.limit(STACK).unwrap(), 4096);
        assert_eq!(context.cache_preference().unwrap(), preference);
    }
    graph.replay(&stream).unwrap();
    assert_eq!(sum.to_vec().unwrap(), [3; 3]);
    assert!(context.set_limit(CUlimit(999), 1).is_err());
}

fn a_recording_cannot_change_a_setting(context: &Context) {
    let (stream, before) = (context.stream().unwrap(), context.limit(STACK).unwrap());
    let refusal = RecordedGraph::record(&stream, |_| context.set_limit(STACK, 2 * before));
    assert!(refusal.unwrap_err().to_string().contains("a graph cannot hold"));
    assert_eq!(context.limit(STACK).unwrap(), before);
}

fn a_split_fixes_the_stack(context: &Context) {
    let (_shares, size) = (context.split(1).unwrap(), context.limit(STACK).unwrap());
    context.set_limit(STACK, size).unwrap();
    let error = context.set_limit(STACK, size + 1024).unwrap_err();
    assert!(error.to_string().starts_with("the stack cannot grow"), "{error}");
    assert_eq!(context.limit(STACK).unwrap(), size);
}
