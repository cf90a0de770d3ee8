//! The properties of a device.

use std::ffi::c_char;

use crate::callback::may_call_cuda;
use crate::cudart::{cudaGetDeviceProperties_v2, cudaUUID_t, v11_8, v12, v13};
use crate::{Function, Result};

/// Declares the struct, and its conversions from and to each release's `cudaDeviceProp`.
macro_rules! properties {
    ($($field:ident: $ty:ty = $c:ident,)*) => {
        /// The fields that `cudaDeviceProp` has in every release.
        ///
        /// [`cudaDeviceGetAttribute`](crate::cudart::cudaDeviceGetAttribute) tells the others, such
        /// as the clock rates.
        #[doc(alias = "cudaDeviceProp")]
        #[derive(Clone, Debug, Default, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct DeviceProperties {
            /// The product's name.
            pub name: String,
            $(#[doc = concat!("C's `", stringify!($c), "`.")] pub $field: $ty,)*
        }

        macro_rules! from_c {
            ($raw:ident) => {
                DeviceProperties { name: decode(&$raw.name), $($field: $raw.$c,)* }
            };
        }

        macro_rules! to_c {
            ($properties:ident, $module:ident) => {{
                let mut raw = $module::cudaDeviceProp::default();
                raw.name = encode(&$properties.name);
                $(raw.$c = $properties.$field;)*
                raw
            }};
        }
    };
}

properties! {
    uuid: cudaUUID_t = uuid,
    luid: [c_char; 8] = luid,
    luid_device_node_mask: u32 = luidDeviceNodeMask,
    total_global_mem: usize = totalGlobalMem,
    shared_mem_per_block: usize = sharedMemPerBlock,
    regs_per_block: i32 = regsPerBlock,
    warp_size: i32 = warpSize,
    mem_pitch: usize = memPitch,
    max_threads_per_block: i32 = maxThreadsPerBlock,
    max_threads_dim: [i32; 3] = maxThreadsDim,
    max_grid_size: [i32; 3] = maxGridSize,
    total_const_mem: usize = totalConstMem,
    major: i32 = major,
    minor: i32 = minor,
    texture_alignment: usize = textureAlignment,
    texture_pitch_alignment: usize = texturePitchAlignment,
    multiprocessor_count: i32 = multiProcessorCount,
    integrated: i32 = integrated,
    can_map_host_memory: i32 = canMapHostMemory,
    max_texture_1d: i32 = maxTexture1D,
    max_texture_1d_mipmap: i32 = maxTexture1DMipmap,
    max_texture_2d: [i32; 2] = maxTexture2D,
    max_texture_2d_mipmap: [i32; 2] = maxTexture2DMipmap,
    max_texture_2d_linear: [i32; 3] = maxTexture2DLinear,
    max_texture_2d_gather: [i32; 2] = maxTexture2DGather,
    max_texture_3d: [i32; 3] = maxTexture3D,
    max_texture_3d_alt: [i32; 3] = maxTexture3DAlt,
    max_texture_cubemap: i32 = maxTextureCubemap,
    max_texture_1d_layered: [i32; 2] = maxTexture1DLayered,
    max_texture_2d_layered: [i32; 3] = maxTexture2DLayered,
    max_texture_cubemap_layered: [i32; 2] = maxTextureCubemapLayered,
    max_surface_1d: i32 = maxSurface1D,
    max_surface_2d: [i32; 2] = maxSurface2D,
    max_surface_3d: [i32; 3] = maxSurface3D,
    max_surface_1d_layered: [i32; 2] = maxSurface1DLayered,
    max_surface_2d_layered: [i32; 3] = maxSurface2DLayered,
    max_surface_cubemap: i32 = maxSurfaceCubemap,
    max_surface_cubemap_layered: [i32; 2] = maxSurfaceCubemapLayered,
    surface_alignment: usize = surfaceAlignment,
    concurrent_kernels: i32 = concurrentKernels,
    ecc_enabled: i32 = ECCEnabled,
    pci_bus_id: i32 = pciBusID,
    pci_device_id: i32 = pciDeviceID,
    pci_domain_id: i32 = pciDomainID,
    tcc_driver: i32 = tccDriver,
    async_engine_count: i32 = asyncEngineCount,
    unified_addressing: i32 = unifiedAddressing,
    memory_bus_width: i32 = memoryBusWidth,
    l2_cache_size: i32 = l2CacheSize,
    persisting_l2_cache_max_size: i32 = persistingL2CacheMaxSize,
    max_threads_per_multiprocessor: i32 = maxThreadsPerMultiProcessor,
    stream_priorities_supported: i32 = streamPrioritiesSupported,
    global_l1_cache_supported: i32 = globalL1CacheSupported,
    local_l1_cache_supported: i32 = localL1CacheSupported,
    shared_mem_per_multiprocessor: usize = sharedMemPerMultiprocessor,
    regs_per_multiprocessor: i32 = regsPerMultiprocessor,
    managed_memory: i32 = managedMemory,
    is_multi_gpu_board: i32 = isMultiGpuBoard,
    multi_gpu_board_group_id: i32 = multiGpuBoardGroupID,
    host_native_atomic_supported: i32 = hostNativeAtomicSupported,
    pageable_memory_access: i32 = pageableMemoryAccess,
    concurrent_managed_access: i32 = concurrentManagedAccess,
    compute_preemption_supported: i32 = computePreemptionSupported,
    can_use_host_pointer_for_registered_mem: i32 = canUseHostPointerForRegisteredMem,
    cooperative_launch: i32 = cooperativeLaunch,
    shared_mem_per_block_optin: usize = sharedMemPerBlockOptin,
    pageable_memory_access_uses_host_page_tables: i32 = pageableMemoryAccessUsesHostPageTables,
    direct_managed_mem_access_from_host: i32 = directManagedMemAccessFromHost,
    max_blocks_per_multiprocessor: i32 = maxBlocksPerMultiProcessor,
    access_policy_max_window_size: i32 = accessPolicyMaxWindowSize,
    reserved_shared_mem_per_block: usize = reservedSharedMemPerBlock,
}

