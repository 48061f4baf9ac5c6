fn main() {
    // Cargo would not otherwise notice a new host file.
    println!("cargo::rerun-if-changed=src/host/builtin");
}
