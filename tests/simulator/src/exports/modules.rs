//! Loading and linking. Any text with a `.version` counts as code, and has all kernels.

use std::ffi::{CStr, c_char, c_uint};
use std::{mem, ptr, slice};

use super::Out;
use crate::call::{Call, enter};
use crate::handles::{Handle, Id, Kind};
use crate::kernels::KERNELS;
use crate::state::{Function, Linker, this_thread};
use crate::status::{Result, Status};

/// The caller's buffer for the compiler's errors.
#[derive(Clone, Copy)]
pub(crate) struct ErrorLog {
    address: usize,
    size: usize,
}

impl ErrorLog {
    /// # Safety
    /// Both arrays must have `count` elements, and a log in them must outlive the result.
    unsafe fn among(count: c_uint, keys: *const c_uint, values: *const usize) -> Self {
        const BUFFER: c_uint = 5;
        const SIZE: c_uint = 6;
        // SAFETY: the caller vouches for the arrays.
        let value = |key| unsafe {
            (0..count as usize).find(|i| *keys.add(*i) == key).map_or(0, |i| *values.add(i))
        };
        Self { address: value(BUFFER), size: value(SIZE) }
    }

    fn compile(self, code: &[u8]) -> Result {
        const MESSAGE: &[u8] = b"the code has no .version\0";
        if code.windows(8).any(|word| word == b".version") {
            return Ok(());
        }
        if self.size >= MESSAGE.len() {
            let log = ptr::with_exposed_provenance_mut::<u8>(self.address);
            // SAFETY: the log is live, and has room.
            unsafe { log.copy_from(MESSAGE.as_ptr(), MESSAGE.len()) };
        }
        Err(Status::INVALID_PTX)
    }
}

impl Call {
    /// The compiler keeps a pointer to a linker's memory in each thread that works on it.
    fn use_compiler(&mut self, linker: Option<Id>) {
        if self.thread().has_stale_linker {
            punish!(
                self.name,
                "dead memory: another thread finished a link that this one worked on"
            );
        }
        if let Some(linker) = linker.and_then(|id| self.linkers.get_mut(&id)) {
            linker.workers.push(this_thread());
        }
    }

    /// It takes that pointer back only from the thread that finishes.
    fn finish_link(&mut self, linker: Id) {
        for worker in mem::take(&mut self.linkers.get_mut(&linker).unwrap().workers) {
            self.threads.entry(worker).or_default().has_stale_linker |= worker != this_thread();
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleLoadDataEx(
    module: Out<Handle>,
    code: *const c_char,
    count: c_uint,
    keys: *const c_uint,
    values: *const usize,
) -> Status {
    // SAFETY: the caller vouches for the text and the options.
    let (code, log) = unsafe { (CStr::from_ptr(code), ErrorLog::among(count, keys, values)) };
    enter("cuModuleLoadDataEx", |call| {
        let context = call.current_context()?;
        call.use_compiler(None);
        log.compile(code.to_bytes())?;
        call.wait_for_context(context)?;
        let (id, handle) = call.create(Kind::Module)?;
        call.modules.push(id);
        module.give(handle)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuModuleUnload(module: Handle) -> Status {
    enter("cuModuleUnload", |call| {
        call.obey_capture_modes()?;
        call.wait_for_context(call.find(Kind::Module, module).context.unwrap())?;
        let module = call.destroy(Kind::Module, module)?;
        call.modules.retain(|loaded| *loaded != module);
        call.functions.retain(|_, function| function.module != module);
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleGetFunction(
    function: Out<Handle>,
    module: Handle,
    name: *const c_char,
) -> Status {
    // SAFETY: the caller vouches for the text.
    let name = unsafe { CStr::from_ptr(name) }.to_bytes();
    enter("cuModuleGetFunction", |call| {
        let module = call.find(Kind::Module, module);
        let (context, handle) = (module.context.unwrap(), Id::new().handle());
        call.require_current(context)?;
        let kernel = KERNELS.iter().find(|kernel| kernel.name.as_bytes() == name);
        let kernel = kernel.ok_or(Status::NOT_FOUND)?;
        call.functions.insert(
            handle,
            Function { kernel, module: module.id, context, shared_memory: 48 << 10 },
        );
        function.give(handle)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuLinkCreate_v2(
    count: c_uint,
    keys: *const c_uint,
    values: *const usize,
    linker: Out<Handle>,
) -> Status {
    // SAFETY: the caller vouches for the options, for as long as the linker lives.
    let log = unsafe { ErrorLog::among(count, keys, values) };
    enter("cuLinkCreate_v2", |call| {
        let (id, handle) = call.create(Kind::Linker)?;
        call.linkers.insert(id, Linker { text: Vec::new(), log, workers: Vec::new() });
        call.use_compiler(Some(id));
        linker.give(handle)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuLinkAddData_v2(
    linker: Handle,
    _kind: c_uint,
    code: *const u8,
    size: usize,
    _name: *const c_char,
    _count: c_uint,
    _keys: *const c_uint,
    _values: *const usize,
) -> Status {
    // SAFETY: the caller vouches for the bytes.
    let code = unsafe { slice::from_raw_parts(code, size) };
    enter("cuLinkAddData_v2", |call| {
        let id = call.find(Kind::Linker, linker).id;
        call.use_compiler(Some(id));
        let Linker { text, log, .. } = call.linkers.get_mut(&id).unwrap();
        log.compile(code).map(|()| text.extend_from_slice(code))
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuLinkComplete(linker: Handle, code: Out<*const u8>, size: Out<usize>) -> Status {
    enter("cuLinkComplete", |call| {
        let id = call.find(Kind::Linker, linker).id;
        call.finish_link(id);
        let text = &call.linkers[&id].text;
        code.give(if text.is_empty() { ptr::null() } else { text.as_ptr() })?;
        size.give(text.len())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuLinkDestroy(linker: Handle) -> Status {
    enter("cuLinkDestroy", |call| {
        let id = call.destroy(Kind::Linker, linker)?;
        call.finish_link(id);
        call.linkers.remove(&id);
        Ok(())
    })
}
