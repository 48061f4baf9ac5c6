fn main() {
    // Relocating a position-independent binary of this size is half of a short command's page faults, and agents run
    // hundreds of those. The price is that the program's own code, though not its libraries or heap, has a fixed address.
    let is = |name: &str, value: &str| std::env::var(name).is_ok_and(|set| set == value);
    if is("PROFILE", "release") && is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
    // Cargo would not otherwise notice a new host file.
    println!("cargo::rerun-if-changed=src/host/builtin");
}
