//! Refusing or respelling the patterns that globset would accept and then misread.

/// A pattern that means to globset what `pattern` means in the manual, or the cause of a refusal.
/// Unpaired braces and brackets are left for globset to report.
pub(super) fn for_globset(pattern: &str) -> Result<String, &'static str> {
    let (mut rest, mut spelled) = (pattern, String::new());
    let (mut braces, mut begins_segment) = (0_usize, true);
    while !rest.is_empty() {
        let token;
        (token, rest) = rest.split_at(token_len(rest));
        spelled.push_str(token);
        match token {
            "{" => braces += 1,
            "}" => braces = braces.saturating_sub(1),
            "**" => {
                let is_last = rest.is_empty() || (braces > 0 && rest.starts_with([',', '}']));
                if !begins_segment || !(is_last || rest.starts_with('/')) {
                    return Err("`**` must be a whole segment, as in `a/**/*.b`");
                }
                // On its own in a choice, globset would take it for `*`.
                spelled.push_str(if is_last { "/*" } else { "" });
            }
            _ if token.starts_with('[') => check_class(token)?,
            _ => {}
        }
        begins_segment = matches!(token, "/" | r"\/" | "{") || (token == "," && braces > 0);
    }
    // globset's shortcuts miss a last segment of `..`, and let `**/` match anything. An empty choice avoids them.
    if spelled.ends_with('.') || spelled.ends_with("**/") {
        spelled.push_str("{}");
    }
    Ok(spelled)
}

/// The bytes of the first token: a class, an escaped character, `**`, or one character.
fn token_len(text: &str) -> usize {
    let after =
        |characters: usize| (text.char_indices().nth(characters)).map_or(text.len(), |c| c.0);
    match text.as_bytes() {
        [b'[', rest @ ..] => {
            // The first member may be a `]`.
            let second = after(2 + usize::from(matches!(rest, [b'!' | b'^', ..])));
            (text[second..].find(']')).map_or(text.len(), |end| second + end + 1)
        }
        [b'\\', ..] | [b'*', b'*', ..] => after(2),
        _ => after(1),
    }
}

fn check_class(class: &str) -> Result<(), &'static str> {
    let Some(members) = class[1..].strip_suffix(']') else {
        return Ok(());
    };
    let members = members.strip_prefix(['!', '^']).unwrap_or(members);
    if !members.is_ascii() {
        return Err("`[..]` holds only ASCII; choose between other characters with `{a,b}`");
    }
    if members.contains('\\') || members.contains("[:") {
        return Err("`[..]` holds no `\\` and no `[:name:]`; list characters and ranges");
    }
    let mut rest = members.strip_prefix('-').unwrap_or(members).as_bytes();
    loop {
        rest = match rest {
            [] | [_] => return Ok(()),
            [b'-', ..] => return Err("in `[..]`, a `-` that makes no range goes first or last"),
            [_, b'-', high, rest @ ..] if *high != b'-' => rest,
            [_, rest @ ..] => rest,
        };
    }
}
