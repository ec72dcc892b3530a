//! Numbers from text. A form that could mean two numbers is refused.

use super::flaw::{Flaw, quoted};
use std::borrow::Cow;
use std::str::FromStr;

/// Up to here a double holds every whole number.
const EXACT_IN_A_DOUBLE: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// A double that stands for a whole number, as pandas and R use for a column with gaps.
pub(super) fn whole(number: f64) -> Result<i128, Flaw> {
    if number.fract() != 0.0 {
        Err(Flaw::new(format!("`{number}` is not a whole number")))
    } else if number.abs() >= EXACT_IN_A_DOUBLE {
        Err(Flaw::new(format!(
            "`{number:e}` is a float too large to be exact; store the column as integers"
        )))
    } else {
        Ok(number as i128)
    }
}

/// A whole number that is written like a float: `12.0` by pandas, or `1e+05` by R.
pub(super) fn whole_from_text(text: &str, has_decimal_comma: bool) -> Result<i128, Flaw> {
    if let Ok(number) = text.parse() {
        return Ok(number);
    }
    let refuse = |reason: &str| Err(Flaw::new(format!("{} {reason}", quoted(text))));
    if may_group_thousands(text) {
        return refuse("may have a thousands separator; write the number without one");
    }
    let Some((plain, number)) = with_point(text, has_decimal_comma)
        .and_then(|plain| plain.parse::<f64>().ok().map(|number| (plain, number)))
    else {
        return refuse("is not a whole number");
    };
    if plain.contains('.') && plain.contains("E+") {
        return refuse("may have been rounded by a spreadsheet; write all of its digits");
    }
    // The parser rounds, so the digits must show that there was no fraction to lose.
    let digits = |text: &str| -> String {
        let mantissa = text.split(['e', 'E']).next().unwrap_or_default();
        let digits = String::from_iter(mantissa.chars().filter(char::is_ascii_digit));
        digits.trim_matches('0').to_owned()
    };
    if number.fract() != 0.0 {
        return refuse("is not a whole number");
    }
    let exact = whole(number)?;
    if digits(&plain) != digits(&exact.to_string()) {
        return refuse("is not a whole number");
    }
    Ok(exact)
}

#[inline]
pub(super) fn float_from_text<F: FromStr + Into<f64> + Copy>(
    text: &str,
    has_decimal_comma: bool,
) -> Result<F, Flaw> {
    match with_point(text, has_decimal_comma).and_then(|plain| plain.parse::<F>().ok()) {
        Some(number) if number.into().is_infinite() && has_digit(text) => {
            Err(out_of_range::<F>(text))
        }
        Some(number) => Ok(number),
        None => Err(no_float(text, has_decimal_comma)),
    }
}

#[cold]
pub(super) fn out_of_range<T>(number: &str) -> Flaw {
    let name = std::any::type_name::<T>();
    Flaw::new(format!("{} is out of range for `{name}`", quoted(number)))
}

fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

/// `None` if it has a point where commas were announced.
#[inline]
fn with_point(text: &str, has_decimal_comma: bool) -> Option<Cow<'_, str>> {
    if !has_decimal_comma {
        return Some(text.into());
    }
    (!text.contains('.')).then(|| text.replace(',', ".").into())
}

/// Whether it begins like `1,234`, `12.000` or `1 234 567`.
pub(super) fn may_group_thousands(text: &str) -> bool {
    let mut groups = (text.trim_start_matches(['-', '+']))
        .split([',', '.', ' ', '\'', '\u{a0}', '\u{202f}', '’']);
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let is_first = |group: &str| (1..=3).contains(&group.len()) && !group.starts_with('0');
    (groups.next()).is_some_and(|group| is_digits(group) && is_first(group))
        && (groups.next()).is_some_and(|group| is_digits(group) && group.len() == 3)
}

#[cold]
fn no_float(text: &str, has_decimal_comma: bool) -> Flaw {
    let is_number = |text: &str| text.parse::<f64>().is_ok();
    let comma_is_decimal = !has_decimal_comma && is_number(&text.replace(',', "."));
    let reason = match (comma_is_decimal, may_group_thousands(text)) {
        (true, true) => {
            "has a decimal comma or a thousands separator; write numbers like `1234.5`, or read the \
             file with `decimal_comma`"
        }
        (true, false) => {
            "has a decimal comma; write a point, or read the file with `decimal_comma`"
        }
        _ if has_decimal_comma && is_number(text) => {
            "has a point, but the file is read with `decimal_comma`"
        }
        (false, true) => "may have a thousands separator; write the number without one",
        (false, false) => "is not a number",
    };
    Flaw::new(format!("{} {reason}", quoted(text)))
}
