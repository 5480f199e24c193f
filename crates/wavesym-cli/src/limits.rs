//! The libraries' limits on input, and `--limit`, which changes them.

use std::str::FromStr;

type Field = fn(&mut wavesym_profile::Limits) -> &mut usize;

const TEXT_LIMITS: &[(&str, Field)] = &[
    ("line_bytes", |limits| &mut limits.line_bytes),
    ("json_depth", |limits| &mut limits.json_depth),
];

/// The limits on binary files, and those on text.
#[derive(Default)]
pub(crate) struct Limits {
    pub(crate) binary: wavesym::Limits,
    pub(crate) text: wavesym_profile::Limits,
}

/// `NAME=NUMBER`, for a limit that exists.
#[derive(Clone)]
pub(crate) struct Change {
    name: String,
    number: u64,
}

impl Limits {
    pub(crate) fn with(changes: &[Change]) -> Self {
        let mut limits = Self::default();
        for Change { name, number } in changes {
            match TEXT_LIMITS.iter().find(|(known, _)| known == name) {
                Some((_, field)) => {
                    *field(&mut limits.text) = (*number).try_into().unwrap_or(usize::MAX)
                }
                None => limits.binary.set(name, *number).expect("the name was checked"),
            }
        }
        limits
    }
}

impl FromStr for Change {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, number) = text.split_once('=').ok_or("expected NAME=NUMBER")?;
        let names = Vec::from_iter(
            wavesym::Limits::NAMES.iter().chain(TEXT_LIMITS.iter().map(|(name, _)| name)).copied(),
        );
        if !names.contains(&name) {
            return Err(format!("the limits are {}", names.join(", ")));
        }
        let number = number.parse().map_err(|_| format!("'{number}' is not a whole number"))?;
        Ok(Self { name: name.into(), number })
    }
}
