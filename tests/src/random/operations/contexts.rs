//! Contexts.

use cuda_api::driver::{CUlimit, Context, Device};

use super::{Operation, operation};
use crate::random::turn::{Outcome, Stop, Turn};
use crate::random::world::Object;
use crate::simulator::Resource;

pub(super) const OPERATIONS: &[Operation] = &[
    operation!(new_context, [2, 1, 1]).at_the_start(2),
    operation!(borrow_context, [2, 1, 1]),
    operation!(synchronize_context, [5, 1, 1]),
    operation!(configure_context, [1, 1, 1]),
    operation!(run_in_context, [2, 2, 1]).with_body(|place| place),
];

impl Object for Context {
    const NAME: &'static str = "context";
    const SLOTS: usize = 3;

    fn holds(&self) -> Vec<Resource> {
        vec![Resource::Context]
    }
}

impl Turn<'_> {
    /// One of the world's contexts, or else a new one.
    pub(super) fn context(&mut self) -> Outcome<Context> {
        self.get().map(|shared| Context::clone(&shared)).or_else(|_| primary(self))
    }
}

fn primary(turn: &mut Turn) -> Outcome<Context> {
    Ok(Context::primary(Device::get(turn.dice.usize(..turn.actor.world.setting.devices))?)?)
}

fn new_context(turn: &mut Turn) -> Outcome {
    let context = primary(turn)?;
    turn.put(context)
}

fn borrow_context(turn: &mut Turn) -> Outcome {
    if !turn.actor.world.setting.is_anchored {
        return Err(Stop::Skipped);
    }
    let owner = turn.context()?;
    // SAFETY: its anchor outlives all objects of the program.
    let borrowed = unsafe { Context::borrow_raw(owner.as_raw()) };
    assert_eq!(borrowed, owner);
    turn.put(borrowed)
}

fn synchronize_context(turn: &mut Turn) -> Outcome {
    Ok(turn.context()?.synchronize()?)
}

fn configure_context(turn: &mut Turn) -> Outcome {
    let context = turn.context()?;
    assert!(context.free_memory()? <= context.device()?.total_memory()?);
    // Another size would change the free memory, by which leaks are found.
    for limit in [CUlimit::CU_LIMIT_STACK_SIZE, CUlimit::CU_LIMIT_PRINTF_FIFO_SIZE] {
        context.set_limit(limit, context.limit(limit)?)?;
    }
    Ok(context.set_cache_preference(context.cache_preference()?)?)
}

fn run_in_context(turn: &mut Turn) -> Outcome {
    Ok(turn.context()?.run(|| {
        turn.run_body();
        Ok(())
    })?)
}
