//! NVML's Rust API against drivers of different ages and habits.

use std::sync::atomic::Ordering::SeqCst;

use cuda_api::nvml::{Device, FabricState, Limitation, Nvml, nvmlReturn_t};
use cuda_api::{ErrorKind, libraries};
use cuda_api_tests::{Case, fakes};

const BASE: &str = "
    int users;
    int nvmlInit_v2() { users++; return 0; }
    int nvmlShutdown() { users--; return 0; }
    int nvmlDeviceGetCount_v2(int *count) { *count = 3; return 0; }
    int nvmlDeviceGetHandleByIndex_v2(int index, long *device) { *device = index + 1; return index == 1 ? 4 : 0; }
";

fn with_device(source: &str, body: impl FnOnce(Device<'_>)) {
    Case::new().fake("libnvidia-ml.so.1", &format!("{BASE}{source}")).run(|_| {
        body(Nvml::new().unwrap().device(0).unwrap());
        assert_eq!(fakes::knob(&libraries::NVML, "users").load(SeqCst), 0);
    });
}

#[test]
fn limitations_are_told_apart_from_failures() {
    let source = "int nvmlDeviceGetFanSpeed() { return 3; } int nvmlDeviceGetPowerUsage() { return 15; } int nvmlDeviceGetIndex() { return 13; }";
    with_device(source, |device| {
        let limitation = |result: cuda_api::Result<u32>| Limitation::of(&result.unwrap_err());
        assert_eq!(limitation(device.fan_percent()), Some(Limitation::NotSupported));
        assert_eq!(limitation(device.index()), Some(Limitation::DriverTooOld));
        assert_eq!(limitation(device.temperature_celsius()), Some(Limitation::DriverTooOld));
        assert_eq!(limitation(device.power_milliwatts()), None);
        let nvml = Nvml::new().unwrap();
        let devices: Vec<_> = nvml
            .devices()
            .unwrap()
            .map(|device| device.err().and_then(|error| Limitation::of(&error)))
            .collect();
        assert_eq!(devices, [None, Some(Limitation::NoPermission), None]);
    });
}

#[test]
fn memory_falls_back_to_the_older_struct() {
    let older =
        "int nvmlDeviceGetMemoryInfo(long d, long *m) { m[0] = 10; m[1] = 6; m[2] = 4; return 0; }";
    let newer = |status| {
        format!(
            "int nvmlDeviceGetMemoryInfo_v2(long d, long *m) {{ m[1] = 10; m[2] = 1; m[3] = 6; m[4] = 3; return (int)m[0] == 0x2000028 ? {status} : 999; }}"
        )
    };
    for (newer, used, reserved) in [
        (newer(0), 3, Some(1)),
        (newer(25), 4, None),
        (newer(13), 4, None),
        (String::new(), 4, None),
    ] {
        with_device(&format!("{older}{newer}"), |device| {
            let memory = device.memory().unwrap();
            assert_eq!(
                (memory.total, memory.free, memory.used, memory.reserved),
                (10, 6, used, reserved)
            );
        });
    }
    with_device(&format!("{older}{}", newer(15)), |device| {
        assert_eq!(device.memory().unwrap_err().code(), Some(15))
    });
}

#[test]
fn the_fabric_struct_is_negotiated() {
    for (newest, expected) in [(3, (Some(6), Some(2))), (2, (Some(6), None)), (1, (None, None))] {
        let source = format!(
            "int nvmlDeviceGetGpuFabricInfo(long d, int *f) {{ f[5] = 9; f[6] = 3; return 0; }}
             int nvmlDeviceGetGpuFabricInfoV(long d, int *f) {{
                 if (f[0] >> 24 > {newest}) return 25;
                 f[6] = 9; f[7] = 3; f[8] = 6;
                 if ((f[0] & 0xffff) == 40) f[9] = 2;
                 return 0;
             }}"
        );
        with_device(&source, |device| {
            let fabric = device.fabric().unwrap();
            assert_eq!(
                (fabric.state, fabric.clique_id),
                (FabricState::Completed(nvmlReturn_t::NVML_SUCCESS), 9)
            );
            assert_eq!((fabric.health_mask, fabric.health_summary), expected);
        });
    }
}

const PROCESSES: &str = "
    int length, growth, record, clears, instance;
    int nvmlDeviceGetComputeRunningProcesses_v3(long device, unsigned *count, char *records) {
        unsigned capacity = *count;
        *count = length;
        length *= 1 + growth;
        if (capacity < *count) return 7;
        if (clears) memset(records, 0, capacity * record);
        for (int i = 0; i < *count; i++, records += record) {
            *(int *)records = 100 + i;
            ((long *)records)[1] = i ? 4096L * i : -1;
            ((int *)records)[4] = ((int *)records)[5] = instance;
            if (record == 32) ((long *)records)[3] = 0;
        }
        return 0;
    }";

#[test]
fn process_records_of_either_size_are_read_correctly() {
    with_device(PROCESSES, |device| {
        let set = |name, value| fakes::knob(&libraries::NVML, name).store(value, SeqCst);
        for (record, clears, instance) in
            [24, 32].into_iter().flat_map(|r| [(r, 0, -1), (r, 1, -1), (r, 0, 0), (r, 1, 0)])
        {
            for length in 0..12 {
                for (name, value) in [
                    ("record", record),
                    ("clears", clears),
                    ("instance", instance),
                    ("length", length),
                ] {
                    set(name, value);
                }
                let found: Vec<_> = device
                    .compute_processes()
                    .unwrap()
                    .iter()
                    .map(|p| (p.pid, p.used_memory, p.compute_instance))
                    .collect();
                let expected = (0..length as u32).map(|i| {
                    (100 + i, (i > 0).then_some(4096 * u64::from(i)), instance.try_into().ok())
                });
                assert_eq!(found, Vec::from_iter(expected), "{length} records of {record} bytes");
            }
        }
        set("growth", 2);
        assert_eq!(device.compute_processes().unwrap_err().kind(), ErrorKind::Io);
    });
}

#[test]
fn empty_mig_slots_and_absent_links_are_skipped() {
    let source = r#"
        int nvmlDeviceGetMigMode(long d, int *now, int *next) { *now = d == 1; *next = 0; return 0; }
        int nvmlDeviceGetMaxMigDeviceCount(long d, int *count) { *count = 7; return 0; }
        int nvmlDeviceGetMigDeviceHandleByIndex(long d, int slot, long *mig) { *mig = 10 + slot; return slot % 4 == 1 ? 0 : 6; }
        int nvmlDeviceGetNvLinkState(long d, int link, int *up) { *up = link == 0; return link > 2 ? 2 : link == 1 ? 3 : 0; }
        int nvmlDeviceGetNvLinkRemotePciInfo_v2(long d, int link, char *pci) { strcpy(pci + 36, "00000000:3B:00.0"); return 0; }"#;
    with_device(source, |device| {
        let instances = device.mig_devices().unwrap();
        assert_eq!(
            Vec::from_iter(instances.iter().map(|instance| instance.as_raw().addr())),
            [11, 15]
        );
        assert_eq!(instances[0].mig_devices().unwrap(), []);
        let links = device
            .nvlinks()
            .unwrap()
            .into_iter()
            .map(|link| (link.index, link.is_active, link.remote.map(|pci| pci.bus_id)));
        assert_eq!(
            Vec::from_iter(links),
            [(0, true, Some("00000000:3B:00.0".into())), (2, false, None)]
        );
    });
}
