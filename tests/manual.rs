//! No Rust sample in the manual escapes the doctests, and no link in it is broken.

use std::path::Path;
use std::{fs, io};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The path of each page within the repository, and its text.
fn pages() -> io::Result<Vec<(String, String)>> {
    let root = Path::new(ROOT);
    let mut paths = vec!["README.md".to_owned(), "ARCHITECTURE.md".to_owned()];
    for entry in fs::read_dir(root.join("docs"))? {
        paths.push(format!("docs/{}", entry?.file_name().display()));
    }
    (paths.into_iter().filter(|path| path.ends_with(".md")))
        .map(|path| fs::read_to_string(root.join(&path)).map(|text| (path, text)))
        .collect()
}

/// The lines outside code blocks.
fn prose(text: &str) -> impl Iterator<Item = &str> {
    text.split("```").step_by(2).flat_map(str::lines)
}

/// What follows the `#` in a link to this line, if it is a heading.
fn anchor(line: &str) -> Option<String> {
    let title = line.strip_prefix('#')?.trim_start_matches('#').trim();
    let mut anchor = title.to_lowercase().replace(' ', "-");
    anchor.retain(|it| it.is_alphanumeric() || "-_".contains(it));
    Some(anchor)
}

fn leads_somewhere(page: &str, link: &str) -> io::Result<bool> {
    let (file, heading) = link.split_once('#').unwrap_or((link, ""));
    let mut target = Path::new(ROOT).join(page);
    if !file.is_empty() {
        target.set_file_name(file);
    }
    if heading.is_empty() || !target.exists() {
        return Ok(target.exists());
    }
    let text = fs::read_to_string(target)?;
    Ok(prose(&text).filter_map(anchor).any(|it| it == heading))
}

#[test]
fn every_page_with_a_rust_sample_is_a_doctest() -> io::Result<()> {
    let library = fs::read_to_string(Path::new(ROOT).join("src/lib.rs"))?;
    let mut samples = 0;
    for (page, text) in pages()? {
        for fence in text.lines().filter(|line| line.contains("```rust")) {
            assert!(!fence.contains("ignore"), "{page} ignores a sample");
            assert!(
                library.contains(&format!("include_str!(\"../{page}\")")),
                "include {page} at the end of src/lib.rs"
            );
            samples += 1;
        }
    }
    assert!(samples > 0, "no sample was found");
    Ok(())
}

#[test]
fn every_link_within_the_repository_leads_somewhere() -> io::Result<()> {
    if Path::new(ROOT).join("Cargo.toml.orig").exists() {
        eprintln!("skipped: a packaged crate lacks the pictures and some linked folders");
        return Ok(());
    }
    let (mut links, mut broken) = (0, Vec::new());
    for (page, text) in pages()? {
        for rest in prose(&text).flat_map(|line| line.split("](").skip(1)) {
            let link = rest.split_once(')').map_or(rest, |(link, _)| link);
            if !link.contains("://") && !leads_somewhere(&page, link)? {
                broken.push(format!("{page}: {link}"));
            }
            links += 1;
        }
    }
    assert!(links > 0, "no link was found");
    assert!(broken.is_empty(), "broken links: {broken:#?}");
    Ok(())
}
