//! What crosses between C and Rust. Other modules hand their raw pointers to this one, except for a
//! load's delta and the pointer that a site keeps to its object.

mod cause;
mod error;
mod input;
mod output;
mod text;

pub(crate) use cause::Cause;
pub(crate) use error::{BatchFailures, Failure, create, guard, shield};
pub use error::{wavesym_error, wavesym_status};
pub(crate) use input::{c_bytes, c_parsed, c_path, c_text, items, items_mut, sized};
pub(crate) use output::{Array, Count, List, report_count};
pub(crate) use text::Buffer;
pub use text::wavesym_str;

/// A struct whose first field is its size, so that later versions can add to it. A new field must
/// make it larger, never sit in its padding, and mean "as before" when it is zero.
///
/// # Safety
///
/// It is `repr(C)`, starts with a `usize`, and is valid when all its other bytes are zero.
pub unsafe trait Growable: Sized {
    /// Its name in C.
    const NAME: &str;

    /// What `WAVESYM_INIT` gives: zeros, and the size.
    fn init() -> Self {
        let mut value = std::mem::MaybeUninit::<Self>::zeroed();
        // SAFETY: this is what the trait promises.
        unsafe {
            value.as_mut_ptr().cast::<usize>().write(size_of::<Self>());
            value.assume_init()
        }
    }
}

/// Declares that structs are [`Growable`].
macro_rules! growable {
    ($($name:ident),*) => {$(
        const _: () = assert!(std::mem::offset_of!($name, struct_size) == 0);
        // SAFETY: the size is first, as just checked. The other fields are numbers, raw pointers
        // and enums that start from 0.
        unsafe impl $crate::boundary::Growable for $name {
            const NAME: &str = stringify!($name);
        }
    )*};
}

/// The value of an argument that must not be NULL, or else a failure that names it.
macro_rules! required {
    ($argument:ident) => {
        $argument.ok_or_else(|| $crate::boundary::Failure::null(stringify!($argument)))?
    };
}

/// Converts an enum to its C counterpart, whose variants have the same names.
macro_rules! mirror {
    ($from:ty => $to:ty: $($variant:ident)* $(, else $other:ident)?) => {
        impl From<$from> for $to {
            #[inline]
            fn from(value: $from) -> Self {
                match value {
                    $(<$from>::$variant => Self::$variant,)*
                    $(_ => Self::$other,)?
                }
            }
        }
    };
}

pub(crate) use {growable, mirror, required};

/// The size that the caller's struct states, if it can be that of this or a later version.
///
/// # Safety
///
/// `item` points to at least a `usize`.
unsafe fn stated_size<T: Growable>(item: *const T) -> Result<usize, Failure> {
    /// No version will be this large, so a size over it was never set.
    const LARGEST: usize = 4096;

    // SAFETY: the caller's promise.
    let size = unsafe { item.cast::<usize>().read() };
    if (size_of::<T>()..=LARGEST).contains(&size) && size.is_multiple_of(align_of::<T>()) {
        return Ok(size);
    }
    let name = T::NAME;
    Err(Failure::argument(format!(
        "a {name} has struct_size {size}; start it from WAVESYM_INIT({name})"
    )))
}
