//! The caller's arrays of structs, whose size may be that of a later version.

use std::mem::MaybeUninit;

use super::{Failure, Growable, stated_size, wavesym_status};

/// Where a call says how many items there are.
pub(crate) type Count<'a> = Option<&'a mut MaybeUninit<usize>>;

pub(crate) fn report_count(count: Count<'_>, value: usize) {
    if let Some(count) = count {
        count.write(value);
    }
}

/// The part of an array that is still to be written.
pub(crate) struct Array<T> {
    next: *mut T,
    room: usize,
    /// The size of the caller's struct.
    stride: usize,
}

impl<T: Growable> Array<T> {
    /// # Safety
    ///
    /// `first` is NULL, or has room for `capacity` items of the size that its first one states.
    #[inline]
    pub(crate) unsafe fn new(first: *mut T, capacity: usize) -> Result<Self, Failure> {
        let stride = match capacity {
            0 => size_of::<T>(),
            _ if first.is_null() => return Err(Failure::null(&format!("the {}", T::NAME))),
            // SAFETY: there is a first item.
            _ => unsafe { stated_size(first) }?,
        };
        Ok(Self { next: first, room: capacity, stride })
    }

    /// Writes an item if there is room, with the caller's size and with zeros in newer fields.
    #[inline(always)]
    pub(crate) fn push(&mut self, item: T) {
        let Some(room) = self.room.checked_sub(1) else { return };
        // SAFETY: there is room for `stride` bytes, which is at least a `T` and keeps its alignment.
        unsafe {
            self.next.write(item);
            self.next.cast::<usize>().write(self.stride);
            if self.stride > size_of::<T>() {
                self.next.add(1).cast::<u8>().write_bytes(0, self.stride - size_of::<T>());
            }
            self.next = self.next.byte_add(self.stride);
        }
        self.room = room;
    }
}

/// An array for items whose number the caller cannot know. It is filled as the header's rule for
/// lists says.
pub(crate) struct List<'a, T> {
    array: Array<T>,
    /// `None` if the caller only wants the count.
    capacity: Option<usize>,
    length: usize,
    count: Count<'a>,
}

impl<'a, T: Growable> List<'a, T> {
    /// # Safety
    ///
    /// As for [`Array::new`].
    #[inline]
    pub(crate) unsafe fn new(
        first: *mut T,
        capacity: usize,
        mut count: Count<'a>,
    ) -> Result<Self, Failure> {
        report_count(count.as_deref_mut(), 0);
        let capacity = (!first.is_null()).then_some(capacity);
        // SAFETY: the caller's promise.
        let array = unsafe { Array::new(first, capacity.unwrap_or(0)) }?;
        Ok(Self { array, capacity, length: 0, count })
    }

    /// Whether the caller wants items or their count.
    pub(crate) fn is_wanted(&self) -> bool {
        self.capacity.is_some() || self.count.is_some()
    }

    /// Adds items, and gives the first and their number if they all fitted.
    #[inline(always)]
    pub(crate) fn extend(
        &mut self,
        items: impl IntoIterator<Item = T>,
    ) -> Option<(*const T, usize)> {
        let first = self.array.next.cast_const();
        let before = self.length;
        for item in items {
            self.array.push(item);
            self.length += 1;
        }
        (self.length <= self.capacity?).then(|| (first, self.length - before))
    }

    #[inline]
    pub(crate) fn finish(self) -> Result<(), Failure> {
        let length = self.length;
        report_count(self.count, length);
        match self.capacity.filter(|&capacity| capacity < length) {
            None => Ok(()),
            Some(capacity) => Err(Failure::new(
                wavesym_status::BufferTooSmall,
                format_args!("the {} array has room for {capacity}, and needs {length}", T::NAME),
            )),
        }
    }

    /// Writes `items` as the whole list.
    pub(crate) fn fill(mut self, items: impl IntoIterator<Item: Into<T>>) -> Result<(), Failure> {
        self.extend(items.into_iter().map(Into::into));
        self.finish()
    }
}
