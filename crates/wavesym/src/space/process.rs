//! A process's program and libraries, in the same address space as its GPU code.

use std::collections::HashSet;
use std::sync::atomic::Ordering;

use super::AddressSpace;
use crate::host::{Loaded, Options, Process};
use crate::{Error, Image, Load, Object, ObjectId};

impl AddressSpace {
    /// Where [`load_process`](Self::load_process) starts counting: far from the runtime's ids, yet exact in JSON.
    pub const FIRST_HOST_ID: ObjectId = ObjectId(1 << 48);

    /// Loads a process's host binaries. Returns the loads that they displaced, and the errors of those left out.
    ///
    /// Call it again after `dlopen` or `dlclose`: a binary that is unchanged is not read again, and keeps its id and its
    /// indexes even if its file has been removed. Those that have gone are unloaded, and count as displaced.
    pub fn load_process(&self, process: &Process, options: &Options) -> (Vec<Load>, Vec<Error>) {
        let mut errors = Vec::new();
        let before = self.snapshot();
        let known = |address| match &before.translate(address).ok()?.object.payload {
            Image::Host(binary) => Some(binary.clone()),
            Image::Gpu(_) => None,
        };
        let opened = process
            .binaries_reusing(options, known)
            .filter_map(|each| each.map_err(|error| errors.push(error)).ok());
        let mut binaries: Vec<_> = opened.collect();

        let displaced = self.change(|objects| {
            let mut staying = HashSet::new();
            binaries.retain(|loaded| {
                let holder = objects.translate(loaded.range.start).ok().map(|found| found.object);
                let same = holder.filter(|object| is_same(object, loaded));
                staying.extend(same.map(|object| object.load));
                same.is_none()
            });
            let is_gone = |load: &Load| load.id() >= Self::FIRST_HOST_ID && !staying.contains(load);
            let hosts = objects.live().filter(|object| object.payload.module().is_none());
            let mut displaced: Vec<_> = hosts.map(|object| object.load).filter(is_gone).collect();
            for load in &displaced {
                objects.unload(load.id());
            }
            for Loaded { binary, load_address, range, .. } in binaries {
                let id = Self::FIRST_HOST_ID.0 + self.host_loads.fetch_add(1, Ordering::Relaxed);
                let size = range.end.0.saturating_sub(range.start.0);
                // This only fails for a binary that takes no addresses, and no PC can be in that.
                let Ok(load) = Load::new(ObjectId(id), range.start, size) else { continue };
                let load = load.with_delta(load_address.cast_signed());
                displaced.extend(objects.load(load, binary.into()));
            }
            displaced
        });
        (displaced, errors)
    }
}

fn is_same(object: &Object<Image>, loaded: &Loaded) -> bool {
    let Image::Host(binary) = &object.payload else { return false };
    object.load.delta() == loaded.load_address.cast_signed() && binary.is_same_as(&loaded.binary)
}
