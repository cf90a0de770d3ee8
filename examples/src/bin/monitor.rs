//! Prints what each GPU is doing, and says why where a figure is missing.

#![forbid(unsafe_code)]

use cuda_api::Result;
use cuda_api::nvml::{Device, Limitation, Nvml, nvmlClockType_t, nvmlEccCounterType_t};

fn show<T>(label: &str, figure: Result<T>, format: impl FnOnce(T) -> String) -> Result<()> {
    let text = match figure {
        Ok(value) => format(value),
        Err(error) => format!("({})", Limitation::of(&error).ok_or(error)?),
    };
    println!("  {label:<12} {text}");
    Ok(())
}

fn report(gpu: Device<'_>) -> Result<()> {
    println!("GPU {}: {}", gpu.index()?, gpu.name()?);
    show("UUID", gpu.uuid(), |uuid| uuid)?;
    show("PCI", gpu.pci(), |pci| pci.bus_id)?;
    show("memory", gpu.memory(), |memory| {
        format!("{} of {} MiB", memory.used >> 20, memory.total >> 20)
    })?;
    show("busy", gpu.utilization(), |busy| format!("{}%", busy.gpu))?;
    show("temperature", gpu.temperature_celsius(), |celsius| format!("{celsius} C"))?;
    show("fan", gpu.fan_percent(), |percent| format!("{percent}%"))?;
    show("power", gpu.power_milliwatts(), |milliwatts| format!("{} W", milliwatts / 1000))?;
    show("SM clock", gpu.clock_mhz(nvmlClockType_t::NVML_CLOCK_SM), |mhz| format!("{mhz} MHz"))?;
    show("ECC errors", gpu.ecc_errors(nvmlEccCounterType_t::NVML_VOLATILE_ECC), |errors| {
        format!("{} corrected, {} uncorrected", errors.corrected, errors.uncorrected)
    })?;
    show("processes", gpu.compute_processes(), |all| {
        format!("{:?}", Vec::from_iter(all.iter().map(|process| process.pid)))
    })?;
    show("MIG", gpu.mig_devices(), |instances| format!("{} instances", instances.len()))?;
    show("NVLink", gpu.nvlinks(), |links| {
        format!("{} of {} up", links.iter().filter(|link| link.is_active).count(), links.len())
    })?;
    show("fabric", gpu.fabric(), |fabric| format!("{:?}", fabric.state))
}

fn main() -> Result<()> {
    let nvml = Nvml::new()?;
    println!("driver {}, CUDA {}", nvml.driver_version()?, nvml.cuda_version()?);
    for gpu in nvml.devices()? {
        match gpu {
            Ok(gpu) => report(gpu)?,
            Err(error) => println!("a GPU is skipped: {}", Limitation::of(&error).ok_or(error)?),
        }
    }
    Ok(())
}
