//! No Rust sample in the manual escapes the doctests.

use std::path::Path;
use std::{fs, io};

#[test]
fn every_page_with_a_rust_sample_is_a_doctest() -> io::Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let library = fs::read_to_string(root.join("src/lib.rs"))?;
    let mut pages = vec!["README.md".to_owned(), "ARCHITECTURE.md".to_owned()];
    for entry in fs::read_dir(root.join("docs"))? {
        pages.push(format!("docs/{}", entry?.file_name().display()));
    }

    let mut samples = 0;
    for page in pages.iter().filter(|page| page.ends_with(".md")) {
        let text = fs::read_to_string(root.join(page))?;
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
