//! The names of a room's files.

use crate::scratch::{Scratch, message};

#[test]
fn similar_names_get_distinct_files_inside_the_directory() {
    let scratch = Scratch::new();
    let names = ["v1.2", "v1_2", "api:v2", "api_v2", "设计", "测试", "../x", "#(date)"];
    let paths = names.map(|name| {
        scratch.write(name, &[message(name, 1, "hi")]);
        scratch.files(name).transcript()
    });
    for (path, name) in paths.iter().zip(names) {
        assert_eq!(path.parent(), Some(&*scratch.dir.0));
        assert_eq!(paths.iter().filter(|other| *other == path).count(), 1);
        assert_eq!(*path, scratch.files(name).transcript(), "the choice lasts");
    }
    assert!(paths[2].ends_with("api_v2.jsonl"), "the first room keeps the old name");
}

#[test]
fn names_that_differ_in_case_get_distinct_files_on_a_disk_that_ignores_it() {
    let scratch = Scratch::new();
    let upper = scratch.write("Shop", &[message("Shop", 1, "hi")]);
    // On any other disk, a link makes the two names one file.
    let lower = scratch.dir.0.join("shop.jsonl");
    if !lower.exists() {
        std::os::unix::fs::symlink(&upper, &lower).unwrap();
    }
    assert_ne!(scratch.files("shop").transcript(), lower);
    assert_eq!(scratch.files("Shop").transcript(), upper);
}

#[test]
fn an_old_file_of_a_chinese_room_still_opens() {
    let scratch = Scratch::new();
    let old = scratch.dir.0.join("_.jsonl");
    std::fs::write(&old, serde_json::to_string(&message("设计", 1, "hi")).unwrap()).unwrap();
    assert_eq!(scratch.files("设计").transcript(), old);
    assert_ne!(scratch.files("测试").transcript(), old);
}
