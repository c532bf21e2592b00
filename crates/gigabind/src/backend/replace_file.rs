//! Writes the files of caches and dumps.

use std::io::Write;
use std::path::Path;

/// Other processes see either the old file or the new one.
pub(super) fn replace_file(file: &Path, contents: &[u8]) -> std::io::Result<()> {
    let folder = file.parent().unwrap_or(file);
    std::fs::create_dir_all(folder)?;
    let mut temporary = tempfile::NamedTempFile::new_in(folder)?;
    temporary.write_all(contents)?;
    Ok(temporary.persist(file).map(drop)?)
}
