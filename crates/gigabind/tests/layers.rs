//! The structure of this crate's source: layers that import one way, and roles that stay in their files.
//!
//! A layer's `mod.rs` lists what it offers to higher ones. Within a layer an import names the file that
//! defines its item, so that the imports alone show what depends on what.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use syn::visit::Visit;

/// Lowest first.
const LAYERS: [&str; 7] = ["base", "kernel", "plan", "command", "backend", "exec", "api"];

/// A path of modules and items, from the crate's root.
type Names = Vec<String>;

fn rust_files(root: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let pattern = format!("{}/**/*.rs", glob::Pattern::escape(root.to_str().unwrap()));
    glob::glob(&pattern).unwrap().map(Result::unwrap)
}

/// Each file's module, and all the paths that its code names. Tests and `lib.rs` are left out.
fn files() -> BTreeMap<Names, BTreeSet<Names>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let read = rust_files(&root)
        .filter(|it| !it.ends_with("tests.rs") && *it != root.join("lib.rs"))
        .map(|file| {
            let relative = file.strip_prefix(&root).unwrap().with_extension("");
            let module =
                relative.iter().map(|it| it.to_str().unwrap().to_owned()).filter(|it| it != "mod");
            let mut paths = Paths {
                module: module.collect(),
                children: Vec::new(),
                prefix: Vec::new(),
                found: BTreeSet::new(),
            };
            paths.visit_file(&syn::parse_file(&std::fs::read_to_string(&file).unwrap()).unwrap());
            (paths.module, paths.found)
        });
    read.collect()
}

struct Paths {
    module: Names,
    /// The modules that the file declares.
    children: Names,
    /// The part of a `use` that has been read so far.
    prefix: Names,
    found: BTreeSet<Names>,
}

impl Paths {
    fn add(&mut self, names: impl IntoIterator<Item = String>) {
        let names = Vec::from_iter(names);
        let ups = names.iter().take_while(|it| *it == "super").count();
        let is_local = ups > 0 || self.children.contains(&names[0]) && names.len() > 1;
        let base = if is_local { &self.module[..self.module.len() - ups] } else { &[] };
        let root = is_local.then(|| "crate".to_owned());
        self.found.insert(root.iter().chain(base).chain(&names[ups..]).cloned().collect());
    }
}

impl Visit<'_> for Paths {
    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        // A module with a body of its own only names its file's items.
        self.children.extend(item.content.is_none().then(|| item.ident.to_string()));
    }

    fn visit_use_tree(&mut self, tree: &syn::UseTree) {
        use syn::UseTree::{Name, Path, Rename};
        let depth = self.prefix.len();
        if let Path(syn::UsePath { ident, .. })
        | Name(syn::UseName { ident })
        | Rename(syn::UseRename { ident, .. }) = tree
        {
            self.prefix.push(ident.to_string());
        }
        match tree {
            Path(_) | syn::UseTree::Group(_) => syn::visit::visit_use_tree(self, tree),
            _ => self.add(self.prefix.clone()),
        }
        self.prefix.truncate(depth);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.add(path.segments.iter().map(|it| it.ident.to_string()));
        syn::visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        // A macro's arguments are not parsed, so this finds the paths in its words.
        let text = call.tokens.to_string().replace(" :: ", "::");
        // A link in a doc comment imports nothing.
        let text = text.replace("](crate::", "");
        let words = text.split(|it: char| !it.is_alphanumeric() && !"_:".contains(it));
        words
            .filter(|it| it.contains("::"))
            .for_each(|it| self.add(it.split("::").map(str::to_owned)));
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

/// For each file, the others that it names. The root stands for `lib.rs`.
fn imports() -> BTreeMap<Names, BTreeSet<Names>> {
    let files = files();
    let file_of = |path: &Names| {
        let names = path.strip_prefix(&["crate".to_owned()])?;
        let len = (1..=names.len()).rfind(|len| files.contains_key(&names[..*len])).unwrap_or(0);
        Some(names[..len].to_vec())
    };
    let others = |file: &Names, paths: &BTreeSet<Names>| {
        paths.iter().filter_map(file_of).filter(|it| it != file).collect()
    };
    files.iter().map(|(file, paths)| (file.clone(), others(file, paths))).collect()
}

#[test]
fn a_layer_imports_only_those_below_it() {
    let layer =
        |file: &Names| LAYERS.iter().position(|it| file.first().is_some_and(|name| name == it));
    let imports = imports();
    assert!(imports.values().flatten().count() > 300, "the imports were not found");
    for (file, others) in &imports {
        let own = layer(file).unwrap_or_else(|| panic!("{} is in no layer", file.join("/")));
        for other in others {
            let is_below = layer(other).is_some_and(|other| other <= own);
            assert!(is_below, "{} imports crate::{}", file.join("/"), other.join("::"));
        }
    }
}

#[test]
fn no_files_import_each_other() {
    let mut left = imports();
    // A file that imports none of those left, or that none of them imports, is in no cycle.
    loop {
        let before = left.clone();
        left.retain(|file, others| {
            others.iter().any(|it| before.contains_key(it))
                && before.values().any(|it| it.contains(file))
        });
        if left.len() == before.len() {
            break;
        }
    }
    assert!(
        left.is_empty(),
        "these are in a cycle: {:?}",
        Vec::from_iter(left.keys().map(|it| it.join("/")))
    );
}

#[test]
fn only_role_files_tell_roles_apart_and_only_open_names_the_cpu_backend() {
    for (file, paths) in files() {
        let file = file.join("/");
        let names = |name: &str| paths.iter().any(|it| it.iter().any(|part| part == name));
        // The API builds signatures, and so has to name roles too.
        let knows_roles =
            ["plan/roles", "exec/roles", "api/"].iter().any(|it| file.starts_with(it));
        assert!(knows_roles || !names("Role"), "{file} names a role");
        let knows_cpu = file.starts_with("backend/cpu") || file == "backend/open";
        assert!(
            knows_cpu || !(names("cpu") || names("gigabind_cpu")),
            "{file} names the CPU backend"
        );
    }
}

#[test]
fn codegen_tells_roles_apart_only_in_role_files() {
    // Parameters, elements and plain bindings need no attribute, and shape all of a shader.
    const ROLES: [&str; 12] = [
        "Rows",
        "Ragged",
        "Offsets",
        "Halo",
        "Whole",
        "Reduce",
        "Atomic",
        "Unordered",
        "Append",
        "List",
        "Scalar",
        "Temporary",
    ];
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../gigabind-codegen/src");
    let names_a_role = |file: &PathBuf| {
        let text = std::fs::read_to_string(file).unwrap();
        ROLES.iter().any(|role| text.contains(&format!("Role::{role}")))
    };
    let others = rust_files(&root).filter(|it| !it.starts_with(root.join("generate/roles")));
    assert_eq!(Vec::from_iter(others.filter(names_a_role)), [root.join("signature.rs")]);
}
