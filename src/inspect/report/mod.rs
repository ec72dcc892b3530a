//! A profile as one HTML page, with no script and nothing to fetch.

mod curve;
mod timeline;

use super::profile::Profile;
use super::profile::tables::{PREDICTION_TITLE, Table};
use std::fmt::{self, Write};

const HEAD: &str = concat!(
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n",
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n",
    "<title>Profile</title>\n<style>\n",
    include_str!("style.css"),
    "</style>\n"
);

impl Profile {
    /// A self-contained page: a timeline for each worker, the systems, the stages and the predicted scaling.
    pub fn to_html(&self) -> String {
        let mut page = String::from(HEAD);
        write_body(&mut page, self).expect("a string takes any text");
        page
    }
}

fn write_body(out: &mut String, profile: &Profile) -> fmt::Result {
    writeln!(out, "<h1>Profile</h1>\n<p>{}</p>", profile.summary())?;
    if profile.timed_passes() > 0 {
        timeline::write(out, profile)?;
        writeln!(out, "<main><section><h2>Systems</h2>")?;
        write_table(out, &profile.system_table())?;
        writeln!(out, "</section><section><h2>{PREDICTION_TITLE}</h2>")?;
        curve::write(out, profile)?;
        writeln!(out, "</section><section><h2>Stages</h2>")?;
        write_table(out, &profile.stage_table())?;
        writeln!(out, "</section><section><h2>Threads</h2>")?;
        write_table(out, &profile.worker_table())?;
        writeln!(out, "</section></main>")?;
        write_plan(out, profile)?;
    }
    writeln!(out, "</html>")
}

fn write_table(out: &mut String, table: &Table) -> fmt::Result {
    let class = |column: usize| {
        if column == table.names {
            " class=\"name\""
        } else {
            ""
        }
    };
    write!(out, "<div class=\"scroll\"><table><tr>")?;
    for (column, heading) in table.headings.iter().enumerate() {
        write!(out, "<th{}>{heading}</th>", class(column))?;
    }
    for (share, cells) in &table.rows {
        write!(out, "</tr>\n<tr style=\"--share:{:.1}%\">", 100.0 * share)?;
        for (column, cell) in cells.iter().enumerate() {
            write!(out, "<td{}>{}</td>", class(column), Text(cell))?;
        }
    }
    writeln!(out, "</tr></table></div>")
}

fn write_plan(out: &mut String, profile: &Profile) -> fmt::Result {
    writeln!(out, "<h2>Plan</h2><ol start=\"0\" class=\"scroll\">")?;
    for stage in profile.systems().chunk_by(|a, b| a.stage == b.stage) {
        write!(out, "<li>")?;
        for system in stage {
            let (colour, name) = (colour(&system.handle), Text(&system.handle));
            write!(out, "<span style=\"background:{colour}\">{name}</span> ")?;
        }
        writeln!(out, "</li>")?;
    }
    writeln!(out, "</ol>")
}

/// Depends on the name alone, so that two reports can be compared.
fn colour(system: &str) -> String {
    let hash = xxhash_rust::xxh3::xxh3_64(system.as_bytes());
    format!("hsl({} 62% {}%)", hash % 360, 68 + hash / 360 % 14)
}

/// Shows as text, in an element or in a quoted attribute.
struct Text<'a>(&'a str);

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '&' | '<' | '>' | '"' | '\'' => write!(f, "&#{};", u32::from(character)),
            _ if character.is_control() => write!(f, "{}", character.escape_debug()),
            _ => f.write_char(character),
        })
    }
}
