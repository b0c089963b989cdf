fn main() {
    println!("cargo::rerun-if-changed=../../migrations");
    let target = std::env::var("TARGET").unwrap_or_default();
    println!("cargo::rustc-env=BUILD_TARGET={target}");
}
