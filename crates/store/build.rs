fn main() {
    // A link to the folder at the top of the repository, which `cargo package` copies into the crate.
    println!("cargo::rerun-if-changed=migrations");
    let target = std::env::var("TARGET").unwrap_or_default();
    println!("cargo::rustc-env=BUILD_TARGET={target}");
}
