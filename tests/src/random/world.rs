//! The objects that a program's threads share.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::sync::{Arc, Mutex};

use fastrand::Rng;

use super::Driver;
use super::execution::Machine;
use super::leaks::Allocation;
use super::program::Setting;
use crate::kernels::Kernels;
use crate::simulator::Resource;

/// Something that a program can keep.
pub(super) trait Object: Any + Send + Sync {
    const NAME: &'static str;
    /// How many of them the world has room for. With few, threads often meet at the same one.
    const SLOTS: usize;

    /// What leaks if it is forgotten.
    fn holds(&self) -> Vec<Resource>;
}

/// An object of any type.
#[derive(Clone)]
pub(super) struct Entry {
    pub(super) object: Arc<dyn Any + Send + Sync>,
    pub(super) holds: Vec<Resource>,
}

/// An object's [`NAME`](Object::NAME) and number.
pub(super) type Slot = (&'static str, usize);

/// A step shares an object for as long as it uses it, so the last drop can fall to any thread, in
/// any place. Nothing is dropped under a lock.
pub(super) struct World {
    pub(super) machine: Arc<Machine>,
    pub(super) setting: Setting,
    objects: Mutex<BTreeMap<Slot, Entry>>,
    excused: Mutex<Vec<Resource>>,
    allocations: Mutex<BTreeSet<Allocation>>,
    kept: Mutex<Vec<Kernels>>,
    lenders: Mutex<Vec<Arc<dyn Any + Send + Sync>>>,
}

impl World {
    pub(super) fn new(machine: Arc<Machine>, setting: Setting) -> Self {
        let (objects, excused, allocations, kept, lenders) = Default::default();
        Self { machine, setting, objects, excused, allocations, kept, lenders }
    }

    /// Keeps an object in a free slot, or else in place of another, which it gives back.
    pub(super) fn put<T: Object>(&self, object: T, dice: &mut Rng) -> (Slot, Option<Entry>) {
        let entry = Entry { holds: object.holds(), object: Arc::new(object) };
        let (mut objects, any) = (self.objects.lock().unwrap(), (T::NAME, dice.usize(..T::SLOTS)));
        let free = (0..T::SLOTS).map(|index| (T::NAME, index)).find(|it| !objects.contains_key(it));
        let slot = free.unwrap_or(any);
        (slot, objects.insert(slot, entry))
    }

    /// Shares or removes some object, of the type called `name` if one is given.
    pub(super) fn pick(
        &self,
        name: Option<&str>,
        removes: bool,
        dice: &mut Rng,
    ) -> Option<(Slot, Entry)> {
        let mut objects = self.objects.lock().unwrap();
        let slots = objects.keys().filter(|slot| name.is_none_or(|name| slot.0 == name));
        let slot = dice.choice(Vec::from_iter(slots.copied()))?;
        Some((slot, if removes { objects.remove(&slot)? } else { objects[&slot].clone() }))
    }

    pub(super) fn clear(&self) {
        let objects = mem::take(&mut *self.objects.lock().unwrap());
        drop(objects);
    }

    /// Keeps an object until the program's threads have ended.
    pub(super) fn keep_lender(&self, lender: Arc<dyn Any + Send + Sync>) {
        self.lenders.lock().unwrap().push(lender);
    }

    pub(super) fn drop_lenders(&self) {
        let lenders = mem::take(&mut *self.lenders.lock().unwrap());
        drop(lenders);
    }

    /// Gives `kernels` back, and keeps them loaded under compute-sanitizer.
    pub(super) fn loaded(&self, kernels: Kernels) -> Kernels {
        if super::is_sanitized() {
            self.kept.lock().unwrap().push(kernels.clone());
        }
        kernels
    }

    /// Allows these to leak.
    pub(super) fn excuse(&self, resources: &[Resource]) {
        self.excused.lock().unwrap().extend(resources);
    }

    pub(super) fn excused(&self) -> Vec<Resource> {
        self.excused.lock().unwrap().clone()
    }

    /// Notes an allocation, for the search for leaks on a GPU.
    pub(super) fn allocated(&self, address: u64) {
        if self.machine.driver == Driver::Real {
            let allocation =
                Allocation::at(address).expect("the driver does not know its own block");
            self.allocations.lock().unwrap().insert(allocation);
        }
    }

    pub(super) fn allocations(&self) -> BTreeSet<Allocation> {
        self.allocations.lock().unwrap().clone()
    }
}
