//! Keeping one framework's stream behind another's.

use cuda_api::Result;
use cuda_api::driver::{CUevent_flags, Context, Device, Event, Stream};

/// The context in which every framework works on a GPU.
pub(super) fn primary(gpu: usize) -> Result<Context> {
    Context::primary(Device::get(gpu)?)
}

/// The end of the work that is on `stream` now.
pub(super) fn mark(stream: &Stream) -> Result<Event> {
    let event = Event::with_flags(stream.context(), CUevent_flags::CU_EVENT_DISABLE_TIMING)?;
    stream.record(&event).map(|()| event)
}

/// Holds `consumer` back until the work that is on `producer` now is done.
pub(super) fn follow(consumer: &Stream, producer: &Stream) -> Result<()> {
    if consumer.as_raw() == producer.as_raw() && consumer.context() == producer.context() {
        return Ok(());
    }
    consumer.wait_for(&mark(producer)?)
}
