//! Holds a translator against a list that is searched from end to end, and against a `BTreeMap`.

use std::collections::BTreeMap;

use wavesym_ranges::{Load, ObjectId, Pc, RuntimeAddress, TranslateError, Translator};

/// A kind of step and three small numbers, so that ids and ranges often collide.
pub(crate) type TranslatorStep = (u8, u8, u16, u8);

#[derive(Clone, Default)]
struct Pair {
    translator: Translator<usize>,
    model: Vec<Known>,
}

#[derive(Clone, Copy)]
struct Known {
    id: u64,
    base: u64,
    size: u64,
    step: usize,
    live: bool,
}

/// Takes the steps on addresses that start at `origin`, and may wrap.
pub(crate) fn check_translator(origin: u64, steps: &[TranslatorStep]) {
    let mut now = Pair::default();
    let mut snapshot = now.clone();
    for (step, &(kind, id, base, size)) in steps.iter().enumerate() {
        let (id, base, size) = (u64::from(id), origin.wrapping_add(base.into()), u64::from(size));
        match kind % 8 {
            0 => now.unload(id),
            1 => now.forget(id),
            2 => snapshot = now.clone(),
            _ => now.load(Known { id, base, size, step, live: true }),
        }
        for pair in [&now, &snapshot] {
            pair.translate(id, size);
            for edge in [0, u64::MAX, size, size.wrapping_sub(1)] {
                pair.translate(0, base.wrapping_add(edge));
            }
        }
    }
    now.list();
    snapshot.list();
}

/// Each step loads the object with an id, or else forgets it. An object is one byte, just below its
/// id, so that there can be enough for a tall tree. Snapshots see none of the later steps.
pub(crate) fn check_many_objects(steps: &[(u64, bool)]) {
    let (mut translator, mut model, mut snapshots) = (Translator::new(), BTreeMap::new(), vec![]);
    let address = |id: u64| RuntimeAddress(id.wrapping_sub(1));
    for (step, &(id, is_load)) in steps.iter().enumerate().filter(|(_, (id, _))| *id != 0) {
        if is_load {
            let displaced = translator.load(Load::new(ObjectId(id), address(id), 1).unwrap(), step);
            assert_eq!(displaced.len(), model.insert(id, step).iter().len());
        } else {
            assert_eq!(translator.forget(ObjectId(id)).is_some(), model.remove(&id).is_some());
        }
        let (probe, _) = steps[step * 7 % steps.len()];
        let by_address = translator.translate(address(probe)).ok().map(|place| place.object);
        for found in [by_address, translator.object(ObjectId(probe))] {
            assert_eq!(found.map(|object| &object.payload), model.get(&probe));
        }
        if step % 500 == 0 {
            snapshots.push((translator.clone(), model.clone()));
        }
    }
    for (translator, model) in snapshots.into_iter().chain([(translator, model)]) {
        assert!(translator.live().map(|object| &object.payload).eq(model.values()));
        assert!(translator.known().map(|object| &object.payload).eq(model.values()));
    }
}

impl Pair {
    fn load(&mut self, new: Known) {
        let load = Load::new(ObjectId(new.id), RuntimeAddress(new.base), new.size);
        let valid = new.id != 0 && new.size != 0 && new.base.checked_add(new.size).is_some();
        assert_eq!(load.is_ok(), valid);
        let Ok(load) = load else { return };

        let namesakes = self.model.extract_if(.., |old| old.id == new.id);
        let mut expected: Vec<_> = namesakes.map(|old| (old.id, old.base)).collect();
        for old in &mut self.model {
            if old.live && old.base < new.base + new.size && new.base < old.base + old.size {
                old.live = false;
                expected.push((old.id, old.base));
            }
        }
        self.model.insert(self.model.partition_point(|old| old.base < new.base), new);

        let displaced = self.translator.load(load, new.step);
        assert!(displaced.iter().map(|old| (old.id().0, old.base().0)).eq(expected));
    }

    fn unload(&mut self, id: u64) {
        let expected = self.model.iter_mut().find(|old| old.id == id && old.live).map(|old| {
            old.live = false;
            old.base
        });
        assert_eq!(self.translator.unload(ObjectId(id)).map(|load| load.base().0), expected);
    }

    fn forget(&mut self, id: u64) {
        let expected = self.model.extract_if(.., |old| old.id == id).next().map(|old| old.base);
        assert_eq!(self.translator.forget(ObjectId(id)).map(|load| load.base().0), expected);
    }

    fn translate(&self, id: u64, offset: u64) {
        let expected = if id == 0 {
            let holds =
                |old: &&Known| old.live && (old.base..old.base + old.size).contains(&offset);
            let found = self.model.iter().find(holds).map(|old| (old.step, offset - old.base));
            found.ok_or(TranslateError::NoObject(RuntimeAddress(offset)))
        } else {
            match self.model.iter().find(|old| old.id == id) {
                Some(old) if offset < old.size => Ok((old.step, offset)),
                Some(old) => {
                    Err(TranslateError::PastEnd { id: ObjectId(id), offset, size: old.size })
                }
                None => Err(TranslateError::UnknownId(ObjectId(id))),
            }
        };
        let place = self.translator.translate(Pc::InObject { id: ObjectId(id), offset });
        assert_eq!(place.map(|place| (place.object.payload, place.offset())), expected);
    }

    fn list(mut self) {
        let live = self.model.iter().filter(|old| old.live).map(|old| old.step);
        assert!(self.translator.live().map(|object| object.payload).eq(live));
        self.model.sort_by_key(|old| old.id);
        let known = self.model.iter().map(|old| old.step);
        assert!(self.translator.known().map(|object| object.payload).eq(known));
    }
}
