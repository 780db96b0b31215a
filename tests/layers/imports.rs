//! Which files of a crate use which. Unit tests are left out, and a re-export counts as the item that it stands for.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use syn::{
    Attribute, Ident, Item, UseTree, Visibility,
    visit::{self, Visit},
};

/// Such as `["server", "routes"]`. The crate's root is empty.
pub type ModulePath = Vec<String>;

pub struct Crate {
    files: BTreeMap<ModulePath, SourceFile>,
}

#[derive(Default)]
struct SourceFile {
    /// Every path that the file imports or spells out.
    paths: Vec<Vec<String>>,
    /// The path behind each name that the file exports again. The name of a glob is `*`.
    re_exports: Vec<(String, Vec<String>)>,
    defined_names: BTreeSet<String>,
    child_modules: Vec<String>,
}

impl Crate {
    pub fn read(root_file: &Path) -> Self {
        let mut source = Self { files: BTreeMap::new() };
        source.read_module(Vec::new(), root_file, root_file.parent().unwrap());
        source
    }

    fn read_module(&mut self, module: ModulePath, path: &Path, folder: &Path) {
        let mut file = SourceFile::default();
        file.visit_file(&syn::parse_file(&fs::read_to_string(path).unwrap()).unwrap());
        for child in &file.child_modules {
            let plain_file = folder.join(format!("{child}.rs"));
            let child_file = if plain_file.exists() { plain_file } else { folder.join(child).join("mod.rs") };
            self.read_module([module.clone(), vec![child.clone()]].concat(), &child_file, &folder.join(child));
        }
        self.files.insert(module, file);
    }

    pub fn modules(&self) -> impl Iterator<Item = &ModulePath> {
        self.files.keys()
    }

    /// Whether the module names `item`, such as `clap` or `std::fs`, or anything in it.
    pub fn names(&self, module: &ModulePath, item: &str) -> bool {
        let wanted: Vec<String> = item.split("::").map(Into::into).collect();
        self.files[module].paths.iter().any(|path| path.starts_with(&wanted))
    }

    pub fn modules_used_by(&self, module: &ModulePath) -> BTreeSet<ModulePath> {
        let paths = self.files[module].paths.iter();
        paths.filter_map(|path| self.resolve(module, path)).filter(|used| used != module).collect()
    }

    /// The module that defines what `path` means in `module`, if that is in this crate.
    fn resolve(&self, module: &ModulePath, path: &[String]) -> Option<ModulePath> {
        let first = path.first()?;
        let is_local =
            ["crate", "super", "self"].contains(&&**first) || self.files[module].child_modules.contains(first);
        is_local.then(|| self.follow(module.clone(), path))
    }

    fn follow(&self, mut module: ModulePath, path: &[String]) -> ModulePath {
        for (index, name) in path.iter().enumerate() {
            match name.as_str() {
                "crate" => module.clear(),
                "super" => drop(module.pop()),
                "self" => {}
                _ if self.files[&module].child_modules.contains(name) => module.push(name.clone()),
                _ => return self.follow_re_export(&module, name, &path[index + 1..]).unwrap_or(module),
            }
        }
        module
    }

    fn follow_re_export(&self, module: &ModulePath, name: &str, rest: &[String]) -> Option<ModulePath> {
        self.files[module].re_exports.iter().find_map(|(exported, path)| {
            if exported == name {
                return self.resolve(module, &[path, rest].concat());
            }
            let origin = self.resolve(module, path).filter(|_| exported == "*")?;
            self.files[&origin].defined_names.contains(name).then_some(origin)
        })
    }
}

impl Visit<'_> for SourceFile {
    fn visit_item(&mut self, item: &Item) {
        self.defined_names.extend(defined_name(item).map(Ident::to_string));
        match item {
            Item::Mod(module) if is_for_tests(&module.attrs) => {}
            Item::Mod(module) if module.content.is_none() => self.child_modules.push(module.ident.to_string()),
            Item::Use(import) => {
                let imports = flatten(&import.tree, Vec::new());
                if matches!(import.vis, Visibility::Inherited) {
                    self.paths.extend(imports.into_iter().map(|(_, path)| path));
                } else {
                    self.re_exports.extend(imports);
                }
            }
            _ => visit::visit_item(self, item),
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.paths.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }
}

fn defined_name(item: &Item) -> Option<&Ident> {
    match item {
        Item::Const(item) => Some(&item.ident),
        Item::Enum(item) => Some(&item.ident),
        Item::Fn(item) => Some(&item.sig.ident),
        Item::Struct(item) => Some(&item.ident),
        Item::Trait(item) => Some(&item.ident),
        Item::Type(item) => Some(&item.ident),
        _ => None,
    }
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    let mut conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    conditions.any(|condition| condition.parse_args::<Ident>().is_ok_and(|name| name == "test"))
}

/// Each name that a `use` brings in, with its whole path.
fn flatten(tree: &UseTree, mut prefix: Vec<String>) -> Vec<(String, Vec<String>)> {
    let (name, original) = match tree {
        UseTree::Path(path) => {
            prefix.push(path.ident.to_string());
            return flatten(&path.tree, prefix);
        }
        UseTree::Group(group) => return group.items.iter().flat_map(|item| flatten(item, prefix.clone())).collect(),
        UseTree::Glob(_) => return vec![("*".into(), prefix)],
        UseTree::Name(name) => (&name.ident, &name.ident),
        UseTree::Rename(rename) => (&rename.rename, &rename.ident),
    };
    prefix.push(original.to_string());
    vec![(name.to_string(), prefix)]
}
