//! Finds the PCs in an argument or a line, as people paste them from logs, listings and lists.

use wavesym::Sample;

/// Adds the queries in `text`. What is not plainly made of PCs stays whole, as it may be a name.
#[inline]
pub(super) fn add_queries<'t>(text: &'t str, queries: &mut Vec<&'t str>) {
    if text.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        queries.push(text);
    } else {
        add_from_words(text, queries);
    }
}

fn add_from_words<'t>(text: &'t str, queries: &mut Vec<&'t str>) {
    let is_separator = |c: char| c.is_whitespace() || matches!(c, '"' | ',' | ';');
    let is_pc = |word: &str| word.parse::<Sample>().is_ok();
    let text = text.trim_matches(is_separator);
    if is_pc(text) {
        return queries.push(text);
    }

    let words = text.split(|c| is_separator(c) || matches!(c, '\'' | '=' | '[' | ']' | '(' | ')'));
    let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
    let bare = |word: &&'t str| word.trim_end_matches(':');
    let labelled = words.windows(2).filter(|pair| bare(&pair[0]).eq_ignore_ascii_case("pc"));
    let labelled = Vec::from_iter(labelled.map(|pair| bare(&pair[1])).filter(|word| is_pc(word)));
    // `fade(B)` is a name, though its words are hex.
    let is_number = |word: &str| is_pc(word) && word.contains(|c: char| c.is_ascii_digit());
    match words.first() {
        _ if !labelled.is_empty() => queries.extend(labelled),
        Some(_) if words.iter().map(bare).all(is_number) => queries.extend(words.iter().map(bare)),
        // A line of a listing starts with its address.
        Some(first) if first.ends_with(':') && is_number(bare(first)) => queries.push(bare(first)),
        _ => queries.push(text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pcs_are_found_and_names_stay_whole() {
        for (text, expected) in [
            ("pc=0x1b60", &["0x1b60"][..]),
            ("wave_0: PC = 0x1b60 (stopped, reason: ASSERT_TRAP)", &["0x1b60"]),
            ("0x1b60:", &["0x1b60"]),
            ("    1b60:\tv_fmac_f32_e32 v4, s4, v0", &["1b60"]),
            ("0x1b60 0x1b64,1b68;\t2:0x10", &["0x1b60", "0x1b64", "1b68", "2:0x10"]),
            ("['0x1b60', '0x1b64']", &["0x1b60", "0x1b64"]),
            ("\"2: 0x10\",", &["2: 0x10"]),
            ("fade(float*, int) + 16", &["fade(float*, int) + 16"]),
            ("fade(B)", &["fade(B)"]),
        ] {
            let mut queries = Vec::new();
            add_queries(text, &mut queries);
            assert_eq!(queries, expected, "{text}");
        }
    }
}
