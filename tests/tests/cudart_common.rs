//! The functions that choose among the runtime's ABIs do the same on every release.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::ffi::{CStr, OsStr};
use std::ptr::{null_mut, without_provenance_mut as at};

// With a module of forms, as programs import it: no name of the two may clash.
use cuda_api::cudart::v12::*;
use cuda_api::cudart::*;
use cuda_api::libraries::CUDART;
use cuda_api::{ErrorKind, Result};
use cuda_api_tests::{Case, fakes, simulator};

/// Runs `body` on a fake of each major, and tells it the release.
fn on_each_major(body: fn(&str) -> Result<()>) {
    let runtimes =
        [("11.8", "libcudart.so.11.0"), ("12.9", "libcudart.so.12"), ("13.5", "libcudart.so.13")];
    for (release, soname) in runtimes {
        let case = Case::new().prepare(|root| {
            let include = cuda_api_pins::headers(release).unwrap();
            let arguments = [OsStr::new("-I"), include.as_os_str()];
            root.fake_with(root.library(soname), fakes::CUDART_FORMS, &arguments);
        });
        case.run(|_| body(release).unwrap());
    }
}

/// What the fake says of its last call.
fn seen() -> String {
    let address = CUDART.load().unwrap().exports().address("seen").unwrap();
    // SAFETY: the fake keeps a terminated string there.
    unsafe { CStr::from_ptr(address.cast().as_ptr()) }.to_str().unwrap().to_owned()
}

#[test]
fn each_real_runtime_is_reached() {
    for release in ["11.8", "12.0", "13.0"] {
        Case::new().real("cudart", release).run(|_| {
            // No device has this ordinal, so the runtime itself refuses, with or without a GPU.
            let error = device_properties(-5).unwrap_err();
            assert!(error.status::<cudaError_t>().is_some(), "{release}: {error}");
        });
    }
}

#[test]
fn the_safe_functions_are_refused_in_a_host_function() {
    Case::new().simulated().run(|_| {
        let work = || {
            let flags = cudaGetDriverEntryPointFlags::cudaEnableDefault;
            Ok([
                device_properties(0).unwrap_err(),
                choose_device(&DeviceProperties::default()).unwrap_err(),
                driver_entry_point(c"cuInit", flags).unwrap_err(),
            ])
        };
        let call = simulator::context(0).stream().unwrap().call_host(work).unwrap();
        let errors = call.wait().unwrap().map(|error| error.to_string());
        assert_eq!(errors, ["a host function cannot call CUDA"; 3]);
    });
}

#[test]
fn a_batch_whose_lists_differ_is_refused() {
    // SAFETY: the call does not reach the library.
    let result = unsafe { memcpy_batch_async(&[], &[], &[1], &[], &[], null_mut()) };
    assert_eq!(result.unwrap_err().kind(), ErrorKind::InvalidArgument);
}

#[test]
#[ignore = "needs the pinned headers, micromamba and apt"]
fn devices_and_functions() {
    on_each_major(|_| {
        let mut properties = device_properties(1)?;
        assert_eq!((&*properties.name, properties.multiprocessor_count), ("Fake", 133));
        assert_eq!(properties.reserved_shared_mem_per_block, 1024);
        assert_eq!((choose_device(&properties)?, &*seen()), (3, "Fake 133"));
        properties.name = "x".repeat(300);
        assert_eq!((choose_device(&properties)?, seen()), (3, "x".repeat(255)));

        // SAFETY: the fake follows no handle.
        let attributes = unsafe { function_attributes(at(32)) }?;
        assert_eq!((attributes.numRegs, attributes.preferredShmemCarveout), (32, 50));
        assert_eq!(driver_entry_point(c"cuInit", Default::default())?.unwrap().as_ptr(), at(7));
        assert_eq!(driver_entry_point(c"", Default::default())?, None);
        Ok(())
    });
}

#[test]
#[ignore = "needs the pinned headers, micromamba and apt"]
fn memory() {
    // SAFETY: the fake follows no handle, and touches no memory that is described.
    on_each_major(|release| unsafe {
        assert_eq!(pointer_attributes(at(16))?.hostPointer, at(16));
        mem_prefetch_async(at(16), 64, MemoryLocation::Host, at(2))?;
        assert_eq!(seen(), "16 64 -1 2");
        let advice = cudaMemoryAdvise::cudaMemAdviseSetAccessedBy;
        mem_advise(at(16), 64, advice, MemoryLocation::Device(3))?;
        assert_eq!(seen(), "16 64 5 3");

        let attributes = [Default::default()];
        let batch = memcpy_batch_async(&[at(16)], &[at(32)], &[8], &attributes, &[0], at(2));
        if release == "11.8" {
            assert_eq!(batch.unwrap_err().kind(), ErrorKind::UnsupportedVersion);
            return Ok(());
        }
        assert_eq!((batch?, &*seen()), ((), "16 32 8 1 1 2"));
        memcpy_3d_batch_async(&[Default::default(); 3], at(2))?;
        assert_eq!(seen(), "3 0 2");
        Ok(())
    });
}