/// The properties of the device with this ordinal.
#[doc(alias = "cudaGetDeviceProperties")]
#[inline]
pub fn device_properties(device: i32) -> Result<DeviceProperties> {
    macro_rules! ask {
        ($function:path, $module:ident) => {{
            let mut raw = $module::cudaDeviceProp::default();
            // SAFETY: the output is valid, and the runtime checks the ordinal.
            unsafe { $function(&mut raw, device) }?;
            Ok(from_c!(raw))
        }};
    }
    may_call_cuda()?;
    if v13::cudaGetDeviceProperties::is_available() {
        ask!(v13::cudaGetDeviceProperties, v13)
    } else if cudaGetDeviceProperties_v2::is_available() {
        ask!(cudaGetDeviceProperties_v2, v12)
    } else {
        ask!(v11_8::cudaGetDeviceProperties, v11_8)
    }
}

/// The ordinal of the device that comes closest to `wanted`.
///
/// Start from [`DeviceProperties::default`], and set the fields that matter.
#[doc(alias = "cudaChooseDevice")]
#[inline]
pub fn choose_device(wanted: &DeviceProperties) -> Result<i32> {
    may_call_cuda()?;
    let mut device = 0;
    // SAFETY: both pointers are valid, and the name is terminated.
    unsafe {
        if v13::cudaChooseDevice::is_available() {
            v13::cudaChooseDevice(&mut device, &to_c!(wanted, v13))
        } else if v12::cudaChooseDevice::is_available() {
            v12::cudaChooseDevice(&mut device, &to_c!(wanted, v12))
        } else {
            v11_8::cudaChooseDevice(&mut device, &to_c!(wanted, v11_8))
        }
    }?;
    Ok(device)
}

#[inline]
fn decode(name: &[c_char]) -> String {
    let bytes = name.iter().map(|c| c.to_ne_bytes()[0]).take_while(|&byte| byte != 0);
    String::from_utf8_lossy(&Vec::from_iter(bytes)).into_owned()
}

/// Cuts a long name short, to leave room for the terminator.
#[inline]
fn encode(name: &str) -> [c_char; 256] {
    let mut chars = [0; 256];
    for (c, byte) in chars[..255].iter_mut().zip(name.bytes()) {
        *c = c_char::from_ne_bytes([byte]);
    }
    chars
}
