//! A C caller's memory, with guards around it.

use std::ffi::c_char;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use arbitrary::Unstructured;
use wavesym_capi::{Growable, wavesym_status, wavesym_str};

const GUARD: u64 = 0xa5a5_a5a5_a5a5_a5a5;

pub(super) fn up_to(choices: &mut Unstructured, most: usize) -> usize {
    choices.int_in_range(0..=most).unwrap()
}

pub(super) fn bytes<'a>(text: wavesym_str) -> &'a [u8] {
    // SAFETY: the handle that it came from is freed after the checks.
    unsafe { std::slice::from_raw_parts(text.data.cast(), text.length) }
}

/// An array of structs, as large as this or a later header would make them.
pub(super) struct Array<T> {
    words: Vec<u64>,
    stride: usize,
    capacity: usize,
    items: PhantomData<T>,
}

impl<T: Growable + Copy> Array<T> {
    pub(super) fn new(choices: &mut Unstructured, capacity: usize) -> Self {
        let stride = size_of::<T>() / 8 + up_to(choices, 2);
        let mut words = vec![GUARD; stride * (capacity + 1)];
        if capacity > 0 {
            words[0] = 8 * stride as u64;
        }
        Self { words, stride, capacity, items: PhantomData }
    }

    pub(super) fn first(&mut self) -> *mut T {
        self.words.as_mut_ptr().cast()
    }

    pub(super) fn at(&self, index: usize) -> *const T {
        self.words[index * self.stride..].as_ptr().cast()
    }

    /// The first `count` items, which must be all that was written.
    pub(super) fn written(&self, count: usize) -> Vec<T> {
        let untouched = (count * self.stride).max(usize::from(self.capacity > 0));
        assert!(self.words[untouched..].iter().all(|&word| word == GUARD));
        let read = |item: &[u64]| {
            assert_eq!(item[0], 8 * self.stride as u64);
            assert!(item[size_of::<T>() / 8..].iter().all(|&word| word == 0));
            // SAFETY: the library wrote a `T` here.
            let mut value = unsafe { item.as_ptr().cast::<T>().read() };
            // SAFETY: the size comes first, and this copy has no newer fields.
            unsafe { (&raw mut value).cast::<usize>().write(size_of::<T>()) };
            value
        };
        self.words.chunks(self.stride).take(count).map(read).collect()
    }
}

/// Makes a list call with room for some of its `expected` items, and gives those that fitted.
pub(super) fn list<T: Growable + Copy>(
    choices: &mut Unstructured,
    expected: usize,
    call: impl FnOnce(*mut T, usize, Option<&mut MaybeUninit<usize>>) -> wavesym_status,
) -> Vec<T> {
    let capacity = (expected + 1).saturating_sub(up_to(choices, 3));
    let (mut array, mut count) = (Array::new(choices, capacity), MaybeUninit::new(usize::MAX));
    let status = call(array.first(), capacity, Some(&mut count));
    // SAFETY: it was made with a value.
    assert_eq!(unsafe { count.assume_init() }, expected);
    if capacity < expected {
        assert_eq!(status, wavesym_status::BufferTooSmall);
    } else {
        assert!(matches!(status, wavesym_status::Ok | wavesym_status::Incomplete));
    }
    array.written(expected.min(capacity))
}

/// Makes a text call with room for some of `expected`.
pub(super) fn text(
    choices: &mut Unstructured,
    expected: &str,
    call: impl FnOnce(*mut c_char, usize) -> usize,
) {
    let capacity = (expected.len() + 2).saturating_sub(up_to(choices, 8));
    let (mut buffer, mut model) = (vec![0xff_u8; capacity + 8], vec![0xff; capacity + 8]);
    assert_eq!(call(buffer.as_mut_ptr().cast(), capacity), expected.len());
    if let Some(room) = capacity.checked_sub(1) {
        let fitting = expected.bytes().take(room).chain([0]);
        model.iter_mut().zip(fitting).for_each(|(slot, byte)| *slot = byte);
    }
    assert_eq!(buffer, model);
}
