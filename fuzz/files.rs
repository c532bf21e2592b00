//! What the targets for files share.

use std::path::Path;
use std::sync::LazyLock;

use gigabind::files::{Array, ArrayFile};

pub(crate) static FOLDER: LazyLock<tempfile::TempDir> =
    LazyLock::new(|| tempfile::tempdir().unwrap());

/// Each array's shape, the type that a kernel would see, and its bytes in C order.
type Contents = Vec<(Vec<u64>, Option<String>, Vec<u8>)>;

pub(crate) fn contents(file: &ArrayFile) -> gigabind::Result<Contents> {
    let content = |it: &Array| {
        let ty = it.info().element("Record").map(|ty| format!("{ty:?}"));
        Ok((it.info().shape.clone(), ty, it.in_c_order(FOLDER.path())?.to_vec::<u8>()?))
    };
    let mut contents = file.arrays().iter().map(content).collect::<gigabind::Result<Vec<_>>>()?;
    contents.sort();
    Ok(contents)
}

/// The file and its contents, unless it is refused. A refusal must be safe to print.
pub(crate) fn open(path: &Path) -> Option<(ArrayFile, Contents)> {
    let outcome = ArrayFile::open(path).and_then(|file| contents(&file).map(|it| (file, it)));
    outcome.map_err(|error| assert!(!error.to_string().contains(char::is_control))).ok()
}