#[test]
#[ignore = "needs the pinned headers, micromamba and apt"]
fn external_resources() {
    // SAFETY: the fake follows no handle.
    on_each_major(|_| unsafe {
        let mut memory = v11_8::cudaExternalMemoryHandleDesc::default();
        (memory.handle.fd, memory.size, memory.flags) = (9, 4096, 1);
        assert_eq!((import_external_memory(&memory)?, &*seen()), (at(1), "9 4096 1"));
        let buffer = v11_8::cudaExternalMemoryBufferDesc { offset: 8, size: 64, flags: 0 };
        assert_eq!((external_memory_mapped_buffer(at(1), &buffer)?, &*seen()), (at(2), "1 8 64"));
        let levels =
            v11_8::cudaExternalMemoryMipmappedArrayDesc { numLevels: 6, ..Default::default() };
        let array = external_memory_mapped_mipmapped_array(at(1), &levels)?;
        assert_eq!((array, &*seen()), (at(3), "1 6"));
        let mut semaphore = v11_8::cudaExternalSemaphoreHandleDesc::default();
        (semaphore.handle.fd, semaphore.flags) = (10, 2);
        assert_eq!((import_external_semaphore(&semaphore)?, &*seen()), (at(4), "10 2"));
        Ok(())
    });
}

#[test]
#[ignore = "needs the pinned headers, micromamba and apt"]
fn graphs_and_captures() {
    // SAFETY: the fake follows no handle.
    on_each_major(|release| unsafe {
        let (graph, edges) = (at(1), [(at(10), at(20)), (at(11), at(21))]);
        graph_add_dependencies(graph, &edges)?;
        assert_eq!(seen(), "add 11 21 2");
        graph_remove_dependencies(graph, &edges[..1])?;
        assert_eq!(seen(), "remove 10 20 1");
        assert_eq!(graph_edges(graph)?, edges);
        assert_eq!(graph_node_dependencies(at(10))?, [at(30), at(31)]);
        assert_eq!(graph_node_dependents(at(10))?, [at(40), at(41)]);

        let flags = cudaGraphInstantiateFlags::cudaGraphInstantiateFlagAutoFreeOnLaunch
            | cudaGraphInstantiateFlags::cudaGraphInstantiateFlagUseNodePriority;
        assert_eq!((graph_instantiate(graph, flags)?, &*seen()), (at(5), "1 9"));
        let mut info = Default::default();
        let error = graph_exec_update(at(5), graph, &mut info).unwrap_err();
        assert_eq!(error.status(), Some(cudaError_t::cudaErrorGraphExecUpdateFailure));
        let changed = cudaGraphExecUpdateResult::cudaGraphExecUpdateErrorTopologyChanged;
        assert_eq!((info.result, info.errorNode), (changed, at(6)));

        let capture = stream_capture_info(at(2))?;
        assert_eq!((capture.id, capture.graph, capture.dependencies), (9, graph, vec![at(50)]));
        let idle = stream_capture_info(null_mut())?;
        assert_eq!((idle.id, idle.graph, idle.dependencies), (0, null_mut(), vec![]));
        let set = cudaStreamUpdateCaptureDependenciesFlags::cudaStreamSetCaptureDependencies;
        stream_update_capture_dependencies(at(2), &[at(50)], set)?;
        assert_eq!(seen(), "2 50 1 1");

        let mut parameters = cudaGraphNodeParams::default();
        parameters.r#type = cudaGraphNodeType::cudaGraphNodeTypeEmpty;
        match graph_add_node(graph, &[at(10)], &mut parameters) {
            Err(error) if release == "11.8" => assert!(error.is_unavailable(), "{error}"),
            node => assert_eq!((node?, &*seen()), (at(8), "10 1 5")),
        }
        Ok(())
    });
}

#[test]
#[ignore = "needs the pinned headers, micromamba and apt"]
fn textures_and_surfaces() {
    // SAFETY: the fake follows no handle, and gives back the member of the union that it got.
    on_each_major(|_| unsafe {
        let kind = cudaResourceType::cudaResourceTypePitch2D;
        let mut resource = v11_8::cudaResourceDesc { resType: kind, ..Default::default() };
        resource.res.pitch2D.pitchInBytes = 512;
        let texture = cudaTextureDesc { seamlessCubemap: 1, ..Default::default() };
        let view = v11_8::cudaResourceViewDesc { lastLayer: 4, ..Default::default() };
        let object = create_texture_object(&resource, &texture, Some(&view))?;
        assert_eq!((object, &*seen()), (11, "512 1 4"));
        let back = texture_object_resource_desc(object)?;
        assert_eq!((back.resType, back.res.pitch2D.pitchInBytes), (kind, 512));
        assert_eq!(texture_object_texture_desc(object)?.seamlessCubemap, 1);
        assert_eq!(texture_object_resource_view_desc(object)?.lastLayer, 4);

        resource.res.array.array = at(64);
        assert_eq!(create_surface_object(&resource)?, 12);
        assert_eq!(surface_object_resource_desc(12)?.res.array.array, at(64));
        Ok(())
    });
}
