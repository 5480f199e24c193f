//! The pieces that the grammars share.

use nom::Parser;
use nom::bytes::complete::{tag, tag_no_case, take_till};
use nom::character::complete::{digit1, hex_digit1, oct_digit0};
use nom::combinator::{all_consuming, rest};
use nom::sequence::{preceded, separated_pair};

/// nom's errors carry nothing here: each caller knows better what it was reading.
pub(crate) type Parsed<'a, T, Text = [u8]> = nom::IResult<&'a Text, T, ()>;

/// Runs a parser that must take all of `text`.
pub(crate) fn whole<'a, T>(
    parser: impl Parser<&'a [u8], Output = T, Error = ()>,
    text: &'a [u8],
) -> Option<T> {
    all_consuming(parser).parse_complete(text).ok().map(|(_, value)| value)
}

/// A C integer literal, without sign or suffix: hex after `0x`, octal after `0`, else decimal.
pub(crate) fn c_literal(text: &[u8]) -> Parsed<'_, u64> {
    let hex = preceded(tag_no_case("0x"), hex_digit1).map(|digits| (digits, 16));
    let octal = preceded(tag("0"), oct_digit0).map(|digits| (digits, 8));
    let decimal = digit1.map(|digits| (digits, 10));
    hex.or(octal)
        .or(decimal)
        .map_opt(|(digits, radix)| from_digits(digits, radix))
        .parse_complete(text)
}

/// The number that `digits` spell, unless it overflows.
pub(crate) fn from_digits(digits: &[u8], radix: u32) -> Option<u64> {
    digits.iter().try_fold(0_u64, |sum, &digit| {
        sum.checked_mul(radix.into())?.checked_add(char::from(digit).to_digit(radix)?.into())
    })
}

/// The `key=value` items of a list, without those that have no `=`.
pub(crate) fn attributes(list: &[u8], separator: u8) -> impl Iterator<Item = (&[u8], &[u8])> {
    list.split(move |&byte| byte == separator)
        .filter_map(|item| whole(separated_pair(take_till(|b| b == b'='), tag("="), rest), item))
}
